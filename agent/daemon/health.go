package daemon

import (
	"bytes"
	"context"
	"reflect"
	"time"

	"hsync/agent/fleet"
	"hsync/agent/internal/digests"
	"hsync/agent/internal/health"
	"hsync/agent/internal/state"
	"hsync/agent/internal/wire"
	"hsync/internal/wake"
	"hsync/snapshots"
	"hsync/transport"
)

// healthPause lets the digests of one sync all arrive, so that hosts are not compared halfway through it.
const healthPause = 500 * time.Millisecond

// healthKeeper keeps the note that hooks read. It works that out again only when something it follows from has changed.
type healthKeeper struct {
	*server
	peers map[transport.HostID]*knownPeer
	// last is how the fleet stood, and basis all that this followed from.
	last  health.Fleet
	basis snapshots.ID
}

// knownPeer spares the disk while a host has nothing new to say.
type knownPeer struct {
	digests.Entry
	// hash is the entry's, and whole is set once its files have arrived.
	hash             snapshots.ID
	reachable, whole bool
}

func (s *server) keepHealth(ctx context.Context) {
	note := health.Note(s.State.Path(state.HealthNote))
	release, err := note.Own(ctx)
	if err != nil {
		s.log.Warn("cannot tell hooks how the fleet is", "cause", err)
		return
	}
	defer release()
	k := healthKeeper{server: s, peers: map[transport.HostID]*knownPeer{}}
	tick := time.NewTicker(health.RenewEvery)
	defer tick.Stop()
	for written := (health.Fleet{}); ; {
		_, changed := s.events.subscribe()
		if now := k.survey(); !reflect.DeepEqual(now, written) {
			written = now
			if note.Write(now) != nil {
				written = health.Fleet{}
			}
		}
		if !renewUntil(ctx, changed, tick.C, note.Renew) || !wake.Sleep(ctx, healthPause) {
			return
		}
	}
}

// renewUntil reports false if ctx ends before the change.
func renewUntil(ctx context.Context, changed <-chan struct{}, ticks <-chan time.Time, renew func()) bool {
	for {
		select {
		case <-ctx.Done():
			return false
		case <-changed:
			return true
		case <-ticks:
			renew()
		}
	}
}

func (k *healthKeeper) survey() health.Fleet {
	own, _ := k.publisher.current()
	accepted, rules, err := k.State.Policy.InForce()
	if err != nil || own.Number == 0 {
		return health.Fleet{}
	}
	survey := fleet.Survey{State: k.State, Digests: k.Digests, Ledger: k.Ledger, Mailbox: k.Mailbox}
	basis := []any{accepted.ID(), survey.HashOwnWaits()}
	var all []fleet.Heard
	for _, host := range k.State.Member.Roster().Hosts() {
		heard, whole := k.hear(host)
		all = append(all, heard)
		basis = append(basis, host, heard.Digest.Number, heard.Err == nil, heard.Outdated, heard.Seen, whole)
	}
	if hash := wire.Hash(basis); hash != k.basis {
		k.last, k.basis = survey.Health(all, rules), hash
		k.worked.Raise()
	}
	return k.last
}

// hear gives what the agent knows of a host without asking it.
func (k *healthKeeper) hear(host transport.Host) (heard fleet.Heard, whole bool) {
	if host.ID == k.State.Member.Self().ID {
		own, blind := k.publisher.current()
		return fleet.Heard{Host: host, Self: true, Digest: own.Digest, Err: blind}, true
	}
	hint, reachable := k.node.Latest(host.ID)
	known := k.peers[host.ID]
	// A digest that has been announced may take a moment to arrive. One that comes by letter is not announced.
	if known == nil || !reachable && k.Mailbox.IsSet() || known.reachable != reachable || reachable && !bytes.Equal(known.hash[:], hint.Hash) {
		entry := k.Digests.Last(host.ID)
		known = &knownPeer{Entry: entry, hash: entry.Hash(), reachable: reachable}
		k.peers[host.ID] = known
	}
	known.whole = known.whole || k.Digests.IsWhole(known.Digest)
	heard = fleet.Heard{Host: host, Digest: known.Digest, Outdated: !bytes.Equal(known.hash[:], hint.Hash)}
	if !reachable {
		heard.Err, heard.Seen = fleet.ErrAway, k.State.Member.LastSeen(host.ID)
	}
	return heard, known.whole
}
