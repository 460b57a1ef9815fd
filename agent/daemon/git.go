package daemon

import (
	"context"

	"hsync/agent/internal/watch"
	"hsync/internal/wake"
)

// resumeAfterGit starts a sync when git no longer pauses this host, which need not show in any file of the harness.
// It watches git's own folders, and only during a pause.
func (s *server) resumeAfterGit(ctx context.Context) {
	var ended int64
	for ctx.Err() == nil {
		signs := s.Ledger.PauseSigns()
		if signs.Found == 0 || signs.Found == ended {
			wake.Await(ctx, s.offered)
		} else if s.awaitResumption(ctx, signs.Files) {
			ended = signs.Found
			s.syncer.now.Raise()
		}
	}
}

// awaitResumption reports false if it must start again, as another offer has been made or ctx has ended.
func (s *server) awaitResumption(ctx context.Context, signs map[string][]string) bool {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	changed, blind := wake.New(), false
	for dir, files := range signs {
		watcher, err := watch.New(dir, func(string) bool { return true })
		if err != nil {
			s.log.Warn("cannot watch git, so the end of the pause shows only at the next scan", "cause", err)
			blind = true
		}
		defer watcher.Close()
		watcher.Cover(files)
		go func() {
			for wake.Await(ctx, watcher.Changed) {
				changed.Raise()
			}
		}()
	}
	for {
		var scanned <-chan struct{}
		if blind {
			_, scanned = s.events.subscribe()
		}
		if s.Ledger.Paused() == nil {
			return true
		}
		select {
		case <-changed:
		case <-scanned:
		case <-s.offered:
			return false
		case <-ctx.Done():
			return false
		}
	}
}
