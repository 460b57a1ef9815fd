package agent

import (
	"cmp"
	"slices"

	"hsync/checks"
	"hsync/checks/harness"
)

// worstFirst orders results for a reader: what turns a host red, then the other open findings by severity. Among
// those a failure below fail_on is no worse than a warning.
func worstFirst(failOn checks.Severity) func(a, b checks.Result) int {
	rank := func(r *checks.Result) int {
		switch {
		case r.Blocks(failOn):
			return 100
		case r.IsOpen():
			return 1 + r.Severity.Rank()
		}
		return 0
	}
	return func(a, b checks.Result) int { return cmp.Or(rank(&b)-rank(&a), checks.Order(&a, &b)) }
}

// fixable lists the open findings that come with a repair, which only those made in this process do. fix works on
// the workspace if one was named, and otherwise on the user harness.
func (h *Host) fixable(runs ...[]checks.Result) []string {
	ids, root := []string{}, harness.UserRoot
	if h.machine.Project != "" {
		root = harness.ProjectRoot
	}
	for _, result := range slices.Concat(runs...) {
		if len(result.Edits) > 0 && result.Edits[0].Path.Root == root && result.IsOpen() {
			ids = append(ids, result.Finding)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}
