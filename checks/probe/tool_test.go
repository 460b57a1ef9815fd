package probe

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/go-version"
	"pgregory.net/rapid"

	"hsync/checks/facts"
)

func TestTools(t *testing.T) {
	m := newMachine(t)
	stranger := m.install("tools/deploy", act{Stdout: "1.0"})
	want := map[string]facts.Tool{
		"node":    {State: facts.Works, Version: "22.1.0", Path: m.install("tools/node", act{Stdout: "v22.1.0\n", Stderr: "warning: libc 2.1"})},
		"python2": {State: facts.Works, Version: "2.7.18", Path: m.install("tools/python2", act{Stderr: "Python 2.7.18\n"})},
		"pwsh":    {State: facts.Broken, Fault: "it exits with 0 but runs nothing", Path: m.install("tools/pwsh", act{})},
		"ruby": {
			State: facts.Broken, Fault: "asked for its version, it exits with 127: [31mrbenv: no such version",
			Path: m.install("tools/ruby", act{Stderr: "\x1b[31mrbenv: no such version\r\nmore", Exit: 127}),
		},
		"deploy":   {State: facts.Works, Path: stranger},
		stranger:   {State: facts.Works, Path: stranger},
		"deno":     {State: facts.Absent},
		"./run.sh": {},
	}
	got := m.prober().Tools(t.Context(), []string{"node", "node", "python2", "pwsh", "ruby", "deploy", stranger, "deno", "./run.sh"})
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if len(visits(stranger)) > 0 {
		t.Error("a program that is not on the list was run")
	}
}

func TestProgramThatCannotStartIsBroken(t *testing.T) {
	m := newMachine(t)
	m.write(exe("tools/python3"), "#!/no/such/interpreter\n")
	if got := m.tool("python3"); got.State != facts.Broken || !strings.Contains(got.Fault, "does not start") {
		t.Errorf("got %+v", got)
	}
}

func TestHarnessAndProjectCodeNeverRuns(t *testing.T) {
	for _, dir := range []string{".claude/bin", "shop/.venv/bin", "other/node_modules/.bin"} {
		m := newMachine(t)
		m.ProjectDirs, m.path = []string{m.at("shop")}, []string{m.at(dir)}
		programs := []string{m.install(dir+"/node", act{}), m.install(dir+"/sed", act{}), m.install(dir+"/claude", act{})}
		m.prober().Host(t.Context())
		if got := m.tool("node"); got != (facts.Tool{State: facts.Works, Path: programs[0]}) {
			t.Errorf("%s: got %+v", dir, got)
		}
		for _, program := range programs {
			if len(visits(program)) > 0 {
				t.Errorf("%s was run", program)
			}
		}
	}
}

func TestHarnessCodeIsNotReachedIndirectly(t *testing.T) {
	needUnix(t)
	m := newMachine(t)
	inside := m.install("dotfiles/claude/bin/node", act{Stdout: "1.0"})
	m.link(".claude", m.at("dotfiles/claude"))
	m.link("tools/node", inside)
	m.write("tools/npx", "#!/usr/bin/env node\n")
	m.write("tools/python3", "#!"+inside+"\n")
	m.write("tools/ruby", "#!/bin/sh\nhelper\n")
	m.link(".claude/bin/helper", inside)
	m.path = append(m.path, m.at(".claude/bin"))
	m.prober().Tools(t.Context(), []string{"node", "npx", "python3", "ruby"})
	if len(visits(inside)) > 0 {
		t.Error("the harness's program was run")
	}
}

func TestHomeAsProjectFencesNothing(t *testing.T) {
	m := newMachine(t)
	m.ProjectDirs = []string{m.Home}
	m.install("tools/node", act{Stdout: "v22.1.0"})
	if got := m.tool("node"); got.Version != "22.1.0" {
		t.Errorf("got %+v", got)
	}
}

func TestSettingsEnvDoesNotReachPrograms(t *testing.T) {
	m := newMachine(t)
	node := m.install("tools/node", act{Stdout: "v22.1.0"})
	for _, name := range strings.Fields("BASH_ENV NODE_OPTIONS LD_PRELOAD PYTHONSTARTUP HOME PYENV_ROOT API_TOKEN") {
		m.Env = append(m.Env, name+"=planted")
	}
	m.Env = append(m.Env, "PYENV_VERSION=3.12.1", "RBENV_VERSION=../planted")
	m.path = append(m.path, "planted", m.at(".claude/planted"))
	t.Setenv("NODE_OPTIONS", "planted")
	t.Setenv("NVM_DIR", m.at(".claude/planted"))
	m.tool("node")
	seen := visits(node)[0]
	if env := strings.Join(seen.Env, "\n"); strings.Contains(env, "planted") || !slices.Contains(seen.Env, "PYENV_VERSION=3.12.1") {
		t.Errorf("environment:\n%s", env)
	}
	if filepath.Dir(seen.Dir) != seen.Dir {
		t.Errorf("ran in %s", seen.Dir)
	}
}

func TestTimeoutIsUnknownAndNotCached(t *testing.T) {
	m := newMachine(t)
	node := m.install("tools/node", act{Hang: true})
	prober := m.prober()
	prober.timeout = 100 * time.Millisecond
	if got := toolOf(t, prober, "node"); got != (facts.Tool{Path: node}) {
		t.Errorf("got %+v", got)
	}
	m.install("tools/node", act{Stdout: "v22.1.0"})
	if got := m.tool("node"); got.Version != "22.1.0" {
		t.Errorf("afterwards: %+v", got)
	}
}

func TestLingeringChildIsEnded(t *testing.T) {
	m := newMachine(t)
	node := m.install("tools/node", act{Stdout: "v22.1.0", Linger: true})
	m.tool("node")
	pulses := func() int {
		time.Sleep(200 * time.Millisecond)
		data, err := os.ReadFile(node + ".pulse")
		m.must(err)
		return len(data)
	}
	if before, after := pulses(), pulses(); before != after {
		t.Error("the child still runs")
	}
}

func TestVersionIn(t *testing.T) {
	for reply, want := range map[string]string{
		"GNU bash, version 3.2.57(1)-release (arm64-apple-darwin23)": "3.2.57",
		"git version 2.47.1.windows.2":                               "2.47.1",
		"\nThis is perl 5, version 36, subversion 0 (v5.36.0)":       "5.36.0",
		"jq-1.7.1-apple":     "1.7.1",
		"Python 3.14.0rc2":   "3.14.0",
		"5.1.26100.4061\r\n": "5.1.26100.4061",
		"jq-master":          "",
	} {
		if got := versionIn(reply); got != want {
			t.Errorf("%q: got %q, want %q", reply, got, want)
		}
	}
	replies := rapid.StringMatching(`[0-9.v -]{0,40}`)
	for seed := range 500 {
		got := versionIn(replies.Example(seed))
		if _, err := version.NewVersion(got); got != "" && err != nil {
			t.Error(err)
		}
	}
}

func TestFlavorOf(t *testing.T) {
	for reply, want := range map[string]facts.Flavor{
		"sed (GNU sed) 4.9":                             facts.GNU,
		"date (uutils coreutils) 0.2.2":                 facts.GNU,
		"grep (BSD grep, GNU compatible) 2.6.0-FreeBSD": facts.BSD,
		"date: illegal option -- -\nusage: date":        facts.BSD,
		"bsdtar 3.5.3 - libarchive 3.7.4":               facts.BSD,
		"This is not GNU sed version 4.0":               facts.BusyBox,
		"FIND: Parameter format not correct":            "",
	} {
		if got := flavorOf(reply); got != want {
			t.Errorf("%q: got %q, want %q", reply, got, want)
		}
	}
}

func TestLacksDeveloperTools(t *testing.T) {
	none, installed := files(), files("/Library/Developer/CommandLineTools/usr/bin/git")
	if !lacksDeveloperTools("/usr/bin/python3", none) || lacksDeveloperTools("/usr/bin/python3", installed) {
		t.Error("Apple's python3 depends on the developer tools")
	}
	if lacksDeveloperTools("/opt/homebrew/bin/python3", none) || lacksDeveloperTools("/usr/bin/perl", none) {
		t.Error("a real program was taken for a stub")
	}
}
