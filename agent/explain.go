package agent

import (
	"context"
	"fmt"
	"slices"

	"github.com/agnivade/levenshtein"

	"hsync/checks"
	"hsync/checks/facts"
	"hsync/parity"
)

// Explanation is a check's cause and fix, with what it finds in this harness as evidence.
type Explanation struct {
	ID       string          `json:"id"`
	Title    string          `json:"title"`
	Severity checks.Severity `json:"severity"`
	Cause    string          `json:"cause"`
	Hint     string          `json:"hint"`
	FailOn   checks.Severity `json:"failOn,omitempty"`
	Results  []checks.Result `json:"results"`
}

// Explain describes the check with this id, or the one that made the finding with this id.
func (h *Host) Explain(ctx context.Context, id string) (Explanation, error) {
	report, _ := h.Doctor(ctx, DoctorOptions{Targets: facts.Systems()}) // A check can be explained with no harness at hand.
	found := slices.DeleteFunc(report.Results, func(r checks.Result) bool { return r.ID != id && r.Finding != id })
	if len(found) > 0 {
		id = found[0].ID
	}
	check := slices.MinFunc(parity.Catalog(), func(a, b *checks.Check) int {
		return levenshtein.ComputeDistance(a.ID, id) - levenshtein.ComputeDistance(b.ID, id)
	})
	if check.ID != id {
		return Explanation{}, fmt.Errorf("no check is called %q: the nearest is %s", id, check.ID)
	}
	return Explanation{
		ID: id, Title: check.Title, Severity: check.Severity, Cause: check.Cause, Hint: check.Hint,
		FailOn: report.FailOn, Results: orEmpty(found),
	}, nil
}
