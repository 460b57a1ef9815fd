package permissions

import (
	"fmt"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/client"
	"hsync/checks/harness"
	"hsync/checks/internal/common"
	"hsync/internal/jsondoc"
)

var permissionOverruled = &checks.Check{
	ID:       "permission.overruled",
	Severity: checks.Low,
	Title:    "An allow rule is overruled",
	Cause: "The client tries deny rules, then ask rules, then allow rules, and the first match wins however wide it is. " +
		"So an allow rule cannot make an exception. Only rules of one file are compared, since one file may be meant to overrule another.",
	Hint: "Narrow the wider rule so that it leaves this out, or remove the allow rule.",
	Run: common.OnSettings(func(inv *harness.Inventory, file *harness.Settings, report checks.Report) {
		for _, list := range []string{"deny", "ask"} {
			reportOverruled(inv, file, list, report)
		}
	}),
}

func reportOverruled(inv *harness.Inventory, file *harness.Settings, list string, report checks.Report) {
	stronger := workingRules(inv.Schema, list, file.Get("permissions", list).Items())
	// A pattern with ! takes paths out of the others.
	if slices.ContainsFunc(stronger, func(r Rule) bool { return strings.HasPrefix(r.Content, "!") }) {
		return
	}
	for _, entry := range file.Get("permissions", "allow").Items() {
		allowed, ok := Parse(entry.Text())
		at := slices.IndexFunc(stronger, func(r Rule) bool { return r.covers(allowed) })
		if !ok || at < 0 {
			continue
		}
		// All that one rule overrules is one finding.
		report(checks.Finding{
			At: common.LineOf(file.Component, entry), Key: stronger[at].String(), Evidence: entry.Text(), Status: checks.Warn,
			Message: fmt.Sprintf("This allow rule has no effect, because the %s rule %s covers it and is tried first.", list, stronger[at]),
		})
	}
}

func workingRules(schema *client.Schema, list string, entries []*jsondoc.Node) (rules []Rule) {
	for _, entry := range entries {
		text := entry.Text()
		if r, ok := Parse(text); ok && !isRemark(text) && malformedRule(schema, list, text).why == "" && deadRule(schema, list, text).why == "" {
			rules = append(rules, r)
		}
	}
	return rules
}

// covers reports whether r is sure to match every call that another rule does.
func (r Rule) covers(other Rule) bool {
	if server := strings.TrimSuffix(r.Tool, "__*"); !r.hasContent && strings.HasPrefix(server, "mcp__") && strings.Count(server, "__") == 1 {
		return other.Tool == server || strings.HasPrefix(other.Tool, server+"__")
	}
	switch {
	case r.Tool != other.Tool:
		return false
	case !r.hasContent || r.Content == other.Content:
		return true
	case r.Tool == "Bash" || r.Tool == "PowerShell":
		start, isOpen := strings.CutSuffix(withSpaceStar(r.Content), "*")
		command := withSpaceStar(other.Content)
		return isOpen && !strings.Contains(start, "*") && other.hasContent && (strings.HasPrefix(command, start) || command+" " == start)
	case r.Tool == "Read" || r.Tool == "Edit":
		folder, isOpen := strings.CutSuffix(r.Content, "/**")
		return isOpen && strings.Trim(folder, "/") != "" && strings.HasPrefix(other.Content, folder+"/") && !strings.Contains(other.Content, "..")
	}
	return false
}

// withSpaceStar writes a command's closing :* in its other form.
func withSpaceStar(pattern string) string {
	if prefix, found := strings.CutSuffix(pattern, ":*"); found {
		return prefix + " *"
	}
	return pattern
}
