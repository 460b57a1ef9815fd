package mcp_test

import (
	"slices"
	"testing"

	"hsync/checks"
	"hsync/internal/checktest"
)

func TestAServerStartsInTheProject(t *testing.T) {
	inPlugin := func(entry string, want ...string) checktest.Case {
		return checktest.FilesOf(entry, []string{
			"skills/p/.claude-plugin/plugin.json", `{"name": "p"}`, "skills/p/.mcp.json", `{"mcpServers": {"notes": ` + entry + `}}`, "skills/p/server/notes.py", "",
		}, want...)
	}
	folder := slices.DeleteFunc(slices.Clone(doctor), func(c *checks.Check) bool { return c.ID != "mcp.wrong-folder" })
	checktest.Run(t, folder, []checktest.Case{
		inPlugin(`{"command": "uv", "args": ["run", "--directory", "server", "notes"]}`, "mcp.wrong-folder fail"),
		inPlugin(`{"command": "npm", "args": ["--prefix=./server", "start"], "cwd": "${CLAUDE_PLUGIN_ROOT}"}`, "mcp.wrong-folder fail"),
		serving(`{"command": "uv", "args": ["run", "notes"], "cwd": "/srv/notes"}`, "mcp.wrong-folder warn"),
		serving(`{"command": "python3", "args": ["-m", "notes"], "cwd": "/srv/notes"}`, "mcp.wrong-folder warn"),

		inPlugin(`{"command": "uv", "args": ["run", "--directory", "${CLAUDE_PLUGIN_ROOT}/server", "notes"]}`),
		inPlugin(`{"command": "uv", "args": ["run", "--project", ".", "notes"]}`),
		inPlugin(`{"command": "uvx", "args": ["--from", "server", "notes"]}`),
		inPlugin(`{"command": "npx", "args": ["notes", "--directory", "server"]}`),
		serving(`{"command": "uv", "args": ["run", "notes"], "cwd": "."}`),
		serving(`{"command": "uv", "args": ["run", "--directory", "/srv/notes", "notes"], "cwd": "/srv/notes"}`),
	})
}
