package harness

import (
	"strings"

	"hsync/internal/textual"
)

var (
	listItem = textual.Lazy(`^\s*(?:[-*+]|\d+[.)])\s`)
	notProse = textual.Lazy("(?s:<!--.*?-->)|``[^\n]*?``|`[^`\n]*`")
)

// Prose blanks out code blocks, code spans and comments, and keeps the line breaks.
func Prose(markdown string) string {
	lines := strings.Split(markdown, "\n")
	fence := ""
	for i, line := range lines {
		line = strings.TrimSpace(line)
		switch {
		case fence != "":
			if strings.HasPrefix(line, fence) && strings.Trim(line, fence[:1]) == "" {
				fence = ""
			}
		case strings.HasPrefix(line, "~~~") || strings.HasPrefix(line, "```") && !strings.Contains(strings.TrimLeft(line, "`"), "`"):
			fence = line[:len(line)-len(strings.TrimLeft(line, line[:1]))]
		default:
			continue
		}
		lines[i] = ""
	}
	blankIndentedCode(lines)
	return notProse().ReplaceAllStringFunc(strings.Join(lines, "\n"), func(code string) string {
		return " " + strings.Repeat("\n", strings.Count(code, "\n"))
	})
}

// blankIndentedCode empties lines that are indented after a blank one, unless they belong to a list.
func blankIndentedCode(lines []string) {
	inList, afterBlank := false, false
	for i, line := range lines {
		switch indented := strings.HasPrefix(line, "    ") || strings.HasPrefix(line, "\t"); {
		case strings.TrimSpace(line) == "":
			afterBlank = true
		case indented && afterBlank && !inList:
			lines[i] = ""
		default:
			inList = listItem().MatchString(line) || inList && (!afterBlank || indented || line[0] == ' ')
			afterBlank = false
		}
	}
}
