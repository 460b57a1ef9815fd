package hookio

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"hsync/checks"
	"hsync/checks/script"
	"hsync/internal/textual"
)

var longInput = hookCheck(checks.Check{
	ID: "protocol.long-input", Severity: checks.Medium,
	Title: "Guard misses what it looks for in a long text",
	Cause: "grep -q leaves at its first match. If more than a pipe holds is still to be written, 64 KiB on Linux, the writer " +
		"dies, and under pipefail the match counts as none. A file's content can well be that long. For a command it is only a note.",
	Hint: `Give grep the text with no pipe, as in grep -q PATTERN <<<"$text".`,
}, findLongInput)

var (
	setsPipefail = textual.Lazy(`(?m)^\s*set\s+[^#\n]*-\w*o\s+pipefail`)
	quietOption  = textual.Lazy(`^(?:-[a-zA-Z]*q[a-zA-Z]*|--quiet|--silent)$`)
	echoedName   = textual.Lazy(`^(?:echo|printf)\s.*"\$\{?(\w+)\}?"\s*$`)
)

func findLongInput(h hook) {
	if !h.Guards() || !h.CanBlock {
		return
	}
	for _, s := range h.Scripts {
		if s.Shell == nil || !s.Says("pipefail") || s.Says("+o pipefail") || !setsPipefail().MatchString(s.Source) {
			continue
		}
		for _, stmt := range s.Statements {
			name := textPipedToQuietGrep(s, stmt)
			if name == "" {
				continue
			}
			finding := checks.Finding{
				Status:  checks.Warn,
				Message: fmt.Sprintf("Under pipefail this test misses an early match in a long $%s, because grep -q leaves before the rest is written.", name),
			}
			switch {
			case holdsField(s, name, `content|new_string`):
				h.report(s.NodeSite(stmt), finding)
			case holdsField(s, name, `command`):
				finding.Severity, finding.Key = checks.Info, "command"
				h.report(s.NodeSite(stmt), finding)
			}
		}
	}
}

// textPipedToQuietGrep names the variable of a statement such as echo "$text" | grep -q PATTERN.
func textPipedToQuietGrep(s *script.Script, stmt *syntax.Stmt) string {
	pipe, ok := stmt.Cmd.(*syntax.BinaryCmd)
	if !ok || pipe.Op != syntax.Pipe {
		return ""
	}
	reader := strings.Fields(s.NodeSite(pipe.Y).Text())
	if len(reader) == 0 || !textual.Among(reader[0], "grep egrep") || !slices.ContainsFunc(reader, quietOption().MatchString) {
		return ""
	}
	if match := echoedName().FindStringSubmatch(s.NodeSite(pipe.X).Text()); match != nil {
		return match[1]
	}
	return ""
}

// holdsField reports whether a variable is given one of these fields of the payload.
func holdsField(s *script.Script, name, fields string) bool {
	return regexp.MustCompile(`\b` + name + `="?\$\(.*[."'](?:` + fields + `)\b`).MatchString(s.Source)
}
