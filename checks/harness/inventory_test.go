package harness

import (
	"fmt"
	"strings"
	"testing"

	"hsync/checks/facts"
)

func TestWhatLoads(t *testing.T) {
	user := files{
		"skills/notes/SKILL.md": described, "skills/.hidden/SKILL.md": "", "skills/lower/skill.md": described,
		"skills/loose.md": described, "skills/group/deep/SKILL.md": described, "skills/notes/sample/SKILL.md": described,
		"commands/notes.md": described, "commands/git/sub/commit.md": "", "commands/loud.MD": "",
		"commands/grp/SKILL.md": described, "commands/grp/other.md": described,
		"agents/file.md": agent("reviewer"), "agents/archive/old.md": agent("old"), "agents/nameless.md": described,
		"rules/go/style.md": "", "output-styles/terse.md": agent("Terse"),
		"workflows/a.js": "export const meta = { name: 'ship', description: 'Ships.', phases: [{name: 'x'}] }", "workflows/b.js": "", "workflows/c.ts": "export const meta = {}",
	}
	inv := setup{user: user, project: files{".claude/skills/notes/SKILL.md": described, ".claude/agents/r.md": agent("reviewer")}}.read()
	expect(t, inv, "skill/notes", "-skill/notes", "skill/.hidden", "-skill/lower", "-skill/loose", "-skill/deep",
		"-command/notes", "command/git:sub:commit", "-command/loud", "command/grp", "-command/grp:other",
		"agent/reviewer", "-agent/reviewer", "agent/old", "-agent/nameless", "rule/go/style", "output-style/Terse",
		"workflow/ship", "-workflow/b", "-workflow/c")
	equal(t, []bool{inv.Owner(Path{UserRoot, "skills/notes"}).Loads, inv.Owner(Path{UserRoot, "agents/file.md"}).Loads}, []bool{true, false})
	expect(t, setup{user: files{"skills/lower/skill.md": ""}, system: facts.Darwin}.read(), "skill/lower")
}

func TestInstructions(t *testing.T) {
	inv := setup{user: files{
		"CLAUDE.md": "See @1.md and @~/.claude/gone.md, not `@code.md` or a@b.md.\n```\n@code.md\n```\n<!-- @code.md -->\n@docs\\win.md\n",
		"1.md":      "@2.md @CLAUDE.md", "2.md": "@3.md", "3.md": "@4.md", "4.md": "@5.md", "5.md": "", "code.md": "", "docs/win.md": "",
		"CLAUDE.local.md": "", "AGENTS.md": "",
	}}.read()
	expect(t, inv, "instructions/CLAUDE.md", "instructions/1.md", "instructions/2.md", "instructions/3.md", "instructions/4.md",
		"-instructions/CLAUDE.local.md", "-instructions/AGENTS.md")
	equal(t, *inv.Imports[2], Import{From: Location{Path{UserRoot, "CLAUDE.md"}, 6}, Text: `docs\win.md`, Target: Path{UserRoot, "docs/win.md"}, Presence: Present, Backslash: true})
	equal(t, inv.Imports[1].Presence, Missing)
	equal(t, inv.Imports[len(inv.Imports)-1].TooDeep, true)
}

func TestAgentsFileIsAFallback(t *testing.T) {
	expect(t, setup{project: files{"AGENTS.md": ""}}.read(), "instructions/AGENTS.md")
	expect(t, setup{project: files{"AGENTS.md": ""}, client: "2.1.238"}.read(), "-instructions/AGENTS.md")
	expect(t, setup{project: files{"AGENTS.md": "", "CLAUDE.md": ""}}.read(), "-instructions/AGENTS.md", "instructions/CLAUDE.md")
	expect(t, setup{project: files{"AGENTS.md": "", "CLAUDE.md": "@AGENTS.md"}}.read(), "instructions/AGENTS.md", "instructions/CLAUDE.md")
	expect(t, setup{project: files{}, machine: files{"/home/me/CLAUDE.md": ""}}.read(), "instructions/~/CLAUDE.md")
}

func TestServersShowNoValue(t *testing.T) {
	token := "hunter" + "2hunter2Zq9"
	inv := setup{
		state: strings.ReplaceAll(`{"userID": "TOKEN", "mcpServers": {
			"db": {"command": "user"}, "typeless": {"url": "https://x.example"},
			"web": {"type": "http", "url": "https://me:TOKEN@x.example/mcp?k=TOKEN", "headers": {"X-Auth": "TOKEN"}}},
			"projects": {"/home/me/shop/": {"mcpServers": {"db": {"command": "local", "args": ["--token", "TOKEN"], "env": {"PW": "TOKEN"}}}},
			"/home/me/shop/sub": {"mcpServers": {"other": {"command": "x"}}}}}`, "TOKEN", token),
		project: files{".mcp.json": `{"mcpServers": {"docs": {"command": "x"}, "off": {"command": "x"}}}`},
		user:    files{"settings.json": `{"disabledMcpjsonServers": ["off"]}`},
	}.read()
	expect(t, inv, "mcp/db", "-mcp/db", "mcp/web", "-mcp/typeless", "mcp/docs", "-mcp/off")
	equal(t, inv.Commands[0].Text+inv.Commands[0].Env["PW"], "local"+token)
	for _, s := range inv.Servers {
		if shown := fmt.Sprint(*s.Component, s.Args, s.URL, s.EnvNames, s.HeaderNames, inv.Line(s.Location)); strings.Contains(shown, token) {
			t.Errorf("a secret shows in %s", shown)
		}
	}
}

func TestPlugins(t *testing.T) {
	const cache = "plugins/cache/m/"
	record := func(dir string) string { return `[{"scope": "user", "installPath": "` + dir + `"}]` }
	user := files{
		"plugins/installed_plugins.json": `{"version": 2, "plugins": {"on@m": ` + record("/Users/alex/.claude/"+cache+"on") +
			`, "off@m": ` + record("/Users/alex/.claude/"+cache+"off") + `, "foreign@m": ` + record("/home/sam/.claude/"+cache+"on") +
			`, "elsewhere@m": [{"scope": "project", "projectPath": "/srv/x", "installPath": "/srv/p"}]}}`,
		"settings.json":                         `{"enabledPlugins": {"on@m": true, "off@m": true, "foreign@m": true, "absent@m": true}}`,
		cache + "on/.claude-plugin/plugin.json": `{"name": "on", "commands": ["./x/one.md", "./../off/commands"], "skills": "./more"}`,
		cache + "on/x/one.md":                   described, cache + "on/commands/replaced.md": described,
		cache + "on/more/m/SKILL.md": described, cache + "on/skills/n/SKILL.md": agent("alias"), cache + "on/agents/sub/a.md": "",
		cache + "on/hooks/hooks.json": `{"modules": ["mod.js"], "hooks": {"Stop": [` + group("", "${CLAUDE_PLUGIN_ROOT}/stop.sh") + `]}}`,
		cache + "on/.mcp.json":        `{"db": {"command": "db"}}`,
		cache + "off/commands/c.md":   described, "plugins/marketplaces/m/clone/commands/c.md": described,
		"skills/p/.claude-plugin/plugin.json": `{"name": "pp"}`, "skills/p/skills/in/SKILL.md": described,
	}
	for _, system := range facts.Systems() {
		inv := setup{user: user, system: system, origin: "/Users/alex/.claude", project: files{".claude/settings.local.json": `{"enabledPlugins": {"off@m": false}}`}}.read()
		expect(t, inv, "plugin/on@m", "-plugin/off@m", "-plugin/foreign@m", "-plugin/absent@m", "plugin/pp@skills-dir",
			"command/on:one", "skill/on:m", "skill/on:n", "skill/pp:in", "agent/on:sub:a", "hook/on:stop", "mod/on:mod", "mcp/plugin:on:db")
		equal(t, inv.Locate(inv.Commands[0].Env["CLAUDE_PLUGIN_ROOT"]), Path{UserRoot, cache + "on"})
	}
}

func TestFolderMarketplaceRunsInPlace(t *testing.T) {
	expect(t, setup{
		user: files{
			"settings.json":                       `{"enabledPlugins": {"p@m": true}}`,
			"plugins/installed_plugins.json":      `{"plugins": {"p@m": [{"scope": "user", "installPath": "/home/me/.claude/plugins/cache/m/p"}]}}`,
			"plugins/known_marketplaces.json":     `{"m": {"source": {"source": "directory"}, "installLocation": "/srv/m"}}`,
			"plugins/cache/m/p/commands/stale.md": described,
		},
		machine: files{"/srv/m/.claude-plugin/marketplace.json": `{"plugins": [{"name": "p", "source": "./p"}]}`, "/srv/m/p/commands/live.md": described},
	}.read(), "command/p:live")
}

func TestMemoryNamesHoldNoHome(t *testing.T) {
	expect(t, setup{origin: "/Users/al-ex/.claude", user: files{
		"projects/-Users-al-ex-shop/memory/MEMORY.md": "", "projects/C--Users-sam-web/memory/a.md": "", "projects/-srv-x/1.jsonl": "",
		"agent-memory/reviewer/MEMORY.md": "",
	}}.read(), "memory/shop", "memory/web", "memory/agent:reviewer")
}

func TestJobs(t *testing.T) {
	plist := func(script string) string {
		return `<plist><dict><key>Label</key><string>tidy</string><key>ProgramArguments</key><array><string>sh</string><string>` + script + `</string></array></dict></plist>`
	}
	machine := files{
		"/Users/me/Library/LaunchAgents/a.plist": plist("/Users/me/.claude/my job.sh"), "/Users/me/Library/LaunchAgents/b.plist": plist("/opt/x"),
		"/home/me/.config/systemd/user/tidy.service": "[Service]\nExecStart=-sh \\\n \"%h/.claude/my job.sh\"\n",
		"C:/Windows/System32/Tasks/tidy":             `<?xml version="1.0" encoding="UTF-16"?><Task><Actions><Exec><Command>sh</Command><Arguments>"%USERPROFILE%\.claude\my job.sh"</Arguments></Exec></Actions></Task>`,
	}
	for _, system := range facts.Systems() {
		inv := setup{system: system, machine: machine}.read()
		expect(t, inv, "job/tidy")
		equal(t, inv.Locate(inv.Commands[0].Args[0]), Path{UserRoot, "my job.sh"})
	}
}
