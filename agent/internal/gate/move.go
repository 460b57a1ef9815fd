package gate

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"

	"hsync/agent/internal/local"
	"hsync/agent/internal/syncing"
	"hsync/agent/internal/wire"
	"hsync/checks/harness"
	"hsync/checks/policy"
	"hsync/diffing"
	"hsync/snapshots"
	"hsync/snapshots/store"
)

// arrives is the tree that a change would leave on this host: its own move's, or with none the change's.
func (h Host) arrives(change *wire.Change) snapshots.ID {
	if move, mine := change.Moves[h.Fleet.Self().ID]; mine {
		return move.To
	}
	return change.Tree
}

// own captures this host's harness, and lists what the proposal needs that the store then lacks. For a small move,
// the look that its offer came from will do.
func (h Host) own(proposal wire.Proposal, rules *policy.Policy, objects *store.Store) (local.Capture, []snapshots.ID, error) {
	change := proposal.Change
	if last, fresh := h.Machine.LastRecorded(); fresh && change != nil && change.Moves[h.Fleet.Self().ID].From == last.ID {
		if need := h.lacking(objects, change, proposal.Base); len(need) > 0 || h.small(change) {
			return last.Capture, need, nil
		}
	}
	// Capturing first puts this host's own content in the store, so that none of it is asked for.
	captured, err := h.Machine.Capture(rules, objects)
	if err != nil {
		return captured, nil, err
	}
	return captured, h.lacking(objects, change, proposal.Base), nil
}

// small reports a move that only writes skills' Markdown. Anything that a hook could miss is judged from the disk,
// since a watcher does not see what happens behind a link or in an installed package.
func (h Host) small(change *wire.Change) bool {
	move := change.Moves[h.Fleet.Self().ID]
	from, fromErr := h.Machine.Tree(move.From)
	to, toErr := h.Machine.Tree(move.To)
	return fromErr == nil && toErr == nil && !slices.ContainsFunc(diffing.Compare(from, to), func(c diffing.Change) bool {
		return c.Kind != diffing.Unknown && (c.Kind == diffing.Removed || harness.SkillFolder(c.Path) == "" || path.Ext(c.Path) != ".md")
	})
}

// moved is the harness after this host's move. A host that has no part in a sync keeps what it has.
func (t trial) moved(change *wire.Change) (local.View, error) {
	landing, err := syncing.Land(t.Machine, change.Moves[t.Fleet.Self().ID], t.rules)
	if err != nil {
		return local.View{}, err
	}
	view := local.View{User: landing.Set.FS()}
	if t.small(change) {
		view.Holds = maps.Clone(t.landing.own.Exact)
		for _, step := range landing.Set.Steps() {
			view.Holds[step.Path] = step.New
		}
	}
	return view, nil
}

// Rejudge judges a sync once more on this host alone, and fails unless it may land.
func (h Host) Rejudge(ctx context.Context, change *wire.Change, noWorse bool) error {
	accepted, _, err := h.Machine.InForce()
	if err != nil {
		return err
	}
	roster := h.Fleet.Roster()
	proposal := wire.Proposal{Roster: roster.ID(), Policy: accepted.ID(), Change: change, Compare: noWorse}
	answer, err := h.answer(ctx, proposal, nil, nil)
	if err != nil || answer.Verdict == nil {
		return errors.Join(errors.New("the sync could not be judged again"), err)
	}
	verdict, err := Admit(roster, h.Fleet.Self().ID, *answer.Verdict, proposal.Question())
	if added := slices.DeleteFunc(Failures(verdict.Results, verdict.FailOn), func(finding string) bool {
		return slices.Contains(verdict.Existing, finding)
	}); len(added) > 0 {
		return errors.New("the sync no longer passes here: `hsync sync` shows why")
	}
	return err
}
