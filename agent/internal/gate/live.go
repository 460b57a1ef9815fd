package gate

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"hsync/agent/internal/local"
	"hsync/agent/internal/wire"
	"hsync/checks"
	"hsync/checks/facts"
	"hsync/checks/live"
	"hsync/checks/policy"
	"hsync/parity"
)

// hooksFile holds the keys of this host's hooks at set-up or when they last passed.
const hooksFile = "hooks.cbor"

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

// conclusive fails when a verdict that would be green rests on hooks that were never run.
func (t trial) conclusive(ctx context.Context, exam local.Exam, inPlace bool) error {
	if exam.Live == nil && t.rules.Live.Require {
		return fmt.Errorf("hsync.toml requires live checks, and this host runs none (%s)", t.liveness())
	}
	if exam.Live == nil {
		return nil
	}
	if len(exam.Live.Unrun) > 0 {
		now, before := exam.HookKeys(), t.hooksBefore(ctx, inPlace)
		if at := slices.IndexFunc(exam.Live.Unrun, func(hook string) bool { return t.rules.Live.Require || now[hook] != before[hook] }); at >= 0 {
			return unrunError(exam.Live.Unrun[at], exam.Results)
		}
	}
	if inPlace {
		return t.SetHooks(exam.HookKeys())
	}
	return nil
}

// unrunError gives the reason itself, as this host's own doctor cannot show it for a hook that is only proposed.
func unrunError(hook string, results []checks.Result) error {
	why := ""
	if at := slices.IndexFunc(results, func(r checks.Result) bool { return r.ID == "live.skipped" && r.Component == hook }); at >= 0 {
		why = " " + results[at].Message
	}
	return fmt.Errorf("%s had to run live and could not.%s To excuse it, list it under live.exempt in hsync.toml and run `hsync gate --accept-policy`", hook, why)
}

// hooksBefore gives nothing if it cannot tell, so that every hook counts as changed.
func (t trial) hooksBefore(ctx context.Context, inPlace bool) map[string]string {
	if inPlace {
		return t.knownHooks()
	}
	doctor, err := t.Machine.Doctor(local.View{})
	if err != nil {
		return nil
	}
	return doctor.Host(ctx).HookKeys()
}

func (h Host) knownHooks() map[string]string {
	keys, _ := local.Load[map[string]string](h.Machine.Path(hooksFile))
	return keys
}

// SetHooks records the hooks that need not run live again to get a verdict.
func (h Host) SetHooks(keys map[string]string) error {
	if maps.Equal(keys, h.knownHooks()) {
		return nil
	}
	return local.Save(h.Machine.Path(hooksFile), keys)
}

// CompareBehaviour adds a failure to each host that lets through what a guard stops on another. No host can see that
// alone, so it is worked out from the signed verdicts wherever they are read.
func (p Poll) CompareBehaviour(rules *policy.Policy) {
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
