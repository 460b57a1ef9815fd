package intent

import (
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"hsync/agent/internal/wire"
	"hsync/checks/facts"
	"hsync/checks/policy"
	"hsync/checks/portable"
	"hsync/internal/jsondoc"
)

var (
	mac = wire.Intent{Home: "/Users/al", OS: facts.Darwin, Terminal: facts.Darwin}
	pc  = wire.Intent{Home: `C:\Users\Al B`, OS: facts.Windows, Terminal: facts.Windows}
)

func entryOf(text string) *jsondoc.Node {
	return jsondoc.RootOf([]byte(`{"mcpServers": {"s": `+text+`}}`)).Get("mcpServers", "s")
}

func define(entry string) wire.Definition {
	return defineServer(portable.Rules{Home: mac.Home, OS: mac.OS}, entryOf(entry))
}

func adding(host wire.Intent, name, entry string) Install {
	step := stepTo(wire.Add, revise(define(entry)))
	step.Component = refOf(serverKind, name)
	return describe(host, step)
}

func TestServerCommands(t *testing.T) {
	random := strings.Repeat("x7Kq2", 6)
	for entry, want := range map[string]string{
		`{"command": "/Users/al/bin/x", "args": ["--root=/Users/al"]}`:                                                   `claude mcp add --scope user s '--' 'C:/Users/Al B/bin/x' '--root=C:/Users/Al B'`,
		`{"command": "x", "args": ["-p", "opensesame"], "env": {"PASSWORD": "opensesame"}}`:                              `claude mcp add --scope user s --env 'PASSWORD=<PASSWORD>' '--' x -p '<secret>'`,
		`{"command": "x", "args": ["postgres://app:opensesame@db/app"]}`:                                                 `claude mcp add --scope user s '--' x 'postgres://app:<secret>@db/app'`,
		`{"type": "sse", "url": "https://me@h.invalid/s/` + random + `/mcp"}`:                                            `claude mcp add --scope user --transport sse s 'https://<secret>@h.invalid/s/<secret>/mcp'`,
		`{"command": "x", "args": ["say \"é\""]}`:                                                                        `'{"args":["say \"\u00e9\""],"command":"x"}' | claude mcp add-json --scope user s '-'`,
		`{"type": "ws", "url": "wss://h.invalid", "headers": {"Cookie": "` + random + `"}}`:                              `'{"headers":{"Cookie":"<Cookie>"},"type":"ws","url":"wss://h.invalid"}' | claude mcp add-json --scope user s '-'`,
		`{"command": "x", "args": ["--header", "Authorization: Bearer ` + random + `", "-e", "API_KEY=` + random + `"]}`: `claude mcp add --scope user s '--' x --header 'Authorization: Bearer <secret>' -e 'API_KEY=<secret>'`,
		`{"command": "x", "args": ["-k", "` + random + `", "@acme/server-postgres2go@1.2.3"]}`:                           `claude mcp add --scope user s '--' x -k '<secret>' '@acme/server-postgres2go@1.2.3'`,
		`{"type": "http", "url": "https://h.invalid/?api_key=opensesame&v=2"}`:                                           `claude mcp add --scope user --transport http s 'https://h.invalid/?api_key=<secret>&v=2'`,
		`{"command": "x", "env": {"--scope": "project"}}`:                                                                `'{"command":"x","env":{"--scope":"project"}}' | claude mcp add-json --scope user s '-'`,
		`"no object"`: ``,
	} {
		if got := adding(pc, "s", entry); got.Command != want {
			t.Errorf("%s gives\n%s, want\n%s", entry, got.Command, want)
		}
	}
	for _, name := range []string{"--help", "two\nlines"} {
		if got := adding(mac, name, `{"command": "x"}`); got.Command != "" || got.Note == "" {
			t.Errorf("%q gives %+v", name, got)
		}
	}
}

func TestPluginsThatAHostWouldEnable(t *testing.T) {
	held := func(definition wire.Definition) wire.Holding { return wire.Holding{Revision: revise(definition)} }
	host := Host{Intent: mac}
	host.Enabled = map[string]bool{"plugin/own@known": true, "plugin/dropped@known": true}
	host.Held = map[string]wire.Holding{"plugin/has@known": held(installed), "marketplace/known": held(definitionOf(object{"source": "github"}))}
	host.Foresee([]byte(`{"enabledPlugins": {"dropped@known": true}}`), []byte(`{
		"enabledPlugins": {"has@known": true, "x@builtin": true, "a@new": true, "b@flag": true, "c@lost": true, "d@inner": true},
		"extraKnownMarketplaces": {
			"new": {"source": {"source": "git", "url": "git@h.invalid:m.git", "ref": "v2"}},
			"flag": {"source": {"source": "github", "repo": "a/b", "sparsePaths": ["--scope=project"]}},
			"inner": {"source": {"source": "github", "repo": "a/b", "path": "inner/marketplace.json"}}}}`))
	var got []string
	for _, install := range (Fleet{Hosts: []Host{host}, Belongs: new(policy.Policy).ComponentBelongs}).Installs(host) {
		note, _, _ := strings.Cut(install.Note, ".")
		got = append(got, strings.TrimPrefix(install.Command, "claude plugin ")+note)
	}
	want := []string{
		"no command can add its source", "no command can add its source", "no host knows where it comes from",
		"marketplace add 'git@h.invalid:m.git#v2'", "install a@new", "install b@flag", "install c@lost", "install d@inner", "install own@known",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAServerIsKeptToWhereItBelongs(t *testing.T) {
	const ref = "mcp/db"
	server := wire.Intent{Held: map[string]wire.Holding{ref: {Revision: revise(definitionOf(object{"command": "x"}))}}}
	fleet := Fleet{
		Hosts:   []Host{{Name: "mac"}, {Name: "pc", Intent: server}, {Name: "laptop"}},
		Belongs: func(_, host string, _ facts.OS) bool { return host == "mac" },
	}
	if fleet.HasSteps(func(Host, Step) bool { return true }) || len(fleet.Waits()) != 1 {
		t.Errorf("the only copy is not left alone and reported: %+v", fleet.Waits())
	}
	fleet.Hosts[0].Intent = server
	if steps := fleet.Steps(fleet.Hosts[1]); len(steps) != 1 || steps[0].Action != wire.Remove || len(fleet.Waits()) != 1 {
		t.Errorf("the pc is to %+v, and these wait: %+v", steps, fleet.Waits())
	}
	if told := fleet.news(fleet.Hosts[1], fleet.agreed()); slices.ContainsFunc(told[ref], isWhole) || len(fleet.news(fleet.Hosts[2], fleet.agreed())) > 0 {
		t.Error("its definition goes to other hosts")
	}
}

func TestAHostsSecretsGoIntoAChangedEntry(t *testing.T) {
	own, theirs := strings.Repeat("x7Kq2", 6), strings.Repeat("9Zw4t", 6)
	for _, c := range []struct {
		old, changed string
		filled       bool
	}{
		{`{"command": "x", "args": ["--token", "KEY"]}`, `{"command": "y", "args": ["-v", "--token", "KEY"]}`, true},
		{`{"command": "x", "args": ["--token", "KEY"]}`, `{"command": "x", "args": ["--password", "KEY"]}`, false},
		{`{"command": "x", "env": {"API_KEY": "KEY"}}`, `{"command": "x", "env": {"API_KEY": "KEY", "A": "b"}}`, true},
		{`{"type": "sse", "url": "https://h.invalid/KEY/sse"}`, `{"type": "http", "url": "https://h.invalid/KEY/mcp"}`, true},
		{`{"type": "sse", "url": "https://h.invalid/KEY/sse"}`, `{"type": "sse", "url": "http://h.invalid/KEY/sse"}`, false},
		{`{"command": "x", "args": ["postgres://a:KEY@one/db"]}`, `{"command": "x", "args": ["postgres://a:KEY@two/db"]}`, false},
	} {
		with := func(entry, key string) string { return regexp.MustCompile(`\bKEY\b`).ReplaceAllString(entry, key) }
		old := entryOf(with(c.old, own))
		fields, err := fill(mac, define(with(c.changed, theirs)), old, ownSecrets(old, define(with(c.old, own))))
		if (err == nil) != c.filled || c.filled && jsondoc.Compact(fields) != jsondoc.Compact(entryOf(with(c.changed, own)).Value()) {
			t.Errorf("%s to %s gives %v, %v", c.old, c.changed, fields, err)
		}
	}
}

func TestWordsStayTextInRealShells(t *testing.T) {
	words := []string{"plain", "--", "-a.b", "a b", "it's", "’;x‘", "$(x) `y` $z", "*", "~", "=x", "@a", "a,b", "0x10", "#x", `a\b`, "{a,b}", "<secret>", "a&b|c"}
	for language, run := range map[shell][]string{
		posix:      {"sh", "-c", `claude() { printf '%s\n' "$@"; }; `},
		powerShell: {"pwsh", "-NoProfile", "-Command", `function claude { $args | ForEach-Object { "$_" } }; `},
	} {
		t.Run(string(language), func(t *testing.T) {
			if _, err := exec.LookPath(run[0]); runtime.GOOS == "windows" || err != nil && os.Getenv("CI") != "true" {
				t.Skipf("this needs %s on a Unix system", run[0])
			}
			line, err := language.line([]call{callOf(words...)})
			if err != nil {
				t.Fatal(err)
			}
			run[len(run)-1] += line
			cmd := exec.Command(run[0], run[1:]...)
			cmd.Env = []string{"HOME=" + t.TempDir(), "LANG=C.UTF-8", "POWERSHELL_TELEMETRY_OPTOUT=1", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1"}
			if out, err := cmd.Output(); err != nil || string(out) != strings.Join(words, "\n")+"\n" {
				t.Errorf("%s printed %s (%v)", run, out, err)
			}
		})
	}
}
