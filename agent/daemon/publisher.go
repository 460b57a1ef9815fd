package daemon

import (
	"context"
	"slices"
	"sync"
	"time"

	"hsync/agent/fleet"
	"hsync/agent/internal/digests"
	"hsync/agent/internal/wire"
	"hsync/agent/internal/workspace"
	"hsync/internal/wake"
	"hsync/snapshots"
	"hsync/transport"
)

const (
	// rejudgeEvery catches what changes outside the tree: tools, projects, the files of plugins.
	rejudgeEvery = 5 * time.Minute
	// freshWait is how long a request for a fresh digest waits before it is given the last one.
	freshWait = 1500 * time.Millisecond
	// recentDigests are kept, so that a peer that has one of them is sent only the difference.
	recentDigests = 3
)

// publisher keeps this host's digest current. All scanning and judging is done by the one goroutine in run.
type publisher struct {
	*server
	watch *workspace.Watch
	// asked wants a fresh digest. moved says that the policy, the records, the round or what is installed may have changed.
	asked, moved wake.Signal

	// The last digest was made at judgedAt, of these files, under this policy, and with the client of this stamp, which had
	// this installed.
	judgedAt  time.Time
	judged    snapshots.Files
	policy    snapshots.ID
	client    string
	installed snapshots.ID

	mu sync.Mutex
	// recent ends with the current digest.
	recent []digests.Entry
	err    error
	// next closes when a scan that has not begun yet is over.
	next chan struct{}
}

func newPublisher(s *server, watch *workspace.Watch) *publisher {
	return &publisher{server: s, watch: watch, asked: wake.New(), moved: wake.New(), recent: []digests.Entry{{}}, next: make(chan struct{})}
}

// ask has the harness scanned and judged again, and returns a channel that closes when that is over.
func (p *publisher) ask() <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.asked.Raise()
	return p.next
}

// latest gives the digest, or why the harness could not be scanned: an old green must not stand in for that.
func (p *publisher) latest(ctx context.Context, fresh bool) (digests.Entry, error) {
	entry, err := p.current()
	first := entry.Number == 0 && err == nil
	if !fresh && !first {
		return entry, err
	}
	patience := time.After(freshWait)
	if first {
		patience = nil
	}
	select {
	case <-p.ask():
	case <-patience:
	case <-ctx.Done():
		return digests.Entry{}, ctx.Err()
	}
	return p.current()
}

func (p *publisher) current() (digests.Entry, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.recent[len(p.recent)-1], p.err
}

// earlier gives the zero Entry for a digest that is no longer kept.
func (p *publisher) earlier(hash snapshots.ID) digests.Entry {
	p.mu.Lock()
	defer p.mu.Unlock()
	if at := slices.IndexFunc(p.recent, func(entry digests.Entry) bool { return entry.Hash() == hash }); at >= 0 {
		return p.recent[at]
	}
	return digests.Entry{}
}

func (p *publisher) run(ctx context.Context) {
	tick := time.NewTicker(workspace.ScanEvery)
	defer tick.Stop()
	p.clientChanged(ctx)
	p.scan(ctx, true)
	for {
		select {
		case <-ctx.Done():
			return
		case <-p.watch.Changed:
			p.scan(ctx, false)
		case <-p.asked:
			p.watch.Suspect()
			p.clientChanged(ctx)
			p.scan(ctx, true)
		case <-p.moved:
			switch {
			case p.installsChanged(ctx):
				p.watch.Suspect() // A server may name files that now travel.
				p.scan(ctx, true)
			case p.isBehind():
				p.scan(ctx, true)
			default:
				p.events.publish() // A sync that changed nothing may still have left something waiting.
			}
		case <-tick.C:
			rejudge := p.clientChanged(ctx) || time.Since(p.judgedAt) >= rejudgeEvery || p.installsChanged(ctx)
			if rejudge || p.watch.Due() {
				p.watch.Suspect()
				p.scan(ctx, rejudge)
			}
		}
	}
}

// clientChanged compares with the last call.
func (p *publisher) clientChanged(ctx context.Context) bool {
	before := p.client
	p.client = p.Workspace.ClientStamp(ctx)
	return p.client != before
}

func (p *publisher) installsChanged(ctx context.Context) bool {
	return wire.Hash(p.Installs.Summary(ctx)) != p.installed
}

func (p *publisher) isBehind() bool {
	entry, _ := p.current()
	accepted, _, _ := p.State.Policy.InForce()
	held, _ := p.Records.IDs()
	position, _ := p.Ledger.Position()
	return accepted.ID() != p.policy || wire.Hash(held) != entry.Records || position.Head != entry.Round
}

func (p *publisher) scan(ctx context.Context, rejudge bool) {
	before, failure := p.current()
	failedBefore := failure != nil
	over, asked := p.begin()
	defer close(over)
	defer p.events.publish()
	defer p.worked.Raise()
	if asked {
		p.watch.Suspect()
	}
	entry, err := p.publish(ctx, rejudge || asked || failedBefore, before)
	p.end(entry, err)
	switch {
	case err != nil && !failedBefore && ctx.Err() == nil:
		p.log.Error("cannot look at the harness", "cause", err)
		p.node.Announce(transport.Hint{Number: entry.Number}) // It no longer stands by its digest.
	case err == nil && (entry.Number != before.Number || failedBefore):
		hash := entry.Hash()
		p.node.Announce(transport.Hint{Number: entry.Number, Hash: hash[:]})
	}
}

// begin also reports whether someone has just asked, and so waits on this very scan.
func (p *publisher) begin() (over chan struct{}, asked bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	over, p.next = p.next, make(chan struct{})
	select {
	case <-p.asked:
		return over, true
	default:
		return over, false
	}
}

func (p *publisher) end(entry digests.Entry, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.err = err
	if entry.Number != p.recent[len(p.recent)-1].Number {
		p.recent = append(p.recent, entry)
		p.recent = slices.Delete(p.recent, 0, max(len(p.recent)-recentDigests, 0))
	}
}

func (p *publisher) publish(ctx context.Context, rejudge bool, last digests.Entry) (digests.Entry, error) {
	p.State.AfterPolicy(ctx)
	accepted, rules, err := p.State.Policy.InForce()
	rejudge = rejudge || accepted.ID() != p.policy
	p.policy = accepted.ID()
	if err != nil {
		return last, err
	}
	recorded, err := p.watch.Snapshot(ctx, rules, p.State.Member.Name())
	unchanged := recorded.ID == last.Tree && recorded.Scope.ID() == last.Scope && recorded.Exact.Equal(p.judged)
	if err != nil || unchanged && !rejudge {
		return last, err
	}
	if !unchanged && p.options.Sync {
		p.syncer.noteEdit()
	}
	digest, err := p.Digests.Next(ctx, recorded.Capture, rules)
	if err != nil {
		return last, err
	}
	entry, err := p.Digests.Publish(ctx, digest)
	if err != nil {
		return last, err
	}
	p.judged, p.judgedAt, p.installed = recorded.Exact, time.Now(), wire.Hash(digest.Intent)
	p.installer.hear(p.State.Member.Self().ID, entry.Digest)
	if entry.Number != last.Number {
		status := fleet.Heard{Host: p.State.Member.Self(), Digest: digest}.Status(rules)
		p.log.Info("published", "tree", digest.Tree.Short(), "green", status.Green, "failures", status.Failures, "warnings", status.Warnings)
	}
	return entry, nil
}
