package catalog

import (
	"slices"
	"strings"
	"testing"

	"hsync/checks"
	"hsync/internal/checktest"
)

// Each row is a sound harness, and the one change that gives it the fault.
func TestSoundCodeIsToldFromItsFault(t *testing.T) {
	shell := func(source string) checktest.Files {
		return checktest.Files{"settings.json": checktest.Hook("Stop", "", `bash "$HOME/.claude/a.sh"`), "a.sh": source}
	}
	python := func(source string) checktest.Files {
		return checktest.Files{"settings.json": checktest.Hook("Stop", "", `py "$HOME/.claude/a.py"`), "a.py": source}
	}
	for _, row := range []struct {
		id, sound, faulty string
		files             checktest.Files
	}{
		{"hook.async-guard", " || true", "", checktest.Files{"b.sh": "exit 2", "a.sh": `bash "$HOME/.claude/b.sh" || true`,
			"settings.json": `{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "async": true, "command": "bash ~/.claude/a.sh"}]}]}}`}},
		{"shell.bash-version", "(( bad == 1 ))", `[ -f x ]`, shell("set -u\nbad=0\nwhy=()\nif grep -q a b; then\n  bad=1\n  why+=(a)\nfi\n" +
			"if (( bad == 1 )); then\n  echo \"${why[@]}\"\nfi")},
		{"shell.gnu-bsd", `date -r "$f" +%F`, `cat "$f.date"`, shell(`f=$(cat); d=$(date -r "$f" +%F || stat -c %y "$f")`)},
		{"program.python-name", "*WindowsApps*", "*venv*", shell(`case $(readlink "$(command -v python3)") in *WindowsApps*) exit;; esac; python3 -c 'print(1)'`)},
		{"code.unix-path", "open(input(), 'wb')", "open(label, 'wb')", python("label = '/dev/null'\nopen(input(), 'wb')")},
		{"code.unix-path", "d.mkdir(parents=True)", "", python("from pathlib import Path\nT = '/tmp/s-{id}'\nd = Path(T.format(id=1))\n" +
			"d.mkdir(parents=True)\n(d / 'x').write_bytes(b'')")},
		{"codepage.python-files", ", errors='ignore'", "", python("import json, sys\nopen(json.load(sys.stdin)['file_path'], errors='ignore').read()")},
		{"codepage.python-subprocess", "ppid=", "args=", python("import subprocess\nsubprocess.run(['ps', '-o', 'ppid='], capture_output=True, text=True)")},
		{"protocol.recursion", "git add -u", "true", shell("git diff --quiet && exit 0\ngit add -u\nclaude -p 'Name this change'")},
		{"permission.never-matches", "Edit(src/**)", "Edit(web/**)", checktest.Files{
			"settings.json": `{"permissions": {"allow": ["Write(src/**/*.test.ts)", "Edit(src/**)"]}}`}},
	} {
		reports := func(files checktest.Files) bool {
			return slices.ContainsFunc(checktest.Case{Files: files}.Results(t, All()), func(r checks.Result) bool { return r.ID == row.id && r.IsFinding() })
		}
		faulty := checktest.Files{}
		for name, text := range row.files {
			faulty[name] = strings.Replace(text, row.sound, row.faulty, 1)
		}
		if reports(row.files) || !reports(faulty) {
			t.Errorf("%s with %q: reported is %v, and with %q %v", row.id, row.sound, reports(row.files), row.faulty, reports(faulty))
		}
	}
}
