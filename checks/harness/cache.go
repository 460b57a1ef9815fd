package harness

import (
	"sync"

	"hsync/internal/jsondoc"
	"hsync/internal/secret"
)

// Cache remembers listings, contents and parses. The zero value is ready, and it is safe for concurrent use.
// It never notices a change, so keep one only for as long as the files count as the same.
type Cache struct {
	listings memo[*listing]
	contents memo[[]byte]
	markdown memo[*Markdown]
	headers  memo[header]
	json     memo[*jsondoc.Doc]
	trees    memo[*tree]
	// derived holds a memo for each Derived.
	derived sync.Map
	secrets memo[[]secret.Match]
	// skills holds a Cache for each of the user's skills.
	skills sync.Map
}

// memo works out each path's value once.
type memo[T any] struct{ values sync.Map }

func (m *memo[T]) get(p Path, work func() (T, error)) (T, error) {
	slot, known := m.values.Load(p)
	if !known {
		slot, _ = m.values.LoadOrStore(p, sync.OnceValues(work))
	}
	return slot.(func() (T, error))()
}

// cacheFor keeps what lies outside the roots out of the shared cache, since each host has a machine of its own.
func (inv *Inventory) cacheFor(p Path) *Cache {
	if p.Root == MachineRoot || inv.Cache == nil {
		return &inv.private
	}
	return inv.Cache
}
