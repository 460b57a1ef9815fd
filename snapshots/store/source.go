package store

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// MaxFileSize is the size of the largest file that is read. A larger one is unknown.
const MaxFileSize = 16 << 20

var (
	errTooLarge = fmt.Errorf("over the limit of %d MiB", MaxFileSize>>20)
	errSpecial  = errors.New("not a regular file")
	errLoop     = errors.New("the link leads back to itself")
)

// stamp is what can be learned of a file without reading it. Fields that a source lacks are zero.
type stamp struct {
	Mode         fs.FileMode
	Size         int64
	Mtime, Ctime int64 // nanoseconds
	Inode        uint64
}

func (s stamp) appendTo(b []byte) []byte {
	for _, n := range [...]uint64{uint64(s.Mode), uint64(s.Size), uint64(s.Mtime), uint64(s.Ctime), s.Inode} {
		b = binary.BigEndian.AppendUint64(b, n)
	}
	return b
}

type dirEntry struct {
	name           string
	dir, mayBeLink bool
}

func dirEntries(listed []fs.DirEntry) []dirEntry {
	entries := make([]dirEntry, len(listed))
	for i, entry := range listed {
		entries[i] = dirEntry{entry.Name(), entry.IsDir(), mayBeLink(entry.Type())}
	}
	return entries
}

type statFunc func(name string) (stamp, error)

// source is a folder to scan. Its paths are slash-separated, with "." for the folder itself.
type source interface {
	// list shows visit a folder's entries, and a stat for their names that holds until it returns.
	list(dir string, visit func(entries []dirEntry, stat statFunc)) error
	stat(file string) (stamp, error)
	// read may use room, which it leaves large enough for the next time.
	read(file string, expectedSize int64, room *[]byte) ([]byte, error)
	// resolve returns the path that is left once every link in it is followed.
	resolve(link string) (string, error)
}

// disk is the folder at an absolute path with no links in it.
type disk string

func (d disk) locate(p string) string {
	if p = filepath.FromSlash(p); filepath.IsAbs(p) {
		return p
	}
	return string(d) + string(filepath.Separator) + p
}

func (d disk) list(dir string, visit func([]dirEntry, statFunc)) error {
	return listFolder(d.locate(dir), visit)
}

func (d disk) stat(file string) (stamp, error) { return statFile(d.locate(file)) }

func (d disk) read(file string, expectedSize int64, room *[]byte) ([]byte, error) {
	if data := readExactly(d.locate(file), expectedSize, room); data != nil {
		return data, nil
	}
	data, _, err := readRegular(d.locate(file))
	return data, err
}

func (d disk) resolve(link string) (string, error) {
	resolved, err := realPath(d.locate(link))
	return filepath.ToSlash(resolved), err
}

// readRegular reads a file of the owner's, which may at any moment become a pipe or grow without end.
func readRegular(name string) ([]byte, fs.FileMode, error) {
	f, err := os.OpenFile(name, readFlags, 0)
	if err != nil {
		return nil, 0, err
	}
	return readAndClose(f)
}

func readAndClose(f fs.File) ([]byte, fs.FileMode, error) {
	defer f.Close()
	info, err := f.Stat()
	switch {
	case err != nil:
		return nil, 0, err
	case isSpecial(info.Mode()):
		return nil, 0, errSpecial
	case info.Size() > MaxFileSize:
		return nil, 0, errTooLarge
	}
	buf := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	if _, err := buf.ReadFrom(io.LimitReader(f, MaxFileSize+1)); err != nil {
		return nil, 0, err
	}
	if buf.Len() > MaxFileSize {
		return nil, 0, errTooLarge
	}
	return buf.Bytes(), info.Mode().Perm(), nil
}

// isSpecial lets irregular files pass, because that is how Windows shows a cloud drive's files.
func isSpecial(mode fs.FileMode) bool { return mode.Type()&^fs.ModeIrregular != 0 }

// mayBeLink includes irregular files, because that is also how Windows shows a junction.
func mayBeLink(mode fs.FileMode) bool { return mode&(fs.ModeSymlink|fs.ModeIrregular) != 0 }

// virtual is a file system that is not on disk.
type virtual struct{ fsys fs.FS }

func (v virtual) list(dir string, visit func([]dirEntry, statFunc)) error {
	entries, err := fs.ReadDir(v.fsys, dir)
	if err == nil {
		visit(dirEntries(entries), func(name string) (stamp, error) { return v.stat(path.Join(dir, name)) })
	}
	return err
}

func (v virtual) stat(file string) (stamp, error) {
	info, err := fs.Stat(v.fsys, file)
	if err != nil {
		return stamp{}, err
	}
	return stamp{Mode: info.Mode(), Size: info.Size()}, nil
}

func (v virtual) read(file string, _ int64, _ *[]byte) ([]byte, error) {
	f, err := v.fsys.Open(file)
	if err != nil {
		return nil, err
	}
	data, _, err := readAndClose(f)
	return data, err
}

func (v virtual) resolve(link string) (string, error) {
	const maxLinks = 40
	done, todo := ".", link
	for links := 0; todo != ""; {
		var name string
		name, todo, _ = strings.Cut(todo, "/")
		next := path.Join(done, name)
		info, err := fs.Lstat(v.fsys, next)
		if err != nil {
			return "", err
		}
		if info.Mode()&fs.ModeSymlink == 0 {
			done = next
			continue
		}
		if links++; links > maxLinks {
			return "", errLoop
		}
		target, err := fs.ReadLink(v.fsys, next)
		if err != nil {
			return "", err
		}
		if path.IsAbs(target) {
			return "", fs.ErrNotExist
		}
		todo = target + "/" + todo
	}
	return done, nil
}
