package intent_test

import (
	"fmt"
	"strings"
	"testing"

	"hsync/agent/internal/digests"
	"hsync/agent/internal/hosttest"
	"hsync/agent/internal/peer"
	"hsync/agent/internal/wire"
	"hsync/agent/internal/workspace"
	"hsync/agent/syncer"
	"hsync/checks/facts"
	"hsync/checks/policy"
	"hsync/internal/jsondoc"
)

func onHosts(names ...string) policy.Audience { return policy.Audience{Hosts: names} }

func (m machine) place(what string, audience policy.Audience) {
	m.t.Helper()
	plan, err := m.Amender.PlanOnly(m.t.Context(), what, audience)
	hosttest.Must(m.t, err)
	hosttest.Must(m.t, plan.Apply(m.t.Context()))
}

// published is all that its digest tells every host.
func (m machine) published() string {
	_, rules, err := m.State.Policy.InForce()
	hosttest.Must(m.t, err)
	captured, err := m.Daemon.Workspace.CaptureStored(rules)
	hosttest.Must(m.t, err)
	digest, err := m.Daemon.Digests.Next(m.t.Context(), captured, rules)
	hosttest.Must(m.t, err)
	column, err := digests.Column(m.Name, digest, m.Daemon.Workspace)
	hosttest.Must(m.t, err)
	return fmt.Sprint(string(wire.Encode(digest)), column.Components)
}

func (m machine) stored() (text string) {
	for _, file := range hosttest.FolderAt(m.t, m.State.Dir) {
		text += string(file.Data)
	}
	return text
}

func TestWhatIsKeptFromAHostDoesNotReachIt(t *testing.T) {
	for name, audience := range map[string]policy.Audience{"one host": onHosts("mac"), "all but one": {Except: []string{"pc"}}} {
		t.Run(name, func(t *testing.T) {
			withPair(t, func(t *testing.T, mac, pc machine) {
				folder := "plugins/cache/acme/own-kit/1.0.0/"
				record := object{"scope": "user", "installPath": mac.State.HarnessDir + "/" + folder}
				mac.Write(hosttest.Files{
					"settings.json":                  `{"model": "opus", "enabledPlugins": {"own-kit@acme": true}}`,
					"plugins/installed_plugins.json": jsondoc.Compact(object{"version": 2, "plugins": object{"own-kit@acme": []any{record}}}),
					folder + ".mcp.json":             `{"tool": {"command": "C:/kitcorp/tool.exe"}}`,
					folder + "agents/helper.md":      "---\nname: helper\ndescription: Knows kitcorp.\npermissionMode: plan\n---\nHelp.\n",
				})
				mac.serve(object{"own-solo": object{"command": "C:/clientcorp/solo.exe", "args": []string{"--tenant", "acmebank"}}})
				private := []string{"clientcorp", "acmebank", "kitcorp"}
				for _, word := range private {
					if !strings.Contains(mac.published(), word) {
						t.Fatalf("no finding quotes %s, so this shows nothing", word)
					}
				}
				mac.place("mcp/own-*", audience)
				mac.place("plugin/own-*", audience)
				mac.Sync(syncer.Options{Installs: true, Install: true})
				pc.Write(hosttest.Files{"CLAUDE.md": "Be kind.\n"})
				pc.Sync(syncer.Options{Installs: true, Install: true})
				if audience.IsOneHost() {
					private = append(private, "own-solo", "own-kit")
				}
				for where, text := range map[string]string{"mac's digest": mac.published(), "pc's state": pc.stored()} {
					for _, word := range private {
						if at := strings.Index(text, word); at >= 0 {
							t.Errorf("%s has %q", where, text[max(0, at-150):at+len(word)])
						}
					}
				}
			})
		})
	}
}

func TestAHostThatSharesAServerGetsTheDetails(t *testing.T) {
	withPair(t, func(t *testing.T, mac, _ machine) {
		mac.serve(object{"db": object{"command": "C:/clientcorp/db.exe"}})
		mac.place("mcp/db", policy.Audience{Except: []string{"pc"}})
		doctor, err := mac.Daemon.Workspace.Doctor(workspace.View{})
		hosttest.Must(t, err)
		exam := doctor.Host(t.Context())
		screen := workspace.NewScreen(mac.State.Policy.Scope(mac.State.Policy.Lenient()), exam.Inventory)
		for host, want := range map[string]bool{"laptop": true, "pc": false} {
			details := fmt.Sprint(screen.Details(exam.Results, peer.Asker{Host: host, OS: facts.Linux}))
			if strings.Contains(details, "clientcorp") != want {
				t.Errorf("%s gets %s", host, details)
			}
		}
		if tools := screen.ServerTools(map[string][]string{"mcp/db": {"query"}, "mcp/web": {"get"}}); fmt.Sprint(tools) != "map[mcp/web:[get]]" {
			t.Errorf("every host is told of %v", tools)
		}
	})
}

func TestStatusFollowsAServerThatBecomesOneHosts(t *testing.T) {
	withPair(t, func(t *testing.T, mac, pc machine) {
		says := func(want string) {
			t.Helper()
			if got := waits(t, mac, pc); got != want {
				t.Fatalf("status says %q, want %q", got, want)
			}
		}
		mac.serve(object{"db": web("1")})
		mac.install()
		mac.place("mcp/db", onHosts("mac"))
		mac.sync("pc remove mcp/db")
		says("mcp/db [pc] it is still installed. Run `hsync sync --install`.")
		pc.install()
		pc.serves(nil)
		says("")
		for _, servers := range []object{{"db": web("2")}, {}} {
			mac.serve(servers)
			says("")
			pc.install()
			mac.serves(servers)
		}
	})
}

func TestStatusNamesAServerThatCannotArrive(t *testing.T) {
	withPair(t, func(t *testing.T, mac, pc machine) {
		pc.serve(object{"mv-one": web("1")})
		pc.place("mcp/mv-*", onHosts("pc"))
		mac.serve(object{"mv-two": web("2")})
		mac.install()
		if got := waits(t, mac, pc); !strings.HasPrefix(got, "mcp/mv-two [pc] it is only on mac") || strings.Contains(got, "mv-one") {
			t.Errorf("status says %q", got)
		}
	})
}

func TestAPluginTakesItsFolderInAMarketplaceAlong(t *testing.T) {
	withPair(t, func(t *testing.T, mac, pc machine) {
		mac.Write(hosttest.Files{
			"settings.json": jsondoc.Compact(object{
				"enabledPlugins":         object{"home@mkt": true},
				"extraKnownMarketplaces": object{"mkt": object{"source": object{"source": "directory", "path": mac.State.HarnessDir + "/mkt"}}},
			}),
			"mkt/.claude-plugin/marketplace.json": `{"name": "mkt", "plugins": [{"name": "home", "source": "./home"}, {"name": "pub", "source": "./pub"}]}`,
			"mkt/home/commands/a.md":              "For kitcorp.\n",
			"mkt/pub/commands/a.md":               "For all.\n",
		})
		mac.place("plugin/home@mkt", onHosts("mac"))
		mac.Sync(syncer.Options{})
		if files := pc.Files(); files["mkt/pub/commands/a.md"] == "" || files["mkt/home/commands/a.md"] != "" || strings.Contains(pc.stored(), "kitcorp") {
			t.Errorf("pc has %v", files)
		}
	})
}
