package reconcile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/fxamacker/cbor/v2"

	"hsync/snapshots"
)

const roundVersion = 1

// Round is one agreement. It names no time or host, so two syncs at once with the same input make the same round.
type Round struct {
	Number uint64       `cbor:"number"`
	Parent snapshots.ID `cbor:"parent"`
	Tree   snapshots.ID `cbor:"tree"`
}

type roundRecord struct {
	_       struct{} `cbor:",toarray"`
	Version uint
	Round   Round
}

// Encode returns the round as deterministic CBOR.
func (r Round) Encode() []byte {
	data, _ := cbor.Marshal(roundRecord{Version: roundVersion, Round: r}) // Numbers and bytes always encode.
	return data
}

// ID returns the id of the round's encoding.
func (r Round) ID() snapshots.ID { return snapshots.Sum(r.Encode()) }

// DecodeRound reads what [Round.Encode] wrote.
func DecodeRound(data []byte) (Round, error) {
	var record roundRecord
	err := cbor.Unmarshal(data, &record)
	switch {
	case record.Version > roundVersion:
		return Round{}, fmt.Errorf("read round: format %d was %w", record.Version, snapshots.ErrNewerFormat)
	case err != nil:
		return Round{}, fmt.Errorf("read round: %w", err)
	case !bytes.Equal(record.Round.Encode(), data):
		return Round{}, errors.New("read round: it is malformed")
	}
	return record.Round, nil
}

// chain is the winning branch, read from its head only as far back as some host needs.
type chain struct {
	objects *objects
	head    snapshots.ID
	latest  Round
	known   map[snapshots.ID]bool
	oldest  Round
}

// longestChain picks the head to build on. One whose tree is lost cannot serve: taken as empty, it would delete everything.
func longestChain(o *objects, sides []Side) (*chain, snapshots.Tree) {
	var heads []snapshots.ID
	for _, position := range o.Absent {
		heads = append(heads, position.Head)
	}
	for _, side := range sides {
		heads = append(heads, side.Position.Head)
	}
	slices.SortFunc(heads, func(a, b snapshots.ID) int {
		return cmp.Or(cmp.Compare(o.round(b).Number, o.round(a).Number), bytes.Compare(a[:], b[:]))
	})
	for _, head := range heads {
		if tree := o.treeAt(head); !tree.IsZero() {
			round := o.round(head)
			return &chain{o, head, round, map[snapshots.ID]bool{head: true}, round}, tree
		}
	}
	return &chain{objects: o}, snapshots.TreeOf(nil)
}

// fork is the latest round on the chain that is id or comes before it, or zero if none can be found.
func (c *chain) fork(id snapshots.ID) snapshots.ID {
	for round := c.objects.round(id); round.Number > 0; round = c.objects.round(id) {
		for c.oldest.Number > round.Number {
			c.known[c.oldest.Parent] = true
			c.oldest = c.objects.round(c.oldest.Parent)
		}
		if c.known[id] {
			return id
		}
		id = round.Parent
	}
	return snapshots.ID{}
}
