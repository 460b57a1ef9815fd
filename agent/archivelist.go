package agent

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"hsync/checks/harness"
)

// ArchivedComponent is one component that is in the archive.
type ArchivedComponent struct {
	Named
	Description string    `json:"description"`
	Reason      string    `json:"reason"`
	Host        string    `json:"host"`
	Time        time.Time `json:"time"`
}

// ArchiveReport lists the archive that all hosts share.
type ArchiveReport struct {
	Archived []ArchivedComponent `json:"archived"`
}

// Archived lists what any host has archived and none has restored.
func (h *Host) Archived(ctx context.Context) (ArchiveReport, error) {
	h.share(ctx)
	return h.archive()
}

func (h *Host) archive() (ArchiveReport, error) {
	report := ArchiveReport{Archived: []ArchivedComponent{}}
	standing := h.records().Standing(archiveKind)
	for _, ref := range slices.Sorted(maps.Keys(standing)) {
		var body archived
		if err := standing[ref].Decode(&body); err != nil {
			return report, err
		}
		if kind, name, _ := strings.Cut(ref, "/"); !body.Restored {
			report.Archived = append(report.Archived, ArchivedComponent{
				Named: Named{harness.Kind(kind), name}, Description: body.Description, Reason: body.Reason,
				Host: standing[ref].By, Time: standing[ref].Time.Truncate(time.Second),
			})
		}
	}
	return report, nil
}

// markRestored tells every host whether a component is back, and its scheduler if it is a job.
func (h *Host) markRestored(ctx context.Context, plan *Plan, ref string, restored bool) error {
	entry, found := h.records().Standing(archiveKind)[ref]
	var body archived
	if !found {
		return nil
	}
	if err := entry.Decode(&body); err != nil {
		return err
	}
	kept, _ := h.keepsakeOf(entry) // It matters only for a job.
	plan.switchJob(ctx, kept, restored)
	body.Restored = restored
	defer h.share(ctx)
	_, err := h.records().Append(archiveKind, ref, entry.By, entry.Tree, body)
	return err
}

// undoArchive keeps the archive's list and the scheduler true when an archive or a restore is undone, or redone.
func (h *Host) undoArchive(plan *Plan, message string) {
	redo := false
	for ; strings.HasPrefix(message, undoPrefix); redo = !redo {
		_, message, _ = strings.Cut(message, ": ")
	}
	rest, archived := strings.CutPrefix(message, archivePrefix)
	rest, restored := strings.CutPrefix(rest, restorePrefix)
	ref, _, _ := strings.Cut(rest, ": ")
	if !archived && !restored || strings.HasPrefix(ref, "snapshot ") {
		return
	}
	mark := func(back bool) func(context.Context) error {
		return func(ctx context.Context) error { return h.markRestored(ctx, plan, ref, back) }
	}
	if comesBack := archived != redo; comesBack {
		plan.after = mark(true)
	} else {
		// A job is unloaded while its files are still there.
		plan.before, plan.abandon = mark(false), mark(true)
	}
}
