package inspect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"hsync/agent/internal/change"
	"hsync/agent/internal/workspace"
	"hsync/agent/reports"
	"hsync/checks"
	"hsync/checks/ask"
	"hsync/checks/facts"
	"hsync/checks/live"
	"hsync/checks/live/sandbox"
	"hsync/checks/policy"
	"hsync/parity"
)

// DoctorOptions widen or tighten the doctor.
type DoctorOptions struct {
	// Targets are stock profiles to judge for, besides this host.
	Targets []facts.OS
	// FailOn takes the place of the policy's.
	FailOn checks.Severity
	// Live runs the hooks and MCP servers too, in a sandbox.
	Live bool
}

// DoctorReport is what the doctor finds on this host.
type DoctorReport struct {
	Green  bool            `json:"green"`
	FailOn checks.Severity `json:"failOn"`
	Host   string          `json:"host"`
	// Harness is the folder that was judged.
	Harness    string          `json:"harness"`
	Facts      *facts.Facts    `json:"facts"`
	Targets    []facts.OS      `json:"targets,omitempty"`
	Components int             `json:"components"`
	Results    []checks.Result `json:"results"`
	// Unjudged lists the guards that were neither read to the end nor run, of which Green says nothing.
	Unjudged []parity.UnjudgedGuard `json:"unjudgedGuards"`
	// Fixable lists the findings for which fix has a repair to try. To try them would take several more judgements.
	Fixable []string `json:"fixable"`
	// Live is set when hooks were run.
	Live *LiveReport `json:"live,omitempty"`
	// PolicyUnaccepted is set when hsync.toml, which the doctor follows, is not the policy that gates follow.
	PolicyUnaccepted bool `json:"policyUnaccepted,omitempty"`

	// Columns has this host first, and then each stock profile.
	Columns []parity.Host `json:"-"`
}

// Doctor judges this host's harness.
func (in *Inspector) Doctor(ctx context.Context, options DoctorOptions) (DoctorReport, error) {
	doctor, err := in.Workspace.Doctor(workspace.View{})
	if err != nil {
		return DoctorReport{}, err
	}
	rules, err := in.State.Policy.Working()
	if err != nil {
		return DoctorReport{}, err
	}
	own, predicted := doctor.HostAndPredict(ctx, options.Targets...)
	if options.Live {
		if own.Facts.Stock {
			return DoctorReport{}, errors.New("a host that simulates a system runs no hooks, so --live has nothing to show")
		}
		doctor.Live(ctx, &own, workspace.Live{Policy: rules, Windows: slices.Contains(options.Targets, facts.Windows), Progress: in.liveProgress})
		in.Progress("")
	}
	runs := in.underPolicy(rules, own, predicted)
	report := DoctorReport{
		FailOn: cmp.Or(options.FailOn, rules.FailOn), Host: in.State.Member.Name(), Harness: in.State.HarnessDir,
		Facts: own.Facts, Targets: options.Targets, Results: reports.OrEmpty(checks.Merge(runs...)),
		Live: liveReport(own), PolicyUnaccepted: in.State.Policy.Unaccepted(),
	}
	slices.SortStableFunc(report.Results, checks.WorstFirst(report.FailOn))
	report.Green, report.Fixable = checks.Green(report.Results, report.FailOn), []string{}
	for _, result := range report.Results {
		if in.offersRepair(result) {
			report.Fixable = append(report.Fixable, result.Finding)
		}
	}
	slices.Sort(report.Fixable)
	report.Columns = doctorColumns(in.State.Member.Name(), own, predicted)
	report.Unjudged = parity.UnjudgedGuards(report.Columns, rules)
	if own.Inventory != nil {
		report.Components = len(own.Inventory.Components)
	}
	return report, ctx.Err()
}

// doctorColumns has this host first, and then each stock profile.
func doctorColumns(name string, own workspace.Exam, predicted []workspace.Exam) []parity.Host {
	columns := []parity.Host{{Name: name, Facts: *own.Facts, Results: own.Results}}
	if own.Live != nil {
		columns[0].Behaviour, columns[0].Tools = own.Live.Behaviour, own.Live.Tools
	}
	for _, exam := range predicted {
		columns = append(columns, parity.Host{Name: "stock " + string(exam.Facts.OS), Facts: *exam.Facts, Results: exam.Results})
	}
	return columns
}

// underPolicy applies the policy to this host's results, and to each prediction's, which belongs to no host.
func (in *Inspector) underPolicy(rules *policy.Policy, own workspace.Exam, predicted []workspace.Exam) [][]checks.Result {
	runs := [][]checks.Result{rules.Apply(own.Results, in.State.Member.Name(), own.Facts.OS, time.Now())}
	for _, exam := range predicted {
		runs = append(runs, rules.Apply(exam.Results, "", exam.Facts.OS, time.Now()))
	}
	return runs
}

// OpenResults judges a view here and for the stock profiles, and keeps the findings that are not waived.
func (in *Inspector) OpenResults(ctx context.Context, view workspace.View) ([]checks.Result, error) {
	doctor, err := in.Workspace.Doctor(view)
	if err != nil {
		return nil, err
	}
	open, _, err := in.examineAll(ctx, doctor)
	return open, err
}

func (in *Inspector) examineAll(ctx context.Context, doctor *workspace.Doctor) ([]checks.Result, workspace.Exams, error) {
	rules, err := in.State.Policy.Working()
	if err != nil {
		rules = in.State.Policy.Lenient()
	}
	own, predicted := doctor.Host(ctx), doctor.Predict(ctx, facts.Systems()...)
	open := slices.DeleteFunc(checks.Merge(in.underPolicy(rules, own, predicted)...), func(r checks.Result) bool { return !r.IsOpen() })
	return open, append(predicted, own), ctx.Err()
}

// Breaks lists the open findings that a change to the user harness would add.
func (in *Inspector) Breaks(ctx context.Context, set *change.Set) ([]checks.Result, error) {
	before, beforeErr := in.OpenResults(ctx, workspace.View{})
	after, afterErr := in.OpenResults(ctx, workspace.View{User: set.FS()})
	return change.Surplus(after, change.Census(before)), cmp.Or(beforeErr, afterErr)
}

// LiveReport is what running the hooks and servers showed, besides findings.
type LiveReport struct {
	// Confinement is what was in force.
	Confinement sandbox.Confinement `json:"confinement"`
	Behaviour   []live.Behaviour    `json:"behaviour"`
	// Judge says whether this host's client or the tables judged what loads.
	Judge ask.Judge `json:"judge"`
	// Tools lists each MCP server's tools.
	Tools map[string][]string `json:"tools"`
}

func liveReport(exam workspace.Exam) *LiveReport {
	report := exam.Live
	if report == nil {
		return nil
	}
	return &LiveReport{Confinement: report.Confinement, Behaviour: reports.OrEmpty(report.Behaviour), Judge: exam.Judge, Tools: report.Tools}
}

func (in *Inspector) liveProgress(done, total int) {
	in.Progress(fmt.Sprintf("Running hooks: %d of %d", done, total))
}

// RunLive runs this host's own hooks, which leaves what they showed in the cache for its next digest.
func (in *Inspector) RunLive(ctx context.Context, predictWindows bool) (workspace.Exam, error) {
	rules, err := in.State.Policy.Effective()
	if err != nil {
		return workspace.Exam{}, err
	}
	doctor, err := in.Workspace.Doctor(workspace.View{})
	if err != nil {
		return workspace.Exam{}, err
	}
	defer in.Progress("")
	exam := doctor.Host(ctx)
	doctor.Live(ctx, &exam, workspace.Live{Policy: rules, Windows: predictWindows, Progress: in.liveProgress})
	return exam, ctx.Err()
}
