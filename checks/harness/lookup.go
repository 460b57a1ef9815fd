package harness

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/text/unicode/norm"

	"hsync/checks/facts"
)

// listing is one folder, sorted by name.
type listing struct {
	entries []*entry
	// alike groups the entries whose names differ only in case or Unicode form.
	alike func() map[string][]*entry
}

func foldName(name string) string { return strings.ToLower(norm.NFC.String(name)) }

func (l *listing) groupAlike() map[string][]*entry {
	alike := make(map[string][]*entry, len(l.entries))
	for _, e := range l.entries {
		folded := foldName(e.name)
		alike[folded] = append(alike[folded], e)
	}
	return alike
}

type entry struct {
	path Path
	name string
	mode fs.FileMode
	// stat follows links, and is put off since most entries never need it.
	stat func() (fs.FileInfo, error)
}

func (e *entry) isLink() bool { return e.mode&(fs.ModeSymlink|fs.ModeIrregular) != 0 }

func (e *entry) isDir() bool {
	if !e.isLink() {
		return e.mode.IsDir()
	}
	info, err := e.stat()
	return err == nil && info.IsDir()
}

// open gives the file system that holds p, and p's name in it.
func (inv *Inventory) open(p Path) (fs.FS, string, error) {
	var disk fs.FS
	switch {
	case p.Root == UserRoot:
		disk = inv.User
	case p.Root == ProjectRoot:
		disk = inv.Project
	case inv.Machine != nil && inv.isLocalPath(p.Name):
		dir, base := path.Split(p.Name)
		disk, p.Name = inv.Machine(inv.Abs(Path{MachineRoot, dir})), path.Clean(base)
	}
	if disk == nil {
		return nil, "", ErrUnknown
	}
	return disk, p.Name, nil
}

// isLocalPath leaves out network shares, which can hang, and on Windows the paths that only Git Bash can place.
func (inv *Inventory) isLocalPath(name string) bool {
	if inv.host.OS == facts.Windows {
		return hasDrive(name)
	}
	return path.IsAbs(name)
}

func newEntry(p Path, mode fs.FileMode, disk fs.FS, name string) *entry {
	e := &entry{path: p, name: p.Base(), mode: mode}
	e.stat = sync.OnceValues(func() (fs.FileInfo, error) {
		info, err := fs.Stat(disk, name)
		switch {
		case errors.Is(err, syscall.ELOOP):
			return nil, ErrLoop
		case isMissing(err) && e.isLink():
			return nil, ErrDangling
		}
		return info, err
	})
	return e
}

// list reads a folder by its spelling on disk.
func (inv *Inventory) list(dir Path) (*listing, error) {
	return inv.lasting(dir).listings.get(dir, func() (*listing, error) {
		disk, name, err := inv.open(dir)
		if err != nil {
			return nil, err
		}
		found, err := fs.ReadDir(disk, name)
		if err != nil {
			return nil, err
		}
		listed := &listing{entries: make([]*entry, len(found))}
		listed.alike = sync.OnceValue(listed.groupAlike)
		for i, item := range found {
			listed.entries[i] = newEntry(dir.Join(item.Name()), item.Type(), disk, path.Join(name, item.Name()))
		}
		return listed, nil
	})
}

// pick finds a name in the listing. The entry may be one that only a more forgiving disk would accept.
func (l *listing) pick(name string, disk facts.Disk) (found *entry, accepted bool) {
	if found, accepted = l.exactly(name); accepted {
		return found, true
	}
	for _, found = range l.alike()[foldName(name)] {
		if sameName(found.name, name, disk) {
			return found, true
		}
	}
	return found, false
}

// lookup walks to p one listing at a time, so that the disk hsync runs on has no say in how names compare.
// With fs.ErrNotExist it may still return an entry: the one that was probably meant.
func (inv *Inventory) lookup(p Path) (*entry, error) {
	if found := inv.listed(p); found != nil {
		return found, nil
	}
	disk, name, err := inv.open(p)
	if err != nil {
		return nil, err
	}
	here, parts := Path{p.Root, "."}, strings.Split(path.Clean(name), "/")
	if p.Root == MachineRoot || name == "." {
		// Outside the roots the disk is the host's own, and its folders may be huge or closed to listing.
		info, err := fs.Lstat(disk, name)
		if err == nil {
			return newEntry(p, info.Mode().Type(), disk, name), nil
		}
		if !isMissing(err) || name == "." {
			return nil, err
		}
		if here = p.Dir(); !inv.isFolder(here) {
			return nil, fs.ErrNotExist
		}
	}
	return inv.descend(here, parts)
}

// listed is the short way to a path that is spelt as on disk, in a folder that has been listed.
func (inv *Inventory) listed(p Path) *entry {
	at := strings.LastIndexByte(p.Name, '/')
	if at <= 0 || p.Root == MachineRoot {
		return nil
	}
	dir := Path{p.Root, p.Name[:at]}
	slot, known := inv.lasting(dir).listings.values.Load(dir)
	if !known {
		return nil
	}
	folder, err := slot.(func() (*listing, error))()
	if err != nil {
		return nil
	}
	found, _ := folder.exactly(p.Name[at+1:])
	return found
}

func (l *listing) exactly(name string) (*entry, bool) {
	at, ok := slices.BinarySearchFunc(l.entries, name, func(e *entry, name string) int { return strings.Compare(e.name, name) })
	if !ok {
		return nil, false
	}
	return l.entries[at], true
}

func (inv *Inventory) isFolder(dir Path) bool {
	disk, name, err := inv.open(dir)
	if err != nil {
		return false
	}
	info, err := fs.Stat(disk, name)
	return err == nil && info.IsDir()
}

func (inv *Inventory) descend(here Path, parts []string) (*entry, error) {
	var found *entry
	var verdict error
	for _, part := range parts {
		if found != nil && !found.isDir() {
			return nil, fs.ErrNotExist
		}
		listed, err := inv.list(here)
		if err != nil {
			return nil, err
		}
		var accepted bool
		if found, accepted = listed.pick(part, inv.host.Disk); found == nil {
			return nil, fs.ErrNotExist
		}
		if here = found.path; !accepted {
			verdict = fs.ErrNotExist
		}
	}
	return found, verdict
}

func isMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}
