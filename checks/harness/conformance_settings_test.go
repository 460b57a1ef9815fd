package harness_test

import (
	"strings"

	"golang.org/x/text/encoding/unicode"

	"hsync/internal/clienttest"
)

// layered tries three settings files in one session: the user's, the project's and the local one.
func layered(name, user, project, local string) question {
	return question{name: name, files: files{userSettings: user, projectSettings: project, localSettings: local}, calls: []clienttest.Call{printEnv}}
}

func settingsQuestions() []question {
	return []question{
		layered("settings as editors save them", bom(settings()), crlf(settings()), settings("\"language\": \"fran\xe7ais\"")),
		layered("settings in UTF-16", utf16(crlf(settings())), wide(settings(), unicode.BigEndian, unicode.UseBOM), wide(settings(), unicode.LittleEndian, unicode.IgnoreBOM)),
		layered("settings with comments or a trailing comma", settings("// why\n\"verbose\": true"), settings(`/* why */ "verbose": true`), settings("")),
		layered("settings damaged by a merge or a paste", "<<<<<<< HEAD\n"+settings(), settings(`"plansDirectory": "C:\Users\me"`), settings()+settings()),
		layered("settings that are empty, repeated or a list", "", settings(`"env": {"`+mark()+`": "1"}`), "["+settings()+"]"),
		layered("settings with unknown keys and values", settings(`"colour": 1`), settings(`"effortLevel": "extreme"`), object(`"env": {"`+mark()+`": 5}`)),
		layered("settings with a value of the wrong type", settings(`"model": 5`), settings(`"cleanupPeriodDays": "30"`), settings(`"includeCoAuthoredBy": "false"`)),
		layered("settings with a value out of range", settings(`"cleanupPeriodDays": 0`), settings(`"cleanupPeriodDays": 1.5`), settings(`"autoCompactWindow": 5`)),
		layered("settings with a value of the wrong shape", settings(`"statusLine": "echo"`), settings(`"enabledPlugins": ["a@b"]`), settings(`"model": null`)),
		layered("settings with bad permissions",
			settings(`"permissions": {"allow": "Read"}`), settings(`"permissions": {"defaultMode": "yolo"}`), settings(`"permissions": {"deny": ["Read(", 5]}`)),
		{name: "local settings in the user folder", calls: []clienttest.Call{printEnv}, files: files{
			userSettings: settings(), "~/.claude/settings.local.json": settings(hooks(atStart())), "../.claude/settings.json": settings(),
		}},
		{name: "a session in the home folder", project: "home", calls: []clienttest.Call{printEnv}, files: files{
			userSettings: settings(), "~/.claude/settings.local.json": settings(hooks(atStart())), "~/.claude/CLAUDE.md": note(), "~/.claude/agents/a.md": agent("a"),
		}},
	}
}

func hookQuestions() []question {
	beside := func(events ...string) string { return settings(hooks(append(events, atStart())...)) }
	// Each malformed entry has a healthy one next to it.
	under := func(event, entry string) string { return beside(on(event, entry, group(handler()))) }
	tools := func(name string, matchers ...string) question {
		return question{name: name, files: files{userSettings: object(hooks(matching("PreToolUse", matchers...)))}, calls: []clienttest.Call{write, printEnv}}
	}
	return []question{
		layered("unknown event names", beside(on("OnStart", group(handler()))), beside(on("preToolUse", group(handler()))), beside(on("PostModelSwitch", group(handler())))),
		layered("hooks that are not an object", settings(`"hooks": []`), settings(`"hooks": [`+group(handler())+`]`), settings(`"hooks": "none"`)),
		layered("events outside the hooks object", settings(atStart()), settings(on("PreToolUse", group(handler()))), settings(`"Hooks": `+object(atStart()))),
		layered("an event that is not a list",
			beside(`"PreToolUse": `+group(handler())), beside(`"Stop": `+group(handler())), beside(`"PreToolUse": null`)),
		layered("a handler without its type or command",
			under("Stop", group("{"+echo()+"}")), under("PostToolUse", group(`{"type": "command"}`)), under("UserPromptSubmit", group(`{"type": "shell", `+echo()+`}`))),
		layered("a guard without its type or command",
			under("PreToolUse", group("{"+echo()+"}")), under("PermissionRequest", group(`{"type": "command"}`)), under("PreToolUse", group(`{"type": "command", "command": ""}`))),
		layered("odd timeouts",
			under("Stop", group(handler(`"timeout": "5"`))), under("PreToolUse", group(handler(`"timeout": 0`))), under("PreToolUse", group(handler(`"timeout": 5000`), handler(`"timeout": 30.5`)))),
		layered("odd handler fields",
			under("PreToolUse", group(handler(`"colour": "red"`))), under("PreToolUse", group(handler(`"shell": "zsh"`))), under("Stop", group(handler(`"async": "yes"`), handler()))),
		layered("a handler outside a group", under("Stop", handler()), under("PreToolUse", handler()), under("Stop", `"echo"`)),
		layered("a matcher that is not a string",
			under("PostToolUse", `{"matcher": ["Bash"], "hooks": [`+handler()+`]}`), under("PreToolUse", `{"matcher": {"tools": ["Bash"]}, "hooks": [`+handler()+`]}`),
			under("PostToolUse", `{"matcher": null, "hooks": [`+handler()+`]}`)),
		layered("all hooks disabled", beside(), settings(`"disableAllHooks": true`), beside()),
		layered("all hooks disabled and enabled again", settings(`"disableAllHooks": true`, hooks(atStart())), beside(), settings(`"disableAllHooks": false`)),
		tools("matchers that list names", "", "*", "Write", "Edit|Write", "Edit, Write", "Bash | Write", "write", "Writ", "Edit Write", "MultiEdit", "Write|", " Bash ", "|", " "),
		tools("matchers that are regexes", "Wri.*", "rit.", "Wri*", "^Write$", "(?!Bash)^W", ".*", "(Write|Bash)", `\bBash\b`, "(?<tool>Write)", "(?<=W)rite", "[^W]ash", "Write|Bash.*"),
		tools("matchers from other languages", "(?i)write", "(?P<t>Write)", `\AWrite\z`, `Write\Z`, "[[:upper:]]rite", `\p{Lu}rite`, "Wri++te", "(?i:write)", "/Write/", "**", "[", "*.py", "*|Write"),
		tools("matchers in permission syntax", "Write(*)", "Bash(env)", "Bash(env *)", "Bash(.*)", "Bash(env:*)", "Write|Bash(git *)", `tool == "Write"`, "Bash()"),
		{name: "matchers for an MCP tool", calls: []clienttest.Call{{Tool: "mcp__my-demo__echo"}}, files: files{
			state: object(servers(serverOf("my-demo", "echo"))),
			userSettings: object(hooks(matching("PreToolUse",
				"mcp__my-demo__echo", "mcp__my-demo__.*", "mcp__my-demo__*", "mcp__*", "mcp__my-demo", "my-demo", "echo", "mcp__my_demo__echo", "mcp__.*__echo"))),
		}},
		{name: "matchers for a renamed tool", files: files{userSettings: object(hooks(matching("PreToolUse", "Agent", "Task", "^Task$", "Tas.", "Bash|Task", "TaskCreate")))},
			calls: []clienttest.Call{{Tool: "Agent", Input: map[string]any{"description": "Idle", "prompt": "Idle.", "subagent_type": "general-purpose", "run_in_background": false}}}},
		{name: "matchers on events without a tool", files: files{userSettings: object(hooks(
			matching("SessionStart", "startup", "resume", "startup|clear", "Startup", "start.*", "Bash"), matching("UserPromptSubmit", "Bash", "["), matching("Stop", "Write"),
		))}},
		{name: "hooks in a skill's frontmatter", calls: []clienttest.Call{{Tool: "Skill", Input: map[string]any{"skill": "used"}}, write}, files: files{
			"~/.claude/skills/used/SKILL.md": described("hooks:", "  "+oneLine(matching("PreToolUse", "Write", "Bash"))),
			"~/.claude/skills/idle/SKILL.md": described("hooks:", "  "+oneLine(matching("PreToolUse", "Write"))),
		}},
		{name: "hooks in a file of their own", files: files{
			"~/.claude/hooks/hooks.json": object(hooks(atStart())), ".claude/hooks.json": object(hooks(atStart())), state: object(hooks(atStart())), userSettings: object(hooks(atStart())),
		}},
	}
}

func oneLine(text string) string { return strings.ReplaceAll(text, "\n", " ") }
