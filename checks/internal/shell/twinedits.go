package shell

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"hsync/checks"
	"hsync/checks/harness"
	"hsync/checks/internal/repair"
	"hsync/checks/script"
	"hsync/internal/lists"
	"hsync/internal/textual"
)

// fallBack has a dispatcher do what it does on other systems when a twin is missing. The site is where it starts
// PowerShell, or tests for the twin.
func fallBack(subject *checks.Subject, trace *script.Trace, twin harness.Path, site script.Site) []checks.Edit {
	for site.Script.Start == script.Inline || site.Script.Code != nil && site.Script.From.Script != nil {
		site = site.Script.From
	}
	s := site.Script
	if s.Shell == nil || !s.IsFile() {
		return nil
	}
	d := dispatcher{subject.Harness, s, nearestCall(trace, site)}
	if d.at == nil {
		return nil
	}
	command, shellWord := d.otherBranch(script.Counterparts(subject.Harness, twin))
	twinWord := d.wordFor(twin, shellWord)
	if command == "" || twinWord == "" {
		return nil
	}
	line := "[ -f " + twinWord + " ] || " + command
	var changes []repair.Change
	for _, stmt := range s.Statements {
		at := s.NodeSite(stmt)
		if at.Start > site.Start || at.End < site.End || !opensWith().MatchString(s.Source[at.Start:site.Start]) {
			continue
		}
		if d.listOf(stmt) != nil {
			return repair.Patch(subject, trace, lineAbove(s, stmt, line))
		}
		// It stands behind a test of the system, so the line must too.
		if before := strings.TrimSpace(s.Source[:at.Start]); stmt.Cmd == d.at.Node && !stmt.Background && !strings.HasSuffix(at.Text(), ";") &&
			(strings.HasSuffix(before, "&&") || strings.HasSuffix(before, "||")) {
			changes = []repair.Change{repair.Prepend(at, "{ "+line+"; "), repair.Append(at, "; }")}
		}
	}
	return repair.Patch(subject, trace, changes...)
}

// opensWith is what may stand between the start of a statement and the first thing that it does.
var opensWith = textual.Lazy(`^(?:if +)?(?:! +)?(?:\[\[ +(?:! +)?)?$|^(?:echo|printf +\S+) +"\$\{?\w+\}?" *\| *$`)

// dispatcher is a shell script, with a call whose variables are those at the place to mend.
type dispatcher struct {
	inv *harness.Inventory
	*script.Script
	at *script.Call
}

// nearestCall is the script's call at a site, or else the next, or else its last.
func nearestCall(trace *script.Trace, site script.Site) (found *script.Call) {
	for _, call := range trace.Calls {
		if call.Site.Script == site.Script && call.Node != nil && !call.Captured {
			if found = call; call.Site.Start >= site.Start {
				break
			}
		}
	}
	return found
}

const ownFolder = `$(dirname "$0")`

// locate is the file that a word names, and zero unless all of the word is known.
func (d dispatcher) locate(word string) harness.Path {
	known := true
	word = strings.ReplaceAll(word, ownFolder, d.inv.Abs(d.File.Path.Dir()))
	name := os.Expand(strings.ReplaceAll(word, `"`, ""), func(variable string) string {
		value, set := d.at.Sees(variable)
		if n, err := strconv.Atoi(variable); err == nil && n > 0 && n <= len(d.Args) && !d.Says("shift") {
			value, set = d.Args[n-1], true
		} else if variable == "HOME" {
			value, set = script.Value{Text: d.inv.UserDir + "/.."}, true
		}
		known = known && set && value.Known()
		return value.Text
	})
	if !known {
		return harness.Path{}
	}
	return d.inv.Locate(name)
}

var twinPath = textual.Lazy(`(?:\$\(dirname "\$0"\)|\$)[\w{}/$.-]*\.ps1`)

// wordFor names the twin as the dispatcher does, or else after the shell script's word.
func (d dispatcher) wordFor(twin harness.Path, shellWord string) string {
	words := lists.Map(twinPath().FindAllString(d.Source, -1), func(name string) string { return `"` + name + `"` })
	if at := strings.LastIndex(shellWord, ".sh"); at >= 0 {
		words = append(words, shellWord[:at]+".ps1"+shellWord[at+len(".sh"):])
	}
	return lists.Find(words, func(word string) bool { return d.locate(word) == twin })
}

// otherBranch finds the command with which other systems hand over to one of the scripts, and the word that names it.
// It has to be all that their branch does, and the last thing that the dispatcher does.
func (d dispatcher) otherBranch(scripts []harness.Path) (command, word string) {
	reached := func(stmt *syntax.Stmt) bool { return slices.Contains(d.Statements, stmt) }
	for n := range syntax.Preorder(d.Shell) {
		stmt, ok := n.(*syntax.Stmt)
		if !ok || reached(stmt) || stmt.Background || stmt.Negated {
			continue
		}
		call := d.handOver(stmt)
		if call == nil || len(call.Assigns) > 0 {
			continue
		}
		words := lists.Map(call.Args, func(w *syntax.Word) string { return d.NodeSite(w).Text() })
		at := slices.IndexFunc(words, func(w string) bool { return slices.Contains(scripts, d.locate(w)) })
		list := d.listOf(stmt)
		if at < 0 || list == nil || !d.passesSameArguments(words[at+1:]) ||
			slices.ContainsFunc(list[:slices.Index(list, stmt)], func(before *syntax.Stmt) bool { return !reached(before) }) {
			continue
		}
		isPipe, text := stmt.Cmd != call, repair.Head(d.Script, stmt).Text()
		switch {
		case words[0] == "exec" && !isPipe:
			return text, words[at]
		case !isLast(d.Shell.Stmts, stmt) || d.Says("trap "):
		case isPipe:
			return "{ " + text + "; exit; }", words[at]
		default:
			return "exec " + text, words[at]
		}
	}
	return "", ""
}

var savedInput = textual.Lazy(`^(?:(?:echo|printf +['"]?%s(?:\\n)?['"]?) +|<<< *)"\$\{?(\w+)\}?"$`)

// handOver is the one call of a statement. It may be fed a variable that is already set at the place to mend.
func (d dispatcher) handOver(stmt *syntax.Stmt) *syntax.CallExpr {
	var feeds []syntax.Node
	redirects := stmt.Redirs
	if pipe, ok := stmt.Cmd.(*syntax.BinaryCmd); ok && pipe.Op == syntax.Pipe {
		feeds, redirects, stmt = append(feeds, pipe.X), slices.Concat(redirects, pipe.Y.Redirs), pipe.Y
	}
	for _, redirect := range redirects {
		feeds = append(feeds, redirect)
	}
	for _, feed := range feeds {
		name := savedInput().FindStringSubmatch(d.NodeSite(feed).Text())
		if name == nil || strings.Count(d.Source, name[1]+"=") != 1 || !slices.ContainsFunc(d.Shell.Stmts, func(top *syntax.Stmt) bool {
			return strings.HasPrefix(d.NodeSite(top).Text(), name[1]+"=") && d.NodeSite(top).End <= d.at.Site.Start
		}) {
			return nil
		}
	}
	call, _ := stmt.Cmd.(*syntax.CallExpr)
	return call
}

// passesSameArguments reports whether words mean the same in every branch.
func (d dispatcher) passesSameArguments(words []string) bool {
	shifts := strings.Count(d.Source, "shift")
	for _, stmt := range d.Shell.Stmts {
		if strings.HasPrefix(d.NodeSite(stmt).Text(), "shift") && d.NodeSite(stmt).Start < d.at.Site.Start {
			shifts--
		}
	}
	return !slices.ContainsFunc(words, func(word string) bool {
		return !bareWord().MatchString(word) && (shifts > 0 || !textual.Among(word, `"$@" "${@}" "${@:2}"`))
	})
}

// listOf is the list of statements that one is a member of. It is nil for a part of a condition, pipe or && chain.
func (d dispatcher) listOf(stmt *syntax.Stmt) []*syntax.Stmt {
	for n := range syntax.Preorder(d.Shell) {
		for _, list := range branchesOf(n) {
			if slices.Contains(list, stmt) {
				return list
			}
		}
	}
	return nil
}

func branchesOf(n syntax.Node) (branches [][]*syntax.Stmt) {
	switch n := n.(type) {
	case *syntax.File:
		branches = append(branches, n.Stmts)
	case *syntax.Block:
		branches = append(branches, n.Stmts)
	case *syntax.IfClause:
		for ; n != nil; n = n.Else {
			branches = append(branches, n.Then)
		}
	case *syntax.CaseClause:
		for _, item := range n.Items {
			branches = append(branches, item.Stmts)
		}
	}
	return branches
}

// isLast reports whether a list ends with the statement's status, when it gets there.
func isLast(list []*syntax.Stmt, stmt *syntax.Stmt) bool {
	if len(list) == 0 {
		return false
	}
	last := list[len(list)-1]
	return last == stmt || slices.ContainsFunc(branchesOf(last.Cmd), func(branch []*syntax.Stmt) bool { return isLast(branch, stmt) })
}

// bypassPolicy adds -ExecutionPolicy Bypass to a call that names no policy: in a shell, in the args of a hook, or in a
// list of arguments in Python or JavaScript.
func bypassPolicy(subject *checks.Subject, trace *script.Trace, call *script.Call) []checks.Edit {
	s, command := call.Site.Script, trace.Command
	first := call.Args[0].Site
	switch {
	case call.PowerShell.Policy != "":
	case s.Start == script.CommandLine && command.Exec:
		if hook := command.Hook; hook != nil && call == trace.Calls[0] {
			return repair.Value(command.Location.Path, hook.Doc, hook.Handler.Get("args"), append([]string{"-ExecutionPolicy", "Bypass"}, command.Args...))
		}
	case isWrittenIn(call.Program, call):
		return repair.Site(subject, trace, repair.After(call.Program.Site), " -ExecutionPolicy Bypass")
	case isWrittenIn(call.Args[0], call) && call.Args[0].Text == first.Text():
		return repair.Site(subject, trace, s.Site(first.Start, first.Start), "-ExecutionPolicy Bypass ")
	case s.Code != nil:
		if m := firstListedOption().FindStringSubmatchIndex(call.Site.Text()); m != nil && call.Site.Text()[m[4]:m[5]] == call.Args[0].Text {
			at, quote := call.Site.Start+m[2], call.Site.Text()[m[2]:m[3]]
			return repair.Site(subject, trace, s.Site(at, at), strings.ReplaceAll(`"-ExecutionPolicy", "Bypass", `, `"`, quote))
		}
	}
	return nil
}

var firstListedOption = textual.Lazy(`[\[,]\s*(["'])(-\w+)["']\s*,`)

var plainCommand = textual.Lazy(`^(?:"\s*(?:[&.]\s+)?(?:'|\\")?)?([\w/.-]+)(?:'|\\")?(?:\s*;\s*exit (?:\\\$LASTEXITCODE|_+))?"?$`)

// toFileForm rewrites a command that does nothing but call one script.
func toFileForm(subject *checks.Subject, trace *script.Trace, call *script.Call) []checks.Edit {
	rest := call.Args[call.PowerShell.Rest:]
	if call.Node == nil || !callsOnlyAFile(call.PowerShell.Script) {
		return nil
	}
	s, word := call.Site.Script, call.Node.Args[len(call.Node.Args)-1]
	last := s.NodeSite(word)
	m := plainCommand().FindStringSubmatchIndex(withoutExpansions(s, word))
	if m == nil || strings.Contains(last.Text()[m[3]:], "$") && !strings.Contains(last.Text()[m[3]:], "$LASTEXITCODE") {
		return nil
	}
	file := `-File "` + last.Text()[m[2]:m[3]] + `"`
	switch {
	case len(rest) == 1:
		return repair.Site(subject, trace, last, file)
	case len(rest) == 2 && isWrittenIn(rest[0], call) && strings.HasPrefix(rest[0].Text, "-") && last.Start >= rest[0].Site.End:
		return repair.Site(subject, trace, s.Site(rest[0].Site.Start, last.End), file)
	}
	return nil
}

// withoutExpansions is the text of a word with underscores over what the shell expands.
func withoutExpansions(s *script.Script, word *syntax.Word) string {
	whole := s.NodeSite(word)
	text := []byte(whole.Text())
	syntax.Walk(word, func(n syntax.Node) bool {
		switch n.(type) {
		case *syntax.ParamExp, *syntax.CmdSubst:
			at := s.NodeSite(n)
			copy(text[at.Start-whole.Start:], strings.Repeat("_", at.End-at.Start))
			return false
		}
		return true
	})
	return string(text)
}

func callsOnlyAFile(s *script.Script) bool {
	if len(s.CodeCalls) == 0 || len(s.CodeCalls[0].Values) != 1 || s.CodeCalls[0].Values[0].Ext() != ".ps1" {
		return false
	}
	return !slices.ContainsFunc(s.CodeCalls[1:], func(call *script.CodeCall) bool { return call.Name != "exit" })
}
