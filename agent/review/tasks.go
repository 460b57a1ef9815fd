package review

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"hsync/agent/edit"
	"hsync/agent/inspect"
	"hsync/agent/reports"
	"hsync/checks"
	"hsync/checks/policy"
)

// Task is one plan's worth of decisions: all the repairs, all the waivers, or one component.
type Task struct {
	// Do is fix, waive, archive or restore.
	Do string `json:"do"`
	// Component is a KIND/NAME, for the last two.
	Component string `json:"component,omitempty"`
	// Hook says which hook is meant, as archiving one can rename another.
	Hook string `json:"hook,omitempty"`
}

func (t Task) is(other Task) bool {
	return t.Do == other.Do && cmp.Or(t.Hook, t.Component) == cmp.Or(other.Hook, other.Component)
}

// TaskPlan is a task as its command would plan it. The field that goes with the task is set.
type TaskPlan struct {
	*edit.Plan `json:"-"`
	Task       Task              `json:"task"`
	Fix        *edit.FixPlan     `json:"fix,omitempty"`
	Waive      *edit.WaivePlan   `json:"waive,omitempty"`
	Archive    *edit.ArchivePlan `json:"archive,omitempty"`
	Restore    *edit.Plan        `json:"restore,omitempty"`
}

// tasksOf puts the repairs first, as they are confirmed against the harness that they were planned on. A finding that
// has no mechanical repair is for a person or for Claude, and makes no task.
func tasksOf(decisions []Decision) []Task {
	tasks := []Task{}
	if slices.ContainsFunc(decisions, func(d Decision) bool { return d.Choice == ChooseFix && d.Finding != nil && d.Finding.Fixable }) {
		tasks = append(tasks, Task{Do: "fix"})
	}
	if slices.ContainsFunc(decisions, isWaiver) {
		tasks = append(tasks, Task{Do: "waive"})
	}
	for _, d := range decisions {
		if d.Choice == ChooseArchive && d.Component != nil {
			tasks = append(tasks, Task{Do: "archive", Component: d.Component.Ref(), Hook: d.Component.hook})
		}
	}
	return tasks
}

func isWaiver(d Decision) bool {
	return d.Choice == ChooseWaive && d.Finding != nil && d.Finding.Waivable
}

// PlanTask plans one of the tasks of some decisions, or a restore.
func (rv *Reviewer) PlanTask(ctx context.Context, task Task, decisions DecisionsReport) (TaskPlan, error) {
	if task.Do != "restore" && !slices.ContainsFunc(decisions.Tasks, task.is) {
		return TaskPlan{}, reports.Refusal(fmt.Sprintf("no decision calls for that: %.20s %.200s", task.Do, task.Component))
	}
	decisionOn := func(key string) Decision {
		if at := slices.IndexFunc(decisions.Decisions, func(d Decision) bool { return d.stored.key() == key }); at >= 0 {
			return decisions.Decisions[at]
		}
		return Decision{}
	}
	switch task.Do {
	case "fix":
		isPicked := func(r checks.Result) bool { return decisionOn("finding/"+r.Finding).Choice == ChooseFix }
		plan, err := rv.Fixer.PlanRepairs(ctx, inspect.RepairOptions{Wanted: isPicked, FollowsUp: true})
		if err == nil && len(plan.Rejected) > 0 {
			plan.RequireAll()
		}
		return TaskPlan{Plan: plan.Plan, Task: task, Fix: &plan}, err
	case "waive":
		plan, err := rv.planDecidedWaivers(decisions.Decisions)
		return TaskPlan{Plan: plan.Plan, Task: task, Waive: &plan}, err
	case "archive":
		plan, err := rv.planDecidedArchive(ctx, decisionOn(cmp.Or(task.Hook, "component/"+task.Component)))
		return TaskPlan{Plan: plan.Plan, Task: task, Archive: &plan}, err
	}
	plan, err := rv.Archive.PlanRestore(ctx, task.Component, false)
	return TaskPlan{Plan: plan, Task: task, Restore: plan}, err
}

// planDecidedArchive looks the component up afresh, as the review may be older than the last change.
func (rv *Reviewer) planDecidedArchive(ctx context.Context, d Decision) (edit.ArchivePlan, error) {
	inventory, err := rv.Workspace.Inventory(ctx)
	if err != nil {
		return edit.ArchivePlan{}, err
	}
	now := componentsOf(inventory, inspect.UsageReport{})
	at := slices.IndexFunc(now, func(c Component) bool { return c.Archivable && d.stored.isAbout(c) })
	if at < 0 {
		return edit.ArchivePlan{}, reports.Refusal(strings.TrimPrefix(d.Subject, "component/") + " has changed or gone since the decision to archive it")
	}
	plan, err := rv.Archive.PlanArchive(ctx, now[at].Ref(), d.Reason)
	if err == nil {
		rv.spend(plan.Plan, d)
	}
	return plan, err
}

func (rv *Reviewer) planDecidedWaivers(decisions []Decision) (plan edit.WaivePlan, err error) {
	var waivers []policy.Waiver
	decisions = slices.DeleteFunc(slices.Clone(decisions), func(d Decision) bool { return !isWaiver(d) })
	for _, d := range decisions {
		plan.Waived, waivers = append(plan.Waived, d.Finding.Result), append(waivers, edit.WaiverFor(d.Finding.Result, d.Reason, time.Time{}))
	}
	if plan.Plan, err = rv.Amender.PlanWaivers(waivers, "waive: decided in review"); err != nil {
		return plan, err
	}
	rv.spend(plan.Plan, decisions...)
	for _, result := range plan.Waived {
		if result.Severity == checks.Critical {
			plan.Warn("This waives a critical finding: %s in %s.", result.ID, result.Path)
		}
	}
	return plan, nil
}
