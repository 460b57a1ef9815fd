package judge

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"hsync/agent/internal/archives"
	"hsync/agent/internal/guards"
	"hsync/agent/internal/syncing"
	"hsync/agent/internal/wire"
	"hsync/agent/internal/workspace"
	"hsync/checks"
	"hsync/checks/live"
	"hsync/snapshots"
)

// drawTime is none for advice, whose findings are not remembered.
func drawTime(proposal wire.Proposal) time.Duration {
	if proposal.Advisory {
		return 0
	}
	return guards.DrawTime
}

// allowed is what a result that the owner has accepted gives as its waiver.
const allowed = "--allow-weaker"

// Guards is this host's memory of what its guards stop.
func (j Judge) Guards() guards.Memory { return guards.Memory{State: j.State, Workspace: j.Workspace} }

// before is what the harness of an exam must go on stopping.
func (t trial) before(ctx context.Context, exam workspace.Exam, proposal wire.Proposal, base *Candidate) (guards.Set, error) {
	if err := t.Guards().Learn(ctx); err != nil && (!proposal.AllowWeaker || !errors.Is(err, guards.ErrLost)) {
		return guards.Set{}, err
	}
	key := exam.GuardKey()
	set, passed, err := t.Guards().Before(key)
	if err != nil || passed || !isProject(proposal) {
		return set, err
	}
	// A project's guards are as accepted in the revision that the change would replace.
	if proposal.Base == nil {
		return guards.Set{Key: key}, nil
	}
	doctor, earlier, err := t.read(ctx, proposal.Base, base)
	if err != nil || earlier.GuardKey() == key || earlier.GuardKey() == "" {
		return guards.Set{Key: key}, err
	}
	if t.liveness() == wire.Ran {
		doctor.Live(ctx, &earlier, workspace.Live{Policy: t.rules, GuardsOnly: true, DrawTime: guards.DrawTime})
	}
	was, _ := earlier.CompareGuards(nil)
	return guards.Set{Key: was.Key, Stops: was.Stops}, nil
}

func isProject(proposal wire.Proposal) bool { return proposal.Change != nil && proposal.Change.Project }

// compareGuards adds to a verdict what the change no longer stops, and keeps what it does stop until the gate is over.
func (t trial) compareGuards(ctx context.Context, verdict *wire.Verdict, exam workspace.Exam, before guards.Set, proposal wire.Proposal, inPlace bool) error {
	if exam.GuardKey() == "" {
		return nil // The doctor has crashed, which is red.
	}
	archived, standIns := archives.Standing(t.State), t.standIns(proposal.Change)
	now, weaker, doubts := t.losses(exam, before, proposal)
	if proposal.AllowWeaker {
		waive(weaker)
		waive(doubts)
		// What could not be asked again is let go too, or it would be refused once it can.
		now, _ = exam.CompareGuards(nil)
	}
	verdict.Results, verdict.Doubts = checks.Sorted(append(verdict.Results, weaker...)), doubts
	if proposal.Advisory || !checks.Green(weaker, verdict.FailOn) || isProject(proposal) && before.Key == now.Key {
		return nil
	}
	arrival := guards.Later
	switch {
	case isProject(proposal):
		arrival = guards.Project
	case inPlace || proposal.Change.Moves != nil:
		arrival = guards.AtOnce
	}
	now.Stops = slices.DeleteFunc(now.Stops, func(stop live.Stop) bool { return slices.Contains(standIns, stop.By) })
	next := before.Next(now, archived)
	differs, err := t.Guards().Propose(ctx, next, arrival)
	if differs {
		verdict.Guards = next.ID()
	}
	return err
}

// losses gives what a harness stops, and findings for what it surely or perhaps stops no longer.
func (t trial) losses(exam workspace.Exam, before guards.Set, proposal wire.Proposal) (now live.Guards, weaker, doubts []checks.Result) {
	now, losses := exam.CompareGuards(before.Stops)
	if len(losses) == 0 {
		return now, nil, nil
	}
	archived, standIns := archives.Standing(t.State), t.standIns(proposal.Change)
	losses = slices.DeleteFunc(losses, func(loss live.Loss) bool {
		return before.Releases(loss.By, archived) || slices.Contains(standIns, loss.By)
	})
	losses = t.Workspace.WithoutReleased(t.rules, losses)
	sure := slices.DeleteFunc(slices.Clone(losses), func(loss live.Loss) bool { return loss.Unsure })
	unsure := slices.DeleteFunc(losses, func(loss live.Loss) bool { return !loss.Unsure })
	return now, exam.Explain(sure), exam.Explain(unsure)
}

// standIns are wider than any rule that the owner wrote, so giving them their values weakens nothing.
func (t trial) standIns(change *wire.Change) []string {
	var arriving snapshots.ID
	if change != nil && change.Moves != nil {
		arriving = t.arrives(change)
	}
	return syncing.NewLedger(t.Workspace).StandIns(t.rules, arriving)
}

func waive(results []checks.Result) {
	for i := range results {
		results[i].Waived = allowed
	}
}

// addDoubts lets hosts that run no hooks refuse a change that may weaken one, if no host has run them.
func (p Poll) addDoubts() {
	if slices.ContainsFunc(p.Replies, func(r Reply) bool { return r.Err == nil && r.Verdict.Live == wire.Ran }) {
		return
	}
	for i := range p.Replies {
		verdict := &p.Replies[i].Verdict
		verdict.Results = append(verdict.Results, verdict.Doubts...)
	}
}

// Passed tells the hosts whose guards the change alters that it has been let through. One that does not hear of it
// goes on holding changes to its earlier guards, and takes the new ones at its next gate.
func (j Judge) Passed(ctx context.Context, poll Poll) error {
	var telling sync.WaitGroup
	defer telling.Wait()
	var own snapshots.ID
	for _, reply := range poll.Replies {
		switch {
		case reply.Err != nil || reply.Verdict.Guards.IsZero():
		case reply.Host.ID == j.State.Member.Self().ID:
			own = reply.Verdict.Guards
		default:
			telling.Go(func() { _ = j.Peers.Of(reply.Host.ID).Passed(ctx, reply.Verdict.Guards) })
		}
	}
	if own.IsZero() {
		return nil
	}
	return j.Guards().Pass(ctx, own)
}
