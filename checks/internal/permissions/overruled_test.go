package permissions_test

import (
	"fmt"
	"testing"

	"hsync/checks/catalog"
	"hsync/internal/checktest"
)

func TestAnAllowRuleMakesNoException(t *testing.T) {
	pair := func(list, stronger, allowed string, want ...string) checktest.Case {
		return checktest.InSettings(stronger+" over "+allowed, fmt.Sprintf(`{"permissions": {%q: [%q], "allow": [%q]}}`, list, stronger, allowed), want...)
	}
	const overruled = "permission.overruled warn"
	checktest.Run(t, catalog.All(), []checktest.Case{
		pair("deny", "Read(~/work/**)", "Read(~/work/open/**)", overruled),
		pair("deny", "Bash(git push:*)", "Bash(git push origin *)", overruled),
		pair("deny", "Bash(git push *)", "Bash(git push)", overruled),
		pair("deny", "WebFetch", "WebFetch(domain:example.com)", overruled),
		pair("deny", "mcp__notes", "mcp__notes__read", overruled),
		pair("ask", "Bash(npm *)", "Bash(npm test)", overruled),

		pair("deny", "Bash(git push *)", "Bash(git *)"),
		pair("deny", "Bash(np:*)", "Bash(npm test)"),
		pair("deny", "Bash(git * --force*)", "Bash(git push *)"),
		pair("deny", "Read(~/work/**)", "Read(~/workshop/**)"),
		pair("deny", "Edit(~/work/**)", "Read(~/work/open/**)"),
		pair("deny", "mcp__notes__write", "mcp__notes"),
		{
			Name:    "a project overrules the user",
			Files:   checktest.Files{"settings.json": `{"permissions": {"allow": ["Bash(npm test)"]}}`},
			Project: checktest.Files{".claude/settings.json": `{"permissions": {"deny": ["Bash(npm *)"]}}`},
		},
	})
}
