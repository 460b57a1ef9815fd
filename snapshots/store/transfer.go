package store

import (
	"errors"

	"hsync/snapshots"
)

// Sharing says how far a file's content may travel.
type Sharing uint8

// The kinds of sharing.
const (
	// Everywhere is content that any peer may fetch.
	Everywhere Sharing = iota
	// Limited content is for some hosts, which the sender checks.
	Limited
	// Local is a file of this host's alone. No tree names it.
	Local
	// Foreign is Local for a file that belongs to other hosts. A version that was withdrawn is not stored again.
	Foreign
)

// Object is what one store hands another.
type Object struct {
	Data    []byte `cbor:"data,omitempty"`
	Limited bool   `cbor:"limited,omitempty"`
	// Withdrawn, if not zero, names content that is not coming.
	Withdrawn   snapshots.ID `cbor:"withdrawn,omitzero"`
	Replacement snapshots.ID `cbor:"replacement,omitzero"`
}

// Export gives an object for a peer. Limited content is as good as absent unless granted says otherwise.
func (s *Store) Export(id snapshots.ID, granted func(snapshots.ID) bool) (Object, error) {
	data, err := s.Get(id)
	if withdrawn, is := errors.AsType[*snapshots.WithdrawnError](err); is {
		return Object{Withdrawn: id, Replacement: withdrawn.Replacement}, nil
	}
	if err != nil || s.shared.has(id) {
		return Object{Data: data}, err
	}
	if !granted(id) {
		return Object{}, ErrNotFound
	}
	return Object{Data: data, Limited: true}, nil
}

// Import stores a peer's objects. Each is filed under its own hash, so a wrong one can pass for no other.
func (s *Store) Import(objects []Object) error {
	batch, withdrawn := s.Batch(), map[snapshots.ID]snapshots.ID{}
	for _, object := range objects {
		known, listed := s.withdrawn.current()[object.Withdrawn]
		switch {
		case object.Withdrawn.IsZero() && object.Limited:
			batch.PutFor(Limited, object.Data)
		case object.Withdrawn.IsZero():
			batch.Put(object.Data)
		case s.hasPortable(object.Withdrawn):
		case !listed || known.IsZero() && !object.Replacement.IsZero():
			withdrawn[object.Withdrawn] = object.Replacement
		}
	}
	return errors.Join(batch.Commit(), s.withdrawn.add(withdrawn))
}

// Wanted says which of a tree's contents a host needs. The zero Wanted is all of them.
type Wanted struct {
	// Skips reports a path whose content is not needed.
	Skips func(path string) bool
	// Past is set for a tree that is only kept, and so can do without what has been withdrawn.
	Past bool
}

// Lacks lists the nodes and contents that the store lacks for a tree, as far as the nodes at hand show. Store those and
// ask again, until it lists nothing. What lies below a malformed node cannot be seen, and [Store.ReadTree] refuses
// that tree.
func (s *Store) Lacks(root snapshots.ID, wanted Wanted) []snapshots.ID {
	_ = s.refresh() // at worst the peer sends something twice
	search := lackSearch{store: s, wanted: wanted, listed: map[snapshots.ID]bool{}, settled: map[snapshots.ID]bool{}}
	search.whole = map[wholeNode]bool{}
	known := s.known.Load()
	search.node(root, "", 0)
	known.addWhole(search.whole)
	return search.lacking
}

// mostVisits keeps a peer's few nodes, named under many paths, from being searched without end.
const mostVisits, deepestVisit = 1_000_000, 8 * snapshots.MaxDepth

type lackSearch struct {
	store   *Store
	wanted  Wanted
	lacking []snapshots.ID
	listed  map[snapshots.ID]bool
	// settled has the nodes below which nothing was skipped, so that another path to them would add nothing.
	settled map[snapshots.ID]bool
	whole   map[wholeNode]bool
	visits  int
}

func (l *lackSearch) lack(id snapshots.ID) {
	if !l.listed[id] {
		l.listed[id] = true
		l.lacking = append(l.lacking, id)
	}
}

func (l *lackSearch) node(id snapshots.ID, prefix string, depth int) (whole, skipped bool) {
	if l.whole[wholeNode{id: id}] || l.store.known.Load().isWhole(wholeNode{id: id}) {
		return true, false
	}
	if l.visits++; l.settled[id] || l.visits > mostVisits || depth > deepestVisit {
		return false, false
	}
	data, err := l.store.shared.read(id)
	if err != nil {
		l.lack(id)
		return false, false
	}
	children, err := snapshots.Children(data)
	whole = err == nil
	for _, child := range children {
		var childWhole, childSkipped bool
		if child.IsNode {
			childWhole, childSkipped = l.node(child.ID, prefix+child.Name, depth+1)
		} else {
			childWhole, childSkipped = l.file(child.ID, prefix+child.Name)
		}
		whole, skipped = whole && childWhole, skipped || childSkipped
	}
	l.settled[id] = !skipped
	if whole {
		l.whole[wholeNode{id: id}] = true
	}
	return whole, skipped
}

func (l *lackSearch) file(id snapshots.ID, path string) (whole, skipped bool) {
	switch {
	case l.store.hasPortable(id):
		return true, false
	case l.wanted.Skips != nil && l.wanted.Skips(path):
		return false, true
	case !l.wanted.Past || !l.store.withdrawn.has(id):
		l.lack(id)
	}
	return false, false
}
