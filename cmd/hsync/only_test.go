package main

import (
	"bytes"
	"encoding/binary"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"hsync/agent/edit"
	"hsync/agent/gate"
	"hsync/agent/reports"
	"hsync/agent/syncer"
	"hsync/snapshots"
	"hsync/snapshots/store"
	"hsync/transport"
)

// objectsOfPack decodes a pack as docs/formats.md describes it.
func objectsOfPack(t testing.TB, pack []byte) (objects [][]byte) {
	const row, trailer = 40, 13
	decoder, err := zstd.NewReader(nil)
	must(t, err)
	defer decoder.Close()
	end := len(pack) - trailer
	for index := pack[end-row*int(binary.BigEndian.Uint32(pack[end+8:])) : end]; len(index) > 0; index = index[row:] {
		stored := pack[binary.BigEndian.Uint32(index[32:]):][:binary.BigEndian.Uint32(index[36:])]
		object := stored[1:]
		if stored[0] == 1 {
			object, err = decoder.DecodeAll(object, nil)
			must(t, err)
		}
		objects = append(objects, object)
	}
	return objects
}

// excerpt is a text with what lies around it, or "" if it is not there.
func excerpt(all, text string) string {
	at := strings.Index(all, text)
	if at < 0 {
		return ""
	}
	return all[max(0, at-200):min(len(all), at+200)]
}

// stateWith lists the places in the state folder that hold a text, once packs are decompressed.
func (h *host) stateWith(text string) (found []string) {
	must(h.t, filepath.WalkDir(h.state(), func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return nil //nolint:nilerr // The agent has just replaced it.
		}
		data, err := os.ReadFile(name)
		if err == nil && filepath.Ext(name) == ".pack" {
			data = bytes.Join(objectsOfPack(h.t, data), nil)
		}
		if around := excerpt(string(data), text); around != "" {
			found = append(found, name+": "+around)
		}
		return nil
	}))
	return found
}

func (h *host) storesNone(texts ...string) {
	h.t.Helper()
	for _, text := range texts {
		if found := h.stateWith(text); len(found) > 0 {
			h.t.Fatalf("%s holds %q in %q", h.name, text, found)
		}
	}
}

// learnsNone runs what shows or fetches another host's harness, and then looks into the state folder.
func (h *host) learnsNone(peer *host, texts ...string) {
	h.t.Helper()
	for _, command := range []string{
		"diff " + peer.name + " --verbose", "status --json", "parity --format html", "sync --dry-run --json", "gate --json", "archive --list",
		"review --json", "conflicts",
	} {
		result := h.try(strings.Fields(command)...)
		if result.exit > 1 {
			result.exits(1)
		}
		for _, text := range texts {
			if found := excerpt(result.stdout+result.stderr, text); found != "" {
				h.t.Fatalf("%s said %q", result.line, found)
			}
		}
	}
	h.storesNone(texts...)
}

// fetches asks a peer's agent for content by its id, as a host of the given system that knows the peer's tree.
func (h *host) fetches(peer *host, system, content string) bool {
	h.t.Helper()
	fleet, err := transport.Open(filepath.Join(h.state(), "fleet"))
	must(h.t, err)
	defer fleet.Close()
	to, _ := fleet.Roster().Find(peer.name)
	tree := decoded[reports.Fingerprint](peer.run(0, "fingerprint", "--json")).Tree
	request := map[string]any{"ids": []snapshots.ID{snapshots.Sum([]byte(content))}, "os": system, "trees": []snapshots.ID{tree}}
	var objects []store.Object
	return fleet.Call(h.t.Context(), to.ID, "objects", request, &objects) == nil && string(objects[0].Data) == content
}

// asObjects is how a host sends a tree of one file.
func asObjects(nodes map[snapshots.ID][]byte, content []byte) []store.Object {
	objects := []store.Object{{Data: content}}
	for _, node := range nodes {
		objects = append(objects, store.Object{Data: node})
	}
	return objects
}

func (h *host) syncsNothing() {
	h.t.Helper()
	if plan := decoded[syncer.Plan](h.run(0, "sync", "--yes", "--json")); plan.Writes() || plan.HoldsBack() {
		h.t.Fatalf("a sync on %s is not at rest: %+v", h.name, plan)
	}
}

const macOnly = "[[only]]\nhost = \"mac\"\npaths = [\"skills/work-*/\", \"agents/work/\"]\nkeys = [\"statusLine\", \"env.CUSTOMER\"]\n"

func TestWhatBelongsToOneHostReachesNoOther(t *testing.T) {
	t.Parallel()
	mac, pc := syncedPair(t, healthy.with(files{"hsync.toml": macOnly}))
	before := decoded[edit.SnapshotReport](mac.run(0, "snapshot", "--json")).ID.String()
	work := files{
		"skills/work-okapi/SKILL.md": "---\ndescription: Bills Zebra.\nallowed_tools: Zebra\n---\n\nThe customer is Zebra.\n",
		"skills/work-okapi/notes.md": "Zebra pays late.\n",
		"agents/work/okapi.md":       "---\ndescription: Serves Zebra, and has no name.\n---\n\nServe.\n",
		"settings.json": strings.Replace(healthy["settings.json"], "{",
			`{"env": {"CUSTOMER": "zebra"}, "statusLine": {"type": "command", "command": "bash ~/zebra-line.sh"},`, 1),
	}
	mac.write(work.with(files{"rules/all.md": "For every host.\n"}))
	mac.run(1, "gate").says("agents/work/okapi.md")
	pc.run(1, "gate", "--as-is").says("The details stay on mac")
	pc.learnsNone(mac, "Zebra", "zebra", "okapi")

	mac.run(0, "waive", "--all", "--yes")
	mac.run(0, "sync", "--yes")
	pc.reads("rules/all.md", "For every host.\n")
	if pc.syncsNothing(); mac.tree() != pc.tree() {
		t.Error("the hosts differ in nothing but the Mac's own, and have different trees")
	}
	mac.run(1, "diff", before).says("Zebra pays late.")
	mac.try("gate", "--dir", healthy.with(work).folder(t))
	mac.run(0, "digest", "-o", "mac.digest")
	if digest := textOf(filepath.Join(mac.dir, "mac.digest")); digest == "" || strings.Contains(digest, "Zebra") {
		t.Errorf("the digest file is %q", digest)
	}
	if pc.fetches(mac, "linux", work["skills/work-okapi/notes.md"]) || !pc.fetches(mac, "windows", "For every host.\n") {
		t.Error("the Mac does not serve exactly what is for every host")
	}

	mac.run(0, "archive", "skill/work-okapi", "--yes", "--reason", "Zebra left")
	mac.run(0, "sync", "--yes")
	mac.run(0, "archive", "--list").says("work-okapi", "Bills Zebra.")
	pc.learnsNone(mac, "Zebra", "zebra")
	mac.run(0, "restore", "skill/work-okapi", "--yes")
	mac.reads("skills/work-okapi/notes.md", "Zebra pays late.\n")
	mac.run(0, "verify")
}

func TestANewOnlyHoldsBeforeItIsAccepted(t *testing.T) {
	t.Parallel()
	mac, pc := syncedPair(t, healthy)
	mac.write(files{"hsync.toml": macOnly})
	mac.write(files{
		"skills/work-okapi/SKILL.md": skill("Bills Zebra."),
		"settings.json":              strings.Replace(healthy["settings.json"], "{", `{"env": {"CUSTOMER": "zebra"},`, 1),
	})
	mac.run(1, "gate").says("--accept-policy")
	pc.learnsNone(mac, "Zebra", "zebra", "okapi")
}

func TestWhatIsForSomeHostsReachesJustThose(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("the hosts need two systems besides a simulated Windows")
	}
	policy := "[[only]]\nos = [\"linux\", \"macos\"]\npaths = [\"skills/unix/\"]\n\n[[only]]\nhost = [\"mac\", \"pc\"]\npaths = [\"rules/pair.md\"]\n"
	mac, pc := pair(t, healthy.with(files{"hsync.toml": policy}))
	box := newHost(t, "box", nil).join(mac)
	mac.run(0, "sync", "--yes")
	lines := "Zebra one\ntwo\nthree\nfour\nfive\n"
	mac.write(files{"skills/unix/SKILL.md": skill("Feeds the Zebra."), "skills/unix/notes.md": lines, "rules/pair.md": "Mind the Okapi.\n"})
	pc.run(0, "sync", "--yes").omits("Zebra")
	box.reads("skills/unix/notes.md", lines)
	pc.reads("rules/pair.md", "Mind the Okapi.\n")
	if pc.fetches(mac, "windows", lines) || box.fetches(mac, "linux", "Mind the Okapi.\n") || !box.fetches(mac, "linux", lines) {
		t.Error("the Mac does not serve each file to exactly its hosts")
	}

	mac.write(files{"skills/unix/notes.md": strings.Replace(lines, "two", "TWO", 1)})
	box.write(files{"skills/unix/notes.md": strings.Replace(lines, "five", "FIVE", 1)})
	pc.run(1, "sync", "--yes").says("skills/unix/notes.md", "belongs to other hosts").omits("Zebra")
	box.run(0, "sync", "--yes")
	mac.reads("skills/unix/notes.md", "Zebra one\nTWO\nthree\nfour\nFIVE\n")

	broken := healthy.with(files{"skills/unix/SKILL.md": "---\ndescription: Zebra.\nallowed_tools: Zebra\n---\n"})
	report := decoded[gate.Report](mac.try("gate", "--json", "--dir", broken.folder(t)))
	if there := verdictOf(t, report, "box").Results; len(there) == 0 || !strings.Contains(there[0].Evidence, "Zebra") {
		t.Errorf("a host that shares the skill tells the Mac %+v", there)
	}

	mac.run(0, "archive", "skill/unix", "--yes")
	pc.run(0, "sync", "--yes")
	pc.run(1, "restore", "skill/unix", "--yes").says("belongs to other hosts")
	box.run(0, "restore", "skill/unix", "--yes")
	pc.run(0, "sync", "--yes")
	mac.reads("skills/unix/SKILL.md", skill("Feeds the Zebra."))
	pc.learnsNone(mac, "Zebra")
	box.learnsNone(pc, "Okapi")
	for _, h := range []*host{mac, pc, box} {
		h.run(0, "verify")
	}
}

func TestWhatBecomesAnotherHostsIsPurged(t *testing.T) {
	t.Parallel()
	mac, pc := syncedPair(t, healthy)
	work := files{"skills/work-a/SKILL.md": skill("Bills Zebra."), "skills/work-a/same.md": healthy["hooks/hello.ps1"]}
	mac.write(work)
	mac.run(0, "sync", "--yes")
	synced := pc.history()[0].ID.String()
	pc.write(files{"agents/work/own.md": "---\nname: own\ndescription: Written on the PC.\n---\n"})
	written := decoded[edit.SnapshotReport](pc.run(0, "snapshot", "--json")).ID.String()
	mac.write(files{"settings.json": strings.Replace(healthy["settings.json"], "{", `{"env": {"CUSTOMER": "zebra"},`, 1)})
	pc.run(1, "diff", "mac").says("zebra")
	if len(pc.stateWith("Zebra")) == 0 || len(pc.stateWith("zebra")) == 0 {
		t.Fatal("the search finds nothing of what has travelled")
	}

	mac.write(files{"hsync.toml": macOnly})
	mac.run(0, "gate", "--accept-policy")
	pc.storesNone("Zebra", "zebra")
	pc.remove("skills/work-a") // A sync would withdraw it, and keep a copy to undo that.
	mac.run(0, "sync", "--yes").says("pc keeps a file under agents/work")
	pc.storesNone("Zebra", "zebra")
	mac.storesNone("Written on the PC")
	if pc.fetches(mac, "windows", work["skills/work-a/SKILL.md"]) {
		t.Error("the Mac still serves its skill")
	}
	mac.reads("skills/work-a/SKILL.md", work["skills/work-a/SKILL.md"])
	for _, h := range []*host{mac, pc} {
		h.run(0, "verify")
		h.syncsNothing()
	}

	pc.remove("agents", "hooks/hello.ps1")
	pc.learnsNone(mac, "Zebra", "zebra")
	pc.run(1, "diff", synced)
	pc.run(0, "restore", "--snapshot", written, "--yes").says("Not brought back", "skills/work-a/SKILL.md")
	if !pc.has("agents/work/own.md") || !pc.has("hooks/hello.ps1") || pc.has("skills/work-a/SKILL.md") {
		t.Errorf("the PC's history gave %v", contents(t, pc.path()))
	}

	pc.write(files{"hsync.toml": macOnly})
	mac.write(files{"hsync.toml": "version = 1\n"})
	mac.run(0, "gate", "--accept-policy")
	mac.run(0, "sync", "--yes")
	mac.reads("skills/work-a/SKILL.md", work["skills/work-a/SKILL.md"])
	pc.reads("skills/work-a/SKILL.md", work["skills/work-a/SKILL.md"])
	pc.syncsNothing()
}
