package workspace

import (
	"slices"

	"hsync/checks"
)

// withoutConfirmed leaves out a warning of lost output where running the hook has shown the same.
func withoutConfirmed(results []checks.Result) []checks.Result {
	shown := map[[2]string]bool{}
	for _, r := range results {
		if r.ID == "live.lost-output" {
			shown[[2]string{r.Project, r.Component}] = true
		}
	}
	return slices.DeleteFunc(results, func(r checks.Result) bool {
		return r.ID == "protocol.lost-output" && shown[[2]string{r.Project, r.Component}]
	})
}
