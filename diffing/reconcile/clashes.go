package reconcile

import (
	"slices"

	"hsync/snapshots"
)

// clashes lists the names that are both a file and a folder, at or above some paths.
func clashes(tree snapshots.Tree, paths []string) (names []string) {
	for _, name := range paths {
		if !tree.Has(name) {
			continue
		}
		if tree.Under(name).Len() > 0 {
			names = append(names, name)
		}
		for folder := range folders(name) {
			if tree.Has(folder) {
				names = append(names, folder)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// settleFolders makes a conflict of each file that has a folder's name, unless the owner has chosen between them.
func (s *syncing) settleFolders() {
	merged := s.next
	for _, name := range clashes(merged, s.paths) {
		folder := merged.Under(name)
		if s.conflicts[name] != nil || absent(s.next.Get(name)) {
			continue
		}
		// The folder is in play as a whole, so that a choice lapses when anything in it changes.
		inPlay := append(s.inPlay(name), snapshots.Entry{ID: folder.ID()})
		winner, settled := s.settled(name, inPlay, s.edits(name))
		if !settled {
			s.dispute(name, wholeFile, inPlay)
			continue
		}
		choice := map[string]snapshots.Entry{name: winner}
		if !absent(winner) {
			for other := range folder.Paths() {
				choice[other] = snapshots.Entry{}
				s.paths = append(s.paths, other)
			}
		}
		s.next = s.next.Update(choice)
	}
	slices.Sort(s.paths)
	s.paths = slices.Compact(s.paths)
}
