package hookio

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"hsync/checks/internal/repair"
	"hsync/checks/script"
	"hsync/checks/script/code"
	"hsync/internal/jsondoc"
	"hsync/internal/textual"
)

// asContext turns all that a script prints into additionalContext. The client takes one object and nothing beside it,
// so no run of the hook may print twice.
func (h hook) asContext(s *script.Script) []repair.Change {
	if !textual.Among(h.event.Name, takesContext) || !h.servesOneEvent(s) || slices.ContainsFunc(h.Calls, func(call *script.Call) bool { return h.mayPrintBeside(s, call) }) {
		return nil
	}
	var prints []act
	for _, other := range h.Scripts {
		acts := h.acts(other)
		for _, a := range acts {
			if a.stdout && a.status == "" && reachesClient(other) && !endsInFailure(acts, a) {
				prints = append(prints, a)
			}
		}
	}
	switch {
	case slices.ContainsFunc(prints, func(a act) bool { return a.site.Script != s }):
		return nil
	case s.Shell != nil:
		return h.shellContext(s, prints)
	case len(prints) == 1:
		return h.codeContext(prints[0])
	}
	return nil
}

const silent = "[ test true false : cd set exit return read shift unset export local trap source . command type hash exec break continue mkdir rm touch mv cp sleep"

// mayPrintBeside reports whether a call may put something on the client's stdout, other than as an act of the script.
func (h hook) mayPrintBeside(s *script.Script, call *script.Call) bool {
	isQuiet := call.Name == "grep" && slices.ContainsFunc(call.Args, func(v script.Value) bool { return quietOption().MatchString(v.Text) })
	startsScript := slices.ContainsFunc(h.Scripts, func(o *script.Script) bool { return o.Caller == call && o.Language != "" && o.Source != "" })
	isAct := call.Site.Script == s && s.Shell != nil && (textual.Among(call.Name, "echo printf") || call.Name == "cat" && hereDocument(call) != "")
	return !call.Captured && !call.Probe && reachesClient(call.Site.Script) && !isQuiet && !startsScript && !isAct &&
		!textual.Among(call.Name, silent) && !strings.HasPrefix(call.Site.Text(), "#!")
}

// message is statements in a row that print.
type message struct {
	stmts []*syntax.Stmt
	// ends is set when an exit follows them.
	ends bool
}

func (h hook) shellContext(s *script.Script, prints []act) []repair.Change {
	var messages []message
	for _, a := range prints {
		at := slices.IndexFunc(s.Statements, func(stmt *syntax.Stmt) bool {
			return repair.Is[*syntax.CallExpr](stmt.Cmd) && s.NodeSite(stmt.Cmd) == a.site
		})
		if at < 0 || slices.ContainsFunc(repair.Around(s, s.Statements[at]), mayRepeat) {
			return nil
		}
		stmt := s.Statements[at]
		if last := len(messages) - 1; last >= 0 && nextStatement(s, messages[last].stmts[len(messages[last].stmts)-1]) == stmt {
			messages[last].stmts = append(messages[last].stmts, stmt)
		} else {
			messages = append(messages, message{stmts: []*syntax.Stmt{stmt}})
		}
		next := nextStatement(s, stmt)
		messages[len(messages)-1].ends = next != nil && strings.HasPrefix(s.NodeSite(next).Text(), "exit")
	}
	for i, first := range messages {
		if !first.ends && slices.ContainsFunc(messages[i+1:], func(later message) bool { return !areAlternatives(s, first.stmts[0], later.stmts[0]) }) {
			return nil
		}
	}
	return all(messages, func(m message) []repair.Change { return h.printAsContext(s, m.stmts) })
}

func mayRepeat(n syntax.Node) bool {
	return repair.Is[*syntax.ForClause](n) || repair.Is[*syntax.WhileClause](n) || repair.Is[*syntax.FuncDecl](n) || repair.Is[*syntax.Subshell](n)
}

// nextStatement is the one that follows in the same list, or nil.
func nextStatement(s *script.Script, stmt *syntax.Stmt) *syntax.Stmt {
	var list []*syntax.Stmt
	switch parent := repair.Around(s, stmt)[0].(type) {
	case *syntax.File:
		list = parent.Stmts
	case *syntax.Block:
		list = parent.Stmts
	case *syntax.IfClause:
		list = parent.Then
	case *syntax.CaseItem:
		list = parent.Stmts
	}
	if at := slices.Index(list, stmt); at >= 0 && at+1 < len(list) {
		return list[at+1]
	}
	return nil
}

// areAlternatives reports whether two statements lie in different arms of one if or case.
func areAlternatives(s *script.Script, first, later *syntax.Stmt) bool {
	aroundFirst, aroundLater := repair.Around(s, first), repair.Around(s, later)
	switch shared := aroundFirst[slices.IndexFunc(aroundFirst, func(n syntax.Node) bool { return slices.Contains(aroundLater, n) })].(type) {
	case *syntax.CaseClause:
		return !slices.ContainsFunc(shared.Items, func(item *syntax.CaseItem) bool { return item.Op != syntax.Break })
	case *syntax.IfClause:
		return shared.Else != nil && slices.Contains(aroundLater, syntax.Node(shared.Else))
	}
	return false
}

// printAsContext spells the reply out if the text is fixed. Otherwise it needs jq, which the hook must use already.
func (h hook) printAsContext(s *script.Script, stmts []*syntax.Stmt) []repair.Change {
	site := s.Site(repair.Head(s, stmts[0]).Start, repair.Head(s, stmts[len(stmts)-1]).End)
	var lines []string
	for _, stmt := range stmts {
		if line, fixed := fixedEcho(stmt); fixed {
			lines = append(lines, line)
		}
	}
	usesJQ := slices.ContainsFunc(h.Calls, func(call *script.Call) bool { return call.Name == "jq" && !call.Probe && !call.Checked })
	switch {
	case len(lines) == len(stmts) && (len(stmts) == 1 || !strings.Contains(site.Text(), "#")):
		reply := h.contextReply(jsondoc.Compact(strings.Join(lines, "\n")))
		return replace(site, `printf '%s\n' '`+repair.InSingleQuotes(reply)+"'")
	case len(stmts) == 1 && fixedHereDocument(s, stmts[0]).Script != nil:
		body := fixedHereDocument(s, stmts[0])
		return replace(body, h.contextReply(jsondoc.Compact(body.Text())))
	case usesJQ && !slices.ContainsFunc(stmts, func(stmt *syntax.Stmt) bool { return stmt.Background || stmt.Negated }):
		filter := " | jq -Rs '" + h.contextReply(`rtrimstr("\n")`) + "'"
		if len(stmts) == 1 {
			return []repair.Change{repair.Append(site, filter)}
		}
		return []repair.Change{repair.Prepend(site, "{ "), repair.Append(site, "; }"+filter)}
	}
	return nil
}

// fixedEcho is what an echo prints, if every shell prints the same on every run.
func fixedEcho(stmt *syntax.Stmt) (line string, fixed bool) {
	call := stmt.Cmd.(*syntax.CallExpr)
	if len(stmt.Redirs) > 0 || len(call.Args) > 2 || call.Args[0].Lit() != "echo" {
		return "", false
	}
	if len(call.Args) == 1 {
		return "", true
	}
	switch part := call.Args[1].Parts[0].(type) {
	case *syntax.SglQuoted:
		line, fixed = part.Value, true
	case *syntax.DblQuoted:
		line = (&syntax.Word{Parts: part.Parts}).Lit()
		fixed = line != "" || len(part.Parts) == 0
	}
	return line, fixed && len(call.Args[1].Parts) == 1 && !strings.Contains(line, `\`) && !strings.HasPrefix(line, "-")
}

// fixedHereDocument is the text, less its last newline, that cat prints from a here-document in which nothing expands.
func fixedHereDocument(s *script.Script, stmt *syntax.Stmt) script.Site {
	if len(stmt.Redirs) != 1 || len(stmt.Cmd.(*syntax.CallExpr).Args) != 1 {
		return script.Site{}
	}
	r := stmt.Redirs[0]
	if r.Op != syntax.Hdoc || r.Hdoc == nil || !isQuoted(s.NodeSite(r.Word)) || !strings.HasPrefix(s.NodeSite(r.Hdoc).Text(), r.Hdoc.Lit()) {
		return script.Site{}
	}
	start := s.NodeSite(r.Hdoc).Start
	return s.Site(start, start+len(strings.TrimSuffix(r.Hdoc.Lit(), "\n")))
}

// codeContext wraps the one print of a script, when that has one text.
func (h hook) codeContext(a act) []repair.Change {
	s, call := a.site.Script, codeCallAt(a.site)
	if call == nil || len(call.Args) != 1 || len(call.Keywords) > 0 || len(call.Args[0]) == 0 || call.Args[0][0].Kind != code.String {
		return nil
	}
	for _, region := range s.Code.Around(call.At) {
		if region.Kind == code.Block && !runsOnce(s, region) || region.Kind == code.Function && region.Name != "main" {
			return nil
		}
	}
	text := s.ExprSite(call.Args[0])
	switch {
	case call.Name == "print" && importsJSON().MatchString(s.Source):
		return replace(text, "json.dumps("+h.contextReply(text.Text())+")")
	case call.Name == "console.log":
		return replace(text, "JSON.stringify("+h.contextReply(text.Text())+")")
	}
	return nil
}

var importsJSON = textual.Lazy(`(?m)^import (?:\w+, *)*json *(?:,|\r?$)`)
