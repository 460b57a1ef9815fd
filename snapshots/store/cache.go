package store

import (
	"encoding/binary"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"hsync/internal/durable"
	"hsync/snapshots"
)

// Cache spares the scans of one folder from reading files whose stamps have not changed. They take turns with it.
type Cache struct {
	// File carries it from one process to the next. One that cannot be read or written is done without.
	File string

	mu  sync.Mutex
	key string
	// folders has the last scan's by prefix, or before any scan the files in File. notable has those among them that
	// add to the lists of a [Scanned], and size counts all their files and subfolders.
	folders, notable map[string]*listing
	size             int
	last             Scanned
	// watchable names the folder and the IncludeKey of the last scan, if a watcher could vouch for all that it found.
	watchable [2]string
	// unsaved is the work, in reads, that another process would do for lack of what File does not have.
	unsaved int64
}

// listing is what a scan found in one folder.
type listing struct {
	// states are in the order of their paths, and so are the prefixes of the subfolders.
	states                     []*fileState
	subfolders, skipped, links []string
	// privacy is the Folders of its files.
	privacy snapshots.Privacy
}

func byPath(a, b *fileState) int { return strings.Compare(a.Path, b.Path) }

func (l *listing) find(path string) *fileState {
	if l == nil {
		return nil
	}
	at, found := slices.BinarySearchFunc(l.states, path, func(f *fileState, path string) int { return strings.Compare(f.Path, path) })
	if !found {
		return nil
	}
	return l.states[at]
}

func (l *listing) size() int { return len(l.states) + len(l.subfolders) }

// setFolder takes nil for one that is gone.
func (c *Cache) setFolder(prefix string, now *listing) {
	if old := c.folders[prefix]; old != nil {
		c.size -= old.size()
	}
	delete(c.notable, prefix)
	if now == nil {
		delete(c.folders, prefix)
		return
	}
	c.folders[prefix] = now
	c.size += now.size()
	if now.size() == 0 || len(now.skipped)+len(now.links) > 0 || slices.ContainsFunc(now.states, (*fileState).isNotable) {
		c.notable[prefix] = now
	}
}

// Reading a file takes about as long as saving 100 rows, and as long again for each 16 KiB.
const rowsPerRead, bytesPerRead = 100, 16 << 10

type cacheRecord struct {
	_     struct{} `cbor:",toarray"`
	Key   string
	Count uint
	Rows  []byte // packed by hand: CBOR takes longer to decode them than the system to stat the files
}

// rowHead is the size of a row before its two strings: five numbers, two ids, flags and two lengths.
const rowHead = 5*8 + 2*idSize + 1 + 2*4

const markedFlag = 0x80

func (f *fileState) appendRow(b []byte) []byte {
	b = f.Stamp.appendTo(b)
	flags := byte(f.Sharing) << 1
	if f.Shebang {
		flags |= 1
	}
	if f.Marked {
		flags |= markedFlag
	}
	b = append(append(append(b, f.Exact[:]...), f.Portable[:]...), flags)
	b = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(b, uint32(len(f.Path))), uint32(len(f.Unknown)))
	return append(append(b, f.Path...), f.Unknown...)
}

func (f *fileState) readRow(b []byte) (rest []byte, ok bool) {
	if len(b) < rowHead {
		return nil, false
	}
	number := func(i int) int64 { return int64(binary.BigEndian.Uint64(b[8*i:])) }
	f.Stamp = stamp{Mode: fs.FileMode(number(0)), Size: number(1), Mtime: number(2), Ctime: number(3), Inode: uint64(number(4))}
	f.Exact, f.Portable, f.Shebang, f.Settled = snapshots.ID(b[40:]), snapshots.ID(b[72:]), b[104]&1 == 1, true
	f.Sharing, f.Marked = Sharing(b[104]&^markedFlag>>1), b[104]&markedFlag != 0
	name, unknown, text := int64(binary.BigEndian.Uint32(b[105:])), int64(binary.BigEndian.Uint32(b[109:])), b[rowHead:]
	if name+unknown > int64(len(text)) {
		return nil, false
	}
	f.Path, f.Unknown = string(text[:name]), string(text[name:name+unknown])
	return text[name+unknown:], true
}

func (c *Cache) load(key string) {
	if c.last.Tree.IsZero() || c.key != key {
		c.key, c.last, c.folders = key, Scanned{}, readCache(c.File, key)
	}
}

func readCache(file, key string) map[string]*listing {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil
	}
	record, err := unseal[cacheRecord](data)
	if err != nil || record.Key != key {
		return nil
	}
	states, rows := make([]fileState, min(record.Count, uint(len(record.Rows)/rowHead))), record.Rows
	folders := map[string]*listing{}
	for i := range states {
		var ok bool
		if rows, ok = states[i].readRow(rows); !ok {
			return nil
		}
		prefix := parentOf(states[i].Path)
		if folders[prefix] == nil {
			folders[prefix] = new(listing)
		}
		folders[prefix].states = append(folders[prefix].states, &states[i])
	}
	for _, dir := range folders {
		slices.SortFunc(dir.states, byPath)
	}
	return folders
}

// saveIfDue writes the file once that costs less than it spares, so on average an edit pays for a few rows.
func (c *Cache) saveIfDue() {
	if c.File == "" || c.unsaved*rowsPerRead <= int64(c.size) {
		return
	}
	record := cacheRecord{Key: c.key, Rows: make([]byte, 0, c.size*(rowHead+48))}
	for _, dir := range c.folders {
		for _, state := range dir.states {
			if state.Settled {
				record.Count++
				record.Rows = state.appendRow(record.Rows)
			}
		}
	}
	c.unsaved = 0
	durable.WriteCache(c.File, seal(record))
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
