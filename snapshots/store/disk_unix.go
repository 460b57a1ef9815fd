//go:build !windows

package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	diskHasModes = true
	readFlags    = os.O_RDONLY | unix.O_NONBLOCK // opening a pipe would otherwise wait for a writer
)

// listFolder stats through the open folder, which spares the system from walking the whole path for each file.
func listFolder(dir string, visit func([]fs.DirEntry, statFunc)) error {
	fd, err := unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	for errors.Is(err, unix.EINTR) {
		fd, err = unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	}
	if err != nil {
		return &fs.PathError{Op: "open", Path: dir, Err: err}
	}
	folder := os.NewFile(uintptr(fd), dir)
	defer folder.Close()
	entries, err := folder.ReadDir(-1)
	if err == nil {
		slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
		visit(entries, func(name string) (stamp, error) { return statAt(fd, name) })
	}
	return err
}

func statFile(name string) (stamp, error) { return statAt(unix.AT_FDCWD, name) }

func statAt(folder int, name string) (stamp, error) {
	var st unix.Stat_t
	err := unix.Fstatat(folder, name, &st, 0)
	for errors.Is(err, unix.EINTR) {
		err = unix.Fstatat(folder, name, &st, 0)
	}
	if err != nil {
		return stamp{}, err
	}
	mode := fs.FileMode(st.Mode).Perm()
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFREG:
	case unix.S_IFDIR:
		mode |= fs.ModeDir
	default:
		mode |= fs.ModeDevice
	}
	return stamp{Mode: mode, Size: st.Size, Mtime: st.Mtim.Nano(), Ctime: st.Ctim.Nano(), Inode: st.Ino}, nil
}

// readExactly reads a file of a known size in half the system calls that package os makes.
// On any surprise it returns nil, and the caller finds out why.
func readExactly(name string, size int64) []byte {
	if size == 0 || size > MaxFileSize {
		return nil
	}
	fd, err := unix.Open(name, readFlags|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer unix.Close(fd)
	data := make([]byte, size+1)
	if n, err := unix.Pread(fd, data, 0); err != nil || int64(n) != size {
		return nil
	}
	return data[:size]
}

func realPath(name string) (string, error) {
	// Stat first: it names a loop with the system's error, which EvalSymlinks does not.
	if _, err := os.Stat(name); errors.Is(err, unix.ELOOP) {
		return "", errLoop
	}
	return filepath.EvalSymlinks(name)
}

// renameError turns a file system's ways of saying "no such feature" into errors.ErrUnsupported.
func renameError(from, to string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, unix.EINVAL):
		return errors.ErrUnsupported
	default:
		return &os.LinkError{Op: "rename", Old: from, New: to, Err: err}
	}
}
