package diffing

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// MergeText makes both sides' changes to base, by line. With an empty base it merges only sides that say the same.
// Line ends and a byte order mark are no change: where the sides differ in those, the result has the form in which a
// file of this name works. It fails where they changed the same lines differently, or added or removed lines at one
// spot, and for files that are binary, UTF-16 or over maxText. The order of the sides makes no difference.
func MergeText(name string, base, ours, theirs []byte) (merged []byte, ok bool) {
	if bytes.Equal(ours, theirs) {
		return ours, true
	}
	if !hasLines(base) || !hasLines(ours) || !hasLines(theirs) {
		return nil, false
	}
	ourForm, theirForm := formOf(ours), formOf(theirs)
	convertible := mayConvert(ours) && mayConvert(theirs)
	// Line ends of both kinds in one file may be meant, as in a patch.
	if !convertible || ourForm.mixed() || theirForm.mixed() {
		if merged, ok = mergeLines(base, ours, theirs); ok || !convertible {
			return merged, ok
		}
	}
	if merged, ok = mergeLines(plain(base), plain(ours), plain(theirs)); !ok {
		return nil, false
	}
	return commonForm(name, merged, ourForm, theirForm).save(merged), true
}

// mergeLines keeps every byte of a line.
func mergeLines(base, ours, theirs []byte) (merged []byte, ok bool) {
	if len(base) == 0 {
		return ours, bytes.Equal(ours, theirs)
	}
	lines := splitLines(base)
	edits := append(lineEdits(lines, ours), lineEdits(lines, theirs)...)
	slices.SortFunc(edits, lineEdit.compare)
	edits = slices.Compact(edits)
	for i := 1; i < len(edits); i++ {
		if edits[i-1].collides(edits[i]) {
			return nil, false
		}
	}
	return applyEdits(lines, edits), true
}

// applyEdits takes edits that are in order and do not overlap.
func applyEdits(lines []string, edits []lineEdit) (text []byte) {
	done := 0
	for _, edit := range edits {
		text = append(text, strings.Join(lines[done:edit.start], "")...)
		text = append(text, edit.text...)
		done = edit.end
	}
	return append(text, strings.Join(lines[done:], "")...)
}

// lineEdit replaces lines [start, end) of the base.
type lineEdit struct {
	start, end int
	text       string
	inPlace    bool // it writes as many lines as it removes
}

func (e lineEdit) compare(other lineEdit) int { return cmp.Or(e.start-other.start, e.end-other.end) }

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
