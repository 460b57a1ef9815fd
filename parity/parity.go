// Package parity says what differs between hosts.
package parity

import (
	"maps"
	"slices"
	"time"

	"hsync/checks"
	"hsync/checks/facts"
	"hsync/checks/live"
	"hsync/checks/policy"
	"hsync/snapshots"
)

// Host is one column of the comparison.
type Host struct {
	Name    string
	Facts   facts.Facts
	Results []checks.Result
	// Away is set when its digest is the last one received, and Carried when it came in a file.
	Away, Carried bool
	// Tree and Components are nil for a stock profile, which has no files of its own.
	Tree       snapshots.Tree
	Components []Component
	// Behaviour and Tools are what running its hooks and MCP servers showed, if they were run.
	Behaviour []live.Behaviour
	Tools     map[string][]string
	// Settings is its settings.json in portable form, if that is at hand.
	Settings []byte
	// Normal hashes a file's content without regard to line endings. It reports false when the content is not at hand.
	Normal func(snapshots.ID) (uint64, bool)
}

// Gap is a result and the hosts where it holds.
type Gap struct {
	checks.Result
	Hosts []string `json:"hosts"`
	// Cells has a word or two for each host that has something to show: a status, "missing", a version, or NotJudged.
	Cells map[string]string `json:"cells"`
}

// Compare lists each host's findings and the differences between hosts, worst first, under one policy.
func Compare(hosts []Host, rules *policy.Policy, now time.Time) []Gap {
	gaps := findingGaps(raisePackageNotes(hosts), rules, now)
	differences := slices.Concat(fileGaps(hosts, rules), versionGaps(hosts), definitionGaps(hosts), BehaviourGaps(hosts), toolGaps(hosts))
	differences = append(differences, withoutMeantAbsences(componentGaps(hosts, slices.Concat(gaps, differences)), hosts, rules)...)
	for _, gap := range differences {
		for _, result := range rules.Apply([]checks.Result{gap.Result}, "", "", now) {
			gap.Result = result
			gaps = append(gaps, gap)
		}
	}
	MarkUnjudged(gaps, hosts)
	slices.SortStableFunc(gaps, func(a, b Gap) int { return checks.Order(&a.Result, &b.Result) })
	return gaps
}

// findingGaps has a row for each finding. Hosts keep their projects in different folders, so the folder is left out
// of a finding's identity.
func findingGaps(hosts []Host, rules *policy.Policy, now time.Time) []Gap {
	rows := map[string]*Gap{}
	for _, host := range hosts {
		for _, result := range rules.Apply(host.Results, host.Name, host.Facts.OS, now) {
			if !result.IsFinding() {
				continue
			}
			row := rows[result.Finding]
			if row == nil {
				row = &Gap{Result: result, Cells: map[string]string{}}
				rows[result.Finding] = row
			}
			result.Project = row.Project
			row.Result = checks.Merge([]checks.Result{row.Result, result})[0]
			if !slices.Contains(row.Hosts, host.Name) {
				row.Hosts = append(row.Hosts, host.Name)
			}
			row.Cells[host.Name] = string(result.Status)
		}
	}
	gaps := make([]Gap, 0, len(rows))
	for _, finding := range slices.Sorted(maps.Keys(rows)) {
		gaps = append(gaps, *rows[finding])
	}
	return gaps
}

// withFiles keeps the hosts that hold a harness of their own.
func withFiles(hosts []Host) []Host {
	return slices.DeleteFunc(slices.Clone(hosts), func(host Host) bool { return host.Tree.IsZero() })
}

// hostsWhere names, in column order, the hosts whose cell passes the test.
func hostsWhere(hosts []Host, cells map[string]string, test func(cell string) bool) []string {
	var names []string
	for _, host := range hosts {
		if cell, ok := cells[host.Name]; ok && test(cell) {
			names = append(names, host.Name)
		}
	}
	return names
}

func anyCell(string) bool { return true }

func cellIs(word string) func(string) bool {
	return func(cell string) bool { return cell == word }
}
