package script

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// shellPart reads a file that is a shell script only up to an exec, and Python or JavaScript from there. A
// shell reads one statement at a time, so it never meets the rest. It gives nil for any other file.
func shellPart(source string) *syntax.File {
	file := &syntax.File{}
	done := false
	for stmt, err := range syntax.NewParser().StmtsSeq(strings.NewReader(source)) {
		if err != nil || done {
			continue
		}
		file.Stmts = append(file.Stmts, stmt)
		done = handsOver(source, stmt)
	}
	if !done {
		return nil
	}
	return file
}

// handsOver reports whether a statement replaces the shell with a program that is given the file itself.
func handsOver(source string, stmt *syntax.Stmt) bool {
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok {
		return false
	}
	var words []string
	for _, word := range call.Args {
		words = append(words, strings.Trim(source[word.Pos().Offset():word.End().Offset()], `"'{}`))
	}
	return len(words) > 0 && words[0] == "exec" && slices.ContainsFunc(words, func(word string) bool { return word == "$0" || word == "${0" })
}

// readsAsShell reports whether a .cmd file does what its shell half does. That half opens with a colon, which cmd takes
// for a label. On Windows cmd reads the other half, which mostly just looks for bash.
func (t *tracer) readsAsShell(source string) bool {
	lower := strings.ToLower(source)
	handsToBash := strings.Contains(lower, "bash") && strings.Contains(lower, "%~") && !strings.Contains(lower, ".ps1")
	return strings.HasPrefix(source, ":") && (!t.windows() || handsToBash)
}
