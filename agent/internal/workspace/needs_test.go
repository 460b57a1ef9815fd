package workspace_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"hsync/agent/internal/hosttest"
	"hsync/checks/facts"
)

type files = hosttest.Files

func setServer(t *testing.T, m *hosttest.Machine, program string) {
	server := map[string]any{"command": "node", "args": []string{filepath.Join(m.State.HarnessDir, program)}}
	data, err := json.Marshal(map[string]any{"mcpServers": map[string]any{"notes": server}})
	hosttest.Must(t, err)
	hosttest.Must(t, os.WriteFile(m.State.ClientState, data, 0o600))
}

func requireFile(t *testing.T, m *hosttest.Machine, name, want string) {
	t.Helper()
	if got := m.Files()[name]; got != want {
		t.Fatalf("%s on %s is %q, want %q", name, m.Name, got, want)
	}
}

func TestAServersFilesReachHostsThatLackTheServer(t *testing.T) {
	hosttest.Run(t, func(t *testing.T) {
		mac, pc := hosttest.SyncedPair(t, hosttest.Healthy)
		desk := mac.Add("desk", facts.Linux, nil)
		mac.MustSync()
		pc.Write(files{"mcp/notes/index.js": "require('./store')\n", "mcp/notes/store.js": "// one\n", "mcp/other.js": "// unnamed\n"})
		setServer(t, pc, "mcp/notes/index.js")
		mac.MustSync()
		requireFile(t, desk, "mcp/notes/store.js", "// one\n")
		requireFile(t, desk, "mcp/other.js", "")

		desk.Write(files{"mcp/notes/store.js": "// two\n"})
		desk.MustSync()
		requireFile(t, pc, "mcp/notes/store.js", "// two\n")

		hosttest.Must(t, os.Remove(pc.State.ClientState))
		mac.MustSync()
		requireFile(t, desk, "mcp/notes/store.js", "// two\n")
	})
}

func TestANamedFolderFollowsItsEdits(t *testing.T) {
	hosttest.Run(t, func(t *testing.T) {
		mac, pc := hosttest.SyncedPair(t, hosttest.Healthy)
		named := files{"rules/kit.md": "Start from ~/.claude/kit/.\n", "kit/a.txt": "a\n", "loop.md": "Look.\n"}
		mac.Write(hosttest.Merge(named, files{"kit/key.txt": hosttest.Token(), "kit/logs/a.txt": "", "kit/py/pyvenv.cfg": "", "kit/py/bin/python": ""}))
		mac.MustSync()
		pc.Holds(hosttest.Healthy, named)

		pc.Write(files{"kit/deep/b.txt": "b\n"})
		pc.Remove("kit/a.txt")
		mac.MustSync()
		requireFile(t, mac, "kit/deep/b.txt", "b\n")
		requireFile(t, mac, "kit/a.txt", "")

		mac.Write(files{"rules/kit.md": "Start afresh.\n"})
		mac.MustSync()
		requireFile(t, pc, "kit/deep/b.txt", "b\n")
	})
}

func TestALinkInANamedFolderLeadsToNothingPrivate(t *testing.T) {
	hosttest.Run(t, func(t *testing.T) {
		mac, pc := hosttest.SyncedPair(t, hosttest.Healthy)
		named := files{"rules/kit.md": "Start from ~/.claude/kit/.\n", "kit/a.txt": "a\n"}
		mac.Write(hosttest.Merge(named, files{"projects/app/talk.md": "Said in private.\n"}))
		if os.Symlink("../projects", filepath.Join(mac.State.HarnessDir, "kit", "more")) != nil {
			t.Skip("links cannot be made here")
		}
		mac.MustSync()
		pc.Holds(hosttest.Healthy, named)
	})
}

func TestAFolderThatBecomesAnEnvironmentIsNotDeleted(t *testing.T) {
	hosttest.Run(t, func(t *testing.T) {
		carried := files{}
		for name := range strings.FieldsSeq("a b c d e f g h i j k l m n o p q r s t u v w") {
			carried["skills/notes/env/bin/"+name] = name
		}
		mac, pc := hosttest.SyncedPair(t, hosttest.Merge(hosttest.Healthy, carried))
		mac.Write(files{"skills/notes/env/pyvenv.cfg": "home = /usr/bin\n", "skills/notes/env/bin/a": "rebuilt"})
		mac.MustSync()
		mac.MustSync()
		pc.Holds(hosttest.Healthy, carried)
	})
}

func TestAScriptNamedForSecretsTravelsUnlessItHoldsValues(t *testing.T) {
	hosttest.Run(t, func(t *testing.T) {
		mac, pc := hosttest.SyncedPair(t, hosttest.Healthy)
		scanner := files{"skills/notes/scripts/secrets.sh": "#!/bin/sh\nwords='token|key'\ncd \"$1\"\ngrep -rE \"$words\" .\n"}
		mac.Write(hosttest.Merge(scanner, files{"skills/notes/secrets.sh": "export DOOR=sesame\n", "skills/notes/a/secrets.sh": "DOOR=sesame\n"}))
		mac.MustSync()
		pc.Holds(hosttest.Healthy, scanner)
	})
}
