package intent_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hsync/agent/internal/hosttest"
	"hsync/agent/internal/intent"
	"hsync/agent/internal/state"
	"hsync/agent/internal/wire"
	"hsync/agent/syncer"
	"hsync/checks/facts"
	"hsync/checks/probe"
	"hsync/internal/clienttest"
	"hsync/internal/jsondoc"
	"hsync/transport"
)

type object = map[string]any

var (
	secretA, secretB = "Ka" + strings.Repeat("x7Kq2", 6), "Kb" + strings.Repeat("9Zw4t", 6)
	minimal          = hosttest.Files{"CLAUDE.md": "Be brief.\n", "settings.json": `{"model": "opus"}`}
)

// machine is a host with the fake client.
type machine struct {
	*hosttest.Machine
	t *testing.T
}

func withPair(t *testing.T, test func(t *testing.T, mac, pc machine)) {
	t.Setenv(probe.ClientVariable, clienttest.Fake(t))
	hosttest.Run(t, func(t *testing.T) {
		mac, pc := hosttest.SyncedPair(t, minimal)
		test(t, machine{mac, t}, machine{pc, t})
	})
}

func (m machine) addLaptop() machine { return machine{m.Add("laptop", facts.Linux, minimal), m.t} }

func web(path string) object { return object{"type": "http", "url": "https://h.invalid/" + path} }

func withKey(path, key string) object {
	return object{"type": "http", "url": "https://h.invalid/" + path, "headers": object{"Authorization": "Bearer " + key}}
}

func (m machine) serve(servers object) {
	m.Write(hosttest.Files{".claude.json": jsondoc.Compact(object{"mcpServers": servers})})
}

func (m machine) serves(want object) {
	m.t.Helper()
	var file struct{ McpServers object }
	_ = json.Unmarshal([]byte(m.Files()[".claude.json"]), &file)
	if got := jsondoc.Compact(file.McpServers); got != jsondoc.Compact(want) && len(want)+len(file.McpServers) > 0 {
		m.t.Fatalf("%s has %s, want %s", m.Name, got, jsondoc.Compact(want))
	}
}

func (m machine) tell(file, text string) {
	hosttest.Must(m.t, os.WriteFile(filepath.Join(m.State.Home, file), []byte(text), 0o600))
}

// calls gives what its client was told since the last time.
func (m machine) calls() string {
	data, _ := os.ReadFile(filepath.Join(m.State.Home, clienttest.CallsFile))
	m.tell(clienttest.CallsFile, "")
	return string(data)
}

// claude is the owner at the terminal.
func (m machine) claude(lines ...string) {
	m.t.Helper()
	for _, line := range lines {
		cmd := exec.Command(os.Getenv(probe.ClientVariable), strings.Fields(line)...)
		cmd.Env = m.State.Environ()
		hosttest.Must(m.t, cmd.Run())
	}
	m.calls()
}

// leaves ends the test unless a sync leaves just these steps, each as "HOST ACTION COMPONENT" and any part of its reason.
func (m machine) leaves(options syncer.Options, want ...string) *syncer.Plan {
	m.t.Helper()
	options.Installs = true
	plan := m.Sync(options)
	var got []string
	for _, host := range plan.Hosts {
		if host.InstallUnknown != "" {
			got = append(got, host.Host+" unknown")
		}
		for _, install := range host.Install {
			got = append(got, fmt.Sprintf("%s %s %s: %s", host.Host, install.Action, install.Component(), install.Why))
		}
	}
	slices.Sort(got)
	if !slices.EqualFunc(got, want, func(got, want string) bool {
		step, why, _ := strings.Cut(want, ": ")
		return strings.HasPrefix(got, step) && strings.Contains(got, why)
	}) {
		m.t.Fatalf("the sync on %s leaves %q, want %q", m.Name, got, want)
	}
	return plan
}

func (m machine) sync(left ...string) {
	m.t.Helper()
	m.leaves(syncer.Options{}, left...)
}

func (m machine) install(left ...string) *syncer.Plan {
	m.t.Helper()
	return m.leaves(syncer.Options{Install: true}, left...)
}

func (m machine) resolve(ref, winner string) {
	m.t.Helper()
	choice, err := m.Syncer.PlanResolve(m.t.Context(), syncer.ResolveOptions{Paths: []string{ref}, Take: winner})
	hosttest.Must(m.t, err)
	hosttest.Must(m.t, choice.Settle(m.t.Context()))
}

// waits is what status would say, given each host's digest.
func waits(t *testing.T, hosts ...machine) string {
	said := map[transport.HostID]wire.Intent{}
	for _, m := range hosts {
		var summary wire.Intent
		hosttest.Must(t, wire.Decode(wire.Encode(m.Daemon.Installs.Summary(t.Context())), &summary))
		said[m.ID()] = summary
	}
	fleet, err := intent.FleetOf(hosts[0].State, said)
	hosttest.Must(t, err)
	var lines []string
	for _, wait := range fleet.Waits() {
		lines = append(lines, fmt.Sprint(wait.What, " ", wait.Hosts, " ", wait.Why, ". ", wait.Next))
	}
	return strings.Join(lines, "\n")
}

func TestAServerIsAddedChangedAndRemoved(t *testing.T) {
	withPair(t, func(t *testing.T, mac, pc machine) {
		entry := func(m machine, region string) object {
			return object{"command": "x", "args": []string{m.State.Home + "/data"}, "env": object{"REGION": region, "TOKEN": "${TOKEN}"}}
		}
		mac.serve(object{"db": entry(mac, "eu")})
		mac.sync("pc add mcp/db")
		if calls := pc.calls(); calls != "" {
			t.Fatalf("without being asked, the client ran %s", calls)
		}
		if got := waits(t, mac, pc); got != "mcp/db [pc] it is not installed. Run `hsync sync --install`." {
			t.Errorf("status says %q", got)
		}
		mac.install()
		pc.serves(object{"db": entry(pc, "eu")})
		pc.serve(object{"db": entry(pc, "us")})
		mac.install()
		mac.serves(object{"db": entry(mac, "us")})
		pc.serve(object{"db": entry(pc, "eu")})
		mac.install()
		mac.serves(object{"db": entry(mac, "eu")})

		mac.serve(object{})
		pc.sync("pc remove mcp/db")
		pc.install()
		mac.install()
		pc.serves(nil)
		mac.serves(nil)
		pc.serve(object{"db": entry(pc, "eu")})
		mac.install()
		mac.serves(object{"db": entry(mac, "eu")})
		if got := waits(t, mac, pc); got != "" {
			t.Errorf("status says %q", got)
		}
	})
}

func TestWhatIsNoDifference(t *testing.T) {
	withPair(t, func(t *testing.T, mac, pc machine) {
		mac.serve(object{"web": withKey("a", secretA), "db": object{"command": "npx", "args": []string{"db", mac.State.Home + "/x"}}})
		pc.serve(object{"web": withKey("a", secretB), "db": object{"type": "stdio", "env": object{}, "command": "cmd", "args": []string{"/c", "npx", "db", pc.State.Home + "/x"}}})
		mac.install()
		if calls := mac.calls() + pc.calls(); calls != "" {
			t.Fatalf("the clients ran %s", calls)
		}
		// A field that the client drops is not removed from the host that has it.
		extra := object{"command": "npx", "args": []string{"db2"}, "autoApprove": []string{"read"}}
		mac.serve(object{"web": withKey("a", secretA), "db": extra})
		mac.install()
		mac.install()
		mac.serves(object{"web": withKey("a", secretA), "db": extra})
		pc.serves(object{"web": withKey("a", secretB), "db": object{"command": "cmd", "args": []string{"/c", "npx", "db2"}}})
	})
}

func TestASleeperCatchesUpFromAHostThatHasNotInstalled(t *testing.T) {
	withPair(t, func(t *testing.T, mac, pc machine) {
		laptop := mac.addLaptop()
		laptop.MakeOptional()
		mac.MakeOptional()
		mac.serve(object{"old": web("old"), "kept": web("1")})
		mac.install()
		laptop.Stopped.Store(true)
		mac.serve(object{"new": web("new"), "kept": web("2")})
		behind := []string{"pc add mcp/new", "pc change mcp/kept", "pc remove mcp/old"}
		mac.sync(behind...)
		mac.Stopped.Store(true)
		laptop.Restart()
		laptop.install()
		laptop.serves(object{"new": web("new"), "kept": web("2")})
	})
}

func TestLostStateIsNoRemoval(t *testing.T) {
	both := object{"a": web("a"), "b": web("b")}
	for name, lose := range map[string]func(machine){
		"no file":    func(m machine) { m.Remove(".claude.json") },
		"no servers": func(m machine) { m.Write(hosttest.Files{".claude.json": "{}"}) },
		"made anew": func(m machine) {
			m.Write(hosttest.Files{".claude.json": jsondoc.Compact(object{"firstStartTime": "2", "mcpServers": object{"a": web("a")}})})
		},
		"no ledger": func(m machine) {
			m.serve(object{"a": web("a")})
			hosttest.Must(m.t, os.WriteFile(m.State.Path(state.Installs), []byte("damaged"), 0o600))
		},
	} {
		t.Run(name, func(t *testing.T) {
			withPair(t, func(t *testing.T, mac, pc machine) {
				mac.Write(hosttest.Files{".claude.json": jsondoc.Compact(object{"firstStartTime": "1", "mcpServers": both})})
				mac.install()
				lose(mac)
				pc.install()
				mac.serves(both)
				pc.serves(both)
			})
		})
	}
}

func TestALossOfAllServersWaitsForTheOwner(t *testing.T) {
	withPair(t, func(t *testing.T, mac, pc machine) {
		both := object{"a": web("a"), "b": web("b")}
		mac.serve(both)
		mac.install()
		mac.Write(hosttest.Files{".claude.json": `{"mcpServers": {`})
		pc.install("mac unknown")
		mac.serve(object{})
		pc.install("pc confirm mcp/a", "pc confirm mcp/b")
		pc.serves(both)
		mac.resolve("mcp/a", "pc")
		mac.install("pc confirm mcp/b")
		mac.leaves(syncer.Options{Install: true, AllowDeletes: true})
		mac.serves(object{"a": web("a")})
		pc.serves(object{"a": web("a")})
	})
}

func TestDifferentEditsConflict(t *testing.T) {
	withPair(t, func(t *testing.T, mac, pc machine) {
		conflict := []string{"mac resolve mcp/db", "pc resolve mcp/db"}
		mac.serve(object{"db": web("mac"), "other": web("other")})
		pc.serve(object{"db": web("pc")})
		mac.install(conflict...)
		pc.serves(object{"db": web("pc"), "other": web("other")})
		if report, err := pc.Syncer.Conflicts(t.Context()); err != nil || len(report.Conflicts) != 1 || len(report.Conflicts[0].Sides) != 2 {
			t.Fatalf("the conflicts are %+v, %v", report, err)
		}
		mac.resolve("mcp/*", "pc")
		mac.install()
		mac.serves(object{"db": web("pc"), "other": web("other")})

		// An edit against a removal, settled by making the two the same.
		mac.serve(object{"other": web("other")})
		pc.serve(object{"db": web("edited"), "other": web("other")})
		mac.install(conflict...)
		pc.serve(object{"other": web("other")})
		mac.install()

		// A newcomer has what the others removed.
		laptop := mac.addLaptop()
		laptop.serve(object{"db": web("pc")})
		mac.install(slices.Insert(conflict, 0, "laptop resolve mcp/db")...)
		laptop.serves(object{"db": web("pc"), "other": web("other")})
		pc.resolve("mcp/db", "mac")
		pc.install()
		laptop.serves(object{"other": web("other")})
	})
}

func TestRolesHold(t *testing.T) {
	withPair(t, func(t *testing.T, mac, pc machine) {
		laptop := mac.addLaptop()
		hosttest.Must(t, mac.Roster.SetRole(t.Context(), "laptop", "send-only"))
		hosttest.Must(t, mac.Roster.SetRole(t.Context(), "pc", "receive-only"))
		mac.serve(object{"mac": web("1")})
		pc.serve(object{"pc": web("1")})
		laptop.serve(object{"laptop": web("1")})
		pc.install()
		laptop.serves(object{"laptop": web("1")})
		mac.serves(object{"mac": web("1"), "laptop": web("1")})
		own := object{"mac": web("own"), "pc": web("1")}
		pc.serve(own)
		mac.install()
		mac.serves(object{"mac": web("1"), "laptop": web("1")})
		mac.serve(object{"mac": web("2"), "laptop": web("1")})
		mac.install("pc resolve mcp/mac")
		pc.serves(own)
	})
}

func TestASecretIsNeitherSentNorLost(t *testing.T) {
	withPair(t, func(t *testing.T, mac, pc machine) {
		mac.serve(object{"db": withKey("1", secretA)})
		plan := mac.install("pc add mcp/db: headers.Authorization does not travel")
		if got := waits(t, mac, pc); !strings.Contains(got, "--header 'Authorization: <Authorization>'` on pc") {
			t.Errorf("status says %q", got)
		}
		pc.serve(object{"db": object{"type": "http", "url": "https://h.invalid/1", "headers": object{"Authorization": "<Authorization>"}}})
		mac.install("pc change mcp/db: does not travel")
		pc.serve(object{"db": withKey("1", secretB)})
		mac.install()

		mac.serve(object{"db": withKey("2", secretA)})
		mac.install()
		pc.serves(object{"db": withKey("2", secretB)})
		for _, edit := range []struct {
			servers object
			left    string
		}{
			{object{"db": web("3")}, "pc change mcp/db: only copy"},
			{object{"db": object{"type": "http", "url": "https://other.invalid/", "headers": object{"Authorization": secretA}}}, "pc change mcp/db: another address"},
			{object{}, "pc remove mcp/db: only copy"},
		} {
			mac.serve(edit.servers)
			mac.install(edit.left)
			pc.serves(object{"db": withKey("2", secretB)})
		}
		said := fmt.Sprint(plan.Hosts, pc.calls(), waits(t, mac, pc))
		for _, m := range []machine{mac, pc} {
			for _, file := range hosttest.FolderAt(t, m.State.Dir) {
				said += string(file.Data)
			}
		}
		if strings.Contains(said, secretA) || strings.Contains(said, secretB) {
			t.Error("a secret is in a report, a command line or a state folder")
		}
	})
}

func TestTheClientIsNotLetDropWhatItKeepsBesideAnEntry(t *testing.T) {
	withPair(t, func(t *testing.T, mac, pc machine) {
		signsIn := object{"db": object{"type": "http", "url": "https://h.invalid/", "oauth": object{"clientId": "desk"}}}
		mac.serve(signsIn)
		pc.serve(signsIn)
		mac.claude("plugin marketplace add org/acme")
		mac.install()
		mac.serve(object{})
		mac.claude("plugin marketplace add fork/acme")
		mac.Write(hosttest.Files{"settings.json": strings.Replace(mac.Files()["settings.json"], `"acme":{`, `"acme":{"autoUpdate":true,`, 1)})
		mac.install("pc change marketplace/acme: autoUpdate", "pc remove mcp/db: OAuth client secret")
		pc.serves(signsIn)
	})
}

func TestAFailedReplacementLeavesTheServer(t *testing.T) {
	for name, c := range map[string]struct {
		refuses string
		left    object
	}{
		"no entry is taken":   {"add-json", object{"db": withKey("1", secretB)}},
		"nothing is removed":  {"remove", object{"db": withKey("1", secretB), "db-hsync-spare": withKey("2", secretB)}},
		"the name is refused": {"add-json --scope user db ", object{"db-hsync-spare": withKey("2", secretB)}},
	} {
		t.Run(name, func(t *testing.T) {
			withPair(t, func(t *testing.T, mac, pc machine) {
				mac.serve(object{"db": withKey("1", secretA)})
				pc.serve(object{"db": withKey("1", secretB)})
				mac.install()
				mac.serve(object{"db": withKey("2", secretA)})
				pc.tell(clienttest.RefusesFile, c.refuses)
				if plan := mac.install("pc change mcp/db: the client failed"); !plan.InstallsWait(false) || strings.Contains(fmt.Sprint(plan.Hosts), secretB) {
					t.Errorf("the sync says %+v", plan.Hosts)
				}
				pc.serves(c.left)
				pc.tell(clienttest.RefusesFile, "")
				mac.install()
				pc.serves(object{"db": withKey("2", secretB)})
				mac.serves(object{"db": withKey("2", secretA)})
			})
		})
	}
}

func TestWhatCannotBeCarriedOutWaits(t *testing.T) {
	withPair(t, func(t *testing.T, mac, pc machine) {
		script := func(m machine) object {
			hosttest.Must(t, os.WriteFile(filepath.Join(m.State.Home, "server.js"), nil, 0o600))
			return object{"command": "node", "args": []string{m.State.Home + "/server.js", m.State.Home + "/made-later.db"}}
		}
		mac.serve(object{"--help": web("a"), "db": script(mac), "web": web("a")})
		pc.tell(clienttest.IgnoresFile, ".")
		mac.install("pc add mcp/--help: its name", "pc add mcp/db: needs ~/server.js", "pc add mcp/web: do not show it")
		if calls := pc.calls(); strings.Count(calls, "\n") != 1 {
			t.Errorf("the client ran %s", calls)
		}
		script(pc)
		if got := waits(t, mac, pc); !strings.Contains(got, "mcp/db [pc] it is not installed") {
			t.Errorf("once the script is there, status says %q", got)
		}
		t.Setenv(probe.ClientVariable, probe.NoClient)
		mac.install("pc add mcp/--help", "pc add mcp/db: was not found", "pc add mcp/web: was not found")
	})
}

func TestOnlyWhatWasShownIsCarriedOut(t *testing.T) {
	withPair(t, func(t *testing.T, mac, pc machine) {
		mac.serve(object{"a": web("shown"), "b": web("shown")})
		plan, err := mac.Syncer.Plan(t.Context(), syncer.Options{Installs: true, Install: true})
		hosttest.Must(t, err)
		mac.serve(object{"a": web("shown"), "b": web("since"), "c": web("since")})
		hosttest.Must(t, plan.Apply(t.Context()))
		pc.serves(object{"a": web("shown")})
	})
}

func TestAPluginIsInstalledUpdatedAndRemoved(t *testing.T) {
	withPair(t, func(t *testing.T, mac, pc machine) {
		ran := func(m machine, want ...string) {
			t.Helper()
			if got := strings.TrimSpace(m.calls()); got != strings.Join(want, "\n") {
				t.Fatalf("%s's client ran\n%s\nwant %q", m.Name, got, want)
			}
		}
		mac.claude("plugin marketplace add org/acme", "plugin install review@acme")
		mac.sync("pc add marketplace/acme", "pc add plugin/review@acme")
		// The marketplace has moved on since, so the first host follows.
		mac.tell(clienttest.VersionFile, "1.2.0")
		pc.tell(clienttest.VersionFile, "1.2.0")
		mac.install()
		ran(pc, "plugin marketplace add org/acme", "plugin install review@acme")
		ran(mac, "plugin marketplace update acme", "plugin update review@acme")

		mac.tell(clienttest.VersionFile, "1.10.0")
		mac.claude("plugin update review@acme")
		mac.install("pc update plugin/review@acme: gives version 1.2.0")
		pc.tell(clienttest.VersionFile, "1.10.0")
		mac.install()
		pc.calls()

		mac.claude("plugin marketplace add fork/acme")
		mac.install()
		ran(pc, "plugin marketplace add fork/acme")

		mac.Remove("plugins")
		pc.install()
		ran(pc)
		ran(mac, "plugin marketplace add fork/acme", "plugin install review@acme")

		pc.claude("plugin uninstall review@acme", "plugin marketplace remove acme")
		mac.Write(hosttest.Files{"plugins/.claude-plugin/plugin.json": `{"userConfig": {"key": {"sensitive": true}}}`})
		pc.install("mac remove marketplace/acme: still installed", "mac remove plugin/review@acme: only copy")
		mac.Remove("plugins/.claude-plugin")
		pc.install()
		ran(mac, "plugin uninstall --keep-data review@acme", "plugin marketplace remove acme")
		mac.install()
		ran(pc)
	})
}

func TestAPluginThatIsSwitchedOffIsLeftAlone(t *testing.T) {
	withPair(t, func(t *testing.T, mac, pc machine) {
		mac.claude("plugin marketplace add org/acme", "plugin install review@acme")
		mac.install()
		laptop := mac.addLaptop()
		mac.Write(hosttest.Files{"settings.json": `{"model": "opus", "enabledPlugins": {"review@acme": false}}`})
		pc.calls()
		mac.install()
		if calls := mac.calls() + pc.calls() + laptop.calls(); calls != "" {
			t.Errorf("the clients ran %s", calls)
		}
	})
}
