package files

import (
	"slices"

	"hsync/checks"
	"hsync/checks/harness"
	"hsync/checks/internal/common"
	"hsync/checks/internal/exposure"
	"hsync/internal/markers"
)

var fileConflictMarkers = &checks.Check{
	ID:       "file.conflict-markers",
	Severity: checks.High,
	Title:    "A merge left conflict markers",
	Cause: "Git writes both sides of a conflict into the file. The model is then given two versions that contradict each other, " +
		"and a script no longer parses. Markers in a document's code fence, or in a folder of fixtures or examples, are taken to be meant.",
	Hint: "Keep the side that you want, and delete the marker lines.",
	Run: func(subject *checks.Subject, report checks.Report) {
		for _, p := range usedFiles(subject) {
			if line := subject.Harness.ConflictLine(p); line > 0 {
				report(common.ForOwner(markedAt(p, line)))
			}
		}
	},
	Part: func(subject *checks.Subject, part *harness.Part, report checks.Report) {
		for file := range part.Files() {
			if exposure.IsMedia(file.Path) {
				continue
			}
			line := file.ConflictLine()
			if line == 0 {
				continue
			}
			owner := subject.Harness.Owner(file.Path)
			isOwner := owner != nil && owner.Location.Path == file.Path
			// The checks of settings name markers as the reason why those do not parse.
			if isOwner && owner.Kind == harness.SettingsKind {
				continue
			}
			if isOwner && isLive(owner) || !markers.IsSample(file.Name) {
				report(markedAt(file.Path, line))
			}
		}
	},
}

func markedAt(p harness.Path, line int) checks.Finding {
	return checks.Finding{At: harness.Location{Path: p, Line: line}, Message: "The file holds both sides of a merge conflict, between markers."}
}

// usedFiles are the documents and scripts that the client reads or runs, which may lie outside the owner's files.
// An installed plugin's many documents come from no merge here.
func usedFiles(subject *checks.Subject) (used []harness.Path) {
	for _, doc := range subject.Harness.Rest().Documents {
		if doc.Loads && !doc.Location.Path.InInstalledPlugin() {
			used = append(used, doc.Location.Path)
		}
	}
	for _, trace := range subject.Traces {
		for _, s := range trace.Scripts {
			if s.IsFile() && s.File.Presence == harness.Present && !slices.Contains(used, s.File.Path) {
				used = append(used, s.File.Path)
			}
		}
	}
	return used
}
