package local

import (
	"hsync/checks/harness"
	"hsync/snapshots"
)

// cacheFor gives a cache for reading a harness that holds these files. It knows the skills that have not changed
// since the last one was made.
func (w *warmth) cacheFor(files map[string]snapshots.File) *harness.Cache {
	if files == nil {
		return new(harness.Cache)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	changed := map[string]bool{}
	// What a hook runs may lie outside every tree, as in node_modules.
	for _, path := range w.recorded.Rules.Reached {
		changed[harness.SkillFolder(path)] = true
	}
	for _, pair := range [][2]map[string]snapshots.File{{files, w.cached}, {w.cached, files}} {
		for path, file := range pair[0] {
			if pair[1][path] != file {
				changed[harness.SkillFolder(path)] = true
			}
		}
	}
	// A folder that no tree holds, such as one that is ignored, may have changed unseen.
	w.cache = w.cache.Keep(func(skill string) bool { return !changed[skill] && !files["skills/"+skill+"/SKILL.md"].IsZero() })
	w.cached = files
	return w.cache
}

// Cool forgets what was read of the harness. The next look reads it all again.
func (m *Machine) Cool() {
	m.warm.mu.Lock()
	defer m.warm.mu.Unlock()
	m.warm.cache, m.warm.cached = nil, nil
}
