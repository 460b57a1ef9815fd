package shell

import (
	"maps"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"hsync/checks"
	"hsync/checks/facts"
	"hsync/internal/checktest"
)

const (
	storeStub = "#!/bin/sh\necho 'Python was not found; run without arguments to install from the Microsoft Store' >&2\nexit 49\n"
	// pythonGuard blocks a payload that names .env.
	pythonGuard = "import sys\nif '.env' in sys.stdin.read():\n    sys.exit(2)\n"
	guardPath   = `"$HOME/.claude/hooks/guard.py"`
)

// realPython is a program that starts Python, past any version manager.
func realPython(t *testing.T) string {
	path, err := exec.CommandContext(t.Context(), checktest.Program(t, "python3"), "-c", "import sys; print(sys.executable, end='')").Output()
	if err != nil {
		t.Fatal(err)
	}
	return "#!/bin/sh\n[ \"$1\" = -3 ] && shift\nexec '" + string(path) + "' \"$@\"\n"
}

func guardLine(command string) checktest.Case {
	return hook(command, command, files{"guard.py": "#!/usr/bin/env python3\n" + pythonGuard})
}

func guardScript(body string) checktest.Case {
	c := guardLine(runScript)
	c.Name, c.Files["hooks/a.sh"] = body, body
	return c
}

func beside(c checktest.Case, name, text string) checktest.Case {
	c.Name += " with " + name
	c.Files[name] = text
	return c
}

func inProject(settings string) checktest.Case {
	return checktest.Case{Name: settings, Files: files{}, Project: files{".claude/settings.json": settings, ".claude/hooks/guard.py": pythonGuard}}
}

// repaired requires that the repairs leave no finding, and nothing that a trace cannot follow.
func repaired(t *testing.T, c checktest.Case) checktest.Case {
	t.Helper()
	after := c.MustRepair(t, All)
	for _, system := range facts.Systems() {
		if gaps := after.Subject(system).Traces[0].Gaps(); len(gaps) > 0 {
			t.Fatalf("on %s: %+v", system, gaps)
		}
	}
	return after
}

func withoutLauncher(all files) files {
	rest := maps.Clone(all)
	maps.DeleteFunc(rest, func(name, _ string) bool { return strings.HasSuffix(name, launcherName) })
	return rest
}

func TestAGuardWorksUnderAnyNameOfPython(t *testing.T) {
	python := realPython(t)
	const decide = `case $path in *.env*) exit 2;; esac` + "\n"
	const read = `-c 'import sys; print(sys.stdin.read())'`
	for _, c := range []checktest.Case{
		guardLine("python3 " + guardPath),
		guardLine("python -u ~/.claude/hooks/guard.py"),
		guardLine("cat | A=1 python3 " + guardPath),
		guardLine("python3 -c 'print(end=\"\")' && exec python3 " + guardPath),
		guardScript("python3 -c 'print(end=\"\")' && exec python3 " + guardPath),
		guardLine("$HOME/.claude/hooks/guard.py"),
		beside(guardLine(guardPath), "hooks/guard.py", "#!/opt/homebrew/bin/python3 -u\n"+pythonGuard),
		inProject(checktest.Hook("PreToolUse", "Write", "python3 $CLAUDE_PROJECT_DIR/.claude/hooks/guard.py")),
		inProject(`{"hooks":{"PreToolUse":[{"hooks":[{"type":"command","command":"python3","args":["${CLAUDE_PROJECT_DIR}/.claude/hooks/guard.py"]}]}]}}`),
		guardScript("#!/bin/bash\nset -euo pipefail\ncd /\npath=$(cat | python3 " + read + " 2>/dev/null)\n" + decide),
		guardScript("export INPUT=$(cat)\npython3 - <<'END'\nimport os, sys\nif '.env' in os.environ['INPUT']:\n    sys.exit(2)\nEND\n"),
		guardScript("exec env A=1 python3 " + guardPath),
		guardScript("PY=python3\nexec \"$PY\" " + guardPath),
		guardScript("PY=/opt/homebrew/bin/python3\n\"$PY\" " + guardPath),
		guardScript(`"$(dirname "$0")/guard.py"`),
		beside(guardScript(". \"$HOME/.claude/hooks/lib/json.sh\"\npath=$(field)\n"+decide), "hooks/lib/json.sh", "field() { python3 "+read+"; }\n"),
		beside(guardLine(`sh "$HOME/.claude/hooks/a.sh"`), "hooks/a.sh", "#!/bin/sh\nset -eu\npath=$(python "+read+")\n"+decide),
	} {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			after := repaired(t, c)
			windows := files{"python3": storeStub, "python": storeStub, "py": python}
			if exit, _ := c.StartFirst(t, windows, ".env"); exit == 2 {
				t.Fatal("it blocks before the repair")
			}
			if exit, output := after.StartFirst(t, windows, ".env"); exit != 2 || output != "" {
				t.Errorf("it exits %d for .env: %s\n%v", exit, output, withoutLauncher(after.Files))
			}
			if exit, output := after.StartFirst(t, files{"python3": python}, "notes"); exit != 0 {
				t.Errorf("it exits %d for notes: %s\n%v", exit, output, withoutLauncher(after.Files))
			}
			if exit, output := after.StartFirst(t, files{"python3": storeStub}, "notes"); exit != 2 || !strings.Contains(output, "Install Python 3") {
				t.Errorf("with no Python it exits %d: %s\n%v", exit, output, withoutLauncher(after.Files))
			}
		})
	}
}

func TestOnlyAGuardThatNeedsPythonBlocksWithoutIt(t *testing.T) {
	python := realPython(t)
	const prints = `python3 -c 'import sys; print("mode", sys.flags.utf8_mode)'`
	shared := guardScript(prints + " || exit 0\n[ -z \"$1\" ] || exit 2")
	shared.Files["settings.json"] = `{"hooks":{"Stop":[{"hooks":[{"type":"command","command":"bash ~/.claude/hooks/a.sh"}]}],` +
		`"PreToolUse":[{"hooks":[{"type":"command","command":"bash ~/.claude/hooks/a.sh"}]}]}}`
	for _, c := range []checktest.Case{
		commandLine(prints, ""),
		inBash(prints),
		shared,
		guardLine(prints),
		guardScript("grep -q env && exit 2\n" + prints + " || true"),
		guardScript("command -v python3 >/dev/null || exit 0\n" + prints + "\npython3 " + guardPath),
		checktest.InSettings("status line", `{"statusLine":{"type":"command","command":"python3 -c 'import sys; print(\"mode\", sys.flags.utf8_mode)'"}}`),
	} {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			after := repaired(t, c)
			if _, output := after.StartFirst(t, files{"python3": storeStub, "python": python}, "notes"); output != "mode 1\n" {
				t.Errorf("it prints %q", output)
			}
			if exit, _ := after.StartFirst(t, files{"python3": storeStub}, "notes"); exit == 2 {
				t.Errorf("with no Python it blocks: %v", withoutLauncher(after.Files))
			}
		})
	}
}

func TestTheNameThatWasWrittenComesFirst(t *testing.T) {
	says := func(name string) string { return "#!/bin/sh\necho " + name + "\n" }
	for _, c := range []checktest.Case{guardLine("python " + guardPath), guardScript("python " + guardPath), guardScript("exec python " + guardPath)} {
		if _, output := repaired(t, c).StartFirst(t, files{"python3": says("python3"), "python": says("python")}, ""); output != "python\n" {
			t.Errorf("%s starts %s", c.Name, output)
		}
	}
}

func TestARealHostIsJudgedThroughTheLauncher(t *testing.T) {
	stub := facts.Stock(facts.Windows).Tool("python3")
	for _, c := range []checktest.Case{
		guardLine("python3 " + guardPath),
		guardScript("python3 -c \"" + pythonGuard + "\""),
		guardScript("exec python3 " + guardPath),
		commandLine("python3 ~/.claude/hooks/a.py", ""),
		inBash("python3 ~/.claude/hooks/a.py"),
	} {
		for _, working := range []string{"python3", "python", "py", "none"} {
			after := on(repaired(t, c), func(host *facts.Facts) {
				host.Tools["python3"], host.Tools["python"], host.Tools["py"] = stub, stub, facts.Tool{State: facts.Absent}
				host.Tools[working] = facts.Tool{State: facts.Works, Version: "3.13.0"}
			})
			after.Machine = files{}
			results := after.Results(t, All)
			if green := checks.Green(results, checks.High); green == (working == "none") || green && slices.ContainsFunc(results, func(r checks.Result) bool { return r.IsFinding() }) {
				t.Errorf("%s where %s works: %+v", c.Name, working, results)
			}
		}
	}
}

func TestWhatTheLauncherCannotMendIsLeftAlone(t *testing.T) {
	for _, c := range []checktest.Case{
		beside(guardLine("python3 "+guardPath), "hooks/"+launcherName, "# The owner's own.\n"),
		beside(guardLine(guardPath), "hooks/guard.py", "#!/opt/venv/bin/python3\nimport yaml\n"+pythonGuard),
		guardScript("bash -c 'python3 " + guardPath + "'"),
		guardScript("PY=$(command -v python3)\nexec \"$PY\" " + guardPath),
		guardScript("export PY=python3\n\"$PY\" " + guardPath),
		guardScript("for hook in \"$HOME\"/.claude/hooks/*.py; do \"$hook\"; done"),
		{Name: "server", State: `{"mcpServers":{"a":{"command":"python3","args":["-m","http.server"]}}}`, Files: files{}},
	} {
		c.MustNotRepair(t, All)
	}
}

func TestOtherInterpretersOfOneMachine(t *testing.T) {
	for want, c := range map[string]checktest.Case{
		"#!/usr/bin/env bash\necho ready":            byName("#!/opt/homebrew/bin/bash\necho ready"),
		"[sys.executable, '-V']":                     commandLine("py ~/.claude/hooks/a.sh", "import subprocess, sys\nsubprocess.run(['python3', '-V'])"),
		"python.sh\"; use_python python3\r\npython3": only(facts.Windows, inBash("python3 ~/.claude/hooks/a.py\r\n")),
	} {
		if got := c.MustRepair(t, All).Files["hooks/a.sh"]; !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAGuardThatRefusesBeforePythonIsNotWhollyLost(t *testing.T) {
	for want, c := range map[string]checktest.Case{
		"that part of the guard does not run": guardScript("grep -q rm && exit 2\npython3 " + guardPath),
		"the guard allows everything":         guardScript("python3 " + guardPath),
	} {
		if got := c.Results(t, []*checks.Check{programPythonName})[0].Message; !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAGuardWhoseFirstLineNamesAnotherHomesPythonWorks(t *testing.T) {
	python := files{"python3": realPython(t)}
	for _, path := range []string{"/Users/sam/.pyenv/shims/python3", "/Users/sam/miniconda3/bin/python", "/home/sam/.local/bin/python3.12"} {
		before := beside(guardLine(guardPath), "hooks/guard.py", "#!"+path+"\n"+pythonGuard)
		if exit, _ := before.StartFirst(t, python, ".env"); exit == 2 {
			t.Fatalf("%s blocks before the repair", path)
		}
		after := repaired(t, before)
		for input, want := range map[string]int{".env": 2, "notes": 0} {
			if exit, output := after.StartFirst(t, python, input); exit != want || output != "" {
				t.Errorf("%s exits %d for %s: %s", after.Command(), exit, input, output)
			}
		}
	}
}
