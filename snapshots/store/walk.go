package store

import (
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"hsync/snapshots"
)

// maxScanned keeps links that multiply a folder from running away, and every scan readable as a tree.
const maxScanned = 500_000

// found is a file that a walk came upon, or a path whose content it cannot know.
type found struct {
	path    string // in the tree
	actual  string // in the source, with links followed
	unknown string
}

// folder is a directory being walked, with the chain of those that led to it.
type folder struct {
	prefix, actual string
	depth          int
	parent         *folder
}

// within reports whether dir is, or holds, any folder of the chain. A link to such a place is a loop.
func (f *folder) within(dir string) bool {
	for ; f != nil; f = f.parent {
		if dir == "." || strings.HasPrefix(f.actual+"/", strings.TrimSuffix(dir, "/")+"/") {
			return true
		}
	}
	return false
}

type walker struct {
	source  source
	include func(path string, dir bool) bool
	visited atomic.Int64
}

// walk lists the source one level at a time, the folders of a level in parallel.
func (w *walker) walk() ([]found, error) {
	top, err := w.source.resolve(".")
	if err != nil {
		return nil, err
	}
	entries, err := w.source.list(top)
	if err != nil {
		return nil, err
	}
	files, level := w.sort(&folder{actual: top}, entries)
	for len(level) > 0 {
		more, below := make([][]found, len(level)), make([][]*folder, len(level))
		inParallel(len(level), func(i int) { more[i], below[i] = w.open(level[i]) })
		files, level = slices.Concat(append(more, files)...), slices.Concat(below...)
	}
	if w.visited.Load() > maxScanned {
		return nil, fmt.Errorf("it holds more than %d files and folders", maxScanned)
	}
	return files, nil
}

func (w *walker) open(dir *folder) ([]found, []*folder) {
	if w.visited.Load() > maxScanned {
		return nil, nil
	}
	path := strings.TrimSuffix(dir.prefix, "/")
	if dir.depth >= snapshots.MaxDepth {
		return []found{{path: path, unknown: fmt.Sprintf("too-deep: more than %d folders down", snapshots.MaxDepth)}}, nil
	}
	entries, err := w.source.list(dir.actual)
	if err != nil {
		return []found{{path: path, unknown: reason(err)}}, nil
	}
	return w.sort(dir, entries)
}

// sort parts a folder's entries into files and further folders.
func (w *walker) sort(dir *folder, entries []fs.DirEntry) (files []found, folders []*folder) {
	files = make([]found, 0, len(entries))
	for _, entry := range entries {
		if isWorkName(entry.Name()) {
			continue
		}
		f := found{path: dir.prefix + entry.Name(), actual: strings.TrimPrefix(dir.actual+"/"+entry.Name(), "./")}
		isDir := entry.IsDir()
		if mayBeLink(entry.Type()) {
			// Until it is followed a link may be either, and a broken one is never found out.
			if !w.include(f.path, false) && !w.include(f.path, true) {
				continue
			}
			if f, isDir = w.follow(dir, f); f.unknown != "" {
				files = append(files, f)
				continue
			}
		}
		switch {
		case !w.include(f.path, isDir):
		case isDir:
			folders = append(folders, &folder{prefix: f.path + "/", actual: f.actual, depth: dir.depth + 1, parent: dir})
		default:
			files = append(files, f)
		}
	}
	w.visited.Add(int64(len(files) + len(folders)))
	return files, folders
}

func (w *walker) follow(dir *folder, link found) (target found, isDir bool) {
	var st stamp
	actual, err := w.source.resolve(link.actual)
	if err == nil {
		st, err = w.source.stat(actual)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		link.unknown = "dangling: the link points at nothing"
	case err != nil:
		link.unknown = reason(err)
	case st.Mode.IsDir() && dir.within(actual):
		link.unknown = reason(errLoop)
	}
	link.actual = actual
	return link, st.Mode.IsDir()
}

// reason words an error as the Unknown of an entry. It leaves out the path, which may name a home folder.
func reason(err error) string {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	code := "unreadable"
	switch {
	case errors.Is(err, errLoop):
		code = "loop"
	case errors.Is(err, errSpecial):
		code = "special"
	case errors.Is(err, errTooLarge):
		code = "too-large"
	}
	return code + ": " + err.Error()
}

// inParallel calls do for 0 to n-1, on every core.
func inParallel(n int, do func(i int)) {
	var next atomic.Int64
	var wg sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) {
		wg.Go(func() {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				do(i)
			}
		})
	}
	wg.Wait()
}
