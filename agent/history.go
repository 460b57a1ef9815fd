package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"hsync/diffing"
	"hsync/internal/secret"
	"hsync/snapshots"
	"hsync/snapshots/store"
)

// SnapshotReport names the snapshot that holds the harness as it is now.
type SnapshotReport struct {
	ID snapshots.ID `json:"id"`
	Fingerprint
	// New is false when nothing has changed since that snapshot.
	New bool `json:"new"`
}

// unnamed is the message of a snapshot for which the owner gave none.
const unnamed = "snapshot"

// Snapshot records the harness. One with a message is named, and outlasts pruning.
func (h *Host) Snapshot(ctx context.Context, message string) (SnapshotReport, error) {
	record := h.machine.Name
	if message = strings.TrimSpace(message); message == "" {
		record, message = h.machine.Snapshot, unnamed
	}
	recorded, err := record(ctx, h.lenientPolicy(), h.name(), secret.Redact(message))
	if err != nil {
		return SnapshotReport{}, err
	}
	return SnapshotReport{ID: recorded.Snapshot.ID(), Fingerprint: fingerprintOf(recorded.Fingerprint()), New: recorded.New}, nil
}

// LogReport is this host's history, newest first.
type LogReport struct {
	Snapshots []LogEntry `json:"snapshots"`
	// Earlier counts the entries that were left off.
	Earlier int `json:"earlier"`
}

// LogEntry is one change: who made it, when, why and to what.
type LogEntry struct {
	ID      snapshots.ID     `json:"id"`
	Time    time.Time        `json:"time"`
	Host    string           `json:"host"`
	Message string           `json:"message"`
	Tree    snapshots.ID     `json:"tree,omitzero"`
	Changes []diffing.Change `json:"changes"`
	// Folder is set for a change to files that snapshots do not hold. It can be undone, but is no snapshot.
	Folder string `json:"folder,omitempty"`

	// applied is set when hsync made the change.
	applied *store.Applied
	parent  snapshots.ID
}

// Log lists the latest entries of history, or with limit zero all.
func (h *Host) Log(limit int) (LogReport, error) {
	entries, err := h.history()
	if err != nil {
		return LogReport{}, err
	}
	report := LogReport{Snapshots: orEmpty(entries)}
	if limit > 0 && limit < len(entries) {
		report = LogReport{Snapshots: entries[:limit], Earlier: len(entries) - limit}
	}
	for i := range report.Snapshots {
		entry := &report.Snapshots[i]
		steps, _ := h.stepsOf(*entry) // `hsync verify` names what is damaged.
		entry.Changes = []diffing.Change{}
		for _, step := range steps {
			entry.Changes = append(entry.Changes, diffing.Change{Path: step.Path, Kind: kindOf(step.Old.ID, step.New.ID)})
		}
	}
	return report, nil
}

// history joins the snapshots with the plans that hsync applied, most of which led to one of them.
func (h *Host) history() ([]LogEntry, error) {
	objects, err := h.machine.Store()
	if err != nil {
		return nil, err
	}
	log, logErr := objects.Log()
	applied, appliedErr := objects.Applied()
	if err := cmp.Or(logErr, appliedErr); err != nil {
		return nil, err
	}
	var entries []LogEntry
	for i, snapshot := range log {
		entry := LogEntry{ID: snapshot.ID(), Time: snapshot.Time, Host: snapshot.Host, Message: snapshot.Message, Tree: snapshot.Tree}
		var since time.Time
		if i+1 < len(log) {
			// Across a gap that pruning left, nobody can say what one snapshot changed.
			if since = log[i+1].Time; slices.Contains(snapshot.Parents, log[i+1].ID()) {
				entry.parent = log[i+1].ID()
			}
		}
		if at := slices.IndexFunc(applied, func(plan store.Applied) bool {
			return plan.Time.After(since) && !plan.Time.After(snapshot.Time) && plan.Why == snapshot.Message
		}); at >= 0 {
			entry.applied, applied = new(applied[at]), slices.Delete(applied, at, at+1)
		}
		entries = append(entries, entry)
	}
	for _, plan := range applied {
		entry := LogEntry{Time: plan.Time, Host: h.name(), Message: plan.Why, Folder: plan.Root, applied: &plan}
		entry.ID = snapshots.Sum(fmt.Append(nil, plan.Time.UnixNano(), plan.Why))
		at := slices.IndexFunc(entries, func(other LogEntry) bool { return other.Time.Before(plan.Time) })
		entries = slices.Insert(entries, (at+len(entries)+1)%(len(entries)+1), entry)
	}
	return entries, nil
}

// stepsOf is what an entry changed. The first snapshot changed nothing.
func (h *Host) stepsOf(entry LogEntry) (snapshots.Plan, error) {
	if entry.applied != nil {
		return entry.applied.Steps, nil
	}
	objects, err := h.machine.Store()
	if err != nil || entry.parent.IsZero() {
		return nil, err
	}
	before, beforeErr := objects.Exact(entry.parent)
	after, afterErr := objects.Exact(entry.ID)
	return stepsBetween(before, after), cmp.Or(beforeErr, afterErr)
}

func stepsBetween(before, after map[string]snapshots.File) snapshots.Plan {
	paths := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(paths)
	var steps snapshots.Plan
	for _, path := range slices.Compact(paths) {
		if before[path] != after[path] {
			steps = append(steps, snapshots.Step{Path: path, Old: before[path], New: after[path]})
		}
	}
	return steps
}

func (h *Host) findEntry(prefix string) (LogEntry, error) {
	entries, err := h.history()
	entries = slices.DeleteFunc(entries, func(entry LogEntry) bool { return !strings.HasPrefix(entry.ID.String(), strings.ToLower(prefix)) })
	switch {
	case err != nil:
		return LogEntry{}, err
	case len(entries) == 0 || prefix == "":
		return LogEntry{}, fmt.Errorf("no snapshot has the id %q: `hsync log` lists them", prefix)
	case len(entries) > 1:
		return LogEntry{}, fmt.Errorf("%d snapshots start with %q: give more of the id", len(entries), prefix)
	}
	return entries[0], nil
}

// VerifyReport says whether everything that hsync keeps can still be read.
type VerifyReport struct {
	Sound  bool     `json:"sound"`
	Faults []string `json:"faults"`
}

// Verify reads every stored object and record.
func (h *Host) Verify(ctx context.Context) (VerifyReport, error) {
	release, err := h.machine.Hold(ctx)
	if err != nil {
		return VerifyReport{}, err
	}
	defer release()
	objects, err := h.machine.Store()
	if err != nil {
		return VerifyReport{}, err
	}
	records, damage := h.records().All()
	for _, record := range records {
		if !record.Tree.IsZero() && len(objects.Missing(record.Tree)) > 0 {
			damage = errors.Join(damage, fmt.Errorf("the %s of %s lacks some of its files", record.Kind, record.Key))
		}
	}
	keepsakes, unread := h.keepsakes()
	for _, kept := range keepsakes {
		for path, file := range kept.Files {
			if _, err := objects.Read(file.ID); err != nil {
				damage = errors.Join(damage, fmt.Errorf("the archived %s: %w", path, err))
			}
		}
	}
	if damage = errors.Join(objects.Recover(), objects.Verify(), damage, unread); damage != nil {
		return VerifyReport{Faults: strings.Split(damage.Error(), "\n")}, nil
	}
	return VerifyReport{Sound: true, Faults: []string{}}, nil
}
