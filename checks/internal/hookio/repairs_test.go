package hookio

import (
	"encoding/json"
	"path"
	"runtime"
	"strings"
	"testing"

	"hsync/checks"
	"hsync/internal/checktest"
	"hsync/internal/jsondoc"
	"hsync/internal/lists"
)

// run starts the case's script, or else its command line, with a payload.
func run(t *testing.T, c checktest.Case, payload string) checktest.Ending {
	t.Helper()
	starts := map[string][]string{".sh": {"bash"}, ".py": {"python3"}, ".js": {"node"}, ".ps1": {"pwsh", "-NoProfile", "-File"}}
	for name, source := range c.Files {
		if start := starts[path.Ext(name)]; strings.HasPrefix(name, "a.") {
			// Wine's bash hangs when it forks, and its PowerShell needs a console.
			if runtime.GOOS == "windows" && (name == "a.ps1" || name == "a.sh" && !strings.HasPrefix(source, onlyBuiltins)) {
				t.Skip("Wine cannot run it")
			}
			return c.Start(t, "", payload, checktest.Program(t, start[0]), append(start[1:], name)...)
		}
	}
	return c.Start(t, "", payload, checktest.Program(t, "dash"), "-c", c.Command())
}

const (
	onlyBuiltins = "read -r payload\n"
	pyPayload    = "import json, sys\nd = json.load(sys.stdin)\n"
	jsPayload    = "const d = JSON.parse(require('fs').readFileSync(0, 'utf8'))\n"
	psPayload    = "$d = [Console]::In.ReadToEnd() | ConvertFrom-Json\n"
)

func writing(file string) string {
	return jsondoc.Compact(map[string]any{"tool_name": "Write", "tool_input": map[string]string{"file_path": file}}) + "\n"
}

func each(t *testing.T, cases []checktest.Case, test func(t *testing.T, before, after checktest.Case)) {
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			test(t, c, c.MustRepair(t, All))
		})
	}
}

// blocksAfterRepair requires that a guard comes to refuse one file with its reason, and treats another as before.
func blocksAfterRepair(refused string) func(t *testing.T, before, after checktest.Case) {
	return func(t *testing.T, before, after checktest.Case) {
		blocks := func(e checktest.Ending) bool {
			return e.Status == 2 && strings.Contains(e.Stderr, "Blocked") && e.Stdout == ""
		}
		if was, is := run(t, before, writing(refused)), run(t, after, writing(refused)); blocks(was) || !blocks(is) {
			t.Errorf("it gave %+v, and now %+v from %q", was, is, after.Files)
		}
		if is := run(t, after, writing(`/shop/a\b.go`)); is.Status != 0 || is.Stdout != "" {
			t.Errorf("another file gives %+v", is)
		}
	}
}

func TestARepairedGuardBlocks(t *testing.T) {
	usesJQ := func(c checktest.Case) checktest.Case {
		c.Files["settings.json"] = `{"statusLine": {"type": "command", "command": "jq .cwd"}, ` + c.Files["settings.json"][1:]
		return c
	}
	each(t, []checktest.Case{
		guard("a.sh", "[ -d . ] || { echo 'No folder' >&2; exit 1; }\nif grep -q env; then\n echo Blocked\n exit 1\nfi"),
		line("PreToolUse Write", `if grep -q env; then echo "Blocked"; exit 1; fi`),
		guard("a.sh", "p=$(cat)\nif [[ $p = *key* ]]; then echo Blocked; exit 2; fi\nif [[ $p = *env* ]]; then\n cat <<E\nBlocked\nE\n exit 2\nfi"),
		guard("a.py", pyPayload+"if 'env' in str(d):\n  sys.exit(f'Blocked: {d}')"),
		guard("a.py", pyPayload+"if 'env' in str(d):\n  print('Blocked', d)\n  print()\n  sys.exit(1)"),
		guard("a.py", pyPayload+"if 'env' in str(d):\n  raise SystemExit('Blocked')"),
		guard("a.py", pyPayload+"try:\n  if 'env' in str(d):\n    print('Blocked')\n    sys.exit(1)\nexcept KeyError:\n  pass\nexcept:\n  sys.exit(0)"),
		guard("a.py", pyPayload+"try:\n  if 'env' in str(d):\n    print('Blocked', file=sys.stderr)\n    sys.exit(2)\nexcept: pass"),
		guard("a.py", pyPayload+"if 'env' in str(d): print('Blocked'); exit(1)"),
		guard("a.js", jsPayload+"if (/env/.test(JSON.stringify(d))) throw new Error('Blocked')"),
		guard("a.js", jsPayload+"if (/env/.test(JSON.stringify(d))) {\n console.log('Blocked')\n process.exit(1)\n}"),
		guard("a.ps1", psPayload+"if ($d.tool_input.file_path -match 'env') { Write-Error 'Blocked' }"),
		guard("a.ps1", psPayload+"if ($d.tool_input.file_path -match 'env') { Write-Host \"Blocked $d\"; exit 2 }"),

		guard("a.sh", "f=$(jq -r '.tool_input.path // .tool_input.file')\ncase $f in *env) echo Blocked >&2; exit 2;; esac"),
		guard("a.sh", "p=$(cat)\nt=$(echo \"$p\" | jq -r .tool)\nf=$(jq -r '.filePath // empty' <<<\"$p\")\ncase $t$f in Write*env) echo Blocked >&2; exit 2;; esac"),
		guard("a.py", pyPayload+"if d.get('toolName') == 'Write' and 'env' in d.get('file_path', ''):\n  print('Blocked', file=sys.stderr)\n  sys.exit(2)"),
		guard("a.js", jsPayload+"if (/env/.test(d.input?.filePath)) { console.error('Blocked'); process.exit(2) }"),
		guard("a.sh", "t=$(jq -r .tool_name)\nf=$(jq -r .tool_input.file_path)\ncase $f in *env) echo Blocked >&2; exit 2;; esac"),
		usesJQ(line("PreToolUse Write", `case "$CLAUDE_FILE_PATHS" in *env) echo Blocked >&2; exit 2;; esac`)),
		usesJQ(guard("a.sh", "#!/bin/bash\nif [[ $TOOL_NAME = Write && \"$CLAUDE_TOOL_INPUT\" = *env* ]]; then echo Blocked >&2; exit 2; fi")),
	}, blocksAfterRepair("/shop/.env"))
}

func TestARepairedGuardKnowsWindowsPaths(t *testing.T) {
	const refuse = "{ echo Blocked >&2; exit 2; }"
	each(t, []checktest.Case{
		guard("a.sh", onlyBuiltins+"re='\"file_path\":\"([^\"]*)\"'\n[[ $payload =~ $re ]] || exit 0\nf=${BASH_REMATCH[1]}\ncase $f in */shop/.env | */a/b.go) "+refuse+" ;; esac"),
		guard("a.sh", "f=$(jq -r .tool_input.file_path) || exit 0\nall=(.key 'shop/.env')\nfor p in \"${all[@]}\"; do [[ \"$f\" == *\"$p\"* ]] && "+refuse+"; done\nexit 0"),
		line("PreToolUse Write", `f=$(jq -r .tool_input.file_path); if echo "$f" | grep -q 'shop/.env'; then `+refuse+"; fi"),
		guard("a.py", pyPayload+"f = d.get('tool_input', {}).get('file_path', '')\nif f.endswith('/.env') or 'a/b' in f:\n  print('Blocked', file=sys.stderr)\n  sys.exit(2)"),
		guard("a.js", jsPayload+"const f = d.tool_input?.file_path || ''\nif (f.includes('/.env')) { console.error('Blocked'); process.exit(2) }"),
		guard("a.sh", "main() {\n local f=$(jq -r .tool_input.file_path)\n if [[ $f =~ (^|/)\\.env$ ]]; then "+refuse+"; fi\n}\nmain"),
		guard("a.sh", "if [ \"$NO_JQ\" ]; then\n f=$(grep -o '\"file_path\":.*')\nelse\n f=$(jq -r .tool_input.file_path)\nfi\ncase $f in */.env) "+refuse+";; esac"),
		guard("a.py", pyPayload+"BAD = ['.git/', 'shop/.env']\nf = d['tool_input']['file_path']\nif any(p in f for p in BAD):\n  print('Blocked', file=sys.stderr)\n  sys.exit(2)"),
		guard("a.py", pyPayload+"import re\nf = d['tool_input']['file_path']\nif re.search(r'/\\.env$', f):\n  print('Blocked', file=sys.stderr)\n  sys.exit(2)"),
		guard("a.js", jsPayload+"const bad = ['shop/.env']\nconst f = d.tool_input.file_path\nif (bad.some((p) => f.includes(p))) { console.error('Blocked'); process.exit(2) }"),
		guard("a.js", jsPayload+"const f = d.tool_input.file_path\nif (/\\/\\.env$/.test(f)) { console.error('Blocked'); process.exit(2) }"),
	}, func(t *testing.T, before, after checktest.Case) {
		blocksAfterRepair(`C:\shop\.env`)(t, before, after)
		for _, file := range []string{"/shop/.env", `\\server\shop\.env`} {
			if is := run(t, after, writing(file)); is.Status != 2 {
				t.Errorf("%s gives %+v", file, is)
			}
		}
	})
}

func TestGuardsThatNeedNoSlashes(t *testing.T) {
	const path = "f=$(jq -r .tool_input.file_path)\n"
	checktest.Run(t, only(forwardSlashes), []checktest.Case{
		guard("a.sh", path+"[[ $f = */.env ]] && exit 2", "protocol.forward-slash a.sh:2 windows warn"),
		guard("a.sh", path+"[[ $f = *.env ]] && exit 2"),
		guard("a.sh", path+"[[ $f = /etc/* ]] && exit 2"),
		guard("a.sh", path+`f=${f//\\//}; [[ $f = */.env ]] && exit 2`),
		guard("a.sh", path+"[[ $PWD = */shop ]] && exit 2"),
		guard("a.py", pyPayload+"f = d['tool_input']['file_path'].replace('\\\\', '/')\nif '/.env' in f:\n  sys.exit(2)"),
		guard("a.py", pyPayload+"f = d['tool_input']['file_path']\nfor p in ['.env', '/etc/']:\n  if p in f:\n    sys.exit(2)"),
		under("PostToolUse Write", "a.sh", path+"[[ $f = */.env ]] && exit 2"),
	})
}

func TestARepairedReplyIsOneThatTheClientReads(t *testing.T) {
	const after = "PostToolUse Write"
	const advice = `Remember the "log", it's due.`
	each(t, []checktest.Case{
		line(after, `echo 'Please update the log.'`),
		under(after, "a.sh", "if grep -q go; then\n echo 'Please run gofmt.'\n echo 'Please update the log.'\nelse\n echo 'Please look.'\nfi"),
		under(after, "a.sh", "f=$(jq -r .tool_input.file_path)\ncase $f in *.go)\n echo \"Remember the log of $f\"\n cat <<E\n"+advice+"\nE\n exit 0;;\nesac\necho 'Please look.'"),
		under(after, "a.sh", "cat <<'E'\n"+advice+"\nPlease see `the log` in $HOME\\logs.\nE\nexit 0\n"),
		under(after, "a.py", pyPayload+"if d:\n  print(f'Remember the log of {d}')"),
		under(after, "a.js", jsPayload+"console.log(`Remember the log of ${d.tool_input.file_path}`)"),
		line(after, `echo "{\"additionalContext\": \"the log\"}"`),
		under(after, "a.sh", "cat <<E\n{\n \"additionalContext\": \"the log\"\n}\nE\n"),
		under(after, "a.sh", `jq -n --arg c 'the log' '{hookSpecificOutput: {additionalContext: $c}}'`),
		under(after, "a.sh", `echo '{"hookSpecificOutput": {"hookEventName": "Stop", "additionalContext": "the log"}}'`),
		under(after, "a.py", pyPayload+"print(json.dumps({'suppressOutput': True, 'additionalContext': 'the ' + 'log' if d else ''}))"),
		under(after, "a.js", "const reply = {\n  additionalContext: ['the', 'log'].join(' '),\n}\nconsole.log(JSON.stringify(reply))"),
		guard("a.py", pyPayload+`print(json.dumps({"permissionDecision": "deny", "permissionDecisionReason": "the log"}))`),
		guard("a.sh", `printf '{"permissionDecision": "block", "permissionDecisionReason": "%s"}\n' "the log"`),
	}, func(t *testing.T, before, after checktest.Case) {
		event := after.Subject("linux").Harness.Hooks[0].Event
		arrives := func(e checktest.Ending) bool {
			var reply struct{ HookSpecificOutput map[string]string }
			err := json.Unmarshal([]byte(e.Stdout), &reply)
			fields := reply.HookSpecificOutput
			return err == nil && fields["hookEventName"] == event && (strings.Contains(fields["additionalContext"], "the log") ||
				fields["permissionDecision"] == "deny" && fields["permissionDecisionReason"] == "the log")
		}
		if was, is := run(t, before, writing(`"a".go`)), run(t, after, writing(`"a".go`)); arrives(was) || !arrives(is) {
			t.Errorf("it gave %+v, and now %+v from %q", was, is, after.Files)
		}
	})
}

func TestWhatCannotBeMendedExactlyIsLeft(t *testing.T) {
	for _, c := range []checktest.Case{
		guard("a.sh", "die() { echo \"$1\" >&2; exit 1; }\n[ -f x ] || die 'No x'\ngrep -q env && die 'That is not allowed'"),
		guard("a.sh", "[ -f x ] || { echo 'Could not read the protected list' >&2; exit 1; }"),
		guard("a.sh", "if [ ! -f list ]; then echo 'No protected list' >&2; exit 1; fi"),
		guard("a.sh", "command -v jq >/dev/null 2>&1 || { echo 'Need jq to check protected files' >&2; exit 1; }"),
		guard("a.sh", "grep -q file_path || { echo 'block-secrets: no path' >&2; exit 1; }"),
		guard("a.py", pyPayload+"if not d:\n  sys.exit('Nothing to compare with the protected files')"),
		guard("a.js", jsPayload+"if (!require('fs').existsSync('list')) { console.error('No protected list'); process.exit(1) }"),
		guard("a.sh", "(if grep -q env; then echo Blocked >&2; exit 1; fi)\nif [ $? -eq 1 ]; then date >>log; fi"),
		under("PostToolUse Bash", "a.py", pyPayload+"out = d.get('tool_output')\nif out and 'error' in out.lower():\n  sys.exit(2)"),
		under("PostToolUse Bash", "a.js", jsPayload+"const out = d.tool_result\nif (out && /error/.test(out)) process.exit(2)"),
		guard("a.py", pyPayload+"import os\nf = d['tool_input']['file_path']\nif '/.env' in f or not f.startswith(os.environ['CLAUDE_PROJECT_DIR']):\n  sys.exit(2)"),
		guard("a.sh", "trap 'exit 0' EXIT\nif grep -q env; then echo Blocked >&2; exit 1; fi"),
		under("UserPromptSubmit", "a.py", pyPayload+"def main():\n  print('A workday')\n  if 'secret' not in d['prompt']:\n    return\n  sys.exit(2)\nmain()"),
		under("UserPromptSubmit", "a.sh", "echo 'A workday'\nif ! grep -q secret; then exit; fi\nexit 2"),
		guard("a.sh", `echo '{"permissionDecision": "allow"}'`),
		under("Stop", "a.sh", "echo 'Remember the log.'"),
		under("PostToolUse", "a.sh", "for f in *; do echo 'Remember the log.'; done"),
		under("PostToolUse", "a.sh", "make\necho 'Remember the log.'"),
		under("PostToolUse", "a.sh", "[ -f a ] && echo 'Remember a.'\n[ -f b ] && echo 'Remember b.'"),
		under("SessionStart", "a.py", "import json\nr = {'additionalContext': x}\nr['additionalContext'] += y\nprint(json.dumps(r))"),
		guard("a.sh", "jq -r .tool.name"),
		guard("a.py", pyPayload+"if 'tool' in d:\n  d['tool']"),
		line("PostToolUse Write", `jq -n 1 >x; sudo $CLAUDE_TOOL_INPUT`),
		line("PostToolUse Write", `jq -n 1 >x; bash -c "ls $CLAUDE_FILE_PATHS"`),
		guard("a.sh", "p=$(cat)\nf=$(echo \"$p\" | jq -r .tool_input.file_path)\n[[ $f = \"$(echo \"$p\" | jq -r .cwd)\"* ]] || exit 2\n[[ $f = */.env ]] && exit 2"),
	} {
		c.MustNotRepair(t, All)
	}
}

func TestAnExitThatSaysItGoesOnIsNoRefusal(t *testing.T) {
	checktest.Run(t, only(wrongExit), []checktest.Case{
		guard("a.sh", "if grep -q rm; then echo 'This looks dangerous, continuing anyway' >&2; exit 1; fi"),
		guard("a.sh", "if [ ! -f list ]; then echo 'No protected list, skipping' >&2; exit 1; fi"),
		guard("a.sh", "if grep -q verify; then echo 'Sorry, skipping hooks is not allowed' >&2; exit 1; fi", "protocol.wrong-exit"),
	})
}

func TestARepairedResponseIsReadByKey(t *testing.T) {
	c := under("PostToolUse Bash", "a.py", pyPayload+"out = d.get('tool_output')\nif out and out.get('stderr'):\n  sys.exit(2)")
	if is := run(t, c.MustRepair(t, All), `{"tool_response": {"stderr": "no"}}`); is.Status != 2 {
		t.Errorf("it gives %+v", is)
	}
}

func TestPowerShellTakesARepairedResponseUnlessItCallsAMethodOfText(t *testing.T) {
	const reads = psPayload + "$out = $d.tool_output\n"
	under("PostToolUse Bash", "a.ps1", reads+"if ($out -and $Out.ToLower() -match 'denied') { exit 2 }").MustNotRepair(t, []*checks.Check{unknownField})
	c := under("PostToolUse Bash", "a.ps1", reads+`if ("$out" -match 'denied') { exit 2 }`)
	if is := run(t, c.MustRepair(t, []*checks.Check{unknownField}), `{"tool_response": {"stderr": "denied"}}`); is.Status != 2 {
		t.Errorf("it gives %+v", is)
	}
}

func TestEachRuleForBashIsRepeatedForPowerShell(t *testing.T) {
	group := func(matcher string, rules ...string) string {
		handlers := lists.Map(rules, func(rule string) string { return `{"type":"command","command":"exit 2","if":"` + rule + `"}` })
		return `{"matcher":"` + matcher + `","hooks":[` + strings.Join(handlers, ",") + `]}`
	}
	in := func(groups ...string) string { return `{"hooks":{"PreToolUse":[` + strings.Join(groups, ",") + `]}}` }
	before := in(group("Bash", "Bash(git push:*)", "Bash(rm *)"), group("Bash", "Bash(sudo *)"))
	want := in(group("Bash|PowerShell", "Bash(git push:*)", "PowerShell(git push:*)", "Bash(rm *)", "PowerShell(rm *)"),
		group("Bash|PowerShell", "Bash(sudo *)", "PowerShell(sudo *)"))
	if got := checktest.InSettings("rules", before).MustRepair(t, All).Files["settings.json"]; got != want {
		t.Errorf("got %s", got)
	}
}

func TestAnExceptThatCatchesTheRefusal(t *testing.T) {
	const try = pyPayload + "try:\n  if 'env' in str(d):\n    sys.exit(2)\n"
	checktest.Run(t, only(wrongExit), []checktest.Case{
		guard("a.py", try+"except:\n  sys.exit(0)", "protocol.wrong-exit a.py:6 critical"),
		guard("a.py", try+"except Exception:\n  sys.exit(0)"),
		guard("a.py", try+"except:\n  sys.exit(2)"),
		guard("a.py", try+"except:\n  raise"),
		guard("a.py", try+"except:\n  pass\nsys.exit(2)"),
		guard("a.py", try+"except SystemExit:\n  raise\nexcept:\n  pass"),
	})
}

func TestTwoSpellingsOfAFieldBecomeOneRead(t *testing.T) {
	after := guard("a.sh", "f=$(jq -r '.file_path // .filePath // empty')\n[ \"$f\" != .env ] || { echo Blocked >&2; exit 2; }").MustRepair(t, only(unknownField))
	if !strings.Contains(after.Files["a.sh"], "'.tool_input.file_path // empty'") {
		t.Errorf("it became %s", after.Files["a.sh"])
	}
}

func TestAScriptsArgumentsMayRuleOutItsRead(t *testing.T) {
	calling := func(python string, want ...string) checktest.Case {
		c := under("Stop", "a.sh", "p=$(cat)\npython3 ~/.claude/b.py flush", want...)
		c.Name, c.Files["b.py"] = python, "import sys\n"+python
		return c
	}
	checktest.Run(t, only(stdinSpent), []checktest.Case{
		calling("if len(sys.argv) > 1:\n  flush()\nelse:\n  sys.stdin.read()\n"),
		calling("sys.stdin.read()\n", "protocol.stdin-spent"),
	})
}

func TestAFilledFileIsOneArgument(t *testing.T) {
	before := line("PostToolUse Write", `jq -n 1 >/dev/null; printf '<%s>' $CLAUDE_FILE_PATHS >&2`)
	after := before.MustRepair(t, only(inputNotStdin))
	if runtime.GOOS == "windows" {
		t.Skip("it needs a POSIX shell that forks")
	}
	checktest.Program(t, "jq")
	if was, is := run(t, before, writing("/my shop/*")), run(t, after, writing("/my shop/*")); was.Stderr != "<>" || is.Stderr != "</my shop/*>" {
		t.Errorf("it gave %+v, and now %+v", was, is)
	}
}

func TestAPlaceholderIsNoAdvice(t *testing.T) {
	checktest.Run(t, only(lostOutput), []checktest.Case{
		line("PostToolUse Write", "echo 'TODO: Run your linter here.'"),
		line("PostToolUse Write", "echo 'Run your linter now.'", "protocol.lost-output"),
	})
}
