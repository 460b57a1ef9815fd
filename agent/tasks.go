package agent

import (
	"context"
	"fmt"
	"slices"
	"time"

	"hsync/checks"
	"hsync/checks/policy"
)

// Task is one plan's worth of decisions: all the repairs, all the waivers, or one component.
type Task struct {
	// Do is fix, waive, archive or restore.
	Do string `json:"do"`
	// Component is a KIND/NAME, for the last two.
	Component string `json:"component,omitempty"`
}

// TaskPlan is a task as its command would plan it. The field that goes with the task is set.
type TaskPlan struct {
	*Plan   `json:"-"`
	Task    Task         `json:"task"`
	Fix     *FixPlan     `json:"fix,omitempty"`
	Waive   *WaivePlan   `json:"waive,omitempty"`
	Archive *ArchivePlan `json:"archive,omitempty"`
	Restore *Plan        `json:"restore,omitempty"`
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
			tasks = append(tasks, Task{Do: "archive", Component: d.Component.ref()})
		}
	}
	return tasks
}

func isWaiver(d Decision) bool {
	return d.Choice == ChooseWaive && d.Finding != nil && d.Finding.Waivable
}

// PlanTask plans one of the tasks of some decisions, or a restore.
func (h *Host) PlanTask(ctx context.Context, task Task, decisions DecisionsReport) (TaskPlan, error) {
	if task.Do != "restore" && !slices.Contains(decisions.Tasks, task) {
		return TaskPlan{}, refusal(fmt.Sprintf("no decision calls for that: %.20s %.200s", task.Do, task.Component))
	}
	decisionOn := func(subject string) Decision {
		if at := slices.IndexFunc(decisions.Decisions, func(d Decision) bool { return d.Subject == subject }); at >= 0 {
			return decisions.Decisions[at]
		}
		return Decision{}
	}
	switch task.Do {
	case "fix":
		plan, err := h.planRepairs(ctx, func(r checks.Result) bool { return decisionOn("finding/"+r.Finding).Choice == ChooseFix })
		return TaskPlan{Plan: plan.Plan, Task: task, Fix: &plan}, err
	case "waive":
		plan, err := h.planDecidedWaivers(decisions.Decisions)
		return TaskPlan{Plan: plan.Plan, Task: task, Waive: &plan}, err
	case "archive":
		plan, err := h.PlanArchive(ctx, task.Component, decisionOn("component/"+task.Component).Reason)
		return TaskPlan{Plan: plan.Plan, Task: task, Archive: &plan}, err
	}
	plan, err := h.PlanRestore(ctx, task.Component, false)
	return TaskPlan{Plan: plan, Task: task, Restore: plan}, err
}

func (h *Host) planDecidedWaivers(decisions []Decision) (plan WaivePlan, err error) {
	var waivers []policy.Waiver
	for _, d := range decisions {
		if isWaiver(d) {
			plan.Waived, waivers = append(plan.Waived, d.Finding.Result), append(waivers, waiverFor(d.Finding.Result, d.Reason, time.Time{}))
		}
	}
	if plan.Plan, err = h.planWaivers(waivers, "waive: decided in review"); err != nil {
		return plan, err
	}
	for _, result := range plan.Waived {
		if result.Severity == checks.Critical {
			plan.warn("This waives a critical finding: %s in %s.", result.ID, result.Path)
		}
	}
	return plan, nil
}
