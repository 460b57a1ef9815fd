package snapshots

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
)

// ID is the SHA-256 of a file's content, a tree node or a snapshot.
type ID [sha256.Size]byte

// Sum returns the id of data.
func Sum(data []byte) ID { return sha256.Sum256(data) }

// String returns the id in hex.
func (id ID) String() string { return hex.EncodeToString(id[:]) }

// Short returns the first twelve hex digits, for people to read and type.
func (id ID) Short() string { return hex.EncodeToString(id[:6]) }

// IsZero reports whether the id names nothing.
func (id ID) IsZero() bool { return id == ID{} }

// MarshalText returns the id in hex.
func (id ID) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, id[:]), nil }

// UnmarshalText reads an id of 64 hex digits.
func (id *ID) UnmarshalText(text []byte) error {
	raw, err := hex.AppendDecode(nil, text)
	if err != nil || len(raw) != len(id) {
		return fmt.Errorf("%.80q is not an id of 64 hex digits", text)
	}
	*id = ID(raw)
	return nil
}
