package mailbox

import (
	"cmp"
	"context"
	"slices"

	"hsync/agent/internal/peer"
	"hsync/agent/internal/state"
	"hsync/agent/internal/wire"
	"hsync/diffing/reconcile"
	"hsync/snapshots"
	"hsync/snapshots/store"
	"hsync/transport"
)

const (
	// recentRounds go with their contents, as one of them may be the base of the reader's merge. Of older ones, the
	// shape shows what was removed.
	recentRounds = 50
	// mostInParcel is well within the length of a list that a host reads.
	mostInParcel = 50_000
)

// cargo names objects.
type cargo struct {
	Trees []snapshots.ID `cbor:"trees,omitempty"`
	// Files are contents that may be in none of those.
	Files []snapshots.ID `cbor:"files,omitempty"`
	// Heads are rounds, and stand for those before them too.
	Heads []snapshots.ID `cbor:"heads,omitempty"`
}

// cargoOf is what a host needs to make use of a letter.
func (v *visit) cargoOf(news wire.News, to transport.HostID) cargo {
	head := news.Offer.Position.Head
	c := cargo{Trees: []snapshots.ID{news.Tree, news.Components, news.Offer.Tree, v.round(head).Tree}, Heads: []snapshots.ID{head}}
	for _, proposal := range news.Proposals {
		c.Trees = append(c.Trees, proposal.TreesFor(to)...)
	}
	c.Trees = append(c.Trees, v.Records.Trees(news.NewRecords)...)
	for _, rebase := range news.Offer.Position.Rebases {
		c.Heads = append(c.Heads, rebase.From)
	}
	for _, mark := range news.Offer.Position.Marks {
		c.Files = append(c.Files, mark.Base.ID, mark.Wrote.ID, mark.Seen.ID)
	}
	slices.SortFunc(c.Files, func(a, b snapshots.ID) int { return slices.Compare(a[:], b[:]) })
	return c
}

// heldBy is what a host has itself said that it holds, by letter or over the network. If it has lost some of that, it
// says so in its next letter.
func (v *visit) heldBy(host transport.HostID) cargo {
	last := v.in.From[host].Last
	c := cargo{Trees: []snapshots.ID{last.News.Tree, last.News.Components, last.News.Offer.Tree}, Heads: []snapshots.ID{last.News.Offer.Position.Head}}
	if len(last.Ack.Need) == 0 {
		digest := v.Digests.Last(host)
		offer, _ := state.Load[wire.Offer](v.State.Path(state.Offers, string(host))) // Without it, more is sent.
		c.Trees, c.Heads = append(c.Trees, digest.Tree, offer.Tree), append(c.Heads, digest.Round, offer.Position.Head)
	}
	return c
}

// pack adds parcels for what a host lacks of the news, and reports whether it has.
func (v *visit) pack(ctx context.Context, host transport.Host, out *outbox, news wire.News, edition uint64) (packed bool, err error) {
	last := v.in.From[host.ID].Last
	asker := peer.Asker{Host: host.Name, OS: cmp.Or(last.News.OS, v.Digests.Last(host.ID).Facts.OS)}
	scope, _, err := v.scope()
	if err != nil {
		return false, err
	}
	v.review(out, last.Ack, wire.Hash([]any{news.Scope, v.State.Policy.OwnScope(scope.Rules).Key(), asker.Host, asker.OS, v.in.For}))
	wanted := v.cargoOf(news, host.ID)
	if wire.Hash(wanted) == wire.Hash(out.Sent) && len(out.Owed) == 0 {
		return false, nil
	}
	had := newObjectSet(v.State.Objects)
	for _, held := range []cargo{v.heldBy(host.ID), out.Sent} {
		had.add(held)
		for _, head := range held.Heads {
			v.addChain(had, head)
		}
	}
	for _, id := range last.Ack.Need {
		// Once it has been sent again, it is on its way.
		had.has[id] = had.has[id] && len(out.Sent.Trees) > 0
	}
	for _, id := range out.Owed {
		had.has[id] = false
	}
	all := newObjectSet(v.State.Objects)
	all.add(wanted)
	var history, shapes []snapshots.ID
	for _, head := range wanted.Heads {
		recent, older := v.addRounds(all, had, head)
		history, shapes = append(history, recent...), append(shapes, older...)
	}
	all.add(cargo{Trees: history})
	for _, tree := range shapes {
		all.addTree(tree, false)
	}
	// Nothing under [[only]] goes to a host of which it is not known whether it belongs there.
	if asker.OS != "" {
		asker.Trees = slices.Concat(wanted.Trees, history)
	}
	before := len(out.Parcels)
	out.Sent = wanted
	out.Owed, err = v.send(ctx, host.ID, out, slices.DeleteFunc(all.ids, func(id snapshots.ID) bool { return had.has[id] }), asker, edition)
	return len(out.Parcels) > before, err
}

func (v *visit) addChain(set *objectSet, head snapshots.ID) {
	for n := 0; n < reconcile.RoundsRemembered && !head.IsZero() && !set.has[head]; n++ {
		set.addOne(head)
		head = v.round(head).Parent
	}
}

// addRounds adds those back to the first that the reader has had, which is where their chains may have forked. It lists
// the trees that go whole, and those of which the shape will do.
func (v *visit) addRounds(all, had *objectSet, head snapshots.ID) (whole, shapes []snapshots.ID) {
	var trees []snapshots.ID
	met := false
	for round := v.round(head); round.Number > 0 && !met && len(trees) < reconcile.RoundsRemembered; round = v.round(head) {
		all.addOne(head)
		met, trees = had.has[head], append(trees, round.Tree)
		head = round.Parent
	}
	if !met {
		return nil, trees
	}
	recent := min(len(trees), recentRounds)
	return trees[:recent], trees[recent:]
}

// send packs as many of the objects as the host may have and this one holds, and lists the rest.
func (v *visit) send(ctx context.Context, to transport.HostID, out *outbox, ids []snapshots.ID, asker peer.Asker, edition uint64) (owed []snapshots.ID, err error) {
	for some := range slices.Chunk(ids, mostInParcel) {
		for {
			objects, _ := v.Peers.Objects(some, asker) // What cannot be given is owed.
			if len(objects) == 0 {
				break
			}
			sealed, err := v.State.Member.Encrypt(to, wire.Encode(objects))
			if err != nil {
				return nil, err
			}
			parcel, err := v.leave(ctx, to, parcelKind, sealed)
			if err != nil {
				return nil, err
			}
			parcel.Edition = edition
			out.Parcels = append(out.Parcels, parcel)
			given := map[snapshots.ID]bool{}
			for _, object := range objects {
				given[cmp.Or(object.Withdrawn, snapshots.Sum(object.Data))] = true
			}
			some = slices.DeleteFunc(some, func(id snapshots.ID) bool { return given[id] })
		}
		owed = append(owed, some...)
	}
	return owed, nil
}

// objectSet gathers the ids of objects, in order.
type objectSet struct {
	store *store.Store
	ids   []snapshots.ID
	has   map[snapshots.ID]bool
}

func newObjectSet(objects *store.Store) *objectSet {
	return &objectSet{store: objects, has: map[snapshots.ID]bool{{}: true}}
}

func (s *objectSet) addOne(id snapshots.ID) {
	if !s.has[id] {
		s.ids, s.has[id] = append(s.ids, id), true
	}
}

// add leaves out the cargo's rounds.
func (s *objectSet) add(c cargo) {
	for _, tree := range c.Trees {
		s.addTree(tree, true)
	}
	for _, id := range c.Files {
		s.addOne(id)
	}
}

// addTree visits each node once, so trees with contents must be added before those without.
func (s *objectSet) addTree(root snapshots.ID, withContents bool) {
	for nodes := []snapshots.ID{root}; len(nodes) > 0; nodes = nodes[1:] {
		if s.has[nodes[0]] {
			continue
		}
		s.addOne(nodes[0])
		data, _ := s.store.Get(nodes[0]) // A node that is lost names nothing.
		children, _ := snapshots.Children(data)
		for _, child := range children {
			if child.IsNode {
				nodes = append(nodes, child.ID)
			} else if withContents {
				s.addOne(child.ID)
			}
		}
	}
}
