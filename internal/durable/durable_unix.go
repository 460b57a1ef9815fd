//go:build !windows

package durable

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
	"time"
)

func syncDir(dir string, sync func(*os.File) error) error {
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(ifSupported(sync(f)), f.Close())
}

// MkdirAll makes a folder and its missing parents, private to the user.
func MkdirAll(dir string) error { return os.MkdirAll(dir, 0o700) }

// Mkdir makes one folder. The umask may narrow its mode, but does not make private a folder that is not meant to be.
func Mkdir(dir string, perm fs.FileMode) error {
	if err := os.Mkdir(dir, perm); err != nil || perm&0o077 == 0 {
		return err
	}
	info, err := os.Stat(dir)
	if err != nil || info.Mode()&0o077 != 0 {
		return err
	}
	return Chmod(dir, perm)
}

// Create makes a new, private file, which gets its mode when it is filled.
func Create(name string, _ fs.FileMode) (*os.File, error) {
	return os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
}

// Chmod sets the mode of a file or folder, on a disk that has modes.
func Chmod(name string, perm fs.FileMode) error { return ifSupported(os.Chmod(name, perm)) }

// createTemp makes a private file, which gets its mode when it is filled.
func createTemp(dir, pattern string, _ fs.FileMode) (*os.File, error) {
	return os.CreateTemp(dir, pattern)
}

func setMode(f *os.File, perm fs.FileMode) error { return ifSupported(f.Chmod(perm)) }

// ifSupported drops the error of a network or FUSE mount that has no such operation.
func ifSupported(err error) error {
	if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EINVAL) {
		return nil
	}
	return err
}

func readFile(path string) ([]byte, error) { return os.ReadFile(path) }

func rename(from, to string) error { return os.Rename(from, to) }

func heldOpen(error) bool { return false }

func pause(wait time.Duration) { time.Sleep(wait) }
