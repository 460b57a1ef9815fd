package gate_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"hsync/agent/gate"
	. "hsync/agent/internal/hosttest"
	"hsync/agent/internal/judge"
	"hsync/agent/internal/peer"
	"hsync/agent/internal/state"
	"hsync/agent/internal/wire"
	"hsync/agent/reports"
	"hsync/checks/facts"
)

var plain gate.Options

func folder(t *testing.T, layers ...Files) gate.Options {
	return gate.Options{Source: gate.Source{Dir: Merge(layers...).Dir(t)}}
}

func noWorse(options gate.Options) gate.Options {
	options.NoWorse = true
	return options
}

func verdictOf(t *testing.T, report gate.Report, host string) gate.Verdict {
	t.Helper()
	at := slices.IndexFunc(report.Verdicts, func(v gate.Verdict) bool { return v.Host == host })
	if at < 0 {
		t.Fatalf("no verdict of %s in %+v", host, report)
	}
	return report.Verdicts[at]
}

// timed gives how long work takes on the bubble's clock.
func timed(work func()) time.Duration {
	start := time.Now()
	work()
	return time.Since(start)
}

func TestOneRedHostIsARedGate(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, pc := Pair(t, Healthy)
		mac.MustGate(gate.Green, plain)
		mac.Write(NotForWindows)
		report := mac.MustGate(gate.Red, plain)
		if here, there := report.Verdicts[0], report.Verdicts[1]; here.Host != "mac" || here.Status != "green" || there.Status != "red" {
			t.Errorf("got %+v", report)
		}
		mac.MustGate(gate.Green, gate.Options{AsIs: true})
		pc.Holds(Healthy)
	})
}

func TestASilentHostIsWaitedForUntilTheTimeout(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, pc := Pair(t, Healthy)
		pc.Asleep.Store(true)
		for timeout, want := range map[time.Duration]time.Duration{0: gate.DefaultTimeout, time.Hour: time.Hour} {
			var report gate.Report
			took := timed(func() { report = mac.MustGate(gate.NoVerdict, gate.Options{Timeout: timeout}) })
			if there := verdictOf(t, report, "pc"); took != want || there.Status != "missing" || there.Cause != reports.TimedOut {
				t.Errorf("after %v: %+v", took, there)
			}
		}
		mac.MustGate(gate.Red, folder(t, Healthy, Nameless))
		pc.Asleep.Store(false)
		pc.MakeOptional()
		pc.Asleep.Store(true)
		mac.MustGate(gate.Green, plain)
	})
}

func TestASlowHostCountsIfItIsInTime(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, pc := Pair(t, Healthy)
		pc.Delay = gate.DefaultTimeout - time.Second
		mac.MustGate(gate.Green, plain)
		pc.Delay = gate.DefaultTimeout + time.Second
		mac.MustGate(gate.NoVerdict, plain)
	})
}

func TestAnOptionalHostThatAnswersCanRefuse(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, pc := Pair(t, Healthy)
		pc.MakeOptional()
		pc.Write(Nameless)
		mac.MustGate(gate.Red, gate.Options{AsIs: true})
	})
}

func TestAnOverrideWaitsBrieflyAndIsNeverGreen(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, pc := Pair(t, Healthy)
		pc.Asleep.Store(true)
		hurry := gate.Options{Override: "demo in five minutes", Timeout: time.Hour}
		if took := timed(func() { mac.MustGate(gate.Overridden, hurry) }); took > 10*time.Second {
			t.Errorf("it waited %v", took)
		}
		mac.Write(Files{"hsync.toml": "fail_on = "})
		if report := mac.MustGate(gate.Overridden, hurry); report.Problem == "" {
			t.Errorf("got %+v", report)
		}
		if log := mac.Gate.LastGates(5); len(log) != 2 || log[0].Override != hurry.Override || log[1].Hosts["pc"] != "missing" {
			t.Errorf("the log has %+v", log)
		}
	})
}

func TestAStoreOfAnotherFormatStopsAGateButNoOverride(t *testing.T) {
	for format, want := range map[string]string{"hsync store 99\n": "upgrade hsync", "?": "delete"} {
		Run(t, func(t *testing.T) {
			mac := Found(t, "mac", Healthy)
			Must(t, os.WriteFile(mac.State.Path(state.StoreDir, "format"), []byte(format), 0o600))
			before := FolderAt(t, mac.State.Path(state.StoreDir))
			mac.Restart()
			mac.Write(NewRule)
			if _, err := mac.Gate.Run(t.Context(), plain); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v", err)
			}
			mac.MustGate(gate.Overridden, gate.Options{Override: "in a hurry"})
			if after := FolderAt(t, mac.State.Path(state.StoreDir)); !reflect.DeepEqual(before, after) {
				t.Error("the store was written to")
			}
		})
	}
}

func TestNoWorseExcusesOnlyWhatWasThere(t *testing.T) {
	Run(t, func(t *testing.T) {
		broken, second := Merge(Healthy, Nameless), Files{"agents/second.md": Nameless["agents/scout.md"]}
		mac, pc := Pair(t, broken)
		mac.MustGate(gate.Red, folder(t, broken, NewRule))
		mac.MustGate(gate.NoWorse, noWorse(folder(t, broken, NewRule)))
		mac.MustGate(gate.Red, noWorse(folder(t, broken, second)))
		mac.Write(NewRule)
		mac.MustGate(gate.NoWorse, noWorse(plain))

		pc.Stopped.Store(true)
		mac.MustGate(gate.NoVerdict, noWorse(plain))
		pc.Stopped.Store(false)

		// Once mended, a failure is new when it comes back.
		for _, host := range []*Machine{mac, pc} {
			host.Remove("agents")
		}
		mac.MustGate(gate.Green, plain)
		mac.Write(Nameless)
		mac.MustGate(gate.Red, noWorse(plain))
	})
}

func TestNoWorseSeesAFailureThatACopierHasAlreadySpread(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, pc := Pair(t, Healthy)
		mac.Write(Nameless)
		pc.Write(Nameless)
		mac.MustGate(gate.Red, noWorse(plain))
		mac.MustGate(gate.Red, noWorse(gate.Options{AsIs: true}))
	})
}

func TestAFileThatCannotTravelGetsNoVerdict(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, pc := Pair(t, Healthy)
		leaky := Files{"skills/notes/run.sh": "export GITHUB_TOKEN=" + Token() + "\n"}
		mac.Write(leaky)
		there := func() gate.Verdict {
			report, err := mac.Gate.Run(t.Context(), plain)
			Must(t, err)
			return verdictOf(t, report, "pc")
		}
		if got := there(); got.Status != "missing" || !strings.Contains(got.Reason, "skills/notes/run.sh") || got.Cause != "" {
			t.Errorf("got %+v", got)
		}
		mac.MustGate(gate.Overridden, gate.Options{Override: "in a hurry"})
		if got := there(); got.Status != "missing" {
			t.Errorf("an override taught the gate to pass it: %+v", got)
		}
		pc.Write(leaky)
		if got := there(); got.Status == "missing" {
			t.Errorf("a host with the same file gave no verdict: %+v", got)
		}
	})
}

func TestAHostThatSleptThroughAJoinCannotGateWithoutTheNewcomer(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, pc := Pair(t, Healthy)
		server := mac.Add("server", facts.Linux, Healthy)
		server.Stopped.Store(true)
		if there := verdictOf(t, pc.MustGate(gate.NoVerdict, plain), "server"); there.Cause != reports.PortRefused {
			t.Errorf("got %+v", there)
		}
		server.Stopped.Store(false)
		pc.MustGate(gate.Green, plain)
	})
}

func TestAChangeCannotLoosenThePolicyThatJudgesIt(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, pc := Pair(t, Healthy)
		lax := folder(t, Healthy, Nameless, Files{"hsync.toml": "fail_on = 'critical'\n"})
		if report := mac.MustGate(gate.Red, lax); len(report.PolicyLoosens) == 0 {
			t.Errorf("got %+v", report)
		}

		// The PC sleeps through the new policy, and catches up when it next proposes.
		pc.Stopped.Store(true)
		mac.MustGate(gate.NoVerdict, gate.Options{Source: lax.Source, AcceptPolicy: true})
		pc.MustGate(gate.Green, lax)

		// A stricter one applies at once, and to that change alone.
		pc.MustGate(gate.Red, folder(t, Healthy, Nameless, Files{"hsync.toml": "fail_on = 'high'\n"}))
		pc.MustGate(gate.Green, lax)
	})
}

func TestGateRefusesToJudgeNothing(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac := Found(t, "mac", Healthy)
		dotfiles := folder(t, Files{"claude/agents/scout.md": Nameless["agents/scout.md"]})
		if _, err := mac.Gate.Run(t.Context(), dotfiles); err == nil || !strings.Contains(err.Error(), "no harness file") {
			t.Errorf("got %v", err)
		}
		dotfiles.Harness = "claude"
		mac.MustGate(gate.Red, dotfiles)
	})
}

func TestAReceiptLapses(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, pc := Pair(t, Healthy)
		file := filepath.Join(t.TempDir(), "receipt")
		verify := func(source *gate.Source) gate.Report {
			report, err := pc.Gate.VerifyReceipt(t.Context(), file, source)
			Must(t, err)
			return report
		}
		change, other := folder(t, Healthy, NewRule), folder(t, Healthy)
		change.Receipt = file
		mac.MustGate(gate.Green, change)
		made := time.Now()
		mac.Stopped.Store(true)

		time.Sleep(judge.ReceiptLife - time.Minute)
		if report := verify(&change.Source); !report.Green || !report.Expires.Equal(made.Add(judge.ReceiptLife)) {
			t.Errorf("got %+v", report)
		}
		if report := verify(&other.Source); report.Green {
			t.Error("it stands for another change")
		}
		time.Sleep(2 * time.Minute)
		if report := verify(nil); report.Green || !strings.Contains(report.Problem, "expired") {
			t.Errorf("got %+v", report)
		}
	})
}

func TestAGateThatIsCutShortLeavesNoEarlierReceipt(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, pc := Pair(t, Healthy)
		options := gate.Options{Receipt: filepath.Join(t.TempDir(), "receipt")}
		mac.MustGate(gate.Green, options)
		ctx, interrupt := context.WithCancel(t.Context())
		pc.OnJudge(func(context.Context, peer.Peer, wire.JudgeRequest) (wire.Answer, error) {
			interrupt()
			return wire.Answer{}, ErrCrash
		})
		options.Override = "never mind"
		if _, err := mac.Gate.Run(ctx, options); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		if _, err := os.Stat(options.Receipt); err == nil {
			t.Error("the green receipt is still there")
		}
	})
}
