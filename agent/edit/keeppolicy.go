package edit

import (
	"bytes"
	"slices"

	"hsync/agent/internal/change"
	"hsync/checks/policy"
	"hsync/snapshots"
)

// Taking back a sync, or all files to an earlier day, is no word on what may travel.

const policyKept = "hsync.toml keeps the policy in force, as its earlier version would let more travel. `hsync only` changes where something belongs."

// widens reports whether more would travel under a text than under the policy in force.
func (h *History) widens(text []byte) bool {
	accepted, inForce, err := h.State.Policy.InForce()
	if paired, _ := h.State.Member.Paired(); !paired || err != nil || len(accepted.History) == 0 {
		return false
	}
	earlier, err := policy.Parse(text)
	return err == nil && policy.Widens(inForce, earlier)
}

// sparePolicy takes out of the syncs among some changes the step whose reversal would widen the policy.
func (h *History) sparePolicy(changes []undoing) (rest []undoing, spared bool) {
	widens := func(step snapshots.Step) bool {
		if step.Path != policy.FileName {
			return false
		}
		earlier, err := change.Stored(h.State.Objects, step.Old)
		return err == nil && h.widens(earlier.Bytes())
	}
	for _, c := range changes {
		if isSync := c.PlanLost || c.Plan != nil && c.Plan.Sync; isSync && slices.ContainsFunc(c.steps, widens) {
			c.steps, spared = slices.DeleteFunc(slices.Clone(c.steps), widens), true
		}
		rest = append(rest, c)
	}
	return rest, spared
}

// keepPolicy has a restore write the policy in force in the place of a wider one.
func (h *History) keepPolicy(set *change.Set) (kept bool, err error) {
	before, after := set.Sides(policy.FileName)
	changed := slices.ContainsFunc(set.Steps(), func(step snapshots.Step) bool { return step.Path == policy.FileName })
	if !changed || bytes.Equal(before.Bytes(), after.Bytes()) || !h.widens(after.Bytes()) {
		return false, nil
	}
	accepted, _, err := h.State.Policy.InForce()
	if err != nil {
		return false, err
	}
	return true, set.Put(policy.FileName, &change.File{Data: accepted.Text})
}
