package gate

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"hsync/checks"
	"hsync/checks/client"
	"hsync/checks/facts"
	"hsync/internal/textual"
)

// Placed is what `hsync only` is given for a failure: its component, or for a script its path. It may be empty.
func Placed(failure checks.Result) string {
	if strings.HasPrefix(failure.Component, "script/") {
		return failure.Path
	}
	return cmp.Or(failure.Component, client.ComponentAt(failure.Path))
}

// OnlyCommand keeps what fails on some systems from the hosts that it breaks. It is empty if it works on no host.
func (r Report) OnlyCommand(failure checks.Result) string {
	what, breaks := Placed(failure), r.systemsOf(failure)
	if len(breaks) == 0 || what == "" || failure.Project != "" ||
		textual.StartsWith(what, "settings/", "statusline/", "helper/") {
		return ""
	}
	var broken []string
	var works []facts.OS
	for _, v := range r.Verdicts {
		if slices.ContainsFunc(v.Results, func(result checks.Result) bool { return result.Finding == failure.Finding && result.Blocks(v.FailOn) }) {
			broken, breaks = append(broken, v.Host), append(breaks, v.OS)
		} else if v.Reason == "" {
			works = append(works, v.OS)
		}
	}
	if len(works) == 0 {
		return ""
	}
	if strings.ContainsFunc(what, needsQuotes) {
		what = "'" + strings.ReplaceAll(what, "'", "?") + "'" // As a pattern it needs no escape, which shells disagree on.
	}
	left := slices.DeleteFunc(facts.Systems(), func(os facts.OS) bool { return slices.Contains(breaks, os) })
	if len(left) == 1 && slices.Equal(left, slices.Compact(works)) {
		return "hsync only " + what + " --os " + strings.ToLower(left[0].Title())
	}
	return "hsync only " + what + " --except " + strings.Join(broken, " --except ")
}

// systemsOf lists those that a failure is particular to. A run shows only one host, so for that the reading of the same
// file has to say.
func (r Report) systemsOf(failure checks.Result) []facts.OS {
	if failure.Family() != checks.LiveFamily {
		return slices.Clone(failure.OS)
	}
	for _, v := range r.Verdicts {
		for _, read := range v.Results {
			if read.Family() != checks.LiveFamily && read.Path == failure.Path && slices.Contains(read.OS, v.OS) &&
				slices.ContainsFunc(v.Results, func(result checks.Result) bool { return result.Finding == failure.Finding }) {
				return slices.Clone(read.OS)
			}
		}
	}
	return nil
}

func needsQuotes(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("/-_.:@", r)
}
