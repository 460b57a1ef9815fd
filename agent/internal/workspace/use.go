package workspace

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"hsync/checks"
	"hsync/checks/facts"
	"hsync/checks/harness"
	"hsync/checks/script"
)

// Exams are of one view, for several systems.
type Exams []Exam

// Runs reports whether one of the systems runs the file of a finding, and whether it reaches its line. No systems
// means any.
func (exams Exams) Runs(at checks.Result) (file, line bool) {
	for _, subject := range exams.subjectsFor(at.OS) {
		for _, trace := range subject.Traces {
			for _, s := range trace.Scripts {
				if s.IsFile() && s.Source != "" && subject.Harness.Show(s.At.Path) == at.Path {
					file, line = true, line || reachesLine(s, at.Line)
				}
			}
		}
	}
	return file, line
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
