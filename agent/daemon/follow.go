package daemon

import (
	"context"
	"time"

	"hsync/agent/internal/peer"
	"hsync/agent/internal/wire"
	"hsync/internal/wake"
	"hsync/transport"
)

const fetchRetries = 6

// follow fetches a host's digest in the background. Hints that come during a fetch cause one more.
func (s *server) follow(ctx context.Context, host transport.HostID) {
	s.followingMu.Lock()
	defer s.followingMu.Unlock()
	if ctx.Err() != nil {
		return
	}
	hints := s.following[host]
	if hints == nil {
		hints = wake.New()
		s.following[host] = hints
		s.workers.Go(func() { onHints(ctx, hints, func() bool { return s.tryFetch(ctx, host) }) })
	}
	hints.Raise()
}

// onHints calls fetch after each hint. A hint comes once, so a fetch that fails is tried again, less and less often.
func onHints(ctx context.Context, hints wake.Signal, fetch func() bool) {
	var retry <-chan time.Time
	for failures := 0; ; {
		select {
		case <-ctx.Done():
			return
		case <-hints:
			failures = 0
		case <-retry:
		}
		retry = nil
		if !fetch() && failures < fetchRetries {
			retry = time.After(time.Second << failures)
			failures++
		}
	}
}

func (s *server) tryFetch(ctx context.Context, host transport.HostID) bool {
	defer s.worked.Raise()
	err := s.fetch(ctx, host)
	if err != nil {
		s.log.Debug("could not fetch a digest", "host", host, "cause", err)
	}
	return err == nil
}

func (s *server) fetch(ctx context.Context, host transport.HostID) error {
	ctx, cancel := context.WithTimeout(ctx, peer.FetchTimeout)
	defer cancel()
	entry, err := s.Digests.Ask(ctx, host, wire.DigestRequest{})
	if err != nil {
		return err
	}
	err = s.Digests.Fetch(ctx, host, entry.Digest)
	s.events.publish()
	if err != nil {
		return err
	}
	if held, _ := s.Records.IDs(); wire.Hash(held) != entry.Records {
		if err := s.Records.Exchange(ctx, s.Peers, host); err != nil {
			return err
		}
		s.publisher.moved.Raise()
	}
	s.installer.hear(host, entry.Digest)
	defer s.usage.fetchIfDue(ctx, host)
	defer s.syncer.soon.Raise()
	if entry.Round.IsZero() {
		return nil
	}
	if position, err := s.Ledger.Position(); err != nil || position.Head == entry.Round {
		return err
	}
	s.catchUpOnSync(ctx, host)
	return nil
}

// catchUpOnSync waits first, as a peer that is one round ahead is usually in the same sync, a moment further.
func (s *server) catchUpOnSync(ctx context.Context, host transport.HostID) {
	wake.Sleep(ctx, peerHeadStart)
	finished, err := s.Mover.FinishSync(ctx, host)
	switch {
	case finished:
		s.publisher.moved.Raise()
		s.log.Info("finished a sync that this host had missed")
	case err != nil && ctx.Err() == nil:
		s.log.Warn("could not finish a sync that this host had missed", "cause", err)
	}
}
