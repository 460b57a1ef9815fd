package store

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"hsync/snapshots"
)

// Batch gathers objects so that thousands cost one sync. It is safe for concurrent use, holds a
// few MiB at most, and may be dropped without Commit.
type Batch struct {
	store  *Store
	mu     sync.Mutex
	drafts map[*space]*draft
	err    error // the first failure, which Commit reports
	// whole has the nodes that lack nothing once the batch is committed, as of what was known when it began.
	whole map[wholeNode]bool
	known *known
}

// Batch starts a batch.
func (s *Store) Batch() *Batch {
	err := s.refresh()
	drafts := map[*space]*draft{s.shared: {}, s.limited: {}, s.private: {}}
	return &Batch{store: s, err: err, drafts: drafts, whole: map[wholeNode]bool{}, known: s.known.Load()}
}

// PutTree adds the nodes of a tree that the store lacks, and returns its id.
func (b *Batch) PutTree(tree snapshots.Tree) snapshots.ID {
	b.putNodes(tree, false)
	return tree.ID()
}

// putNodes reports whether the store then has all of the tree's content too. An exact tree stays on this host.
func (b *Batch) putNodes(tree snapshots.Tree, exact bool) (whole bool) {
	has := b.store.hasPortable
	if exact {
		has = func(id snapshots.ID) bool { return b.store.hasAny(id) || b.store.withdrawn.has(id) }
	}
	visited := map[snapshots.ID]bool{} // and whether whole
	skip := func(id snapshots.ID) bool {
		if b.store.known.Load().isWhole(wholeNode{id, exact}) {
			visited[id] = true
		}
		_, again := visited[id]
		return again
	}
	lacks := func(child snapshots.Child) bool {
		if child.IsNode {
			return !visited[child.ID]
		}
		return !b.isPending(child.ID) && !has(child.ID)
	}
	for node := range tree.Nodes(skip) {
		id := node.ID()
		switch {
		case b.store.shared.has(id):
		case exact:
			b.putPrivate(id, node.Encode())
		default:
			b.add(b.store.shared, id, node.Encode())
		}
		visited[id] = !slices.ContainsFunc(node.Children(), lacks)
		if visited[id] {
			b.mu.Lock()
			b.whole[wholeNode{id, exact}] = true
			b.mu.Unlock()
		}
	}
	return visited[tree.ID()]
}

// isPending reports portable content that is waiting to be written.
func (b *Batch) isPending(id snapshots.ID) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.drafts[b.store.shared].has(id) || b.drafts[b.store.limited].has(id)
}

// Put adds portable content or a tree node, which peers may then fetch.
func (b *Batch) Put(data []byte) snapshots.ID { return b.PutFor(Everywhere, data) }

// PutFor adds portable content, which only some peers may fetch unless its sharing is Everywhere.
func (b *Batch) PutFor(sharing Sharing, data []byte) snapshots.ID {
	id := snapshots.Sum(data)
	b.putPortable(sharing, id, data)
	return id
}

func (b *Batch) putPortable(sharing Sharing, id snapshots.ID, data []byte) {
	to := b.store.limited
	if sharing == Everywhere {
		to = b.store.shared
	}
	if !b.store.shared.has(id) {
		b.add(to, id, data)
	}
}

// PutPrivate adds bytes that must not leave this host.
func (b *Batch) PutPrivate(data []byte) snapshots.ID {
	id := snapshots.Sum(data)
	b.putPrivate(id, data)
	return id
}

func (b *Batch) putPrivate(id snapshots.ID, data []byte) {
	if !b.isPending(id) && !b.store.hasAny(id) {
		b.add(b.store.private, id, data)
	}
}

func (b *Batch) add(to *space, id snapshots.ID, data []byte) {
	stored := encodeObject(data)
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(data) > maxObject {
		b.err = cmp.Or(b.err, fmt.Errorf("object %s is over the limit of %d MiB", id.Short(), maxObject>>20))
	}
	d := b.drafts[to]
	if b.err != nil || d.has(id) || to.has(id) {
		return
	}
	d.add(id, stored)
	if len(d.data) >= packTarget {
		b.flush(to)
	}
}

func (b *Batch) flush(to *space) {
	if b.err == nil {
		b.err = to.add(b.drafts[to])
	}
	*b.drafts[to] = draft{}
}

// Commit makes everything put so far durable. When the store had it all, nothing is written.
func (b *Batch) Commit() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, to := range b.store.spaces() {
		b.flush(to)
	}
	if b.err != nil {
		return fmt.Errorf("write to the store: %w", b.err)
	}
	b.known.addWhole(b.whole)
	return nil
}
