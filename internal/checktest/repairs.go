package checktest

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"hsync/checks"
	"hsync/checks/harness"
)

// Repaired makes the edits that the checks offer, one finding at a time, until none is offered. It gives what is left too.
func (c Case) Repaired(t *testing.T, all []*checks.Check) (Case, []checks.Result) {
	t.Helper()
	c.Files, c.Project = maps.Clone(c.Files), maps.Clone(c.Project)
	const mostRepairs = 10
	for range mostRepairs {
		open := slices.DeleteFunc(c.Results(t, all), func(r checks.Result) bool { return !r.IsFinding() })
		at := slices.IndexFunc(open, func(r checks.Result) bool { return len(r.Edits) > 0 })
		if at < 0 {
			return c, open
		}
		inOrder := slices.SortedStableFunc(slices.Values(open[at].Edits), func(a, b checks.Edit) int { return cmp.Or(a.Start-b.Start, a.End-b.End) })
		for _, edit := range slices.Backward(inOrder) {
			files := c.Files
			if edit.Path.Root == harness.ProjectRoot {
				files = c.Project
			}
			text := files[edit.Path.Name]
			files[edit.Path.Name] = text[:edit.Start] + edit.Text + text[edit.End:]
		}
	}
	t.Fatalf("the repairs do not end: %q", c.Files)
	return c, nil
}

// MustRepair is Repaired for a case that has findings, all of which edits clear.
func (c Case) MustRepair(t *testing.T, all []*checks.Check) Case {
	t.Helper()
	after, left := c.Repaired(t, all)
	if len(left) > 0 {
		t.Fatalf("left: %s: %s\n%q", left[0].ID, left[0].Message, after.Files)
	}
	if maps.Equal(c.Files, after.Files) && maps.Equal(c.Project, after.Project) {
		t.Fatal("there was nothing to repair")
	}
	return after
}

// MustNotRepair requires a finding, and no edit.
func (c Case) MustNotRepair(t *testing.T, all []*checks.Check) {
	t.Helper()
	if after, left := c.Repaired(t, all); len(left) == 0 || !maps.Equal(c.Files, after.Files) {
		t.Errorf("%s: %d findings are left, and the files are %q", c.Name, len(left), after.Files)
	}
}

// Ending is how a program ended.
type Ending struct {
	Stdout, Stderr string
	Status         int
}

// Program finds a real program. Without it the test is skipped, except in CI on Linux.
func Program(t *testing.T, name string) string {
	t.Helper()
	for _, dir := range filepath.SplitList(os.Getenv("HSYNC_TEST_WINDOWS_PROGRAMS")) {
		if program, err := exec.LookPath(filepath.Join(dir, strings.TrimSuffix(name, "3"))); err == nil && runtime.GOOS == "windows" {
			return program
		}
	}
	program, err := exec.LookPath(name)
	if err != nil && os.Getenv("CI") == "true" && runtime.GOOS == "linux" {
		t.Fatal(err)
	}
	if err != nil || runtime.GOOS == "windows" {
		t.Skipf("there is no %s to test with", name)
	}
	return program
}

// Start runs a program in a new .claude folder that has the case's files. path, if set, is its PATH.
func (c Case) Start(t *testing.T, path, stdin, program string, args ...string) Ending {
	t.Helper()
	home := t.TempDir()
	for name, text := range c.Files {
		file := filepath.Join(home, ".claude", name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(text), 0o755)); err != nil {
			t.Fatal(err)
		}
	}
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = filepath.Join(home, ".claude"), strings.NewReader(stdin), &stdout, &stderr
	cmd.Env = []string{"HOME=" + home, "TMPDIR=" + home, "PATH=" + cmp.Or(path, os.Getenv("PATH")), "LC_ALL=C.UTF-8", "TZ=UTC", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1"}
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return Ending{strings.ReplaceAll(stdout.String(), "\r\n", "\n"), strings.ReplaceAll(stderr.String(), "\r\n", "\n"), cmd.ProcessState.ExitCode()}
}

// Command is the command line of the first hook.
func (c Case) Command() string { return c.Subject("linux").Harness.Hooks[0].Command.Text }
