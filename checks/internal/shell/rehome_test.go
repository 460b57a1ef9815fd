package shell

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"hsync/checks"
	"hsync/checks/facts"
	"hsync/checks/harness"
	"hsync/internal/checktest"
)

var homeChecks = []*checks.Check{pathForeignHome, pathBackslash}

// runners start a script by its extension.
var runners = map[string]string{".sh": "bash", ".py": "python3", ".js": "node", ".mjs": "node", ".ps1": "pwsh -NoProfile -File"}

func scripted(file, source string) checktest.Case {
	command := runners[filepath.Ext(file)] + ` "$HOME/.claude/hooks/` + file + `"`
	return checktest.Case{Name: source, Files: files{
		"settings.json": checktest.Hook("Stop", "", command), "hooks/" + file: source,
		"data/a b.txt": "found\n", "data/note.txt": "found\n", "hooks/say.ps1": `Write-Output "found"`,
	}}
}

// withEdits applies what the findings offer until nothing more is offered, and gives the findings that are left.
func withEdits(t *testing.T, c checktest.Case, judge func(checktest.Case) []checks.Result) (checktest.Case, []checks.Result) {
	t.Helper()
	c.Files, c.Project = maps.Clone(c.Files), maps.Clone(c.Project)
	for range 10 {
		results := slices.DeleteFunc(judge(c), func(r checks.Result) bool { return !r.IsFinding() })
		at := slices.IndexFunc(results, func(r checks.Result) bool { return len(r.Edits) > 0 })
		if at < 0 {
			return c, results
		}
		for _, edit := range slices.Backward(results[at].Edits) {
			tree := map[harness.Root]files{harness.UserRoot: c.Files, harness.ProjectRoot: c.Project}[edit.Path.Root]
			text := tree[edit.Path.Name]
			tree[edit.Path.Name] = text[:edit.Start] + edit.Text + text[edit.End:]
		}
	}
	t.Fatalf("the edits do not end: %q", c.Files)
	return c, nil
}

func onAllSystems(t *testing.T) func(checktest.Case) []checks.Result {
	return func(c checktest.Case) []checks.Result { return c.Results(t, homeChecks) }
}

// ownedBy judges a harness that lies in a home, on one stock profile.
func ownedBy(t *testing.T, home string, system facts.OS) func(checktest.Case) []checks.Result {
	return func(c checktest.Case) []checks.Result {
		stock := c.Subject(system)
		source := harness.Source{User: stock.Harness.User, UserDir: stock.Harness.UserDir, OriginDir: home + "/.claude"}
		results := checks.Run(t.Context(), checks.NewSubject(source, stock.Facts, stock.Now), homeChecks)
		return slices.DeleteFunc(results, func(r checks.Result) bool { return !r.IsFinding() })
	}
}

// printsIn lays the harness out in a home, and runs one of its scripts.
func printsIn(t *testing.T, home, runner, file string, tree files) string {
	t.Helper()
	for name, text := range tree {
		p := filepath.Join(home, ".claude", name)
		if err := os.MkdirAll(filepath.Dir(p), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(p, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	words := append(strings.Fields(runner), filepath.Join(home, ".claude", "hooks", file))
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Env = []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8", "POWERSHELL_TELEMETRY_OPTOUT=1", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1"}
	out, _ := cmd.CombinedOutput() // A failure shows in what it prints.
	return strings.TrimSpace(string(out))
}

func needProgramsIn(t *testing.T, text string) {
	for _, program := range []string{"bash", "python3", "node", "pwsh"} {
		_, err := exec.LookPath(program)
		if runtime.GOOS == "windows" || err != nil && strings.Contains(text, program) && os.Getenv("CI") != "true" {
			t.Skipf("this needs %s on a Unix system", program)
		}
	}
}

// Each script prints the same before its repair, after it, and in a new home once the old one is gone.
func TestAMendedHomeWorksWhereItDidAndElsewhere(t *testing.T) {
	for file, sources := range map[string][]string{
		"a.sh": {
			`cat OLD/.claude/data/note.txt`, `cat 'OLD/.claude/data/a b.txt'`, `cat OLD/.claude/data/a\ b.txt`,
			`cat OLD/.claude/data/n*.txt`, `n=note; cat "OLD/.claude/data/$n.txt"`, `cat 'OLD/.claude/data/'$(echo note).txt`,
			`d=OLD/.claude; cat "$d/data/note.txt"`, `cat "${NOTE:-OLD/.claude/data/note.txt}"`, "echo \"`cat OLD/.claude/data/note.txt`\"",
			`touch OLD/.claude/flag; [ -f OLD/.claude/flag ] && cat OLD/.claude/data/note.txt`, `sh -c 'cat OLD/.claude/data/note.txt'`,
			`python3 -c "import sys; print(open('OLD/.claude/data/note.txt').read())"`,
			"python3 <<'E'\nimport sys\nprint(open('OLD/.claude/data/note.txt').read())\nE\n",
			`node -e 'console.log(require("fs").readFileSync("OLD/.claude/data/note.txt", "utf8"))'`,
		},
		"a.py": {
			"#!/usr/bin/env python3\r\n'''Doc.'''\r\nfrom __future__ import annotations\r\nprint(open('OLD/.claude/data/a b.txt').read())\r\n",
			"import sys, os\nn = 'note'\nprint(open(f\"OLD/.claude/data/{n}.txt\").read())",
			"from pathlib import Path\nROOT = Path('OLD')\ndef main():\n    print((ROOT / '.claude/data/note.txt').read_text())\nmain()",
			"import os as system\nprint(open('OLD/.claude/data/note.txt').read())",
		},
		"a.js": {
			"#!/usr/bin/env node\n'use strict';\nconst fs = require('fs');\nconsole.log(fs.readFileSync('OLD/.claude/data/a b.txt', 'utf8'));",
			"const os = require('node:os')\nconst n = 'note'\nconsole.log(require('fs').readFileSync(`OLD/.claude/data/${n}.txt`, 'utf8'))",
		},
		"a.mjs": {"import fs from 'fs';\nconst p = \"OLD/.claude/data/note.txt\";\nconsole.log(fs.readFileSync(p, 'utf8'));"},
		"a.ps1": {
			"$n = 'note'\n$p = 'OLD/.claude/data/a b.txt'\n$a = Get-Content $p\n$b = Get-Content \"OLD/.claude/data/$n.txt\"\n" +
				"$c = Get-Content OLD/.claude/data/note.txt\n$d = OLD/.claude/hooks/say.ps1\nif (\"$a$b$c$d\" -eq 'found' * 4) { & 'OLD/.claude/hooks/say.ps1' }",
		},
	} {
		for i, source := range sources {
			t.Run(file+strconv.Itoa(i), func(t *testing.T) {
				t.Parallel()
				runner := runners[filepath.Ext(file)]
				needProgramsIn(t, runner+source)
				old, other := filepath.Join(t.TempDir(), "pat"), filepath.Join(t.TempDir(), "Ana O'Neil")
				before := scripted(file, strings.ReplaceAll(source, "OLD", old))
				after, left := withEdits(t, before, ownedBy(t, old, facts.Windows))
				mended := after.Files["hooks/"+file]
				if len(left) > 0 || strings.Contains(mended, old) {
					t.Fatalf("not mended:\n%s\n%+v", mended, left)
				}
				printed := []string{printsIn(t, old, runner, file, before.Files), printsIn(t, old, runner, file, after.Files)}
				if err := os.RemoveAll(old); err != nil {
					t.Fatal(err)
				}
				printed = append(printed, printsIn(t, other, runner, file, after.Files))
				if file == "a.sh" && !strings.Contains(source, "sh -c") {
					printed = append(printed, printsIn(t, other, "sh", file, after.Files))
				}
				if got := slices.Compact(printed); len(got) != 1 || got[0] != "found" {
					t.Errorf("%s\nprinted %q", mended, got)
				}
			})
		}
	}
}

func TestHowAHomeIsMended(t *testing.T) {
	inProject := func(settings string) checktest.Case {
		return checktest.Case{Project: files{".claude/settings.json": settings, ".claude/hooks/a.sh": "true"}}
	}
	for want, c := range map[string]checktest.Case{
		`d="$HOME/.claude"`: scripted("a.sh", `d="C:\Users\pat\.claude"; cat "$d/data/note.txt"`),
		`touch \"$HOME/.claude/f\"; test -f \"$HOME/.claude/f\"`:  commandLine("touch /Users/pat/.claude/f; test -f /Users/pat/.claude/f", ""),
		`open(os.path.expanduser("~/.claude/x"))`:                 scripted("a.py", `open(r"C:\Users\pat\.claude\x")`),
		`p = os.path.normpath(os.path.expanduser("~/.claude/x"))`: scripted("a.py", "p = \"C:\\\\Users\\\\pat\\\\.claude\\\\x\"\nopen(p)"),
		`expanduser("~/.claude/x").replace("\\", "/")`:            scripted("a.py", "p = \"C:/Users/pat/.claude/x\"\nopen(p)"),
		`p = path.join(os.homedir(), '.claude/x')`:                scripted("a.js", `const p = 'C:\\Users\\pat\\.claude\\x'; require('fs').readFileSync(p)`),
		`$p = (Join-Path $HOME '.claude/x')`:                      scripted("a.ps1", "$p = 'C:\\Users\\pat\\.claude\\x'\nGet-Content $p"),
		`"bash \"$CLAUDE_PROJECT_DIR/.claude/hooks/a.sh\""`:       inProject(checktest.Hook("Stop", "", "bash /Users/pat/code/shop/.claude/hooks/a.sh")),
		`["${CLAUDE_PROJECT_DIR}/.claude/hooks/a.sh"]`: inProject(
			`{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "bash", "args": ["C:\\Users\\pat\\shop\\.claude\\hooks\\a.sh"]}]}]}}`),
	} {
		after, left := withEdits(t, c, onAllSystems(t))
		all := strings.Join(slices.Concat(slices.Collect(maps.Values(after.Files)), slices.Collect(maps.Values(after.Project))), "\n")
		if !strings.Contains(all, want) || strings.Contains(all, "pat/") || len(left) > 0 {
			t.Errorf("want %s in:\n%s\n%+v", want, all, left)
		}
	}
}

func TestAHomeThatCannotBeMendedExactlyStaysAFinding(t *testing.T) {
	for _, c := range []checktest.Case{
		commandLine(`git -C "/Users/pat/.claude/projects/-Users-pat-code-shop/memory" pull -q`, ""),
		commandLine(`git -C "$HOME/.claude/projects/-Users-pat-code-shop/memory" pull -q`, ""),
		commandLine(`cat C:\Users\pat\.claude\projects\C--Users-pat-shop\a.md`, ""),
		inBash("d=/Users/pat/.claude; cat $d/CLAUDE.md $d/projects/-Users-pat/a.md"),
		inBash("cat /Users/pat/.claude/backup/Users/pat/a.md"),
		inBash("cat /Users/pat/code/shop/a.md"),
		inBash("export HOME=/tmp/jail; cat /Users/pat/.claude/a.md"),
		inBash(`d=C:/Users/pat/.claude; cat "$d/a.md"; case $1 in "$d"/*) exit 2;; esac`),
		inBash(`d=C:/Users/pat/.claude; cat "$d/a.md"; indexer "{\"root\": \"$d\"}"`),
		inBash(`MSYS_NO_PATHCONV=1 indexer C:/Users/pat/.claude/a.md`),
		checktest.OneFile("two on a line", "commands/a.md", "```bash\nnode /Users/pat/.claude/a.js /Users/pat/.claude/b\n```\n"),
		inBash(`bash -c "cat /Users/pat/.claude/a.md"`),
		checktest.InSettings("exec form", `{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "node", "args": ["/Users/pat/.claude/a.js"]}]}]}}`),
		scripted("a.py", "open('/Users/pat/.claude/projects/-Users-pat-shop/a.md')"),
		scripted("a.py", "os = 'mac'\nopen('/Users/pat/.claude/a.md')"),
		scripted("a.py", "def f():\n    open('/Users/pat/.claude/a.md')\n    import os\nf()"),
		scripted("a.py", "import subprocess\nsubprocess.run('cat /Users/pat/.claude/a.md', shell=True)"),
		scripted("a.js", "const os = process.platform; require('fs').readFileSync('/Users/pat/.claude/a.md')"),
	} {
		if after, left := withEdits(t, c, onAllSystems(t)); !maps.Equal(after.Files, c.Files) || len(left) == 0 {
			t.Errorf("%s: %d findings are left of %q", c.Name, len(left), after.Files)
		}
	}
}

func TestHomesThatAreNoFault(t *testing.T) {
	own := only(facts.Linux, commandLine("cat ~/.claude/projects/-home-me-shop/a.md", ""))
	own.Machine = files{}
	checktest.Run(t, homeChecks, []checktest.Case{
		own,
		commandLine("cat ~/.claude/projects/-Users-pat-shop/a.md", "", "path.foreign-home warn windows,linux"),
		commandLine("cat ~/.claude/projects/C--Users-pat-shop/a.md", "", "path.foreign-home warn darwin,linux"),
		commandLine("ssh server cat /home/pat/.claude/a.md; docker exec box cat /home/node/.claude/a.md", ""),
		commandLine("ssh -i /home/pat/.ssh/key server true", "", "path.foreign-home windows,darwin"),
	})
}

func TestTheOwnersHomeInSettingsOnlyWarnsAsSyncRewritesIt(t *testing.T) {
	for want, cases := range map[checks.Status][]checktest.Case{
		checks.Warn: {guarding(commandLine("bash /Users/pat/.claude/hooks/a.sh", "exit 2"))},
		checks.Fail: {
			commandLine("bash /Users/alex/.claude/hooks/a.sh", "true"), commandLine("bash /Users/pat/bin/a.sh", ""),
			commandLine("bash /Users/pat/.claude/hooks/gone.sh", ""), inBash("bash /Users/pat/.claude/hooks/lib.sh"),
			commandLine("cat /Users/pat/.claude/projects/-Users-pat/a.md", ""),
		},
	} {
		for _, c := range cases {
			if got := ownedBy(t, "/Users/pat", facts.Windows)(c); len(got) != 1 || got[0].Status != want {
				t.Errorf("%s: got %+v", c.Name, got)
			}
		}
	}
}

func TestAHomeInADocument(t *testing.T) {
	const line = "Run:\n\n```bash\npython3 \"C:/Users/pat/.claude/skills/s/a.py\" --all\nx=$(node /Users/pat/.claude/skills/s/a.js go)\n```\n"
	judge := func(c checktest.Case) []checks.Result { return c.Results(t, All) }
	for front, want := range map[string]string{
		"": "python3 ~/.claude/skills/s/a.py --all\nx=$(node ~/.claude/skills/s/a.js go)",
		"allowed-tools: Bash(python3 \"C:/Users/pat/.claude/skills/s/a.py\" *), Bash(node /Users/pat/*)\n": line,
	} {
		c := checktest.Case{On: []facts.OS{facts.Linux}, Files: files{"skills/s/SKILL.md": "---\ndescription: x\n" + front + "---\n" + line, "skills/s/a.py": "pass"}}
		if after, _ := withEdits(t, c, judge); !strings.Contains(after.Files["skills/s/SKILL.md"], want) {
			t.Errorf("got %s", after.Files["skills/s/SKILL.md"])
		}
	}
}

func TestAnotherProjectsScriptIsNotTakenForThisOnes(t *testing.T) {
	for folder, want := range map[string]string{"shop": "$CLAUDE_PROJECT_DIR/", "blog": "$HOME/blog/"} {
		c := checktest.Case{Project: files{
			".claude/settings.json": checktest.Hook("Stop", "", "bash /Users/pat/"+folder+"/.claude/a.sh"), ".claude/a.sh": "true",
		}}
		stock := c.Subject(facts.Linux)
		source := stock.Harness.Source
		source.OriginDir, source.OriginProjectDir = "/Users/pat/.claude", "/Users/pat/shop"
		got := checks.Run(t.Context(), checks.NewSubject(source, stock.Facts, stock.Now), []*checks.Check{pathForeignHome})
		if len(got) != 1 || len(got[0].Edits) != 1 || !strings.Contains(got[0].Edits[0].Text, want) {
			t.Errorf("%s: got %+v", folder, got)
		}
	}
}
