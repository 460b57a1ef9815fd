package static

import (
	"testing"

	"hsync/internal/checktest"
)

func TestAScriptNamedFromTheWrongRoot(t *testing.T) {
	hook := func(command string, want ...string) checktest.Case {
		return checktest.Case{Name: command, Want: want, Files: checktest.Files{
			"settings.json": checktest.Hook("Stop", "", command),
			"hooks/a.sh":    "#!/bin/sh\nexit 0\n",
		}}
	}
	const missing = "hook.script-missing settings.json everywhere"
	checktest.Run(t, All(), []checktest.Case{
		hook(`sh "${CLAUDE_PLUGIN_ROOT}/hooks/a.sh"`, missing),
		hook(`sh "$CLAUDE_PROJECT_DIR/.claude/hooks/a.sh"`, missing),
		hook(`sh "${CLAUDE_PROJECT_DIR:-$HOME/.claude}/hooks/a.sh"`, missing),
		hook(`sh "${CLAUDE_PLUGIN_ROOT:-$HOME/.claude}/hooks/a.sh"`),
		hook(`sh "$CLAUDE_PROJECT_DIR/scripts/lint.sh"`),
		hook(`f="$CLAUDE_PROJECT_DIR/.claude/hooks/a.sh"; [ -f "$f" ] && sh "$f"`),
	})
}
