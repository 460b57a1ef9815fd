package checks

import (
	"fmt"
	"slices"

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

// Result is the one shape in which every check reports. Its text is already redacted.
type Result struct {
	ID       string   `json:"id"`
	Severity Severity `json:"severity"`
	Status   Status   `json:"status"`
	// Finding tells this finding from every other. It is the same on each host and survives its line moving.
	Finding string `json:"finding"`
	// Path is relative to the harness root, or to Project when that is set.
	Path    string   `json:"path,omitempty"`
	Project string   `json:"project,omitempty"`
	Line    int      `json:"line,omitempty"`
	Related []string `json:"related,omitempty"`

	Component   string `json:"component,omitempty"`
	Description string `json:"description,omitempty"`
	// OS lists where it breaks. Absent means everywhere.
	OS []facts.OS `json:"os,omitempty"`
	// Predicted is set when only a stock profile showed it.
	Predicted bool `json:"predicted,omitempty"`

	// Title names the kind of fault, and Message says what this one does.
	Title    string `json:"title"`
	Message  string `json:"message"`
	Evidence string `json:"evidence,omitempty"`
	Hint     string `json:"hint,omitempty"`
	Route    string `json:"route,omitempty"`
	// Waived holds the owner's reason for accepting the finding.
	Waived string `json:"waived,omitempty"`

	// Edits mend the finding. They hold unredacted text, so they never leave this process.
	Edits []Edit `json:"-"`
}

// Edit is one mechanical repair to one file.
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
