package sandbox

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/djherbis/times"

	"hsync/internal/consent"
	"hsync/internal/lists"
	"hsync/internal/realpath"
)

const (
	// walkLimit is how many names are looked at under one place, nearest first.
	walkLimit = 20_000
	// sealedLimit takes its place after a run that had no way to write, where the search only checks the sandbox.
	sealedLimit = 500
	// linkDepth is how deep links are followed, as from a harness into a dotfiles repository.
	linkDepth = 2
)

// likelyPlaces are searched under each place with a limit of their own, so that a big home cannot crowd them out.
var likelyPlaces = []string{
	".claude", ".config", ".local/state", ".local/share", ".cache",
	"Library/Application Support", "Library/Logs", "AppData/Roaming", "AppData/Local",
}

// unlikelyFolders are large and hold no hook's state.
var unlikelyFolders = strings.Fields(`node_modules .git site-packages __pycache__ .venv .npm .nvm .pyenv .rbenv .asdf .rustup .cargo .gradle
	.m2 .Trash go-build Library AppData`)

// A Sentinel finds the real files that a run wrote to, by an id that only that run was given.
type Sentinel struct {
	id    string
	since time.Time
	// wide is the id in UTF-16 without its outer zero, which suits both byte orders.
	wide   []byte
	places []string
	limit  int
	// guarded reports a path that the system would ask the owner about.
	guarded func(path string) bool
}

// NewSentinel is called before a run. The places are real files and folders: the home, the harness, its state, and
// the stores that the owner names.
func NewSentinel(places ...string) *Sentinel {
	var random [15]byte
	rand.Read(random[:])
	digits := fmt.Sprintf("%x", random)
	id := fmt.Sprintf("%s-%s-4%s-8%s-%s", digits[:8], digits[8:12], digits[12:15], digits[15:18], digits[18:])
	home, _ := os.UserHomeDir() // Without one, no place under it is searched.
	return &Sentinel{
		id: id, since: time.Now(), wide: []byte(strings.Join(strings.Split(id, ""), "\x00")),
		places: slices.Clone(places), limit: walkLimit, guarded: guardedOn(runtime.GOOS, realpath.OrClean(home), places),
	}
}

// guardedOn spares what lies in a guarded place that was itself named, such as a project in Documents.
func guardedOn(goos, home string, places []string) func(string) bool {
	named := slices.DeleteFunc(existing(places), func(place string) bool { return !consent.Needed(goos, home, place) })
	return func(path string) bool { return consent.Needed(goos, home, path) && !withinAny(path, named) }
}

// ID is the session id for the run's payloads. It has the form of a UUID, like the client's.
func (s *Sentinel) ID() string { return s.id }

// After fits the search to the confinement that the run had.
func (s *Sentinel) After(c Confinement) *Sentinel {
	if c.Files && c.Network && c.Processes && len(c.Gaps) == 0 {
		s.limit = sealedLimit
	}
	return s
}

// Search is called once the Box is closed. It lists, sorted, the real files that changed during the run and hold the
// id in their name or content, and the places that were too large to search to the end.
func (s *Sentinel) Search() (hits, unfinished []string) {
	var roots []string
	for _, place := range s.places {
		// SQLite writes to the files beside a database first.
		roots = append(roots, place, place+"-wal", place+"-journal")
		for _, likely := range likelyPlaces {
			roots = append(roots, filepath.Join(place, likely))
		}
	}
	roots = existing(roots)
	w := &walk{Sentinel: s, temp: sharedTemp(), seen: map[string]bool{}}
	for _, root := range roots {
		w.seen[root] = true
	}
	for _, root := range roots {
		if !w.from(root) {
			unfinished = append(unfinished, root)
		}
	}
	return lists.Distinct(w.hits), lists.Distinct(unfinished)
}

type walk struct {
	*Sentinel
	temp string
	seen map[string]bool
	hits []string
}

type stop struct {
	path  string
	depth int
}

// from reports whether it saw all that lies under root.
func (w *walk) from(root string) bool {
	queue := []stop{{root, 0}}
	for i := 0; i < len(queue); i++ {
		here := queue[i]
		info, err := os.Lstat(here.path)
		if err == nil && info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) != 0 && here.depth <= linkDepth {
			here.path = realpath.OrClean(here.path)
			if w.seen[here.path] {
				continue
			}
			w.seen[here.path] = true
			info, err = os.Stat(here.path)
		}
		switch {
		case err != nil, w.guarded(here.path):
		case w.names(here.path) || w.isIn(here.path, info):
			w.hits = append(w.hits, here.path)
		case info.IsDir() && len(queue) < w.limit:
			for _, path := range w.children(here.path) {
				queue = append(queue, stop{path, here.depth + 1})
			}
		}
	}
	return len(queue) < w.limit
}

// children leaves out what is searched on its own, and all of a Box's folder, where the id belongs.
func (w *walk) children(dir string) []string {
	names := readNames(dir, 2*w.limit) // Some are left out below, and those must not hide that the limit was met.
	if slices.Contains(names, ownFolder) {
		return nil
	}
	var paths []string
	for _, name := range names {
		if path := filepath.Join(dir, name); !w.seen[path] && path != w.temp && !slices.Contains(unlikelyFolders, name) {
			paths = append(paths, path)
		}
	}
	return paths
}

func readNames(dir string, limit int) []string {
	folder, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(limit)
	return names
}

const (
	// clockSlack allows for disks that keep coarse times. It costs only reading, since a hit needs the id too.
	clockSlack = 2 * time.Second
	// birthSlack allows for the kernel's tick, and is small because it decides what is removed.
	birthSlack = 20 * time.Millisecond
	// edgeSize is read at each end of a larger file. Logs grow at the end.
	edgeSize = 4 << 20
	// maxDatabase is read of an SQLite file, which may change anywhere.
	maxDatabase = 2 << 30
	// tidyDepth is how deep in /tmp a name is looked at. Content counts only in the top two levels.
	tidyDepth = 4
)

func (s *Sentinel) names(path string) bool { return strings.Contains(filepath.Base(path), s.id) }

func (s *Sentinel) changed(info fs.FileInfo) bool {
	return info.ModTime().After(s.since.Add(-clockSlack))
}

func (s *Sentinel) isIn(path string, info fs.FileInfo) bool {
	if !info.Mode().IsRegular() || info.Size() < int64(len(s.id)) || !s.changed(info) {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	size := info.Size()
	if size <= 2*edgeSize {
		return s.scan(file, 0, size)
	}
	return s.scan(file, size-edgeSize, size) || s.scan(file, 0, headSize(file, path, size))
}

func headSize(file *os.File, path string, size int64) int64 {
	magic := make([]byte, 15)
	_, _ = file.ReadAt(magic, 0)
	if string(magic) == "SQLite format 3" || strings.HasSuffix(path, "-wal") {
		return min(size, maxDatabase)
	}
	return edgeSize
}

func (s *Sentinel) scan(file io.ReaderAt, from, to int64) bool {
	const step = 256 << 10
	// Reads overlap, so an id that crosses a step is still seen whole.
	buffer := make([]byte, min(to-from, step+int64(len(s.wide))))
	for at := from; at < to; at += step {
		n, _ := file.ReadAt(buffer, at)
		if bytes.Contains(buffer[:n], []byte(s.id)) || bytes.Contains(buffer[:n], s.wide) {
			return true
		}
	}
	return false
}

// tidy removes from temp what is named after the id, and new files that hold it. A file that was there before holds
// someone else's lines too, and stays.
func (s *Sentinel) tidy(temp string, spared []string) {
	root, err := os.OpenRoot(temp)
	if err != nil {
		return
	}
	defer root.Close()
	// On Windows temp lies in the home.
	spared = slices.DeleteFunc(slices.Clone(spared), func(dir string) bool { return dir != temp && realpath.Within(temp, dir) })
	queue := []stop{{".", 0}}
	for i := 0; i < len(queue); i++ {
		here := queue[i]
		path := filepath.Join(temp, here.path)
		info, err := os.Lstat(path)
		switch {
		case err != nil || withinAny(path, spared):
		case s.names(path) && !holdsAny(path, spared), here.depth <= 2 && s.isIn(path, info) && born(path).After(s.since.Add(-birthSlack)):
			_ = root.RemoveAll(here.path) // another user's file cannot be removed
		case info.IsDir() && here.depth < tidyDepth && (here.depth <= 1 || s.changed(info)) && len(queue) < walkLimit:
			if names := readNames(path, walkLimit-len(queue)); !slices.Contains(names, ownFolder) {
				for _, name := range names {
					queue = append(queue, stop{filepath.Join(here.path, name), here.depth + 1})
				}
			}
		}
	}
}

// born returns the zero time on a disk that does not record it.
func born(path string) time.Time {
	if known, err := times.Lstat(path); err == nil && known.HasBirthTime() {
		return known.BirthTime()
	}
	return time.Time{}
}
