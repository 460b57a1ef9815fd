package workspace

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"hsync/checks"
	"hsync/checks/facts"
	"hsync/checks/harness"
	"hsync/checks/live"
	"hsync/checks/script"
	"hsync/checks/script/code"
)

// Exams are of one view, for several systems.
type Exams []Exam

// Scripts lists the files that are run on some systems. No systems means all.
func (exams Exams) Scripts(systems []facts.OS) (names []string) {
	for _, subject := range exams.subjectsFor(systems) {
		for _, trace := range subject.Traces {
			for _, s := range trace.Scripts {
				if name := s.At.Path.Name; isRunOf(s, name) && s.At.Path.Root != harness.MachineRoot && !slices.Contains(names, name) {
					names = append(names, name)
				}
			}
		}
	}
	return names
}

// Runs reports whether one of a finding's systems runs its file, and whether it reaches its line.
func (exams Exams) Runs(at checks.Result) (file, line bool) {
	for _, trace := range exams.Traces(at) {
		for _, s := range trace.Scripts {
			if isRunOf(s, at.Path) {
				file, line = true, line || reachesLine(s, at.Line)
			}
		}
	}
	return file, line
}

// Traces lists the commands that meet a finding on its systems: those of its component, and those that run its file.
func (exams Exams) Traces(at checks.Result) (traces []*script.Trace) {
	for _, subject := range exams.subjectsFor(at.OS) {
		for _, trace := range subject.Traces {
			if trace.Command.Owner.Ref() == at.Component || runsFile(trace, at.Path) {
				traces = append(traces, trace)
			}
		}
	}
	return traces
}

func runsFile(trace *script.Trace, name string) bool {
	return slices.ContainsFunc(trace.Scripts, func(s *script.Script) bool { return isRunOf(s, name) })
}

func isRunOf(s *script.Script, name string) bool {
	return s.IsFile() && s.Source != "" && s.At.Path.Name == name
}

// LiesIn reports whether a finding lies in what a component runs.
func (exams Exams) LiesIn(at checks.Result, ref string) bool {
	return slices.ContainsFunc(exams.Traces(at), func(trace *script.Trace) bool { return trace.Command.Owner.Ref() == ref })
}

// Enforces reports whether a finding lies in a hook that can refuse something.
func (exams Exams) Enforces(at checks.Result) bool {
	return slices.ContainsFunc(exams.Traces(at), func(trace *script.Trace) bool { return trace.CanBlock })
}

// MayBlockAll reports whether a finding may have a hook refuse everything that it matches.
func (exams Exams) MayBlockAll(at checks.Result) bool {
	return at.Status == checks.Fail && slices.ContainsFunc(exams.Traces(at), func(trace *script.Trace) bool {
		switch {
		case trace.Command.FailureBlocks():
			return at.Severity == checks.Critical
		case !trace.Guards():
			return false
		case at.ID == "program.missing":
			return slices.ContainsFunc(trace.Calls, surelyExitsTwo)
		case at.ID == "hook.script-missing":
			return slices.ContainsFunc(trace.Scripts, exitsTwoIfMissing)
		}
		return at.Severity == checks.Critical && slices.Contains([]string{"shell.syntax", "shell.bashism", "shell.crlf"}, at.ID)
	})
}

func surelyExitsTwo(call *script.Call) bool {
	return call.Name == "exit" && call.Certain && len(call.Args) == 1 && call.Args[0].Text == "2"
}

func exitsTwoIfMissing(s *script.Script) bool {
	return s.File.Presence == harness.Missing && s.Start == script.Interpreted && (s.Language == code.Python || s.Interpreter == "sh" || s.Interpreter == "dash")
}

// Weakened lists the guards and deny rules that, as far as reading shows, refuse less than before some
// findings were cleared.
func (exams Exams) Weakened(earlier Exams, cleared []checks.Result) (weaker []checks.Result) {
	for i, exam := range exams {
		if len(exam.subjects) > 0 && len(earlier[i].subjects) > 0 {
			before, _ := earlier[i].CompareGuards(nil)
			_, losses := exam.CompareGuards(StopsInEffect(before.Stops, cleared))
			weaker = append(weaker, exam.Explain(losses)...)
		}
	}
	return weaker
}

// StopsInEffect leaves out what a hook only seemed to watch, since one of the findings kept it from firing.
func StopsInEffect(stops []live.Stop, findings []checks.Result) []live.Stop {
	return slices.DeleteFunc(slices.Clone(stops), func(stop live.Stop) bool {
		return stop.Basis == live.Watched && slices.ContainsFunc(findings, func(r checks.Result) bool { return r.SilencesHook() && r.Component == stop.By })
	})
}

// Loads reports whether a finding lies in the definition of a component, and whether one of its systems loads that.
func (exams Exams) Loads(at checks.Result) (defined, loads bool) {
	for _, subject := range exams.subjectsFor(at.OS) {
		var inFile, named []*harness.Component
		for _, c := range subject.Harness.Components {
			if c.Kind == harness.ScriptKind || subject.Harness.Show(c.Location.Path) != at.Path {
				continue
			}
			inFile = append(inFile, c)
			if c.Ref() == at.Component {
				named = append(named, c)
			}
		}
		if len(named) == 0 {
			named = inFile
		}
		defined = defined || len(named) > 0
		loads = loads || slices.ContainsFunc(named, func(c *harness.Component) bool { return c.Loads })
	}
	return defined, loads
}

func (exams Exams) subjectsFor(systems []facts.OS) (subjects []*checks.Subject) {
	for _, exam := range exams {
		if len(systems) == 0 || slices.Contains(systems, exam.Facts.OS) {
			subjects = append(subjects, exam.subjects...)
		}
	}
	return subjects
}

func reachesLine(s *script.Script, line int) bool {
	for _, stmt := range s.Statements {
		first, last := int(stmt.Pos().Line()), int(stmt.End().Line())
		// The body of a compound statement has statements of its own.
		if _, simple := stmt.Cmd.(*syntax.CallExpr); line == first || simple && first < line && line <= last {
			return true
		}
	}
	return slices.ContainsFunc(s.CodeCalls, func(call *script.CodeCall) bool { return call.Site.Location().Line == line })
}
