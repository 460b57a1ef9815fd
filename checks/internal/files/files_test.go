package files_test

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"hsync/checks"
	"hsync/checks/catalog"
	"hsync/checks/facts"
	"hsync/checks/harness"
	"hsync/checks/internal/files"
	"hsync/internal/checktest"
)

const withDescription = "---\ndescription: Does a job.\n---\nReview the change.\n"
const namedAgent = "---\nname: reviewer\ndescription: Reviews.\n---\n"
const echoGroups = `[{"hooks": [` + echoHandler + `]}]`
const echoHandler = `{"type": "command", "command": "echo done"}`

// symlink also fails under Wine, which reports success and makes nothing.
func symlink(target, name string) error {
	if err := os.Symlink(target, name); err != nil {
		return err
	}
	_, err := os.Lstat(name)
	return err
}

func TestFaultsThatAnEditMends(t *testing.T) {
	checktest.RunAndMend(t, catalog.All(), []checktest.Case{
		checktest.OneFile("skill.md", "skills/s/skill.md", withDescription, "file.wrong-case skills/s/skill.md linux"),
		checktest.OneFile("claude.md", "claude.md", "Be brief.", "file.wrong-case linux"),
		checktest.OneFile("upper-case suffix", "commands/c.MD", withDescription, "file.wrong-case"),
	})
}

func TestOtherFaults(t *testing.T) {
	checktest.Run(t, catalog.All(), []checktest.Case{
		checktest.OneFile("folder in the wrong case", "Agents/a.md", namedAgent, "file.wrong-case Agents linux"),
		checktest.OneFile("huge instructions", "CLAUDE.md", strings.Repeat("x", harness.MaxFileSize+1), "file.too-large high"),
		checktest.OneFile("folder for a file", "settings.json/x", "", "file.unreadable critical"),
	})
}

func TestHealthyNearMisses(t *testing.T) {
	checktest.Run(t, catalog.All(), []checktest.Case{
		checktest.OneFile("large asset", "skills/s/film.mp4", strings.Repeat("x", harness.MaxFileSize+1)),
	})
}

func TestCopiesAndLeftovers(t *testing.T) {
	var cases []checktest.Case
	for _, mark := range []string{".sync-conflict-20260301-101500-AAAAAAA", " (Sam's conflicted copy 2026-03-01)", " 2", " (1)", "-DESKTOP-4F2K1", "-Sam’s MacBook Pro", " - Copy"} {
		name := "agents/a" + mark + ".md"
		cases = append(cases, checktest.FilesOf(mark, []string{"agents/a.md", namedAgent, name, namedAgent + "Old."}, "file.conflict-copy high"))
	}
	for _, name := range []string{"skills/_archive/SKILL.md", "skills/x.bak/SKILL.md", "skills/.x/SKILL.md", "commands/_archive/c.md", "agents/archive/a.md", "rules/r.old.md"} {
		cases = append(cases, checktest.OneFile(name, name, namedAgent, "file.leftover "+name))
	}
	for _, name := range []string{"skills/archive/SKILL.md", "commands/backup/run.md", "commands/step 2.md", "commands/c.md.bak", "skills/x/old/notes.md", "commands/readme.md"} {
		cases = append(cases, checktest.OneFile(name, name, withDescription))
	}
	checktest.Run(t, catalog.All(), append(cases,
		checktest.OneFile("README as a command", "commands/README.md", "My commands.", "file.leftover low"),
		checktest.FilesOf("backup of a skill", []string{"skills/db/SKILL.md", withDescription, "skills/db-backup/SKILL.md", withDescription}, "file.leftover"),
		checktest.FilesOf("skill that backs up", []string{"skills/db/SKILL.md", withDescription, "skills/db-backup/SKILL.md", namedAgent}),
		checktest.OneFile("lost edit", "settings.sync-conflict-20260301-101500-AAAAAAA.json", "{}", "file.conflict-copy low"),
		checktest.FilesOf("archived twin", []string{"agents/a.md", namedAgent, "agents/archive/a.md", namedAgent + "Old."}, "file.leftover agents/archive/a.md"),
	))
}

func TestFilesThatAreNotRead(t *testing.T) {
	const meta = "export const meta = {name: 'w', description: 'Works.'}\n"
	inProject := func(name string, files checktest.Files, want ...string) checktest.Case {
		return checktest.Case{Name: name, Project: files, On: []facts.OS{facts.Linux}, Want: want}
	}
	checktest.Run(t, catalog.All(), []checktest.Case{
		checktest.OneFile("singular folder", "agent/a.md", namedAgent, "file.not-read agent"),
		checktest.OneFile("hooks.json", "hooks/hooks.json", `{"hooks": {"Stop": `+echoGroups+`}}`, "file.not-read"),
		checktest.OneFile("editor's rule", "rules/r.mdc", "Be brief.", "file.not-read"),
		checktest.OneFile("evicted", "commands/.c.md.icloud", "", "file.not-read"),
		checktest.OneFile("skill under its own name", "skills/s/s.md", withDescription, "file.not-read skills/s/s.md"),
		checktest.OneFile("zipped skill", "skills/s.skill", "PK", "file.not-read"),
		checktest.OneFile("shared notes", "skills/shared/README.md", "Notes."),
		checktest.OneFile("workflow", "workflows/w.js", "// Mine.\n"+meta),
		checktest.OneFile("module", "workflows/w.mjs", meta, "workflow.skipped fail"),
		checktest.OneFile("late meta", "workflows/w.js", "const a = 1\n"+meta, "workflow.skipped"),
		checktest.OneFile("no description", "workflows/w.js", "export const meta = {name: 'w'}", "workflow.skipped"),
		checktest.OneFile("Markdown", "workflows/w.md", withDescription, "workflow.skipped warn"),
		checktest.OneFile("no meta", "workflows/w.js", "return 1", "workflow.skipped warn"),
		checktest.OneFile("user's local instructions", "CLAUDE.local.md", "Be brief.", "instructions.not-read fail"),
		checktest.FilesOf("imported instead", []string{"CLAUDE.md", "@CLAUDE.local.md\n@AGENTS.md", "CLAUDE.local.md", "Be brief.", "AGENTS.md", "Be kind."}),
		checktest.OneFile("user's AGENTS.md", "AGENTS.md", "Be brief.", "instructions.not-read warn"),
		inProject("for other tools", checktest.Files{"AGENTS.md": "Be brief.", "CLAUDE.md": "Be kind."}),
		inProject("hidden by a local file", checktest.Files{"AGENTS.md": "Be brief.", "CLAUDE.local.md": "Be kind."}, "instructions.not-read"),
		checktest.OnClient("2.1.238", inProject("old client", checktest.Files{"AGENTS.md": "Be brief."}, "instructions.not-read")),
		{
			Name: "project's skill", Files: checktest.Files{"skills/s/SKILL.md": withDescription},
			Project: checktest.Files{".claude/skills/s/SKILL.md": withDescription + "Ours."}, Want: []string{"skill.shadowed"},
		},
	})
}

func TestLinks(t *testing.T) {
	dir := t.TempDir()
	err := errors.Join(os.MkdirAll(filepath.Join(dir, "skills/real"), 0o755), os.WriteFile(filepath.Join(dir, "skills/real/SKILL.md"), nil, 0o644))
	for name, target := range map[string]string{"skills/gone": "nowhere", "skills/real/data": "nowhere", "skills/alias": "real"} {
		err = errors.Join(err, symlink(target, filepath.Join(dir, name)))
	}
	if err != nil {
		t.Skipf("this user cannot make links: %v", err)
	}
	subject := checks.NewSubject(harness.Source{User: os.DirFS(dir), UserDir: dir}, facts.Stock(facts.Linux), time.Now())
	got := map[string]checks.Severity{}
	for _, result := range checks.Run(t.Context(), subject, files.All) {
		got[result.ID+" "+result.Path] = result.Severity
	}
	want := map[string]checks.Severity{"file.dangling skills/gone": checks.High, "file.dangling skills/real/data": checks.Low, "file.dangling skills/alias/data": checks.Low}
	if !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAFolderThatWasCopiedOneLevelTooDeep(t *testing.T) {
	const command = "---\ndescription: Ships.\n---\n"
	checktest.Run(t, catalog.All(), []checktest.Case{
		checktest.OneFile("user", ".claude/commands/ship.md", command, "file.not-read warn"),
		{Name: "project", Project: checktest.Files{".claude/commands/a.md": command, ".claude/.claude/commands/ship.md": command}, Want: []string{"file.not-read warn"}},
		checktest.FilesOf("for work on the harness itself", []string{"commands/a.md", command, ".claude/commands/ship.md", command}),
	})
}

func TestWhatPeopleExpectTheClientToFind(t *testing.T) {
	const guard, skill = "jq -e .tool_input.command || exit 2", "---\ndescription: Ships.\n---\n"
	twins := checktest.FilesOf("twin folders", []string{"Skills/s/SKILL.md", skill, "skills/.keep", ""}, "file.wrong-case Skills")
	twins.On = []facts.OS{facts.Linux}
	checktest.Run(t, catalog.All(), []checktest.Case{
		twins,
		checktest.OneFile("a manifest for a skill", "skills/s/skill.json", `{"name": "s"}`, "file.not-read skills/s/skill.json"),
		checktest.FilesOf("no hook registered", []string{"settings.json", "{}", "hooks/guard.sh", guard}, "file.not-read hooks warn"),

		checktest.FilesOf("a manifest beside a skill", []string{"skills/s/skill.json", `{"name": "s"}`, "skills/s/SKILL.md", skill}),
		checktest.FilesOf("a spare hook", []string{"settings.json", checktest.Hook("Stop", "", "true"), "hooks/guard.sh", guard}),
		checktest.FilesOf("a hook of git's", []string{"settings.json", "{}", "hooks/pre-commit.sh", "make lint"}),
	})
}
