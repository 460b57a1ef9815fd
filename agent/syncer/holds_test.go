package syncer_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"hsync/agent/gate"
	. "hsync/agent/internal/hosttest"
	"hsync/agent/internal/peer"
	"hsync/agent/internal/wire"
	"hsync/agent/syncer"
	"hsync/checks/facts"
	"hsync/internal/jsondoc"
)

const (
	harmless = "#!/bin/bash\necho done\n"
	macOnly  = "#!/bin/bash\nset -e\nosascript -e beep\n"
	runsDone = `bash "$HOME/.claude/hooks/done.sh"`
)

func stopHook(commands ...string) string { return settingsWith(nil, commands...) }

func settingsWith(keys map[string]any, commands ...string) string {
	all := map[string]any{}
	for key, value := range keys {
		all[key] = value
	}
	var handlers []any
	for _, command := range commands {
		handlers = append(handlers, map[string]any{"type": "command", "command": command})
	}
	if len(handlers) > 0 {
		all["hooks"] = map[string]any{"Stop": []any{map[string]any{"hooks": handlers}}}
	}
	return string(jsondoc.Canonical(all))
}

func wantSettings(t *testing.T, host *Machine, want string) {
	t.Helper()
	if got := string(jsondoc.Canonical(jsondoc.RootOf([]byte(host.Files()["settings.json"])).Value())); got != want {
		t.Errorf("%s has %s, want %s", host.Name, got, want)
	}
}

// trio has two Macs and a PC.
func trio(t *testing.T, harness Files) (mac, air, pc *Machine) {
	mac, pc = Pair(t, harness)
	air = mac.Add("air", facts.Darwin, harness)
	mac.MustSync()
	return mac, air, pc
}

// wantWaiting checks what a sync lists, and that every host in it remembers the same.
func wantWaiting(t *testing.T, plan *syncer.Plan, hosts []*Machine, want ...string) {
	t.Helper()
	var got []string
	for _, w := range plan.Waiting {
		got = append(got, fmt.Sprint(w.What, " ", w.Why, " ", w.Hosts))
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q\n%+v", got, want, plan.Waiting)
	}
	for _, host := range hosts {
		if stored := host.Syncer.Ledger.Waiting(); len(stored) != len(want)+len(plan.Conflicts) {
			t.Errorf("%s remembers %+v", host.Name, stored)
		}
	}
}

func countVerdicts(host *Machine) *int {
	count := new(int)
	host.OnJudge(func(ctx context.Context, honest peer.Peer, request wire.JudgeRequest) (wire.Answer, error) {
		answer, err := honest.Judge(ctx, request)
		if answer.Verdict != nil {
			*count++
		}
		return answer, err
	})
	return count
}

func TestARedHookIsHeldOnEveryHostWithItsScriptAndNothingElse(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, air, pc := trio(t, Merge(Healthy, Files{"settings.json": "{}"}))
		french := map[string]any{"language": "french"}
		mac.Write(Merge(NewRule, Files{"settings.json": settingsWith(french, runsDone, "true"), "hooks/done.sh": macOnly}))
		for _, leader := range []*Machine{mac, pc} {
			plan := leader.Sync(syncer.Options{})
			wantWaiting(t, plan, []*Machine{mac, air, pc}, "hook/done red [pc]")
			if w := plan.Waiting[0]; !strings.Contains(w.Reason, "osascript") || !strings.Contains(w.Next, "`hsync only hooks/done.sh --except pc`") {
				t.Errorf("got %+v", w)
			}
			for _, host := range []*Machine{air, pc} {
				wantSettings(t, host, settingsWith(french, "true"))
				host.Holds(Healthy, NewRule, Files{"settings.json": host.Files()["settings.json"]})
			}
		}

		// The host that has it still takes the others' settings, and it lands once it is mended.
		french["model"] = "opus"
		air.Write(Files{"settings.json": settingsWith(french, "true")})
		air.Sync(syncer.Options{})
		wantSettings(t, mac, settingsWith(french, runsDone, "true"))
		mac.Write(Files{"hooks/done.sh": harmless})
		wantWaiting(t, pc.MustSync(), []*Machine{mac, air, pc})
		wantSettings(t, pc, settingsWith(french, runsDone, "true"))
	})
}

func TestAnEditedHookIsHeldWholeAndTheOldOneStays(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, pc := SyncedPair(t, Files{"settings.json": stopHook("echo done")})
		mac.Write(Files{"settings.json": stopHook("osascript -e beep")})
		wantWaiting(t, mac.Sync(syncer.Options{}), nil, "hook/osascript red [pc]")
		wantSettings(t, pc, stopHook("echo done"))
	})
}

func TestAChangeThatIsRedOnlyWhereItWasMadeIsHeld(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, pc := SyncedPair(t, Merge(Healthy, Files{"settings.json": stopHook(runsDone), "hooks/done.sh": harmless}))
		pc.Write(Merge(NewRule, Files{"hooks/done.sh": macOnly}))
		wantWaiting(t, mac.Sync(syncer.Options{}), nil, "hooks/done.sh red [pc]")
		mac.Holds(Healthy, NewRule, Files{"settings.json": stopHook(runsDone), "hooks/done.sh": harmless})
	})
}

func TestAChangeIsNotBlamedForAFailureThatWasThere(t *testing.T) {
	Run(t, func(t *testing.T) {
		red := Files{"settings.json": stopHook(runsDone), "hooks/done.sh": macOnly}
		mac, pc := SyncedPair(t, Merge(Healthy, Nameless, red))
		edits := Files{"hooks/done.sh": macOnly + "echo beeped\n", "settings.json": settingsWith(map[string]any{"model": "opus"}, runsDone)}
		pc.Write(Merge(NewRule, edits))
		if plan := mac.MustSync(); plan.Gate.Outcome != gate.NoWorse {
			t.Errorf("got %+v", plan.Gate)
		}
		mac.Holds(Healthy, Nameless, NewRule, edits, Files{"settings.json": mac.Files()["settings.json"]})
	})
}

func TestANewHostGetsAllButWhatIsRed(t *testing.T) {
	Run(t, func(t *testing.T) {
		// Another skill's use of the word is no reason to wait.
		green := Merge(Healthy, Files{"skills/other/SKILL.md": Skill("Is no scout, and takes notes.")})
		mac := Found(t, "mac", Merge(green, Nameless, NotForWindows))
		pc := mac.Add("pc", facts.Windows, nil)
		wantWaiting(t, pc.Sync(syncer.Options{}), nil, "agent/scout red [mac pc]", "skill/notes red [pc]")
		delete(green, "skills/notes/SKILL.md")
		pc.Holds(green)
	})
}

func TestThreeRedChangesOfTwentyCostTwoGatesAndThenNone(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, pc := SyncedPair(t, Merge(Healthy, Files{"settings.json": "{}"}))
		green := Files{}
		for i := range 17 {
			green[fmt.Sprintf("skills/s%d/SKILL.md", i)] = Skill(fmt.Sprint("Does task ", i))
		}
		mac.Write(Merge(green, Nameless, NotForWindows, Files{"settings.json": stopHook("python3 -c pass")}))
		verdicts := countVerdicts(pc)
		plan := mac.Sync(syncer.Options{})
		wantWaiting(t, plan, nil, "agent/scout red [mac pc]", "hook/python3 red [pc]", "skill/notes red [pc]")
		pc.Holds(Healthy, green, Files{"settings.json": "{}"})
		mac.Write(NewRule)
		if later := mac.Sync(syncer.Options{Earlier: plan.Sifted()}); len(later.Waiting) != 3 || *verdicts != 3 {
			t.Errorf("after %d verdicts: %+v", *verdicts, later.Waiting)
		}
		pc.Holds(Healthy, green, NewRule, Files{"settings.json": "{}"})
	})
}

func TestARemovedDenyRuleHoldsOnlyItself(t *testing.T) {
	Run(t, func(t *testing.T) {
		rules := func(model string, deny ...any) string {
			return settingsWith(map[string]any{"model": model, "permissions": map[string]any{"deny": deny}})
		}
		mac, pc := SyncedPair(t, Files{"settings.json": rules("opus", "Bash(rm:*)", "Bash(dd:*)", "Bash(mkfs:*)")})
		mac.Write(Files{"settings.json": rules("haiku", "Bash(dd:*)", "Bash(mkfs:*)", "Bash(halt:*)")})
		wantWaiting(t, mac.Sync(syncer.Options{}), []*Machine{mac, pc}, "setting permissions.deny[] weaker [mac pc]")
		wantSettings(t, pc, rules("haiku", "Bash(rm:*)", "Bash(dd:*)", "Bash(mkfs:*)", "Bash(halt:*)"))
		wantWaiting(t, mac.Sync(syncer.Options{AllowWeaker: true}), []*Machine{mac, pc})
		wantSettings(t, pc, rules("haiku", "Bash(dd:*)", "Bash(mkfs:*)", "Bash(halt:*)"))
	})
}

func TestAConflictHoldsOneSetting(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, pc := SyncedPair(t, Files{"settings.json": `{"model": "sonnet"}`})
		mac.Write(Files{"settings.json": `{"model": "opus", "language": "french"}`})
		pc.Write(Files{"settings.json": `{"model": "haiku", "theme": "dark"}`})
		with := func(model string) string {
			return settingsWith(map[string]any{"model": model, "language": "french", "theme": "dark"})
		}
		for _, leader := range []*Machine{mac, pc} {
			if plan := leader.Sync(syncer.Options{}); len(plan.Conflicts) != 1 || !slices.Equal(plan.Conflicts[0].Keys, []string{"model"}) {
				t.Fatalf("got %+v", plan.Conflicts)
			}
			wantSettings(t, mac, with("opus"))
			wantSettings(t, pc, with("haiku"))
		}
	})
}

func TestHostsThatAreAwakeSyncWithoutWhatWouldBreakTheSleeper(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, air, pc := trio(t, Merge(Healthy, Files{"settings.json": "{}"}))
		pc.Asleep.Store(true)
		mac.Write(Merge(NewRule, Files{"settings.json": stopHook("python3 -c pass")}))
		plan := mac.Sync(syncer.Options{})
		wantWaiting(t, plan, []*Machine{mac, air}, "hook/python3 red [pc]")
		if plan.Applied || len(plan.Silent()) != 1 {
			t.Errorf("got %+v", plan.Hosts)
		}
		air.Holds(Healthy, NewRule, Files{"settings.json": "{}"})

		mac.Asleep.Store(true)
		pc.Asleep.Store(false)
		pc.Sync(syncer.Options{})
		pc.Holds(Healthy, NewRule, Files{"settings.json": "{}"})
	})
}

func TestASleeperJudgesForItselfWhatTheOthersHaveAgreed(t *testing.T) {
	Run(t, func(t *testing.T) {
		start := Merge(Healthy, Files{"settings.json": "{}", "hooks/done.sh": harmless})
		mac, air, pc := trio(t, start)
		pc.Asleep.Store(true)
		pc.Write(Files{"hooks/done.sh": macOnly})
		mac.Write(Merge(NewRule, Files{"settings.json": settingsWith(map[string]any{"model": "opus"}, runsDone)}))
		wantWaiting(t, mac.Sync(syncer.Options{}), nil)
		pc.Asleep.Store(false)
		wantWaiting(t, air.Sync(syncer.Options{}), nil, "hook/done red [pc]")
		wantSettings(t, pc, settingsWith(map[string]any{"model": "opus"}))
		wantSettings(t, air, settingsWith(map[string]any{"model": "opus"}, runsDone))
		if pc.Files()["rules/new.md"] == "" {
			t.Error("the rule waits for the hook")
		}
	})
}

func TestAHostThatGivesNoVerdictIsLeftOut(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, air, pc := trio(t, Healthy)
		mac.Write(NewRule)
		pc.Write(Files{"rules/pc.md": "Not judged where it was made.\n"})
		pc.OnJudge(func(context.Context, peer.Peer, wire.JudgeRequest) (wire.Answer, error) {
			return wire.Answer{}, ErrCrash
		})
		if plan := mac.Sync(syncer.Options{}); plan.Applied || len(plan.Silent()) != 1 {
			t.Errorf("got %+v", plan.Hosts)
		}
		air.Holds(Healthy, NewRule)
		pc.Holds(Healthy, Files{"rules/pc.md": "Not judged where it was made.\n"})
	})
}

func TestAGateNamesWhatWouldBreakAHostThatIsAway(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, pc := SyncedPair(t, Healthy)
		pc.MakeOptional()
		pc.Stopped.Store(true)
		mac.Write(Files{"settings.json": stopHook("python3 -c pass")})
		away := mac.MustGate(gate.Green, gate.Options{}).Verdicts[1]
		if len(away.Results) != 1 || !away.Results[0].Predicted || !strings.Contains(away.Results[0].Message, "python3") {
			t.Errorf("got %+v", away)
		}
	})
}

func TestAFileThatNothingNamesAnyMoreStopsNothing(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, pc := SyncedPair(t, Files{"CLAUDE.md": "Hi\n@docs/n.md\n", "docs/n.md": "notes\n"})
		mac.Write(Files{"CLAUDE.md": "Hi\n"})
		pc.Write(Merge(NewRule, Files{"docs/n.md": "notes\nmore\n"}))
		mac.MustSync()
		pc.MustSync()
		mac.Holds(NewRule, Files{"CLAUDE.md": "Hi\n", "docs/n.md": "notes\n"})

		// The edit is not lost: it comes with the import.
		mac.Write(Files{"CLAUDE.md": "Hi\n@docs/n.md\n"})
		mac.MustSync()
		mac.Holds(NewRule, Files{"CLAUDE.md": "Hi\n@docs/n.md\n", "docs/n.md": "notes\nmore\n"})
	})
}

func TestWhatOneDiskCannotTakeWaitsThereAlone(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("most accounts make no symbolic links")
	}
	Run(t, func(t *testing.T) {
		const lines = "1\n2\n3\n4\n5\n"
		mac, air, pc := trio(t, Files{"CLAUDE.md": lines, "rules/r.md": lines})
		mac.Remove("rules/r.md")
		Must(t, os.Symlink("../CLAUDE.md", filepath.Join(mac.State.HarnessDir, "rules/r.md")))
		edits := Merge(NewRule, Files{"CLAUDE.md": "X" + lines, "rules/r.md": lines + "Y\n"})
		pc.Write(edits)
		wantWaiting(t, pc.Sync(syncer.Options{}), nil, "rules/r.md unwritable [mac]")
		air.Holds(edits)
		if files := mac.Files(); files["rules/new.md"] == "" || files["CLAUDE.md"] != edits["CLAUDE.md"] {
			t.Errorf("the host with the link has %v", files)
		}
	})
}

func TestAHostsRefusalStandsWhileItSleeps(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, air, pc := trio(t, Merge(Healthy, Files{"settings.json": "{}", "hooks/done.sh": harmless}))
		// Only the PC itself knows what its own script does.
		Must(t, pc.Roster.SetRole(t.Context(), "pc", "receive-only"))
		pc.Write(Files{"hooks/done.sh": macOnly})
		before := air.Files()
		mac.Write(Files{"settings.json": stopHook(runsDone)})
		first := mac.Sync(syncer.Options{})
		pc.Asleep.Store(true)
		for _, leader := range []*Machine{mac, air, mac} {
			leader.Sync(syncer.Options{})
			air.Holds(before)
			if kept := air.Syncer.Ledger.Waiting(); len(kept) != len(first.Waiting) || kept[0].Why != first.Waiting[0].Reason {
				t.Fatalf("got %+v, want %+v", kept, first.Waiting)
			}
		}
	})
}

func TestAHeldChangeKeepsItsReasonWhileItsHostSleeps(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, air, pc := trio(t, Merge(Healthy, Files{"settings.json": "{}"}))
		mac.Write(Files{"settings.json": stopHook("python3 -c pass")})
		mac.Sync(syncer.Options{})
		mac.Asleep.Store(true)
		air.Write(NewRule)
		air.Sync(syncer.Options{})
		if kept := pc.Syncer.Ledger.Waiting(); len(kept) != 1 || kept[0].What != "hook/python3" {
			t.Fatalf("got %+v", kept)
		}
		mac.Write(Files{"settings.json": "{}"})
		mac.Asleep.Store(false)
		wantWaiting(t, air.Sync(syncer.Options{}), []*Machine{mac, air, pc})
	})
}

func hookOn(event, matcher, command string) map[string]any {
	return map[string]any{event: []any{map[string]any{"matcher": matcher, "hooks": []any{map[string]any{"type": "command", "command": command}}}}}
}

func TestWhatAHeldHookMayReplaceStays(t *testing.T) {
	asks := map[string]any{"ask": []any{"Bash(git push:*)"}}
	for name, edit := range map[string][2]map[string]any{
		"a hook of its event": {{"hooks": hookOn("PostToolUse", "Edit", "echo done")}, {"hooks": hookOn("PostToolUse", "Edit|Write", "python3 -c pass")}},
		"a rule that asks":    {{"permissions": asks}, {"hooks": hookOn("PreToolUse", "Bash", "python3 -c pass")}},
	} {
		t.Run(name, func(t *testing.T) {
			Run(t, func(t *testing.T) {
				mac, pc := SyncedPair(t, Files{"settings.json": settingsWith(edit[0])})
				mac.Write(Files{"settings.json": settingsWith(edit[1])})
				mac.Sync(syncer.Options{})
				wantSettings(t, pc, settingsWith(edit[0]))
			})
		})
	}
}

func TestAHeldGuardCountsOnNoHost(t *testing.T) {
	guarded := settingsWith(map[string]any{"hooks": hookOn("PreToolUse", "Bash", `python3 "$HOME/.claude/hooks/guard.py"`)})
	Run(t, func(t *testing.T) {
		mac, pc := SyncedPair(t, Merge(Healthy, Files{"settings.json": "{}"}))
		mac.Write(Merge(NewRule, Files{"settings.json": guarded, "hooks/guard.py": "import sys\nif 'rm -rf' in sys.stdin.read(): sys.exit(2)\n"}))
		wantWaiting(t, mac.Sync(syncer.Options{}), []*Machine{mac, pc}, "hook/guard red [pc]")
		if remembered, _, err := mac.Syncer.Gate.Judge.Guards().Before(""); err != nil || len(remembered.Stops) > 0 {
			t.Errorf("taking it back would be called a loss: %+v, %v", remembered, err)
		}
	})
}

func TestWhatOnlySpeaksOfAHeldFileIsNotHeld(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, pc := SyncedPair(t, Merge(Healthy, Files{"settings.json": "{}"}))
		prose := Files{"rules/bell.md": "The bell is in hooks/done.sh.\n", "rules/also.md": "See bell.md.\n"}
		mac.Write(Merge(prose, Files{
			"settings.json": stopHook(runsDone, "echo all done"), "hooks/done.sh": macOnly, "rules/run.md": "Run `~/.claude/hooks/done.sh`.\n",
		}))
		mac.Sync(syncer.Options{})
		wantSettings(t, pc, stopHook("echo all done"))
		pc.Holds(Healthy, prose, Files{"settings.json": pc.Files()["settings.json"]})
	})
}

func TestAFileThatOnlyAHeldSkillNamesIsListedWithIt(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, _ := SyncedPair(t, Healthy)
		mac.Write(Files{
			"skills/k/SKILL.md": "---\nname: k\ndescription: Use for k.\n---\nRead `~/.claude/docs/n.md`.\n", "skills/k/aux.md": "x\n", "docs/n.md": "n\n",
		})
		if plan := mac.Sync(syncer.Options{}); len(plan.Waiting) != 1 || !slices.Contains(plan.Waiting[0].Holds, "docs/n.md") {
			t.Errorf("got %+v", plan.Waiting)
		}
	})
}

func TestTakingASideShowsOnlyTheSettingsInDispute(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, pc := SyncedPair(t, Files{"settings.json": `{"model": "sonnet"}`})
		mac.Write(Files{"settings.json": settingsWith(map[string]any{"model": "opus"}, "python3 -c pass")})
		pc.Write(Files{"settings.json": `{"model": "haiku"}`})
		mac.Sync(syncer.Options{})
		resolution, err := pc.Syncer.PlanResolve(t.Context(), syncer.ResolveOptions{Take: "pc"})
		Must(t, err)
		if loses := resolution.Loses; len(loses) != 1 || len(loses[0].Keys) != 1 || loses[0].Keys[0].Key != "model" {
			t.Errorf("got %+v", loses)
		}
	})
}
