package shell

import (
	"regexp"
	"slices"
	"strings"

	"hsync/checks/script"
)

// isBehindItsFlag reports whether an array is used only in a branch that tests a variable which is set wherever the
// array is filled, as in failed=1; errors+=("…").
func isBehindItsFlag(use script.Site, array string, branches []script.Site) bool {
	source := use.Script.Source
	fill := regexp.QuoteMeta(array) + `\+=\(`
	flagged := regexp.MustCompile(`(\w+)=\S+[;\s]+` + fill + `|` + fill + `.*\)[;\s]+(\w+)=`).FindStringSubmatch(source)
	if flagged == nil {
		return false
	}
	flag := regexp.MustCompile(`\b` + flagged[1] + flagged[2] + `\b`)
	return slices.ContainsFunc(branches, func(branch script.Site) bool {
		test, _, _ := strings.Cut(branch.Text(), "then")
		return branch.Start < use.Start && use.End < branch.End && flag.MatchString(test)
	})
}

// passesOverStub reports whether a command tells the Store's stub from Python by where it lies. A profile cannot know
// which Python it then finds.
func passesOverStub(trace *script.Trace) bool {
	return slices.ContainsFunc(trace.Scripts, func(s *script.Script) bool {
		return s.Says("*AppInstallerPythonRedirector", "*WindowsApps", "*/WindowsApps")
	})
}
