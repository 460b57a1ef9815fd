package transport

import (
	"context"
	"net"

	"hsync/transport/internal/lan"
)

// news is what members tell each other to catch up.
type news struct {
	Roster []Signed            `cbor:"roster"`
	Gossip gossipKey           `cbor:"gossip"`
	Addrs  map[HostID][]string `cbor:"addrs"`
}

// CatchUp exchanges the roster, the gossip key and known addresses with a host, both ways.
func (f *Fleet) CatchUp(ctx context.Context, with HostID) error {
	var theirs news
	if err := f.call(ctx, with, methodCatchUp, f.newsFor(with), &theirs); err != nil {
		return err
	}
	return f.absorb(ctx, with, theirs)
}

// newsFor is empty unless the state that it tells of has the host as a member. A removal can land at any moment, and
// brings a gossip key that its subject must not get.
func (f *Fleet) newsFor(member HostID) news {
	s := f.current()
	if !s.Roster.has(member) {
		return news{}
	}
	b, _ := f.book.load()
	addrs := map[HostID][]string{f.id: lan.Reachable(s.Listen)}
	for _, h := range s.Roster.hosts {
		if known := b[h.ID].Addrs; len(known) > 0 {
			addrs[h.ID] = known[:1]
		}
	}
	return news{Roster: s.Roster.signed(), Gossip: s.Gossip, Addrs: addrs}
}

// absorb merges a host's news, provided that the two rosters together make it a member.
func (f *Fleet) absorb(ctx context.Context, from HostID, theirs news) error {
	merge := func(s *state) error {
		r, err := s.Roster.union(theirs.Roster)
		if err != nil && s.Roster.has(from) {
			return err
		}
		if !r.has(from) {
			return ErrNotInRoster
		}
		s.adopt(r, theirs.Gossip)
		return nil
	}
	// A trial on a copy keeps strangers, and news that is none, away from the lock.
	trial := f.current()
	before := trial.summary()
	err := merge(trial)
	if err == nil && trial.summary() != before {
		err = f.update(ctx, merge)
	}
	if err == nil {
		f.learn(ctx, theirs.Addrs)
	}
	return err
}

// withObserved adds the IP that a host called from, with the port that it claims, to the addresses it gave.
func withObserved(claimed []string, remote string) []string {
	if len(claimed) == 0 {
		return nil
	}
	ip, _, _ := net.SplitHostPort(remote)
	_, port, _ := net.SplitHostPort(claimed[0])
	return append([]string{net.JoinHostPort(ip, port)}, claimed...)
}
