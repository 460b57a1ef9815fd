package agent

import (
	"context"
	"slices"
	"time"

	"hsync/agent/internal/gate"
	"hsync/agent/internal/local"
	"hsync/checks"
	"hsync/checks/policy"
)

const baselineFile = "baseline.cbor"

// baseline is this host's harness as it was at set-up or when it last passed. Proposing that same harness has no
// other "before" to compare with, as the change is already in place.
type baseline struct {
	Failures []string          `cbor:"failures"`
	Unseen   map[string][]byte `cbor:"unseen"`
}

func (h *Host) takeBaseline(ctx context.Context, captured local.Capture, rules *policy.Policy) error {
	doctor, err := h.machine.Doctor(local.View{})
	if err != nil {
		return err
	}
	exam := doctor.Host(ctx)
	return h.saveBaseline(captured, rules.Apply(exam.Results, h.name(), exam.Facts.OS, time.Now()), rules.FailOn)
}

func (h *Host) saveBaseline(captured local.Capture, results []checks.Result, failOn checks.Severity) error {
	return local.Save(h.machine.Path(baselineFile), baseline{
		Failures: gate.Failures(results, failOn), Unseen: gate.Unseen(captured, h.fleet.Roster().Fleet()),
	})
}

// excuse changes a red outcome if every failure was there before.
func (g *gateRun) excuse(report *GateReport) {
	if g.options.isOwn() {
		known, _ := local.Load[baseline](g.machine.Path(baselineFile)) // With none, nothing is excused.
		for _, peer := range report.Verdicts[1:] {
			known.Failures = append(known.Failures, peer.Existing...)
		}
		report.Verdicts[0].Existing = known.Failures
	}
	if slices.ContainsFunc(report.Verdicts, Verdict.addsFailure) {
		return
	}
	if report.Outcome = NoWorse; g.poll.Incomplete() {
		report.Outcome = NoVerdict
	}
}

func (v Verdict) addsFailure() bool {
	failures := gate.Failures(v.Results, v.FailOn)
	unexplained := v.Status == string(Red) && len(failures) == 0
	return unexplained || slices.ContainsFunc(failures, func(finding string) bool { return !slices.Contains(v.Existing, finding) })
}

// remember moves the baseline when this host's own harness has passed, and keeps the findings of a refusal for waive.
func (g *gateRun) remember(report GateReport) error {
	if len(report.Verdicts) == 0 {
		return nil
	}
	own := report.Verdicts[0]
	if report.Outcome.Passes() && g.options.isOwn() && !g.options.AsIs && own.Reason == "" {
		if err := g.saveBaseline(g.read.candidate.Capture, own.Results, own.FailOn); err != nil {
			return err
		}
	}
	var found []checks.Result
	for _, verdict := range report.Verdicts {
		found = append(found, verdict.Results...)
	}
	return local.Save(g.machine.Path(lastGateFile), found)
}
