package wire

import "hsync/checks/facts"

// Intent is what a host has installed outside its tree. It holds no secret, and no value of a variable or header.
type Intent struct {
	// Home is spelt as OS spells it. Terminal differs from OS on a host that simulates another system.
	Home     string   `cbor:"home"`
	OS       facts.OS `cbor:"os"`
	Terminal facts.OS `cbor:"terminal"`
	// Enabled and Installed list plugins as name@market.
	Enabled   []string `cbor:"enabled,omitempty"`
	Installed []string `cbor:"installed,omitempty"`
	// Markets has each marketplace's source, and Servers each user-scope MCP server, as portable JSON. One that cannot
	// be made safe is empty.
	Markets map[string][]byte `cbor:"markets,omitempty"`
	Servers map[string][]byte `cbor:"servers,omitempty"`
}
