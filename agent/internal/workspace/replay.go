package workspace

import (
	"context"
	"errors"
	"slices"

	"hsync/checks"
	"hsync/checks/live"
)

// Replay is what the hooks of a view decide.
type Replay struct {
	live.Report
	// Stops is what they and the deny rules stop. Weaker has a finding for each that stopped more before.
	Stops  []live.Stop
	Weaker []checks.Result
}

// Replay runs the hooks of the first workspace, here and as predicted for Windows. It does not ask the client.
func (d *Doctor) Replay(ctx context.Context, options Live) (Replay, error) {
	exam := d.Host(ctx)
	switch {
	case exam.Facts.Stock:
		return Replay{}, errors.New("a host that simulates a system runs no hooks, so --live has nothing to show")
	case len(exam.subjects) == 0:
		return Replay{}, errors.New("the harness could not be read: `hsync doctor` says why")
	}
	options.Windows = true
	report := live.Run(ctx, exam.subjects[0], d.liveOptions(exam.subjects[0], exam.subjects, options))
	if at := slices.IndexFunc(report.Results, func(r checks.Result) bool { return r.ID == checks.Crashed.ID }); at >= 0 {
		return Replay{}, errors.Join(ctx.Err(), errors.New("the hooks could not be run: "+report.Results[at].Evidence))
	}
	exam.firstRun = &report
	guards, losses := exam.CompareGuards(options.Remembered)
	return Replay{Report: report, Stops: guards.Stops, Weaker: exam.Explain(losses)}, ctx.Err()
}
