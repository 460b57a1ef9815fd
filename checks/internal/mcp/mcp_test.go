package mcp_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"hsync/checks"
	"hsync/checks/catalog"
	"hsync/internal/checktest"
	"hsync/internal/jsondoc"
)

// doctor is every check but one, which lets a case start sh and echo, which Windows lacks.
var doctor = slices.DeleteFunc(catalog.All(), func(c *checks.Check) bool { return c.ID == "program.needs-shell" })

// handling is a hook whose handler has the fields given.
func handling(event, matcher, fields string, want ...string) checktest.Case {
	return checktest.InSettings(fields, fmt.Sprintf(`{"hooks": {%q: [{"matcher": %q, "hooks": [{%s}]}]}}`, event, matcher, fields), want...)
}

func serving(entry string, want ...string) checktest.Case {
	return checktest.Case{Name: entry, State: `{"mcpServers": {"notes": ` + entry + `}}`, Want: want}
}

func TestServersAndCommandsThatDoNotStart(t *testing.T) {
	const servers = `{"mcpServers": {"notes": {"command": "node"}}}`
	checktest.Run(t, doctor, []checktest.Case{
		serving(`{"url": "https://example.com"}`, "mcp.malformed ~/.claude.json"),
		serving(`{"type": "http", "url": "example.com"}`, "mcp.malformed"),
		serving(`{"command": "node", "disabled": true}`, "mcp.malformed medium"),
		serving(`{"command": "npx -y notes"}`, "command.no-shell high"),
		serving(`{"command": "node", "args": ["/srv/notes.js", "--dir", "$HOME/notes"]}`, "command.no-shell warn"),
		serving(`{"command": "node", "env": {"TOKEN": "$NOTES_TOKEN"}}`, "mcp.variable fail"),
		serving(`{"command": "node", "env": {"DIR": "${workspaceFolder}"}}`, "mcp.variable everywhere"),
		serving(`{"command": "node", "env": {"DIR": "${CLAUDE_PROJECT_DIR}/notes"}}`, "mcp.variable everywhere"),
		serving(`{"command": "sh", "args": ["-c", "cd \"${CLAUDE_PROJECT_DIR}\" && exec node"], "env": {"DIR": "${CLAUDE_PROJECT_DIR:-.}"}}`),
		serving(`{"command": "node", "env": {"DIR": "${APPDATA}/notes"}}`, "mcp.variable darwin,linux"),
		serving(`{"command": "node", "env": {"TOKEN": "${NOTES_TOKEN}", "DIR": "${DIR:-.}"}}`, "mcp.variable skip"),
		serving(`{"command": "sh", "args": ["-c", "echo $HOME/x"], "disabled": false}`),
		handling("PreToolUse", "Bash", `"type": "command", "command": "echo done", "args": []`, "command.no-shell critical"),
		handling("Stop", "", `"type": "command", "command": "echo", "args": ["${HOME}/x"]`, "command.no-shell"),
		handling("Stop", "", `"type": "command", "command": "echo", "args": ["${CLAUDE_PROJECT_DIR}/x"]`),
		checktest.InSettings("servers in settings", servers, "mcp.misplaced settings.json fail"),
		checktest.InSettings("no servers in settings", `{"mcpServers": {}}`),
		checktest.OneFile("user's mcp.json", "mcp.json", servers, "mcp.misplaced mcp.json"),
		checktest.FilesOf("read by a script", []string{"mcp.json", servers, "scripts/go.sh", "claude --mcp-config ~/.claude/mcp.json"}),
		{Name: "also where it is read", Files: checktest.Files{".mcp.json": servers}, State: servers},
		{Name: "an editor's key", Project: checktest.Files{".mcp.json": `{"servers": {"notes": {"command": "node"}}}`}, Want: []string{"mcp.misplaced"}},
	})
}

func TestLaunchers(t *testing.T) {
	launching := func(line string, want ...string) checktest.Case {
		words := strings.Fields(line)
		return serving(jsondoc.Compact(map[string]any{"command": words[0], "args": words[1:]}), want...)
	}
	only := slices.DeleteFunc(catalog.All(), func(c *checks.Check) bool { return c.ID != "mcp.no-stdio" })
	checktest.Run(t, only, []checktest.Case{
		launching("docker run --rm -e A image -i", "mcp.no-stdio fail"),
		launching("docker run -it image", "mcp.no-stdio fail"),
		launching("cmd /c docker --context x exec box serve", "mcp.no-stdio fail"),
		launching("podman run -di image", "mcp.no-stdio fail"),
		launching("docker compose -f a.yml up", "mcp.no-stdio"),
		launching("kubectl exec pod -- serve -i", "mcp.no-stdio"),
		launching("ssh -p 22 -n box serve", "mcp.no-stdio"),
		launching("uvx notes --transport sse", "mcp.no-stdio warn"),
		serving(`{"command": "bash", "args": ["-c", "docker pull image >&2; exec docker run --rm image"]}`, "mcp.no-stdio"),
		serving(`{"command": "bash", "args": ["-c", "docker run -d db >&2; exec docker run -i image"]}`),
		launching("docker run --rm -v a:b --network host -eA=b -i image -t -d"),
		launching("docker run --interactive=true --init image"),
		launching("docker compose run --rm notes"),
		launching("docker mcp gateway run"),
		launching("kubectl exec -i pod -- serve"),
		launching("ssh -t -i key box serve -n"),
		launching("npx mcp-remote https://example.com --transport sse"),
	})
}
