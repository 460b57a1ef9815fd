package hookio

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"hsync/checks"
	"hsync/checks/harness"
	"hsync/checks/internal/common"
	"hsync/checks/script"
	"hsync/internal/textual"
)

var statusLineFails = &checks.Check{
	ID: "protocol.status-line-exit", Severity: checks.Medium, PerSystem: true,
	Title: "Status line exits with a failure",
	Cause: "The client hides a status line whose command does not exit 0, whatever it printed. A script exits with the status " +
		"of its last command, and a test that does not hold is a failure.",
	Hint: "End the script with exit 0.",
	Run:  common.EachTrace(findFailingStatusLines),
}

func findFailingStatusLines(subject *checks.Subject, trace *script.Trace, report checks.Report) {
	if trace.Command.Owner.Kind != harness.StatusLineKind || trace.Truncated {
		return
	}
	line := hook{Trace: trace, subject: subject}
	for _, s := range trace.Scripts {
		if s.Start == script.Sourced || s.Start == script.Imported || !decides(s) || !reachesClient(s) {
			continue
		}
		if site, finding := line.failure(s); finding.Message != "" {
			finding.At, finding.Component = site.Location(), trace.Command.Owner
			finding.Related = []harness.Path{trace.Command.Location.Path}
			report(common.ForOwner(finding))
			return
		}
	}
}

// failure finds how a script exits with a failure though it has a line to show.
func (h hook) failure(s *script.Script) (script.Site, checks.Finding) {
	acts := h.acts(s)
	printsBefore := func(site script.Site) bool {
		return slices.ContainsFunc(acts, func(a act) bool { return a.stdout && a.site.End <= site.Start })
	}
	for _, a := range acts {
		fails := strings.Trim(a.status, "0123456789") == "" && strings.Trim(a.status, "0") != ""
		if fails && a.statusSite.Script != nil && printsBefore(a.site) && h.always(a.site) {
			return a.site, checks.Finding{Message: "The status line exits with status " + a.status + ", so the client hides it.", Hint: "Exit with 0 here."}
		}
	}
	if s.Shell == nil || len(s.Shell.Stmts) == 0 {
		return script.Site{}, checks.Finding{}
	}
	if test := h.lastTest(s, s.Shell.Stmts, maxCallers); test != nil && printsBefore(s.NodeSite(test)) {
		return s.NodeSite(test), checks.Finding{
			Status:  checks.Warn,
			Message: "This test is the last command, so whenever it does not hold the status line exits 1 and the client hides it.",
		}
	}
	if last := s.Shell.Stmts[len(s.Shell.Stmts)-1]; isQuery(last) && printsBefore(s.NodeSite(last)) {
		return s.NodeSite(last), checks.Finding{
			Status:  checks.Warn,
			Message: "This is the last command, so whenever it finds nothing the status line exits non-zero and the client hides it.",
		}
	}
	if lookup := fatalLookup(s); lookup != nil {
		return s.NodeSite(lookup), checks.Finding{
			Status: checks.Warn, Hint: "Add || true inside the brackets.",
			Message: "Outside a repository git fails here, so under set -e the status line exits non-zero and the client hides it.",
		}
	}
	return script.Site{}, checks.Finding{}
}

// lastTest finds a test whose failure would be the status of a list of statements.
func (h hook) lastTest(s *script.Script, list []*syntax.Stmt, callers int) *syntax.Stmt {
	if len(list) == 0 || callers == 0 {
		return nil
	}
	last := list[len(list)-1]
	if last.Background || !slices.Contains(s.Statements, last) {
		return nil
	}
	var branches [][]*syntax.Stmt
	switch cmd := last.Cmd.(type) {
	case *syntax.BinaryCmd:
		if cmd.Op == syntax.AndStmt && mayFail(cmd.X) && !h.isCertain(cmd.Y) {
			return last
		}
	case *syntax.Block:
		branches = append(branches, cmd.Stmts)
	case *syntax.ForClause:
		branches = append(branches, cmd.Do)
	case *syntax.IfClause:
		for ; cmd != nil; cmd = cmd.Else {
			branches = append(branches, cmd.Then)
		}
	case *syntax.CaseClause:
		for _, item := range cmd.Items {
			branches = append(branches, item.Stmts)
		}
	case *syntax.CallExpr:
		if body := bodyOf(s, programOf(cmd)); body != nil {
			return h.lastTest(s, []*syntax.Stmt{body}, callers-1)
		}
		// These two pass on the status of the command before them.
		if text := s.NodeSite(cmd).Text(); text == "exit" || text == "exit $?" {
			return h.lastTest(s, list[:len(list)-1], callers)
		}
	}
	for _, branch := range branches {
		if test := h.lastTest(s, branch, callers); test != nil {
			return test
		}
	}
	return nil
}

// isCertain reports whether the host is sure to run a statement, so that the test before it holds.
func (h hook) isCertain(stmt *syntax.Stmt) bool {
	return slices.ContainsFunc(h.Calls, func(call *script.Call) bool { return call.Certain && call.Node != nil && call.Node == stmt.Cmd })
}

// mayFail holds for a command that is run to ask a question.
func mayFail(stmt *syntax.Stmt) bool {
	switch cmd := stmt.Cmd.(type) {
	case *syntax.TestClause, *syntax.ArithmCmd:
		return true
	case *syntax.BinaryCmd:
		return mayFail(cmd.Y) || cmd.Op == syntax.AndStmt && mayFail(cmd.X)
	case *syntax.CallExpr:
		return textual.Among(programOf(cmd), "[ test grep git command")
	}
	return false
}

// isQuery holds for git or grep, alone or at the end of a pipe.
func isQuery(stmt *syntax.Stmt) bool {
	if pipe, ok := stmt.Cmd.(*syntax.BinaryCmd); ok && pipe.Op == syntax.Pipe {
		return isQuery(pipe.Y)
	}
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	return ok && textual.Among(programOf(call), "git grep")
}

func programOf(call *syntax.CallExpr) string {
	if len(call.Args) == 0 {
		return ""
	}
	return call.Args[0].Lit()
}

func bodyOf(s *script.Script, function string) *syntax.Stmt {
	for _, stmt := range s.Statements {
		if declared, ok := stmt.Cmd.(*syntax.FuncDecl); ok && declared.Name != nil && declared.Name.Value == function {
			return declared.Body
		}
	}
	return nil
}

var (
	exitsOnError = textual.Lazy(`^set -\w*e`)
	quietGit     = textual.Lazy(`^\w+="?\$\(git [^|;&]*2> ?/dev/null\)"?$`)
)

// fatalLookup finds a question to git whose failure is hidden but not handled, under set -e.
func fatalLookup(s *script.Script) *syntax.Stmt {
	fatal := false
	for _, stmt := range s.Shell.Stmts {
		switch text := s.NodeSite(stmt).Text(); {
		case exitsOnError().MatchString(text):
			fatal = true
		case fatal && quietGit().MatchString(text):
			return stmt
		case strings.HasPrefix(text, "set +e"), strings.Contains(text, "git") && strings.Contains(text, "exit"):
			return nil
		}
	}
	return nil
}
