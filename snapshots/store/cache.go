package store

import (
	"os"
	"slices"
	"time"

	"hsync/internal/durable"
)

// statCache spares a scan from reading files whose stamps have not changed.
// It is only ever a shortcut: one that cannot be read or written is done without.
type statCache struct {
	path, key string
	files     map[string]*fileState
}

type cacheRecord struct {
	_     struct{} `cbor:",toarray"`
	Key   string
	Files []fileState
}

func loadCache(path, key string) statCache {
	c := statCache{path: path, key: key}
	if path == "" {
		return c
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return c
	}
	record, err := unseal[cacheRecord](data)
	if err != nil || record.Key != key {
		return c
	}
	c.files = make(map[string]*fileState, len(record.Files))
	for i := range record.Files {
		c.files[record.Files[i].Path] = &record.Files[i]
	}
	return c
}

// save keeps the states that can be trusted next time. It reorders states.
func (c statCache) save(states []fileState, started time.Time) {
	if c.path == "" {
		return
	}
	states = slices.DeleteFunc(states, func(f fileState) bool { return f.Exact.IsZero() || f.Stamp.racy(started) })
	differs := func(f fileState) bool { return c.files[f.Path] == nil || *c.files[f.Path] != f }
	if len(states) == len(c.files) && !slices.ContainsFunc(states, differs) {
		return
	}
	_ = durable.WriteFile(c.path, seal(cacheRecord{Key: c.key, Files: states}), 0o600)
}

// racy reports whether the file changed so shortly before a scan that a second edit could fall in
// the same tick of the file system's clock, and leave the same stamp.
func (s stamp) racy(scanStarted time.Time) bool {
	changed := time.Unix(0, max(s.Mtime, s.Ctime))
	tick := 50 * time.Millisecond
	if changed.Nanosecond() == 0 { // whole seconds: HFS+, or FAT, which counts in twos
		tick += 2 * time.Second
	}
	return !changed.Add(tick).Before(scanStarted)
}
