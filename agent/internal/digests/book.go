package digests

import (
	"context"
	"errors"
	"fmt"
	"time"

	"hsync/agent/internal/intent"
	"hsync/agent/internal/peer"
	"hsync/agent/internal/state"
	"hsync/agent/internal/wire"
	"hsync/agent/internal/workspace"
	"hsync/internal/codec"
	"hsync/internal/secret"
	"hsync/snapshots"
	"hsync/snapshots/store"
	"hsync/transport"
)

// ErrBlind is from a host that answers, but has nothing true to say.
var ErrBlind = errors.New("it cannot look at its harness")

// Book holds the last digest of each host, this one included.
type Book struct {
	Workspace *workspace.Workspace
	State     *state.State
	Peers     *peer.Peers
	Installs  *intent.Book
}

// Entry is a digest with the bytes that were signed. The zero Entry is that of a host never heard from.
type Entry struct {
	wire.Digest
	Signed transport.Signed
}

// Hash names the digest in gossip.
func (e Entry) Hash() snapshots.ID { return snapshots.Sum(e.Signed.Body) }

func (b Book) path(host transport.HostID) string { return b.State.Path(state.Digests, string(host)) }

// Last is the latest digest held for a host. One that is damaged counts as never heard, and is fetched again.
func (b Book) Last(host transport.HostID) Entry {
	signed, err := state.Load[transport.Signed](b.path(host))
	if err != nil || signed.Signer == "" {
		return Entry{}
	}
	if signed.Signer == b.State.Member.Self().ID { // This host signs for a digest that it has screened.
		host = signed.Signer
	}
	entry, _ := open(b.State.Member.Roster(), host, signed)
	return entry
}

func open(roster transport.Roster, host transport.HostID, signed transport.Signed) (Entry, error) {
	entry := Entry{Signed: signed}
	signer, err := roster.Open(wire.DigestPurpose, signed, &entry.Digest)
	if err == nil && signer.ID != host {
		err = fmt.Errorf("its digest is signed by %s", signer.Name)
	}
	if err = errors.Join(err, wire.Readable("its digest", entry.Format)); err != nil {
		return Entry{}, err
	}
	return entry, nil
}

// Publish numbers and signs this host's digest, unless it says what the last one did.
func (b Book) Publish(ctx context.Context, digest wire.Digest) (Entry, error) {
	self := b.State.Member.Self().ID
	last := b.Last(self)
	digest = secret.Scrub(b.Workspace.Redactor(), digest)
	if last.Substance() == digest.Substance() {
		return last, nil
	}
	// The clock keeps numbers rising when the state folder comes back from a backup.
	digest.Number = max(last.Number+1, uint64(time.Now().UnixMilli()))
	signed, err := b.State.Member.Sign(wire.DigestPurpose, digest)
	if err != nil {
		return Entry{}, err
	}
	return b.keep(ctx, self, Entry{Digest: digest, Signed: signed}, Entry{})
}

// keep files an entry unless a later one is already held, and returns the later. The one that the host has itself
// called outdated goes whatever its number, or a clock that was once ahead would pin it.
func (b Book) keep(ctx context.Context, host transport.HostID, entry, outdated Entry) (Entry, error) {
	unlock, err := b.State.Lock(ctx, state.DigestsLock)
	if err != nil {
		return Entry{}, err
	}
	defer unlock()
	if last := b.Last(host); last.Number >= entry.Number && last.Hash() != outdated.Hash() {
		return last, nil
	}
	return entry, state.Save(b.path(host), entry.Signed)
}

// Ask gets a host's digest from its agent, along with any later policy. On an error it still returns the last one held.
func (b Book) Ask(ctx context.Context, host transport.HostID, request wire.DigestRequest) (Entry, error) {
	last := b.Last(host)
	request.Have = last.Hash()
	reply, err := b.Peers.Agent(host).Digest(ctx, request)
	if err != nil {
		return last, err
	}
	if reply.ScanFailed {
		return last, fmt.Errorf("%w: %s", ErrBlind, reply.Why)
	}
	if err := b.State.Policy.Adopt(ctx, reply.Policy); err != nil || reply.Digest == nil {
		return last, err
	}
	signed, err := unpack(*reply.Digest, last)
	if err != nil {
		return last, err
	}
	entry, err := open(b.State.Member.Roster(), host, signed)
	if err == nil {
		entry, err = b.screened(host, entry)
	}
	if err != nil {
		return last, err
	}
	if host == b.State.Member.Self().ID {
		last = Entry{} // The agent files its own digest before it serves it.
	}
	return b.keep(ctx, host, entry, last)
}

// Take keeps a digest that may have been long on its way, unless a later one is held. It gives its number.
func (b Book) Take(ctx context.Context, host transport.HostID, signed transport.Signed) (number uint64, err error) {
	entry, err := open(b.State.Member.Roster(), host, signed)
	if err == nil {
		entry, err = b.screened(host, entry)
	}
	if err == nil {
		_, err = b.keep(ctx, host, entry, Entry{})
	}
	return entry.Number, err
}

// Fetch gets whatever the store lacks of a host's tree and components, so that they can be compared while it sleeps.
func (b Book) Fetch(ctx context.Context, host transport.HostID, digest wire.Digest) error {
	scope, err := b.scope()
	if err != nil {
		return err
	}
	wanted := scope.Wanted()
	wanted.Past = digest.Scope != scope.ID()
	if wanted.Past {
		if err := b.tellPolicy(ctx, host); err != nil {
			return err
		}
	}
	defer b.fetchBase(ctx, host, digest)
	return b.Peers.Pull(ctx, host, func() ([]snapshots.ID, error) {
		return append(b.State.Objects.Lacks(digest.Tree, wanted), b.State.Objects.Lacks(digest.Components, store.Wanted{})...), nil
	}, digest.Tree)
}

// largestDigest is as much as a message may hold.
const largestDigest = 32 << 20

// Pack is the entry as it is sent to a host that has base, which may be zero.
func (e Entry) Pack(base Entry) wire.PackedDigest {
	packed := wire.PackedDigest{Signed: e.Signed, Delta: len(base.Signed.Body) > 0}
	if packed.Delta {
		packed.Signed.Body = codec.CompressAgainst(base.Signed.Body, e.Signed.Body)
	} else {
		packed.Signed.Body = codec.Compress(nil, e.Signed.Body)
	}
	return packed
}

// unpack gives back the bytes that were signed.
func unpack(packed wire.PackedDigest, base Entry) (signed transport.Signed, err error) {
	decompressor := codec.Decompressor{Limit: largestDigest}
	if packed.Delta {
		decompressor.Base = base.Signed.Body
	}
	signed = packed.Signed
	if signed.Body, err = decompressor.Decompress(signed.Body); err != nil {
		return transport.Signed{}, fmt.Errorf("its digest is damaged: %w", err)
	}
	return signed, nil
}

func (b Book) scope() (state.Scope, error) {
	_, rules, err := b.State.Policy.InForce()
	if err != nil {
		return state.Scope{}, err
	}
	return b.State.Policy.Scope(rules), nil
}

// screened is a peer's digest as this host may keep it. One that was made under other [[only]] tables, or by a release
// that heeded none, may quote anything. Its results are cut to their outlines, and this host signs for the rest.
func (b Book) screened(host transport.HostID, entry Entry) (Entry, error) {
	scope, err := b.scope()
	peer, _ := b.State.Member.Roster().Find(string(host))
	if err != nil || entry.Scope == scope.ID() || len(entry.Results) == 0 || entry.Signed.Signer == b.State.Member.Self().ID {
		return entry, err
	}
	scope.Host, scope.OS = peer.Name, entry.Facts.OS
	entry.Results = workspace.NewScreen(scope, nil).Conceal(entry.Results)
	for i, result := range entry.Results {
		entry.Results[i] = workspace.Outline(result, peer.Name)
	}
	entry.Signed, err = b.State.Member.Sign(wire.DigestPurpose, entry.Digest)
	return entry, err
}

// Screen holds the digests that are here to the [[only]] tables now in force.
func (b Book) Screen(ctx context.Context) (err error) {
	for _, host := range b.State.Member.Roster().Hosts() {
		last := b.Last(host.ID)
		entry, failed := b.screened(host.ID, last)
		if failed == nil && entry.Hash() != last.Hash() {
			_, failed = b.keep(ctx, host.ID, entry, last)
		}
		err = errors.Join(err, failed)
	}
	return err
}

// tellPolicy has a host that is behind withdraw what it may no longer send, before any of that is asked for.
func (b Book) tellPolicy(ctx context.Context, host transport.HostID) error {
	accepted, _, err := b.State.Policy.InForce()
	if err != nil {
		return err
	}
	_, err = b.Peers.Agent(host).Policy(ctx, accepted)
	return err
}
