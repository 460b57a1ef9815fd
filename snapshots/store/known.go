package store

import (
	"maps"
	"slices"
	"sync"

	"hsync/snapshots"
)

const (
	// maxWhole is several times the nodes of 100,000 files. Past it the set starts again, at the cost of one pass.
	maxWhole = 1 << 16
	// recentTrees covers one sync: two offers, the agreed tree and the next.
	recentTrees = 4
)

// known is what a process has found out about the trees in its store, so that an edit costs only the nodes that it
// changes. The store starts a new one when any object turns out to be damaged, pruned or withdrawn, so that what was
// found out before goes to the old one.
type known struct {
	mu    sync.Mutex
	whole map[wholeNode]bool
	// recorded is the tree of the last snapshot, and recent has those read last. They share most of their nodes.
	recorded snapshots.Tree
	recent   []snapshots.Tree
	exact    snapshots.Files
}

// wholeNode is one below which nothing is lacking. An exact one may have some of that in the private space.
type wholeNode struct {
	id    snapshots.ID
	exact bool
}

func (s *Store) forget() { s.known.Store(new(known)) }

func (k *known) isWhole(node wholeNode) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.whole[wholeNode{id: node.id}] || k.whole[node]
}

func (k *known) addWhole(nodes map[wholeNode]bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.whole == nil || len(k.whole) > maxWhole {
		k.whole = map[wholeNode]bool{}
	}
	maps.Copy(k.whole, nodes)
}

func (k *known) trees() []snapshots.Tree {
	k.mu.Lock()
	defer k.mu.Unlock()
	return append(slices.Clone(k.recent), k.recorded)
}

func (k *known) addTree(tree snapshots.Tree) {
	k.mu.Lock()
	defer k.mu.Unlock()
	older := slices.DeleteFunc(k.recent, func(other snapshots.Tree) bool { return other.ID() == tree.ID() })
	k.recent = append([]snapshots.Tree{tree}, older[:min(len(older), recentTrees-1)]...)
}

func (k *known) setRecorded(scanned Scanned) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.recorded, k.exact = scanned.Tree, scanned.Exact
}

func (k *known) lastExact() snapshots.Files {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.exact
}

func (k *known) setExact(files snapshots.Files) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.exact = files
}
