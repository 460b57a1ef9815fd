package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"hsync/checks/script"
	"hsync/internal/lists"
	"hsync/internal/textual"
)

// reaction is what dash does with a feature of bash.
type reaction uint8

const (
	same reaction = iota
	misreads
	fails
	stops
)

// feature is something that bash adds to the POSIX shell.
type feature struct {
	name string
	dash reaction
	// since is the first bash that has it, when 3.2 does not.
	since string
}

type featureUse struct {
	feature
	site script.Site
	node syntax.Node
	// handled is set when the script is ready for it to fail, and mayPass when only some runs are hurt.
	handled, mayPass bool
}

// builtinFeatures has a row for each builtin, or argument of one. An argument with a dash is any of those letters.
var builtinFeatures = []struct {
	builtins, arguments string
	dash                reaction
	since               string
}{
	{"mapfile readarray", "-d", fails, "4.4"},
	{"mapfile readarray", "", fails, "4.0"},
	{"shopt", "globstar autocd checkjobs dirspell", fails, "4.0"},
	{"shopt", "lastpipe", fails, "4.2"},
	{"shopt", "inherit_errexit", fails, "4.4"},
	{"declare typeset", "-Alu", fails, "4.0"},
	{"declare typeset", "-g", fails, "4.2"},
	{"declare typeset", "-n", fails, "4.3"},
	{"local readonly", "-Alu", stops, "4.0"},
	{"local", "-n", stops, "4.3"},
	{"local readonly", "-airx", stops, ""},
	{"export", "-fn", stops, ""},
	{"read", "-i", fails, "4.0"},
	{"read", "-N", fails, "4.1"},
	{"read", "-adnstu", fails, ""},
	{"wait", "-n", fails, "4.3"},
	{"[ test", "-v", fails, "4.2"},
	{"[ test", "==", fails, ""},
	{"set", "pipefail errtrace", stops, ""},
	{"trap", "ERR DEBUG RETURN SIGINT SIGTERM SIGHUP", misreads, ""},
	{"printf", "-v", fails, ""},
	{"type", "-pPta", fails, ""},
	{"echo", "-e", misreads, ""},
	{"source declare typeset shopt let pushd popd disown compgen builtin", "", fails, ""},
}

// variableFeatures are empty in a shell that does not know them.
var variableFeatures = map[string]string{
	"BASH_SOURCE": "", "BASH_REMATCH": "", "PIPESTATUS": "", "RANDOM": "", "OSTYPE": "", "EUID": "", "FUNCNAME": "",
	"BASHPID": "4.0", "EPOCHSECONDS": "5.0", "EPOCHREALTIME": "5.0", "SRANDOM": "5.1",
}

// bashFeatures lists what a script reaches that is not in every shell.
func bashFeatures(trace *script.Trace, s *script.Script) []featureUse {
	var uses []featureUse
	s.Walk(func(n syntax.Node) {
		if found := nodeFeature(s, n); found.name != "" {
			uses = append(uses, featureUse{feature: found, site: s.NodeSite(n), node: n, handled: isTriedByEval(s)})
		}
	})
	for _, call := range trace.Calls {
		if call.Site.Script != s || call.Node == nil || len(call.Node.Args) == 0 || !call.Builtin && !textual.Among(call.Name, "declare let") {
			continue
		}
		words := lists.Map(call.Node.Args[1:], (*syntax.Word).Lit)
		if found := builtinFeature(call.Name, words); found.name != "" {
			uses = append(uses, featureUse{feature: found, site: call.Site, node: call.Node, handled: isTried(s, call)})
		}
	}
	slices.SortStableFunc(uses, func(a, b featureUse) int { return a.site.Start - b.site.Start })
	return uses
}

// isTriedByEval reports whether source is given to eval in a subshell, with a fallback for a shell that cannot read it.
func isTriedByEval(s *script.Script) bool {
	call := s.Caller
	return s.Start == script.Inline && call != nil && call.Name == "eval" && call.Either != nil && slices.Contains(call.Either.First, call) &&
		strings.HasSuffix(strings.TrimSpace(call.Site.Script.Source[:call.Site.Start]), "(")
}

// isTried reports whether a builtin is an option that the script can do without.
func isTried(s *script.Script, call *script.Call) bool {
	if call.Name == "set" {
		// A failed set ends dash whatever follows it, so only a trial in a subshell helps.
		return strings.Contains(strings.ReplaceAll(s.Source, "( ", "("), "(set -")
	}
	return isHandled(call) && textual.Among(call.Name, "shopt disown trap") || call.Name == "disown" ||
		slices.ContainsFunc(alternatives(call), func(other *script.Call) bool { return call.Name == "source" && other.Name == "." })
}

func builtinFeature(name string, words []string) feature {
	if name == "read" && slices.ContainsFunc(words, fraction().MatchString) {
		return feature{"read -t with a fraction", fails, "4.0"}
	}
	for _, row := range builtinFeatures {
		if !textual.Among(name, row.builtins) {
			continue
		}
		if row.arguments == "" {
			return feature{name, row.dash, row.since}
		}
		for i, word := range words {
			letters, short := strings.CutPrefix(row.arguments, "-")
			leads := i == 0 || name == "read" || words[i-1] == "!" || strings.HasPrefix(words[i-1], "-") && !textual.Among(name, "[ test")
			if short && leads && isShortOptions(word) && strings.ContainsAny(word, letters) || !short && textual.Among(word, row.arguments) {
				return feature{name + " " + word, row.dash, row.since}
			}
		}
	}
	return feature{}
}

var (
	fraction   = textual.Lazy(`^\d*\.\d+$`)
	braceList  = textual.Lazy(`\{[\w./-]*(,[\w./-]*)+\}|\{\w+\.\.\w+\}`)
	shortFlags = textual.Lazy(`^-[A-Za-z]{1,5}$`)
)

func isShortOptions(word string) bool { return shortFlags().MatchString(word) }

func nodeFeature(s *script.Script, n syntax.Node) feature {
	switch n := n.(type) {
	case *syntax.ParamExp:
		return expansionFeature(s, n)
	case *syntax.Redirect:
		return redirectFeature(n)
	case *syntax.DeclClause:
		var words []string
		for _, arg := range n.Args {
			if arg.Name == nil && arg.Value != nil {
				words = append(words, arg.Value.Lit())
			}
		}
		return builtinFeature(n.Variant.Value, words)
	case *syntax.CallExpr:
		return callFeature(s, n)
	case *syntax.Assign:
		if n.Array != nil {
			return feature{"arrays", stops, ""}
		} else if n.Append || n.Index != nil {
			return feature{"name+= or name[i]=", fails, ""}
		}
	case *syntax.FuncDecl:
		if n.RsrvWord || n.Name != nil && !syntax.ValidName(n.Name.Value) {
			return feature{"function keyword, or function names with punctuation", stops, ""}
		}
	case *syntax.SglQuoted:
		if n.Dollar {
			return feature{"$'…'", misreads, ""}
		}
	}
	return operatorFeature(n)
}

func callFeature(s *script.Script, call *syntax.CallExpr) feature {
	if len(call.Args) > 1 && call.Args[0].Lit() == "printf" && strings.Contains(s.NodeSite(call).Text(), ")T") && strings.Contains(s.NodeSite(call).Text(), "%(") {
		return feature{"printf %(…)T", fails, "4.2"}
	}
	for _, word := range call.Args {
		for _, part := range word.Parts {
			if literal, ok := part.(*syntax.Lit); ok && braceList().MatchString(literal.Value) {
				return feature{"brace expansion", misreads, ""}
			}
		}
	}
	return feature{}
}

func operatorFeature(n syntax.Node) feature {
	var op string
	switch n := n.(type) {
	case *syntax.TestClause:
		op = "[["
	case *syntax.ArithmCmd:
		op = "(("
	case *syntax.LetClause:
		op = "let"
	case *syntax.CStyleLoop:
		op = "for (("
	case *syntax.ProcSubst:
		op = "<(…)"
	case *syntax.CoprocClause:
		op = "coproc"
	case *syntax.UnaryTest:
		op = "[[ " + n.Op.String()
	case *syntax.BinaryCmd:
		op = n.Op.String()
	case *syntax.CaseItem:
		op = n.Op.String()
	case *syntax.UnaryArithm:
		if n.Post {
			op = "name" + n.Op.String()
		}
	case *syntax.BinaryArithm:
		op = n.Op.String()
	}
	return lists.Find(operatorFeatures, func(f feature) bool { return f.name == op })
}

var operatorFeatures = []feature{
	{"[[", fails, ""}, {"((", fails, ""}, {"let", fails, ""}, {"for ((", stops, ""}, {"<(…)", stops, ""},
	{"name++", stops, ""}, {"name--", stops, ""}, {"**", stops, ""},
	{"coproc", fails, "4.0"}, {"|&", stops, "4.0"}, {";&", stops, "4.0"}, {";;&", stops, "4.0"}, {"[[ -v", same, "4.2"},
}

func redirectFeature(r *syntax.Redirect) feature {
	switch {
	case r.Op == syntax.WordHdoc:
		return feature{"<<<", stops, ""}
	case r.Op == syntax.RdrAll:
		return feature{"&>", misreads, ""}
	case r.Op == syntax.AppAll:
		return feature{"&>>", misreads, "4.0"}
	case r.N != nil && strings.HasPrefix(r.N.Value, "{"):
		return feature{"{name}> redirection", stops, "4.1"}
	case r.Op == syntax.DplOut && strings.Contains(r.Word.Lit(), "/"):
		return feature{">& to a file", stops, ""}
	}
	return feature{}
}

func expansionFeature(s *script.Script, p *syntax.ParamExp) feature {
	if p.Param == nil || p.Param.Value == "env" {
		return feature{} // ${env:NAME} is PowerShell's, which shell.windows-syntax reports
	}
	negative := func(e syntax.ArithmExpr) bool {
		sign, ok := e.(*syntax.UnaryArithm)
		return ok && sign.Op == syntax.Minus
	}
	switch op := p.Exp; {
	case op != nil && textual.Among(op.Op.String(), "^ ^^ , ,,"):
		return feature{"${name,,} or ${name^^}", stops, "4.0"}
	case op != nil && op.Op == syntax.OtherParamOps:
		return feature{"${name@Q} or its kin", stops, "4.4"}
	case negative(p.Index):
		return feature{"a negative array index", stops, "4.2"}
	case p.Slice != nil && negative(p.Slice.Length):
		return feature{"a negative length in ${name:from:length}", stops, "4.2"}
	case p.Index != nil:
		return feature{"arrays", stops, ""}
	case p.Slice != nil, p.Repl != nil, p.Excl:
		return feature{"${name/a/b}, ${name:1} or ${!name}", stops, ""}
	}
	// A script that gives a variable a default anywhere knows that it may be empty.
	name := p.Param.Value
	since, special := variableFeatures[name]
	if !special || s.Says(name+"=", name+":", name+"-", name+"+", `-n "$`+name) || name == "OSTYPE" && !s.Says("linux") {
		return feature{}
	}
	return feature{"$" + name, misreads, since}
}
