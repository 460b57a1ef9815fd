package parity

import (
	"cmp"
	"slices"

	"hsync/checks/live"
)

// GuardRow is what each host's guard decided on one probe.
type GuardRow struct {
	Hook      string                   `json:"hook"`
	Probe     string                   `json:"probe"`
	Decisions map[string]live.Decision `json:"decisions"`
}

// GuardRows lists what the guards did when they last ran, by guard and probe.
func GuardRows(hosts []Host) []GuardRow {
	var rows []GuardRow
	at := map[[2]string]int{}
	for _, host := range hosts {
		for _, seen := range host.Behaviour {
			key := [2]string{seen.Hook, seen.Probe}
			if _, listed := at[key]; !listed && seen.Guard {
				at[key], rows = len(rows), append(rows, GuardRow{seen.Hook, seen.Probe, map[string]live.Decision{}})
			}
			if seen.Guard {
				rows[at[key]].Decisions[host.Name] = seen.Decision
			}
		}
	}
	slices.SortFunc(rows, func(a, b GuardRow) int { return cmp.Or(cmp.Compare(a.Hook, b.Hook), cmp.Compare(a.Probe, b.Probe)) })
	return rows
}
