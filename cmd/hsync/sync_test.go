package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"hsync/agent/reports"
	"hsync/internal/durable"
)

// syncedPair gives two hosts that have a common ancestor.
func syncedPair(t testing.TB, harness files) (mac, pc *host) {
	t.Helper()
	mac, pc = pair(t, harness)
	mac.run(0, "sync", "--yes")
	return mac, pc
}

func (h *host) tree() string {
	h.t.Helper()
	return decoded[reports.Fingerprint](h.run(0, "fingerprint", "--json")).Tree.String()
}

func (h *host) remove(names ...string) {
	for _, name := range names {
		// Windows refuses while the agent is reading it.
		must(h.t, durable.Retry(func() error { return os.RemoveAll(h.path(name)) }))
	}
}

func (h *host) reads(name, want string) {
	h.t.Helper()
	if got := h.read(name); got != want {
		h.t.Fatalf("%s's %s holds %q, want %q", h.name, name, got, want)
	}
}

func TestANewMachineIsJoinThenSync(t *testing.T) {
	t.Parallel()
	mac := newHost(t, "mac", healthy).found()
	pc := newHost(t, "pc", nil)
	pc.remove(".")
	pc.run(0, pc.joinArgs(mac, "--simulate", "windows")...)
	before := contents(t, mac.path())

	pc.run(1, "sync").says("pc gets", "skill/notes", "--yes")
	pc.run(0, "sync", "--dry-run")
	pc.holds(files{})
	pc.run(0, "sync", "--yes").says("Restart Claude Code on pc")
	if mac.holds(before); mac.tree() != pc.tree() {
		t.Errorf("the PC holds %v", contents(t, pc.path()))
	}
	pc.run(0, "sync").says("Already in sync")
}

func TestOnlyWhatEveryHostPassesLands(t *testing.T) {
	t.Parallel()
	mac, pc := syncedPair(t, healthy)
	before := contents(t, pc.path())

	mac.write(files{"settings.json": healthy["settings.json"][:40]})
	mac.run(1, "sync", "--yes").says("settings.json on mac does not travel")
	pc.holds(before)

	mac.write(noTwin)
	mac.run(1, "sync", "--yes").says("On pc", "hooks/news.ps1", "Nothing was synced")
	pc.holds(before)
	if runtime.GOOS != "windows" {
		mac.write(files{"skills/notes/aux.md": "A name that Windows keeps.\n"})
		mac.run(1, "sync", "--yes").says("name.refused")
		mac.run(0, "waive", "name.refused", "--reason", "try it", "--yes")
		mac.run(1, "sync", "--yes").says("cannot hold")
		mac.remove("skills/notes/aux.md")
		if pc.has("skills/notes/aux.md") {
			t.Error("the PC has a name that Windows keeps")
		}
	}
	mac.write(theTwin)

	pc.killAgent()
	mac.run(3, "sync", "--yes")
	pc.startAgent()
	mac.run(0, "sync", "--yes")

	// The journal's own record shows that the scripts were in place before the settings that name them.
	changes := pc.history()[0].Changes
	if last := changes[len(changes)-1]; last.Path != "settings.json" || !pc.has("hooks/news.ps1") {
		t.Errorf("the order was %v", changes)
	}
	pc.run(0, "undo", "--yes")
	pc.holds(before)
}

func TestEachHostKeepsItsHomeSecretsAndOwnKeys(t *testing.T) {
	t.Parallel()
	mac, pc := syncedPair(t, files{
		"hsync.toml":    "[[only]]\nhost = \"mac\"\nkeys = [\"theme\"]\npaths = [\"scripts/mac.sh\"]\n",
		"settings.json": "{}", "CLAUDE.md": "Be brief.\n",
	})
	pc.write(files{"settings.json": `{"theme": "light"}`})
	mac.write(files{
		"settings.json":  fmt.Sprintf(`{"theme": "dark", "env": {"NOTES": %q, "API_TOKEN": %q}}`, filepath.ToSlash(mac.home())+"/notes", token("mac")),
		"scripts/mac.sh": "true\n",
	})
	mac.run(0, "sync", "--yes").says("On pc, set env.API_TOKEN")
	if settings := pc.read("settings.json"); !strings.Contains(settings, filepath.ToSlash(pc.home())+"/notes") || !strings.Contains(settings, "light") ||
		strings.Contains(settings, "API_TOKEN") || pc.has("scripts/mac.sh") {
		t.Errorf("the PC holds %v", contents(t, pc.path()))
	}

	// That the PC lacks the secret is no deletion, now or after an edit of its own.
	pc.run(0, "sync", "--yes").says("Nothing to sync")
	pc.write(files{"settings.json": strings.Replace(pc.read("settings.json"), "{", `{"model": "opus",`, 1)})
	pc.run(0, "sync", "--yes")
	if settings := mac.read("settings.json"); !strings.Contains(settings, token("mac")) || !strings.Contains(settings, "opus") || !mac.has("scripts/mac.sh") {
		t.Errorf("the Mac holds %v", contents(t, mac.path()))
	}
}

func TestAConflictHoldsOnlyItsComponentUntilItIsResolved(t *testing.T) {
	t.Parallel()
	mac, pc := syncedPair(t, wellStocked)
	mac.write(files{"skills/notes/SKILL.md": skill("Mac notes."), "skills/notes/more.md": "More.\n", "rules/new.md": "New.\n", "rules/style.md": "Edited.\n"})
	pc.write(files{"skills/notes/SKILL.md": skill("PC notes.")})
	pc.remove("rules/style.md")
	mac.run(1, "sync", "--yes").says("Conflict in skills/notes/SKILL.md", "Conflict in rules/style.md")
	if pc.reads("skills/notes/SKILL.md", skill("PC notes.")); pc.has("skills/notes/more.md") || !pc.has("rules/new.md") || !mac.has("rules/style.md") {
		t.Errorf("the PC holds %v", contents(t, pc.path()))
	}
	pc.run(1, "conflicts").says("Mac notes.", "PC notes.")

	pc.run(1, "resolve", "skills/notes/SKILL.md", "--take", "pc", "--yes")
	mac.reads("skills/notes/SKILL.md", skill("PC notes."))
	pc.reads("skills/notes/more.md", "More.\n")
	if runtime.GOOS == "windows" {
		return
	}
	mac.env = []string{"EDITOR=true"}
	mac.run(1, "resolve", "rules/style.md", "--edit", "--yes").says("<<<<<<<")
	mac.env = []string{`EDITOR=sh -c 'echo By hand. >"$0"'`}
	mac.run(0, "resolve", "rules/style.md", "--edit", "--yes")
	pc.reads("rules/style.md", "By hand.\n")
	pc.run(0, "conflicts")
}

func TestDamageDoesNotSpread(t *testing.T) {
	t.Parallel()
	mac, pc := syncedPair(t, wellStocked)
	before := contents(t, mac.path())
	pc.remove("skills", "agents", "commands", "rules", "workflows", "hooks", "scripts", "CLAUDE.md")
	pc.write(files{"settings.json": "{}"})
	mac.run(1, "sync", "--yes").says("pc is held", "--allow-deletes")
	mac.holds(before)

	// With its state lost too, the PC has deleted nothing.
	pc.loseState("sync")
	mac.run(0, "sync", "--yes")
	mac.holds(before)

	pc.write(files{"settings.json": "{}"})
	pc.run(1, "sync", "--yes").says("hooks")
	pc.run(0, "sync", "--yes", "--allow-deletes")
	if strings.Contains(mac.read("settings.json"), "go.sh") {
		t.Error("the owner's word did not count")
	}
}

func TestAnArchiveOnOneHostArchivesOnAll(t *testing.T) {
	t.Parallel()
	mac, pc := syncedPair(t, healthy)
	mac.run(0, "archive", "hook/hello", "--yes")
	mac.run(0, "archive", "skill/notes", "--yes")
	mac.run(0, "sync", "--yes")
	if pc.has("skills/notes") || pc.has("hooks/hello.ps1") || strings.Contains(pc.read("settings.json"), "hello") {
		t.Errorf("the PC holds %v", contents(t, pc.path()))
	}
	pc.run(0, "restore", "hook/hello", "--yes")
	pc.run(0, "sync", "--yes")
	if !mac.has("hooks/hello.ps1") || !strings.Contains(mac.read("settings.json"), "hello") {
		t.Errorf("the Mac holds %v", contents(t, mac.path()))
	}
}

func TestAgentsSyncEachSettledChangeAndThenRest(t *testing.T) {
	t.Parallel()
	mac, pc := pair(t, healthy)
	for _, h := range []*host{mac, pc} {
		h.killAgent()
		h.startAgent("--sync")
	}
	mac.write(files{"rules/mac.md": "Mac.\n"})
	pc.write(files{"rules/pc.md": "PC.\n"})
	eventually(t, "both have both", func() bool { return mac.has("rules/pc.md") && pc.has("rules/mac.md") })

	pc.killAgent()
	mac.remove("rules/mac.md")
	pc.startAgent()
	eventually(t, "the PC has caught up", func() bool { return !pc.has("rules/mac.md") })
}
