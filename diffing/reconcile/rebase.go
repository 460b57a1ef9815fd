package reconcile

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"hsync/snapshots"
)

// Hosts that hear of each other's rounds late fork often, and several may each carry a part of the losing branch over
// to the winner. Rewound to the fork, an old version on one would then conflict with a later one, or bring back what was
// taken back. So they note what they carry over, and a base is rewound only as far as both branches lack.

const (
	// mostRebases are remembered, for up to rebaseLife rounds. Without one, a base is rewound to the fork.
	mostRebases, rebaseLife = 32, 100
	// mostExcepted keeps a position small. A rebase that leaves more behind is not noted.
	mostExcepted = 256
	// deepestCrossing bounds how often branches are followed through having been carried over to each other.
	deepestCrossing = 8
)

// Rebase says that the round Into has the changes of the losing branch that ended in From.
type Rebase struct {
	From snapshots.ID `cbor:"from"`
	Into snapshots.ID `cbor:"into"`
	// Number is that of Into.
	Number uint64 `cbor:"number"`
	// Except lists the paths that were not carried over.
	Except []string `cbor:"except,omitempty"`
}

// ancestry is the rounds with their parents, and with the branches that were carried over to them.
type ancestry struct {
	objects *objects
	rebases []Rebase
	common  map[commonKey][]snapshots.ID
}

type commonKey struct {
	a, b snapshots.ID
	// path is empty for all those that no rebase excepts.
	path string
}

func newAncestry(o *objects) *ancestry {
	a := &ancestry{objects: o, common: map[commonKey][]snapshots.ID{}}
	for _, side := range o.Sides {
		a.rebases = append(a.rebases, side.Position.Rebases...)
	}
	for _, position := range o.Absent {
		a.rebases = append(a.rebases, position.Rebases...)
	}
	return a
}

// before lists the rounds that come directly before one, as far as a path goes.
func (a *ancestry) before(id snapshots.ID, path string) []snapshots.ID {
	round := a.objects.round(id)
	earlier := []snapshots.ID{round.Parent}
	for _, rebase := range a.rebases {
		if rebase.Into == id && !slices.Contains(rebase.Except, path) {
			earlier = append(earlier, rebase.From)
		}
	}
	return slices.DeleteFunc(earlier, func(other snapshots.ID) bool {
		number := a.objects.round(other).Number
		return number == 0 || number >= round.Number
	})
}

// upTo has some rounds and all before them, down to a number.
func (a *ancestry) upTo(rounds []snapshots.ID, floor uint64, path string) map[snapshots.ID]bool {
	all := map[snapshots.ID]bool{}
	for ; len(rounds) > 0; rounds = rounds[1:] {
		if id := rounds[0]; !all[id] && a.objects.round(id).Number >= floor {
			all[id] = true
			rounds = append(rounds, a.before(id, path)...)
		}
	}
	return all
}

// latestCommon lists the rounds that both have had, and that no other such round comes after.
func (a *ancestry) latestCommon(one, other snapshots.ID, path string) []snapshots.ID {
	if !slices.ContainsFunc(a.rebases, func(rebase Rebase) bool { return slices.Contains(rebase.Except, path) }) {
		path = ""
	}
	key := commonKey{one, other, path}
	if latest, known := a.common[key]; known {
		return latest
	}
	floor := max(min(a.objects.round(one).Number, a.objects.round(other).Number), rebaseLife+1) - rebaseLife
	both, others := a.upTo([]snapshots.ID{one}, floor, path), a.upTo([]snapshots.ID{other}, floor, path)
	maps.DeleteFunc(both, func(id snapshots.ID, _ bool) bool { return !others[id] })
	latest := maps.Clone(both)
	for id := range both {
		for _, earlier := range a.before(id, path) {
			delete(latest, earlier)
		}
	}
	a.common[key] = slices.SortedFunc(maps.Keys(latest), func(x, y snapshots.ID) int { return bytes.Compare(x[:], y[:]) })
	return a.common[key]
}

// sharedVersion is the latest version of a file that two rounds have both had. It reports false if that cannot be told.
func (a *ancestry) sharedVersion(one, other snapshots.ID, path string, depth int) (version snapshots.Entry, known bool) {
	var from snapshots.ID
	for _, id := range a.latestCommon(one, other, path) {
		tree := a.objects.treeAt(id)
		if tree.IsZero() || depth > deepestCrossing {
			return version, false
		}
		next := tree.Get(path)
		if from.IsZero() {
			from, version = id, next
		}
		if next == version {
			continue
		}
		// Each of the two has had a branch of the other, and only one of those branches may have changed the file.
		base, known := a.sharedVersion(from, id, path, depth+1)
		if !known || base != version && base != next {
			return version, false
		}
		if base == version {
			from, version = id, next
		}
	}
	return version, !from.IsZero()
}

// rewound is the base at a path of a host that had it from a round off the chain, which forks from that at fork.
func (s *syncing) rewound(path string, round, fork snapshots.ID) snapshots.Entry {
	if len(s.ancestry.rebases) > 0 && round != fork {
		if version, known := s.ancestry.sharedVersion(round, s.chain.head, path, 0); known {
			return version
		}
	}
	return s.treeAt(fork).Get(path)
}

// carried lists the losing branches that this sync carries over. Hosts that are all there have no need of that.
func (s *syncing) carried() (rebases []Rebase) {
	for _, h := range s.hosts {
		head := h.Position.Head
		if len(s.Absent) == 0 || h.fork == head || h.Role == ReceiveOnly || s.treeAt(head).IsZero() ||
			slices.Equal(s.ancestry.latestCommon(head, s.chain.head, ""), []snapshots.ID{head}) {
			continue
		}
		rebase := Rebase{From: head}
		for d := range s.treeAt(head).Diff(s.next) {
			mark, marked := h.Position.Marks[d.Path]
			if marked && mark.Base != d.Old || s.fileOf(h, d.Path).apart || len(s.held[d.Path]) > 0 {
				rebase.Except = append(rebase.Except, d.Path)
			}
		}
		if len(rebase.Except) <= mostExcepted {
			rebases = append(rebases, rebase)
		}
	}
	return rebases
}

// rebasesAfter is what every host remembers once it has taken a round.
func (s *syncing) rebasesAfter(round Round, carried []Rebase) []Rebase {
	all := slices.Clone(s.ancestry.rebases)
	for _, rebase := range carried {
		rebase.Into, rebase.Number = round.ID(), round.Number
		all = append(all, rebase)
	}
	all = slices.DeleteFunc(all, func(rebase Rebase) bool { return rebase.Number+rebaseLife < round.Number })
	order := func(a, b Rebase) int {
		return cmp.Or(cmp.Compare(b.Number, a.Number), bytes.Compare(a.Into[:], b.Into[:]), bytes.Compare(a.From[:], b.From[:]), slices.Compare(a.Except, b.Except))
	}
	slices.SortFunc(all, order)
	all = slices.CompactFunc(all, func(a, b Rebase) bool { return order(a, b) == 0 })
	if len(all) == 0 {
		return nil
	}
	return all[:min(len(all), mostRebases)]
}
