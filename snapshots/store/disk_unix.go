//go:build !windows

package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

const (
	diskHasModes = true
	readFlags    = os.O_RDONLY | unix.O_NONBLOCK // opening a pipe would otherwise wait for a writer
)

// uninterrupted repeats a system call that a signal has cut short.
func uninterrupted(call func() error) error {
	for {
		if err := call(); err == nil || !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

// mayWriteIn says why no file can be made in a folder.
func mayWriteIn(dir string) error {
	err := unix.Access(dir, unix.W_OK)
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, unix.EROFS) {
		return err
	}
	return nil
}

func statFile(name string) (stamp, error) { return statAt(unix.AT_FDCWD, name) }

func statAt(folder int, name string) (stamp, error) {
	var st unix.Stat_t
	if err := uninterrupted(func() error { return unix.Fstatat(folder, name, &st, 0) }); err != nil {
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
func readExactly(name string, size int64, room *[]byte) []byte {
	if size == 0 || size > MaxFileSize {
		return nil
	}
	fd, err := unix.Open(name, readFlags|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer unix.Close(fd)
	*room = slices.Grow((*room)[:0], int(size)+1)
	data := (*room)[:size+1]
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
