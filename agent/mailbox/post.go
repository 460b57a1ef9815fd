package mailbox

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"hsync/agent/internal/carrier"
	"hsync/agent/internal/digests"
	"hsync/agent/internal/state"
	"hsync/agent/internal/wire"
	"hsync/snapshots"
	"hsync/transport"
)

const (
	// repackAfter is how long parcels that a host misses have to arrive. It doubles each time, so that a slow carrier
	// gets there in the end.
	repackAfter, mostDoublings = 5 * time.Minute, 8
	// LetterLife is how long a letter stands in for its writer's word on its health.
	LetterLife = 24 * time.Hour
	// rewriteAfter keeps the letter of a host that is on from growing older than that. It also replaces one that is lost.
	rewriteAfter = LetterLife / 2
	// mostParcels are kept for a host that stays away, before they are packed into fewer.
	mostParcels = 64
)

// outbox is what has been left for one host. Without it, all that the host is not known to hold is packed again.
type outbox struct {
	Edition uint64 `cbor:"edition"`
	Number  uint64 `cbor:"number"`
	// Letter is the file, and Written when. News and Rest are hashes of what it says.
	Letter  wire.Parcel  `cbor:"letter"`
	Written time.Time    `cbor:"written"`
	News    snapshots.ID `cbor:"news"`
	Rest    snapshots.ID `cbor:"rest"`
	// Acked is the host's edition that it acknowledges.
	Acked uint64 `cbor:"acked"`

	Parcels []wire.Parcel `cbor:"parcels,omitempty"`
	// Sent is what the host has once it has every parcel, apart from the objects that are Owed.
	Sent cargo          `cbor:"sent"`
	Owed []snapshots.ID `cbor:"owed,omitempty"`
	// Scope stands for all that decides what the host may be given.
	Scope snapshots.ID `cbor:"scope"`
	// Complaint is the last that parcels were packed again for, and Repacks how often since they were all taken.
	Complaint snapshots.ID `cbor:"complaint"`
	Repacks   int          `cbor:"repacks,omitempty"`
	// Waiting is since when there have been parcels that are not taken.
	Waiting time.Time `cbor:"waiting"`
}

// isUnfinished reports whether letters must go on although the host is in reach: to answer it, or to have parcels cleared.
func (out outbox) isUnfinished(from heard) bool {
	return len(out.Parcels) > 0 || len(from.Last.News.Proposals) > 0 || len(from.Last.Parcels) > 0 && out.Acked != from.Taken
}

func (m *Mailbox) outboxes() map[transport.HostID]outbox {
	out := map[transport.HostID]outbox{}
	saved, _ := state.Load[map[transport.HostID]outbox](m.State.Path(state.Outboxes))
	maps.Copy(out, saved)
	return out
}

// PostOptions say how letters are written.
type PostOptions struct {
	// Synced is set when a sync has just captured the harness, so that its offer may be another.
	Synced bool
	// InReach, if set, reports the hosts that have heard all over the network, and need no new letter.
	InReach func(transport.HostID) bool
}

// Post brings this host's letters up to date, and clears away what has been taken. It follows a Collect, so that it
// writes to no host whose removal is in the mailbox.
func (m *Mailbox) Post(ctx context.Context, options PostOptions) {
	m.visit(ctx, state.MailboxWriting, false, func(ctx context.Context, v *visit) error {
		keep, err := v.admit(ctx)
		before, after := v.outboxes(), map[transport.HostID]outbox{}
		var common *wire.News
		for _, host := range v.State.Member.Others() {
			out := before[host.ID]
			var failed error
			if options.InReach == nil || !options.InReach(host.ID) || out.isUnfinished(v.in.From[host.ID]) {
				if common == nil {
					if common, failed = v.commonNews(ctx, options); failed != nil {
						return errors.Join(err, failed)
					}
				}
				out, failed = v.write(ctx, host, out, *common)
			}
			if failed != nil {
				out, err = before[host.ID], errors.Join(err, fmt.Errorf("the letter to %s: %w", host.Name, failed))
			}
			after[host.ID] = out
			for _, file := range append(slices.Clip(out.Parcels), out.Letter) {
				keep = append(keep, carrier.Name(file.Name))
			}
		}
		if failed := v.box.Keep(ctx, v.in.For, keep); failed != nil {
			return errors.Join(err, failed)
		}
		return errors.Join(err, state.Save(v.State.Path(state.Outboxes), after))
	})
}

// commonNews is the part that is the same for every host.
func (v *visit) commonNews(ctx context.Context, options PostOptions) (*wire.News, error) {
	news := &wire.News{OS: v.State.System()}
	var err error
	// First, since an offer may put hsync.toml in force.
	if news.Offer, news.Offered, err = v.ownOffer(ctx, options.Synced); err != nil {
		return nil, err
	}
	if !news.Offer.Tree.IsZero() {
		news.Waiting = v.Ledger.Waiting()
	}
	if news.Policy, _, err = v.State.Policy.InForce(); err != nil {
		return nil, err
	}
	if _, news.Scope, err = v.scope(); err != nil {
		return nil, err
	}
	digest, err := v.ownDigest(ctx)
	if err != nil {
		return nil, err
	}
	news.Digest, news.Tree, news.Components = digest.Signed, digest.Tree, digest.Components
	news.Records, err = v.Records.Whole()
	return news, err
}

// ownOffer makes a new one only after a sync, since a fleet that git keeps alike must not be treated as one that syncs.
// It also gives the tree of the harness at that time.
func (v *visit) ownOffer(ctx context.Context, synced bool) (offer wire.Offer, of snapshots.ID, err error) {
	position, err := v.Ledger.Position()
	if err != nil || position.Head.IsZero() {
		return offer, of, err
	}
	path := v.State.Path(state.Offers, string(v.State.Member.Self().ID))
	offer, _ = state.Load[wire.Offer](path) // If either is lost, both are made again.
	of, _ = state.Load[snapshots.ID](v.State.Path(state.MailboxOffered))
	if !synced && offer.PositionID == wire.Hash(position) && !of.IsZero() {
		return offer, of, nil
	}
	_, rules, err := v.State.Policy.InForce()
	if err != nil {
		return offer, of, err
	}
	if offer, err = v.Ledger.Offer(ctx, rules, v.State.Member.Name(), v.State.Serving); err != nil {
		return offer, of, err
	}
	head, _, err := v.State.Objects.Head()
	if err != nil {
		return offer, of, err
	}
	state.SaveCache(path, offer)
	state.SaveCache(v.State.Path(state.MailboxOffered), head.Tree)
	return offer, head.Tree, nil
}

// ownDigest is, in an agent, the one that it has published.
func (v *visit) ownDigest(ctx context.Context) (digests.Entry, error) {
	self := v.State.Member.Self().ID
	if last := v.Digests.Last(self); v.State.Serving && last.Number > 0 {
		return last, nil
	}
	return v.Digests.Current(ctx)
}

// write leaves a host a new letter, unless the last one is there, is recent and says the same.
func (v *visit) write(ctx context.Context, host transport.Host, out outbox, news wire.News) (outbox, error) {
	from := v.in.From[host.ID]
	news.NewRecords = v.Records.Missing(news.Records, from.Last.News.Records)
	news.Replies = v.repliesTo(host.ID, from)
	news.Proposals, news.Passed = v.gatesFor(host.ID)
	ack, err := v.ack(from)
	if err != nil {
		return out, err
	}
	next := max(out.Edition+1, from.Last.Ack.Taken+1, uint64(time.Now().UnixMilli()))
	packed, err := v.pack(ctx, host, &out, news, next)
	if err != nil {
		return out, err
	}
	said := wire.Hash([]any{news, v.State.Member.Roster()})
	// A host that has taken a later edition than this one knows of had it from a state folder that is gone.
	if packed || said != out.News || from.Last.Ack.Taken > out.Edition {
		out.Edition, out.News = next, said
	}
	rest := wire.Hash([]any{out.Edition, out.Parcels, ack})
	lost := v.isMissing(out.Letter) || from.Last.Ack.Stuck == out.Letter.Name
	if rest == out.Rest && !lost && time.Since(out.Written).Abs() < rewriteAfter {
		return out, nil
	}
	out.Number, out.Rest, out.Acked, out.Written = max(out.Number+1, next), rest, ack.Taken, time.Now()
	letter := wire.Letter{Format: wire.Format, Edition: out.Edition, Number: out.Number, Time: out.Written, News: news, Parcels: out.Parcels, Ack: ack}
	sealed, err := v.State.Member.Seal(host.ID, wire.Encode(letter))
	if err != nil {
		return out, err
	}
	out.Letter, err = v.leave(ctx, host.ID, letterKind, sealed)
	return out, err
}

func (v *visit) leave(ctx context.Context, to transport.HostID, kind string, sealed []byte) (wire.Parcel, error) {
	name := carrier.NameOf(v.State.Member.Roster().Tag(to), v.in.For, kind, sealed)
	return wire.Parcel{Name: string(name), Size: int64(len(sealed))}, v.box.Write(ctx, name, sealed)
}

// review drops the parcels that a host has taken. It drops them all if they will not do, so that they are packed again.
func (v *visit) review(out *outbox, ack wire.Ack, scope snapshots.ID) {
	if ack.Taken <= out.Edition {
		out.Parcels = slices.DeleteFunc(slices.Clone(out.Parcels), func(parcel wire.Parcel) bool { return parcel.Edition <= ack.Taken })
	}
	if len(out.Parcels) == 0 {
		out.Repacks, out.Waiting = 0, time.Now()
	}
	complaint := wire.Hash(ack.Need)
	needs := len(ack.Need) > 0 && complaint != out.Complaint
	out.Complaint = complaint
	misses := slices.ContainsFunc(out.Parcels, func(parcel wire.Parcel) bool { return parcel.Name == ack.Stuck })
	overdue := misses && time.Since(out.Waiting).Abs() >= repackAfter<<min(out.Repacks, mostDoublings)
	if overdue {
		out.Repacks++
	}
	if needs || overdue || scope != out.Scope || len(out.Parcels) > mostParcels || slices.ContainsFunc(out.Parcels, v.isMissing) {
		out.Parcels, out.Sent, out.Owed, out.Scope, out.Waiting = nil, cargo{}, nil, scope, time.Now()
	}
}
