package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"hsync/agent/transfer"
	"hsync/internal/clienttest"
)

// exported gives a new export of the host's.
func (h *host) exported() string {
	h.t.Helper()
	file := filepath.Join(h.t.TempDir(), "setup.hsync")
	h.run(0, "export", "-o", file)
	return file
}

// newBox is a machine on which neither hsync nor the client has run.
func newBox(t *testing.T) *host {
	box := newHost(t, "box", nil)
	must(t, os.Remove(box.path()))
	return box
}

func TestAContainerTakesAnExportAndCanUndoIt(t *testing.T) {
	runsShellHooks(t)
	a, box := newHost(t, "a", files{"skills/s0/SKILL.md": skill("Helps."), "hooks/hello.sh": "#!/bin/sh\necho Ready.\n"}), newBox(t)
	secret := "Zq7Lx2Vb9Rt4Kw8Hn3YcP5mD6fG1sJ0aE7uT4oWi"
	hook := object{"type": "command", "command": `sh "` + a.path("hooks/hello.sh") + `"`}
	a.write(files{"settings.json": jsonText(object{"env": object{"API_TOKEN": secret}, "hooks": object{"SessionStart": []any{object{"hooks": []any{hook}}}}})})
	file := filepath.Join(t.TempDir(), "setup.hsync")
	a.run(0, "export", "-o", file).says("Stayed behind: the value of env.API_TOKEN").omits(secret)

	box.run(0, "import", file, "--dry-run").says("skill/s0", "Nothing was changed")
	box.run(1, "import", file).says("add --yes")
	if _, err := os.Stat(box.path()); err == nil {
		t.Fatal("a harness was made unasked")
	}
	box.run(0, "import", file, "--yes").says("set env.API_TOKEN", "hsync undo")
	if settings := box.read("settings.json"); box.read("skills/s0/SKILL.md") == "" || strings.Contains(settings, a.home()) || !strings.Contains(settings, box.home()) {
		t.Errorf("the harness did not arrive localised: %s", settings)
	}
	if strings.Contains(fmt.Sprint(contents(t, box.root)), secret) {
		t.Error("the secret travelled")
	}
	box.run(0, "import", file).says("Nothing new")
	box.run(0, "verify")
	box.run(0, "undo", "--yes")
	box.holds(files{})
	if plan := decoded[transfer.Plan](box.run(0, "import", file, "--yes", "--json")); !plan.Applied || plan.Undo == "" || len(plan.Changes) != 3 {
		t.Errorf("after the undo it does %s", jsonText(plan))
	}
}

func TestAnImportWeakensAGuardOnlyAtTheOwnersWord(t *testing.T) {
	runsShellHooks(t)
	a, box := newHost(t, "a", rmGuarded), newBox(t)
	box.run(0, "import", a.exported(), "--yes")
	a.write(misspelt.with(files{"rules/new.md": "New.\n"}))
	file := a.exported()
	box.run(1, "import", file, "--yes").says("Held: hook/guard", nowAllows, "add --allow-weaker", "Imported in part")
	if box.read("hooks/guard.sh") != rmGuard || box.read("rules/new.md") == "" {
		t.Fatal("the guard was not held alone")
	}
	box.run(0, "import", file, "--yes", "--allow-weaker").says("Accepted: " + nowAllows)
	if box.read("hooks/guard.sh") == rmGuard {
		t.Error("it is still held")
	}
}

func TestNothingOfAnExportRunsBeforeTheOwnersWord(t *testing.T) {
	runsShellHooks(t)
	// Only running this hook shows that it fails.
	crashes := files{"hooks/guard.sh": "#!/bin/sh\ncat >/dev/null\necho \"it ran $((6 * 7)) times\" >&2\nkill -9 $$\nexit 2\n", "settings.json": guardSettings(runGuard, "")}
	a, box := newHost(t, "a", crashes), newBox(t)
	file := a.exported()
	box.run(0, "import", file, "--dry-run", "--json").omits("ran 42")
	box.run(1, "import", file, "--json").omits("ran 42")
	box.run(0, "import", file, "--yes", "--json").says("ran 42", "It adds 1 warning here (live.crash)")
}

func TestAnImportInstallsThroughTheClient(t *testing.T) {
	t.Parallel()
	a, box := newHost(t, "a", minimal), newBox(t)
	box.env = []string{"HSYNC_CLIENT=" + clienttest.Fake(t)}
	at := func(url string) object { return object{"type": "http", "url": "https://" + url + ".invalid/mcp"} }
	servers := func() string { return contents(t, box.home())[".claude.json"] }
	a.serves(object{"docs": at("docs"), "old": at("old"), "tuned": at("tuned"), "both": at("both")})
	file := a.exported()
	box.run(0, "import", file, "--yes").says("claude mcp add --scope user --transport http docs", "--install")
	box.run(1, "import", file, "--install").says("The client will", "Nothing was changed")
	if servers() != "" {
		t.Fatal("it was installed unasked")
	}
	box.run(0, "import", file, "--install", "--yes").says("added mcp/docs")
	box.run(0, "import", file, "--install").says("Nothing new")

	box.serves(object{"docs": at("docs"), "old": at("old"), "tuned": at("tuned-here"), "both": at("both-here"), "mine": at("mine")})
	a.serves(object{"docs": at("docs-2"), "tuned": at("tuned"), "both": at("both-there")})
	file = a.exported()
	box.run(1, "import", file, "--install", "--yes").says("changed mcp/docs", "removed mcp/old", "mcp/both waits", "--take file")
	for _, kept := range []string{"docs-2", "tuned-here", "both-here", "mine"} {
		if !strings.Contains(servers(), kept+".invalid") || box.hasServer("old") {
			t.Fatalf("the servers are %s", servers())
		}
	}
	box.run(0, "import", file, "--install", "--yes", "--take", "here")
	box.run(0, "import", file, "--install").says("Nothing new")
	a.serves(object{"docs": at("docs-2"), "tuned": at("tuned"), "both": at("both-again")})
	file = a.exported()
	box.run(1, "import", file, "--install", "--yes").says("mcp/both waits")
	box.run(0, "import", file, "--install", "--yes", "--take", "file").says("changed mcp/both")
	box.run(0, "import", file, "--install").says("Nothing new")

	a.serves(object{})
	box.run(1, "import", a.exported(), "--install", "--yes").says("--allow-deletes")
	if !box.hasServer("docs") {
		t.Error("an emptied list took the servers with it")
	}
}

func TestAnImportInstallsAPluginThroughTheRealClient(t *testing.T) {
	t.Parallel()
	client := clienttest.Clients(t)[0]
	a, box := newHost(t, "a", files{
		"market/.claude-plugin/marketplace.json":   `{"name": "acme", "owner": {"name": "Acme"}, "plugins": [{"name": "review", "source": "./review"}]}`,
		"market/review/.claude-plugin/plugin.json": `{"name": "review", "version": "1.0.0"}`,
		"market/review/skills/look/SKILL.md":       skill("Looks."),
	}), newBox(t)
	client.Shell(t, a.home(), "claude plugin marketplace add ~/.claude/market && claude plugin install review@acme")
	file := a.exported()
	// Each command of the client's would wait a long time for the API, which no sealed namespace has.
	box.env = []string{"HSYNC_CLIENT=" + client.Sealed(t), "ANTHROPIC_BASE_URL=http://127.0.0.1:1"}
	box.run(0, "import", file, "--install", "--yes").says("added marketplace/acme and added plugin/review@acme")
	if loaded := client.Run(t, clienttest.Session{Home: box.home(), Dir: t.TempDir()}).Init.SlashCommands; !slices.Contains(loaded, "review:look") {
		t.Errorf("the client loads %q", loaded)
	}
	box.run(0, "import", file, "--install").says("Nothing new")
	box.run(0, "undo", "--yes")
}

func TestABadExportOrImportWritesNothing(t *testing.T) {
	t.Parallel()
	a, box := newHost(t, "a", minimal), newBox(t)
	file := a.exported()
	whole, err := os.ReadFile(file)
	must(t, err)
	dir := files{"cut.hsync": string(whole[:len(whole)-5])}.folder(t)
	box.run(2, "import", filepath.Join(dir, "cut.hsync"), "--yes").says("cut short")
	box.run(2, "import", "-", "--yes").says("it is empty")
	box.run(2, "import", file, "--take", "both").says("file or here")
	if left := contents(t, box.root); len(left) > 0 {
		t.Errorf("it wrote %v", left)
	}

	before := contents(t, filepath.Dir(file))
	a.run(2, "export").says("-o FILE")
	a.run(2, "export", "-o", "-", "--json")
	a.run(2, "export", "-o", filepath.Dir(file)).says("not a plain file")
	a.run(2, "export", "-o", filepath.Join(filepath.Dir(file), "missing", "x")).says("does not exist")
	a.write(files{"CLAUDE.md": "Be brief.\n"})
	a.run(2, "export", "-o", a.path("CLAUDE.md")).says("is no whole export")
	a.write(files{"settings.json": `{"model": `})
	a.run(1, "export", "-o", file).says("settings.json cannot travel")
	if piped := a.run(1, "export", "-o", "-"); piped.stdout != "" || fmt.Sprint(contents(t, filepath.Dir(file))) != fmt.Sprint(before) {
		t.Error("a failed export left something")
	}
	if stat, err := os.Stat(file); runtime.GOOS != "windows" && (err != nil || stat.Mode() != 0o600) {
		t.Errorf("the export is %v: %v", stat, err)
	}
}

func TestAnImportOnAMemberIsAnEditThatSyncs(t *testing.T) {
	t.Parallel()
	mac, pc := pair(t, minimal)
	mac.run(0, "sync", "--yes")
	mac.run(0, "import", newHost(t, "a", files{"rules/new.md": "New.\n"}).exported(), "--yes")
	mac.run(0, "sync", "--yes")
	if pc.read("rules/new.md") != "New.\n" || pc.read("CLAUDE.md") != minimal["CLAUDE.md"] {
		t.Errorf("the pc has %v", contents(t, pc.path()))
	}
}
