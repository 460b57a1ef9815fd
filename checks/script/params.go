package script

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"hsync/internal/lists"
)

func (t *tracer) parameter(sc scope, s *state, p *syntax.ParamExp) Value {
	if p.Param == nil || p.Excl {
		return unknown
	}
	v := t.lookUp(sc, s, p)
	switch {
	case p.Length:
		return unknown
	case p.Slice != nil:
		return slice(v, p)
	case p.Repl != nil:
		return replace(v, t.pattern(sc, s, p.Repl.Orig), t.word(sc, s, p.Repl.With), p.Repl.All)
	case p.Exp != nil:
		return t.expansion(sc, s, v, p)
	}
	return v
}

func (t *tracer) lookUp(sc scope, s *state, p *syntax.ParamExp) Value {
	name, args := p.Param.Value, s.args()
	if n, err := strconv.Atoi(name); err == nil && n > 0 {
		return element(args, n-1)
	}
	switch name {
	case "@", "*":
		return single(s.find(argsVar))
	case "#":
		if args == nil {
			return unknown
		}
		return text(strconv.Itoa(len(args)))
	case "?":
		return Value{Text: Hole, status: s.status}
	case "BASH_SOURCE":
		if sc.script.IsFile() {
			return t.ownPath(sc.script)
		}
	}
	v := t.variable(s, name)
	index := literal(p.Index)
	if v.items == nil || index == "@" || index == "*" {
		return v
	}
	if n, err := strconv.Atoi(index); err == nil && n >= 0 || p.Index == nil {
		return element(v.items, n)
	}
	return unknown
}

func element(items []Value, i int) Value {
	switch {
	case i < len(items):
		return items[i]
	case items == nil:
		return unknown
	}
	return text("")
}

func literal(e syntax.ArithmExpr) string {
	if word, ok := e.(*syntax.Word); ok {
		return word.Lit()
	}
	return ""
}

func slice(v Value, p *syntax.ParamExp) Value {
	from, err := strconv.Atoi(literal(p.Slice.Offset))
	if err != nil || from < 0 {
		return unknown
	}
	if p.Param.Value == "@" && p.Slice.Length == nil && from > 0 && v.items != nil {
		return list(v.items[min(from-1, len(v.items)):])
	}
	length, err := strconv.Atoi(literal(p.Slice.Length))
	if p.Slice.Length == nil {
		length, err = len(v.Text), nil
	}
	if !v.Known() || err != nil || length < 0 {
		return unknown
	}
	rest := v.Text[min(from, len(v.Text)):]
	return text(rest[:min(length, len(rest))])
}

func (t *tracer) expansion(sc scope, s *state, v Value, p *syntax.ParamExp) Value {
	switch op := p.Exp.Op; op {
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull:
		// A variable that the harness never sets is an option that its owner has not taken, unless the default is
		// empty and so only there to satisfy set -u.
		optional := v.Text == Hole && v.Origin == Written && s.find(p.Param.Value) == nil && syntax.ValidName(p.Param.Value)
		if v.Text == "" || optional {
			if fallback := t.word(sc, s, p.Exp.Word); v.Text == "" || namesSomething(fallback) {
				return fallback
			}
		}
		return v
	case syntax.AlternateUnset, syntax.AlternateUnsetOrNull:
		if v.Text == "" {
			return v
		} else if v.nonEmpty() == yes {
			return t.word(sc, s, p.Exp.Word)
		}
	case syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		return v
	case syntax.RemSmallPrefix, syntax.RemLargePrefix, syntax.RemSmallSuffix, syntax.RemLargeSuffix:
		return trim(v, t.pattern(sc, s, p.Exp.Word), op)
	case syntax.LowerAll:
		return v.with(strings.ToLower(v.Text))
	case syntax.UpperAll:
		return v.with(strings.ToUpper(v.Text))
	}
	return unknown
}

// maxTrimmed keeps trim, which tries every cut, to strings the size of a path.
const maxTrimmed = 1024

func trim(v, glob Value, op syntax.ParExpOperator) Value {
	if !v.Known() || !glob.Known() || len(v.Text) > maxTrimmed {
		return unknown
	}
	re, err := regexp.Compile(globExpression(glob).Text)
	if err != nil {
		return unknown
	}
	for n := 0; n <= len(v.Text); n++ {
		cut := n
		if op == syntax.RemLargePrefix || op == syntax.RemSmallSuffix {
			cut = len(v.Text) - n
		}
		isPrefix := op == syntax.RemSmallPrefix || op == syntax.RemLargePrefix
		if isPrefix && re.MatchString(v.Text[:cut]) {
			return text(v.Text[cut:])
		} else if !isPrefix && re.MatchString(v.Text[cut:]) {
			return v.with(v.Text[:cut])
		}
	}
	return v
}

func replace(v, glob, with Value, all bool) Value {
	old, _ := unescape(glob.Text, false, true)
	if !v.Known() || !glob.Known() || old == "" || strings.ContainsAny(old, "*?[#") || len(v.Text)*len(with.Text) > maxText {
		return unknown
	}
	if suffix, anchored := strings.CutPrefix(old, "%"); anchored {
		if rest, found := strings.CutSuffix(v.Text, suffix); found {
			return v.with(rest).plus(with)
		}
		return v
	}
	if all {
		return v.with(strings.ReplaceAll(v.Text, old, with.Text))
	}
	return v.with(strings.Replace(v.Text, old, with.Text, 1))
}

// assign also gives the status of a command substitution that makes up the whole value.
func (t *tracer) assign(sc scope, s *state, a *syntax.Assign) outcome {
	if a.Name == nil || a.Naked {
		return decided(yes, s)
	}
	name := a.Name.Value
	if substitution := soleSubstitution(a.Value); substitution != nil && !a.Append && a.Index == nil {
		output, o := t.capture(sc, s, substitution.Stmts...)
		choices := lists.Map(output, func(v Value) Value { return chomp(v).at(sc.script.NodeSite(a.Value)) })
		s = s.set(name, choices...)
		return o.onto(s)
	}
	v, old := t.word(sc, s, a.Value), t.variable(s, name)
	switch {
	case a.Index != nil, a.Append && a.Array != nil && (old.items == nil || len(old.items) > maxTurns):
		v = unknown
	case a.Array != nil:
		var items []Value
		if a.Append {
			items = slices.Clip(old.items)
		}
		for _, item := range a.Array.Elems {
			if item.Value != nil {
				items = append(items, t.fields(sc, s, []*syntax.Word{item.Value})...)
			}
		}
		v = list(items)
	case a.Append:
		v = old.plus(v)
	}
	t.noteDenial(v.Text)
	return decided(yes, s.set(name, v))
}

func soleSubstitution(word *syntax.Word) *syntax.CmdSubst {
	if word == nil || len(word.Parts) != 1 {
		return nil
	}
	part := word.Parts[0]
	if quoted, ok := part.(*syntax.DblQuoted); ok && len(quoted.Parts) == 1 {
		part = quoted.Parts[0]
	}
	substitution, _ := part.(*syntax.CmdSubst)
	return substitution
}

func (t *tracer) declare(sc scope, s *state, clause *syntax.DeclClause) *state {
	exports := clause.Variant.Value == "export"
	for _, a := range clause.Args {
		if a.Name == nil {
			exports = exports || a.Value != nil && isShortOption(a.Value.Lit(), "x")
			continue
		}
		if clause.Variant.Value == "local" && sc.locals != nil {
			*sc.locals = append(*sc.locals, a.Name.Value)
			if a.Naked {
				s = s.set(a.Name.Value, unknown)
			}
		}
		s = t.assign(sc, s, a).either()
		if exports {
			s = s.set(exportMark+a.Name.Value, text(""))
		}
	}
	return s
}

// isShortOption reports whether an argument such as -euo has one of the letters.
func isShortOption(arg, letters string) bool {
	return len(arg) > 1 && arg[0] == '-' && arg[1] != '-' && strings.ContainsAny(arg, letters)
}

func hasShortOption(args []Value, letters string) bool {
	return slices.ContainsFunc(args, func(v Value) bool { return isShortOption(v.Text, letters) })
}
