package hooks_test

import (
	"strings"
	"testing"

	"hsync/internal/checktest"
)

// withPlugin adds the plugin notes, which has a server, an agent and a Stop hook.
func withPlugin(c checktest.Case) checktest.Case {
	c.Files["skills/notes/.claude-plugin/plugin.json"] = `{"name": "notes"}`
	c.Files["skills/notes/.mcp.json"] = `{"mcpServers": {"tracker": {"type": "http", "url": "https://example.com/"}}}`
	c.Files["skills/notes/agents/editor.md"] = "---\nname: editor\ndescription: Edits.\n---\n"
	c.Files["skills/notes/hooks/hooks.json"] = checktest.Hook("Stop", "", `sh "${CLAUDE_PLUGIN_ROOT}/note.sh"`)
	c.Files["skills/notes/note.sh"] = "date >&2\n"
	return c
}

func TestNamesAreLookedUp(t *testing.T) {
	const dead, doubtful = "hook.dead-matcher fail", "hook.dead-matcher warn"
	checktest.RunAndMend(t, doctor, []checktest.Case{
		withPlugin(matching("PreToolUse", "mcp__tracker__close", dead+" critical")),
		withPlugin(matching("PostToolUse", "Edit|mcp__tracker__.*", dead)),
		withPlugin(matching("PostToolUse", "mcp__notes_tracker__(open|close)", dead)),
		withPlugin(conditional("PostToolUse", "", "mcp__tracker__close", "hook.dead-if")),
		matching("UserPromptExpansion", "/deploy", dead),
	})
	ownServer := withPlugin(matching("PostToolUse", "mcp__tracker__open"))
	ownServer.State = `{"mcpServers": {"tracker": {"type": "http", "url": "https://example.com/"}}}`
	checktest.Run(t, doctor, []checktest.Case{
		matching("Notification", "idle_prompt|rate_limit", dead),
		matching("Notification", "agent_done", doubtful),
		matching("StopFailure", "timeout", dead),
		matching("PostToolUse", "write_file|edit_file", dead),
		matching("PostToolUse", "Teleport", doubtful),
		withPlugin(matching("SubagentStop", "editor", doubtful)),

		ownServer,
		withPlugin(matching("PostToolUse", "mcp__tracker__close|mcp__plugin_notes_tracker__close")),
		withPlugin(matching("PostToolUse", "mcp__.*tracker__close")),
		withPlugin(matching("PostToolUse", "mcp__elsewhere__close")),
		withPlugin(matching("SubagentStop", "notes:editor")),
		matching("Notification", "idle_prompt|agent_done"),
	})
}

func TestHooksThatRunTwice(t *testing.T) {
	const twice = "hook.runs-twice settings.json warn"
	beside := func(event, command string, want ...string) checktest.Case {
		c := withPlugin(checktest.InSettings(event+command, checktest.Hook(event, "", command), want...))
		c.Files["hooks/note.sh"], c.Files["other/note.sh"] = c.Files["skills/notes/note.sh"], "uname >&2\n"
		return c
	}
	both := func(matcher, first, second string, want ...string) checktest.Case {
		group := func(matcher, command string) string {
			return `{"matcher": "` + matcher + `", "hooks": [{"type": "command", "command": "` + strings.ReplaceAll(command, `"`, `\"`) + `"}]}`
		}
		settings := `{"hooks": {"PostToolUse": [` + group("Edit|Write", first) + "," + group(matcher, second) + `]}}`
		return checktest.FilesOf(matcher+second, []string{"settings.json", settings, "a.sh", "date >&2\n"}, want...)
	}
	const short, long = "sh ~/.claude/a.sh", `sh "$HOME/.claude/a.sh"`
	checktest.Run(t, doctor, []checktest.Case{
		beside("Stop", `sh "$HOME/.claude/skills/notes/note.sh"`, twice),
		beside("Stop", `sh "$HOME/.claude/hooks/note.sh"`, twice),
		both("Write", short, long, twice),

		beside("SessionEnd", `sh "$HOME/.claude/hooks/note.sh"`),
		beside("Stop", `sh "$HOME/.claude/other/note.sh"`),
		both("Write", long, long),
		both("Read", short, long),
		both("Write", long, long+" again"),
	})
}

func TestASkillsHookStartsFromTheRightFolder(t *testing.T) {
	skill := func(script string, want ...string) checktest.Case {
		front := "---\ndescription: x\nhooks:\n  Stop:\n  - hooks:\n    - type: command\n      command: sh \"" + script + "\"\n---\n"
		return checktest.FilesOf(script, []string{"skills/s/SKILL.md", front, "skills/s/a.sh", "date >&2\n"}, want...)
	}
	checktest.Run(t, doctor, []checktest.Case{
		skill("$CLAUDE_PROJECT_DIR/.claude/skills/s/a.sh", "hook.script-missing"),
		skill("${CLAUDE_PLUGIN_ROOT}/b.sh", "hook.script-missing"),
		skill("${CLAUDE_PLUGIN_ROOT}/a.sh"),
		skill("$CLAUDE_PROJECT_DIR/scripts/lint.sh"),
	})
}

func TestAPathIntoOneVersionOfAPlugin(t *testing.T) {
	shown := func(version string, want ...string) checktest.Case {
		return checktest.FilesOf(version, []string{
			"settings.json", `{"statusLine": {"type": "command", "command": "sh ~/.claude/plugins/cache/shop/hud/` + version + `/line.sh"}}`,
			"plugins/cache/shop/hud/1.2.0/line.sh", "echo ready\n",
		}, want...)
	}
	checktest.Run(t, doctor, []checktest.Case{shown("1.2.0", "hook.pinned-plugin warn"), shown("1.1.0", "hook.script-missing"), shown("*")})
}
