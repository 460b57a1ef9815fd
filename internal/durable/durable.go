// Package durable writes files that survive a crash, and locks them against a second hsync.
package durable

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

// WriteFile replaces the file at path, so that after a crash it holds either its old or its new bytes.
// Missing parent folders are made, private to the user. So is a file whose perm gives others nothing, on Windows too.
func WriteFile(path string, data []byte, perm fs.FileMode) error {
	if err := Replace(path, data, perm); err != nil {
		return err
	}
	return SyncDir(filepath.Dir(path))
}

// Replace is WriteFile, except that a power cut may bring back the old file until its folder is next synced.
func Replace(path string, data []byte, perm fs.FileMode) error {
	return replace(path, perm, func(f *os.File) error { return fill(f, data, perm, (*os.File).Sync) })
}

// WriteCache replaces a private file that can be done without. It does not wait for the disk, so a power cut may
// leave the file empty or damaged, and a failure leaves the old one.
func WriteCache(path string, data []byte) {
	_ = replace(path, 0o600, func(f *os.File) error {
		_, err := f.Write(data)
		return errors.Join(err, f.Close())
	})
}

func replace(path string, perm fs.FileMode, fillAndClose func(*os.File) error) error {
	dir := filepath.Dir(path)
	if err := MkdirAll(dir); err != nil {
		return err
	}
	f, err := createTemp(dir, "."+filepath.Base(path)+".*.tmp", perm)
	if err != nil {
		return err
	}
	if err = fillAndClose(f); err == nil {
		err = Rename(f.Name(), path)
	}
	if err != nil {
		_ = os.Remove(f.Name())
	}
	return err
}

// fill gives a new file its bytes and mode, syncs it and closes it.
func fill(f *os.File, data []byte, perm fs.FileMode, sync func(*os.File) error) error {
	_, err := f.Write(data)
	if err == nil {
		err = setMode(f, perm)
	}
	if err == nil {
		err = sync(f)
	}
	return errors.Join(err, f.Close())
}

// SyncDir makes the renames and removals in a folder survive a power cut.
func SyncDir(dir string) error { return syncDir(dir, (*os.File).Sync) }

// ReadFile is os.ReadFile, patient with a file that Windows is in the middle of replacing.
func ReadFile(path string) (data []byte, err error) {
	err = Retry(func() error {
		data, err = readFile(path)
		return err
	})
	return data, err
}

// Rename is os.Rename, retried while Windows holds either file open.
func Rename(from, to string) error {
	return Retry(func() error { return rename(from, to) })
}

// Retry runs a file operation again, for about two seconds, while it fails because another
// program holds the file open. Virus scanners and indexers do that on Windows.
func Retry(op func() error) error {
	// The waits stay short, so that a program that keeps reopening the file leaves many chances.
	for wait, waited := time.Millisecond, time.Duration(0); ; wait = min(2*wait, 20*time.Millisecond) {
		err := op()
		if !heldOpen(err) || waited >= 2*time.Second {
			return err
		}
		pause(wait)
		waited += wait
	}
}

// Lock waits until it holds the lock file at path, or until ctx ends. It excludes other processes
// and other goroutines alike, and the system releases it if the process dies.
func Lock(ctx context.Context, path string) (unlock func(), err error) {
	if err := MkdirAll(filepath.Dir(path)); err != nil {
		return nil, err
	}
	lock := flock.New(path)
	// A free lock is taken even when ctx has ended, so an ended context means "do not wait".
	held, err := lock.TryLock()
	if err == nil && !held {
		_, err = lock.TryLockContext(ctx, 5*time.Millisecond)
	}
	if err != nil && ctx.Err() != nil {
		return nil, fmt.Errorf("another hsync holds %s: %w", path, ctx.Err())
	}
	if err != nil {
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
	return func() { _ = lock.Unlock() }, nil
}

// TryLock takes a lock only if it is free. If another holds it, the error is context.Canceled.
func TryLock(path string) (unlock func(), err error) {
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	return Lock(ended, path)
}

// Stage fills and closes one of many new files, which is sure to survive a power cut only after SyncDirs of its folder.
func Stage(f *os.File, data []byte, perm fs.FileMode) error { return fill(f, data, perm, toDrive) }

// SyncDirs is SyncDir for many folders and the files staged in them, with one flush of each drive. It passes over
// folders that are gone.
func SyncDirs(dirs []string) error {
	drives := map[int64]string{}
	for _, dir := range dirs {
		switch err := syncDir(dir, toDrive); {
		case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
			continue
		case err != nil:
			return err
		}
		if drive, shared := driveOf(dir); shared {
			drives[drive] = dir
		}
	}
	for _, dir := range drives {
		if err := SyncDir(dir); err != nil {
			return err
		}
	}
	return nil
}
