package hookio

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"hsync/checks/internal/repair"
	"hsync/checks/script"
	"hsync/checks/script/code"
	"hsync/internal/lists"
	"hsync/internal/textual"
)

// all joins the changes for several places, and is nothing if one place has none.
func all[T any](places []T, mend func(T) []repair.Change) (changes []repair.Change) {
	for _, place := range places {
		more := mend(place)
		if more == nil {
			return nil
		}
		changes = append(changes, more...)
	}
	return changes
}

func replace(site script.Site, text string) []repair.Change {
	return []repair.Change{{Site: site, Text: text}}
}

func codeCallAt(site script.Site) *script.CodeCall {
	return lists.Find(site.Script.CodeCalls, func(call *script.CodeCall) bool { return call.Site == site })
}

var (
	ownTrouble = textual.Lazy(`(?i)could ?n.t|can(no|.)t (check|find|load|open|parse)|bad input|unable to|failed to|is (missing|required)|install|invalid json`)
	// ownName is the label with which a script such as block-secrets starts all that it says.
	ownName = textual.Lazy(`(?m)^\W*\w+[-_.][\w.-]+[:\]]`)
	// actsOnStatus matches a script that tests for status 1, or ends with 0 whatever the status.
	actsOnStatus = textual.Lazy(`(?i)(\$\?|\b(rc|ret|\w*(status|code)))[}"]* *(-eq|-ne|[=!]==?) *"?1\b|\btrap .*exit 0.* (EXIT|0)\b`)
	// lacksSomething matches the start of a branch that is taken when an input, a file or a program is not there.
	lacksSomething = textual.Lazy(`^(?:(?:el)?if +)?(?:(?:\[\[?|test) +(?:-z|! +-[defrsx]) |! +(?:command|type|which|\[) |` +
		`(?:(?:\[\[?|test) +-[defnrsx]|command|type|which) [^|&]*(?:[>&]&?[\d>][^|&]*)?\|\|)`)
)

// followsLack reports whether an exit is the answer to something that is absent. With status 2 it could block every call.
func followsLack(exit act) bool {
	s := exit.site.Script
	if s.Code == nil {
		var around []syntax.Node
		s.Walk(func(n syntax.Node) {
			isBranch := repair.Is[*syntax.IfClause](n) || repair.Is[*syntax.BinaryCmd](n)
			if isBranch && s.NodeSite(n).Start <= exit.site.Start && exit.site.End <= s.NodeSite(n).End {
				around = append(around, n)
			}
		})
		return len(around) > 0 && lacksSomething().MatchString(s.NodeSite(around[len(around)-1]).Text())
	}
	around := s.Code.Around(s.Code.At(exit.site.Start))
	if len(around) == 0 {
		return false
	}
	test := around[0].If
	if test.Is(0, "(") {
		test = test.Inside(0)
	}
	return test.Is(0, "not", "!", "-not") && (len(test) == 2 || test.Has("exists", "existsSync", "isfile", "is_file", "which", "test-path"))
}

// onlyRefuses is false for an exit that also ends the script over a trouble of its own, as one in a helper may.
func onlyRefuses(acts []act, exit act) bool {
	said := leadUp(acts, exit)
	for _, a := range said {
		sameWords := func(b act) bool { return b.site == a.site && refuses(b.text) != refuses(a.text) }
		if slices.ContainsFunc(said, sameWords) {
			return false
		}
	}
	text := words(acts, exit)
	return verdict().MatchString(text) || !ownTrouble().MatchString(text) && refuses(ownName().ReplaceAllString(text, "")) && !followsLack(exit)
}

// exitTwo makes a refusal end with status 2, and keeps its words.
func exitTwo(acts []act, exit act) []repair.Change {
	s := exit.site.Script
	switch {
	case !onlyRefuses(acts, exit):
		return nil
	case exit.statusSite.Script != nil && exit.statusSite.Text() == exit.status:
		return replace(exit.statusSite, "2")
	case s.Code == nil:
		return nil
	}
	e := s.Code.Tokens[s.Code.At(exit.site.Start):s.Code.At(exit.site.End)]
	switch call := codeCallAt(exit.site); {
	case s.Language == code.Python && call != nil && importsSys().MatchString(s.Source):
		first, _ := s.Code.Statement(call.At)
		site := s.Site(s.Code.Tokens[first].Start, exit.site.End)
		indent, startsLine := repair.Indent(site)
		if head := s.Source[site.Start:exit.statusSite.Start]; startsLine && textual.Among(strings.Join(strings.Fields(head), ""), "sys.exit( exit( raiseSystemExit(") {
			return replace(site, "print("+exit.statusSite.Text()+", file=sys.stderr)\n"+indent+"sys.exit(2)")
		}
	case s.Language == code.JavaScript && e.Is(1, "new") && e.Is(2, "Error") && e.Is(3, "(") && e.Next(3) == len(e) && len(e.Inside(3).Split(",")) == 1 &&
		!s.Says("catch", "finally", "uncaughtException", "unhandledRejection"):
		return replace(exit.site, "console.error("+s.ExprSite(e.Inside(3)).Text()+"), process.exit(2)")
	case s.Language == code.PowerShell && len(e) == 2 && e[1].Kind == code.String && isQuoted(s.ExprSite(e[1:])) && s.Code.StartsStatement(s.Code.At(exit.site.Start)):
		return replace(exit.site, "[Console]::Error.WriteLine("+s.ExprSite(e[1:]).Text()+"); exit 2")
	}
	return nil
}

var importsSys = textual.Lazy(`(?m)^\x{FEFF}?import (?:[\w.]+, *)*sys *(?:[,#]|\r?$)`)

func isQuoted(site script.Site) bool { return strings.IndexAny(site.Text(), `"'`) == 0 }

// mayLeaveBetween reports whether a run that prints may end without the exit, in which case its words are for stdout.
func mayLeaveBetween(said, exit script.Site) bool {
	s := said.Script
	if s.Code != nil {
		from := s.Code.At(said.End)
		return s.Code.Tokens[from:max(from, s.Code.At(exit.Start))].Has("return", "continue", "break", "exit")
	}
	return slices.ContainsFunc(s.Statements, func(stmt *syntax.Stmt) bool {
		call, ok := stmt.Cmd.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 {
			return false
		}
		at := s.NodeSite(call).Start
		return said.End <= at && at < exit.Start && textual.Among(call.Args[0].Lit(), "return continue break exit exec")
	})
}

// onStderr sends to stderr what is printed before an exit.
func onStderr(said, exit act) []repair.Change {
	s := said.site.Script
	if mayLeaveBetween(said.site, exit.site) {
		return nil
	}
	if s.Code == nil {
		// In "test && echo fine || exit 2" the words belong to success.
		if strings.Contains(s.Source[said.site.End:max(said.site.End, exit.site.Start)], "||") {
			return nil
		}
		return []repair.Change{repair.Append(said.site, " >&2")}
	}
	call := codeCallAt(said.site)
	if call == nil {
		return nil
	}
	e := call.Whole
	switch call.Name {
	case "print":
		if last := len(e) - 2; importsSys().MatchString(s.Source) && e.Inside(1).Index("for", "**") < 0 {
			separator := map[string]string{"(": "", ",": " "}
			if gap, bare := separator[s.ExprSite(e[last:last+1]).Text()]; bare {
				return []repair.Change{repair.Append(s.ExprSite(e[:last+1]), gap+"file=sys.stderr")}
			}
			return []repair.Change{repair.Append(s.ExprSite(e[:last+1]), ", file=sys.stderr")}
		}
	case "console.log":
		return replace(s.ExprSite(e[2:3]), "error")
	case "process.stdout.write", "sys.stdout.write":
		if e.Is(2, "stdout") {
			return replace(s.ExprSite(e[2:3]), "stderr")
		}
	default:
		if len(e) == 2 && isQuoted(s.ExprSite(e[1:])) && s.Code.StartsStatement(call.At) {
			return replace(said.site, "[Console]::Error.WriteLine("+s.ExprSite(e[1:]).Text()+")")
		}
	}
	return nil
}
