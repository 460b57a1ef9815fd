package store

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"hsync/snapshots"
)

// ScanOptions says what a scan takes and where it puts it. The zero value hashes every file.
// Its functions are called from several goroutines at once.
type ScanOptions struct {
	// Include chooses files, and the folders to enter, by their slash-separated paths.
	Include func(path string, dir bool) bool
	// Refuse is asked about each link and whatever lies behind one, with the path that is left when links are followed.
	// It gives the reason why that must not even be read, or "".
	Refuse func(path, target string, dir bool) (withhold string)
	// Convert returns a file's portable form, which for most is data itself, or else the reason why
	// the file must not travel. It neither modifies nor keeps data, and is not asked about cached files.
	Convert func(path string, data []byte) (portable []byte, withhold string)
	// Mark, if set, picks the files for Marked. It is bound by the same rules as Convert.
	Mark func(path string, data []byte) bool
	// Sharing, if set, says how far a file may travel. One that stays here is in Exact alone.
	Sharing func(path string) Sharing
	// Cache remembers files between scans. CacheKey must change whenever the answers of Convert or Sharing may.
	Cache    *Cache
	CacheKey string
	// Edits, if set, spares the folders in which nothing has changed since the last scan with this Cache. It is not
	// heeded if that scan had another IncludeKey, which must change whenever Include's answers may.
	Edits      *Edits
	IncludeKey string
	// Store receives the contents and the tree's nodes. With none, they are only hashed.
	Store *Store
	// Parent gives the execute bits on Windows, where a new file has one if it starts with "#!".
	Parent snapshots.Tree
	// NoModes tells [ScanFS] that the files come from a Windows disk, so that Parent applies there too.
	NoModes bool
}

// Scanned is the state of a folder. Scans with one Cache share their lists, which must not be changed.
type Scanned struct {
	// ID is the tree's.
	ID snapshots.ID
	// Tree is the portable form. The Unknown of an entry starts with one of the codes dangling,
	// loop, special, too-deep, too-large, unreadable and withheld.
	Tree snapshots.Tree
	// WithPrivacy is Tree with the marks of what is private.
	WithPrivacy snapshots.Tree
	// Exact has the real bytes and modes of every file that was read, withheld ones included.
	// On Windows a mode is 0644 or 0755, after the execute bit.
	Exact snapshots.Files
	// Local has the files of Exact that Tree leaves out.
	Local []string
	// Skipped has the paths that Include refused, and Empty the folders that hold nothing else, each ending in a slash.
	Skipped, Empty []string
	// Links has those that the scan followed.
	Links []string
	// Marked has the files that Mark picked.
	Marked []string
	// StampSum stands for the paths and stamps of the files. It is zero where those do not settle the result.
	StampSum uint64
}

// Scan reads the folder at root, following links. Whatever it cannot read there is an unknown
// entry; only a root that cannot be listed, or a store that cannot be written, is an error.
func Scan(root string, o ScanOptions) (scanned Scanned, err error) {
	dir, err := resolveRoot(root)
	if err == nil {
		scanned, err = scanner{ScanOptions: o, root: dir, source: disk(dir), hasModes: diskHasModes}.scan()
	}
	if err != nil {
		return Scanned{}, fmt.Errorf("scan %s: %w", root, err)
	}
	return scanned, nil
}

// ScanFS is [Scan] for files that are not on disk, such as a git revision. It uses no cache, takes
// modes from fsys unless NoModes is set, and follows the links of an [fs.ReadLinkFS] that stay inside it.
func ScanFS(fsys fs.FS, o ScanOptions) (Scanned, error) {
	o.Cache = nil
	return scanner{ScanOptions: o, source: virtual{fsys}, hasModes: !o.NoModes}.scan()
}

func resolveRoot(root string) (string, error) {
	if root == "" {
		return "", errors.New("no folder is named")
	}
	abs, err := filepath.Abs(root)
	if err != nil {
		return "", err
	}
	return realPath(abs)
}

type scanner struct {
	ScanOptions
	root     string
	source   source
	hasModes bool
	started  time.Time
	batch    *Batch
	failed   *atomic.Bool
	// lastIsWhole is set when the store is known to hold all of the last scan with this cache.
	lastIsWhole bool
}

// fileState is what a scan learned of one file, and what the cache keeps.
type fileState struct {
	Path            string
	Stamp           stamp
	Exact, Portable snapshots.ID
	Unknown         string
	Shebang, Marked bool
	Sharing         Sharing
	// Settled is set when any later edit is sure to change the stamp.
	Settled bool
}

func (f *fileState) isLocal() bool { return f.Sharing >= Local }

func (f *fileState) isNotable() bool { return f.isLocal() || f.Marked }

func (s scanner) scan() (Scanned, error) {
	s.Cache = cmp.Or(s.Cache, new(Cache))
	c := s.Cache
	c.mu.Lock()
	defer c.mu.Unlock()
	s.started, s.failed = time.Now(), new(atomic.Bool)
	if s.Store != nil {
		s.batch = s.Store.Batch()
		s.lastIsWhole = c.key == s.CacheKey && s.Store.known.Load().isWhole(wholeNode{id: c.last.ID})
	}
	var way *route
	watched := [2]string{s.root, s.IncludeKey}
	if s.Edits != nil && c.key == s.CacheKey && c.watchable == watched && (s.Store == nil || s.lastIsWhole) {
		way = newRoute(c.folders, s.Edits.Paths)
	}
	c.watchable = [2]string{}
	listed, stamps, err := s.list(way)
	if err != nil {
		return Scanned{}, err
	}
	s.examineAll(listed)
	s.update(listed)
	if c.size > maxScanned {
		return Scanned{}, errTooMany
	}
	c.saveIfDue()
	scanned := c.last
	if s.batch != nil {
		s.batch.PutTree(scanned.Tree)
		if err := s.batch.Commit(); err != nil {
			return Scanned{}, err
		}
	}
	// A failure to read may pass with no event and no change of stamp, and no watch sees what happens behind a link.
	if !s.failed.Load() && len(scanned.Links) == 0 {
		c.watchable = watched
	}
	if !s.failed.Load() && s.hasModes {
		scanned.StampSum = stamps
	}
	return scanned, nil
}

// list walks the route, or with none everything. Only then is there a sum of stamps.
func (s scanner) list(way *route) (listed []*folder, stamps uint64, err error) {
	w := walker{source: s.source, include: s.Include, refuse: s.Refuse, route: way, stamps: stampSum{started: s.started}}
	if w.include == nil {
		w.include = func(string, bool) bool { return true }
	}
	var loading sync.WaitGroup
	loading.Go(func() { s.Cache.load(s.CacheKey) })
	listed, err = w.walk()
	loading.Wait()
	switch {
	case way == nil:
		return listed, w.stamps.sum(), err
	case w.failed.Load(): // A folder on the way may have gone, and the watcher has yet to say so.
		return s.list(nil)
	}
	return listed, 0, err
}

func (s scanner) examineAll(listed []*folder) {
	const share = 32 // files that a core takes at a time
	var files []*found
	for _, dir := range listed {
		for i := range dir.files {
			files = append(files, &dir.files[i])
		}
	}
	states := make([]*fileState, len(files))
	inParallel((len(files)+share-1)/share, func(part int) {
		var room []byte
		for i := part * share; i < min((part+1)*share, len(files)); i++ {
			states[i] = s.examine(*files[i], &room)
		}
	})
	for _, dir := range listed {
		own := slices.Clone(states[:len(dir.files)])
		states = states[len(own):]
		dir.states = slices.DeleteFunc(own, func(state *fileState) bool { return state == nil })
		slices.SortFunc(dir.states, byPath)
		slices.Sort(dir.subfolders)
	}
}

// examine gives nil for a file that has just been removed.
func (s scanner) examine(f found, room *[]byte) *fileState {
	if f.unknown != "" {
		return &fileState{Path: f.path, Unknown: f.unknown}
	}
	if isSpecial(f.stamp.Mode) {
		return &fileState{Path: f.path, Unknown: reason(errSpecial)}
	}
	if cached := s.Cache.folders[f.in.prefix].find(f.path); cached != nil && cached.Settled && cached.Stamp == f.stamp && s.isStored(cached) {
		return cached
	}
	data, err := s.source.read(f.actual(), f.stamp.Size, room)
	if isGone(s.source, f, err) {
		return nil
	}
	if err != nil {
		s.failed.Store(true)
		return &fileState{Path: f.path, Unknown: reason(err)}
	}
	state := s.convert(f.path, data)
	state.Stamp, state.Settled = f.stamp, !f.stamp.racy(s.started)
	return &state
}

func (s scanner) isStored(f *fileState) bool {
	switch {
	case s.Store == nil:
		return true
	case f.Exact != f.Portable && !s.Store.hasAny(f.Exact) && !s.isDisowned(f):
		return false
	case f.Portable.IsZero() || s.lastIsWhole || s.Store.shared.has(f.Portable):
		return true
	}
	return f.Sharing == Limited && s.Store.limited.has(f.Portable)
}

func (s scanner) isDisowned(f *fileState) bool {
	return f.Sharing == Foreign && s.Store.withdrawn.has(f.Exact)
}

func (s scanner) convert(path string, data []byte) fileState {
	state := fileState{Path: path, Exact: snapshots.Sum(data), Shebang: bytes.HasPrefix(data, []byte("#!"))}
	state.Sharing = sharingOf(s.Sharing, path)
	state.Marked = s.Mark != nil && s.Mark(path, data)
	if state.isLocal() {
		if s.batch != nil && !s.isDisowned(&state) {
			s.batch.putPrivate(state.Exact, data)
		}
		return state
	}
	portable, withhold := data, ""
	if s.Convert != nil {
		portable, withhold = s.Convert(path, data)
	}
	switch {
	case withhold != "":
		state.Unknown = "withheld: " + withhold
	case bytes.Equal(portable, data):
		state.Portable = state.Exact
	default:
		state.Portable = snapshots.Sum(portable)
	}
	if s.batch != nil && withhold == "" {
		s.batch.putPortable(state.Sharing, state.Portable, portable)
	}
	if s.batch != nil && state.Exact != state.Portable {
		s.batch.putPrivate(state.Exact, data)
	}
	return state
}
