package main

import (
	"maps"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"

	"hsync/agent/inspect"
	"hsync/checks"
)

// leftAfterFix leaves out a program that only this machine lacks.
func leftAfterFix(h *host) []string {
	h.t.Helper()
	h.run(0, "fix", "--yes")
	results := decoded[inspect.DoctorReport](h.try("doctor", "--target", "all", "--json")).Results
	return findings(slices.DeleteFunc(results, func(r checks.Result) bool { return r.ID == "program.missing" && !r.Predicted }))
}

func needsUnixTools(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("the harness is one from a Mac")
	}
}

func pythonHookHost(t *testing.T, script string) *host {
	return newHost(t, "mac", files{
		"settings.json":   oneHook("SessionStart", "", `bash "$HOME/.claude/hooks/python.sh" "$HOME/.claude/hooks/greet.py"`),
		"hooks/python.sh": "#!/usr/bin/env bash\nfor name in python3 python py; do\n  if \"$name\" -c \"\" >/dev/null 2>&1; then exec \"$name\" \"$@\"; fi\ndone\nexit 2\n",
		"hooks/greet.py":  script,
	})
}

func TestFixMendsALostExitCodeBesideAMissingTwin(t *testing.T) {
	needsUnixTools(t)
	mac := newHost(t, "mac", files{
		"hooks/dispatch.sh": `#!/usr/bin/env bash
here="$(cd "$(dirname "$0")" && pwd)"
case "$OSTYPE" in
  darwin* | linux*) exec bash "$here/$1.sh" ;;
  *) exec powershell -ExecutionPolicy Bypass -Command ". '$(cygpath -w "$here/$1.ps1")'" ;;
esac
`,
		"hooks/note.sh":   "#!/bin/bash\nexit 0\n",
		"hooks/guard.sh":  "#!/bin/bash\ngrep -q \"[.]env\" && { echo Blocked >&2; exit 2; }\nexit 0\n",
		"hooks/guard.ps1": "[Console]::Error.WriteLine(\"Blocked\")\nexit 2\n",
		"settings.json": `{"hooks": {
  "PreToolUse": [{"matcher": "Edit|Write", "hooks": [{"type": "command", "command": "bash \"$HOME/.claude/hooks/dispatch.sh\" guard"}]}],
  "Stop": [{"hooks": [{"type": "command", "command": "bash \"$HOME/.claude/hooks/dispatch.sh\" note"}]}]}}`,
	})
	if left := leftAfterFix(mac); len(left) > 0 {
		t.Errorf("left: %q", left)
	}
}

func TestFixMendsAHomeAndThenTheScriptBehindIt(t *testing.T) {
	needsUnixTools(t)
	mac := newHost(t, "mac", files{
		"settings.json":  oneHook("SessionStart", "", "bash /Users/pat/.claude/hooks/hello.sh"),
		"hooks/hello.sh": "#!/usr/bin/env bash\npython3 -c 'print(\"Ready.\")'\n",
	})
	if left := leftAfterFix(mac); len(left) > 0 {
		t.Errorf("left: %q", left)
	}
}

func TestAHomeThatStaysInAProjectsNameIsStillAFinding(t *testing.T) {
	needsUnixTools(t)
	mac := newHost(t, "mac", files{
		"settings.json": oneHook("SessionStart", "", `git -C "/Users/pat/.claude/projects/-Users-pat-code-shop/memory" pull -q`),
	})
	if len(leftAfterFix(mac)) == 0 && strings.Contains(mac.read("settings.json"), "Users-pat") {
		t.Error("the finding is gone, and the path still names the old home")
	}
}

func TestFixSwitchesBothEndsOfAPipeToUTF8OrNeither(t *testing.T) {
	needsUnixTools(t)
	mac := pythonHookHost(t, `import subprocess
import sys

child = subprocess.run([sys.executable, "-c", "import os; print(os.listdir())"], capture_output=True, text=True)
sys.exit(0 if "caf\u00e9" in child.stdout else 1)
`)
	mac.run(0, "fix", "--yes")
	all := strings.Join(slices.Collect(maps.Values(contents(t, mac.path()))), "\n")
	if strings.Contains(all, "encoding=") && !strings.Contains(all, "PYTHONUTF8") && !strings.Contains(all, "-X") {
		t.Error("only the parent was switched to UTF-8")
	}
}

func TestTheOwnersTestStillPassesAfterAnEncodingRepair(t *testing.T) {
	needsUnixTools(t)
	needs(t, "python3")
	mac := pythonHookHost(t, `import json
import os
import sys


def main():
    return os.path.isdir(json.load(sys.stdin)["cwd"])


if __name__ == "__main__":
    print("Ready." if main() else "No folder.")
`)
	mac.write(files{"hooks/test_greet.py": "import io\nimport sys\n\nimport greet\n\nsys.stdin = io.StringIO('{\"cwd\": \".\"}')\nassert greet.main()\n"})
	if left := leftAfterFix(mac); len(left) > 0 {
		t.Errorf("left: %q", left)
	}
	if out, err := exec.Command("python3", "-B", mac.path("hooks/test_greet.py")).CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, out)
	}
}

func TestHintsThatAreEditsAreMadeAndUndone(t *testing.T) {
	t.Parallel()
	all := faults(t)
	for _, name := range []string{
		"python3-store-stub", "gnu-sed-in-place", "gnu-timeout", "guard-exits-1", "macos-only-command", "guard-forward-slash-only",
		"missing-powershell-twin", "powershell-execution-policy", "hook-entry-not-nested", "hook-unknown-event",
		"posttooluse-inline-echo", "python-310-annotation", "newer-setting-quoted",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			at := slices.IndexFunc(all, func(f fault) bool { return f.Name == name })
			if at < 0 {
				t.Fatal("there is no such case")
			}
			h := all[at].Broken.host(t)
			before := contents(t, h.path())
			if left := leftAfterFix(h); len(left) > 0 || maps.Equal(before, contents(t, h.path())) {
				t.Fatalf("left: %q", left)
			}
			h.run(0, "undo", "--yes")
			h.holds(before)
		})
	}
}
