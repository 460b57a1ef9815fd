package edit

import (
	"bytes"
	"cmp"

	"hsync/agent/inspect"
	"hsync/agent/internal/change"
	"hsync/agent/internal/history"
	"hsync/checks/policy"
)

// Amender changes the policy: its waivers, its shares, and what belongs where.
type Amender struct {
	*Planner
	Comparer *inspect.Comparer
}

// planAmendment edits hsync.toml, and apart from that the policy in force, if there is one yet. The file may hold
// edits that were never accepted.
func (a *Amender) planAmendment(why string, amend func(text []byte) ([]byte, error)) (*Plan, error) {
	set := change.NewSet(a.State.HarnessDir)
	_, originalErr := set.Original(policy.FileName)
	working, workingErr := a.State.Policy.WorkingText()
	if err := cmp.Or(originalErr, workingErr); err != nil {
		return nil, err
	}
	amended, err := amend(working)
	if err == nil && !bytes.Equal(amended, working) {
		err = set.Put(policy.FileName, &change.File{Data: amended})
	}
	if err != nil {
		return nil, err
	}
	plan := a.NewPlan(set, why)
	if paired, err := a.State.Member.Paired(); !paired {
		return plan, err
	}
	accepted, _, err := a.State.Policy.InForce()
	if err != nil {
		return nil, err
	}
	amended, err = amend(accepted.Text)
	if !bytes.Equal(amended, accepted.Text) {
		plan.Purpose.Effects.Policy = []history.PolicyChange{{Before: accepted.Text, After: amended}}
	}
	return plan, err
}
