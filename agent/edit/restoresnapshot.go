package edit

import (
	"cmp"
	"fmt"
	"strings"

	"hsync/agent/internal/change"
	"hsync/agent/reports"
	"hsync/checks/policy"
	"hsync/internal/realpath"
	"hsync/snapshots"
)

// PlanRestoreSnapshot brings back the exact files of a snapshot, or only those at or below path.
func (h *History) PlanRestoreSnapshot(id, path string) (*Plan, error) {
	entry, err := h.findEntry(id)
	if err != nil {
		return nil, err
	}
	if entry.Folder != "" {
		return nil, fmt.Errorf("%s is a change and not a snapshot: `hsync undo %[1]s` takes it back", entry.ID.Short())
	}
	wasAbsent, absenceErr := h.absenceIn(entry.ID)
	then, exactErr := h.State.Objects.Exact(entry.ID)
	tree, treeErr := h.State.Objects.ReadTree(entry.Tree)
	now, nowErr := h.Workspace.ExactFiles()
	if err := cmp.Or(absenceErr, exactErr, treeErr, nowErr); err != nil {
		return nil, err
	}
	within := realpath.Typed(path)
	if within != "." && !realpath.AnyInFolder(tree.Paths(), within) && !realpath.AnyInFolder(then.Paths(), within) {
		return nil, fmt.Errorf("snapshot %s has no %s", entry.ID.Short(), path)
	}
	set := change.NewSet(h.State.HarnessDir)
	for _, step := range now.StepsTo(then) {
		if !realpath.InFolder(step.Path, within) || step.New.IsZero() && !wasAbsent(step.Path) {
			continue
		}
		if err := cmp.Or(set.Displace(step.Path), h.putStored(set, step.Path, step.New)); err != nil {
			return nil, err
		}
	}
	for name, file := range then.All() {
		if realpath.InFolder(name, within) && file.Same(now.Get(name)) && file.Folders&^now.Get(name).Folders != 0 {
			if err := h.putStored(set, name, file); err != nil {
				return nil, err
			}
		}
	}
	set.SpareLinked(now.Paths())
	kept := false
	if within != policy.FileName {
		if kept, err = h.keepPolicy(set); err != nil {
			return nil, err
		}
	}
	plan := h.NewPlan(set, strings.TrimSpace("restore snapshot "+entry.ID.Short()+" "+path))
	if kept {
		plan.Warn(policyKept)
	}
	for name, unknown := range tree.Unknown() {
		unread := then.Get(name).IsZero()
		switch {
		case unread && realpath.InFolder(within, name):
			return nil, reports.Refusal(fmt.Sprintf("snapshot %s could not read %s (%s), so there is nothing to restore", entry.ID.Short(), name, unknown.Unknown))
		case unread && realpath.InFolder(name, within):
			plan.Warn("The snapshot could not read %s (%s), which stays as it is.", name, unknown.Unknown)
		}
	}
	return plan, nil
}

// absenceIn tells whether a file that a snapshot lacks really did not exist. It may have been unreadable, ignored, or
// in snapshots only while a component runs it.
func (h *History) absenceIn(id snapshots.ID) (func(path string) bool, error) {
	snapshot, err := h.State.Objects.Find(id.String())
	if err != nil {
		return nil, err
	}
	tree, treeErr := h.State.Objects.ReadTree(snapshot.Tree)
	exact, exactErr := h.State.Objects.Exact(id)
	if err := cmp.Or(treeErr, exactErr); err != nil {
		return nil, err
	}
	now := h.State.Rules(h.State.Policy.Lenient(), false)
	then := now
	text, _ := h.State.Objects.Read(exact.Get(policy.FileName).ID) // Without it, the defaults decide.
	if earlier, err := policy.Parse(text); err == nil {
		then = h.State.Rules(earlier, false)
	}
	// A withheld file was read all the same, so it hides nothing beneath its name.
	for path := range tree.Unknown() {
		if !exact.Get(path).IsZero() {
			tree = tree.With(path, snapshots.Entry{})
		}
	}
	return func(path string) bool {
		return !tree.Hides(path) && now.Travels(path, false) && then.Travels(path, false)
	}, nil
}
