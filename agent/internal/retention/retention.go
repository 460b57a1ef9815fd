// Package retention says what the store must keep, and takes out what may no longer be there.
package retention

import (
	"errors"

	"hsync/agent/internal/archives"
	"hsync/agent/internal/digests"
	"hsync/agent/internal/imports"
	"hsync/agent/internal/records"
	"hsync/agent/internal/state"
	"hsync/agent/internal/syncing"
	"hsync/agent/internal/wire"
	"hsync/agent/internal/workspace"
	"hsync/diffing/reconcile"
	"hsync/snapshots"
	"hsync/snapshots/store"
	"hsync/transport"
)

// Retention knows what the state folder refers to.
type Retention struct {
	State     *state.State
	Workspace *workspace.Workspace
	Records   records.Log
	Digests   digests.Book
	Ledger    syncing.Ledger
}

// references is all that the state folder names in the store, apart from history. Whatever is not listed here, a prune
// or a purge takes away. An id may be zero.
type references struct {
	harness, memory synced
	// components has each host's list of components, which is a tree of no files.
	components []snapshots.ID
	// exact has the bytes of what this host archived.
	exact []snapshots.ID
	// lostRecords is set if some shared records cannot be read, so that their trees are not listed.
	lostRecords error
}

// synced is what the hosts know of one kind of folder.
type synced struct {
	trees []snapshots.ID
	// files are the versions that marks name.
	files map[file]bool
	// rounds has each round back to where this host joined the chain.
	rounds map[snapshots.ID]round
}

type file struct {
	path string
	id   snapshots.ID
}

type round struct {
	tree snapshots.ID
	// age counts the rounds from the nearest on which some host stands.
	age int
}

// references reads the list. The caller holds state.HistoryLock.
func (r *Retention) references() (references, error) {
	refs := references{harness: newSynced(), memory: newSynced()}
	var own reconcile.Position
	_, err := r.State.Member.Paired()
	if err == nil {
		own, err = r.Ledger.Position()
	}
	if err != nil {
		return references{}, err
	}
	refs.harness.addPosition(own, r.State.Objects)
	for _, host := range r.State.Member.Hosts() {
		r.addHost(&refs, host.ID)
	}

	commit, _ := state.Load[wire.Commit](r.State.Path(state.LastCommit)) // A host that missed it can sync afresh.
	refs.harness.addTrees(commit.Change.Tree, r.State.ExecuteBits())
	for _, move := range commit.Change.Moves {
		refs.harness.addTrees(move.To)
	}

	records, lost := r.Records.All()
	refs.lostRecords = lost
	for _, record := range records {
		refs.harness.addTrees(record.Tree)
	}

	positions, memoryErr := syncing.MemoryPositions(r.State)
	for _, position := range positions {
		refs.memory.addPosition(position, r.State.Objects)
	}

	bases, importsErr := imports.All(r.State)
	for _, base := range bases {
		refs.harness.addPosition(base.Position, r.State.Objects)
	}

	locals, archivesErr := archives.Locals(r.State)
	for _, local := range locals {
		refs.exact = append(refs.exact, local.Settings.Old.ID)
		for _, file := range local.Files {
			refs.exact = append(refs.exact, file.ID)
		}
	}
	return refs, errors.Join(memoryErr, importsErr, archivesErr)
}

func (r *Retention) addHost(refs *references, host transport.HostID) {
	digest := r.Digests.Last(host)
	offer, _ := state.Load[wire.Offer](r.State.Path(state.Offers, string(host))) // A host keeps its own base too.
	refs.components = append(refs.components, digest.Components)
	refs.harness.addTrees(digest.Tree, offer.Tree)
	refs.harness.addPosition(offer.Position, r.State.Objects)
	refs.harness.addPosition(reconcile.Position{Head: digest.Round, Marks: digest.Standing.Marks}, r.State.Objects)
}

func newSynced() synced { return synced{files: map[file]bool{}, rounds: map[snapshots.ID]round{}} }

func (s *synced) addTrees(trees ...snapshots.ID) { s.trees = append(s.trees, trees...) }

func (s *synced) addPosition(position reconcile.Position, objects *store.Store) {
	for path, mark := range position.Marks {
		for _, entry := range []snapshots.Entry{mark.Base, mark.Seen, mark.Wrote} {
			s.files[file{path, entry.ID}] = true
		}
	}
	s.addRounds(position.Head, objects)
	for _, rebase := range position.Rebases {
		s.addRounds(rebase.From, objects)
	}
}

func (s *synced) addRounds(head snapshots.ID, objects *store.Store) {
	for id, age := head, 0; !id.IsZero(); age++ {
		if known, found := s.rounds[id]; found && known.age <= age {
			return
		}
		data, _ := objects.Get(id)
		decoded, _ := reconcile.DecodeRound(data) // The chain ends where this host joined it.
		s.rounds[id] = round{tree: decoded.Tree, age: age}
		id = decoded.Parent
	}
}
