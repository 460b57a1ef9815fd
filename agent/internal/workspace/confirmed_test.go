package workspace

import (
	"testing"

	"hsync/checks"
)

func TestLostOutputThatWasSeenIsOneFinding(t *testing.T) {
	got := withoutConfirmed([]checks.Result{
		{ID: "live.lost-output", Component: "hook/a"},
		{ID: "protocol.lost-output", Component: "hook/a"},
		{ID: "protocol.lost-output", Component: "hook/b"},
	})
	if len(got) != 2 || got[0].ID != "live.lost-output" || got[1].Component != "hook/b" {
		t.Errorf("got %+v", got)
	}
}
