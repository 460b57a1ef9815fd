package inspect

import (
	"context"
	"fmt"
	"runtime"
	"slices"

	"hsync/agent/internal/change"
	"hsync/agent/internal/guards"
	"hsync/agent/internal/workspace"
	"hsync/checks"
	"hsync/checks/facts"
	"hsync/checks/live"
	"hsync/checks/portable"
)

// replayer runs the hooks on each side of some repairs.
type replayer struct {
	*Inspector
	// accepted is the replay of the repairs that have been kept so far, which lie in set.
	accepted workspace.Replay
	set      *change.Set
}

// veto gives a decision that repairs change and were not meant to, or "".
func (r *replayer) veto(ctx context.Context, before, after change.Stage, cleared []checks.Result) (why string, err error) {
	if r.set != before.Set {
		if r.accepted, err = r.replay(ctx, before.Set, nil); err != nil {
			return "", err
		}
		r.set = before.Set
	}
	now, err := r.replay(ctx, after.Set, workspace.StopsInEffect(r.accepted.Stops, cleared))
	if err != nil {
		return "", err
	}
	exams := slices.Concat(examsOf(before), examsOf(after))
	isMeant := func(hook string, system facts.OS) bool {
		return slices.ContainsFunc(cleared, func(fault checks.Result) bool { return spoils(exams, fault, hook, system) })
	}
	if why = unmeantChange(r.accepted, now, isMeant); why != "" {
		return "With the repair: " + why, nil
	}
	r.accepted, r.set = now, after.Set
	return "", nil
}

func (r *replayer) replay(ctx context.Context, set *change.Set, remembered []live.Stop) (workspace.Replay, error) {
	rules, err := r.State.Policy.Working()
	if err != nil {
		return workspace.Replay{}, err
	}
	doctor, err := r.Workspace.Doctor(r.viewOf(set))
	if err != nil {
		return workspace.Replay{}, err
	}
	return doctor.Replay(ctx, workspace.Live{Policy: rules, Remembered: remembered, DrawTime: guards.DrawTime, Progress: r.liveProgress})
}

// spoils reports whether a fault bears on what a hook does on a system. One in settings may bear on any.
func spoils(exams workspace.Exams, fault checks.Result, hook string, system facts.OS) bool {
	if len(fault.OS) > 0 && !slices.Contains(fault.OS, system) {
		return false
	}
	return portable.IsSettings(fault.Path) || slices.ContainsFunc(append([]string{fault.Path}, fault.Related...), func(path string) bool {
		return exams.LiesIn(checks.Result{Path: path, Component: fault.Component}, hook)
	})
}

// unmeantChange describes the first decision that may not change as it does. isMeant reports whether the repairs are of
// a fault that a hook had on a system. Only then may it stop more, and only if it blocked everything may it stop less.
func unmeantChange(before, after workspace.Replay, isMeant func(hook string, system facts.OS) bool) string {
	here := facts.OS(runtime.GOOS)
	for _, weaker := range after.Weaker {
		if !blocksAll(before, weaker.Component) || !isMeant(weaker.Component, here) {
			return weaker.Message
		}
	}
	for _, result := range after.Results {
		if isBlockingAll(result) && !blocksAll(before, result.Component) {
			return result.Component + " blocks every harmless probe."
		}
	}
	for _, side := range []struct {
		system        facts.OS
		before, after []live.Behaviour
	}{{here, before.Behaviour, after.Behaviour}, {facts.Windows, before.Predicted, after.Predicted}} {
		for _, was := range side.before {
			now := decisionAfter(was, side.after)
			if !mayChange(was.Decision, now, isMeant(was.Hook, side.system), blocksAll(before, was.Hook)) {
				return fmt.Sprintf("%s answers %q on %s with %s, and did with %s.", was.Hook, was.Probe, side.system.Title(), now, was.Decision)
			}
		}
	}
	return ""
}

// decisionAfter knows a hook by its name, or by its script if a repair has renamed it. A probe that was not put again
// keeps its decision, since what guards stop is compared apart.
func decisionAfter(was live.Behaviour, after []live.Behaviour) live.Decision {
	decision := was.Decision
	for _, now := range after {
		if now.Probe == was.Probe && now.Hook == was.Hook {
			return now.Decision
		}
		if now.Probe == was.Probe && now.Path == was.Path && !portable.IsSettings(now.Path) {
			decision = now.Decision
		}
	}
	return decision
}

func mayChange(was, now live.Decision, meant, blockedAll bool) bool {
	switch {
	case was == now:
		return true
	case was.Stops():
		return meant && (blockedAll || now == live.Block)
	case now.Stops():
		return meant
	}
	// A hook that failed may fail in another way, or work.
	return was != live.Allow
}

func isBlockingAll(result checks.Result) bool {
	return result.ID == "live.blocks-everything" && result.Status == checks.Fail
}

func blocksAll(replay workspace.Replay, hook string) bool {
	return slices.ContainsFunc(replay.Results, func(r checks.Result) bool { return isBlockingAll(r) && r.Component == hook })
}
