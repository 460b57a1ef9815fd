package judge

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"hsync/agent/internal/guards"
	"hsync/agent/internal/syncing"
	"hsync/agent/internal/wire"
	"hsync/agent/internal/workspace"
	"hsync/checks/portable"
	"hsync/snapshots"
	"hsync/snapshots/store"
)

// earlier is this host before a sync, which is blamed only for the failures that it adds. A host judges its earlier
// states only when something is wrong with the next.
type earlier struct {
	trial
	proposal wire.Proposal
	// now is the harness as it is, and unsent the same without the changes that this host sends.
	now, unsent func() judged
}

// judged is empty for a harness that could not be judged, which excuses nothing.
type judged struct {
	workspace.Exam
	failures []string
}

func (t trial) earlier(ctx context.Context, proposal wire.Proposal, next workspace.Exam, stops guards.Set) earlier {
	move, e := t.moveIn(proposal.Change), earlier{trial: t, proposal: proposal}
	withFailures := func(exam workspace.Exam) judged {
		if exam.GuardKey() == "" {
			return judged{}
		}
		_, weaker, doubts := t.losses(exam, stops, proposal)
		return judged{exam, Failures(slices.Concat(exam.Results, weaker, doubts), t.rules.FailOn)}
	}
	judge := func(view workspace.View) judged {
		exam, err := t.examineView(ctx, view, workspace.Live{Remembered: stops.Stops})
		if err != nil {
			return judged{}
		}
		return withFailures(exam)
	}
	e.now = sync.OnceValue(func() judged {
		if move.Idle() {
			return withFailures(next)
		}
		return judge(workspace.View{Files: t.landing.own.FilesAfter()})
	})
	e.unsent = sync.OnceValue(func() judged {
		if move.Before == move.From {
			return e.now()
		}
		back, err := syncing.Land(t.Workspace, wire.Move{From: move.From, To: move.Before}, t.rules)
		if err != nil {
			return e.now() // An old version is gone. The hosts that are to get the change still judge it.
		}
		return judge(t.viewAfter(back))
	})
	return e
}

// excuse notes the failures that this host has anyway. The owner may also let through those that it had at set-up.
func (e earlier) excuse(verdict *wire.Verdict) {
	for _, finding := range Failures(slices.Concat(verdict.Results, verdict.Doubts), verdict.FailOn) {
		if !slices.Contains(e.now().failures, finding) {
			continue
		}
		if e.proposal.NoWorse && slices.Contains(e.Baseline(), finding) || slices.Contains(e.unsent().failures, finding) {
			verdict.Existing = append(verdict.Existing, finding)
		}
	}
	if e.proposal.Compare && e.unsent().Live != nil {
		verdict.BehaviourBefore = e.unsent().Live.Behaviour
	}
}

func (e earlier) hookKeys() []map[string]string {
	return []map[string]string{e.passedHooks(), e.unsent().HookKeys()}
}

// shared is the harness whose guards a sync is judged by. A guard that is held reaches no other host, so it makes up
// for no loss, and is not remembered.
func (t trial) shared(ctx context.Context, proposal wire.Proposal, next workspace.Exam, stops guards.Set) (workspace.Exam, error) {
	move := t.moveIn(proposal.Change)
	if move.Shared.IsZero() || next.GuardKey() == stops.Key {
		return next, nil
	}
	landing, err := syncing.Land(t.Workspace, wire.Move{From: move.From, To: move.Shared}, t.rules)
	if refusals, refused := errors.AsType[wire.Refusals](err); refused {
		// It is no refusal of a change, as that one is held already.
		err = fmt.Errorf("its guards cannot be judged without the held change to %s: %s", refusals[0].Path, refusals[0].Why)
	}
	if err != nil {
		return workspace.Exam{}, err
	}
	return t.examineView(ctx, t.viewAfter(landing), workspace.Live{GuardsOnly: true, Remembered: stops.Stops, DrawTime: drawTime(proposal)})
}

func (t trial) examineView(ctx context.Context, view workspace.View, live workspace.Live) (workspace.Exam, error) {
	doctor, err := t.Workspace.Doctor(view)
	if err != nil {
		return workspace.Exam{}, err
	}
	exam := doctor.Host(ctx)
	t.run(ctx, doctor, &exam, live)
	return exam, nil
}

// lackingEarlier lists what a sync has made of this host's earlier states. The other files are its own old versions.
func (j Judge) lackingEarlier(change *wire.Change) (need []snapshots.ID) {
	move := j.moveIn(change)
	for _, tree := range []snapshots.ID{move.Before, move.Shared} {
		if !tree.IsZero() && tree != move.From {
			need = append(need, j.State.Objects.Lacks(tree, store.Wanted{Skips: func(path string) bool { return !portable.IsSettings(path) }})...)
		}
	}
	return need
}
