package reconcile

import (
	"maps"
	"slices"

	"hsync/snapshots"
)

// holdBack leaves as it was agreed each part that is held, in conflict or cannot be sent, and all that must wait with it.
func (s *syncing) holdBack() {
	incomplete := slices.DeleteFunc(slices.Clone(s.hosts), func(h *host) bool { return !h.sendsInPart() })
	if len(s.conflicts)+len(incomplete)+len(s.Held) == 0 {
		return
	}
	s.held.add(s.Held...)
	for _, parts := range s.disputed {
		s.held.add(parts...)
	}
	t := ties{objects: s.objects, versions: s.versions}
	for _, name := range s.paths {
		t.moves = append(t.moves, s.movesOf(name, s.versions(name), s.next.Get(name))...)
	}
	// What is held for itself is not listed with another. A setting stays, as it says what became of a hook.
	t.moves = slices.DeleteFunc(t.moves, func(m move) bool { return m.IsFile() && s.held.covers(m.Part) })
	for _, part := range s.Held {
		s.heldWith[part] = s.withReplaced(t, part)
		s.held.add(s.heldWith[part]...)
	}
	for _, name := range slices.Sorted(maps.Keys(s.conflicts)) {
		var waiting []Part
		for _, part := range s.disputed[name] {
			waiting = append(waiting, s.withReplaced(t, part)...)
		}
		s.held.add(waiting...)
		if others := slices.DeleteFunc(pathsOf(waiting), func(other string) bool { return other == name }); len(others) > 0 {
			s.conflicts[name].Holds = others
		}
	}
	for _, h := range incomplete {
		s.holdIncomplete(t, h)
	}
	kept := map[string]snapshots.Entry{}
	for name, settings := range s.held {
		kept[name] = s.graft(s.next.Get(name), s.agreed.Get(name), settings)
	}
	s.next = s.next.Update(kept)
}

// versions lists the agreed entry at a path, and those of the hosts that it can reach or come from.
func (s *syncing) versions(name string) []snapshots.Entry {
	versions := []snapshots.Entry{s.agreed.Get(name)}
	for _, h := range s.hosts {
		f, differs := h.files[name]
		if differs && !f.apart && (h.Role == Both || f.edited() == (h.Role == SendOnly)) {
			versions = append(versions, f.version)
		}
	}
	return distinct(versions)
}
