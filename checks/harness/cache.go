package harness

import (
	"cmp"
	"hash/maphash"
	"io/fs"
	"maps"
	"strings"
	"sync"

	"hsync/internal/memo"
	"hsync/snapshots"
)

// Cache lets the reads of one judgement share their listings, bytes and parses. It never notices a change, so use one
// only for as long as the files count as the same. The zero value is ready, and it is safe for concurrent use.
type Cache struct {
	seen memo.Memo
	// lasting is nil unless work is kept for later judgements.
	lasting  *memo.Memo
	contents *Contents
}

// NewCache returns a cache that also reuses the work of earlier judgements, which lasting holds. With contents, the
// files that it lists are not even read again unless they have changed. It may be nil.
func NewCache(lasting *memo.Memo, contents *Contents) *Cache {
	lasting.NextRound()
	return &Cache{lasting: lasting, contents: contents}
}

// Memo holds what is worked out from a file's content alone. It may outlast the inventory, so a value must be checked
// against that content before it is used.
func (d *Disk) Memo() *memo.Memo {
	return cmp.Or(d.Cache.lasting, &d.Cache.seen)
}

type outcome[T any] struct {
	value T
	err   error
}

// once works out a value of type T for a path one time in a judgement.
func once[T any](d *Disk, p Path, work func() (T, error)) (T, error) {
	got := memo.Get(d.seenFor(p), p, nil, func() outcome[T] {
		value, err := work()
		return outcome[T]{value, err}
	})
	return got.value, got.err
}

// isSeen reports whether once has been asked for a path's value of type T.
func isSeen[T any](d *Disk, p Path) bool { return memo.Has[outcome[T]](d.seenFor(p), p) }

// seenFor keeps what lies outside the roots out of the shared cache, since each host has a machine of its own.
func (d *Disk) seenFor(p Path) *memo.Memo {
	if p.Root == MachineRoot {
		return d.private
	}
	return &d.Cache.seen
}

// Derived is something worked out from a file's bytes alone, once for all the checks and systems that ask. An agent
// keeps it until the file changes, so it should be small, and hold no part of the bytes.
type Derived[T any] struct{ From func(data []byte) T }

// Of gives the value for a file, which is shared and must not be changed. One that cannot be read gives the zero value.
func (d *Derived[T]) Of(inv *Inventory, p Path) (value T) {
	if found, err := inv.lookup(p); err == nil {
		value, _ = d.of(inv, found) // Inventory.Problems has the error.
	}
	return value
}

// OfDocument is Of for a document's file.
func (d *Derived[T]) OfDocument(doc *Document) T {
	value, _ := d.of(doc.inv, doc.file) // Inventory.Problems has the error.
	return value
}

func (d *Derived[T]) of(inv *Inventory, file *entry) (T, error) {
	got := attached(file, d, func() outcome[T] {
		data, err := inv.read(file)
		if err != nil {
			return outcome[T]{err: err}
		}
		return outcome[T]{value: byContent(inv.Cache, d, file.path, data, d.From)}
	})
	return got.value, got.err
}

// byContent spares the work for a file that no scan has read, such as a plugin's, while its bytes stay the same.
// They are read each time, which costs little more than a stamp and cannot be wrong.
func byContent[T any](c *Cache, kind any, p Path, data []byte, work func([]byte) T) T {
	if _, id := c.contents.unitOf(p); id != 0 || c.contents == nil {
		return work(data)
	}
	type key struct {
		kind any
		path Path
	}
	type held struct {
		id    snapshots.ID
		value T
	}
	id := snapshots.Sum(data)
	return memo.Get(c.lasting, key{kind, p}, func(h held) bool { return h.id == id }, func() held { return held{id, work(data)} }).value
}

// attachment is one link in the list of values that an entry holds.
type attachment struct {
	key  any
	next *attachment

	mu    sync.Mutex
	value any
}

// attached works out a value one time for an entry. Work that panics is tried again.
func attached[T any](e *entry, key any, work func() T) T {
	a := e.attachment(key)
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.value == nil {
		a.value = work()
	}
	return a.value.(T)
}

func (e *entry) attachment(key any) *attachment {
	for {
		first := e.attachments.Load()
		for known := first; known != nil; known = known.next {
			if known.key == key {
				return known
			}
		}
		e.attachments.CompareAndSwap(first, &attachment{key: key, next: first})
	}
}

// Contents gives a content id to each file of a user harness that a scan has read, and to each skill's folder in which
// it has read everything. What is learnt of those is kept under that id. A Contents never changes.
//
// The disk may have changed again since the scan, so whatever is read is compared with the id, and not kept if it differs.
type Contents struct {
	files snapshots.Files
	// skills has, for each name directly in skills/, the sum of the ids of its files, which an edit can update by itself.
	skills map[string]contentID
	// partial has the names there that are, or hold, more than files.
	partial map[string]bool
}

// contentID stands for a name, bytes and an execute bit, or for a set of those. It is seeded, so a clash cannot be planned.
type contentID uint64

var contentSeed = maphash.MakeSeed()

func idOf(name string, file snapshots.File) contentID {
	type content struct {
		name string
		id   snapshots.ID
		exec bool
	}
	return contentID(maphash.Comparable(contentSeed, content{name, file.ID, isExecutable(file.Mode)}))
}

func isExecutable(mode fs.FileMode) bool { return mode&0o111 != 0 }

// Next describes a harness by its files. Others are the paths that it holds besides: what the scan left out or could
// not read, empty folders, and links. The work follows the difference from c, which may be nil.
func (c *Contents) Next(files snapshots.Files, others []string) *Contents {
	next := &Contents{files: files, skills: map[string]contentID{}, partial: map[string]bool{}}
	if c == nil {
		for mode, tree := range files.Trees() {
			for name, entry := range tree.All() {
				next.change(snapshots.Step{Path: name, New: snapshots.File{ID: entry.ID, Mode: mode}})
			}
		}
	} else {
		next.skills = maps.Clone(c.skills)
		for _, step := range c.files.Diff(files) {
			next.change(step)
		}
	}
	for _, name := range others {
		if folder := skillFolder(name); folder != "" {
			next.partial[folder] = true
		}
	}
	return next
}

func (c *Contents) change(step snapshots.Step) {
	folder := skillFolder(step.Path)
	if folder == "" {
		return
	}
	if !step.Old.IsZero() {
		c.skills[folder] -= idOf(step.Path, step.Old)
	}
	if !step.New.IsZero() {
		c.skills[folder] += idOf(step.Path, step.New)
	}
	if c.skills[folder] == 0 {
		delete(c.skills, folder)
	}
}

const skillsPrefix = "skills/"

// skillFolder gives skills/NAME for a path that is or lies in that. For any other it gives "".
func skillFolder(name string) string {
	rest, inSkills := strings.CutPrefix(name, skillsPrefix)
	if !inSkills {
		return ""
	}
	base, _, _ := strings.Cut(rest, "/")
	return name[:len(skillsPrefix)+len(base)]
}

// unitOf names what is kept as one, with its id: a skill's folder with all that is below it, or else a file alone.
// The id is zero when there is no such thing at p or above it.
func (c *Contents) unitOf(p Path) (unit, contentID) {
	if c == nil || p.Root != UserRoot {
		return "", 0
	}
	folder := skillFolder(p.Name)
	if id := c.skills[folder]; id != 0 && !c.partial[folder] {
		return unit(folder), id
	}
	if file := c.files.Get(p.Name); !file.IsZero() {
		return unit(p.Name), idOf(p.Name, file)
	}
	return "", 0
}

// unit is the key under which an entry is kept.
type unit string

// entryFor gives the entry for something in a folder that has just been listed: the one that is kept, if it is a unit.
func (c *Cache) entryFor(p Path, mode fs.FileMode) *entry {
	name, id := c.contents.unitOf(p)
	if string(name) != p.Name {
		return newEntry(p, mode)
	}
	return memo.Get(c.lasting, name, func(e *entry) bool { return e.id == id && e.mode == mode }, func() *entry {
		e := newEntry(p, mode)
		e.id = id
		return e
	})
}

// confirm takes a test of what has been read at p against the file that the scan found there. If that fails, nothing
// that this judgement learns of the unit is kept.
func (c *Cache) confirm(p Path, matches func(snapshots.File) bool) {
	if name, id := c.contents.unitOf(p); id != 0 && !matches(c.contents.files.Get(p.Name)) {
		memo.Forget[*entry](c.lasting, name)
	}
}

// listedID works out a folder's id from its listings. It is right only if they have the names that the scan found.
func (d *Disk) listedID(dir *entry) (id contentID) {
	listed, err := d.listEntry(dir)
	if err != nil || len(listed.entries) == 0 {
		return idOf(dir.path.Name, snapshots.File{})
	}
	for _, e := range listed.entries {
		switch {
		case e.mode.IsRegular():
			id += idOf(e.path.Name, d.Cache.contents.files.Get(e.path.Name))
		case e.mode.IsDir() && !isForeign(e.name):
			id += d.listedID(e)
		default:
			id += idOf(e.path.Name, snapshots.File{})
		}
	}
	return id
}
