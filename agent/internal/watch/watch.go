// Package watch hints that a folder may have changed. A hint can be missed, so callers also scan on a timer.
package watch

import (
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fsnotify/fsnotify"

	"hsync/internal/wake"
)

// An editor's save is several events. The hint comes once they pause, and no later than longestWait after the first.
const quiet, longestWait = 10 * time.Millisecond, 500 * time.Millisecond

// Watcher watches the folders that hold a set of files.
type Watcher struct {
	// Changed gets a hint after each settled burst of events.
	Changed wake.Signal

	root, goos string
	matters    func(path string) bool
	// budget is for the descriptors of kqueue.
	budget int

	watching sync.Mutex
	events   *source
	// opened counts every descriptor that events may have taken. It never falls: kqueue keeps those of a renamed
	// folder's files, and only closing events is sure to give them back.
	opened int
	// gaps is set when a folder that was wanted is not watched.
	gaps bool
	// rootInfo and wanted are of the last Cover, and moved is set once one of its folders has been renamed, removed or replaced.
	rootInfo os.FileInfo
	wanted   atomic.Pointer[map[string]bool]
	moved    atomic.Bool
	// outdated is set by an event after which a watch may be missing.
	outdated atomic.Bool

	edits edits
	mark  atomic.Pointer[marker]
}

// New watches root, passing on events for the paths that matter. Where the system has no watches to spare it
// returns an error, and a Watcher that tries again at each Cover.
func New(root string, matters func(path string) bool) (*Watcher, error) {
	return newFor(runtime.GOOS, descriptorLimit(), root, matters)
}

func newFor(goos string, descriptors int, root string, matters func(path string) bool) (*Watcher, error) {
	w := &Watcher{Changed: wake.New(), root: root, goos: goos, matters: matters, edits: edits{lost: true}}
	w.budget = kqueueBudget(descriptors)
	return w, w.start()
}

// ceiling is what the descriptors may grow to before all are dropped and chosen afresh.
func (w *Watcher) ceiling() int { return w.budget * 4 / 3 }

func (w *Watcher) start() (err error) {
	if w.events, err = openSource(); err == nil {
		go w.settle(w.events)
	}
	return err
}

func (w *Watcher) stop() {
	if w.events != nil {
		_ = w.events.Close() // Nothing is lost with a watch.
	}
	w.events, w.opened = nil, 0
}

// Cover watches the folders of these files, where one that ends in a slash stands for an empty folder. Each that is
// new counts as edited, since an edit there may have gone unseen, and Cover reports whether there was any.
func (w *Watcher) Cover(files []string) bool {
	wanted := folders(w.root, files, w.goos, w.budget)
	w.watching.Lock()
	defer w.watching.Unlock()
	w.outdated.Store(false)
	watched, cost := w.watched(), w.opened
	for _, f := range wanted {
		if !watched[f.dir] {
			cost += f.cost
		}
	}
	if cost > w.ceiling() || w.astray() {
		w.stop()
		clear(watched)
		w.moved.Store(false)
	}
	w.rootInfo, _ = os.Stat(w.root) // Without a root there is nothing to watch.
	if w.events == nil && w.start() != nil {
		return false
	}
	// Removals go first, since a folder that was renamed is still watched under its old name.
	dirs := make(map[string]bool, len(wanted))
	for _, f := range wanted {
		dirs[f.dir] = true
	}
	w.wanted.Store(&dirs)
	for dir := range watched {
		if !dirs[dir] {
			_ = w.events.Remove(dir) // It may have gone with its folder.
		}
	}
	wanted = slices.DeleteFunc(wanted, func(f folder) bool { return watched[f.dir] })
	for _, f := range wanted {
		if w.events.Add(f.dir) == nil {
			w.opened += f.cost
		}
	}
	// A second name for a watched folder is accepted, and then not watched.
	watched = w.watched()
	added := 0
	for _, f := range wanted {
		if watched[f.dir] {
			w.edits.note(w.relative(f.dir))
			added++
		}
	}
	w.gaps = added < len(wanted)
	if added > 0 {
		w.Changed.Raise()
	}
	return added > 0
}

// Thorough reports whether every folder of the last Cover is watched, which only Linux can afford.
func (w *Watcher) Thorough() bool {
	w.watching.Lock()
	defer w.watching.Unlock()
	return w.goos == "linux" && w.events != nil && !w.gaps && !w.astray()
}

// NeedsCover reports whether a watch may be missing although the files are the same.
func (w *Watcher) NeedsCover() bool {
	w.watching.Lock()
	defer w.watching.Unlock()
	return w.outdated.Load() || w.events == nil || w.astray()
}

// astray reports watches that went along with a folder that was moved away, or removed while some process has it open.
// They keep their names, so that what takes its place would seem to be watched.
func (w *Watcher) astray() bool {
	now, err := os.Stat(w.root)
	return w.moved.Load() || err == nil && w.rootInfo != nil && !os.SameFile(w.rootInfo, now)
}

func (w *Watcher) watched() map[string]bool {
	watched := map[string]bool{}
	if w.events != nil {
		for _, dir := range w.events.WatchList() {
			watched[dir] = true
		}
	}
	return watched
}

// countCreation runs before kqueue opens the new entry, so a flood of files stops at the ceiling.
func (w *Watcher) countCreation(events *source) {
	w.watching.Lock()
	defer w.watching.Unlock()
	if events != w.events {
		return
	}
	if w.opened++; w.opened > w.ceiling() {
		w.stop()
		w.forget()
		w.Changed.Raise()
	}
}

func (w *Watcher) settle(events *source) {
	settled := time.NewTimer(time.Hour)
	settled.Stop()
	var first time.Time
	for {
		select {
		case event, open := <-events.Events:
			if !open {
				return
			}
			if w.goos == "darwin" && event.Has(fsnotify.Create) {
				w.countCreation(events)
			}
			if !w.note(event) {
				continue
			}
		case <-events.Errors: // Events were dropped.
			w.forget()
		case <-settled.C:
			first = time.Time{}
			w.Changed.Raise()
			continue
		}
		if first.IsZero() {
			first = time.Now()
		}
		settled.Reset(min(quiet, longestWait-time.Since(first)))
	}
}

// note takes in an event, and reports whether it matters.
func (w *Watcher) note(event fsnotify.Event) bool {
	if mark := w.mark.Load(); mark != nil && event.Name == mark.name {
		mark.passed.Raise()
		return false
	}
	relative := w.relative(event.Name)
	if strings.HasPrefix(relative, "../") {
		return false
	}
	wanted := w.wanted.Load()
	isFolder := wanted != nil && (*wanted)[event.Name]
	if isFolder && event.Has(fsnotify.Rename|fsnotify.Remove|fsnotify.Create) {
		w.moved.Store(true)
	}
	matters := relative == "." || w.matters(relative)
	if isFolder || matters && w.goos != "linux" {
		w.outdated.Store(true)
	}
	w.edits.note(relative)
	return matters
}

func (w *Watcher) relative(name string) string {
	relative, _ := filepath.Rel(w.root, name)
	return path.Clean(filepath.ToSlash(relative))
}

// forget makes it so that anything may have changed.
func (w *Watcher) forget() {
	w.outdated.Store(true)
	w.edits.note(".")
}

// Close ends the watches.
func (w *Watcher) Close() {
	w.watching.Lock()
	defer w.watching.Unlock()
	w.stop()
}
