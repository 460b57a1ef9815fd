// Package gitsource reads a harness out of a git repository and guards the
// repository's default branch with hooks. It drives the git program and knows
// nothing of Claude Code's rules: callers say which paths matter.
package gitsource

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"hsync/internal/realpath"
)

// Index stands for the staged files wherever a revision is expected.
const Index = ":index"

// Why there is nothing to gate.
var (
	ErrNoGit        = errors.New("git is not installed or not on PATH")
	ErrNoRepository = errors.New("not in a git repository")
	ErrNoHarness    = errors.New("found no harness")
)

// Repo is one work tree of a repository, or a bare repository.
type Repo struct {
	top       string // empty when there is no work tree
	gitDir    string
	commonDir string // shared by all work trees
	env       []string
	opened    time.Time
}

// locationVars tie git to one repository. Hooks inherit them, often as paths
// relative to the folder the hook starts in.
var locationVars = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY",
}

// Open finds the repository that holds dir. Inherited GIT_DIR, GIT_INDEX_FILE
// and the like count only when dir is the current folder, as it is in a hook.
func Open(ctx context.Context, dir string) (*Repo, error) {
	if _, err := exec.LookPath("git"); err != nil {
		return nil, ErrNoGit
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if !realpath.IsDir(dir) {
		return nil, fmt.Errorf("%s is not a folder", dir)
	}
	probe := &Repo{top: dir, env: environment(dir)}
	r := &Repo{env: probe.env, opened: time.Now()}
	if r.gitDir, err = probe.git(ctx, "rev-parse", "--absolute-git-dir"); err != nil {
		if strings.Contains(err.Error(), "not a git repository") {
			return nil, fmt.Errorf("%s is %w", dir, ErrNoRepository)
		}
		return nil, err
	}
	r.gitDir = filepath.Clean(r.gitDir)
	r.env = append(r.env, "GIT_DIR="+r.gitDir)
	if top, err := probe.git(ctx, "rev-parse", "--show-toplevel"); err == nil && top != "" {
		r.top = filepath.Clean(top)
		// A hook on the receiving end of a push is told that .git is the work tree.
		if filepath.Base(r.top) == ".git" {
			r.top = filepath.Dir(r.top)
		}
		r.env = append(r.env, "GIT_WORK_TREE="+r.top)
	}
	common, err := r.git(ctx, "rev-parse", "--git-common-dir")
	if err != nil {
		return nil, err
	}
	r.commonDir = absolute(r.dir(), common)
	return r, nil
}

func environment(dir string) []string {
	var env []string
	here := realpath.Same(dir, ".")
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		switch {
		case strings.HasPrefix(name, "GIT_") && strings.HasSuffix(name, "_PATHSPECS"):
		case !slices.Contains(locationVars, name):
			env = append(env, pair)
		case here && value != "":
			env = append(env, name+"="+absolute(dir, value))
		}
	}
	return append(env, "LC_ALL=C", "GIT_TERMINAL_PROMPT=0", "GIT_FLUSH=1")
}

func absolute(base, name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(base, name)
}

func (r *Repo) dir() string { return cmp.Or(r.top, r.gitDir) }

func (r *Repo) config(ctx context.Context, key string) (string, error) {
	return orNone(r.git(ctx, "config", "--get", key))
}

// stateDir holds all that hsync keeps in a repository, outside its hooks folder.
func (r *Repo) stateDir() string { return filepath.Join(r.commonDir, "hsync-gate") }

// FlattensLinks reports whether dir lies in a clone that checks links out as text files, as most on Windows do.
func FlattensLinks(ctx context.Context, dir string) bool {
	cmd := exec.CommandContext(ctx, "git", "config", "--local", "--type=bool", "core.symlinks")
	cmd.Dir, cmd.Env = dir, environment(dir)
	answer, _ := output(cmd) // Outside a clone, git delivers nothing.
	return answer == "false"
}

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
	exit, failed := errors.AsType[*exec.ExitError](err)
	if !failed {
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
	if failed, ran := errors.AsType[*gitError](err); ran && failed.code == 1 {
		return "", nil
	}
	return out, err
}

func splitNUL(out string) []string {
	return strings.FieldsFunc(out, func(c rune) bool { return c == 0 })
}
