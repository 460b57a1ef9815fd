package harness

import "hsync/internal/secret"

// Keep gives a new cache that already knows what this one does of the paths that have not changed, apart from their
// bytes, which would fill memory. A nil cache knows nothing.
func (c *Cache) Keep(unchanged func(Path) bool) *Cache {
	kept := new(Cache)
	if c != nil {
		c.listings.copyTo(&kept.listings, unchanged)
		c.markdown.copyTo(&kept.markdown, unchanged)
		c.headers.copyTo(&kept.headers, unchanged)
		c.secrets.copyTo(&kept.secrets, unchanged)
	}
	return kept
}

func (m *memo[T]) copyTo(other *memo[T], wanted func(Path) bool) {
	for p, slot := range m.values.Range {
		if wanted(p.(Path)) {
			other.values.Store(p, slot)
		}
	}
}

// Secrets lists the secrets in a file. One that cannot be read has none.
func (inv *Inventory) Secrets(p Path) []secret.Match {
	found, _ := inv.cacheFor(p).secrets.get(p, func() ([]secret.Match, error) {
		data, err := inv.ReadFile(p)
		return secret.FindIn(p.Name, data), err
	})
	return found
}
