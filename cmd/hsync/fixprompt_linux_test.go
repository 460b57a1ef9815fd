package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// typed gives a terminal on which these lines wait to be read.
func typed(t *testing.T, lines string) *os.File {
	keys, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Skip("no terminal: ", err)
	}
	t.Cleanup(func() { keys.Close() })
	must(t, unix.IoctlSetPointerInt(int(keys.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(keys.Fd()), unix.TIOCGPTN)
	must(t, err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	must(t, err)
	t.Cleanup(func() { terminal.Close() })
	_, err = keys.WriteString(lines)
	must(t, err)
	return terminal
}

func TestFixTakesAChoiceOfGroupsAtItsPrompt(t *testing.T) {
	t.Parallel()
	mac := newHost(t, "mac", nameless.with(files{"skills/a/SKILL.md": "---\ndescription: A.\nuser_invocable: false\n---\n"}))
	before := contents(t, mac.path())
	answer := func(lines string) (string, error) {
		cmd := mac.command(self(t), "fix")
		cmd.Stdin = typed(t, lines)
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	if out, err := answer("d\n3\n\n"); err == nil || !strings.Contains(out, "name: scout") || !strings.Contains(out, "from 1 to 2") {
		t.Errorf("%v: %s", err, out)
	}
	mac.holds(before)
	out, err := answer("2\ny\n")
	if err != nil || mac.read("agents/scout.md") != nameless["agents/scout.md"] || !strings.Contains(mac.read("skills/a/SKILL.md"), "user-invocable") {
		t.Errorf("%v: %s", err, out)
	}
}
