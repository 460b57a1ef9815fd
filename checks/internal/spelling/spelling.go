// Package spelling tells a slip of the keys from a name that hsync merely does not know.
package spelling

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"
	"github.com/dlclark/regexp2"

	"hsync/checks/client"
	"hsync/checks/harness"
	"hsync/internal/textual"
)

// ordinaryWords lie one letter from a real key, and people use them on purpose.
var ordinaryWords = []string{"mode", "modes", "modal", "models", "agents", "content", "contest", "contexts", "colors", "books", "spell"}

// MeantAs returns the known name that a written one is a slip for, or nothing.
func MeantAs(written string, known []string) string {
	plain := Letters(written)
	best, least := "", 3
	for _, name := range known {
		if distance := slip(plain, Letters(name)); distance < least {
			best, least = name, distance
		}
	}
	return best
}

// slip counts the wrong letters, and gives 3 when there are too many for a name of that length.
func slip(written, name string) int {
	const unlike = 3
	switch {
	case written == name:
		return 0
	case slices.Contains(ordinaryWords, written) || len(written) > len(name)+2:
		return unlike
	case swapsTwoLetters(written, name):
		return 1
	}
	if distance := levenshtein.ComputeDistance(written, name); distance <= min(len(name)/5, 2) {
		return distance
	}
	return unlike
}

func swapsTwoLetters(a, b string) bool {
	for i := range min(len(a), len(b)) - 1 {
		if a[i] != b[i] {
			return a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:]
		}
	}
	return false
}

var separators = strings.NewReplacer("-", "", "_", "", " ", "")

func Letters(name string) string { return separators.Replace(strings.ToLower(name)) }

// Vocabulary is the names that a matcher, a permission rule or a list of tools chooses from.
type Vocabulary struct {
	schema *client.Schema
	Names  []string
	// closed is set when there are no other names, and tools when the names are those of tools.
	closed, tools bool
	event         *client.Event
}

func Tools(schema *client.Schema) Vocabulary {
	return Vocabulary{schema: schema, tools: true, Names: slices.Concat(schema.Tools, slices.Sorted(maps.Keys(schema.RenamedTools)))}
}

func OfEvent(inv *harness.Inventory, event *client.Event) Vocabulary {
	words := Vocabulary{schema: inv.Schema, event: event, Names: slices.Concat(event.Values, event.Examples), closed: event.Values != nil}
	switch event.Matcher {
	case "tool":
		return Tools(inv.Schema)
	case "agent":
		// An agent counts whether or not it loads.
		words.Names = slices.Clone(inv.Schema.Builtins[string(harness.AgentKind)])
		for _, c := range inv.Components {
			if c.Kind == harness.AgentKind {
				words.Names = append(words.Names, c.Name)
			}
		}
	}
	return words
}

// JudgeName says why an exact name stands for nothing. It says nothing of one that hsync merely does not know.
func (v Vocabulary) JudgeName(name string) (why, meant string) {
	if name == "" || slices.Contains(v.Names, name) {
		return "", ""
	}
	if at := slices.IndexFunc(v.Names, func(known string) bool { return Letters(known) == Letters(name) }); at >= 0 {
		return "the name is spelt " + v.Names[at], v.Names[at]
	}
	if fields := strings.Fields(name); len(fields) > 1 && !slices.ContainsFunc(fields, v.isUnknown) {
		return "a space does not separate names", strings.Join(fields, "|")
	}
	switch {
	case v.closed:
		return v.onlyHas(), MeantAs(name, v.Names)
	case v.tools:
		return v.judgeTool(name)
	case v.event.Matcher == "agent":
		// A project that hsync has not seen may have an agent of any name.
	case slices.Contains(v.schema.Tools, name) && v.event.Examples != nil:
		return fmt.Sprintf("%s is matched by its %s, not by a tool", v.event.Name, v.event.Matcher), ""
	default:
		return v.judgeSlip(name)
	}
	return "", ""
}

func (v Vocabulary) judgeTool(name string) (why, meant string) {
	server, tool, _ := strings.Cut(strings.TrimPrefix(name, "mcp__"), "__")
	switch {
	case v.isMCP(name) && tool != "" && !strings.Contains(name, " "):
		return "", ""
	case v.isMCP(name) && server != "" && tool == "":
		return "that names a server and none of its tools", "mcp__" + server + "__.*"
	case strings.Contains(name, " "):
		return "no tool has a space in its name", ""
	case strings.HasPrefix(strings.ToLower(name)+"_", "mcp_"):
		return "an MCP tool is named mcp__SERVER__TOOL", ""
	case slices.Contains(v.schema.RetiredTools, name):
		return "the client no longer has that tool", ""
	case strings.EqualFold(name, "all") || strings.EqualFold(name, "any"):
		return "no tool has that name, and * stands for all", ""
	}
	return v.judgeSlip(name)
}

func (v Vocabulary) judgeSlip(name string) (why, meant string) {
	if meant = MeantAs(name, v.Names); meant != "" {
		return "the name is spelt " + meant, meant
	}
	if at := slices.IndexFunc(v.Names, func(known string) bool { return strings.HasPrefix(known, name) }); at >= 0 {
		return "names are matched whole, as in " + v.Names[at], ""
	}
	return "", ""
}

func (v Vocabulary) isMCP(name string) bool { return v.tools && strings.HasPrefix(name, "mcp__") }

func (v Vocabulary) isUnknown(name string) bool { return !slices.Contains(v.Names, name) }

// IsSpare reports whether a dead name stands for nothing that could still be had.
func (v Vocabulary) IsSpare(name, meant string) bool {
	return meant == "" && (v.closed || PlainName().MatchString(strings.Trim(name, "^$")) && !strings.HasPrefix(name, "mcp"))
}

func (v Vocabulary) onlyHas() string {
	return fmt.Sprintf("the %s of %s is one of %s", v.event.Matcher, v.event.Name, strings.Join(v.Names, ", "))
}

var (
	// RuleShape matches a permission rule that stands where a name should.
	RuleShape = textual.Lazy(`^[A-Z][A-Za-z]+\s?\\?\([^A-Z?].*\)$`)
	// PlainName matches a name with no pattern in it.
	PlainName = textual.Lazy(`^[\w-]+$`)
	// classOrCount is where a pattern may hold any character without asking for it.
	classOrCount = textual.Lazy(`\[[^\]]*\]|\{[\d,]*\}|\(\?:`)
	// foreignLetter is a character that no name has, and that the pattern insists on.
	foreignLetter = textual.Lazy(`(?:[ :/="',]|\\[.s(])(?:$|[^*?])`)
)

// IsARule says what is wrong with a matcher that has the shape of a rule.
const IsARule = `that is a permission rule, which belongs in the handler's "if"`

// JudgePattern says why one alternative of a regular expression is dead, or nothing.
func (v Vocabulary) JudgePattern(part string) (why, meant string) {
	pattern, err := regexp2.Compile(part, regexp2.ECMAScript)
	if err != nil || strings.Contains(strings.ReplaceAll(part, "(?:", ""), "(?") {
		return "", ""
	}
	pattern.MatchTimeout = 50 * time.Millisecond
	if slices.ContainsFunc(v.Names, func(name string) bool { fits, err := pattern.MatchString(name); return fits || err != nil }) {
		return "", ""
	}
	name := strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(part, "^"), "$"), ".*")
	tool, rest, _ := strings.Cut(name, ".*")
	switch {
	case v.isMCP(name) && !strings.HasSuffix(part, "$") && !strings.Contains(part, " "):
	case PlainName().MatchString(name):
		why, meant = v.JudgeName(name)
		if meant != "" {
			meant = strings.Replace(part, name, meant, 1)
		}
	case v.closed:
		why = v.onlyHas()
	case !v.tools:
	case RuleShape().MatchString(part):
		why = IsARule
	case strings.TrimSpace(part) != part && (slices.Contains(v.Names, strings.TrimSpace(part)) || v.isMCP(strings.TrimSpace(part))):
		why, meant = "in a regular expression the spaces count", strings.TrimSpace(part)
	case foreignLetter().MatchString(classOrCount().ReplaceAllString(part, "x")), rest != "" && slices.Contains(v.Names, tool):
		why = "a matcher sees only the tool's name, not its command or file"
	}
	return why, meant
}
