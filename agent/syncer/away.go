package syncer

import (
	"slices"

	"hsync/agent/internal/wire"
	"hsync/checks/live"
	"hsync/diffing/reconcile"
	"hsync/snapshots"
)

// areAway reports whether there are such hosts, and none of them has answered.
func (m *merging) areAway(hosts []string) bool {
	return len(hosts) > 0 && !slices.ContainsFunc(hosts, func(name string) bool {
		return !slices.ContainsFunc(m.offers, func(offer hostOffer) bool { return offer.host.Name == name && offer.err != nil })
	})
}

func (m *merging) policyID() snapshots.ID {
	accepted, _, _ := m.State.Policy.InForce() // The merge has read it.
	return accepted.ID()
}

// withRefusalsOfAway adds to earlier holds those of hosts that are away now. What they have run says more than their
// facts do. A waiver or `hsync only` alters the policy, and so ends these.
func (m *merging) withRefusalsOfAway(earlier reconcile.Sifted) reconcile.Sifted {
	for _, wait := range m.Ledger.Waiting() {
		refusal := wait.Refusal
		if refusal == nil || !m.areAway(wait.Hosts) || refusal.Policy != m.policyID() || m.options.AllowWeaker && refusal.Check == live.Weaker.ID {
			continue
		}
		var objections []reconcile.Objection
		for _, host := range wait.Hosts {
			objections = append(objections, reconcile.Objection{Host: host, Component: wait.What, Check: refusal.Check, Why: wait.Why, Next: wait.Next})
		}
		for _, id := range refusal.Holds {
			earlier.Holds = append(slices.Clip(earlier.Holds), reconcile.Hold{ID: id, Objections: objections})
		}
	}
	return earlier
}

// waitsOfAway are the earlier waits for changes that this sync has not seen, since their hosts are away.
func (m *merging) waitsOfAway(fresh []wire.Wait) []wire.Wait {
	return slices.DeleteFunc(m.Ledger.Waiting(), func(wait wire.Wait) bool {
		return !m.areAway(wait.From) || slices.ContainsFunc(fresh, func(other wire.Wait) bool { return other.What == wait.What })
	})
}
