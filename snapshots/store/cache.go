package store

import (
	"encoding/binary"
	"io/fs"
	"os"
	"slices"
	"time"

	"hsync/internal/durable"
	"hsync/snapshots"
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
	Count uint
	Rows  []byte // packed by hand: CBOR takes longer to decode them than the system to stat the files
}

// rowHead is the size of a row before its two strings: five numbers, two ids, a flag and two lengths.
const rowHead = 5*8 + 2*idSize + 1 + 2*4

func (f *fileState) appendRow(b []byte) []byte {
	st := f.Stamp
	for _, n := range [...]uint64{uint64(st.Mode), uint64(st.Size), uint64(st.Mtime), uint64(st.Ctime), st.Inode} {
		b = binary.BigEndian.AppendUint64(b, n)
	}
	var shebang byte
	if f.Shebang {
		shebang = 1
	}
	b = append(append(append(b, f.Exact[:]...), f.Portable[:]...), shebang)
	b = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(b, uint32(len(f.Path))), uint32(len(f.Unknown)))
	return append(append(b, f.Path...), f.Unknown...)
}

func (f *fileState) readRow(b []byte) (rest []byte, ok bool) {
	if len(b) < rowHead {
		return nil, false
	}
	number := func(i int) int64 { return int64(binary.BigEndian.Uint64(b[8*i:])) }
	f.Stamp = stamp{Mode: fs.FileMode(number(0)), Size: number(1), Mtime: number(2), Ctime: number(3), Inode: uint64(number(4))}
	f.Exact, f.Portable, f.Shebang = snapshots.ID(b[40:]), snapshots.ID(b[72:]), b[104] == 1
	path, unknown, text := int64(binary.BigEndian.Uint32(b[105:])), int64(binary.BigEndian.Uint32(b[109:])), b[rowHead:]
	if path+unknown > int64(len(text)) {
		return nil, false
	}
	f.Path, f.Unknown = string(text[:path]), string(text[path:path+unknown])
	return text[path+unknown:], true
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
	states, rows := make([]fileState, min(record.Count, uint(len(record.Rows)/rowHead))), record.Rows
	files := make(map[string]*fileState, len(states))
	for i := range states {
		var ok bool
		if rows, ok = states[i].readRow(rows); !ok {
			return c
		}
		files[states[i].Path] = &states[i]
	}
	c.files = files
	return c
}

// save keeps the states that can be trusted next time. It reorders states.
func (c statCache) save(states []fileState, started time.Time) {
	if c.path == "" {
		return
	}
	states = slices.DeleteFunc(states, func(f fileState) bool { return f.Exact.IsZero() || f.Stamp.racy(started) })
	differs := func(f fileState) bool {
		old := c.files[f.Path]
		return old == nil || *old != f
	}
	if len(states) == len(c.files) && !slices.ContainsFunc(states, differs) {
		return
	}
	rows := make([]byte, 0, len(states)*(rowHead+48))
	for i := range states {
		rows = states[i].appendRow(rows)
	}
	_ = durable.WriteFile(c.path, seal(cacheRecord{Key: c.key, Count: uint(len(states)), Rows: rows}), 0o600)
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
