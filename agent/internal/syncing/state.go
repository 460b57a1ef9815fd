// Package syncing is one host's part in a sync: where it stands, what it offers, and what a move would write.
// The merging is done by package reconcile, and the deciding by the gate.
package syncing

import (
	"cmp"
	"context"
	"errors"
	"os"

	"hsync/agent/internal/change"
	"hsync/agent/internal/state"
	"hsync/agent/internal/wire"
	"hsync/agent/internal/workspace"
	"hsync/diffing/reconcile"
	"hsync/snapshots"
	"hsync/snapshots/store"
)

// State is where this host stands. With none, or one that is damaged, it has never synced,
// and nothing that it lacks is a deletion.
type State struct {
	Position reconcile.Position `cbor:"position"`
	// Next is the position to take if the journal has applied the plan with the id Plan. It is saved before the files are
	// written, so that no crash leaves new files on an old base.
	Next *reconcile.Position `cbor:"next,omitempty"`
	Plan string              `cbor:"plan,omitempty"`
	// Why is how the first release named that plan.
	Why string `cbor:"why,omitempty"`
}

// Ledger keeps a State.
type Ledger struct {
	State     *state.State
	Workspace *workspace.Workspace
	// file is empty for the harness.
	file string
}

// NewLedger is that of the harness.
func NewLedger(ws *workspace.Workspace) Ledger { return Ledger{State: ws.State, Workspace: ws} }

func (l Ledger) path() string { return cmp.Or(l.file, l.State.Path(state.SyncPosition)) }

// Lock keeps other syncs from this host until unlock is called.
func (l Ledger) Lock(ctx context.Context) (unlock func(), err error) {
	return l.State.Lock(ctx, state.SyncLock)
}

// Forget makes this a host that has never synced. Where a folder was copied from another machine, what that one had
// and this one lacks would otherwise read as deleted.
func (l Ledger) Forget() error { return os.RemoveAll(l.State.Path(state.SyncDir)) }

// Position is where this host stands, once any move that was cut short is settled.
func (l Ledger) Position() (reconcile.Position, error) {
	saved, err := state.Load[State](l.path())
	if errors.Is(err, state.ErrDamaged) {
		return reconcile.Position{}, nil
	}
	if err != nil || saved.Next == nil {
		return saved.Position, err
	}
	applied, err := l.State.Objects.WasApplied(func(plan store.Cause) bool { return plan.ID == saved.Plan || saved.Plan == "" && plan.Why == saved.Why })
	if applied {
		return *saved.Next, err
	}
	return saved.Position, err
}

// Advance takes a new position if, and only if, write applies the plan with the given id. The caller holds the lock.
func (l Ledger) Advance(from, to reconcile.Position, plan string, write func() error) error {
	if write == nil {
		return state.Save(l.path(), State{Position: to})
	}
	if err := state.Save(l.path(), State{Position: from, Next: &to, Plan: plan}); err != nil {
		return err
	}
	err := write()
	if _, unkept := errors.AsType[*change.UnkeptError](err); unkept {
		// On the new base, what the disk holds instead would travel as this host's edit.
		return errors.Join(err, state.Save(l.path(), State{Position: from}))
	}
	if err != nil {
		return err
	}
	return state.Save(l.path(), State{Position: to})
}

// Agreed is the tree of a position's round, which is zero if it is not at hand.
func (l Ledger) Agreed(position reconcile.Position, objects *store.Store) snapshots.Tree {
	data, _ := objects.Get(position.Head)
	round, err := reconcile.DecodeRound(data)
	if err != nil {
		return snapshots.Tree{}
	}
	tree, _ := l.State.Objects.ReadTree(round.Tree)
	return tree
}

// MakeFirstHarness lets a new machine sync. One that has synced before has lost its harness, which is an error.
func (l Ledger) MakeFirstHarness() error {
	position, err := l.Position()
	if err == nil && position.Head.IsZero() {
		err = os.MkdirAll(l.State.HarnessDir, 0o700)
	}
	return cmp.Or(err, l.State.RequireHarness())
}

// Unchanged reports whether the harness, as this process last recorded it, is just what the hosts agreed on in round.
func (l Ledger) Unchanged() (round snapshots.ID, unchanged bool) {
	position, err := l.Position()
	recorded, known := l.Workspace.LastRecorded()
	if err != nil || !known || len(position.Marks) > 0 {
		return position.Head, false
	}
	agreed := l.Agreed(position, l.State.Objects)
	return position.Head, !agreed.IsZero() && agreed.Equal(recorded.WithPrivacy)
}

// Waiting is what the last sync that this host took part in left undone.
func (l Ledger) Waiting() []wire.Wait {
	waiting, _ := state.Load[[]wire.Wait](l.State.Path(state.SyncWaiting)) // The next sync finds it again.
	return waiting
}

// SetWaiting replaces that.
func (l Ledger) SetWaiting(waiting []wire.Wait) error {
	return state.Save(l.State.Path(state.SyncWaiting), waiting)
}
