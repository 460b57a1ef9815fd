package daemon

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"hsync/agent/syncer"
	"hsync/diffing/reconcile"
	"hsync/internal/wake"
	"hsync/transport"
)

// peerHeadStart lets the host that was edited start the sync, so that two seldom run at once.
const peerHeadStart = time.Second

// deletionQuiet is how long a deletion waits for more, so that a mass deletion is seen whole, and held.
const deletionQuiet = 5 * time.Second

// What a host has refused is tried again after firstRetry, and then less and less often: nothing tells of a program
// that has since been installed for it.
const firstRetry, lastRetry = 3 * time.Second, 5 * time.Minute

// schedule says when to sync. It has no timer of its own, so an idle fleet with nothing held does nothing.
type schedule struct {
	// now is raised for a change here, and soon for one elsewhere or a peer's return.
	now, soon wake.Signal
	// tried is raised when a sync is over.
	tried wake.Signal
	// judging counts the syncs of other hosts that are being judged here, for which one that is not urgent waits.
	judging *atomic.Int32
}

func newSchedule() schedule {
	return schedule{now: wake.New(), soon: wake.New(), tried: make(wake.Signal), judging: new(atomic.Int32)}
}

// run calls sync, which reports false when it is worth trying again unasked. What is not urgent is left out if the
// hosts are inStep by then.
func (s schedule) run(ctx context.Context, inStep func() bool, sync func(context.Context) bool) {
	var later <-chan time.Time
	for {
		needed := true
		select {
		case <-ctx.Done():
			return
		case <-s.soon:
			if later == nil {
				later = time.After(peerHeadStart)
			}
			continue
		case <-s.now:
		case <-later:
			if s.judging.Load() > 0 {
				later = time.After(peerHeadStart)
				continue
			}
			needed = !inStep()
		}
		later = nil
		if needed && !sync(ctx) {
			later = time.After(peerHeadStart)
		}
		s.tried.Raise()
	}
}

// autoSyncer syncs after each settled change.
type autoSyncer struct {
	*server
	schedule
	// settled is false before the first sync, and after one that failed or found a host otherwise than its agent had.
	settled bool
	// deleting has the deletions that wait for more, and deletingSince is when they last changed.
	deleting      []string
	deletingSince time.Time
	// held is what the last sync held, which is not tried again before retryAt. backOff is the wait before that.
	held    reconcile.Sifted
	retryAt time.Time
	backOff time.Duration
	retry   *time.Timer
	// said keeps one trouble from filling the log.
	said string
}

func newAutoSyncer(s *server) *autoSyncer {
	a := &autoSyncer{server: s, schedule: newSchedule()}
	a.retry = time.AfterFunc(lastRetry, a.now.Raise)
	a.retry.Stop()
	return a
}

// noteEdit starts a sync, and gives it the machine for a moment: the caller's digest is less urgent. Files that are as
// last agreed are most likely what a sync has just written.
func (a *autoSyncer) noteEdit() {
	if _, unchanged := a.Ledger.Unchanged(); unchanged {
		a.soon.Raise()
		return
	}
	a.now.Raise()
	select {
	case <-a.tried:
	case <-time.After(peerHeadStart):
	}
}

// inStep reports whether every reachable host has what all last agreed on. No digest says so of memory.
func (a *autoSyncer) inStep() bool {
	round, unchanged := a.Ledger.Unchanged()
	own, blind := a.publisher.current()
	differs := func(host transport.Host) bool {
		if !a.reachable(host.ID) {
			return false
		}
		theirs := a.Digests.Last(host.ID)
		return theirs.Round != round || theirs.Tree != own.Tree
	}
	return a.settled && !a.options.Memory && unchanged && blind == nil && !slices.ContainsFunc(a.State.Member.Roster().Hosts(), differs)
}

func (a *autoSyncer) reachable(host transport.HostID) bool {
	_, reachable := a.node.Latest(host)
	return reachable
}

func (a *autoSyncer) sync(ctx context.Context) bool {
	defer a.worked.Raise()
	defer a.offered.Raise()
	defer a.publisher.moved.Raise()
	options := syncer.Options{Memory: a.options.Memory, Unattended: true}
	if a.settled {
		options.Watched, options.Reachable = true, a.reachable
	}
	retries := !time.Now().Before(a.retryAt)
	if !retries {
		options.Earlier = a.held
	}
	plan, err := a.Syncer.Plan(ctx, options)
	postponed := err == nil && !a.quiet(plan.Deletions())
	if postponed {
		plan.Postpone(a.deleting)
	}
	if err == nil {
		err = plan.Apply(ctx)
	}
	if err != nil {
		a.complain(ctx, err.Error())
		a.settled = false
		return true
	}
	a.keepHeld(plan.Sifted(), retries)
	if plan.Gate != nil && plan.Gate.AddsFailure() {
		a.publisher.ask() // No new round will bring a digest with what the hooks showed.
	}
	if plan.Wrote() {
		a.log.Info("synced", "round", plan.Round().Number, "tree", plan.Round().Tree.Short())
	}
	if plan.Memory.Writes() && plan.Memory.Applied {
		a.log.Info("synced memory")
	}
	a.complain(ctx, plan.Trouble())
	a.settled = !plan.Outdated()
	return a.settled && !postponed
}

// quiet reports whether some deletions have stayed the same for long enough.
func (a *autoSyncer) quiet(deletions []string) bool {
	if !slices.Equal(deletions, a.deleting) {
		a.deleting, a.deletingSince = deletions, time.Now()
	}
	return len(deletions) == 0 || time.Since(a.deletingSince) >= deletionQuiet
}

// keepHeld sees that what is held is tried again. A sync that did not try it may have mended it.
func (a *autoSyncer) keepHeld(held reconcile.Sifted, tried bool) {
	a.held = held
	switch {
	case len(held.Holds)+len(held.Alone) == 0:
		a.retryAt, a.backOff = time.Time{}, 0
		a.retry.Stop()
		return
	case tried:
		a.backOff = min(max(2*a.backOff, firstRetry), lastRetry)
	case time.Until(a.retryAt) > firstRetry:
		a.backOff = firstRetry
	default:
		return
	}
	a.retryAt = time.Now().Add(a.backOff)
	a.retry.Reset(a.backOff)
}

func (a *autoSyncer) complain(ctx context.Context, trouble string) {
	if trouble != "" && trouble != a.said && ctx.Err() == nil {
		a.log.Warn("not everything is synced", "cause", trouble)
	}
	a.said = trouble
}
