package durable

import (
	"errors"
	"io/fs"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/windows"
)

// syncDir does nothing on Windows, where a folder cannot be synced and NTFS journals renames.
func syncDir(string, func(*os.File) error) error { return nil }

// setMode does nothing: Windows has only a read-only flag, which would block the next replacement.
func setMode(*os.File, fs.FileMode) error { return nil }

// replacing makes this process's readers give way. Windows replaces no file that is open, and readers that overlap
// would keep it open for good.
var replacing sync.RWMutex

func readFile(path string) ([]byte, error) {
	replacing.RLock()
	defer replacing.RUnlock()
	return os.ReadFile(path)
}

func rename(from, to string) error {
	replacing.Lock()
	defer replacing.Unlock()
	return os.Rename(from, to)
}

func heldOpen(err error) bool {
	return errors.Is(err, windows.ERROR_SHARING_VIOLATION) ||
		errors.Is(err, windows.ERROR_LOCK_VIOLATION) ||
		errors.Is(err, windows.ERROR_ACCESS_DENIED)
}

// pause waits for another program, so by the system's clock. A test's own clock stands still while a mutex is awaited.
func pause(wait time.Duration) { windows.SleepEx(uint32(wait.Milliseconds()), false) }
