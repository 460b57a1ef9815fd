package harness

import (
	"sync"

	"hsync/internal/jsondoc"
)

// Cache remembers listings, contents and parses. The zero value is ready, and it is safe for concurrent use.
// It never notices a change, so use one only for as long as the files count as the same, and then call Keep.
type Cache struct {
	listings memo[*listing]
	contents memo[[]byte]
	lines    memo[[]string]
	json     memo[*jsondoc.Doc]
	trees    memo[*tree]
	// kept is nil unless Keep made the cache.
	kept *kept
}

// once works out a value one time. Work that panics is tried again, so that no caller takes nothing for an answer.
type once[T any] struct {
	mu    sync.Mutex
	done  bool
	value T
}

func (o *once[T]) get(work func() T) T {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.done {
		o.value, o.done = work(), true
	}
	return o.value
}

type outcome[T any] struct {
	value T
	err   error
}

// memo works out each path's value once.
type memo[T any] struct {
	mu    sync.Mutex
	slots map[Path]*once[outcome[T]]
}

func (m *memo[T]) get(p Path, work func() (T, error)) (T, error) {
	m.mu.Lock()
	slot := m.slots[p]
	if slot == nil {
		if m.slots == nil {
			m.slots = map[Path]*once[outcome[T]]{}
		}
		slot = new(once[outcome[T]])
		m.slots[p] = slot
	}
	m.mu.Unlock()
	got := slot.get(func() outcome[T] {
		value, err := work()
		return outcome[T]{value, err}
	})
	return got.value, got.err
}

// has reports whether a path's value has been asked for.
func (m *memo[T]) has(p Path) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.slots[p] != nil
}

// cacheFor keeps what lies outside the roots out of the shared cache, since each host has a machine of its own.
func (inv *Inventory) cacheFor(p Path) *Cache {
	if p.Root == MachineRoot || inv.Cache == nil {
		return &inv.private
	}
	return inv.Cache
}
