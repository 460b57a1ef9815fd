package harness

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"hsync/checks/facts"
)

// The limits on what is read. Input past one becomes a Problem.
const (
	MaxFileSize = 4 << 20
	MaxDepth    = 24
	// MaxFiles applies to each of the harness's folders, such as skills.
	MaxFiles = 50_000
)

// Why a file could not be read, besides the errors of its file system.
var (
	ErrUnknown  = errors.New("it is on a machine that is not at hand")
	ErrDangling = errors.New("it is a link to something that does not exist")
	ErrLoop     = errors.New("it is a link that leads back to itself")
	ErrNotFile  = errors.New("it is not an ordinary file")
	ErrLimit    = errors.New("it is past what hsync reads")
)

// Presence says whether something is there.
type Presence int

// The answers. Unknown is not Missing: nothing may be concluded from it.
const (
	Unknown Presence = iota
	Present
	Missing
)

// Info is what a host would find at a path.
type Info struct {
	Presence Presence
	// Spelling is the name on disk when it differs only in case or Unicode form, whether or not this host's disk
	// forgives that. Otherwise it is empty.
	Spelling string
	Dir      bool
	// Executable means something only when ExecutableKnown is set.
	Executable, ExecutableKnown bool
	// Link is set when the last part of the path is a link, even a dangling one.
	Link    bool
	Size    int64
	ModTime time.Time
}

// listing is one folder, sorted by name.
type listing struct{ entries []*entry }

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
	return inv.cacheFor(dir).listings.get(dir, func() (*listing, error) {
		disk, name, err := inv.open(dir)
		if err != nil {
			return nil, err
		}
		found, err := fs.ReadDir(disk, name)
		if err != nil {
			return nil, err
		}
		listed := &listing{entries: make([]*entry, len(found))}
		for i, item := range found {
			listed.entries[i] = newEntry(dir.Join(item.Name()), item.Type(), disk, path.Join(name, item.Name()))
		}
		return listed, nil
	})
}

// pick finds a name in the listing. The entry may be one that only a more forgiving disk would accept.
func (l *listing) pick(name string, disk facts.Disk) (found *entry, accepted bool) {
	if at, ok := slices.BinarySearchFunc(l.entries, name, func(e *entry, name string) int { return strings.Compare(e.name, name) }); ok {
		return l.entries[at], true
	}
	for _, e := range l.entries {
		if sameName(e.name, name, facts.Disk{FoldsCase: true, FoldsUnicode: true}) {
			if found = e; sameName(e.name, name, disk) {
				return e, true
			}
		}
	}
	return found, false
}

// lookup walks to p one listing at a time, so that the disk hsync runs on has no say in how names compare.
// With fs.ErrNotExist it may still return an entry: the one that was probably meant.
func (inv *Inventory) lookup(p Path) (*entry, error) {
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

// Stat says what the host would find at p, following links.
func (inv *Inventory) Stat(p Path) Info {
	var info Info
	found, err := inv.lookup(p)
	if found != nil && found.path.Name != path.Clean(p.Name) {
		info.Spelling = found.path.Name
	}
	var target fs.FileInfo
	if err == nil {
		info.Link = found.isLink()
		target, err = found.stat()
	}
	switch {
	case err == nil:
		info.Presence, info.Dir, info.Size, info.ModTime = Present, target.IsDir(), target.Size(), target.ModTime()
		info.Executable, info.ExecutableKnown = target.Mode()&0o111 != 0, !inv.NoExecuteBits
	case isMissing(err) || errors.Is(err, ErrDangling) || errors.Is(err, ErrLoop):
		info.Presence = Missing
	}
	return info
}

// List names what is directly inside a folder, in order, and nothing when it cannot be listed.
func (inv *Inventory) List(dir Path) []Path {
	var paths []Path
	for _, e := range inv.children(dir) {
		paths = append(paths, e.path)
	}
	return paths
}

func (inv *Inventory) children(dir Path) []*entry {
	found, err := inv.lookup(dir)
	if err != nil || !found.isDir() {
		return nil
	}
	listed, err := inv.list(found.path)
	if err != nil {
		return nil
	}
	return listed.entries
}

// ReadFile returns a file's bytes, which are shared and must not be changed.
func (inv *Inventory) ReadFile(p Path) ([]byte, error) {
	found, err := inv.lookup(p)
	if err != nil {
		return nil, err
	}
	return inv.read(found)
}

func (inv *Inventory) read(e *entry) ([]byte, error) {
	return inv.cacheFor(e.path).contents.get(e.path, func() ([]byte, error) {
		// Opening a FIFO would block, so look first.
		info, err := e.stat()
		switch {
		case err != nil:
			return nil, err
		case !info.Mode().IsRegular():
			return nil, ErrNotFile
		case info.Size() > MaxFileSize:
			return nil, fmt.Errorf("%w: more than %d MiB", ErrLimit, MaxFileSize>>20)
		}
		disk, name, err := inv.open(e.path)
		if err != nil {
			return nil, err
		}
		file, err := disk.Open(name)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		data := make([]byte, info.Size())
		n, err := io.ReadFull(file, data)
		if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
			err = nil
		}
		return data[:n:n], err
	})
}

// Line is the text of a line, not yet redacted. It is empty for the state file, of which no value may be shown.
func (inv *Inventory) Line(at Location) string {
	if at.Line <= 0 || at.Path == inv.StatePath() {
		return ""
	}
	data, err := inv.ReadFile(at.Path)
	if err != nil {
		return ""
	}
	number := 0
	for line := range strings.Lines(decode(data)) {
		if number++; number == at.Line {
			return strings.TrimRight(line, "\r\n")
		}
	}
	return ""
}

// StatePath is where .claude.json lies.
func (inv *Inventory) StatePath() Path { return inv.Locate(inv.StateFile) }

// decode gives the text that an editor would show.
func decode(data []byte) string {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // Bad bytes are replaced, never refused.
	return string(text)
}
