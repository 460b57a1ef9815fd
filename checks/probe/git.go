package probe

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"hsync/checks/client"
	"hsync/checks/facts"
	"hsync/internal/gitdir"
	"hsync/internal/lists"
	"hsync/internal/realpath"
)

// Git asks the repositories that hold the harness, and these files, about them. Where there is none it starts nothing.
func (p *Prober) Git(ctx context.Context, files []string) *facts.Git {
	repositories := repositories{}
	for _, part := range harnessParts(p.options.HarnessDir) {
		if r, name := repositories.holding(part); r != nil {
			r.parts[name] = part
		}
	}
	for _, file := range files {
		if r, name := repositories.holding(file); r != nil {
			r.files[name] = append(r.files[name], file)
		}
	}
	found := &facts.Git{Files: map[string]facts.GitState{}}
	for _, r := range repositories {
		r.survey = p.survey()
		r.describe(ctx, found)
	}
	return found
}

// harnessParts adds to the harness what is linked into it from a dotfiles folder.
func harnessParts(dir string) []string {
	parts := []string{dir}
	for _, name := range client.Names(client.Authored) {
		if part := filepath.Join(dir, name); realpath.OrClean(part) != filepath.Join(realpath.OrClean(dir), name) && realpath.Exists(part) {
			parts = append(parts, part)
		}
	}
	return parts
}

// repository is one working tree and what is asked of it. Its maps lead from git's name to the caller's.
type repository struct {
	*survey
	gitdir.Checkout
	parts map[string]string
	files map[string][]string
}

type repositories map[string]*repository

func (all repositories) holding(path string) (r *repository, name string) {
	path = realpath.OrClean(path)
	for found := range gitdir.Around(path) {
		if all[found.Top] == nil {
			all[found.Top] = &repository{Checkout: found, parts: map[string]string{}, files: map[string][]string{}}
		}
		name, _ = realpath.Below(path, found.Top)
		return all[found.Top], filepath.ToSlash(name)
	}
	return nil, ""
}

func (r *repository) describe(ctx context.Context, found *facts.Git) {
	clone := facts.Clone{GitDir: r.GitDir}
	clone.Unfinished = unfinished(clone.GitDir)
	index, err := r.index(ctx)
	var ignored []string
	if err == nil {
		ignored, err = r.ignored(ctx)
	}
	for name, files := range r.files {
		for _, file := range files {
			found.Files[file] = stateOf(name, index, ignored, err)
		}
	}
	holdsHarness := false
	for name, entry := range index {
		file := r.inHarness(name)
		holdsHarness = holdsHarness || file != ""
		if file != "" && entry.link {
			found.Links = append(found.Links, file)
		}
		if file != "" && entry.unmerged {
			clone.Conflicts = append(clone.Conflicts, file)
		}
	}
	slices.Sort(clone.Conflicts)
	switch {
	case err != nil && len(r.parts) > 0:
		clone.Fault = err.Error()
	case holdsHarness:
		r.compare(ctx, &clone)
	default:
		return
	}
	found.Clones = append(found.Clones, clone)
}

func stateOf(name string, index map[string]indexEntry, ignored []string, err error) facts.GitState {
	_, tracked := index[name]
	switch {
	case err != nil:
		return facts.Unasked
	case tracked:
		return facts.Tracked
	case slices.Contains(ignored, "./"+name):
		return facts.Ignored
	}
	return facts.Untracked
}

// inHarness gives the path by which the harness knows a file of the repository, or nothing.
func (r *repository) inHarness(name string) string {
	for part, known := range r.parts {
		if rest, inside := strings.CutPrefix(name+"/", part+"/"); inside || part == "." {
			return filepath.Join(known, rest)
		}
	}
	return ""
}

func unfinished(gitDir string) string {
	marks := []string{"rebase-merge", "rebase-apply", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD"}
	return lists.Find(marks, func(name string) bool { return realpath.Exists(filepath.Join(gitDir, name)) })
}

type indexEntry struct{ link, unmerged bool }

// index reads no working file, so no filter has anything to run on.
func (r *repository) index(ctx context.Context) (map[string]indexEntry, error) {
	out, err := r.git(ctx, "", "ls-files", "--stage", "-z")
	index := map[string]indexEntry{}
	for line := range strings.SplitSeq(out, "\x00") {
		if about, name, ok := strings.Cut(line, "\t"); ok {
			index[name] = indexEntry{link: strings.HasPrefix(about, "120000"), unmerged: !strings.HasSuffix(about, " 0")}
		}
	}
	return index, err
}

// ignored asks with ./ before each name, which keeps one that starts with a colon from being read as an option.
func (r *repository) ignored(ctx context.Context) ([]string, error) {
	if len(r.files) == 0 {
		return nil, nil
	}
	var names strings.Builder
	for name := range r.files {
		names.WriteString("./" + name + "\x00")
	}
	out, err := r.git(ctx, names.String(), "check-ignore", "--no-index", "--stdin", "-z")
	return strings.Split(out, "\x00"), err
}

// compare uses what was last fetched. Each step fails when there is no branch or upstream, and then nothing is behind.
func (r *repository) compare(ctx context.Context, clone *facts.Clone) {
	out, err := r.git(ctx, "", "rev-parse", "--symbolic-full-name", "HEAD", "@{upstream}")
	refs := strings.Fields(out)
	if err != nil || len(refs) != 2 {
		return
	}
	clone.Head, clone.Upstream = refs[0], refs[1]
	args := []string{"--literal-pathspecs", "rev-list", "--max-count=1", "HEAD..@{upstream}", "--"}
	args = slices.AppendSeq(args, maps.Keys(r.parts))
	out, err = r.git(ctx, "", args...)
	clone.Behind = err == nil && out != ""
}

// git runs one plumbing command. Of the programs that a repository's configuration can name, these commands reach only
// the file system monitor and, in a partial clone, a transport, and both are switched off.
func (r *repository) git(ctx context.Context, input string, args ...string) (string, error) {
	program := r.lookup("git")
	if program == "" || isDeveloperStub(program) || !r.mayRun(program) {
		return "", errors.New("git is not installed")
	}
	ctx, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	// An empty value is off for every version, where an old one would run "false" as a command.
	safe := []string{"--no-pager", "-c", "core.fsmonitor=", "-c", "core.hooksPath=" + os.DevNull}
	cmd := exec.CommandContext(ctx, program, append(safe, args...)...)
	var stdout bytes.Buffer
	var stderr head
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = r.Top, strings.NewReader(input), &stdout, &stderr
	cmd.Env = append(r.childEnv(), "GIT_ALLOW_PROTOCOL=", "GIT_NO_LAZY_FETCH=1", "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0",
		"GIT_CEILING_DIRECTORIES="+filepath.Dir(r.Top))
	cmd.WaitDelay = 500 * time.Millisecond
	err := runTree(cmd)
	switch {
	case ctx.Err() != nil:
		return "", errors.New("git did not answer in time")
	// check-ignore exits 1 when nothing is ignored.
	case err == nil, cmd.ProcessState.ExitCode() == 1 && len(stderr) == 0:
		return stdout.String(), nil
	case len(stderr) > 0:
		return "", errors.New(firstLine(string(stderr)))
	}
	return "", err
}
