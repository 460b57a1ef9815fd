package workspace

import (
	"fmt"
	"math/rand"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"hsync/agent/internal/overlay"
	"hsync/agent/internal/state"
	"hsync/checks/needs"
	"hsync/checks/policy"
	"hsync/snapshots"
	"hsync/snapshots/store"
)

var (
	editedNames = strings.Fields(`settings.json CLAUDE.md agents/a.md agents/b.md commands/one.md commands/deep/c.md rules/r.md
		hooks/run.sh hooks/lib.sh skills/loose.md skills/one/SKILL.md skills/one/SKILL.md skills/one/notes.md skills/one/Notes.md
		skills/one/run.sh skills/two/SKILL.md skills/two/skill.md skills/two/references/api.md skills/two/inner/SKILL.md skills/one-old/SKILL.md
		skills/one/logs/notes.md skills/two/.env skills/one/node_modules/tool/run.sh docs/a.md docs/deep/b.md docs/run.sh docs/state/c.md
		skills/one/env/pyvenv.cfg skills/one/env/notes.md docs/deep/pyvenv.cfg skills/two/package.json`)
	editedTexts = []string{
		"", "../one/notes.md", "---\nname: a\ndescription: Helps.\n---\nSee [it](notes.md) and references/API.md.\n",
		"---\nDescription: [\n---\n@rules/r.md and @gone.md\n", "Read agents/b.md.\nkey: ghp" + "_Zq7Lx2Vb9Rt4Kw8Hn3YcZq7Lx2Vb9Rt4Kw8H\n",
		"---\ndescription: Guards.\nhooks:\n  Stop:\n    - hooks:\n        - {type: command, command: ~/.claude/skills/one/run.sh}\n---\n",
		"#!/bin/sh\n. ~/.claude/hooks/lib.sh\n", "#!/bin/sh\nguard-tool && ~/.claude/skills/one/node_modules/tool/run.sh\n",
		"See ~/.claude/docs/ and ~/.claude/skills/two/.env.\n", "Run [it](../../docs/run.sh), then read ~/.claude/docs/deep/b.md.\n",
		"#!/bin/sh\ndate > ~/.claude/docs/a.md\n", `{"dependencies": {"a": "1"}}`,
		"#!/bin/sh\n# platform: windows\nexit 2\n",
		`{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "~/.claude/hooks/run.sh"}]}]}}`,
	}
)

func editAtRandom(random *rand.Rand, dir string) error {
	file := filepath.Join(dir, editedNames[random.Intn(len(editedNames))])
	other := filepath.Join(dir, editedNames[random.Intn(len(editedNames))])
	// A step that the files do not allow, such as renaming one that is not there, is no edit.
	switch random.Intn(16) {
	case 4:
		_ = os.Rename(file, other)
		return nil
	case 5:
		_ = os.Rename(filepath.Join(dir, "skills", "one"), filepath.Join(dir, "skills", "one-old"))
		return nil
	case 6:
		_ = os.Symlink(other, file)
		return nil
	case 7:
		_ = os.Link(other, file)
		return nil
	case 0, 1:
		return os.RemoveAll(file)
	case 2:
		if parent := filepath.Dir(file); parent != dir {
			return os.RemoveAll(parent)
		}
	case 3:
		if _, err := os.Stat(file); err == nil {
			return os.Chmod(file, 0o644|0o111*os.FileMode(random.Intn(2)))
		}
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	if _, err := os.Stat(file); err != nil {
		_ = os.Remove(file) // It may be a link that leads nowhere.
	}
	return os.WriteFile(file, []byte(editedTexts[random.Intn(len(editedTexts))]), 0o644)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func emptyWorkspace(t testing.TB) *Workspace {
	t.Helper()
	home := t.TempDir()
	for name, value := range map[string]string{"HOME": home, "USERPROFILE": home, "HSYNC_HOME": t.TempDir(), "CLAUDE_CONFIG_DIR": "", "PATH": ""} {
		t.Setenv(name, value)
	}
	st, err := state.Open(state.Options{})
	must(t, err)
	must(t, os.Mkdir(st.HarnessDir, 0o755))
	return New(st)
}

// judged gives all that the doctor makes of a view.
func judged(t *testing.T, w *Workspace, view View) []any {
	t.Helper()
	doctor, err := w.Doctor(view)
	must(t, err)
	exam := doctor.Host(t.Context())
	reached, err := w.dependencies(view.User, doctor.sources[0].Cache, w.State.Policy.Scope(w.State.Policy.Lenient()), needs.Query{}, true)
	must(t, err)
	return []any{exam.Results, exam.Facts.Tools, exam.Inventory.Components, fmt.Sprint(exam.Inventory.Files()), reached}
}

// requireSameAsCold compares a judgement with that of a process which has just started.
func requireSameAsCold(t *testing.T, w *Workspace, view View) {
	t.Helper()
	if diff := cmp.Diff(judged(t, New(w.State), View{User: view.User}), judged(t, w, view)); diff != "" {
		t.Fatalf("(-cold +warm):\n%s", diff)
	}
}

// requireSameAsFirstCapture compares a capture, and the next fingerprint, with those of a host that has no caches.
func requireSameAsFirstCapture(t *testing.T, w *Workspace, rules *policy.Policy, warm Capture) {
	t.Helper()
	st, err := state.Open(state.Options{Environ: append(os.Environ(), "HSYNC_HOME="+t.TempDir())})
	must(t, err)
	cold, err := New(st).Capture(rules, nil)
	must(t, err)
	fingerprint, err := New(w.State).Fingerprint(rules)
	must(t, err)
	all := func(c Capture, id snapshots.ID) []any {
		return []any{slices.Sorted(c.Tree.Paths()), c.Rules.Reached, c.LeftBehind(), c.ID, id}
	}
	if diff := cmp.Diff(all(cold, cold.ID), all(warm, fingerprint.Tree)); diff != "" {
		t.Fatalf("(-cold +warm):\n%s", diff)
	}
}

func scanned(t *testing.T, w *Workspace) View {
	t.Helper()
	captured, err := w.Capture(&policy.Policy{}, nil)
	must(t, err)
	return View{Files: captured.FilesAfter()}
}

var policies = []string{
	"", "[files]\nignore = ['skills/one/notes.md', 'hooks/lib.sh']", "[files]\nignore = ['skills/two']", "[files]\ninclude = ['skills/one/logs/**']",
	"[[only]]\npaths = ['skills/one/*.md', 'hooks/run.sh']\nhost = ['elsewhere']",
}

func TestAWarmJudgementEqualsAColdOne(t *testing.T) {
	w, rules := emptyWorkspace(t), &policy.Policy{}
	// A program comes and goes there.
	program := filepath.Join(t.TempDir(), "guard-tool")
	t.Setenv("PATH", filepath.Dir(program))
	random := rand.New(rand.NewSource(1))
	steps := 300
	if testing.Short() {
		steps = 30
	}
	for step := range steps {
		t.Log("step", step)
		switch random.Intn(20) {
		case 0:
			var err error
			rules, err = policy.Parse([]byte(policies[random.Intn(len(policies))]))
			must(t, err)
		case 1:
			if os.Remove(program) != nil {
				must(t, os.WriteFile(program, nil, 0o755))
			}
		default:
			must(t, editAtRandom(random, w.State.HarnessDir))
		}
		captured, err := w.Capture(rules, nil)
		must(t, err)
		requireSameAsCold(t, w, View{Files: captured.FilesAfter()})
		if random.Intn(4) == 0 {
			name, data := editedNames[random.Intn(len(editedNames))], []byte(editedTexts[random.Intn(len(editedTexts))])
			proposed := overlay.New(captured.Files, map[string]*overlay.File{name: {Data: data}})
			write := snapshots.Step{Path: name, New: snapshots.File{ID: snapshots.Sum(data), Mode: 0o644}}
			requireSameAsCold(t, w, View{User: proposed, Files: captured.FilesAfter(write)})
		}
	}
}

func TestAWarmCaptureEqualsAColdOne(t *testing.T) {
	w, random := emptyWorkspace(t), rand.New(rand.NewSource(2))
	steps := 400
	if testing.Short() {
		steps = 40
	}
	for step := range steps {
		t.Log("step", step)
		must(t, editAtRandom(random, w.State.HarnessDir))
		// A second capture settles what the first has newly taken, so that the next edit meets every shortcut.
		for range 1 + random.Intn(2) {
			captured, err := w.Capture(&policy.Policy{}, nil)
			must(t, err)
			requireSameAsFirstCapture(t, w, &policy.Policy{}, captured)
		}
	}
}

func TestAnEditThatIsTakenBackBetweenScansIsForgotten(t *testing.T) {
	w := emptyWorkspace(t)
	file, saved := filepath.Join(w.State.HarnessDir, "skills", "one", "SKILL.md"), time.Now().Add(-time.Hour)
	save := func(text string) {
		saved = saved.Add(time.Minute)
		must(t, os.WriteFile(file, []byte(text), 0o644))
		must(t, os.Chtimes(file, saved, saved))
	}
	must(t, os.MkdirAll(filepath.Dir(file), 0o755))
	const sound, broken = "---\ndescription: Helps.\n---\n", "---\ndescription: Helps.\n---\nSee [it](references/gone.md).\n"
	save(broken)
	before := scanned(t, w)
	save(sound)
	judged(t, w, before)
	save(broken)
	requireSameAsCold(t, w, scanned(t, w))
}

func TestALinkInPlaceOfASkillsFolderIsSeen(t *testing.T) {
	w := emptyWorkspace(t)
	file, elsewhere := filepath.Join(w.State.HarnessDir, "skills", "one", "SKILL.md"), filepath.Join(w.State.Home, "notes")
	must(t, os.MkdirAll(filepath.Dir(file), 0o755))
	must(t, os.WriteFile(file, []byte(editedTexts[2]), 0o644))
	notes := filepath.Join(filepath.Dir(file), "references")
	must(t, os.Mkdir(notes, 0o755))
	must(t, os.WriteFile(filepath.Join(notes, "api.md"), nil, 0o644))
	judged(t, w, scanned(t, w))
	must(t, os.Rename(notes, elsewhere))
	if os.Symlink(elsewhere, notes) != nil || runtime.GOOS == "windows" {
		t.Skip("links cannot be relied on here")
	}
	requireSameAsCold(t, w, scanned(t, w))
}

// BenchmarkASavedSkill is what an agent does about one saved line: a capture of the edit, and the static doctor.
func BenchmarkASavedSkill(b *testing.B) {
	for _, skills := range []int{10, 1000, 10_000} {
		b.Run(fmt.Sprint(skills), func(b *testing.B) {
			w := emptyWorkspace(b)
			save := func(name, text string) {
				file := filepath.Join(w.State.HarnessDir, name)
				must(b, os.MkdirAll(filepath.Dir(file), 0o755))
				must(b, os.WriteFile(file, []byte(text), 0o755))
			}
			save("settings.json", editedTexts[len(editedTexts)-1])
			save("hooks/run.sh", "#!/bin/sh\ngrep -q .env && exit 2\n")
			for i := range skills {
				save(fmt.Sprintf("skills/skill-%d/SKILL.md", i), "---\ndescription: Helps.\n---\nSee [the notes](notes-1.md).\n")
				for note := range 9 {
					save(fmt.Sprintf("skills/skill-%d/notes-%d.md", i, note), "A note.\nOf two lines.\n")
				}
			}
			judge := func(edits *store.Edits) {
				captured, err := w.capture(&policy.Policy{}, nil, edits)
				must(b, err)
				doctor, err := w.Doctor(View{Files: captured.FilesAfter()})
				must(b, err)
				doctor.Host(b.Context())
			}
			judge(nil)
			judge(nil)
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				name := fmt.Sprintf("skills/skill-%d/SKILL.md", i%skills)
				save(name, fmt.Sprintf("---\ndescription: Helps with task %d.\n---\n", i))
				judge(&store.Edits{Paths: []string{name}})
			}
		})
	}
}
