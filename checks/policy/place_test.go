package policy

import (
	"fmt"
	"strings"
	"testing"

	"hsync/checks/facts"
	"hsync/checks/portable"
	"hsync/internal/jsondoc"
)

func TestPlaceKeepsTheRestOfTheFile(t *testing.T) {
	const (
		top   = "# Mine.\nfail_on = 'low'\n"
		table = "\n[[only]] # Macs\nos = 'mac'\n"
		end   = "\n# The rest.\n[live]\nrequire = true\n"
	)
	gone := []Placement{{List: Paths, Item: "a/**"}}
	for name, c := range map[string]struct{ before, want string }{
		"alone":      {top + table + "paths = 'a/'\n" + end, top + end},
		"first":      {top + table + "paths = ['a/', 'b'] # both\n", top + table + "paths = ['b'] # both\n"},
		"last":       {top + table + "paths = ['b', './a/**']\n", top + table + "paths = ['b']\n"},
		"on a line":  {top + table + "paths = [\n  'b', # b\n  'a/',\n]\n", top + table + "paths = [\n  'b', # b\n]\n"},
		"only path":  {top + table + "paths = [\n'a/'\n]\nkeys = 'x'\n", top + table + "keys = 'x'\n"},
		"twice":      {top + table + "paths = 'a/'\n" + table + "paths = 'a/'", top},
		"not listed": {top + table + "paths = 'a/b'\n", top + table + "paths = 'a/b'\n"},
	} {
		for form, before := range savedAs(c.before) {
			if got, err := Place([]byte(before), gone); err != nil || string(got) != savedAs(c.want)[form] {
				t.Errorf("%s, %s: got %q, %v", name, form, got, err)
			}
		}
	}
	if _, err := Place([]byte("only = [{os = 'mac', paths = 'a/'}]"), gone); err == nil || !strings.Contains(err.Error(), "cannot edit") {
		t.Errorf("an inline table gives %v", err)
	}
}

func TestWhatIsPlacedReadsBackAndIsTakenBack(t *testing.T) {
	const before = "# Mine.\n"
	for _, placed := range []Placement{
		{Paths, `a "b"/**`, Audience{Except: []string{"pc", "work"}}},
		{Components, "hook/x@Stop", Audience{Systems: []facts.OS{facts.Darwin}, Hosts: []string{"box"}, Except: []string{"air"}}},
		{Overrides, OverrideOf("pc", "env.EDITOR"), Audience{Hosts: []string{"pc"}}},
	} {
		text, err := Place([]byte(before), []Placement{placed})
		if err != nil {
			t.Fatal(err)
		}
		if got := mustParse(t, string(text)); fmt.Sprint(got.Placements()) != fmt.Sprint([]Placement{placed}) || len(Loosens(mustParse(t, ""), got)) != 1 {
			t.Errorf("got %s", text)
		}
		if back, err := Place(text, []Placement{{List: placed.List, Item: placed.Item}}); err != nil || string(back) != before {
			t.Errorf("taken back, it is %q, %v", back, err)
		}
	}
}

func TestComponentBelongs(t *testing.T) {
	rules := mustParse(t, `[[only]]
except = 'Work'
components = ['mcp/home-*', 'plugin/review', 'plugin/lint@acme', 'hook/ding@Stop']
paths = ['skills/diary/', 'commands/home/']
[[only]]
os = 'linux'
paths = 'skills/diary/'`)
	for ref, want := range map[string]bool{
		"mcp/home-db": false, "mcp/db": true, "plugin/review@acme": false, "plugin/lint": false, "plugin/lint@other": true,
		"hook/ding": false, "skill/diary": false, "skill/notes": true, "command/home:shop": false,
	} {
		if rules.ComponentBelongs(ref, "work", facts.Linux) != want || !rules.ComponentBelongs(ref, "later", facts.Linux) {
			t.Errorf("%s should belong on work: %t, and on any other host", ref, want)
		}
	}
}

func TestAnEntryFollowsItsScriptOnlyIfThatIsAllItDoes(t *testing.T) {
	rules := mustParse(t, "[[only]]\nos = 'macos'\npaths = ['hooks/mac*', 'hooks/my ding.sh']\n[[only]]\nos = 'windows'\npaths = 'hooks/win.ps1'")
	for command, want := range map[string]string{
		`"$HOME/.claude/hooks/mac.sh"`:                                   "macOS",
		`bash "{{hsync:home}}"/.claude/hooks/mac.sh >> ~/.claude/x.log`:  "macOS",
		`"${CLAUDE_CONFIG_DIR:-$HOME/.claude}/hooks/my ding.sh" --loud`:  "macOS",
		`[ -x ~/.claude/hooks/mac ] && ~/.claude/hooks/mac 2>&1 || true`: "macOS",
		`jq -r .message | python3 ~/.claude-work/hooks/mac.py`:           "macOS",
		`powershell -File "%USERPROFILE%\.claude\hooks\win.ps1"`:         "Windows",
		`~/.claude/hooks/mac.sh || pwsh ~/.claude/hooks/win.ps1`:         "macOS and Windows",
		`~/.claude/hooks/guard.sh; ~/.claude/hooks/mac.sh`:               "every host",
		`~/.claude/hooks/guard.sh ~/.claude/hooks/mac.sh`:                "every host",
		`~/.claude/hooks/mac.sh || exit 2`:                               "every host",
		`if true; then ~/.claude/hooks/mac.sh; else notify-send hi; fi`:  "every host",
		`grep -qf ~/.claude/hooks/mac.txt`:                               "every host",
		`"$CLAUDE_PROJECT_DIR"/.claude/hooks/mac.sh`:                     "every host",
		`bash ./.claude/hooks/mac.sh`:                                    "every host",
	} {
		handler := jsondoc.RootOf(jsondoc.Canonical(map[string]any{"type": "command", "command": command}))
		if got := rules.AudienceOfPiece(portable.Piece{Event: "Stop", Handler: handler}).String(); got != want {
			t.Errorf("%s belongs on %s, want %s", command, got, want)
		}
	}
}
