package settings

import (
	"fmt"
	"regexp"
	"slices"

	"hsync/checks"
	"hsync/checks/client"
	"hsync/checks/harness"
	"hsync/checks/internal/common"
	"hsync/checks/internal/files"
	"hsync/checks/internal/spelling"
	"hsync/internal/jsondoc"
	"hsync/internal/lists"
)

var settingsUnknown = &checks.Check{
	ID:       "settings.no-such-key",
	Severity: checks.Medium,
	Title:    "A setting does not exist",
	Cause: "The client ignores a key that it does not know, such as ignorePatterns or customInstructions. Reported are any " +
		"such key under permissions, and those at the top whose name promises a job of the client's. One that a script names is the script's own.",
	Hint: "Write it as rules under permissions.allow, permissions.ask or permissions.deny, or remove it.",
	Run: common.OnSettings(func(inv *harness.Inventory, file *harness.Settings, report checks.Report) {
		for _, value := range slices.Concat(file.Get().Members(), file.Get("permissions").Members()) {
			if !isUnexplained(inv, value) {
				continue
			}
			belief := lists.Find(inv.Schema.Beliefs, func(b client.Belief) bool {
				return regexp.MustCompile(b.Keys).MatchString(spelling.Letters(value.Key()))
			})
			if belief.Keys == "" && value.Parent() == file.Get() || files.IsNamedInScript(inv, value.Key()) {
				continue
			}
			// Another program may read the file.
			report(checks.Finding{
				At: common.LineOf(file.Component, value), Key: value.Name(), Evidence: value.Name(), Status: checks.Warn,
				Severity: checks.High.If(belief.Protects), Hint: belief.Instead,
				Message: fmt.Sprintf("%s does nothing, because the client has no such setting.", value.Name()),
			})
		}
	}),
}

// isUnexplained reports whether a key is meant to do something, is unknown to the client, and is no other check's.
func isUnexplained(inv *harness.Inventory, value *jsondoc.Node) bool {
	fields, key := inv.Schema.Settings, value.Key()
	if value.Parent().Key() == "permissions" {
		fields = fields["permissions"].Fields
	}
	if fields[key] != nil || common.IsParked(key) || isComment(key) || common.IsEmpty(value) {
		return false
	}
	return placeFor(inv.Schema, value, fields) == "" && !slices.ContainsFunc(inv.Faults, func(f *harness.Fault) bool { return f.Node == value })
}
