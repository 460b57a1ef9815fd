package inspect

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"hsync/agent/reports"
	"hsync/checks"
	"hsync/checks/catalog"
	"hsync/checks/facts"
	"hsync/internal/textual"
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
func (in *Inspector) Explain(ctx context.Context, id string) (Explanation, error) {
	report, _ := in.Doctor(ctx, DoctorOptions{Targets: facts.Systems()}) // A check can be explained with no harness at hand.
	found := slices.DeleteFunc(report.Results, func(r checks.Result) bool { return r.ID != id && r.Finding != id })
	if len(found) > 0 {
		id = found[0].ID
	}
	var ids []string
	for _, check := range catalog.All() {
		ids = append(ids, check.ID)
	}
	at := slices.Index(ids, id)
	if at < 0 {
		return Explanation{}, unknownCheck(id, ids)
	}
	check := catalog.All()[at]
	return Explanation{
		ID: id, Title: check.Title, Severity: check.Severity, Cause: check.Cause, Hint: check.Hint,
		FailOn: report.FailOn, Results: reports.OrEmpty(found),
	}, nil
}

func unknownCheck(id string, ids []string) error {
	if nearest := textual.Nearest(id, ids); nearest != "" {
		return fmt.Errorf("no check is called %q: did you mean %s?", id, nearest)
	}
	if alike := slices.DeleteFunc(ids, func(other string) bool { return !strings.Contains(other, id) }); len(alike) > 0 {
		return fmt.Errorf("no check is called %q: there are %s", id, strings.Join(alike, ", "))
	}
	return fmt.Errorf("no check is called %q: `hsync doctor` gives the id after each finding's title", id)
}
