package edit

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"

	"hsync/agent/gate"
	"hsync/agent/inspect"
	"hsync/agent/internal/change"
	"hsync/agent/internal/history"
	"hsync/agent/internal/state"
	"hsync/agent/internal/workspace"
	"hsync/agent/reports"
	"hsync/checks"
	"hsync/checks/catalog"
	"hsync/checks/facts"
	"hsync/checks/harness"
)

// Fixer repairs findings.
type Fixer struct {
	*Planner
	Progress  reports.Progress
	Inspector *inspect.Inspector
}

// FixPlan is the mechanical repairs that the doctor confirms.
type FixPlan struct {
	*Plan
	Fixed []Repair `json:"fixed"`
	// Rejected have a repair that did not clear them or that added a finding, and Remaining have none.
	Rejected  []checks.Result `json:"rejected"`
	Remaining []checks.Result `json:"remaining"`
	// Unverified lists earlier repairs that still wait for a host of their system.
	Unverified []Repair        `json:"unverified"`
	FailOn     checks.Severity `json:"failOn"`
}

// Repair is a finding that was mended.
type Repair struct {
	checks.Result
	// UnverifiedOn lists the other systems it is for, until a host of each has passed it live.
	UnverifiedOn []facts.OS `json:"unverifiedOn,omitempty" cbor:"unverifiedOn,omitempty"`
}

// PlanFix repairs what this host and the stock profiles show: in the workspace if one was named, and otherwise in the
// user harness. id, a check's or a finding's, and path narrow it down.
func (f *Fixer) PlanFix(ctx context.Context, id, path string) (FixPlan, error) {
	choice := WaiveOptions{ID: id, Path: path}
	plan, err := f.PlanRepairs(ctx, func(result checks.Result) bool { return id == "" || choice.chooses(result) })
	known := slices.ContainsFunc(catalog.All(), func(check *checks.Check) bool { return check.ID == id })
	if err == nil && id != "" && !known && len(plan.Fixed)+len(plan.Rejected)+len(plan.Remaining) == 0 {
		return FixPlan{}, fmt.Errorf("no check or open finding has the id %q: `hsync doctor --target all` shows them", id)
	}
	if err == nil && id != "" {
		plan.RequireAll()
	}
	return plan, err
}

// RequireAll is for an owner who has picked the findings, and so expects each to be mended.
func (p FixPlan) RequireAll() {
	if left := len(p.Rejected) + len(p.Remaining); left > 0 {
		p.fallShort("Not mended: %d of the %d findings that you picked.", left, left+len(p.Fixed))
	}
}

// PlanRepairs is PlanFix for the findings that a function picks.
func (f *Fixer) PlanRepairs(ctx context.Context, wanted func(checks.Result) bool) (FixPlan, error) {
	set, fixer := change.NewSet(f.State.HarnessDir), change.Fixer{Root: harness.UserRoot, Wanted: wanted}
	if f.State.Project != "" {
		set, fixer.Root = change.NewSet(f.State.Project), harness.ProjectRoot
	}
	fixer.Judge = func(set *change.Set) (change.Judgement, error) {
		return f.Inspector.Judge(ctx, workspace.ViewOf(set.FS(), f.State.Project))
	}
	if err := f.State.RequireHarness(); err != nil {
		return FixPlan{}, err
	}
	f.Progress("Trying the repairs")
	defer f.Progress("")
	repairs, err := fixer.Run(set)
	if err != nil {
		return FixPlan{}, err
	}
	plan := f.fixPlan(repairs, fixer.Wanted)
	if !plan.Empty() {
		plan.After = func(ctx context.Context) error { return f.confirmFix(ctx, plan, repairs, fixer) }
	}
	return plan, nil
}

func (f *Fixer) fixPlan(repairs change.Repairs, wanted func(checks.Result) bool) FixPlan {
	plan := FixPlan{
		Plan:  f.NewPlan(repairs.Set, "fix "+strings.Join(slices.Sorted(maps.Keys(change.Census(repairs.Fixed))), ", ")),
		Fixed: []Repair{}, Rejected: []checks.Result{}, Remaining: []checks.Result{}, FailOn: f.State.Policy.Lenient().FailOn,
	}
	for _, result := range repairs.Fixed {
		elsewhere := slices.DeleteFunc(slices.Clone(result.OS), func(system facts.OS) bool { return system == facts.OS(runtime.GOOS) })
		plan.Fixed = append(plan.Fixed, Repair{Result: result, UnverifiedOn: elsewhere})
	}
	for _, result := range repairs.Open {
		if why, refused := repairs.Refused[result.Finding]; refused {
			result.Hint += " " + why
			plan.Rejected = append(plan.Rejected, result)
		} else if wanted(result) {
			plan.Remaining = append(plan.Remaining, result)
		}
	}
	slices.SortStableFunc(plan.Remaining, checks.WorstFirst(plan.FailOn))
	// A repair whose finding is back has been undone.
	plan.Unverified = reports.OrEmpty(slices.DeleteFunc(f.unverified(), func(earlier Repair) bool {
		return slices.ContainsFunc(slices.Concat(repairs.Open, repairs.Fixed), func(r checks.Result) bool { return r.Finding == earlier.Finding })
	}))
	return plan
}

// confirmFix runs the doctor on the files as they now lie, and takes the repairs back if it finds more than was planned.
func (f *Fixer) confirmFix(ctx context.Context, plan FixPlan, repairs change.Repairs, fixer change.Fixer) error {
	f.Progress("Confirming the repairs")
	defer f.Progress("")
	now, err := fixer.Judge(change.NewSet(repairs.Set.Root))
	if err != nil {
		return err
	}
	if surplus := change.Surplus(now.Open, change.Census(repairs.Open)); len(surplus) > 0 {
		plan.Applied = false
		declined := reports.Refusal(fmt.Sprintf("the repairs were rolled back, as the doctor then found %s in %s", surplus[0].ID, surplus[0].Path))
		rollback := history.Purpose{Command: CommandIn(ctx), Undo: true, Undoes: []string{plan.applied.ID}}
		return errors.Join(declined, f.Write(ctx, repairs.Set.Reversed(), rollback.Cause("undo of a repair that did not hold")))
	}
	return f.keepUnverified(slices.Concat(plan.Unverified, plan.Fixed))
}

func (f *Fixer) unverified() []Repair {
	repairs, _ := state.Load[[]Repair](f.State.Path(state.Unverified)) // It is only a reminder.
	return repairs
}

func (f *Fixer) keepUnverified(repairs []Repair) error {
	return state.Save(f.State.Path(state.Unverified), slices.DeleteFunc(repairs, func(r Repair) bool { return len(r.UnverifiedOn) == 0 }))
}

// VerifyRepairs notes that a real host has run this host's harness live, and no longer has these findings.
func (f *Fixer) VerifyRepairs(verdict gate.Verdict) error {
	repairs := f.unverified()
	if len(repairs) == 0 {
		return nil
	}
	for i, repair := range repairs {
		if !slices.ContainsFunc(verdict.Results, func(r checks.Result) bool { return r.Finding == repair.Finding }) {
			repairs[i].UnverifiedOn = slices.DeleteFunc(repair.UnverifiedOn, func(system facts.OS) bool { return system == verdict.OS })
		}
	}
	return f.keepUnverified(repairs)
}
