package diffing

import (
	"bytes"
	"errors"
	"slices"
	"strings"
)

// JoinText is MergeText for sides that conflict: wherever they do, it keeps the lines of first and then those of second.
// With an empty base it keeps every line of both. The error says why a file cannot hold both.
func JoinText(name string, base, first, second []byte) ([]byte, error) {
	if !hasLines(base) || !hasLines(first) || !hasLines(second) || !mayConvert(first) || !mayConvert(second) {
		return nil, errors.New("it is binary, UTF-16 or too large")
	}
	baseHead, baseBody := splitHead(base)
	firstHead, firstBody := splitHead(first)
	secondHead, secondBody := splitHead(second)
	joined, ok := mergeLines(baseHead, firstHead, secondHead)
	if !ok && len(firstHead) > 0 && len(secondHead) > 0 {
		return nil, errors.New("the sides differ in the frontmatter or the #! line, of which there can be only one")
	}
	if !ok {
		joined = slices.Concat(firstHead, secondHead)
	}
	lines := splitLines(baseBody)
	if len(lines) == 0 {
		lines = sharedLines(firstBody, secondBody)
	}
	edits := joinEdits(lineEdits(lines, firstBody), lineEdits(lines, secondBody))
	joined = slices.Concat(joined, applyEdits(lines, edits))
	return commonForm(name, joined, formOf(first), formOf(second)).save(joined), nil
}

// splitHead parts the frontmatter or the #! line from the rest. Both are plain, and end with a line end.
func splitHead(text []byte) (head, body []byte) {
	text = plain(text)
	if len(text) > 0 && !bytes.HasSuffix(text, []byte("\n")) {
		text = append(text, '\n')
	}
	const opening, closing = "---\n", "\n---\n"
	end := 0
	if bytes.HasPrefix(text, []byte("#!")) {
		end = bytes.IndexByte(text, '\n') + 1
	} else if at := bytes.Index(text, []byte(closing)); at >= 0 && bytes.HasPrefix(text, []byte(opening)) {
		end = at + len(closing)
	}
	return text[:end], text[end:]
}

// sharedLines stands in for a base. It has no blank lines, at which unrelated paragraphs would be shuffled together.
func sharedLines(first, second []byte) []string {
	lines := slices.DeleteFunc(splitLines(first), func(line string) bool { return strings.TrimSpace(line) == "" })
	for _, edit := range slices.Backward(lineEdits(lines, second)) {
		lines = slices.Delete(lines, edit.start, edit.end)
	}
	return lines
}

// joinEdits makes one edit of each run that collides.
func joinEdits(first, second []lineEdit) (joined []lineEdit) {
	all := slices.Concat(first, second)
	slices.SortStableFunc(all, lineEdit.compare)
	for len(all) > 0 {
		run, count := all[0], 1
		for ; count < len(all) && run.collides(all[count]); count++ {
			run.end, run.inPlace = max(run.end, all[count].end), false
		}
		var firstText, secondText string
		for _, edit := range all[:count] {
			if len(first) > 0 && first[0] == edit {
				firstText, first = firstText+edit.text, first[1:]
			} else {
				secondText += edit.text
			}
		}
		run.text = joinHunks(firstText, secondText)
		joined, all = append(joined, run), all[count:]
	}
	return joined
}

// joinHunks writes only once the lines with which both start or end.
func joinHunks(first, second string) string {
	if first == second {
		return first
	}
	a, b := splitLines([]byte(first)), splitLines([]byte(second))
	var before, after string
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] && !isBracket(a[0]) {
		before, a, b = before+a[0], a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] && !isBracket(a[len(a)-1]) {
		after, a, b = a[len(a)-1]+after, a[:len(a)-1], b[:len(b)-1]
	}
	return before + strings.Join(a, "") + strings.Join(b, "") + after
}

// isBracket holds for a line such as a code fence, "}" or "done", which each side needs for itself.
func isBracket(line string) bool {
	line = strings.TrimSpace(line)
	return line != "" && len(line) <= len("done") || strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~")
}
