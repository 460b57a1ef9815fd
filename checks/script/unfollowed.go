package script

import (
	"errors"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"hsync/checks/harness"
	"hsync/internal/textual"
)

// Unfollowed says why a script that may well run was not read, in words that can follow "because". It is empty for
// one that was, and for one whose fault is known.
func (s *Script) Unfollowed() string {
	file := s.File
	switch {
	case s.SyntaxError != nil && !s.Malformed():
		return "it has syntax that hsync cannot read"
	case !s.IsFile() || s.leftAlone || file.Misspelt || file.Unexpanded || file.Foreign || file.Presence == harness.Missing:
		return ""
	case !file.Name.Known() || file.Path.Root == "":
		return "its path is known only when the command runs"
	case file.Presence == harness.Unknown:
		return "it lies on a machine that is not at hand, or cannot be reached"
	case file.Size > maxSource:
		return "it is larger than 512 KiB"
	case file.Size > 0 && s.Source == "" && !file.Dir:
		return "it cannot be read as text"
	case s.Source != "" && s.Language == "" && s.Start != Imported:
		return "it is in a language that hsync does not read"
	}
	return ""
}

// Malformed reports whether the shell too would refuse what SyntaxError names. The parser is stricter than bash about
// an unclosed here-document, and about what bash reads only when it gets there: arithmetic and ${…}.
func (s *Script) Malformed() bool {
	var refused syntax.ParseError
	if !errors.As(s.SyntaxError, &refused) || !textual.Among(s.Interpreter, "sh bash dash") || s.Start == Inline && strings.Contains(s.Source, "UNKNOWN") {
		return false
	}
	for _, lenient := range []string{"here-document", "arithm", "expression", "parameter", "`((`", "`$((`", "UTF-8", "`[`"} {
		if strings.Contains(refused.Text, lenient) {
			return false
		}
	}
	return true
}
