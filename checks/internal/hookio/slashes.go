package hookio

import (
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"hsync/checks"
	"hsync/checks/facts"
	"hsync/checks/internal/repair"
	"hsync/checks/script"
	"hsync/checks/script/code"
	"hsync/internal/textual"
)

var forwardSlashes = hookCheck(checks.Check{
	ID: "protocol.forward-slash", Severity: checks.High,
	Title: "Guard tests a path for forward slashes only",
	Cause: "On Windows the client sends file_path with backslashes, even to a hook under Git Bash, so a test for */.env or " +
		"/secrets/ never holds. Read from the script this is a warning, and --live tries it.",
	Hint: `Turn each \ of a Windows path into / before testing it.`,
}, findForwardSlashes)

// knowsWindows matches any sign that a script has thought of backslashes, or leaves paths to something that has.
var knowsWindows = textual.Lazy(`\\\\(?:[^.sbwd(]|$)|cygpath|wslpath|realpath|readlink|as_posix|os\.sep|path\.sep|(?i:posix)`)

// otherPaths matches a second source of Windows paths, which may be compared with the first as it is.
var otherPaths = textual.Lazy(`(?i)cwd|expanduser|homedir|\.home\(|USERPROFILE|abspath|__file__|__dirname|\.resolve\(|` +
	`PROJECT_DIR|APPDATA|environ|getenv|process\.env|path\.join|normpath|\.normalize\(`)

func findForwardSlashes(h hook) {
	if h.subject.Facts.OS != facts.Windows || !h.Guards() || !h.CanBlock || !h.says("file_path") || h.matches(knowsWindows()) ||
		!slices.ContainsFunc([]string{"Read", "Write", "Edit"}, h.config.Matches) {
		return
	}
	for _, s := range h.Scripts {
		test, changes := shellSlashTest(s)
		if s.Code != nil {
			test, changes = codeSlashTest(s)
		}
		if test.Script == nil {
			continue
		}
		finding := checks.Finding{Status: checks.Warn, Message: "On Windows the path arrives with backslashes, so this test for a / never holds."}
		if !h.matches(otherPaths()) {
			finding.Edits = h.patch(changes)
		}
		h.report(test, finding)
	}
}

// relativeSlash matches a / in a pattern that is not anchored at the root, where no Windows path is meant.
var relativeSlash = textual.Lazy(`^["']?[^/^$~"'(].*/|^["']?\(\^?[^/^].*/|^["']?\(\^\|/`)

var expands = textual.Lazy(`\$[\w{(]`)

// shellSlashTest follows the variable that a shell script first gives the path to.
func shellSlashTest(s *script.Script) (test script.Site, changes []repair.Change) {
	var name string
	var assignments []*syntax.Stmt
	// slashed holds the variables that have such a pattern in them.
	slashed := map[string]bool{}
	hasSlash := func(n syntax.Node) bool {
		text := s.NodeSite(n).Text()
		return slashed[strings.Trim(text, `"*${}[@]`)] || relativeSlash().MatchString(text) && !expands().MatchString(text)
	}
	isPath := func(n syntax.Node) bool { return name != "" && strings.Trim(s.NodeSite(n).Text(), `"${}`) == name }
	note := func(subject, pattern syntax.Node) {
		if test.Script == nil && isPath(subject) && hasSlash(pattern) {
			test = s.NodeSite(pattern)
		}
	}
	s.Walk(func(n syntax.Node) {
		switch n := n.(type) {
		case *syntax.Stmt:
			if assigned := pathAssignment(s, n); assigned != "" && (name == "" || name == assigned) {
				name, assignments = assigned, append(assignments, n)
			}
		case *syntax.Assign:
			if n.Array != nil && n.Name != nil {
				slashed[n.Name.Value] = slices.ContainsFunc(n.Array.Elems, func(e *syntax.ArrayElem) bool { return e.Value != nil && hasSlash(e.Value) })
			}
		case *syntax.WordIter:
			slashed[n.Name.Value] = slices.ContainsFunc(n.Items, func(item *syntax.Word) bool { return hasSlash(item) })
		case *syntax.BinaryTest:
			note(n.X, n.Y)
		case *syntax.CaseClause:
			for _, item := range n.Items {
				for _, pattern := range item.Patterns {
					note(n.Word, pattern)
				}
			}
		case *syntax.BinaryCmd:
			if subject, pattern := pipedToGrep(n); subject != nil {
				note(subject, pattern)
			}
		}
	})
	return test, all(assignments, func(stmt *syntax.Stmt) []repair.Change { return shellSlashes(s, stmt, name) })
}

// pipedToGrep gives the last words of "echo SUBJECT | grep PATTERN".
func pipedToGrep(pipe *syntax.BinaryCmd) (subject, pattern *syntax.Word) {
	from, _ := pipe.X.Cmd.(*syntax.CallExpr)
	to, _ := pipe.Y.Cmd.(*syntax.CallExpr)
	if pipe.Op != syntax.Pipe || from == nil || to == nil || len(from.Args) == 0 || len(to.Args) == 0 || to.Args[0].Lit() != "grep" {
		return nil, nil
	}
	return from.Args[len(from.Args)-1], to.Args[len(to.Args)-1]
}

var matchesPath = textual.Lazy(`(?s)file_path[^\n]*\(.*=~|=~[^\n]*file_path`)

// pathAssignment names the variable that a statement sets to the payload's file_path, if it does.
func pathAssignment(s *script.Script, stmt *syntax.Stmt) string {
	var assigns []*syntax.Assign
	if call, ok := stmt.Cmd.(*syntax.CallExpr); ok && len(call.Args) == 0 {
		assigns = call.Assigns
	} else if declared, ok := stmt.Cmd.(*syntax.DeclClause); ok && declared.Variant.Value == "local" {
		assigns = declared.Args
	}
	if len(assigns) != 1 || assigns[0].Name == nil || assigns[0].Value == nil {
		return ""
	}
	value := s.NodeSite(assigns[0].Value)
	before := s.Source[:value.Start]
	isExtracted := repair.Holds[*syntax.CmdSubst](assigns[0]) && readsPath().MatchString(value.Text()) && !strings.Contains(value.Text(), "command")
	if isExtracted || strings.Trim(value.Text(), `"`) == "${BASH_REMATCH[1]}" && strings.Count(before, "=~") == 1 && matchesPath().MatchString(before) {
		return assigns[0].Name.Value
	}
	return ""
}

var readsPath = textual.Lazy(`[."']file_path\b`)

// shellSlashes touches only a Windows path, since elsewhere a backslash may be part of a name.
func shellSlashes(s *script.Script, stmt *syntax.Stmt, name string) []repair.Change {
	// The statement may stand in a chain such as "path=$(…) || exit 0", whose status must stay.
	for around := repair.Around(s, stmt); repair.Is[*syntax.BinaryCmd](around[0]); around = around[2:] {
		if chain := around[0].(*syntax.BinaryCmd); chain.Op != syntax.OrStmt || chain.X != stmt {
			return nil
		}
		stmt = around[1].(*syntax.Stmt)
	}
	site := repair.Head(s, stmt)
	branch, inIf := repair.Around(s, stmt)[0].(*syntax.IfClause)
	if inIf && slices.Contains(branch.Cond, stmt) || s.Says("$?") {
		return nil
	}
	// Text cut from the JSON has each backslash twice.
	turn := fmt.Sprintf(`%[1]s=$(printf %%s "$%[1]s" | tr -s '\\' /)`, name)
	switch {
	case s.Interpreter == "bash" && strings.Contains(site.Text(), "jq "):
		turn = fmt.Sprintf(`%[1]s=${%[1]s//\\//}`, name)
	case s.Interpreter == "bash":
		turn = fmt.Sprintf(`%[1]s=${%[1]s//\\\\//}; %[1]s=${%[1]s//\\//}`, name)
	}
	separator := "; "
	if indent, startsLine := repair.Indent(site); startsLine && s.IsFile() && strings.HasPrefix(s.Source[site.End:], "\n") {
		separator = "\n" + indent
	}
	return []repair.Change{repair.Append(site, fmt.Sprintf(`%scase $%s in [A-Za-z]:\\* | \\*) %s ;; esac`, separator, name, turn))}
}

// codeSlashTest looks at a variable that is given file_path once, and is tested for a text with a / in it.
func codeSlashTest(s *script.Script) (test script.Site, changes []repair.Change) {
	e := s.Code.Tokens
	for _, i := range e.Find("=") {
		if i == 0 || i+1 == len(e) || e[i-1].Kind != code.Name || e.Is(i-2, ".", "(", ",") || !s.Reaches(i) || len(e.Find(e[i-1].Text, "=")) > 1 {
			continue
		}
		name, value := e[i-1].Text, e[i+1:s.Code.End(i+1)]
		if !isFilePath(value) {
			continue
		}
		for _, at := range e.Find(name) {
			if s.Reaches(at) && at > i && isSlashTest(e, at) {
				return s.ExprSite(e[at : at+1]), codeSlashes(s, name, s.ExprSite(e[i-1:i]), s.ExprSite(value))
			}
		}
	}
	return script.Site{}, nil
}

// isFilePath holds for a chain of keys that ends in file_path, with or without a default.
func isFilePath(value code.Expr) bool {
	if len(value) == 0 {
		return false
	}
	read := value.Split("or", "||", "??")[0]
	for at := 1; at < len(read); {
		key, end := keyAt(read, at)
		if key == "" || end == len(read) {
			return key == "file_path"
		}
		at = end
	}
	return false
}

func isSlashTest(e code.Expr, at int) bool {
	hasSlash := func(i int) bool {
		return i >= 0 && i < len(e) && (isSlashed(e[i]) || e[i].Kind == code.Name && loopsOverSlashed(e, e[i].Text))
	}
	isSearch := e.Is(at-1, ",") && e.Is(at-4, "search") && hasSlash(at-2) ||
		e.Is(at-1, "(") && e.Is(at-2, "test") && at >= 4 && e[at-4].Kind == code.Regexp && strings.Contains(e[at-4].Text, `\/`)
	isMethod := e.Is(at+1, ".", "?.") && e.Is(at+2, "endswith", "endsWith", "includes", "split") && hasSlash(at+4)
	return isMethod && !e.Is(at-1, ".") || e.Is(at-1, "in") && !e.Is(at-3, "for") && hasSlash(at-2) || isSearch && e.Is(at+1, ")", ",")
}

func isSlashed(t code.Token) bool { return t.Kind == code.String && strings.Contains(t.Text, "/") }

// loopsOverSlashed reports whether a variable takes in turn the texts of a list, one of which has a / after its start.
func loopsOverSlashed(e code.Expr, name string) bool {
	return slices.ContainsFunc(e.Find(name), func(at int) bool {
		list := at + 2
		switch {
		case e.Is(at-2, "some", "find") && e.Is(at+1, "=>"):
			list = at - 4
		case e.Is(at-3, "some", "find") && e.Is(at+2, "=>"):
			list = at - 5
		case !e.Is(at+1, "of") && (!e.Is(at-1, "for") || !e.Is(at+1, "in")):
			return false
		}
		if list < 0 || list >= len(e) {
			return false
		}
		if set := e.Find(e[list].Text, "="); e[list].Kind == code.Name && len(set) == 1 {
			list = set[0] + 2
		}
		return e.Is(list, "[", "(", "{") && slices.ContainsFunc(e.Inside(list), func(t code.Token) bool { return isSlashed(t) && relativeSlash().MatchString(t.Text) })
	})
}

func codeSlashes(s *script.Script, name string, target, value script.Site) []repair.Change {
	switch indent, startsLine := repair.Indent(target); {
	case s.Language == code.Python && startsLine && lineEnds().MatchString(s.Source[value.End:]):
		const turn = "\n%[1]sif %[2]s and not %[2]s.startswith(\"/\"):\n%[1]s%[3]s%[2]s = %[2]s.replace(\"\\\\\", \"/\")"
		step := "    "
		if strings.Contains(s.Source, "\n\t") {
			step = "\t"
		}
		return []repair.Change{repair.Append(value, fmt.Sprintf(turn, indent, name, step))}
	case s.Language == code.JavaScript && !strings.HasPrefix(value.Text(), "(") && !s.Says(name+" === null"):
		return []repair.Change{repair.Prepend(value, "("), repair.Append(value, `)?.replace(/^([A-Za-z]:)?\\.*/, (text) => text.replace(/\\/g, "/"))`)}
	}
	return nil
}

var lineEnds = textual.Lazy(`^ *\r?\n`)
