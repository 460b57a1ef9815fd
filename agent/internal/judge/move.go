package judge

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"hsync/agent/internal/syncing"
	"hsync/agent/internal/wire"
	"hsync/agent/internal/workspace"
	"hsync/checks"
	"hsync/checks/policy"
	"hsync/internal/realpath"
	"hsync/snapshots"
)

// arrives is the tree that a change would leave on this host: its own move's, or with none the change's.
func (j Judge) arrives(change *wire.Change) snapshots.ID {
	if move, mine := change.Moves[j.State.Member.Self().ID]; mine {
		return move.To
	}
	return change.Tree
}

// inPlace reports whether a change would leave this host with the files that it has. An offered tree also says what is
// private, so its id is not that of a capture.
func (j Judge) inPlace(change *wire.Change, own snapshots.ID) bool {
	if move, mine := change.Moves[j.State.Member.Self().ID]; mine {
		return move.Idle()
	}
	return change.Tree == own
}

// own captures this host's harness, and lists what the proposal needs that the store then lacks.
func (j Judge) own(proposal wire.Proposal, rules *policy.Policy) (workspace.Capture, []snapshots.ID, error) {
	// This host's own content must be in the store first, so that none of it is asked for. An agent has seen to that.
	if _, watched := j.Workspace.LastRecorded(); watched {
		if need := j.Lacking(rules, proposal.Change, proposal.Base); len(need) > 0 {
			return workspace.Capture{}, need, nil
		}
	}
	capture := j.Workspace.Capture
	if proposal.Watched {
		capture = j.Workspace.CaptureWatched
	}
	captured, err := capture(rules, j.State.Objects)
	if err != nil {
		return captured, nil, err
	}
	return captured, j.Lacking(rules, proposal.Change, proposal.Base), nil
}

// moveIn is this host's part in a sync. Any other change, and a sync that it has no part in, leaves it what it has.
func (j Judge) moveIn(change *wire.Change) wire.Move {
	if change == nil {
		return wire.Move{}
	}
	return change.Moves[j.State.Member.Self().ID]
}

// viewAfter is the harness after a move.
func (t trial) viewAfter(landing *syncing.Landing) workspace.View {
	view, steps := workspace.View{User: landing.Set.FS()}, landing.Set.Steps()
	// Removing a link or changing a spelling moves files that no step names.
	if len(landing.Set.Misspelt()) == 0 && !slices.ContainsFunc(steps, func(step snapshots.Step) bool { return step.Old.IsLink() }) {
		view.Files = t.landing.own.FilesAfter(steps...)
	}
	return view
}

// obstacles fails if this host's disk would not take its move. No waiver makes a disk hold a name.
func (t trial) obstacles(change *wire.Change, results []checks.Result) error {
	if move := t.moveIn(change); move.Idle() {
		return nil
	}
	landing, err := t.move()
	if err != nil {
		return err
	}
	results = slices.DeleteFunc(slices.Clone(results), func(r checks.Result) bool {
		return r.ID != "name.refused" && r.ID != "name.clash" || r.Status != checks.Fail
	})
	var refusals wire.Refusals
	for _, step := range landing.Set.Steps() {
		unfit := func(r checks.Result) bool {
			return realpath.InFolder(step.Path, r.Path) || slices.Contains(r.Related, step.Path)
		}
		if step.Old.IsZero() && slices.ContainsFunc(results, unfit) {
			refusals = append(refusals, wire.Refusal{Path: step.Path, Why: "it cannot hold a file named " + step.Path})
		}
	}
	return cmp.Or(refusals.Err(), landing.Obstacles())
}

// Rejudge judges a sync once more on this host alone, and fails unless it may land.
func (j Judge) Rejudge(ctx context.Context, commit wire.Commit) error {
	accepted, _, err := j.State.Policy.InForce()
	if err != nil {
		return err
	}
	roster := j.State.Member.Roster()
	proposal := wire.Proposal{Roster: roster.ID(), Policy: accepted.ID(), Change: &commit.Change, Compare: commit.NoWorse, NoWorse: commit.NoWorse, AllowWeaker: commit.AllowWeaker}
	answer, err := j.answer(ctx, proposal, nil, nil)
	if err != nil || answer.Verdict == nil {
		return errors.Join(errors.New("the sync could not be judged again"), err, answer.Refusals.Err())
	}
	verdict, err := Admit(roster, j.State.Member.Self().ID, *answer.Verdict, proposal.Question())
	if added := slices.DeleteFunc(Failures(verdict.Results, verdict.FailOn), func(finding string) bool {
		return slices.Contains(verdict.Existing, finding)
	}); len(added) > 0 {
		return errors.New("the sync no longer passes here: `hsync sync` shows why")
	}
	if err != nil || verdict.Guards.IsZero() {
		return err
	}
	return j.Guards().Pass(ctx, verdict.Guards)
}
