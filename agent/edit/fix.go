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
	// Rejected have a repair that did not clear them, caused a finding or changed a decision, and Remaining have none.
	Rejected  []checks.Result `json:"rejected"`
	Remaining []checks.Result `json:"remaining"`
	// Next says what to do about both.
	Next []NextStep `json:"next"`
	// Unverified lists earlier repairs that still wait for a host of their system.
	Unverified []Repair        `json:"unverified"`
	FailOn     checks.Severity `json:"failOn"`

	// seen has the findings that were mended and those that stay, wanted or not.
	seen []checks.Result
}

// Repair is a finding that was mended.
type Repair struct {
	checks.Result
	// UnverifiedOn lists the other systems it is for, until a host of each has passed it live.
	UnverifiedOn []facts.OS `json:"unverifiedOn,omitempty" cbor:"unverifiedOn,omitempty"`
}

// FixOptions choose the repairs. An id is a check's or a finding's.
type FixOptions struct {
	// ID and Path pick findings that the owner expects to be mended.
	ID, Path string
	// Only and Skip list ids.
	Only, Skip []string
	// Live replays the hooks' probes before and after.
	Live bool
}

func (o FixOptions) wants(result checks.Result) bool {
	names := func(id string) bool { return WaiveOptions{ID: id, Path: o.Path}.chooses(result) }
	return (o.ID == "" || names(o.ID)) && (len(o.Only) == 0 || slices.ContainsFunc(o.Only, names)) && !slices.ContainsFunc(o.Skip, names)
}

// PlanFix repairs what this host and the stock profiles show: in the workspace if one was named, and otherwise in the
// user harness.
func (f *Fixer) PlanFix(ctx context.Context, options FixOptions) (FixPlan, error) {
	followsUp := options.ID != "" && len(options.Only)+len(options.Skip) == 0
	plan, err := f.PlanRepairs(ctx, inspect.RepairOptions{Wanted: options.wants, FollowsUp: followsUp, Live: options.Live})
	if err != nil {
		return FixPlan{}, err
	}
	for _, id := range slices.Concat([]string{options.ID}, options.Only, options.Skip) {
		isCheck := slices.ContainsFunc(catalog.All(), func(check *checks.Check) bool { return check.ID == id })
		if id != "" && !isCheck && !slices.ContainsFunc(plan.seen, func(r checks.Result) bool { return r.ID == id || r.Finding == id }) {
			return FixPlan{}, fmt.Errorf("no check or open finding has the id %q: `hsync doctor --target all` shows them", id)
		}
	}
	if options.ID != "" {
		plan.RequireAll()
	}
	return plan, nil
}

// RequireAll is for an owner who has picked the findings, and so expects each to be mended.
func (p FixPlan) RequireAll() {
	if left := len(p.Rejected) + len(p.Remaining); left > 0 {
		p.fallShort("Not mended: %d of the %d findings that you picked.", left, left+len(p.Fixed))
	}
}

// PlanRepairs is PlanFix for the findings that a function picks.
func (f *Fixer) PlanRepairs(ctx context.Context, options inspect.RepairOptions) (FixPlan, error) {
	if err := f.State.RequireHarness(); err != nil {
		return FixPlan{}, err
	}
	f.Progress("Trying the repairs")
	defer f.Progress("")
	repairs, err := f.Inspector.Repair(ctx, options)
	if err != nil {
		return FixPlan{}, err
	}
	plan := f.fixPlan(repairs.Repairs, options.Wanted)
	left := slices.Concat(plan.Rejected, plan.Remaining)
	slices.SortStableFunc(left, checks.WorstFirst(plan.FailOn))
	plan.Next = f.nextSteps(left, repairs.Exams)
	if len(repairs.Unreplayed) > 0 {
		plan.Warn("Not replayed, as they could not be run here: %s.", strings.Join(repairs.Unreplayed, ", "))
	}
	if !plan.Empty() {
		plan.After = func(ctx context.Context) error { return f.confirmFix(ctx, plan, repairs.Repairs) }
	}
	return plan, nil
}

func (f *Fixer) fixPlan(repairs change.Repairs, wanted func(checks.Result) bool) FixPlan {
	plan := FixPlan{
		Plan:  f.NewPlan(repairs.Set, "fix "+strings.Join(slices.Sorted(maps.Keys(change.Census(repairs.Fixed))), ", ")),
		Fixed: []Repair{}, Rejected: []checks.Result{}, Remaining: []checks.Result{}, FailOn: f.State.Policy.Lenient().FailOn,
		seen: slices.Concat(repairs.Open, repairs.Fixed),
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
		return slices.ContainsFunc(plan.seen, func(r checks.Result) bool { return r.Finding == earlier.Finding })
	}))
	return plan
}

// confirmFix runs the doctor on the files as they now lie, and takes the repairs back if it finds more than was planned.
func (f *Fixer) confirmFix(ctx context.Context, plan FixPlan, repairs change.Repairs) error {
	f.Progress("Confirming the repairs")
	defer f.Progress("")
	open, err := f.Inspector.OpenResults(ctx, workspace.ViewOf(change.NewSet(repairs.Set.Root).FS(), f.State.Project))
	if err != nil {
		return err
	}
	if surplus := change.Surplus(open, change.Census(repairs.Open)); len(surplus) > 0 {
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
