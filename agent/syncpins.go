package agent

import (
	"slices"

	"hsync/agent/internal/local"
	"hsync/agent/internal/syncing"
	"hsync/agent/internal/wire"
	"hsync/diffing/reconcile"
	"hsync/snapshots"
)

// syncPins lists what pruning must keep for sync. It runs under Machine.Hold.
func (h *Host) syncPins() (trees, objects []snapshots.ID, err error) {
	own, err := h.ledger().Position()
	if paired, _ := h.paired(); err != nil || !paired {
		return nil, nil, err
	}
	positions, err := syncing.MemoryPositions(h.machine)
	if err != nil {
		return nil, nil, err
	}
	positions = append(positions, own)
	for _, host := range h.fleet.Roster().Hosts() {
		offer, _ := local.Load[wire.Offer](h.offerPath(host.ID)) // A host keeps its own base too.
		positions, trees = append(positions, offer.Position), append(trees, offer.Tree)
	}
	commit, _ := local.Load[wire.Commit](h.commitPath())
	trees = append(trees, commit.Change.Tree, h.machine.ExecuteBits())
	for _, move := range commit.Change.Moves {
		trees = append(trees, move.To)
	}
	store, err := h.machine.Store()
	if err != nil {
		return nil, nil, err
	}
	for _, position := range positions {
		for _, mark := range position.Marks {
			objects = append(objects, mark.Base.ID, mark.Seen.ID, mark.Wrote.ID)
		}
		// Every round is kept, as it is a few bytes, but only the trees that some host stands on.
		for id := position.Head; !id.IsZero(); {
			data, _ := store.Get(id)
			round, _ := reconcile.DecodeRound(data) // The chain ends where this host joined it.
			if id == position.Head {
				trees = append(trees, round.Tree)
			}
			objects, id = append(objects, id), round.Parent
		}
	}
	return slices.DeleteFunc(trees, snapshots.ID.IsZero), slices.DeleteFunc(objects, snapshots.ID.IsZero), nil
}
