package shell

import (
	"strings"
	"testing"

	"hsync/checks"
	"hsync/internal/checktest"
)

func TestAProgramNamedByOneMachinesPathIsFoundByName(t *testing.T) {
	programs := files{"python3": realPython(t)}
	const shellGuard = "grep -q '[.]env' && exit 2\nexit 0\n"
	for _, c := range []checktest.Case{
		guardLine(`C:/Python313/python.exe ` + guardPath),
		guardLine(`"C:/Users/sam/AppData/Local/Programs/Python/Python312/python.exe" "C:/Users/sam/.claude/hooks/guard.py"`),
		guardScript(`cat | '/c/Program Files/Python313/python' ` + guardPath + ` 2>/dev/null`),
		beside(guardLine(`/opt/homebrew/bin/bash "$HOME/.claude/hooks/a.sh"`), "hooks/a.sh", shellGuard),
		beside(guardLine(`"C:/Program Files/Git/bin/bash.exe" "$HOME/.claude/hooks/a.sh"`), "hooks/a.sh", shellGuard),
		beside(guardLine(`bash "%USERPROFILE%\.claude\hooks\a.sh"`), "hooks/a.sh", shellGuard),
	} {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			if exit, _ := c.StartFirst(t, programs, ".env"); exit == 2 {
				t.Skip("this machine has that path")
			}
			after := repaired(t, c)
			for input, want := range map[string]int{".env": 2, "notes": 0} {
				if exit, output := after.StartFirst(t, programs, input); exit != want || output != "" {
					t.Errorf("it exits %d for %s: %s\n%v", exit, input, output, withoutLauncher(after.Files))
				}
			}
		})
	}
}

func TestAProgramsPathStaysFirstWhereItExists(t *testing.T) {
	const below = "/.nvm/versions/node/v22.1.0/bin/node"
	after := hook("", "/Users/sam"+below+` "$HOME/.claude/hooks/a.js"`, files{"a.js": "process.stdin.resume()\n"}).MustRepair(t, All)
	needsUnix(t)
	bin, home := t.TempDir(), t.TempDir()
	files{"node": "#!/bin/sh\necho by name\n"}.Lay(t, bin)
	start := func() string {
		return after.Start(t, "", "", "/usr/bin/env", "HOME="+home, "PATH="+bin, "/bin/sh", "-c", after.Command()).Stdout
	}
	if output := start(); output != "by name\n" {
		t.Errorf("without the path: %s", output)
	}
	files{below: "#!/bin/sh\necho by path\n"}.Lay(t, home)
	if output := start(); output != "by path\n" {
		t.Errorf("with the path: %s", output)
	}
}

func TestAPathThatMeansAnotherProgramStays(t *testing.T) {
	for _, line := range []string{
		`C:/Windows/System32/bash.exe -c true`, `C:/work/.venv/Scripts/python.exe ` + guardPath, `/opt/homebrew/bin/gsed -n p`,
		`/opt/homebrew/bin/python3.14 -m tracker.hooks --sync`, `C:/Python313/python.exe -m tracker`,
	} {
		guardLine(line).MustNotRepair(t, All)
	}
}

func TestAPastedPathIsStillReportedInItsScriptBehindTheLauncher(t *testing.T) {
	after, left := guardScript("#!/bin/bash\npython3 -c \"open('${HOME%/}/.claude/settings.json')\"\n").Repaired(t, shellChecks())
	if !strings.Contains(after.Files["hooks/a.sh"], launcherName) || len(left) != 1 || left[0].ID != "shell.msys-path" || left[0].Path != "hooks/a.sh" {
		t.Errorf("left: %+v", left)
	}
}

func TestAPastedPathIsConvertedWhereThereIsCygpath(t *testing.T) {
	programs := files{"python3": realPython(t)}
	for _, source := range []string{"python3 -c \"print('$file')\"\n", "python3 <<END\nprint(\"${file}\")\nEND\n"} {
		after := repaired(t, guardScript("#!/bin/bash\nset -eu\nfile=$HOME/notes\n"+source))
		if _, output := after.StartFirst(t, programs, ""); !strings.HasSuffix(output, "/Ana Lima/notes\n") {
			t.Errorf("without cygpath it prints %q", output)
		}
		windows := files{"python3": programs["python3"], "cygpath": "#!/bin/sh\necho \"C:/${2##*/}\"\n"}
		if _, output := after.StartFirst(t, windows, ""); output != "C:/notes\n" {
			t.Errorf("with cygpath it prints %q from %s", output, after.Files["hooks/a.sh"])
		}
	}
}

func TestAnApostropheBetweenSingleQuotes(t *testing.T) {
	before := guardLine(`echo 'Read the team\'s rules.'`)
	if exit, _ := before.StartFirst(t, nil, ""); exit != 2 {
		t.Errorf("it exits %d before the repair", exit)
	}
	if exit, output := repaired(t, before).StartFirst(t, nil, ""); exit != 0 || output != "Read the team's rules.\n" {
		t.Errorf("it exits %d with %q", exit, output)
	}
	guardLine(`echo "the team\'s" 'rules`).MustNotRepair(t, []*checks.Check{shellSyntax})
}
