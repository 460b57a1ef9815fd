package workspace

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"hsync/agent/internal/state"
	"hsync/checks"
	"hsync/checks/ask"
	"hsync/checks/catalog"
	"hsync/checks/facts"
	"hsync/checks/live"
	"hsync/checks/policy"
	"hsync/checks/portable"
)

// Live says how hooks are run.
type Live struct {
	Policy *policy.Policy
	// Windows also predicts for stock Windows.
	Windows bool
	// CachedOnly runs nothing, and reports what earlier runs showed of the same hooks.
	CachedOnly bool
	// FollowsClient, with CachedOnly, still asks a client that has been updated or that differs from the tables.
	FollowsClient bool
	Progress      func(done, total int)
	// GuardsOnly, Remembered and DrawTime are as in live.Options, for the first workspace.
	GuardsOnly bool
	Remembered []live.Stop
	DrawTime   time.Duration
}

func (l Live) asking() ask.Mode {
	switch {
	case l.FollowsClient:
		return ask.OnNews
	case l.CachedOnly || l.GuardsOnly:
		return ask.Never
	}
	return ask.Always
}

// Live asks the client about an exam that Host gave, runs its hooks and servers, and adds what they show. A simulated
// host runs nothing.
func (d *Doctor) Live(ctx context.Context, exam *Exam, options Live) {
	if exam.Facts.Stock {
		return
	}
	d.askClient(ctx, exam, options.asking())
	exam.Live = &live.Report{Tools: map[string][]string{}}
	runs := [][]checks.Result{exam.Results}
	static := options.Policy.Apply(exam.Results, "", exam.Facts.OS, time.Now())
	for _, subject := range exam.subjects {
		if options.GuardsOnly && exam.firstRun != nil {
			break
		}
		var report live.Report
		err := checks.Contain(func() error {
			made := d.liveOptions(subject, exam.subjects, options)
			report = live.Run(ctx, subject, made)
			report.Results = withoutLostExits(ctx, report.Results, made)
			return ctx.Err()
		})
		if err != nil {
			report.Results = append(report.Results, checks.Crash("Running the hooks", err))
		}
		runs = append(runs, slices.DeleteFunc(report.Results, func(r checks.Result) bool { return repeats(r, static) }))
		if exam.firstRun == nil {
			exam.firstRun = &report
		}
		exam.Live.Confinement = report.Confinement
		exam.Live.Behaviour = appendNew(exam.Live.Behaviour, report.Behaviour)
		exam.Live.Predicted = appendNew(exam.Live.Predicted, report.Predicted)
		exam.Live.Unrun = slices.Compact(slices.Sorted(slices.Values(append(exam.Live.Unrun, report.Unrun...))))
		maps.Copy(exam.Live.Tools, report.Tools)
	}
	exam.Results = withoutConfirmed(checks.Merge(runs...))
}

func (d *Doctor) liveOptions(subject *checks.Subject, all []*checks.Subject, options Live) live.Options {
	w := d.Workspace
	made := live.Options{
		Home: w.State.Home, HarnessDir: w.State.HarnessDir, StateDir: w.State.Dir, Env: w.State.Environ(), Version: state.Version(),
		CacheDir: w.State.Path(state.LiveCache), Policy: options.Policy, CachedOnly: options.CachedOnly, Progress: options.Progress,
		Workspaces: all, SharedProject: d.sharedProject,
	}
	if subject == all[0] {
		made.GuardsOnly, made.Remembered, made.DrawTime = options.GuardsOnly, options.Remembered, options.DrawTime
	}
	if options.Windows && subject.Facts.OS != facts.Windows {
		windows := facts.Stock(facts.Windows)
		windows.Client = subject.Facts.Client
		made.Windows = checks.NewSubject(transplant(subject.Harness.Source, windows, nil), windows, subject.Now)
	}
	return made
}

// withoutLostExits leaves out twins whose exit 2 came back as 1, when the prediction for Windows names the launcher at fault.
func withoutLostExits(ctx context.Context, results []checks.Result, options live.Options) []checks.Result {
	lost := func(r checks.Result) bool {
		return r.ID == "live.twin-differs" && r.Cause.Exit == 1
	}
	if !slices.ContainsFunc(results, lost) {
		return results
	}
	static := options.Policy.Apply(checks.Run(ctx, options.Windows, catalog.All()), "", facts.Windows, time.Now())
	if !slices.ContainsFunc(static, func(r checks.Result) bool { return r.ID == "twin.exit-code" && r.Blocks(checks.Critical) }) {
		return results
	}
	return slices.DeleteFunc(results, lost)
}

// stopsAScript lists the static findings about a script that running it can only confirm.
var stopsAScript = []string{"shell.syntax", "shell.crlf", "shell.not-executable", "program.missing", "python.import"}

// repeats reports a live result for a component that a static failure, at least as grave, already explains.
func repeats(result checks.Result, static []checks.Result) bool {
	return result.Component != "" && result.ID != "live.leak" && !result.Predicted && slices.ContainsFunc(static, func(known checks.Result) bool {
		sameScript := known.Path == result.Path && !portable.IsSettings(result.Path) &&
			(known.Family() == checks.ProtocolFamily || result.ID != "live.expectation" && slices.Contains(stopsAScript, known.ID))
		lostExit := known.ID == "twin.exit-code" && result.ID == "live.does-not-block" && result.Cause.Exit == 1
		sameScript = sameScript || lostExit && slices.Contains(known.Related, result.Path)
		// A missing program is one finding, however many hooks need it.
		sameProgram := result.ID == "live.crash" && result.Cause.Program != "" && result.Cause.Program == known.Cause.Program
		sameScript = sameScript || sameProgram
		// Once it is waived it still explains a crash, or one fault would need two waivers, but nothing else.
		if result.ID == "live.crash" || sameScript {
			known.Waived = ""
		}
		return (sameScript || known.Component == result.Component) && known.Blocks(checks.High) && known.Severity.Rank() >= result.Severity.Rank()
	})
}

// appendNew leaves out the user's hooks. They run again with each workspace, which may sway them and which other hosts may lack.
func appendNew(list, more []live.Behaviour) []live.Behaviour {
	return append(list, slices.DeleteFunc(more, func(b live.Behaviour) bool {
		return slices.ContainsFunc(list, func(known live.Behaviour) bool { return known.Hook == b.Hook && known.Edition == b.Edition })
	})...)
}

// HookKeys hashes, for each hook, everything in the harness that it depends on.
func (e Exam) HookKeys() map[string]string {
	keys := map[string]string{}
	for _, subject := range e.subjects {
		// Two workspaces may each have a hook of one name, and a change to either counts.
		for hook, key := range live.Keys(subject) {
			if !strings.Contains(keys[hook], key) {
				keys[hook] += key
			}
		}
	}
	return keys
}
