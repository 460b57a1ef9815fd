package mcp

import "hsync/checks/harness"

// Variables lists the names that the entries of MCP servers take from the client's environment.
func Variables(inv *harness.Inventory) (names []string) {
	for _, server := range inv.Servers {
		for value := range server.Entry.All() {
			for _, match := range placeholder().FindAllStringSubmatch(value.Text(), -1) {
				names = append(names, match[1])
			}
		}
	}
	return names
}
