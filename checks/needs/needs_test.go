package needs_test

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"hsync/checks/facts"
	"hsync/checks/needs"
	"hsync/checks/portable"
	"hsync/internal/checktest"
)

type files = checktest.Files

var root = needs.Root{Name: ".claude", Below: func(string) (string, bool) { return "", false }}

// find gives the files that travel only because they are needed, and the paths that are said to stay.
func find(harness files, state string, rules portable.Rules) (goes, stays []string) {
	query := needs.Query{Rules: rules, Root: root, Entries: root.OfServers([]byte(state))}
	for _, system := range facts.Systems() {
		query.Systems = append(query.Systems, checktest.Case{Files: harness}.Subject(system))
	}
	query.Sources = needs.SourcesIn(query.Systems[0].Harness, root.Name)
	names := slices.Sorted(maps.Keys(harness))
	query.Skipped = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return rules.Travels(name, false) })
	found := needs.Find(query)
	rules.Reached = found.Reached
	for _, name := range query.Skipped {
		if rules.Travels(name, false) {
			goes = append(goes, name)
		}
	}
	for _, left := range found.Behind {
		stays = append(stays, left.Path)
	}
	return goes, stays
}

func TestEachSpellingOfAPath(t *testing.T) {
	for _, line := range []string{
		"Read `~/.claude/docs/a.md`.", "See ~/.claude/docs/a.md.", "Is it in ~/.claude/docs/a.md?", "**~/.claude/docs/a.md**",
		`cat "$HOME/.claude/docs/a.md"`, `cat "$HOME"/.claude/docs/a.md`, "${HOME}/.claude/docs/a.md", "$CLAUDE_CONFIG_DIR/docs/a.md",
		"${CLAUDE_CONFIG_DIR}/docs/a.md", `"${CLAUDE_CONFIG_DIR:-$HOME/.claude}/docs/a.md"`, `%CLAUDE_CONFIG_DIR%\docs\a.md`,
		`%USERPROFILE%\.claude\docs\a.md`, `$env:USERPROFILE\.claude\docs\a.md`, `C:\Users\Ann Lee\.claude\docs\a.md`,
		`"C:\\Users\\ann\\.claude\\docs\\a.md"`, "/Users/ann/.claude/docs/a.md:12", "/srv/ann/.claude/docs/a.md", "@~/.claude/docs/a.md",
		"[it](../../docs/a.md#top)", "[it](file:///home/ann/.claude/docs/a.md)", "${CLAUDE_SKILL_DIR}/../../docs/a.md",
		"~/.claude/docs/", "~/.claude/docs/*.md", "~/.claude/docs/{name}.md", "~/.claude/docs/<name>.md", "~/.claude/Docs/A.md",
		"ルール（~/.claude/docs/a.mdを参照）", "!`cd ~/.claude && cat docs/a.md`", "> ~/.claude/docs/a.md", "| a | ~/.claude/docs/a.md |",
		"Write tests according to ~/.claude/docs/a.md", "Never edit ~/.claude/docs/a.md",
	} {
		goes, stays := find(files{"skills/s/SKILL.md": line + "\n", "docs/a.md": "A.\n", "other/b.md": "B.\n"}, "", portable.Rules{})
		if !slices.Equal(goes, []string{"docs/a.md"}) || stays != nil {
			t.Errorf("%s: %v goes and %v stays", line, goes, stays)
		}
	}
}

func TestWhatNamesNothing(t *testing.T) {
	for _, line := range []string{
		"~/.claude", "~/.claude/", "~/.claude/*", "~/.claude/**/*.md", "$CLAUDE_CONFIG_DIR", "[home](../..)", "~/.claude/../.ssh/config", "~/.claude/docs/..",
		".claude/docs/a.md", "./.claude/docs/a.md", "$CLAUDE_PROJECT_DIR/.claude/docs/a.md", `"$PWD"/.claude/docs/a.md`, "docs/a.md",
		"https://example.com/.claude/docs/a.md", "~/.claude-old/docs/a.md",
		"~/.claude/.credentials.json", "~/.claude/projects/", "~/.claude/projects/a/b.jsonl", "~/.claude/history.jsonl", "~/.claude/plugins/",
		"~/.claude/plugins/cache/a/b.md", "~/.claude/cache/a.md", "~/.claude/logs/a.md", "~/.claude/run.log", "~/.claude/todos", "~/.claude/state/",
		"date >> ~/.claude/docs/a.md", "mkdir -p ~/.claude/docs", "Save the report to `~/.claude/reports/{date}.md`.",
	} {
		harness := files{"skills/s/SKILL.md": line + "\n"}
		for name := range strings.FieldsSeq(`docs/a.md .credentials.json projects/a/b.jsonl history.jsonl plugins/cache/a/b.md plugins/mine/a.md
			cache/a.md logs/a.md run.log todos/a.json state/a.md reports/a.md`) {
			harness[name] = "text\n"
		}
		if goes, stays := find(harness, "", portable.Rules{}); goes != nil || stays != nil {
			t.Errorf("%s: %v goes and %v stays", line, goes, stays)
		}
	}
}

func TestFind(t *testing.T) {
	large := files{"CLAUDE.md": "Search ~/.claude/books/, starting with ~/.claude/books/0.md."}
	for i := range needs.MostFiles + 1 {
		large[fmt.Sprintf("books/%d.md", i)] = ""
	}
	for name, c := range map[string]struct {
		files files
		// empty names more files.
		empty, state string
		rules        portable.Rules
		goes, stays  string
	}{
		"a document names the next": {
			files: files{"CLAUDE.md": "See [it](docs/a.md), and the project's README.md.", "docs/a.md": "Then `b.md`."},
			empty: "docs/b.md docs/unnamed.md README.md", goes: "docs/a.md docs/b.md",
		},
		"an import names the next": {
			files: files{"CLAUDE.md": "@docs/a.md", "docs/a.md": "Use ~/.claude/templates/x."}, empty: "templates/x", goes: "docs/a.md templates/x",
		},
		"any page of a skill": {
			files: files{"skills/s/SKILL.md": "Do it.", "skills/s/references/more.md": "~/.claude/docs/a.md"}, empty: "docs/a.md", goes: "docs/a.md",
		},
		"what scripts run and import": {
			files: files{
				"commands/c.md": "!`~/.claude/bin/run`", "bin/run": "#!/bin/sh\ncase $1 in go) . \"$(dirname \"$0\")/../lib/a.sh\";; esac\n",
				"lib/a.sh": "python3 ~/.claude/py/main.py\n", "py/main.py": "import helper\n",
			},
			empty: "py/helper.py py/unused.py", goes: "bin/run lib/a.sh py/helper.py py/main.py",
		},
		"a skill's script climbs out": {
			files: files{"skills/s/SKILL.md": "Do it.", "skills/s/run.js": "require('../../shared/a')\n"}, empty: "shared/a.js shared/b.js", goes: "shared/a.js",
		},
		"a server goes with its package": {
			state: `{"mcpServers": {"a": {"command": "node", "args": ["${HOME}/.claude/mcp/a/dist/index.js"], "env": {"STORE": "/home/x/.claude/graph.json"}}}}`,
			empty: "mcp/a/dist/index.js mcp/a/package.json mcp/a/src/state/s.ts mcp/a/node_modules/b/c.js mcp/a/.env mcp/a/notes.db mcp/b/index.js graph.json",
			goes:  "mcp/a/dist/index.js mcp/a/package.json mcp/a/src/state/s.ts", stays: "graph.json",
		},
		"a server in an environment": {
			state: `{"mcpServers": {"a": {"command": "/home/x/.claude/a/py/bin/python", "args": ["-m", "server"]}}}`,
			empty: "a/py/bin/python a/py/pyvenv.cfg a/requirements.txt a/server.py", goes: "a/requirements.txt a/server.py",
		},
		"a marketplace": {
			files: files{"settings.json": `{"extraKnownMarketplaces": {"m": {"source": {"source": "directory", "path": "/home/x/.claude/plugins/mine"}}}}`},
			empty: "plugins/mine/.claude-plugin/marketplace.json plugins/mine/p/skills/reports/SKILL.md plugins/cache/m/p/a.md",
			goes:  "plugins/mine/.claude-plugin/marketplace.json plugins/mine/p/skills/reports/SKILL.md",
		},
		"a hook's sound, and its output": {
			files: files{
				"settings.json": checktest.Hook("Stop", "", "~/.claude/hooks/a.sh"), "CLAUDE.md": "My diary is in ~/.claude/diary/.",
				"hooks/a.sh": "#!/bin/sh\nafplay ~/.claude/sounds/a.wav\ncat > ~/.claude/diary/$(date +%a).md\ndate > ~/.claude/seen/last\n",
			},
			empty: "sounds/a.wav diary/Mon.md seen/last", goes: "sounds/a.wav", stays: "diary",
		},
		"a folder goes without its output": {
			files: files{"rules/r.md": "Use ~/.claude/kit/.\n\nrun > ~/.claude/kit/last.txt"},
			empty: "kit/a.md kit/last.txt kit/state/b.json kit/a.log kit/events.jsonl kit/.env kit/api_token.txt kit/days/2026-01-02.md kit/py/pyvenv.cfg kit/py/bin/python",
			goes:  "kit/a.md", stays: "kit/api_token.txt kit/days",
		},
		"notes that are read and added to": {
			files: files{"CLAUDE.md": "Read ~/.claude/lessons.md.\nAppend what you learn to ~/.claude/lessons.md.\nWrite drafts to ~/.claude/drafts/."},
			empty: "lessons.md drafts/a.md", goes: "lessons.md", stays: "drafts",
		},
		"private things are said to stay": {
			files: files{
				"CLAUDE.md": "~/.claude/.env ~/.claude/config.json ~/.claude/servers.json ~/.claude/private/a.md ~/.claude/plans/road.md ~/.claude/big.md\n" +
					"Never read ~/.claude/diary/.\nThe diary is ~/.claude/diary/.",
				"servers.json": `{"mcpServers": {"a": {"env": {"A": "b"}}}}`, "skills/s/SKILL.md": "Load `data/token.json`.",
			},
			rules: portable.Rules{Ignore: []string{"big.md"}},
			empty: ".env config.json private/a.md plans/road.md big.md diary/a.md skills/s/data/token.json skills/s/.env",
			stays: ".env big.md config.json diary plans/road.md private/a.md servers.json skills/s/data/token.json",
		},
		"what is shared is not behind": {
			files: files{"CLAUDE.md": "~/.claude/private/ ~/.claude/plans/road.md"}, empty: "private/a.md plans/road.md",
			rules: portable.Rules{Include: []string{"private", "plans/road.md"}},
		},
		"what stays names nothing": {
			files: files{"rules/a.md": "~/.claude/a.md", "rules/b.md": "~/.claude/b.md\nkey: ghp" + "_Zq7Lx2Vb9Rt4Kw8Hn3YcZq7Lx2Vb9Rt4Kw8H\n"},
			empty: "a.md b.md", rules: portable.Rules{Ignore: []string{"rules/a.md"}},
		},
		"a folder past the limit": {files: large, goes: "books/0.md", stays: "books"},
	} {
		harness := files{}
		maps.Copy(harness, c.files)
		for file := range strings.FieldsSeq(c.empty) {
			harness[file] = map[string]string{".json": "{}"}[path.Ext(file)]
		}
		goes, stays := find(harness, c.state, c.rules)
		if diff := cmp.Diff([]string{c.goes, c.stays}, []string{strings.Join(goes, " "), strings.Join(stays, " ")}); diff != "" {
			t.Errorf("%s: what goes and what stays (-want +got):\n%s", name, diff)
		}
	}
}

func TestAPathWithASpace(t *testing.T) {
	for _, line := range []string{"`~/.claude/My Notes/a b.md`", `cat ~/.claude/My\ Notes/a\ b.md`, "[a](My%20Notes/a%20b.md)", "[a](<My Notes/a b.md>)"} {
		if goes, _ := find(files{"CLAUDE.md": line, "My Notes/a b.md": ""}, "", portable.Rules{}); len(goes) != 1 {
			t.Errorf("%s: %v goes", line, goes)
		}
	}
}
