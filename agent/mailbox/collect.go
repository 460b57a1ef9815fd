package mailbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"time"

	"hsync/agent/internal/carrier"
	"hsync/agent/internal/state"
	"hsync/agent/internal/wire"
	"hsync/diffing/reconcile"
	"hsync/snapshots"
	"hsync/snapshots/store"
	"hsync/transport"
)

// mostNeeded keeps a letter small. What is sent again for those ids brings the rest too.
const mostNeeded = 256

// inbox is what the other hosts have written. Without it their letters are read again.
type inbox struct {
	From map[transport.HostID]heard `cbor:"from"`
	// Read lists the letters that are still there and need not be opened again.
	Read []carrier.Name `cbor:"read"`
	// For is the tag under which this host read them.
	For string `cbor:"for"`
	// Requests are those to join, which the next Post answers.
	Requests []carrier.Name `cbor:"requests,omitempty"`
}

// heard is the latest from one host.
type heard struct {
	Last wire.Letter `cbor:"last"`
	// File is where that came from, and Gone is set while it is not in the mailbox.
	File carrier.Name `cbor:"file"`
	Gone bool         `cbor:"gone,omitempty"`
	// Taken is the last edition that came with all its parcels, and Stuck a file that keeps a later one out.
	Taken uint64 `cbor:"taken"`
	Stuck string `cbor:"stuck,omitempty"`
	Word  Word   `cbor:"word"`
}

func (h heard) isTaken() bool { return h.Last.Edition > 0 && h.Taken == h.Last.Edition }

// problem says why the host may have said more than has been taken.
func (h heard) problem() string {
	switch {
	case h.Stuck != "":
		return "its latest letter has not arrived whole"
	case h.Gone:
		return "its letter is gone from the mailbox, as when the carrier is late, or that host has left the mailbox or removed this one"
	case h.Last.Edition > h.Taken:
		return "its latest letter cannot be taken, as when it has yet to hear of a change to [[only]]"
	}
	return ""
}

// Word is how a host stood when it wrote its last letter that arrived whole.
type Word struct {
	Time time.Time `cbor:"time"`
	// Offer is zero if it had never synced.
	Offer   wire.Offer   `cbor:"offer"`
	Waiting []wire.Wait  `cbor:"waiting,omitempty"`
	Offered snapshots.ID `cbor:"offered"`
	// Digest is the number of the digest that came with it.
	Digest uint64 `cbor:"digest"`
	// Latest is set if the mailbox could be read, and has no sign of a later letter. Only then does it speak for its host.
	Latest bool `cbor:"-"`
}

func (m *Mailbox) inbox() inbox {
	in, _ := state.Load[inbox](m.State.Path(state.Inbox))
	if tag := m.ownTag(); in.From == nil || in.For != tag {
		return inbox{From: map[transport.HostID]heard{}, For: tag}
	}
	return in
}

// Words has those of the members that have written.
func (m *Mailbox) Words() map[transport.HostID]Word {
	if !m.IsSet() {
		return nil
	}
	hosts, words := m.State.Member.Others(), map[transport.HostID]Word{}
	if len(hosts) == 0 {
		return nil
	}
	in, readable := m.inbox(), m.problemOf(state.MailboxReading) == ""
	for _, host := range hosts {
		from := in.From[host.ID]
		if from.Taken == 0 {
			continue
		}
		word := from.Word
		word.Latest = readable && from.problem() == ""
		if from.isTaken() {
			word.Time = from.Last.Time
		}
		words[host.ID] = word
	}
	return words
}

// IsEditedSince reports whether a host is known to have other files than its letter offered, as after an undo.
func (m *Mailbox) IsEditedSince(host transport.HostID) bool {
	return m.Digests.Last(host).Tree != m.inbox().From[host].Word.Offered
}

// HasSyncedSince reports whether a host is known to have got past an offer. Hosts in reach write no letters.
func (m *Mailbox) HasSyncedSince(host transport.HostID, offer wire.Offer) bool {
	digest := m.Digests.WithLanding(host, m.Digests.Last(host).Digest)
	return m.round(digest.Round).Number > m.round(offer.Position.Head).Number
}

// Collect takes in the roster, policy, records, digests, objects and verdicts that the other hosts have left.
func (m *Mailbox) Collect(ctx context.Context) {
	m.visit(ctx, state.MailboxReading, true, func(ctx context.Context, v *visit) error {
		damaged, err := v.openLetters(ctx)
		for _, host := range v.State.Member.Others() {
			from := v.in.From[host.ID]
			from.Stuck = string(damaged[v.State.Member.Roster().Tag(host.ID)])
			_, there := v.files[from.File]
			from.Gone = from.File != "" && !there
			if from.Last.Edition > from.Taken {
				if failed := v.take(ctx, host.ID, &from); failed != nil {
					err = errors.Join(err, fmt.Errorf("the letter from %s: %w", host.Name, failed))
				}
			}
			v.in.From[host.ID] = from
			// Each time, as a gate that was running when they came has put its own in their place.
			if replies := from.Last.News.Replies; len(replies) > 0 {
				err = errors.Join(err, v.Asked.Note(ctx, host.ID, replies...))
			}
		}
		v.in.Requests = v.requests()
		return errors.Join(err, state.Save(v.State.Path(state.Inbox), v.in))
	})
}

// HashInbox changes when any process has collected something new.
func (m *Mailbox) HashInbox() snapshots.ID { return wire.Hash(m.inbox()) }

// openLetters keeps the latest letter of each host. It gives, by writer, one that is damaged.
func (v *visit) openLetters(ctx context.Context) (damaged map[string]carrier.Name, err error) {
	damaged = map[string]carrier.Name{}
	var read []carrier.Name
	for _, name := range slices.Sorted(maps.Keys(v.files)) {
		to, writer, kind := name.Parts()
		if to != v.in.For || kind != letterKind {
			continue
		}
		var failed error
		if !slices.Contains(v.in.Read, name) {
			failed = v.openLetter(ctx, name)
		}
		switch {
		case failed == nil:
			read = append(read, name)
		case isLate(failed):
			damaged[writer] = name
		default:
			err = errors.Join(err, failed)
		}
	}
	v.in.Read = read
	return damaged, err
}

// isLate reports a file that the carrier may yet deliver.
func isLate(err error) bool {
	return errors.Is(err, carrier.ErrDamaged) || errors.Is(err, fs.ErrNotExist)
}

func (v *visit) openLetter(ctx context.Context, name carrier.Name) error {
	sealed, err := v.box.Read(ctx, name)
	if err != nil {
		return err
	}
	host, message, err := v.State.Member.Unseal(ctx, sealed)
	if errors.Is(err, transport.ErrStray) {
		return nil
	}
	if err != nil {
		return err
	}
	var letter wire.Letter
	unread := wire.Decode(message, &letter)
	if err := cmp.Or(wire.Readable("a letter", letter.Format), unread); err != nil {
		return err
	}
	from := v.in.From[host]
	if cmp.Or(cmp.Compare(letter.Edition, from.Last.Edition), cmp.Compare(letter.Number, from.Last.Number)) <= 0 {
		return nil
	}
	if err := v.State.Policy.Adopt(ctx, letter.News.Policy); err != nil {
		return err
	}
	for _, guards := range letter.News.Passed {
		err = errors.Join(err, v.Judge.Guards().Pass(ctx, guards))
	}
	if err == nil {
		from.Last, from.File = letter, name
		v.in.From[host] = from
	}
	return err
}

// scope gives what this host may hold, and the id that its letters carry for that.
func (m *Mailbox) scope() (state.Scope, snapshots.ID, error) {
	_, rules, err := m.State.Policy.InForce()
	if err != nil {
		return state.Scope{}, snapshots.ID{}, err
	}
	return m.State.Policy.Scope(rules), wire.Hash([]any{rules.OnlyKey(), rules.HostKeys()}), nil
}

// take stores what a letter brings, once all of that is there.
func (v *visit) take(ctx context.Context, host transport.HostID, from *heard) error {
	letter := from.Last
	// What was packed under other [[only]] tables may not be this host's to hold. Its writer packs again on hearing of them.
	if _, scope, err := v.scope(); err != nil || scope != letter.News.Scope {
		return err
	}
	parcels := slices.DeleteFunc(slices.Clone(letter.Parcels), func(parcel wire.Parcel) bool { return parcel.Edition <= from.Taken })
	if at := slices.IndexFunc(parcels, v.isMissing); at >= 0 {
		from.Stuck = parcels[at].Name
		return nil
	}
	for _, parcel := range parcels {
		err := v.unpack(ctx, carrier.Name(parcel.Name))
		if isLate(err) {
			from.Stuck = parcel.Name
			return nil
		}
		if err != nil {
			return err
		}
	}
	if err := wire.Readable("its offer", letter.News.Offer.Format); err != nil {
		return err
	}
	if _, err := v.Records.Accept(letter.News.NewRecords); err != nil {
		return err
	}
	number, err := v.Digests.Take(ctx, host, letter.News.Digest)
	if err != nil {
		return err
	}
	v.keepOffer(host, letter.News.Offer)
	from.Taken = letter.Edition
	from.Word = Word{Time: letter.Time, Offer: letter.News.Offer, Offered: letter.News.Offered, Waiting: letter.News.Waiting, Digest: number}
	from.Last.News.Digest = transport.Signed{} // Only the book of digests is held to later [[only]] tables.
	return nil
}

func (v *visit) isMissing(parcel wire.Parcel) bool {
	size, there := v.files[carrier.Name(parcel.Name)]
	return !there || size != parcel.Size
}

// unpack trusts a parcel as far as its letter, which has signed for its hash.
func (v *visit) unpack(ctx context.Context, name carrier.Name) error {
	sealed, err := v.box.Read(ctx, name)
	if err != nil {
		return err
	}
	data, err := v.State.Member.Decrypt(sealed)
	if err != nil {
		return err
	}
	var objects []store.Object
	if err := wire.Decode(data, &objects); err != nil {
		return err
	}
	return v.State.Objects.Import(objects)
}

// keepOffer lets conflicts show the host's side, and keeps a prune from its objects.
func (m *Mailbox) keepOffer(host transport.HostID, offer wire.Offer) {
	path := m.State.Path(state.Offers, string(host))
	held, _ := state.Load[wire.Offer](path) // One that is lost is replaced.
	if !offer.Tree.IsZero() && m.round(offer.Position.Head).Number >= m.round(held.Position.Head).Number {
		state.SaveCache(path, offer)
	}
}

// round is zero if it is not at hand.
func (m *Mailbox) round(id snapshots.ID) reconcile.Round {
	data, _ := m.State.Objects.Get(id)
	round, _ := reconcile.DecodeRound(data)
	return round
}

// ack says how far this host has got with another's letters.
func (m *Mailbox) ack(from heard) (wire.Ack, error) {
	ack := wire.Ack{Taken: from.Taken, Stuck: from.Stuck}
	scope, id, err := m.scope()
	news, objects := from.Last.News, m.State.Objects
	if err != nil || !from.isTaken() || id != news.Scope {
		return ack, err
	}
	wanted := scope.Wanted()
	wanted.Past = true
	head := news.Offer.Position.Head
	if !head.IsZero() && !objects.Has(head) {
		ack.Need = append(ack.Need, head)
	}
	for _, tree := range []snapshots.ID{m.round(head).Tree, news.Offer.Tree, news.Tree} {
		if !tree.IsZero() {
			ack.Need = append(ack.Need, objects.Lacks(tree, wanted)...)
		}
	}
	ack.Need = append(ack.Need, objects.Lacks(news.Components, store.Wanted{})...)
	for _, proposal := range news.Proposals {
		ack.Need = append(ack.Need, m.Judge.Lacking(scope.Rules, proposal.Change, proposal.Base)...)
	}
	ack.Need = append(ack.Need, m.Records.Lacking(news.NewRecords)...)
	ack.Need = ack.Need[:min(len(ack.Need), mostNeeded)]
	return ack, nil
}
