package spelling

import (
	"testing"

	"hsync/checks/client"
)

func TestASlipIsToldFromAnotherWord(t *testing.T) {
	known := []string{"model", "description", "user-invocable", "name"}
	for written, want := range map[string]string{
		"User_Invocable": "user-invocable", "naem": "name", "descriptoin": "description", "discriptin": "description", //nolint:misspell // It is the test.
		"mode": "", "models": "", "game": "", "descriptions-long": "",
	} {
		if got := MeantAs(written, known); got != want {
			t.Errorf("%s is taken for %q, want %q", written, got, want)
		}
	}
}

func TestOnlyAToolThatCannotExistIsFaulted(t *testing.T) {
	tools := Tools(client.For(""))
	for name, want := range map[string]string{"bash": "Bash", "Edit Write": "Edit|Write", "mcp__db": "mcp__db__.*"} {
		if why, meant := tools.JudgeName(name); why == "" || meant != want {
			t.Errorf("%s: got %q and %q, want %s", name, why, meant, want)
		}
	}
	for _, name := range []string{"Bash", "Teleport", "mcp__db__query"} {
		if why, _ := tools.JudgeName(name); why != "" {
			t.Errorf("%s: %s", name, why)
		}
	}
}

func TestAGroupAfterPartOfANameIsNoRule(t *testing.T) {
	tools := Tools(client.For(""))
	for pattern, want := range map[string]string{"Slack__slack_(send|schedule)": "", "Bash(git push:*)": IsARule} {
		if why, _ := tools.JudgePattern(pattern); why != want {
			t.Errorf("%s: got %q, want %q", pattern, why, want)
		}
	}
}
