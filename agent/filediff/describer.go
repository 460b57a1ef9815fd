package filediff

import (
	"cmp"
	"fmt"

	"hsync/agent/internal/change"
	"hsync/agent/internal/state"
	"hsync/agent/internal/workspace"
	"hsync/checks/policy"
	"hsync/diffing"
	"hsync/internal/charset"
	"hsync/snapshots"
)

// Describer shows the exact files of this host.
type Describer struct {
	State     *state.State
	Workspace *workspace.Workspace
}

// Step shows settings without their secrets, and nothing of a file that may not travel.
func (d *Describer) Step(step snapshots.Step, before, after *change.File) File {
	changed := diffing.Change{Path: step.Path, Kind: KindOf(step.Old.ID, step.New.ID)}
	switch {
	case step.Old.IsLink() || step.New.IsLink():
		return File{Change: changed, Note: fmt.Sprintf("only the link to %s%s", before.Bytes(), after.Bytes())}
	case step.Old.Same(step.New):
		return File{Change: changed, Note: "its folder becomes private"}
	case changed.Kind == diffing.Mode:
		return File{Change: changed, Note: fmt.Sprintf("%03o becomes %03o", before.Mode, after.Mode)}
	}
	rules := d.State.Rules(&policy.Policy{}, false)
	old, oldHidden := rules.Shown(step.Path, before.Bytes())
	now, nowHidden := rules.Shown(step.Path, after.Bytes())
	if oldHidden || nowHidden || d.Workspace.Links(d.State.HarnessDir, rules).Private(step.Path) {
		return File{Change: changed, Note: "not shown, as it may hold a secret"}
	}
	return describeText(changed, old, now)
}

// Stored is Step for files that are in the store.
func (d *Describer) Stored(step snapshots.Step, show TextFilter) File {
	before, beforeErr := change.Stored(d.State.Objects, step.Old)
	after, afterErr := change.Stored(d.State.Objects, step.New)
	if err := cmp.Or(beforeErr, afterErr); err != nil {
		return File{Change: diffing.Change{Path: step.Path, Kind: KindOf(step.Old.ID, step.New.ID)}, Note: "its content is not at hand"}
	}
	described, lines := d.Step(step, filtered(before, show), filtered(after, show)), 0
	for _, hunk := range described.Hunks {
		lines += len(hunk.Lines)
	}
	if lines > mostLines {
		described.Hunks, described.Note = nil, "too long to show here"
	}
	return described
}

func filtered(file *change.File, show TextFilter) *change.File {
	if file == nil {
		return nil
	}
	shown := *file
	text := charset.Decode(file.Data)
	if changed := show(string(text), ""); changed != string(text) {
		shown.Data = []byte(changed)
	}
	return &shown
}

// TextFilter gives the text of a file as a review may show it, for a finding that says about.
type TextFilter func(text, about string) string

// AsIs is the TextFilter that hides nothing more.
func AsIs(text, _ string) string { return text }

// mostLines is the longest diff of a stored file that is shown.
const mostLines = 200
