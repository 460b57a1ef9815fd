package files

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/harness"
	"hsync/checks/internal/common"
)

func isNamedInCommand(inv *harness.Inventory, name string) bool {
	holds := func(text string) bool { return strings.Contains(text, name) }
	return slices.ContainsFunc(inv.Commands, func(c *harness.Command) bool { return holds(c.Text) || slices.ContainsFunc(c.Args, holds) })
}

// IsNamedInScript reports whether a script or a command line holds a name, and so may read what it names.
func IsNamedInScript(inv *harness.Inventory, name string) bool {
	if isNamedInCommand(inv, name) {
		return true
	}
	return slices.ContainsFunc(inv.Rest().Components, func(c *harness.Component) bool {
		if c.Kind != harness.ScriptKind {
			return false
		}
		data, _ := inv.ReadFile(c.Location.Path) // One that cannot be read is reported by itself.
		return bytes.Contains(data, []byte(name))
	})
}

const (
	toDenyRules = "List each path under permissions.deny in settings.json, as in Read(.env), and remove the file."
	toSettings  = "Move what it sets to settings.json."
)

// believedFiles are names that other tools lead people to expect, each with what does the job.
var believedFiles = map[string]string{
	".claudeignore": toDenyRules, ".claude-ignore": toDenyRules, "claudeignore": toDenyRules, ".claudecodeignore": toDenyRules,
	".clauderc": toSettings, ".clauderc.json": toSettings, "claude.config.json": toSettings, ".clauderules": "Move its text to CLAUDE.md.",
}

// otherSettings are believed in only inside a .claude folder. The client keeps a config.json of its own there.
var otherSettings = []string{"settings.yaml", "settings.yml", "settings.toml", "permissions.json", "config.json", "claude.json", "managed-settings.json"}

func reportBelievedFiles(inv *harness.Inventory, report checks.Report) {
	top := harness.Path{Root: harness.ProjectRoot, Name: "."}
	for _, dir := range slices.Concat(common.ClaudeFolders, []harness.Path{top}) {
		for _, p := range inv.List(dir) {
			hint := believedFiles[p.Base()]
			if dir != top && slices.Contains(otherSettings, p.Base()) && holdsSettings(inv, p) {
				hint = toSettings
			}
			if hint == "" || inv.Stat(p).Size == 0 || IsNamedInScript(inv, p.Base()) {
				continue
			}
			report(checks.Finding{
				At: harness.Location{Path: p}, Status: checks.Warn, Hint: hint,
				Message: fmt.Sprintf("The client never reads %s, so nothing in it takes effect.", p.Base()),
			})
		}
	}
}

// holdsSettings reports whether a file gives rules, hooks or the like that no settings file gives.
func holdsSettings(inv *harness.Inventory, p harness.Path) bool {
	if path.Ext(p.Name) != ".json" {
		return inv.Stat(p.Dir().Join("settings.json")).Presence == harness.Missing
	}
	root := inv.JSON(p)
	return slices.ContainsFunc([][]string{{"permissions", "allow"}, {"permissions", "deny"}, {"hooks"}, {"statusLine"}}, func(key []string) bool {
		inForce, _ := inv.Setting(key...)
		return inForce == nil && !common.IsEmpty(cmp.Or(root.Get(key...), root.Get(key[len(key)-1])))
	})
}
