package mailbox_test

import (
	"testing"
	"time"

	"hsync/agent/gate"
	"hsync/agent/internal/hosttest"
	"hsync/checks/facts"
)

func TestAGateStaysAskedUntilEveryHostHasAnswered(t *testing.T) {
	hosttest.Run(t, func(t *testing.T) {
		mac, pc := hosttest.Pair(t, hosttest.Healthy)
		box := mac.Add("box", facts.Linux, hosttest.Healthy)
		part(t, mac, pc, box)
		change := gate.Options{Source: gate.Source{Dir: hosttest.Merge(hosttest.Healthy, hosttest.NewRule).Dir(t)}}
		other := gate.Options{Source: gate.Source{Dir: hosttest.Merge(hosttest.Healthy, files{"rules/b.md": "B.\n"}).Dir(t)}}
		if report := mac.MustGate(gate.NoVerdict, change); !report.Verdicts[1].Asked || waiting(t, mac)["asked"] == "" {
			t.Fatalf("it does not stay asked: %+v", report)
		}
		exchange(t, pc)
		mac.MustGate(gate.NoVerdict, change)
		exchange(t, box)
		if report := mac.MustGate(gate.Green, change); report.Verdicts[1].Given.IsZero() || waiting(t, mac)["asked"] != "" {
			t.Errorf("the verdict passes for fresh, or the gate still waits: %+v", report)
		}
		pc.Holds(hosttest.Healthy)
		mac.MustGate(gate.NoVerdict, other)

		time.Sleep(25 * time.Hour)
		mac.MustGate(gate.NoVerdict, change)
	})
}

func TestAKeptVerdictCountsOnlyWhileItsQuestionStands(t *testing.T) {
	for name, spoil := range map[string]func(*testing.T, *machine){
		"an edit":    func(_ *testing.T, mac *machine) { mac.Write(files{"rules/new.md": "Newer.\n"}) },
		"the roster": func(t *testing.T, mac *machine) { must(t, mac.Roster.Rename(t.Context(), "pc", "desk")) },
		"the policy": func(t *testing.T, mac *machine) {
			must(t, mac.State.Policy.Accept(t.Context(), "mac", []byte("fail_on = \"low\"\n")))
		},
		"a day": func(*testing.T, *machine) { time.Sleep(25 * time.Hour) },
	} {
		t.Run(name, func(t *testing.T) {
			hosttest.Run(t, func(t *testing.T) {
				mac, pc := hosttest.Pair(t, hosttest.Healthy)
				part(t, mac, pc)
				mac.Write(hosttest.NewRule)
				mac.MustGate(gate.NoVerdict, gate.Options{})
				exchange(t, pc)
				spoil(t, mac)
				mac.MustGate(gate.NoVerdict, gate.Options{})
				exchange(t, pc)
				mac.MustGate(gate.Green, gate.Options{})
			})
		})
	}
}

func TestARedVerdictRefusesAndIsThenAskedAfresh(t *testing.T) {
	hosttest.Run(t, func(t *testing.T) {
		mac, pc := hosttest.Pair(t, hosttest.Healthy)
		part(t, mac, pc)
		mac.Write(hosttest.NotForWindows)
		mac.MustGate(gate.NoVerdict, gate.Options{})
		exchange(t, pc)
		mac.MustGate(gate.Red, gate.Options{})
		mac.MustGate(gate.NoVerdict, gate.Options{})
		mac.Write(hosttest.NewRule)
		mac.MustGate(gate.NoVerdict, gate.Options{})
		before := len(mac.Mailbox.Asked.All())
		mac.MustGate(gate.Overridden, gate.Options{Override: "the PC is gone"})
		if after := len(mac.Mailbox.Asked.All()); before != 1 || after != 0 {
			t.Errorf("%d gates of one source stay asked, and %d after an override", before, after)
		}
	})
}

func TestAHostThatWakesOnTheNetworkAnswersThere(t *testing.T) {
	hosttest.Run(t, func(t *testing.T) {
		mac, pc := hosttest.Pair(t, hosttest.Healthy)
		pc.Stopped.Store(true)
		set(t, mac, t.TempDir())
		mac.Write(hosttest.NewRule)
		mac.MustGate(gate.NoVerdict, gate.Options{})
		pc.Stopped.Store(false)
		must(t, mac.Mailbox.AskDirectly(t.Context(), pc.ID()))
		pc.Stopped.Store(true)
		mac.MustGate(gate.Green, gate.Options{})
	})
}

func TestWaitEndsWhenTheHostHasAnswered(t *testing.T) {
	for _, byLetter := range []bool{true, false} {
		hosttest.Run(t, func(t *testing.T) {
			mac, pc := hosttest.Pair(t, hosttest.Healthy)
			pc.Stopped.Store(true)
			if byLetter {
				part(t, mac, pc)
			}
			mac.Write(hosttest.NewRule)
			woke := make(chan error, 1)
			time.AfterFunc(time.Minute+time.Second/3, func() {
				var err error
				if byLetter {
					_, err = pc.Mailbox.Exchange(t.Context())
				} else {
					pc.Stopped.Store(false)
				}
				woke <- err
			})
			mac.MustGate(gate.Green, gate.Options{Wait: true})
			must(t, <-woke)
		})
	}
}

func TestAHostHearsByLetterThatAWeakerGuardWasAllowed(t *testing.T) {
	hosttest.Run(t, func(t *testing.T) {
		deny := func(rules string) files {
			return hosttest.Merge(hosttest.Healthy, files{"settings.json": `{"permissions": {"deny": [` + rules + `]}}`})
		}
		weaker := deny(`"Read(./.env)"`)
		mac, pc := hosttest.Pair(t, deny(`"Read(./.env)", "Bash(rm -rf:*)"`))
		part(t, mac, pc)
		change := gate.Options{Source: gate.Source{Dir: weaker.Dir(t)}}
		mac.MustGate(gate.Red, change)
		change.AllowWeaker = true
		mac.MustGate(gate.NoVerdict, change)
		exchange(t, pc)
		mac.MustGate(gate.Red, gate.Options{Source: change.Source}) // A forgotten flag costs no verdict.
		mac.MustGate(gate.Green, change)
		exchange(t, pc)

		mac.Write(weaker)
		pc.Write(weaker)
		pc.MustGate(gate.NoVerdict, gate.Options{})
		exchange(t, mac)
		pc.MustGate(gate.Green, gate.Options{})
	})
}
