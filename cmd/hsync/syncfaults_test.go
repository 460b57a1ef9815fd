package main

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hsync/agent"
	"hsync/snapshots"
	"hsync/transport"
)

// inProcess opens a host inside the test, so that something can happen between a plan and its application.
func (h *host) inProcess(t *testing.T, progress func(string)) *agent.Host {
	for name, value := range map[string]string{"HOME": h.home(), "USERPROFILE": h.home(), "HSYNC_HOME": h.state(), "CLAUDE_CONFIG_DIR": ""} {
		t.Setenv(name, value)
	}
	opened, err := agent.Open(agent.Options{Progress: progress})
	must(t, err)
	t.Cleanup(opened.Close)
	return opened
}

// syncWith syncs, and calls meanwhile once the gate has passed and before any host is told to apply.
func (h *host) syncWith(t *testing.T, meanwhile func()) *agent.SyncPlan {
	plan, err := h.inProcess(t, func(step string) {
		if step == "Applying" {
			meanwhile()
		}
	}).PlanSync(t.Context(), agent.SyncOptions{})
	must(t, err)
	must(t, plan.Apply(t.Context()))
	return plan
}

func TestTheClientRewritingSettingsDuringASyncLosesNothing(t *testing.T) {
	mac, pc := syncedPair(t, files{"settings.json": `{"model": "opus", "theme": "dark"}`})
	mac.write(files{"settings.json": `{"model": "sonnet", "theme": "dark"}`})
	if plan := mac.syncWith(t, func() { pc.write(files{"settings.json": "{\n  \"theme\": \"dark\",\n  \"model\": \"opus\"\n}\n"}) }); !plan.Applied {
		t.Errorf("a mere reordering stopped the sync: %+v", plan.Hosts)
	}
	pc.reads("settings.json", "{\n  \"theme\": \"dark\",\n  \"model\": \"sonnet\"\n}\n")

	mac.write(files{"settings.json": `{"model": "haiku", "theme": "dark"}`})
	const rewritten = `{"model": "sonnet", "theme": "light"}`
	if plan := mac.syncWith(t, func() { pc.write(files{"settings.json": rewritten}) }); plan.Applied || !plan.Outdated() {
		t.Errorf("got %+v", plan.Hosts)
	}
	pc.reads("settings.json", rewritten)
	mac.run(0, "sync", "--yes")
	mac.reads("settings.json", `{"model": "haiku", "theme": "light"}`)
	pc.reads("settings.json", `{"model": "haiku", "theme": "light"}`)
}

func TestAHostThatDroppedOutFinishesWhenItReturns(t *testing.T) {
	mac, pc := syncedPair(t, healthy)
	mac.write(files{"rules/new.md": "New.\n"})
	if plan := mac.syncWith(t, pc.killAgent); plan.Applied || pc.has("rules/new.md") {
		t.Fatalf("got %+v", plan.Hosts)
	}
	pc.startAgent()
	eventually(t, "the PC has finished", func() bool { return pc.has("rules/new.md") })
}

func TestAHostThatReturnsChangedJudgesAfresh(t *testing.T) {
	mac, pc := syncedPair(t, healthy.with(theTwin))
	mac.write(noTwin)
	mac.syncWith(t, pc.killAgent)
	pc.remove("hooks/news.ps1")
	pc.startAgent()
	eventually(t, "the PC has judged again", func() bool { return strings.Contains(pc.log.String(), "no longer passes") })
	pc.reads("settings.json", healthy["settings.json"])
}

// A peer is trusted with code, but may still only write what a harness is made of.
func TestAPeerCanWriteOnlyPortablePaths(t *testing.T) {
	t.Parallel()
	mac, pc := pair(t, files{"CLAUDE.md": "Be brief.\n"})
	mac.killAgent()
	fleet, err := transport.Open(filepath.Join(mac.state(), "fleet"))
	must(t, err)
	defer fleet.Close()
	victim, _ := fleet.Roster().Find("pc")
	var offer struct {
		Tree     snapshots.ID
		Position any
	}
	must(t, fleet.Call(context.Background(), victim.ID, "sync-offer", struct{}{}, &offer))
	position, err := transport.Encode(offer.Position)
	must(t, err)
	before := contents(t, pc.home())

	send := func(path string, content []byte) string {
		root, nodes := snapshots.Tree{
			"CLAUDE.md": {ID: snapshots.Sum([]byte("Be brief.\n"))}, path: {ID: snapshots.Sum([]byte("planted " + path))},
		}.Nodes()
		move := map[string]any{"from": offer.Tree, "to": root, "was": snapshots.Sum(position)}
		var landed struct{ Need []snapshots.ID }
		err := fleet.Call(context.Background(), victim.ID, "sync-commit", map[string]any{
			"commit":  map[string]any{"format": 1, "change": map[string]any{"tree": root, "moves": map[transport.HostID]any{victim.ID: move}}},
			"objects": append(slices.Collect(maps.Values(nodes)), content),
		}, &landed)
		return fmt.Sprint(err, " lacking ", len(landed.Need))
	}
	for path, cause := range map[string]string{
		"../.bashrc":                             "name",
		filepath.ToSlash(pc.home()) + "/planted": "name",
		`hooks\..\..\planted`:                    "may write",
		".credentials.json":                      "may write",
		"plugins/a/hooks.json":                   "may write",
		"bin/unreached":                          "no component runs it",
		"skills/notes/nul":                       "no gate stands",
		"rules/never-gated.md":                   "no gate stands",
	} {
		if answer := send(path, []byte("planted "+path)); !strings.Contains(answer, cause) {
			t.Errorf("%s was answered with %s", path, answer)
		}
	}
	if answer := send("rules/forged.md", []byte("other content")); answer != "<nil> lacking 1" {
		t.Errorf("content that does not match its hash was answered with %s", answer)
	}
	if !maps.Equal(before, contents(t, pc.home())) {
		t.Errorf("the PC holds %v", contents(t, pc.home()))
	}
}
