package hookio

import (
	"encoding/json"
	"strings"
	"testing"

	"hsync/checks"
	"hsync/internal/checktest"
)

func only(check *checks.Check) []*checks.Check { return []*checks.Check{check} }

func inBackground(c checktest.Case) checktest.Case {
	c.Name += " async"
	c.Files["settings.json"] = strings.Replace(c.Files["settings.json"], `"type"`, `"async": true, "type"`, 1)
	return c
}

func TestStopLoops(t *testing.T) {
	const loops, mayLoop = "protocol.stop-loop fail", "protocol.stop-loop warn"
	const block, payload = `{"decision": "block", "reason": "More."}`, "import json, sys\nd = json.load(sys.stdin)\n"
	checktest.Run(t, only(stopLoop), []checktest.Case{
		line("Stop", "echo More. >&2; exit 2", loops),
		line("Stop", `echo '{"hookSpecificOutput": {"hookEventName": "Stop", "additionalContext": "More."}}'`, loops),
		under("SubagentStop", "a.sh", "command -v jq >/dev/null || exit 0\ncat <<E\n"+block+"\nE", loops),
		under("Stop", "a.sh", "active=$(jq .stop_hook_active)\nexit 2", mayLoop),
		under("Stop", "a.py", "import sys\ndef main():\n  try:\n    x = 1\n  except Exception:\n    sys.exit(0)\n  return 2\nif __name__ == '__main__':\n  sys.exit(main())", loops),
		under("Stop", "a.py", payload+"reply = "+block+"\nprint(json.dumps(reply))\nsys.exit(0)", loops),
		under("Stop", "a.js", "process.stdin.on('end', () => {\n  console.log(JSON.stringify("+block+"))\n})", loops),
		under("Stop", "a.ps1", "@{decision = 'block'; reason = 'More.'} | ConvertTo-Json | Write-Output", loops),
		under("Stop", "a.ps1", "[Console]::Error.WriteLine('More.')\nexit 2", loops),
		under("Stop", "a.py", payload+"if d.get('stop_hook_active') == 'true':\n  sys.exit(0)\nsys.exit(2)", mayLoop+" a.py:3"),
		under("Stop", "a.sh", "on=$(jq -r .stop_hook_active)\n[ \"$on\" = True ] && exit 0\nexit 2", mayLoop+" a.sh:2"),
		under("Stop", "a.sh", `[ -z "$(git status --porcelain)" ] || exit 2`, mayLoop),

		under("Stop", "a.sh", "on=$(jq -r .stop_hook_active)\n[ \"$on\" = true ] && exit 0\nexit 2"),
		under("Stop", "a.py", payload+"def check():\n  if d.get('stop_hook_active'):\n    sys.exit(0)\ncheck()\nsys.exit(2)"),
		under("Stop", "a.py", payload+"def main():\n  if d['stop_hook_active']:\n    return\n  print(json.dumps("+block+"))\nmain()"),
		under("Stop", "a.py", payload+"reply = "+block+"\nif d['stop_hook_active']:\n  reply = {}\nprint(json.dumps(reply))"),
		under("Stop", "a.py", payload+"for problem in read(d['transcript_path']):\n  sys.exit(2)"),
		under("Stop", "a.js", "const d = read()\nd.stop_hook_active || process.exit(2)"),
		under("Stop", "a.sh", "[ -f /tmp/asked ] && exit 0\ntouch /tmp/asked\nexit 2"),
		under("Stop", "a.sh", "npm test >&2 || exit 2"),
		line("Stop", "sh -c 'exit 2' || true"),
		under("Stop", "a.sh", "if python3 -c ''; then exec python3 -c 'x = 1'; fi\nexit 2"),
		under("Stop", "a.sh", "command -v jq || { echo 'No jq.' >&2; exit 2; }"),
		line("PreToolUse", "exit 2"),
		inBackground(line("Stop", "exit 2")),
	})
}

func TestRecursion(t *testing.T) {
	const again, perhaps = "protocol.recursion fail", "protocol.recursion warn"
	checktest.Run(t, only(startsClient), []checktest.Case{
		line("SessionStart", "claude -p hello", again),
		line("SessionEnd", "claude 'Sum it up.'", again),
		under("Stop", "a.sh", "unset CLAUDECODE\nnohup claude --print hello &", again),
		under("SessionEnd", "a.py", "import subprocess\nsubprocess.run(['claude', '-p', 'hello'])", again),
		under("UserPromptSubmit", "a.js", "require('child_process').spawnSync('claude', ['-p', 'hello'])", again),
		under("Stop", "a.ps1", "claude -p hello", again),
		under("Stop", "a.sh", "jq -e .stop_hook_active && exit 0\nclaude -p hello", perhaps),
		under("Stop", "a.sh", "[ -n \"$INSIDE\" ] && exit 0\nINSIDE=1\nclaude -p hello", perhaps),

		under("Stop", "a.sh", "[ -n \"$INSIDE\" ] && exit 0\nexport INSIDE=1\nclaude -p hello"),
		under("Stop", "a.py", "import os, subprocess\nif not os.getenv('INSIDE'):\n  subprocess.run(['claude', '-p', 'x'], env={**os.environ, 'INSIDE': '1'})"),
		under("Stop", "a.sh", "[ -e /tmp/busy ] && exit 0\ntouch /tmp/busy\nclaude -p hello"),
		under("UserPromptSubmit", "a.sh", "grep -q translate && claude -p hello"),
		line("Stop", `claude -p --settings '{"disableAllHooks":true}' hello`),
		line("Stop", "claude --bare -p hello"),
		line("SessionStart", "claude --version"),
		line("SessionStart compact", "claude -p hello"),
		line("PreCompact", "claude -p hello"),
	})
}

func TestTerminal(t *testing.T) {
	const asks, unheard = "protocol.no-terminal fail", "protocol.no-terminal warn"
	checktest.Run(t, only(noTerminal), []checktest.Case{
		guard("a.sh", "if grep -q env; then read -r answer </dev/tty; fi", asks),
		guard("a.sh", "read -rp 'Sure? ' answer", asks),
		guard("a.py", "answer = input('Sure? ')", asks),
		guard("a.py", "answer = open('/dev/tty').readline()", asks),
		guard("a.ps1", "$answer = Read-Host 'Sure?'", asks),
		line("PostToolUse", "docker exec -it web make lint", asks),
		line("Stop", `printf '\a' >/dev/tty 2>/dev/null || true`, unheard),
		line("Notification", `printf '\033]9;Waiting\007'`, unheard),
		line("Stop", "tput bel", unheard),
		under("Stop", "a.js", "require('fs').writeFileSync('/dev/tty', 'x')", unheard),
		under("Stop", "a.py", "print('\\a')", unheard),

		guard("a.sh", "read -r payload"),
		guard("a.py", "payload = input()"),
		guard("a.sh", "if [ -t 0 ]; then read -p 'File? ' file; fi"),
		line("Stop", `printf '\a' >/dev/tty || notify-send done`),
		line("Stop", `printf '\a' >"/dev/$(ps -o tty= -p $PPID)"`),
		line("Stop", `echo '{"terminalSequence": "\u0007"}'`),
		line("PostToolUse", "docker exec -i web make lint"),
	})
}

func TestLostOutput(t *testing.T) {
	const lost = "protocol.lost-output warn"
	checktest.Run(t, only(lostOutput), []checktest.Case{
		line("PostToolUse Edit", "echo 'Now update the work log.'", lost),
		line("PreToolUse Edit", "cat plan.md | head -30; cat notes.md", lost),
		line("PreToolUse Edit", "cat plan.md 2>/dev/null | head -30 || true", lost),
		under("PostToolUse", "a.py", "import subprocess\nif subprocess.call(['make']):\n  print('Remember to mend the build.')", lost),
		under("SubagentStart", "a.js", "console.log('This checkout is production.')", lost),
		under("PreToolUse", "a.ps1", "Write-Output 'Please use pnpm.'", lost),
		inBackground(line("UserPromptSubmit", "echo 'This checkout is production.'", lost)),
		inBackground(line("SessionStart", "git status --short", lost)),

		line("SessionStart", "echo 'Now update the work log.'"),
		line("Stop", "echo done"),
		line("PostToolUse", "echo 'Remember the log.' >>notes"),
		line("PostToolUse", "make; echo 'That was the build.'"),
		line("PreToolUse", "echo 'Do not edit that.'; exit 2"),
		inBackground(line("SessionStart", "git fetch; echo 'Fetched the remote.'")),
		inBackground(line("SessionStart", `echo '{"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": "Be sure."}}'`)),
	})
}

func TestStatusLineExits(t *testing.T) {
	const hidden, atTimes = "protocol.status-line-exit fail", "protocol.status-line-exit warn"
	shown := func(command, source string, want ...string) checktest.Case {
		quoted, _ := json.Marshal(command)
		return checktest.FilesOf(command+source, []string{"settings.json", `{"statusLine": {"type": "command", "command": ` + string(quoted) + `}}`, "line", source}, want...)
	}
	const bash = "bash ~/.claude/line"
	checktest.Run(t, only(statusLineFails), []checktest.Case{
		shown(`printf x; [ -n "$A" ] && printf y`, "", atTimes),
		shown(bash, "main() {\n printf x\n if true; then (( n > 1 )) && echo y; fi\n}\nmain", atTimes+" line:3"),
		shown(bash, "set -eu\nbranch=$(git branch --show-current 2>/dev/null)\necho $branch", atTimes+" line:2"),
		shown("printf x; git branch --show-current 2>/dev/null", "", atTimes),
		shown(bash, "echo x\nexit 1", hidden),
		shown("python3 ~/.claude/line", "import sys\nprint('x')\nsys.exit(1)", hidden),

		shown(bash, "printf x\n[ -n \"$A\" ] && printf y\nexit 0"),
		shown(bash, "printf x\n[ -n \"$A\" ] && printf y || true"),
		shown(bash, "printf x\nif [ -n \"$A\" ]; then printf y; fi"),
		shown(bash, "A=1\nprintf x\n[ -n \"$A\" ] && printf y"),
		shown(bash, `[ -n "$A" ] && printf y`),
		shown(bash+" || true", "printf x\n[ -n \"$A\" ] && printf y"),
		shown(bash, "set -eu\nbranch=$(git branch --show-current 2>/dev/null || true)\necho $branch"),
	})
}

func TestUnsetVariables(t *testing.T) {
	const empty, mayBeEmpty = "protocol.unset-variable fail", "protocol.unset-variable warn"
	plugin := func(command, source string, want ...string) checktest.Case {
		return checktest.FilesOf(command+source, []string{
			"skills/p/.claude-plugin/plugin.json", `{"name": "p"}`, "skills/p/hooks/hooks.json", checktest.Hook("Stop", "", command), "skills/p/a.sh", source,
		}, want...)
	}
	skill := func(command string, want ...string) checktest.Case {
		front := "---\nhooks:\n  Stop:\n  - hooks:\n    - type: command\n      command: " + command + "\n---\n"
		return checktest.FilesOf(command, []string{"skills/s/SKILL.md", front, "skills/s/a.sh", "true"}, want...)
	}
	const own = `"${CLAUDE_PLUGIN_ROOT}/a.sh"`
	checktest.Run(t, only(unsetVariable), []checktest.Case{
		plugin(`bash "$CODEX_PLUGIN_ROOT/a.sh"`, "true", empty),
		plugin(`bash "${NOTES_BASE}/a.sh"`, "true", empty),
		plugin(`bash "$CLAUDE_PROJECT_DIR/a.sh"`, "true", empty),
		plugin("bash "+own, `cat "$CLAUDE_PLUGIN_DIR/notes.md"`, empty+" skills/p/a.sh:1"),
		plugin("python3 "+own, "import os\nroot = os.environ['PLUGIN_ROOT']", empty),
		skill(`bash "${CLAUDE_SKILL_DIR}/a.sh"`, empty),
		line("Stop", `bash "$CLAUDE_HOME/g.sh"`, mayBeEmpty),
		checktest.InSettings("status line", `{"statusLine": {"type": "command", "command": "echo $CLAUDE_SESSION_ID $CLAUDE_PROJECT_DIR"}}`, mayBeEmpty),
		line("Stop", `cd "$CLAUDE_PROJECT_ROOT" && make`, mayBeEmpty),
		line("Stop", `echo "$CLAUDE_MODEL" >>log`, mayBeEmpty),
		line("PostToolUse", `echo A=1 >>"$CLAUDE_ENV_FILE"`, mayBeEmpty),

		plugin("bash "+own, `PLUGIN_ROOT=$(dirname "$0"); cat "$PLUGIN_ROOT/notes.md" "$CLAUDE_PLUGIN_DATA/x"`),
		plugin(`bash "${CLAUDE_PLUGIN_ROOT:-$PLUGIN_ROOT}/a.sh"`, "true"),
		plugin("python3 "+own, "import os\nroot = os.environ.get('PLUGIN_ROOT') or here"),
		skill("bash " + own),
		skill(`f="$CLAUDE_SKILL_DIR/a.sh"; [ -f "$f" ] || f=~/.claude/skills/s/a.sh; bash "$f"`),
		plugin(`bash "$HOME/a.sh"`, "true"),
		line("Stop", `bash "$MY_DOTFILES/g.sh"`),
		line("Stop", `[ -n "$CLAUDE_QUIET" ] || say done`),
		line("SessionStart", `echo A=1 >>"$CLAUDE_ENV_FILE"`),
	})
}
