package wire

import (
	"time"

	"hsync/checks"
	"hsync/checks/facts"
	"hsync/checks/live"
	"hsync/snapshots"
	"hsync/transport"
)

// Digest is one host's statement about itself. What grows with the harness is named by id and fetched on its own,
// so that an edit costs bytes in proportion to the edit.
type Digest struct {
	Format int `cbor:"format"`
	// Number rises with each digest of a host, so an old one cannot be played back.
	Number uint64    `cbor:"number"`
	Time   time.Time `cbor:"time"`
	Hsync  string    `cbor:"hsync"`
	// Facts are a stock profile's when the host simulates one.
	Facts facts.Facts  `cbor:"facts"`
	Tree  snapshots.ID `cbor:"tree"`
	// Components is a tree whose files are encoded lists of parity.Component.
	Components snapshots.ID `cbor:"components"`
	// Records is the hash of the ids in the host's record log.
	Records snapshots.ID `cbor:"records"`
	// Round is the last sync that the host applied.
	Round snapshots.ID `cbor:"round"`
	// Standing is how that sync left it.
	Standing Standing `cbor:"standing,omitzero"`
	// Scope names the [[only]] tables that it was made under.
	Scope snapshots.ID `cbor:"scope,omitzero"`
	// Results carry no waivers: the reader applies the policy in force.
	Results []checks.Result `cbor:"results"`
	// Behaviour and Tools are what today's hooks and MCP servers showed when they were last run.
	Behaviour []live.Behaviour    `cbor:"behaviour,omitempty"`
	Tools     map[string][]string `cbor:"tools,omitempty"`
	// Intent is what its client has outside the tree, without the definitions. Earlier releases had none.
	Intent *Intent `cbor:"intent,omitempty"`
	// Update is the latest update of the host's client, for as long as it matters.
	Update *ClientUpdate `cbor:"update,omitempty"`
}

// ClientUpdate is a change of a client's version, with the findings that came with it and are still there.
type ClientUpdate struct {
	From  string   `cbor:"from"`
	To    string   `cbor:"to"`
	Broke []string `cbor:"broke,omitempty"`
}

// Substance is equal for two digests that say the same thing at different times.
func (d Digest) Substance() snapshots.ID {
	d.Number, d.Time = 0, time.Time{}
	return Hash(d)
}

// DigestRequest asks a host for its digest.
type DigestRequest struct {
	// Have is the hash of the digest that the caller holds.
	Have snapshots.ID `cbor:"have"`
	// Fresh asks the host to scan its harness again first.
	Fresh bool `cbor:"fresh,omitempty"`
	// Live asks it to run its hooks as well, unless it has declined to.
	Live bool `cbor:"live,omitempty"`
}

// DigestReply has no digest when the caller's is the latest.
type DigestReply struct {
	Digest *PackedDigest `cbor:"digest,omitempty"`
	// ScanFailed means that the host cannot scan its harness. Why is for the owner.
	ScanFailed bool   `cbor:"scanFailed,omitempty"`
	Why        string `cbor:"why,omitempty"`
	Policy     Policy `cbor:"policy"`
}

// PackedDigest is a signed digest whose body is compressed.
type PackedDigest struct {
	Signed transport.Signed `cbor:"signed"`
	// Delta is set when the body of the caller's digest was the dictionary, so that little but the difference is sent.
	Delta bool `cbor:"delta,omitempty"`
}

// DigestFile is a digest to carry by hand. It has the names and hashes of files, but none of their content.
type DigestFile struct {
	Format int              `cbor:"format"`
	Roster transport.Roster `cbor:"roster"`
	Digest transport.Signed `cbor:"digest"`
	// Objects are the tree's nodes, and the components' nodes and lists.
	Objects [][]byte `cbor:"objects"`
	// Normal has each file's hash without regard to line endings.
	Normal map[string]uint64 `cbor:"normal"`
}
