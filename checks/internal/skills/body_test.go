package skills_test

import (
	"testing"

	"hsync/checks/catalog"
	"hsync/internal/checktest"
)

func TestInventedKeys(t *testing.T) {
	agent := func(keys string, want ...string) checktest.Case {
		return checktest.OneFile(keys, "agents/a.md", agentWith(keys), want...)
	}
	const ignored = "frontmatter.misspelt-key warn"
	checktest.Run(t, catalog.All(), []checktest.Case{
		agent("modelOverride: sonnet", ignored),
		agent("preferred_model: claude-opus-4-5", ignored),
		agent("available-tools: [Read, Grep]", ignored),
		agent("denied_tools: Bash", ignored),

		agent("model: opus\npreferred_model: sonnet"),
		agent("default_model: gpt-5"),
		agent("fallback_model: haiku"),
		agent("available-tools: ruff, mypy"),
	})
}

func TestAnAgentIsToldToUseAToolThatItLacks(t *testing.T) {
	agent := func(keys, body string, want ...string) checktest.Case {
		return checktest.OneFile(keys+" "+body, "agents/a.md", agentWith(keys)+body, want...)
	}
	const lacks = "agent.tool-withheld warn agents/a.md:6"
	checktest.Run(t, catalog.All(), []checktest.Case{
		agent("tools: Read", "1. Use the `Write` tool to save the report.", lacks),
		agent("tools: Read", "Read the plan, then invoke the Skill tool.\r\n", lacks),
		agent("disallowedTools: Task", "- Use the Agent tool for each part.", lacks),

		agent("tools: Read, Task", "Use the Agent tool for each part."),
		agent("tools: Bash(git *)", "Use the Bash tool."),
		agent("model: opus", "Use the Write tool."),
		agent("tools: Read", "Do not use the Write tool."),
		agent("tools: Read", "If it is available, use the WebSearch tool."),
		agent("tools: Read", "Use the Lighthouse tool."),
		agent("tools: Read", "```\nUse the Write tool.\n```"),
	})
}

func TestListedCommands(t *testing.T) {
	listing := func(text string, want ...string) checktest.Case {
		return checktest.FilesOf(text, []string{"CLAUDE.md", text, "commands/ship.md", withDescription, "skills/audit/SKILL.md", withDescription}, want...)
	}
	checktest.Run(t, catalog.All(), []checktest.Case{
		listing("- `/ship`: release\n- `/draft NAME`: start", "command.missing CLAUDE.md:2"),
		listing("| `/audit` | x |\r\n| **/draft** | y |\r\n", "command.missing CLAUDE.md:2"),

		listing("- `/ship`\n- `/audit`\n- `/clear`\n- `/simplify`"),
		listing("- `/health`: a route\n- `/users`: another\n- `/audit`: the log"),
		listing("- `/ship`\n\nRoutes:\n\n- `/health`"),
		listing("```\n- `/ship`\n- `/draft`\n```"),
	})
}

func TestPathsOfTheWrongDepth(t *testing.T) {
	page := func(text string, want ...string) checktest.Case {
		return checktest.FilesOf(text, []string{
			"skills/s/SKILL.md", withDescription, "skills/s/steps/one.md", text, "skills/s/style.md", "", "skills/t/SKILL.md", withDescription, "skills/t/tone.md", "",
		}, want...)
	}
	const dead = "skill.dead-link skills/s/steps/one.md:1"
	checktest.Run(t, catalog.All(), []checktest.Case{
		page("See [tone](../t/tone.md#top).", dead),
		page("Read `../../style.md` first.", dead),

		page("See [tone](../../t/tone.md) and [style](../style.md)."),
		page("Read `../t/tone.md` first."),
		page("Import `../lib/other.ts`."),
		page("```\n[tone](../t/tone.md)\n```"),
	})
}

func TestSubagentsThatATextStarts(t *testing.T) {
	starting := func(text string, want ...string) checktest.Case {
		return checktest.FilesOf(text, []string{"commands/c.md", withDescription + text, "agents/a.md", namedAgent}, want...)
	}
	checktest.Run(t, catalog.All(), []checktest.Case{
		starting(`Agent(subagent_type="planner", prompt=task)`, "reference.missing warn commands/c.md:5"),
		starting("- subagent_type: planner\r\n", "reference.missing"),

		starting(`Agent(subagent_type="Reviewer")`),
		starting("subagent_type: general_purpose"),
		starting("subagent_type: <the agent>, or subagent_type: my-agent"),
		starting("subagent_type: whichever fits best"),
		starting(`Never pass subagent_type="planner".`),
	})
}

func TestAVariableForTheSkillsFolder(t *testing.T) {
	skill := func(text string, want ...string) checktest.Case {
		return checktest.FilesOf(text, []string{"skills/s/SKILL.md", withDescription + text, "skills/s/go.sh", "true", "skills/s/notes.md", ""}, want...)
	}
	checktest.Run(t, catalog.All(), []checktest.Case{
		skill(`Run bash "$SKILL_DIR/go.sh".`, "skill.unset-variable skills/s/SKILL.md:5"),
		skill(`Run bash $CLAUDE_SKILL_DIR/go.sh.`, "skill.unset-variable"),

		skill(`Run bash "${CLAUDE_SKILL_DIR}/go.sh".`),
		skill(`Set SKILL_DIR to this skill's folder, and run bash "$SKILL_DIR/go.sh".`),
		skill("Read ${SKILL_ROOT}/notes.md."),
	})
}
