package gitsource

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"hsync/snapshots"
)

// Snapshot is all of a repository as a fresh clone would have it, whatever system or git settings it is read with.
// Reading it writes nothing, runs no filter and follows no link out of it. It is safe for concurrent use.
type Snapshot struct{ files }

func newSnapshot(t tree) *Snapshot { return &Snapshot{files{t, t.root, &lineEndings{tree: t}}} }

// At reads a commit.
func (r *Repo) At(ctx context.Context, commit string) *Snapshot {
	return newSnapshot(r.objects(ctx).tree(commit))
}

// Close ends the git processes behind the snapshot.
func (s *Snapshot) Close() { s.tree.close() }

// Open takes a link to nothing for missing, as a disk does.
func (s *Snapshot) Open(name string) (fs.File, error) {
	file, err := s.files.Open(name)
	return file, danglingAsMissing(name, err)
}

// Stat does as Open does.
func (s *Snapshot) Stat(name string) (fs.FileInfo, error) {
	info, err := s.files.Stat(name)
	return info, danglingAsMissing(name, err)
}

func danglingAsMissing(name string, err error) error {
	if errors.Is(err, errDangling) {
		return &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return err
}

// IsElsewhere reports whether a path is in a submodule, or behind a link to what a snapshot does not show.
func (s *Snapshot) IsElsewhere(name string) bool {
	_, err := s.lookup("stat", name)
	return errors.Is(err, errOutside) || errors.Is(err, errSubmodule) || errors.Is(err, errPrivate)
}

// IsLink reports whether a path's last name is a link that can be followed.
func (s *Snapshot) IsLink(name string) bool {
	n, err := s.lookup("stat", name)
	return err == nil && n.target != ""
}

// InRepository is false for a plain folder, whose execute bits are those of its disk.
func (s *Snapshot) InRepository() bool {
	work, isWork := s.tree.store.(*workTree)
	return !isWork || work.known != nil
}

// Folders names those directly in dir, in order, less links and what holds other people's code.
func (s *Snapshot) Folders(dir string) ([]string, error) {
	n, err := s.lookup("readdir", dir)
	if err != nil {
		return nil, err
	}
	entries, err := s.tree.list(n.id)
	var names []string
	for name, e := range entries {
		if e.isDir() && !slices.Contains(foreignFolders, name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, err
}

// HoldsComponents reports whether a folder has skills, commands or agents.
func (s *Snapshot) HoldsComponents(dir string) bool { return s.tree.holdsDocuments(dir) }

// IsHome reports whether the neighbours of the .claude in a folder show that the folder stands for a home.
func (s *Snapshot) IsHome(dir string) bool {
	return !slices.ContainsFunc(readings(layoutAt(dir, true).Dir, s.tree.entriesOf(dir)), func(l Layout) bool { return l.Project })
}

// Top is the work tree's folder, and empty for a bare repository.
func (r *Repo) Top() string { return r.top }

// PathOf gives the slash path of a folder from the top of the work tree.
func (r *Repo) PathOf(dir string) (name string, inside bool) { return relativeTo(r.top, dir) }

// Commit gives the id of the commit that rev names.
func (r *Repo) Commit(ctx context.Context, rev string) (string, error) {
	id, err := r.commit(ctx, rev)
	if err == nil && id == "" {
		err = fmt.Errorf("%q is no commit in this clone: check its name, and fetch it first", rev)
	}
	return id, err
}

// MergeBase gives the commit at which HEAD left the history of another.
func (r *Repo) MergeBase(ctx context.Context, commit string) (string, error) {
	id, err := orNone(r.git(ctx, "merge-base", commit, "HEAD"))
	if err == nil && id == "" {
		err = fmt.Errorf("HEAD and %s share no history in this clone: if it is shallow, run `git fetch --unshallow`, or check out with fetch-depth: 0", short(commit))
	}
	return id, err
}

// Ignored tells which of the paths, given from the top, the work tree's .gitignore files leave to each clone.
func (r *Repo) Ignored(ctx context.Context, paths []string) (map[string]bool, error) {
	ignored := map[string]bool{}
	// Git refuses to speak of a path behind a link.
	paths = slices.DeleteFunc(slices.Clone(paths), r.isBehindLink)
	if len(paths) == 0 {
		return ignored, nil
	}
	cmd := r.command(ctx, "-c", "core.fsmonitor=", "-c", "core.excludesFile=", "check-ignore", "--no-index", "-z", "--stdin")
	cmd.Stdin = strings.NewReader("./" + strings.Join(paths, "\x00./") + "\x00") // "./" keeps a colon from starting pathspec magic
	out, err := orNone(output(cmd))
	for _, name := range splitNUL(out) {
		ignored[strings.TrimPrefix(name, "./")] = true
	}
	return ignored, err
}

func (r *Repo) isBehindLink(name string) bool {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if info, err := os.Lstat(filepath.Join(r.top, dir)); err == nil && !info.IsDir() {
			return true
		}
	}
	return false
}

// ContentID names every path, mode and object of a commit but one path.
func (r *Repo) ContentID(ctx context.Context, commit, except string) (snapshots.ID, error) {
	out, err := r.git(ctx, "ls-tree", "-r", "-z", "--full-tree", commit)
	lines := slices.DeleteFunc(splitNUL(out), func(line string) bool {
		_, name, _ := strings.Cut(line, "\t")
		return name == except
	})
	return snapshots.Sum([]byte(strings.Join(lines, "\x00"))), err
}
