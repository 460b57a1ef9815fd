package main

import (
	"strings"
	"testing"
)

func TestAGuardWhoseMatcherIsARuleComesToRun(t *testing.T) {
	needsUnixTools(t)
	mac := newHost(t, "mac", files{
		"settings.json":  oneHook("PreToolUse", "Bash(git push:*)", `bash "$HOME/.claude/hooks/guard.sh"`),
		"hooks/guard.sh": "#!/bin/bash\ngrep -q main && { echo Blocked >&2; exit 2; }\nexit 0\n",
	})
	if output := mac.run(0, "fix", "--yes", "--verbose"); !strings.Contains(mac.read("settings.json"), `"if"`) {
		t.Errorf("got %v", output)
	}
}
