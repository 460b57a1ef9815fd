package fleet_test

import (
	"strings"
	"testing"

	. "hsync/agent/internal/hosttest"
	"hsync/agent/syncer"
	"hsync/checks/facts"
	"hsync/checks/policy"
)

func TestOnlyWaitsUntilTheLatestVersionIsWhereItBelongs(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, box, _ := trio(t)
		wantWaiting(t, box)
		mac.Stopped.Store(true)
		box.Write(Files{"skills/new/SKILL.md": Skill("Is new."), "skills/notes/SKILL.md": Skill("Is edited.")})
		box.Sync(syncer.Options{})
		audiences := map[string]policy.Audience{"skill/new": {Hosts: []string{"mac"}}, "skill/notes": {Systems: []facts.OS{facts.Darwin}}}
		for what, audience := range audiences {
			if _, err := box.Amender.PlanOnly(t.Context(), what, audience); err == nil || !strings.Contains(err.Error(), "while mac is awake") {
				t.Errorf("%s: got %v", what, err)
			}
		}
		mac.Restart()
		mac.MustSync()
		for what, audience := range audiences {
			_, err := box.Amender.PlanOnly(t.Context(), what, audience)
			Must(t, err)
		}
	})
}

func TestWhatStaysWhereItDoesNotBelongIsWaiting(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, _, pc := trio(t)
		pc.Write(Files{"skills/notes/SKILL.md": Skill("Is edited.")})
		plan, err := mac.Amender.PlanOnly(t.Context(), "skill/notes", policy.Audience{Except: []string{"pc"}})
		Must(t, err)
		Must(t, plan.Apply(t.Context()))
		mac.MustSync()
		wantWaiting(t, mac, "skill/notes for pc")

		pc.Remove("skills/notes")
		mac.MustSync()
		wantWaiting(t, mac)
		wantWaiting(t, pc)
	})
}
