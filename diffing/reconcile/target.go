package reconcile

import (
	"maps"
	"slices"

	"hsync/diffing"
	"hsync/snapshots"
)

// target works out what a host holds and remembers once it has taken its part in a round.
func (s *syncing) target(h *host, round snapshots.ID) Target {
	takes, alone := s.takes(h)
	t := Target{Tree: s.written(h, takes), Position: Position{Head: round, Unsent: s.settledUnsent(h)}}
	if blocked := append(s.dropClashes(h, t.Tree, takes), s.hidden(h)...); len(blocked) > 0 {
		s.block(h, blocked, takes)
		t.Tree = s.written(h, takes)
	}
	for _, path := range s.paths {
		f := s.fileOf(h, path)
		mark, agreed := f.Mark, s.next.Get(path)
		entry, taken := takes[path]
		switch {
		case taken:
			base := s.baseAfter(h, path, alone[path])
			// While some settings wait, a base that has not moved keeps its round.
			if base != f.Base || len(s.held[path])+len(alone[path]) == 0 {
				mark.Base, mark.Round, mark.Sent = base, round, base != agreed
			}
			mark.Wrote, mark.Seen = entry, t.Tree.Get(path)
		case h.Role != ReceiveOnly && f.edited():
			if sent := s.graft(f.version, f.Base, s.held[path]); sent != f.Base {
				mark.Base, mark.Round, mark.Sent = sent, round, true
			}
		}
		// An entry that has the host's own edits merged in is marked, so that Landed does not take it for the base.
		mixed := taken && entry != agreed && entry != f.version
		// So is an edit that is held, which keeps the round that a resolution is compared with.
		waits := len(s.held[path]) > 0 && f.edited()
		if mark.Base == agreed && mark.Wrote == mark.Seen && !mixed && !waits && !mark.Foreign {
			continue
		}
		if mark.Wrote == mark.Seen {
			mark.Wrote, mark.Seen = snapshots.Entry{}, snapshots.Entry{}
		}
		if !mark.Round.IsZero() {
			mark.Since = 0
		}
		if t.Position.Marks == nil {
			t.Position.Marks = map[string]Mark{}
		}
		t.Position.Marks[path] = mark
	}
	return t
}

// baseAfter is the base of a host that has taken a file, but for the settings that are held on all hosts or on it alone.
// Its own values for the latter have been sent, if it sends.
func (s *syncing) baseAfter(h *host, path string, alone []diffing.Setting) snapshots.Entry {
	f := s.fileOf(h, path)
	own := f.version
	if h.Role == ReceiveOnly {
		own = f.Base
	}
	return s.graft(s.graft(s.next.Get(path), own, alone), f.Base, s.held[path])
}

// takes has the paths where a host catches up with the round, and the version it then holds. alone has what is held
// on this host and no other.
func (s *syncing) takes(h *host) (takes map[string]snapshots.Entry, alone holds) {
	takes = map[string]snapshots.Entry{}
	disputed := map[string][]diffing.Setting{}
	for _, path := range s.paths {
		f, entry := s.fileOf(h, path), s.next.Get(path)
		if f.apart || s.held.whole(path) {
			continue
		}
		if h.Role == ReceiveOnly {
			m := s.mergeOwn(path, f)
			if entry = m.entry; m.conflict() {
				disputed[path] = m.disputed
			}
		}
		if entry = s.graft(entry, f.version, s.held[path]); h.Role != SendOnly || entry == f.version {
			takes[path] = entry
		}
	}
	return takes, s.holdAlone(h, disputed, takes)
}

// mergeOwn merges the round into the edit of a receive-only host.
func (s *syncing) mergeOwn(path string, f file) merged {
	m := s.merge(path, f.Base, f.version, s.next.Get(path))
	if m.conflict() {
		if winner, settled := s.settled(path, []snapshots.Entry{f.version, s.next.Get(path)}, []file{f}); settled {
			return merged{entry: winner}
		}
	}
	return m
}

// holdAlone keeps from one host the files that it refuses, its conflicts if it is receive-only, and what waits with those.
func (s *syncing) holdAlone(h *host, disputed map[string][]diffing.Setting, takes map[string]snapshots.Entry) holds {
	if len(disputed)+len(h.Refuses) == 0 {
		return nil
	}
	own := func(path string) []snapshots.Entry { return []snapshots.Entry{s.fileOf(h, path).version} }
	t := ties{objects: s.objects, versions: func(path string) []snapshots.Entry { return append(own(path), s.next.Get(path)) }}
	for _, path := range slices.Sorted(maps.Keys(takes)) {
		t.moves = append(t.moves, s.movesOf(path, own(path), takes[path])...)
	}
	alone := holds{}
	hold := func(path string, settings []diffing.Setting) (parts []Part, others []string) {
		var waiting []Part
		for _, setting := range settings {
			parts = append(parts, Part{path, setting})
			waiting = append(waiting, t.waiting(Part{path, setting})...)
		}
		alone.add(slices.Concat(parts, waiting)...)
		return parts, pathsOf(slices.DeleteFunc(waiting, Part{Path: path}.covers))
	}
	for _, path := range slices.Sorted(maps.Keys(disputed)) {
		parts, others := hold(path, disputed[path])
		s.disputeAlone(h, &Conflict{Path: path, Keys: keysOf(parts), Holds: others})
	}
	for _, path := range h.Refuses {
		if entry, taken := takes[path]; taken && entry != own(path)[0] {
			_, others := hold(path, wholeFile)
			if absent(s.fileOf(h, path).Base) {
				others = append(others, s.replacedOn(h, path, takes)...)
			}
			for _, other := range others {
				if absent(takes[other]) {
					alone.add(Part{Path: other})
				}
			}
			s.refused = append(s.refused, Blocked{Host: h.Name, Path: path, Holds: slices.Compact(slices.Sorted(slices.Values(others)))})
		}
	}
	for path, settings := range alone {
		if entry, taken := takes[path]; taken && !alone.whole(path) {
			takes[path] = s.graft(entry, own(path)[0], settings)
		} else {
			delete(takes, path)
		}
	}
	return alone
}

// disputeAlone records the conflict of a receive-only host. Where several such hosts conflict at one path, they are
// reported one at a time.
func (s *syncing) disputeAlone(h *host, c *Conflict) {
	f := s.fileOf(h, c.Path)
	c.Base, c.Among = f.Base, distinct([]snapshots.Entry{f.version, s.next.Get(c.Path)})
	c.Versions = map[string]snapshots.Entry{h.Name: f.version}
	for _, other := range s.hosts {
		if other.Role != ReceiveOnly && !s.fileOf(other, c.Path).apart {
			c.Versions[other.Name] = s.next.Get(c.Path)
		}
	}
	if s.conflicts[c.Path] == nil {
		s.conflicts[c.Path] = c
	}
}

func (s *syncing) written(h *host, takes map[string]snapshots.Entry) snapshots.Tree {
	entries := map[string]snapshots.Entry{}
	for path, entry := range takes {
		own, privacy := h.Tree.Get(path), entry.Private
		if entry.Bare() == s.fileOf(h, path).version.Bare() {
			entry = own
		}
		// A sync never opens up what a host holds in private.
		entries[path] = entry.WithPrivacy(privacy | own.Private)
	}
	return h.Tree.Update(entries)
}

// dropClashes leaves out new files that cannot lie beside what the host keeps, such as a folder with a withheld file.
func (s *syncing) dropClashes(h *host, tree snapshots.Tree, takes map[string]snapshots.Entry) (dropped []string) {
	isNew := func(path string) bool { return absent(h.Tree.Get(path)) && !absent(takes[path]) }
	for _, name := range clashes(tree, s.paths) {
		for _, path := range slices.AppendSeq([]string{name}, tree.Under(name).Paths()) {
			if isNew(path) {
				delete(takes, path)
				dropped = append(dropped, path)
			}
		}
	}
	return dropped
}
