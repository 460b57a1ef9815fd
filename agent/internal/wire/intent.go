package wire

import (
	"time"

	"hsync/checks/facts"
)

// Uninstalled is a plugin, marketplace or MCP server that a host's client has yet to add, change or remove.
const Uninstalled WaitCause = "uninstalled"

// Intent is what a host's client has outside the tree, and what the host knows of the others'. It holds no opaque value.
// Components are named mcp/NAME, plugin/NAME@MARKET and marketplace/NAME.
type Intent struct {
	// Home is spelt as OS spells it. Terminal differs from OS on a host that simulates another system.
	Home     string   `cbor:"home,omitempty"`
	OS       facts.OS `cbor:"os"`
	Terminal facts.OS `cbor:"terminal"`
	// Unreadable says why the client's files cannot be read. Nothing else is then known.
	Unreadable string `cbor:"unreadable,omitempty"`
	// Enabled has each plugin that its settings list, and Declared each marketplace.
	Enabled  map[string]bool       `cbor:"enabled,omitempty"`
	Declared map[string]Definition `cbor:"declared,omitempty"`
	Held     map[string]Holding    `cbor:"held,omitempty"`
	// Agreed has the latest revisions as of its last sync. More than one is a conflict.
	Agreed   map[string][]Revision `cbor:"agreed,omitempty"`
	Troubles map[string]Trouble    `cbor:"troubles,omitempty"`
	// Unnamed has the components whose names the reader may not learn, by the sums of those.
	Unnamed map[uint64]Unnamed `cbor:"unnamed,omitempty"`
}

// Unnamed is what an Intent would say of one component, without a definition.
type Unnamed struct {
	Held    Holding    `cbor:"held"`
	Agreed  []Revision `cbor:"agreed,omitempty"`
	Trouble Trouble    `cbor:"trouble,omitzero"`
	// Listed is set for a plugin that settings list, and Enabled if they switch it on.
	Listed  bool `cbor:"listed,omitempty"`
	Enabled bool `cbor:"enabled,omitempty"`
}

// Definition is a server's entry or a marketplace's source. The zero value is that of something absent.
type Definition struct {
	Sum uint64 `cbor:"sum,omitempty"`
	// JSON is portable. It is left out of digests, and for a host where the component does not belong.
	JSON []byte `cbor:"json,omitempty"`
}

// Revision is one state in a component's history. Its ID follows from its definition and what it replaced, so hosts that
// make the same edit make the same revision.
type Revision struct {
	Definition Definition `cbor:"definition"`
	ID         uint64     `cbor:"id"`
	// Past has all that it replaces. Each of those is less deep, or as deep with a lower ID.
	Past  []uint64 `cbor:"past,omitempty"`
	Depth int      `cbor:"depth,omitempty"`
	// Needs lists the programs and files that it names and that some holder has.
	Needs []string `cbor:"needs,omitempty"`
	// Doubtful marks a removal that was one of too many at once.
	Doubtful bool `cbor:"doubtful,omitempty"`
}

// Holding is the revision that a host's client has.
type Holding struct {
	Revision Revision `cbor:"revision"`
	// Seen is the sum of the entry as it was last read, which may differ in what the host has filled in.
	Seen uint64 `cbor:"seen,omitempty"`
	// Unsynced is set until it has been part of a sync.
	Unsynced bool `cbor:"unsynced,omitempty"`
	// Incomplete is set for a server that still has a placeholder, or whose replacement was cut short.
	Incomplete bool `cbor:"incomplete,omitempty"`
	// InUse is set for a marketplace from which a project has a plugin.
	InUse bool `cbor:"inUse,omitempty"`
	// Version and Updated are a plugin's, where they say what runs.
	Version string    `cbor:"version,omitempty"`
	Updated time.Time `cbor:"updated,omitzero"`
}

// Trouble is why a step could not be carried out.
type Trouble struct {
	// Step is the key of that step.
	Step uint64 `cbor:"step"`
	Why  string `cbor:"why"`
	// Command does it by hand, and Note is what to know before that.
	Command string `cbor:"command,omitempty"`
	Note    string `cbor:"note,omitempty"`
	// Next is what to do instead, where the command would break the host.
	Next string `cbor:"next,omitempty"`
	// Awaits is a program or a file whose arrival ends the trouble.
	Awaits string `cbor:"awaits,omitempty"`
}

// InstallAction is what is to become of a component on a host.
type InstallAction string

// The actions. The last two are for the owner.
const (
	Add     InstallAction = "add"
	Replace InstallAction = "change"
	Update  InstallAction = "update"
	Remove  InstallAction = "remove"
	// Resolve is for edits that differ, and Confirm for a doubtful removal.
	Resolve InstallAction = "resolve"
	Confirm InstallAction = "confirm"
)

// InstallStep is one thing for a host's client to do. It is data: the host itself makes the command.
type InstallStep struct {
	Component string        `cbor:"component"`
	Action    InstallAction `cbor:"action"`
	// Had is the Seen of what the host held. One that has been edited since does nothing.
	Had     uint64   `cbor:"had,omitempty"`
	Want    Revision `cbor:"want"`
	Version string   `cbor:"version,omitempty"`
}

// IntentRequest asks a host for its Intent, once it has taken in Agreed and carried out Steps.
type IntentRequest struct {
	// OS is the asker's, which decides what it is told under [[only]].
	OS     facts.OS              `cbor:"os"`
	Agreed map[string][]Revision `cbor:"agreed,omitempty"`
	Steps  []InstallStep         `cbor:"steps,omitempty"`
}
