package plugins

import (
	"fmt"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/harness"
	"hsync/checks/internal/common"
	"hsync/internal/textual"
)

// reportHooksForItsRepository finds a plugin's hooks in the settings that count only for work on the plugin itself.
func reportHooksForItsRepository(inv *harness.Inventory, plugin *harness.Plugin, report checks.Report) {
	file := plugin.Root.Join(".claude/settings.json")
	if plugin.Root.Name == "." || slices.ContainsFunc(inv.Hooks, func(h *harness.Hook) bool { return h.Location.Path.Within(plugin.Root) }) {
		return
	}
	for value := range inv.JSON(file).Get("hooks").All() {
		// Hooks that are meant for that work have no use for the variable.
		if value.Key() == "command" && strings.Contains(value.Text(), "CLAUDE_PLUGIN_ROOT") {
			report(checks.Finding{
				At: harness.Location{Path: file, Line: value.Line()}, Component: plugin.Component, Status: checks.Warn,
				Message: fmt.Sprintf("These hooks never run for those who use %s, because a plugin's .claude/settings.json is not read.", plugin.Name),
				Hint:    "Move them to hooks/hooks.json.",
			})
			return
		}
	}
}

// notForLoading are the folders in which a plugin may keep skills for people, tests or other plugins.
const notForLoading = "examples example samples templates template docs tests test fixtures evals archive archived deprecated drafts " +
	"plugins packages vendor node_modules dist build references"

// reportUndeclaredSkills finds a folder of skills in a plugin that has no skills/ and names no other.
func reportUndeclaredSkills(inv *harness.Inventory, plugin *harness.Plugin, report checks.Report) {
	root := plugin.Root
	if inv.Stat(root.Join("skills")).Presence != harness.Missing || inv.JSON(root.Join(".claude-plugin/plugin.json")).Get("skills") != nil {
		return
	}
	// A marketplace's entry may have named some, and a skill at the top may read the others by path.
	if slices.ContainsFunc(inv.Documents, func(doc *harness.Document) bool {
		return doc.Plugin == plugin && doc.Kind == harness.SkillKind && doc.Loads && doc.Location.Path.Dir() != root
	}) {
		return
	}
	top, _ := inv.ReadFile(root.Join("SKILL.md")) // Most plugins have none.
	for _, folder := range inv.List(root) {
		name := folder.Base()
		if textual.StartsWith(name, ".", "_") || textual.Among(name, notForLoading) || strings.Contains(harness.Text(top), name+"/") {
			continue
		}
		if slices.ContainsFunc(inv.List(folder), func(p harness.Path) bool { return inv.Stat(p.Join("SKILL.md")).Presence == harness.Present }) {
			report(checks.Finding{
				At: harness.Location{Path: folder}, Component: plugin.Component, Status: checks.Warn, Related: common.FilesBelow(inv, folder),
				Message: fmt.Sprintf("The skills in %s/ do not load, because the manifest does not name that folder.", name),
				Hint:    fmt.Sprintf(`Add "skills": ["./%s/"] to plugin.json.`, name),
			})
		}
	}
}
