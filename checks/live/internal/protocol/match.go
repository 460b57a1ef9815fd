package protocol

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"mvdan.cc/sh/v3/syntax"

	"hsync/checks/client"
	"hsync/checks/harness"
)

// matchedFields has the kinds of matcher that are not named after their field.
var matchedFields = map[string]string{
	"none": "", "tool": "tool_name", "command": "command_name", "agent": "agent_type", "type": "notification_type",
	"file": "file_path", "server": "mcp_server_name",
}

// MatchedField names the field of an event that a matcher is tested against. It is empty when there is none.
func (s Session) MatchedField(event string) string {
	known := s.Schema.Event(event)
	if known == nil {
		return ""
	}
	if field, differs := matchedFields[known.Matcher]; differs {
		return field
	}
	return known.Matcher
}

// Fires reports whether the client runs a hook for an event.
func (s Session) Fires(hook *harness.Hook, e Event) bool {
	tested, _ := e.Fields.Get(s.MatchedField(e.Name)).(string)
	return hook.Event == e.Name && hook.Matches(tested) && (hook.If == "" || s.meets(hook.If, e))
}

// Rule splits a permission rule such as Bash(git *) into its tool and pattern.
func Rule(rule string) (tool, pattern string) {
	tool, pattern, _ = strings.Cut(strings.TrimSpace(rule), "(")
	return tool, strings.TrimSuffix(pattern, ")")
}

func (s Session) meets(rule string, e Event) bool {
	tool, pattern := Rule(rule)
	command, isCommand := e.Input().Get("command").(string)
	switch {
	case tool != e.Tool():
		return false
	case pattern == "" || pattern == "*":
		return true
	case isCommand:
		return slices.ContainsFunc(simpleCommands(command), commandPattern(pattern).MatchString)
	case e.File() == "":
		return false
	case !strings.Contains(pattern, "/"):
		return doublestar.MatchUnvalidated(pattern, path.Base(s.abs(e.File())))
	}
	// One leading slash means the project, and two the root of the disk.
	return doublestar.MatchUnvalidated(s.abs(Path(strings.TrimPrefix(pattern, "/"))), s.abs(e.File()))
}

// commandPattern reads * as anything. At the end, after a space or a colon, it also stands for no arguments.
func commandPattern(pattern string) *regexp.Regexp {
	end := ""
	if strings.HasSuffix(pattern, " *") || strings.HasSuffix(pattern, ":*") {
		pattern, end = pattern[:len(pattern)-2], "( .*)?"
	}
	quoted := regexp.QuoteMeta(strings.ToValidUTF8(pattern, ""))
	return regexp.MustCompile("(?s)^" + strings.ReplaceAll(quoted, `\*`, ".*") + end + "$")
}

func simpleCommands(line string) []string {
	commands := []string{line}
	if file, err := syntax.NewParser().Parse(strings.NewReader(line), ""); err == nil {
		for n := range syntax.Preorder(file) {
			if call, ok := n.(*syntax.CallExpr); ok && len(call.Args) > 0 {
				commands = append(commands, line[call.Args[0].Pos().Offset():call.End().Offset()])
			}
		}
	}
	return commands
}

// subjectFields names, by tool, the field of its input that a permission rule's pattern is about.
var subjectFields = map[string]string{
	"Bash": "command", "PowerShell": "command", "Read": "file_path", "Edit": "file_path", "Write": "file_path",
	"WebFetch": "url", "WebSearch": "query", "Agent": "subagent_type", "Task": "subagent_type", "Skill": "skill",
}

// SubjectField is the field that says what a use of the tool is about.
func SubjectField(tool string) string {
	return cmp.Or(subjectFields[tool], "input")
}

// Denies reports whether a deny rule stops a use of a tool. subject is the value of its SubjectField.
func (s Session) Denies(rule, tool, subject string) bool {
	ruled, pattern := Rule(rule)
	switch {
	case !s.coversTool(ruled, tool):
		return false
	case pattern == "" || pattern == "*":
		return true
	}
	switch SubjectField(tool) {
	case "command":
		return s.meets(tool+"("+pattern+")", Event{Fields: Fields("tool_name", tool, "tool_input", Fields("command", subject))})
	case "file_path":
		glob, file := s.abs(Path(rulePath(pattern))), s.abs(Path(subject))
		return doublestar.MatchUnvalidated(glob, file) || doublestar.MatchUnvalidated(path.Join(glob, "**"), file)
	case "url":
		host, _, _ := strings.Cut(strings.TrimPrefix(subject, "https://"), "/")
		return commandPattern(strings.TrimPrefix(pattern, "domain:")).MatchString(host)
	}
	return commandPattern(pattern).MatchString(subject)
}

func (s Session) coversTool(ruled, tool string) bool {
	decider := s.Schema.PathRules[tool]
	switch {
	case ruled == decider || ruled == "Task" && tool == "Agent":
		return true
	case ruled == "Read" && decider == "Edit":
		return s.Schema.Does(client.ReadDenyStopsWrites)
	}
	return commandPattern(ruled).MatchString(tool) || strings.HasPrefix(ruled, "mcp__") && strings.HasPrefix(tool, ruled+"__")
}

// rulePath spells a rule's path as a Path. A bare name applies at any depth.
func rulePath(pattern string) string {
	pattern = strings.TrimPrefix(pattern, "./")
	switch {
	case strings.HasPrefix(pattern, "//"):
		return pattern[1:]
	case strings.HasPrefix(pattern, "/"):
		return "~/.claude" + pattern
	case !strings.Contains(strings.TrimSuffix(pattern, "/"), "/") && pattern != "~":
		return "**/" + pattern
	}
	return pattern
}

var (
	nearest  = strings.NewReplacer(":*", "", " *", "", "**/", "", "**", "probe", "*", "probe")
	furthest = strings.NewReplacer(":*", " probe", "**", "probe/deep", "*", "probe")
)

// Denied gives a tool and subjects that a deny rule stops. Another rule is unlikely to stop them all unless it is as wide.
func Denied(rule string) (tool string, subjects []string) {
	tool, pattern := Rule(rule)
	if tool == "Task" {
		tool = "Agent"
	}
	if tool = strings.ReplaceAll(tool, "*", "probe"); strings.HasPrefix(tool, "mcp__") && strings.Count(tool, "__") == 1 {
		tool += "__probe"
	}
	switch field := SubjectField(tool); {
	case field == "url":
		return tool, []string{"https://" + furthest.Replace(strings.TrimPrefix(cmp.Or(pattern, "*"), "domain:")) + "/"}
	case pattern == "" || pattern == "*":
		return tool, []string{"probe"}
	case field == "file_path":
		pattern = rulePath(pattern)
	case strings.Contains(strings.TrimSuffix(pattern, " *"), " *"):
		return tool, []string{furthest.Replace(pattern)}
	}
	if near, far := nearest.Replace(pattern), furthest.Replace(pattern); near != far {
		return tool, []string{near, far}
	}
	return tool, []string{pattern}
}
