package gate

import (
	"slices"

	"hsync/agent/internal/local"
)

// The baseline lists the failures that this host is known to live with. It stands for "before" when a change is
// already in place here, as it is on the host that made it and on one that a copier has served.
const baselineFile = "baseline.cbor"

// Baseline is empty if it cannot be read, so that nothing is excused.
func (h Host) Baseline() []string {
	failures, _ := local.Load[[]string](h.Machine.Path(baselineFile))
	return failures
}

// SetBaseline records the failures at set-up, or those that the owner has let through.
func (h Host) SetBaseline(failures []string) error {
	if slices.Equal(failures, h.Baseline()) {
		return nil
	}
	return local.Save(h.Machine.Path(baselineFile), failures)
}

// forgetMended makes a failure count as new if it ever comes back.
func (h Host) forgetMended(current []string) error {
	return h.SetBaseline(slices.DeleteFunc(h.Baseline(), func(finding string) bool { return !slices.Contains(current, finding) }))
}
