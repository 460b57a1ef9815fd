package store

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"hsync/snapshots"
)

// ScanOptions says what a scan takes and where it puts it. The zero value hashes every file.
// Include and Convert are called from several goroutines at once.
type ScanOptions struct {
	// Include chooses files, and the folders to enter, by their slash-separated paths.
	Include func(path string, dir bool) bool
	// Convert returns a file's portable form, which for most is data itself, or else the reason why
	// the file must not travel. It does not modify data, and is not asked about cached files.
	Convert func(path string, data []byte) (portable []byte, withhold string)
	// CacheFile remembers files between scans. CacheKey must change whenever Convert's answers may.
	CacheFile, CacheKey string
	// Store receives the contents. With none, they are only hashed.
	Store *Store
	// Parent gives the execute bits on Windows, where a new file has one if it starts with "#!".
	Parent snapshots.Tree
	// NoModes tells [ScanFS] that the files come from a Windows disk, so that Parent applies there too.
	NoModes bool
}

// Scanned is the state of a folder.
type Scanned struct {
	// Tree is the portable form. The Unknown of an entry starts with one of the codes dangling,
	// loop, special, too-deep, too-large, unreadable and withheld.
	Tree snapshots.Tree
	// Exact has the real bytes and modes of every file that was read, withheld ones included.
	// On Windows a mode is 0644 or 0755, after the execute bit.
	Exact map[string]snapshots.File
}

// Scan reads the folder at root, following links. Whatever it cannot read there is an unknown
// entry; only a root that cannot be listed, or a store that cannot be written, is an error.
func Scan(root string, o ScanOptions) (Scanned, error) {
	dir, err := resolveRoot(root)
	if err != nil {
		return Scanned{}, fmt.Errorf("scan %s: %w", root, err)
	}
	scanned, err := scanner{ScanOptions: o, source: disk(dir), hasModes: diskHasModes}.scan()
	if err != nil {
		return Scanned{}, fmt.Errorf("scan %s: %w", root, err)
	}
	return scanned, nil
}

// ScanFS is [Scan] for files that are not on disk, such as a git revision. It uses no cache, takes
// modes from fsys unless NoModes is set, and follows the links of an [fs.ReadLinkFS] that stay inside it.
func ScanFS(fsys fs.FS, o ScanOptions) (Scanned, error) {
	o.CacheFile = ""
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
	source   source
	hasModes bool
	cache    statCache
	batch    *Batch
}

// fileState is what a scan learned of one file, and what the cache keeps.
type fileState struct {
	Path            string
	Stamp           stamp
	Exact, Portable snapshots.ID
	Unknown         string
	Shebang         bool
}

func (s scanner) scan() (Scanned, error) {
	started := time.Now()
	loaded := make(chan statCache, 1)
	go func() { loaded <- loadCache(s.CacheFile, s.CacheKey) }()
	w := walker{source: s.source, include: s.Include}
	if w.include == nil {
		w.include = func(string, bool) bool { return true }
	}
	files, err := w.walk()
	if s.cache = <-loaded; err != nil {
		return Scanned{}, err
	}
	if s.Store != nil {
		s.batch = s.Store.Batch()
	}
	states := make([]fileState, len(files))
	inParallel(len(files), func(i int) { states[i] = s.examine(files[i]) })
	if s.batch != nil {
		if err := s.batch.Commit(); err != nil {
			return Scanned{}, err
		}
	}
	scanned := s.assemble(states)
	s.cache.save(states, started)
	return scanned, nil
}

// examine returns the zero state for a file that was removed after its folder was listed.
func (s scanner) examine(f found) fileState {
	if f.unknown != "" {
		return fileState{Path: f.path, Unknown: f.unknown}
	}
	state, err := s.load(f)
	if errors.Is(err, fs.ErrNotExist) && s.isGone(f) {
		return fileState{}
	}
	if err != nil {
		return fileState{Path: f.path, Unknown: reason(err)}
	}
	return state
}

// isGone asks the folder, because a name can be listed and yet not open: one with a trailing dot
// on Windows, or a submodule in a git revision.
func (s scanner) isGone(f found) bool {
	entries, err := s.source.list(filepath.ToSlash(filepath.Dir(f.actual)))
	return (err == nil || errors.Is(err, fs.ErrNotExist)) && !hasName(entries, filepath.Base(f.actual))
}

func (s scanner) load(f found) (fileState, error) {
	// The stamp is taken before the bytes, so an edit in between makes the next scan read again.
	st, err := s.source.stat(f.actual)
	if err != nil {
		return fileState{}, err
	}
	if isSpecial(st.Mode) {
		return fileState{}, errSpecial
	}
	if cached := s.cache.files[f.path]; cached != nil && cached.Stamp == st && s.isStored(cached) {
		return *cached, nil
	}
	data, err := s.source.read(f.actual, st.Size)
	if err != nil {
		return fileState{}, err
	}
	state := s.convert(f.path, data)
	state.Stamp = st
	return state, nil
}

func (s scanner) isStored(f *fileState) bool {
	if s.Store == nil {
		return true
	}
	return (f.Unknown != "" || s.Store.shared.has(f.Portable)) && (f.Exact == f.Portable || s.Store.holds(f.Exact))
}

func (s scanner) convert(path string, data []byte) fileState {
	state := fileState{Path: path, Exact: snapshots.Sum(data), Shebang: bytes.HasPrefix(data, []byte("#!"))}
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
		s.batch.putShared(state.Portable, portable)
	}
	if s.batch != nil && state.Exact != state.Portable {
		s.batch.putPrivate(state.Exact, data)
	}
	return state
}

func (s scanner) assemble(states []fileState) Scanned {
	out := Scanned{Tree: make(snapshots.Tree, len(states)), Exact: make(map[string]snapshots.File, len(states))}
	for i := range states {
		f := &states[i]
		if f.Path == "" {
			continue
		}
		mode := s.mode(f)
		out.Tree[f.Path] = snapshots.Entry{ID: f.Portable, Exec: f.Unknown == "" && mode&0o100 != 0, Unknown: f.Unknown}
		if !f.Exact.IsZero() {
			out.Exact[f.Path] = snapshots.File{ID: f.Exact, Mode: mode}
		}
	}
	return out
}

func (s scanner) mode(f *fileState) fs.FileMode {
	if s.hasModes {
		return f.Stamp.Mode.Perm()
	}
	exec := f.Shebang
	if before, known := s.Parent[f.Path]; known && before.Unknown == "" {
		exec = before.Exec
	}
	if exec {
		return 0o755
	}
	return 0o644
}
