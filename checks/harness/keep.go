package harness

import (
	"io/fs"
	"slices"
	"strings"
	"sync"
)

// kept holds the entries that outlive a cache, by name: each folder directly in skills/ with all that is below it,
// and each ordinary file elsewhere in the user's own folders. Every other folder is listed afresh.
type kept struct {
	mu      sync.Mutex
	entries map[string]*entry
}

// Keep gives a new cache that already knows what this one does of the user's files that have not changed, apart from
// their bytes, which would fill memory. It asks about a skill's folder as a whole, and otherwise about single files.
// A cache that Keep did not make, or a nil one, passes on nothing.
func (c *Cache) Keep(unchanged func(name string) bool) *Cache {
	next := &kept{entries: map[string]*entry{}}
	if c == nil || c.kept == nil {
		return &Cache{kept: next}
	}
	c.kept.mu.Lock()
	defer c.kept.mu.Unlock()
	next.entries = make(map[string]*entry, len(c.kept.entries))
	for name, e := range c.kept.entries {
		if unchanged(name) {
			next.entries[name] = e
		}
	}
	return &Cache{kept: next}
}

// Lean gives a cache that shares with this one only what Keep passes on. It is the one to hold between reads.
func (c *Cache) Lean() *Cache { return &Cache{kept: c.kept} }

// SkillFolder names the folder under skills/ that a path of the user harness is or lies in, if any.
func SkillFolder(name string) string {
	rest, inSkills := strings.CutPrefix(name, "skills/")
	if folder, _, _ := strings.Cut(rest, "/"); inSkills {
		return folder
	}
	return ""
}

// entryFor gives the entry for something in a folder that has just been listed.
func (k *kept) entryFor(dir, p Path, mode fs.FileMode) *entry {
	top, _, _ := strings.Cut(dir.Name, "/")
	if k == nil || p.Root != UserRoot || dir.Name != "skills" && (top == "skills" || !mode.IsRegular() || !slices.Contains(ownFolders, top)) {
		return newEntry(p, mode)
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	e := k.entries[p.Name]
	if e == nil || e.mode != mode {
		e = newEntry(p, mode)
		k.entries[p.Name] = e
	}
	return e
}
