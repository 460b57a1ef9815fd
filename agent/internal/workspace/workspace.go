// Package workspace captures a harness as a tree, records it, and judges it or any other tree on this host.
package workspace

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"hsync/agent/internal/state"
	"hsync/checks/harness"
	"hsync/checks/needs"
	"hsync/internal/memo"
	"hsync/snapshots"
	"hsync/snapshots/store"
)

// Workspace is the harness of a state folder.
type Workspace struct {
	State *state.State
	// BeforeJudging lets an agent bring its environment up to date.
	BeforeJudging func()
	// Watch is set by an agent.
	Watch *Watch

	// expected are the paths named by entries that this host's client is yet to have.
	expected []needs.Reference
	cache    cache
}

// New reads nothing yet.
func New(st *state.State) *Workspace {
	w := &Workspace{State: st, BeforeJudging: func() {}}
	w.cache.stats.File = st.CachePath(st.HarnessDir, "stat")
	return w
}

// justNow is how old the snapshot before a change may be.
const justNow = 15 * time.Second

// cache is what one process keeps between scans, so that the cost of an edit follows the edit.
type cache struct {
	stats store.Cache
	held  heldValues
	// judged holds the doctor's parses, traces and findings.
	judged memo.Memo

	searched atomic.Pointer[searched]
	// recorded is nil before the first snapshot, and after one that failed.
	recorded atomic.Pointer[Recorded]

	mu sync.Mutex

	// contents is of the files that were last judged.
	contents *harness.Contents
}

// contentsOf gives nil for no listing.
func (c *cache) contentsOf(listed Listing) *harness.Contents {
	if listed.files.IsZero() {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.contents = c.contents.Next(listed.files, listed.others)
	return c.contents
}

// forJudging gives the cache of one judgement. A process that has judged no scan is taken to be a short command, and keeps nothing.
func (c *cache) forJudging(contents *harness.Contents) *harness.Cache {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.contents == nil {
		return new(harness.Cache)
	}
	return harness.NewCache(&c.judged, contents)
}

// LastRecorded is the harness as this process last recorded it, and whether it has. An agent records each edit
// that it sees.
func (w *Workspace) LastRecorded() (Recorded, bool) {
	if last := w.cache.recorded.Load(); last != nil {
		return *last, !last.ID.IsZero()
	}
	return Recorded{}, false
}

// justRecorded reports whether a snapshot that this process has just taken holds all that the steps replace.
func (c *cache) justRecorded(steps snapshots.Plan) bool {
	last := c.recorded.Load()
	return last != nil && time.Since(last.at) < justNow &&
		!slices.ContainsFunc(steps, func(step snapshots.Step) bool { return last.Exact.Get(step.Path) != step.Old })
}
