package hooks

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/client"
	"hsync/checks/harness"
	"hsync/checks/internal/common"
	"hsync/checks/internal/permissions"
	"hsync/checks/internal/repair"
	"hsync/checks/internal/spelling"
	"hsync/checks/script"
	"hsync/internal/jsondoc"
)

// onHooks runs a check over each hook that loads.
func onHooks(run func(*harness.Inventory, *harness.Hook, *client.Event, checks.Report)) common.Run {
	return common.OnInventory(func(inv *harness.Inventory, report checks.Report) {
		for _, hook := range inv.Hooks {
			if hook.Loads {
				run(inv, hook, inv.Schema.Event(hook.Event), report)
			}
		}
	})
}

func costOfLosing(hook *harness.Hook) checks.Severity {
	if hook.IsGuard() && !hook.Async {
		return checks.Critical
	}
	return checks.High
}

var hookDeadIf = &checks.Check{
	ID:       "hook.dead-if",
	Severity: checks.High,
	Title:    `A hook's "if" can never hold`,
	Cause: `"if" takes one permission rule, such as Bash(git *), and the hook runs only for a call of exactly that tool. ` +
		"It has no way to say or, and under an event that has no tool call it never holds.",
	Hint: `Give "if" one rule for a tool that the matcher accepts, and repeat the handler for each further rule.`,
	Run: onHooks(func(inv *harness.Inventory, hook *harness.Hook, event *client.Event, report checks.Report) {
		if hook.If == "" || event.Matcher == "" || !inv.Schema.Has(inv.Schema.HandlerFields["if"].Since) {
			return
		}
		field := hook.Handler.Get("if")
		finding := checks.Finding{At: common.LineOf(hook.Component, field), Key: hook.Event + " " + hook.If, Component: hook.Component}
		switch why, meant := judgeIf(inv, hook, event); {
		case why != "":
			finding.Severity, finding.Status = costOfLosing(hook), common.UnlessAhead(inv)
			finding.Message = fmt.Sprintf(`The hook never runs, because of its "if": %s.`, why)
			finding.Edits = repair.Text(inv, finding.At, hook.Doc, field, meant)
			if meant == "" {
				finding.Edits = splitIf(inv, hook, event)
			}
			if meant != "" {
				finding.Hint = fmt.Sprintf("Write `%s`.", meant)
			} else if event.Matcher != "tool" {
				finding.Hint = `Remove "if", and have the script decide from its input.`
			}
		case missesWrite(inv, hook):
			finding.Status, finding.Message = checks.Warn, `The matcher names Write, but in "if" an Edit rule does not cover Write.`
			finding.Hint = fmt.Sprintf(`Repeat the handler with "if": %q.`, strings.Replace(hook.If, "Edit", "Write", 1))
		default:
			return
		}
		report(finding)
	}),
}

func judgeIf(inv *harness.Inventory, hook *harness.Hook, event *client.Event) (why, meant string) {
	if event.Matcher != "tool" {
		return hook.Event + " has no tool call to test", ""
	}
	r, ok := permissions.Parse(hook.If)
	if !ok || !spelling.PlainName().MatchString(r.Tool) && !strings.HasPrefix(r.Tool, "mcp__") || r.JoinsRules() {
		return "it is not one rule of the form Tool or Tool(pattern)", ""
	}
	if why, meant := r.JudgeTool(inv.Schema); why != "" {
		return why, meant
	}
	if dead := lookUpServer(inv, r.Tool); dead.why != "" && !dead.doubtful {
		return dead.why, strings.Replace(hook.If, r.Tool, dead.meant, 1)
	}
	_, takesPath := inv.Schema.PathRules[r.Tool]
	switch {
	case slices.Contains(inv.Schema.Tools, r.Tool) && !hook.Matches(r.Tool) && len(deadParts(inv, hook, event)) == 0:
		return "the matcher does not accept " + r.Tool, ""
	case takesPath && (strings.Contains(r.Content, "|") || permissions.BraceList().MatchString(r.Content)):
		return "a path pattern has no | or {a,b}", ""
	case r.Tool == "Bash" && !strings.ContainsAny(r.Content, `"'`) && (strings.Contains(r.Content, "|") || strings.Contains(r.Content, "&&")):
		return "it is tested against each command of a line, so | and && match nothing", ""
	}
	return "", ""
}

func missesWrite(inv *harness.Inventory, hook *harness.Hook) bool {
	if !hook.IsGuard() || !strings.HasPrefix(hook.If, "Edit(") || !slices.Contains(hook.MatcherNames(), "Write") {
		return false
	}
	return !slices.ContainsFunc(inv.Hooks, func(other *harness.Hook) bool {
		return other.Loads && other.Event == hook.Event && strings.HasPrefix(other.If, "Write")
	})
}

var hookAsyncGuard = &checks.Check{
	ID:       "hook.async-guard",
	Severity: checks.Critical,
	Title:    "A hook that blocks runs in the background",
	Cause:    `The client does not wait for a hook marked "async", so its exit 2 or its denial comes after the action has gone ahead.`,
	Hint:     `Remove "async" from the handler.`,
	Run: common.EachTrace(func(subject *checks.Subject, trace *script.Trace, report checks.Report) {
		hook := trace.Command.Hook
		// With asyncRewake, exit 2 is meant to wake the model later.
		if hook == nil || !trace.CanBlock || trace.DropsRefusals() || !hook.Handler.Get("async").Bool() || hook.Handler.Get("asyncRewake").Bool() {
			return
		}
		field := hook.Handler.Get("async")
		finding := checks.Finding{
			At: common.LineOf(hook.Component, field), Key: hook.Event + " " + common.WorkOf(hook.Handler), Component: hook.Component,
			Message: fmt.Sprintf("The %s hook can block, but it is async, so the client goes ahead without its answer.", hook.Event),
		}
		switch {
		case hook.IsGuard():
			finding.Edits = repair.Value(finding.At.Path, hook.Doc, field, false)
		case subject.Harness.Schema.Event(hook.Event).Blocks:
			finding.Severity, finding.Status = checks.Medium, checks.Warn
		default:
			return
		}
		report(common.ForOwner(finding))
	}),
}

var hookWrongType = &checks.Check{
	ID:       "hook.wrong-type",
	Severity: checks.High,
	Title:    "An event does not run this type of hook",
	Cause:    "Prompt and agent hooks need a conversation, so events outside one pass over them. SessionStart and Setup pass over http hooks too.",
	Hint:     `Use a hook of type "command". At SessionStart, what it prints is given to the model.`,
	Run: onHooks(func(inv *harness.Inventory, hook *harness.Hook, event *client.Event, report checks.Report) {
		if slices.Contains(event.Skips, hook.Type) {
			report(checks.Finding{
				At: common.LineOf(hook.Component, hook.Handler.Get("type")), Key: hook.Event + " " + hook.Type, Component: hook.Component, Status: common.UnlessAhead(inv),
				Message: fmt.Sprintf("%s never runs a hook of type %s.", hook.Event, hook.Type),
			})
		}
	}),
}

var hookIgnoredField = &checks.Check{
	ID:       "hook.ignored-field",
	Severity: checks.Medium,
	Title:    "A field of a hook does nothing",
	Cause: `A group takes only "matcher" and "hooks", and everything else belongs to a handler. The client ignores a field ` +
		"that is in the wrong place, misspelt or newer than itself, and runs the hook without it.",
	Hint: "Move or rename the field, or update Claude Code.",
	Run: onHooks(func(inv *harness.Inventory, hook *harness.Hook, event *client.Event, report checks.Report) {
		fields := maps.Clone(inv.Schema.HandlerFields)
		maps.Copy(fields, inv.Schema.Handler(hook.Type).Fields)
		for _, field := range slices.Concat(hook.Group.Members(), hook.Handler.Members()) {
			why, meant := judgeField(inv, hook, fields, field)
			if why == "" || field.Text() == "" && field.Kind() == jsondoc.String || field.Key() == "matcher" && (event.Matcher == "none" || !narrows(field)) {
				continue
			}
			finding := checks.Finding{
				At: common.LineOf(hook.Component, field), Key: hook.Event + " " + field.Key() + " " + common.WorkOf(field), Component: hook.Component,
				Severity: costOfLosing(hook).If(field.Key() == "args"),
				Message:  fmt.Sprintf("The hook runs without its %q, because %s.", field.Key(), why),
				Hint:     fieldHints[field.Key()],
			}
			if meant != "" && hook.Doc != nil {
				finding.Edits = repair.SpliceIn(finding.At.Path)(hook.Doc.Rename(field, meant))
			} else if place := placeOf(hook, fields, field); place != nil {
				finding.Edits = repair.Move(inv, finding.At.Path, hook.Doc, field, append(place.Path(), field.Key())...)
			}
			report(finding)
		}
	}),
}

// placeOf is the object that a field belongs in, when a group has only one handler. A guard is not made to see less.
func placeOf(hook *harness.Hook, fields map[string]*client.Shape, field *jsondoc.Node) *jsondoc.Node {
	switch key := field.Key(); {
	case len(hook.Group.Get("hooks").Items()) != 1, hook.CanRefuse() && key != "statusMessage":
		return nil
	case field.Parent() == hook.Group && fields[key] != nil:
		return hook.Handler
	case field.Parent() == hook.Handler && key == "matcher":
		return hook.Group
	}
	return nil
}

// fieldHints are for the fields that no moving, renaming or update brings to life.
var fieldHints = map[string]string{
	"enabled":  "To switch the hook off, remove its handler.",
	"disabled": "To switch the hook off, remove its handler.",
	"once":     `Put "once" in the handler of a skill's hook, or remove it and have the script remember that it ran.`,
}

func narrows(matcher *jsondoc.Node) bool { return strings.Trim(matcher.Text(), ".*") != "" }

func judgeField(inv *harness.Inventory, hook *harness.Hook, fields map[string]*client.Shape, field *jsondoc.Node) (why, meant string) {
	key, inGroup := field.Key(), field.Parent() == hook.Group
	switch shape, isField := fields[key]; {
	case common.IsParked(key):
	case key == "enabled" && common.IsFalse(field), key == "disabled" && field.Bool():
		return "the client has no switch for one hook", ""
	case inGroup && shape != nil && hook.Handler.Get(key) == nil:
		return `that belongs to a handler, inside "hooks"`, ""
	case !inGroup && key == "matcher" && field.Text() != hook.Matcher:
		return `that belongs to the group, beside "hooks"`, ""
	case !inGroup && shape != nil && !inv.Schema.Has(shape.Since):
		return fmt.Sprintf("client %s is older than %s, which brought it", inv.Schema.Version, shape.Since), ""
	case key == "once" && field.Bool() && hook.Parent.Kind == harness.SettingsKind:
		return "only a skill's hooks can run once", ""
	case inGroup && key != "matcher" && key != "hooks", !inGroup && !isField:
		known := []string{"matcher", "hooks"}
		if !inGroup {
			known = slices.Sorted(maps.Keys(fields))
		}
		if meant = spelling.MeantAs(key, known); meant != "" && field.Parent().Get(meant) == nil {
			return fmt.Sprintf("the field is spelt %q", meant), meant
		}
	}
	return "", ""
}
