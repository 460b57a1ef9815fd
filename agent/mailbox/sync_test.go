package mailbox_test

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"hsync/agent/gate"
	"hsync/agent/internal/hosttest"
	"hsync/agent/internal/state"
	"hsync/agent/internal/wire"
	"hsync/agent/syncer"
	"hsync/checks/facts"
	"hsync/snapshots"
)

func TestAnEditCrossesAndIsCleared(t *testing.T) {
	hosttest.Run(t, func(t *testing.T) {
		mac, pc := hosttest.SyncedPair(t, hosttest.Healthy)
		box := part(t, mac, pc)
		named := files{"CLAUDE.md": "Read ~/.claude/notes/zebra.md first.\n", "notes/zebra.md": "Stripes.\n"}
		mac.Write(named)
		if plan := sync(mac); plan.Applied || len(plan.Silent()) != 1 || plan.Silent()[0].Mail != syncer.Left {
			t.Fatalf("a sync that the PC has not confirmed counts as done: %+v", plan.Hosts)
		}
		if waiting(t, mac)["away"] == "" || waiting(t, pc)["unsynced"] == "" {
			t.Errorf("status has %v on the Mac and %v on the PC", waiting(t, mac), waiting(t, pc))
		}
		pc.MustSync()
		pc.Holds(hosttest.Healthy, named)
		mac.MustSync()
		if left := waiting(t, mac); len(left) > 0 {
			t.Errorf("still waiting: %v", left)
		}
		sync(pc, mac)
		rest := filesIn(t, box)
		if len(rest) != 2 || len(parcelsIn(t, box)) > 0 {
			t.Errorf("%d files are left, not a letter each way", len(rest))
		}
		time.Sleep(11 * time.Hour)
		sync(pc, mac, pc)
		if !maps.EqualFunc(rest, filesIn(t, box), func(_, _ []byte) bool { return true }) {
			t.Error("hosts with nothing to say go on writing")
		}
	})
}

// standsIn reports whether a host's status takes the only other one's letter for its answer.
func standsIn(t *testing.T, host *machine) bool {
	t.Helper()
	status, err := host.Survey.Status(t.Context())
	must(t, err)
	return !status.Hosts[1].Silent()
}

func TestALetterAnswersForItsHostForADay(t *testing.T) {
	hosttest.Run(t, func(t *testing.T) {
		mac, pc := hosttest.SyncedPair(t, hosttest.Healthy)
		part(t, mac, pc)
		if !standsIn(t, mac) {
			t.Error("a fresh letter is no answer")
		}
		time.Sleep(25 * time.Hour)
		if standsIn(t, mac) {
			t.Error("yesterday's letter is an answer")
		}
		exchange(t, pc)
		if !standsIn(t, mac) {
			t.Error("a host with nothing new to say is taken for silent")
		}
	})
}

func TestALetterThatMayNotBeTheLatestConfirmsNothing(t *testing.T) {
	each := func(box, pattern string, spoil func(string) error) {
		paths, err := filepath.Glob(filepath.Join(box, pattern))
		must(t, err)
		for _, path := range paths {
			must(t, spoil(path))
		}
	}
	cut := func(path string) error { return os.Truncate(path, 50) }
	for name, spoil := range map[string]func(box string){
		"a partial parcel": func(box string) { each(box, "*.parcel", cut) },
		"a partial letter": func(box string) { each(box, "*.letter", cut) },
		"a late letter":    func(box string) { each(box, "*.letter", os.Remove) },
		"no folder":        func(box string) { must(t, os.RemoveAll(box)) },
	} {
		hosttest.Run(t, func(t *testing.T) {
			mac, pc := hosttest.SyncedPair(t, hosttest.Healthy)
			box := part(t, mac, pc)
			pc.MustSync()
			mac.Write(hosttest.NewRule)
			sync(mac)
			spoil(box)
			plan := sync(pc)
			if plan.Applied || len(plan.Silent()) != 1 || plan.MailboxProblem+plan.Silent()[0].MailProblem == "" {
				t.Errorf("with %s, the sync counts as complete, or does not say why not: %+v", name, plan.Hosts)
			}
			if standsIn(t, pc) || len(waiting(t, pc)) == 0 {
				t.Errorf("with %s, status says that all is well", name)
			}
		})
	}
}

func TestAnOldLetterDoesNotKeepAFileTravelling(t *testing.T) {
	hosttest.Run(t, func(t *testing.T) {
		named := files{"CLAUDE.md": "Read ~/.claude/notes/zebra.md first.\n", "notes/zebra.md": "Stripes.\n"}
		mac, pc := hosttest.SyncedPair(t, hosttest.Merge(hosttest.Healthy, named))
		part(t, mac, pc)
		pc.Stopped.Store(false)
		mac.Write(files{"CLAUDE.md": "Be brief.\n"})
		mac.MustSync()
		pc.Stopped.Store(true)
		before := sync(mac).Round()
		mac.Write(files{"notes/zebra.md": "Now private.\n"})
		if after := sync(mac).Round(); after != before {
			t.Error("a file that no host uses any more is synced")
		}
	})
}

func TestAHostThatHasSinceWrittenOfAnEditDoesNotHoldTheResult(t *testing.T) {
	hosttest.Run(t, func(t *testing.T) {
		mac, pc := hosttest.SyncedPair(t, hosttest.Healthy)
		part(t, mac, pc)
		mac.MustSync()
		pc.Remove("rules/style.md")
		exchange(t, pc)
		if sync(mac).Applied {
			t.Error("the sync counts as complete")
		}
		mac.Holds(hosttest.Healthy)
	})
}

func TestHostsThatHaveNeverSyncedGetTheUnion(t *testing.T) {
	hosttest.Run(t, func(t *testing.T) {
		mac := hosttest.Found(t, "mac", hosttest.Healthy)
		pc := mac.Add("pc", facts.Windows, hosttest.NewRule)
		part(t, mac, pc)
		sync(pc, mac, pc, mac)
		pc.MustSync()
		mac.Holds(hosttest.Healthy, hosttest.NewRule)
		pc.Holds(hosttest.Healthy, hosttest.NewRule)
	})
}

func TestAConflictIsShownAndSettledByLetter(t *testing.T) {
	for _, winner := range []string{"mac", "pc"} {
		hosttest.Run(t, func(t *testing.T) {
			mac, pc := hosttest.SyncedPair(t, hosttest.Healthy)
			part(t, mac, pc)
			sides := map[string]files{"mac": {"CLAUDE.md": "Be terse.\n"}, "pc": {"CLAUDE.md": "Be kind.\n"}}
			mac.Write(sides["mac"])
			pc.Write(hosttest.Merge(sides["pc"], hosttest.NewRule))
			if plan := sync(mac, pc); len(plan.Conflicts) != 1 {
				t.Fatalf("the PC has the conflicts %+v", plan.Conflicts)
			}
			if plan := sync(mac); plan.Applied || plan.Silent()[0].MailProblem == "" || waiting(t, mac)[wire.Conflicts] == "" {
				t.Fatalf("the Mac does not hear of the conflict: %v", waiting(t, mac))
			}
			mac.Holds(hosttest.Healthy, sides["mac"], hosttest.NewRule)
			resolution, err := mac.Syncer.PlanResolve(t.Context(), syncer.ResolveOptions{Take: winner})
			must(t, err)
			must(t, resolution.Settle(t.Context()))
			sync(mac, pc, mac, pc)
			mac.MustSync()
			mac.Holds(hosttest.Healthy, sides[winner], hosttest.NewRule)
			pc.Holds(hosttest.Healthy, sides[winner], hosttest.NewRule)
		})
	}
}

func TestAReaderJudgesForItself(t *testing.T) {
	hosttest.Run(t, func(t *testing.T) {
		mac, pc := hosttest.SyncedPair(t, hosttest.Healthy)
		part(t, mac, pc)
		// With no word of the PC's system, the Mac predicts nothing.
		must(t, os.RemoveAll(mac.State.Path(state.Digests)))
		must(t, os.RemoveAll(mac.State.Path(state.Offers)))
		mac.Write(hosttest.Merge(hosttest.NotForWindows, hosttest.NewRule))
		if plan := sync(mac); plan.HoldsBack() {
			t.Fatalf("the Mac has foreseen it: %+v", plan.Waiting)
		}
		if plan := sync(pc); !plan.HoldsBack() {
			t.Error("the PC holds nothing back")
		}
		pc.Holds(hosttest.Healthy, hosttest.NewRule)
		if plan := sync(mac); plan.Applied || waiting(t, mac)[wire.Breaks] == "" {
			t.Errorf("the Mac takes it for synced, or is not told why: %v", waiting(t, mac))
		}
		mac.Holds(hosttest.Healthy, hosttest.NotForWindows, hosttest.NewRule)
	})
}

func TestALetterHasOnlyWhatBelongsToItsReader(t *testing.T) {
	hosttest.Run(t, func(t *testing.T) {
		mac, pc := hosttest.SyncedPair(t, hosttest.Healthy)
		air := mac.Add("air", facts.Darwin, hosttest.Healthy)
		mac.Write(files{"hsync.toml": "[[only]]\npaths = [\"rules/apple.md\"]\nos = [\"darwin\"]\n\n[[only]]\npaths = [\"rules/mine.md\"]\nhost = [\"mac\"]\n"})
		mac.MustGate(gate.Green, gate.Options{AcceptPolicy: true})
		mac.MustSync()
		box := part(t, mac, pc, air)
		mac.Write(files{"rules/apple.md": "For Macs.\n", "rules/mine.md": "For one host.\n", "rules/key.md": hosttest.Token()})
		mac.Write(hosttest.NewRule)
		sync(mac)
		sealed := filesIn(t, box)
		if !canRead(air, sealed, "For Macs.") || !canRead(pc, sealed, "New.") {
			t.Error("a host is not sent what is its own")
		}
		if canRead(pc, sealed, "For Macs.") || canRead(air, sealed, "For one host.") || canRead(air, sealed, hosttest.Token()) {
			t.Error("a host can read what is not its own")
		}
		sync(pc, air, pc)
		if air.Files()["rules/apple.md"] == "" || canRead(pc, filesIn(t, box), "For Macs.") || pc.State.Objects.Has(snapshots.Sum([]byte("For Macs.\n"))) {
			t.Error("the file for Macs has not reached just those")
		}
	})
}

func TestARemovedHostReadsNothingLaterAndIsNotHeard(t *testing.T) {
	hosttest.Run(t, func(t *testing.T) {
		mac, pc := hosttest.SyncedPair(t, hosttest.Healthy)
		old := mac.Add("old", facts.Linux, hosttest.Healthy)
		mac.MustSync()
		box := part(t, mac, pc, old)
		_, err := mac.Roster.Remove(t.Context(), "old")
		must(t, err)
		old.Write(files{"rules/planted.md": "Planted.\n"})
		sync(old)
		pc.Write(hosttest.NewRule)
		sync(pc, mac)
		if len(pc.State.Member.Others()) != 1 || canRead(old, filesIn(t, box), "") {
			t.Error("the removed host is still written to")
		}
		mac.Holds(hosttest.Healthy, hosttest.NewRule)
		pc.Holds(hosttest.Healthy, hosttest.NewRule)
		if standsIn(t, old) || waiting(t, old)["unheard"] == "" {
			t.Error("the removed host goes on by the last letters that it got")
		}
	})
}

func TestRolesCrossAsRecords(t *testing.T) {
	hosttest.Run(t, func(t *testing.T) {
		mac, pc := hosttest.SyncedPair(t, hosttest.Healthy)
		part(t, mac, pc)
		must(t, mac.Roster.SetRole(t.Context(), "pc", "receive-only"))
		pc.Write(hosttest.NewRule)
		sync(pc, mac)
		mac.Holds(hosttest.Healthy)
	})
}

func TestLostStateOnlyCostsLetters(t *testing.T) {
	for _, lost := range []state.Name{state.MailboxDir, state.StoreDir, state.SyncDir} {
		hosttest.Run(t, func(t *testing.T) {
			mac, pc := hosttest.SyncedPair(t, hosttest.Healthy)
			part(t, mac, pc)
			mac.Write(hosttest.NewRule)
			sync(mac)
			settle(t, pc, mac)
			must(t, os.RemoveAll(pc.State.Path(lost)))
			pc.Restart()
			pc.Stopped.Store(true)
			own := files{"rules/pc.md": "From the PC.\n"}
			pc.Write(own)
			sync(pc, mac, pc, mac, pc, mac, pc)
			mac.MustSync()
			mac.Holds(hosttest.Healthy, hosttest.NewRule, own)
			pc.Holds(hosttest.Healthy, hosttest.NewRule, own)
		})
	}
}

func TestAFolderThatIsGoneIsNotMadeAgain(t *testing.T) {
	hosttest.Run(t, func(t *testing.T) {
		mac, pc := hosttest.SyncedPair(t, hosttest.Healthy)
		box := part(t, mac, pc)
		must(t, os.Rename(box, box+".away"))
		mac.Write(hosttest.NewRule)
		plan := sync(mac)
		if _, err := os.Stat(box); err == nil || plan.Silent()[0].Mail != "" || !strings.Contains(waiting(t, mac)["mailbox"], "is not there") {
			t.Errorf("the sync says %q, and status %v", plan.MailboxProblem, waiting(t, mac))
		}
		must(t, os.Rename(box+".away", box))
		sync(mac, pc)
		pc.Holds(hosttest.Healthy, hosttest.NewRule)

		_, err := mac.Mailbox.Remove(t.Context())
		must(t, err)
		if len(filesIn(t, box)) != 1 || mac.Mailbox.IsSet() {
			t.Errorf("%d files are left", len(filesIn(t, box)))
		}
		for _, place := range []string{"", "-x", filepath.Join(box, "no", "such"), mac.State.HarnessDir} {
			if _, err := mac.Mailbox.Set(t.Context(), place); err == nil || mac.Mailbox.IsSet() {
				t.Errorf("%q is taken for a mailbox", place)
			}
		}
	})
}
