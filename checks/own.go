package checks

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
