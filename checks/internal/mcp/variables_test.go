package mcp_test

import (
	"testing"

	"hsync/checks/facts"
	"hsync/internal/checktest"
)

func TestAVariableIsJudgedByWhatTheHostSets(t *testing.T) {
	onHost := func(set bool, want ...string) checktest.Case {
		c := serving(`{"command": "node", "env": {"TEAM": "${TEAM}"}}`, want...)
		c.Host = func(host *facts.Facts) { host.Variables = map[string]bool{"TEAM": set} }
		return c
	}
	checktest.Run(t, doctor, []checktest.Case{onHost(false, "mcp.variable warn"), onHost(true)})
}
