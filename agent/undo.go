package agent

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"hsync/agent/internal/change"
	"hsync/checks/policy"
	"hsync/snapshots"
)

const undoPrefix = "undo "

// UndoPlan takes one change back.
type UndoPlan struct {
	*Plan
	// Undoes is the message of the change.
	Undoes string `json:"undoes"`
}

// PlanUndo takes back the entry of the log with this id, or with none the latest change that still stands.
func (h *Host) PlanUndo(id string) (UndoPlan, error) {
	entry, steps, err := h.toUndo(id)
	if err != nil {
		return UndoPlan{}, err
	}
	set, err := h.reversal(entry, steps)
	if err != nil {
		return UndoPlan{}, err
	}
	plan := UndoPlan{Plan: h.newPlan(set, undoPrefix+entry.ID.Short()+": "+entry.Message), Undoes: entry.Message}
	if plan.Empty() {
		return plan, nil
	}
	plan.after = func(ctx context.Context) error { return h.undoPolicy(ctx, set) }
	if entry.applied != nil {
		h.undoArchive(plan.Plan, entry.Message)
	}
	return plan, nil
}

func (h *Host) reversal(entry LogEntry, steps snapshots.Plan) (*change.Set, error) {
	set := change.NewSet(cmp.Or(entry.Folder, h.machine.HarnessDir))
	wasAbsent := func(string) bool { return true }
	if entry.applied == nil && !entry.parent.IsZero() {
		var err error
		if wasAbsent, err = h.absenceIn(entry.parent); err != nil {
			return nil, err
		}
	}
	for _, step := range steps {
		now, err := set.Now(step)
		switch {
		case err != nil:
			return nil, err
		case now.ID != step.New.ID && now.ID != step.Old.ID:
			return nil, refusal(fmt.Sprintf("%s has changed since %q, so nothing was undone: `hsync restore --snapshot ID %[1]s` brings back an earlier version", step.Path, entry.Message))
		case step.Old.IsZero() && !wasAbsent(step.Path):
			continue
		}
		if err := h.putStored(set, step.Path, step.Old); err != nil {
			return nil, err
		}
	}
	if entry.applied != nil {
		return set, nil
	}
	files, err := h.exactNow()
	set.SpareLinked(slices.Collect(maps.Keys(files)))
	return set, err
}

// absenceIn tells whether a file that a snapshot lacks really did not exist. It may have been unreadable, ignored, or
// in snapshots only while a component runs it.
func (h *Host) absenceIn(id snapshots.ID) (func(path string) bool, error) {
	objects, err := h.machine.Store()
	if err != nil {
		return nil, err
	}
	snapshot, err := objects.Find(id.String())
	if err != nil {
		return nil, err
	}
	tree, treeErr := objects.ReadTree(snapshot.Tree)
	exact, exactErr := objects.Exact(id)
	if err := cmp.Or(treeErr, exactErr); err != nil {
		return nil, err
	}
	now := h.machine.Rules(h.lenientPolicy(), false)
	then := now
	text, _ := objects.Read(exact[policy.FileName].ID) // Without it, the defaults decide.
	if earlier, err := policy.Parse(text); err == nil {
		then = h.machine.Rules(earlier, false)
	}
	// A withheld file was read all the same, so it hides nothing beneath its name.
	maps.DeleteFunc(tree, func(path string, _ snapshots.Entry) bool { return !exact[path].IsZero() })
	return func(path string) bool {
		return !tree.Hides(path) && now.Travels(path, false) && then.Travels(path, false)
	}, nil
}

func (h *Host) toUndo(id string) (LogEntry, snapshots.Plan, error) {
	if id != "" {
		entry, err := h.findEntry(id)
		if err != nil {
			return entry, nil, err
		}
		steps, err := h.stepsOf(entry)
		return entry, steps, err
	}
	entries, err := h.history()
	if err != nil {
		return LogEntry{}, nil, err
	}
	// Edits that no snapshot has yet are the latest change, unless the owner has just run a command of hsync's.
	if len(entries) > 0 && entries[0].applied == nil {
		if steps, err := h.unrecorded(entries[0]); err != nil || len(steps) > 0 {
			return LogEntry{ID: entries[0].ID, Message: "the edits since this snapshot", parent: entries[0].ID}, steps, err
		}
	}
	for _, entry := range entries {
		if isUndone(entry, entries) || entry.applied != nil && strings.HasPrefix(entry.Message, undoPrefix) {
			continue
		}
		if steps, err := h.stepsOf(entry); err != nil || h.stillStand(entry, steps) {
			return entry, steps, err
		}
	}
	return LogEntry{}, nil, refusal("there is no change to undo")
}

// isUndone is false again once the undo has itself been undone.
func isUndone(entry LogEntry, entries []LogEntry) bool {
	message := undoPrefix + entry.ID.Short() + ": " + entry.Message
	return slices.ContainsFunc(entries, func(later LogEntry) bool { return later.Message == message && !isUndone(later, entries) })
}

// stillStand reports whether any of the steps has not been taken back by some other means.
func (h *Host) stillStand(entry LogEntry, steps snapshots.Plan) bool {
	disk := change.NewSet(cmp.Or(entry.Folder, h.machine.HarnessDir))
	return slices.ContainsFunc(steps, func(step snapshots.Step) bool {
		now, err := disk.Now(step)
		return err != nil || now != step.Old
	})
}

func (h *Host) unrecorded(head LogEntry) (snapshots.Plan, error) {
	now, err := h.exactNow()
	if err != nil {
		return nil, err
	}
	objects, err := h.machine.Store()
	if err != nil {
		return nil, err
	}
	recorded, err := objects.Exact(head.ID)
	return stepsBetween(recorded, now), err
}

// exactNow lists the harness's files. A harness whose folder was deleted has none, and can be brought back.
func (h *Host) exactNow() (map[string]snapshots.File, error) {
	if _, err := os.Stat(h.machine.HarnessDir); os.IsNotExist(err) {
		return nil, nil
	}
	captured, err := h.machine.Capture(h.lenientPolicy(), nil)
	return captured.Exact, err
}

// stored reads a file from the store, which refuses content that is damaged. A file that is absent is nil.
func (h *Host) stored(file snapshots.File) (*change.File, error) {
	objects, err := h.machine.Store()
	if err != nil || file.IsZero() {
		return nil, err
	}
	data, err := objects.Read(file.ID)
	return &change.File{Data: data, Mode: file.Mode}, err
}

// putStored plans a file's return from the store, or its removal if it is absent.
func (h *Host) putStored(set *change.Set, path string, file snapshots.File) error {
	content, err := h.stored(file)
	if err != nil {
		return fmt.Errorf("cannot bring back %s: %w", path, err)
	}
	return set.Put(path, content)
}

// undoPolicy takes a waiver out of force along with its lines.
func (h *Host) undoPolicy(ctx context.Context, set *change.Set) error {
	accepted, inForce, err := h.machine.InForce()
	before, after := set.Sides(policy.FileName)
	if paired, _ := h.paired(); !paired || err != nil || before.Exact() == after.Exact() || !bytes.Equal(before.Bytes(), accepted.Text) {
		return err
	}
	if earlier, err := policy.Parse(after.Bytes()); err == nil && len(policy.Loosens(inForce, earlier)) == 0 {
		defer h.share(ctx)
		return h.machine.Accept(ctx, h.name(), after.Bytes())
	}
	return nil
}
