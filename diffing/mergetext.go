package diffing

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// MergeText makes both sides' changes to base, by line and keeping every byte of a line. It fails where they changed
// the same lines differently, or added or removed lines at one spot, and for files that are binary or over maxText.
// The order of the sides makes no difference.
func MergeText(base, ours, theirs []byte) (merged []byte, ok bool) {
	switch {
	case bytes.Equal(base, ours):
		return theirs, true
	case bytes.Equal(base, theirs) || bytes.Equal(ours, theirs):
		return ours, true
	case max(len(base), len(ours), len(theirs)) > maxText || isBinary(base) || isBinary(ours) || isBinary(theirs):
		return nil, false
	}
	lines := splitLines(base)
	edits := append(lineEdits(lines, ours), lineEdits(lines, theirs)...)
	slices.SortFunc(edits, func(a, b lineEdit) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	edits = slices.Compact(edits)
	done := 0
	for i, edit := range edits {
		if i > 0 && edits[i-1].collides(edit) {
			return nil, false
		}
		merged = append(append(merged, strings.Join(lines[done:edit.start], "")...), edit.text...)
		done = edit.end
	}
	return append(merged, strings.Join(lines[done:], "")...), true
}

// lineEdit replaces lines [start, end) of the base.
type lineEdit struct {
	start, end int
	text       string
	inPlace    bool // it writes as many lines as it removes
}

// collides judges an edit that starts no earlier. Edits that touch are safe only if no line moves.
func (e lineEdit) collides(next lineEdit) bool {
	return next.start < e.end || next.start == e.end && (!e.inPlace || !next.inPlace)
}

func lineEdits(base []string, changed []byte) (edits []lineEdit) {
	lines := splitLines(changed)
	for _, d := range lcs.DiffLines(base, lines) {
		written := lines[d.ReplStart:d.ReplEnd]
		edits = append(edits, lineEdit{d.Start, d.End, strings.Join(written, ""), len(written) == d.End-d.Start})
	}
	return edits
}

func splitLines(text []byte) []string { return slices.Collect(strings.Lines(string(text))) }
