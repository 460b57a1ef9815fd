package harness

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"hsync/checks/facts"
)

func TestLocate(t *testing.T) {
	windows, linux := setup{system: facts.Windows, project: files{}}.read(), setup{}.read()
	for abs, want := range map[string]Path{
		`C:\Users\me\.claude\hooks\a.sh`:    {UserRoot, "hooks/a.sh"},
		`/c/users/ME/.claude/x/../Hooks/a`:  {UserRoot, "Hooks/a"},
		`\\?\c:\Users\me\.claude\`:          {UserRoot, "."},
		`c:/Users/me/shop/.claude/a`:        {ProjectRoot, ".claude/a"},
		`C:\Users\me\.claude.json`:          {MachineRoot, "C:/Users/me/.claude.json"},
		`\\server\share\Users\me\.claude\a`: {MachineRoot, "//server/share/Users/me/.claude/a"},
	} {
		equal(t, windows.Locate(abs), want)
	}
	equal(t, windows.Abs(Path{UserRoot, "hooks/a.sh"}), `C:\Users\me\.claude\hooks\a.sh`)
	equal(t, windows.Show(windows.StatePath()), "~/.claude.json")
	equal(t, linux.Locate("/home/me/.Claude/a").Root, MachineRoot)
	equal(t, linux.Locate(`/home/me/.claude/a\b`), Path{UserRoot, `a\b`})
}

func TestNamesFollowTheHostsDisk(t *testing.T) {
	user := files{"Hooks/cafe\u0301.sh": "", "Hooks/a.sh": ""}
	for system, want := range map[facts.OS][]Presence{
		facts.Linux: {Missing, Missing}, facts.Windows: {Present, Missing}, facts.Darwin: {Present, Present},
	} {
		inv := setup{user: user, system: system}.read()
		byCase, byForm := inv.Stat(Path{UserRoot, "hooks/a.sh"}), inv.Stat(Path{UserRoot, "Hooks/caf\u00e9.sh"})
		equal(t, []Presence{byCase.Presence, byForm.Presence}, want)
		equal(t, []string{byCase.Spelling, byForm.Spelling}, []string{"Hooks/a.sh", "Hooks/cafe\u0301.sh"})
		equal(t, inv.Stat(Path{UserRoot, "Hooks/a.sh/b"}).Presence, Missing)
	}
}

func TestOutsideTheRoots(t *testing.T) {
	tool := Path{MachineRoot, "/opt/bin/tool"}
	equal(t, setup{}.read().Stat(tool).Presence, Unknown)
	inv := setup{machine: files{"/opt/bin/tool": "one\r\ntwo\r\n"}}.read()
	equal(t, inv.Stat(tool).Presence, Present)
	equal(t, inv.Stat(Path{MachineRoot, "/opt/gone/tool"}).Presence, Missing)
	equal(t, inv.Line(Location{tool, 2}), "two")
}

func TestFilesAndOwners(t *testing.T) {
	inv := setup{user: files{
		"CLAUDE.md": "", "statusline.sh": "", "skills/s/SKILL.md": "", "skills/s/lib/a.py": "", "hooks/node_modules/x/a.js": "",
		"projects/p/1.jsonl": "", ".credentials.json": "", "plugins/cache/m/p/a.md": "",
	}}.read()
	equal(t, fmt.Sprint(inv.Files()), "[{user CLAUDE.md} {user skills/s/SKILL.md} {user skills/s/lib/a.py} {user statusline.sh}]")
	equal(t, inv.Owner(Path{UserRoot, "skills/s/lib/gone.py"}).Ref(), "skill/s")
	equal(t, inv.Owner(Path{UserRoot, "projects/p/1.jsonl"}), nil)
}

// counting records what is opened.
type counting struct {
	fs.FS
	mu     sync.Mutex
	opened map[string]int
}

func (c *counting) Stat(name string) (fs.FileInfo, error) { return fs.Stat(c.FS, name) }

func (c *counting) Open(name string) (fs.File, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.opened[name]++
	return c.FS.Open(name)
}

func TestReadsShareWorkAndStayOutOfTranscripts(t *testing.T) {
	disk := &counting{opened: map[string]int{}, FS: files{
		"agents/a.md": agent("a"), "projects/p/1.jsonl": "", "projects/p/memory/MEMORY.md": "", "skills/s/.git/HEAD": "",
	}.disk("")}
	src := Source{User: disk, UserDir: "/u", Cache: new(Cache)}
	var reads sync.WaitGroup
	for _, system := range facts.Systems() {
		reads.Go(func() { expect(t, Read(src, facts.Stock(system)), "agent/a", "memory/p") })
	}
	reads.Wait()
	equal(t, disk.opened, map[string]int{".": 1, "agents": 1, "agents/a.md": 1, "projects": 1, "projects/p/memory": 1, "skills": 1, "skills/s": 1})
}

func write(t testing.TB, dir string, all files) {
	for name, text := range all {
		file := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
}

func problemsOf(dir string) (*Inventory, map[string]error) {
	inv, problems := Read(Source{User: os.DirFS(dir), UserDir: dir}, facts.Stock(facts.Linux)), map[string]error{}
	for _, problem := range inv.Problems {
		problems[problem.Path.Name] = problem.Err
	}
	return inv, problems
}

func TestLimits(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, files{
		"CLAUDE.md": strings.Repeat("x", MaxFileSize+1), "rules/" + strings.Repeat("d/", MaxDepth+3) + "r.md": "",
		"settings.json":     "[" + strings.Repeat("0,", MaxValues) + "0]",
		"skills/s/SKILL.md": described, "skills/s/film.mp4": strings.Repeat("x", MaxFileSize+1),
	})
	_, problems := problemsOf(dir)
	if len(problems) != 3 || !errors.Is(problems["settings.json"], ErrLimit) || !errors.Is(problems["CLAUDE.md"], ErrLimit) || !errors.Is(problems["rules"+strings.Repeat("/d", MaxDepth)], ErrLimit) {
		t.Errorf("problems: %v", problems)
	}
}

type exploding struct{}

func (exploding) Open(string) (fs.File, error) { panic("broken disk") }

func TestAPanicIsAProblem(t *testing.T) {
	equal(t, len(Read(Source{User: exploding{}}, facts.Stock(facts.Linux)).Problems), 1)
}

func BenchmarkFourTargets(b *testing.B) {
	all, body := files{}, strings.Repeat("A line of instructions that goes on for a while.\n", 80)
	var groups []string
	for i := range 100 {
		for _, name := range []string{"skills/s%d/SKILL.md", "skills/s%d/references/a.md", "skills/s%d/references/b.md", "commands/c%d.md", "agents/a%d.md", "rules/r%d.md"} {
			all[fmt.Sprintf(name, i)] = agent(fmt.Sprint("n", i)) + body
		}
		all[fmt.Sprintf("skills/s%d/run.py", i)], all[fmt.Sprintf("hooks/h%d.sh", i)] = body, "#!/bin/sh\n# Guards a thing.\n"+body
		groups = append(groups, group("Bash", fmt.Sprintf(`bash "$HOME/.claude/hooks/h%d.sh"`, i)))
	}
	all["settings.json"] = hooksOn("PreToolUse", groups[:30]...)
	dir := b.TempDir()
	write(b, dir, all)
	for b.Loop() {
		src := Source{User: os.DirFS(dir), UserDir: dir, Cache: new(Cache)}
		for _, system := range append(facts.Systems(), facts.Linux) {
			Read(src, facts.Stock(system))
		}
	}
}
