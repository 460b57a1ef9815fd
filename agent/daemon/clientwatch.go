package daemon

import (
	"context"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/fsnotify/fsnotify"

	"hsync/agent/internal/intent"
	"hsync/agent/internal/wire"
	"hsync/internal/realpath"
)

const (
	// clientQuiet lets one command of the client write all its files.
	clientQuiet = 300 * time.Millisecond
	// readingShare bounds the time spent on a large state file that a session keeps rewriting: one part in so many.
	readingShare = 50
)

// watchClient has a digest published when plugins or MCP servers change, and for no other rewrite of the client's files.
// What it misses, the publisher finds at its next tick.
func (s *server) watchClient(ctx context.Context) {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		s.log.Warn("cannot watch plugins and MCP servers, so their changes show only at the next scan", "cause", err)
		return
	}
	defer watcher.Close()
	var names []string
	last, pause := wire.Hash(nil), clientQuiet
	settled := time.After(0)
	for {
		select {
		case <-ctx.Done():
			return
		case event := <-watcher.Events:
			if settled == nil && slices.Contains(names, filepath.Clean(event.Name)) {
				settled = time.After(pause)
			}
		case <-watcher.Errors: // Events were dropped.
			settled = time.After(pause)
		case <-settled:
			settled = nil
			names = coverClient(watcher, intent.Files(s.State))
			began := time.Now()
			if now := wire.Hash(s.Installs.Summary(ctx)); now != last {
				last = now
				s.publisher.moved.Raise()
			}
			pause = min(max(clientQuiet, readingShare*time.Since(began)), 10*time.Second)
			s.worked.Raise()
		}
	}
}

// coverClient watches the files as they are now, and gives the names whose events matter.
func coverClient(watcher *fsnotify.Watcher, files []string) (names []string) {
	for _, file := range files {
		for _, name := range []string{file, realpath.OrClean(file)} {
			folder := filepath.Dir(name)
			names = append(names, name, folder)
			// What does not exist yet is watched once an event has shown it.
			switch {
			case runtime.GOOS == "darwin": // It would open every entry of the home folder.
				_ = watcher.Add(name)
			case runtime.GOOS == "windows" && filepath.Base(folder) == "plugins": // The harness could not be renamed.
			default:
				_ = watcher.Add(folder)
			}
		}
	}
	return names
}
