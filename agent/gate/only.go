package gate

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"hsync/checks"
	"hsync/checks/client"
	"hsync/checks/facts"
)

// Placed is what `hsync only` is given for a failure: its component, or for a script its path. It may be empty.
func Placed(failure checks.Result) string {
	if strings.HasPrefix(failure.Component, "script/") {
		return failure.Path
	}
	return cmp.Or(failure.Component, client.ComponentAt(failure.Path))
}

// OnlyCommand keeps what has failed from the hosts that it breaks. It is empty if it breaks them all.
func (r Report) OnlyCommand(failure checks.Result) string {
	component := Placed(failure)
	var broken []string
	systems, passes := slices.Clone(failure.OS), false
	for _, v := range r.Verdicts {
		if slices.ContainsFunc(v.Results, func(result checks.Result) bool { return result.Finding == failure.Finding && result.Blocks(v.FailOn) }) {
			broken, systems = append(broken, v.Host), append(systems, v.OS)
		} else if v.Reason == "" {
			passes = true
		}
	}
	if !passes || component == "" || failure.Project != "" || strings.HasPrefix(component, "settings/") || isWeaker(failure) {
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
