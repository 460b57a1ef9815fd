package wire

import (
	"bytes"
	"time"

	"hsync/snapshots"
)

// Policy is an hsync.toml that the owner accepted.
type Policy struct {
	Number uint64    `cbor:"number"`
	Text   []byte    `cbor:"text"`
	By     string    `cbor:"by"`
	Time   time.Time `cbor:"time"`
}

// ID names the policy's text.
func (p Policy) ID() snapshots.ID { return snapshots.Sum(p.Text) }

// After reports whether p replaces other. Of two accepted at once every host picks the same, whatever its clock says.
func (p Policy) After(other Policy) bool {
	if p.Number != other.Number {
		return p.Number > other.Number
	}
	return bytes.Compare(p.Text, other.Text) > 0
}
