package daemon

import (
	"context"
	"time"

	"hsync/agent/internal/peer"
	"hsync/agent/internal/wire"
	"hsync/agent/mailbox"
	"hsync/internal/wake"
	"hsync/snapshots"
	"hsync/transport"
)

const (
	// mailPause lets a sync and the digest that follows it go in one letter.
	mailPause = time.Second
	// repostEvery catches what the carrier has lost, and tries again what has failed.
	repostEvery = 5 * time.Minute
)

// mailKeeper reads the mailbox, and writes to the hosts that are not in reach.
type mailKeeper struct {
	*server
	// inbox is what was last collected, and basis all that the last letters followed from.
	inbox, basis      snapshots.ID
	collected, posted time.Time
	// said keeps one trouble from filling the log.
	said string
}

// keepMail has no timer while no mailbox is set. The command that sets one causes an event.
func (s *server) keepMail(ctx context.Context) {
	k := mailKeeper{server: s}
	for {
		_, changed := s.events.subscribe()
		var due <-chan time.Time
		if s.Mailbox.IsSet() {
			k.visit(ctx)
			due = time.After(s.Mailbox.PollEvery())
		}
		select {
		case <-ctx.Done():
			return
		case <-due:
		case <-changed:
			wake.Sleep(ctx, mailPause)
		}
	}
}

func (k *mailKeeper) visit(ctx context.Context) {
	if k.ready(ctx) != nil { // Whatever else the agent does says why.
		return
	}
	// By the wall clock, which runs during sleep.
	now := time.Now().Round(0)
	due := now.Sub(k.posted).Abs() >= repostEvery || k.basisNow() != k.basis
	if due || now.Sub(k.collected).Abs() >= k.Mailbox.PollEvery() {
		k.Mailbox.Collect(ctx)
		k.collected = now
	}
	if inbox := k.Mailbox.HashInbox(); inbox != k.inbox {
		k.inbox, due = inbox, true
		k.syncer.now.Raise()
		k.publisher.moved.Raise()
	}
	// An old digest must not go out for a harness that cannot be scanned.
	if own, blind := k.publisher.current(); due && blind == nil && own.Number > 0 {
		k.post(ctx)
		k.posted = now
	}
	if problem := k.Mailbox.Problem(); problem != k.said && ctx.Err() == nil {
		k.said = problem
		k.events.publish()
		if problem != "" {
			k.log.Warn("cannot use the mailbox", "cause", problem)
		}
	}
}

func (k *mailKeeper) post(ctx context.Context) {
	defer k.worked.Raise()
	for _, host := range k.State.Member.Others() {
		if k.syncer.reachable(host.ID) {
			k.askDirectly(ctx, host)
		}
	}
	k.basis = k.basisNow()
	if judged := k.Mailbox.Answer(ctx); judged > 0 {
		k.log.Info("judged changes from the mailbox", "count", judged)
	}
	k.Mailbox.Post(ctx, mailbox.PostOptions{Synced: k.options.Sync, InReach: k.syncer.reachable})
}

func (k *mailKeeper) askDirectly(ctx context.Context, host transport.Host) {
	ctx, cancel := context.WithTimeout(ctx, peer.FetchTimeout)
	defer cancel()
	if err := k.Mailbox.AskDirectly(ctx, host.ID); err != nil {
		k.log.Debug("could not ask a gate again", "host", host.Name, "cause", err)
	}
}

// basisNow changes when there may be something new to say, or someone new to say it to.
func (k *mailKeeper) basisNow() snapshots.ID {
	own, _ := k.publisher.current()
	accepted, _, _ := k.State.Policy.InForce()
	basis := []any{own.Number, accepted.ID(), k.Ledger.Waiting(), k.Mailbox.Asked.All()}
	for _, host := range k.State.Member.Hosts() {
		basis = append(basis, host, k.syncer.reachable(host.ID))
	}
	return wire.Hash(basis)
}
