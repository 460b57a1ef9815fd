package gitsource

import (
	"path/filepath"
	"testing"
)

func TestLayout(t *testing.T) {
	const twoHarnesses = "work/settings.json work/hooks/a home/settings.json home/skills/a"
	for _, c := range []struct {
		name, files, setup string
		override           Override
		want               Layout
		errors             []string
	}{
		{name: "root", files: "settings.json hooks/a plugins/x/hooks/a plugins/x/skills/a"},
		{name: "root with skills only", files: "skills/a/SKILL.md CLAUDE.md README.md"},
		{name: "subfolder", files: "claude/settings.json vscode/settings.json zsh/.zshrc", want: Layout{Dir: "claude"}},
		{name: "stow", files: "claude/.claude/CLAUDE.md zsh/.zshrc", want: Layout{Dir: "claude/.claude"}},
		{name: "home folder", files: ".claude/settings.json .zshrc bin/tool", want: Layout{Dir: ".claude"}},
		{name: "project", files: ".claude/settings.json go.mod src/hooks/a src/commands/a hooks/a", want: Layout{Project: true}},
		{name: "project without .claude", files: "CLAUDE.md go.mod", want: Layout{Project: true}},
		{name: "monorepo", files: ".claude/settings.json go.mod web/.claude/settings.json web/a.js", want: Layout{Project: true}},
		{name: "project below", files: "web/.claude/settings.json web/a.js", want: Layout{"web", true}},
		{name: "nothing", files: "go.mod .vscode/settings.json src/hooks/a", errors: []string{"no harness", "--harness DIR"}},
		{name: "lone .claude", files: ".claude/settings.json README.md", errors: []string{"--harness .claude --as user", "--harness . --as project"}},
		{name: "two", files: twoHarnesses, errors: []string{"--harness home --as user", "--harness work --as user"}},
		{name: "--as user", files: ".claude/settings.json go.mod", override: Override{As: "user"}, want: Layout{Dir: ".claude"}},
		{name: "--as project", files: ".claude/settings.json", override: Override{As: "project"}, want: Layout{Project: true}},
		{name: "--as nonsense", files: "settings.json", override: Override{As: "both"}, errors: []string{`"both"`}},
		{name: "--harness", files: twoHarnesses, override: Override{Harness: "./work/"}, want: Layout{Dir: "work"}},
		{name: "--harness of a project", files: "web/.claude/settings.json", override: Override{Harness: "web"}, want: Layout{"web", true}},
		{name: "--harness misspelt", files: twoHarnesses, override: Override{Harness: "office"}, errors: []string{"office", "no such folder"}},
		{name: "--harness outside", files: twoHarnesses, override: Override{Harness: "../x"}, errors: []string{"not a folder inside"}},
		{name: "saved", files: twoHarnesses, setup: "git config hsync.harness work", want: Layout{Dir: "work"}},
		{name: "flag over saved", files: twoHarnesses, setup: "git config hsync.harness work", override: Override{Harness: "home"}, want: Layout{Dir: "home"}},
		{name: "live folder linked", files: twoHarnesses, setup: `ln -s "$PWD/work" ../live`, want: Layout{Dir: "work"}},
		{name: "live entry linked", files: twoHarnesses, setup: `mkdir ../live; ln -s "$PWD/home/skills" ../live`, want: Layout{Dir: "home"}},
		{name: "live root", files: "hooks/a .claude/settings.json", setup: `ln -s "$PWD" ../live`},
		{name: "live and empty", setup: `ln -s "$PWD" ../live`},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, "for f in "+c.files+"; do put $f; done; git add -A\n"+c.setup)
			got, err := f.open().Layout(t.Context(), "HEAD", filepath.Join(f.dir, "..", "live"), c.override)
			wantError(t, err, c.errors...)
			if got != c.want || err != nil && c.errors == nil {
				t.Errorf("got %+v, %v; want %+v", got, err, c.want)
			}
		})
	}
}
