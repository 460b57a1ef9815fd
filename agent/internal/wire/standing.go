package wire

import "hsync/diffing/reconcile"

// Standing is how a host's last sync left it otherwise than that round's tree. With it, others tell the host's edits
// from what its role or its secrets keep different.
type Standing struct {
	Marks map[string]reconcile.Mark `cbor:"marks,omitempty"`
	// Lacking names the values in settings that stayed on other hosts.
	Lacking []string `cbor:"lacking,omitempty"`
}
