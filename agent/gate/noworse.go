package gate

import (
	"context"
	"errors"
	"slices"
	"time"

	"hsync/agent/internal/guards"
	"hsync/agent/internal/judge"
	"hsync/agent/internal/wire"
	"hsync/agent/internal/workspace"
	"hsync/checks"
	"hsync/checks/policy"
)

// TakeBaseline records the failures, hooks and guards that a host has at set-up, to which later changes are compared.
func (g *Gate) TakeBaseline(ctx context.Context, rules *policy.Policy) error {
	doctor, err := g.Workspace.Doctor(workspace.View{})
	if err != nil {
		return err
	}
	exam := doctor.Host(ctx)
	if err := g.Judge.SetHooks(exam.HookKeys()); err != nil {
		return err
	}
	// A memory that is lost stays so until a gate, which says what to do.
	if err := g.Judge.Guards().Learn(ctx); err != nil && !errors.Is(err, guards.ErrLost) {
		return err
	}
	return g.Judge.SetBaseline(judge.Failures(rules.Apply(exam.Results, g.State.Member.Name(), exam.Facts.OS, time.Now()), rules.FailOn))
}

// excuse changes a red outcome if every failure was there before.
func (g *run) excuse(report *Report) {
	// A failure that another host had before this change was not made by it, whenever this host came by it.
	if own := &report.Verdicts[0]; g.options.proposesOwn() {
		for _, peer := range report.Verdicts[1:] {
			own.Existing = append(own.Existing, peer.Existing...)
		}
	}
	if report.AddsFailure() {
		return
	}
	report.Outcome = NoWorse
	if g.poll.Incomplete() {
		report.Outcome = NoVerdict
	}
}

// AddsFailure reports whether any host is red for more than it had before.
func (r Report) AddsFailure() bool {
	return slices.ContainsFunc(r.Verdicts, func(v Verdict) bool {
		unexplained := v.Status == string(Red) && checks.Green(v.Results, v.FailOn)
		return unexplained || len(v.Added()) > 0
	})
}

// Added lists the failures that the host did not have before.
func (v Verdict) Added() []checks.Result {
	return slices.DeleteFunc(slices.Clone(v.Results), func(r checks.Result) bool { return !r.Blocks(v.FailOn) || slices.Contains(v.Existing, r.Finding) })
}

// remember keeps what a gate of this host's own harness settles: the baseline, and repairs for other systems.
func (g *run) remember(report Report) error {
	if len(report.Verdicts) == 0 {
		return nil
	}
	own := report.Verdicts[0]
	if report.Outcome.Passes() && g.options.proposesOwn() && own.Reason == "" {
		// An override is no yes to a weaker guard.
		excused := slices.DeleteFunc(slices.Clone(own.Results), isWeaker)
		if err := g.Judge.SetBaseline(judge.Failures(excused, own.FailOn)); err != nil {
			return err
		}
	}
	for _, verdict := range report.Verdicts {
		if verdict.Status == string(Green) && verdict.Live == string(wire.Ran) && g.options.proposesOwn() {
			if err := g.Proved(verdict); err != nil {
				return err
			}
		}
	}
	return g.keepGate(report, g.options.isOwn())
}
