package local

import (
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"hsync/checks/harness"
	"hsync/checks/portable"
	"hsync/snapshots"
	"hsync/snapshots/store"
)

// watchedFor is how long a look holds. An agent scans more often than this, and at once after an edit.
const watchedFor = 15 * time.Second

// fewSkills is how many are quicker to read again than the rest are to check against the stat cache.
const fewSkills = 32

// treesKept covers one sync: this host's tree, a peer's, the agreed one and the next.
const treesKept = 4

// warmth is what one process remembers of its last look, so that the cost of an edit follows the edit.
type warmth struct {
	mu sync.Mutex

	recorded   Recorded
	recordedAt time.Time

	// cache has read the files in cached.
	cache  *harness.Cache
	cached map[string]snapshots.File

	trees []knownTree
}

type knownTree struct {
	id   snapshots.ID
	tree snapshots.Tree
}

// LastRecorded is the harness as this process last recorded it, and whether that look still holds.
func (m *Machine) LastRecorded() (Recorded, bool) {
	m.warm.mu.Lock()
	defer m.warm.mu.Unlock()
	return m.warm.recorded, time.Since(m.warm.recordedAt) < watchedFor
}

func (w *warmth) noteRecorded(recorded Recorded) {
	w.noteTree(recorded.ID, recorded.Tree)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.recorded, w.recordedAt = recorded, time.Now()
}

// Tree reads a tree from the store. The map is shared, and must not be changed.
func (m *Machine) Tree(id snapshots.ID) (snapshots.Tree, error) {
	m.warm.mu.Lock()
	known := slices.Clone(m.warm.trees)
	m.warm.mu.Unlock()
	if at := slices.IndexFunc(known, func(k knownTree) bool { return k.id == id }); at >= 0 {
		return known[at].tree, nil
	}
	objects, err := m.Store()
	if err != nil {
		return nil, err
	}
	tree, err := objects.ReadTree(id)
	if err == nil {
		m.warm.noteTree(id, tree)
	}
	return tree, err
}

func (w *warmth) noteTree(id snapshots.ID, tree snapshots.Tree) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.trees = append(slices.DeleteFunc(w.trees, func(k knownTree) bool { return k.id == id }), knownTree{id, tree})
	w.trees = slices.Delete(w.trees, 0, max(len(w.trees)-treesKept, 0))
}

// scan reads the whole harness, or if only a few skills were edited since the last look, only those.
func (m *Machine) scan(rules portable.Rules, options store.ScanOptions, edited []string) (store.Scanned, error) {
	skills := map[string]bool{}
	for _, path := range edited {
		skills[harness.SkillFolder(path)] = true
	}
	last, holds := m.LastRecorded()
	if !holds || len(skills) == 0 || skills[""] || len(skills) > fewSkills || !reflect.DeepEqual(last.Rules, rules) {
		return store.Scan(m.HarnessDir, options)
	}
	options.CacheFile = ""
	options.Include = func(path string, dir bool) bool {
		return (path == "skills" || skills[harness.SkillFolder(path)]) && rules.Travels(path, dir)
	}
	part, err := store.Scan(m.HarnessDir, options)
	if err != nil {
		return part, err
	}
	whole := store.Scanned{Tree: maps.Clone(last.Tree), Exact: maps.Clone(last.Exact)}
	for path := range last.Tree {
		if skills[harness.SkillFolder(path)] || path == "skills" {
			delete(whole.Tree, path)
			delete(whole.Exact, path)
		}
	}
	maps.Copy(whole.Tree, part.Tree)
	maps.Copy(whole.Exact, part.Exact)
	return whole, nil
}
