package main

import (
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"hsync/agent/inspect"
	"hsync/cmd/hsync/internal/mounttest"
)

func TestANewHostGetsTheHarnessThoughALostOneHadFilesOfItsOwn(t *testing.T) {
	t.Parallel()
	old := newHost(t, "old", minimal.with(files{
		"rules/own.md": "Own.\n", "hsync.toml": "[[only]]\nhost = \"old\"\npaths = [\"rules/own.md\"]\n",
	})).found()
	pc := newHost(t, "pc", nil).join(old, "--simulate", "windows")
	old.run(0, "sync", "--yes")
	old.killAgent()
	pc.run(0, "host", "remove", "old")
	laptop := newHost(t, "laptop", nil).join(pc, "--simulate", "darwin")
	laptop.run(0, "sync", "--yes").says("Synced to laptop")
	laptop.reads("CLAUDE.md", minimal["CLAUDE.md"])

	// No host has the file, and none waits for it once it is everyone's.
	pc.write(files{"hsync.toml": "# Nothing is kept apart.\n"})
	pc.run(0, "gate", "--accept-policy")
	laptop.run(0, "sync", "--yes")
	laptop.reads("hsync.toml", pc.read("hsync.toml"))
}

// Another program puts the old file back in the moment after the journal's commit.
func TestAHostReadsBackWhatItWrote(t *testing.T) {
	t.Parallel()
	mac, pc := syncedPair(t, minimal)
	pc.killAgent()
	mac.write(files{"CLAUDE.md": "Be thorough.\n"})
	applied, reverted := filepath.Join(pc.state(), "store", "applied"), new(atomic.Bool)
	log, err := os.OpenFile(applied, os.O_RDONLY|os.O_CREATE, 0o600)
	must(t, err)
	defer log.Close()
	unmount := mounttest.Fail(t, pc.state(), func(int) syscall.Errno {
		if stat, err := log.Stat(); err == nil && stat.Size() > 0 && !reverted.Swap(true) {
			pc.write(minimal)
		}
		return 0
	})
	pc.run(3, "sync", "--yes").says("CLAUDE.md does not read back").omits("Synced")
	unmount()

	// The old file is no edit of the PC's.
	pc.run(0, "sync", "--yes")
	mac.reads("CLAUDE.md", "Be thorough.\n")
	pc.reads("CLAUDE.md", "Be thorough.\n")
}

func TestAnEditThatAHostCannotTakeIsNotSynced(t *testing.T) {
	t.Parallel()
	mac, pc := syncedPair(t, minimal.with(files{"rules/deploy.md": "Deploy.\n"}))
	pc.write(files{"rules/deploy.md": "Use " + token("a") + ".\n"})
	pc.run(0, "sync", "--yes")
	mac.write(files{"rules/deploy.md": "Never deploy on Fridays.\n"})
	mac.run(1, "sync", "--yes").says("Held: rules/deploy.md. What pc has in that place")
}

func TestARenamedSkillStaysUntilAllOfItCanTravel(t *testing.T) {
	t.Parallel()
	mac, pc := syncedPair(t, minimal.with(files{"skills/old/SKILL.md": skill("Is old."), "skills/old/run.sh": "echo hi\n"}))
	before := contents(t, pc.path())
	mac.remove("skills/old")
	mac.write(files{"skills/new/SKILL.md": skill("Is new."), "skills/new/run.sh": "T=" + token("a") + "\n"})
	mac.run(1, "sync", "--yes", "--no-worse").says("Held: skills/new/run.sh. It cannot travel from mac", "skills/old/run.sh")
	pc.holds(before)
	mac.write(files{"skills/new/run.sh": "echo hello\n"})
	mac.run(0, "sync", "--yes")
	if pc.reads("skills/new/run.sh", "echo hello\n"); pc.has("skills/old") {
		t.Error("the old skill is still there")
	}
}

func TestAnOldResolutionDoesNotOutliveLostState(t *testing.T) {
	t.Parallel()
	mac, pc := disagreeing(t)
	mac.run(0, "resolve", "CLAUDE.md", "--take", "mac", "--yes")
	pc.write(files{"CLAUDE.md": "PC.\n"})
	for _, forgetful := range [][]*host{{pc}, {pc, mac}} {
		for _, h := range forgetful {
			h.loseState("sync")
		}
		mac.run(1, "sync", "--yes").says("Conflict in CLAUDE.md")
		pc.reads("CLAUDE.md", "PC.\n")
	}
}

func TestADeletionDoesNotComeBackAfterLostState(t *testing.T) {
	t.Parallel()
	mac, pc := syncedPair(t, minimal.with(files{"rules/old.md": "Old.\n", "rules/kept.md": "Kept.\n"}))
	mac.run(0, "host", "set", "pc", "--optional")
	pc.killAgent()
	mac.remove("rules/old.md")
	mac.run(0, "sync", "--yes")
	pc.loseState("sync", "store")
	pc.remove("rules/kept.md")
	pc.run(1, "sync", "--yes").says("Conflict in rules/old.md", "removed that earlier", "pc has no record of an earlier sync")
	if mac.has("rules/old.md") || !pc.has("rules/old.md") || !mac.has("rules/kept.md") {
		t.Fatalf("the hosts hold %v and %v", contents(t, mac.path()), contents(t, pc.path()))
	}
	pc.remove("rules/old.md")
	pc.run(0, "sync", "--yes")
}

func TestAResolutionLandsThoughItsWinnerIsAsleep(t *testing.T) {
	t.Parallel()
	mac, pc := disagreeing(t)
	mac.run(0, "host", "set", "pc", "--optional")
	pc.killAgent()
	mac.run(0, "resolve", "CLAUDE.md", "--take", "pc", "--yes")
	mac.reads("CLAUDE.md", "PC.\n")
	pc.run(0, "sync", "--yes")
	pc.reads("CLAUDE.md", "PC.\n")
}

func TestARestoreWhereTheComponentStillLiesKeepsIt(t *testing.T) {
	t.Parallel()
	mac, pc := syncedPair(t, healthy.with(noTwin).with(theTwin))
	before := contents(t, pc.path())
	for _, component := range []string{"skill/notes", "hook/news"} {
		mac.run(0, "archive", component, "--yes")
		pc.run(0, "restore", component, "--yes").says("still in place here").omits("undo")
	}
	pc.run(0, "sync", "--yes")
	pc.holds(before)
	if !mac.has("skills/notes/SKILL.md") || !mac.has("hooks/news.ps1") || !strings.Contains(mac.read("settings.json"), "news") {
		t.Fatalf("the Mac holds %v", contents(t, mac.path()))
	}

	// It is kept once, and not for good.
	mac.remove("skills/notes")
	mac.run(0, "sync", "--yes")
	if pc.has("skills/notes") {
		t.Error("a later deletion did not land")
	}
}

func TestARestoreThatLacksWhatTheComponentRunsSaysSo(t *testing.T) {
	t.Parallel()
	mac := newHost(t, "mac", minimal.with(files{
		"rules/key.md": token("a"), "skills/ship/SKILL.md": skill("Ships."), "skills/ship/run.sh": "T=" + token("b") + "\n",
	})).found()
	pc := newHost(t, "pc", minimal).join(mac, "--simulate", "windows")
	mac.run(0, "archive", "rule/key", "--yes")
	mac.run(0, "archive", "skill/ship", "--yes")
	pc.run(1, "restore", "rule/key", "--yes").says("Nothing was restored")
	pc.run(1, "restore", "skill/ship", "--yes").says("Only mac has skills/ship/run.sh", "only in part")
	mac.run(0, "archive", "--list").says("rule/key", "skill/ship")
}

func TestRestoringWhatASnapshotCouldNotReadIsRefused(t *testing.T) {
	t.Parallel()
	needsLinks(t)
	mac := newHost(t, "mac", files{"rules/style.md": "Be brief.\n"})
	must(t, os.Symlink("nowhere", mac.path("CLAUDE.md")))
	mac.run(0, "snapshot")
	mac.run(1, "restore", "--snapshot", mac.history()[0].ID.Short(), "CLAUDE.md", "--yes").says("could not read CLAUDE.md")
}

func TestAFindingThatWasPickedAndNotMendedIsNoSuccess(t *testing.T) {
	t.Parallel()
	mac := newHost(t, "mac", healthy)
	mac.remove("hooks/go.sh")
	id, _, _ := strings.Cut(findings(decoded[inspect.DoctorReport](mac.run(1, "doctor", "--json")).Results)[0], " ")
	mac.run(1, "fix", id, "--yes").says("Not mended").omits("undo")
}

func TestASkillStaysWhileTheCopyThatReplacesItIsWithheld(t *testing.T) {
	t.Parallel()
	const steps = "Build the release.\nUpload it to the mirror.\nAnnounce it.\n"
	mac, pc := syncedPair(t, minimal.with(files{"skills/old/SKILL.md": skill("Ships.") + steps, "skills/other/SKILL.md": skill("Is unrelated.")}))
	mac.write(files{"skills/new/SKILL.md": skill("Ships faster.") + steps + "Use " + token("a") + ".\n"})
	mac.run(0, "waive", "--failures", "--yes")
	mac.try("sync", "--yes", "--no-worse").says("skills/new/SKILL.md on mac does not travel")
	mac.remove("skills/old", "skills/other")
	mac.run(1, "sync", "--yes", "--no-worse").says("holds back skills/old/SKILL.md")
	if !pc.has("skills/old") || pc.has("skills/other") {
		t.Errorf("the PC holds %v", contents(t, pc.path()))
	}
}
