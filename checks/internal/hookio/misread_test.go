package hookio

import (
	"slices"
	"testing"

	"hsync/checks/facts"
	"hsync/internal/checktest"
)

func TestTheClientFillsNothingIntoACommand(t *testing.T) {
	const literal = "protocol.input-not-stdin settings.json"
	given := func(argument, source string, want ...string) checktest.Case {
		c := line("PostToolUse Edit", `python3 "$HOME/.claude/a.py" `+argument, want...)
		c.Files["a.py"] = "import json, sys\n" + source
		return c
	}
	checktest.Run(t, only(inputNotStdin), []checktest.Case{
		line("PostToolUse Edit", "isort 'tool_input.file_path'", literal),
		line("PostToolUse Edit", `prettier --write "{{tool_input.file_path}}"`, literal),
		line("PostToolUse Edit", "gofmt -w {file}", literal),
		line("UserPromptSubmit", `echo "asked: {{prompt}}" >>log`, literal),
		given("{{file_path}}", "print(sys.argv)", literal),

		line("PostToolUse Edit", "jq -r .tool_input.file_path | xargs -I {file} gofmt -w {file}"),
		line("PostToolUse Edit", "docker ps --format '{{.Names}}'"),
		line("PostToolUse Edit", "grep tool_input.file_path log"),
		given("tool_input.command", "d = json.load(sys.stdin)\nkeys = sys.argv[-1].split('.')"),
		given("'{tool_name}'", "print(sys.argv[-1].format(**json.load(sys.stdin)))"),
	})
}

func TestEventsThatTakeNoSpecificOutput(t *testing.T) {
	reply := func(event string) string {
		return `{"hookSpecificOutput": {"hookEventName": "` + event + `", "additionalContext": "x"}}`
	}
	shared := under("PreCompact", "a.py", "import json, sys\nevent = json.load(sys.stdin)['hook_event_name']\nif event == 'SessionStart':\n  print(json.dumps("+reply("SessionStart")+"))")
	const handler = `[{"hooks": [{"type": "command", "command": "python3 \"$HOME/.claude/a.py\""}]}]`
	shared.Files["settings.json"] = `{"hooks": {"PreCompact": ` + handler + `, "SessionStart": ` + handler + `}}`
	checktest.Run(t, only(ignoredReply), []checktest.Case{
		line("PreCompact", "echo '"+reply("PreCompact")+"'", "protocol.ignored-reply"),
		under("SessionEnd", "a.js", "console.log(JSON.stringify("+reply("SessionEnd")+"))", "protocol.ignored-reply"),
		line("SubagentStart", "echo '"+reply("SubagentStart")+"'"),
		line("PreCompact", `echo '{"systemMessage": "x"}'`),
		shared,
	})
}

func TestLongInput(t *testing.T) {
	tests := func(options, field, test string, want ...string) checktest.Case {
		return guard("a.sh", "set "+options+"\ntext=$(jq -r .tool_input."+field+")\nif "+test+"; then exit 2; fi", want...)
	}
	const piped = `echo "$text" | grep -qE key`
	checktest.Run(t, only(longInput), []checktest.Case{
		tests("-euo pipefail", "content", piped, "protocol.long-input warn medium a.sh:3"),
		tests("-o pipefail", "new_string", `printf '%s' "${text}" | grep -i -q key`, "protocol.long-input medium"),
		tests("-euo pipefail", "command", piped, "protocol.long-input info"),

		tests("-eu", "content", piped),
		tests("-euo pipefail", "file_path", piped),
		tests("-euo pipefail", "content", `grep -q key <<<"$text"`),
		tests("-euo pipefail", "content", `echo "$text" | grep key >&2`),
	})
}

func TestVariablesAreJudgedByWhatTheHostSets(t *testing.T) {
	onHost := func(name string, set bool, command string, want ...string) checktest.Case {
		c := line("Stop", command, want...)
		c.Host = func(host *facts.Facts) { host.Variables = map[string]bool{name: set} }
		if asked := Variables(c.Subject(facts.Linux)); !slices.Contains(asked, name) {
			t.Errorf("the host is asked about %q, and not about %s", asked, name)
		}
		return c
	}
	checktest.Run(t, only(unsetVariable), []checktest.Case{
		onHost("CLAUDE_HOME", false, `bash "$CLAUDE_HOME/g.sh"`, "protocol.unset-variable warn"),
		onHost("CLAUDE_HOME", true, `bash "$CLAUDE_HOME/g.sh"`),
		onHost("MY_DOTFILES", false, `bash "$MY_DOTFILES/g.sh"`, "protocol.unset-variable warn"),
		onHost("MY_DOTFILES", true, `bash "$MY_DOTFILES/g.sh"`),
		onHost("NOTIFY_TOKEN", false, `notify "$NOTIFY_TOKEN"`),
	})
}

func TestValuesThatAReplyCannotHave(t *testing.T) {
	replacing := func(matcher, value string, want ...string) checktest.Case {
		return under("PostToolUse "+matcher, "a.js", "console.log(JSON.stringify({hookSpecificOutput: {hookEventName: 'PostToolUse', updatedToolOutput: "+value+"}}))", want...)
	}
	checktest.Run(t, only(ignoredReply), []checktest.Case{
		guard("a.sh", `echo '{"decision": "allow"}'`, "protocol.ignored-reply warn medium"),
		guard("a.py", "import json\nprint(json.dumps({'decision': 'ask', 'reason': 'x'}))", "protocol.ignored-reply fail high"),
		under("Stop", "a.js", "console.log(JSON.stringify({decision: 'continue'}))", "protocol.ignored-reply warn"),
		replacing("Bash", "short(event.tool_response.stdout)", "protocol.ignored-reply warn"),

		guard("a.sh", `echo '{"decision": "approve"}'`),
		guard("a.sh", `echo '{"decision": "allow"}' >>log`),
		guard("a.py", "import json\nlog.write(json.dumps({'decision': 'allow'}))"),
		replacing("Bash", "{...event.tool_response, stdout: text}"),
		replacing("mcp__notes__read", "text"),
	})
}
