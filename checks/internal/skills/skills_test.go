package skills_test

import (
	"strings"
	"testing"

	"hsync/checks/catalog"
	"hsync/internal/checktest"
)

const withDescription = "---\ndescription: Does a job.\n---\nReview the change.\n"
const namedAgent = "---\nname: reviewer\ndescription: Reviews.\n---\n"

func wide(text string, bigEndian bool) string {
	units := strings.Join(strings.Split(text, ""), "\x00")
	if bigEndian {
		return "\xfe\xff\x00" + units
	}
	return "\xff\xfe" + units + "\x00"
}

func agentWith(keys string) string {
	return "---\nname: reviewer\ndescription: Reviews.\n" + keys + "\n---\n"
}

func TestFaultsThatAnEditMends(t *testing.T) {
	checktest.RunAndMend(t, catalog.All(), []checktest.Case{
		checktest.OneFile("underscore", "skills/s/SKILL.md", "\uFEFF---\r\nname: s\r\nuser_invocable: false\r\n---\r\n", "frontmatter.misspelt-key skills/s/SKILL.md:3"),
		checktest.OneFile("misspelt description", "commands/c.md", "---\ndescriptiion: x\n---\n", "frontmatter.misspelt-key"),
		checktest.OneFile("skill's key in an agent", "agents/a.md", "---\nname: a\ndescription: x\nallowed-tools: Read\n---\n", "frontmatter.misspelt-key"),
		checktest.OneFile("globs", "rules/r.md", "---\nglobs: src/*.go\n---\n", "frontmatter.misspelt-key"),
		checktest.OneFile("nameless agent", "agents/reviewer.md", withDescription, "agent.no-name high fail"),
		checktest.OneFile("misspelt name", "agents/a.md", "---\nnaem: a\ndescription: x\n---\n", "agent.no-name agents/a.md:2"),
		checktest.OneFile("blank first line", "agents/a.md", "\n"+namedAgent, "frontmatter.ignored high"),
		checktest.OneFile("UTF-16 command", "commands/c.md", wide(withDescription, false), "frontmatter.ignored high"),
		checktest.OnClient("2.1.238", checktest.OneFile("BOM on an old client", "agents/a.md", "\uFEFF"+namedAgent, "frontmatter.ignored")),
	})
}

func TestOtherFaults(t *testing.T) {
	checktest.Run(t, catalog.All(), []checktest.Case{
		checktest.OneFile("bad YAML", "skills/s/SKILL.md", "---\nname: s\ndescription: \"a\" b\n---\n", "frontmatter.ignored medium"),
		checktest.OneFile("hyphens in a value", "agents/a.md", "---\ndescription: a --- b\nname: a\n---\n", "frontmatter.ignored agents/a.md:2 high"),
		checktest.OneFile("agent with no description", "agents/a.md", "---\nname: a\n---\n", "agent.skipped"),
		checktest.OneFile("agent with no frontmatter", "agents/a.md", "You review code.", "agent.skipped fail"),
		checktest.OneFile("slip that says the usual", "skills/s/SKILL.md", "---\nuser_invocable: true\n---\n", "frontmatter.misspelt-key low"),
		checktest.OneFile("nested skill", "skills/work/notes/SKILL.md", withDescription, "skill.misplaced"),
		checktest.OneFile("a title for a description", "commands/c.md", "# Review the change\n", "command.no-description info"),
		checktest.OneFile("no description", "commands/c.md", "Review the change.\n", "command.no-description low"),
		{Name: "two agents", Files: checktest.Files{"agents/a.md": namedAgent, "agents/web/a.md": namedAgent + "Old."}, Want: []string{"agent.duplicate-name high"}},
		{Name: "hidden command", Files: checktest.Files{"skills/n/SKILL.md": "Draft notes.", "commands/n.md": "Review."}, Want: []string{"skill.hides-command commands/n.md high"}},
		{Name: "hidden wrapper", Files: checktest.Files{"skills/notes/SKILL.md": "Draft.", "commands/notes.md": "Use the notes skill."}, Want: []string{"skill.hides-command low"}},
		{Name: "nameless and read by its path", Files: checktest.Files{"skills/s/SKILL.md": "Read ~/.claude/agents/a.md.", "agents/a.md": "---\ndescription: x\ntools: Read\n---\n"}, Want: []string{"agent.no-name warn"}},
		{Name: "a README is no reader", Files: checktest.Files{"agents/a.md": withDescription, "README.md": "See agents/a.md for more.", "agents/README.md": "[a](a.md)"}, Want: []string{"agent.no-name"}},
	})
}

func TestHealthyNearMisses(t *testing.T) {
	checktest.Run(t, catalog.All(), []checktest.Case{
		checktest.OneFile("loose YAML and own keys", "skills/s/SKILL.md", "---\ndescription: Use when: x\nargument-hint: [a] [b]\nmode: x\ntags: [a]\nversion: 1\nagents: [a]\nlicence: MIT\n---\n"),
		checktest.OneFile("both spellings", "skills/s/SKILL.md", "---\nuser_invocable: false\nuser-invocable: false\n---\n"),
		checktest.OneFile("a rule that opens with a line", "rules/r.md", "---\n\nBe brief.\n"),
		checktest.OneFile("shelved skill", "skills/_archive/old/SKILL.md", withDescription),
		checktest.OneFile("notes for people", "agents/README.md", "My agents."),
		{Name: "distinct names", Files: checktest.Files{"skills/notes/SKILL.md": withDescription, "commands/git/notes.md": withDescription}},
		{Name: "project replaces an agent", Files: checktest.Files{"agents/a.md": namedAgent}, Project: checktest.Files{".claude/agents/a.md": namedAgent + "Mine."}},
		{Name: "read by a skill that loads on some systems", Files: checktest.Files{"skills/s/skill.md": "Read ~/.claude/agents/brief.md.", "agents/brief.md": withDescription}, Want: []string{"file.wrong-case"}},
		{Name: "resources", Files: checktest.Files{"skills/s/SKILL.md": "Read `~/.claude/agents/brief.md` and ../../commands/parts/intro.md.", "agents/brief.md": withDescription, "commands/parts/intro.md": "Intro."}},
	})
}

func TestReferences(t *testing.T) {
	style := []string{"output-styles/terse.md", "---\nname: Few Words\n---\n", "settings.json"}
	checktest.Run(t, catalog.All(), []checktest.Case{
		checktest.OneFile("skill", "agents/a.md", agentWith("skills: gone, simplify"), "reference.missing agents/a.md:4"),
		checktest.FilesOf("alias and command", []string{"agents/a.md", agentWith("skills: [reviewer, c]"), "skills/s/SKILL.md", namedAgent, "commands/c.md", withDescription}),
		checktest.FilesOf("hidden skill", []string{"agents/a.md", agentWith("skills: [s]"), "skills/s/SKILL.md", "---\ndisable-model-invocation: true\n---\n"}, "reference.missing"),
		checktest.OneFile("agent", "skills/s/SKILL.md", "---\ncontext: fork\nagent: explore\n---\n", "reference.missing"),
		checktest.OneFile("built-in agent", "skills/s/SKILL.md", "---\ncontext: fork\nagent: Explore\n---\n"),
		checktest.FilesOf("style by its file", append(style, `{"outputStyle": "terse"}`), "reference.missing settings.json"),
		checktest.FilesOf("style by its name", append(style, `{"outputStyle": "few words"}`)),
		checktest.OneFile("tools", "agents/a.md", agentWith("tools: read, grep"), "frontmatter.misspelt-tool high"),
		checktest.OneFile("tools of all kinds", "agents/a.md", agentWith("tools: Read Bash(git log *), MultiEdit, KillShell, Task, Bash(a (b) c), mcp__notes")),
		checktest.OneFile("dead link", "skills/s/SKILL.md", withDescription+"See [forms](references/forms.md).", "skill.dead-link skills/s/SKILL.md:5"),
		checktest.OneFile("dead script", "skills/s/SKILL.md", withDescription+"Run `${CLAUDE_SKILL_DIR}/run.py`.", "skill.dead-link"),
		checktest.FilesOf("live link and an example", []string{"skills/s/SKILL.md", withDescription + "[a](a.md#top) `[b](b.md)` [c](src/c.md)", "skills/s/a.md", "A."}),
		checktest.OneFile("mode", "agents/a.md", agentWith("permissionMode: readonly"), "frontmatter.bad-value"),
		checktest.OneFile("yes", "skills/s/SKILL.md", "---\ndisable-model-invocation: yes\ncontext: For releases.\n---\n"),
		checktest.OnClient("2.1.200", checktest.OneFile("yes on an old client", "skills/s/SKILL.md", "---\ndisable-model-invocation: yes\n---\n", "frontmatter.bad-value")),
	})
}

func TestToolsAndModels(t *testing.T) {
	agent := func(keys string, want ...string) checktest.Case {
		return checktest.OneFile(keys, "agents/a.md", agentWith(keys), want...)
	}
	withServer := func(c checktest.Case) checktest.Case {
		c.State = `{"mcpServers": {"my.notes": {"type": "http", "url": "https://example.com"}}}`
		return c
	}
	checktest.Run(t, catalog.All(), []checktest.Case{
		agent("tools: codebase, search", "frontmatter.misspelt-tool high fail"),
		agent("tools: LS", "frontmatter.misspelt-tool high fail"),
		agent("tools: Read, pytest", "frontmatter.misspelt-tool medium warn"),
		agent("tools: []"),
		agent(`tools: "*"`),
		withServer(agent("tools: Read, mcp__my.notes__add, mcp__my.notes__list", "frontmatter.misspelt-tool medium warn")),
		withServer(agent("tools: Read, mcp__gone__add", "frontmatter.misspelt-tool low warn")),
		withServer(agent("tools: mcp__my_notes__add, mcp__ide__getDiagnostics")),
		agent("model: Claude Sonnet 4.5", "model.unknown fail"),
		agent("model: gpt-5", "model.unknown warn"),
		agent("model: claude-sonnet-4.5", "model.unknown warn"),
		agent("model: claude-3-opus-20240229", "model.unknown warn"),
		agent("model: default", "model.unknown warn"),
		agent("model: Sonnet"),
		agent("model: claude-opus-4-6[1m]"),
		agent("model: us.anthropic.claude-opus-4-6-v1:0"),
		checktest.OneFile("in a skill", "skills/s/SKILL.md", agentWith("model: fast"), "model.unknown"),
		checktest.InSettings("in settings", `{"model": "Opus 4.5"}`, "model.unknown settings.json"),
		checktest.InSettings("the default", `{"model": "default"}`),
		checktest.InSettings("behind a gateway", `{"model": "glm-5", "env": {"ANTHROPIC_BASE_URL": "https://example.com"}}`),
	})
}

func TestArguments(t *testing.T) {
	skill := func(body string, want ...string) checktest.Case {
		return checktest.OneFile(body, "skills/s/SKILL.md", withDescription+strings.ReplaceAll(body, "´", "`"), want...)
	}
	checktest.Run(t, catalog.All(), []checktest.Case{
		skill("´´´bash\nstep() {\n  echo \"$1\"\n}\n´´´", "skill.arguments skills/s/SKILL.md:7 medium"),
		skill("Run ´ps | awk '{print $2}'´.", "skill.arguments"),
		skill("´´´\nawk '\n{print $1}\n'\n´´´", "skill.arguments"),
		skill("´´´sql\nselect * from t where id = $1\n´´´", "skill.arguments low"),
		skill("It costs $5/month.", "skill.arguments low"),
		checktest.OnClient("2.1.238", skill("It costs $0.50.", "skill.arguments low")),
		skill("It costs $1.50."),
		skill("Fix issue $1.", "skill.arguments"),
		skill("Move $0 to $1."),
		skill("Move $ARGUMENTS[0] to $1."),
		skill("´´´bash\nstep() { echo \"\\$1 ${2}\"; }\nstep $0\n´´´"),
		skill("It costs $100, or $5k."),
	})
}
