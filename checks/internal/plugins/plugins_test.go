package plugins_test

import (
	"testing"

	"hsync/checks/catalog"
	"hsync/internal/checktest"
)

const withDescription = "---\ndescription: Does a job.\n---\nReview the change.\n"
const echoGroups = `[{"hooks": [` + echoHandler + `]}]`
const echoHandler = `{"type": "command", "command": "echo done"}`

func agentWith(keys string) string {
	return "---\nname: reviewer\ndescription: Reviews.\n" + keys + "\n---\n"
}

func TestPluginsThatDoNotLoad(t *testing.T) {
	const manifest, enabled = "skills/p/.claude-plugin/plugin.json", `{"enabledPlugins": {"p@m": true}}`
	beside := func(name, text string, want ...string) checktest.Case {
		return checktest.FilesOf(name, []string{manifest, `{"name": "p"}`, "skills/p/" + name, text}, want...)
	}
	checktest.Run(t, catalog.All(), []checktest.Case{
		checktest.InSettings("not installed", enabled, "plugin.not-installed settings.json"),
		checktest.InSettings("switched off", `{"enabledPlugins": {"p@m": false, "cc-plugin-verbs@builtin": true}}`),
		checktest.FilesOf("another machine's record", []string{
			"settings.json", enabled, "plugins/installed_plugins.json", `{"plugins": {"p@m": [{"installPath": "/Users/alex/.claude/plugins/cache/m/p/1"}]}}`,
		}, "plugin.wrong-path plugins/installed_plugins.json"),
		checktest.FilesOf("two records, one cause", []string{
			"settings.json", `{"enabledPlugins": {"p@m": true, "q@m": true}}`,
			"plugins/installed_plugins.json", `{"plugins": {"p@m": [{"installPath": "/x/plugins/cache/m/p/1"}], "q@m": [{"installPath": "/x/plugins/cache/m/q/1"}]}}`,
		}, "plugin.wrong-path"),
		checktest.OneFile("another machine's marketplace", "plugins/known_marketplaces.json", `{"m": {"installLocation": "/Users/alex/.claude/plugins/marketplaces/m"}}`, "plugin.wrong-path warn"),
		checktest.OneFile("a tilde in a record", "plugins/known_marketplaces.json", `{"m": {"installLocation": "~/.claude/plugins/marketplaces/m"}}`, "plugin.wrong-path warn"),
		checktest.OneFile("cloned", "plugins/local/p/.claude-plugin/plugin.json", `{"name": "p"}`, "plugin.stray plugins/local/p"),
		checktest.OneFile("in the cache", "plugins/cache/m/.claude-plugin/plugin.json", `{"name": "p"}`),
		checktest.FilesOf("handed to the client", []string{"plugins/p/.claude-plugin/plugin.json", `{"name": "p"}`, "scripts/go.sh", "claude --plugin-dir ~/.claude/plugins/p"}),
		checktest.OneFile("nameless", manifest, `{}`, "plugin.bad-manifest"),
		checktest.OneFile("bare path", manifest, `{"name": "p", "commands": "commands"}`, "plugin.bad-manifest"),
		checktest.OneFile("missing path", manifest, `{"name": "p", "commands": "./gone"}`, "plugin.bad-manifest"),
		beside("hooks/hooks.json", `{"Stop": `+echoGroups+`}`, "plugin.bad-manifest"),
		beside("settings.json", `{"env": {"A": "1"}}`, "plugin.dropped skills/p/settings.json"),
		beside("settings.json", `{"agent": "a", "mine": 1}`),
		beside("agents/a.md", agentWith("permissionMode: plan"), "plugin.dropped"),
		beside(".claude-plugin/commands/c.md", withDescription, "plugin.dropped high"),
	})
}

func TestPartsThatTheManifestDoesNotLeadTo(t *testing.T) {
	with := func(keys, name, text string, want ...string) checktest.Case {
		return checktest.FilesOf(keys+name+text, []string{"skills/p/.claude-plugin/plugin.json", `{"name": "p"` + keys + `}`, "skills/p/" + name, text}, want...)
	}
	checktest.Run(t, catalog.All(), []checktest.Case{
		with("", "recipes/s/SKILL.md", withDescription, "plugin.dropped warn skills/p/recipes"),
		with(`, "skills": ["./recipes/s/SKILL.md"]`, "recipes/s/SKILL.md", withDescription, "plugin.bad-manifest"),
		with("", ".claude/settings.json", checktest.Hook("Stop", "", "${CLAUDE_PLUGIN_ROOT}/a.sh"), "plugin.dropped warn"),

		with(`, "skills": "./recipes"`, "recipes/s/SKILL.md", withDescription),
		with(`, "skills": ["./skills/s/SKILL.md"]`, "skills/s/SKILL.md", withDescription),
		with("", "examples/s/SKILL.md", withDescription),
		with("", ".claude/settings.json", checktest.Hook("Stop", "", "make lint")),
	})
}
