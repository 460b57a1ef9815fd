package catalog

import "hsync/checks"

// DifferingDefinitions is found by comparing hosts.
var DifferingDefinitions = &checks.Check{
	ID:       "parity.definition",
	Severity: checks.Medium,
	Title:    "An MCP server or a plugin differs between hosts",
	Cause: "Under one name, hosts have different servers, different versions of a plugin, or a plugin from different sources. " +
		"Home folders, secrets and a `cmd /c` before the program make no difference.",
	Hint: "Run `hsync sync --install`, or waive this if they are meant to differ.",
}
