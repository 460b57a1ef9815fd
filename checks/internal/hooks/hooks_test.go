package hooks_test

import (
	"fmt"
	"slices"
	"testing"

	"hsync/checks"
	"hsync/checks/catalog"
	"hsync/internal/checktest"
)

// doctor is every check but one, which lets a case guard Bash alone.
var doctor = slices.DeleteFunc(catalog.All(), func(c *checks.Check) bool { return c.ID == "protocol.powershell-tool" })

const echoHandler = `{"type": "command", "command": "echo done"}`
const echoGroups = `[{"hooks": [` + echoHandler + `]}]`
const echoing = `"type": "command", "command": "echo done", `
const blocking = `"type": "command", "command": "exit 2", `

func timeoutOf(seconds string) string {
	return `{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "echo done",` + "\n" + `"timeout": ` + seconds + `}]}]}}`
}

func matching(event, matcher string, want ...string) checktest.Case {
	return checktest.InSettings(event+" "+matcher, checktest.Hook(event, matcher, "echo done"), want...)
}

// handling is a hook whose handler has the fields given.
func handling(event, matcher, fields string, want ...string) checktest.Case {
	return checktest.InSettings(fields, fmt.Sprintf(`{"hooks": {%q: [{"matcher": %q, "hooks": [{%s}]}]}}`, event, matcher, fields), want...)
}

func conditional(event, matcher, condition string, want ...string) checktest.Case {
	return handling(event, matcher, echoing+fmt.Sprintf(`"if": %q`, condition), want...)
}

func TestFaultsThatAnEditMends(t *testing.T) {
	checktest.RunAndMend(t, doctor, []checktest.Case{
		checktest.InSettings("flat handler", `{"hooks": {"Stop": [`+echoHandler+`]}}`, "hook.malformed high"),
		checktest.InSettings("flat guard", `{"hooks": {"PreToolUse": [{"matcher": "Bash", "command": "echo done"}]}}`, "hook.malformed critical"),
		checktest.OnClient("2.1.238", checktest.InSettings("flat handler on an old client", `{"hooks": {"Stop": [`+echoHandler+`]}}`, "hook.malformed critical")),
		checktest.InSettings("event as object", `{"hooks": {"Stop": {"hooks": [`+echoHandler+`]}}}`, "hook.malformed"),
		checktest.InSettings("no type", `{"hooks": {"Stop": [{"hooks": [{"command": "echo done"}]}]}}`, "hook.malformed"),
		checktest.InSettings("matcher list", `{"hooks": {"PostToolUse": [{"matcher": ["Edit", "Write"], "hooks": [`+echoHandler+`]}]}}`, "hook.malformed"),
		checktest.InSettings("quoted timeout", timeoutOf(`"30"`), "hook.malformed settings.json:2"),
		checktest.InSettings("event in the wrong case", `{"hooks": {"sessionStart": `+echoGroups+`}}`, "hook.unknown-event high"),
		checktest.InSettings("milliseconds", timeoutOf("5000"), "hook.timeout-ms settings.json:2 medium everywhere"),
		checktest.OneFile("milliseconds in frontmatter", "skills/s/SKILL.md", "---\nhooks:\n  Stop:\n  - hooks:\n    - {type: command, command: echo, timeout: 30000}\n---\n", "hook.timeout-ms skills/s/SKILL.md:5"),
		matching("PreToolUse", "bash", "hook.dead-matcher settings.json:2 critical everywhere"),
		matching("PostToolUse", "Edit Write", "hook.dead-matcher high"),
		matching("PostToolUse", "edit|write", "hook.dead-matcher"),
		matching("PostToolUse", "MultiEdit|Edit|write", "hook.dead-matcher"),
		matching("PostToolUse", "^(edit|Write)$", "hook.dead-matcher"),
		matching("PostToolUse", "Writ", "hook.dead-matcher"),
		matching("PostToolUse", "mcp__demo", "hook.dead-matcher"),
		matching("PostToolUse", "Edit | mcp__.*__x|Bash", "hook.dead-matcher"),
		matching("PostToolUse", "**", "hook.dead-matcher"),
		matching("SessionStart", "Startup|resume", "hook.dead-matcher"),
		checktest.OnClient("2.1.190", matching("PostToolUse", "Edit, Write", "hook.dead-matcher")),
		checktest.OneFile("matcher in frontmatter", "skills/s/SKILL.md", "---\nhooks:\n  PostToolUse:\n  - matcher: write\n    hooks: [{type: command, command: echo}]\n---\n", "hook.dead-matcher skills/s/SKILL.md:4"),
		conditional("PreToolUse", "Bash", "bash(git *)", "hook.dead-if critical"),
		handling("PreToolUse", "Bash", blocking+`"async": true`, "hook.async-guard critical"),
		handling("Stop", "", echoing+`"timeOut": 5`, "hook.ignored-field"),
	})
}

func TestOtherFaults(t *testing.T) {
	checktest.Run(t, doctor, []checktest.Case{
		checktest.InSettings("invented event", `{"hooks": {"PreCommit": `+echoGroups+`}}`, "hook.unknown-event fail"),
		checktest.OnClient("9.0.0", checktest.InSettings("event of a newer client", `{"hooks": {"PreCommit": `+echoGroups+`}}`, "hook.unknown-event warn")),
		checktest.OnClient("2.1.238", checktest.InSettings("event too new", `{"hooks": {"PostModelSwitch": `+echoGroups+`}}`, "hook.unknown-event")),
		checktest.InSettings("event at the top", `{"Stop": `+echoGroups+`}`, "hook.misplaced high"),
		checktest.InSettings("parked guard", `{"_hooks": {"PreToolUse": `+echoGroups+`}}`, "hook.misplaced critical"),
	})
}

func TestHealthyNearMisses(t *testing.T) {
	checktest.Run(t, doctor, []checktest.Case{
		checktest.InSettings("notes among hooks", `{"_off": {"Stop": `+echoGroups+`}, "hooks": {"comment": "mine", "_Stop": `+echoGroups+`, "Stop": `+echoGroups+`}}`),
		checktest.InSettings("ten minutes", timeoutOf("600")),
		checktest.InSettings("for ever", timeoutOf("1e999")),
		checktest.InSettings("an hour", timeoutOf("3600")),
	})
}

func TestHooksThatNeverFire(t *testing.T) {
	var cases []checktest.Case
	for _, dead := range []string{
		"MultiEdit", "[", "(?i)write", "Write(*)", "Bash(git commit:*)", "Bash(rm)|Write", `tool == "Write"`, "*.py", `Edit.*\.ts`,
		"Write:.env", "Bash.*rm", "^mcp__demo$", "Notebook", "git commit", "mcp_demo_echo", "all",
	} {
		cases = append(cases, matching("PostToolUse", dead, "hook.dead-matcher fail"))
	}
	for _, live := range []string{
		"", "*", ".*", "Edit|MultiEdit|Write", "Edit, Write", "Wri*", "rit.", "(?!Bash)^W", "^Task$", "mcp__demo__*", "mcp__my-db__query",
		"mcp__demo|Web.*", "mcp__.*__(write|edit).*", ".*delete.*", "Bash|apply_patch", "Bash(.*)", "Task(Create|Foo)", "Bash|bash", "Bash:*",
		"mcp__[a-z]{2,}__x", "^(?:Edit|MultiEdit)$",
	} {
		cases = append(cases, matching("PostToolUse", live))
	}
	checktest.Run(t, doctor, append(cases,
		matching("SessionStart", "init", "hook.dead-matcher"), matching("SessionStart", "startup|later"), matching("PreCompact", "Bash.*", "hook.dead-matcher"),
		matching("Notification", "permission", "hook.dead-matcher"), matching("SubagentStop", "theirs"),
		matching("SubagentStop", "explore", "hook.dead-matcher"),
		checktest.OnClient("9.0.0", matching("SessionStart", "wake", "hook.dead-matcher warn", "client.newer info")),
		checktest.OnClient("2.1.194", matching("PostToolUse", "mcp__my-db")),
		matching("UserPromptSubmit", "deploy", "hook.loose-matcher"), matching("Stop", ".*"),
		matching("PostToolUse", `tool == "Edit" || tool == "Write"`, "hook.loose-matcher"),
		checktest.OnClient("2.1.194", checktest.FilesOf("hyphen on an old client", []string{
			"settings.json", checktest.Hook("SubagentStop", "code-review", "echo done"), "agents/a.md", "---\nname: code-reviewer\ndescription: x\n---\n",
		}, "hook.loose-matcher")),
		conditional("SessionStart", "", "Bash(git *)", "hook.dead-if high"),
		conditional("PostToolUse", "", "Write|Bash", "hook.dead-if"),
		conditional("PostToolUse", "", "Bash(git *)|Bash(gh *)", "hook.dead-if"),
		conditional("PostToolUse", "Write", "Edit(*.env)", "hook.dead-if"),
		conditional("PostToolUse", "Edit", "Edit(*.{ts,js})", "hook.dead-if"),
		conditional("PreToolUse", "Edit|Write", "Edit(*.env)", "hook.dead-if warn"),
		conditional("PreToolUse", "Bash", "Bash(git push *)"), conditional("PostToolUse", "Edit|Write", "Edit(*.ts)"),
		handling("PreToolUse", "Bash", echoing+`"async": true`), handling("Stop", "", blocking+`"async": true, "asyncRewake": true`),
		handling("SessionStart", "", `"type": "prompt", "prompt": "Greet."`, "hook.wrong-type"), handling("Stop", "", `"type": "prompt", "prompt": "Done?"`),
		handling("PostToolUse", "", echoing+`"matcher": "Edit"`, "hook.ignored-field"), handling("Stop", "", echoing+`"description": "Mine."`),
		checktest.OnClient("2.1.100", handling("Stop", "", echoing+`"args": []`, "hook.ignored-field high")),
		checktest.OnClient("2.1.50", handling("Stop", "", `"type": "http", "url": "http://localhost/"`, "hook.malformed critical")),
		checktest.InSettings("timeout on a group", `{"hooks": {"Stop": [{"timeout": 5, "hooks": [`+echoHandler+`]}]}}`, "hook.ignored-field"),
		checktest.InSettings("all off", `{"disableAllHooks": true, "hooks": {"PreToolUse": `+echoGroups+`}}`, "hook.all-disabled critical"),
		checktest.InSettings("nothing to switch off", `{"disableAllHooks": true}`),
	))
}
