package store

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"hsync/internal/durable"
	"hsync/internal/realpath"
	"hsync/snapshots"
)

type opKind uint8

const (
	opCreate  opKind = iota // the staged file takes a free name
	opReplace               // the staged file takes the target's place
	opRemove                // the target moves aside
	opChmod
	opMkdir
	opClear   // an emptied folder moves aside, to make way for a file
	opRespell // the target's name changes in case only, by way of the aside name
)

// op is one change on disk. The disk alone shows whether it has been made, so the journal is
// written once, and undoing an op only renames, so a full disk cannot prevent it.
type op struct {
	_        struct{} `cbor:",toarray"`
	Kind     opKind
	Path     string // as the plan names it
	Target   string // absolute, with links followed
	Work     string // the start of the names of its work files
	OldName  string // of a respelt target
	Old, New fileRecord
}

func (o op) staged() string   { return o.Work + "-new" + workSuffix }
func (o op) aside() string    { return o.Work + "-old" + workSuffix }
func (o op) hasContent() bool { return o.Kind == opCreate || o.Kind == opReplace }
func (o op) oldPath() string  { return filepath.Join(filepath.Dir(o.Target), o.OldName) }

func (a applier) do(o op) error {
	var err error
	switch o.Kind {
	case opCreate:
		err = a.move(o.staged(), o.Target)
	case opReplace:
		err = a.replace(o)
	case opRemove, opClear:
		err = a.move(o.Target, o.aside())
	case opChmod:
		err = a.write(func() error { return durable.Chmod(o.Target, o.New.Mode) })
	case opMkdir:
		if err = a.write(func() error { return durable.Mkdir(o.Target, cmp.Or(o.New.Mode, 0o755)) }); isDir(o.Target) && (err == nil || otherSpelling(o.Target) == "") {
			return nil
		}
	case opRespell:
		if err = a.move(o.oldPath(), o.aside()); err == nil {
			err = a.move(o.aside(), o.Target)
		}
	}
	if realpath.IsMissing(err) || errors.Is(err, fs.ErrExist) {
		return inTheWay(o.Path, o.Target)
	}
	if err != nil {
		return &StepError{o.Path, fmt.Errorf("change %q: %w", o.Path, err)}
	}
	return nil
}

// move renames without replacing anything.
func (a applier) move(from, to string) error {
	return a.write(func() error {
		err := durable.Retry(func() error { return renameExclusive(from, to) })
		switch {
		case !errors.Is(err, errors.ErrUnsupported):
			return err
		case realpath.Taken(to):
			return fs.ErrExist
		default:
			return durable.Rename(from, to)
		}
	})
}

// replace keeps the very file that it displaces. Where two names cannot be exchanged in one step it
// takes a link or a copy first, and misses only a save that falls between that and the rename.
func (a applier) replace(o op) error {
	err := a.write(func() error { return exchange(o.staged(), o.Target) })
	if !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return durable.Retry(func() error {
		if err := a.remove(o.aside()); err != nil {
			return err
		}
		if err := a.write(func() error { return linkOrCopy(o.Target, o.aside()) }); err != nil {
			return err
		}
		return a.write(func() error { return os.Rename(o.staged(), o.Target) })
	})
}

func linkOrCopy(from, to string) error {
	if os.Link(from, to) == nil {
		return nil
	}
	data, mode, err := readRegular(from)
	if err != nil {
		return err
	}
	return createFile(to, data, mode)
}

// displaced returns the work file that has the target's former bytes, or "" if there is none.
func (o op) displaced() string {
	switch {
	case o.hasContent() && realpath.Taken(o.staged()):
		if !o.New.isAt(o.staged()) {
			return o.staged()
		}
	case o.Kind == opReplace || o.Kind == opRemove && !isLink(o.aside()):
		if realpath.Taken(o.aside()) {
			return o.aside()
		}
	}
	return ""
}

// checkDisplaced catches a save by another program between the plan's check and the op.
func (a applier) checkDisplaced(o op) error {
	if o.Kind == opClear && len(filesBelow(o.aside())) > 0 {
		return &ChangedError{Path: o.Path}
	}
	displaced := o.displaced()
	if displaced == "" {
		return nil
	}
	data, mode, err := readPatiently(displaced)
	if err == nil && o.Old.matches(data, mode) {
		return nil
	}
	if err == nil {
		_ = a.keep(data) // a spare: the rollback puts the file itself back, or else insists on keeping it
	}
	return &ChangedError{Path: o.Path}
}

func (a applier) keep(data []byte) error {
	b := a.store.Batch()
	b.PutPrivate(data)
	return a.write(b.Commit)
}

// undo takes an op back if it was made. A target that has been edited since is left as it is.
func (a applier) undo(o op) error {
	switch o.Kind {
	case opCreate:
		if !realpath.Taken(o.staged()) && o.New.isAt(o.Target) {
			return a.move(o.Target, o.staged())
		}
	case opReplace:
		return a.undoReplace(o)
	case opRemove, opClear:
		if realpath.Taken(o.aside()) && !realpath.Taken(o.Target) && isDir(filepath.Dir(o.Target)) {
			return a.move(o.aside(), o.Target)
		}
	case opChmod:
		if info, err := os.Stat(o.Target); err == nil && info.Mode().Perm() == o.New.Mode {
			return a.write(func() error { return os.Chmod(o.Target, o.Old.Mode) })
		}
	case opMkdir:
		_, err := a.removeIfEmpty(o.Target)
		return err
	case opRespell:
		return a.undoRespell(o)
	}
	return nil
}

func (a applier) undoReplace(o op) error {
	displaced := o.displaced()
	if displaced == "" || !o.New.isAt(o.Target) {
		return nil
	}
	return a.write(func() error {
		if displaced == o.staged() {
			return exchange(displaced, o.Target)
		}
		return durable.Rename(displaced, o.Target)
	})
}

func (a applier) undoRespell(o op) error {
	if isAlias(o.oldPath(), filepath.Base(o.Target)) && !realpath.Taken(o.aside()) {
		if err := a.move(o.Target, o.aside()); err != nil {
			return err
		}
	}
	if !realpath.Taken(o.aside()) {
		return nil
	}
	if err := a.move(o.aside(), o.oldPath()); err != nil {
		return fmt.Errorf("rename %s back to %s: %w", o.aside(), o.OldName, err)
	}
	return nil
}

func (a applier) remove(name string) error {
	if !realpath.Taken(name) {
		return nil
	}
	return a.write(func() error { return os.Remove(name) })
}

func (a applier) removeIfEmpty(dir string) (gone bool, err error) {
	if !isDir(dir) {
		return !realpath.Taken(dir), nil
	}
	// Trying is the only test of emptiness that has no race, and a folder that stays does no harm.
	err = a.write(func() error {
		gone = os.Remove(dir) == nil
		return nil
	})
	return gone, err
}

func (r fileRecord) matches(data []byte, mode fs.FileMode) bool {
	return snapshots.Sum(data) == r.ID && (mode == r.Mode&(fs.ModePerm|fs.ModeSymlink) || !diskHasModes)
}

func readPatiently(name string) (data []byte, mode fs.FileMode, err error) {
	err = durable.Retry(func() error {
		data, mode, err = readRegular(name)
		return err
	})
	return data, mode, err
}

// read takes what lies at name as the kind of thing that r is: a link itself, or the file that it leads to.
func (r fileRecord) read(name string) ([]byte, fs.FileMode, error) {
	if r.file().IsLink() && isLink(name) {
		target, err := os.Readlink(name)
		return []byte(target), fs.ModeSymlink, err
	}
	return readPatiently(name)
}

func (r fileRecord) isAt(name string) bool {
	data, _, err := r.read(name)
	return err == nil && snapshots.Sum(data) == r.ID
}

func isDir(name string) bool {
	info, err := os.Lstat(name)
	return err == nil && info.IsDir()
}

func isLink(name string) bool {
	_, err := os.Readlink(name)
	return err == nil
}
