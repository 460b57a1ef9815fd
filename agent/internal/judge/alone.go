package judge

import (
	"hsync/agent/internal/wire"
	"hsync/agent/internal/workspace"
	"hsync/checks/policy"
)

// RequireJudged is for a host that judges a change with no fleet. It gives [wire.Refusals] for the guards that differ
// from the earlier ones, and were neither read to their end nor run.
func RequireJudged(exam, earlier workspace.Exam, rules *policy.Policy) error {
	keys := func() []map[string]string { return []map[string]string{earlier.HookKeys()} }
	t := trial{rules: rules}
	t.config.NoLive = exam.Live == nil
	return t.conclusive(&wire.Verdict{Unjudged: unjudged(exam)}, exam, keys, false)
}
