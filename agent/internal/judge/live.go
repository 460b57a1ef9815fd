package judge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"hsync/agent/internal/state"
	"hsync/agent/internal/wire"
	"hsync/agent/internal/workspace"
	"hsync/checks"
	"hsync/checks/catalog"
	"hsync/checks/facts"
	"hsync/checks/live"
	"hsync/checks/policy"
	"hsync/parity"
)

// liveness says whether this host runs hooks for the proposal. It declines only for its peers.
func (t trial) liveness() wire.Liveness {
	switch {
	case t.config.Simulate != "":
		return wire.Simulated
	case t.config.NoLive && !t.proposing:
		return wire.Declined
	}
	return wire.Ran
}

// unjudged lists the guards that were neither read to their end nor run.
func unjudged(exam workspace.Exam) []string {
	var hooks []string
	for _, result := range exam.Results {
		ran := exam.Live != nil && !slices.Contains(exam.Live.Unrun, result.Component) && hasRun(exam.Live.Behaviour, result.Component)
		if result.ID == catalog.GuardUnread.ID && !ran && !slices.Contains(hooks, result.Component) {
			hooks = append(hooks, result.Component)
		}
	}
	return hooks
}

func hasRun(seen []live.Behaviour, hook string) bool {
	return slices.ContainsFunc(seen, func(b live.Behaviour) bool { return b.Hook == hook })
}

// conclusive fails when a verdict that would be green rests on a changed guard that was not judged. A hook has changed
// if it has none of the keys that it had before.
func (t trial) conclusive(verdict *wire.Verdict, exam workspace.Exam, keysBefore func() []map[string]string, inPlace bool) error {
	if exam.Live == nil && t.rules.Live.Require {
		return fmt.Errorf("hsync.toml requires live checks, and this host runs none (%s)", t.liveness())
	}
	open := slices.DeleteFunc(slices.Clone(verdict.Unjudged), t.rules.Live.Exempts)
	if exam.Live != nil {
		open = append(open, exam.Live.Unrun...)
	}
	if len(open) == 0 && !inPlace {
		return nil
	}
	now := exam.HookKeys()
	changedSince := func(earlier ...map[string]string) []string {
		return slices.DeleteFunc(slices.Clone(open), func(hook string) bool {
			return slices.ContainsFunc(earlier, func(keys map[string]string) bool { return keys[hook] == now[hook] })
		})
	}
	var changed []string
	if len(open) > 0 {
		changed = changedSince(keysBefore()...)
	}
	switch {
	case len(changed) > 0 && t.liveness() == wire.Simulated:
		verdict.Unproved = changed
	case len(changed) > 0:
		return unjudgedError(changed, exam.Results)
	case len(open) > 0 && t.rules.Live.Require:
		return errors.New(unjudgedError(open, exam.Results).Error()) // It is no fault of the change.
	case inPlace && len(changedSince(t.passedHooks())) == 0:
		return t.SetHooks(now)
	}
	return nil
}

// unjudgedError gives the reasons itself, as this host's own doctor cannot show them for a hook that is only proposed.
func unjudgedError(hooks []string, results []checks.Result) error {
	var refusals wire.Refusals
	for _, hook := range hooks {
		why, path := "", ""
		for _, r := range results {
			if r.Component == hook && r.Status == checks.Skip && (r.ID == "live.skipped" || r.ID == catalog.GuardUnread.ID) {
				why, path = why+" "+r.Message, r.Path
			}
			if r.Component == hook && r.ID == live.Unconfined.ID {
				why, path = why+" "+r.Message+" "+r.Hint, r.Path
			}
		}
		refusals = append(refusals, wire.Refusal{
			Hook: hook, Path: path, Why: hook + " had to run live and could not." + why,
			Next: "To excuse it, list it under live.exempt in hsync.toml and run `hsync gate --accept-policy`",
		})
	}
	return refusals.Err()
}

// withdrawUnproved takes back a simulated host's verdict on a changed guard that it could not read and no host has run.
func (p Poll) withdrawUnproved() {
	for i, reply := range p.Replies {
		unproved := slices.DeleteFunc(slices.Clone(reply.Verdict.Unproved), func(hook string) bool {
			return slices.ContainsFunc(p.Replies, func(other Reply) bool { return hasRun(other.Verdict.Behaviour, hook) })
		})
		p.Replies[i].Err = cmp.Or(reply.Err, unjudgedError(unproved, reply.Verdict.Results))
	}
}

// hooksBefore gives nothing if it cannot tell, so that every hook counts as changed.
func (t trial) hooksBefore(ctx context.Context, inPlace bool) map[string]string {
	if inPlace {
		return t.passedHooks()
	}
	doctor, err := t.Workspace.Doctor(workspace.View{})
	if err != nil {
		return nil
	}
	return doctor.Host(ctx).HookKeys()
}

// passedHooks is empty if it cannot be read.
func (j Judge) passedHooks() map[string]string {
	keys, _ := state.Load[map[string]string](j.State.Path(state.PassedHooks))
	return keys
}

// SetHooks records the hooks that need not run live again to get a verdict.
func (j Judge) SetHooks(keys map[string]string) error {
	return state.Save(j.State.Path(state.PassedHooks), keys)
}

// CompareBehaviour adds what no host can see alone, such as that it lets through what a guard stops on another. It is
// worked out from the signed verdicts wherever they are read.
func (p Poll) CompareBehaviour(rules *policy.Policy) {
	p.withdrawUnproved()
	p.addDoubts()
	after := p.behaviourGaps(func(v wire.Verdict) []live.Behaviour { return v.Behaviour })
	before := p.behaviourGaps(func(v wire.Verdict) []live.Behaviour { return v.BehaviourBefore })
	for i := range p.Replies {
		name, verdict := p.Replies[i].Host.Name, &p.Replies[i].Verdict
		verdict.Results = checks.Sorted(append(verdict.Results, rules.Apply(after[name], name, verdict.OS, time.Now())...))
		verdict.Existing = append(verdict.Existing, Failures(before[name], verdict.FailOn)...)
	}
}

func (p Poll) behaviourGaps(of func(wire.Verdict) []live.Behaviour) map[string][]checks.Result {
	var hosts []parity.Host
	for _, reply := range p.Replies {
		hosts = append(hosts, parity.Host{Name: reply.Host.Name, Facts: facts.Facts{OS: reply.Verdict.OS}, Behaviour: of(reply.Verdict)})
	}
	gaps := map[string][]checks.Result{}
	for _, gap := range parity.BehaviourGaps(hosts) {
		for _, host := range gap.Hosts {
			gaps[host] = append(gaps[host], gap.Result)
		}
	}
	return gaps
}
