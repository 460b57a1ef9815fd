package harness_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"hsync/internal/clienttest"
)

// A mark is a word used once, by which one line of a harness can be recognised in what the client does.
// Hooks have their own, since what they print may also reach the model.
var (
	markPattern     = regexp.MustCompile(`(?:mark|hook)\d+x`)
	textMarkPattern = regexp.MustCompile(`mark\d+x`)
	marksMade       int
)

func newMark(prefix string) string {
	marksMade++
	return fmt.Sprintf("%s%dx", prefix, marksMade)
}

func mark() string { return newMark("mark") }

var (
	// printEnv brings the variables of each settings file that loaded to the model.
	printEnv = clienttest.Call{Tool: "Bash", Input: map[string]any{"command": "env"}}
	write    = clienttest.Call{Tool: "Write", Input: map[string]any{"file_path": "note.txt", "content": "text"}}
)

const (
	userSettings    = "~/.claude/settings.json"
	projectSettings = ".claude/settings.json"
	localSettings   = ".claude/settings.local.json"
	state           = "~/.claude.json"
)

func object(members ...string) string { return "{\n" + strings.Join(members, ",\n") + "\n}\n" }

func quote(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

// settings is a settings file that sets a marked variable.
func settings(members ...string) string {
	return object(append([]string{`"env": {"` + mark() + `": "1"}`}, members...)...)
}

func hooks(events ...string) string { return `"hooks": ` + object(events...) }

func on(event string, groups ...string) string {
	return quote(event) + ": [\n" + strings.Join(groups, ",\n") + "]"
}

func group(handlers ...string) string { return `{"hooks": [` + strings.Join(handlers, ",\n") + `]}` }

func echo() string { return `"command": "echo ` + newMark("hook") + `"` }

func handler(members ...string) string {
	return "{" + strings.Join(append([]string{`"type": "command"`, echo()}, members...), ", ") + "}"
}

// atStart is a healthy hook that runs in every session.
func atStart() string { return on("SessionStart", group(handler())) }

func matching(event string, matchers ...string) string {
	var groups []string
	for _, matcher := range matchers {
		groups = append(groups, `{"matcher": `+quote(matcher)+`, "hooks": [`+handler()+`]}`)
	}
	return on(event, groups...)
}

// front is a Markdown file with these lines of frontmatter.
func front(lines ...string) string {
	return "---\n" + strings.Join(lines, "\n") + "\n---\nBody " + mark() + "\n"
}

func described(lines ...string) string {
	return "---\n" + strings.Join(append([]string{"description: Does " + mark()}, lines...), "\n") + "\n---\nBody.\n"
}

func agent(name string, lines ...string) string {
	return described(append([]string{"name: " + name}, lines...)...)
}

func note(lines ...string) string {
	return "Note " + mark() + "\n\n" + strings.Join(lines, "\n") + "\n"
}

func workflow(name string) string {
	return "export const meta = {name: '" + name + "', description: 'Runs " + mark() + "'}\nreturn 1\n"
}

// server is a working MCP server whose one tool is named by a mark.
func server(name string, members ...string) string { return serverOf(name, mark(), members...) }

func serverOf(name, tool string, members ...string) string {
	command, args := clienttest.MCPServer(tool)
	return quote(name) + ": {" + strings.Join(append([]string{`"command": ` + quote(command), `"args": ` + quote(args)}, members...), ", ") + "}"
}

func servers(entries ...string) string { return `"mcpServers": ` + object(entries...) }

func bom(text string) string  { return "\uFEFF" + text }
func crlf(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }

// utf16 is how Windows PowerShell saves a file.
func utf16(text string) string { return wide(text, unicode.LittleEndian, unicode.UseBOM) }

func wide(text string, order unicode.Endianness, policy unicode.BOMPolicy) string {
	encoded, _ := unicode.UTF16(order, policy).NewEncoder().String(text)
	return encoded
}

// narrow makes the marks in a UTF-16 file readable.
func narrow(text string) string { return strings.ReplaceAll(text, "\x00", "") }
