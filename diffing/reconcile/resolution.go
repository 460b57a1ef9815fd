package reconcile

import (
	"maps"
	"slices"

	"hsync/snapshots"
)

// settled gives the owner's choice among the versions in play, if it was made about these very edits.
func (s *syncing) settled(path string, inPlay []snapshots.Entry, edits []file) (winner snapshots.Entry, ok bool) {
	r, ok := s.Resolutions[path]
	unseen := func(e snapshots.Entry) bool {
		return e.Bare() != r.Winner.Bare() && !slices.ContainsFunc(r.Among, func(seen snapshots.Entry) bool { return seen.Bare() == e.Bare() })
	}
	if !ok || slices.ContainsFunc(inPlay, unseen) || s.lapsed(path, r, edits) {
		return snapshots.Entry{}, false
	}
	s.resolved, s.resolvedAt[path] = max(s.resolved, r.Round), true
	for _, version := range inPlay {
		r.Winner = r.Winner.WithPrivacy(version.Private)
	}
	return r.Winner, true
}

// lapsed reports whether a resolution would overwrite an edit made since: one on a host, or one already agreed.
func (s *syncing) lapsed(path string, r Resolution, edits []file) bool {
	if r.Round == 0 {
		return false
	}
	return slices.ContainsFunc(edits, func(f file) bool { return s.baseNumber(f) > r.Round }) ||
		s.agreed.Get(path).Bare() != r.Winner.Bare() && s.changedSince(path, r.Round)
}

// baseNumber dates an edit. That of a host which has lost its state is as late as the loss.
func (s *syncing) baseNumber(f file) uint64 {
	if f.Round.IsZero() {
		return f.Since
	}
	return s.round(f.Round).Number
}

// spent lists the paths whose resolution lands on every host that takes part.
func (s *syncing) spent() []string {
	paths := maps.Clone(s.resolvedAt)
	for name, c := range s.conflicts {
		for _, held := range append([]string{name}, c.Holds...) {
			delete(paths, held)
		}
	}
	maps.DeleteFunc(paths, func(name string, _ bool) bool { return len(s.held[name]) > 0 })
	return slices.Sorted(maps.Keys(paths))
}

// changedSince reports whether a round after the given one changed a path, or may have.
func (s *syncing) changedSince(path string, number uint64) bool {
	for round := s.chain.latest; round.Number > number; round = s.round(round.Parent) {
		if before := s.treeAt(round.Parent); before.IsZero() || before.Get(path).Bare() != s.agreed.Get(path).Bare() {
			return true
		}
	}
	return false
}
