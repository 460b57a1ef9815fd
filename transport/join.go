package transport

import (
	"bytes"
	"cmp"
	"context"
	"crypto/hmac"
	"errors"
	"fmt"
	"time"

	"hsync/transport/internal/lan"
)

const (
	pairTimeout = 15 * time.Second
	// searchTime is how long Join looks for the inviter by mDNS.
	searchTime = 6 * time.Second
)

var errWrongCode = errors.New("the invite code was not accepted: check it, and that the address is the inviting host's")

// refusal is the final word of a host that has proved it made the invite.
type refusal struct{ error }

// joiner is the new host's side of pairing.
type joiner struct {
	state   state
	secret  []byte
	request pairRequest
	// replaces is the key that the folder holds, if any.
	replaces []byte
}

// welcome is what a successful pairing yields.
type welcome struct {
	inviter HostID
	addr    string
	news    news
}

// Join enters the fleet of the host that made the invite code, at addr or, if that is empty, wherever mDNS
// finds it. A host in a fleet of one keeps its key, and any host its name and address unless o gives others. A folder
// that was copied from another machine starts afresh. A failed join leaves dir as it was.
func Join(ctx context.Context, dir string, o Options, code, addr string) (*Fleet, error) {
	secret, err := secretOf(code)
	if err != nil {
		return nil, err
	}
	if o.NewKey {
		unlock, err := lockOutAgent(dir)
		if err != nil {
			return nil, err
		}
		defer unlock()
	}
	j, err := newJoiner(dir, o)
	if err != nil {
		return nil, err
	}
	j.secret, j.request.Chosen, j.request.Addrs = secret, o.Name != "", lan.Reachable(j.state.Listen)
	w, err := j.find(ctx, addr)
	if err != nil {
		return nil, err
	}
	// The inviter counts this host in from now on, so finish even if ctx has just ended.
	ctx = context.WithoutCancel(ctx)
	if err := j.save(ctx, dir, w); err != nil {
		return nil, fmt.Errorf("%w; run `hsync host remove %s` on the inviting host before trying again", err, idOf(publicOf(j.state.key())))
	}
	f, err := Open(dir)
	if err != nil {
		return nil, err
	}
	w.news.Addrs[w.inviter] = append([]string{w.addr}, w.news.Addrs[w.inviter]...)
	f.book.learn(ctx, f.Roster(), w.news.Addrs)
	f.book.saw(w.inviter)
	f.book.saveSeen()
	return f, nil
}

// lockOutAgent keeps one from running while the key is replaced.
func lockOutAgent(dir string) (unlock func(), err error) {
	if unlock, err = lockAgent(dir); err != nil {
		return nil, fmt.Errorf("%w: stop it first, with `hsync service remove` if it is the service", err)
	}
	return unlock, nil
}

func newJoiner(dir string, o Options) (j joiner, err error) {
	f, err := Open(dir)
	switch {
	case err == nil:
		j.state = *f.current()
		j.replaces = j.state.Seed
	case o.NewKey && errors.Is(err, ErrDamaged):
	case !errors.Is(err, ErrNoFleet):
		return j, err
	}
	if f == nil || j.state.copied() {
		j.request.Name = cmp.Or(o.Name, machineName())
		j.state, err = newState(o)
		return j, err
	}
	j.request.Name = cmp.Or(o.Name, f.Self().Name)
	if o.NewKey {
		j.state, err = newState(Options{Name: j.request.Name, Listen: cmp.Or(o.Listen, j.state.Listen)})
		return j, err
	}
	if n := len(j.state.Roster.hosts); n > 1 {
		return j, fmt.Errorf("this host is already in a fleet of %d: to leave it, stop the agent and join with --new-key", n)
	}
	if o.Listen != "" {
		j.state.Listen, err = lan.ListenAddr(o.Listen)
	}
	return j, cmp.Or(err, checkName(j.request.Name))
}

// find also searches when addr leads nowhere: an inviter on a VPN may have printed the wrong one of its addresses.
func (j joiner) find(ctx context.Context, addr string) (welcome, error) {
	if addr == "" {
		return j.search(ctx)
	}
	w, err := j.pair(ctx, lan.WithPort(addr))
	if errors.Is(err, ErrTimeout) || errors.Is(err, ErrUnreachable) {
		if found, err := j.search(ctx); err == nil || errors.As(err, &refusal{}) {
			return found, err
		}
	}
	return w, err
}

// search offers the proof to every agent on the local network. It is of no use to any but the inviter.
func (j joiner) search(ctx context.Context) (welcome, error) {
	if lan.IsLoopback(j.state.Listen) {
		return welcome{}, errors.New("a host that listens on loopback does not search the network: give the inviter's address with --addr")
	}
	self := idOf(publicOf(j.state.key()))
	failure := errors.New("found no hsync agent on this network: start it on the inviting host, or give that host's address with --addr")
	tried := map[string]bool{}
	for end := time.Now().Add(searchTime); time.Now().Before(end) && ctx.Err() == nil; {
		for _, agent := range lan.Query(ctx, j.state.Listen) {
			if HostID(agent.ID) == self || tried[agent.Addr] {
				continue
			}
			tried[agent.Addr] = true
			w, err := j.pair(ctx, agent.Addr)
			if err == nil || errors.As(err, &refusal{}) {
				return w, err
			}
			if !errors.Is(failure, errWrongCode) {
				failure = err
			}
		}
	}
	return welcome{}, failure
}

func (j joiner) pair(ctx context.Context, addr string) (welcome, error) {
	dialCtx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	conn, err := dialTLS(dialCtx, addr, tlsConfig(j.state.key()))
	if err != nil {
		return welcome{}, err
	}
	defer conn.Close()
	ctx, cancel = context.WithTimeout(ctx, pairTimeout)
	defer cancel()

	session := conn.ConnectionState()
	j.request.Proof = proof(j.secret, roleJoiner, &session)
	var reply pairReply
	switch err := exchange(ctx, conn, methodPair, j.request, &reply); {
	case err != nil:
		return welcome{}, fmt.Errorf("pair with %s: %w", addr, explain(ctx, err))
	case !hmac.Equal(reply.Proof, proof(j.secret, roleInviter, &session)):
		return welcome{}, errWrongCode
	case reply.News == nil || reply.News.Addrs == nil:
		return welcome{}, refusal{errors.New(printable(reply.Refusal))}
	}
	return welcome{idOf(peerKey(&session)), addr, *reply.News}, nil
}

func (j joiner) save(ctx context.Context, dir string, w welcome) error {
	roster, err := Roster{}.union(w.news.Roster)
	if err != nil {
		return err
	}
	joined := state{Seed: j.state.Seed, Machine: j.state.Machine, Listen: j.state.Listen, Gossip: w.news.Gossip}
	joined.hear(roster, w.news.Ages, time.Now())
	joined.Roster = roster
	if !joined.whole() || !roster.has(w.inviter) || !roster.has(idOf(publicOf(joined.key()))) {
		return errors.New("the inviter sent a roster that lacks one of the two hosts")
	}
	if err := setAsideDamaged(dir); err != nil {
		return err
	}
	return stateFile(dir).update(ctx, func(s *state) error {
		if !bytes.Equal(s.Seed, j.replaces) || bytes.Equal(s.Seed, joined.Seed) && len(s.Roster.hosts) > 1 {
			return fmt.Errorf("another hsync changed the fleet in %s meanwhile", dir)
		}
		*s = joined
		return nil
	})
}
