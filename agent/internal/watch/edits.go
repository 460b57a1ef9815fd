package watch

import (
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"hsync/internal/wake"
)

const (
	// mostEdits is how many paths are worth telling apart.
	mostEdits = 1000
	// markPatience is how long the events before a mark may take to arrive.
	markPatience = 100 * time.Millisecond
)

// edits gathers the paths that events have named.
type edits struct {
	mu    sync.Mutex
	paths map[string]bool
	// lost is set when something else may have changed.
	lost bool
}

func (e *edits) note(path string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.lost = e.lost || path == "." || len(e.paths) == mostEdits
	if !e.lost {
		e.paths[path] = true
	}
}

func (e *edits) take() (paths []string, all bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	paths, all = slices.Collect(maps.Keys(e.paths)), !e.lost
	e.paths, e.lost = map[string]bool{}, false
	return paths, all
}

// Edited lists the paths that events have named since it was last called, and reports whether those are all that
// a thorough watch could see up to this moment.
func (w *Watcher) Edited() (paths []string, all bool) {
	caughtUp := w.Thorough() && w.catchUp()
	paths, all = w.edits.take()
	return paths, all && caughtUp && !w.moved.Load()
}

// Discard drops the edits so far, before a scan of every file.
func (w *Watcher) Discard() { w.edits.take() }

// catchUp waits for the events so far. They come in order, so it touches a file of its own and waits for that.
func (w *Watcher) catchUp() bool {
	mark, err := os.CreateTemp("", "hsync-watch-")
	if err != nil {
		return false
	}
	_ = mark.Close()
	w.watching.Lock()
	passed := wake.New()
	w.mark.Store(&marker{mark.Name(), passed})
	watched := w.events != nil && w.events.Add(mark.Name()) == nil
	w.watching.Unlock()
	if err := os.Remove(mark.Name()); err != nil || !watched {
		return false
	}
	select {
	case <-passed:
		return true
	case <-time.After(markPatience):
		return false
	}
}

type marker struct {
	name   string
	passed wake.Signal
}
