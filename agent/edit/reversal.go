package edit

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"hsync/agent/internal/archives"
	"hsync/agent/internal/change"
	"hsync/agent/internal/history"
	"hsync/agent/reports"
	"hsync/checks/policy"
	"hsync/snapshots"
)

// planReversal takes back some changes to one folder, the latest first.
func (h *History) planReversal(folder string, changes []undoing) (*Plan, error) {
	set, purpose := change.NewSet(folder), history.Purpose{Undo: true}
	changes, spared := h.sparePolicy(changes)
	for _, c := range changes {
		effects, err := h.reversedEffects(c.Plan)
		if err = cmp.Or(err, h.reverse(set, c)); err != nil {
			return nil, err
		}
		purpose.Effects = purpose.Effects.Then(effects)
		if c.Kind != "" {
			purpose.Undoes = append(purpose.Undoes, c.Key())
		}
	}
	if len(purpose.Effects.Policy) == 0 && folder == h.State.HarnessDir {
		purpose.Effects.Policy = h.policyFollowing(set)
	}
	plan := h.NewPlan(set, "undo "+changes[0].ID.Short()+": "+messagesOf(changes))
	plan.Purpose = purpose
	if spared {
		plan.Warn(policyKept)
	}
	return plan, nil
}

func (h *History) reversedEffects(plan *history.Plan) (history.Effects, error) {
	switch {
	case plan == nil:
		return history.Effects{}, nil
	case plan.Archive == nil:
		return plan.Effects.Reversed(h.Records)
	}
	standing, err := h.Records.Standing(archives.Kind)
	entry, found := standing[plan.Archive.Component]
	var body archives.Body
	if err != nil || !found {
		return history.Effects{}, err
	}
	if err := entry.Decode(&body); err != nil {
		return history.Effects{}, err
	}
	local, err := archives.LocalOf(h.Records, entry)
	body.Restored = !plan.Archive.Restored
	return Listing(entry, body, local), err
}

func (h *History) reverse(set *change.Set, entry undoing) error {
	wasAbsent := func(string) bool { return true }
	if entry.Plan == nil && !entry.Parent.IsZero() {
		var err error
		if wasAbsent, err = h.absenceIn(entry.Parent); err != nil {
			return err
		}
	}
	for _, step := range entry.steps {
		if _, err := set.Now(step); err != nil {
			return err
		}
		// A later plan of the same command has been taken back already.
		file, err := set.Read(step.Path)
		switch now := file.Exact(); {
		case err != nil:
			return err
		case now.ID != step.New.ID && now.ID != step.Old.ID:
			return reports.Refusal(fmt.Sprintf("%s has changed since %q, so nothing was undone: `hsync restore --snapshot ID %[1]s` brings back an earlier version", step.Path, entry.Message))
		case step.Old.IsZero() && !wasAbsent(step.Path):
			continue
		}
		if entry.madePrivate(step) {
			set.MayOpen(step.Path)
		}
		if err := h.putStored(set, step.Path, step.Old); err != nil {
			return err
		}
	}
	if entry.Plan != nil {
		return nil
	}
	files, err := h.Workspace.ExactFiles()
	set.SpareLinked(files.Paths())
	return err
}

// policyFollowing puts an earlier hsync.toml in force along with its return, unless that would let more through.
func (h *History) policyFollowing(set *change.Set) []history.PolicyChange {
	accepted, inForce, err := h.State.Policy.InForce()
	before, after := set.Sides(policy.FileName)
	changed := slices.ContainsFunc(set.Steps(), func(step snapshots.Step) bool { return step.Path == policy.FileName })
	if paired, _ := h.State.Member.Paired(); !paired || err != nil || !changed || !bytes.Equal(before.Bytes(), accepted.Text) {
		return nil
	}
	if earlier, err := policy.Parse(after.Bytes()); err != nil || len(policy.Loosens(inForce, earlier)) > 0 || !h.State.Policy.MayLift(accepted.Text, after.Bytes()) {
		return nil
	}
	return []history.PolicyChange{{Before: accepted.Text, After: after.Bytes()}}
}
