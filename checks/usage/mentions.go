package usage

import (
	"path"
	"slices"
	"strings"

	"hsync/checks/harness"
	"hsync/internal/textual"
)

// mentioned lists what names a component.
type mentioned struct{ components, jobs []string }

// searchedKinds can send the client, or a shell, to another component.
var searchedKinds = []harness.Kind{
	harness.SkillKind, harness.CommandKind, harness.AgentKind, harness.WorkflowKind, harness.RuleKind,
	harness.InstructionsKind, harness.OutputStyleKind, harness.ScriptKind,
}

type mentionSearch struct {
	inv *harness.Inventory
	// wanted has the candidates by the word that names them.
	wanted map[string][]*harness.Component
	found  map[*harness.Component]mentioned
}

func mentionsOf(inv *harness.Inventory, candidates []*harness.Component) map[*harness.Component]mentioned {
	s := mentionSearch{inv, map[string][]*harness.Component{}, map[*harness.Component]mentioned{}}
	for _, c := range candidates {
		if c.Kind != harness.HookKind {
			s.wanted[c.Name] = append(s.wanted[c.Name], c)
		}
		if word := toolPrefix(c.Name); c.Kind == harness.MCPKind {
			s.wanted[word] = append(s.wanted[word], c)
		}
	}
	if len(s.wanted) == 0 {
		return nil
	}
	for _, c := range inv.Components {
		if c.Loads && slices.Contains(searchedKinds, c.Kind) {
			s.searchFile(c.Location.Path, c)
		}
	}
	for _, doc := range inv.Documents {
		for _, key := range []string{"skills", "agent", "mcpServers"} {
			s.searchField(doc, key)
		}
	}
	for _, command := range inv.Commands {
		s.searchCommand(command)
	}
	return s.found
}

func (s mentionSearch) searchFile(file harness.Path, by *harness.Component) {
	data, _ := s.inv.ReadFile(file) // The doctor reports what cannot be read.
	s.search(string(data), by)
}

func (s mentionSearch) searchField(doc *harness.Document, key string) {
	if field := doc.Front.Get(key); field != nil && doc.Loads {
		for value := range field.All() {
			for _, name := range strings.FieldsFunc(value.Text(), func(r rune) bool { return !inName(r) }) {
				s.note(name, doc.Component)
			}
		}
	}
}

// searchCommand also reads the scripts that a job starts, where the call of the client usually is.
func (s mentionSearch) searchCommand(command *harness.Command) {
	line := strings.Join(append([]string{command.Text}, command.Args...), " ")
	s.search(line, command.Owner)
	for _, script := range s.inv.Components {
		if command.Owner.Kind == harness.JobKind && script.Kind == harness.ScriptKind && strings.Contains(line, path.Base(script.Name)) {
			s.searchFile(script.Location.Path, command.Owner)
		}
	}
}

func inName(r rune) bool {
	return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || r == '-' || r == '_' || r == ':' || r > '~'
}

func (s mentionSearch) search(text string, by *harness.Component) {
	for end := 0; end < len(text); end++ {
		start := end
		for end < len(text) && inName(rune(text[end])) {
			end++
		}
		word := strings.TrimRight(text[start:end], ":")
		if server, _, ok := strings.Cut(strings.TrimPrefix(word, "mcp__"), "__"); ok || strings.HasPrefix(word, "mcp__") {
			s.note(toolPrefix(server), by)
		}
		if s.wanted[word] != nil && standsOut(text[:start], word, text[end:]) {
			s.note(word, by)
		}
	}
}

var (
	kindBefore = textual.Lazy(`(?i)(?:^|[\s"'(\x60])/$|(?:skills|agents|commands|workflows)[/\\]$|["'\x60@]$|\b(?:skill|agent|command|workflow)\W{1,3}$`)
	kindAfter  = textual.Lazy(`(?i)^\W{1,3}(?:skill|(?:sub)?agent|command|workflow|mcp|server)\b`)
)

// standsOut tells a name such as "review" from the plain word.
func standsOut(before, word, after string) bool {
	const near = 16
	return strings.ContainsAny(word, "-_:") ||
		kindBefore().MatchString(before[max(0, len(before)-near):]) || kindAfter().MatchString(after[:min(len(after), near)])
}

func (s mentionSearch) note(word string, by *harness.Component) {
	for _, c := range s.wanted[word] {
		m := s.found[c]
		list := &m.components
		if by.Kind == harness.JobKind {
			list = &m.jobs
		}
		own := c == by || c.Kind == harness.SkillKind && by.Location.Path.Within(c.Location.Path.Dir())
		if !own && !slices.Contains(*list, Ref(by)) {
			*list = append(*list, Ref(by))
			s.found[c] = m
		}
	}
}
