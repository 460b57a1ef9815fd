package workspace

import (
	"context"
	"slices"
	"time"

	"hsync/checks"
	"hsync/checks/policy"
)

// FailuresAdded gives what would newly turn this host red if .claude.json were clientState. It runs no hook and no server.
func (w *Workspace) FailuresAdded(ctx context.Context, rules *policy.Policy, clientState []byte) ([]checks.Result, error) {
	after, err := w.failures(ctx, rules, View{ClientState: clientState})
	if err != nil || len(after) == 0 {
		return nil, err
	}
	before, err := w.failures(ctx, rules, View{})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(after, func(failure checks.Result) bool {
		// A check that did not finish could hide anything.
		return failure.ID != checks.Crashed.ID && slices.ContainsFunc(before, func(old checks.Result) bool { return old.Finding == failure.Finding })
	}), nil
}

func (w *Workspace) failures(ctx context.Context, rules *policy.Policy, view View) ([]checks.Result, error) {
	doctor, err := w.Doctor(view)
	if err != nil {
		return nil, err
	}
	exam := doctor.Host(ctx)
	results := rules.Apply(exam.Results, w.State.Member.Name(), exam.Facts.OS, time.Now())
	return slices.DeleteFunc(results, func(result checks.Result) bool { return !result.Blocks(rules.FailOn) }), nil
}
