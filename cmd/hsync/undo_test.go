package main

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"hsync/agent/review"
)

func TestOneUndoTakesBackAllOfAReview(t *testing.T) {
	t.Parallel()
	mac := newHost(t, "mac", wellStocked.with(files{"agents/second.md": nameless["agents/scout.md"]}))
	mac.run(0, "archive", "skill/notes", "--yes")
	before := contents(t, mac.path())
	p := mac.review()
	var view struct{ Report review.Report }
	must(t, json.Unmarshal([]byte(p.call(http.StatusOK, "view", 0)), &view))
	fixable := slices.IndexFunc(view.Report.Findings, func(f review.Finding) bool { return f.Path == "agents/second.md" && f.Fixable })
	p.decide("finding/"+view.Report.Findings[fixable].Finding, review.ChooseFix)
	for _, component := range []string{"hook/hello", "hook/news", "rule/style"} {
		p.decide("component/"+component, review.ChooseArchive)
	}
	mac.run(0, "review", "--apply", "--yes")
	after := contents(t, mac.path())

	mac.run(0, "undo", "--yes").says("fix agent.no-name", "archive rule/style")
	mac.holds(before)
	mac.run(0, "archive", "--list").says("skill/notes").omits("hook/", "rule/")
	mac.run(0, "undo", mac.history()[0].ID.Short(), "--yes")
	mac.holds(after)
	mac.run(0, "archive", "--list").says("hook/hello", "hook/news", "rule/style")
}

func TestOneUndoTakesBackASyncWithMemory(t *testing.T) {
	t.Parallel()
	mac, pc, onMac, _ := sharedMemory(t, files{"MEMORY.md": "- One\n"})
	before := contents(t, pc.path())
	mac.write(files{onMac + "MEMORY.md": "- Two\n", "rules/new.md": "New.\n", "agent-memory/scout/MEMORY.md": "- Scouted\n"})
	mac.run(0, "sync", "--memory", "--yes")
	after := contents(t, pc.path())

	pc.run(0, "undo", "--yes").says(" rules/new.md", " agent-memory/scout/MEMORY.md")
	pc.holds(before)
	pc.run(0, "undo", pc.history()[0].ID.Short(), "--yes")
	pc.holds(after)
}

func disagreeing(t *testing.T) (mac, pc *host) {
	mac, pc = syncedPair(t, minimal)
	mac.write(files{"CLAUDE.md": "Mac.\n"})
	pc.write(files{"CLAUDE.md": "PC.\n"})
	mac.run(1, "sync", "--yes")
	return mac, pc
}

func TestUndoTakesBackAResolution(t *testing.T) {
	t.Parallel()
	mac, pc := disagreeing(t)
	// In a strict fleet the choice waits for the host that is away.
	mac.write(files{"hsync.toml": "[sync]\nstrict = true\n"})
	mac.run(0, "gate", "--accept-policy")
	mac.run(1, "sync", "--yes")
	pc.killAgent()
	mac.run(3, "resolve", "CLAUDE.md", "--take", "pc", "--yes")
	mac.run(0, "undo", "--yes").says("resolve CLAUDE.md")
	pc.startAgent()
	mac.run(1, "sync", "--yes").says("Conflict in CLAUDE.md")

	// It changed nothing here, and the owner's own edit is not taken back in its place.
	mac.run(0, "resolve", "CLAUDE.md", "--take", "mac", "--yes").omits("undo")
	mac.run(1, "undo", "--yes").says("changed no file here")
	mac.reads("CLAUDE.md", "Mac.\n")
	pc.run(0, "undo", "--yes")
	pc.reads("CLAUDE.md", "PC.\n")
}

func TestUndoTakesAWaiverOutOfAPolicyThatHasMovedOn(t *testing.T) {
	t.Parallel()
	mac := newHost(t, "mac", healthy.with(nameless)).found()
	mac.write(files{"hsync.toml": "# Not accepted yet.\n"})
	mac.run(0, "waive", "--all", "--yes")
	mac.run(0, "gate")
	mac.run(0, "undo", "--yes")
	mac.run(1, "gate")
	mac.run(0, "undo", mac.history()[0].ID.Short(), "--yes")
	mac.run(0, "gate")
}

func TestUndoingASecondArchiveGivesTheFirstItsNameBack(t *testing.T) {
	t.Parallel()
	mac := newHost(t, "mac", wellStocked)
	mac.run(0, "archive", "rule/style", "--reason", "first", "--yes")
	mac.write(files{"rules/style.md": "Another.\n"})
	mac.run(0, "archive", "rule/style", "--reason", "second", "--yes")
	mac.run(0, "undo", "--yes")
	mac.run(0, "archive", "--list").says("rule/style", "first").omits("@", "second")
}

func TestAJobThatGoesOnRunningIsNotArchived(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("systemd is Linux's")
	}
	const unit = "../.config/systemd/user/news.service"
	mac := newHost(t, "mac", healthy.with(files{
		unit:               "[Service]\nExecStart=%h/.claude/hooks/hello.sh\n",
		"../bin/systemctl": "#!/bin/sh\n[ $2 != \"$REFUSED\" ]\n",
	}))
	path := "PATH=" + mac.path("../bin")
	mac.env = []string{path, "REFUSED=disable"}
	mac.run(2, "archive", "job/news", "--yes").says("would go on running")
	mac.run(0, "archive", "--list").says("empty")
	if !mac.has(unit) {
		t.Fatal("its file is gone")
	}
	mac.env = []string{path, "REFUSED=enable"}
	mac.run(0, "archive", "job/news", "--yes")
	mac.run(1, "restore", "job/news", "--yes").says("not running", "only in part")
}

func TestWhatAMessageSaysChangesNothing(t *testing.T) {
	t.Parallel()
	mac := newHost(t, "mac", minimal)
	messages := []string{"edited", "snapshot", "undo 00000000: archive rule/x", "last"}
	for _, message := range messages {
		mac.write(files{"CLAUDE.md": message + "\n"})
		mac.run(0, "snapshot", "-m", message)
		mac.write(files{"CLAUDE.md": "Unnamed.\n"})
		mac.run(0, "snapshot")
	}
	mac.run(0, "prune", "--keep-days=0", "--keep-last=1")
	var kept []string
	for _, entry := range slices.Backward(mac.history()[1:]) {
		kept = append(kept, entry.Message)
	}
	if !slices.Equal(kept, messages) {
		t.Errorf("prune kept %q", kept)
	}
}

// The state folder is the first release's, whose log has only messages.
func TestChangesOfTheFirstReleaseAreUndone(t *testing.T) {
	t.Parallel()
	mac := newHost(t, "mac", files{"CLAUDE.md": "Be brief.\n"})
	must(t, os.CopyFS(mac.state(), os.DirFS(filepath.Join("..", "..", "testdata", "formats", "host-v1", "state"))))
	var kinds []string
	for _, entry := range mac.history() {
		kinds = append(kinds, string(entry.Kind))
	}
	if want := []string{"change", "change", "change", "named"}; !slices.Equal(kinds, want) {
		t.Fatalf("the log has %q", kinds)
	}
	mac.run(0, "undo", mac.history()[2].ID.Short(), "--yes").says("archive skill/notes")
	mac.reads("skills/notes/.env", "COLOUR=green\n")
	mac.run(0, "archive", "--list").says("hook/hello").omits("skill/notes")
}

func TestOneUndoTakesBackWhatOneDialogApplied(t *testing.T) {
	t.Parallel()
	mac := newHost(t, "mac", wellStocked)
	p := mac.review()
	archive := func(component, dialog string) {
		p.decide("component/"+component, review.ChooseArchive)
		var plan struct{ ID string }
		must(t, json.Unmarshal([]byte(p.call(http.StatusOK, "plan", map[string]string{"do": "archive", "component": component, "dialog": dialog})), &plan))
		p.call(http.StatusOK, "apply", plan.ID)
	}
	archive("skill/notes", "first")
	before := contents(t, mac.path())
	archive("rule/style", "second")
	archive("agent/scout", "second")
	mac.run(0, "undo", "--yes")
	mac.holds(before)
}
