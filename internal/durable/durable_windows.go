package durable

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/windows"
)

// SyncDir does nothing on Windows, where a folder cannot be synced and NTFS journals renames.
func SyncDir(string) error { return nil }

// setMode does nothing: Windows has only a read-only flag, which would block the next replacement.
func setMode(*os.File, fs.FileMode) error { return nil }

func heldOpen(err error) bool {
	return errors.Is(err, windows.ERROR_SHARING_VIOLATION) ||
		errors.Is(err, windows.ERROR_LOCK_VIOLATION) ||
		errors.Is(err, windows.ERROR_ACCESS_DENIED)
}
