package script

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"hsync/checks/facts"
	"hsync/internal/lists"
	"hsync/internal/textual"
)

type function struct {
	script *Script
	body   *syntax.Stmt
}

func (t *tracer) statements(sc scope, s *state, list []*syntax.Stmt) outcome {
	o := outcome{ok: s}
	for _, stmt := range list {
		o = t.statement(sc, o.either(), stmt)
	}
	return o
}

func (t *tracer) statement(sc scope, s *state, stmt *syntax.Stmt) outcome {
	if s == nil {
		return outcome{}
	}
	// Finding a variable takes longer as they pile up, so that counts as work too.
	t.steps += s.vars.height() / 256
	if !t.step(sc) {
		return decided(maybe, s)
	}
	if !sc.script.reached[stmt] {
		sc.script.reached[stmt] = true
		sc.script.Statements = append(sc.script.Statements, stmt)
	}
	if name := undecidedVariable(s, stmt); name != "" {
		var o outcome
		for _, choice := range s.find(name) {
			o = o.or(t.statement(sc.unsureIf(true), s.set(name, choice), stmt))
		}
		return o
	}
	if stmt.Negated || stmt.Background {
		sc.tolerated, sc.tested = true, true
	}
	if stmt.Background {
		sc.exits, sc.background = &outcome{}, true
	}
	sc, diverted := t.redirect(sc, s, stmt)
	o := t.command(sc, s, stmt.Cmd)
	if output := s.find(outputVar); diverted && output != nil {
		o = o.each(func(s *state) *state { return s.set(outputVar, output...) })
	}
	switch {
	case stmt.Background:
		return decided(yes, s)
	case stmt.Negated:
		return outcome{o.failed.withStatus(), o.ok}
	}
	return o
}

// undecidedVariable names a variable with several possible values that the statement's own words depend on.
// Following the statement once for each is what lets "$shell" be pwsh or powershell, rather than unknown.
func undecidedVariable(s *state, stmt *syntax.Stmt) (name string) {
	if !s.vars.hasForks() {
		return ""
	}
	var words syntax.Node
	switch cmd := stmt.Cmd.(type) {
	case *syntax.CallExpr, *syntax.TestClause, *syntax.DeclClause:
		words = cmd
	case *syntax.CaseClause:
		words = cmd.Word
	default:
		return ""
	}
	syntax.Walk(words, func(n syntax.Node) bool {
		if p, ok := n.(*syntax.ParamExp); ok && p.Param != nil && slices.ContainsFunc(s.find(p.Param.Value), namesSomething) &&
			len(s.find(p.Param.Value)) > 1 {
			name = p.Param.Value
		}
		return name == ""
	})
	return name
}

// namesSomething tells programs and paths from counters and messages, which are not worth following one by one.
func namesSomething(v Value) bool {
	program, _, _ := strings.Cut(v.Text, " ")
	return v.items != nil || v.Origin != Written || isAbs(v.Text) || isScript(v) || interpreterOf(program) != nil
}

// redirect records the files that a statement opens, and reports whether its output goes to one.
func (t *tracer) redirect(sc scope, s *state, stmt *syntax.Stmt) (_ scope, diverted bool) {
	for _, r := range stmt.Redirs {
		site := sc.script.NodeSite(r.Word)
		switch r.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			body := t.hereDocument(sc, s, r)
			t.noteDenial(body.Text)
			sc.stdin = &body
		case syntax.WordHdoc:
			body := t.word(sc, s, r.Word)
			sc.stdin = &body
		case syntax.RdrIn:
			t.use(sc, s, site, t.word(sc, s, r.Word), Read)
			sc.stdin = &unknown
		case syntax.DplIn:
		default:
			if r.Op != syntax.DplOut && r.Word.Lit() != "/dev/null" {
				t.use(sc, s, site, t.word(sc, s, r.Word), Write)
			}
			sc.quiet = sc.quiet || r.Word.Lit() == "/dev/null" && (r.Op == syntax.RdrAll || r.N != nil && r.N.Value == "2")
			diverted = diverted || r.N == nil || r.N.Value == "1"
		}
	}
	sc.captured = sc.captured || diverted
	return sc, diverted
}

func (t *tracer) command(sc scope, s *state, cmd syntax.Command) outcome {
	switch cmd := cmd.(type) {
	case *syntax.CallExpr:
		o := t.simple(sc, s, cmd)
		if !sc.tested && single(s.find(errexitVar)).Text == "on" {
			// What follows is traced all the same: its faults show once this command is mended.
			sc.exits.record(o.failed)
		}
		return o
	case *syntax.Block:
		return t.statements(sc, s, cmd.Stmts)
	case *syntax.Subshell:
		return t.subshell(sc, s, cmd.Stmts...).each(func(end *state) *state {
			return s.set(outputVar, end.find(outputVar)...).withStatus(end.status...)
		})
	case *syntax.BinaryCmd:
		return t.binary(sc, s, cmd)
	case *syntax.IfClause:
		return t.ifClause(sc, s, cmd)
	case *syntax.CaseClause:
		return t.caseClause(sc, s, cmd)
	case *syntax.ForClause:
		return t.forClause(sc, s, cmd)
	case *syntax.WhileClause:
		return t.whileClause(sc, s, cmd)
	case *syntax.TestClause:
		return decided(t.testExpr(sc, s, cmd.X), s)
	case *syntax.DeclClause:
		return decided(yes, t.declare(sc, s, cmd))
	case *syntax.FuncDecl:
		if cmd.Name != nil {
			sc.functions[cmd.Name.Value] = function{sc.script, cmd.Body}
		}
		return decided(yes, s)
	case *syntax.TimeClause:
		if cmd.Stmt != nil {
			return t.statement(sc, s, cmd.Stmt)
		}
	case *syntax.ArithmCmd, *syntax.LetClause:
		t.substitutions(sc, s, cmd)
		s = forget(s, cmd)
	case *syntax.CoprocClause:
		sc.background, sc.exits = true, &outcome{}
		t.statement(sc, s, cmd.Stmt)
	}
	return decided(maybe, s)
}

// record notes a failure that ends the process. Only its status matters from here on.
func (o *outcome) record(failed *state) {
	if failed != nil && len(failed.status) > 0 {
		if o.failed == nil {
			o.failed = failed
		}
		o.failed = o.failed.withStatus(unionCalls(o.failed.status, failed.status)...)
	}
}

func (t *tracer) subshell(sc scope, s *state, list ...*syntax.Stmt) outcome {
	sc.exits, sc.breaks, sc.continues = &outcome{}, nil, nil
	sc.returns = sc.exits
	return t.statements(sc, s, list).or(*sc.exits)
}

// capture runs statements for their output, and gives each text that it may be.
func (t *tracer) capture(sc scope, s *state, list ...*syntax.Stmt) ([]Value, outcome) {
	sc.captured, sc.tested = true, true
	o := t.subshell(sc, s.set(outputVar, text("")), list...)
	if end := o.either(); end != nil && end.find(outputVar) != nil {
		return end.find(outputVar), o.onto(s)
	}
	return []Value{unknown}, decided(maybe, s)
}

func (t *tracer) binary(sc scope, s *state, cmd *syntax.BinaryCmd) outcome {
	left := sc
	left.tested = true
	switch cmd.Op {
	case syntax.AndStmt:
		x := t.statement(left, s, cmd.X)
		return t.statement(sc.unsureIf(x.undecided()), x.ok, cmd.Y).or(outcome{failed: x.failed})
	case syntax.OrStmt:
		return t.either(sc, s, cmd)
	}
	output, _ := t.capture(sc, s, cmd.X)
	piped := single(output)
	sc.stdin = &piped
	return t.statement(sc, s, cmd.Y)
}

func (t *tracer) either(sc scope, s *state, cmd *syntax.BinaryCmd) outcome {
	sc.either = &Either{Joined: sc.captured, Outer: sc.either}
	left := sc
	left.tested, left.tolerated = true, true
	start := len(t.Calls)
	x := t.statement(left, s, cmd.X)
	middle := len(t.Calls)
	y := t.statement(sc.unsureIf(x.undecided()), x.failed, cmd.Y)
	sc.either.First, sc.either.Second = t.Calls[start:middle], t.Calls[middle:]
	return y.or(outcome{ok: x.ok})
}

func (t *tracer) condition(sc scope, s *state, list []*syntax.Stmt) outcome {
	sc.tested, sc.tolerated = true, true
	return t.statements(sc, s, list)
}

func (t *tracer) ifClause(sc scope, s *state, clause *syntax.IfClause) outcome {
	if clause == nil {
		return decided(yes, s)
	}
	test := t.condition(sc, s, clause.Cond)
	sc = sc.unsureIf(test.undecided())
	return t.statements(sc, test.ok, clause.Then).or(t.ifClause(sc, test.failed, clause.Else))
}

func (t *tracer) caseClause(sc scope, s *state, clause *syntax.CaseClause) outcome {
	subject := t.word(sc, s, clause.Word)
	var o outcome
	fallsIn := no
	for _, item := range clause.Items {
		matched := fallsIn
		for _, word := range item.Patterns {
			matched = max(matched, matches(subject, t.pattern(sc, s, word)))
		}
		fallsIn = min(matched, truthOf(item.Op == syntax.Fallthrough))
		if matched == no {
			continue
		}
		sc = sc.unsureIf(matched == maybe)
		o = o.or(t.statements(sc, s, item.Stmts))
		if matched == yes && item.Op == syntax.Break {
			return o
		}
	}
	return o.or(decided(yes, s))
}

func (t *tracer) simple(sc scope, s *state, node *syntax.CallExpr) outcome {
	argv := t.fields(sc, s, node.Args)
	inner, o := s, decided(yes, s)
	for _, a := range node.Assigns {
		o = t.assign(sc, inner, a)
		inner = o.either()
		if len(argv) > 0 && a.Name != nil {
			inner = inner.set(exportMark+a.Name.Value, text(""))
		}
	}
	if len(argv) == 0 {
		return o
	}
	for _, arg := range argv[1:] {
		t.noteDenial(arg.Text)
	}
	if f, ok := sc.functions[argv[0].Text]; ok {
		o = t.callFunction(sc, inner, f, argv[1:])
	} else {
		o = t.external(sc, inner, node, argv)
	}
	for _, a := range node.Assigns {
		if a.Name != nil {
			name, mark := a.Name.Value, exportMark+a.Name.Value
			o = o.each(func(end *state) *state { return end.set(name, s.find(name)...).set(mark, s.find(mark)...) })
		}
	}
	return o
}

// external runs a builtin or a program, passing over any function of the same name.
func (t *tracer) external(sc scope, s *state, node *syntax.CallExpr, argv []Value) outcome {
	site := sc.script.NodeSite(node)
	if textual.Among(argv[0].Text, builtins) {
		call := t.record(sc, s, site, node, argv)
		call.Builtin, call.Tool = true, facts.Tool{State: facts.Works}
		return t.builtin(sc, s, call)
	}
	if textual.Among(argv[0].Text, "which where where.exe") {
		return t.lookFor(sc, s, t.record(sc, s, site, node, argv))
	}
	call, succeeds := t.launch(sc, s, site, node, argv)
	output, verdict := t.utility(sc, s, call)
	if succeeds == maybe {
		succeeds = verdict
	}
	o := decided(succeeds, s)
	return outcome{emit(o.ok, output), o.failed.withStatus(call)}
}

// emit adds to the output, when something is capturing it.
func emit(s *state, output Value) *state {
	if s == nil || s.find(outputVar) == nil {
		return s
	}
	choices := lists.Map(s.find(outputVar), func(before Value) Value { return before.plus(output) })
	return s.set(outputVar, choices...)
}

func (t *tracer) callFunction(sc scope, s *state, f function, args []Value) outcome {
	sc.script, sc.depth, sc.returns, sc.locals = f.script, sc.depth+1, &outcome{}, &[]string{argsVar}
	return t.statement(sc, s.set(argsVar, list(args)), f.body).or(*sc.returns).each(func(end *state) *state {
		for _, name := range *sc.locals {
			end = end.set(name, s.find(name)...)
		}
		return end
	})
}
