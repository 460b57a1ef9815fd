package wire

import (
	"hsync/checks/facts"
	"hsync/snapshots"
)

// Part is what an offer says of the policy, and of the things on its host that belong to others.
type Part struct {
	// Policy is the one in force on the host. Stale is set when that has changed since the offer was begun, as when the
	// host has just put its hsync.toml in force.
	Policy snapshots.ID `cbor:"policy,omitzero"`
	Stale  bool         `cbor:"stale,omitempty"`
	// Awaiting says what its hsync.toml asks for that is not in force.
	Awaiting []string `cbor:"awaiting,omitempty"`
	// Surplus is what it can give up, as it holds that just as it was synced.
	Surplus Withdrawal `cbor:"surplus,omitzero"`
	Stays   []Stay     `cbor:"stays,omitempty"`
}

// Withdrawal is what a host gives up since it belongs to others.
type Withdrawal struct {
	// Files has the version of each that may go.
	Files map[string]snapshots.ID `cbor:"files,omitempty"`
	// Pieces are portable settings, each with one hook or plugin.
	Pieces [][]byte `cbor:"pieces,omitempty"`
}

// IsZero reports whether nothing goes.
func (w Withdrawal) IsZero() bool { return len(w.Files)+len(w.Pieces) == 0 }

// Stay is something that a host keeps although it belongs to others.
type Stay struct {
	What string `cbor:"what" json:"what"`
	Why  string `cbor:"why" json:"why"`
}

// Idle reports whether the move leaves the host's files as they are.
func (m Move) Idle() bool { return m.From == m.To && m.Withdraws.IsZero() }

// Proposer is a host that proposes its own harness. What it rightly lacks is no part of the change.
type Proposer struct {
	Host string   `cbor:"host"`
	OS   facts.OS `cbor:"os"`
}
