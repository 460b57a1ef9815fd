package catalog

import (
	"strings"
	"testing"

	"hsync/checks"
	"hsync/checks/facts"
	"hsync/internal/checktest"
)

type tree = checktest.Files

// skill is a harness with one skill, whose body starts on line 5, and more files as paths and texts in turn.
func skill(name, allowed, body string, more []string, want ...string) checktest.Case {
	text := "---\ndescription: Helps.\nallowed-tools: " + allowed + "\n---\n" + body + "\n"
	return checktest.FilesOf(name, append(more, "skills/s/SKILL.md", text), want...)
}

func TestInlineCommands(t *testing.T) {
	const refused = "skill.inline-not-allowed skills/s/SKILL.md:5 warn"
	script := []string{"skills/s/a.sh", "echo hi\n"}
	checktest.Run(t, All(), []checktest.Case{
		skill("only reads", "Read", "!`git status | head -3` and !`node --version`", nil),
		skill("not allowed", "Read", "!`node -p 1`", nil, refused),
		skill("one part not allowed", "Bash(node:*)", "!`node -p 1 && make`", nil, refused),
		skill("a block", "Read", "```! npm ls\n```", nil, refused),
		skill("allowed", "Bash(node *), Bash(make)", "!`node -p 1 2>/dev/null && make`", nil),
		skill("allowed by settings", "Read", "!`node -p 1`", []string{"settings.json", `{"permissions": {"allow": ["Bash(node:*)"]}}`}),
		skill("reads outside the project", "Grep", "!`cat ${CLAUDE_SKILL_DIR}/a.sh`", script, refused),
		skill("bash reads it", "Bash", "!`[[ -d src ]] && echo yes || echo no`", nil),
		skill("an exclamation", "Read", "Done!`make` is next.", nil),
		skill("own script", "Bash(bash ${CLAUDE_SKILL_DIR}/a.sh *)", "!`bash ${CLAUDE_SKILL_DIR}/a.sh $ARGUMENTS`", script),
		skill("no braces", "Bash", "!`bash $CLAUDE_SKILL_DIR/a.sh`", script, "skill.inline-fails fail"),
		skill("relative", "Bash", "!`bash a.sh`", script, "skill.inline-fails warn"),
		skill("a project's script", "Bash", "!`bash tools/b.sh`", script),
		skill("missing script", "Bash", "!`bash ~/.claude/scripts/b.sh`", nil, "hook.script-missing skills/s/SKILL.md:5 fail"),
		skill("another system's option", "Bash", "!`date -v-1d`", nil, "shell.gnu-bsd windows,linux fail"),
		skill("example", "Bash", "```md\nNow: !`bash tools/b.sh`\n```", nil, "skill.inline-example skills/s/SKILL.md:6 warn"),
		skill("example in a span", "Read", "Write `` !`command` ``.", nil, "skill.inline-example"),
		skill("output in a fence", "Read", "```\n!`git status`\n```", nil),
		checktest.OneFile("an agent runs none", "agents/a.md", "---\nname: a\ndescription: Helps.\n---\n!`make`\n"),
	})
}

func TestScriptsThatTheModelIsToldToRun(t *testing.T) {
	bsd := []string{"skills/s/scripts/a.sh", "#!/bin/sh\n[ $# -eq 2 ] || exit 1\nstat -f %m \"$1\"\n"}
	const warned = "shell.gnu-bsd skills/s/scripts/a.sh:3 warn windows,linux"
	todos := "#!/bin/sh\nif [ -d ~/.claude/todos ]; then ls ~/.claude/todos; fi\n"
	checktest.Run(t, All(), []checktest.Case{
		skill("by its folder", "Read", "```\n${CLAUDE_SKILL_DIR}/scripts/a.sh <file> <how>\n```", bsd, warned),
		skill("relative", "Read", "Then `bash scripts/a.sh`.", bsd, warned),
		skill("in prose", "Read", "Run `a.sh` first.", bsd, warned),
		skill("only listed", "Read", "- `scripts/a.sh` is the old way.", bsd),
		skill("python", "Read", "`python3 a.py`", []string{"skills/s/a.py", "import fcntl\n"}, "code.other-system warn windows"),
		skill("sound python", "Read", "`python3 a.py`", []string{"skills/s/a.py", "print(1)\n"}),
		skill("missing", "Read", "`bash ~/.claude/scripts/report.sh`", nil, "hook.script-missing warn"),
		skill("missing from its scripts", "Read", "`bash scripts/b.sh`", bsd, "hook.script-missing warn"),
		skill("a project's", "Read", "`bash scripts/b.sh`", nil),
		skill("made up", "Read", "`bash ~/.claude/hooks/my-hook.sh`", nil),
		skill("retired folder", "Read", "`sh a.sh`", []string{"skills/s/a.sh", todos}, "script.dead-path warn"),
		checktest.OneFile("retired folder, run by hand", "scripts/a.sh", todos, "script.dead-path warn"),
		checktest.OneFile("retired folder as a fallback", "scripts/a.sh", todos+"[ -d ~/.claude/tasks ] && ls ~/.claude/tasks\n"),
	})
}

func hooked(name, event, command string, more []string, want ...string) checktest.Case {
	return checktest.FilesOf(name, append(more, "settings.json", checktest.Hook(event, "", command)), want...)
}

func TestOtherWaysIn(t *testing.T) {
	const python, bash = `uv run "$HOME/.claude/hooks/a.py"`, `bash "$HOME/.claude/hooks/a.sh"`
	const batch = ": << 'END'\nbash \"%~dp0a.sh\"\nexit /b\nEND\nexec bash \"$(dirname \"$0\")/a.sh\"\n"
	const venv = "lint=~/.claude/.venv/bin/ruff\n"
	checktest.Run(t, All(), []checktest.Case{
		hooked("a package on the way", "Stop", python, []string{
			"hooks/a.py", "import kit.notes\n", "hooks/kit/__init__.py", "import fcntl\n", "hooks/kit/notes.py", "",
		}, "code.other-system hooks/kit/__init__.py"),
		hooked("a module by name", "Stop", python, []string{
			"hooks/a.py", "import importlib\nimportlib.import_module('b')\n", "hooks/b.py", "import fcntl\n",
		}, "code.other-system hooks/b.py"),
		hooked("a module that is run", "Stop", `PYTHONPATH="$HOME/.claude/hooks" uv run -m kit`, []string{
			"hooks/kit/__main__.py", "from . import b\n", "hooks/kit/b.py", "import fcntl\n",
		}, "code.other-system hooks/kit/b.py"),
		hooked("shell, then Python", "Stop", `sh "$HOME/.claude/hooks/a.py"`, []string{
			"hooks/a.py", "\"exec\" \"uv\" \"run\" \"$0\"\nimport fcntl\nprint((1))\n",
		}, "code.other-system hooks/a.py:2"),
		{Name: "batch, then shell", On: []facts.OS{facts.Windows}, Want: []string{"shell.gnu-bsd hooks/a.sh"}, Files: tree{
			"settings.json": checktest.Hook("Stop", "", `"$HOME/.claude/hooks/run.cmd"`), "hooks/run.cmd": batch, "hooks/a.sh": "stat -f %m x\n",
		}},
		hooked("behind another home", "Stop", "bash /Users/pat/.claude/hooks/a.sh", []string{"hooks/a.sh", "declare -A a\n"},
			"path.foreign-home", "shell.bash-version hooks/a.sh darwin"),
		hooked("behind eaten backslashes", "Stop", `bash C:\Users\pat\.claude\hooks\a.sh`, []string{"hooks/a.sh", "declare -A a\n"},
			"path.backslash", "shell.bash-version hooks/a.sh darwin"),
		hooked("a test for venv/bin", "Stop", bash, []string{"hooks/a.sh", venv + "[ -x \"$lint\" ] || exit 0\n\"$lint\" .\n"}, "path.other-system warn windows"),
		hooked("venv/bin or PATH", "Stop", bash, []string{"hooks/a.sh", venv + "[ -x \"$lint\" ] || lint=ruff\n\"$lint\" .\n"}),
		hooked("ps -o", "Stop", bash, []string{"hooks/a.sh", "ps -o ppid= -p $$\n"}, "shell.gnu-bsd warn windows"),
		hooked("hostname with a fallback", "Stop", bash, []string{"hooks/a.sh", "hostname -s 2>/dev/null || hostname\n"}),
	})
}

func TestALauncherThatTriesManyPythonsIsReadOnce(t *testing.T) {
	c := hooked("", "UserPromptSubmit", `bash "$HOME/.claude/hooks/run.sh" "$HOME/.claude/hooks/a.py"`, []string{
		"hooks/run.sh", "for p in python3.13 python3.12 python3; do\n  v=$($p -c 'print(3)') || continue\n  [ \"$v\" = 3 ] && exec $p \"$@\"\ndone\n",
		"hooks/a.py", "import sys\n" + strings.Repeat("len(sys.argv)\n", 8000) + "sys.exit(2)\n",
	})
	if gaps := c.Subject(facts.Linux).Traces[0].Gaps(); len(gaps) > 0 {
		t.Errorf("not read to its end: %v", gaps)
	}
	c.On, c.Machine = []facts.OS{facts.Linux}, tree{}
	c.Host = func(host *facts.Facts) {
		host.Tools["python3.13"], host.Tools["python3"] = facts.Tool{State: facts.Absent}, facts.Tool{State: facts.Works}
	}
	checktest.Run(t, All(), []checktest.Case{c})
}

func TestTheWordsFitTheFault(t *testing.T) {
	const context = `echo '{"hookSpecificOutput": {"hookEventName": "PreToolUse", "additionalContext": "Be brief."}}'` + "\n"
	const dispatcher = `case $(uname) in MINGW*) powershell -ExecutionPolicy Bypass -File ~/.claude/hooks/a.ps1;; *) sh ~/.claude/hooks/a.sh;; esac`
	server := checktest.Case{State: `{"mcpServers": {"s": {"command": "node", "args": ["~/s.js"]}}}`}
	for want, c := range map[string]checktest.Case{
		"the hook does not run":  hooked("", "PreToolUse", "sh /Users/pat/.claude/hooks/a.sh", []string{"hooks/a.sh", context}),
		"the guard does not run": hooked("", "PreToolUse", "sh /Users/pat/.claude/hooks/a.sh", []string{"hooks/a.sh", context + "exit 2\n"}),
		"a.ps1 has no twin":      hooked("", "Stop", `sh "$HOME/.claude/run.sh"`, []string{"run.sh", dispatcher, "hooks/a.ps1", "exit 0\n"}),
		"Start it with ${HOME}":  server,
	} {
		var said string
		for _, result := range checks.Run(t.Context(), c.Subject(facts.Linux), All()) {
			said += result.Message + " " + result.Hint + "\n"
		}
		if !strings.Contains(said, want) {
			t.Errorf("want %q in:\n%s", want, said)
		}
	}
}
