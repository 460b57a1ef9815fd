package edit

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hsync/agent/internal/change"
	"hsync/agent/internal/history"
	"hsync/agent/reports"
	"hsync/internal/realpath"
	"hsync/snapshots"
)

// UndoPlan takes back one command, or one entry of the log.
type UndoPlan struct {
	*Plan
	// Undoes has the message of each change.
	Undoes string `json:"undoes"`
}

// undoing is a change to take back.
type undoing struct {
	history.Entry
	steps snapshots.Plan
}

// madePrivate reports a step by which hsync itself closed a file. Only undoing that opens a private file up again.
func (c undoing) madePrivate(step snapshots.Step) bool {
	return c.Plan != nil && snapshots.IsPrivate(step.New.Mode) && !snapshots.IsPrivate(step.Old.Mode)
}

// PlanUndo takes back the command or the entry of the log with this id, or with none the latest command or edit that still stands.
func (h *History) PlanUndo(id string) (UndoPlan, error) {
	changes, err := h.toUndo(id)
	if err != nil {
		return UndoPlan{}, err
	}
	// The journal takes one folder at a time.
	var folders []string
	inFolder := map[string][]undoing{}
	for _, c := range changes {
		folder := h.folderOf(c.Entry)
		if inFolder[folder] == nil {
			folders = append(folders, folder)
		}
		inFolder[folder] = append(inFolder[folder], c)
	}
	var plans []*Plan
	for _, folder := range folders {
		plan, err := h.planReversal(folder, inFolder[folder])
		if err != nil {
			return UndoPlan{}, err
		}
		if len(folders) > 1 {
			h.nameFromHarness(plan)
		}
		plans = append(plans, plan)
	}
	whole := joinPlans(plans)
	if whole.Purpose.Effects.None() && len(whole.Changes) == 0 && len(plans) == 1 && !slices.Contains(whole.Warnings, policyKept) {
		explainIdleUndo(whole, changes)
	}
	return UndoPlan{Plan: whole, Undoes: messagesOf(changes)}, nil
}

// explainIdleUndo is for an undo that has nothing to do on this host.
func explainIdleUndo(plan *Plan, changes []undoing) {
	if slices.ContainsFunc(changes, func(c undoing) bool { return c.Kind != history.Change || len(c.steps) > 0 }) {
		plan.Purpose.Undoes = nil
		return
	}
	plan.fallShort("That changed no file here, and the other hosts have taken it already. On a host whose files it changed, `hsync undo` brings them back.")
}

func messagesOf(changes []undoing) string {
	var messages []string
	for _, c := range slices.Backward(changes) {
		messages = append(messages, c.Message)
	}
	return strings.Join(messages, "; ")
}

// folderOf is where an entry's files lie. A snapshot may follow a plan for another folder, as of memory.
func (h *History) folderOf(entry history.Entry) string {
	if entry.Plan == nil {
		return h.State.HarnessDir
	}
	harness, _ := realpath.Of(h.State.HarnessDir) // One that is gone has no other name.
	if entry.Plan.Root == harness {
		return h.State.HarnessDir
	}
	if _, err := os.Stat(entry.Plan.Root); err != nil && entry.Folder == "" {
		return h.State.HarnessDir // The home folder has moved.
	}
	return entry.Plan.Root
}

// nameFromHarness shows a plan's files by their paths in the harness, or in full, so that two folders can be told apart.
func (h *History) nameFromHarness(plan *Plan) {
	for i, changed := range plan.Changes {
		full := filepath.Join(plan.set.Root, changed.Path)
		inside, _ := h.State.InHarness(full)
		plan.Changes[i].Path = cmp.Or(inside, full)
	}
}

// joinPlans has the first plan apply the others after itself, and show their changes.
func joinPlans(plans []*Plan) *Plan {
	first, rest := plans[0], plans[1:]
	if len(rest) == 0 {
		return first
	}
	for _, plan := range rest {
		first.Changes = append(first.Changes, plan.Changes...)
		first.Warnings, plan.Warnings = append(first.Warnings, plan.Warnings...), nil
	}
	first.After = func(ctx context.Context) error {
		for _, plan := range rest {
			if err := plan.Apply(ctx); err != nil {
				return err
			}
			first.Warnings, first.Unfinished = append(first.Warnings, plan.Warnings...), first.Unfinished || plan.Unfinished
		}
		return nil
	}
	return first
}

// toUndo lists the changes to take back, the latest first.
func (h *History) toUndo(id string) ([]undoing, error) {
	log, err := h.Entries()
	if err != nil {
		return nil, err
	}
	if len(log.OfCommand(id)) > 0 {
		if standing := log.Standing().OfCommand(id); len(standing) > 0 {
			return h.withSteps(standing...)
		}
		return nil, reports.Refusal("that command has been undone already")
	}
	if id != "" {
		entry, err := h.findEntry(id)
		if err != nil {
			return nil, err
		}
		if entry.Kind == history.Undo {
			return h.withSteps(log.Command(entry)...)
		}
		return h.withSteps(entry)
	}
	// Edits that no snapshot has yet are the latest change, unless the owner has just run a command of hsync's.
	if len(log) > 0 && log[0].Plan == nil {
		steps, err := h.unrecorded(log[0])
		edits := undoing{history.Entry{ID: log[0].ID, Message: "the edits since this snapshot", Parent: log[0].ID}, steps}
		if err != nil || h.stillStands(edits) {
			return []undoing{edits}, err
		}
	}
	standing := log.Standing()
	for _, entry := range standing {
		if entry.Kind == history.Undo {
			continue
		}
		changes, err := h.withSteps(standing.Command(entry)...)
		if err != nil || slices.ContainsFunc(changes, h.stillStands) {
			return changes, cmp.Or(err, h.requireNoLostChange(entry))
		}
	}
	return nil, reports.Refusal("there is no change to undo")
}

func (h *History) withSteps(entries ...history.Entry) ([]undoing, error) {
	var changes []undoing
	for _, entry := range entries {
		steps, err := h.StepsOf(entry)
		if err != nil {
			return nil, err
		}
		changes = append(changes, undoing{entry, steps})
	}
	return changes, nil
}

// requireNoLostChange keeps an earlier change from being undone in the place of one whose record is damaged.
func (h *History) requireNoLostChange(latest history.Entry) error {
	lost, err := h.State.Objects.LostPlanSince(latest.Time)
	if lost || latest.PlanLost {
		return reports.Refusal("the record of a change is damaged, so hsync cannot tell which was the latest: pick one from `hsync log` and run `hsync undo ID`")
	}
	return err
}

// stillStands reports whether any of a change has not been taken back by some other means.
func (h *History) stillStands(c undoing) bool {
	if c.Plan != nil && len(c.steps) == 0 {
		return true
	}
	disk := change.NewSet(h.folderOf(c.Entry))
	return slices.ContainsFunc(c.steps, func(step snapshots.Step) bool {
		now, err := disk.Now(step)
		if !c.madePrivate(step) {
			step.Old = step.Old.WithPrivacy(now.Privacy())
		}
		return err != nil || !now.Same(step.Old)
	})
}

func (h *History) unrecorded(head history.Entry) (snapshots.Plan, error) {
	now, err := h.Workspace.ExactFiles()
	if err != nil {
		return nil, err
	}
	recorded, err := h.State.Objects.Exact(head.ID)
	return recorded.StepsTo(now), err
}
