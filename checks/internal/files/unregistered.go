package files

import (
	"bytes"
	"path"
	"slices"

	"hsync/checks"
	"hsync/checks/harness"
	"hsync/checks/internal/common"
	"hsync/internal/textual"
)

// speaksToClient matches what only a hook has reason to do.
var speaksToClient = textual.Lazy(`tool_input|hookSpecificOutput|hook_event_name|stop_hook_active|(?i:blocked)\b.*>&2[;\s]+exit 2`)

// reportUnregisteredHooks covers hooks that were put in hooks/ as one would for git. Beside any that is registered, the
// others may be spare on purpose.
func reportUnregisteredHooks(inv *harness.Inventory, report checks.Report) {
	mayHaveHooks := slices.ContainsFunc(inv.Settings, func(file *harness.Settings) bool {
		data, _ := inv.ReadFile(file.Location.Path) // One that cannot be read does not load.
		return !file.Loads || bytes.Contains(bytes.ToLower(data), []byte(`hooks"`)) || bytes.Contains(data, []byte("hooks/"))
	})
	if mayHaveHooks {
		return
	}
	for _, base := range common.ClaudeFolders {
		folder := base.Join("hooks")
		// Without a settings file this may be only part of a harness. A hooks.json has a finding of its own.
		isSpare := inv.Stat(base.Join("settings.json")).Presence != harness.Present || common.IsPluginToo(inv, base) ||
			inv.Stat(folder.Join("hooks.json")).Presence != harness.Missing || inv.Stat(base.Join("hooks.json")).Presence != harness.Missing
		if isSpare {
			continue
		}
		scripts := slices.DeleteFunc(slices.Clone(inv.List(folder)), func(p harness.Path) bool { return !isHookScript(inv, p) })
		if len(scripts) > 0 && !slices.ContainsFunc(scripts, func(p harness.Path) bool { return isNamedInCommand(inv, p.Base()) }) {
			report(checks.Finding{
				At: harness.Location{Path: folder}, Status: checks.Warn, Severity: checks.Medium, Related: scripts[:min(len(scripts), 5)],
				Message: "The scripts in hooks/ never run, because no settings file registers a hook and the client does not scan that folder.",
				Hint:    `List each under its event in "hooks" in settings.json.`,
			})
		}
	}
}

func isHookScript(inv *harness.Inventory, p harness.Path) bool {
	if !textual.Among(path.Ext(p.Name), ".sh .py .js .mjs .cjs .ts .ps1") {
		return false
	}
	data, _ := inv.ReadFile(p) // One that cannot be read is reported by itself.
	return speaksToClient().Match(data)
}
