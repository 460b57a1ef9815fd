package memories_test

import (
	"fmt"
	"strings"
	"testing"

	"hsync/checks/catalog"
	"hsync/internal/checktest"
)

func withSkills(count int, keys, settings string, want ...string) checktest.Case {
	files := checktest.Files{"settings.json": settings}
	for i := range count {
		files[fmt.Sprintf("skills/s%02d/SKILL.md", i)] = "---\n" + keys + "description: " + strings.Repeat("x", 1000) + "\n---\n"
	}
	return checktest.Case{Name: fmt.Sprint(count, keys, settings), Files: files, Want: want}
}

func TestTheListingsBudget(t *testing.T) {
	over := withSkills(48, "", `{}`, "skill.over-budget warn")
	checktest.Run(t, catalog.All(), []checktest.Case{
		over,
		withSkills(3, "", `{"model": "claude-sonnet-4-5"}`, "skill.over-budget"),
		withSkills(20, "", `{}`),
		withSkills(48, "disable-model-invocation: true\n", `{}`),
		withSkills(48, "", `{"skillListingBudgetFraction": 0.019}`),
		withSkills(48, "", `{"skillListingMaxDescChars": 200}`),
		withSkills(48, "", `{"env": {"SLASH_COMMAND_TOOL_CHAR_BUDGET": "60000"}}`),
	})
	// Client 2.1.358 describes s00 to s22.
	if got := over.Results(t, catalog.All())[0]; !strings.Contains(got.Message, ": s23, ") || !strings.Contains(got.Hint, "to 0.019") {
		t.Errorf("got %q and %q", got.Message, got.Hint)
	}
}
