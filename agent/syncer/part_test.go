package syncer_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"hsync/agent/edit"
	"hsync/agent/gate"
	. "hsync/agent/internal/hosttest"
	"hsync/agent/syncer"
	"hsync/checks/facts"
	"hsync/checks/policy"
	"hsync/internal/jsondoc"
)

var (
	onMacs     = policy.Audience{Systems: []facts.OS{facts.Darwin}}
	everywhere = policy.Audience{}
)

func onHosts(names ...string) policy.Audience { return policy.Audience{Hosts: names} }
func except(names ...string) policy.Audience  { return policy.Audience{Except: names} }

// twoMacsAndAPC have synced a harness.
func twoMacsAndAPC(t *testing.T, harness Files) (mac, air, pc *Machine) {
	mac = Found(t, "mac", harness)
	air, pc = mac.Add("air", facts.Darwin, nil), mac.Add("pc", facts.Windows, nil)
	mac.MustSync()
	return mac, air, pc
}

func place(t *testing.T, on *Machine, what string, audience policy.Audience) edit.OnlyPlan {
	t.Helper()
	plan, err := on.Amender.PlanOnly(t.Context(), what, audience)
	Must(t, err)
	Must(t, plan.Apply(t.Context()))
	return plan
}

func overrideModel(t *testing.T, on *Machine, remove bool) {
	t.Helper()
	plan, err := on.Amender.PlanOverride("model", remove)
	Must(t, err)
	Must(t, plan.Apply(t.Context()))
}

func undoLast(t *testing.T, on *Machine) {
	t.Helper()
	plan, err := on.History.PlanUndo("")
	Must(t, err)
	Must(t, plan.Apply(t.Context()))
}

// hooksOn gives settings with a group for each command.
func hooksOn(event string, commands ...string) Files {
	var groups []string
	for _, command := range commands {
		groups = append(groups, fmt.Sprintf(`{"hooks": [{"type": "command", "command": %q}]}`, command))
	}
	return Files{"settings.json": fmt.Sprintf(`{"hooks": {%q: [%s]}}`, event, strings.Join(groups, ", "))}
}

// wantIn ends the test unless a file has a text on just the hosts named.
func wantIn(t *testing.T, file, text, want string, hosts ...*Machine) {
	t.Helper()
	var got []string
	for _, host := range hosts {
		if content, has := host.Files()[file]; has && strings.Contains(content, text) {
			got = append(got, host.Name)
		}
	}
	if strings.Join(got, " ") != want {
		t.Fatalf("%s has %q on %q, want %q", file, text, got, want)
	}
}

func wantRest(t *testing.T, hosts ...*Machine) {
	t.Helper()
	for _, host := range hosts {
		if plan := host.MustSync(); plan.Writes() {
			t.Fatalf("a sync on %s is not at rest: %+v", host.Name, plan.Hosts)
		}
	}
}

func staysOn(plan *syncer.Plan, host string) string {
	at := slices.IndexFunc(plan.Hosts, func(sync syncer.HostSync) bool { return sync.Host == host })
	return fmt.Sprint(plan.Hosts[at].Stays)
}

func replaceIn(on *Machine, file, old, next string) {
	on.Write(Files{file: strings.Replace(on.Files()[file], old, next, 1)})
}

const notes = "skills/notes/SKILL.md"

func TestAHookOfOneSystemTravelsBetweenItsHosts(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, air, pc := twoMacsAndAPC(t, Merge(Healthy, hooksOn("Stop", "echo all"), Files{"hsync.toml": "[[only]]\nos = 'macos'\npaths = ['hooks/ding.sh']\n"}))
		mac.Write(Merge(hooksOn("Stop", "bash ~/.claude/hooks/ding.sh", "echo all"), Files{"hooks/ding.sh": "afplay /System/Library/Sounds/Glass.aiff\n"}))
		pc.MustSync()
		wantIn(t, "settings.json", "ding.sh", "mac air", mac, air, pc)
		wantRest(t, mac, air, pc)
		mac.MustGate(gate.Green, gate.Options{})
		pc.MustGate(gate.Green, gate.Options{})

		replaceIn(pc, "settings.json", "echo all", "echo everyone")
		replaceIn(air, "settings.json", "ding.sh", "ding.sh loud")
		pc.MustSync()
		wantIn(t, "settings.json", "ding.sh loud", "mac air", mac, air, pc)
		wantIn(t, "settings.json", "echo everyone", "mac air pc", mac, air, pc)

		mini := mac.Add("mini", facts.Darwin, nil)
		pc.MustSync()
		wantIn(t, "settings.json", "ding.sh", "mac air mini", mac, air, pc, mini)
		air.Write(hooksOn("Stop", "echo everyone"))
		air.MustSync()
		wantIn(t, "settings.json", "ding.sh", "", mac, air, pc, mini)
		wantRest(t, pc)
	})
}

func TestAHookGoesAndReturnsWithItsScripts(t *testing.T) {
	for name, audience := range map[string]policy.Audience{"system": onMacs, "one host": onHosts("mac"), "except": except("pc")} {
		t.Run(name, func(t *testing.T) {
			Run(t, func(t *testing.T) {
				mac, air, pc := twoMacsAndAPC(t, Merge(Healthy, hooksOn("Stop", "bash ~/.claude/hooks/ding.sh", "bash ~/.claude/hooks/log.sh"), Files{
					"hooks/ding.sh": ". ~/.claude/hooks/lib.sh\nbash ~/.claude/bin/play.sh\n", "hooks/ding.ps1": "exit 0\n", "bin/play.sh": "echo\n",
					"hooks/log.sh": ". ~/.claude/hooks/lib.sh\n", "hooks/lib.sh": "x=1\n",
				}))
				holders := map[bool]string{true: "mac", false: "mac air"}[audience.IsOneHost()]
				if plan := place(t, pc, "hook/ding", audience); !slices.Equal(plan.Shared, []string{"hooks/lib.sh"}) {
					t.Errorf("shared are %q", plan.Shared)
				}
				pc.MustSync()
				for _, file := range []string{"hooks/ding.sh", "hooks/ding.ps1", "bin/play.sh"} {
					wantIn(t, file, "", holders, mac, air, pc)
				}
				wantIn(t, "settings.json", "ding", holders, mac, air, pc)
				wantIn(t, "hooks/lib.sh", "", "mac air pc", mac, air, pc)
				wantRest(t, mac, pc)

				replaceIn(mac, "settings.json", "ding.sh", "ding.sh twice")
				mac.MustSync()
				place(t, pc, "hook/ding", everywhere)
				pc.MustSync()
				for _, file := range []string{"hooks/ding.sh", "hooks/ding.ps1", "bin/play.sh"} {
					wantIn(t, file, "", "mac air pc", mac, air, pc)
				}
				wantIn(t, "settings.json", "ding.sh twice", "mac air pc", mac, air, pc)
				wantIn(t, "settings.json", `ding.sh"`, "", mac, air, pc)
				wantIn(t, "hsync.toml", "only", "", mac, air, pc)
				wantRest(t, air)
			})
		})
	}
}

func TestAGuardThatIsGivenAwayIsNeitherDamageNorWeaker(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, air, pc := twoMacsAndAPC(t, Merge(Healthy, hooksOn("PreToolUse", "grep -q secret && exit 2; exit 0")))
		place(t, mac, "hook/grep", onHosts("mac"))
		mac.MustSync()
		wantIn(t, "settings.json", "grep", "mac", mac, air, pc)

		replaceIn(mac, "settings.json", "secret", "zebra")
		mac.Sync(syncer.Options{AllowWeaker: true})
		offer, err := mac.Syncer.Ledger.Offer(t.Context(), mac.State.Policy.Lenient(), "mac", false)
		Must(t, err)
		tree, err := mac.State.Objects.ReadTree(offer.Tree)
		Must(t, err)
		if sent, _ := mac.State.Objects.Get(tree.Get("settings.json").ID); string(sent) != "{}\n" {
			t.Errorf("the Mac offers %s", sent)
		}
		pc.Write(Files{"settings.json": `{"model": "opus"}`})
		pc.MustSync()
		wantIn(t, "settings.json", "zebra", "mac", mac, air, pc)
		wantIn(t, "settings.json", "opus", "mac air pc", mac, air, pc)

		mac.Write(Files{"settings.json": `{"model": "opus"}`})
		mac.MustGate(gate.Red, gate.Options{})
	})
}

func TestOneOfTwoInlineHooksIsPlacedAlone(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, air, pc := twoMacsAndAPC(t, Merge(Healthy, hooksOn("Stop", "echo one", "echo two")))
		place(t, mac, "hook/echo-two", onMacs)
		mac.MustSync()
		wantIn(t, "settings.json", "echo one", "mac air pc", mac, air, pc)
		wantIn(t, "settings.json", "echo two", "mac air", mac, air, pc)
		undoLast(t, pc)
		pc.MustSync()
		wantIn(t, "settings.json", "echo two", "mac air pc", mac, air, pc)
	})
}

func TestAWithdrawalIsUndoneAndDeletesNothingElsewhere(t *testing.T) {
	Run(t, func(t *testing.T) {
		harness := Files{"CLAUDE.md": "Be brief.\n"}
		for i := range 12 {
			harness[fmt.Sprintf("skills/home-%d/SKILL.md", i)] = Skill("Is private.")
		}
		mac, air, pc := twoMacsAndAPC(t, harness)
		place(t, mac, "skill/home-*", except("pc"))
		mac.MustSync()
		policyFile := Files{"hsync.toml": "[[only]]\nexcept = \"pc\"\npaths = [\"skills/home-*/\"]\n"}
		pc.Holds(Files{"CLAUDE.md": "Be brief.\n"}, policyFile)
		later := mac.Add("later", facts.Linux, nil)
		pc.MustSync()
		for _, host := range []*Machine{mac, air, later} {
			host.Holds(harness, policyFile)
		}

		overrideModel(t, air, false) // Every host purges again.
		undoLast(t, air)
		undoLast(t, pc)
		pc.Holds(harness, policyFile)
		if stays := staysOn(pc.MustSync(), "pc"); !strings.Contains(stays, "an undo has brought it back") {
			t.Errorf("the sync says %s", stays)
		}
		for _, host := range []*Machine{mac, air, pc, later} {
			host.Holds(harness, policyFile)
		}
	})
}

func TestWhatOnlyOneHostHasIsNotWithdrawn(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, air, pc := twoMacsAndAPC(t, Merge(Healthy, hooksOn("Stop", "bash ~/.claude/hooks/ding.sh"), Files{"hooks/ding.sh": "echo\n", "skills/notes/more.md": "More.\n"}))
		pc.Write(Merge(hooksOn("Stop", "bash ~/.claude/hooks/ding.sh mine"), Files{"skills/notes/more.md": "Mine.\n"}))
		if plan := place(t, pc, "skill/notes", onMacs); len(plan.Warnings) != 1 {
			t.Errorf("the warnings are %q", plan.Warnings)
		}
		place(t, mac, "hook/ding", onMacs)
		if stays := staysOn(mac.MustSync(), "pc"); !strings.Contains(stays, "skill/notes") || !strings.Contains(stays, "hook/ding") {
			t.Errorf("the sync says %s", stays)
		}
		wantIn(t, notes, "", "mac air pc", mac, air, pc)
		wantIn(t, "hooks/ding.sh", "", "mac air pc", mac, air, pc)
		wantIn(t, "settings.json", "mine", "pc", mac, air, pc)
		wantRest(t, pc)

		place(t, mac, "skill/notes", everywhere)
		mac.MustSync()
		wantIn(t, "skills/notes/more.md", "Mine.", "mac air pc", mac, air, pc)
	})
}

func TestNothingIsWithdrawnUntilAHostHasItWhereItBelongs(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, air, pc := twoMacsAndAPC(t, Merge(Healthy, hooksOn("Stop", "echo hi")))
		mac.Write(Files{"hsync.toml": "[[only]]\nhost = 'mca'\ncomponents = ['hook/echo']\npaths = ['rules/']\n"})
		mac.MustGate(gate.Green, gate.Options{AcceptPolicy: true})
		if stays := staysOn(mac.MustSync(), "pc"); !strings.Contains(stays, "rules/style.md") || !strings.Contains(stays, "hook/echo") {
			t.Errorf("the sync says %s", stays)
		}
		wantIn(t, "rules/style.md", "", "mac air pc", mac, air, pc)
		wantIn(t, "settings.json", "echo hi", "mac air pc", mac, air, pc)

		air.MakeOptional()
		air.Stopped.Store(true)
		replaceIn(pc, notes, "Do it.", "Do it well.")
		pc.MustSync()
		place(t, mac, "skill/notes", onHosts("air"))
		air.Restart()
		mac.MustSync()
		wantIn(t, notes, "well", "mac pc", mac, air, pc)
	})
}

func TestASleeperGivesUpItsPartOnWaking(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, air, pc := twoMacsAndAPC(t, Merge(Healthy, hooksOn("Stop", "echo hi")))
		pc.MakeOptional()
		pc.Stopped.Store(true)
		place(t, mac, "skill/notes", onHosts("mac"))
		place(t, mac, "hook/echo", onHosts("mac"))
		mac.Sync(syncer.Options{})
		replaceIn(mac, notes, "Do it.", "Do it well.")
		pc.Restart()
		pc.MustSync()
		wantIn(t, notes, "", "mac", mac, air, pc)
		wantIn(t, "settings.json", "echo hi", "mac", mac, air, pc)
	})
}

func TestPatternsServersAndPluginsAreRecorded(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, air, pc := twoMacsAndAPC(t, Merge(Healthy, Files{
			"commands/home/shop.md": "Shop.\n", "commands/ship.md": "Ship.\n", "settings.json": `{"enabledPlugins": {"review@acme": false}}`,
			".claude.json": `{"mcpServers": {"diary": {"type": "http", "url": "https://diary.invalid/mcp"}}}`,
		}))
		for _, what := range []string{"command/home:*", "skill/n[a-o]tes", "mcp/diary", "plugin/review"} {
			if plan := place(t, mac, what, except("pc")); !slices.Equal(plan.Leaves, []string{"pc"}) {
				t.Errorf("%s leaves %q", what, plan.Leaves)
			}
		}
		mac.Write(Files{"commands/home/later/cook.md": "Cook.\n"})
		mac.MustSync()
		for _, file := range []string{notes, "commands/home/shop.md", "commands/home/later/cook.md"} {
			wantIn(t, file, "", "mac air", mac, air, pc)
		}
		wantIn(t, "commands/ship.md", "", "mac air pc", mac, air, pc)
		wantIn(t, "settings.json", "review@acme", "mac air", mac, air, pc)
		if rules := pc.State.Policy.Lenient(); rules.ComponentBelongs("mcp/diary", "pc", facts.Windows) {
			t.Errorf("got %+v", rules.Placements())
		}

		place(t, pc, "*/*", everywhere)
		pc.MustSync()
		wantIn(t, notes, "", "mac air pc", mac, air, pc)
		wantIn(t, "settings.json", "review@acme", "mac air pc", mac, air, pc)
	})
}

func TestAFolderIsJudgedWhereEachOfItsHooksBelongs(t *testing.T) {
	Run(t, func(t *testing.T) {
		policyFile := Files{"hsync.toml": "[[only]]\nhost = 'mac'\ncomponents = 'hook/own'\n[[only]]\nos = 'macos'\ncomponents = 'hook/gone'\n"}
		mac, _, pc := twoMacsAndAPC(t, Merge(Healthy, policyFile))
		for proposer, c := range map[*Machine]struct{ hook, red string }{mac: {"own", "mac"}, pc: {"gone", "air mac"}} {
			folder := Merge(Healthy, policyFile, hooksOn("Stop", "bash ~/.claude/hooks/"+c.hook+".sh")).Dir(t)
			var red []string
			for _, verdict := range proposer.MustGate(gate.Red, gate.Options{Source: gate.Source{Dir: folder}}).Verdicts {
				if verdict.Status == "red" {
					red = append(red, verdict.Host)
				}
			}
			if slices.Sort(red); strings.Join(red, " ") != c.red {
				t.Errorf("hook/%s is red on %q", c.hook, red)
			}
		}
	})
}

func TestOnlyRefusesWhatWouldNotComeTrue(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, _, _ := twoMacsAndAPC(t, Merge(Healthy, Files{"hsync.toml": "[[only]]\nhost = 'mac'\npaths = ['skills/']\n"}))
		for _, c := range []struct {
			what     string
			audience policy.Audience
			want     string
		}{
			{"rule/style", except("pcc"), "did you mean pc?"},
			{"rule/styl", onMacs, "did you mean rule/style?"},
			{"rules/gone.md", onMacs, "no host is known to have"},
			{"*.json", onMacs, "every host needs settings.json"},
			{"../x", onMacs, "stay inside"},
			{"skill/notes", everywhere, "skills/ in hsync.toml covers it too"},
			{"skills", onHosts("air"), "must reach air first"},
		} {
			if _, err := mac.Amender.PlanOnly(t.Context(), c.what, c.audience); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("%s: got %v, want %q", c.what, err, c.want)
			}
		}
	})
}

func wantModels(t *testing.T, want string, hosts ...*Machine) {
	t.Helper()
	var got []string
	for _, host := range hosts {
		got = append(got, jsondoc.RootOf([]byte(host.Files()["settings.json"])).Get("model").Text())
	}
	if strings.Join(got, " ") != want {
		t.Fatalf("the models are %q, want %q", got, want)
	}
}

func TestAnOverrideNeverPushesItsValue(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, air, pc := twoMacsAndAPC(t, Merge(Healthy, Files{"settings.json": `{"model": "sonnet", "language": "french"}`}))
		replaceIn(pc, "settings.json", "sonnet", "haiku")
		overrideModel(t, pc, false)
		overrideModel(t, pc, true)
		mac.MustSync()
		wantModels(t, "sonnet sonnet sonnet", mac, air, pc)

		replaceIn(pc, "settings.json", "sonnet", "haiku")
		overrideModel(t, pc, false)
		replaceIn(pc, "settings.json", "french", "german")
		replaceIn(air, "settings.json", "sonnet", "opus")
		pc.MustSync()
		wantModels(t, "opus opus haiku", mac, air, pc)
		wantIn(t, "settings.json", "german", "mac air pc", mac, air, pc)
		wantRest(t, mac, pc)

		overrideModel(t, pc, true)
		replaceIn(mac, "settings.json", "opus", "sonnet")
		air.MustSync()
		wantModels(t, "sonnet sonnet sonnet", mac, air, pc)
		wantRest(t, pc)
	})
}

func TestCommandsOnHostsThatAreApartBothHold(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, air, pc := twoMacsAndAPC(t, Merge(Healthy, Files{"settings.json": `{"model": "sonnet"}`, "hsync.toml": "# Mine.\n"}))
		for _, host := range []*Machine{mac, air, pc} {
			host.Stopped.Store(true)
		}
		place(t, mac, "skill/notes", except("air"))
		overrideModel(t, pc, false)
		replaceIn(pc, "settings.json", "sonnet", "haiku")
		for _, host := range []*Machine{mac, air, pc} {
			host.Restart()
		}
		air.MustSync()
		wantModels(t, "sonnet sonnet haiku", mac, air, pc)
		wantIn(t, notes, "", "mac pc", mac, air, pc)
		wantIn(t, "hsync.toml", "[[override]]", "mac air pc", mac, air, pc)
		wantIn(t, "hsync.toml", "[[only]]", "mac air pc", mac, air, pc)
	})
}

func TestOnlyALooseningNeedsAccepting(t *testing.T) {
	Run(t, func(t *testing.T) {
		const draft = "skills/draft/SKILL.md"
		mac, air, pc := twoMacsAndAPC(t, Merge(Healthy, Files{"hsync.toml": "[files]\nignore = ['skills/draft/']\n", draft: Skill("Is a draft.")}))
		mac.Remove("hsync.toml")
		mac.Sync(syncer.Options{})
		mac.Write(Files{"hsync.toml": "fail_on = 'critical'\n"})
		plan := air.MustSync()
		wantIn(t, draft, "", "mac", mac, air, pc)
		if said := fmt.Sprint(plan.Hosts); !strings.Contains(said, "fail_on rises") || !strings.Contains(said, "no longer ignored") {
			t.Errorf("the sync says %s", said)
		}

		mac.Write(Files{"hsync.toml": "fail_on = 'medium'\n"})
		pc.MustSync()
		wantIn(t, draft, "", "mac air pc", mac, air, pc)
		if _, rules, err := air.State.Policy.InForce(); err != nil || rules.FailOn != "medium" {
			t.Errorf("in force is %+v, %v", rules, err)
		}
	})
}

func TestAFileThatNeverHadATableDoesNotTakeItBack(t *testing.T) {
	Run(t, func(t *testing.T) {
		const shared = "# One.\n# Two.\n# Three.\n"
		mac, air, pc := twoMacsAndAPC(t, Merge(Healthy, Files{"hsync.toml": shared}))
		air.Write(Files{"hsync.toml": "fail_on = 'medium'\n" + shared})
		place(t, mac, "skill/notes", except("pc"))
		air.MustSync()
		wantIn(t, notes, "", "mac air", mac, air, pc)
		if _, rules, err := pc.State.Policy.InForce(); err != nil || rules.FailOn != "medium" {
			t.Errorf("in force is %+v, %v", rules, err)
		}

		mac.Add("new", facts.Linux, Files{"hsync.toml": "fail_on = 'low'\n"}).Sync(syncer.Options{})
		wantIn(t, notes, "", "mac air", mac, air, pc)
	})
}

func TestTheCommandThatARefusalOffersLetsAHookPastASleeper(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, air, pc := twoMacsAndAPC(t, Merge(Healthy, Files{"settings.json": "{}"}))
		pc.Stopped.Store(true)
		mac.Write(hooksOn("Stop", "osascript -e beep"))
		if plan := mac.Sync(syncer.Options{}); len(plan.Waiting) != 1 || !strings.Contains(plan.Waiting[0].Next, "hsync only hook/osascript") {
			t.Fatalf("got %+v", plan.Waiting)
		}
		place(t, mac, "hook/osascript", onMacs)
		mac.Sync(syncer.Options{})
		wantIn(t, "settings.json", "osascript", "mac air", mac, air, pc)
		pc.Restart()
		pc.MustSync()
		wantIn(t, "settings.json", "osascript", "mac air", mac, air, pc)
		wantRest(t, pc)
	})
}

func TestAWithdrawalThatBreaksAHostHoldsOnlyItself(t *testing.T) {
	Run(t, func(t *testing.T) {
		harness := Merge(Healthy, hooksOn("Stop", "python3 ~/.claude/hooks/log.py"), Files{
			"CLAUDE.md": "@rules/style.md\n", "hooks/log.py": "from lib.words import greeting\n", "hooks/lib/words.py": "greeting = 1\n", "hooks/lib/__init__.py": "",
		})
		mac := Found(t, "mac", harness)
		box, nas := mac.Add("box", facts.Linux, harness), mac.Add("nas", facts.Linux, harness)
		mac.Sync(syncer.Options{NoWorse: true})
		place(t, mac, "hooks/lib/words.py", except("box"))
		place(t, mac, "rule/style", except("nas"))
		mac.Write(NewRule)
		plan := mac.MustSync()
		if onBox, onNAS := staysOn(plan, "box"), staysOn(plan, "nas"); !strings.Contains(onBox, "would break") || !strings.Contains(onNAS, "imports it") {
			t.Errorf("the sync says %s and %s", onBox, onNAS)
		}
		for _, file := range []string{"hooks/lib/words.py", "rules/style.md", "rules/new.md"} {
			wantIn(t, file, "", "mac box nas", mac, box, nas)
		}
	})
}

func TestAHandWrittenTableWaitsToBeAccepted(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, air, pc := twoMacsAndAPC(t, Merge(Healthy, hooksOn("Stop", "echo hi")))
		mac.Write(Files{"hsync.toml": "[[only]]\nhost = 'mac'\ncomponents = 'hook/echo'\n"})
		replaceIn(mac, "settings.json", "hi", "zebra")
		if plan := air.Sync(syncer.Options{}); !plan.HoldsBack() {
			t.Errorf("got %+v", plan)
		}
		wantIn(t, "settings.json", "echo hi", "air pc", mac, air, pc)
		mac.MustGate(gate.Green, gate.Options{AcceptPolicy: true})
		air.MustSync()
		wantIn(t, "settings.json", "echo", "mac", mac, air, pc)
	})
}

func TestWhatAHostSyncedAloneIsNotWithdrawnOnceItsBranchHasLost(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, air, pc := twoMacsAndAPC(t, Healthy)
		sleep := func(macs bool) {
			mac.Stopped.Store(macs)
			air.Stopped.Store(macs)
			pc.Stopped.Store(!macs)
		}
		sleep(true)
		pc.Write(Files{"rules/solo.md": "Solo.\n"})
		pc.Sync(syncer.Options{})
		sleep(false)
		mac.Write(NewRule)
		mac.Sync(syncer.Options{})
		place(t, mac, "rules/so*", except("pc"))
		mac.Sync(syncer.Options{})
		pc.Stopped.Store(false)
		for range 2 {
			mac.Sync(syncer.Options{})
			wantIn(t, "rules/solo.md", "Solo", "pc", mac, air, pc)
		}
	})
}
