// Package store keeps snapshots on disk. It scans a folder into a tree, stores content once, records
// history, and holds the one path by which hsync changes the owner's files: [Store.Apply].
//
// Objects live in three spaces. The shared space holds the portable content and tree nodes that any
// peer may fetch, and the limited space the content that only some may. The private space holds exact
// bytes, and never leaves the host.
// Any number of goroutines and processes may use one store at once.
package store

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"sync"
	"sync/atomic"

	"hsync/internal/codec"
	"hsync/internal/durable"
	"hsync/snapshots"
)

var (
	// ErrNotFound reports an object or snapshot that the store does not hold.
	ErrNotFound = errors.New("not in the store")
	// ErrDamaged reports stored bytes that fail their hash.
	ErrDamaged = errors.New("damaged")
)

// Store is a folder of objects and history. It holds no file open, and needs no closing.
type Store struct {
	dir                      string
	open                     func() error // comes before any read or write
	shared, limited, private *space
	history                  logFile[historyRecord]
	applied                  logFile[appliedRecord]
	withdrawn                withdrawals
	known                    atomic.Pointer[known]
	beforeWrite              func() error // lets tests fail each write of Apply in turn
}

// At gives the store in dir, an absolute path. It is made, and its format checked, when it is first used.
func At(dir string) *Store {
	s := &Store{dir: dir}
	s.forget()
	s.open = sync.OnceValue(func() error {
		if err := checkFormat(filepath.Join(dir, "format")); err != nil {
			return fmt.Errorf("open the store %s: %w", dir, err)
		}
		return nil
	})
	newSpace := func(name string) *space {
		return &space{dir: filepath.Join(dir, name), open: s.open, onLoss: s.forget}
	}
	s.history = logFile[historyRecord]{filepath.Join(dir, "history"), s.open, logVersion, decodeHistory}
	s.applied = logFile[appliedRecord]{filepath.Join(dir, "applied"), s.open, logVersion, decodeApplied}
	s.shared, s.limited, s.private = newSpace("shared"), newSpace("limited"), newSpace("private")
	s.withdrawn.log = logFile[replacements]{filepath.Join(dir, "withdrawn"), s.open, codec.Version, codec.Decode[replacements]}
	s.withdrawn.onLoss = s.forget
	return s
}

// Usable gives the error that every use of the store would, if its format is newer or damaged.
func (s *Store) Usable() error { return s.open() }

// storeVersion 2 added the limited space and withdrawn content, which a reader of version 1 would take for damage.
const storeVersion = 2

// checkFormat also brings a store up to date, which takes nothing but saying so.
func checkFormat(path string) error {
	const format = "hsync store %d\n"
	current := fmt.Appendf(nil, format, storeVersion)
	data, err := durable.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return durable.WriteFile(path, current, 0o600)
	}
	if err != nil {
		return err
	}
	var version uint
	if _, err := fmt.Sscanf(string(data), format, &version); err != nil {
		return fmt.Errorf("its format file is damaged: delete %s, which is then made again", path)
	}
	if version > storeVersion {
		return fmt.Errorf("format %d was %w", version, snapshots.ErrNewerFormat)
	}
	if version < storeVersion {
		_ = durable.WriteFile(path, current, 0o600) // A store that cannot be written stays as it is.
	}
	return nil
}

// Get returns portable content or a node, checked against its id. [Store.Export] says whether a peer may have it.
func (s *Store) Get(id snapshots.ID) ([]byte, error) {
	data, err := s.shared.get(id)
	if errors.Is(err, ErrNotFound) {
		data, err = s.limited.get(id)
	}
	if errors.Is(err, ErrNotFound) {
		err = s.withdrawn.whyAbsent(id, err)
	}
	return data, err
}

// Read returns an object from any space, for use on this host only.
func (s *Store) Read(id snapshots.ID) ([]byte, error) {
	// A miss in the shared space would list its folder, which is slow on Windows.
	if s.private.has(id) && !s.shared.has(id) {
		if data, err := s.private.read(id); err == nil {
			return data, nil
		}
	}
	data, sharedErr := s.Get(id)
	if sharedErr == nil {
		return data, nil
	}
	data, err := s.private.get(id)
	if errors.Is(err, ErrNotFound) {
		return nil, sharedErr
	}
	return data, err
}

// Has reports whether the store holds id as portable content or a node. An object that a read found damaged no longer
// counts, so the next scan or transfer that has its content stores it again.
func (s *Store) Has(id snapshots.ID) bool {
	return s.shared.refresh() == nil && s.shared.has(id) || s.limited.refresh() == nil && s.limited.has(id)
}

// hasPortable is Has as of the last refresh.
func (s *Store) hasPortable(id snapshots.ID) bool { return s.shared.has(id) || s.limited.has(id) }

// hasAny is hasPortable over all spaces.
func (s *Store) hasAny(id snapshots.ID) bool { return s.hasPortable(id) || s.private.has(id) }

func (s *Store) spaces() []*space { return []*space{s.shared, s.limited, s.private} }

func (s *Store) refresh() error {
	return cmp.Or(s.shared.refresh(), s.limited.refresh(), s.private.refresh(), s.withdrawn.refresh())
}

// ReadTree returns the portable tree whose root node is id. It reads only the nodes that the last few trees lacked.
func (s *Store) ReadTree(id snapshots.ID) (snapshots.Tree, error) {
	tree, err := snapshots.ReadTree(id, s.Get, s.known.Load().trees()...)
	if err == nil {
		s.known.Load().addTree(tree)
	}
	return tree, err
}
