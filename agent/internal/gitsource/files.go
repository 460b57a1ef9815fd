package gitsource

import (
	"io/fs"
	"maps"
	"path"
	"slices"

	"hsync/agent/internal/overlay"
)

// files shows one folder of a revision as an fs.FS.
type files struct {
	tree     tree
	dir      *node
	checkout contents
}

// contents gives a file's bytes as a clone would have them.
type contents interface {
	size(n *node) (int64, error)
	read(n *node) ([]byte, error)
}

func (f *files) lookup(op, name string) (*node, error) {
	if !fs.ValidPath(name) {
		return nil, &fs.PathError{Op: op, Path: name, Err: fs.ErrInvalid}
	}
	n, err := f.tree.find(f.dir, name)
	if err == nil {
		err = n.broken
	}
	if err != nil {
		return nil, &fs.PathError{Op: op, Path: name, Err: err}
	}
	return n, nil
}

func (f *files) Stat(name string) (fs.FileInfo, error) {
	n, err := f.lookup("stat", name)
	if err != nil {
		return nil, err
	}
	return dirEntry{f, n, path.Base(name)}.Info()
}

func (f *files) Open(name string) (fs.File, error) {
	n, err := f.lookup("open", name)
	if err != nil {
		return nil, err
	}
	opened, err := dirEntry{f, n, path.Base(name)}.open()
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return opened, nil
}

type dirEntry struct {
	files *files
	node  *node
	name  string
}

func (d dirEntry) Name() string      { return d.name }
func (d dirEntry) IsDir() bool       { return d.node.isDir() }
func (d dirEntry) Type() fs.FileMode { return d.mode().Type() }

func (d dirEntry) mode() fs.FileMode {
	switch {
	case d.node.broken != nil:
		return fs.ModeSymlink | 0o777
	case d.node.isDir():
		return fs.ModeDir | 0o755
	case d.node.mode == modeExecutable:
		return 0o755
	}
	return 0o644
}

func (d dirEntry) Info() (fs.FileInfo, error) {
	if !d.node.isFile() {
		return d.info(0), nil
	}
	size, err := d.files.checkout.size(d.node)
	if err != nil {
		return nil, &fs.PathError{Op: "stat", Path: d.node.path, Err: err}
	}
	return d.info(size), nil
}

func (d dirEntry) open() (fs.File, error) {
	if d.node.isFile() {
		data, err := d.files.checkout.read(d.node)
		return overlay.Opened(d.info(int64(len(data))), data, nil), err
	}
	listed, err := d.files.tree.list(d.node.id)
	var entries []fs.DirEntry
	for _, name := range slices.Sorted(maps.Keys(listed)) {
		child, err := d.files.tree.child(d.node, name)
		if err != nil {
			return nil, err
		}
		entries = append(entries, dirEntry{d.files, child, name})
	}
	return overlay.Opened(d.info(0), nil, entries), err
}

func (d dirEntry) info(size int64) fs.FileInfo { return overlay.Info(d.name, d.mode(), size) }
