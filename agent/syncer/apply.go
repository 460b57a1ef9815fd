package syncer

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"hsync/agent/gate"
	"hsync/agent/internal/peer"
	"hsync/agent/internal/wire"
	"hsync/checks/portable"
	"hsync/snapshots"
	"hsync/snapshots/store"
	"hsync/transport"
)

// Apply gates the plan, holds what does not pass, and has every host that is there make its move. One that drops out
// finishes when it returns. Memory lands whatever the gate says.
func (p *Plan) Apply(ctx context.Context) error {
	err := p.applyHarness(ctx)
	if err == nil {
		p.applyInstalls(ctx)
	}
	if p.Memory != nil {
		p.Memory.apply(ctx, p.merging.Syncer)
		p.Applied = p.Applied && p.Memory.Applied
	}
	err = cmp.Or(err, p.spendRecords(ctx))
	p.post(ctx)
	return err
}

func (p *Plan) applyHarness(ctx context.Context) error {
	s := p.merging.Syncer
	if err := p.pass(ctx); err != nil || p.refused {
		return err
	}
	sending, cancel := context.WithTimeout(ctx, cmp.Or(p.options.Timeout, gate.DefaultTimeout))
	defer cancel()
	s.Progress("Applying")
	defer s.Progress("")
	p.Hosts = peer.Each(sending, peer.NoTimeout, p.Hosts, func(ctx context.Context, host HostSync) HostSync {
		if host.Problem == "" {
			host.note(s.sendCommit(ctx, host.id, p.commit, p.merging.newBase(host.Host)...))
		}
		return host
	})
	for _, host := range p.Hosts {
		p.sifted.Alone = append(p.sifted.Alone, ObjectionsTo(host.Host, host.refusals)...)
	}
	p.Applied = !slices.ContainsFunc(p.Hosts, func(host HostSync) bool { return !host.Applied && (len(host.Changes) > 0 || !host.Optional) })
	p.noteLandings()
	if !s.State.Serving { // Even with nothing written, what is waiting may have changed.
		defer s.wakeAgent(ctx)
	}
	if !p.Writes() {
		return nil
	}
	return keepCommit(s.State, p.commit) // This host's own move, if it had one, has seen to that.
}

func (s *HostSync) note(landed wire.Landed, err error) {
	s.Lacking, s.Kept, s.Warnings = landed.Lacking, landed.Kept, landed.Warnings
	s.Problem, s.Outdated, s.refusals = landed.Why, landed.Outdated, landed.Refusals
	if err != nil {
		s.Problem = err.Error()
	}
	s.Applied = err == nil && !landed.Outdated
	s.DroppedOut = errors.Is(err, transport.ErrRefused) || errors.Is(err, transport.ErrTimeout)
}

// newBase is the settings that a host's edits are measured from after a sync that holds some, which are in no tree.
func (m *merging) newBase(host string) []store.Object {
	at := slices.IndexFunc(m.offers, func(offer hostOffer) bool { return offer.host.Name == host })
	target := m.outcome.Targets[host]
	base := target.Position.Marks[portable.SettingsFile].Base.ID
	if base.IsZero() || base == m.offers[at].Position.Marks[portable.SettingsFile].Base.ID || base == target.Tree.Get(portable.SettingsFile).ID {
		return nil
	}
	objects, _ := m.Peers.Objects([]snapshots.ID{base}, peer.Asker{}) // Without it, the host's next edit may conflict.
	return objects
}

// wakeAgent has this host's agent, if there is one, publish the new round, which is how a host that dropped out hears
// of it.
func (s *Syncer) wakeAgent(ctx context.Context) {
	accepted, _, _ := s.State.Policy.InForce()
	_, _ = s.Peers.OwnAgent().Policy(ctx, accepted)
}

// sendCommit has a host make its move. Unless that is outdated, any answer but that it holds the result is an error.
func (s *Syncer) sendCommit(ctx context.Context, to transport.HostID, commit wire.Commit, with ...store.Object) (landed wire.Landed, err error) {
	target := commit.Change.Moves[to].To
	err = s.Peers.Push(to, func(objects []store.Object) (_ peer.Need, err error) {
		landed, err = s.Peers.Of(to).Commit(ctx, wire.CommitRequest{Commit: commit, Objects: slices.Concat(with, objects)})
		return peer.Need{IDs: landed.Need, OS: landed.OS}, err
	}, target)
	if err == nil && !landed.Outdated && (landed.Holds.IsZero() || landed.Holds != target) {
		err = errors.New("it did not confirm that it holds the result")
	}
	return landed, err
}
