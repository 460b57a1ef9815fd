package live

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"

	"hsync/checks"
	"hsync/checks/facts"
	"hsync/checks/harness"
	"hsync/checks/internal/common"
	"hsync/checks/live/sandbox"
	"hsync/internal/lists"
)

func goesToPowerShell(host *facts.Facts, c *harness.Command) bool {
	return !c.Exec && (c.PowerShell || host.ShellIsPowerShell() && !c.Bash)
}

// clientPowerShell is the one that the client starts, even when that is broken and another would work.
func clientPowerShell(host *facts.Facts) string {
	if host.OS == facts.Windows {
		return cmp.Or(host.PowerShell.Broken, host.PowerShell.Path, "powershell")
	}
	return "pwsh"
}

func powerShellArgs(text string) []string {
	return []string{"-NoProfile", "-NonInteractive", "-ExecutionPolicy", "Bypass", "-Command", text}
}

// isSilent reports an answer that a hook which never ran would give too.
func (r *run) isSilent() bool { return r.Exit == 0 && !r.TimedOut && strings.TrimSpace(r.Stdout) == "" }

// inertPowerShell names the PowerShell on which a hook's answers rest, if they are silent because it runs nothing.
func (r *runner) inertPowerShell(ctx context.Context, t *trial) string {
	if len(t.runs) == 0 || t.extra || t.first(func(r *run) bool { return !r.isSilent() }) != nil {
		return ""
	}
	var programs []string
	if goesToPowerShell(r.subject.Facts, t.trace.Command) {
		programs = append(programs, t.command.Path)
	}
	for _, call := range t.trace.Calls {
		name := common.BareName(call)
		if call.Decides && call.Program.Known() && (name == "pwsh" || name == "powershell") {
			programs = append(programs, r.stage.Rewrite(call.Program.Text))
		}
	}
	return lists.Find(programs, func(program string) bool {
		return r.runsNothing(ctx, sandbox.Command{Path: program, Env: t.command.Env, Dir: t.command.Dir})
	})
}

// runsNothing reports whether a PowerShell that is told to fail succeeds. Each is asked once.
func (r *runner) runsNothing(ctx context.Context, shell sandbox.Command) bool {
	answer, _ := r.powerShells.LoadOrStore(shell.Path, sync.OnceValue(func() bool {
		shell.Args, shell.Timeout = powerShellArgs("exit 1"), maxWait
		ended, err := r.box.Run(ctx, shell)
		r.fail(err)
		return err == nil && !ended.TimedOut && ended.Exit == 0
	}))
	return answer.(func() bool)()
}

// judgeInertShell records no decision for a hook that never ran.
func (t *trial) judgeInertShell() bool {
	if t.inertShell == "" {
		return false
	}
	for _, want := range t.expected {
		t.found.Expected[hash(describe(want))] = decided{Decision: Error, Excuse: "a PowerShell that works"}
	}
	t.found.Retry = true
	return t.add(finding{Check: crashes.ID, Severity: checks.Critical.If(t.trace.Guards() && t.trace.CanBlock),
		Evidence: fmt.Sprintf(`%s -Command "exit 1" exits with 0`, t.inertShell),
		Message:  "Its PowerShell exits with 0 and runs nothing, so the hook never ran.",
		Hint:     "Repair that PowerShell, or put one that works before it on PATH."})
}
