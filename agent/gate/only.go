package gate

import (
	"slices"
	"strings"
	"unicode"

	"hsync/checks"
	"hsync/checks/facts"
)

// OnlyCommand keeps a component from the hosts that a failure of it breaks. It is empty if it breaks them all.
func (r Report) OnlyCommand(component string, failure checks.Result) string {
	var broken []string
	systems, passes := slices.Clone(failure.OS), false
	for _, v := range r.Verdicts {
		if slices.ContainsFunc(v.Results, func(result checks.Result) bool { return result.Finding == failure.Finding && result.Blocks(v.FailOn) }) {
			broken, systems = append(broken, v.Host), append(systems, v.OS)
		} else if v.Reason == "" {
			passes = true
		}
	}
	if !passes || !strings.Contains(component, "/") || isWeaker(failure) {
		return ""
	}
	if strings.ContainsFunc(component, needsQuotes) {
		component = "'" + strings.ReplaceAll(component, "'", "?") + "'" // As a pattern it needs no escape, which shells disagree on.
	}
	if left := slices.DeleteFunc(facts.Systems(), func(os facts.OS) bool { return slices.Contains(systems, os) }); len(left) == 1 {
		return "hsync only " + component + " --os " + strings.ToLower(left[0].Title())
	}
	return "hsync only " + component + " --except " + strings.Join(broken, " --except ")
}

func needsQuotes(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("/-_.:@", r)
}
