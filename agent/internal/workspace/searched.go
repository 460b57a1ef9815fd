package workspace

import (
	"slices"

	"hsync/agent/internal/state"
	"hsync/snapshots"
)

// searched is what this process last found a harness to need. Most edits are to prose, and change none of it.
type searched struct {
	tree snapshots.Tree
	// rest stands for all else that the search rested on.
	rest  snapshots.ID
	found dependencies
}

// holdsFor reports whether a search of the capture would find the same.
func (s *searched) holdsFor(c *Capture, rest snapshots.ID, root string) bool {
	if s == nil || s.rest != rest {
		return false
	}
	for d := range s.tree.Diff(c.Tree) {
		if d.Old.ID.IsZero() || d.New.ID.IsZero() || d.Old.Exec != d.New.Exec {
			return false
		}
		data, _ := state.ReadRegular(c.Files, d.Path) // Then the id differs.
		if snapshots.Sum(data) != d.New.ID || !s.found.Signatures.Allow(root, d.Path, data, slices.Contains(c.Marked, d.Path)) {
			return false
		}
	}
	return true
}
