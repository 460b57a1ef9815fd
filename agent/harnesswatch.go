package agent

import (
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"hsync/agent/internal/local"
	"hsync/agent/internal/watch"
	"hsync/checks/portable"
)

// A scan catches the edits that a watch misses. Where that is only those made through a hard link or by another
// machine, a large harness is scanned less often, so that resting costs the same at any size.
const scanEvery, restPerFile = 12 * time.Second, 3 * time.Millisecond

// harnessWatch hints at edits to what travels.
type harnessWatch struct {
	*watch.Watcher
	// rules is for the watcher's goroutine.
	rules atomic.Pointer[portable.Rules]
	// pause is how long may pass without a scan.
	pause time.Duration
}

// watchHarness gives a watch that tries again at each cover, even along with an error.
func (h *Host) watchHarness() (_ *harnessWatch, err error) {
	w := &harnessWatch{pause: scanEvery}
	w.Watcher, err = watch.New(h.machine.HarnessDir, func(path string) bool {
		rules := w.rules.Load()
		return rules == nil || rules.Travels(path, false) || rules.Travels(path, true)
	})
	return w, err
}

// cover follows the folders of a capture, and hints at once if any was unwatched until now.
func (w *harnessWatch) cover(captured local.Capture) {
	w.rules.Store(new(captured.Rules))
	if w.Cover(slices.AppendSeq(slices.Clip(captured.Empty), maps.Keys(captured.Tree))) {
		w.Suspect()
	}
	if w.pause = scanEvery; w.Thorough() && !captured.Linked {
		w.pause = min(max(scanEvery, time.Duration(len(captured.Tree))*restPerFile), rejudgeEvery)
	}
}
