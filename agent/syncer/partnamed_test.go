package syncer_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hsync/agent/gate"
	. "hsync/agent/internal/hosttest"
	"hsync/checks/policy"
	"hsync/snapshots"
)

const diary = "skills/diary/SKILL.md"

func wantUnstored(t *testing.T, text string, hosts ...*Machine) {
	t.Helper()
	for _, host := range hosts {
		if host.State.Objects.Has(snapshots.Sum([]byte(text))) {
			t.Errorf("%s has stored %q", host.Name, text)
		}
	}
}

func TestTakingBackASyncWidensNothing(t *testing.T) {
	keeps := map[string]func(*testing.T, *Machine){
		"only": func(t *testing.T, mac *Machine) {
			mac.Write(Files{diary: Skill("Is private.")})
			place(t, mac, "skill/diary", except("pc"))
		},
		"ignore": func(_ *testing.T, mac *Machine) {
			mac.Write(Files{"hsync.toml": "[files]\nignore = ['skills/diary/']\n"})
			mac.MustGate(gate.Green, gate.Options{AcceptPolicy: true})
			mac.Write(Files{diary: Skill("Is private.")})
		},
	}
	for name, keep := range keeps {
		for _, how := range []string{"undo", "restore"} {
			t.Run(name+" "+how, func(t *testing.T) {
				Run(t, func(t *testing.T) {
					mac, air, pc := twoMacsAndAPC(t, Merge(Healthy, Files{"hsync.toml": "version = 1\n"}))
					log, err := air.History.Entries()
					Must(t, err)
					keep(t, mac)
					mac.Write(Files{"rules/new.md": "New.\n"})
					mac.MustSync()
					if how == "undo" {
						undoLast(t, pc)
					} else {
						plan, err := air.History.PlanRestoreSnapshot(log[0].ID.String(), ".")
						Must(t, err)
						Must(t, plan.Apply(t.Context()))
					}
					pc.MustSync()
					mac.MustSync()
					wantIn(t, "rules/new.md", "", "", mac, air, pc)
					wantIn(t, "hsync.toml", "diary", "mac air pc", mac, air, pc)
					wantUnstored(t, Skill("Is private."), pc)
				})
			})
		}
	}
}

func TestAnExcludedHostCannotLetItselfIn(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, air, pc := twoMacsAndAPC(t, Healthy)
		mac.Write(Files{diary: Skill("Is private.")})
		place(t, mac, "skill/diary", except("pc"))
		mac.MustSync()
		pc.Write(Files{"hsync.toml": "version = 1\n"})
		if said := fmt.Sprint(pc.MustSync().Hosts); !strings.Contains(said, "now belongs on every host") {
			t.Errorf("the sync says %s", said)
		}
		mac.MustSync()
		mac.Write(Files{"hsync.toml": "fail_on = 'medium'\n"})
		mac.MustSync()
		wantIn(t, diary, "", "mac air", mac, air, pc)

		pc.MustGate(gate.Green, gate.Options{AcceptPolicy: true})
		pc.MustSync()
		wantIn(t, diary, "", "mac air pc", mac, air, pc)
	})
}

func TestAHostThatHasAThingLiftsItsTableByHand(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, air, pc := twoMacsAndAPC(t, Healthy)
		place(t, mac, "skill/notes", except("pc"))
		mac.MustSync()
		air.Write(Files{"hsync.toml": "version = 1\n"})
		mac.MustSync()
		wantIn(t, notes, "", "mac air pc", mac, air, pc)
	})
}

func TestAHookThatUndoBringsBackStays(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, air, pc := twoMacsAndAPC(t, Merge(Healthy, hooksOn("Stop", "bash ~/.claude/hooks/ding.sh"), Files{"hooks/ding.sh": "echo\n"}))
		place(t, mac, "hook/ding", onMacs)
		mac.MustSync()
		undoLast(t, pc)
		mac.MustSync()
		wantIn(t, "settings.json", "ding.sh", "mac air pc", mac, air, pc)
		wantIn(t, "hooks/ding.sh", "", "mac air pc", mac, air, pc)
	})
}

func TestNamedFilesGoAndReturnWithWhatNamesThem(t *testing.T) {
	for holders, audience := range map[string]policy.Audience{"mac": onHosts("mac"), "mac air": except("pc")} {
		t.Run(holders, func(t *testing.T) {
			Run(t, func(t *testing.T) {
				mac, air, pc := twoMacsAndAPC(t, Merge(Healthy, Files{
					diary:           Skill("Is private.") + "Read ~/.claude/docs/own.md and ~/.claude/docs/both.md.\n",
					"rules/both.md": "Read ~/.claude/docs/both.md.\n",
					"docs/own.md":   "See ~/.claude/docs/more.md.\n", "docs/more.md": "More.\n", "docs/both.md": "Both.\n",
				}))
				if plan := place(t, air, "skill/diary", audience); !slices.Equal(plan.Paths, []string{"skills/diary/", "docs/more.md", "docs/own.md"}) {
					t.Errorf("the paths are %q", plan.Paths)
				}
				mac.MustSync()
				mac.Write(Files{"docs/more.md": "Later.\n"})
				pc.MustSync()
				wantIn(t, "docs/own.md", "", holders, mac, air, pc)
				wantIn(t, "docs/more.md", "Later.", holders, mac, air, pc)
				wantIn(t, "docs/both.md", "", "mac air pc", mac, air, pc)
				wantUnstored(t, "Later.\n", pc)

				place(t, mac, "skill/diary", everywhere)
				mac.MustSync()
				wantIn(t, "docs/more.md", "Later.", "mac air pc", mac, air, pc)
			})
		})
	}
}

func TestAFileThatNoTableHasGoesNoFurtherThanWhatNamesIt(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, air, pc := twoMacsAndAPC(t, Merge(Healthy, Files{diary: Skill("Is private.") + "Read ~/.claude/docs/old.md.\n", "docs/old.md": "Old.\n"}))
		mac.Write(Files{"hsync.toml": "[[only]]\nexcept = 'pc'\npaths = ['skills/diary/']\n"})
		mac.MustGate(gate.Green, gate.Options{AcceptPolicy: true})
		mac.MustSync()
		replaceIn(mac, diary, "old.md", "old.md and ~/.claude/docs/new.md")
		mac.Write(Files{"docs/old.md": "Edited.\n", "docs/new.md": "New.\n"})
		pc.MustSync()
		wantUnstored(t, "Edited.\n", pc)
		wantUnstored(t, "New.\n", pc)
		captured, err := mac.Amender.Workspace.Capture(mac.State.Policy.Lenient(), nil)
		if rows := fmt.Sprint(captured.LeftBehind()); err != nil || !strings.Contains(rows, "hsync only docs/new.md") {
			t.Errorf("the rows are %s, %v", rows, err)
		}

		place(t, mac, "skill/diary", except("pc"))
		mac.MustSync()
		mac.MustSync()
		wantIn(t, "docs/new.md", "", "mac air", mac, air, pc)
		wantIn(t, "docs/old.md", "", "mac air", mac, air, pc)
		wantIn(t, "docs/old.md", "Edited.", "mac air", mac, air, pc)
	})
}

func TestAServerAPluginAndAHookKeepTheirFiles(t *testing.T) {
	for _, byHand := range []bool{false, true} {
		t.Run(fmt.Sprint("by hand ", byHand), func(t *testing.T) {
			Run(t, func(t *testing.T) {
				mac, air, pc := twoMacsAndAPC(t, Healthy)
				root := filepath.ToSlash(mac.State.HarnessDir)
				own := Files{
					"servers/bank/index.js": "// bank\n", "servers/bank/package.json": `{"name": "bank"}`, "servers/bank/accounts.json": "[1]\n",
					"mkt/home/.claude-plugin/plugin.json": `{"name": "home"}`, "sounds/ding.aiff": "DING",
				}
				mac.Write(Merge(own, Files{
					"mkt/.claude-plugin/marketplace.json": `{"name": "mkt", "owner": {"name": "me"}, "plugins": [{"name": "home", "source": "./home"}, {"name": "pub", "source": "./pub"}]}`,
					"mkt/pub/.claude-plugin/plugin.json":  `{"name": "pub"}`,
					"settings.json": fmt.Sprintf(`{"enabledPlugins": {"home@mkt": false}, "extraKnownMarketplaces": {"mkt": {"source": {"source": "directory", "path": %q}}},
						"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "afplay ~/.claude/sounds/ding.aiff"}]}]}}`, root+"/mkt"),
				}))
				Must(t, os.WriteFile(mac.State.ClientState, fmt.Appendf(nil, `{"mcpServers": {"bank": {"command": "node", "args": [%q]}}}`, root+"/servers/bank/index.js"), 0o600))
				holders := "mac air"
				if byHand {
					holders = "mac"
					mac.Write(Files{"hsync.toml": "[[only]]\nos = 'macos'\ncomponents = ['mcp/bank', 'plugin/home', 'hook/afplay']\n"})
					Must(t, mac.State.Policy.Accept(t.Context(), "mac", []byte(mac.Files()["hsync.toml"])))
				} else {
					for _, what := range []string{"mcp/bank", "plugin/home@mkt", "hook/afplay"} {
						place(t, mac, what, onMacs)
					}
				}
				pc.MustSync()
				for file, text := range own {
					wantIn(t, file, "", holders, mac, air, pc)
					wantUnstored(t, text, pc)
				}
				wantIn(t, "mkt/pub/.claude-plugin/plugin.json", "", "mac air pc", mac, air, pc)
			})
		})
	}
}
