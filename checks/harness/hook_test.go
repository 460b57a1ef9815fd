package harness

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"hsync/checks/facts"
)

func hookOf(matcher, command string) *Hook {
	return setup{user: files{"settings.json": hooksOn("PreToolUse", group(matcher, command)), "hooks/guard.sh": ""}}.read().Hooks[0]
}

func TestMatchers(t *testing.T) {
	for _, c := range []struct {
		tool         string
		fires, never []string
	}{
		{"Write", []string{"", "*", "Write", "Edit|Write", "Edit, Write", "Wri.*", "rit.", "Wri*", "^Write$", "(?!Bash)^W"},
			[]string{"write", "Writ", "Edit Write", "MultiEdit", "(?i)write", "Write(*)", "**", "[", `tool == "Write"`}},
		{"mcp__demo__echo", []string{"mcp__demo__.*", "mcp__demo__*", "mcp__*"}, []string{"mcp__demo"}},
		{"Agent", []string{"Agent", "Task", "^Task$"}, nil},
		{strings.Repeat("a", 60) + "!", nil, []string{"^(a+)+$"}},
	} {
		for _, matcher := range slices.Concat(c.fires, c.never) {
			if want := slices.Contains(c.fires, matcher); hookOf(matcher, "true").Matches(c.tool) != want {
				t.Errorf("%q on %s should give %v", matcher, c.tool, want)
			}
		}
	}
}

func TestHookNames(t *testing.T) {
	for command, want := range map[string]string{
		`bash "$HOME/.claude/hooks/guard.sh" --strict`:     "guard",
		`~/.claude/hooks/route.sh guard`:                   "guard",
		`~/.claude/hooks/dispatch.sh audit`:                "audit",
		`~/.claude/hooks/notify.sh start`:                  "notify",
		`pwsh -File C:\Users\alex\.claude\hooks\guard.ps1`: "guard",
		`A=1 /usr/bin/afplay /Users/alex/done.aiff`:        "afplay",
		`cd /Users/alex && make lint`:                      "make",
	} {
		equal(t, hookOf("", command).Name, want)
	}
}

func TestHooksOfOneProgram(t *testing.T) {
	expect(t, setup{user: files{"settings.json": `{"hooks": {
		"Stop": [` + group("", "kit run lint") + "," + group("", "kit run test") + "," + group("", "log.sh") + `],
		"SessionEnd": [` + group("", "# Keep a record\nlog.sh") + `]}}`},
		project: files{".claude/settings.json": hooksOn("Stop", group("", "kit-lint.sh"))},
	}.read(), "hook/kit-lint", "hook/kit-test", "hook/log@Stop", "hook/log@SessionEnd", "hook/kit-lint@project")
}

func TestNamesAndDigestsSurviveOrderAndHost(t *testing.T) {
	describe := func(system facts.OS, home string, reverse bool) []string {
		groups := []string{group("Bash", home+"/.claude/a.sh"), group("Write", "a.sh 1"), group("Write", "a.sh 2")}
		if reverse {
			slices.Reverse(groups)
		}
		var lines []string
		for _, hook := range (setup{system: system, user: files{"settings.json": hooksOn("PreToolUse", groups...)}}).read().Hooks {
			lines = append(lines, hook.Name+" "+hook.Digest+" "+hook.Display)
		}
		slices.Sort(lines)
		return lines
	}
	onMac := describe(facts.Darwin, "/Users/alex", false)
	equal(t, describe(facts.Windows, "C:/Users/me", true), onMac)
	if !strings.HasPrefix(onMac[0], "a.Bash ") || strings.Fields(onMac[1])[0] == strings.Fields(onMac[2])[0] {
		t.Errorf("names are not unique: %q", onMac)
	}
}

// Each verdict is that of the two client versions named.
func TestWhatCostsTheWholeFile(t *testing.T) {
	const handler = `{"type": "command", "command": "true"}`
	const good = `[{"hooks": [` + handler + `]}]`
	for text, kept := range map[string][2]bool{
		`"hooks": {"PreToolUse": ` + good + `}`:                                 {true, true},
		`"hooks": {"PreToolUse": [` + handler + `]}`:                            {false, false},
		`"hooks": {"Stop": [` + handler + `]}`:                                  {false, true},
		`"hooks": {"PreToolUse": {}}`:                                           {true, false},
		`"hooks": {"PreToolUse": null, "Stop": {}, "preToolUse": ` + good + `}`: {true, true},
		`"hooks": {"PreToolUse": [{"matcher": null, "hooks": []}]}`:             {false, false},
		`"hooks": {"PreToolUse": [{"hooks": [{"type": "http", "url": "x"}]}]}`:  {false, false},
		`"hooks": [{"event": "Stop", "command": "x"}]`:                          {true, false},
		`"hooks": {"hooks": {"PreToolUse": ` + good + `}}`:                      {true, false},
		`"model": null`:          {false, false},
		`"cleanupPeriodDays": 0`: {false, false},
		`"effortLevel": "most", "env": {"A": 1e999}, "unheardOf": 5, "hooks": ["x"]`: {true, true},
		`"permissions": {"allow": [1], "defaultMode": "plan"}`:                       {true, true},
	} {
		for i, client := range []string{"2.1.238", "2.1.358"} {
			if got := (setup{user: files{"settings.json": "{" + text + "}"}, client: client}).read().Settings[0].Loads; got != kept[i] {
				t.Errorf("client %s, %s: loads is %v", client, text, got)
			}
		}
	}
}

func TestOnlyWhatLoadsIsStarted(t *testing.T) {
	user := files{
		"settings.json": `{"env": {"A": "user", "B": 2}, "apiKeyHelper": "key.sh", "statusLine": {"type": "command", "command": "a"},
			"hooks": {"Stop": [` + group("", "stop.sh") + `], "Stopp": [` + group("", "typo.sh") + `]}}`,
		"settings.local.json": hooksOn("Stop", group("", "home.sh")),
		"skills/s/SKILL.md":   "---\nplatform: macos\nhooks:\n  PreToolUse:\n    - hooks:\n        - type: command\n          command: lint.sh\n          args: []\n          timeout: 1.5\n---\n",
	}
	inv := setup{user: user, project: files{
		".claude/settings.json":       `{"env": {"A": "project"}, "statusLine": {"type": "command", "command": "b"}}`,
		".claude/settings.local.json": `{"model": 5, "env": {"A": "lost"}, "hooks": {"Stop": [` + group("", "lost.sh") + `]}}`,
	}}.read()
	equal(t, started(inv), []string{"helper/apiKeyHelper", "statusline/statusLine", "hook/stop", "hook/s:lint"})
	equal(t, inv.Commands[1].Text, "b")
	equal(t, inv.Commands[2].Env, map[string]string{"A": "project", "B": "2", "CLAUDE_PROJECT_DIR": "/home/me/shop"})
	lint := inv.Commands[3]
	equal(t, fmt.Sprint(lint.Location.Line, lint.Exec, lint.Hook.IsGuard(), lint.Owner.Platforms), "7 true true [darwin]")
	equal(t, lint.Hook.Timeout, 1500*time.Millisecond)

	off := setup{user: user, project: files{".claude/settings.json": `{"disableAllHooks": true}`}}.read()
	equal(t, started(off), []string{"helper/apiKeyHelper"})
}

func TestPlatformMarks(t *testing.T) {
	inv := setup{user: files{
		"settings.json": hooksOn("Stop", group("", "dispatch.sh say"), group("", "dispatch.sh both")),
		"hooks/say.sh":  "#!/bin/sh\n# Speaks when done.\n# platform: macos only (Windows has no say)\n",
		"hooks/both.sh": "# Platform: macos, linux\n", "hooks/both.ps1": "exit 0\n",
	}}.read()
	equal(t, fmt.Sprint(inv.Hooks[0].Platforms, inv.Hooks[1].Platforms), "[darwin] []")
	equal(t, inv.Owner(Path{UserRoot, "hooks/say.sh"}).Description, "Speaks when done.")
	equal(t, inv.Owner(Path{UserRoot, "hooks/both.sh"}).Platforms, []facts.OS{facts.Darwin, facts.Linux})
}
