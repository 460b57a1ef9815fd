// Package syncer merges what the hosts offer, has it gated, and lands it on each.
package syncer

import (
	"cmp"
	"context"
	"sync"

	"hsync/agent/edit"
	"hsync/agent/gate"
	"hsync/agent/internal/exchange"
	"hsync/agent/internal/peer"
	"hsync/agent/internal/records"
	"hsync/agent/internal/state"
	"hsync/agent/internal/syncing"
	"hsync/agent/internal/wire"
	"hsync/agent/internal/workspace"
	"hsync/agent/mailbox"
	"hsync/agent/reports"
	"hsync/checks/portable"
	"hsync/diffing/reconcile"
	"hsync/snapshots"
	"hsync/transport"
)

// Syncer leads a sync.
type Syncer struct {
	State     *state.State
	Workspace *workspace.Workspace
	Peers     *peer.Peers
	Progress  reports.Progress
	Records   records.Log
	Ledger    syncing.Ledger
	Exchange  *exchange.Exchange
	Gate      *gate.Gate
	Planner   *edit.Planner
	Mailbox   *mailbox.Mailbox
}

// merging is every host's offer, and what comes of merging those that were made.
type merging struct {
	offering
	withdrawals
	input   reconcile.Input
	outcome reconcile.Outcome
	// prefix stands before each path that is shown, and is empty for the harness.
	prefix string
	// unobtainable has the files whose content no host that answered gives, each with a host that was to get it.
	unobtainable map[string]string
	// stuck has every host that was to get one of those, with the path.
	stuck  map[[2]string]bool
	rescan sync.Once
	// kept has the records of the restores that wait for a sync.
	kept []records.Entry
}

// merge asks every host for its offer, and merges those that are made.
func (s *Syncer) merge(ctx context.Context, options Options) (_ *merging, err error) {
	if err := s.State.Member.Require(); err != nil {
		return nil, err
	}
	if err := s.Ledger.MakeFirstHarness(); err != nil {
		return nil, err
	}
	m := &merging{offering: offering{Syncer: s, options: options}}
	defer s.Progress.Asking()()
	if !m.askAtOnce(ctx) {
		if err := m.exchangeAndAsk(ctx); err != nil {
			return nil, err
		}
	}
	if err := m.askUnderOnePolicy(ctx); err != nil {
		return nil, err
	}
	m.readLetters()
	m.input = m.reconcileInput(ctx)
	if err := m.plan(); err != nil {
		return nil, err
	}
	m.unobtainable = m.gather(ctx)
	if len(m.unobtainable) > 0 {
		err = m.plan()
	}
	return m, err
}

func (m *merging) plan() (err error) {
	if m.outcome, err = reconcile.Reconcile(m.input); err != nil {
		return err
	}
	return m.keepOutcome()
}

func (m *merging) keepOutcome() error {
	batch := m.State.Objects.Batch()
	batch.Put(m.outcome.Round.Encode())
	batch.PutTree(m.outcome.Tree)
	var targets []snapshots.Tree
	for _, target := range m.outcome.Targets {
		targets = append(targets, target.Tree)
	}
	m.putMerged(batch, m.outcome.Contents, targets...)
	return batch.Commit()
}

// gather gets the content of each file that some host is to be given, where no offer brought it or the copy here is
// damaged. It returns the paths of those that cannot be had.
func (m *merging) gather(ctx context.Context) map[string]string {
	unobtainable := map[string]string{}
	m.stuck = map[[2]string]bool{}
	for _, offer := range m.offers {
		for d := range offer.tree.Diff(m.outcome.Targets[offer.host.Name].Tree) {
			if id := d.New.ID; id != d.Old.ID && !id.IsZero() && !m.obtain(ctx, d.Path, id) {
				unobtainable[d.Path], m.stuck[[2]string{offer.host.Name, d.Path}] = offer.host.Name, true
			}
		}
	}
	return unobtainable
}

// obtain reports whether content is now here, or for a path of other hosts' whether one of them has it.
func (m *merging) obtain(ctx context.Context, path string, id snapshots.ID) bool {
	if m.excludes(path) {
		return m.holder(path, id) != ""
	}
	_, err := m.object(ctx, id)
	return err == nil || m.readAgain(ctx, id)
}

// readAgain has this host's own files make good a damaged copy.
func (m *merging) readAgain(ctx context.Context, id snapshots.ID) bool {
	m.rescan.Do(func() { _, _ = m.Workspace.CaptureStored(m.rules) }) // Whether it helped shows below.
	_, err := m.object(ctx, id)
	return err == nil
}

func (m *merging) reconcileInput(ctx context.Context) reconcile.Input {
	input := reconcile.Input{
		Get:        func(id snapshots.ID) ([]byte, error) { return m.object(ctx, id) },
		IsSettings: portable.IsSettings, AllowDeletes: m.options.AllowDeletes, Resolutions: m.resolutions(),
	}
	m.addArchives(&input)
	m.addParts(&input)
	travels := m.State.Rules(m.rules, false)
	input.Restate, input.Elsewhere = travels.Restate, m.excludes
	for _, offer := range m.offers {
		if offer.tree.IsZero() {
			input.Away = true
			continue
		}
		input.Sides = append(input.Sides, m.sideOf(offer, travels))
	}
	for _, offer := range m.mailed {
		input.Absent = append(input.Absent, offer.Position)
	}
	return input
}

func (m *merging) sideOf(offer hostOffer, travels portable.Rules) reconcile.Side {
	return reconcile.Side{
		Name: offer.host.Name, Role: m.roleOf[offer.host.ID], Tree: offer.tree, Position: offer.Position, Replaces: offer.Replaces,
		Paused: offer.pause() != nil,
		Foreign: func(path string) bool {
			lacks := offer.tree.Get(path).ID.IsZero()
			mayBeIdle := offer.IdleUnknown && !travels.MayArrive(path)
			// A file of one host alone is in no offer, not even in that host's.
			elsewhere := !m.rules.Belongs(path, offer.host.Name, offer.OS) || m.rules.AudienceOf(path).IsOneHost()
			return elsewhere || !m.tracked(path, travels) || lacks && mayBeIdle || m.stuck[[2]string{offer.host.Name, path}]
		},
	}
}

// commit describes every host's move.
func (m *merging) commit(ctx context.Context) (wire.Commit, error) {
	commit := wire.Commit{
		Format: wire.Format, By: m.State.Member.Name(), Command: edit.CommandIn(ctx), Round: m.outcome.Round,
		NoWorse: m.options.NoWorse, AllowWeaker: m.options.AllowWeaker, Attended: !m.options.Unattended,
		Change: wire.Change{Tree: m.outcome.Round.Tree, Moves: map[transport.HostID]wire.Move{}},
	}
	batch := m.State.Objects.Batch()
	for _, offer := range m.offers {
		target, takesPart := m.outcome.Targets[offer.host.Name]
		if !takesPart {
			continue
		}
		move := wire.Move{From: offer.Tree, To: offer.Tree, Was: cmp.Or(offer.PositionID, wire.Hash(offer.Position)), Position: target.Position, Fetch: m.fetches(offer, target.Tree)}
		if !target.Tree.Equal(offer.tree) {
			move.To = batch.PutTree(target.Tree)
		}
		if m.rules != nil && !m.rules.Strict {
			move.Before = offer.Tree
			if !target.Before.Equal(offer.tree) {
				move.Before = batch.PutTree(target.Before)
			}
		}
		if !target.Shared.Equal(target.Tree) {
			move.Shared = batch.PutTree(target.Shared)
		}
		move.Withdraws, _ = m.withdrawal(offer)
		commit.Change.Moves[offer.host.ID] = move
	}
	return commit, batch.Commit()
}
