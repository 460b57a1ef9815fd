package harness

import (
	"maps"
	"path"
	"slices"
	"strings"

	"hsync/internal/textual"
)

// Way says how a command comes to run.
type Way uint8

// The ways.
const (
	// Configured commands are in Inventory.Commands. The others stand in the text of a document.
	Configured Way = iota
	// Inline is !`command` or a ```! block, which the client runs before the model sees the text.
	Inline
	// Quoted is an inline command inside a code fence or span. It runs all the same.
	Quoted
	// Suggested is a script that the model is told to run, with arguments of its choosing.
	Suggested
)

// IsInline reports whether the client runs the command when it loads a skill.
func (c *Command) IsInline() bool { return c.Way == Inline || c.Way == Quoted }

// mention is a command in the body of a document.
type mention struct {
	way Way
	// index counts the lines of the body.
	index int
	// text is an inline command, or the path of a suggested script.
	text string
	// runner is the interpreter written before a script. A bare script is a command by itself, and not just a name.
	runner string
	bare   bool
}

var mentions = &Derived[[]mention]{From: func(data []byte) []mention {
	body := Body(data)
	return append(inlineCommands(body), suggestedScripts(body)...)
}}

// inlineCommand is the client's own pair of patterns, which know nothing of Markdown.
var inlineCommand = textual.Lazy("(?s)```!\\s*(.*?)```|(?:^|\\s)!`([^`]+)`")

func inlineCommands(body string) (found []mention) {
	if !strings.Contains(body, "!`") && !strings.Contains(body, "```!") {
		return nil
	}
	for _, at := range inlineCommand().FindAllStringSubmatchIndex(body, -1) {
		start, end := max(at[2], at[4]), max(at[3], at[5])
		opening := at[0]
		if at[4] >= 0 {
			opening = start - len("!`")
		}
		m := mention{way: Inline, index: strings.Count(body[:start], "\n")}
		m.text = strings.Clone(strings.TrimSpace(strings.ReplaceAll(body[start:end], "\r\n", "\n")))
		if endsInCode(body[:opening]) {
			m.way = Quoted
		}
		if m.text != "" {
			found = append(found, m)
		}
	}
	return found
}

// endsInCode reports whether Markdown stops inside a code fence or span.
func endsInCode(before string) bool {
	fence, last := "", ""
	for line := range strings.SplitSeq(before, "\n") {
		fence, last = fenceAfter(fence, line), line
	}
	return fence != "" || strings.Count(last, "`")%2 == 1 || strings.Count(last, "``")%2 == 1
}

// fenceAfter gives the mark of the code fence that is open after a line, or nothing.
func fenceAfter(open, line string) string {
	line = strings.TrimSpace(line)
	switch {
	case open != "" && strings.HasPrefix(line, open) && strings.Trim(line, open[:1]) == "":
		return ""
	case open == "" && (strings.HasPrefix(line, "~~~") || strings.HasPrefix(line, "```") && !strings.Contains(strings.TrimLeft(line, "`"), "`")):
		return line[:len(line)-len(strings.TrimLeft(line, line[:1]))]
	}
	return open
}

// runners has what starts a script whose interpreter is not written.
var runners = map[string]string{
	".sh": "bash", ".bash": "bash", ".py": "python3", ".js": "node", ".mjs": "node", ".cjs": "node", ".ts": "bun", ".ps1": "pwsh",
}

var (
	writtenRunner = textual.Lazy(`(?:^|[\s(|&!` + "`" + `])(bash|sh|zsh|source|python[\d.]*|py|node|bun|tsx|uv run|pwsh|powershell)(?:\.exe)?` +
		`(?: +(?:-[\w-]+|run|Bypass))* +["']?$`)
	startsCommand = textual.Lazy(`(?:^\s*[!$]?|&&|\$\()\s*["']?$`)
	saysToRun     = textual.Lazy(`(?i)\b(?:run|runs|running|execute|call|invoke|use|using|launch|start)\b`)
)

func suggestedScripts(body string) (found []mention) {
	index, fence := -1, ""
	for line := range strings.Lines(body) {
		index++
		fence = fenceAfter(fence, line)
		if strings.Contains(line, "!`") {
			continue
		}
		for start, end := nextScript(line, 0); end > 0; start, end = nextScript(line, end) {
			before := line[max(0, start-120):start]
			m := mention{way: Suggested, index: index, text: strings.Clone(strings.ReplaceAll(line[start:end], `"`, ""))}
			if runner := writtenRunner().FindStringSubmatch(before); runner != nil {
				m.runner = strings.Clone(runner[1])
			}
			m.bare = m.runner == "" && fence != "" && strings.Contains(m.text, "/") && strings.ContainsAny(m.text[:1], `~$./`) &&
				startsCommand().MatchString(before)
			if m.runner != "" || m.bare || fence == "" && saysToRun().MatchString(before) {
				found = append(found, m)
			}
		}
	}
	return found
}

// nextScript finds the next word of a line that ends like a script. Its end is zero when there is none.
func nextScript(line string, from int) (start, end int) {
	for {
		dot := strings.IndexByte(line[from:], '.')
		if dot < 0 {
			return 0, 0
		}
		dot += from
		for from = dot + 1; from < len(line) && (isLetter(line[from]) || line[from] == '1'); {
			from++
		}
		if runners[line[dot:from]] == "" || from < len(line) && strings.IndexByte("/_-", line[from]) >= 0 {
			continue
		}
		// A quote may close after a variable, as in "$HOME"/.claude.
		for start = dot; start > max(0, dot-300); start-- {
			if c := line[start-1]; strings.IndexByte(" \t`'([=|;&", c) >= 0 || c == '"' && line[start] != '/' {
				break
			}
		}
		return start, from
	}
}

// CommandsOf lists what the text of a skill, command or agent has the client or the model run.
func (inv *Inventory) CommandsOf(doc *Document) []*Command { return inv.commandsOf(doc, true) }

// InlineCommandsOf is CommandsOf for the client's alone.
func (inv *Inventory) InlineCommandsOf(doc *Document) []*Command { return inv.commandsOf(doc, false) }

func (inv *Inventory) commandsOf(doc *Document, suggested bool) (commands []*Command) {
	if !doc.Loads || doc.Kind != SkillKind && doc.Kind != CommandKind && doc.Kind != AgentKind {
		return nil
	}
	var env map[string]string
	var named []string
	for _, m := range mentions.OfDocument(doc) {
		if m.way == Suggested && !suggested || m.way != Suggested && doc.Kind == AgentKind {
			continue // The client runs nothing in the text of an agent.
		}
		command := &Command{Owner: doc.Component, Way: m.way, Text: m.text, Location: Location{Path: doc.Location.Path, Line: doc.BodyLine + m.index}}
		if m.way == Suggested {
			file := inv.scriptNamed(doc, m)
			if file == "" || slices.Contains(named, file) {
				continue
			}
			named = append(named, file)
			command.Text = m.commandFor(file)
		} else {
			command.PowerShell = doc.Front.Get("shell").Text() == "powershell"
		}
		if env == nil {
			env = inv.envOf(doc)
		}
		command.Env = env
		commands = append(commands, command)
	}
	return commands
}

// ScriptCommand is the command with which the owner or the model would run a script that nothing names, or nil.
func (inv *Inventory) ScriptCommand(script *Component) *Command {
	file := script.Location.Path
	if runners[path.Ext(file.Name)] == "" {
		return nil
	}
	env := map[string]string{"CLAUDE_SKILL_DIR": inv.slashedAbs(file.Dir())}
	return &Command{Owner: script, Way: Suggested, Location: script.Location, Env: env, Text: mention{}.commandFor(skillDir + file.Base())}
}

func (m mention) commandFor(file string) string {
	runner := m.runner
	if runner == "" && !m.bare || runner == "source" {
		runner = runners[path.Ext(file)]
	}
	if runner == "pwsh" || runner == "powershell" {
		runner += " -ExecutionPolicy Bypass -File"
	}
	return strings.TrimSpace(runner + ` "` + file + `"`)
}

const skillDir = "${CLAUDE_SKILL_DIR}/"

var (
	ownFolder  = textual.Lazy(`^(?:\$\{?(?:CLAUDE_)?SKILL_(?:DIR|ROOT|PATH)\}?|\{baseDir\}|[<{]skill[\w-]*[>}]|\.)/`)
	rootedPath = textual.Lazy(`^(?:\$\{?(?:HOME\}?/\.claude|CLAUDE_PLUGIN_ROOT\}?|CLAUDE_PROJECT_DIR\}?)|(?:[A-Z]:)?/[\w/.-]+/\.claude)/[\w./@-]+$`)
	plainName  = textual.Lazy(`^[\w.][\w./@-]*$`)
)

// scriptNamed spells a suggested script for a shell, as the model would find it. It gives nothing for one that lies in
// some project, and for a mere name of what is not there.
func (inv *Inventory) scriptNamed(doc *Document, m mention) string {
	name := m.text
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		name = "$HOME/" + rest
	}
	if rootedPath().MatchString(name) && !strings.HasPrefix(name, "/path/to/") {
		below, inRoot := strings.CutPrefix(name, "$HOME/.claude/")
		if m.runner != "" || m.bare || inRoot && inv.Stat(Path{UserRoot, below}).Presence == Present {
			return name
		}
		return ""
	}
	name = ownFolder().ReplaceAllString(name, "")
	if !plainName().MatchString(name) || strings.Contains(name, "examples/") {
		return ""
	}
	folder := doc.Location.Path.Dir()
	for _, candidate := range []string{name, "scripts/" + name} {
		if doc.Kind == SkillKind && inv.Stat(folder.Join(candidate)).Presence == Present {
			return skillDir + candidate
		}
	}
	// A skill that has a folder of scripts means that one, and not the project's.
	if doc.Kind == SkillKind && m.runner != "" && path.Dir(m.text) == "scripts" && inv.Stat(folder.Join("scripts")).Dir && inv.Stat(Path{ProjectRoot, name}).Presence != Present {
		return skillDir + name
	}
	if folder.Root == ProjectRoot && strings.HasPrefix(name, ".claude/") && inv.Stat(Path{ProjectRoot, name}).Presence == Present {
		return "${CLAUDE_PROJECT_DIR}/" + name
	}
	return ""
}

// envOf holds the environment of a document's commands, and the folders that the client writes into its text.
func (inv *Inventory) envOf(doc *Document) map[string]string {
	env := map[string]string{"CLAUDE_SKILL_DIR": inv.slashedAbs(doc.Location.Path.Dir())}
	if inv.record != nil {
		maps.Copy(env, note(inv.record, func(whole *Inventory) map[string]string { return whole.env }))
	}
	maps.Copy(env, inv.env)
	if doc.Plugin != nil {
		env["CLAUDE_PLUGIN_ROOT"] = inv.slashedAbs(doc.Plugin.Root)
	}
	return env
}
