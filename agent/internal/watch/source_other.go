//go:build !windows

package watch

import (
	"syscall"

	"github.com/fsnotify/fsnotify"
)

// source is the system's watches and what they report.
type source = fsnotify.Watcher

func openSource() (*source, error) { return fsnotify.NewWatcher() }

// descriptorLimit is the one in force, which Go raises at start as far as the system lets it.
func descriptorLimit() int {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return 0
	}
	return int(min(limit.Cur, 1<<20))
}
