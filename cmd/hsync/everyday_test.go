package main

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"hsync/agent/syncer"
	"hsync/internal/checktest"
)

// storeStub is a hook whose program is only a stub on Windows.
var storeStub = checktest.Hook("Stop", "", "python3 -c pass")

// trio gives three hosts that have synced, the last simulating Windows.
func trio(t *testing.T, agentFlags ...string) (a, b, pc *host) {
	needs(t, "python3")
	harness := minimal.with(files{"settings.json": `{"model": "sonnet"}`})
	a = newHost(t, "a", harness).found()
	b = newHost(t, "b", harness).join(a)
	pc = newHost(t, "pc", harness).join(a, "--simulate", "windows")
	a.run(0, "sync", "--yes")
	for _, h := range []*host{a, b, pc} {
		if len(agentFlags) > 0 {
			h.killAgent()
			h.startAgent(agentFlags...)
		}
	}
	return a, b, pc
}

func TestOneRedChangeHoldsOnlyItself(t *testing.T) {
	t.Parallel()
	a, b, pc := trio(t)
	later := skill("Comes later.")
	a.write(files{"settings.json": strings.Replace(storeStub, "{", `{"model": "sonnet", "language": "french", `, 1), "skills/later/SKILL.md": later})
	a.run(1, "sync", "--yes").says("Held: hook/python3", "Store stub", "hsync only hook/python3 --except pc", "Synced to b and pc, except what is held")
	for _, h := range []*host{b, pc} {
		h.reads("skills/later/SKILL.md", later)
		if settings := h.read("settings.json"); strings.Contains(settings, "python3") || !strings.Contains(settings, "french") {
			t.Errorf("%s has %s", h.name, settings)
		}
	}
	a.run(1, "gate").says("hsync only hook/python3 --except pc")
}

func TestHostsThatAreAwakeSyncAndTheSleeperCatchesUp(t *testing.T) {
	t.Parallel()
	a, b, pc := trio(t, "--sync")
	pc.killAgent()
	later := skill("Comes later.")
	a.write(files{"settings.json": strings.Replace(storeStub, "{", `{"model": "sonnet", `, 1)})
	a.write(files{"skills/later/SKILL.md": later})
	b.awaitText("skills/later/SKILL.md", later)
	if strings.Contains(b.read("settings.json"), "python3") {
		t.Error("a hook that would break the sleeping PC has landed")
	}
	a.killAgent()
	pc.startAgent("--sync")
	pc.awaitText("skills/later/SKILL.md", later)
}

func TestAGateNamesWhatWouldBreakAnOptionalHostThatIsAway(t *testing.T) {
	t.Parallel()
	needs(t, "python3")
	mac, pc := syncedPair(t, minimal)
	mac.run(0, "host", "set", "pc", "--optional")
	pc.killAgent()
	mac.write(files{"settings.json": storeStub})
	mac.run(0, "gate").says("On pc", "python3", "Not judged on pc")
}

func TestAHeldChangeLandsByItselfOnceItsProgramIsInstalled(t *testing.T) {
	runsShellHooks(t)
	a, b := newHost(t, "a", minimal), newHost(t, "b", minimal)
	install := func(h *host) {
		must(t, os.WriteFile(filepath.Join(h.root, "tidyup"), []byte("#!/bin/sh\n"), 0o755))
	}
	for _, h := range []*host{a, b} {
		h.env = append(h.env, "PATH="+h.root+":/usr/bin:/bin")
	}
	install(a)
	b.join(a.found())
	a.run(0, "sync", "--yes")
	a.write(files{"settings.json": checktest.Hook("Stop", "", "tidyup")})
	a.run(1, "sync", "--yes").says("Held: hook/tidyup", "On b")
	a.killAgent()
	a.startAgent("--sync")
	a.write(files{"rules/new.md": "New.\n"})
	b.awaitText("rules/new.md", "New.\n")
	install(b)
	eventually(t, "the hook has landed", func() bool { return b.has("settings.json") && strings.Contains(b.read("settings.json"), "tidyup") })
}

func TestAConflictInOneKeyHoldsThatKey(t *testing.T) {
	t.Parallel()
	mac, pc := syncedPair(t, minimal.with(files{"settings.json": `{"model": "sonnet"}`}))
	mac.write(files{"settings.json": `{"model": "opus", "permissions": {"allow": ["Bash(make:*)"]}}`})
	pc.write(files{"settings.json": `{"model": "haiku"}`})
	mac.run(1, "sync", "--yes").says("at model")
	if settings := pc.read("settings.json"); !strings.Contains(settings, "make") || !strings.Contains(settings, "haiku") {
		t.Errorf("the PC has %s", settings)
	}
	pc.run(0, "resolve", "settings.json", "--take", "pc", "--yes")
	if mac.tree() != pc.tree() || !strings.Contains(mac.read("settings.json"), "haiku") {
		t.Errorf("the Mac has %s", mac.read("settings.json"))
	}
}

func TestAnImportThatIsDroppedWhileItsFileIsEditedStopsNothing(t *testing.T) {
	t.Parallel()
	mac, pc := syncedPair(t, files{"CLAUDE.md": "Hi\n@docs/n.md\n", "docs/n.md": "notes\n"})
	mac.write(files{"CLAUDE.md": "Hi\n"})
	pc.write(files{"docs/n.md": "notes\nmore\n", "rules/new.md": "New.\n"})
	mac.run(0, "sync", "--yes")
	pc.run(0, "sync", "--yes")
	mac.reads("rules/new.md", "New.\n")
	pc.reads("docs/n.md", "notes\nmore\n")
}

func TestAConflictIsSettledAgainstTheSideThatAddedAnImport(t *testing.T) {
	t.Parallel()
	mac, pc := syncedPair(t, files{"CLAUDE.md": "one\n"})
	mac.write(files{"CLAUDE.md": "@docs/style.md\n", "docs/style.md": "Be brief.\n"})
	pc.write(files{"CLAUDE.md": "two\n"})
	mac.run(1, "sync", "--yes")
	mac.run(0, "resolve", "CLAUDE.md", "--take", "pc", "--yes")
	mac.reads("CLAUDE.md", "two\n")
	mac.reads("docs/style.md", "Be brief.\n")
}

func TestTwoLinkedNamesThatWereEditedApartHoldBackNothingElse(t *testing.T) {
	t.Parallel()
	needsLinks(t)
	const lines = "1\n2\n3\n4\n5\n"
	mac, pc := syncedPair(t, files{"CLAUDE.md": lines, "rules/r.md": lines})
	mac.remove("rules/r.md")
	must(t, os.Symlink(filepath.Join("..", "CLAUDE.md"), mac.path("rules/r.md")))
	pc.write(files{"CLAUDE.md": "X" + lines, "rules/r.md": lines + "Y\n", "rules/new.md": "New.\n"})
	pc.run(1, "sync", "--yes").says("Held: rules/r.md", "joined by a link")
	mac.reads("rules/new.md", "New.\n")
}

func TestAFolderThatCannotBeWrittenHoldsBackOnlyWhatGoesThere(t *testing.T) {
	if runtime.GOOS == "windows" || os.Geteuid() == 0 {
		t.Skip("no mode keeps this account out of a folder")
	}
	t.Parallel()
	mac, pc := syncedPair(t, minimal.with(files{"rules/old.md": "Old.\n"}))
	must(t, os.Chmod(pc.path("rules"), 0o555))
	defer func() { must(t, os.Chmod(pc.path("rules"), 0o755)) }()
	mac.write(files{"rules/one.md": "One.\n", "rules/two.md": "Two.\n", "CLAUDE.md": "New.\n"})
	if plan := decoded[syncer.Plan](mac.run(1, "sync", "--yes", "--json")); len(plan.Waiting) != 1 || len(plan.Waiting[0].Holds) != 1 {
		t.Errorf("got %+v", plan.Waiting)
	}
	pc.reads("CLAUDE.md", "New.\n")
}

func TestSavesGoOnWhileADeletionWaits(t *testing.T) {
	t.Parallel()
	mac, pc := syncingPair(t, files{"CLAUDE.md": "v0\n", "rules/x.md": "x\n", "rules/gone.md": "gone\n"})
	must(t, os.Rename(mac.path("rules/x.md"), mac.path("rules/y.md")))
	mac.remove("rules/gone.md")
	// Each save must arrive before the next is made, so there is never a quiet moment.
	eventually(t, "the deletion has landed", func() bool {
		text := mac.read("CLAUDE.md") + "more\n"
		mac.write(files{"CLAUDE.md": text})
		pc.awaitText("CLAUDE.md", text)
		return !pc.has("rules/gone.md")
	})
	if pc.has("rules/x.md") || !pc.has("rules/y.md") {
		t.Error("the rename has not landed")
	}
}
