package hooks

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"hsync/checks"
	"hsync/checks/client"
	"hsync/checks/harness"
	"hsync/checks/internal/permissions"
	"hsync/checks/internal/repair"
	"hsync/internal/jsondoc"
	"hsync/internal/lists"
	"hsync/internal/textual"
)

// mayBeWoken leaves out a hook that answers permission prompts, which could then allow more.
func mayBeWoken(hook *harness.Hook, event *client.Event) bool {
	return hook.Doc != nil && event.Matcher == "tool" && event.Name != "PermissionRequest"
}

// splitIf repeats a handler for each rule in its "if".
func splitIf(inv *harness.Inventory, hook *harness.Hook, event *client.Event) []checks.Edit {
	rules := permissions.Several(inv.Schema, hook.If)
	neverHolds := func(rule string) bool {
		one := *hook
		one.If = rule
		why, _ := judgeIf(inv, &one, event)
		return why != ""
	}
	if len(rules) == 0 || !mayBeWoken(hook, event) || slices.ContainsFunc(rules, neverHolds) {
		return nil
	}
	draft := repair.NewDraft(inv, hook.Location.Path)
	repeatFor(draft, hook.Doc, hook.Handler, rules)
	return draft.Edits()
}

// repeatFor gives a handler the first rule, and puts a copy behind it for each of the others.
func repeatFor(draft *repair.Draft, doc *jsondoc.Doc, handler *jsondoc.Node, rules []string) {
	list := handler.Parent()
	first := slices.Index(list.Items(), handler)
	for i, rule := range rules {
		if i > 0 {
			draft.Insert(list.Path(), first+i, json.RawMessage(doc.Source(handler)))
		}
		draft.Set(append(list.Path(), strconv.Itoa(first+i), "if"), rule)
	}
}

var (
	// toolTest captures a name or a pattern, and any further test.
	toolTest = textual.Lazy(`^tool(?:_name)? *(?:== *["'](\w+)["']|matches +["']([^"']+)["'])(?: *&& *(.+))?$`)
	// endingTest captures one ending of a file's name, or several.
	endingTest = textual.Lazy(`^tool_input\.file_path +matches +["']\\{1,2}\.(?:(\w+)|\((\w+(?:\|\w+)*)\))\$["']$`)
)

// fromExpression mends a matcher that tests the tool and, after the call, perhaps the ending of its file. No rule
// means the same as a regular expression for a command, nor covers every file that a guard was meant to see.
func fromExpression(inv *harness.Inventory, hook *harness.Hook, event *client.Event) []checks.Edit {
	test := toolTest().FindStringSubmatch(hook.Matcher)
	if test == nil || !mayBeWoken(hook, event) {
		return nil
	}
	tool, pattern, rest := test[1], test[2], test[3]
	draft := repair.NewDraft(inv, hook.Location.Path)
	draft.Set(hook.Group.Get("matcher").Path(), tool+pattern)
	if rest == "" {
		return draft.Edits()
	}
	endings := endingTest().FindStringSubmatch(rest)
	if endings == nil || !textual.Among(tool, "Edit Write Read") || event.Name != "PostToolUse" || !inv.Schema.Has(inv.Schema.HandlerFields["if"].Since) {
		return nil
	}
	rules := lists.Map(strings.Split(endings[1]+endings[2], "|"), func(ending string) string { return tool + "(*." + ending + ")" })
	for _, handler := range slices.Backward(hook.Group.Get("hooks").Items()) {
		if handler.Get("if") != nil {
			return nil
		}
		repeatFor(draft, hook.Doc, handler, rules)
	}
	return draft.Edits()
}
