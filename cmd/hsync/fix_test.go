package main

import (
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"hsync/agent/edit"
)

func TestFixClearsWhatItOffersAndUndoReturnsTheBytes(t *testing.T) {
	t.Parallel()
	repairable := []string{
		"timeout-in-milliseconds", "skill-manifest-lowercase", "skill-key-user-invocable-underscore", "agent-without-name",
		"script-crlf", "exec-bit-lost", "ps1-non-ascii-without-bom", "hook-home-unquoted", "hook-absolute-home-path",
		"powershell-command-exit-code", "guard-misses-powershell-tool",
	}
	for _, f := range faults(t) {
		t.Run(f.Name, func(t *testing.T) {
			t.Parallel()
			h := f.Broken.host(t)
			before := contents(t, h.path())
			if plan := decoded[struct{ Fixed []edit.Repair }](h.run(0, "fix", "--yes", "--json")); len(plan.Fixed) == 0 {
				if h.holds(before); slices.Contains(repairable, f.Name) {
					t.Error("no repair was offered")
				}
				return
			}
			if results := f.doctor(h); slices.ContainsFunc(results, f.isNamedBy) {
				t.Errorf("still found: %q", findings(results))
			}
			h.run(0, "undo", "--yes")
			h.holds(before)
		})
	}
}

func TestFixKeepsTheRestOfAFileAndFollowsUp(t *testing.T) {
	t.Parallel()
	const settings = "\ufeff{\"hooks\": {\"Stop\": [ {\"hooks\": [\r\n {\"type\":\"command\", \"command\":\"true\", \"timeout\" : 5000},\r\n" +
		" {\"type\":\"command\", \"command\":\"echo\", \"timeout\":30000} ]} ]}}"
	mac := newHost(t, "mac", files{"settings.json": settings, "skills/a/skill.md": "---\ndescription: A.\nuser_invocable: false\n---\n"})
	mac.run(0, "fix", "--yes")
	if want := strings.NewReplacer("5000", "5", "30000", "30").Replace(settings); mac.read("settings.json") != want {
		t.Errorf("got %q", mac.read("settings.json"))
	}
	if got := mac.read("skills/a/SKILL.md"); got != "---\ndescription: A.\nuser-invocable: false\n---\n" {
		t.Errorf("got %q", got)
	}
}

func TestARepairThatAddsAFindingIsLeftOut(t *testing.T) {
	t.Parallel()
	// With the name of its file, the nameless agent would clash with another.
	mac := newHost(t, "mac", nameless.with(files{
		"agents/other.md": "---\nname: scout\ndescription: Looks too.\n---\n", "agents/third.md": nameless["agents/scout.md"],
	}))
	mac.run(0, "fix", "--yes").says("agents/scout.md")
	if mac.read("agents/scout.md") != nameless["agents/scout.md"] || !strings.Contains(mac.read("agents/third.md"), "name: third") {
		t.Errorf("the harness is %v", contents(t, mac.path()))
	}
}

func TestARepairForAnotherSystemIsUnverified(t *testing.T) {
	t.Parallel()
	mac := newHost(t, "mac", healthy.with(files{"hooks/go.sh": strings.Replace(dispatcher, "-ExecutionPolicy Bypass ", "", 1)}))
	if runtime.GOOS == "windows" {
		t.Skip("the repair is for this system")
	}
	mac.run(0, "fix", "--yes").says("unverified on Windows")
	mac.run(0, "fix").says("Earlier repairs", "unverified on Windows")
}

func TestNoPlanOrRecordShowsASecret(t *testing.T) {
	t.Parallel()
	secrets := []string{token("a"), token("b"), token("c"), token("d")}
	mac := newHost(t, "mac", files{
		"settings.json": `{"env": {"API_TOKEN": "` + secrets[0] + `"}, "hooks": {"Stop": [{"hooks": [{"type": "command", ` +
			`"command": "sh ~/.claude/hooks/post.sh ` + secrets[1] + `", "timeout": 5000}]}]}}`,
		"hooks/post.sh":   "#!/bin/sh\r\nKEY=" + secrets[2] + "\r\n",
		"agents/scout.md": "---\ndescription: Uses " + secrets[2] + ".\n---\n",
	})
	for _, args := range [][]string{{"fix"}, {"archive", "hook/post", "--reason", secrets[3]}, {"archive", "agent/scout"}, {"undo"}, {"restore", "hook/post"}} {
		mac.run(0, append(args, "--yes", "--json", "--verbose")...).omits(secrets...)
	}
	mac.run(0, "snapshot", "-m", secrets[3])
	mac.run(0, "log", "--json").says("fix ").omits(secrets...)
	for name, record := range contents(t, filepath.Join(mac.state(), "records")) {
		if slices.ContainsFunc(secrets, func(secret string) bool { return strings.Contains(record, secret) }) {
			t.Errorf("record %s holds a secret", name)
		}
	}
}

func TestRepairsThatPublicHarnessesCallFor(t *testing.T) {
	t.Parallel()
	hooks := func(stop, end string) string {
		return fmt.Sprintf(`{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": %q}]}], "SessionEnd": [{"hooks": [{"type": "command", "command": %q}]}]}}`, stop, end)
	}
	kept := files{
		"hooks/a.sh": "true\n", "skills/set/needy/SKILL.md": skill("Runs ../shared.sh."),
		"skills/set/scripted/SKILL.md": skill("Scripted."), "skills/set/scripted/run.sh": ". ../shared.sh\n",
		"skills/clone/.git/HEAD": "ref: refs/heads/main\n", "skills/clone/theirs/SKILL.md": skill("Theirs."),
	}
	mac := newHost(t, "mac", kept.with(files{
		"settings.json":  hooks(`sh "${CLAUDE_PROJECT_DIR:-$HOME/.claude}/hooks/a.sh" stop`, `sh "$CLAUDE_PROJECT_DIR/hooks/a.sh"`),
		"skills/flat.md": skill("Flat."), "skills/set/deep/SKILL.md": skill("Deep."), "skills/set/deep/data.txt": "1",
	}))
	mac.run(0, "fix", "--yes")
	for name, want := range kept.with(files{
		"settings.json":        hooks(`sh "$HOME/.claude/hooks/a.sh" stop`, `sh "$HOME/.claude/hooks/a.sh"`),
		"skills/flat/SKILL.md": skill("Flat."), "skills/deep/data.txt": "1",
	}) {
		if got := mac.read(name); got != want {
			t.Errorf("%s is %q", name, got)
		}
	}
}
