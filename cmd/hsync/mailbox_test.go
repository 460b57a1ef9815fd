package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"hsync/agent/fleet"
)

// newMailbox is a folder, or a bare repository.
func (h *host) newMailbox(kind string) string {
	place := h.t.TempDir()
	if kind == "git" {
		needs(h.t, "git")
		h.git("init", "--bare", place).exits(0)
	}
	return place
}

// apart gives two hosts that have synced, and whose agents have stopped.
func apart(t testing.TB, harness files, kind string) (mac, pc *host, place string) {
	mac, pc = pair(t, harness)
	mac.run(0, "sync", "--yes", "--timeout", "5m")
	place = mac.newMailbox(kind)
	for _, h := range []*host{mac, pc} {
		h.killAgent()
		h.run(0, "mailbox", "set", place)
	}
	return mac, pc, place
}

// carried reads every file in a mailbox.
func carried(t testing.TB, place string) map[string]string {
	all := map[string]string{}
	must(t, filepath.WalkDir(place, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		all[strings.TrimPrefix(path, place)] = string(data)
		return err
	}))
	return all
}

func TestHostsThatAreNeverOnTogether(t *testing.T) {
	for _, kind := range []string{"folder", "git"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			mac, pc, place := apart(t, healthy, kind)
			mac.write(files{"skills/zebra/SKILL.md": skill("Counts stripes.")})
			mac.run(3, "sync", "--yes").says("in the mailbox for pc")
			seen := fmt.Sprint(carried(t, place))
			if kind == "git" {
				seen += mac.git("-C", place, "cat-file", "--batch-all-objects", "--batch").exits(0).stdout
			}
			if strings.Contains(seen, "zebra") || strings.Contains(seen, "SKILL") || strings.Contains(seen, "stripes") {
				t.Error("the mailbox can be read")
			}
			mac.run(0, "status").says("by mailbox", "1 change waiting for pc").omits("Start `hsync agent`")
			pc.run(0, "sync", "--yes").says("mac is away, and holds the result", "Synced to pc")
			if pc.read("skills/zebra/SKILL.md") != skill("Counts stripes.") {
				t.Error("the skill did not cross")
			}
			mac.run(0, "sync", "--yes")
			if status := decoded[fleet.StatusReport](mac.run(0, "status", "--json")); len(status.Waiting) > 0 {
				t.Errorf("still waiting: %+v", status.Waiting)
			}

			// The merge goes ahead once the PC has answered.
			mac.repository(healthy.below("claude"))
			mac.run(0, "gate", "install")
			mac.git("switch", "-c", "news").exits(0)
			mac.commit(files{"claude/skills/more/SKILL.md": skill("Does more.")}).exits(0)
			mac.git("switch", "main").exits(0)
			if mac.git("merge", "--ff-only", "news").says("No verdict", "stays asked").exit == 0 {
				t.Fatal("the merge went through")
			}
			pc.run(0, "mailbox", "exchange").says("judged 1 change")
			receipt := filepath.Join(mac.root, "news.receipt")
			mac.run(0, "gate", "--rev", "news", "--receipt", receipt).says("answered")
			mac.run(0, "gate", "verify", receipt, "--rev", "news")
			mac.git("merge", "--ff-only", "news").exits(0)

			// A third machine joins without meeting either.
			box := newHost(t, "box", nil)
			code := decoded[fleet.Invitation](pc.run(0, "invite", "--mailbox", "--json")).Code
			join := []string{"join", code, "--mailbox", place, "--name", "box", "--listen", "127.0.0.1:0", "--simulate", "linux"}
			box.run(3, join...).says("run this again")
			pc.run(0, "mailbox", "exchange")
			box.run(0, join...).says("paired with mac and pc")
			box.try("sync", "--yes").says("Synced to box")
			if box.read("skills/zebra/SKILL.md") == "" {
				t.Error("the newcomer has no harness")
			}
			mac.run(0, "mailbox", "exchange").says("box")
			mac.run(0, "mailbox", "remove").says("no longer")
			mac.run(2, "mailbox", "exchange").says("has no mailbox")
		})
	}
}

func TestAgentsUseTheMailboxForHostsThatAreAway(t *testing.T) {
	t.Parallel()
	mac, pc, _ := apart(t, healthy, "folder")
	proposed := healthy.with(files{"rules/new.md": "New.\n"}).folder(t)
	mac.run(3, "gate", "--dir", proposed)
	must(t, os.Remove(filepath.Join(pc.state(), "fleet", "peers.cbor"))) // The PC cannot find the Mac.
	mac.startAgent("--sync")
	mac.write(files{"skills/zebra/SKILL.md": skill("Counts stripes.")})
	eventually(t, "the Mac's agent has posted the edit", func() bool {
		return strings.Contains(pc.try("sync", "--dry-run").stdout, "skill/zebra")
	})
	mac.killAgent()

	pc.startAgent("--sync")
	eventually(t, "the PC's answers are in the mailbox", func() bool {
		status := mac.try("status").stdout
		return strings.Contains(status, "every host has answered") && !strings.Contains(status, "waiting for pc")
	})
	pc.killAgent()
	mac.run(0, "gate", "--dir", proposed)
	if pc.read("skills/zebra/SKILL.md") == "" {
		t.Error("the skill did not cross")
	}
}

// BenchmarkMailboxOneEdit counts the bytes that both hosts write to the mailbox, until the edit is confirmed and cleared.
func BenchmarkMailboxOneEdit(b *testing.B) {
	mac, pc, place := apart(b, largeHarness(), "folder")
	mac.run(0, "sync", "--yes")
	pc.run(0, "sync", "--yes")
	before, written := carried(b, place), map[*host]int{}
	sync := func(h *host, exit int) {
		h.run(exit, "sync", "--yes")
		now := carried(b, place)
		for name, data := range now {
			if _, was := before[name]; !was {
				written[h] += len(data)
			}
		}
		before = now
	}
	edits := 0
	for b.Loop() {
		edits++
		mac.write(files{"skills/edited/SKILL.md": skill(fmt.Sprintf("Edit number %d.", edits))})
		sync(mac, 3)
		sync(pc, 0)
		sync(mac, 0)
	}
	b.ReportMetric(float64(written[mac])/float64(edits), "sender-B/op")
	b.ReportMetric(float64(written[pc])/float64(edits), "reader-B/op")
	if total := (written[mac] + written[pc]) / edits; total >= 50_000 {
		b.Errorf("one edit writes %d bytes", total)
	}
}
