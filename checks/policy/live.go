package policy

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Live is the owner's say in running hooks and servers for real.
type Live struct {
	// Require means that a host which does not run live checks gives no verdict.
	Require bool
	// Exempt holds patterns for the hooks that are never run, and MCP for the servers that may always be tried.
	// Each starts with its kind, as a component's ref does.
	Exempt, MCP []string
	// Allow holds patterns for the hooks that are run even where what they do cannot be confined.
	Allow []string
	// Stores are files and folders, absolute or under ~, in which no probe may leave a trace.
	Stores []string
	Expect []Expectation
}

// Expectation is what a hook must decide about one input.
type Expectation struct {
	// Hook is a ref or a pattern. Event is empty for whichever event the hook is on.
	Hook, Event, Tool string
	// Input is a JSON object: the tool's input, or else the event's own fields.
	Input string
	// Decision is allow, block or ask.
	Decision string
}

// Exempts reports whether a hook must not be run.
func (l Live) Exempts(ref string) bool { return anyNames(l.Exempt, ref) }

// Allows reports whether a hook may run unconfined.
func (l Live) Allows(ref string) bool { return anyNames(l.Allow, ref) }

// Starts reports whether the owner named an MCP server.
func (l Live) Starts(ref string) bool { return anyNames(l.MCP, ref) }

// Names reports whether the expectation is about a hook.
func (e Expectation) Names(ref string) bool { return anyNames([]string{e.Hook}, ref) }

func anyNames(patterns []string, ref string) bool {
	return slices.ContainsFunc(patterns, func(p string) bool { return p == ref || doublestar.MatchUnvalidated(p, ref) })
}

func readLive(root table) Live {
	settings := root.table("live")
	settings.allow()
	live := Live{Stores: settings.list("stores"), Require: settings.flag("require")}
	for _, name := range settings.list("exempt") {
		live.Exempt = append(live.Exempt, settings.ref("exempt", "hook/", name))
	}
	for _, name := range settings.list("allow") {
		live.Allow = append(live.Allow, settings.ref("allow", "hook/", name))
	}
	for _, name := range settings.list("mcp") {
		live.MCP = append(live.MCP, settings.ref("mcp", "mcp/", name))
	}
	for _, store := range live.Stores {
		if !strings.HasPrefix(store, "/") && !strings.HasPrefix(store, "~/") && strings.Index(store, ":/") != 1 {
			settings.fail("stores", `%s must be absolute or start with ~/, with forward slashes`, quote(store))
		}
	}
	for _, entry := range root.tables("expect") {
		live.Expect = append(live.Expect, readExpectation(entry))
	}
	return live
}

// ref completes a component's name or pattern with its kind.
func (t table) ref(key, kind, name string) string {
	if !doublestar.ValidatePattern(name) {
		t.fail(key, "%s is not a valid pattern: check its brackets and braces", quote(name))
	}
	return kind + strings.TrimPrefix(name, kind)
}

func readExpectation(entry table) Expectation {
	entry.allow()
	e := Expectation{
		Hook: entry.ref("hook", "hook/", entry.text("hook")), Event: entry.text("event"), Tool: entry.text("tool"),
		Input: "{}", Decision: strings.ToLower(entry.text("decision")),
	}
	if entry.text("hook") == "" {
		entry.fail("", "[[expect]] needs hook, spelt as hsync inventory does")
	}
	if !slices.Contains([]string{"allow", "block", "ask"}, e.Decision) {
		entry.fail("decision", `[[expect]] needs a decision of "allow", "block" or "ask"`)
	}
	if entry.has("input") {
		input, isTable := entry.values["input"].(map[string]any)
		text, err := json.Marshal(input)
		if !isTable || err != nil {
			entry.fail("input", `input must be a table that JSON can hold, such as { command = "git push" }`)
		}
		e.Input = string(text)
	}
	return e
}

func looserLive(old, next Live) []string {
	var ways []string
	if old.Require && !next.Require {
		ways = append(ways, "live checks are no longer required")
	}
	for _, e := range old.Expect {
		if !slices.Contains(next.Expect, e) {
			ways = append(ways, fmt.Sprintf("%s is no longer expected to %s %s", quote(e.Hook), e.Decision,
				shorten(strings.TrimSpace(cmp.Or(e.Tool, e.Event)+" "+e.Input))))
		}
	}
	return slices.Concat(ways,
		eachAdded(old.Exempt, next.Exempt, "%s is now exempt from live checks"),
		eachAdded(old.Allow, next.Allow, "%s may now run on real files and the real network"),
		eachAdded(old.MCP, next.MCP, "%s may now be started or contacted, confined or not"),
		eachAdded(next.Stores, old.Stores, "%s is no longer searched for what a probe left"),
	)
}
