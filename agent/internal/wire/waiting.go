package wire

import "hsync/snapshots"

// Wait is something that a sync left undone, in the owner's words.
type Wait struct {
	Cause WaitCause `cbor:"cause"`
	// What is a component, a path or a setting. For a whole host it is "every change".
	What string `cbor:"what"`
	// Hosts are those where the trouble lies.
	Hosts []string `cbor:"hosts"`
	Why   string   `cbor:"why"`
	Next  string   `cbor:"next"`
	// Paths are the files that stay behind whole, and Settings the keys of settings.json that do.
	Paths    []string `cbor:"paths,omitempty"`
	Settings []string `cbor:"settings,omitempty"`
	// Versions are the contents that those files had on the hosts after the sync. Any other is an edit made since.
	Versions []snapshots.ID `cbor:"versions,omitempty"`
	// From are the hosts that have the change.
	From []string `cbor:"from,omitempty"`
	// Refusal is set if the hosts have refused it themselves.
	Refusal *Refused `cbor:"refusal,omitempty"`
}

// Refused keeps what hosts have said against a change, for when they are away.
type Refused struct {
	Holds  []snapshots.ID `cbor:"holds"`
	Check  string         `cbor:"check"`
	Policy snapshots.ID   `cbor:"policy"`
}

// WaitCause is why something does not get where it belongs.
type WaitCause string

// The causes.
const (
	// Breaks is a change that is red on a host, and Weakens one after which a guard stops less.
	Breaks  WaitCause = "red"
	Weakens WaitCause = "weaker"
	// Conflicts is a file or a setting that hosts changed in ways that do not merge.
	Conflicts WaitCause = "conflict"
	// Unwritable is a change that a host's disk does not take.
	Unwritable WaitCause = "unwritable"
	// Unsent is a file that does not travel from the host.
	Unsent WaitCause = "unsent"
	// Blocked is a change that the host cannot take, as what it has in that place does not travel.
	Blocked WaitCause = "blocked"
	// Unobtainable is a file for the host whose content could not be had from any other.
	Unobtainable WaitCause = "unobtainable"
	// Misplaced is something that a host keeps although it belongs to others.
	Misplaced WaitCause = "misplaced"
	// Damaged is a host whose losses may not be meant, and Paused one that takes no part for another reason.
	Damaged WaitCause = "damaged"
	Paused  WaitCause = "paused"
)
