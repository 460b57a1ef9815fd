package daemon

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"hsync/agent/internal/intent"
	"hsync/agent/internal/wire"
	"hsync/internal/wake"
	"hsync/snapshots"
	"hsync/transport"
)

// retryEvery is how often a step that failed is tried again, as the network may have been down.
const retryEvery = 15 * time.Minute

// installer syncs plugins and MCP servers. It goes by the digests, and asks nobody while those show nothing to do. Without
// --install it only has the hosts learn what is agreed.
type installer struct {
	*server
	changed wake.Signal

	mu sync.Mutex
	// said and clients are from each host's last digest. retry is set when a client has come or been updated.
	said    map[transport.HostID]wire.Intent
	clients map[transport.HostID]string
	retry   bool

	// removing has when each removal was first seen.
	removing map[[2]string]time.Time
	// trouble keeps one from filling the log.
	trouble snapshots.ID
}

func newInstaller(s *server) *installer {
	return &installer{server: s, changed: wake.New(), said: map[transport.HostID]wire.Intent{}, clients: map[transport.HostID]string{}}
}

// hear takes in a host's digest.
func (in *installer) hear(host transport.HostID, digest wire.Digest) {
	if !in.options.Sync || digest.Intent == nil {
		return
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	in.retry = in.retry || in.clients[host] != digest.Facts.Client
	in.said[host], in.clients[host] = *digest.Intent, digest.Facts.Client
	in.changed.Raise()
}

// awake gives what the hosts that can be reached have said.
func (in *installer) awake() (said map[transport.HostID]wire.Intent, retry bool) {
	in.mu.Lock()
	said, retry, in.retry = maps.Clone(in.said), in.retry, false
	in.mu.Unlock()
	maps.DeleteFunc(said, func(host transport.HostID, _ wire.Intent) bool {
		_, reachable := in.node.Latest(host)
		return !reachable && host != in.State.Member.Self().ID
	})
	return said, retry
}

func (in *installer) run(ctx context.Context) {
	var last snapshots.ID
	var later <-chan time.Time
	for {
		due := false
		select {
		case <-ctx.Done():
			return
		case <-in.changed:
		case <-later:
			due = true
		}
		// The files of the same edit go first.
		if !wake.Sleep(ctx, peerHeadStart) {
			return
		}
		said, retry := in.awake()
		if now := wire.Hash(said); now != last || retry || due {
			last, later = now, nil
			if pause := in.sync(ctx, said, retry || due); pause > 0 {
				later = time.After(pause)
			}
		}
	}
}

// sync returns how soon to run again unasked, or zero for never.
func (in *installer) sync(ctx context.Context, said map[transport.HostID]wire.Intent, retry bool) time.Duration {
	wanted := func(_ intent.Host, step intent.Step) bool { return in.options.Install && (retry || step.Untried()) }
	fleet, err := intent.FleetOf(in.State, said)
	if err != nil { // The sync of files says why.
		return retryEvery
	}
	pause := time.Duration(0)
	if fleet.HasNews() || fleet.HasSteps(wanted) {
		defer in.worked.Raise()
		defer in.publisher.moved.Raise()
		round, err := intent.Ask(ctx, in.State, in.Peers, slices.Collect(maps.Keys(said)))
		if err != nil {
			return retryEvery
		}
		pause, fleet = in.finish(ctx, round, wanted), round.Fleet
	}
	in.complain(fleet.Waits())
	failed := func(_ intent.Host, step intent.Step) bool { return in.options.Install && !step.Untried() }
	silent := slices.ContainsFunc(fleet.Hosts, func(host intent.Host) bool { return host.Unreadable != "" })
	if pause == 0 && (silent || fleet.HasSteps(failed)) {
		return retryEvery
	}
	return pause
}

// finish lets a removal wait, since by hand a server is changed by removing it and adding it again.
func (in *installer) finish(ctx context.Context, round *intent.Round, wanted intent.Consent) (pause time.Duration) {
	earlier := in.removing
	in.removing = map[[2]string]time.Time{}
	done := round.Finish(ctx, func(host intent.Host, step intent.Step) bool {
		if step.Action != wire.Remove || !wanted(host, step) {
			return wanted(host, step)
		}
		key := [2]string{host.Name, step.Component}
		since, seen := earlier[key]
		if !seen {
			since = time.Now()
		}
		in.removing[key] = since
		if time.Since(since) < deletionQuiet {
			pause = deletionQuiet
			return false
		}
		return true
	})
	for _, host := range round.Hosts {
		for _, install := range done[host.ID] {
			in.log.Info("installed", "host", host.Name, "action", install.Action, "component", install.Component())
		}
	}
	return pause
}

func (in *installer) complain(waits []wire.Wait) {
	trouble := wire.Hash(waits)
	if trouble != in.trouble {
		for _, wait := range waits {
			in.log.Warn("waiting", "what", wait.What, "hosts", wait.Hosts, "why", wait.Why, "next", wait.Next)
		}
	}
	in.trouble = trouble
}
