package harness

import (
	"strings"

	"hsync/internal/secret"
)

// Keep gives a new cache that already knows what this one does of the user's skills that have not changed, apart from
// their bytes, which would fill memory. A nil cache knows nothing.
func (c *Cache) Keep(unchanged func(skill string) bool) *Cache {
	kept := new(Cache)
	if c == nil {
		return kept
	}
	for skill, known := range c.skills.Range {
		if unchanged(skill.(string)) {
			kept.skills.Store(skill, known)
		}
	}
	return kept
}

// SkillFolder names the folder under skills/ that a path of the user harness is or lies in, if any.
func SkillFolder(name string) string {
	rest, inSkills := strings.CutPrefix(name, "skills/")
	if folder, _, _ := strings.Cut(rest, "/"); inSkills {
		return folder
	}
	return ""
}

// lasting is cacheFor for what Keep passes on.
func (inv *Inventory) lasting(p Path) *Cache {
	cache, skill := inv.cacheFor(p), SkillFolder(p.Name)
	if p.Root != UserRoot || skill == "" {
		return cache
	}
	known, ok := cache.skills.Load(skill)
	if !ok {
		known, _ = cache.skills.LoadOrStore(skill, new(Cache))
	}
	return known.(*Cache)
}

// Secrets lists the secrets in a file. One that cannot be read has none.
func (inv *Inventory) Secrets(p Path) []secret.Match {
	found, _ := inv.lasting(p).secrets.get(p, func() ([]secret.Match, error) {
		data, err := inv.ReadFile(p)
		return secret.FindIn(p.Name, data), err
	})
	return found
}
