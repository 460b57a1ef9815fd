package transfer

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"time"

	"hsync/agent/filediff"
	"hsync/agent/internal/change"
	"hsync/agent/internal/guards"
	"hsync/agent/internal/judge"
	"hsync/agent/internal/syncing"
	"hsync/agent/internal/wire"
	"hsync/agent/internal/workspace"
	"hsync/agent/syncer"
	"hsync/checks"
	"hsync/checks/live"
	"hsync/checks/policy"
	"hsync/checks/portable"
	"hsync/diffing/reconcile"
	"hsync/snapshots"
)

// judging holds merges against the harness as it is now. It leaves the gate's memory alone: on a member an import is an
// edit like any other, which the next sync judges for every host.
type judging struct {
	*importing
	// agreed is set once the owner has said yes, and runsHooks on a machine that then runs them.
	agreed, runsHooks bool
	now               workspace.Exam
	stops             []live.Stop
}

// verdict is what the doctor says of one merge.
type verdict struct {
	landing    *syncing.Landing
	objections []reconcile.Objection
	// weakened has the losses that the owner accepts, and doubts those that only running the hooks will show.
	weakened, doubts []checks.Result
	// findings are those that it adds and that turn nothing red.
	findings []checks.Result
}

func (i *importing) newJudging(ctx context.Context, agreed bool) (*judging, error) {
	config, err := i.State.Config()
	if err != nil {
		return nil, err
	}
	j := &judging{importing: i, agreed: agreed, runsHooks: !config.NoLive && config.Simulate == ""}
	if j.now, err = j.examine(ctx, change.NewSet(i.State.HarnessDir).FS()); err != nil {
		return nil, err
	}
	stopped, _ := j.now.CompareGuards(nil)
	j.stops = stopped.Stops
	return j, nil
}

func (j *judging) examine(ctx context.Context, files fs.FS) (workspace.Exam, error) {
	doctor, err := j.ws.Doctor(workspace.View{User: files})
	if err != nil {
		return workspace.Exam{}, err
	}
	exam := doctor.Host(ctx)
	if j.agreed && j.runsHooks {
		doctor.Live(ctx, &exam, workspace.Live{Policy: j.rules, Remembered: j.stops, DrawTime: guards.DrawTime})
	}
	exam.Results = j.rules.Apply(exam.Results, j.State.Member.Name(), exam.Facts.OS, time.Now())
	if ctx.Err() == nil && exam.GuardKey() == "" {
		return exam, errors.New("nothing was imported, as the doctor could not read the harness")
	}
	return exam, ctx.Err()
}

// try blames a merge only for what it adds.
func (j *judging) try(ctx context.Context, out reconcile.Outcome) (v verdict, err error) {
	exempted := j.newlyExempt()
	if len(j.unaccepted)+len(exempted) > 0 && out.Targets[thisMachine].Tree.Get(policy.FileName) != j.own.Get(policy.FileName) {
		return verdict{objections: []reconcile.Objection{j.objectionToPolicy(exempted)}}, nil
	}
	v.landing, err = j.land(out)
	if refusals, refused := errors.AsType[wire.Refusals](err); refused {
		return verdict{objections: syncer.ObjectionsTo(thisMachine, refusals)}, nil
	}
	if err != nil || len(v.landing.Set.Steps()) == 0 {
		return v, err
	}
	exam, err := j.examine(ctx, v.landing.Set.FS())
	if err != nil {
		return v, err
	}
	failures, findings := j.added(exam)
	v.findings = findings
	weaker, doubts := j.losses(exam, out)
	if j.runsHooks && !j.agreed {
		v.doubts = doubts
	} else {
		weaker = append(weaker, doubts...)
	}
	if j.options.AllowWeaker {
		v.weakened, weaker = weaker, nil
	}
	for _, failure := range slices.Concat(failures, weaker) {
		v.objections = append(v.objections, objectionTo(failure))
	}
	v.objections = append(v.objections, j.changedUnseen(exam, exempted)...)
	if len(v.objections) > 0 || !j.agreed {
		return v, nil
	}
	err = judge.RequireJudged(exam, j.now, j.rules)
	if refusals, refused := errors.AsType[wire.Refusals](err); refused {
		v.objections, err = syncer.ObjectionsTo(thisMachine, refusals), nil
	}
	return v, err
}

// added sorts what is new in an exam into what is red and what is not.
func (j *judging) added(exam workspace.Exam) (failures, findings []checks.Result) {
	known, failed := map[string]bool{}, map[string]bool{}
	for _, r := range j.now.Results {
		known[r.Finding], failed[r.Finding] = true, failed[r.Finding] || r.Blocks(j.rules.FailOn)
	}
	for _, r := range exam.Results {
		// No waiver makes a disk hold a name, and a check that did not finish could hide anything.
		unfit := r.Status == checks.Fail && (r.ID == "name.refused" || r.ID == "name.clash")
		switch {
		case r.ID == checks.Crashed.ID, unfit && !known[r.Finding], r.Blocks(j.rules.FailOn) && !failed[r.Finding]:
			failures = append(failures, r)
		case r.IsFinding() && r.Waived == "" && !known[r.Finding]:
			findings = append(findings, r)
		}
	}
	return failures, findings
}

// losses gives findings for what a harness surely or perhaps stops no longer.
func (j *judging) losses(exam workspace.Exam, out reconcile.Outcome) (weaker, doubts []checks.Result) {
	// A rule that stood in for one whose value was lacking is wider than any that the owner wrote.
	var standIns []string
	for _, entry := range []snapshots.Entry{j.base.Position.Marks[portable.SettingsFile].Wrote, out.Tree.Get(portable.SettingsFile)} {
		settings, _ := filediff.ContentOf(entry.ID, j.State.Objects) // Without it, such a rule counts like any other.
		standIns = append(standIns, j.State.Rules(j.rules, false).StandIns(settings)...)
	}
	var sure, unsure []live.Loss
	_, losses := exam.CompareGuards(j.stops)
	for _, loss := range losses {
		switch {
		case slices.Contains(standIns, loss.By):
		case loss.Unsure:
			unsure = append(unsure, loss)
		default:
			sure = append(sure, loss)
		}
	}
	return exam.Explain(sure), exam.Explain(unsure)
}

func objectionTo(failure checks.Result) reconcile.Objection {
	o := reconcile.Objection{
		Host: thisMachine, ID: failure.Finding, Component: failure.Component,
		Evidence: failure.Evidence, Why: failure.Message, Next: failure.Hint, Check: failure.ID,
	}
	if failure.Project == "" {
		o.Path, o.Related = failure.Path, failure.Related
	}
	if evidence, _, _ := strings.Cut(failure.Evidence, "\n"); evidence != "" && (failure.Family() == checks.LiveFamily || failure.ID == checks.Crashed.ID) {
		o.Why += " Evidence: " + strings.TrimSuffix(evidence, ".") + "."
	}
	return o
}
