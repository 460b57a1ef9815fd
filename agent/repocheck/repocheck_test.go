package repocheck

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"hsync/checks"
	"hsync/checks/facts"
	"hsync/checks/harness"
	"hsync/internal/lists"
)

func TestMain(m *testing.M) {
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "GIT_") {
			os.Unsetenv(name)
		}
	}
	home, err := os.MkdirTemp("", "repocheck-home-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(home)
	for name, value := range map[string]string{"HOME": home, "USERPROFILE": home, "XDG_CONFIG_HOME": home, "GIT_CONFIG_NOSYSTEM": "1"} {
		os.Setenv(name, value)
	}
	m.Run()
}

type files map[string]string

func (f files) with(more files) files {
	all := maps.Clone(f)
	maps.Copy(all, more)
	return all
}

func (f files) under(dir string) files {
	moved := files{}
	for name, text := range f {
		moved[dir+"/"+name] = text
	}
	return moved
}

type folder struct {
	*testing.T
	dir string
}

func newFolder(t *testing.T, content files) folder {
	t.Parallel()
	f := folder{t, filepath.Join(t.TempDir(), "repository")}
	f.must(os.Mkdir(f.dir, 0o755))
	f.write(content)
	return f
}

// newRepository commits the files to main.
func newRepository(t *testing.T, content files) folder {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	f := newFolder(t, content)
	f.git("init", "-qb", "main")
	f.commit()
	return f
}

func (f folder) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f folder) write(content files) {
	for name, text := range content {
		file := filepath.Join(f.dir, name)
		f.must(os.MkdirAll(filepath.Dir(file), 0o755))
		f.must(os.WriteFile(file, []byte(text), 0o644))
	}
}

func (f folder) link(name, target string) {
	if runtime.GOOS == "windows" {
		f.Skip("it needs symbolic links")
	}
	f.must(os.MkdirAll(filepath.Dir(filepath.Join(f.dir, name)), 0o755))
	f.must(os.Symlink(target, filepath.Join(f.dir, name)))
}

func (f folder) git(args ...string) {
	f.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=dev", "-c", "user.email=dev@example.com", "-c", "gc.auto=0"}, args...)...)
	cmd.Dir = f.dir
	if out, err := cmd.CombinedOutput(); err != nil {
		f.Fatalf("git %v: %v\n%s", args, err, out)
	}
}

func (f folder) commit() {
	f.git("add", "-A")
	f.git("commit", "-qm", "change", "--allow-empty")
}

func (f folder) try(options Options) (Report, error) {
	options.Folder = filepath.Join(f.dir, options.Folder)
	return Check(f.Context(), options)
}

// expect holds a check to its open findings, each as "STATUS ID PATH".
func (f folder) expect(options Options, want ...string) Report {
	f.Helper()
	report, err := f.try(options)
	f.must(err)
	var got []string
	for _, r := range report.Results {
		if r.IsOpen() {
			got = append(got, fmt.Sprint(r.Status, " ", r.ID, " ", r.Path))
		}
		if !isInRepository(r.Path) || strings.Contains(fmt.Sprint(r), mountDir) {
			f.Errorf("this is not in the repository's terms: %+v", r)
		}
	}
	slices.Sort(got)
	if !slices.Equal(got, want) {
		f.Fatalf("got %q, want %q\n%+v", got, want, report.Results)
	}
	if fails := slices.ContainsFunc(want, func(line string) bool { return strings.HasPrefix(line, "fail") }); report.Green == fails {
		f.Fatalf("green is %t with %q", report.Green, got)
	}
	return report
}

func (f folder) refuses(options Options, why string) {
	f.Helper()
	if _, err := f.try(options); err == nil || !strings.Contains(err.Error(), why) {
		f.Fatalf("got %v, want %q", err, why)
	}
}

func onStop(command string) string {
	return fmt.Sprintf(`{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": %q}]}]}}`, command)
}

func marketplace(entries string) string {
	return `{"name": "market", "owner": {"name": "dev"}, "plugins": [` + entries + `]}`
}

const (
	skill   = "---\nname: notes\ndescription: Takes notes.\n---\nTake notes.\n"
	macOnly = "#!/bin/sh\npbcopy <done.txt\n"
	sound   = "#!/bin/sh\ntrue\n"
)

var (
	plugin  = files{pluginFile: `{"name": "notes"}`, "hooks/hooks.json": onStop(`sh "${CLAUDE_PLUGIN_ROOT}/scripts/done.sh"`), "scripts/done.sh": macOnly}
	user    = files{"settings.json": onStop(`sh "$HOME/.claude/hooks/done.sh"`), "hooks/done.sh": macOnly}
	project = files{".claude/settings.json": onStop(`sh "$CLAUDE_PROJECT_DIR/tools/done.sh"`), "tools/done.sh": macOnly}
	base    = Options{Base: "main"}
)

func TestEachKindOfRepositoryIsRecognised(t *testing.T) {
	for name, c := range map[string]struct {
		content files
		parts   string
		faults  []string
	}{
		"plugin":             {plugin, "plugin .", []string{"scripts/done.sh"}},
		"with no manifest":   {files{"hooks/hooks.json": plugin["hooks/hooks.json"], "scripts/done.sh": macOnly}, "plugin .", []string{"scripts/done.sh"}},
		"user harness":       {user, "user .", []string{"hooks/done.sh"}},
		"project":            {project, "project .", []string{"tools/done.sh"}},
		"dotfiles":           {user.under(".claude").with(files{"Brewfile": ""}), "user .claude", []string{".claude/hooks/done.sh"}},
		"stow":               {user.under("claude/.claude"), "user claude/.claude", []string{"claude/.claude/hooks/done.sh"}},
		"skills alone":       {files{"skills/notes/SKILL.md": skill}, "user .", nil},
		"instructions alone": {files{"CLAUDE.md": "Be brief.\n", "commands/build.md": "How to build.\n"}, "project .", nil},
		"chezmoi": {
			files{"private_dot_claude/settings.json": onStop(`"$HOME/.claude/hooks/done.sh"`), "private_dot_claude/hooks/executable_done.sh": macOnly},
			"user private_dot_claude", []string{"private_dot_claude/hooks/executable_done.sh"},
		},
		"two projects": {
			project.with(project.under("web")), "project ., project web", []string{"tools/done.sh", "web/tools/done.sh"},
		},
		"several at once": {
			plugin.under("a").with(plugin.under("unlisted")).with(plugin.under("tests/broken")).with(project).
				with(files{harness.MarketplaceFile: marketplace(`{"name": "a", "source": "./a"}`)}),
			"marketplace ., plugin a, project ., plugin unlisted", []string{"a/scripts/done.sh", "tools/done.sh", "unlisted/scripts/done.sh"},
		},
		"a plugin's servers are not its project's": {
			files{pluginFile: `{"name": "notes"}`, ".claude/skills/notes/SKILL.md": skill, "server.js": "",
				".mcp.json": `{"mcpServers": {"s": {"command": "node", "args": ["${CLAUDE_PLUGIN_ROOT}/server.js"]}}}`},
			"plugin ., project .", nil,
		},
	} {
		t.Run(name, func(t *testing.T) {
			want := lists.Map(c.faults, func(file string) string { return "fail program.other-system " + file })
			report := newFolder(t, c.content).expect(Options{}, want...)
			if got := strings.Join(lists.Map(report.Judged, func(p Part) string { return string(p.Kind) + " " + p.Dir }), ", "); got != c.parts {
				t.Errorf("judged %q, want %q", got, c.parts)
			}
		})
	}
}

func TestNothingToJudgeIsAnError(t *testing.T) {
	for name, content := range map[string]files{
		"empty":           nil,
		"code":            {"hooks/use.ts": "", "commands/run.go": "", "settings.json": `{"editor.tabSize": 2}`},
		"an empty folder": {".claude/notes.txt": "", "main.go": ""},
	} {
		t.Run(name, func(t *testing.T) { newFolder(t, content).refuses(Options{}, "nothing to judge") })
	}
}

func TestAFolderInARepositoryKeepsItsPathAndItsMarketplace(t *testing.T) {
	entry := `{"name": "a", "source": "./a", "strict": false, "hooks": ` + onStop(`sh "${CLAUDE_PLUGIN_ROOT}/done.sh"`) + `}`
	r := newRepository(t, plugin.under("b").with(files{"a/done.sh": macOnly, harness.MarketplaceFile: marketplace(entry)}))
	r.expect(Options{Folder: "a"}, "fail program.other-system a/done.sh")
	r.expect(Options{Folder: "a", Targets: []facts.OS{facts.Darwin}})
}

func TestAPluginsAuthorOwnsItsFaults(t *testing.T) {
	f := newFolder(t, files{
		"p/" + pluginFile: `{"name": "notes", "commands": "./gone"}`, "p/hooks/hooks.json": onStop(`sh "${CLAUDE_PLUGIN_ROOT}/../shared/done.sh"`),
		"shared/done.sh": sound, "p/skills/flat.md": skill, "p/scripts/key.sh": "token=ghp_" + strings.Repeat("aB3dE6gH9", 4) + "\n",
		"p/hooks/tests/key.sh": "token=ghp_" + strings.Repeat("aB3dE6gH9", 4) + "\n",
	})
	f.expect(Options{}, "fail hook.script-missing p/hooks/hooks.json", "fail plugin.bad-manifest p/"+pluginFile,
		"fail secret.in-file p/scripts/key.sh", "fail skill.misplaced p/skills/flat.md", "warn secret.in-file p/hooks/tests/key.sh")
}

func TestALesserFailureOnOneSystemIsRed(t *testing.T) {
	const chime = "#!/bin/sh\nafplay done.aiff\n"
	f := newFolder(t, plugin.with(files{"scripts/done.sh": chime}).under("plugin").with(user.with(files{"hooks/done.sh": chime}).under("claude")).
		with(project.with(files{"tools/done.sh": chime}).under("app")))
	f.expect(Options{}, "fail program.other-system app/tools/done.sh", "fail program.other-system claude/hooks/done.sh", "fail program.other-system plugin/scripts/done.sh")
	f.write(files{
		"plugin/scripts/done.sh": "#!/bin/sh\n# platform: macos\nafplay done.aiff\n",
		"claude/hsync.toml":      "[[waiver]]\nid = 'program.other-system'\npath = 'hooks/done.sh'\nseverity = 'medium'\nreason = 'Silence will do.'\n",
	})
	f.expect(Options{}, "fail program.other-system app/tools/done.sh")
}

func TestAMarketplaceThatCannotBeInstalledFrom(t *testing.T) {
	const good = `{"name": "a", "source": "./a"}`
	for text, why := range map[string]string{
		"\xff\xfe{\x00}\x00":                            "UTF-16",
		`{"name": "market",}`:                           "not valid JSON",
		`{"name": "market", "plugins": []}`:             "owner",
		marketplace(`{"name": "a", "source": "a"}`):     "start with ./",
		marketplace(`{"name": "a", "source": "./b"}`):   "no folder",
		marketplace(`{"name": "a", "source": "./../"}`): "leads out",
		marketplace(`{"name": "a"}`):                    "no source",
		marketplace(good + "," + good):                  "twice",
	} {
		t.Run(why, func(t *testing.T) {
			report := newFolder(t, files{harness.MarketplaceFile: text, "a/skills/notes/SKILL.md": skill}).expect(Options{}, "fail plugin.bad-marketplace "+harness.MarketplaceFile)
			if !strings.Contains(report.Results[0].Message, why) {
				t.Error(report.Results[0].Message)
			}
		})
	}
	listing := `{"name": "m", "owner": {"name": "dev"}, "metadata": {"pluginRoot": "./all"}, "plugins": [{"name": "a", "source": "a"}, {"name": "b", "source": {"source": "github"}}]}`
	t.Run("a healthy one", func(t *testing.T) {
		report := newFolder(t, files{harness.MarketplaceFile: listing, "all/a/skills/notes/SKILL.md": skill}).expect(Options{})
		if len(report.Judged) != 2 || report.Judged[0].Remote != 1 {
			t.Errorf("judged %+v", report.Judged)
		}
	})
}

func TestWhatACheckoutLacksIsNoFailure(t *testing.T) {
	in := func(command string) files {
		return files{".claude/settings.json": onStop(command), ".gitignore": "dist/\n", "main.go": ""}
	}
	for name, c := range map[string]struct {
		content files
		want    []string
	}{
		"a plugin":                 {files{"settings.json": `{"enabledPlugins": {"notes@market": true}}`}, nil},
		"a program":                {in("node -v | jq ."), nil},
		"the user's script":        {in(`sh "$HOME/.claude/hooks/mine.sh"`), nil},
		"the same, for a plugin":   {plugin.with(files{"scripts/done.sh": `sh "${CLAUDE_CONFIG_DIR:-$HOME/.claude}/mine.sh"; cat ~/.claude/CLAUDE.md`}), nil},
		"a package":                {in(`node "$CLAUDE_PROJECT_DIR/node_modules/lint/cli.js"`), nil},
		"a package's program":      {in(`"$CLAUDE_PROJECT_DIR/node_modules/.bin/lint"`), nil},
		"build output":             {in(`node "$CLAUDE_PROJECT_DIR/dist/hook.js"`), []string{"warn hook.script-missing .claude/settings.json"}},
		"but not a script":         {in(`node "$CLAUDE_PROJECT_DIR/src/hook.js"`), []string{"fail hook.script-missing .claude/settings.json"}},
		"nor a plugin's own build": {plugin.with(files{".gitignore": "scripts/\n"}), []string{"fail hook.script-missing hooks/hooks.json"}},
		"a policy with chezmoi's names": {
			files{
				"dot_claude/settings.json": user["settings.json"], "dot_claude/hooks/executable_done.sh": macOnly + "pbpaste\n",
				"dot_claude/hsync.toml": "[[only]]\nos = 'macos'\npaths = ['hooks/done.sh']\n",
			},
			nil,
		},
		"a template": {
			files{"dot_claude/settings.json": user["settings.json"], "dot_claude/hooks/done.sh.tmpl": "{{ if }}"},
			[]string{"warn file.not-judged dot_claude/hooks/done.sh.tmpl"},
		},
	} {
		t.Run(name, func(t *testing.T) { newRepository(t, c.content).expect(Options{}, c.want...) })
	}
}

func TestLinksAreFollowedOnlyWithinTheRepository(t *testing.T) {
	r := newRepository(t, files{"p/" + pluginFile: plugin[pluginFile], "p/hooks/hooks.json": plugin["hooks/hooks.json"], "shared/done.sh": macOnly})
	r.write(files{"../outside.md": "---\nname: [\n", ".git/private.md": "---\nname: [\n"})
	r.link("p/scripts", "../shared")
	r.link("p/agents/out.md", "../../../outside.md")
	r.link("p/agents/absolute.md", filepath.Join(r.dir, "../outside.md"))
	r.link("p/agents/git.md", "../../.git/private.md")
	r.expect(Options{}, "fail file.dangling p/agents/git.md", "fail program.other-system p/scripts/done.sh",
		"warn file.not-judged p/agents/absolute.md", "warn file.not-judged p/agents/out.md", "warn link.in-repository p/scripts")
	r.commit()
	r.expect(base)
}

func TestLineEndingsAreThoseOfEveryClone(t *testing.T) {
	r := newRepository(t, plugin.with(files{"scripts/done.sh": "#!/bin/sh\nif true; then\n:\nfi\n"}))
	r.git("config", "core.autocrlf", "true")
	r.write(files{"scripts/done.sh": "#!/bin/sh\r\nif true; then\r\n:\r\nfi\r\n"})
	r.expect(Options{})
	r.git("config", "core.autocrlf", "false")
	r.expect(base, "fail shell.crlf scripts/done.sh")
	r.git("checkout", ".")
	r.write(files{".gitattributes": "* text=auto\n*.sh eol=crlf\n"})
	r.expect(base, "fail shell.crlf scripts/done.sh")
	r.commit()
	r.expect(base)
}

func TestASparseCheckoutIsJudgedWhole(t *testing.T) {
	r := newRepository(t, plugin)
	r.git("sparse-checkout", "set", "hooks")
	r.expect(Options{}, "fail program.other-system scripts/done.sh")
}

func TestBaseBlamesOnlyWhatIsAdded(t *testing.T) {
	r := newRepository(t, plugin)
	if report := r.expect(base); len(report.Existing) != 1 || report.Existing[0].Path != "scripts/done.sh" {
		t.Fatalf("existing: %+v", report.Existing)
	}
	r.write(files{"scripts/done.sh": "#!/bin/sh\n# It copies a note.\npbcopy <done.txt\n"})
	r.expect(base)
	r.write(files{"scripts/done.sh": "#!/bin/sh\nsay done\n"})
	r.expect(base, "fail program.other-system scripts/done.sh")
}

func TestAnOldFaultInANewPlaceIsAdded(t *testing.T) {
	r := newRepository(t, plugin.with(files{".claude/settings.json": onStop("pbcopy <a")}))
	r.write(files{"scripts/done.sh": macOnly + "true\npbcopy <more.txt\n"})
	if report := r.expect(base, "fail program.other-system scripts/done.sh"); report.Results[0].Line != 4 {
		t.Errorf("it points at line %d", report.Results[0].Line)
	}
	r.commit()
	r.write(files{"scripts/done.sh": "#!/bin/sh\npbcopy <more.txt\npbcopy <other.txt\n"})
	r.expect(base)
	r.write(files{".claude/settings.json": strings.Replace(onStop("pbcopy <a"), `"Stop"`, `"SessionEnd": [{"hooks": [{"type": "command", "command": "pbcopy <b"}]}], "Stop"`, 1)})
	r.expect(base, "fail program.other-system .claude/settings.json")
}

func TestAChangeCannotMarkAHookAwayFromASystem(t *testing.T) {
	const marked = "#!/bin/sh\n# platform: macos\n"
	r := newRepository(t, files{".claude/settings.json": onStop(`sh "$CLAUDE_PROJECT_DIR/.claude/hooks/done.sh"`), ".claude/hooks/done.sh": sound})
	r.write(files{".claude/hooks/done.sh": marked + "pbcopy <done.txt\n"})
	if report := r.expect(base, "fail program.other-system .claude/hooks/done.sh"); len(report.PolicyLoosens) == 0 {
		t.Error("the mark is not reported")
	}
	r.write(files{".claude/hooks/done.sh": marked + "true\n"})
	r.expect(base)
	r.commit()
	r.write(files{".claude/hooks/done.sh": marked + "pbcopy <done.txt\n"})
	r.write(user.with(files{"hooks/done.sh": marked + "pbcopy <done.txt\n"}).under("claude"))
	r.expect(base)
}

func TestALinkIsWarnedOfForWindows(t *testing.T) {
	r := newRepository(t, files{"AGENTS.md": "Be brief.\n", "shared/notes/SKILL.md": skill})
	r.link("CLAUDE.md", "AGENTS.md")
	r.link(".claude/skills", "../shared")
	r.link("README.md", "AGENTS.md")
	r.write(files{"p/" + pluginFile: plugin[pluginFile]})
	r.link("p/AGENTS.md", "../AGENTS.md")
	r.expect(Options{}, "warn link.in-repository .claude/skills", "warn link.in-repository CLAUDE.md")
	r.expect(Options{Targets: []facts.OS{facts.Linux}})
}

func TestAnOldFaultOnANewSystemIsAdded(t *testing.T) {
	r := newRepository(t, plugin.with(files{"scripts/done.sh": "#!/bin/sh\nif [ \"$(uname)\" = Linux ]; then pbcopy <done.txt; fi\n"}))
	r.write(plugin)
	report := r.expect(base, "fail program.other-system scripts/done.sh")
	if !slices.Equal(report.Results[0].OS, []facts.OS{facts.Windows}) {
		t.Errorf("it is new on %v", report.Results[0].OS)
	}
}

func TestARenameMakesNoFaultNewButACopyDoes(t *testing.T) {
	r := newRepository(t, plugin.under("a").with(user.under("claude")).with(files{"a/commands/x.md": "---\ndescription: X.\n---\n!`sh \"${CLAUDE_PLUGIN_ROOT}/gone.sh\"`\n"}))
	r.git("mv", "a/scripts/done.sh", "a/scripts/ring.sh")
	r.write(files{"a/hooks/hooks.json": onStop(`sh "${CLAUDE_PLUGIN_ROOT}/scripts/ring.sh"`)})
	r.expect(base)
	r.git("mv", "a", "b")
	r.git("mv", "claude", "my-claude")
	r.expect(base)
	r.write(plugin.under("c"))
	if report, err := r.try(base); err != nil || report.Green {
		t.Fatalf("a copy of the fault passed: %v", err)
	}
}

func TestAnotherMissingScriptIsNoRename(t *testing.T) {
	r := newRepository(t, files{"settings.json": onStop(`sh "$HOME/.claude/hooks/a.sh"`)})
	r.write(files{"settings.json": onStop(`sh "$HOME/.claude/hooks/b.sh"`)})
	r.expect(base, "fail hook.script-missing settings.json")
}

func TestIgnoringAFileIsNoExcuseForDeletingIt(t *testing.T) {
	r := newRepository(t, project.with(files{"tools/done.sh": sound}))
	r.git("rm", "-q", "tools/done.sh")
	r.write(files{".gitignore": "tools/\n"})
	r.expect(base, "fail hook.script-missing .claude/settings.json")
}

func TestTheChangeIsComparedWithTheMergeBase(t *testing.T) {
	r := newRepository(t, plugin)
	r.git("branch", "change")
	r.write(files{"scripts/done.sh": "#!/bin/sh\nsay done\n"})
	r.commit()
	r.git("checkout", "-q", "change")
	r.expect(base)
	r.write(files{"scripts/done.sh": "#!/bin/sh\nsay done\n"})
	r.expect(base, "fail program.other-system scripts/done.sh")
}

func TestAChangeCannotLoosenThePolicyThatJudgesIt(t *testing.T) {
	for name, text := range map[string]string{
		"waiver":  "[[waiver]]\nid = \"program.other-system\"\npath = \"%s\"\nreason = \"meant\"\n",
		"only":    "[[only]]\nos = \"darwin\"\npaths = [\"%s\"]\n",
		"fail_on": "fail_on = \"critical\" # %s\n",
	} {
		for dir, content := range map[string]files{".": plugin, "claude": user.under("claude")} {
			t.Run(name+" in "+dir, func(t *testing.T) {
				script := map[string]string{".": "scripts/done.sh", "claude": "hooks/done.sh"}[dir]
				loose := files{dir + "/hsync.toml": fmt.Sprintf(text, script)}
				r := newRepository(t, nil)
				r.write(content.with(loose))
				if report, err := r.try(Options{}); err != nil || !report.Green {
					t.Fatalf("the policy does not hold with no base: %v %+v", err, report.Results)
				}
				if report, err := r.try(base); err != nil || report.Green || len(report.PolicyLoosens) != 1 {
					t.Fatalf("the change passed by its own policy: %v %+v", err, report)
				}
				r.git("add", dir+"/hsync.toml")
				r.git("commit", "-qm", "policy")
				if report, err := r.try(base); err != nil || !report.Green {
					t.Fatalf("the base's policy does not hold: %v %+v", err, report.Results)
				}
			})
		}
	}
}

func TestAChangeMayTightenThePolicyAndMayNotBreakIt(t *testing.T) {
	r := newRepository(t, plugin)
	r.write(files{"hsync.toml": "fail_on = \"low\"\n"})
	if report := r.expect(base); report.FailOn != checks.Low {
		t.Errorf("fail_on is %s", report.FailOn)
	}
	r.write(files{"hsync.toml": "fail_on = ["})
	r.refuses(base, "hsync.toml")
}

func TestABaseThatCannotBeUsedIsAnError(t *testing.T) {
	r := newRepository(t, plugin)
	r.refuses(Options{Base: "origin/main"}, "fetch it")
	r.refuses(Options{Base: "--all"}, "no commit")
	r.git("checkout", "-q", "--orphan", "apart")
	r.write(files{"other": ""})
	r.commit()
	r.refuses(base, "share no history")
	r.must(os.Rename(filepath.Join(r.dir, ".git"), filepath.Join(r.dir, "moved")))
	r.refuses(base, "not in a git repository")
}

func TestCheckWritesNothingAndRunsNothing(t *testing.T) {
	const trap = "#!/bin/sh\ntouch ran\ncat\n"
	r := newRepository(t, plugin.with(files{"scripts/done.sh": trap + "afplay x\n", "trap.sh": trap, ".gitattributes": "* filter=trap\n"}))
	r.write(files{"scripts/done.sh": trap + "afplay y\n"})
	for _, key := range []string{"filter.trap.clean", "filter.trap.smudge", "core.fsmonitor"} {
		r.git("config", key, "sh "+filepath.ToSlash(filepath.Join(r.dir, "trap.sh")))
	}
	stamps := func() (all []string) {
		r.must(filepath.WalkDir(r.dir, func(name string, entry fs.DirEntry, err error) error {
			r.must(err)
			info, err := entry.Info()
			all = append(all, fmt.Sprint(name, info.ModTime()))
			return err
		}))
		return all
	}
	before := stamps()
	r.expect(base)
	if !slices.Equal(before, stamps()) {
		t.Error("the repository has changed")
	}
}
