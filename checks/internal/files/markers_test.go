package files_test

import (
	"testing"

	"hsync/checks/catalog"
	"hsync/checks/internal/files"
	"hsync/internal/checktest"
)

func TestConflictMarkers(t *testing.T) {
	const conflict = "<<<<<<< HEAD\nshort\n=======\nlong\n>>>>>>> topic\n"
	checktest.Run(t, catalog.All(), []checktest.Case{
		checktest.OneFile("instructions", "CLAUDE.md", "# Mine\n"+conflict, "file.conflict-markers CLAUDE.md:2 high fail"),
		checktest.OneFile("settings have their own finding", "settings.json", conflict, "settings.syntax"),
		{Name: "an example", Files: checktest.Files{"CLAUDE.md": "Merging\n=======\n\n```\n" + conflict + "```\n"}},
	})
	checktest.Run(t, files.All, []checktest.Case{
		{Name: "a skill's files", Want: []string{"file.conflict-markers skills/s/notes.txt"}, Files: checktest.Files{
			"skills/s/SKILL.md": withDescription, "skills/s/notes.txt": conflict, "skills/s/fixtures/merge.txt": conflict,
		}},
		{Name: "an import", Want: []string{"file.conflict-markers examples/style.md"}, Files: checktest.Files{
			"CLAUDE.md": "@examples/style.md\n", "examples/style.md": conflict,
		}},
		{Name: "a hook's script", Want: []string{"file.conflict-markers bin/x.js"}, Files: checktest.Files{
			"settings.json": checktest.Hook("Stop", "", `node "$HOME/.claude/bin/x.js"`), "bin/x.js": conflict,
		}},
		{Name: "a project", Project: checktest.Files{"CLAUDE.md": conflict}, Want: []string{"file.conflict-markers"}},
	})
}
