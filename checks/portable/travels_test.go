package portable

import (
	"path"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
)

func TestTravels(t *testing.T) {
	for name, c := range map[string]struct {
		rules       Rules
		goes, stays string
	}{
		"user": {
			Rules{},
			`settings.json CLAUDE.md hsync.toml hooks/a.sh skills/logs/SKILL.md skills/cache/data.json skills/secrets/SKILL.md
			commands/secrets/rotate.md commands/logs.md skills/a/.env.example scripts/lib/cache/index.js skills/a/uv.lock
			skills/a/evals.jsonl skills/a/logs/how.md commands/a:b.md scripts/env/setup.sh hooks/log.sh agents/a.sync-conflict-1.md`,
			`.credentials.json .claude.json projects/a/b.jsonl agent-memory/a/MEMORY.md skills/synced/a/SKILL.md plugins/a.json
			hooks/.env hooks/.env.local scripts/secrets/a.sh commands/secrets/a.json skills/a/tls.KEY hooks/logs/a.json hooks/a.log.1
			hooks/events.jsonl hooks/state/a.json hooks/__pycache__/a.pyc skills/a/node_modules/b/c.js skills/a/.git skills/.DS_Store
			skills/a/.venv/bin/python hooks/a.sh~ hooks/.a.sh.swp hooks/.syncthing.a.tmp hooks/a.sync-conflict-1.sh hooks/a.sh.tmp.12.34
			settings.local.json notes.md hooks skills/../.credentials.json`,
		},
		"overrides": {
			Rules{Include: []string{"tools/", "docs/*/*.md", "agent-memory"}, Ignore: []string{"skills/big", "*.toml"}, Reached: []string{"lib/a/b.py", "plugins/a.sh", ".env"}},
			`tools/a/b docs/a/b.md agent-memory/a.md lib/a/b.py hsync.toml skills/bigger/SKILL.md`,
			`tools/.env tools/node_modules/a docs/a.md lib/a/c.py plugins/a.sh .env skills/big/SKILL.md skills/a/b.toml`,
		},
		"named and installed": {
			Rules{Reached: []string{"plugins/mine/a.md", "plugins/Cache/a.md", "plugins/data./a.md", "channels/a/b.md"}, Installed: []string{"skills/a/env"}},
			`loop.md AGENTS.md plugins/mine/a.md skills/a/environment.md skills/a/scripts/secrets.sh`,
			`plugins/Cache/a.md plugins/data./a.md channels/a/b.md skills/a/env/bin/python hooks/secrets.sh skills/a/bower_components/b.js`,
		},
		"include everything": {
			Rules{Include: []string{"**"}},
			`notes.md`,
			`.credentials.json .CREDENTIALS.json .claude.json.backup backups/a history.jsonl projects./a secrets/a .git/config .env. .env::$DATA`,
		},
		"project": {
			Rules{Project: true, Reached: []string{"tools/lint.sh"}},
			`CLAUDE.md AGENTS.md .mcp.json .claude/settings.json .claude/skills/a/SKILL.md tools/lint.sh`,
			`.claude/settings.local.json .claude/worktrees/a/b CLAUDE.local.md settings.json hooks/a.sh src/a.go`,
		},
	} {
		for file := range strings.FieldsSeq(c.goes) {
			for p := file; p != "."; p = path.Dir(p) {
				if !c.rules.Travels(p, p != file) {
					t.Errorf("%s: %s must travel for %s", name, p, file)
				}
			}
		}
		for file := range strings.FieldsSeq(c.stays) {
			if c.rules.Travels(file, false) {
				t.Errorf("%s: %s must stay", name, file)
			}
		}
	}
}

func TestCheckPath(t *testing.T) {
	for _, p := range []string{"", "/a", "../a", "a/../b", "a/.. /b", "a//b", "a/", "./a", `a\b`, "C:/a", "c:a", "a\x00"} {
		if CheckPath(p) == nil {
			t.Errorf("%q was accepted", p)
		}
	}
	if err := CheckPath("skills/..a/b:c.md"); err != nil {
		t.Error(err)
	}
}

func TestLeftBehind(t *testing.T) {
	fsys := fstest.MapFS{}
	for file := range strings.FieldsSeq("settings.json .credentials.json projects/a/b hooks/a.sh hooks/.env hooks/.DS_Store skills/a/node_modules/b") {
		fsys[file] = &fstest.MapFile{}
	}
	want := []string{".credentials.json", "hooks/.env", "projects/", "skills/a/node_modules/"}
	if diff := cmp.Diff(want, LeftBehind(fsys, Rules{})); diff != "" {
		t.Error(diff)
	}
}

func TestKeyFollowsWhatConvertReads(t *testing.T) {
	keys := map[string]bool{}
	all := []Rules{{}, {Home: "/a"}, {OS: "linux"}, {NotSecret: []string{"a"}}, {HostKeys: []string{"a"}}}
	for _, r := range all {
		keys[r.Key()] = true
	}
	if len(keys) != len(all) {
		t.Errorf("%d keys for %d sets of rules", len(keys), len(all))
	}
}

func BenchmarkTravels(b *testing.B) {
	for b.Loop() {
		Rules{}.Travels("skills/release-notes/references/STYLE.md", false)
	}
}
