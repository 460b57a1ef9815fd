package syncer

import (
	"hsync/agent/internal/wire"
	"hsync/diffing/reconcile"
)

// WaitingIn lists what waits after a merge that no fleet had a part in, apart from conflicts and damage.
func WaitingIn(sifted reconcile.Sifted) []Waiting {
	m := &merging{outcome: sifted.Outcome}
	return append(m.heldChanges(sifted), m.waiting()...)
}

// ObjectionsTo gives a host's refusals as a sift takes them.
func ObjectionsTo(host string, refusals wire.Refusals) []reconcile.Objection {
	return objectionsTo(host, refusals)
}
