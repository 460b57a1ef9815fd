package mcp_test

import (
	"strings"
	"testing"

	"hsync/checks"
	"hsync/checks/facts"
	"hsync/internal/checktest"
	"hsync/internal/lists"
)

func TestAVariableIsJudgedByWhatTheHostSets(t *testing.T) {
	onHost := func(set bool, want ...string) checktest.Case {
		c := serving(`{"command": "node", "env": {"TEAM": "${TEAM}"}}`, want...)
		c.Host = func(host *facts.Facts) { host.Variables = map[string]bool{"TEAM": set} }
		return c
	}
	checktest.Run(t, doctor, []checktest.Case{onHost(false, "mcp.variable warn"), onHost(true)})
}

func TestTheNameOfAnUnsetVariableIsNotMasked(t *testing.T) {
	c := serving(`{"command": "node", "env": {"NOTES_TOKEN": "${NOTES_API_TOKEN}"}}`)
	c.Host = func(host *facts.Facts) { host.Variables = map[string]bool{"NOTES_API_TOKEN": false} }
	result := lists.Find(c.Results(t, doctor), func(r checks.Result) bool { return r.ID == "mcp.variable" })
	for _, text := range []string{result.Message, result.Hint} {
		if !strings.Contains(text, "NOTES_API_TOKEN") || strings.Contains(text, "redacted") {
			t.Errorf("got %q", text)
		}
	}
}
