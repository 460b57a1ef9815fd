package harness_test

import (
	"maps"
	"strconv"
	"strings"
)

const (
	manifest     = ".claude-plugin/plugin.json"
	installs     = "~/.claude/plugins/installed_plugins.json"
	marketplaces = "~/.claude/plugins/known_marketplaces.json"
	gitSource    = `{"source": "git", "url": "https://git.invalid/market.git"}`
	clone        = "~/.claude/plugins/marketplaces/market/"
)

func merged(parts ...files) files {
	all := files{}
	for _, part := range parts {
		maps.Copy(all, part)
	}
	return all
}

func within(dir string, inner files) files {
	all := files{}
	for name, text := range inner {
		all[dir+name] = text
	}
	return all
}

func cached(plugin string) string { return "~/.claude/plugins/cache/market/" + plugin + "/1.0.0/" }

func absolute(dir string) string {
	return quote(strings.Replace(strings.TrimSuffix(dir, "/"), "~", "{home}", 1))
}

// plugin has a manifest with these members, and one command.
func plugin(name string, members ...string) files {
	return files{manifest: object(append([]string{`"name": ` + quote(name)}, members...)...), "commands/run.md": described()}
}

func record(plugin, dir, scope string) string {
	return quote(plugin+"@market") + `: [{` + scope + `, "installPath": ` + absolute(dir) + `, "version": "1.0.0"}]`
}

const forUser = `"scope": "user"`

func records(entries ...string) string {
	return `{"version": 2, "plugins": ` + object(entries...) + `}`
}

func enabling(plugins ...string) string {
	return `{"enabledPlugins": {"` + strings.Join(plugins, `@market": true, "`) + `@market": true}}`
}

func known(source, dir string) string {
	return `{"market": {"source": ` + source + `, "installLocation": ` + absolute(dir) + `, "lastUpdated": "2026-01-01T00:00:00.000Z"}}`
}

func listing(plugins ...string) files {
	var entries []string
	for _, name := range plugins {
		entries = append(entries, `{"name": "`+name+`", "source": "./`+name+`"}`)
	}
	return files{".claude-plugin/marketplace.json": `{"name": "market", "owner": {"name": "Market"}, "plugins": [` + strings.Join(entries, ", ") + `]}`}
}

// installed is what installing and enabling these plugins from a git marketplace leaves behind.
func installed(plugins ...string) files {
	all := merged(within(clone, listing(plugins...)), files{
		marketplaces: known(gitSource, clone), userSettings: enabling(plugins...),
	})
	var entries []string
	for _, name := range plugins {
		maps.Copy(all, within(cached(name), plugin(name)))
		entries = append(entries, record(name, cached(name), forUser))
	}
	all[installs] = records(entries...)
	return all
}

// manifests installs one plugin for each member, which is added to its manifest.
func manifests(name string, members ...string) question {
	var plugins []string
	own := files{}
	for i, member := range members {
		plugin := "p" + strconv.Itoa(i)
		plugins = append(plugins, plugin)
		own[cached(plugin)+manifest] = object(`"name": `+quote(plugin), member)
	}
	return question{name: name, files: merged(installed(plugins...), own)}
}

func pluginQuestions() []question {
	return []question{
		{name: "everything in a plugin", files: merged(installed("a"), within(cached("a"), files{
			"skills/s/SKILL.md": described(), "commands/sub/c.md": described(), "agents/file.md": agent("named"), "agents/nameless.md": described(), "agents/sub/deep.md": agent("deep"),
			"hooks/hooks.json": object(hooks(atStart())), ".mcp.json": object(servers(server("db"))), "workflows/w.js": workflow("w"), "CLAUDE.md": note(), "rules/r.md": note(),
		}))},
		{name: "a plugin's skill with a name of its own", files: merged(installed("a"), within(cached("a"), files{"skills/folder/SKILL.md": agent("named")}))},
		{name: "which file enables a plugin", files: merged(installed("a", "b", "c", "d", "unlisted"), files{
			userSettings:    enabling("a", "b", "c", "absent"),
			projectSettings: `{"enabledPlugins": {"b@market": false, "c@market": false, "d@market": true}}`,
			localSettings:   enabling("c"),
		})},
		{name: "a plugin enabled by a lost file", files: merged(installed("a", "b"), files{
			userSettings: `{"model": 5, "enabledPlugins": {"a@market": true}}`, localSettings: enabling("b"),
		})},
		{name: "plugins installed for a project", files: merged(installed("here", "there"), files{installs: records(
			record("here", cached("here"), `"scope": "project", "projectPath": "{project}"`), record("there", cached("there"), `"scope": "project", "projectPath": "{home}/other"`),
		)})},
		{name: "plugins at another machine's paths", files: merged(installed("mac", "pc"), files{
			marketplaces: known(gitSource, "/Users/me/.claude/plugins/marketplaces/market"),
			installs:     records(record("mac", "/Users/me/.claude/plugins/cache/market/mac/1.0.0", forUser), record("pc", `C:\Users\me\.claude\plugins\cache\market\pc\1.0.0`, forUser)),
		})},
		{name: "a foreign record and no marketplace", files: merged(within(cached("a"), plugin("a")), files{
			userSettings: enabling("a"), installs: records(record("a", "/Users/me/.claude/plugins/cache/market/a/1.0.0", forUser)),
		})},
		{name: "a plugin that lost its listing or its folder", files: merged(installed("kept", "delisted"), within(clone, listing("kept", "gone")), files{
			userSettings: enabling("kept", "delisted", "gone"),
			installs:     records(record("kept", cached("kept"), forUser), record("delisted", cached("delisted"), forUser), record("gone", cached("gone"), forUser)),
		})},
		{name: "install records with a BOM", files: merged(installed("a"), files{installs: bom(records(record("a", cached("a"), forUser)))})},
		{name: "install records in UTF-16", files: merged(installed("a"), files{installs: utf16(records(record("a", cached("a"), forUser)))})},
		{name: "known marketplaces with a BOM", files: merged(installed("a"), files{marketplaces: bom(known(gitSource, clone))})},
		{name: "a marketplace clone", files: merged(installed("a"), within(clone, listing("a", "offered")), within(clone+"a/", plugin("a")), within(clone+"offered/", plugin("offered")))},
		{name: "a marketplace that is a folder", files: merged(installed("a"), within("~/market/", listing("a")), within("~/market/a/", plugin("a")), files{
			marketplaces: known(`{"source": "directory", "path": "{home}/market"}`, "~/market"),
		})},
		{name: "paths in a manifest", files: merged(installed("a"), within(cached("a"), merged(
			plugin("a", `"commands": ["./extra/one.md"]`, `"agents": ["./team/lead.md"]`, `"skills": "./more"`, `"hooks": "./config/hooks.json"`, `"mcpServers": "./config/mcp.json"`),
			files{
				"extra/one.md": described(), "extra/two.md": described(), "team/lead.md": agent("lead"), "agents/usual.md": agent("usual"), "more/m/SKILL.md": described(),
				"skills/s/SKILL.md": described(), "config/hooks.json": object(hooks(atStart())), "hooks/hooks.json": object(hooks(atStart())),
				"config/mcp.json": object(servers(server("declared"))), ".mcp.json": object(server("usual")),
			})))},
		{name: "hooks and servers inside a manifest", files: merged(installed("a"), within(cached("a"), plugin("a", hooks(atStart()), servers(server("db")))))},
		{name: "manifests as editors save them", files: merged(installed("bom", "comma", "renamed"), files{
			cached("bom") + manifest: bom(crlf(object(`"name": "bom"`))), cached("comma") + manifest: `{"name": "comma",}`, cached("renamed") + manifest: `{"name": "other"}`,
		})},
		{name: "manifests with bad names", files: merged(installed("nameless", "spaced"), files{cached("nameless") + manifest: `{}`, cached("spaced") + manifest: `{"name": "a b"}`})},
		manifests("manifests with bad metadata",
			`"version": 1`, `"description": 1`, `"keywords": "a"`, `"repository": {"url": "x"}`, `"homepage": "x"`, `"license": 1`, `"author": "me"`, `"author": {}`, `"colour": 1`),
		manifests("manifests with bad paths",
			`"commands": "commands"`, `"commands": "../x"`, `"commands": ["./commands", "./../x"]`, `"agents": "./agents"`, `"agents": ["a.md"]`, `"skills": "skills"`, `"skills": "."`, `"skills": "./gone"`,
			`"hooks": "hooks/hooks.json"`, `"mcpServers": ".mcp.json"`, `"outputStyles": "styles"`),
		manifests("manifests with malformed hooks", hooks(atStart(), on("PreToolUse", handler())), hooks(atStart(), on("Stop", handler()))),
		{name: "a plugin's malformed hooks", files: merged(installed("guard", "stop", "bare", "bareguard"), files{
			cached("guard") + "hooks/hooks.json":     object(hooks(atStart(), on("PreToolUse", handler()))),
			cached("stop") + "hooks/hooks.json":      object(hooks(atStart(), on("Stop", handler()))),
			cached("bare") + "hooks/hooks.json":      object(atStart()),
			cached("bareguard") + "hooks/hooks.json": object(on("PreToolUse", group(handler()))),
		})},
		{name: "a plugin's files as editors save them", files: merged(installed("bom", "wide", "comma", "manifest"), files{
			cached("bom") + "hooks/hooks.json": bom(object(hooks(atStart()))), cached("bom") + ".mcp.json": bom(object(servers(server("db")))),
			cached("wide") + "hooks/hooks.json": utf16(object(hooks(atStart()))), cached("wide") + ".mcp.json": utf16(object(servers(server("db")))),
			cached("comma") + "hooks/hooks.json": object(hooks(atStart()), ""), cached("manifest") + manifest: utf16(`{"name": "manifest"}`),
		})},
		{name: "a plugin under a trusted project's skills", files: merged(
			within(".claude/skills/own/", plugin("own")), files{state: `{"projects": {"{project}": {"hasTrustDialogAccepted": true}}}`},
		)},
		{name: "plugins under skills", files: merged(
			within("~/.claude/skills/on/", merged(plugin("on"), files{"hooks/hooks.json": object(hooks(atStart())), "skills/s/SKILL.md": described()})),
			within("~/.claude/skills/off/", plugin("off")), files{userSettings: `{"enabledPlugins": {"off@skills-dir": false}}`},
		)},
		{name: "a skill that is also a plugin", files: within("~/.claude/skills/both/", merged(plugin("both"), files{"SKILL.md": described()}))},
	}
}

func serverQuestions() []question {
	workspace := func(dir string, members ...string) string { return quote(dir) + ": " + object(members...) }
	projects := func(entries ...string) string { return `"projects": ` + object(entries...) }
	return []question{
		{name: "servers by scope", files: files{
			state:       object(servers(server("user")), projects(workspace("{project}", servers(server("local"))), workspace("{home}/other", servers(server("elsewhere"))))),
			".mcp.json": object(servers(server("project"))), "../.mcp.json": object(servers(server("parent"))),
		}},
		{name: "one server name in several scopes", files: files{
			state:       object(servers(server("all"), server("shared")), projects(workspace("{project}", servers(server("all"))))),
			".mcp.json": object(servers(server("all"), server("shared"), server("near"))), "../.mcp.json": object(servers(server("near"))),
		}},
		{name: "servers in files that are not for them", files: files{
			userSettings: object(servers(server("a"))), "~/.claude/mcp.json": object(servers(server("b"))), "~/.claude/.mcp.json": object(servers(server("c"))),
			".claude/.mcp.json": object(servers(server("d"))), ".mcp.json": `{"servers": ` + object(server("e")) + `}`,
		}},
		{name: "malformed servers", files: files{state: object(servers(
			server("good", `"type": "stdio"`, `"colour": "red"`), server("typed", `"type": "local"`), server("number", `"env": {"PORT": 1}`), server("dot.and space"),
			`"untyped": {"url": "http://127.0.0.1:1/mcp"}`, `"empty": {}`, `"flat": {"command": "true", "args": "a b"}`,
		))}},
		{name: "a malformed server in a project", files: files{".mcp.json": object(servers(server("good"), `"empty": {}`)), "../.mcp.json": object(server("unwrapped"))}},
		{name: "server files as editors save them", project: "work/a/b/shop", files: files{
			".mcp.json": bom(crlf(object(servers(server("bom"))))), "../.mcp.json": utf16(object(servers(server("wide")))), "../../.mcp.json": object(servers(server("comma")), ""),
			state: bom(object(servers(server("user")))),
		}},
		{name: "servers switched off", files: files{
			state:       object(servers(server("on"), server("off")), projects(workspace("{project}", `"disabledMcpServers": ["off"]`))),
			".mcp.json": object(servers(server("wanted"), server("declined"))), localSettings: `{"disabledMcpjsonServers": ["declined", "on"]}`,
		}},
	}
}
