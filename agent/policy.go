package agent

import (
	"bytes"

	"hsync/checks"
	"hsync/checks/policy"
)

// policy decides what a tree holds: the policy in force, so that paired hosts agree, or before init the file's.
// A malformed hsync.toml is an error either way.
func (h *Host) policy() (*policy.Policy, error) {
	if err := h.machine.RequireHarness(); err != nil {
		return nil, err
	}
	working, err := h.machine.Working()
	if err != nil {
		return nil, err
	}
	accepted, inForce, err := h.machine.InForce()
	if len(accepted.History) == 0 {
		return working, err
	}
	return inForce, err
}

// lenientPolicy is for repairs, which must work when hsync.toml is what is broken.
func (h *Host) lenientPolicy() *policy.Policy {
	if accepted, inForce, err := h.machine.InForce(); err == nil && len(accepted.History) > 0 {
		return inForce
	}
	if working, err := h.machine.Working(); err == nil {
		return working
	}
	return &policy.Policy{FailOn: checks.High}
}

func (h *Host) policyUnaccepted() bool {
	accepted, _, _ := h.machine.InForce()
	working, err := h.machine.WorkingText()
	return err == nil && len(accepted.History) > 0 && !bytes.Equal(accepted.Text, working)
}
