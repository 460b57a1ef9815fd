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
	"time"
	"unsafe"

	"hsync/internal/charset"
	"hsync/internal/memo"
	"hsync/internal/realpath"
	"hsync/internal/secret"
	"hsync/snapshots"
)

// The limits on what is read. Input past one becomes a Problem.
const (
	MaxFileSize = 4 << 20
	MaxDepth    = 24
	// MaxFiles applies to each of the harness's folders, such as skills.
	MaxFiles = 200_000
	// MaxValues applies to each JSON file but the state file.
	MaxValues = 30_000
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
	Link bool
	Size int64
}

// Disk is the files of a harness and of its host, as that host would find them.
type Disk struct {
	Place
	// private holds what has been read outside the roots.
	private *memo.Memo
	// tops are the roots' own folders. The machine has none.
	tops map[Root]*entry
	// record is set in the view that remembered work is given.
	record *record
}

// Stat says what the host would find at p, following links.
func (d *Disk) Stat(p Path) Info {
	if d.isNoted(p) {
		return note(d.record, func(whole *Inventory) Info { return whole.Stat(p) })
	}
	var info Info
	found, err := d.lookup(p)
	if found != nil && found.path.Name != p.Name && found.path.Name != path.Clean(p.Name) {
		info.Spelling = found.path.Name
	}
	var mode fs.FileMode
	if err == nil {
		info.Link = found.isLink()
		mode, info.Size, err = d.stat(found)
	}
	switch {
	case err == nil:
		info.Presence, info.Dir = Present, mode.IsDir()
		info.Executable, info.ExecutableKnown = isExecutable(mode), !d.NoExecuteBits
	case realpath.IsMissing(err) || errors.Is(err, ErrDangling) || errors.Is(err, ErrLoop):
		info.Presence = Missing
	}
	return info
}

// List names what is directly inside a folder, in order, and nothing when it cannot be listed.
func (d *Disk) List(dir Path) []Path {
	if d.isNoted(dir) {
		return slices.Clone(note(d.record, func(whole *Inventory) []Path { return whole.List(dir) }))
	}
	return pathsOf(d.children(dir))
}

// Searched names the folders at or below dir whose listings have been consulted.
func (d *Disk) Searched(dir Path) (folders []Path) {
	found, err := d.lookup(dir)
	if err != nil || found.listed.Load() == nil {
		return nil
	}
	for _, e := range found.listed.Load().entries {
		folders = append(folders, d.Searched(e.path)...)
	}
	return append(folders, dir)
}

func (d *Disk) children(dir Path) []*entry {
	found, err := d.lookup(dir)
	if err != nil || !d.isDir(found) {
		return nil
	}
	listed, err := d.listEntry(found)
	if err != nil {
		return nil
	}
	return listed.entries
}

// ReadFile returns a file's bytes, which are shared and must not be changed.
func (d *Disk) ReadFile(p Path) ([]byte, error) {
	if d.isNoted(p) {
		return d.record.readFile(p)
	}
	found, err := d.lookup(p)
	if err != nil {
		return nil, err
	}
	return d.read(found)
}

// Text is a file's bytes as a string, without the copy that a conversion makes. They must never change.
func Text(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

func (d *Disk) read(e *entry) ([]byte, error) {
	return once(d, e.path, func() ([]byte, error) {
		data, err := d.load(e, nil)
		return slices.Clip(data), err
	})
}

// load reads a file from its disk, into the buffer if that is large enough.
func (d *Disk) load(e *entry, buffer []byte) (data []byte, err error) {
	defer func() {
		d.Cache.confirm(e.path, func(scanned snapshots.File) bool {
			return errors.Is(err, ErrNotFile) && scanned.IsZero() || err == nil && int64(len(data)) == e.size && snapshots.Sum(data) == scanned.ID
		})
	}()
	// Opening a FIFO would block, so look first.
	mode, size, err := d.stat(e)
	switch {
	case err != nil:
		return nil, err
	case !mode.IsRegular():
		return nil, ErrNotFile
	case size > MaxFileSize:
		return nil, fmt.Errorf("%w: more than %d MiB", ErrLimit, MaxFileSize>>20)
	}
	disk, name, err := d.open(e.path)
	if err != nil {
		return nil, err
	}
	file, err := disk.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if buffer == nil || int64(cap(buffer)) < size {
		buffer = make([]byte, size)
	}
	n, err := io.ReadFull(file, buffer[:size])
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		err = nil
	}
	return buffer[:n], err
}

// Line is the text of a line, not yet redacted. It is empty for the state file, of which no value may be shown,
// and has no values for other JSON that does not parse.
func (inv *Inventory) Line(at Location) string {
	if at.Line <= 0 || at.Path == inv.StatePath() {
		return ""
	}
	inv.record.giveUp()
	lines, _ := once(&inv.Disk, at.Path, func() ([]string, error) { // Problems has the error.
		data, err := inv.ReadFile(at.Path)
		return strings.Split(Text(charset.Decode(data)), "\n"), err
	})
	if at.Line > len(lines) {
		return ""
	}
	line := strings.TrimRight(lines[at.Line-1], "\r")
	if inv.isUnparsed(at.Path) {
		return skeleton(line)
	}
	return line
}

// StatePath is where .claude.json lies.
func (pl *Place) StatePath() Path { return pl.Locate(pl.StateFile) }

// LinkTarget is what a symbolic link holds, with forward slashes. It is empty when p is no link.
func (d *Disk) LinkTarget(p Path) string {
	found, err := d.lookup(p)
	if err != nil || !found.isLink() {
		return ""
	}
	disk, name, err := d.open(found.path)
	if err != nil {
		return ""
	}
	target, _ := fs.ReadLink(disk, name) // A file system that hides its links has none to report.
	return strings.ReplaceAll(target, `\`, "/")
}

// Written is when a file or folder, spelt as on disk, was last changed, or zero. Unlike Stat it lists no folder.
func (d *Disk) Written(p Path) time.Time {
	d.record.giveUp()
	if info, err := d.statAsSpelt(p); err == nil {
		return info.ModTime()
	}
	return time.Time{}
}

// Exists reports whether there is something at p, spelt as on disk. It too lists no folder.
func (d *Disk) Exists(p Path) bool {
	d.record.giveUp()
	_, err := d.statAsSpelt(p)
	return err == nil
}

func (d *Disk) statAsSpelt(p Path) (fs.FileInfo, error) {
	disk, name, err := d.open(p)
	if err != nil {
		return nil, err
	}
	return fs.Stat(disk, name)
}

var scratch = sync.Pool{New: func() any { return new([]byte) }}

// Secrets lists the secrets in a file. One that cannot be read has none.
func (d *Disk) Secrets(p Path) []secret.Match {
	file, err := d.lookup(p)
	if err != nil {
		return nil
	}
	return d.secretsIn(file)
}

func (d *Disk) secretsIn(file *entry) []secret.Match { return d.searched(file).secrets }

// search holds on to no bytes, since most files are read for nothing else.
func (d *Disk) search(file *entry) searchResult {
	var data []byte
	if isSeen[[]byte](d, file.path) {
		data, _ = d.read(file)
	} else {
		buffer := scratch.Get().(*[]byte)
		defer scratch.Put(buffer)
		data, _ = d.load(file, *buffer)
		*buffer = data
	}
	return byContent(d.Cache, searchKey{}, file.path, data, func(data []byte) searchResult { return searchData(file.name, data) })
}
