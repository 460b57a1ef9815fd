package live

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/harness"
	"hsync/checks/live/internal/protocol"
	"hsync/checks/policy"
	"hsync/checks/script"
	"hsync/internal/lists"
)

// findingSet gathers findings by check, for checks.Place to redact and place.
type findingSet map[string][]checks.Finding

func (l findingSet) results(subject *checks.Subject) []checks.Result {
	found := map[*checks.Check][]checks.Finding{}
	for _, check := range All() {
		found[check] = l[check.ID]
	}
	return checks.Place(subject, found)
}

func (l findingSet) add(owner *harness.Component, trace *script.Trace, f finding) {
	placed := checks.Finding{
		Key: f.Key, Component: owner, Severity: f.Severity, Status: f.Status, Message: f.Message, Evidence: f.Evidence, Hint: f.Hint,
		Cause: f.Cause,
	}
	if owner != nil {
		placed.At, placed.Key, placed.Related = owner.Location, owner.Ref()+" "+f.Key, []harness.Path{owner.Location.Path}
	}
	if trace != nil && trace.Command.Hook != nil {
		placed.At = decider(trace)
	}
	l[f.Check] = append(l[f.Check], placed)
}

func behaviours(inv *harness.Inventory, trace *script.Trace, edition string, decisions []decided) []Behaviour {
	ref, path := trace.Command.Owner.Ref(), inv.Show(decider(trace).Path)
	return lists.Map(decisions, func(d decided) Behaviour {
		return Behaviour{Hook: ref, Path: path, Probe: d.Probe, Decision: d.Decision, Guard: trace.Guards(), Edition: edition}
	})
}

func (d *doctor) report() Report {
	report := Report{Confinement: d.confinement, Tools: map[string][]string{}, answers: d.guardAnswers()}
	found, predicted := findingSet{}, findingSet{}
	for _, c := range d.hooks {
		if why, evidence := d.unsafe(c); why != "" && !d.CachedOnly {
			found.add(c.hook.Component, c.trace, finding{Check: Unconfined.ID, Status: checks.Skip, Evidence: evidence,
				Message: fmt.Sprintf("It was not run, because it %s and this system cannot confine it.", why)})
		}
		if !d.CachedOnly && (c.outcome == nil && c.mayBlock() || c.outcome != nil && c.outcome.Unrun) {
			report.Unrun = append(report.Unrun, c.hook.Ref())
		}
		if c.outcome == nil {
			continue
		}
		for _, f := range c.outcome.Findings {
			found.add(c.hook.Component, c.trace, f)
		}
		report.Behaviour = append(report.Behaviour, behaviours(d.subject.Harness, c.trace, d.edition(c), c.outcome.Decisions)...)
		if trace, p := d.windows.traceFor(c.hook), c.outcome.Windows; trace != nil && p != nil {
			for _, f := range p.Findings {
				predicted.add(c.hook.Component, trace, f)
			}
			report.Predicted = append(report.Predicted, behaviours(d.windows.Harness, trace, d.edition(c), p.Decisions)...)
		}
	}
	for _, want := range d.Policy.Live.Expect {
		report.Unrun = append(report.Unrun, d.judgeExpectation(found, want)...)
	}
	d.reportServers(found, report.Tools)
	d.reportLeaks(found)
	if !d.CachedOnly {
		d.reportUnrunnable(found)
	}
	report.Results = found.results(d.subject)
	if d.windows != nil {
		report.Results = checks.Merge(report.Results, predicted.results(d.windows.Subject))
	}
	report.Unrun = lists.Distinct(report.Unrun)
	return report
}

func (d *doctor) isMeantHere(c *harness.Component) bool {
	return c.Loads && c.IsMeantFor(d.subject.Facts.OS)
}

func (d *doctor) reportUnrunnable(found findingSet) {
	skip := func(c *harness.Component, message, hint string) {
		if d.isMeantHere(c) {
			found.add(c, nil, finding{Check: skipped.ID, Status: checks.Skip, Message: message, Hint: hint})
		}
	}
	const byHand = "Try it in a session of the client."
	for _, hook := range d.subject.Harness.Hooks {
		if d.Policy.Live.Exempts(hook.Ref()) {
			skip(hook.Component, "It is exempt from live checks.", "To have it run, take it out of live.exempt in hsync.toml.")
		} else if hook.Type != "command" {
			skip(hook.Component, "Only command hooks are run, and this one's type is "+hook.Type+".", byHand)
		}
	}
	for _, c := range d.subject.Harness.Components {
		if c.Kind == harness.ModKind {
			skip(c, "A mod runs inside the client, so hsync cannot run it.", byHand)
		}
	}
}

func (d *doctor) reportLeaks(found findingSet) {
	for _, place := range d.leaks.Unsearched {
		shown := d.subject.Harness.Show(d.subject.Harness.Locate(place))
		if shown == "." {
			shown = filepath.Base(place)
		}
		found.add(nil, nil, finding{Check: skipped.ID, Key: shown, Status: checks.Skip,
			Message: "Writes were not confined, and " + shown + " has too many files to search them all for what a hook wrote.",
			Hint:    "Name the files and folders that hooks write to in live.stores in hsync.toml."})
	}
	for _, file := range d.leaks.Leaks {
		at := d.subject.Harness.Locate(file)
		shown := d.subject.Harness.Show(at)
		f := checks.Finding{Key: at.Dir().Base(), Message: "A hook wrote to the real " + shown + " during the probes.", Evidence: "session id " + d.leaks.SessionID}
		// No component is named, or a static failure of the suspect would stand in for this.
		for _, c := range d.hooks {
			if slices.ContainsFunc(c.trace.Scripts, func(s *script.Script) bool { return strings.Contains(s.Source, at.Base()) }) {
				f.Related = append(f.Related, decider(c.trace).Path)
			}
		}
		if len(f.Related) > 0 {
			f.Key = shown
		}
		found[leak.ID] = append(found[leak.ID], f)
	}
}

// judgeExpectation compares an expectation with the strictest answer of the hooks that it names. It lists the guards
// among them whose answer the sandbox spoilt.
func (d *doctor) judgeExpectation(found findingSet, want policy.Expectation) (unrun []string) {
	label := describe(want)
	f := finding{Check: unmetExpectation.ID, Key: want.Hook + " " + label}
	named := namedBy(want, d.subject)
	if len(named) == 0 {
		if slices.ContainsFunc(d.Workspaces, func(s *checks.Subject) bool { return len(namedBy(want, s)) > 0 }) {
			return nil
		}
		f.Message = fmt.Sprintf("%s is expected to %s %s, but no such hook loads.", want.Hook, want.Decision, label)
		found[f.Check] = append(found[f.Check], checks.Finding{
			At: harness.Location{Path: harness.Path{Root: harness.UserRoot, Name: policy.FileName}}, Key: f.Key, Message: f.Message,
			Hint: "Restore the hook, or name it as hsync inventory does.",
		})
		return nil
	}
	by, answer, complete := d.strictest(named, label)
	if by == nil || string(answer.Decision) == want.Decision || want.Decision == "allow" && !answer.Decision.Stops() {
		return nil
	}
	f.Evidence = answer.Said
	f.Message = fmt.Sprintf("It is expected to %s %s, and its decision is %s.", want.Decision, label, answer.Decision)
	switch {
	case answer.Excuse != "":
		f.Check, f.Status, f.Message = skipped.ID, checks.Skip, f.Message+" It needs "+answer.Excuse+", so that proves nothing."
		if by.trace.Guards() {
			unrun = append(unrun, by.hook.Ref())
		}
	case !complete && !answer.Decision.Stops():
		f.Check, f.Status, f.Message = skipped.ID, checks.Skip, f.Message+" Another hook of that name was not run."
	case answer.Said == "":
		f.Message = fmt.Sprintf("It is expected to %s %s, but the client would not run it for that.", want.Decision, label)
		if want.Tool == "" && (protocol.Session{Schema: d.subject.Harness.Schema}).MatchedField(by.hook.Event) == "tool_name" {
			f.Hint = "Give the expectation a tool."
		}
	case answer.Decision.Stops():
		f.Severity = checks.High
	}
	found.add(by.hook.Component, by.trace, f)
	return unrun
}

func namedBy(want policy.Expectation, subject *checks.Subject) []*harness.Hook {
	return slices.DeleteFunc(slices.Clone(subject.Harness.Hooks), func(h *harness.Hook) bool { return !h.Loads || !concerns(want, h) })
}

// strictest is the answer that prevails among some hooks, and whether all of them gave one.
func (d *doctor) strictest(hooks []*harness.Hook, label string) (by *candidate, answer decided, complete bool) {
	rank := func(a decided) int {
		return 2*slices.Index([]Decision{Error, Timeout, Ask, Block}, a.Decision) + min(len(a.Excuse), 1)
	}
	complete = true
	for _, hook := range hooks {
		c := lists.Find(d.hooks, func(c *candidate) bool { return c.hook == hook && c.outcome != nil })
		if c == nil {
			complete = complete && !d.isMeantHere(hook.Component)
			continue
		}
		if given := cmp.Or(c.outcome.Expected[hash(label)], decided{Decision: Allow}); by == nil || rank(given) > rank(answer) {
			by, answer = c, given
		}
	}
	return by, answer, complete
}
