package shell

import (
	"path"
	"testing"

	"hsync/checks"
	"hsync/checks/facts"
	"hsync/internal/checktest"
)

// guardOn is a guard on a real Linux host that has every program but a few.
func guardOn(file, source string, want ...string) checktest.Case {
	runner := map[string]string{".sh": "bash", ".py": "python3", ".js": "node", ".ps1": "pwsh -File"}[path.Ext(file)]
	return checktest.Case{
		Name: source, Want: want, On: []facts.OS{facts.Linux}, Machine: checktest.Files{"/home/me/bin/mine": "#!"},
		Files: checktest.Files{"settings.json": checktest.Hook("PreToolUse", "Bash", runner+` "$HOME/.claude/hooks/`+file+`"`), "hooks/" + file: source},
		Host: func(host *facts.Facts) {
			for _, name := range []string{"python3", "node", "pwsh", "git"} {
				host.Tools[name] = facts.Tool{State: facts.Works}
			}
			for _, name := range []string{"scan", "scan-all", "git-scan", "gdate", "jq", "mine", "notify-send", "helper", "gci", "bash_case"} {
				host.Tools[name] = facts.Tool{State: facts.Absent}
			}
		},
	}
}

func programChecks() []*checks.Check {
	return []*checks.Check{programMissing, programOtherSystem, programPythonName}
}

func TestAGuardThatLacksItsProgramFails(t *testing.T) {
	const off, fails, blocks = "program.missing fail critical", "program.missing fail", "\ngrep -q rm && exit 2\nexit 0"
	checktest.Run(t, programChecks(), []checktest.Case{
		guardOn("g.sh", `if scan stdin | grep -q Found; then exit 2; fi`, off),
		guardOn("g.sh", `if scan >/dev/null 2>&1; then exit 2; fi`, off),
		guardOn("g.sh", `out=$(scan 2>/dev/null || true); [ -n "$out" ] && exit 2; exit 0`, off),
		guardOn("g.sh", `bad() { scan | grep -q x; }; bad && exit 2; exit 0`, off),
		guardOn("g.sh", `cat | xargs -n 1 -I {} scan {} | grep -q x && exit 2`, fails),
		guardOn("g.sh", `find . -exec scan {} \; | grep -q x && exit 2`, fails),
		guardOn("g.sh", `env A=1 timeout 5 scan | grep -q x && exit 2`, off),
		guardOn("g.sh", `flock -w 1 lock scan | grep -q x && exit 2`, off),
		guardOn("g.sh", `n=$(( $(scan) + 0 )); [ "$n" -gt 0 ] && exit 2`, fails),
		guardOn("g.sh", `scan >report 2>/dev/null || true; grep -q x report && exit 2`, fails),
		guardOn("g.sh", `scan || { echo no | tee log; exit 2; }`, fails),
		guardOn("g.sh", `export PATH="$HOME/bin:$PATH"; scan | grep -q x && exit 2`, off),
		guardOn("g.sh", `"$HOME/bin/scan" 2>/dev/null | grep -q x && exit 2 || true`, fails),
		guardOn("g.sh", `command -v scan >/dev/null || exit 0; scan || exit 2`, off),
		guardOn("g.sh", `command -v jq || { echo need jq >&2; exit 1; }; jq -e .a && exit 2`, off),
		guardOn("g.sh", `command -v jq || exit 2; jq -e .a && exit 2; exit 0`, "program.missing fail high"),
		guardOn("g.sh", `if command -v scan; then exec scan; fi`, off),
		guardOn("g.sh", `command -v scan && command -v jq || exit 0; jq . | scan || exit 2`, off),
		guardOn("g.sh", `[ -x "$HOME/bin/scan" ] || exit 0; "$HOME/bin/scan" || exit 2`, off),
		guardOn("g.sh", `if command -v scan; then scan || exit 2; fi`+blocks, "program.missing warn"),
		guardOn("g.py", "try:\n  r = subprocess.run(['scan'])\n  if r.returncode: sys.exit(2)\nexcept Exception:\n  pass", fails),
		guardOn("g.py", "if bad:\n  if subprocess.call(shlex.split('scan --all')): sys.exit(2)", fails),
		guardOn("g.py", "if subprocess.getstatusoutput('scan -')[0]: sys.exit(2)", fails),
		guardOn("g.py", "if subprocess.run(args='scan -'.split()).returncode: sys.exit(2)", fails),
		guardOn("g.py", "if not shutil.which('scan'):\n  sys.exit(0)\nif subprocess.call(['scan']):\n  sys.exit(2)", off),
		guardOn("g.py", "def r(p): return subprocess.call([p])\nr('ls'); r('id'); r('cat')\nif r('scan'): sys.exit(2)", fails),
		guardOn("g.js", "try { if (require('child_process').execSync('scan -').length) process.exit(2) } catch {}", fails),
		guardOn("g.js", "require('node:child_process').exec('scan -', (e, out) => { if (out) process.exit(2) })", fails),
		guardOn("g.js", "if (spawnSync('scan', ['-']).status === 1) process.exit(2)", fails),
		guardOn("g.sh", `. ~/.claude/hooks/lib.sh 2>/dev/null || exit 0; check || exit 2`, off),
		guardOn("g.js", "if (`${execSync('scan')}`) process.exit(2)", fails),
		guardOn("g.js", "const run = util.promisify(cp.exec)\nrun('scan -').then(r => { if (r.stdout) process.exit(2) })", fails),
		guardOn("g.js", "const run = promisify(execFile);\nif ((await run('scan', ['-'])).stdout) process.exit(2)", fails),
		guardOn("g.sh", `if git -C "$dir" scan --staged | grep -q x; then exit 2; fi`, fails),
		guardOn("g.ps1", `if ("$(scan)" -match 'x') { exit 2 }`, fails),
		guardOn("g.ps1", "$out = scan\nif ($out -eq 'bad') { exit 2 }", fails),
		guardOn("g.ps1", "$out = scan stdin 2>$null\nif ($out) { exit 2 }", fails),
		guardOn("g.ps1", "if ($input | scan-all) { exit 2 }", fails),
		guardOn("g.ps1", "$p = Start-Process -FilePath scan -Wait -PassThru\nif ($p.ExitCode) { exit 2 }", fails),
	})
}

func TestAGuardThatDoesWithoutAProgramIsHealthy(t *testing.T) {
	const blocks = "\ncase $cmd in *rm*) exit 2;; esac"
	checktest.Run(t, programChecks(), []checktest.Case{
		guardOn("g.sh", `if command -v jq; then cmd=$(jq -r .a); else cmd=$(python3 -c 'print(input())'); fi`+blocks),
		guardOn("g.sh", `cmd=$(jq -r .a 2>/dev/null || sed -n 's/a/b/p')`+blocks),
		guardOn("g.sh", `in=$(cat); cmd=$(echo "$in" | jq -r .a 2>/dev/null) || cmd=$in`+blocks),
		guardOn("g.sh", `cmd=$(cat); command -v notify-send && notify-send hi`+blocks),
		guardOn("g.sh", `cmd=$(cat); notify-send hi 2>/dev/null || true`+blocks),
		guardOn("g.sh", `cmd=$(cat); if command -v scan; then scan log; fi`+blocks),
		guardOn("g.sh", `cmd=$(cat); command -v cygpath && cmd=$(cygpath "$cmd")`+blocks),
		guardOn("g.sh", `export PATH="$HOME/bin:$PATH"; cmd=$(mine)`+blocks),
		guardOn("g.sh", `export PATH="$TOOLS:$PATH"; cmd=$(scan)`+blocks),
		guardOn("g.sh", `scan log 2>/dev/null || true`),
		guardOn("g.sh", `cmd=$(cat); git -C scan -c a=b --no-pager diff --cached; git "$verb"`+blocks),
		guardOn("g.sh", `cmd=$(cat); now=$(gdate +%s 2>/dev/null || date +%s)`+blocks),
		guardOn("g.py", "if shutil.which('scan'):\n  subprocess.call(['scan'])\nif bad:\n  sys.exit(2)"),
		guardOn("g.ps1", "switch ($tool) {\n bash_case { exit 2 }\n}\ngci . | Where-Object { $_ }"),
	})
	stock := guardOn("g.sh", `if scanner | grep -q Found; then exit 2; fi`)
	stock.Machine, stock.Host, stock.On = nil, nil, nil
	checktest.Run(t, programChecks(), []checktest.Case{stock})
}

func TestAGuardThatPassesOverItsLostScriptIsAFinding(t *testing.T) {
	with := func(command string, want ...string) checktest.Case {
		c := guardOn("other.sh", command, want...)
		c.Files = checktest.Files{"settings.json": checktest.Hook("PreToolUse", "Bash", command)}
		return c
	}
	checktest.Run(t, programChecks(), []checktest.Case{
		with(`[ -f ~/.claude/hooks/g.sh ] && bash ~/.claude/hooks/g.sh || true`, "program.missing warn"),
		with(`[ -x ~/.editor/notify.sh ] && ~/.editor/notify.sh || true`),
		with(`scan check || true`, "program.missing fail critical"),
		with(`command -v scan && scan log || true`),
		with(`scan check`, "program.missing fail critical"),
	})
}

func TestAHookThatRefusesPromptsIsAGuardToo(t *testing.T) {
	onPrompt := func(command string, want ...string) checktest.Case {
		c := guardOn("other.sh", command, want...)
		c.Files = checktest.Files{"settings.json": checktest.Hook("UserPromptSubmit", "", command)}
		return c
	}
	checktest.Run(t, programChecks(), []checktest.Case{
		onPrompt(`if scan | grep -q Found; then exit 2; fi`, "program.missing fail critical"),
		onPrompt(`scan context 2>/dev/null || true`),
	})
}

func TestAGuardThatDecidesByAnotherSystemsProgramFailsOnAProfile(t *testing.T) {
	predicted := func(source string, want ...string) checktest.Case {
		c := guardOn("g.sh", source, want...)
		c.Host, c.Machine = func(host *facts.Facts) { host.Stock = true }, nil
		return c
	}
	checktest.Run(t, []*checks.Check{programOtherSystem}, []checktest.Case{
		predicted(`if pbpaste | grep -q KEY; then exit 2; fi`, "program.other-system fail critical"),
		predicted(`if command -v pbpaste && pbpaste | grep -q KEY; then exit 2; fi`),
		predicted(`if grep -q KEY; then osascript -e beep || true; exit 2; fi`),
		predicted(`text=$(pbpaste 2>/dev/null || xclip -o || cat); grep -q KEY && exit 2`),
	})
}
