// Package checks is the frame of the doctor: a Check looks at a Subject and reports findings, Run drives a set of
// them, and Green says whether the results let a change through.
//
// A static check is a pure function of files and host facts. It never reads the real disk, the environment or
// runtime.GOOS, which is what lets a Linux machine judge a harness for Windows.
package checks

import (
	"time"

	"hsync/checks/facts"
	"hsync/checks/harness"
	"hsync/checks/script"
)

// Check is one kind of fault.
type Check struct {
	// ID is "family.name". Waivers and scripts hold on to it, so it never changes.
	ID string
	// Severity applies unless a finding names its own.
	Severity Severity
	// Title names the fault in a few words, and heads a group of findings.
	Title string
	// Cause explains, for the manual, what the client or the system does and how that is known.
	Cause string
	// Hint says what to do, unless a finding has something more exact.
	Hint string
	// PerSystem marks a check whose findings depend on the system, so that its results say where they apply.
	PerSystem bool
	// Measured marks a check that needs facts of a real machine, so that a stock profile cannot pass it.
	Measured bool
	// Run reports findings.
	Run func(*Subject, Report)
	// Part reports the findings of one part of the harness, and is called for each. It takes the place of a loop over
	// all files or documents in Run, so that an agent need not judge a skill again until it changes.
	// With a skill, the subject has no traces or tools, and its inventory no lists: it answers only about paths.
	Part func(*Subject, *harness.Part, Report)
	// Document reports the findings of one command in the text of a skill, command or agent, which is the subject's only
	// trace. Its inventory is as for Part. Unless the client is sure to run the command, the findings become warnings.
	Document func(*Subject, Report)
}

// Runs is false for a check that only describes results which are made elsewhere.
func (c *Check) Runs() bool { return c.Run != nil || c.Part != nil || c.Document != nil }

// Subject is one harness as one host sees it.
type Subject struct {
	Harness *harness.Inventory
	Facts   *facts.Facts
	// Traces follows each command that the harness starts, as far as this host would take it.
	Traces []*script.Trace
	Now    time.Time
}

// Report records one finding. Reporting the same path and key again adds nothing, since one cause is one finding,
// though the worst severity given is kept.
type Report func(Finding)

// Finding is what a check knows about one fault. Run redacts it and turns it into a Result.
type Finding struct {
	At harness.Location
	// Key tells this fault from others of the same check in the same file: the misspelt name, the offending command.
	// Waivers depend on it, so it holds no line number, list position or host detail.
	Key     string
	Related []harness.Path
	// Component defaults to the one that owns the file.
	Component *harness.Component

	// Severity defaults to the check's, and Status to Fail.
	Severity Severity
	Status   Status

	// Message says in one sentence what goes wrong for the owner.
	Message string
	// Evidence defaults to the source line at At.
	Evidence string
	Hint     string
	Cause    Cause
	Edits    []Edit
}

// The doctor's own troubles are results like any other, so that they reach peers and gates. They have no Run.
var (
	// Crashed stands in for a check that did not finish.
	Crashed = &Check{
		ID:       "doctor.crashed",
		Severity: High,
		Title:    "A check did not finish",
		Cause:    "A check crashed or ran out of time, so whatever it looks for may be there. Silence is never green.",
		Hint:     "Run hsync again. If it repeats, it is a fault in hsync: report it with the evidence line.",
	}
	// BadPolicy is how an agent reports what makes a command exit 2.
	BadPolicy = &Check{
		ID:       "doctor.policy",
		Severity: High,
		Title:    "hsync.toml cannot be read",
		Cause:    "The policy file is malformed. Gates go on using the policy that was last accepted.",
		Hint:     "Mend the line that the evidence names.",
	}
	// ProjectGone reports a registered workspace that could not be judged.
	ProjectGone = &Check{
		ID:       "doctor.project-gone",
		Severity: Info,
		Title:    "A registered project is gone",
		Cause:    "A workspace given to `hsync project add` is no longer a folder, so it was not judged.",
		Hint:     "Bring the folder back, or forget it with `hsync project remove`.",
	}
)
