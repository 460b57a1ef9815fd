package carrier

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"hsync/internal/realpath"
	"hsync/internal/textual"
)

// Each host pushes to a branch of its own, so no push is ever refused for another's.
const remoteBranches, localBranches = "refs/heads/hsync-mailbox/", "refs/mailbox/"

// gitRemote is reached with the owner's git, and so with the owner's logins.
type gitRemote struct {
	url, dir string
	environ  []string
	// patience is how long the remote has to answer at all.
	patience time.Duration
	// blobs has the files that were listed or written, and tips the commit of each writer.
	blobs map[Name]blob
	tips  map[string]string
}

type blob struct {
	id   string
	size int64
	// pushed is false until it is on the remote.
	pushed bool
}

// Git is a carrier in a repository. It is mirrored in a folder, by a git with that environment.
func Git(url, mirror string, environ []string) Carrier {
	return &gitRemote{url: url, dir: mirror, environ: environ, patience: 15 * time.Second}
}

// IsBare reports a bare repository on a disk.
func IsBare(place string) bool {
	has := func(name string) bool { return realpath.Exists(filepath.Join(place, name)) }
	return has("HEAD") && has("objects") && has("refs")
}

// git runs a command in the mirror. It may be called from a git hook, whose variables name another repository.
func (g *gitRemote) git(ctx context.Context, stdin []byte, args ...string) ([]byte, error) {
	options := []string{
		"--git-dir=" + g.dir, "-c", "core.hooksPath=" + filepath.Join(g.dir, "no-hooks"), "-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=30",
		"-c", "gc.auto=256", "-c", "gc.autoDetach=false", "-c", "maintenance.autoDetach=false", "-c", "gc.pruneExpire=1.hour.ago",
	}
	cmd := exec.CommandContext(ctx, "git", append(options, args...)...)
	cmd.Env = slices.DeleteFunc(slices.Clone(g.environ), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return textual.Among(name, "GIT_DIR GIT_WORK_TREE GIT_COMMON_DIR GIT_INDEX_FILE GIT_OBJECT_DIRECTORY GIT_ALTERNATE_OBJECT_DIRECTORIES "+
			"GIT_QUARANTINE_PATH GIT_NAMESPACE GIT_PREFIX GIT_SHALLOW_FILE GIT_GRAFT_FILE GIT_DEFAULT_HASH")
	})
	cmd.Env = append(cmd.Env, "LC_ALL=C", "GIT_TERMINAL_PROMPT=0",
		"GIT_AUTHOR_NAME=hsync", "GIT_AUTHOR_EMAIL=hsync@invalid", "GIT_COMMITTER_NAME=hsync", "GIT_COMMITTER_EMAIL=hsync@invalid")
	cmd.Stdin, cmd.WaitDelay = bytes.NewReader(stdin), time.Second
	out, err := cmd.Output()
	if ctx.Err() != nil {
		return nil, fmt.Errorf("git %s did not finish in time", args[0])
	}
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		line, _, _ := strings.Cut(strings.TrimSpace(string(exit.Stderr)), "\n")
		return nil, fmt.Errorf("git %s: %s", args[0], Shown(strings.TrimPrefix(strings.TrimSpace(line), "fatal: ")))
	}
	return out, err
}

// word runs a command that prints an id.
func (g *gitRemote) word(ctx context.Context, stdin []byte, args ...string) (string, error) {
	out, err := g.git(ctx, stdin, args...)
	return strings.TrimSpace(string(out)), err
}

// reach keeps a remote that is silent from holding a sync up for as long as a large transfer may take.
func (g *gitRemote) reach(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, g.patience)
	defer cancel()
	_, err := g.git(ctx, nil, "ls-remote", "--heads", "--", g.url)
	if ctx.Err() != nil {
		return fmt.Errorf("%s does not answer", Shown(g.url))
	}
	return err
}

func (g *gitRemote) Prepare(ctx context.Context) error { return g.Fetch(ctx) }

func (g *gitRemote) Fetch(ctx context.Context) error {
	if !IsBare(g.dir) {
		if err := os.MkdirAll(g.dir, 0o700); err != nil {
			return err
		}
		if _, err := g.git(ctx, nil, "init", "--quiet", "--bare", "--template="); err != nil {
			return err
		}
	}
	err := g.reach(ctx)
	if err == nil {
		_, err = g.git(ctx, nil, "fetch", "--quiet", "--prune", "--no-tags", "--no-recurse-submodules", "--", g.url, "+"+remoteBranches+"*:"+localBranches+"*")
	}
	if err != nil && ctx.Err() == nil && !g.isSound(ctx) {
		return errors.Join(err, os.RemoveAll(g.dir)) // The next fetch makes it again.
	}
	return err
}

// isSound is false for a mirror that is damaged, or that a git which was killed has left locked.
func (g *gitRemote) isSound(ctx context.Context) bool {
	locks, _ := fs.Glob(os.DirFS(g.dir), localBranches+"*.lock") // The pattern is well formed.
	_, err := g.git(ctx, nil, "fsck", "--connectivity-only", "--no-dangling")
	return len(locks) == 0 && (err == nil || ctx.Err() != nil)
}

func (g *gitRemote) List(ctx context.Context) (map[Name]int64, error) {
	if !IsBare(g.dir) {
		if err := g.Fetch(ctx); err != nil {
			return nil, err
		}
	}
	refs, err := g.git(ctx, nil, "for-each-ref", "--format=%(objectname) %(refname)", localBranches)
	if err != nil {
		return nil, err
	}
	g.blobs, g.tips = map[Name]blob{}, map[string]string{}
	for line := range strings.Lines(string(refs)) {
		tip, ref, _ := strings.Cut(strings.TrimSpace(line), " ")
		writer := strings.TrimPrefix(ref, localBranches)
		listing, err := g.git(ctx, nil, "ls-tree", "--long", tip)
		if err != nil {
			return nil, err
		}
		g.tips[writer] = tip
		maps.Copy(g.blobs, blobsIn(string(listing), writer))
	}
	sizes := map[Name]int64{}
	for name, file := range g.blobs {
		sizes[name] = file.size
	}
	return sizes, nil
}

// blobsIn reads the lines of ls-tree: mode, type, id, size and name.
func blobsIn(listing, writer string) map[Name]blob {
	blobs := map[Name]blob{}
	for line := range strings.Lines(listing) {
		fields := strings.Fields(line)
		if len(fields) != 5 || fields[1] != "blob" || writer == "" || Name(fields[4]).Writer() != writer {
			continue
		}
		if size, err := strconv.ParseInt(fields[3], 10, 64); err == nil {
			blobs[Name(fields[4])] = blob{id: fields[2], size: size, pushed: true}
		}
	}
	return blobs
}

func (g *gitRemote) Read(ctx context.Context, name Name) ([]byte, error) {
	file, listed := g.blobs[name]
	switch {
	case !listed:
		return nil, fs.ErrNotExist
	case file.size > MaxFileSize:
		return nil, ErrDamaged
	}
	data, err := g.git(ctx, nil, "cat-file", "blob", file.id)
	if err != nil {
		return nil, err
	}
	return name.verified(data)
}

func (g *gitRemote) Write(ctx context.Context, name Name, data []byte) error {
	id, err := g.word(ctx, data, "hash-object", "-w", "--stdin")
	if err == nil {
		g.blobs[name] = blob{id: id, size: int64(len(data))}
	}
	return err
}

func (g *gitRemote) Keep(ctx context.Context, writer string, names []Name) error {
	// A commit with no parent lets the remote drop what is gone, but makes git send again what stays.
	const worthKeeping = 32 << 10
	var listing []byte
	var staying int64
	changed := false
	for name, file := range g.blobs {
		kept := slices.Contains(names, name)
		if kept {
			listing = fmt.Appendf(listing, "100644 blob %s\t%s\n", file.id, name)
		}
		if kept && file.pushed {
			staying += file.size
		}
		changed = changed || name.Writer() == writer && kept != file.pushed
	}
	if !changed {
		return nil
	}
	tree, err := g.word(ctx, listing, "mktree")
	if err != nil {
		return err
	}
	args := []string{"commit-tree", "--no-gpg-sign", "-m", "hsync", tree}
	if staying > worthKeeping {
		args = append(args, "-p", g.tips[writer])
	}
	commit, err := g.word(ctx, nil, args...)
	if err != nil {
		return err
	}
	if err := g.reach(ctx); err != nil {
		return err
	}
	if _, err := g.git(ctx, nil, "push", "--quiet", "--no-verify", "--no-signed", "--", g.url, "+"+commit+":"+remoteBranches+writer); err != nil {
		return err
	}
	_, err = g.git(ctx, nil, "update-ref", localBranches+writer, commit)
	return err
}
