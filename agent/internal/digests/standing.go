package digests

import (
	"context"
	"maps"
	"slices"

	"hsync/agent/internal/syncing"
	"hsync/agent/internal/wire"
	"hsync/agent/internal/workspace"
	"hsync/checks/portable"
	"hsync/diffing/reconcile"
	"hsync/snapshots"
	"hsync/snapshots/store"
	"hsync/transport"
)

func standingOf(ws *workspace.Workspace, captured workspace.Capture, position reconcile.Position) wire.Standing {
	standing := wire.Standing{Marks: maps.Clone(position.Marks)}
	maps.DeleteFunc(standing.Marks, func(path string, _ reconcile.Mark) bool { return captured.Scope.Sharing(path) == store.Local })
	if !position.Head.IsZero() {
		standing.Lacking, _ = syncing.NewLedger(ws).Lacking(captured.Scope.Rules) // A sync reports state that cannot be read.
	}
	return standing
}

// Base gives the number and the tree of the last sync that a digest's host applied. Both are zero if that is not at hand.
func (b Book) Base(digest wire.Digest) (number uint64, tree snapshots.Tree) {
	data, _ := b.State.Objects.Get(digest.Round)
	round, err := reconcile.DecodeRound(data)
	if err != nil {
		return 0, snapshots.Tree{}
	}
	if tree, err = b.State.Objects.ReadTree(round.Tree); err != nil {
		return 0, snapshots.Tree{}
	}
	return round.Number, tree
}

// IsWhole reports whether all is here that it takes to say what a host has changed and lacks.
func (b Book) IsWhole(digest wire.Digest) bool {
	tree, err := b.State.Objects.ReadTree(digest.Tree)
	settings := tree.Get(portable.SettingsFile).ID
	return err == nil && (settings.IsZero() || b.State.Objects.Has(settings)) && len(b.baseLacks(digest)) == 0
}

// fetchBase gets what a host's edits are measured from, which this host lacks if it missed that sync.
func (b Book) fetchBase(ctx context.Context, host transport.HostID, digest wire.Digest) {
	// Without it, status may name the wrong host as the one that lacks a change, and nothing else is the worse.
	_ = b.Peers.Pull(ctx, host, func() ([]snapshots.ID, error) { return b.baseLacks(digest), nil })
}

// baseLacks asks for the round, the shape of its tree, and of all contents only the settings.
func (b Book) baseLacks(digest wire.Digest) []snapshots.ID {
	objects := b.State.Objects
	needed := []snapshots.ID{digest.Round}
	data, _ := objects.Get(digest.Round)
	if round, err := reconcile.DecodeRound(data); err == nil {
		tree, err := objects.ReadTree(round.Tree)
		if err != nil {
			return objects.Lacks(round.Tree, store.Wanted{Skips: func(string) bool { return true }})
		}
		mark := digest.Standing.Marks[portable.SettingsFile]
		needed = []snapshots.ID{tree.Get(portable.SettingsFile).ID, mark.Base.ID, mark.Wrote.ID, mark.Seen.ID}
	}
	return slices.DeleteFunc(needed, func(id snapshots.ID) bool { return id.IsZero() || objects.Has(id) })
}
