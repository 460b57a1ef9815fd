package hooks

import (
	"fmt"
	"strings"

	"hsync/checks"
	"hsync/checks/harness"
	"hsync/checks/internal/common"
	"hsync/checks/script"
)

var hookPinnedPlugin = &checks.Check{
	ID: "hook.pinned-plugin", Severity: checks.Medium, PerSystem: true,
	Title: "A command names one version of a plugin",
	Cause: "Each version of a plugin has its own folder in plugins/cache. After an update, a hook or status line that spells " +
		"one out runs the old code until the client clears that away, and then nothing.",
	Hint: common.UnpinHint,
	Run: common.EachTrace(func(_ *checks.Subject, trace *script.Trace, report checks.Report) {
		command := trace.Command
		for _, s := range trace.Scripts {
			plugin, version := common.PinnedPlugin(s)
			// One that has gone already is reported as missing.
			if version == "" || s.File.Presence == harness.Missing || s.From.Location().Path.InInstalledPlugin() {
				continue
			}
			// A version that was looked up is not in the text.
			if strings.Contains(s.From.Script.Source+spellingOf(command), version) {
				report(checks.Finding{
					At: s.From.Location(), Key: plugin, Component: command.Owner, Related: []harness.Path{command.Location.Path}, Status: checks.Warn,
					Message: fmt.Sprintf("The path names version %s of the plugin %s, so it misses each update and stops working when that version is cleared.", version, plugin),
				})
			}
		}
	}),
}
