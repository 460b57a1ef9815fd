package reconcile

import (
	"maps"
	"slices"

	"hsync/snapshots"
)

// Change is a part that a sync brings to some host, be it one that is away.
type Change struct {
	Part
	// Version is what the part becomes, and is zero for a removal.
	Version snapshots.Entry
	// Value is that of a setting as JSON, or the one that is removed.
	Value string
}

// changes lists what the round brings, in order.
func (s *syncing) changes() (changes []Change) {
	for _, name := range s.paths {
		for _, m := range s.movesOf(name, s.behind(name), s.next.Get(name)) {
			if s.held.covers(m.Part) {
				continue
			}
			change := Change{Part: m.Part, Version: m.to, Value: m.change.New}
			if absent(m.to) {
				change.Value = m.change.Old
			}
			changes = append(changes, change)
		}
	}
	return changes
}

// behind lists the versions of a file on the hosts that may be given it. One that is away is taken to have the agreed one.
func (s *syncing) behind(name string) (versions []snapshots.Entry) {
	if s.Away || len(s.hosts) < len(s.Sides) {
		versions = append(versions, s.agreed.Get(name))
	}
	for _, h := range s.hosts {
		switch f := s.fileOf(h, name); {
		case f.apart || h.Role == SendOnly || slices.Contains(h.Refuses, name):
		case h.Role == ReceiveOnly && f.version != s.next.Get(name):
			versions = append(versions, f.Base)
		default:
			versions = append(versions, f.version)
		}
	}
	return versions
}

// before is a host's tree without the changes that it sends.
func (s *syncing) before(h *host, changes []Change) snapshots.Tree {
	sent := holds{}
	for _, change := range changes {
		if h.Role != ReceiveOnly && h.files[change.Path].edited() {
			sent.add(change.Part)
		}
	}
	undone := map[string]snapshots.Entry{}
	for name, settings := range sent {
		undone[name] = s.graft(h.files[name].version, h.files[name].Base, settings)
	}
	return s.undo(h.Tree, undone)
}

// shared is a host's target without its own changes that are held.
func (s *syncing) shared(h *host, target snapshots.Tree) snapshots.Tree {
	undone := map[string]snapshots.Entry{}
	for name, settings := range s.held {
		if f := h.files[name]; f.edited() && !f.apart {
			undone[name] = s.graft(target.Get(name), f.Base, settings)
		}
	}
	return s.undo(target, undone)
}

// undo puts earlier entries into a host's tree, as far as the host can make the result up.
func (s *syncing) undo(tree snapshots.Tree, undone map[string]snapshots.Entry) snapshots.Tree {
	maps.DeleteFunc(undone, func(name string, entry snapshots.Entry) bool { return s.isSettings(name) && !s.isAtHand(entry) })
	earlier := tree.Update(undone)
	if len(clashes(earlier, slices.Collect(maps.Keys(undone)))) > 0 {
		return tree
	}
	return earlier
}
