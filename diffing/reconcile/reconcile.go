// Package reconcile plans a sync: what the hosts agree on next, and what each should hold. It reads no disk, clock
// or network.
//
// Syncs form a chain of rounds, each naming the agreed tree. A host's edits are the difference between its tree and
// its base, and are rebased onto the latest round. If the chain has forked, the longest branch wins, and a host on
// another has its base rewound to the fork, so that all it took from that branch counts as its own edits.
//
// One rule keeps edits safe: a base never holds anything that the host has not had. When in doubt it is empty, which
// can bring back what the host itself deleted or raise a conflict, but cannot delete.
//
// Whatever is held or in conflict stays as it is on every host, down to one setting, and the rest moves. [Sift] finds
// what to hold by asking the hosts.
//
// A host applies its Target whole or not at all, and only while its Position and the files to be written are as it
// offered them. Any of the hosts may fail to.
package reconcile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"hsync/snapshots"
)

// Role says which way changes flow for a host.
type Role string

// The roles. The edits of a receive-only host stay on it, and are never overwritten.
const (
	Both        Role = ""
	SendOnly    Role = "send-only"
	ReceiveOnly Role = "receive-only"
)

// Side is what one host offers.
type Side struct {
	Name     string
	Role     Role
	Tree     snapshots.Tree
	Position Position
	// Replaces has, for a file that is withheld, the deleted ones that it resembles.
	Replaces map[string][]string
	// Foreign, which may be nil, reports paths that belong to other hosts or are ignored. They are neither read nor written.
	Foreign func(path string) bool
	// Refuses lists the paths that it cannot write. It goes without them, and without what needs them.
	Refuses []string
	// Paused is set for a host that neither sends nor receives.
	Paused bool
}

// Resolution settles a conflict, but only while every version in play is the Winner or in Among.
// A zero Entry is a deleted file.
type Resolution struct {
	Among  []snapshots.Entry `cbor:"among"`
	Winner snapshots.Entry   `cbor:"winner"`
	// Round is the number of the Outcome's round that had the conflict. A host that has caught up at the path in a
	// later round is past the resolution, and what it does then is a new edit. Zero sets no limit.
	Round uint64 `cbor:"round,omitempty"`
	// PartyAway makes it hold among hosts that do not conflict, since one that did is not there.
	PartyAway bool `cbor:"partyAway,omitempty"`
}

// Input is all that a sync is planned from.
type Input struct {
	// Sides are the hosts that answered, in any order.
	Sides []Side
	// Away is set if another did not.
	Away bool
	// Absent has where hosts that are away are known to stand. The sides catch up with their rounds too.
	Absent []Position
	// Held stay as they are on every host.
	Held []Part
	// Get gives rounds, tree nodes and contents. It is asked only for what differs from the sides.
	Get        func(snapshots.ID) ([]byte, error)
	IsSettings func(path string) bool
	// Elsewhere, if set, reports a path whose content the planner may not read. Edits to it conflict rather than merge.
	Elsewhere func(path string) bool
	// Restate, if set, gives stored settings in the form that hosts offer today, so that a change of form is no edit.
	Restate     func(settings []byte) []byte
	Resolutions map[string]Resolution
	// Archived has paths, and ArchivedHooks settings files with handlers, whose removal is no damage.
	Archived      map[string]bool
	ArchivedHooks [][]byte
	Kept          []Kept
	AllowDeletes  bool
}

// Outcome is a planned sync.
type Outcome struct {
	// Round is the existing head if the agreed tree does not change and nothing is newly settled or carried over.
	Round Round
	// Tree is the round's, and Contents are those that merges have made. All three are stored before any Target is applied.
	Tree     snapshots.Tree
	Contents [][]byte
	// Agreed is the tree that the round replaces.
	Agreed snapshots.Tree
	// Targets has one for each side, by name.
	Targets map[string]Target
	// Changes are what the round brings, and HeldWith has what waits with each of the input's Held.
	Changes   []Change
	HeldWith  map[Part][]Part
	Conflicts []Conflict
	Damage    []Damage
	// Incomplete and Blocked have the files that a host cannot send, or cannot take, and Refused those that it refuses.
	Incomplete []Incomplete
	Blocked    []Blocked
	Refused    []Blocked
	// Resolved lists the paths whose Resolution the targets carry out.
	Resolved []string
}

// Target is what a host should hold, and the position it then stores. Wherever a path is unknown, foreign or held
// back, the tree has the host's own entry.
type Target struct {
	Tree     snapshots.Tree
	Position Position
	// Before is what it offered, less the changes that it sends. Whatever is wrong with that is no fault of the round.
	Before snapshots.Tree
	// Shared is Tree less its own changes that are held.
	Shared snapshots.Tree
	// Forked is set if it had synced on a branch that has lost, so that what it agreed on there may be on no other host.
	Forked bool
}

// Conflict is a path that waits for a Resolution.
type Conflict struct {
	Path string
	// Keys are the settings in dispute.
	Keys []string
	// Base is the version to show the others against.
	Base snapshots.Entry
	// Versions are by host. One with a folder at Path has the zero Entry.
	Versions map[string]snapshots.Entry
	// Among is what a Resolution of this conflict must carry.
	Among []snapshots.Entry
	// Holds are the other paths held back with it.
	Holds []string
	// Revived is set when a host with no base has what the others removed in an earlier round.
	Revived bool
}

// Damage is a host that neither sends nor receives until deletes are allowed.
type Damage struct{ Host, Reason string }

// Reconcile plans a sync. It changes nothing in its input, and the order of the sides makes no difference.
func Reconcile(in Input) (Outcome, error) {
	s, err := agree(in)
	if err != nil {
		return Outcome{}, err
	}
	carried := s.carried()
	out := Outcome{Round: s.nextRound(len(carried) > 0), Tree: s.next, Agreed: s.agreed, Targets: map[string]Target{}, Damage: s.damage, Incomplete: s.incomplete}
	out.Changes, out.HeldWith = s.changes(), s.heldWith
	for _, side := range in.Sides {
		out.Targets[side.Name] = Target{Tree: side.Tree, Position: side.Position, Before: side.Tree, Shared: side.Tree}
	}
	rebases := s.rebasesAfter(out.Round, carried)
	for _, h := range s.hosts {
		target := s.target(h, out.Round.ID())
		target.Position.Rebases = rebases
		target.Before, target.Forked = s.before(h, out.Changes), h.fork != h.Position.Head
		target.Shared = s.shared(h, target.Tree)
		out.Targets[h.Name] = target
	}
	if s.err != nil {
		return Outcome{}, s.err
	}
	out.Contents, out.Blocked, out.Refused, out.Resolved = s.created(), s.blocked, s.refused, s.spent()
	for _, path := range slices.Sorted(maps.Keys(s.conflicts)) {
		out.Conflicts = append(out.Conflicts, *s.conflicts[path])
	}
	return out, nil
}

// syncing is one Reconcile at work.
type syncing struct {
	*objects
	chain    *chain
	ancestry *ancestry
	hosts    []*host // by name, less the damaged and the paused
	damage   []Damage
	// agreed is the tree of the latest round, and next that of the round being made.
	agreed, next snapshots.Tree
	// paths are those where some host differs from agreed or has a mark, in order.
	paths      []string
	conflicts  map[string]*Conflict
	incomplete []Incomplete
	blocked    []Blocked
	refused    []Blocked
	// disputed has the parts of each conflict, and held all that stays as it is.
	disputed map[string][]Part
	held     holds
	heldWith map[Part][]Part
	// resolved is the latest Round of the resolutions that were applied.
	resolved   uint64
	resolvedAt map[string]bool
	// revivedFrom has the earlier versions of settings from which a host would bring something back.
	revivedFrom map[string][]snapshots.Entry
}

// agree works out the next agreed tree.
func agree(in Input) (*syncing, error) {
	s := &syncing{objects: newObjects(in), conflicts: map[string]*Conflict{}, disputed: map[string][]Part{}, held: holds{}, heldWith: map[Part][]Part{}}
	s.resolvedAt, s.revivedFrom = map[string]bool{}, map[string][]snapshots.Entry{}
	sides := slices.SortedFunc(slices.Values(in.Sides), func(a, b Side) int { return strings.Compare(a.Name, b.Name) })
	s.chain, s.agreed = longestChain(s.objects, sides)
	s.ancestry = newAncestry(s.objects)
	for i, side := range sides {
		if i > 0 && side.Name == sides[i-1].Name {
			return nil, fmt.Errorf("two hosts are named %s", side.Name)
		}
		if side.Paused {
			continue
		}
		h := s.newHost(side)
		if reason := s.damageTo(h); reason != "" {
			s.damage = append(s.damage, Damage{h.Name, reason})
			continue
		}
		s.hosts, s.paths = append(s.hosts, h), slices.AppendSeq(s.paths, maps.Keys(h.files))
	}
	for path, resolution := range in.Resolutions {
		if resolution.PartyAway {
			s.paths = append(s.paths, path)
		}
	}
	slices.Sort(s.paths)
	s.paths = slices.Compact(s.paths)
	merges := map[string]snapshots.Entry{}
	for _, path := range s.paths {
		merges[path] = s.mergePath(path)
	}
	s.next = s.agreed.Update(merges)
	s.disputeRevivals()
	for _, kept := range in.Kept {
		s.keepRestored(kept)
	}
	s.settleFolders()
	s.holdBack()
	return s, s.err
}

// nextRound comes after that of every resolution applied, even if the tree is the same, so that they lapse. A rebase
// needs a round of its own too, or one that brings less of the same branch would pass for later.
func (s *syncing) nextRound(rebases bool) Round {
	if !rebases && s.next.Equal(s.agreed) && s.chain.latest.Number > s.resolved {
		return s.chain.latest
	}
	return Round{Number: max(s.chain.latest.Number, s.resolved) + 1, Parent: s.chain.head, Tree: s.next.ID()}
}

func absent(entry snapshots.Entry) bool { return entry.IsZero() }
