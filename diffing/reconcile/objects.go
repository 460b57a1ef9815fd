package reconcile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"hsync/snapshots"
)

// objects asks for each object once, and keeps those that a sync makes.
type objects struct {
	Input
	fetched map[snapshots.ID]fetched
	made    map[snapshots.ID][]byte
	trees   map[snapshots.ID]snapshots.Tree
	// values has those of single settings.
	values map[snapshots.ID][]byte
	// offered has the trees of the sides, with which those of the rounds share nearly all their nodes.
	offered []snapshots.Tree
	// err is the first failure that the sync cannot do without. Work goes on, and its result is dropped.
	err error
}

type fetched struct {
	data []byte
	err  error
}

func newObjects(in Input) *objects {
	o := &objects{Input: in, fetched: map[snapshots.ID]fetched{}, made: map[snapshots.ID][]byte{}, trees: map[snapshots.ID]snapshots.Tree{}}
	o.values = map[snapshots.ID][]byte{}
	for _, side := range in.Sides {
		o.offered = append(o.offered, side.Tree)
	}
	return o
}

func (o *objects) isSettings(path string) bool { return o.IsSettings != nil && o.IsSettings(path) }

func (o *objects) restate(settings []byte) []byte {
	if o.Restate == nil {
		return settings
	}
	return o.Restate(settings)
}

// get gives nothing for the zero id, and for content that was withdrawn what took its place.
func (o *objects) get(id snapshots.ID) ([]byte, error) {
	const mostReplacements = 32
	data, err := o.getExactly(id)
	for range mostReplacements {
		withdrawn, is := errors.AsType[*snapshots.WithdrawnError](err)
		if !is || withdrawn.Replacement.IsZero() {
			break
		}
		data, err = o.getExactly(withdrawn.Replacement)
	}
	return data, err
}

// mayRead is false for a version that the planner is not to see.
func (o *objects) mayRead(path string, entry snapshots.Entry) bool {
	if o.Elsewhere != nil && o.Elsewhere(path) {
		return false
	}
	_, err := o.get(entry.ID)
	_, withdrawn := errors.AsType[*snapshots.WithdrawnError](err)
	return !withdrawn
}

func (o *objects) isAtHand(entry snapshots.Entry) bool {
	_, err := o.getExactly(entry.ID)
	return err == nil
}

func (o *objects) getExactly(id snapshots.ID) ([]byte, error) {
	if data, ok := o.made[id]; ok || id.IsZero() {
		return data, nil
	}
	f, ok := o.fetched[id]
	if !ok {
		f.data, f.err = o.Get(id)
		if f.err == nil && snapshots.Sum(f.data) != id {
			f.err = errors.New("it does not match its hash")
		}
		if f.err != nil {
			f.data = nil
		}
		o.fetched[id] = f
	}
	return f.data, f.err
}

// need gets content without which the sync fails.
func (o *objects) need(path string, entry snapshots.Entry) []byte {
	data, err := o.get(entry.ID)
	if err != nil {
		o.err = cmp.Or(o.err, fmt.Errorf("read version %s of %s: %w", entry.ID.Short(), path, err))
	}
	return data
}

func (o *objects) put(data []byte) snapshots.ID {
	id := snapshots.Sum(data)
	o.made[id] = data
	return id
}

// created lists what was made and is not known to be stored already.
func (o *objects) created() (list [][]byte) {
	for _, id := range slices.SortedFunc(maps.Keys(o.made), func(a, b snapshots.ID) int { return bytes.Compare(a[:], b[:]) }) {
		if f, asked := o.fetched[id]; !asked || f.err != nil {
			list = append(list, o.made[id])
		}
	}
	return list
}

// round is zero if it cannot be had.
func (o *objects) round(id snapshots.ID) Round {
	data, _ := o.get(id)
	round, err := DecodeRound(data)
	if errors.Is(err, snapshots.ErrNewerFormat) {
		o.err = cmp.Or(o.err, err)
	}
	return round
}

// treeAt is a round's tree, or zero if it cannot be had.
func (o *objects) treeAt(round snapshots.ID) snapshots.Tree {
	root := o.round(round).Tree
	tree, read := o.trees[root]
	if read || root.IsZero() {
		return tree
	}
	tree, err := snapshots.ReadTree(root, o.get, o.offered...)
	if errors.Is(err, snapshots.ErrNewerFormat) {
		o.err = cmp.Or(o.err, err)
	}
	o.trees[root] = tree
	return tree
}
