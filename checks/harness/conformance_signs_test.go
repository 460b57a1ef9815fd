package harness_test

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"hsync/checks/harness"
	"hsync/internal/clienttest"
)

// sign is something that shows from outside the client when a component loads.
type sign struct{ kind, name string }

func (s sign) String() string { return s.kind + " " + s.name }

const (
	// A text is a mark that reaches the model. It tells which file won, and how its frontmatter was read.
	textSign = "text"
	// A hook is the mark that one prints, with the moment at which it ran.
	hookSign    = "hook"
	commandSign = "slash command"
	agentSign   = "agent"
	pluginSign  = "plugin"
	serverSign  = "server"
)

var signKinds = []string{textSign, hookSign, commandSign, agentSign, pluginSign, serverSign}

type signs map[sign]bool

func (s signs) add(kind string, names ...string) {
	for _, name := range names {
		// A name with a space cannot be typed, so only some versions list it. Its text still shows that it loads.
		if kind != commandSign || !strings.Contains(name, " ") {
			s[sign{kind, name}] = true
		}
	}
}

func (s signs) addText(text string) { s.add(textSign, textMarkPattern.FindAllString(text, -1)...) }

func (s signs) addHook(text, moment string) {
	for _, mark := range markPattern.FindAllString(text, -1) {
		s.add(hookSign, mark+" on "+moment)
	}
}

func (s signs) without(other signs) signs {
	rest := maps.Clone(s)
	maps.DeleteFunc(rest, func(key sign, _ bool) bool { return other[key] })
	return rest
}

func (s signs) sorted() []sign {
	return slices.SortedFunc(maps.Keys(s), func(a, b sign) int { return cmp.Compare(a.String(), b.String()) })
}

// observed is the client's answer.
func observed(result *clienttest.Result) signs {
	found := signs{}
	found.addText(strings.Join(result.Requests, "\n"))
	found.add(commandSign, result.Init.SlashCommands...)
	found.add(agentSign, result.Init.Agents...)
	for _, run := range result.Hooks {
		found.addHook(run.Stdout, run.Name)
	}
	for _, plugin := range result.Init.Plugins {
		found.add(pluginSign, plugin.Source)
	}
	for _, server := range result.Init.Servers {
		if server.Status != "disabled" {
			found.add(serverSign, server.Name)
		}
	}
	return found
}

// predicted is hsync's answer.
func predicted(inv *harness.Inventory, calls []clienttest.Call) signs {
	found := signs{}
	for _, c := range inv.Components {
		switch {
		case !c.Loads:
		case c.Kind == harness.WorkflowKind:
			found.add(commandSign, c.Name)
			found.addText(c.Description)
		case c.Kind == harness.PluginKind:
			found.add(pluginSign, c.Name)
		case c.Kind == harness.MemoryKind:
			index, _ := inv.ReadFile(c.Location.Path.Join("MEMORY.md"))
			found.addText(string(index))
		}
	}
	for _, file := range inv.Settings {
		for _, variable := range file.Get("env").Members() {
			if file.Loads {
				found.addText(variable.Key())
			}
		}
	}
	for _, server := range inv.Servers {
		if server.Loads {
			found.add(serverSign, server.Name)
			found.addText(strings.Join(server.Args, " "))
		}
	}
	for _, doc := range inv.Documents {
		if doc.Loads {
			found.addDocument(inv, doc)
		}
	}
	found.addHooks(inv, calls)
	return found
}

func (s signs) addDocument(inv *harness.Inventory, doc *harness.Document) {
	switch doc.Kind {
	case harness.SkillKind, harness.CommandKind:
		if typed := doc.Front.Get("user-invocable"); typed == nil || typed.Bool() {
			s.add(commandSign, doc.Name)
		}
		if !doc.Front.Get("disable-model-invocation").Bool() {
			s.addText(doc.Description)
		}
	case harness.AgentKind:
		s.add(agentSign, doc.Name)
		s.addText(doc.Description)
	case harness.OutputStyleKind:
		if chosen, _ := inv.Setting("outputStyle"); chosen.Text() == doc.Name {
			s.addText(doc.Body())
		}
	case harness.RuleKind:
		// A rule with paths waits for a file to be read, and no session here reads one.
		if doc.Front.Get("paths") == nil {
			s.addText(doc.Body())
		}
	default:
		s.addText(doc.Body())
	}
}

// addHooks goes through the moments of a session in which every call succeeds.
func (s signs) addHooks(inv *harness.Inventory, calls []clienttest.Call) {
	var invoked []any
	fire := func(event, subject string) {
		for _, hook := range inv.Hooks {
			active := hook.Parent.Kind != harness.SkillKind || slices.Contains(invoked, any(hook.Parent.Name))
			if hook.Loads && active && hook.Event == event && hook.Matches(subject) {
				s.addHook(hook.Display, strings.TrimSuffix(event+":"+subject, ":"))
			}
		}
	}
	fire("SessionStart", "startup")
	fire("UserPromptSubmit", "")
	for _, call := range calls {
		fire("PreToolUse", call.Tool)
		invoked = append(invoked, call.Input["skill"])
		fire("PostToolUse", call.Tool)
	}
	fire("Stop", "")
}
