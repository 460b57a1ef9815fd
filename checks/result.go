package checks

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"hsync/checks/facts"
	"hsync/checks/harness"
)

// Severity is how much a finding costs its owner.
type Severity string

// The severities.
const (
	// Critical: protection is off, or a whole settings file is lost.
	Critical Severity = "critical"
	// High: a component does not load or run on some host.
	High Severity = "high"
	// Medium: it runs, but not as meant.
	Medium Severity = "medium"
	// Low: harmless today.
	Low  Severity = "low"
	Info Severity = "info"
)

var severities = []Severity{Info, Low, Medium, High, Critical}

// ParseSeverity reads a severity from a flag or a policy.
func ParseSeverity(name string) (Severity, error) {
	if !slices.Contains(severities, Severity(name)) {
		return "", fmt.Errorf("unknown severity %q: use critical, high, medium, low or info", name)
	}
	return Severity(name), nil
}

// Rank orders severities, worst highest. One that a newer hsync invented ranks above all, so it cannot pass as green.
func (s Severity) Rank() int {
	if rank := slices.Index(severities, s); rank >= 0 {
		return rank
	}
	return len(severities)
}

// If is the severity of a finding in one case. In any other it is none, which leaves the check's own.
func (s Severity) If(applies bool) Severity {
	if applies {
		return s
	}
	return ""
}

// Status is what a check concluded.
type Status string

// The statuses.
const (
	Pass Status = "pass"
	// Warn is a fault that may not bite: it depends on input or on something hsync cannot see. It never turns a host red.
	Warn Status = "warn"
	Fail Status = "fail"
	// Skip means it could not be established. The message gives the reason.
	Skip Status = "skip"
)

// WarnIf is the status of a finding that fails unless it is in doubt.
func WarnIf(inDoubt bool) Status {
	if inDoubt {
		return Warn
	}
	return Fail
}

// Result is the one shape in which every check reports. Its text is already redacted. The cbor names are
// signed and stored, and stay as they are whatever becomes of the JSON.
type Result struct {
	ID       string   `json:"id" cbor:"id"`
	Severity Severity `json:"severity" cbor:"severity"`
	Status   Status   `json:"status" cbor:"status"`
	// Finding tells this finding from every other. It is the same on each host and survives its line moving.
	Finding string `json:"finding" cbor:"finding"`
	// Path is relative to the harness root, or to Project when that is set.
	Path    string   `json:"path,omitempty" cbor:"path,omitempty"`
	Project string   `json:"project,omitempty" cbor:"project,omitempty"`
	Line    int      `json:"line,omitempty" cbor:"line,omitempty"`
	Related []string `json:"related,omitempty" cbor:"related,omitempty"`

	Component   string `json:"component,omitempty" cbor:"component,omitempty"`
	Description string `json:"description,omitempty" cbor:"description,omitempty"`
	// OS lists where it breaks. Absent means everywhere.
	OS []facts.OS `json:"os,omitempty" cbor:"os,omitempty"`
	// Predicted is set when only a stock profile showed it.
	Predicted bool `json:"predicted,omitempty" cbor:"predicted,omitempty"`

	// Title names the kind of fault, and Message says what this one does.
	Title    string `json:"title" cbor:"title"`
	Message  string `json:"message" cbor:"message"`
	Evidence string `json:"evidence,omitempty" cbor:"evidence,omitempty"`
	Hint     string `json:"hint,omitempty" cbor:"hint,omitempty"`
	Route    string `json:"route,omitempty" cbor:"route,omitempty"`
	// Waived holds the owner's reason for accepting the finding.
	Waived string `json:"waived,omitempty" cbor:"waived,omitempty"`

	// Cause relates the result to others of the same run.
	Cause Cause `json:"-" cbor:"-"`
	// Edits mend the finding. They hold unredacted text, so they never leave this process.
	Edits []Edit `json:"-" cbor:"-"`
}

// Cause is what a check saw, as far as one finding may explain another. Any field may be unset.
type Cause struct {
	// Exit is the code with which a hook ended.
	Exit int
	// Program is one that the host lacks.
	Program string
	// Lines has the line of each place in the file that has the fault, if there are several.
	Lines []int
}

// Family is a group of checks. An id is its family, a dot and a name, which also holds for another release's checks.
type Family string

// The families that are told apart.
const (
	// ClientFamily is what Claude Code itself said.
	ClientFamily Family = "client"
	// LiveFamily is what running a hook or server showed.
	LiveFamily Family = "live"
	// ParityFamily is a difference between hosts.
	ParityFamily Family = "parity"
	// PathFamily is a path that is written so that it leads nowhere.
	PathFamily Family = "path"
	// ProtocolFamily is a script that answers the client wrongly.
	ProtocolFamily Family = "protocol"
)

// Family is that of the result's check.
func (r *Result) Family() Family {
	family, _, _ := strings.Cut(r.ID, ".")
	return Family(family)
}

// IsAboutAbsence reports whether the finding is that a file which the harness names is not there.
func (r *Result) IsAboutAbsence() bool {
	return slices.Contains([]string{"hook.script-missing", "script.dead-path", "program.missing", "python.import", "twin.missing", "packages.not-installed"}, r.ID)
}

// SilencesHook reports whether the finding is that a hook which loads never fires, or is not waited for.
func (r *Result) SilencesHook() bool {
	return slices.Contains([]string{"hook.dead-matcher", "hook.dead-if", "hook.async-guard"}, r.ID)
}

// Edit is one mechanical repair to one file. One that inserts text into a file that does not exist creates it.
// A finding's edits are made all or none, and an edit that several findings offer is made once.
type Edit struct {
	Path harness.Path
	// Start and End are byte offsets into the file as it lies on disk, and Text replaces what is between them.
	Start, End int
	Text       string
	// RenameTo is the file's new name under the same root.
	RenameTo       string
	MakeExecutable bool
}

// IsFinding reports whether the result is a fault, as opposed to a pass, a skip or a note.
func (r *Result) IsFinding() bool {
	return (r.Status == Fail || r.Status == Warn) && r.Severity != Info
}

// IsOpen reports whether the result is a finding that no waiver covers.
func (r *Result) IsOpen() bool { return r.IsFinding() && r.Waived == "" }

// Blocks reports whether the result turns its host red.
func (r *Result) Blocks(failOn Severity) bool {
	return r.Status == Fail && r.Waived == "" && r.Severity.Rank() >= failOn.Rank()
}

// Green reports whether no unwaived failure is at or above failOn.
func Green(results []Result, failOn Severity) bool {
	return !slices.ContainsFunc(results, func(r Result) bool { return r.Blocks(failOn) })
}

// Merge joins the results of judging one harness for several systems. A finding they share is kept once, in its
// worst form, and lists the systems where it holds.
func Merge(runs ...[]Result) []Result {
	merged := map[[2]string]Result{}
	for _, result := range slices.Concat(runs...) {
		key := [2]string{result.Finding, result.Project}
		if kept, seen := merged[key]; seen {
			result = mergeTwo(kept, result)
		}
		merged[key] = result
	}
	return Sorted(slices.Collect(maps.Values(merged)))
}

func mergeTwo(kept, other Result) Result {
	if weight(&other) > weight(&kept) {
		kept, other = other, kept
	}
	// A note, a skip or a waiver on one system says nothing about where the fault breaks.
	if standing(&kept) != standing(&other) {
		return kept
	}
	kept.Predicted = kept.Predicted && other.Predicted
	if len(kept.OS) == 0 || len(other.OS) == 0 {
		kept.OS = nil
		return kept
	}
	systems := slices.DeleteFunc(facts.Systems(), func(system facts.OS) bool {
		return !slices.Contains(kept.OS, system) && !slices.Contains(other.OS, system)
	})
	if kept.OS = systems; len(systems) == len(facts.Systems()) {
		kept.OS = nil
	}
	return kept
}

// Sorted orders results in place and returns them.
func Sorted(results []Result) []Result {
	slices.SortStableFunc(results, func(a, b Result) int { return Order(&a, &b) })
	return results
}

// Order puts the worst result first, and equals by check and place.
func Order(a, b *Result) int {
	return cmp.Or(
		cmp.Compare(weight(b), weight(a)),
		cmp.Compare(a.ID, b.ID),
		cmp.Compare(a.Project, b.Project),
		cmp.Compare(a.Path, b.Path),
		cmp.Compare(a.Line, b.Line),
		cmp.Compare(a.Finding, b.Finding),
	)
}

// standing ranks open findings above waived ones, and those above everything that is no finding.
func standing(r *Result) int {
	switch {
	case !r.IsFinding():
		return 0
	case r.Waived != "":
		return 1
	}
	return 2
}

// weight puts any failure above any warning, so that merging never turns a red result green.
func weight(r *Result) int {
	status := slices.Index([]Status{Pass, Skip, Warn, Fail}, r.Status)
	return standing(r)*100 + status*10 + r.Severity.Rank()
}

// WorstFirst orders results for a reader: what turns a host red, then the other open findings by severity. Among
// those a failure below fail_on is no worse than a warning.
func WorstFirst(failOn Severity) func(a, b Result) int {
	rank := func(r *Result) int {
		switch {
		case r.Blocks(failOn):
			return 100
		case r.IsOpen():
			return 1 + r.Severity.Rank()
		}
		return 0
	}
	return func(a, b Result) int { return cmp.Or(rank(&b)-rank(&a), Order(&a, &b)) }
}
