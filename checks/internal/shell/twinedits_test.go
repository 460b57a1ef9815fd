package shell

import (
	"os"
	"slices"
	"strings"
	"testing"

	"hsync/checks"
	"hsync/internal/checktest"
)

// gitBash has the programs with which a dispatcher takes Linux for Windows. Its PowerShell is the real one, behind the
// refusal that only Windows' has.
func gitBash(t *testing.T) files {
	return files{
		"uname":   "#!/bin/sh\necho MINGW64_NT-10.0\n",
		"cygpath": "#!/bin/sh\necho \"$2\"\n",
		"powershell": "#!/bin/sh\ncase $* in *Bypass*) ;; *) echo 'running scripts is disabled on this system' >&2; exit 1;; esac\n" +
			"export PATH='" + os.Getenv("PATH") + "' POWERSHELL_TELEMETRY_OPTOUT=1 POWERSHELL_UPDATECHECK=Off\n" +
			"exec '" + checktest.Program(t, "pwsh") + "' -NoProfile \"$@\"\n",
	}
}

// dispatched is a guard that has a twin, or one that lacks it. Each says who ran.
func dispatched(dispatcher string, hasTwin bool) checktest.Case {
	tree := files{"run.sh": dispatcher, "guard.sh": "#!/bin/sh\ngrep -q env && echo shell >&2 && exit 2\nexit 0\n"}
	if hasTwin {
		tree["guard.ps1"] = "if ([Console]::In.ReadToEnd() -match 'env') { [Console]::Error.WriteLine('twin'); exit 2 }"
	}
	return hook(dispatcher, `bash "$HOME/.claude/hooks/run.sh" guard`, tree)
}

func TestADispatcherKeepsExitTwoAndFallsBack(t *testing.T) {
	const here = "here=\"$(cd \"$(dirname \"$0\")\" && pwd)\"\n"
	windows := gitBash(t)
	for _, dispatcher := range []string{
		here + "case $(uname) in\n  Darwin | Linux) exec bash \"$here/$1.sh\" ;;\n  *) exec powershell -Command \". '$(cygpath -w \"$here/$1.ps1\")'\" ;;\nesac\n",
		here + "name=$1\nshift\nif [[ $(uname) == MINGW* ]]; then\n  twin=$(cygpath -w \"$here/${name}.ps1\")\n  powershell -c \"& '${twin}'\"\nelse\n  bash \"$here/$name.sh\" \"$@\"\nfi\n",
		here + "input=$(cat)\nif [[ $(uname) == MINGW* ]]; then\n  echo \"$input\" | powershell -File \"$here/$1.ps1\"\nelse\n  echo \"$input\" | bash \"$here/$1.sh\"\nfi\n",
		here + "input=$(cat)\nif [[ $(uname) == MINGW* ]]; then\n  powershell -File \"$here/$1.ps1\" <<<\"$input\"\nelse\n  bash \"$here/$1.sh\" <<<\"$input\"\nfi\n",
		"[[ $(uname) == MINGW* ]] && exec powershell -File \"$(dirname \"$0\")/$1.ps1\"\nexec \"$(dirname \"$0\")/$1.sh\"\n",
		here + "if [[ $(uname) == MINGW* ]]; then\n  [ -f \"$here/$1.ps1\" ] || exit 0\n  ps=powershell\n  exec \"$ps\" -File \"$here/$1.ps1\"\nfi\nexec bash \"$here/$1.sh\"\n",
	} {
		t.Run(dispatcher, func(t *testing.T) {
			t.Parallel()
			// One dispatcher serves both, so it gets the repairs of both.
			mended := repaired(t, dispatched(repaired(t, dispatched(dispatcher, true)).Files["hooks/run.sh"], false)).Files["hooks/run.sh"]
			for want, hasTwin := range map[string]bool{"twin\n": true, "shell\n": false} {
				if exit, _ := dispatched(dispatcher, hasTwin).StartFirst(t, windows, ".env"); exit == 2 {
					t.Error("it blocks before the repair")
				}
				if exit, output := dispatched(mended, hasTwin).StartFirst(t, windows, ".env"); exit != 2 || output != want {
					t.Errorf("it exits %d with %q, want %q:\n%s", exit, output, want, mended)
				}
			}
			if exit, output := dispatched(mended, true).StartFirst(t, files{"uname": "#!/bin/sh\necho Linux\n"}, ".env"); exit != 2 || output != "shell\n" {
				t.Errorf("on Linux it exits %d with %q", exit, output)
			}
		})
	}
}

func TestCommandFormLosesExitTwoInRealPowerShell(t *testing.T) {
	c := dispatched(`exec powershell -ExecutionPolicy Bypass -Command ". '$HOME/.claude/hooks/$1.ps1'"`, true)
	before, _ := c.StartFirst(t, gitBash(t), ".env")
	after, _ := c.MustRepair(t, windowsChecks).StartFirst(t, gitBash(t), ".env")
	if before != 1 || after != 2 {
		t.Errorf("it exits %d, and then %d", before, after)
	}
}

func TestNoFallbackThatWouldDoLessThanOtherSystems(t *testing.T) {
	const twin = "d=$(dirname \"$0\")\nif [[ $(uname) == MINGW* ]]; then\n  exec " + bypass + "-File \"$d/$1.ps1\"\nelse\n  "
	for _, rest := range []string{
		"export MODE=strict\n  exec bash \"$d/$1.sh\"\nfi",
		"bash \"$d/$1.sh\"\nfi\necho done",
		"echo \"$input\" | bash \"$d/$1.sh\"\nfi",
	} {
		results := dispatched(twin+rest, false).Results(t, []*checks.Check{twinMissing})
		if len(results) != 1 || results[0].Edits != nil {
			t.Errorf("%s: %+v", rest, results)
		}
	}
}

func TestThePolicyIsBypassedInListsOfArguments(t *testing.T) {
	const ps1 = "C:/Users/me/.claude/hooks/a.ps1"
	for want, c := range map[string]checktest.Case{
		`['-ExecutionPolicy', 'Bypass', '-File'`: hook("", "node ~/.claude/hooks/a.js", files{"a.js": "spawn('powershell', ['-File', __dirname + '/a.ps1'])"}),
		`"powershell", "-ExecutionPolicy", "Bypass", "-File"`: hook("", "py ~/.claude/hooks/a.py",
			files{"a.py": `subprocess.run(["powershell", "-File", "` + ps1 + `"])`}),
		`"Bypass"`: checktest.InSettings("", `{"hooks":{"Stop":[{"hooks":[{"type":"command","command":"powershell","args":["-File","`+ps1+`"]}]}]}}`),
	} {
		c.Files["hooks/a.ps1"] = "exit 0"
		after := c.MustRepair(t, []*checks.Check{twinPolicy})
		has := func(name string) bool { return strings.Contains(after.Files[name], want) }
		if !slices.ContainsFunc([]string{"settings.json", "hooks/a.js", "hooks/a.py"}, has) || len(after.Results(t, []*checks.Check{twinPolicy})) > 0 {
			t.Errorf("no %s in %v", want, after.Files)
		}
	}
}
