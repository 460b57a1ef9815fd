package packages_test

import (
	"testing"

	"hsync/checks"
	"hsync/checks/catalog"
	"hsync/checks/facts"
	"hsync/internal/checktest"
)

type files = checktest.Files

const (
	manifest = `{"dependencies": {"left-pad": "1"}}`
	skill    = "---\ndescription: Pads.\n---\n"
)

func TestMissing(t *testing.T) {
	nodeHook := func(event, code string) files {
		return files{"settings.json": checktest.Hook(event, "", "node ~/.claude/hooks/a.js"), "hooks/a.js": code, "hooks/package.json": manifest}
	}
	pythonHook := func(event string) files {
		return files{
			"settings.json": checktest.Hook(event, "", "~/.claude/hooks/env/bin/python ~/.claude/hooks/a.py"),
			"hooks/a.py":    "import yaml\n", "hooks/requirements.txt": "pyyaml\n",
		}
	}
	linux := []facts.OS{facts.Linux}
	checktest.Run(t, catalog.All(), []checktest.Case{
		{Name: "a skill", Files: files{"skills/s/SKILL.md": skill, "skills/s/package.json": manifest}, Want: []string{"packages.not-installed low warn"}},
		{Name: "installed", Files: files{"skills/s/SKILL.md": skill, "skills/s/package.json": manifest, "skills/s/node_modules/left-pad/a.js": ""}},
		{Name: "nothing declared", Files: files{"skills/s/SKILL.md": skill, "skills/s/package.json": `{"type": "module"}`}},
		{Name: "a template", Files: files{"skills/s/SKILL.md": skill, "skills/s/templates/package.json": manifest, "skills/s/templates/a.js": ""}},
		{Name: "perhaps on the machine", Files: files{"skills/s/SKILL.md": skill, "skills/s/requirements.txt": "a\n"}, Want: []string{"packages.not-installed info"}},
		{Name: "a server that is not added yet", Files: files{"mcp/a/package.json": manifest}, Want: []string{"packages.not-installed info"}},
		{Name: "a hook", Files: nodeHook("Stop", "require('left-pad')\n"), Want: []string{"packages.not-installed medium warn"}},
		{Name: "a guard", Files: nodeHook("PreToolUse", "require('left-pad')\n"), Want: []string{"packages.not-installed critical fail"}},
		{Name: "a guard that imports", Files: nodeHook("PreToolUse", "import pad from 'left-pad'\n"), Want: []string{"packages.not-installed critical fail"}},
		{Name: "a guard that does without", Files: nodeHook("PreToolUse", "try { require('left-pad') } catch {}\n"), Want: []string{"packages.not-installed low warn"}},
		{Name: "a hook's environment", On: linux, Files: pythonHook("Stop"), Want: []string{"packages.not-installed medium warn"}},
		{Name: "a guard's environment", On: linux, Files: pythonHook("PreToolUse"), Want: []string{"program.missing fail", "packages.not-installed warn"}},
	})
}

func TestTheCommandFitsTheProjectAndTheSystem(t *testing.T) {
	for _, c := range []struct {
		system facts.OS
		files  files
		want   string
	}{
		{facts.Linux, files{"package.json": manifest}, "cd ~/.claude/skills/s && npm install"},
		{facts.Windows, files{"package.json": manifest, "pnpm-lock.yaml": ""}, "cd ~/.claude/skills/s; pnpm install"},
		{facts.Darwin, files{"pyproject.toml": "dependencies = [\"a\"]\n", "uv.lock": ""}, "cd ~/.claude/skills/s && uv sync"},
		{facts.Linux, files{"requirements.txt": "a\n"}, "cd ~/.claude/skills/s && python3 -m pip install -r requirements.txt"},
		{
			facts.Linux, files{"scripts/requirements.txt": "a\n", "scripts/a.py": "", "SKILL.md": skill + "Run `env/bin/python scripts/a.py`."},
			"cd ~/.claude/skills/s/scripts && python3 -m venv ../env && ./../env/bin/pip install -r requirements.txt",
		},
	} {
		harness := files{"skills/s/SKILL.md": skill}
		for name, text := range c.files {
			harness["skills/s/"+name] = text
		}
		results := checks.Run(t.Context(), checktest.Case{Files: harness}.Subject(c.system), []*checks.Check{catalog.MissingPackages})
		if len(results) != 1 || results[0].Hint != "Run `"+c.want+"`." {
			t.Errorf("want %s, got %+v", c.want, results)
		}
	}
}
