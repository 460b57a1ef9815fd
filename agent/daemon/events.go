package daemon

import (
	"context"
	"sync"
	"time"

	"hsync/internal/wake"
)

// events tells whoever waits that what the agent knows may have changed: it has scanned the harness, fetched a digest,
// seen a host come or go, or heard of a sync.
type events struct {
	mu sync.Mutex
	// count starts at the clock, so that no two runs of the agent have the same.
	count uint64
	next  chan struct{}
}

func newEvents() *events {
	return &events{count: uint64(time.Now().UnixNano()), next: make(chan struct{})}
}

func (e *events) publish() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.count++
	close(e.next)
	e.next = make(chan struct{})
}

// subscribe gives the count so far, and a channel that closes at the next event. To miss none, call it before reading
// what the events are about.
func (e *events) subscribe() (count uint64, next <-chan struct{}) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.count, e.next
}

// each calls do at once, and again after every event, but no sooner than pause after the last call.
func (e *events) each(ctx context.Context, pause time.Duration, do func()) {
	for {
		_, next := e.subscribe()
		do()
		if !wake.Sleep(ctx, pause) || !wake.Await(ctx, next) {
			return
		}
	}
}
