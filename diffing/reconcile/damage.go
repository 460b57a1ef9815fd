package reconcile

import (
	"fmt"
	"maps"
	"slices"

	"hsync/diffing"
	"hsync/snapshots"
)

// What counts as damage. Components are counted, not files, and neither renames nor archives are.
const (
	// massDeletion is too many components to lose at once, however many remain.
	massDeletion = 10
	// mostComponents is too many if they are over half of all, and allComponents if only settings are left.
	mostComponents = 3
	allComponents  = 2
	// mostHooks is too many handlers for settings to lose if they are over half of all.
	mostHooks = 2
)

// damageTo says why a host's edits look like an accident, or nothing if they do not.
func (s *syncing) damageTo(h *host) string {
	if s.AllowDeletes || h.Role == ReceiveOnly {
		return ""
	}
	deleted := s.deletions(h)
	if reason := s.lostComponents(h, deleted); reason != "" {
		return reason
	}
	for _, path := range slices.Sorted(maps.Keys(h.files)) {
		f := h.files[path]
		if !f.edited() || absent(f.Base) || !s.isSettings(path) {
			continue
		}
		if slices.Contains(deleted, path) {
			return path + " is gone"
		}
		if lost, had := s.lostHooks(path, f); lost >= mostHooks && 2*lost > had {
			return fmt.Sprintf("%s lost %d of its %d hooks", path, lost, had)
		}
	}
	return ""
}

// deletions lists the files that a host would take from the others. Each new file excuses one with its content.
func (s *syncing) deletions(h *host) (deleted []string) {
	arrived := map[snapshots.ID]int{}
	for _, f := range h.files {
		if f.edited() && absent(f.Base) {
			arrived[f.version.ID]++
		}
	}
	for _, path := range slices.Sorted(maps.Keys(h.files)) {
		switch f := h.files[path]; {
		case !f.edited() || !absent(f.version) || s.Archived[path]:
		case arrived[f.Base.ID] > 0 && !s.isSettings(path):
			arrived[f.Base.ID]--
		default:
			deleted = append(deleted, path)
		}
	}
	return deleted
}

func (s *syncing) lostComponents(h *host, deleted []string) string {
	if len(deleted) == 0 {
		return ""
	}
	if len(h.Tree) == 0 {
		return "its harness is empty"
	}
	lost, kept := map[string]bool{}, map[string]bool{}
	for _, path := range deleted {
		lost[component(path)] = true
	}
	for path := range h.Tree {
		delete(lost, component(path))
		if f, differs := h.files[path]; !s.isSettings(path) && (!differs || !absent(f.Base)) {
			kept[component(path)] = true
		}
	}
	switch {
	case len(kept) == 0 && len(lost) >= allComponents:
		return fmt.Sprintf("its harness was emptied or recreated: %d components are gone", len(lost))
	case len(lost) >= massDeletion || len(lost) >= mostComponents && len(lost) > len(kept):
		return fmt.Sprintf("%d of its %d components are gone", len(lost), len(lost)+len(kept))
	}
	return ""
}

// lostHooks counts the handlers that a host would take from the others, less those it added: a changed command is no loss.
func (s *syncing) lostHooks(path string, f file) (lost, had int) {
	base, _ := s.get(f.Base.ID) // With no base, nothing is deleted.
	before := diffing.Hooks(base)
	if len(before) < mostHooks {
		return 0, len(before)
	}
	now, agreed := diffing.Hooks(s.need(path, f.version)), diffing.Hooks(s.need(path, s.agreed[path]))
	for _, settings := range s.ArchivedHooks {
		for hook := range diffing.Hooks(settings) {
			delete(agreed, hook)
		}
	}
	for hook := range before {
		if agreed[hook] && !now[hook] {
			lost++
		}
	}
	for hook := range now {
		if !before[hook] {
			lost--
		}
	}
	return lost, len(before)
}
