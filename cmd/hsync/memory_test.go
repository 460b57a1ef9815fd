package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"hsync/agent/syncer"
	"hsync/checks/harness"
	"hsync/diffing/reconcile"
	"hsync/internal/codec"
	"hsync/snapshots"
	"hsync/snapshots/store"
	"hsync/transport"
)

const (
	sshRemote   = "git@github.com:Acme/app.git"
	httpsRemote = "https://dev:hunter2@github.com/acme/app"
	appMemory   = "projects/github.com/acme/app/memory/"
)

var minimal = files{"CLAUDE.md": "Be brief.\n"}

// memoryOf is where the client keeps the notes of a project below the home folder.
func (h *host) memoryOf(project string) string {
	return "projects/" + harness.Slug(filepath.Join(h.home(), project)) + "/memory/"
}

// workIn makes a checkout in which the client has run, and returns its memory.
func (h *host) workIn(project, remote string) string {
	dir := files{".git/config": "[core]\n\tbare = false\n[remote \"origin\"]\n\turl = " + remote + "\n"}.writeTo(h.t, filepath.Join(h.home(), project))
	record, _ := json.Marshal(map[string]string{"type": "user", "cwd": dir})
	h.write(files{strings.TrimSuffix(h.memoryOf(project), "memory/") + "session.jsonl": "{\"type\":\"summary\"}\n" + string(record) + "\n"})
	return h.memoryOf(project)
}

// sharedMemory gives two hosts that have synced the notes of a project, which each keeps at a path of its own.
func sharedMemory(t *testing.T, notes files) (mac, pc *host, onMac, onPC string) {
	mac, pc = pair(t, minimal)
	onMac, onPC = mac.workIn("work/app", sshRemote), pc.workIn("src/checkout", httpsRemote)
	mac.write(notes.below(filepath.Clean(onMac)))
	pc.run(0, "sync", "--memory", "--yes").says("Memory synced to pc").omits("hunter2")
	return mac, pc, onMac, onPC
}

func TestMemoryFollowsTheProjectOnlyWhenAsked(t *testing.T) {
	t.Parallel()
	mac, pc := pair(t, files{"settings.json": `{"autoMemoryDirectory": "~/notes"}`})
	app, site := mac.workIn("work/app", sshRemote), mac.workIn("site", "git@github.com:acme/site.git")
	mac.write(files{
		app + "MEMORY.md": "- Deploy on Fridays\n", app + "topics/quokka.md": "Quokka.\n", app + "keys.md": token("a") + "\n",
		site + "MEMORY.md": "- Of the site\n", mac.memoryOf("gone/diary") + "MEMORY.md": "- No folder\n", "agent-memory/scout/MEMORY.md": "- Scouted\n",
	})
	files{"notes/MEMORY.md": "- Moved\n", "notes/run.sh": "echo\n"}.writeTo(t, mac.home())
	onPC := pc.workIn("src/checkout", httpsRemote)
	files{"site/.git/config": "[remote \"origin\"]\nurl = git@github.com:other/site.git\n"}.writeTo(t, pc.home())
	before := contents(t, pc.path())

	pc.run(0, "sync", "--yes").omits("quokka")
	pc.run(0, "conflicts")
	for _, stored := range []string{"- Deploy on Fridays\n", "Quokka.\n"} {
		objects := store.At(filepath.Join(mac.state(), "store"))
		if err := objects.Usable(); err != nil || objects.Has(snapshots.Sum([]byte(stored))) {
			t.Errorf("%q was within a peer's reach unasked (%v)", stored, err)
		}
	}
	pc.run(1, "sync", "--memory").says("pc gets, in memory", "projects/github.com/acme/app/memory", "--yes")
	pc.run(0, "sync", "--memory", "--dry-run")
	pc.holds(before)

	pc.run(0, "sync", "--memory", "--yes").says(appMemory + "keys.md on mac does not travel").omits(token("a"))
	pc.holds(before.with(contents(t, files{
		onPC + "MEMORY.md": "- Deploy on Fridays\n", onPC + "topics/quokka.md": "Quokka.\n",
		pc.memoryOf("gone/diary") + "MEMORY.md": "- No folder\n", "agent-memory/scout/MEMORY.md": "- Scouted\n",
	}.folder(t))))
	if moved := contents(t, filepath.Join(pc.home(), "notes")); !maps.Equal(moved, contents(t, files{"MEMORY.md": "- Moved\n"}.folder(t))) {
		t.Errorf("autoMemoryDirectory holds %v", moved)
	}
	mac.run(0, "sync", "--memory").says("Already in sync")
}

func TestLinesAddedToTheIndexOnBothHostsAreKept(t *testing.T) {
	t.Parallel()
	mac, pc, onMac, onPC := sharedMemory(t, files{"MEMORY.md": "# Index\n- old\n- stale\n"})
	mac.run(0, pruneAll...)
	pc.run(0, pruneAll...)
	mac.write(files{onMac + "MEMORY.md": "# Index\n- old\n- from mac\n"}.with(nameless))
	pc.write(files{onPC + "MEMORY.md": "# Index\n- old\n- stale\n- from pc\n"})

	// An agent is red, which memory does not wait for.
	if plan := decoded[syncer.Plan](mac.run(1, "sync", "--memory", "--yes", "--json")); len(plan.Waiting) != 1 || !plan.Memory.Applied || len(plan.Conflicts) > 0 {
		t.Errorf("got %+v", plan)
	}
	mac.reads(onMac+"MEMORY.md", "# Index\n- old\n- from mac\n- from pc\n")
	pc.reads(onPC+"MEMORY.md", "# Index\n- old\n- from mac\n- from pc\n")
	pc.run(0, "undo", "--yes")
	pc.reads(onPC+"MEMORY.md", "# Index\n- old\n- stale\n- from pc\n")
}

func TestAConflictInMemoryIsResolvedByItsProject(t *testing.T) {
	t.Parallel()
	mac, pc, onMac, onPC := sharedMemory(t, files{"build.md": "Use make.\n"})
	mac.write(files{onMac + "build.md": "Use just.\n"})
	pc.write(files{onPC + "build.md": "Use task.\n", onPC + "other.md": "Other.\n"})
	mac.run(1, "sync", "--memory", "--yes").says("Conflict in " + appMemory + "build.md")
	mac.reads(onMac+"other.md", "Other.\n")
	pc.run(1, "conflicts").says("hsync resolve "+appMemory+"build.md", "Use just.", "Use task.")
	pc.run(0, "resolve", appMemory+"build.md", "--take", "mac", "--yes")
	pc.reads(onPC+"build.md", "Use just.\n")
	mac.run(0, "conflicts")
}

func TestAMovedProjectOrALostFolderDeletesNoMemory(t *testing.T) {
	t.Parallel()
	notes := files{"MEMORY.md": "- a\n", "a.md": "A.\n", "b.md": "B.\n"}
	mac, pc, onMac, onPC := sharedMemory(t, notes)
	pc.remove(onPC + "b.md")
	pc.run(0, "sync", "--memory", "--yes")
	if mac.has(onMac + "b.md") {
		t.Error("a note that was deleted on purpose stayed")
	}

	pc.remove(onPC+"MEMORY.md", onPC+"a.md")
	pc.run(1, "sync", "--memory", "--yes").says("pc is held", "--allow-deletes")
	pc.remove(onPC)
	pc.run(0, "sync", "--memory", "--yes")
	pc.reads(onPC+"a.md", "A.\n")

	must(t, os.RemoveAll(filepath.Join(pc.home(), "src")))
	moved := pc.workIn("elsewhere/app", httpsRemote)
	pc.write(files{moved + "c.md": "C.\n"})
	mac.run(0, "sync", "--memory", "--yes")
	for _, dir := range []string{mac.path(onMac), pc.path(moved)} {
		if got := contents(t, dir); !maps.Equal(got, contents(t, files{"MEMORY.md": "- a\n", "a.md": "A.\n", "c.md": "C.\n"}.folder(t))) {
			t.Errorf("%s holds %v", dir, got)
		}
	}
}

func TestAnAgentSyncsMemoryAsItChanges(t *testing.T) {
	t.Parallel()
	mac, pc := pair(t, minimal)
	mac.killAgent()
	mac.run(2, "agent", "--memory").says("--sync")
	mac.startAgent("--sync", "--memory")
	for _, text := range []string{"- one\n", "- one\n- two\n"} {
		mac.write(files{mac.memoryOf("app") + "MEMORY.md": text})
		eventually(t, "the note has arrived", func() bool {
			data, _ := os.ReadFile(pc.path(pc.memoryOf("app"), "MEMORY.md"))
			return string(data) == text
		})
	}
}

// Memory needs no gate, so it must be no way to the rest of the harness.
func TestAPeerCanWriteOnlyNotesAsMemory(t *testing.T) {
	t.Parallel()
	mac, pc := pair(t, files{"settings.json": `{"autoMemoryDirectory": "~/.claude/rules"}`})
	mac.killAgent()
	fleet, err := transport.Open(filepath.Join(mac.state(), "fleet"))
	must(t, err)
	defer fleet.Close()
	peer, _ := fleet.Roster().Find("pc")
	fresh, err := codec.Marshal(reconcile.Position{})
	must(t, err)
	send := func(folder, path string) error {
		empty, nodes := snapshots.Tree{}.ID(), snapshots.Tree{}.Encode()
		tree := snapshots.TreeOf(map[string]snapshots.Entry{path: {ID: snapshots.Sum([]byte("A note.\n"))}})
		maps.Copy(nodes, tree.Encode())
		move := map[string]any{"from": empty, "to": tree.ID(), "was": snapshots.Sum(fresh)}
		return fleet.Call(t.Context(), peer.ID, "sync-commit", map[string]any{
			"commit":  map[string]any{"format": 1, "memory": folder, "change": map[string]any{"tree": tree.ID(), "moves": map[transport.HostID]any{peer.ID: move}}},
			"objects": asObjects(nodes, []byte("A note.\n")),
		}, nil)
	}
	before := contents(t, pc.home())
	for _, try := range [][3]string{
		{"rules", "a.md", "not a folder of memory"},
		{"projects/../memory", "a.md", "not a folder of memory"},
		{"projects/p", "a.jsonl", "not a folder of memory"},
		{"agent-memory/..", "CLAUDE.md", "not a folder of memory"},
		{"auto-memory", "a.md", "overlaps the harness"},
		{"projects/p/memory", "../a.md", "name"},
		{"projects/p/memory", ".claude/CLAUDE.md", "may write"},
		{"projects/p/memory", "id_rsa", "may write"},
	} {
		if answer := fmt.Sprint(send(try[0], try[1])); !strings.Contains(answer, try[2]) {
			t.Errorf("%s in %s was answered with %s", try[1], try[0], answer)
		}
	}
	if !maps.Equal(before, contents(t, pc.home())) {
		t.Errorf("the PC holds %v", contents(t, pc.home()))
	}
	must(t, send("projects/p/memory", "a.md"))
	pc.reads("projects/p/memory/a.md", "A note.\n")
}
