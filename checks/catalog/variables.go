package catalog

import (
	"hsync/checks/harness"
	"hsync/checks/internal/mcp"
)

// Variables names the environment variables of which the checks need to know whether they are set.
func Variables(inv *harness.Inventory) []string { return mcp.Variables(inv) }
