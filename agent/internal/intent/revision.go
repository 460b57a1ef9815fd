package intent

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/cespare/xxhash/v2"

	"hsync/agent/internal/wire"
)

func sortedKeys[V any](all map[string]V) []string { return slices.Sorted(maps.Keys(all)) }

func union[T cmp.Ordered](lists ...[]T) []T {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}

func sumOf(parts ...any) uint64 { return xxhash.Sum64String(fmt.Sprintln(parts...)) }

func present(r wire.Revision) bool { return r.Definition.Sum != 0 }

func replaces(later, earlier wire.Revision) bool { return slices.Contains(later.Past, earlier.ID) }

func alike(a, b wire.Revision) bool { return a.Definition.Sum == b.Definition.Sum }

// revise makes the revision that puts a definition in the place of others. The zero Revision stands for none.
func revise(definition wire.Definition, replaced ...wire.Revision) wire.Revision {
	next := wire.Revision{Definition: definition}
	var parents []uint64
	for _, parent := range replaced {
		if parent.ID != 0 {
			parents = append(parents, parent.ID)
			next.Past = union(next.Past, parent.Past, []uint64{parent.ID})
			next.Depth = max(next.Depth, parent.Depth+1)
		}
	}
	next.ID = sumOf(definition.Sum, union(parents))
	return next
}

// latest gives the revisions that no other replaces, one for each definition.
func latest(all []wire.Revision) (heads []wire.Revision) {
	for _, revision := range all {
		if slices.ContainsFunc(all, func(other wire.Revision) bool { return replaces(other, revision) }) {
			continue
		}
		if at := slices.IndexFunc(heads, func(head wire.Revision) bool { return alike(head, revision) }); at >= 0 {
			heads[at] = join(heads[at], revision)
		} else {
			heads = append(heads, revision)
		}
	}
	slices.SortFunc(heads, byDepth)
	return heads
}

func byDepth(a, b wire.Revision) int {
	return cmp.Or(cmp.Compare(a.Depth, b.Depth), cmp.Compare(a.ID, b.ID))
}

// join makes one of two revisions with the same definition. The deeper stands for both, so no history forms a circle.
func join(a, b wire.Revision) wire.Revision {
	if byDepth(a, b) < 0 {
		a, b = b, a
	}
	a.Past, a.Needs = union(a.Past, b.Past), union(a.Needs, b.Needs)
	if a.ID != b.ID {
		a.Past = union(a.Past, []uint64{b.ID})
	}
	if a.Definition.JSON == nil {
		a.Definition = b.Definition
	}
	a.Doubtful = a.Doubtful && b.Doubtful
	return a
}

// outline is a revision that can be compared and not installed.
func outline(r wire.Revision) wire.Revision {
	r.Definition.JSON, r.Needs = nil, nil
	return r
}
