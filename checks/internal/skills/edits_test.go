package skills_test

import (
	"maps"
	"strings"
	"testing"

	"hsync/checks"
	"hsync/checks/catalog"
	"hsync/checks/harness"
	"hsync/internal/checktest"
)

// editsOf requires one finding of a check.
func editsOf(t *testing.T, c checktest.Case, id string) []checks.Edit {
	t.Helper()
	for _, result := range c.Results(t, catalog.All()) {
		if result.ID == id && result.IsFinding() {
			return result.Edits
		}
	}
	t.Fatalf("%q has no %s", c.Files, id)
	return nil
}

func TestADescriptionThatRunsOnBecomesABlock(t *testing.T) {
	const description = "Use it when: a test fails.\n\n<example>\nContext: A test fails\nuser: \"Why?\"\n  assistant: \"I will look.\"\n</example>"
	const agent = "---\nname: a\ndescription: " + description + "\ntools: Read\n---\nLook.\n"
	for _, text := range []string{agent, strings.ReplaceAll(agent, "\n", "\r\n")} {
		after := checktest.OneFile("", "agents/a.md", text).MustRepair(t, catalog.All())
		front := after.Subject("linux").Harness.Frontmatter(harness.Path{Root: harness.UserRoot, Name: "agents/a.md"})
		if front.Get("description").Text() != description || front.Get("tools").Text() != "Read" {
			t.Errorf("got %q", after.Files)
		}
	}
	for _, unclear := range []string{"name: b\n</example>", "</example>\ncategory: tests", "model: opus\nuser: \"And?\"\n</example>"} {
		checktest.OneFile(unclear, "agents/a.md", strings.Replace(agent, "</example>", unclear, 1)).MustNotRepair(t, catalog.All())
	}
}

func TestAHiddenCommandGetsANameThatOnlyItsOwnerStarts(t *testing.T) {
	for before, want := range map[string]string{
		withDescription: "---\ndisable-model-invocation: true\n" + withDescription[len("---\n"):],
		"# Review\r\n":  "---\r\ndisable-model-invocation: true\r\n---\r\n# Review\r\n",
	} {
		c := checktest.Case{Files: checktest.Files{"skills/n/SKILL.md": "Draft notes.", "commands/n.md": before}}
		edit := editsOf(t, c, "skill.hides-command")[0]
		if got := before[:edit.Start] + edit.Text + before[edit.End:]; got != want || edit.RenameTo != "commands/n-command.md" {
			t.Errorf("got %q in %s", got, edit.RenameTo)
		}
	}
	hidden := checktest.Files{"skills/n/SKILL.md": "Draft notes.", "commands/n.md": withDescription}
	checktest.RunAndMend(t, catalog.All(), []checktest.Case{{Name: "hidden", Files: hidden, Want: []string{"skill.hides-command high"}}})
	taken := maps.Clone(hidden)
	taken["skills/n-command/SKILL.md"] = "Other notes."
	for _, c := range []checktest.Case{
		{Files: taken},
		{Files: checktest.Files{"commands/n.md": withDescription}, Project: checktest.Files{".claude/skills/n/SKILL.md": "Draft notes."}},
	} {
		if edits := editsOf(t, c, "skill.hides-command"); edits != nil {
			t.Errorf("%q: got %v", c.Files, edits)
		}
	}
}

func TestADeepSkillMovesUpUnlessItBelongsToWhatIsAroundIt(t *testing.T) {
	c := checktest.OneFile("", "skills/work/team/notes/SKILL.md", withDescription)
	if edits := editsOf(t, c, "skill.misplaced"); len(edits) != 1 || edits[0].RenameTo != "skills/notes" {
		t.Errorf("got %v", edits)
	}
	named := checktest.Case{Files: maps.Clone(c.Files)}
	named.Files["commands/notes.md"] = withDescription
	if edits := editsOf(t, named, "skill.misplaced"); edits != nil {
		t.Errorf("beside a command of its name: got %v", edits)
	}
	c.Files["skills/work/.git/HEAD"] = "ref: refs/heads/main\n"
	if edits := editsOf(t, c, "skill.misplaced"); edits != nil {
		t.Errorf("in a clone: got %v", edits)
	}
}

func TestOnlyAnExactCopyOfAnAgentIsSetAside(t *testing.T) {
	c := checktest.Case{Name: "same", Files: checktest.Files{"agents/a.md": namedAgent, "agents/a 2.md": namedAgent}, Want: []string{"file.conflict-copy high"}}
	checktest.RunAndMend(t, catalog.All(), []checktest.Case{c})
	c.Files["agents/a 2.md"] += "A later edit."
	if edits := editsOf(t, c, "file.conflict-copy"); edits != nil {
		t.Errorf("got %v", edits)
	}
}

func TestToolsAndModelsGetTheClientsSpelling(t *testing.T) {
	agent := func(lines string) checktest.Case {
		return checktest.OneFile(lines, "agents/a.md", "---\nname: a\ndescription: Use it to read logs.\n"+lines+"\n---\nLook.\n")
	}
	for before, want := range map[string]string{
		"tools: read, Grep, web_fetch # read only": "tools: Read, Grep, WebFetch # read only",
		"tools: ['read', \"bash\"]":                "tools: ['Read', \"Bash\"]",
		"disallowedTools:\n  - write\n  - edit":    "disallowedTools:\n  - Write\n  - Edit",
		"model: Claude Sonnet 4.5":                 "model: sonnet",
	} {
		if got := agent(before).MustRepair(t, catalog.All()).Files["agents/a.md"]; got != agent(want).Files["agents/a.md"] {
			t.Errorf("%q became %q", before, got)
		}
	}
	for _, c := range []checktest.Case{
		agent("tools: read, telescope"), agent("model: opus or sonnet"),
		checktest.OneFile("allowed", "commands/a.md", "---\ndescription: Look.\nallowed-tools: bash\n---\nLook.\n"),
	} {
		c.MustNotRepair(t, catalog.All())
	}
}
