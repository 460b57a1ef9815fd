package inspect

import (
	"testing"

	"hsync/agent/internal/workspace"
	"hsync/checks"
	"hsync/checks/facts"
	"hsync/checks/live"
)

func TestARepairChangesOnlyTheDecisionsThatItIsMeantTo(t *testing.T) {
	replay := func(hook string, decision live.Decision, blocksAll bool) (r workspace.Replay) {
		r.Predicted = []live.Behaviour{{Hook: hook, Path: "hooks/guard.sh", Probe: "Write .env", Decision: decision}}
		if blocksAll {
			r.Results = []checks.Result{{ID: "live.blocks-everything", Status: checks.Fail, Component: hook}}
		}
		return r
	}
	for _, c := range []struct {
		was, now                    live.Decision
		meant, blockedAll, blockAll bool
		kept                        bool
	}{
		{was: live.Block, now: live.Block, kept: true},
		{was: live.Error, now: live.Allow, kept: true},
		{was: live.Error, now: live.Block, meant: true, kept: true},
		{was: live.Allow, now: live.Block, meant: true, kept: true},
		{was: live.Block, now: live.Allow, meant: true, blockedAll: true, kept: true},
		{was: live.Allow, now: live.Block},
		{was: live.Allow, now: live.Block, meant: true, blockAll: true},
		{was: live.Allow, now: live.Error, meant: true},
		{was: live.Block, now: live.Ask, meant: true},
		{was: live.Block, now: live.Allow, meant: true},
		{was: live.Block, now: live.Allow, blockedAll: true},
	} {
		for _, name := range []string{"hook/guard", "hook/renamed"} {
			isMeant := func(string, facts.OS) bool { return c.meant }
			if why := unmeantChange(replay("hook/guard", c.was, c.blockedAll), replay(name, c.now, c.blockAll), isMeant); (why == "") != c.kept {
				t.Errorf("%+v, as %s: %q", c, name, why)
			}
		}
	}
}
