package gitsource

import (
	"bytes"
	"context"
	"errors"
	"os/exec"
	"slices"
	"strings"
)

func (r *Repo) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.Env = r.dir(), slices.Clip(r.env)
	return cmd
}

// git runs one command and returns its output without the final newline.
func (r *Repo) git(ctx context.Context, args ...string) (string, error) {
	return output(r.command(ctx, args...))
}

// gitError is a failed command, told in git's most useful line.
type gitError struct {
	code int
	line string
}

func (e *gitError) Error() string { return "git: " + e.line }

func output(cmd *exec.Cmd) (string, error) {
	out, err := cmd.Output()
	var exit *exec.ExitError
	if !errors.As(err, &exit) {
		return strings.TrimSuffix(string(out), "\n"), err
	}
	said := bytes.TrimSpace(exit.Stderr)
	if _, fatal, ok := bytes.Cut(said, []byte("fatal: ")); ok {
		said = fatal
	}
	line, _, _ := strings.Cut(string(said), "\n")
	if line == "" {
		line = strings.Join(cmd.Args[1:], " ") + ": " + exit.Error()
	}
	return "", &gitError{exit.ExitCode(), line}
}

// orNone turns the exit status 1 by which git says "none" into an empty answer.
func orNone(out string, err error) (string, error) {
	if failed := (*gitError)(nil); errors.As(err, &failed) && failed.code == 1 {
		return "", nil
	}
	return out, err
}

func splitNUL(out string) []string {
	return strings.FieldsFunc(out, func(c rune) bool { return c == 0 })
}
