package local

import (
	"slices"
	"strings"
	"sync"
	"time"

	"hsync/checks/harness"
	"hsync/snapshots"
)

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

// LastRecorded is the harness as this process last recorded it, if that was within age.
func (m *Machine) LastRecorded(age time.Duration) (Recorded, bool) {
	m.warm.mu.Lock()
	defer m.warm.mu.Unlock()
	return m.warm.recorded, time.Since(m.warm.recordedAt) < age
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

// cacheFor gives a cache for reading a harness that holds these files. It knows the skills that have not changed
// since the last one was made.
func (w *warmth) cacheFor(files map[string]snapshots.File) *harness.Cache {
	if files == nil {
		return new(harness.Cache)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	changed := map[string]bool{}
	for _, pair := range [][2]map[string]snapshots.File{{files, w.cached}, {w.cached, files}} {
		for path, file := range pair[0] {
			if pair[1][path] != file {
				changed[skillOf(path)] = true
			}
		}
	}
	w.cache, w.cached = w.cache.Keep(func(p harness.Path) bool {
		skill := skillOf(p.Name)
		return p.Root == harness.UserRoot && skill != "" && !changed[skill] && !files["skills/"+skill+"/SKILL.md"].IsZero()
	}), files
	return w.cache
}

func skillOf(path string) string {
	rest, inSkills := strings.CutPrefix(path, "skills/")
	if skill, _, _ := strings.Cut(rest, "/"); inSkills {
		return skill
	}
	return ""
}

// Cool forgets what was read of the harness. The next look reads it all again.
func (m *Machine) Cool() {
	m.warm.mu.Lock()
	defer m.warm.mu.Unlock()
	m.warm.cache, m.warm.cached = nil, nil
}
