package main

import (
	"testing"

	"hsync/cmd/hsync/internal/mounttest"
)

// folded puts the host's home on a disk that treats names as a Mac's does.
func (h *host) folded(t *testing.T) *host {
	t.Helper()
	mounttest.Fold(t, h.home())
	return h
}

func TestFixChangesOnlyTheCaseOfAName(t *testing.T) {
	t.Parallel()
	mac := newHost(t, "mac", files{"skills/caf\u00e9/skill.md": skill("Brews.")}).folded(t)
	if !mac.has("skills/CAFE\u0301/SKILL.md") {
		t.Fatal("the disk does not fold names")
	}
	before := contents(t, mac.path())
	mac.run(0, "fix", "--yes")
	mac.holds(files{"skills/caf\u00e9/SKILL.md": before["skills/caf\u00e9/skill.md"]})
	mac.run(0, "doctor", "--target", "all")
	mac.run(0, "undo", "--yes")
	mac.holds(before)
	mac.run(0, "verify")
}
