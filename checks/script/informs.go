package script

import (
	"slices"
	"strings"

	"hsync/checks/harness"
	"hsync/internal/textual"
)

var mayRefuse = textual.Lazy(`(?i)exit(?:code)?\W{1,4}[12$]|return\W{1,2}2|deny|block|["']ask["']`)

// OnlyInforms reports whether source adds to what the model or the user is told, and has no word for refusing.
func OnlyInforms(source string) bool {
	return (strings.Contains(source, "additionalContext") || strings.Contains(source, "systemMessage")) && !mayRefuse().MatchString(source)
}

// onlyInforms goes by all of the source, reached or not, since a guard that is broken here reaches no refusal either.
func (t *Trace) onlyInforms() bool {
	isLost := func(s *Script) bool { return s.IsFile() && s.File.Presence != harness.Present }
	if !t.Guards() || t.CanBlock || t.ComputesStatus || t.Command.FailureBlocks() || slices.ContainsFunc(t.Scripts, isLost) {
		return false
	}
	var source strings.Builder
	for _, s := range t.Scripts {
		source.WriteString(s.Source + "\n")
	}
	return OnlyInforms(source.String()) && len(t.Gaps()) == 0
}
