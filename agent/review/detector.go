package review

import (
	"context"
	"fmt"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"hsync/agent/fleet"
	"hsync/agent/inspect"
	"hsync/agent/internal/peer"
	"hsync/agent/internal/records"
	"hsync/agent/internal/state"
	"hsync/agent/internal/wire"
	"hsync/agent/internal/workspace"
	"hsync/internal/wake"
	"hsync/snapshots"
	"hsync/transport"
)

// Detector tells cheaply when a review is out of date: a host has reported, decided, come or gone, the harness was edited,
// or a command has run here. One goroutine uses it at a time.
type Detector struct {
	reviewer *Reviewer
	// reviewed and heard are this host's state and the hosts' digests as of the last review.
	reviewed, heard snapshots.ID

	// following is set while this host's agent sets hostsMoved whenever the hosts are worth asking again.
	following, hostsMoved atomic.Bool
	stop                  context.CancelFunc

	watcher *workspace.Watch
	// blind is set when the system has no watches to spare.
	blind   bool
	scanned time.Time
	files   snapshots.ID

	// recordIDs stands for all records, and news counts those that a review shows.
	recordIDs snapshots.ID
	news      int
}

// Detector starts to follow the harness. Close ends that.
func (rv *Reviewer) Detector() *Detector {
	watcher, err := rv.Workspace.NewWatch()
	ctx, stop := context.WithCancel(context.Background())
	d := &Detector{reviewer: rv, watcher: watcher, blind: err != nil, stop: stop}
	if paired, _ := rv.State.Member.Paired(); paired {
		go d.followAgent(ctx)
	}
	return d
}

// agentRetry is how long a detector waits to call again an agent that is not running.
const agentRetry = 5 * time.Second

// followAgent lets this host's agent say when the hosts are worth asking.
func (d *Detector) followAgent(ctx context.Context) {
	for seen := uint64(0); ctx.Err() == nil; {
		waiting, cancel := context.WithTimeout(ctx, peer.ChangesWait+peer.SurveyTimeout)
		count, err := d.reviewer.Digests.Peers.OwnAgent().Changes(waiting, seen)
		cancel()
		d.following.Store(err == nil)
		if count != seen {
			d.hostsMoved.Store(true)
		}
		seen = count
		if err != nil {
			wake.Sleep(ctx, agentRetry)
		}
	}
}

// Close ends the watching.
func (d *Detector) Close() {
	d.stop()
	d.watcher.Close()
}

// Review is the Reviewer's, and what Changed compares with from then on.
func (d *Detector) Review(ctx context.Context, options inspect.ParityOptions) (Report, error) {
	d.reviewed = d.own() // First, so that an edit during the review counts as a change.
	report, err := d.reviewer.Review(ctx, options)
	d.heard = report.heard
	if err != nil {
		d.heard = d.ask(ctx)
	}
	return report, err
}

// Changed reports whether another review would differ from the last.
func (d *Detector) Changed(ctx context.Context) bool {
	if d.own() != d.reviewed {
		return true
	}
	worthAsking := d.hostsMoved.Swap(false) || !d.following.Load()
	return worthAsking && d.ask(ctx) != d.heard
}

func (d *Detector) ask(ctx context.Context) snapshots.ID {
	if paired, _ := d.reviewer.State.Member.Paired(); !paired {
		return snapshots.ID{}
	}
	return fleet.HashHeard(peer.Each(ctx, peer.SurveyTimeout, d.reviewer.State.Member.Hosts(), func(ctx context.Context, host transport.Host) fleet.Heard {
		entry, err := d.reviewer.Digests.Ask(ctx, host.ID, wire.DigestRequest{})
		return fleet.Heard{Host: host, Digest: entry.Digest, Err: err}
	}))
}

func (d *Detector) own() snapshots.ID {
	ws := d.reviewer.Workspace
	accepted, _, _ := ws.State.Policy.InForce()
	parts := []any{d.harness(), d.records(), accepted.ID(), d.reviewer.Comparer.Survey.HashOwnWaits()}
	for _, name := range []string{ws.State.Path(state.GateLog), ws.State.Path(state.StoreDir, "history")} {
		if info, err := os.Stat(name); err == nil {
			parts = append(parts, info.Size())
		}
	}
	return wire.Hash(parts)
}

func (d *Detector) harness() snapshots.ID {
	select {
	case <-d.watcher.Changed:
	default:
		if !d.blind && (time.Since(d.scanned) < workspace.ScanEvery || !d.watcher.Due()) {
			return d.files
		}
	}
	d.watcher.Suspect()
	captured, err := d.watcher.Capture(d.reviewer.State.Policy.Lenient(), nil)
	d.scanned = time.Time{}
	if err == nil {
		d.scanned = time.Now()
	}
	d.files = wire.Hash([]any{captured.ID, fmt.Sprint(err)})
	return d.files
}

// records reads the log only when it has grown. This host's own decisions do not count, as its page has them.
func (d *Detector) records() int {
	log := d.reviewer.Records
	if ids, _ := log.State.IDs(state.Records); wire.Hash(ids) != d.recordIDs {
		entries, _ := log.All() // `hsync verify` names those that cannot be read.
		self := d.reviewer.State.Member.Name()
		entries = slices.DeleteFunc(entries, func(e records.Entry) bool { return e.Kind == decisionsKind && e.By == self })
		d.recordIDs, d.news = wire.Hash(ids), len(entries)
	}
	return d.news
}
