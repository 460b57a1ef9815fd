package store

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"hsync/internal/durable"
	"hsync/snapshots"
)

// space is a folder of packs. Writers only add packs, and a merge or a prune adds its result before it
// removes its sources, so a reader takes no lock: when it misses, it lists the folder again.
type space struct {
	dir     string
	open    func() error
	mu      sync.RWMutex
	packs   []*pack  // largest first; replaced, never modified
	damaged sync.Map // of copyOf
	// onLoss is called when an object that was there may no longer be.
	onLoss func()
}

// copyOf names one pack's copy of an object.
type copyOf struct {
	pack string
	id   snapshots.ID
}

func newToken() string { return strings.ToLower(rand.Text()[:16]) }

func (s *space) current() []*pack {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.packs
}

// refresh learns of packs that other processes have added or merged.
func (s *space) refresh() error {
	if err := s.open(); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return duringMerges(s.list)
}

// duringMerges runs op again when a pack vanishes under it.
func duringMerges(op func() error) (err error) {
	for range 10 {
		if err = durable.Retry(op); !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return err
}

func (s *space) list() error {
	entries, err := os.ReadDir(s.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	known := make(map[string]*pack, len(s.packs))
	for _, p := range s.packs {
		known[filepath.Base(p.path)] = p
	}
	var packs []*pack
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), packSuffix) {
			continue
		}
		p := known[entry.Name()]
		if p == nil {
			if p, err = openPack(filepath.Join(s.dir, entry.Name())); err != nil {
				return err
			}
		}
		delete(known, entry.Name())
		packs = append(packs, p)
	}
	for _, gone := range known {
		if !gone.merged.Load() {
			s.onLoss()
		}
	}
	slices.SortFunc(packs, func(a, b *pack) int { return cmp.Compare(b.size, a.size) })
	s.packs = packs
	return nil
}

// has answers as of the last refresh.
func (s *space) has(id snapshots.ID) bool {
	for _, p := range s.current() {
		if _, found := p.find(id); found {
			if _, bad := s.damaged.Load(copyOf{p.path, id}); !bad {
				return true
			}
		}
	}
	return false
}

func (s *space) get(id snapshots.ID) ([]byte, error) {
	data, err := s.read(id)
	if err == nil {
		return data, nil
	}
	if err := s.refresh(); err != nil {
		return nil, err
	}
	return s.read(id)
}

// read is get without listing the folder again for an object that was absent at the last refresh.
func (s *space) read(id snapshots.ID) (data []byte, err error) {
	err = duringMerges(func() error {
		if data, err = s.firstSoundCopy(id); errors.Is(err, fs.ErrNotExist) {
			return cmp.Or(s.refresh(), err)
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("object %s: %w", id, err)
	}
	return data, nil
}

func (s *space) firstSoundCopy(id snapshots.ID) ([]byte, error) {
	failure := ErrNotFound
	for _, p := range s.current() {
		row, found := p.find(id)
		if !found {
			continue
		}
		stored, err := p.stored(row)
		if err != nil {
			return nil, err
		}
		if data, ok := decodeObject(id, stored); ok {
			return data, nil
		}
		s.damaged.Store(copyOf{p.path, id}, true)
		s.reopen(p)
		s.onLoss()
		failure = fmt.Errorf("%w in %s", ErrDamaged, p.path)
	}
	return nil, failure
}

// reopen reads a pack's index again. It may have been destroyed, with all its objects, since it was first read.
func (s *space) reopen(damaged *pack) {
	now, err := openPack(damaged.path)
	s.mu.Lock()
	defer s.mu.Unlock()
	if at := slices.Index(s.packs, damaged); err == nil && at >= 0 {
		s.packs = slices.Clone(s.packs)
		s.packs[at] = now
	}
}

func (s *space) add(d *draft) error {
	if len(d.spans) == 0 {
		return nil
	}
	if err := d.write(s.dir); err != nil {
		return err
	}
	if err := s.refresh(); err != nil {
		return err
	}
	if len(dueForMerge(s.current())) > 0 {
		_ = s.merge() // the objects are safe, and the next commit tries again
	}
	return nil
}

// dueForMerge picks the smallest packs once there are many. It takes a larger one only when the
// pile has outgrown it, so that an object is copied a logarithmic number of times.
func dueForMerge(packs []*pack) (due []*pack) {
	const tolerated, atLeast = 16, 6
	small := slices.DeleteFunc(slices.Clone(packs), func(p *pack) bool { return p.err != nil || p.size >= packTarget })
	if len(small) <= tolerated {
		return nil
	}
	var pile int64
	for _, p := range slices.Backward(small) {
		if pile >= packTarget || len(due) >= atLeast && p.size > pile {
			break
		}
		due, pile = append(due, p), pile+p.size
	}
	return due
}

func (s *space) merge() error {
	unlock, err := durable.TryLock(s.dir + ".lock")
	if err != nil {
		return err
	}
	defer unlock()
	if err := s.refresh(); err != nil {
		return err
	}
	due := dueForMerge(s.current())
	if len(due) == 0 {
		return nil
	}
	if err := s.repack(func(snapshots.ID) bool { return true }, due...); err != nil {
		return err
	}
	for _, p := range due {
		p.merged.Store(true)
		_ = os.Remove(p.path) // one that Windows holds open is merged again later
	}
	s.removeAbandoned()
	return s.refresh()
}

// repack writes one pack with the objects to keep from others, if there are any. Of two copies it keeps a sound one.
func (s *space) repack(keep func(snapshots.ID) bool, packs ...*pack) error {
	var kept draft
	for _, p := range packs {
		err := p.each(func(id snapshots.ID, stored []byte) {
			if keep(id) && (!kept.has(id) || isSound(id, stored)) {
				kept.add(id, stored)
			}
		})
		if err != nil {
			return err
		}
	}
	if len(kept.spans) == 0 {
		return nil
	}
	return kept.write(s.dir)
}

// removeAbandoned deletes the half-written packs of processes that were killed.
func (s *space) removeAbandoned() {
	entries, _ := os.ReadDir(s.dir)
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), ".tmp") {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > 24*time.Hour {
			_ = os.Remove(filepath.Join(s.dir, entry.Name()))
		}
	}
}
