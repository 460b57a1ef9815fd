package syncer_test

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"hsync/agent/gate"
	. "hsync/agent/internal/hosttest"
	"hsync/agent/internal/state"
	"hsync/agent/reports"
	"hsync/agent/syncer"
	"hsync/checks/facts"
)

func TestHostsWithNoCommonAncestorGetTheUnion(t *testing.T) {
	Run(t, func(t *testing.T) {
		old := Files{"CLAUDE.md": "Old hand.\n", "rules/old.md": "Old.\n", "settings.json": `{"model": "opus"}`}
		mac := Found(t, "mac", old)
		pc := mac.Add("pc", facts.Windows, Merge(NewRule, Files{"CLAUDE.md": "Newcomer.\n", "settings.json": `{"theme": "dark"}`}))
		if plan := pc.Sync(syncer.Options{}); len(plan.Conflicts) != 1 || plan.Conflicts[0].Path != "CLAUDE.md" || !plan.Applied {
			t.Errorf("got %+v", plan)
		}
		mac.Holds(old, NewRule, Files{"settings.json": `{"model": "opus","theme": "dark"}`})
		pc.Holds(old, NewRule, Files{"CLAUDE.md": "Newcomer.\n", "settings.json": `{"theme": "dark","model": "opus"}`})
	})
}

func TestEditsOnBothHostsMerge(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, pc := SyncedPair(t, Files{"CLAUDE.md": "one\ntwo\nthree\nfour\nfive\n", "rules/Old.md": "A rule.\n", "settings.json": `{"permissions": {"allow": ["Read"]}}`})
		mac.Write(Files{"CLAUDE.md": "ONE\ntwo\nthree\nfour\nfive\n", "settings.json": `{"model": "opus", "permissions": {"allow": ["Read", "Grep"]}}`})
		pc.Write(Files{"CLAUDE.md": "one\ntwo\nthree\nfour\nFIVE\n", "settings.json": `{"permissions": {"allow": ["Read", "Glob"]}}`})
		mac.Remove("rules/Old.md")
		mac.Write(Files{"rules/old.md": "A rule.\n"})
		if plan := pc.MustSync(); !plan.Equal {
			t.Errorf("got %+v", plan)
		}
		for _, host := range []*Machine{mac, pc} {
			settings := host.Files()["settings.json"]
			if !strings.Contains(settings, "Grep") || !strings.Contains(settings, "Glob") || !strings.Contains(settings, "opus") {
				t.Errorf("%s has %s", host.Name, settings)
			}
			host.Holds(Files{"CLAUDE.md": "ONE\ntwo\nthree\nfour\nFIVE\n", "rules/old.md": "A rule.\n", "settings.json": settings})
		}
	})
}

func TestRolesSendOneWay(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, pc := SyncedPair(t, Healthy)
		macs, pcs, later := Files{"rules/mac.md": "Mac.\n"}, Files{"rules/pc.md": "PC.\n"}, Files{"rules/later.md": "Later.\n"}
		Must(t, pc.Roster.SetRole(t.Context(), "pc", "receive-only"))
		mac.Write(macs)
		pc.Write(pcs)
		mac.MustSync()
		mac.Holds(Healthy, macs)
		pc.Holds(Healthy, macs, pcs)

		Must(t, mac.Roster.SetRole(t.Context(), "pc", "send-only"))
		mac.Write(later)
		mac.MustSync()
		mac.Holds(Healthy, macs, pcs, later)
		pc.Holds(Healthy, macs, pcs)
	})
}

func wantRefusal(t *testing.T, host *Machine, want string) {
	t.Helper()
	_, err := host.Syncer.Plan(t.Context(), syncer.Options{})
	if _, refused := errors.AsType[reports.Refusal](err); !refused || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v", err)
	}
}

func TestSyncRefusesWhatSyncthingManages(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, pc := Pair(t, Healthy)
		pc.Write(Files{".stfolder/marker": ""})
		wantRefusal(t, mac, "Syncthing already copies the harness on pc")
	})
}

func TestSyncWaitsForANewOnlyToBeAccepted(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, pc := SyncedPair(t, Healthy)
		only := Files{"hsync.toml": "[[only]]\nhost = \"mac\"\npaths = [\"rules/work.md\"]\n"}
		mac.Write(Merge(only, Files{"rules/work.md": "Work.\n"}))
		if plan := mac.Sync(syncer.Options{}); len(plan.Waiting) != 1 || !strings.Contains(plan.Waiting[0].Next, "--accept-policy") {
			t.Errorf("got %+v", plan.Waiting)
		}
		pc.Holds(Healthy)
		mac.MustGate(gate.Green, gate.Options{AcceptPolicy: true})
		mac.MustSync()
		pc.Holds(Healthy, only)
	})
}

func TestADeletionElsewhereRemovesALinkAndNotWhatItLeadsTo(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, pc := Pair(t, Healthy)
		link := filepath.Join(mac.State.HarnessDir, "skills", "alias")
		_ = os.Symlink("notes", link) // Wine reports success, and makes none.
		if _, err := os.Readlink(link); err != nil && runtime.GOOS == "windows" {
			t.Skip("this system or account makes no symbolic links")
		}
		mac.MustSync()
		pc.Holds(Healthy, Files{"skills/alias/SKILL.md": Healthy["skills/notes/SKILL.md"]})
		pc.Remove("skills/alias")
		pc.MustSync()
		mac.Holds(Healthy)
	})
}

func TestASkillWaitsForItsWithheldInstructions(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, pc := SyncedPair(t, Healthy)
		deploy := Files{"skills/deploy/SKILL.md": Skill("Deploys."), "skills/deploy/steps.md": "Steps.\n"}
		mac.Write(Merge(deploy, Files{"skills/deploy/SKILL.md": Skill("Deploys.") + "Use " + Token() + ".\n"}))
		if plan := mac.Sync(syncer.Options{}); len(plan.Waiting) != 1 || !slices.Equal(plan.Waiting[0].Holds, []string{"skills/deploy/steps.md"}) {
			t.Errorf("got %+v", plan.Waiting)
		}
		pc.Holds(Healthy)
		mac.Write(deploy)
		mac.MustSync()
		pc.Holds(Healthy, deploy)
	})
}

func TestARenamedSkillStaysUntilAllOfItCanTravel(t *testing.T) {
	Run(t, func(t *testing.T) {
		old := Files{"skills/old/SKILL.md": Skill("Is old."), "skills/old/run.sh": "echo hi\n"}
		renamed := Files{"skills/new/SKILL.md": Skill("Is new."), "skills/new/run.sh": "echo hello\n"}
		mac, pc := SyncedPair(t, Merge(Healthy, old))
		mac.Remove("skills/old")
		mac.Write(Merge(renamed, Files{"skills/new/run.sh": "T=" + Token() + "\n"}))
		if plan := mac.Sync(syncer.Options{NoWorse: true}); len(plan.Waiting) != 1 || !slices.Contains(plan.Waiting[0].Holds, "skills/old/run.sh") {
			t.Errorf("got %+v", plan.Waiting)
		}
		pc.Holds(Healthy, old)
		mac.Write(renamed)
		mac.MustSync()
		pc.Holds(Healthy, renamed)
	})
}

func TestADeletionDoesNotComeBackAfterLostState(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, pc := SyncedPair(t, Merge(Healthy, Files{"rules/old.md": "Old.\n"}))
		pc.MakeOptional()
		pc.Stopped.Store(true)
		mac.Remove("rules/old.md")
		mac.MustSync()
		Must(t, errors.Join(os.RemoveAll(pc.State.Path(state.SyncDir)), os.RemoveAll(pc.State.Path(state.StoreDir))))
		pc.Restart()
		pc.Remove("rules/style.md")
		if plan := pc.Sync(syncer.Options{}); len(plan.Conflicts) != 1 || plan.Conflicts[0].Path != "rules/old.md" || !plan.Hosts[1].Baseless {
			t.Errorf("got %+v", plan)
		}
		mac.Holds(Healthy)
		pc.Holds(Healthy, Files{"rules/old.md": "Old.\n"})
		pc.Remove("rules/old.md")
		pc.MustSync()
	})
}

func TestAnAgentThatHasYetToSeeWhatACommandWroteDoesNotTakeItBack(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, pc := SyncedPair(t, Healthy)
		busy := mac.Host
		mac.Restart()
		pc.Write(NewRule)
		mac.MustSync()
		plan, err := busy.Syncer.Plan(t.Context(), syncer.Options{Watched: true})
		Must(t, err)
		Must(t, plan.Apply(t.Context()))
		pc.Holds(Healthy, NewRule)
	})
}

func TestAFileThatAHookComesToReachIsSynced(t *testing.T) {
	const settings = `{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "bash ~/.claude/hooks/start.sh"}]}]}}`
	for name, line := range map[string]string{
		"lib/b.sh":        `for f in "$HOME"/.claude/lib/*.sh; do source "$f"; done`,
		"new/o.sh":        `if [ -f ~/.claude/new/o.sh ]; then source ~/.claude/new/o.sh; fi`,
		"extra/deep/o.sh": `for f in ~/.claude/extra/deep/*.sh; do source "$f"; done`,
		"extra/o.sh":      `if [ -f ~/.claude/extra/o.sh ]; then source ~/.claude/extra/o.sh; fi`,
	} {
		t.Run(name, func(t *testing.T) {
			Run(t, func(t *testing.T) {
				files := Files{
					"settings.json": settings, "hooks/start.sh": "#!/bin/bash\n" + line + "\n", "lib/a.sh": "true\n", "extra/deep/notes.txt": "Notes.\n",
				}
				mac := Found(t, "mac", files)
				box := mac.Add("box", facts.Linux, files)
				mac.MustSync()
				mac.Write(Files{name: "true\n"})
				mac.MustSync()
				if box.Files()[name] == "" {
					t.Error("the sync passed, and the other host lacks the file")
				}
			})
		})
	}
}
