package shell

import (
	"testing"

	"hsync/checks"
	"hsync/internal/checktest"
)

func TestAProjectsScriptIsNamedFromItsRoot(t *testing.T) {
	starting := func(command string) checktest.Case {
		return checktest.Case{Name: command, Project: checktest.Files{
			".claude/settings.json": checktest.Hook("PreToolUse", "Write", command), ".claude/hooks/a.sh": "#!/bin/sh\nexit 0\n",
		}}
	}
	relative := []*checks.Check{pathRelative}
	for before, after := range map[string]string{
		`bash .claude/hooks/a.sh`:      `bash "$CLAUDE_PROJECT_DIR/.claude/hooks/a.sh"`,
		`./.claude/hooks/a.sh --quiet`: `"$CLAUDE_PROJECT_DIR/.claude/hooks/a.sh" --quiet`,
		`sh ".claude/hooks/a.sh" 2>&1`: `sh "$CLAUDE_PROJECT_DIR/.claude/hooks/a.sh" 2>&1`,
	} {
		const settings = ".claude/settings.json"
		if got := starting(before).MustRepair(t, relative).Project[settings]; got != starting(after).Project[settings] {
			t.Errorf("%s became %s", before, got)
		}
	}
	starting(`bash .claude/hooks/a.sh .claude/rules.txt`).MustNotRepair(t, relative)
}
