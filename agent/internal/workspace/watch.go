package workspace

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"hsync/agent/internal/watch"
	"hsync/agent/internal/wire"
	"hsync/checks/policy"
	"hsync/checks/portable"
	"hsync/snapshots"
	"hsync/snapshots/store"
)

// A scan of every file catches the edits that a watch misses. Where those can only be made through a hard link or by
// another machine, a large harness is scanned less often.
const (
	// ScanEvery is how often the owner of a Watch asks whether a scan is Due.
	ScanEvery      = 12 * time.Second
	scanLargeEvery = 5 * time.Minute
	largeHarness   = 2400 // files
)

// Watch hints at edits to what travels, and lets a watched capture list only the folders that were edited.
type Watch struct {
	*watch.Watcher
	workspace *Workspace
	// rules is for the watcher's goroutine.
	rules atomic.Pointer[portable.Rules]

	// mu makes one step of taking the edits and scanning for them. Otherwise a second capture could get in between, find
	// no edits, and give the files from before.
	mu sync.Mutex
	// covered is the tree whose folders are watched, and shape stands for all else that decided which those are.
	covered snapshots.Tree
	shape   snapshots.ID
	// trusted is set while every folder is watched and there are no links. scannedAt is when every file was last
	// examined, or zero if the next capture is to do that.
	trusted   bool
	scannedAt time.Time
}

// NewWatch starts to follow the harness. Even along with an error it gives a watch, which tries again at each capture.
func (w *Workspace) NewWatch() (_ *Watch, err error) {
	made := &Watch{workspace: w}
	made.Watcher, err = watch.New(w.State.HarnessDir, func(path string) bool {
		rules := made.rules.Load()
		return rules == nil || rules.Travels(path, false) || rules.Travels(path, true) || rules.MayBeReached(path)
	})
	return made, err
}

// Due reports whether it is time to examine every file.
func (w *Watch) Due() bool { return !w.standsIn(scanLargeEvery) }

// Suspect has the next capture examine every file, unless the harness is large and that was done a moment ago.
func (w *Watch) Suspect() {
	if !w.standsIn(ScanEvery) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.scannedAt = time.Time{}
	}
}

func (w *Watch) standsIn(since time.Duration) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.trusted && w.covered.Len() > largeHarness && time.Since(w.scannedAt) < since && !w.NeedsCover()
}

// CaptureWatched is the Capture of an agent's watch, or elsewhere the workspace's.
func (w *Workspace) CaptureWatched(rules *policy.Policy, into *store.Store) (Capture, error) {
	if w.Watch == nil {
		return w.Capture(rules, into)
	}
	return w.Watch.Capture(rules, into)
}

// Capture lists only the folders that were edited, if the watch has missed nothing. It then does not see an edit through
// a hard link or a memory map, or by another machine.
func (w *Watch) Capture(rules *policy.Policy, into *store.Store) (Capture, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	captured, err := w.workspace.capture(rules, into, w.takeEdits())
	if err != nil {
		w.scannedAt = time.Time{}
		return captured, err
	}
	w.cover(captured)
	return captured, nil
}

func (w *Watch) takeEdits() *store.Edits {
	if !w.trusted || w.scannedAt.IsZero() {
		w.Discard()
	} else if paths, all := w.Edited(); all {
		return &store.Edits{Paths: paths}
	}
	w.scannedAt = time.Now()
	return nil
}

func (w *Watch) cover(captured Capture) {
	shape := wire.Hash([]any{captured.Local, captured.Empty, captured.Links, captured.Rules})
	if shape != w.shape || w.NeedsCover() || addsFiles(w.covered, captured.Tree) {
		w.rules.Store(new(captured.Rules))
		w.Cover(slices.AppendSeq(slices.Concat(captured.Empty, captured.Local), captured.Tree.Paths()))
	}
	w.covered, w.shape = captured.Tree, shape
	w.trusted = w.Thorough() && len(captured.Links) == 0
}

func addsFiles(before, after snapshots.Tree) bool {
	for difference := range before.Diff(after) {
		if difference.Old.IsZero() {
			return true
		}
	}
	return false
}
