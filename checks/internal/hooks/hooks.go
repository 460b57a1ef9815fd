// Package hooks holds the checks on how a hook is registered: its event, matcher and fields.
package hooks

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/client"
	"hsync/checks/harness"
	"hsync/checks/internal/common"
	"hsync/checks/internal/repair"
	"hsync/checks/internal/spelling"
	"hsync/internal/jsondoc"
	"hsync/internal/lists"
	"hsync/internal/textual"
)

// All lists the checks.
var All = []*checks.Check{
	hookDeadIf, hookAsyncGuard, hookWrongType, hookIgnoredField, hookMalformed, hookUnknownEvent, hookMisplaced,
	hookTimeout, hookDeadMatcher, hookLooseMatcher, hookRunsTwice, hookPinnedPlugin,
}

var hookMalformed = &checks.Check{
	ID:       "hook.malformed",
	Severity: checks.High,
	Title:    "A hook entry is malformed",
	Cause: "The client skips a hook entry that is not in the shape it expects. Under PreToolUse or PermissionRequest it " +
		"discards the whole settings file instead, and older versions do that under any event.",
	Hint: `Each event holds a list of groups: [{"matcher": "Bash", "hooks": [{"type": "command", "command": "..."}]}].`,
	Run: common.OnFaults(harness.MalformedHook, func(inv *harness.Inventory, f *harness.Fault) *checks.Finding {
		finding := &checks.Finding{
			Key:     f.Node.Name() + " " + common.WorkOf(f.Node),
			Message: fmt.Sprintf("%s %s, so %s.", common.SubjectOf(f.Node), f.Problem, common.Outcome(f, "the hook never runs")),
			Edits:   mendHook(f),
		}
		// The check's own hint is for an entry that is nested wrongly.
		if key := f.Node.Key(); key != "" && key != "hooks" && key != f.Event {
			finding.Hint = fmt.Sprintf("Give %q a value of the kind that the message names.", key)
		}
		for _, later := range inv.Schema.Handlers {
			if f.Node.Key() == "type" && f.Node.Text() == later.Type {
				finding.Message = fmt.Sprintf("Client %s has no %s hooks yet, so %s.", inv.Schema.Version, later.Type, common.Outcome(f, "this one never runs"))
				finding.Hint = fmt.Sprintf("Update Claude Code on this host to %s or later.", later.Since)
			}
		}
		return finding
	}),
}

func mendHook(f *harness.Fault) []checks.Edit {
	if f.Doc == nil || f.Event == "" {
		return nil
	}
	n, p := f.Node, f.Location.Path
	isHandler := n.Get("command").Kind() == jsondoc.String && n.Get("hooks") == nil
	switch {
	case n.Key() == f.Event && n.Get("hooks").Kind() == jsondoc.Array, n.Key() == "hooks" && isHandler:
		return repair.Value(p, f.Doc, n, []json.RawMessage{json.RawMessage(f.Doc.Source(n))})
	case n.Key() == f.Event && isHandler:
		return repair.Value(p, f.Doc, n, []json.RawMessage{inGroup(f.Doc, n)})
	case n.Parent().Key() == f.Event && isHandler:
		return repair.Value(p, f.Doc, n, inGroup(f.Doc, n))
	case isHandler && n.Get("type") == nil:
		return repair.SpliceIn(p)(f.Doc.Set(append(n.Path(), "type"), "command"))
	case n.Key() == "matcher" && len(n.Items()) > 0:
		return repair.Value(p, f.Doc, n, alternatives(n))
	}
	return repair.Value(p, f.Doc, n, repair.IntendedValue(f))
}

// inGroup wraps a handler in a group, which takes over its matcher.
func inGroup(doc *jsondoc.Doc, handler *jsondoc.Node) json.RawMessage {
	var matcher string
	var fields []string
	if handler.Get("type") == nil {
		fields = append(fields, `"type":"command"`)
	}
	for _, member := range handler.Members() {
		if field := jsondoc.Compact(member.Key()) + ":" + doc.Source(member); member.Key() == "matcher" {
			matcher = field + ","
		} else {
			fields = append(fields, field)
		}
	}
	return json.RawMessage(`{` + matcher + `"hooks":[{` + strings.Join(fields, ",") + `}]}`)
}

func alternatives(list *jsondoc.Node) any {
	names := lists.Map(list.Items(), (*jsondoc.Node).Text)
	if slices.Contains(names, "") || slices.Contains(names, "*") {
		return nil
	}
	return strings.Join(names, "|")
}

var hookUnknownEvent = &checks.Check{
	ID:       "hook.unknown-event",
	Severity: checks.High,
	Title:    "Hooks are listed under an event that does not exist",
	Cause:    "Event names are exact, and newer ones are unknown to older clients. The client skips a name it does not know, without a word.",
	Hint:     "Use one of the client's events, such as PreToolUse, PostToolUse, UserPromptSubmit, SessionStart or Stop.",
	Run:      common.OnFaults(harness.UnknownEvent, describeUnknownEvent),
}

func describeUnknownEvent(inv *harness.Inventory, f *harness.Fault) *checks.Finding {
	if f.Loss == harness.LosesEntry && (common.IsParked(f.Event) || !holdsWork(f.Node)) {
		return nil
	}
	cost := common.Outcome(f, "its hooks never run")
	finding := &checks.Finding{Key: f.Event, Message: fmt.Sprintf("%s is not a hook event, so %s.", f.Event, cost)}
	names := lists.Map(inv.Schema.Events, func(event *client.Event) string { return event.Name })
	at := slices.Index(names, meantEvent(f.Event, names))
	if at < 0 {
		if inv.Schema.Ahead && f.Loss == harness.LosesEntry {
			finding.Status, finding.Message = checks.Warn, fmt.Sprintf("%s is not a hook event up to client %s, the newest that hsync knows.", f.Event, inv.Schema.Newest)
		}
		return finding
	}
	meant := inv.Schema.Events[at]
	finding.Severity = checks.Critical.If(meant.Guard)
	if meant.Name == f.Event {
		finding.Message = fmt.Sprintf("Client %s has no %s event yet, so %s.", inv.Schema.Version, f.Event, cost)
		finding.Hint = fmt.Sprintf("Update Claude Code on this host to %s or later.", meant.Since)
		return finding
	}
	finding.Hint = fmt.Sprintf("Rename it to %s.", meant.Name)
	// A hook on PermissionRequest may grant what it is asked, so only a sure spelling brings it to life.
	if meant.Name != "PermissionRequest" || spelling.Letters(f.Event) == spelling.Letters(meant.Name) {
		finding.Edits = repair.Move(inv, f.Location.Path, f.Doc, f.Node, append(f.Node.Parent().Path(), meant.Name)...)
	}
	return finding
}

// otherEventNames are what people call an event from memory. Another client's names are left out, since its matchers
// name other tools.
var otherEventNames = map[string]string{
	"PreToolUse":       "pretool pretoolcall pretoolexecution pretoolexecute beforetooluse beforetoolcall",
	"PostToolUse":      "posttool posttoolcall posttoolexecution posttoolexecute aftertooluse aftertoolcall",
	"UserPromptSubmit": "userprompt promptsubmit submitprompt",
	"SessionStart":     "startsession sessionbegin",
	"SessionEnd":       "endsession",
	"PreCompact":       "beforecompact precompaction",
}

func meantEvent(written string, names []string) string {
	plain := strings.TrimPrefix(spelling.Letters(written), "on")
	isMeant := func(name string) bool {
		return plain == spelling.Letters(name) || textual.Among(plain, otherEventNames[name])
	}
	return cmp.Or(lists.Find(names, isMeant), spelling.MeantAs(written, names))
}

// holdsWork tells hooks from an empty list, a comment or a switch.
func holdsWork(n *jsondoc.Node) bool {
	for inner := range n.All() {
		if slices.Contains([]string{"command", "prompt", "url", "tool"}, inner.Key()) {
			return true
		}
	}
	return strings.ContainsAny(n.Text(), `/\`) && n.Key() != "description" && n.Key() != "comment"
}

var hookMisplaced = &checks.Check{
	ID:       "hook.misplaced",
	Severity: checks.High,
	Title:    `Hooks are written outside "hooks"`,
	Cause: `The client reads hook events only directly under the top-level "hooks" key. When it finds a PreToolUse or ` +
		"PermissionRequest hook anywhere else, newer versions discard the whole file.",
	Hint: `Move the event into the top-level "hooks" object, or keep hooks that are switched off in another file.`,
	Run: common.OnFaults(harness.StrayHooks, func(inv *harness.Inventory, f *harness.Fault) *checks.Finding {
		key := f.Node.Key()
		if f.Loss == harness.LosesEntry && common.IsParked(key) {
			return nil
		}
		finding := &checks.Finding{Key: key, Message: fmt.Sprintf("%q %s, so %s.", key, f.Problem, common.Outcome(f, "they never run"))}
		// Under any other key they may have been switched off on purpose.
		switch {
		case key == f.Event && f.Node.Kind() == jsondoc.Array:
			finding.Edits = repair.Move(inv, f.Location.Path, f.Doc, f.Node, "hooks", key)
		case spelling.MeantAs(key, []string{"hooks"}) != "" && !common.IsParked(key):
			finding.Edits = repair.Move(inv, f.Location.Path, f.Doc, f.Node, "hooks")
		}
		return finding
	}),
}

var hookTimeout = &checks.Check{
	ID:       "hook.timeout-ms",
	Severity: checks.Medium,
	Title:    "A hook's timeout is written in milliseconds",
	Cause:    "Timeouts are seconds. The client accepts 5000 without a word, and then waits 83 minutes for a hook that hangs.",
	Hint:     "Write the timeout in seconds.",
	Run: common.OnInventory(func(inv *harness.Inventory, report checks.Report) {
		for _, hook := range inv.Hooks {
			timeout := hook.Handler.Get("timeout")
			if !looksLikeMilliseconds(timeout.Number()) {
				continue
			}
			at, seconds := common.LineOf(hook.Component, timeout), timeout.Number()/1000
			finding := checks.Finding{
				At: at, Key: hook.Event + " " + hook.Matcher + " " + common.WorkOf(hook.Handler), Component: hook.Component,
				Message: fmt.Sprintf("A timeout of %s is read as seconds, so a hook that hangs is given %s.", jsondoc.Compact(timeout.Number()), inWords(timeout.Number())),
				Hint:    fmt.Sprintf("Write %s.", jsondoc.Compact(seconds)),
				Edits:   repair.Value(at.Path, hook.Doc, timeout, seconds),
			}
			if hook.Doc == nil {
				finding.Edits = repair.Line(inv, at, "timeout: "+jsondoc.Compact(timeout.Number()), "timeout: "+jsondoc.Compact(seconds))
			}
			report(finding)
		}
	}),
}

// looksLikeMilliseconds spares a long wait that is whole minutes and no round thousand, such as 1800 or 86400,
// and one so long that it means "never" in either unit.
func looksLikeMilliseconds(timeout float64) bool {
	const dayInMilliseconds = 86_400_000
	return timeout >= 1000 && timeout <= dayInMilliseconds && (math.Mod(timeout, 500) == 0 || math.Mod(timeout, 60) != 0)
}

func inWords(seconds float64) string {
	const hour, day = 3600, 86400
	switch {
	case seconds >= 2*day:
		return fmt.Sprintf("%.0f days", seconds/day)
	case seconds >= 2*hour:
		return fmt.Sprintf("%.0f hours", seconds/hour)
	}
	return fmt.Sprintf("%.0f minutes", seconds/60)
}
