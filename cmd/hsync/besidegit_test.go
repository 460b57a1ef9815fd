package main

import (
	"os"
	"strings"
	"testing"
)

// syncingPair gives two hosts whose agents sync by themselves, once they have.
func syncingPair(t *testing.T, harness files) (mac, pc *host) {
	mac, pc = pair(t, harness)
	mac.run(0, "sync", "--yes")
	for _, h := range []*host{mac, pc} {
		h.killAgent()
		h.startAgent("--sync")
	}
	return mac, pc
}

func (h *host) awaitText(name, want string) {
	h.t.Helper()
	eventually(h.t, h.name+" has the new "+name, func() bool {
		data, _ := os.ReadFile(h.path(name))
		return string(data) == want
	})
}

func (h *host) harnessInGit() {
	needs(h.t, "git")
	h.dir = h.path()
	h.git("init", "-b", "main").exits(0)
	h.commit(nil).exits(0)
}

func TestACloneWithOtherLineEndsHasNoConflict(t *testing.T) {
	t.Parallel()
	harness := files{"CLAUDE.md": "# Mine\n\nBe brief.\n", "skills/s/SKILL.md": "---\ndescription: Does it.\n---\n", "scripts/a.sh": "#!/bin/sh\nexit 0\n"}
	cloned := files{}
	for name, text := range harness {
		cloned[name] = strings.ReplaceAll(text, "\n", "\r\n")
	}
	mac := newHost(t, "mac", harness).found()
	pc := newHost(t, "pc", cloned).join(mac, "--simulate", "windows")
	pc.run(0, "sync", "--yes").omits("onflict")
	for name, text := range harness {
		if mac.read(name) != text || pc.read(name) != text {
			t.Errorf("%s is %q on the Mac and %q on the PC", name, mac.read(name), pc.read(name))
		}
	}

	mac.write(files{"CLAUDE.md": harness["CLAUDE.md"] + "Mac.\n", "rules/a.md": "Mac.\n"})
	pc.write(files{"CLAUDE.md": cloned["CLAUDE.md"] + "PC.\r\n", "rules/a.md": "PC.\n"})
	pc.run(2, "resolve", "--both")
	pc.run(0, "resolve", "--all", "--both", "--yes").says("2 conflicts")
	if got := mac.read("CLAUDE.md"); got != harness["CLAUDE.md"]+"Mac.\nPC.\n" {
		t.Errorf("both sides are %q", got)
	}
}

func TestAnOldBranchDoesNotSpread(t *testing.T) {
	t.Parallel()
	mac, pc := syncingPair(t, files{"CLAUDE.md": "One.\n"})
	mac.harnessInGit()
	mac.git("branch", "old").exits(0)
	mac.commit(files{"CLAUDE.md": "Two.\n", "rules/new.md": "New.\n"}).exits(0)
	pc.awaitText("rules/new.md", "New.\n")
	pc.awaitText("CLAUDE.md", "Two.\n")

	mac.git("checkout", "old").exits(0)
	eventually(t, "the agent says why it waits", func() bool { return strings.Contains(mac.log.String(), "the branch old") })
	pc.write(files{"rules/pc.md": "PC.\n"})
	pc.run(1, "sync", "--yes").says("old", "checkout", "resume")
	if pc.read("CLAUDE.md") != "Two.\n" || pc.read("rules/new.md") != "New.\n" {
		t.Fatal("the old branch reached the PC")
	}
	mac.git("checkout", "main").exits(0)
	mac.awaitText("rules/pc.md", "PC.\n")

	// Dropping a stash changes no file of the harness.
	mac.write(files{"CLAUDE.md": "Three.\n"})
	pc.awaitText("CLAUDE.md", "Three.\n")
	mac.run(0, "sync", "--yes")
	mac.git("stash").exits(0)
	eventually(t, "the agent says why it waits", func() bool { return strings.Contains(mac.log.String(), "stash") })
	mac.git("stash", "drop").exits(0)
	pc.awaitText("CLAUDE.md", "Two.\n")

	mac.git("checkout", "old").exits(0)
	mac.run(0, "resume", "--dry-run").says("rules/new.md")
	mac.run(0, "resume", "--yes")
	pc.awaitText("CLAUDE.md", "One.\n")
}

func TestAMergeInAClonePausesAndAPullHasAWayOut(t *testing.T) {
	t.Parallel()
	mac, pc := pair(t, files{"CLAUDE.md": "One.\n"})
	mac.harnessInGit()
	pc.dir = pc.path()
	must(t, os.Remove(pc.path("CLAUDE.md")))
	pc.git("clone", mac.path(), ".").exits(0)
	mac.run(0, "sync", "--yes").omits("autostash")

	for i, rebase := range []string{"--no-rebase", "--rebase"} {
		added := "rules/" + rebase[2:] + ".md"
		mac.commit(files{"CLAUDE.md": rebase + "\n", added: "New.\n"}).exits(0)
		if synced := mac.run(0, "sync", "--yes"); strings.Contains(synced.stdout, "--autostash") != (i == 0) {
			t.Errorf("sync %d warns wrongly:\n%s", i, synced.stdout)
		}
		if pc.git("pull", rebase).exit == 0 {
			t.Fatal("the warning was not needed")
		}
		pc.git("pull", rebase, "--autostash").says(added)
		pc.git("add", added).exits(0)
		pc.git("pull", rebase, "--autostash").exits(0)
		if left := pc.git("status", "--short").stdout + pc.git("stash", "list").stdout; left != "" {
			t.Fatalf("the pull left %s", left)
		}
		pc.run(0, "sync", "--yes")
	}

	mac.git("checkout", "-b", "topic", "HEAD~").exits(0)
	mac.commit(files{"CLAUDE.md": "Topic.\n"}).exits(0)
	mac.git("checkout", "main").exits(0)
	mac.git("merge", "topic").says("CONFLICT")
	mac.run(1, "doctor").says("file.conflict-markers")
	mac.run(1, "sync", "--yes").says("merge")
	mac.commit(files{"rules/beside.md": "Fine.\n"}).exits(0)
	mac.run(1, "sync", "--yes").says("CLAUDE.md")
	if pc.read("CLAUDE.md") != "--rebase\n" || pc.read("rules/beside.md") != "Fine.\n" {
		t.Errorf("after markers were committed the PC has %q", pc.read("CLAUDE.md"))
	}
}
