package parity

import (
	"slices"

	"hsync/checks"
	"hsync/checks/catalog"
)

// raisePackageNotes makes a finding of the note that packages may be missing, where another host with the same manifest
// has installed them or knows that it must.
func raisePackageNotes(hosts []Host) []Host {
	raised := slices.Clone(hosts)
	for i, host := range hosts {
		raised[i].Results = slices.Clone(host.Results)
		for at, result := range host.Results {
			if result.ID != catalog.MissingPackages.ID || result.IsFinding() || host.Tree.IsZero() {
				continue
			}
			isSameNote := func(r checks.Result) bool { return r.Finding == result.Finding && !r.IsFinding() }
			differs := func(other Host) bool {
				return other.Tree.Has(result.Path) && !slices.ContainsFunc(other.Results, isSameNote)
			}
			if slices.ContainsFunc(hosts, differs) {
				raised[i].Results[at].Severity = checks.Low
			}
		}
	}
	return raised
}
