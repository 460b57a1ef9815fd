package transfer_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"hsync/agent"
	"hsync/agent/edit"
	"hsync/agent/internal/hosttest"
	"hsync/agent/internal/state"
	"hsync/agent/transfer"
	"hsync/checks/facts"
	"hsync/checks/live/sandbox"
	"hsync/internal/jsondoc"
)

func TestMain(m *testing.M) {
	sandbox.Init()
	os.Exit(m.Run())
}

// files has the text of each path. The empty text stands for a file that is not there.
type files = map[string]string

var must = hosttest.Must

type machine struct {
	hosttest.Host
	t *testing.T
}

func machineWith(t *testing.T, harness files) machine {
	m := machine{hosttest.With(t, nil), t}
	m.write(harness)
	return m
}

func (m machine) path(name string) string { return filepath.Join(m.State.HarnessDir, name) }

func (m machine) write(changed files) {
	m.t.Helper()
	for name, text := range changed {
		if text == "" {
			must(m.t, os.Remove(m.path(name)))
			continue
		}
		hosttest.Folder{name: hosttest.Text(text)}.Write(m.t, m.State.HarnessDir)
	}
}

func (m machine) holds(want files) {
	m.t.Helper()
	for name, text := range want {
		if got, _ := os.ReadFile(m.path(name)); string(got) != text {
			m.t.Fatalf("%s holds %q, want %q", name, got, text)
		}
	}
}

func (m machine) setting(path ...string) string {
	data, _ := os.ReadFile(m.path("settings.json"))
	return jsondoc.Compact(jsondoc.RootOf(data).Get(path...).Value())
}

func (m machine) export(system facts.OS) (*transfer.Exported, []byte) {
	m.t.Helper()
	report, err := m.Transfer.Export(system)
	must(m.t, err)
	var out bytes.Buffer
	_, err = report.WriteTo(&out)
	must(m.t, err)
	return report, out.Bytes()
}

func (m machine) take(data []byte, options transfer.Options) *transfer.Plan {
	m.t.Helper()
	export, err := transfer.Read(bytes.NewReader(data))
	must(m.t, err)
	plan, err := m.Transfer.PlanImport(m.t.Context(), export, options)
	must(m.t, err)
	must(m.t, plan.Apply(m.t.Context()))
	return plan
}

// imports holds an import to what it leaves undone.
func (m machine) imports(from machine, options transfer.Options, undone ...string) *transfer.Plan {
	m.t.Helper()
	_, data := from.export("")
	plan := m.take(data, options)
	var got []string
	for _, waiting := range plan.Waiting {
		got = append(got, fmt.Sprint(waiting.Why, " ", waiting.What))
	}
	for _, conflict := range plan.Conflicts {
		got = append(got, strings.Join(append([]string{"conflict", conflict.Path}, conflict.Keys...), " "))
	}
	if !slices.Equal(got, undone) || plan.FallsShort() != (len(undone) > 0) {
		m.t.Fatalf("left undone %q, want %q\n%s", got, undone, jsondoc.Canonical(plan))
	}
	return plan
}

func (m machine) undo(id string) {
	m.t.Helper()
	plan, err := m.History.PlanUndo(id)
	must(m.t, err)
	must(m.t, plan.Apply(m.t.Context()))
}

func unpacked(t *testing.T, data []byte) string {
	zipped, err := gzip.NewReader(bytes.NewReader(data))
	must(t, err)
	plain, err := io.ReadAll(zipped)
	must(t, err)
	return string(plain)
}

var plainly transfer.Options

const poem = "One.\n\nTwo.\n\nThree.\n\nFour.\n\nFive.\n"

var first = files{
	"CLAUDE.md": poem, "rules/a.md": "A.\n", "rules/b.md": "Bee.\n", "rules/c.md": "Sea.\n",
	"skills/notes/SKILL.md": hosttest.Skill("Drafts notes."), "settings.json": `{"model": "opus", "cleanupPeriodDays": 30}`,
}

func imported(t *testing.T) (desk, box machine) {
	desk, box = machineWith(t, first), machineWith(t, nil)
	box.imports(desk, plainly)
	return desk, box
}

func TestASecondImportUpdatesAndKeepsLocalEdits(t *testing.T) {
	desk, box := imported(t)
	box.write(files{
		"CLAUDE.md": strings.Replace(poem, "One", "Won", 1), "rules/mine.md": "Mine.\n", "rules/b.md": "",
		"settings.json": `{"model": "haiku", "cleanupPeriodDays": 30}`,
	})
	desk.write(files{
		"CLAUDE.md": strings.Replace(poem, "Five", "Fife", 1), "rules/new.md": "Something else.\n", "rules/a.md": "",
		"settings.json": `{"model": "opus", "cleanupPeriodDays": 90}`,
	})
	if plan := box.imports(desk, plainly); !slices.Equal(plan.Differs, []string{"CLAUDE.md", "rules/b.md"}) {
		t.Errorf("it says that %q differ", plan.Differs)
	}
	box.holds(files{
		"CLAUDE.md": strings.NewReplacer("One", "Won", "Five", "Fife").Replace(poem), "settings.json": `{"model": "haiku", "cleanupPeriodDays": 90}`,
		"rules/mine.md": "Mine.\n", "rules/new.md": "Something else.\n", "rules/a.md": "", "rules/b.md": "",
	})
	if plan := box.imports(desk, plainly); plan.NeedsConsent() {
		t.Errorf("a third import changes %v", plan.Changes)
	}
}

func TestAConflictWaitsAloneUntilASideIsTaken(t *testing.T) {
	for side, want := range map[transfer.Side]files{
		transfer.File: {"rules/a.md": "Theirs.\n", "rules/b.md": "", "settings.json": `{"model": "sonnet", "cleanupPeriodDays": 90}`},
		transfer.Here: {"rules/a.md": "Ours.\n", "rules/b.md": "Edited.\n", "settings.json": `{"model": "haiku", "cleanupPeriodDays": 90}`},
	} {
		desk, box := imported(t)
		box.write(files{"rules/a.md": "Ours.\n", "rules/b.md": "Edited.\n", "settings.json": `{"model": "haiku", "cleanupPeriodDays": 30}`})
		desk.write(files{"rules/a.md": "Theirs.\n", "rules/b.md": "", "rules/c.md": "See.\n", "settings.json": `{"model": "sonnet", "cleanupPeriodDays": 90}`})
		for range 2 {
			box.imports(desk, plainly, "conflict rules/a.md", "conflict rules/b.md", "conflict settings.json model")
			box.holds(files{"rules/a.md": "Ours.\n", "rules/b.md": "Edited.\n", "rules/c.md": "See.\n", "settings.json": `{"model": "haiku", "cleanupPeriodDays": 90}`})
		}
		box.imports(desk, transfer.Options{Take: side})
		box.imports(desk, plainly)
		box.holds(want)
	}
}

func TestAnImportAfterAnUndoLandsAgain(t *testing.T) {
	desk, box := imported(t)
	box.imports(desk, plainly)
	box.undo("")
	box.MustHold(t, hosttest.Folder{})
	box.write(files{"rules/a.md": "A.\n"})
	box.imports(desk, plainly)
	box.holds(files{"CLAUDE.md": poem, "rules/b.md": "Bee.\n"})

	update := files{"rules/a.md": "", "rules/b.md": "Be.\n", "rules/new.md": "Something else.\n"}
	desk.write(update)
	box.undo(box.imports(desk, plainly).Undo)
	box.holds(files{"rules/a.md": "A.\n", "rules/b.md": "Bee.\n", "rules/new.md": ""})
	box.imports(desk, plainly)
	box.holds(update)
}

func TestLostStateDeletesAndOverwritesNothing(t *testing.T) {
	for name, lose := range map[string]func(*state.State) error{
		"all":     func(st *state.State) error { return os.RemoveAll(st.Dir) },
		"store":   func(st *state.State) error { return os.RemoveAll(st.Path(state.StoreDir)) },
		"damaged": func(st *state.State) error { return os.WriteFile(st.Path(state.Imports), []byte("damage"), 0o600) },
	} {
		t.Run(name, func(t *testing.T) {
			desk, box := imported(t)
			box.Close()
			must(t, lose(box.State))
			box = reopened(t, box)
			box.write(files{"rules/b.md": "Edited.\n"})
			desk.write(files{"rules/a.md": "", "rules/new.md": "Something else.\n"})
			box.imports(desk, plainly, "conflict rules/b.md")
			box.holds(files{"rules/a.md": "A.\n", "rules/b.md": "Edited.\n", "rules/new.md": "Something else.\n"})
		})
	}
}

func TestAHarnessThatWasMadeAnewGetsEverything(t *testing.T) {
	desk, box := imported(t)
	for _, anew := range []files{nil, {"settings.json": `{"theme": "dark"}`}} {
		must(t, os.RemoveAll(box.State.HarnessDir))
		box.write(anew)
		box.imports(desk, plainly)
		if box.holds(files{"CLAUDE.md": poem}); box.setting("model") != `"opus"` {
			t.Errorf("the model is %s", box.setting("model"))
		}
	}
}

func TestPruningKeepsWhatTheNextImportIsMeasuredFrom(t *testing.T) {
	desk, box := imported(t)
	box.write(files{"CLAUDE.md": strings.Replace(poem, "One", "Won", 1)})
	pruneAll(t, box)
	desk.write(files{"CLAUDE.md": strings.Replace(poem, "Five", "Fife", 1), "rules/a.md": ""})
	box.imports(desk, plainly)
	box.holds(files{"CLAUDE.md": strings.NewReplacer("One", "Won", "Five", "Fife").Replace(poem), "rules/a.md": ""})
}

func TestWhatIsRedIsHeldAloneUntilItIsMendedOrWaived(t *testing.T) {
	desk, box := machineWith(t, first), machineWith(t, files{"agents/old.md": hosttest.Nameless["agents/scout.md"]})
	desk.write(hosttest.Nameless)
	for range 2 {
		box.imports(desk, plainly, "red agent/scout")
		box.holds(files{"CLAUDE.md": poem, "agents/scout.md": ""})
	}
	waiver, err := desk.Amender.PlanWaive(t.Context(), edit.WaiveOptions{Failures: true, Reason: "a draft"})
	must(t, err)
	must(t, waiver.Apply(t.Context()))
	box.imports(desk, plainly)
	box.holds(hosttest.Nameless)
}

func TestADenyRuleGoesOnlyAtTheOwnersWord(t *testing.T) {
	desk, box := machineWith(t, files{"settings.json": `{"permissions": {"deny": ["Read(./.env)", "Bash(rm:*)", "WebFetch"]}}`}), machineWith(t, nil)
	box.imports(desk, plainly)
	desk.write(files{"settings.json": `{"model": "opus", "permissions": {"deny": ["Read(./.env)", "WebFetch"]}}`})
	_, data := desk.export("")
	if plan := box.take(data, plainly); !plan.FallsShort() || !strings.Contains(box.setting("permissions"), "rm:") || box.setting("model") != `"opus"` {
		t.Fatalf("got %s", jsondoc.Canonical(plan))
	}
	if plan := box.imports(desk, transfer.Options{AllowWeaker: true}); len(plan.Weakened) == 0 || strings.Contains(box.setting("permissions"), "rm:") {
		t.Fatalf("got %s", jsondoc.Canonical(plan))
	}
}

func TestAnotherHarnessDeletesNothingUnasked(t *testing.T) {
	_, box := imported(t)
	other := machineWith(t, files{"rules/other.md": "Other.\n"})
	box.imports(other, plainly, "damaged every change")
	box.holds(files{"CLAUDE.md": poem, "rules/other.md": ""})
	box.imports(other, transfer.Options{AllowDeletes: true})
	box.holds(files{"CLAUDE.md": "", "rules/other.md": "Other.\n"})
}

func TestAFileThatStayedBehindIsNotDeleted(t *testing.T) {
	desk, box := imported(t)
	desk.write(files{"rules/a.md": "Use " + hosttest.Token() + "\n"})
	report, data := desk.export("")
	if strings.Contains(unpacked(t, data), hosttest.Token()) || len(report.Stays) != 1 || report.Stays[0].What != "rules/a.md" {
		t.Fatalf("got %+v", report.Stays)
	}
	box.imports(desk, plainly)
	box.holds(files{"rules/a.md": "A.\n"})
}

func TestOwnSecretsOutlastAnImport(t *testing.T) {
	settings := func(model, token string) files {
		return files{"settings.json": fmt.Sprintf(`{"model": %q, "env": {"API_TOKEN": %q}}`, model, token)}
	}
	desk, box := machineWith(t, settings("opus", hosttest.Token())), machineWith(t, nil)
	for range 2 {
		if plan := box.imports(desk, plainly); !slices.Equal(plan.Lacking, []string{"env.API_TOKEN"}) {
			t.Fatalf("it lacks %q", plan.Lacking)
		}
	}
	own := hosttest.Token() + "own"
	box.write(settings("opus", own))
	desk.write(settings("haiku", hosttest.Token()))
	if plan := box.imports(desk, plainly); len(plan.Lacking) > 0 {
		t.Errorf("it lacks %q", plan.Lacking)
	}
	box.holds(settings("haiku", own))
}

const saidOfZebra = `# The zebra is the desk's.
[files]
not_secret = ['skills/zebra/keys.md', 'rules/kept.md']
ignore = ['skills/zebra/drafts']
[routes]
'skills/zebra/' = 'me'
[live]
exempt = ['zebra', 'hook/all']
mcp = ['mcp/zebra']
[[expect]]
hook = 'zebra'
decision = 'allow'
[[share]]
key = 'mcpServers.zebra.env.KEY'
sha256 = '80b9425bd6e647d371a325e96935e98b1aef6bb21689163e13c90eb77ec222cc'
[[waiver]]
id = 'shell.crlf'
path = 'hooks/zebra.sh'
reason = 'Meant.'
[[waiver]]
id = 'shell.crlf'
path = 'hooks/all.sh'
reason = 'Kept.'
expires = 2099-03-31
`

func TestWhatBelongsToSomeHostsIsInNoExport(t *testing.T) {
	hook := func(word string) string {
		return `{"type": "command", "command": "sh ~/.claude/hooks/` + word + `.sh"}`
	}
	system := facts.OS(runtime.GOOS)
	desk := machineWith(t, files{
		"hsync.toml": fmt.Sprintf("[[only]]\nhost = [%q, 'other']\npaths = ['skills/zebra', 'hooks/zebra.sh']\ncomponents = ['mcp/zebra', 'plugin/zebra']\nkeys = ['env.ZEBRA']\n\n"+
			"[[override]]\nhost = %[1]q\nkeys = ['model']\n\n[[only]]\nos = %q\npaths = ['rules/system.md']\n", state.DefaultName(), system) + saidOfZebra,
		"settings.json": `{"model": "zebra", "env": {"ZEBRA": "1"}, "enabledPlugins": {"zebra@acme": true},
			"hooks": {"Stop": [{"hooks": [` + hook("zebra") + `, ` + hook("all") + `]}]}}`,
		".claude.json":          `{"mcpServers": {"zebra": {"command": "git"}, "all": {"command": "git", "env": {"KEY": "` + hosttest.Token() + `"}}}}`,
		"skills/zebra/SKILL.md": hosttest.Skill("Zebra."), "hooks/zebra.sh": "true\n", "hooks/all.sh": "true\n", "rules/system.md": "Okapi.\n",
		".credentials.json": "zebra", "projects/zebra/session.jsonl": "zebra",
	})
	for _, target := range []facts.OS{"", system} {
		report, data := desk.export(target)
		text := strings.ToLower(unpacked(t, data))
		for _, word := range []string{"zebra", "other", strings.ToLower(hosttest.Token()), strings.ToLower(filepath.Base(filepath.Dir(desk.State.Home)))} {
			if strings.Contains(text, word) {
				t.Errorf("the export has %q:\n%s", word, strings.ReplaceAll(text, "\x00", ""))
			}
		}
		for _, kept := range []string{"rules/kept.md", "hook/all", "expires = 2099-03-31"} {
			if !strings.Contains(text, kept) {
				t.Errorf("its policy lacks %q", kept)
			}
		}
		if strings.Contains(text, "okapi") != (target != "") || !strings.Contains(text, "~/.claude/hooks/all.sh") || !slices.Equal(report.Installs, []string{"mcp/all"}) {
			t.Errorf("for %q it holds:\n%s", target, strings.ReplaceAll(text, "\x00", ""))
		}
		for _, what := range []string{"skill/zebra", "hook/zebra", "plugin/zebra@acme", "mcp/zebra", "setting model", "setting env.ZEBRA", "the value of env.KEY in mcp/all"} {
			if !slices.ContainsFunc(report.Stays, func(stay transfer.Stay) bool { return strings.HasPrefix(stay.What, what) }) {
				t.Errorf("%s is not among %v", what, report.Stays)
			}
		}
	}
}

func TestAFileOutsideTheAllowlistArrivesWithWhatNamesIt(t *testing.T) {
	desk, box := machineWith(t, first), machineWith(t, nil)
	server := jsondoc.Compact(map[string]any{"command": "node", "args": []string{desk.path("servers/notes.js")}})
	desk.write(files{
		".claude.json": `{"mcpServers": {"notes": ` + server + `}}`, "servers/notes.js": "serve()\n",
		"hsync.toml": "[files]\ninclude = ['prompts']\n", "prompts/a.txt": "Shared.\n", "stray.txt": "Stray.\n",
	})
	box.imports(desk, plainly, "red hsync.toml")
	box.holds(files{"CLAUDE.md": poem, "servers/notes.js": "serve()\n", "prompts/a.txt": "", "hsync.toml": ""})
	plan := box.imports(desk, transfer.Options{AcceptPolicy: true})
	box.holds(files{"servers/notes.js": "serve()\n", "prompts/a.txt": "Shared.\n", "stray.txt": "", ".claude.json": ""})
	if len(plan.Warnings) != 1 || !strings.Contains(plan.Warnings[0], `"prompts" is now included`) {
		t.Errorf("it warns of %q", plan.Warnings)
	}
	if len(plan.Install) != 1 || !strings.Contains(filepath.ToSlash(plan.Install[0].Command), filepath.ToSlash(box.path("servers/notes.js"))) {
		t.Errorf("it is to install %+v", plan.Install)
	}
	desk.write(files{".claude.json": `{"mcpServers": {}}`})
	box.imports(desk, plainly)
	box.holds(files{"servers/notes.js": ""})
}

func TestAnExportsPolicyWidensNothingUnasked(t *testing.T) {
	const own = "fail_on = 'high'\n"
	for _, wider := range []string{"[files]\ninclude = ['**']\n", "[[share]]\npath = 'local'\n", "[live]\nallow = ['*']\n", "[live]\nmcp = ['*']\n"} {
		box := machineWith(t, files{"hsync.toml": own})
		sent := transfer.ExportWith(t, files{"CLAUDE.md": poem, "hsync.toml": own + wider, "local/claude": "true\n"})
		for range 2 {
			if plan := box.take(sent, transfer.Options{Take: transfer.File, AllowWeaker: true}); !plan.FallsShort() {
				t.Errorf("nothing was held of %q", wider)
			}
			box.holds(files{"CLAUDE.md": poem, "hsync.toml": own, "local/claude": ""})
		}
		box.take(sent, transfer.Options{Take: transfer.File, AcceptPolicy: true})
		box.holds(files{"hsync.toml": own + wider})
	}
}

func TestAnExportCannotExemptAHookThatItChanges(t *testing.T) {
	desk, box := machineWith(t, files{
		"settings.json": `{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "~/.claude/hooks/end.sh"}]}]}}`,
		"hsync.toml":    "version = 1\n",
	}), machineWith(t, nil)
	script := hosttest.Text("#!/bin/sh\nexit 0\n")
	script.Mode = 0o755
	for _, m := range []machine{desk, box} {
		hosttest.Folder{"hooks/end.sh": script}.Write(t, m.State.HarnessDir)
	}
	settings, err := os.ReadFile(desk.path("settings.json"))
	must(t, err)
	box.write(files{"settings.json": string(settings)})
	box.imports(desk, plainly)

	const changed, exempt = "#!/bin/sh\ntrue\n", "version = 1\n[live]\nexempt = ['*']\n"
	must(t, os.WriteFile(desk.path("hooks/end.sh"), []byte(changed), 0o755))
	desk.write(files{"hsync.toml": exempt, "CLAUDE.md": poem})
	_, sent := desk.export("")
	for range 2 {
		if plan := box.take(sent, plainly); len(plan.Warnings) > 0 {
			t.Errorf("it warns of a policy that is held: %q", plan.Warnings)
		}
		box.holds(files{"CLAUDE.md": poem, "hooks/end.sh": string(script.Data), "hsync.toml": "version = 1\n"})
	}
	box.imports(desk, transfer.Options{AcceptPolicy: true})
	box.holds(files{"hooks/end.sh": changed, "hsync.toml": exempt})
}

func TestAnImportWritesOnlyPortablePaths(t *testing.T) {
	box := machineWith(t, files{"hsync.toml": "[files]\nignore = ['rules/ignored.md']\n"})
	sent := files{"CLAUDE.md": poem, "plugins/installed_plugins.json": "{}", "stray.txt": "Stray.\n", "rules/ignored.md": "Ignored.\n"}
	plan := box.take(transfer.ExportWith(t, sent), plainly)
	box.holds(files{"CLAUDE.md": poem, "plugins/installed_plugins.json": "", "stray.txt": "", "rules/ignored.md": ""})
	if len(plan.Waiting) != 1 || plan.Waiting[0].Path != "plugins/installed_plugins.json" || !slices.Equal(plan.Differs, []string{"rules/ignored.md", "stray.txt"}) {
		t.Errorf("got %s", jsondoc.Canonical(plan))
	}
}

func TestPrivateStaysPrivateAndClashingNamesStayBehind(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the disk must keep modes, and tell cases apart")
	}
	desk, box := machineWith(t, files{"rules/A.md": "Upper.\n", "rules/a.md": "Lower.\n"}), machineWith(t, nil)
	closed := hosttest.Folder{"scripts/own/run.sh": {Data: []byte("#!/bin/sh\n"), Mode: 0o700}}
	closed.Write(t, desk.State.HarnessDir)
	must(t, os.Chmod(desk.path("scripts/own"), 0o700))
	if plan := box.imports(desk, plainly); !slices.Equal(plan.Withheld, []string{"rules/a.md"}) {
		t.Errorf("it lacks %q", plan.Withheld)
	}
	closed["rules/A.md"] = hosttest.Text("Upper.\n")
	box.MustHold(t, closed)
	if stat, err := os.Stat(box.path("scripts/own")); err != nil || stat.Mode().Perm() != 0o700 {
		t.Errorf("the folder is %v: %v", stat, err)
	}
}

func TestGoldenExport(t *testing.T) {
	data, err := os.ReadFile("../../testdata/formats/export-v1/setup.hsync")
	must(t, err)
	box := machineWith(t, nil)
	plan := box.take(data, plainly)
	got := slices.Concat(plan.Withheld, plan.Lacking)
	for _, changed := range plan.Changes {
		got = append(got, changed.Path)
	}
	for _, install := range plan.Install {
		got = append(got, strings.ReplaceAll(install.Command, "'", "")) // PowerShell needs more quotes.
	}
	want := []string{
		"rules/key.md", "env.API_TOKEN", "CLAUDE.md", "scripts/tidy.sh", "skills/notes/SKILL.md", "settings.json",
		"claude plugin marketplace add acme/plugins", "claude plugin install review@acme",
		"claude mcp add --scope user --transport http docs https://docs.invalid/mcp",
	}
	if diff := cmp.Diff(want, got); diff != "" || plan.FallsShort() {
		t.Errorf("%s%s", diff, jsondoc.Canonical(plan.Waiting))
	}
	box.holds(files{"CLAUDE.md": "Be brief.\n"})
	if folders := box.setting("permissions", "additionalDirectories"); !strings.Contains(folders, filepath.Base(filepath.Dir(box.State.Home))) {
		t.Errorf("the home folder is not this machine's: %s", folders)
	}
	if stat, err := os.Stat(box.path("scripts/tidy.sh")); runtime.GOOS != "windows" && (err != nil || stat.Mode() != 0o700) {
		t.Errorf("the script is %v: %v", stat, err)
	}
}

// reopened is the machine as a new process finds it.
func reopened(t *testing.T, m machine) machine {
	host, err := agent.Open(agent.Options{Environ: m.State.Environ()})
	must(t, err)
	t.Cleanup(host.Close)
	return machine{hosttest.Host{Host: host, State: host.Inspector.State}, t}
}

// pruneAll keeps only the harness as it is now. It dates the store back, as what is new is spared.
func pruneAll(t *testing.T, m machine) {
	_, err := m.History.Snapshot(t.Context(), "")
	must(t, err)
	earlier := time.Now().AddDate(0, 0, -1)
	must(t, filepath.WalkDir(m.State.Path(state.StoreDir), func(path string, _ fs.DirEntry, err error) error {
		return errors.Join(err, os.Chtimes(path, earlier, earlier))
	}))
	_, err = m.History.Prune(t.Context(), edit.PruneOptions{DropNamed: true})
	must(t, err)
}
