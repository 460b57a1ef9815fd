package syncer_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"hsync/agent/gate"
	. "hsync/agent/internal/hosttest"
	"hsync/agent/internal/judge"
	"hsync/agent/internal/peer"
	"hsync/agent/internal/wire"
	"hsync/agent/reports"
	"hsync/agent/syncer"
	"hsync/snapshots"
)

// beforeCommit runs meanwhile once the gate has passed, and before the host is told to apply.
func beforeCommit(host *Machine, meanwhile func(*wire.Commit) error) {
	host.OnCommit(func(ctx context.Context, honest peer.Peer, request wire.CommitRequest) (wire.Landed, error) {
		if err := meanwhile(&request.Commit); err != nil {
			return wire.Landed{}, err
		}
		return honest.Commit(ctx, request)
	})
}

// dropOut has the PC crash between the gate and the commit, and come back.
func dropOut(t *testing.T, mac, pc *Machine) {
	t.Helper()
	beforeCommit(pc, func(*wire.Commit) error { return ErrCrash })
	if plan := mac.Sync(syncer.Options{}); plan.Applied || !plan.Hosts[1].DroppedOut {
		t.Fatalf("got %+v", plan.Hosts)
	}
	pc.Wrap = nil
	pc.Restart()
}

func TestAHostThatDroppedOutFinishesOnce(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, pc := SyncedPair(t, Healthy)
		mac.Write(NewRule)
		dropOut(t, mac, pc)
		pc.Holds(Healthy)
		for _, want := range []bool{true, false} {
			if finished, err := pc.FinishSync(mac); finished != want || err != nil {
				t.Fatalf("got %t, %v", finished, err)
			}
			pc.Holds(Healthy, NewRule)
		}
	})
}

func TestAHostThatReturnsChangedJudgesAfresh(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, pc := SyncedPair(t, Merge(Healthy, Files{"hooks/done.sh": harmless}))
		mac.Write(Files{"settings.json": stopHook(runsDone)})
		dropOut(t, mac, pc)
		pc.Write(Files{"hooks/done.sh": macOnly})
		if finished, err := pc.FinishSync(mac); finished || err == nil || !strings.Contains(err.Error(), "no longer passes") {
			t.Errorf("got %t, %v", finished, err)
		}
		pc.Holds(Healthy, Files{"hooks/done.sh": macOnly})
	})
}

func TestAHostThatReturnsAfterTheReceiptHasLapsedSyncsAfresh(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, pc := SyncedPair(t, Healthy)
		mac.Write(NewRule)
		dropOut(t, mac, pc)
		time.Sleep(judge.ReceiptLife + time.Second)
		if finished, err := pc.FinishSync(mac); finished || err == nil || !strings.Contains(err.Error(), "expired") {
			t.Errorf("got %t, %v", finished, err)
		}
		pc.Holds(Healthy)
		pc.MustSync()
		pc.Holds(Healthy, NewRule)
	})
}

func TestAppliedMeansThatTheHostHoldsTheTree(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, pc := SyncedPair(t, Healthy)
		mac.Write(NewRule)
		for name, answer := range map[string]func(wire.Move) wire.Landed{
			"nothing":         func(wire.Move) wire.Landed { return wire.Landed{} },
			"its old tree":    func(move wire.Move) wire.Landed { return wire.Landed{Holds: move.From} },
			"an endless need": func(move wire.Move) wire.Landed { return wire.Landed{Need: []snapshots.ID{move.To}} },
		} {
			pc.OnCommit(func(_ context.Context, _ peer.Peer, request wire.CommitRequest) (wire.Landed, error) {
				return answer(request.Commit.Change.Moves[pc.ID()]), nil
			})
			if plan := mac.Sync(syncer.Options{}); plan.Applied || plan.Hosts[1].Applied || plan.Trouble() == "" {
				t.Errorf("%s: got %+v", name, plan.Hosts)
			}
		}
	})
}

func TestAHostThatSaidAppliedAndWasNotHasDeletedNothing(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, pc := SyncedPair(t, Healthy)
		mac.Write(NewRule)
		pc.OnCommit(func(_ context.Context, _ peer.Peer, request wire.CommitRequest) (wire.Landed, error) {
			return wire.Landed{Holds: request.Commit.Change.Moves[pc.ID()].To}, nil
		})
		mac.Sync(syncer.Options{})
		pc.Wrap = nil
		mac.MustSync()
		mac.Holds(Healthy, NewRule)
		pc.Holds(Healthy, NewRule)
	})
}

func TestAHostWritesOnlyWhatAGateHasPassed(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, pc := SyncedPair(t, Healthy)
		var earlier []byte
		beforeCommit(pc, func(commit *wire.Commit) error {
			earlier = commit.Receipt
			return nil
		})
		mac.Write(NewRule)
		mac.MustSync()

		mac.Write(Files{"rules/later.md": "Later.\n"})
		for name, alter := range map[string]func(*wire.Commit){
			"no receipt":         func(commit *wire.Commit) { commit.Receipt = nil },
			"an earlier receipt": func(commit *wire.Commit) { commit.Receipt = earlier },
			"another change":     func(commit *wire.Commit) { commit.Change.Removed = []string{"CLAUDE.md"} },
		} {
			beforeCommit(pc, func(commit *wire.Commit) error {
				alter(commit)
				return nil
			})
			if plan := mac.Sync(syncer.Options{}); plan.Applied || !strings.Contains(plan.Hosts[1].Problem, "no gate stands") {
				t.Errorf("%s: got %+v", name, plan.Hosts)
			}
			pc.Holds(Healthy, NewRule)
		}
	})
}

var strict = Merge(Healthy, Files{"hsync.toml": "[sync]\nstrict = true\n"})

func TestNothingLandsInAStrictSyncUnlessEveryRequiredHostPasses(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, pc := SyncedPair(t, strict)
		pc.Write(NewRule)
		pc.OnJudge(func(context.Context, peer.Peer, wire.JudgeRequest) (wire.Answer, error) {
			return wire.Answer{}, ErrCrash
		})
		if plan := mac.Sync(syncer.Options{NoWorse: true}); plan.Applied || plan.Gate.Outcome != gate.NoVerdict {
			t.Errorf("got %+v", plan.Gate)
		}
		pc.Wrap = nil
		pc.Restart()
		pc.Write(Nameless)
		if plan := mac.Sync(syncer.Options{}); plan.Applied || plan.Gate.Outcome != gate.Red {
			t.Errorf("got %+v", plan.Gate)
		}
		mac.Holds(strict)
		if waiting := mac.Syncer.Ledger.Waiting(); len(waiting) != 1 || !strings.Contains(waiting[0].Why, "strict") {
			t.Errorf("status is told %+v", waiting)
		}
	})
}

func TestASleepingHostStopsAStrictSyncUnlessItIsOptional(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, pc := SyncedPair(t, strict)
		mac.Write(NewRule)
		pc.Asleep.Store(true)
		began := time.Now()
		_, err := mac.Syncer.Plan(t.Context(), syncer.Options{})
		if silent, is := errors.AsType[*reports.SilentError](err); !is || !silent.Away() || time.Since(began) != peer.SurveyTimeout {
			t.Errorf("got %v after %v", err, time.Since(began))
		}

		Must(t, mac.Roster.SetOptional(t.Context(), "pc", true))
		began = time.Now()
		mac.MustSync()
		if waited := time.Since(began); waited >= peer.SurveyTimeout {
			t.Errorf("it waited %v for an optional host", waited)
		}
		pc.Holds(strict)
		pc.Asleep.Store(false)
		pc.MustSync()
		pc.Holds(strict, NewRule)
	})
}

func TestAnOptionalHostThatMissedAStrictGateJudgesBeforeItWrites(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, pc := SyncedPair(t, strict)
		pc.MakeOptional()
		mac.Write(NewRule)
		pc.OnJudge(func(ctx context.Context, _ peer.Peer, _ wire.JudgeRequest) (wire.Answer, error) {
			pc.Write(Nameless)
			<-ctx.Done()
			return wire.Answer{}, ctx.Err()
		})
		if plan := mac.Sync(syncer.Options{}); !plan.Gate.Green || !strings.Contains(plan.Hosts[1].Problem, "no longer passes") {
			t.Errorf("got %+v", plan.Hosts)
		}
		pc.Holds(strict, Nameless)
	})
}

func TestTheClientRewritingSettingsDuringASyncLosesNothing(t *testing.T) {
	Run(t, func(t *testing.T) {
		settings := func(text string) Files { return Files{"settings.json": text} }
		rewrite := func(host *Machine, text string) {
			beforeCommit(host, func(*wire.Commit) error {
				host.Write(settings(text))
				return nil
			})
		}
		mac, pc := SyncedPair(t, settings(`{"model": "opus", "theme": "dark"}`))
		mac.Write(settings(`{"model": "sonnet", "theme": "dark"}`))
		rewrite(pc, "{\n  \"theme\": \"dark\",\n  \"model\": \"opus\"\n}\n")
		mac.MustSync()
		pc.Holds(settings("{\n  \"theme\": \"dark\",\n  \"model\": \"sonnet\"\n}\n"))

		mac.Write(settings(`{"model": "haiku", "theme": "dark"}`))
		const rewritten = `{"model": "sonnet", "theme": "light"}`
		rewrite(pc, rewritten)
		if plan := mac.Sync(syncer.Options{}); plan.Applied || !plan.Outdated() {
			t.Errorf("got %+v", plan.Hosts)
		}
		pc.Holds(settings(rewritten))
		pc.Wrap = nil
		mac.MustSync()
		mac.Holds(settings(`{"model": "haiku", "theme": "light"}`))
		pc.Holds(settings(`{"model": "haiku", "theme": "light"}`))
	})
}

func TestAPlanThatAnotherSyncHasOvertakenWritesNothing(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, pc := SyncedPair(t, Healthy)
		mac.Write(NewRule)
		overtaken, err := mac.Syncer.Plan(t.Context(), syncer.Options{})
		Must(t, err)
		pc.MustSync()
		pc.Remove("rules/new.md")
		pc.MustSync()
		Must(t, overtaken.Apply(t.Context()))
		if overtaken.Applied || !overtaken.Outdated() {
			t.Errorf("got %+v", overtaken.Hosts)
		}
		pc.Holds(Healthy)
	})
}

func TestAChmodAfterTheOfferIsNotTakenBack(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the disk keeps no execute bits")
	}
	Run(t, func(t *testing.T) {
		const script = "scripts/tidy.sh"
		mac, pc := SyncedPair(t, Merge(Healthy, Files{script: "echo one\n"}))
		path := filepath.Join(pc.State.HarnessDir, script)
		mac.Write(Files{script: "echo two\n"})
		pc.OnCommit(func(ctx context.Context, honest peer.Peer, request wire.CommitRequest) (wire.Landed, error) {
			if err := os.Chmod(path, 0o755); err != nil {
				return wire.Landed{}, err
			}
			return honest.Commit(ctx, request)
		})
		mac.Sync(syncer.Options{})
		info, err := os.Stat(path)
		Must(t, err)
		if info.Mode()&0o100 == 0 {
			t.Errorf("the sync took the chmod back, and left %v", info.Mode())
		}
	})
}
