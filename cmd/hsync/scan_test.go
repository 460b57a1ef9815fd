package main

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

// The test waits for the agent's timer, and so spends most of its 12 seconds idle.
func TestTheScanPublishesAnEditThatNoWatchSees(t *testing.T) {
	mac := newHost(t, "mac", healthy)
	elsewhere := filepath.Join(mac.root, "elsewhere.md")
	must(t, os.Link(mac.path("skills/notes/SKILL.md"), elsewhere))
	mac.found().run(0, "status")
	mac.run(0, "status") // By now the looks that follow a start are over.
	must(t, os.WriteFile(elsewhere, []byte(skill("Edited through a hard link.")), 0o644))
	// Only the log is read, since asking the agent would make it look.
	published := regexp.MustCompile("msg=published tree=" + mac.tree()[:12])
	t.Parallel() // Only now, so that the wait passes while other tests run.
	eventually(t, "the agent has published the edit", func() bool { return published.MatchString(mac.log.String()) })
}
