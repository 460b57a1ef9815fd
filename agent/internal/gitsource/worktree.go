package gitsource

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
)

// diskPrefix starts the id of what is read from the work tree. The rest is its path.
const diskPrefix = "./"

// workTree is a store of what `git add -A` would stage, or with no repository, of all that a folder holds.
type workTree struct {
	top string
	// objects and known are nil with no repository. known has the names in each folder that git does not ignore.
	objects *objects
	known   map[string]map[string]indexed
	// keepsModes is core.fileMode, and normalises is core.autocrlf.
	keepsModes, normalises bool

	mu     sync.Mutex
	listed map[string]map[string]entry
}

// indexed is what the index says of a name. It is zero for an untracked file.
type indexed struct {
	entry
	// sparse is set for what a sparse checkout may leave off the disk.
	sparse bool
}

// Folder reads a folder that is in no repository.
func Folder(dir string) *Snapshot {
	w := &workTree{top: dir, keepsModes: runtime.GOOS != "windows", listed: map[string]map[string]entry{}}
	return newSnapshot(treeOf(w, diskPrefix+"."))
}

// WorkTree reads the files as they are now, staged or not, less those that git ignores.
func (r *Repo) WorkTree(ctx context.Context) (*Snapshot, error) {
	if r.top == "" {
		return nil, fmt.Errorf("%s has no work tree", r.gitDir)
	}
	tracked, trackedErr := r.git(ctx, "-c", "core.fsmonitor=", "ls-files", "-z", "-t", "--stage")
	others, othersErr := r.git(ctx, "-c", "core.fsmonitor=", "ls-files", "-z", "--others", "--exclude-standard")
	modes, modesErr := r.git(ctx, "config", "--type=bool", "--default=true", "core.fileMode")
	autocrlf, autocrlfErr := r.git(ctx, "config", "--type=bool-or-str", "--default=false", "core.autocrlf")
	if err := errors.Join(trackedErr, othersErr, modesErr, autocrlfErr); err != nil {
		return nil, err
	}
	w := &workTree{
		top: r.top, objects: r.objects(ctx), keepsModes: modes == "true" && runtime.GOOS != "windows", normalises: autocrlf != "false",
		known: map[string]map[string]indexed{}, listed: map[string]map[string]entry{},
	}
	for _, line := range splitNUL(tracked) {
		about, name, _ := strings.Cut(line, "\t")
		if fields := strings.Fields(about); len(fields) == 4 {
			w.add(name, indexed{entry{fields[1], fields[2]}, fields[0] == "S"})
		}
	}
	for _, name := range splitNUL(others) {
		if nested, isRepository := strings.CutSuffix(name, "/"); isRepository {
			w.add(nested, indexed{entry: entry{mode: modeSubmodule}})
		} else {
			w.add(name, indexed{})
		}
	}
	return newSnapshot(treeOf(w, diskPrefix+".")), nil
}

func (w *workTree) add(name string, what indexed) {
	for ; name != "."; name = path.Dir(name) {
		dir := path.Dir(name)
		if w.known[dir] == nil {
			w.known[dir] = map[string]indexed{}
		}
		w.known[dir][path.Base(name)] = what
		what = indexed{entry{modeDir, diskPrefix + dir}, what.sparse || w.known[path.Dir(dir)][path.Base(dir)].sparse}
	}
}

func (w *workTree) close() {
	if w.objects != nil {
		w.objects.close()
	}
}

func (w *workTree) fileOf(name string) string { return filepath.Join(w.top, filepath.FromSlash(name)) }

func (w *workTree) list(id string) (map[string]entry, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if entries, ok := w.listed[id]; ok {
		return entries, nil
	}
	dir := strings.TrimPrefix(id, diskPrefix)
	found, err := os.ReadDir(w.fileOf(dir))
	if err != nil && (w.known == nil || !errors.Is(err, fs.ErrNotExist)) {
		return nil, err
	}
	entries := map[string]entry{}
	for name, what := range w.known[dir] {
		if what.sparse || what.mode == modeSubmodule {
			entries[name] = what.entry
		}
	}
	for _, item := range found {
		what, isKnown := w.known[dir][item.Name()]
		if item.Name() == ".git" || w.known != nil && !isKnown {
			continue
		}
		mode, err := w.modeOf(item, what.mode)
		if err != nil {
			return nil, err
		}
		if mode != "" {
			entries[item.Name()] = entry{mode, diskPrefix + path.Join(dir, item.Name())}
		}
	}
	w.listed[id] = entries
	return entries, nil
}

// modeOf is the mode that git would stage, and empty for what it cannot, such as a FIFO.
func (w *workTree) modeOf(item fs.DirEntry, staged string) (string, error) {
	switch {
	case item.Type()&(fs.ModeSymlink|fs.ModeIrregular) != 0:
		return modeLink, nil
	case item.IsDir() && staged == modeSubmodule:
		return modeSubmodule, nil
	case item.IsDir():
		return modeDir, nil
	case !item.Type().IsRegular():
		return "", nil
	case !w.keepsModes && (staged == modeExecutable || staged == modeLink):
		return staged, nil
	}
	info, err := item.Info()
	if err == nil && w.keepsModes && info.Mode()&0o100 != 0 {
		return modeExecutable, nil
	}
	return modeFile, err
}

func (w *workTree) size(id string) (int64, error) {
	name, isOnDisk := strings.CutPrefix(id, diskPrefix)
	if !isOnDisk {
		return w.objects.size(id)
	}
	info, err := os.Lstat(w.fileOf(name))
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

func (w *workTree) blob(id string) ([]byte, error) {
	name, isOnDisk := strings.CutPrefix(id, diskPrefix)
	if !isOnDisk {
		return w.objects.blob(id)
	}
	info, err := os.Lstat(w.fileOf(name))
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		target, err := os.Readlink(w.fileOf(name))
		return []byte(filepath.ToSlash(target)), err
	case info.Size() > maxFileSize:
		return nil, errTooLarge
	}
	return os.ReadFile(w.fileOf(name))
}

// staged is the index's copy of a file, or nil.
func (w *workTree) staged(name string) ([]byte, error) {
	if what := w.known[path.Dir(name)][path.Base(name)]; what.isFile() {
		return w.objects.blob(what.id)
	}
	return nil, nil
}
