package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
)

const plainSkill = "---\ndescription: Packs things.\n---\n\n"

// quietServer is an MCP server with no tools.
const quietServer = `require("readline").createInterface({input: process.stdin}).on("line", line => {
  const {id, method, params} = JSON.parse(line);
  const hello = {protocolVersion: params?.protocolVersion, capabilities: {tools: {}}, serverInfo: {name: "notes", version: "1"}};
  const result = {initialize: hello, "tools/list": {tools: []}}[method];
  if (id !== undefined) console.log(JSON.stringify({jsonrpc: "2.0", id, ...result ? {result} : {error: {code: -32601, message: "no"}}}));
});
`

func TestNamedFilesTravel(t *testing.T) {
	t.Parallel()
	needs(t, "node")
	mac, pc := pair(t, files{"skills/scan/SKILL.md": plainSkill})
	named := files{
		"docs/release.md": "Tag first.\n", "templates/Dockerfile": "FROM scratch\n", "bin/context.sh": "#!/bin/sh\necho hi\n",
		"mcp-servers/notes/index.js": quietServer, "loop.md": "Look at the build.\n",
		"skills/scan/scripts/secrets.sh": "#!/bin/sh\ngrep -r token .\n",
	}
	mac.write(named.with(files{
		"CLAUDE.md":           "Before a release, read `~/.claude/docs/release.md` and ~/.claude/plans/road.md.\n",
		"skills/box/SKILL.md": plainSkill + "```bash\ncp ~/.claude/templates/Dockerfile .\n```\n",
		"commands/where.md":   "---\ndescription: Says where we are.\nallowed-tools: Bash\n---\n\nContext: !`~/.claude/bin/context.sh`\n",
		"plans/road.md":       "Ship it.\n",
	}))
	servers, err := json.Marshal(map[string]any{"notes": map[string]any{"command": "node", "args": []string{mac.path("mcp-servers/notes/index.js")}}})
	must(t, err)
	must(t, os.WriteFile(filepath.Join(mac.home(), ".claude.json"), []byte(`{"mcpServers": `+string(servers)+"}"), 0o600))
	mac.run(0, "sync", "--yes")
	for name, text := range named {
		if pc.read(name) != text {
			t.Errorf("%s differs", name)
		}
	}
	pc.run(0, "parity").says("Named, but stays behind", "hsync share plans/road.md").omits("Missing on some hosts")

	mac.run(0, "share", "plans/road.md", "--yes")
	mac.run(0, "sync", "--yes")
	if pc.read("plans/road.md") != "Ship it.\n" {
		t.Error("the shared plan differs")
	}
	pc.run(0, "parity").omits("Named, but stays behind")
}

func TestAVirtualEnvironmentStaysWhateverItIsCalled(t *testing.T) {
	t.Parallel()
	mac, pc := pair(t, files{"CLAUDE.md": "Be brief.\n"})
	mac.write(files{
		"skills/pack/SKILL.md": plainSkill, "skills/pack/requirements.txt": "requests\n",
		"skills/pack/env/pyvenv.cfg": "home = /usr/bin\n", "skills/pack/env/bin/python": "#!/bin/sh\n", "skills/pack/env/bin/activate": "\n",
	})
	mac.run(0, "sync", "--yes").says("installed on pc", "requirements.txt")
	if _, err := os.Stat(pc.path("skills/pack/env")); err == nil || pc.read("skills/pack/requirements.txt") == "" {
		t.Error("the environment travelled, or the skill did not")
	}
	pc.run(0, "parity").says("skills/pack/requirements.txt", "pip install -r requirements.txt")
	mac.run(1, "share", "skills/pack/env", "--yes").says("installed on each host")
}
