package harness

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"golang.org/x/text/unicode/norm"

	"hsync/checks/facts"
	"hsync/internal/lists"
	"hsync/internal/realpath"
	"hsync/snapshots"
)

// open gives the file system that holds p, and p's name in it.
func (d *Disk) open(p Path) (fs.FS, string, error) {
	var disk fs.FS
	switch {
	case p.Root == UserRoot:
		disk = d.User
	case p.Root == ProjectRoot:
		disk = d.Project
	case d.Machine != nil && d.isLocalPath(p.Name):
		dir, base := path.Split(p.Name)
		disk, p.Name = d.Machine(d.Abs(Path{MachineRoot, dir})), path.Clean(base)
	}
	if disk == nil {
		return nil, "", ErrUnknown
	}
	return disk, p.Name, nil
}

// isLocalPath leaves out network shares, which can hang, and on Windows the paths that only Git Bash can place.
func (pl *Place) isLocalPath(name string) bool {
	if pl.host.OS == facts.Windows {
		return hasDrive(name)
	}
	return path.IsAbs(name)
}

// lookup walks to p one listing at a time, so that the disk hsync runs on has no say in how names compare.
// With fs.ErrNotExist it may still return an entry: the one that was probably meant.
func (d *Disk) lookup(p Path) (*entry, error) {
	if d.isNoted(p) {
		d.record.giveUp()
	}
	disk, name, err := d.open(p)
	if err != nil {
		return nil, err
	}
	here := d.tops[p.Root]
	if p.Root == MachineRoot || name == "." {
		// Outside the roots the disk is the host's own, and its folders may be huge or closed to listing.
		info, err := fs.Lstat(disk, name)
		if err == nil {
			return newEntry(p, info.Mode().Type()), nil
		}
		if !realpath.IsMissing(err) || name == "." {
			return nil, err
		}
		if !d.isFolder(p.Dir()) {
			return nil, fs.ErrNotExist
		}
		here = newEntry(p.Dir(), fs.ModeDir)
	}
	return d.descend(here, path.Clean(name), p)
}

// listedApart looks in a folder that was listed without those above it, as memory is.
func (d *Disk) listedApart(p Path) *entry {
	at := strings.LastIndexByte(p.Name, '/')
	dir := Path{p.Root, p.Name[:max(at, 0)]}
	if !isSeen[*listing](d, dir) {
		return nil
	}
	folder, err := d.list(dir)
	if err != nil {
		return nil
	}
	return folder.exactly(p.Name[at+1:])
}

func (d *Disk) isFolder(dir Path) bool {
	info, err := d.statAsSpelt(dir)
	return err == nil && info.IsDir()
}

// descend finds p, whose name from here is given.
func (d *Disk) descend(here *entry, name string, p Path) (*entry, error) {
	var verdict error
	for part := range strings.SplitSeq(name, "/") {
		if !d.isDir(here) {
			return nil, fs.ErrNotExist
		}
		if here.listed.Load() == nil {
			if found := d.listedApart(p); found != nil {
				return found, nil
			}
		}
		listed, err := d.listEntry(here)
		if err != nil {
			return nil, err
		}
		var accepted bool
		if here, accepted = listed.pick(part, d.host.Disk); here == nil {
			return nil, fs.ErrNotExist
		}
		if !accepted {
			verdict = fs.ErrNotExist
		}
	}
	return here, verdict
}

// entry is a name in a folder, with what has been learnt of it. An agent keeps one for every file, so it is small,
// and holds neither the file's bytes nor a file system.
type entry struct {
	path Path
	name string
	// listed is set once the entry has been listed as a folder.
	listed      atomic.Pointer[listing]
	attachments atomic.Pointer[attachment]
	// id is set when the entry is kept between judgements.
	id   contentID
	mode fs.FileMode

	// The rest follows links, and is put off since not every entry needs it.
	statMode fs.FileMode
	statting sync.Once
	size     int64
	statErr  error
}

func newEntry(p Path, mode fs.FileMode) *entry { return &entry{path: p, name: p.Base(), mode: mode} }

func pathsOf(entries []*entry) []Path {
	return lists.Map(entries, func(e *entry) Path { return e.path })
}

func (e *entry) isLink() bool { return e.mode&(fs.ModeSymlink|fs.ModeIrregular) != 0 }

func (d *Disk) isDir(e *entry) bool {
	if !e.isLink() {
		return e.mode.IsDir()
	}
	mode, _, err := d.stat(e)
	return err == nil && mode.IsDir()
}

// stat follows links.
func (d *Disk) stat(e *entry) (mode fs.FileMode, size int64, err error) {
	e.statting.Do(func() {
		info, err := d.statAsSpelt(e.path)
		switch {
		case err == nil:
			e.statMode, e.size = info.Mode(), info.Size()
		case errors.Is(err, syscall.ELOOP):
			e.statErr = ErrLoop
		case realpath.IsMissing(err) && e.isLink():
			e.statErr = ErrDangling
		default:
			e.statErr = err
		}
		d.Cache.confirm(e.path, func(scanned snapshots.File) bool {
			return err == nil && (info.IsDir() && scanned.IsZero() || d.NoExecuteBits || isExecutable(info.Mode()) == isExecutable(scanned.Mode))
		})
	})
	return e.statMode, e.size, e.statErr
}

// listing is one folder, sorted by name.
type listing struct {
	entries []*entry
	// alike groups the entries whose names differ only in case or Unicode form.
	alike    map[string][]*entry
	grouping sync.Once
}

// list reads a folder by its spelling on disk.
func (d *Disk) list(dir Path) (*listing, error) {
	return once(d, dir, func() (*listing, error) {
		disk, name, err := d.open(dir)
		if err != nil {
			return nil, err
		}
		found, err := fs.ReadDir(disk, name)
		if err != nil {
			return nil, err
		}
		listed := &listing{entries: make([]*entry, len(found))}
		for i, item := range found {
			listed.entries[i] = d.Cache.entryFor(dir.Join(item.Name()), item.Type())
		}
		return listed, nil
	})
}

// listEntry is list for a folder whose entry is at hand, and may have been kept with its listing.
func (d *Disk) listEntry(dir *entry) (*listing, error) {
	if listed := dir.listed.Load(); listed != nil {
		return listed, nil
	}
	listed, err := d.list(dir.path)
	dir.listed.CompareAndSwap(nil, listed)
	return listed, err
}

func (l *listing) exactly(name string) *entry {
	if at, found := l.find(name); found {
		return l.entries[at]
	}
	return nil
}

func (l *listing) find(name string) (at int, found bool) {
	return slices.BinarySearchFunc(l.entries, name, func(e *entry, name string) int { return strings.Compare(e.name, name) })
}

// pick finds a name in the listing. The entry may be one that only a more forgiving disk would accept.
func (l *listing) pick(name string, disk facts.Disk) (found *entry, accepted bool) {
	if found = l.exactly(name); found != nil {
		return found, true
	}
	l.grouping.Do(l.groupAlike)
	for _, found = range l.alike[foldName(name)] {
		if sameName(found.name, name, disk) {
			return found, true
		}
	}
	return found, false
}

func (l *listing) groupAlike() {
	l.alike = make(map[string][]*entry, len(l.entries))
	for _, e := range l.entries {
		folded := foldName(e.name)
		l.alike[folded] = append(l.alike[folded], e)
	}
}

func foldName(name string) string { return strings.ToLower(norm.NFC.String(name)) }
