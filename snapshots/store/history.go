package store

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"hsync/internal/durable"
	"hsync/snapshots"
	"hsync/snapshots/internal/codec"
)

// lockPatience bounds the wait for a second hsync, in calls that take no context.
const lockPatience = 30 * time.Second

// historyRecord ties a snapshot, which may travel, to its exact files, which may not.
type historyRecord struct {
	_        struct{} `cbor:",toarray"`
	Snapshot []byte
	// Exact has one tree for each permission mode. Those trees share most of their nodes
	// with the portable one, so they cost next to nothing.
	Exact map[fs.FileMode]snapshots.ID
}

// Record adds a scan to the history and makes it the head. The scan must have been made with this
// store. It fills in the snapshot's Tree, and its Time and Parents (the head) if they are not set.
// When the tree, the exact bytes and the modes all equal the head's, it returns the head and false.
func (s *Store) Record(scanned Scanned, snap snapshots.Snapshot) (snapshots.Snapshot, bool, error) {
	tree, exact, err := s.putTrees(scanned)
	if err != nil {
		return snapshots.Snapshot{}, false, fmt.Errorf("record a snapshot: %w", err)
	}
	snap.Tree = tree
	snap, isNew, err := s.advance(snap, exact, false)
	if err != nil {
		return snapshots.Snapshot{}, false, fmt.Errorf("record a snapshot: %w", err)
	}
	return snap, isNew, nil
}

// Name gives the head's files a second snapshot, which carries snap's host and message.
func (s *Store) Name(snap snapshots.Snapshot) (snapshots.Snapshot, error) {
	head, record, err := s.head()
	if record == nil || err != nil {
		return snap, cmp.Or(err, ErrNotFound)
	}
	snap.Tree = head.Tree
	snap, _, err = s.advance(snap, record.Exact, true)
	return snap, err
}

func (s *Store) putTrees(scanned Scanned) (root snapshots.ID, exact map[fs.FileMode]snapshots.ID, err error) {
	b := s.Batch()
	if root = scanned.ID; !s.isWhole(root) {
		for path, entry := range scanned.Tree {
			if entry.Unknown == "" && !s.shared.has(entry.ID) {
				return root, nil, fmt.Errorf("the content of %q is %w", path, ErrNotFound)
			}
		}
		root = putNodes(scanned.Tree, b.putShared)
	}
	counts := map[fs.FileMode]int{}
	for _, file := range scanned.Exact {
		counts[file.Mode]++
	}
	exact = map[fs.FileMode]snapshots.ID{}
	for mode, count := range counts {
		tree := make(snapshots.Tree, count)
		for path, file := range scanned.Exact {
			if file.Mode != mode {
				continue
			}
			if file.ID != scanned.Tree[path].ID && !s.holds(file.ID) {
				return root, nil, fmt.Errorf("the exact content of %q is %w", path, ErrNotFound)
			}
			tree[path] = snapshots.Entry{ID: file.ID}
		}
		exact[mode] = putNodes(tree, b.putPrivate)
	}
	return root, exact, b.Commit()
}

func putNodes(tree snapshots.Tree, put func(snapshots.ID, []byte)) snapshots.ID {
	root, nodes := tree.Nodes()
	for id, node := range nodes {
		put(id, node)
	}
	return root
}

func (s *Store) advance(snap snapshots.Snapshot, exact map[fs.FileMode]snapshots.ID, evenIfEqual bool) (snapshots.Snapshot, bool, error) {
	ctx, cancel := context.WithTimeout(context.Background(), lockPatience)
	defer cancel()
	unlock, err := durable.Lock(ctx, filepath.Join(s.dir, "history.lock"))
	if err != nil {
		return snap, false, err
	}
	defer unlock()
	head, record, err := s.head()
	if err != nil {
		return snap, false, err
	}
	if record != nil && !evenIfEqual && head.Tree == snap.Tree && maps.Equal(record.Exact, exact) {
		return head, false, nil
	}
	if record != nil && len(snap.Parents) == 0 {
		snap.Parents = []snapshots.ID{head.ID()}
	}
	if snap.Time.IsZero() {
		snap.Time = time.Now()
	}
	snap.Time = snap.Time.UTC()
	return snap, true, s.history.append(codec.Encode(historyRecord{Snapshot: snap.Encode(), Exact: exact}))
}

// Head returns the snapshot recorded last, and false if there is none yet.
func (s *Store) Head() (snapshots.Snapshot, bool, error) {
	head, record, err := s.head()
	return head, record != nil, err
}

func (s *Store) head() (snapshots.Snapshot, *historyRecord, error) {
	raw, err := s.history.last()
	if raw == nil {
		return snapshots.Snapshot{}, nil, err
	}
	record, err := codec.Decode[historyRecord](raw)
	if err != nil {
		return snapshots.Snapshot{}, nil, fmt.Errorf("read %s: %w", s.history, err)
	}
	head, err := snapshots.DecodeSnapshot(record.Snapshot)
	return head, &record, err
}

// Log returns every snapshot, newest first. A damaged record is left out; [Store.Verify] names it.
func (s *Store) Log() ([]snapshots.Snapshot, error) {
	records, _, err := readLog[historyRecord](s.history)
	if err != nil {
		return nil, err
	}
	log := make([]snapshots.Snapshot, 0, len(records))
	for _, record := range slices.Backward(records) {
		snap, err := snapshots.DecodeSnapshot(record.Snapshot)
		if err != nil {
			return nil, err
		}
		log = append(log, snap)
	}
	return log, nil
}

// Find returns the one snapshot whose id starts with prefix, or [ErrNotFound].
func (s *Store) Find(prefix string) (snapshots.Snapshot, error) {
	log, err := s.Log()
	if err != nil {
		return snapshots.Snapshot{}, err
	}
	matches := slices.DeleteFunc(log, func(snap snapshots.Snapshot) bool {
		return prefix == "" || !strings.HasPrefix(snap.ID().String(), strings.ToLower(prefix))
	})
	switch len(matches) {
	case 0:
		return snapshots.Snapshot{}, fmt.Errorf("snapshot %q is %w", prefix, ErrNotFound)
	case 1:
		return matches[0], nil
	default:
		return snapshots.Snapshot{}, fmt.Errorf("%d snapshots start with %q; give more of the id", len(matches), prefix)
	}
}

// Exact returns a snapshot's files as they were on this host's disk, withheld ones included.
// A path that could not be read is not among them; the snapshot's tree has it as unknown.
func (s *Store) Exact(snapshot snapshots.ID) (map[string]snapshots.File, error) {
	records, _, err := readLog[historyRecord](s.history)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(records, func(r historyRecord) bool { return snapshots.Sum(r.Snapshot) == snapshot })
	if i < 0 {
		return nil, fmt.Errorf("snapshot %s is %w", snapshot.Short(), ErrNotFound)
	}
	files := map[string]snapshots.File{}
	for mode, root := range records[i].Exact {
		tree, err := snapshots.ReadTree(root, s.Read)
		if err != nil {
			return nil, err
		}
		for path, entry := range tree {
			files[path] = snapshots.File{ID: entry.ID, Mode: mode}
		}
	}
	return files, nil
}
