package main

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"hsync/agent"
	"hsync/agent/syncer"
	"hsync/internal/checktest"
	"hsync/internal/codec"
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
func (h *host) syncWith(t *testing.T, meanwhile func()) *syncer.Plan {
	plan, err := h.inProcess(t, func(step string) {
		if step == "Applying" {
			meanwhile()
		}
	}).Syncer.Plan(t.Context(), syncer.Options{})
	must(t, err)
	must(t, plan.Apply(t.Context()))
	return plan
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
	position, err := codec.Marshal(offer.Position)
	must(t, err)
	before := contents(t, pc.home())

	send := func(path string, content []byte) string {
		tree := snapshots.TreeOf(map[string]snapshots.Entry{
			"CLAUDE.md": {ID: snapshots.Sum([]byte("Be brief.\n"))}, path: {ID: snapshots.Sum([]byte("planted " + path))},
		})
		root, nodes := tree.ID(), tree.Encode()
		move := map[string]any{"from": offer.Tree, "to": root, "was": snapshots.Sum(position)}
		var landed struct{ Need []snapshots.ID }
		err := fleet.Call(context.Background(), victim.ID, "sync-commit", map[string]any{
			"commit":  map[string]any{"format": 1, "change": map[string]any{"tree": root, "moves": map[transport.HostID]any{victim.ID: move}}},
			"objects": asObjects(nodes, content),
		}, &landed)
		return fmt.Sprint(err, " lacking ", len(landed.Need))
	}
	causes := map[string]string{
		"../.bashrc":                             "name",
		filepath.ToSlash(pc.home()) + "/planted": "name",
		`hooks\..\..\planted`:                    "may write",
		".credentials.json":                      "may write",
		"plugins/a/hooks.json":                   "may write",
		"bin/unreached":                          "no component runs it",
		"skills/notes/nul":                       "no gate stands",
		"rules/never-gated.md":                   "no gate stands",
	}
	if runtime.GOOS == "windows" {
		// A drive letter and a device are refused by earlier rules.
		causes[filepath.ToSlash(pc.home())+"/planted"], causes["skills/notes/nul"] = "may write", "no path within"
	}
	for path, cause := range causes {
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

func TestASyncIsNotJudgedByWhatAnAgentRemembers(t *testing.T) {
	t.Parallel()
	mac, pc := syncedPair(t, healthy.with(files{
		"settings.json":                     checktest.Hook("Stop", "", "sh ~/.claude/skills/notes/node_modules/tidy.sh"),
		"skills/notes/node_modules/tidy.sh": "true\n",
	}))
	mac.run(0, "status")
	pc.remove("skills/notes/node_modules")
	mac.write(files{"skills/other/SKILL.md": skill("Does other things.")})
	if verdict := decoded[syncer.Plan](mac.run(0, "sync", "--yes", "--json")).Gate.Verdicts[1]; verdict.Status != "red" {
		t.Errorf("got %+v", verdict)
	}
}

func TestAScriptThatIsHookedAgainArrivesWithItsEntry(t *testing.T) {
	t.Parallel()
	hooked := checktest.Hook("Stop", "", "sh ~/.claude/bin/tidy.sh")
	mac, pc := syncedPair(t, files{"settings.json": hooked, "bin/tidy.sh": "true\n", "CLAUDE.md": "Be brief.\n"})
	mac.write(files{"settings.json": `{"model": "opus"}`})
	mac.run(0, "sync", "--yes", "--allow-deletes")
	pc.reads("bin/tidy.sh", "true\n")
	mac.write(files{"settings.json": hooked, "bin/tidy.sh": "true again\n"})
	mac.run(0, "sync", "--yes")
	pc.reads("bin/tidy.sh", "true again\n")
}

func TestAnAgentHoldsAMassDeletionThatTakesAWhile(t *testing.T) {
	t.Parallel()
	harness := files{"CLAUDE.md": "Be brief.\n"}
	for i := range 12 {
		harness[fmt.Sprintf("rules/r%d.md", i)] = fmt.Sprintln("Rule", i)
	}
	mac, pc := syncedPair(t, harness)
	before := contents(t, pc.path())
	mac.killAgent()
	mac.startAgent("--sync")
	for i := range 12 {
		mac.remove(fmt.Sprintf("rules/r%d.md", i))
		time.Sleep(100 * time.Millisecond)
	}
	eventually(t, "the Mac is held", func() bool { return strings.Contains(mac.log.String(), "is held") })
	pc.holds(before)
}
