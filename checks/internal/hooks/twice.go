package hooks

import (
	"fmt"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/harness"
	"hsync/checks/internal/common"
	"hsync/checks/script"
)

var hookRunsTwice = &checks.Check{
	ID: "hook.runs-twice", Severity: checks.Medium, PerSystem: true,
	Title: "A hook is registered twice",
	Cause: "The client runs a repeated command once only if it is spelt the same, and comes from the settings or from one plugin. " +
		"The same script in the settings and in a plugin or a skill, or under two spellings, runs twice side by side.",
	Hint: "Remove one of the two entries.",
	Run:  findHooksThatRunTwice,
}

func findHooksThatRunTwice(subject *checks.Subject, report checks.Report) {
	alike := map[[3]string][]*script.Trace{}
	for _, trace := range subject.Traces {
		hook := trace.Command.Hook
		// An agent's hooks run for that agent alone.
		if hook == nil || hook.Parent.Kind == harness.AgentKind {
			continue
		}
		key := [3]string{hook.Event, hook.If, workOf(trace)}
		for _, earlier := range alike[key] {
			if bothRun(earlier.Command.Hook, hook) && sameFiles(earlier, trace) {
				report(common.ForOwner(twice(subject.Harness, earlier.Command.Hook, hook)))
			}
		}
		alike[key] = append(alike[key], trace)
	}
}

// twice blames the entry in the settings, which the owner can remove without touching a plugin.
func twice(inv *harness.Inventory, other, blamed *harness.Hook) checks.Finding {
	if blamed.Parent.Kind != harness.SettingsKind && other.Parent.Kind == harness.SettingsKind {
		other, blamed = blamed, other
	}
	return checks.Finding{
		At: blamed.Location, Key: blamed.Event + " " + common.WorkOf(blamed.Handler), Component: blamed.Component, Status: checks.Warn,
		Related: []harness.Path{other.Location.Path},
		Message: fmt.Sprintf("%s:%d also runs this on %s, so it runs twice.", inv.Show(other.Location.Path), other.Location.Line, blamed.Event),
	}
}

// workOf is the name and arguments of the one script that a command line starts, or else the line itself.
func workOf(trace *script.Trace) string {
	s := onlyScript(trace)
	if s == nil {
		return spellingOf(trace.Command)
	}
	words := []string{s.File.Path.Base()}
	for _, arg := range s.Args {
		if !arg.Known() {
			return spellingOf(trace.Command)
		}
		words = append(words, arg.Text)
	}
	return strings.Join(words, script.Hole)
}

func onlyScript(trace *script.Trace) *script.Script {
	if len(trace.Scripts) < 2 || strings.ContainsAny(trace.Command.Text, "=;|&<>") || trace.Scripts[1].Source == "" || !trace.Scripts[1].IsFile() {
		return nil
	}
	return trace.Scripts[1]
}

func spellingOf(command *harness.Command) string {
	return strings.Join(append([]string{command.Text}, command.Args...), script.Hole)
}

// sameFiles reports whether two commands run the same code, or copies of it, on the same files.
func sameFiles(a, b *script.Trace) bool {
	ownFolder := onlyScript(a) == nil && strings.Contains(spellingOf(a.Command), "CLAUDE_PLUGIN_")
	if ownFolder || !slices.EqualFunc(a.Scripts[1:], b.Scripts[1:], func(x, y *script.Script) bool { return x.Source == y.Source }) {
		return false
	}
	// Copies that look beside themselves may find different things.
	copies := onlyScript(a) != nil && onlyScript(b) != nil && onlyScript(a).File.Path != onlyScript(b).File.Path
	return !copies || !onlyScript(a).Says("CLAUDE_PLUGIN_", "__dirname", "__file__", "import.meta", "BASH_SOURCE", "$0", "PSScriptRoot")
}

// bothRun reports whether one event can start both hooks.
func bothRun(a, b *harness.Hook) bool {
	inSettings := a.Parent.Kind == harness.SettingsKind && b.Parent.Kind == harness.SettingsKind
	if (inSettings || a.Parent == b.Parent) && spellingOf(a.Command) == spellingOf(b.Command) {
		return false
	}
	// Two skills need not be in use together.
	if a.Parent != b.Parent && !isAlwaysOn(a) && !isAlwaysOn(b) {
		return false
	}
	return a.Matcher == b.Matcher || a.Matches(noSuchName) || b.Matches(noSuchName) ||
		slices.ContainsFunc(a.MatcherNames(), b.Matches) || slices.ContainsFunc(b.MatcherNames(), a.Matches)
}

func isAlwaysOn(hook *harness.Hook) bool {
	return hook.Parent.Kind == harness.SettingsKind || hook.Parent.Kind == harness.PluginKind
}
