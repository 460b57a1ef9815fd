package diffing

import "strings"

// Resembles reports whether a text has at least half the lines of an older one.
func Resembles(text, older []byte) bool {
	lines, olderLines := tellingLines(text), tellingLines(older)
	shared := 0
	for line := range olderLines {
		if lines[line] {
			shared++
		}
	}
	return shared > 0 && 2*shared >= len(olderLines)
}

// tellingLines leaves out the lines that files of any content share.
func tellingLines(text []byte) map[string]bool {
	const shortest = 8
	lines := map[string]bool{}
	for line := range strings.Lines(string(text)) {
		if line = strings.TrimSpace(line); len(line) >= shortest && !strings.HasPrefix(line, "#!") {
			lines[line] = true
		}
	}
	return lines
}
