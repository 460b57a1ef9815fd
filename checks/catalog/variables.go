package catalog

import (
	"hsync/checks"
	"hsync/checks/internal/hookio"
	"hsync/checks/internal/mcp"
)

// Variables names the environment variables of which the checks need to know whether they are set.
func Variables(subject *checks.Subject) []string {
	return append(mcp.Variables(subject.Harness), hookio.Variables(subject)...)
}
