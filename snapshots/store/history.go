package store

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"hsync/internal/codec"
	"hsync/snapshots"
)

// lockPatience bounds the wait for a second hsync, in calls that take no context.
const lockPatience = 30 * time.Second

// historyRecord ties a snapshot, which may travel, to its exact files, which may not.
type historyRecord struct {
	_        struct{} `cbor:",toarray"`
	Snapshot []byte
	Exact    ExactRoots
	Kind     Kind
	Plan     string
	// decoded is Snapshot, in a record that has been read.
	decoded snapshots.Snapshot
}

// ExactRoots names the trees of a [snapshots.Files].
type ExactRoots map[fs.FileMode]snapshots.ID

func decodeHistory(raw []byte) (historyRecord, error) {
	first, err := codec.Decode[struct {
		_        struct{} `cbor:",toarray"`
		Snapshot []byte
		Exact    map[fs.FileMode]snapshots.ID
	}](raw)
	record := historyRecord{Snapshot: first.Snapshot, Exact: first.Exact}
	if errors.Is(err, codec.ErrNewer) {
		record, err = codec.DecodeAs[historyRecord](logVersion, raw)
	}
	if err == nil {
		record.decoded, err = snapshots.DecodeSnapshot(record.Snapshot)
	}
	return record, err
}

// Kind says why a snapshot was taken.
type Kind uint8

// The kinds. Their numbers are stored.
const (
	// Unlabelled is any snapshot that format 1 recorded.
	Unlabelled Kind = iota
	// Seen holds what was found on disk.
	Seen
	// Named is one that the owner asked to keep. It is added even if the head has the same files.
	Named
	// Written holds what a plan left.
	Written
)

// Label is what the history knows of a snapshot besides what may travel.
type Label struct {
	Kind Kind
	// Plan is the id of the plan that a Written snapshot follows.
	Plan string
}

// Logged is a snapshot in the history.
type Logged struct {
	snapshots.Snapshot
	Label
	Exact ExactRoots
}

// Record adds a scan to the history and makes it the head. The scan must have been made with this
// store. It fills in the snapshot's Tree, and its Time and Parents (the head) if they are not set.
// When the tree, the exact bytes and the modes all equal the head's, it returns the head and false.
func (s *Store) Record(label Label, scanned Scanned, snap snapshots.Snapshot) (snapshots.Snapshot, bool, error) {
	snap, isNew, err := s.advance(label, scanned, snap)
	if err != nil {
		return snapshots.Snapshot{}, false, fmt.Errorf("record a snapshot: %w", err)
	}
	s.known.Load().setRecorded(scanned)
	return snap, isNew, nil
}

// commitTrees fails unless the store has all the content that they name.
func (b *Batch) commitTrees(scanned Scanned) (ExactRoots, error) {
	if !b.putNodes(scanned.Tree, false) {
		return nil, lackingIn(scanned.Tree, "content", b.store.hasPortable)
	}
	exact := ExactRoots{}
	for mode, tree := range scanned.Exact.Trees() {
		if !b.putNodes(tree, true) {
			return nil, lackingIn(tree, "exact content", b.store.hasAny)
		}
		exact[mode] = tree.ID()
	}
	return exact, b.Commit()
}

func lackingIn(tree snapshots.Tree, what string, has func(snapshots.ID) bool) error {
	for path, entry := range tree.All() {
		if entry.Unknown == "" && !has(entry.ID) {
			return fmt.Errorf("the %s of %q is %w", what, path, ErrNotFound)
		}
	}
	return fmt.Errorf("some %s is %w", what, ErrNotFound)
}

func (s *Store) advance(label Label, scanned Scanned, snap snapshots.Snapshot) (snapshots.Snapshot, bool, error) {
	exact, err := s.Batch().commitTrees(scanned)
	if err != nil {
		return snap, false, err
	}
	snap.Tree = scanned.Tree.ID()
	unlock, err := s.history.lock()
	if err != nil {
		return snap, false, err
	}
	defer unlock()
	head, err := s.history.last()
	if err != nil {
		return snap, false, err
	}
	if head != nil && label.Kind != Named && head.decoded.Tree == snap.Tree && maps.Equal(head.Exact, exact) {
		return head.decoded, false, nil
	}
	if head != nil && len(snap.Parents) == 0 {
		snap.Parents = []snapshots.ID{head.decoded.ID()}
	}
	if snap.Time.IsZero() {
		snap.Time = time.Now()
	}
	snap.Time = snap.Time.UTC()
	added := historyRecord{Snapshot: snap.Encode(), Exact: exact, Kind: label.Kind, Plan: label.Plan}
	return snap, true, s.history.append(added)
}

// Head returns the snapshot recorded last, and false if there is none yet.
func (s *Store) Head() (snapshots.Snapshot, bool, error) {
	head, err := s.history.last()
	if head == nil {
		return snapshots.Snapshot{}, false, err
	}
	return head.decoded, true, nil
}

// Log returns every snapshot, newest first. A damaged record is left out; [Store.Verify] names it.
func (s *Store) Log() ([]Logged, error) {
	records, _, err := s.history.read()
	log := make([]Logged, 0, len(records))
	for _, record := range slices.Backward(records) {
		log = append(log, Logged{record.decoded, Label{record.Kind, record.Plan}, record.Exact})
	}
	return log, err
}

// Find returns the one snapshot whose id starts with prefix, or [ErrNotFound].
func (s *Store) Find(prefix string) (snapshots.Snapshot, error) {
	log, err := s.Log()
	if err != nil {
		return snapshots.Snapshot{}, err
	}
	matches := slices.DeleteFunc(log, func(snap Logged) bool {
		return prefix == "" || !strings.HasPrefix(snap.ID().String(), strings.ToLower(prefix))
	})
	switch len(matches) {
	case 0:
		return snapshots.Snapshot{}, fmt.Errorf("snapshot %q is %w", prefix, ErrNotFound)
	case 1:
		return matches[0].Snapshot, nil
	default:
		return snapshots.Snapshot{}, fmt.Errorf("%d snapshots start with %q; give more of the id", len(matches), prefix)
	}
}

// Exact returns a snapshot's files as they were on this host's disk, withheld ones included.
// A path that could not be read is not among them; the snapshot's tree has it as unknown.
// It searches the whole history: for many snapshots use [Store.Log] and [Store.ReadExact].
func (s *Store) Exact(snapshot snapshots.ID) (snapshots.Files, error) {
	records, _, err := s.history.read()
	if err != nil {
		return snapshots.Files{}, err
	}
	i := slices.IndexFunc(records, func(r historyRecord) bool { return snapshots.Sum(r.Snapshot) == snapshot })
	if i < 0 {
		return snapshots.Files{}, fmt.Errorf("snapshot %s is %w", snapshot.Short(), ErrNotFound)
	}
	return s.ReadExact(records[i].Exact)
}

// ReadExact reads only the nodes that the last files read or recorded lacked.
func (s *Store) ReadExact(roots ExactRoots) (snapshots.Files, error) {
	last, trees := s.known.Load().lastExact().Trees(), map[fs.FileMode]snapshots.Tree{}
	for mode, root := range roots {
		tree, err := snapshots.ReadTree(root, s.Read, last[mode])
		if err != nil {
			return snapshots.Files{}, err
		}
		trees[mode] = tree
	}
	files := snapshots.FilesOf(trees)
	s.known.Load().setExact(files)
	return files, nil
}
