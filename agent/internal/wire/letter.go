package wire

import (
	"time"

	"hsync/checks/facts"
	"hsync/snapshots"
	"hsync/transport"
)

// Letter is all that one host has to say to another through a mailbox. It replaces every earlier one, so none but the
// latest need arrive.
type Letter struct {
	Format int `cbor:"format"`
	// Edition rises when the News or its objects change, and Number with every letter. Only an edition is acknowledged,
	// or two hosts would thank each other for ever.
	Edition uint64    `cbor:"edition"`
	Number  uint64    `cbor:"number"`
	Time    time.Time `cbor:"time"`
	News    News      `cbor:"news"`
	// Parcels have the objects that the reader is not known to hold.
	Parcels []Parcel `cbor:"parcels,omitempty"`
	Ack     Ack      `cbor:"ack"`
}

// News is what a host would answer if it could be asked.
type News struct {
	OS     facts.OS `cbor:"os"`
	Policy Policy   `cbor:"policy"`
	// Scope names the parts of the policy that say what belongs where.
	Scope  snapshots.ID     `cbor:"scope"`
	Digest transport.Signed `cbor:"digest"`
	// Tree and Components are the digest's.
	Tree       snapshots.ID `cbor:"tree"`
	Components snapshots.ID `cbor:"components"`
	// Offer is how its last sync left it, and Waiting what that left undone. A host that has never synced has neither.
	Offer   Offer  `cbor:"offer,omitzero"`
	Waiting []Wait `cbor:"waiting,omitempty"`
	// Offered is the Tree of a digest of the files that it offered, by which a later edit shows.
	Offered snapshots.ID `cbor:"offered,omitzero"`
	// Records lists those that it holds, and NewRecords has those that the reader did not list.
	Records    []snapshots.ID     `cbor:"records,omitempty"`
	NewRecords []transport.Signed `cbor:"newRecords,omitempty"`
	// Proposals wait for the reader's verdict, and Replies answer the reader's.
	Proposals []Proposal `cbor:"proposals,omitempty"`
	Replies   []Reply    `cbor:"replies,omitempty"`
	// Passed has the Guards of the reader's verdicts on gates that have passed.
	Passed []snapshots.ID `cbor:"passed,omitempty"`
}

// Reply is a host's answer to a proposal, to be read later.
type Reply struct {
	Question Question  `cbor:"question"`
	Time     time.Time `cbor:"time"`
	Answer   Answer    `cbor:"answer"`
	// Problem says why there is no verdict.
	Problem string `cbor:"problem,omitempty"`
}

// Parcel is a file of objects. Its name has its hash.
type Parcel struct {
	Name string `cbor:"name"`
	Size int64  `cbor:"size"`
	// Edition is the first that listed it.
	Edition uint64 `cbor:"edition"`
}

// Ack is how far a host has got with the reader's letters.
type Ack struct {
	// Taken is the last edition that it has taken with all its parcels, and Need what it still lacked then.
	Taken uint64         `cbor:"taken"`
	Need  []snapshots.ID `cbor:"need,omitempty"`
	// Stuck is a file that is damaged or has not come.
	Stuck string `cbor:"stuck,omitempty"`
}
