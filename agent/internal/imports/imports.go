// Package imports remembers where this machine stood after each import, so that the next can tell the edits made here
// from those in the file. With nothing remembered, nothing is deleted and what differs is a conflict.
package imports

import (
	"context"
	"errors"
	"slices"

	"hsync/agent/internal/history"
	"hsync/agent/internal/state"
	"hsync/diffing/reconcile"
)

// remembered is how many imports can be undone, one after the other, before the next starts from nothing.
const remembered = 20

// Base is where one import left this machine.
type Base struct {
	// Command is the one that wrote its files, if any did.
	Command  string             `cbor:"command,omitempty"`
	Position reconcile.Position `cbor:"position"`
	// Withheld has the paths that the file lacked for some time already.
	Withheld []string `cbor:"withheld,omitempty"`
}

// All lists the bases, the oldest first.
func All(st *state.State) ([]Base, error) {
	bases, err := state.Load[[]Base](st.Path(state.Imports))
	if errors.Is(err, state.ErrDamaged) {
		return nil, nil
	}
	return bases, err
}

// Latest is the base of the last import that has not been undone.
func Latest(st *state.State) (Base, error) {
	bases, at, err := standing(st)
	if err != nil || at < 0 {
		return Base{}, err
	}
	return bases[at], nil
}

// standing finds Latest among all, or gives -1.
func standing(st *state.State) (bases []Base, at int, err error) {
	bases, err = All(st)
	if err != nil || len(bases) == 0 {
		return nil, -1, err
	}
	log, err := history.Read(st.Objects, st.Member.Name())
	stands := log.Standing()
	for at, base := range slices.Backward(bases) {
		id := history.CommandID(base.Command)
		if len(stands.OfCommand(id)) > 0 || len(log.OfCommand(id)) == 0 {
			return bases, at, err
		}
	}
	return bases, -1, err
}

// Add follows the writing of the files, so that a base never holds what this machine has not had. An import that wrote
// none becomes part of the one before, and is undone with that.
func Add(ctx context.Context, st *state.State, base Base) error {
	unlock, err := st.Lock(ctx, state.SyncLock)
	if err != nil {
		return err
	}
	defer unlock()
	bases, at, err := standing(st)
	if err != nil {
		return err
	}
	if base.Command == "" && at >= 0 {
		base.Command = bases[at].Command
		bases[at] = base
	} else {
		bases = append(bases, base)
	}
	return state.Save(st.Path(state.Imports), bases[max(0, len(bases)-remembered):])
}
