package syncing

import (
	"context"
	"maps"
	"slices"

	"hsync/agent/internal/state"
	"hsync/snapshots"
)

// pullWarnings has, by git's folder, what is still to be said of a clone. Once that has been said it is empty.
type pullWarnings map[string]string

// NoteWritten finds the clones in which these steps of a sync will be in the way of a pull.
func (l Ledger) NoteWritten(ctx context.Context, steps snapshots.Plan) {
	recorded, known := l.Workspace.LastRecorded()
	stored, _ := state.Load[gitRecord](l.State.Path(state.GitState)) // The next sync notes it.
	if !known || len(stored.Repos) == 0 {
		return
	}
	var written []string
	for _, step := range steps {
		written = append(written, step.Path)
	}
	look := &gitLook{ledger: l}
	look.take(recorded.Capture)
	warnings := l.loadPullWarnings()
	for _, view := range look.viewsOf(ctx, look.harness(snapshots.Tree{})) {
		if _, noted := warnings[view.GitDir]; noted {
			continue
		}
		if warning := view.PullWarning(written); warning != "" {
			warnings[view.GitDir] = warning
			state.SaveCache(l.State.Path(state.PullWarnings), warnings)
		}
	}
}

// PullWarnings gives those that no one has read. With read, someone is about to, and they are not given again.
func (l Ledger) PullWarnings(read bool) (due []string) {
	warnings := l.loadPullWarnings()
	for _, dir := range slices.Sorted(maps.Keys(warnings)) {
		if warnings[dir] != "" {
			due, warnings[dir] = append(due, warnings[dir]), ""
		}
	}
	if read && len(due) > 0 {
		state.SaveCache(l.State.Path(state.PullWarnings), warnings)
	}
	return due
}

func (l Ledger) loadPullWarnings() pullWarnings {
	warnings, _ := state.Load[pullWarnings](l.State.Path(state.PullWarnings)) // At worst one is said again.
	if warnings == nil {
		return pullWarnings{}
	}
	return warnings
}
