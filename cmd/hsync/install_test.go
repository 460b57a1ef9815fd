package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"hsync/agent/syncer"
	"hsync/internal/clienttest"
)

type object = map[string]any

func jsonText(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

func (h *host) serves(servers object) {
	files{".claude.json": jsonText(object{"mcpServers": servers})}.writeTo(h.t, h.home())
}

func installsOf(o outcome, host string) (commands []string) {
	for _, part := range decoded[syncer.Plan](o).Hosts {
		for _, install := range part.Install {
			if part.Host == host {
				commands = append(commands, install.Command)
			}
		}
	}
	return commands
}

func TestAHostIsToldWhatToInstall(t *testing.T) {
	t.Parallel()
	mac, pc := pair(t, minimal)
	mac.write(files{
		"settings.json": `{"enabledPlugins": {"review@acme": true, "off@acme": false}}`,
		"plugins/cache/acme/review/1/.claude-plugin/plugin.json": `{"name": "review"}`,
		"plugins/known_marketplaces.json":                        `{"acme": {"source": {"source": "github", "repo": "acme/plugins"}}}`,
		"plugins/installed_plugins.json": jsonText(object{"version": 2, "plugins": object{
			"review@acme": []any{object{"scope": "user", "installPath": mac.path("plugins/cache/acme/review/1")}},
		}}),
	})
	mac.serves(object{
		"both":  object{"type": "http", "url": "https://both.invalid/mcp"},
		"files": object{"command": "git", "args": []string{mac.home() + "/it's here", "--token", token("a")}, "env": object{"REGION": "plain-value"}},
	})
	pc.serves(object{
		"both": object{"type": "http", "url": "https://both.invalid/mcp"},
		"docs": object{"type": "http", "url": "https://docs.invalid/mcp", "headers": object{"Authorization": "Bearer " + token("b")}},
	})
	before := contents(t, pc.home())

	planned := mac.run(0, "sync", "--dry-run", "--json").omits(token("a"), token("b"))
	files := `claude mcp add --scope user files --env 'REGION=plain-value' '--' git '` + filepath.ToSlash(pc.home()) + `/it''s here' --token '<secret>'`
	if diff := cmp.Diff([]string{"claude plugin marketplace add acme/plugins", "claude plugin install review@acme", files}, installsOf(planned, "pc")); diff != "" {
		t.Error(diff)
	}
	docs := "claude mcp add --scope user --transport http docs https://docs.invalid/mcp --header 'Authorization: <Authorization>'"
	if diff := cmp.Diff([]string{docs}, installsOf(planned, "mac")); diff != "" {
		t.Error(diff)
	}
	pc.run(0, "sync", "--yes").says("claude plugin install review@acme", "in PowerShell", files, docs)
	pc.run(0, "sync").says(files, "still waiting on").omits("in sync")
	after := contents(t, pc.home())
	delete(after, ".claude/settings.json")
	if diff := cmp.Diff(before, after); diff != "" {
		t.Errorf("more than the settings arrived: %s", diff)
	}

	must(t, os.WriteFile(pc.path()+".json", []byte(`{"mcpServers": {`), 0o600))
	mac.try("sync", "--dry-run").says("Cannot tell which plugins and MCP servers pc lacks").omits("run on pc")
}

func TestDifferentServersUnderOneNameAreAGap(t *testing.T) {
	t.Parallel()
	mac, pc := pair(t, minimal)
	same := func(h *host, key string) object {
		return object{"type": "http", "url": "https://same.invalid/mcp", "headers": object{"Authorization": "Bearer " + token(key)}, "headersHelper": "cat " + filepath.ToSlash(h.home()) + "/h"}
	}
	mac.serves(object{"same": same(mac, "a"), "db": object{"type": "http", "url": "https://new.invalid/mcp"}})
	pc.serves(object{"same": same(pc, "b"), "db": object{"type": "sse", "url": "https://old.invalid/sse"}})
	eventually(t, "parity shows the gap", func() bool {
		return strings.Contains(mac.try("parity", "--json").stdout, "mcp/db is defined differently")
	})
	mac.try("parity", "--json").omits("mcp/same is defined")

	mac.run(0, "sync", "--yes").says("hsync resolve mcp/db --take HOST").omits("in sync")
	mac.run(1, "sync", "--install", "--yes")
	pc.run(1, "conflicts").says("mcp/db", "new.invalid", "old.invalid")
	pc.run(0, "resolve", "mcp/db", "--take", "mac", "--yes").says("claude mcp remove --scope user db; claude mcp add --scope user --transport http db")
}

func (h *host) hasServer(name string) bool {
	state, _ := os.ReadFile(h.path() + ".json")
	return strings.Contains(string(state), `"`+name+`"`)
}

func TestInstallingNeedsConsent(t *testing.T) {
	t.Parallel()
	mac, pc := newHost(t, "mac", minimal).found(), newHost(t, "pc", minimal)
	pc.env = []string{"HSYNC_CLIENT=" + clienttest.Fake(t)}
	pc.join(mac, "--simulate", "linux")
	mac.serves(object{"docs": object{"type": "http", "url": "https://docs.invalid/mcp"}})
	mac.run(2, "agent", "--install").says("--install needs --sync")
	eventually(t, "status says what the pc lacks", func() bool { return strings.Contains(pc.try("status").stdout, "mcp/docs waiting for pc") })
	mac.run(0, "sync", "--install", "--dry-run").says("pc's client will", "https://docs.invalid/mcp")
	mac.run(1, "sync", "--install").says("Nothing was changed")
	if pc.hasServer("docs") {
		t.Fatal("it was installed unasked")
	}
	mac.run(0, "sync", "--install", "--yes").says("pc's client has added mcp/docs")
	mac.run(0, "sync", "--install").says("Already in sync")
	eventually(t, "nothing waits", func() bool { return !strings.Contains(mac.try("status").stdout, "mcp/docs") })

	pc.serves(object{"docs": object{"type": "http", "url": "https://docs.invalid/v2"}})
	pc.run(1, "sync", "--install", "--yes").says("Claude Code was not found", "claude mcp add", "still waiting on mac")
}

func TestAnAgentInstallsAndIgnoresOtherRewrites(t *testing.T) {
	t.Parallel()
	mac, pc := newHost(t, "mac", minimal), newHost(t, "pc", minimal)
	mac.run(0, "init", "--name", "mac", "--listen", "127.0.0.1:0", "--simulate", "linux")
	mac.startAgent("--sync", "--install", "--verbose")
	pc.env = []string{"HSYNC_CLIENT=" + clienttest.Fake(t)}
	pc.run(0, pc.joinArgs(mac, "--simulate", "linux")...)
	pc.startAgent("--verbose")
	servers := object{"docs": object{"type": "http", "url": "https://docs.invalid/mcp"}}
	mac.serves(servers)
	eventually(t, "the pc has the server", func() bool { return pc.hasServer("docs") })

	activity := func() int {
		return strings.Count(pc.log.String(), "/intent") + strings.Count(pc.log.String(), "/sync-") + strings.Count(mac.log.String(), "msg=published")
	}
	before := -1
	eventually(t, "the agents are quiet", func() bool {
		time.Sleep(2500 * time.Millisecond)
		earlier := before
		before = activity()
		return before == earlier
	})
	for starts := range 4 {
		files{".claude.json": jsonText(object{"numStartups": starts, "mcpServers": servers})}.writeTo(t, mac.home())
		time.Sleep(500 * time.Millisecond)
	}
	if activity() != before {
		t.Error("a rewrite that changed no server set the agents to work")
	}
	mac.serves(object{})
	eventually(t, "the removal follows", func() bool { return !pc.hasServer("docs") })
}

func TestPluginsAndServersArriveThroughTheClient(t *testing.T) {
	t.Parallel()
	for _, client := range clienttest.Clients(t) {
		t.Run(client.Version, func(t *testing.T) { pluginsAndServersArrive(t, client) })
	}
}

func pluginsAndServersArrive(t *testing.T, client clienttest.Client) {
	program, args := clienttest.MCPServer("it_is")
	mac := newHost(t, "mac", minimal.with(files{
		"market/.claude-plugin/marketplace.json":   `{"name": "acme", "owner": {"name": "Acme"}, "plugins": [{"name": "review", "source": "./review"}]}`,
		"market/review/.claude-plugin/plugin.json": `{"name": "review", "version": "1.0.0"}`,
		"market/review/commands/run.md":            skill("Reviews."),
		"mcp-servers/probe.sh":                     "#!/bin/sh\nexec '" + program + "' " + args[0] + " \"$TOOL\"\n",
	}))
	addServer := "claude mcp add --scope user probe --env TOOL=%s -- sh ~/.claude/mcp-servers/probe.sh"
	client.Shell(t, mac.home(), "claude plugin marketplace add ~/.claude/market && claude plugin install review@acme && "+fmt.Sprintf(addServer, "it_is"))
	loads := func(h *host) []string {
		return loaded(client.Run(t, clienttest.Session{Home: h.home(), Dir: t.TempDir()}))
	}
	arriving := []string{"review:run", "review@acme", "mcp__probe__it_is"}

	// An empty machine takes two commands.
	laptop := newHost(t, "laptop", nil)
	must(t, os.Remove(laptop.path()))
	laptop.env = []string{"HSYNC_CLIENT=" + client.Sealed(t)}
	laptop.run(0, laptop.joinArgs(mac.found(), "--no-live")...)
	laptop.run(0, "sync", "--install", "--yes").says("added plugin/review@acme", "added mcp/probe")
	here := loads(laptop)
	if diff := cmp.Diff(loads(mac), here); diff != "" || slices.ContainsFunc(arriving, func(name string) bool { return !slices.Contains(here, name) }) {
		t.Fatalf("the laptop loads %v, which differs by %s", here, diff)
	}
	laptop.run(0, "sync", "--install").says("Already in sync")

	// A change and a removal are carried out by the laptop's agent.
	laptop.startAgent()
	client.Shell(t, mac.home(), "claude mcp remove --scope user probe && "+fmt.Sprintf(addServer, "it_was"))
	mac.run(0, "sync", "--install", "--yes").says("changed mcp/probe")
	if here := loads(laptop); !slices.Contains(here, "mcp__probe__it_was") || laptop.hasServer("probe-hsync-spare") {
		t.Fatalf("after the change the laptop loads %v", here)
	}
	client.Shell(t, mac.home(), "claude plugin uninstall review@acme && claude plugin marketplace remove acme && claude mcp remove --scope user probe")
	mac.run(0, "sync", "--install", "--yes").says("removed plugin/review@acme", "removed marketplace/acme", "removed mcp/probe")
	if here := loads(laptop); slices.ContainsFunc(here, func(name string) bool { return strings.Contains(name, "probe") || strings.Contains(name, "review:") }) {
		t.Errorf("after the removal the laptop loads %v", here)
	}
	laptop.run(0, "sync", "--install", "--yes").omits("client")
}

// loaded lists what a session says that it has.
func loaded(session *clienttest.Result) []string {
	names := slices.Concat(session.Init.SlashCommands, session.Init.Agents, session.Init.Tools)
	for _, plugin := range session.Init.Plugins {
		names = append(names, plugin.Source)
	}
	for _, hook := range session.Hooks {
		names = append(names, hook.Name+" "+strings.TrimSpace(hook.Stdout))
	}
	slices.Sort(names)
	return names
}

func TestTheClientFindsTheSameAfterASync(t *testing.T) {
	t.Parallel()
	for _, client := range clienttest.Clients(t) {
		t.Run(client.Version, func(t *testing.T) { theClientFindsTheSame(t, client) })
	}
}

func theClientFindsTheSame(t *testing.T, client clienttest.Client) {
	needs(t, "git")
	mac := newHost(t, "mac", healthy.with(files{"agents/scout.md": "---\nname: scout\ndescription: Looks.\n---\n\nLook.\n", "commands/ship.md": skill("Ships.")}))
	mac.write(files{"settings.json": strings.ReplaceAll(healthy["settings.json"], "$HOME", mac.home())})
	laptop := newHost(t, "other home", nil)
	market := files{
		"market/.claude-plugin/marketplace.json":   `{"name": "acme", "owner": {"name": "Acme"}, "plugins": [{"name": "review", "source": "./review"}]}`,
		"market/review/.claude-plugin/plugin.json": `{"name": "review"}`, "market/review/commands/run.md": skill("Reviews."),
	}
	market.writeTo(t, mac.home())
	market.writeTo(t, laptop.home())
	client.Shell(t, mac.home(), "claude plugin marketplace add ~/market && claude plugin install review@acme")
	program, args := clienttest.MCPServer("it_is")
	servers := object{
		"probe": object{"type": "stdio", "command": program, "args": args, "env": object{}},
		"odd":   object{"type": "stdio", "command": "true", "args": []string{"-e", `it's "$HOME" ; *`, ""}, "env": object{"KEY": "<KEY>"}},
		"lines": object{"command": "true", "args": []string{"one\ntwo é"}},
		"web":   object{"type": "http", "url": "http://127.0.0.1:1/mcp?a=1&b=2", "headers": object{"X-Key": "<X-Key>"}},
	}
	mac.serves(servers)

	// On the laptop the checkout's slug is long enough to be cut short, and the client runs in a worktree of it.
	deep := "code/" + strings.Repeat("déep/", 40) + "app"
	client.Shell(t, mac.home(), "git init -q app && git -C app remote add origin "+sshRemote)
	client.Shell(t, laptop.home(), "git init -q "+deep+" && cd "+deep+" && git remote add origin https://github.com/acme/app && "+
		"git -c user.name=dev -c user.email=dev@example.com commit -q --allow-empty -m First && git worktree add -q ~/branch")
	mac.write(files{mac.memoryOf("app") + "MEMORY.md": "- The quokka deploys on Fridays\n"})
	run := func(h *host, project string) *clienttest.Result {
		return client.Run(t, clienttest.Session{Home: h.home(), Dir: filepath.Join(h.home(), project)})
	}
	remembers := func(session *clienttest.Result) bool {
		return strings.Contains(strings.Join(session.Requests, ""), "quokka deploys")
	}
	there := run(mac, "app")
	if !remembers(there) || remembers(run(laptop, "branch")) {
		t.Fatal("before the sync, only the Mac should remember")
	}

	mac.found()
	laptop.run(0, append(laptop.joinArgs(mac), "--name", "laptop")...)
	for _, command := range installsOf(laptop.run(0, "sync", "--memory", "--yes", "--json"), "laptop") {
		client.Shell(t, laptop.home(), command)
	}
	state, err := os.ReadFile(laptop.path() + ".json")
	var installed struct{ McpServers object }
	if must(t, err); json.Unmarshal(state, &installed) != nil || jsonText(installed.McpServers) != jsonText(servers) {
		t.Errorf("the commands installed\n%s, want\n%s", jsonText(installed.McpServers), jsonText(servers))
	}
	here := run(laptop, "branch")
	if diff := cmp.Diff(loaded(there), loaded(here)); diff != "" || !remembers(here) {
		t.Errorf("the laptop remembers: %t, and loads otherwise: %s", remembers(here), diff)
	}
	for _, name := range []string{"notes", "ship", "scout", "review:run", "review@acme", "mcp__probe__it_is", "SessionStart:startup hello"} {
		if !slices.Contains(loaded(here), name) {
			t.Errorf("%s is not among %v", name, loaded(here))
		}
	}
	if left := installsOf(laptop.run(0, "sync", "--yes", "--json"), "laptop"); len(left) > 0 {
		t.Errorf("it is still told to run %v", left)
	}
}
