// Package watch hints that a folder may have changed. A hint can be missed, so callers also scan on a timer.
package watch

import (
	"cmp"
	"maps"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	// An editor's save is several events. The hint comes once they pause, and no later than longestWait after the first.
	quiet, longestWait = 15 * time.Millisecond, 500 * time.Millisecond
	// kqueueBudget caps the files in watched folders on macOS, which holds each open. The usual limit is 256.
	kqueueBudget = 128
)

// Watcher watches the folders that hold a set of files.
type Watcher struct {
	// Changed gets a hint after each settled burst of events.
	Changed chan struct{}

	root   string
	events *fsnotify.Watcher

	mu sync.Mutex
	// edited has "." when anything may have changed.
	edited map[string]bool
}

// New watches root, passing on events for the paths that matter. Where the system has no watches to spare it
// returns an error and a Watcher that never hints.
func New(root string, matters func(path string) bool) (*Watcher, error) {
	w := &Watcher{Changed: make(chan struct{}, 1), root: root, edited: map[string]bool{}}
	events, err := fsnotify.NewWatcher()
	if err != nil {
		return w, err
	}
	w.events = events
	go w.settle(matters)
	return w, nil
}

// Cover watches the folders of these files, and reports whether any is new: an edit there may have gone unseen.
func (w *Watcher) Cover(files []string) bool {
	if w.events == nil {
		return false
	}
	watched := map[string]bool{}
	for _, dir := range w.events.WatchList() {
		watched[dir] = true
	}
	added := false
	for _, dir := range folders(files, runtime.GOOS) {
		dir = filepath.Join(w.root, filepath.FromSlash(dir))
		if !watched[dir] && w.events.Add(dir) == nil {
			added = true
		}
		delete(watched, dir)
	}
	for dir := range watched {
		_ = w.events.Remove(dir) // It may have gone with its folder.
	}
	return added
}

// folders lists the folders worth watching, shallowest first.
func folders(files []string, goos string) []string {
	entries := map[string]int{".": 0}
	for _, name := range files {
		for known := false; !known; {
			name = path.Dir(name)
			_, known = entries[name]
			entries[name]++
		}
	}
	depth := func(dir string) int { return strings.Count(path.Join("/root", dir), "/") }
	dirs := slices.SortedFunc(maps.Keys(entries), func(a, b string) int {
		return cmp.Or(depth(a)-depth(b), strings.Compare(a, b))
	})
	switch goos {
	case "darwin":
		budget := kqueueBudget
		return slices.DeleteFunc(dirs, func(dir string) bool {
			if entries[dir] > budget {
				return true
			}
			budget -= entries[dir]
			return false
		})
	case "windows":
		// A watch holds its folder open, which stops the owner from renaming the folder above it.
		return slices.DeleteFunc(dirs, func(dir string) bool { return strings.Contains(dir, "/") })
	}
	return dirs
}

func (w *Watcher) settle(matters func(string) bool) {
	settled := time.NewTimer(time.Hour)
	settled.Stop()
	var first time.Time
	for {
		select {
		case event, open := <-w.events.Events:
			if !open {
				return
			}
			relative, _ := filepath.Rel(w.root, event.Name)
			if relative = path.Clean(filepath.ToSlash(relative)); relative != "." && !matters(relative) {
				continue
			}
			w.note(relative)
		case <-w.events.Errors: // Events were dropped.
			w.note(".")
		case <-settled.C:
			first = time.Time{}
			w.hint()
			continue
		}
		if first.IsZero() {
			first = time.Now()
		}
		settled.Reset(min(quiet, longestWait-time.Since(first)))
	}
}

// Suspect hints that anything may have changed.
func (w *Watcher) Suspect() {
	w.note(".")
	w.hint()
}

func (w *Watcher) hint() {
	select {
	case w.Changed <- struct{}{}:
	default:
	}
}

func (w *Watcher) note(name string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.edited[name] = true
}

// Edited lists the paths that events have named since it was last called.
func (w *Watcher) Edited() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	defer clear(w.edited)
	return slices.Collect(maps.Keys(w.edited))
}

// Close ends the watches.
func (w *Watcher) Close() {
	if w.events != nil {
		_ = w.events.Close() // Nothing is lost with a watch.
	}
}
