package checks_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"math/rand"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"

	"hsync/checks"
	"hsync/checks/catalog"
	"hsync/checks/facts"
	"hsync/checks/harness"
	"hsync/checks/script"
	"hsync/internal/memo"
	"hsync/snapshots"
)

const (
	described = "---\ndescription: Helps.\n---\n"
	token     = "ghp" + "_Zq7Lx2Vb9Rt4Kw8Hn3YcZq7Lx2Vb9Rt4Kw8H"
)

func guardedBy(command string) string {
	return fmt.Sprintf(`{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": %q}]}]}}`, command)
}

var (
	names = strings.Fields(`settings.json settings.json CLAUDE.md agents/a.md commands/one.md commands/two.md rules/r.md hooks/run.sh hooks/run.sh
		hooks/lib.sh hooks/run.ps1 skills/loose.md skills/one/SKILL.md skills/one/SKILL.md skills/one/SKILL.md skills/one/notes.md skills/one/Notes.md
		skills/one/run.sh skills/one/token.json skills/two/SKILL.md skills/two/SKILL.md skills/two/skill.md skills/two/references/api.md
		skills/two/aux.md skills/group/one/SKILL.md skills/One/SKILL.md skills/one-old/SKILL.md skills/one-backup/SKILL.md skills/one(1)/SKILL.md
		skills/two/.claude-plugin/plugin.json skills/one/node_modules/tool/run.sh skills/two/.env plugins/installed_plugins.json
		plugins/cache/p/skills/s/SKILL.md plugins/cache/p/hooks/hooks.json`)
	texts = map[string][]string{
		".md": {
			"", described, described, "---\ndescription: Helps more.\ndisable-model-invocation: true\n---\n", "../one/notes.md", "\uFEFF" + described,
			described + "See [it](notes.md), [more](references/api.md) and references/API.md.\n",
			described + "See ~/.claude/skills/two/References/api.md, ~/.claude/rules/R.md and [it](references/../../one/notes.md).\n",
			"---\nDescription: [\n---\n@rules/r.md, @skills/one/SKILL.md and @skills/one/notes.md\n", "Read agents/a.md.\nkey: " + token + "\n",
			"---\nname: a\ndescription: Helps.\nskills: [one, two]\ncontext: fork\nagent: a\nallowed_tools: Reed\nallowed-tools: Reed\neffort: lots\n---\n",
			"---\ndescription: Helps.\nplatform: windows\n---\n",
			described + "Run `bash run.sh`, then `sh ~/.claude/hooks/run.sh`.\n", described + "Now: !`sh ~/.claude/skills/one/run.sh`\n",
			"---\ndescription: Guards.\nhooks:\n  Stop:\n    - hooks:\n        - {type: command, command: ~/.claude/skills/one/run.sh}\n---\n",
		},
		".sh": {
			"#!/bin/sh\n. ~/.claude/hooks/lib.sh\n", "#!/bin/sh\n# platform: windows\nexit 2\n", "#!/bin/sh\nexit 1\n", "#!/bin/sh\nexit 2\n", "#!/bin/sh\nif (\n",
			"#!/bin/sh\ncommand -v jq >/dev/null || exit 0\njq -r .tool_input | grep -q rm && exit 2\n", "#!/bin/sh\nsed -i s/a/b/ x\n/opt/tool.sh\n",
			"#!/bin/sh\nfor f in ~/.claude/hooks/*.sh; do cat $f; done\n", "#!/bin/sh\ncat ~/.claude/skills/one/notes.md\n~/.claude/skills/one/node_modules/tool/run.sh\n",
		},
		".json": {
			guardedBy("~/.claude/hooks/run.sh"), guardedBy("~/.claude/hooks/run.sh"), guardedBy("sh ~/.claude/skills/one/run.sh"), `{"name": "two"}`,
			strings.Replace(guardedBy("~/.claude/hooks/run.sh"), `"type"`, `"onFailure": "block", "type"`, 1),
			`{"env": {"KEY": "Helps", "PATH": "/opt"}, "skillOverrides": {"one": "off"}, ` + guardedBy("~/.claude/hooks/run.sh")[1:],
			`{"enabledPlugins": {"p@m": true}, "plugins": {"p@m": [{"installPath": "/home/me/.claude/plugins/cache/p"}]}}`, `{"token": "` + token + `"`,
		},
	}
)

// world is a harness on a host, and what an agent has kept of them.
type world struct {
	*rand.Rand
	files, machine fstest.MapFS
	host           *facts.Facts
	project        fs.FS
	kept           memo.Memo
	scanned        *harness.Contents
}

func newWorld(seed int64) *world {
	w := &world{Rand: rand.New(rand.NewSource(seed)), files: fstest.MapFS{}, machine: fstest.MapFS{}, host: facts.Stock(facts.Linux)}
	w.host.Stock = false
	w.save("settings.json", guardedBy("~/.claude/hooks/run.sh"))
	w.save("hooks/run.sh", texts[".sh"][0])
	w.save("hooks/lib.sh", texts[".sh"][5]+"exit 1\n")
	w.save("skills/one/SKILL.md", texts[".md"][7])
	w.save("skills/two/SKILL.md", texts[".md"][6])
	return w
}

func pick[T any](w *world, from ...T) T { return from[w.Intn(len(from))] }

func (w *world) save(name, text string) {
	w.files[name] = &fstest.MapFile{Data: []byte(text), Mode: 0o755}
}

func (w *world) textFor(name string) string {
	if choices := texts[path.Ext(name)]; choices != nil {
		return pick(w, choices...)
	}
	return "KEY=" + token
}

func (w *world) edit() {
	name := pick(w, names...)
	switch file := w.files[name]; w.Intn(14) {
	case 0, 1, 2:
		delete(w.files, name)
	case 3:
		maps.DeleteFunc(w.files, func(other string, _ *fstest.MapFile) bool { return strings.HasPrefix(other, path.Dir(name)+"/") })
	case 4, 7:
		// Neither of these changes a size.
		name = pick(w, name, "hooks/run.sh", "hooks/lib.sh")
		if file = w.files[name]; file != nil && file.Mode.IsRegular() {
			w.files[name] = pick(w,
				&fstest.MapFile{Data: file.Data, Mode: file.Mode ^ 0o111},
				&fstest.MapFile{Data: bytes.ReplaceAll(file.Data, []byte("exit"), []byte("echo")), Mode: file.Mode},
			)
		}
	case 8:
		w.save("settings.json", texts[".json"][pick(w, 0, 4)])
	case 5:
		if file != nil && file.Mode.IsRegular() {
			delete(w.files, name)
			w.files[pick(w, names...)] = file
		}
	case 6:
		// One hop, since a MapFS follows a loop for ever.
		target := pick(w, "elsewhere/a", "elsewhere/b")
		w.save(target, w.textFor(name))
		w.files[name] = &fstest.MapFile{Data: []byte(strings.Repeat("../", strings.Count(name, "/")) + target), Mode: fs.ModeSymlink}
	default:
		w.save(name, w.textFor(name))
	}
}

func (w *world) changeHost() {
	host := *w.host
	host.Tools, host.Flavors = maps.Clone(host.Tools), maps.Clone(host.Flavors)
	switch w.Intn(10) {
	case 0:
		host = *facts.Stock(pick(w, facts.Linux, facts.Linux, facts.Darwin, facts.Windows))
		host.Stock = false
	case 1:
		host.Client = pick(w, "", "2.1.0", "2.1.238")
	case 2:
		host.Disk.FoldsCase = !host.Disk.FoldsCase
	case 3:
		host.Flavors["sed"] = pick(w, facts.GNU, facts.BSD)
	case 4:
		rules := pick(w, "{}", "{}", `{"strictPluginOnlyCustomization": ["skills"]}`)
		host.Managed = []facts.ManagedDocument{{Source: facts.ManagedFiles, Name: "/etc/managed.json", Data: []byte(rules)}}
	case 5:
		w.project = pick[fs.FS](w, nil, fstest.MapFS{".claude/skills/one/SKILL.md": {Data: []byte(described + "Other.")}})
	case 6, 7:
		w.machine = pick(w, fstest.MapFS{}, fstest.MapFS{"opt/tool.sh": {Data: []byte(w.textFor(".sh")), Mode: 0o755}})
	default:
		host.Tools["jq"] = facts.Tool{State: pick(w, facts.Works, facts.Absent, facts.Broken)}
	}
	w.host = &host
}

// scan leaves out what a real one would.
func (w *world) scan() *harness.Contents {
	files := map[string]snapshots.File{}
	var others []string
	for name, file := range w.files {
		if strings.Contains(name, "node_modules") || path.Base(name) == ".env" || strings.HasPrefix(name, "plugins/") {
			others = append(others, name)
			continue
		}
		if !file.Mode.IsRegular() {
			others = append(others, name)
		}
		data, readErr := w.files.ReadFile(name)
		if info, err := w.files.Stat(name); err == nil && readErr == nil {
			files[name] = snapshots.File{ID: snapshots.Sum(data), Mode: info.Mode()}
		}
	}
	w.scanned = w.scanned.Next(snapshots.Files{}.Update(files), others)
	return w.scanned
}

func (w *world) subject(files fs.FS, cache *harness.Cache) *checks.Subject {
	src := harness.Source{User: files, UserDir: w.host.Home + "/.claude", Project: w.project, Cache: cache}
	if w.project != nil {
		src.ProjectDir = w.host.Home + "/shop"
	}
	src.Machine = func(dir string) fs.FS {
		below, _ := fs.Sub(w.machine, path.Join(".", strings.ReplaceAll(dir, `\`, "/")))
		return below
	}
	return checks.NewSubject(src, w.host, time.Time{})
}

// judge gives all that the doctor makes of the world.
func (w *world) judge(t *testing.T, cache *harness.Cache) []any {
	subject := w.subject(w.files, cache)
	inv := subject.Harness
	var documents, owners, traces []string
	for _, trace := range subject.Traces {
		traces = append(traces, fmt.Sprint(trace.Command.Text, trace.Refusals, len(trace.Calls), len(trace.Uses), len(trace.Scripts)))
	}
	for _, doc := range inv.Documents {
		documents = append(documents, fmt.Sprint(doc.Location, doc.Skipped, doc.Winner != nil, doc.Body()))
	}
	for _, name := range names {
		owners = append(owners, fmt.Sprint(inv.Owner(harness.Path{Root: harness.UserRoot, Name: name})))
	}
	return []any{
		checks.Run(t.Context(), subject, catalog.All()), inv.Components, documents, owners, traces, inv.Files(), fmt.Sprint(inv.Problems), catalog.GitFiles(subject),
		script.Dependencies(subject.Traces), script.DependenciesOf(inv, w.host), script.Programs(subject.Traces), script.ProgramsOf(inv, w.host),
	}
}

func TestAWarmJudgementEqualsAColdOne(t *testing.T) {
	seeds := int64(32)
	if testing.Short() {
		seeds = 2
	}
	for seed := range seeds {
		w := newWorld(seed)
		for step := range 30 {
			switch w.Intn(5) {
			case 0:
				w.changeHost()
			case 1:
				// The doctor reads an edit that no scan sees.
				scanned, before := w.scan(), maps.Clone(w.files)
				w.edit()
				w.judge(t, harness.NewCache(&w.kept, scanned))
				w.files = before
			default:
				w.edit()
			}
			if diff := cmp.Diff(w.judge(t, nil), w.judge(t, harness.NewCache(&w.kept, w.scan()))); diff != "" {
				t.Fatalf("seed %d, step %d (-cold +warm):\n%s", seed, step, diff)
			}
		}
	}
}

func TestAnEditThatNoScanSawIsNotKept(t *testing.T) {
	for name, edit := range map[string]func(*world){
		"to a skill":   func(w *world) { w.save("skills/two/SKILL.md", described) },
		"a new file":   func(w *world) { w.save("skills/two/notes.md", "") },
		"to a script":  func(w *world) { w.save("hooks/run.sh", "#!/bin/sh\nif (\n") },
		"of its mode":  func(w *world) { w.files["hooks/run.sh"] = &fstest.MapFile{Data: w.files["hooks/run.sh"].Data} },
		"a new folder": func(w *world) { w.files["skills/two/references/api.md"] = &fstest.MapFile{Mode: fs.ModeDir} },
	} {
		w := newWorld(0)
		scanned, before := w.scan(), maps.Clone(w.files)
		edit(w)
		w.judge(t, harness.NewCache(&w.kept, scanned))
		w.files = before
		if diff := cmp.Diff(w.judge(t, nil), w.judge(t, harness.NewCache(&w.kept, w.scan()))); diff != "" {
			t.Errorf("%s (-cold +warm):\n%s", name, diff)
		}
	}
}

// watched notes the files that are opened.
type watched struct {
	fstest.MapFS
	mu     sync.Mutex
	opened []string
}

func (w *watched) Open(name string) (fs.File, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.opened = append(w.opened, name)
	return w.MapFS.Open(name)
}

func TestAnEditCostsTheEdit(t *testing.T) {
	w := newWorld(0)
	var judged []string
	noteSkills := &checks.Check{ID: "test.skills", Part: func(_ *checks.Subject, part *harness.Part, _ checks.Report) {
		for _, doc := range part.Documents {
			judged = append(judged, doc.Name)
		}
	}}
	judge := func() (opened []string, hook *script.Script) {
		judged = nil
		disk := &watched{MapFS: w.files}
		subject := w.subject(disk, harness.NewCache(&w.kept, w.scan()))
		checks.Run(t.Context(), subject, append(catalog.All(), noteSkills))
		return slices.DeleteFunc(disk.opened, func(name string) bool { return !strings.HasPrefix(name, "skills/") }), subject.Traces[0].Scripts[0]
	}
	w.save("skills/one/SKILL.md", described)
	w.save("skills/two/SKILL.md", described)
	_, first := judge()

	w.save("skills/two/SKILL.md", "---\ndescription: Helps more.\n---\n")
	opened, second := judge()
	if !slices.Equal(opened, []string{"skills/two/SKILL.md"}) || !slices.Equal(judged, []string{"two"}) || second != first {
		t.Errorf("an edited skill: opened %v, judged %v, traced again: %v", opened, judged, second != first)
	}

	w.save("hooks/lib.sh", "exit 2\n")
	if _, third := judge(); judged != nil || third == second {
		t.Errorf("an edited script: judged %v, traced again: %v", judged, third != second)
	}
}
