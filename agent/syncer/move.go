package syncer

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"

	"hsync/agent/edit"
	"hsync/agent/gate"
	"hsync/agent/internal/history"
	"hsync/agent/internal/judge"
	"hsync/agent/internal/memory"
	"hsync/agent/internal/peer"
	"hsync/agent/internal/state"
	"hsync/agent/internal/syncing"
	"hsync/agent/internal/wire"
	"hsync/agent/internal/workspace"
	"hsync/checks/portable"
	"hsync/diffing/reconcile"
	"hsync/snapshots"
	"hsync/snapshots/store"
	"hsync/transport"
)

// Mover makes this host's move in a sync.
type Mover struct {
	State     *state.State
	Workspace *workspace.Workspace
	Peers     *peer.Peers
	Ledger    syncing.Ledger
	Judge     judge.Judge
	Gate      *gate.Gate
	Planner   *edit.Planner
}

// TakeCommit makes this host's move. A late one is judged afresh, as the host may have changed while it was away.
func (mv *Mover) TakeCommit(ctx context.Context, request wire.CommitRequest, late bool) (wire.Landed, error) {
	commit := request.Commit
	move, mine := commit.Change.Moves[mv.State.Member.Self().ID]
	if err := wire.Readable("the sync", commit.Format); err != nil || !mine {
		return wire.Landed{}, err
	}
	received := slices.Concat(request.Objects, []store.Object{{Data: commit.Round.Encode()}})
	if err := errors.Join(mv.State.Objects.Import(received), mv.Peers.Gather(ctx, &commit.Change)); err != nil {
		return wire.Landed{}, err
	}
	if need := commitNeeds(mv.State.Objects, commit, move); len(need) > 0 {
		return wire.Landed{Need: need, OS: mv.State.System()}, nil
	}
	unlock, err := mv.Ledger.Lock(ctx)
	if err != nil {
		return wire.Landed{}, err
	}
	defer unlock()
	gaps, err := mv.makeMove(ctx, commit, move, late)
	if _, edited := errors.AsType[*store.ChangedError](err); edited || errors.Is(err, syncing.ErrOutdated) {
		return wire.Landed{Outdated: true, Why: err.Error()}, nil
	}
	if step, refused := errors.AsType[*store.StepError](err); refused && commit.Memory == "" {
		refusal := wire.Refusal{Path: step.Path, Why: step.Error()}
		if cause, bare := errors.AsType[syscall.Errno](step); bare { // The rest names work files.
			refusal.Why = cause.Error()
		}
		return wire.Landed{Outdated: true, Why: step.Path + ": " + refusal.Why, Refusals: wire.Refusals{refusal}}, nil
	}
	if err == nil && commit.Memory == "" {
		err = mv.Ledger.SetWaiting(commit.Waiting)
	}
	if err != nil {
		return wire.Landed{}, err
	}
	landed := wire.Landed{Holds: move.To, Lacking: gaps.Lacking, Kept: gaps.Kept}
	if commit.Memory == "" {
		landed.Warnings = mv.Ledger.PullWarnings(commit.Attended && !late)
	}
	return landed, nil
}

// commitNeeds has only the shape of the agreed tree, which may name files that belong to other hosts.
func commitNeeds(objects *store.Store, commit wire.Commit, move wire.Move) []snapshots.ID {
	if move.To == commit.Change.Tree {
		return objects.Lacks(move.To, store.Wanted{})
	}
	shape := store.Wanted{Skips: func(string) bool { return true }}
	return append(objects.Lacks(commit.Change.Tree, shape), objects.Lacks(move.To, store.Wanted{})...)
}

func (mv *Mover) makeMove(ctx context.Context, commit wire.Commit, move wire.Move, late bool) (none portable.Gaps, err error) {
	if commit.Memory != "" {
		return none, mv.moveMemory(ctx, commit, move)
	}
	position, err := mv.Ledger.Position()
	switch {
	case err != nil || wire.Hash(position) == wire.Hash(move.Position) && move.Idle():
		return none, err
	case wire.Hash(position) != move.Was:
		return none, fmt.Errorf("another sync got there first, so the harness has %w", syncing.ErrOutdated)
	}
	_, rules, err := mv.State.Policy.InForce()
	if err != nil {
		return none, err
	}
	landing, err := syncing.Land(mv.Workspace, move, rules)
	if err != nil {
		return none, err
	}
	cause := causeOfMove(commit)
	var write func() error
	if len(landing.Set.Steps()) > 0 {
		if err := mv.mayLand(ctx, commit, rules.Strict, late); err != nil {
			return none, err
		}
		if mv.Ledger.Paused() != nil {
			return none, fmt.Errorf("git is at work, so the harness has %w", syncing.ErrOutdated)
		}
		write = func() error {
			if err := mv.Planner.Write(ctx, landing.Set, cause); err != nil {
				return err
			}
			mv.Ledger.NoteWritten(ctx, landing.Set.Steps())
			return nil
		}
	}
	if err := mv.State.KeepExecuteBits(move.To); err != nil {
		return none, err
	}
	if err := mv.Ledger.Advance(position, landing.Position, cause.ID, write); err != nil || commit.Receipt == nil {
		return landing.Gaps, err
	}
	return landing.Gaps, keepCommit(mv.State, commit)
}

func causeOfMove(commit wire.Commit) store.Cause {
	why := fmt.Sprintf("sync %d, started on %s", commit.Round.Number, commit.By)
	if commit.Memory != "" {
		why = "memory " + why
	}
	return history.Purpose{Command: cmp.Or(commit.Command, rand.Text()), Sync: commit.Memory == ""}.Cause(why)
}

// mayLand checks for itself that the gate passed this very change.
func (mv *Mover) mayLand(ctx context.Context, commit wire.Commit, strict, late bool) error {
	if err := mv.requireReceiving(); err != nil {
		return err
	}
	report, subject := mv.Gate.OpenReceipt(commit.Receipt)
	passed := !report.AddsFailure()
	if strict {
		passed = report.Green || commit.NoWorse && passed && !slices.ContainsFunc(report.Verdicts, isLacking)
	}
	if report.Problem != "" || !passed || subject != (wire.Proposal{Change: &commit.Change}).Subject() {
		return errors.New(strings.TrimSuffix("no gate stands for this sync: "+report.Problem, ": "))
	}
	// A host writes only what its own doctor has passed. An optional one may have been too slow for a strict gate.
	if late || report.Verdicts[0].Reason != "" {
		return mv.Judge.Rejudge(ctx, commit)
	}
	return nil
}

func isLacking(v gate.Verdict) bool { return v.Status == string(wire.Missing) && !v.Optional }

// keepCommit lets a host that dropped out get the commit from any that did not.
func keepCommit(st *state.State, commit wire.Commit) error {
	return state.Save(st.Path(state.LastCommit), commit)
}

// FinishSync makes the move that this host missed, if the peer knows of one.
func (mv *Mover) FinishSync(ctx context.Context, host transport.HostID) (finished bool, err error) {
	commit, err := mv.Peers.Of(host).LastCommit(ctx)
	if err != nil {
		return false, err
	}
	position, err := mv.Ledger.Position()
	move, mine := commit.Change.Moves[mv.State.Member.Self().ID]
	if err != nil || !mine || move.Was != wire.Hash(position) || move.Was == wire.Hash(move.Position) && move.Idle() {
		return false, err
	}
	lacking := func() ([]snapshots.ID, error) { return commitNeeds(mv.State.Objects, commit, move), nil }
	_ = mv.Peers.Gather(ctx, &commit.Change) // The peer may have it too.
	if err := mv.Peers.Pull(ctx, host, lacking, move.To); err != nil {
		return false, err
	}
	landed, err := mv.TakeCommit(ctx, wire.CommitRequest{Commit: commit}, true)
	return landed.Holds == move.To, err
}

// requireReceiving is this host's own check that a sync may write here.
func (mv *Mover) requireReceiving() error {
	roles, err := syncing.Roles(mv.State)
	if roles[mv.State.Member.Self().ID] == reconcile.SendOnly {
		return errors.New("it is send-only")
	}
	return err
}

// Memory is this host's notes.
func (mv *Mover) Memory() memory.Host {
	return memory.Host{State: mv.State, Harness: mv.State.Rules(mv.State.Policy.Lenient(), false)}
}

// OfferMemory gives an offer for each named place that this host has.
func (mv *Mover) OfferMemory(ctx context.Context, places map[string]wire.Place) (map[string]wire.MemoryOffer, error) {
	own, offers := mv.Memory(), map[string]wire.MemoryOffer{}
	for name, place := range places {
		offer := wire.MemoryOffer{Folder: own.Settle(place)}
		dir, err := own.Dir(offer.Folder)
		if offer.Folder == "" || errors.Is(err, memory.ErrNoPlace) {
			continue
		}
		if err == nil {
			offer.Offer, err = syncing.OfferMemory(ctx, mv.Workspace, dir, memory.Rules(offer.Folder))
		}
		if err != nil {
			offer = wire.MemoryOffer{Problem: err.Error(), Copied: errors.Is(err, syncing.ErrCopied)}
		}
		offers[name] = offer
	}
	return offers, ctx.Err()
}

// moveMemory is makeMove for a folder of memory, which needs no gate.
func (mv *Mover) moveMemory(ctx context.Context, commit wire.Commit, move wire.Move) error {
	dir, err := mv.Memory().Dir(commit.Memory)
	if err != nil {
		return err
	}
	ledger := syncing.MemoryLedger(mv.Workspace, dir)
	position, unread := ledger.Position()
	if unread == nil && wire.Hash(position) != move.Was {
		return fmt.Errorf("another sync got there first, so the memory has %w", syncing.ErrOutdated)
	}
	landing, err := syncing.LandIn(mv.Workspace, dir, move, memory.Rules(commit.Memory))
	if err = cmp.Or(unread, err); err != nil {
		return err
	}
	cause := causeOfMove(commit)
	var write func() error
	if len(landing.Set.Steps()) > 0 {
		if err := mv.requireReceiving(); err != nil {
			return err
		}
		write = func() error { return mv.Planner.Write(ctx, landing.Set, cause) }
	}
	return ledger.Advance(position, landing.Position, cause.ID, write)
}
