package clienttest

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// Sealed returns a program for HSYNC_CLIENT. It is this client with its caller's environment, each run in a new
// loopback-only namespace.
func (c Client) Sealed(t testing.TB) string { return launcher(t, sealRole, c.Program) }

// launcher writes a script that starts the test binary in a role.
func launcher(t testing.TB, words ...string) string {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("the client's stand-in is a shell script")
	}
	self, err := os.Executable()
	script := "#!/bin/sh\nexec"
	for _, word := range append([]string{self}, words...) {
		script += " '" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	program := filepath.Join(t.TempDir(), "claude")
	if err := errors.Join(err, os.WriteFile(program, []byte(script+" \"$@\"\n"), 0o755)); err != nil {
		t.Fatal(err)
	}
	return program
}

func enterSeal(words []string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := lent(self, append([]string{sealedRole}, words...))
	if err := seal(cmd); err != nil {
		return err
	}
	return cmd.Run()
}

func runSealed(words []string) error {
	if err := errors.Join(furnish(""), confirmSeal()); err != nil {
		return err
	}
	cmd := lent(words[0], words[1:])
	cmd.Env = append(os.Environ(), "ANTHROPIC_API_KEY=dummy", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1")
	// A closed port refuses at once, where the client would wait long for its own service.
	cmd.Env = append(cmd.Env, "ANTHROPIC_BASE_URL=http://127.0.0.1:1")
	return cmd.Run()
}

func lent(program string, args []string) *exec.Cmd {
	cmd := exec.CommandContext(context.Background(), program, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return cmd
}
