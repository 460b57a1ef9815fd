package change

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"hsync/internal/realpath"
)

const patience = 20 * time.Second

// Job is a scheduled job, by the absolute path of the file that defines it.
type Job string

// Files names, within the job's folder, its file and the timer that starts it.
func (j Job) Files() []string {
	name := filepath.Base(string(j))
	unit, isService := strings.CutSuffix(name, ".service")
	if isService && realpath.Exists(filepath.Join(filepath.Dir(string(j)), unit+".timer")) {
		return []string{name, unit + ".timer"}
	}
	return []string{name}
}

// command tells the system's scheduler to load or unload the job. Its files must be in place.
func (j Job) command(load bool) []string {
	verb := map[bool][2]string{true: {"load", "enable"}, false: {"unload", "disable"}}[load]
	files := j.Files()
	switch filepath.Ext(string(j)) {
	case ".plist":
		return []string{"launchctl", verb[0], string(j)}
	case ".service":
		unit := files[len(files)-1]
		// Disabling would itself delete a unit that is the owner's link, outside the journal.
		if _, err := os.Readlink(filepath.Join(filepath.Dir(string(j)), unit)); err == nil && !load {
			return []string{"systemctl", "--user", "stop", "--", unit}
		}
		return []string{"systemctl", "--user", verb[1], "--now", "--", unit}
	}
	_, task, _ := strings.Cut(string(j), `\Tasks`)
	return []string{"schtasks", "/change", "/tn", task, "/" + verb[1]}
}

// OwnsFile is false for Task Scheduler, whose files only it may touch. Such a job is disabled where it lies.
func (j Job) OwnsFile() bool { return j.command(true)[0] != "schtasks" }

// Idle reports whether systemd says that the owner has disabled the job. It should then come back disabled.
func (j Job) Idle(ctx context.Context) bool {
	if filepath.Ext(string(j)) != ".service" {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	files := j.Files()
	state, _ := exec.CommandContext(ctx, "systemctl", "--user", "is-enabled", "--", files[len(files)-1]).Output() // It exits 1 to say so.
	return strings.TrimSpace(string(state)) == "disabled"
}

// Switch has the scheduler load or unload the job.
func (j Job) Switch(ctx context.Context, load bool) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	args := j.command(load)
	if out, err := exec.CommandContext(ctx, args[0], args[1:]...).CombinedOutput(); err != nil {
		return fmt.Errorf("`%s` failed (%w): %s", strings.Join(args, " "), err, strings.TrimSpace(string(out)))
	}
	return nil
}

// Scheduled reports whether the job's scheduler answers. Where none does, as in a container, nothing runs the job.
func (j Job) Scheduled(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	switch filepath.Ext(string(j)) {
	case ".plist":
		return exec.CommandContext(ctx, "launchctl", "list").Run() == nil
	case ".service":
		return exec.CommandContext(ctx, "systemctl", "--user", "show-environment").Run() == nil
	}
	return true
}
