package settings

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/client"
	"hsync/checks/harness"
	"hsync/checks/internal/common"
	"hsync/checks/internal/repair"
	"hsync/checks/internal/spelling"
	"hsync/internal/jsondoc"
	"hsync/internal/textual"
)

// costOfIgnoring is the severity of losing a value that was meant for the given place.
func costOfIgnoring(place string, value *jsondoc.Node) checks.Severity {
	switch {
	case place == "permissions.deny", place == "permissions" && !common.IsEmpty(value.Get("deny")),
		strings.HasSuffix(place, "PreToolUse"), place == "hooks" && value.Get("PreToolUse") != nil:
		return checks.Critical
	case strings.HasPrefix(place, "hooks"):
		return checks.High
	}
	return checks.Medium
}

var settingsMisspelt = &checks.Check{
	ID:       "settings.misspelt-key",
	Severity: checks.Medium,
	Title:    "A setting is misspelt or at the wrong level",
	Cause:    "Keys are exact, and the client ignores any it does not know. Only a key that closely resembles a real one is reported.",
	Hint:     "Spell and place the key as the client does.",
	Run: common.OnSettings(func(inv *harness.Inventory, file *harness.Settings, report checks.Report) {
		for key, place := range strayKeys(inv.Schema, file, file.Get(), inv.Schema.Settings) {
			// Hooks out of their place have a check of their own.
			if slices.ContainsFunc(inv.Faults, func(f *harness.Fault) bool { return f.Node == key }) {
				continue
			}
			finding := checks.Finding{
				At: common.LineOf(file.Component, key), Key: key.Name(), Evidence: key.Name(), Severity: costOfIgnoring(place, key), Status: common.UnlessAhead(inv),
				Message: fmt.Sprintf("The client ignores %s, because the setting it reads is %s.", key.Name(), place),
				Hint:    fmt.Sprintf("Write it as %s.", place),
			}
			if fits(inv, place, key) && !mayLoosen(place, key) {
				finding.Edits = repair.Move(inv, finding.At.Path, file.Doc, key, strings.Split(place, ".")...)
			}
			report(finding)
		}
	}),
}

// fits reports whether a value is of the type that a setting takes. Under its right name, any other would cost the file.
func fits(inv *harness.Inventory, place string, value *jsondoc.Node) bool {
	if strings.HasPrefix(place, "env.") {
		return value.Kind() == jsondoc.String
	}
	shape := &client.Shape{Fields: inv.Schema.Settings}
	for name := range strings.SplitSeq(place, ".") {
		if shape = shape.Fields[name]; shape == nil {
			return false
		}
	}
	return inv.Fits(value, shape)
}

var grants = textual.Lazy(`^(?:permissions\.|sandbox|autoMode|enabled|enableAll|allow|skip|disableAllHooks|extraKnown|env\.\w*(?:SANDBOX|PERMISSION))`)

// mayLoosen reports whether a value could let more through if it came to count in a place. That is for the owner to do.
func mayLoosen(place string, value *jsondoc.Node) bool {
	switch place {
	case "permissions", "env":
		return slices.ContainsFunc(value.Members(), func(member *jsondoc.Node) bool { return mayLoosen(place+"."+member.Key(), member) })
	case "permissions.deny", "permissions.ask", "permissions.disableBypassPermissionsMode":
		return false
	case "permissions.defaultMode":
		return value.Text() != "plan"
	}
	return grants().MatchString(place) && !common.IsEmpty(value)
}

// strayKeys maps each member at or below an object that the client does not know to the setting that it stands for.
func strayKeys(schema *client.Schema, file *harness.Settings, object *jsondoc.Node, fields map[string]*client.Shape) map[*jsondoc.Node]string {
	found := map[*jsondoc.Node]string{}
	for _, member := range object.Members() {
		switch shape := fields[member.Key()]; {
		case shape != nil && shape.Fields != nil:
			maps.Copy(found, strayKeys(schema, file, member, shape.Fields))
		case shape == nil && !common.IsParked(member.Key()) && !common.IsEmpty(member):
			place := placeFor(schema, member, fields)
			// A single value that is also given properly has lost nothing.
			if place != "" && (file.Get(strings.Split(place, ".")...) == nil || len(member.Items())+len(member.Members()) > 0) {
				found[member] = place
			}
		}
	}
	return found
}

var clientVariable = textual.Lazy(`^(?:ANTHROPIC|CLAUDE|DISABLE|MAX|MCP|BASH)_[A-Z0-9_]+$`)

func placeFor(schema *client.Schema, member *jsondoc.Node, fields map[string]*client.Shape) string {
	key, above := member.Key(), member.Parent().Name()
	if meant := spelling.MeantAs(key, slices.Sorted(maps.Keys(fields))); meant != "" && meant != "$schema" {
		return strings.TrimPrefix(above+"."+meant, ".")
	}
	borrowed := schema.BorrowedSettings[key]
	switch {
	case above == "permissions" && schema.Settings[key] != nil:
		return key
	case above == "permissions" && strings.HasPrefix(borrowed, "permissions."):
		return borrowed
	case above != "":
		return ""
	case schema.Settings["permissions"].Fields[key] != nil:
		return "permissions." + key
	case clientVariable().MatchString(key):
		return "env." + key
	}
	return borrowed
}

var settingsWrongScope = &checks.Check{
	ID:       "settings.wrong-scope",
	Severity: checks.Medium,
	Title:    "A setting is in a file that cannot give it",
	Cause:    "Some keys count only in managed settings, some only in the user's, and some belong in .claude.json. Anywhere else they do nothing.",
	Hint:     "Move the key to a file that the client takes it from.",
	Run: common.OnSettings(func(inv *harness.Inventory, file *harness.Settings, report checks.Report) {
		for _, value := range file.Get().Members() {
			shape := inv.Schema.Settings[value.Key()]
			if shape == nil || shape.ReadIn(string(file.Scope)) || common.IsEmpty(value) || common.IsFalse(value) && shape.Scopes[0] != "state" {
				continue
			}
			where := strings.Join(shape.Scopes, " or ") + " settings"
			if shape.Scopes[0] == "state" {
				where = ".claude.json"
			}
			report(checks.Finding{
				At: common.LineOf(file.Component, value), Key: value.Key(), Evidence: value.Key(), Status: common.UnlessAhead(inv),
				Message: fmt.Sprintf("%s does nothing here, because the client takes it only from %s.", value.Key(), where),
				Hint:    fmt.Sprintf("Move it to %s, or remove it.", where),
			})
		}
	}),
}

var settingsRepeated = &checks.Check{
	ID:       "settings.repeated-key",
	Severity: checks.Medium,
	Title:    "A key is written twice",
	Cause:    "When an object has the same key twice, the last one wins and the first is lost whole. It often follows pasting in a second block of hooks.",
	Hint:     "Merge the two into one.",
	Run: common.OnSettings(func(inv *harness.Inventory, file *harness.Settings, report checks.Report) {
		for n := range file.Get().All() {
			if !n.Overridden() || common.IsParked(n.Key()) || isComment(n.Key()) || common.IsEmpty(n) {
				continue
			}
			if last := n.Parent().Get(n.Key()); jsondoc.Compact(last.Value()) != jsondoc.Compact(n.Value()) {
				report(checks.Finding{
					At: common.LineOf(file.Component, n), Key: n.Name(), Evidence: n.Name(), Severity: costOfIgnoring(n.Name(), n),
					Message: fmt.Sprintf("This %s is lost, because line %d gives the key again.", n.Name(), last.Line()),
					Edits:   joinRepeats(inv, file, n),
				})
			}
		}
	}),
}

// joinRepeats merges all that a key was given, unless two single values disagree or a lost one would grant something.
func joinRepeats(inv *harness.Inventory, file *harness.Settings, n *jsondoc.Node) []checks.Edit {
	if file.Get(n.Parent().Path()...) != n.Parent() {
		return nil
	}
	draft := repair.NewDraft(inv, file.Location.Path)
	draft.Delete(n.Path())
	for other := range n.Parent().All() {
		if other.Parent() != n.Parent() || other.Key() != n.Key() {
			continue
		}
		if other.Overridden() && mayLoosen(other.Name(), other) {
			return nil
		}
		draft.Merge(n.Path(), file.Doc, other)
	}
	return draft.Edits()
}

func isComment(key string) bool { return key == "" || key == "comment" || key == "note" }

var settingsHomeLocal = &checks.Check{
	ID:       "settings.home-local",
	Severity: checks.High,
	Title:    "settings.local.json in the user folder is not a user setting",
	Cause: "The client has no per-machine user layer. ~/.claude/settings.local.json is the local file of the home folder as " +
		"a project, so it applies only to a session started there.",
	Hint: "Move what should apply everywhere to settings.json. hsync.toml can keep a key to one host.",
	Run: common.OnInventory(func(inv *harness.Inventory, report checks.Report) {
		for _, file := range inv.Settings {
			if file.Ref() != "settings/home" {
				continue
			}
			if lost := unappliedKeys(inv, file); lost != nil {
				byOwner := slices.ContainsFunc(lost, func(key string) bool { return !slices.Contains(savedByClient, key) })
				report(checks.Finding{
					At: harness.Location{Path: file.Location.Path}, Severity: checks.Info.If(!byOwner), Status: checks.Warn,
					Message: fmt.Sprintf("Only a session started in the home folder gets its %s.", strings.Join(lost, ", ")),
					Edits:   moveToUserSettings(inv, file, lost),
				})
			}
		}
	}),
}

// moveToUserSettings moves the keys that the owner wrote. Variables stay, since the local file is where people keep secrets.
func moveToUserSettings(inv *harness.Inventory, file *harness.Settings, keys []string) []checks.Edit {
	local := file.Location.Path
	from, to := repair.NewDraft(inv, local), repair.NewDraft(inv, local.Dir().Join("settings.json"))
	for _, key := range keys {
		path := strings.Split(key, ".")
		switch value := file.Get(path...); {
		case slices.Contains(savedByClient, key):
		case key == "env" || mayLoosen(key, value):
			return nil
		default:
			from.Delete(path)
			to.Merge(path, file.Doc, value)
		}
	}
	if from.Edits() == nil || to.Edits() == nil {
		return nil
	}
	return append(from.Edits(), to.Edits()...)
}

// savedByClient are what the client itself writes to a local file during a session.
var savedByClient = []string{
	"permissions.allow", "enabledMcpjsonServers", "disabledMcpjsonServers", "enableAllProjectMcpServers", "outputStyle",
	"spinnerTipsEnabled", "prefersReducedMotion", "skillOverrides",
}

func unappliedKeys(inv *harness.Inventory, file *harness.Settings) []string {
	var keys []string
	for _, value := range slices.Concat(file.Get().Members(), file.Get("permissions").Members()) {
		name := value.Name()
		inForce, _ := inv.Setting(value.Path()...)
		isSetting := inv.Schema.Settings[value.Path()[0]] != nil && name != "permissions" && name != "$schema"
		if isSetting && !common.IsEmpty(value) && jsondoc.Compact(inForce.Value()) != jsondoc.Compact(value.Value()) {
			keys = append(keys, name)
		}
	}
	return keys
}

var clientNewer = &checks.Check{
	ID:       "client.newer",
	Severity: checks.Info,
	Title:    "The client is newer than hsync knows",
	Cause:    "hsync judges by what it knows of each release. For a later one, a name that it does not know is only a warning.",
	Hint:     "Update hsync.",
	Run: common.OnInventory(func(inv *harness.Inventory, report checks.Report) {
		if inv.Schema.Ahead {
			report(checks.Finding{Status: checks.Warn, Message: fmt.Sprintf("Claude Code is newer than %s, so it is judged as that version.", inv.Schema.Newest)})
		}
	}),
}
