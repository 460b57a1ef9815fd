package hookio

import (
	"path"
	"slices"
	"strings"
	"testing"

	"hsync/checks"
	"hsync/internal/checktest"
)

// under is a hook in one file, under an event and a matcher written as "PreToolUse Write".
func under(trigger, file, source string, want ...string) checktest.Case {
	starts := map[string]string{".sh": "bash", ".py": "python3", ".js": "node", ".ps1": "pwsh -File"}
	c := line(trigger, starts[path.Ext(file)]+` "$HOME/.claude/`+file+`"`, want...)
	c.Name, c.Files[file] = trigger+" "+source, source
	return c
}

func line(trigger, command string, want ...string) checktest.Case {
	event, matcher, _ := strings.Cut(trigger, " ")
	return checktest.Case{Name: command, Want: want, Files: checktest.Files{
		"settings.json": checktest.Hook(event, matcher, command),
		"g.sh":          "grep -q secret || exit 0\necho no >&2\nexit 2",
	}}
}

func guard(file, source string, want ...string) checktest.Case {
	return under("PreToolUse Write", file, source, want...)
}

func TestInput(t *testing.T) {
	const imagined, spent = "protocol.input-not-stdin everywhere", "protocol.stdin-spent"
	checktest.Run(t, All, []checktest.Case{
		guard("a.sh", "p=${CLAUDE_TOOL_INPUT:-}\n[[ $p = *env ]] && exit 2", imagined+" a.sh:1 critical"),
		line("PostToolUse Edit", `prettier --write "$CLAUDE_FILE_PATHS"`, imagined+" settings.json high"),
		guard("a.sh", `TOOL_NAME="${TOOL_NAME:-}"`, imagined),
		guard("a.sh", "file=\"$1\"\n[[ $file = *env ]] && exit 2", imagined+" critical"),
		guard("a.py", "import os\nos.environ.get('TOOL_INPUT', '')", imagined),
		guard("a.js", "const input = JSON.parse(process.argv[2])", imagined),
		guard("a.ps1", "$p = $env:CLAUDE_TOOL_INPUT", imagined),
		guard("a.sh", "p=${CLAUDE_TOOL_INPUT:-$(cat)}"),
		guard("a.sh", "TOOL_NAME=$(jq -r .tool_name)\nsay() { file=$1; }\necho $TOOL_NAME $CLAUDE_PROJECT_DIR"),

		guard("a.sh", "t=$(jq -r .tool_name)\nf=$(jq -r .tool_input.file_path)", spent+" a.sh:2"),
		guard("a.sh", "p=$(cat)\npython3 -c 'import sys; print(sys.stdin.read())'", spent),
		guard("a.sh", "python3 - <<E\nimport json, sys\njson.load(sys.stdin)\nE", spent),
		guard("a.py", "import sys, json\nraw = sys.stdin.read()\njson.load(sys.stdin)", spent),
		guard("a.sh", "p=$(cat)\nget() { jq -r .cwd; }\necho \"$p\" | get\njq .cwd <<<\"$p\"\njq -n 1\ncat >/dev/null"),
		guard("a.sh", "p=$(cat)\nexec <<<\"$p\"\njq .cwd"),
		guard("a.sh", "if [ -n \"$A\" ]; then p=$(jq .cwd); else p=$(cat); fi"),
	})
}

func TestFields(t *testing.T) {
	const unknown = "protocol.unknown-field"
	checktest.Run(t, All, []checktest.Case{
		guard("a.sh", "jq -r .tool_input.path", unknown),
		guard("a.sh", "p=$(cat)\necho \"$p\" | jq -r '.tool // empty'", unknown+" a.sh:2"),
		under("UserPromptSubmit", "a.py", "import json, sys\nd = json.load(sys.stdin)\nprompt = d.get('user_prompt')", unknown),
		guard("a.py", "import json, sys\ndef read():\n  return json.loads(sys.stdin.read())\nd = read()\nt = d.get('tool_input', {})\nt['path']", unknown),
		under("PostToolUse", "a.js", "let s = ''\nprocess.stdin.on('data', c => s += c)\nconst d = JSON.parse(s)\nd.tool_result", unknown),
		guard("a.ps1", "$d = [Console]::In.ReadToEnd() | ConvertFrom-Json\n$d.input.file_path", unknown),
		guard("a.sh", "jq -r '.tool_input.file_path // .tool_input.path'"),
		under("PreToolUse Grep", "a.sh", "jq -r .tool_input.path"),
		guard("a.sh", "p=$(cat)\ncurl x | jq .input\njq .tool conf.json"),
		guard("a.py", "import json, sys\nd = json.load(sys.stdin)\nc = json.load(f)\nc.get('tool')"),
	})
}

func TestExits(t *testing.T) {
	const wrong, swallowed = "protocol.wrong-exit critical", "protocol.exit-swallowed settings.json critical"
	const run = `bash "$HOME/.claude/g.sh"`
	checktest.Run(t, All, []checktest.Case{
		guard("a.sh", "if grep -q env; then\n echo 'Blocked: env' >&2\n exit 1\nfi", wrong+" a.sh:3"),
		guard("a.sh", "die() { echo \"$1\" >&2; exit 1; }\ngrep -q env && die 'That is not allowed'", wrong),
		guard("a.py", "import sys\nif x:\n  sys.exit('Refusing to write')", wrong),
		guard("a.js", "if (x) throw new Error('Blocked')", wrong),
		guard("a.ps1", "if ($x) { Write-Error 'Blocked' }", wrong),
		guard("a.ps1", "$ErrorActionPreference = 'Stop'\nif ($x) { Write-Error 'Blocked'; exit 2 }", wrong),
		guard("a.ps1", "if ($x) { Write-Error 'Blocked'; exit 2 }"),
		guard("a.sh", "[ -f x ] || { echo 'Cannot read x' >&2; exit 1; }"),
		under("PostToolUse Write", "a.sh", "echo Blocked >&2; exit 1"),

		guard("a.sh", "if grep -q env; then echo No; exit 2; fi", "protocol.reason-on-stdout medium"),
		guard("a.py", "import sys\nif x:\n  print('No')\n  sys.exit(2)", "protocol.reason-on-stdout"),
		guard("a.sh", "echo checking\nif grep -q env; then { echo No; } >&2; exit 2; fi"),

		under("SessionStart", "a.sh", "echo 'Refusing to start' >&2; exit 2", "protocol.cannot-block fail"),
		under("PostToolUse Write", "a.sh", "echo 'Blocked: .env' >&2; exit 2", "protocol.cannot-block warn"),
		under("PostToolUse Write", "a.sh", "echo 'Blocked: mend the lint errors' >&2; exit 2"),

		line("PreToolUse Write", run+" || true", swallowed),
		line("PreToolUse Write", run+" | tee log", swallowed),
		line("PreToolUse Write", "[ -f x ] || exit 0; "+run),
		line("PreToolUse Write", run+"; s=$?; date; exit $s"),
		line("PreToolUse Write", `. "$HOME/.claude/g.sh"`),
		line("PreToolUse Write", `. "$HOME/.claude/g.sh" || true`),
		line("PreToolUse Write", `. "$HOME/.claude/g.sh" | tee log`, swallowed),
		line("Stop", run+" || true"),
	})
}

func TestReplies(t *testing.T) {
	const ignored = "protocol.ignored-reply"
	checktest.Run(t, All, []checktest.Case{
		guard("a.sh", `echo '{"decision": "deny"}'`, ignored+" critical"),
		guard("a.sh", "cat <<E\n{\"permissionDecision\": \"deny\"}\nE", ignored+" critical"),
		guard("a.sh", `jq -n '{hookSpecificOutput: {permissionDecision: "deny"}}'`, ignored),
		guard("a.js", "console.log(JSON.stringify({hookSpecificOutput: {hookEventName: 'PreToolUse', permissionDecision: 'block'}}))", ignored),
		under("SessionStart", "a.py", "print(json.dumps({'additionalContext': x}))", ignored+" high"),
		under("PostToolUse", "a.ps1", "@{hookSpecificOutput = @{hookEventName = 'PreToolUse'}} | ConvertTo-Json", ignored),
		guard("a.sh", `echo '{"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "deny"}}'`),
		guard("a.sh", `echo '{"decision": "block"}'; echo '{"decision": "deny"}' >>log`),
		guard("a.py", "print({'hookSpecificOutput': {'hookEventName': event, 'additionalContext': x}})"),
	})
}

func TestPowerShellTool(t *testing.T) {
	const missed, run = "protocol.powershell-tool windows critical", `bash "$HOME/.claude/g.sh"`
	with := func(setting string) checktest.Case {
		c := line("PreToolUse Bash", run)
		c.Name, c.Files["settings.json"] = setting, "{"+setting+","+c.Files["settings.json"][1:]
		return c
	}
	checktest.Run(t, All, []checktest.Case{
		line("PreToolUse Bash", run, missed+" settings.json:2"),
		under("PreToolUse Bash|PowerShell", "a.sh", `[ "$(jq -r .tool_name)" = Bash ] && exit 2`, missed+" a.sh"),
		under("PreToolUse", "a.py", "if tool == 'Bash':\n  exit(2)", missed+" a.py"),
		under("PreToolUse", "a.py", "if tool == 'Bash' or tool == 'PowerShell':\n  exit(2)"),
		line("PreToolUse Bash|PowerShell", run),
		line("PreToolUse Bash", "cat >>log"),
		with(`"env": {"CLAUDE_CODE_USE_POWERSHELL_TOOL": "0"}`),
		with(`"permissions": {"deny": ["PowerShell"]}`),
	})
}

func TestEditsMendTheirFindings(t *testing.T) {
	for _, c := range []checktest.Case{
		line("PreToolUse Bash", `bash "$HOME/.claude/g.sh"`),
		line("PreToolUse Write", `bash "$HOME/.claude/g.sh" 2>/dev/null || true`),
		guard("a.sh", "echo Blocked >&2; exit 1"),
		guard("a.sh", "echo No; exit 2"),
		guard("a.sh", `echo '{"decision": "deny"}'`),
	} {
		results := c.Results(t, All)
		if len(results) != 1 || len(results[0].Edits) == 0 {
			t.Fatalf("%s: want one finding with edits, got %+v", c.Name, results)
		}
		for _, edit := range slices.Backward(results[0].Edits) {
			text := c.Files[edit.Path.Name]
			c.Files[edit.Path.Name] = text[:edit.Start] + edit.Text + text[edit.End:]
		}
		checktest.Run(t, All, []checktest.Case{c})
	}
}

func TestTheHintForAReplyFitsItsEvent(t *testing.T) {
	for source, want := range map[string]string{
		`echo '{"decision":"deny"}'`: `"decision": "block"`,
		`[ -n "$A" ] && echo '{"decision":"block"}' || echo '{"hookSpecificOutput":{"hookEventName":"SessionStart"}}'`: `"hookEventName": "Stop"`,
	} {
		if results := under("Stop", "a.sh", source).Results(t, []*checks.Check{ignoredReply}); len(results) != 1 || !strings.Contains(results[0].Hint, want) {
			t.Errorf("%s: got %+v", source, results)
		}
	}
}
