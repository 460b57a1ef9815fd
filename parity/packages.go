package parity

import (
	"maps"
	"slices"

	"hsync/checks"
	"hsync/checks/catalog"
)

// packageGaps makes a row of the note that packages may be missing, where another host has installed them.
func packageGaps(all []Host) []Gap {
	hosts := withFiles(all)
	rows := map[string]*Gap{}
	for _, host := range hosts {
		for _, result := range host.Results {
			if result.ID != catalog.MissingPackages.ID || result.IsFinding() {
				continue
			}
			hasThem := func(other Host) bool {
				return other.Tree.Has(result.Path) && !slices.ContainsFunc(other.Results, func(r checks.Result) bool { return r.Finding == result.Finding })
			}
			if !slices.ContainsFunc(hosts, hasThem) {
				continue
			}
			result.Severity, result.Status = checks.Low, checks.Warn
			if rows[result.Finding] == nil {
				rows[result.Finding] = &Gap{Result: result, Cells: map[string]string{}}
			}
			row := rows[result.Finding]
			row.Hosts, row.Cells[host.Name] = append(row.Hosts, host.Name), string(checks.Warn)
		}
	}
	var gaps []Gap
	for _, finding := range slices.Sorted(maps.Keys(rows)) {
		gaps = append(gaps, *rows[finding])
	}
	return gaps
}
