// Package peer is how a host is asked: this one, another, or a test's. It also carries objects between stores.
package peer

import (
	"context"
	"sync"
	"time"

	"hsync/agent/internal/state"
	"hsync/agent/internal/wire"
	"hsync/snapshots"
	"hsync/snapshots/store"
	"hsync/transport"
)

// ChangesWait ends a wait for changes, so that the caller can tell a quiet agent from one that is suspended.
const ChangesWait = 10 * time.Second

// Peer is a host as one caller sees it. Each request and reply is complete in itself and each verdict is signed, so
// that a host could as well answer later, through files.
type Peer interface {
	// CatchUp leaves both hosts with the same roster.
	CatchUp(context.Context) error
	// Digest gives the host's signed digest, unless the caller has it.
	Digest(context.Context, wire.DigestRequest) (wire.DigestReply, error)
	// Changes waits up to ChangesWait for the agent's count of changes to differ from the one given, and returns it.
	Changes(context.Context, uint64) (uint64, error)
	// Objects gives as many of the objects as the caller may have, and as fit in one message.
	Objects(context.Context, wire.ObjectsRequest) ([]store.Object, error)
	// Policy takes the caller's policy and gives the later of the two.
	Policy(context.Context, wire.Policy) (wire.Policy, error)
	// Records takes one round of an exchange of records.
	Records(context.Context, wire.RecordsRequest) (wire.RecordsReply, error)
	// Usage gives the evidence of use that the caller lacks.
	Usage(context.Context, wire.UsageRequest) (wire.UsageReply, error)
	// Environment gives a host's own commands the hash of all that sways its agent's doctor.
	Environment(context.Context) (snapshots.ID, error)
	// Judge takes one round of a proposal.
	Judge(context.Context, wire.JudgeRequest) (wire.Answer, error)
	// Passed takes the Guards of the host's own verdict, once the gate has passed.
	Passed(context.Context, snapshots.ID) error
	// Offer gives what the host brings to a sync.
	Offer(context.Context, wire.OfferRequest) (wire.Offer, error)
	// Commit has the host make its move.
	Commit(context.Context, wire.CommitRequest) (wire.Landed, error)
	// LastCommit gives the commit that the host last took part in.
	LastCommit(context.Context) (wire.Commit, error)
	// Intent gives what the host's client has outside the tree, once it has done what the request asks.
	Intent(context.Context, wire.IntentRequest) (wire.Intent, error)
	// Places lists its folders of memory.
	Places(context.Context) ([]wire.Place, error)
	// Memory gives an offer for each named place that the host has. Their moves go by Commit.
	Memory(context.Context, map[string]wire.Place) (map[string]wire.MemoryOffer, error)
}

// FetchTimeout is how long an awake peer has to send the files that this host lacks.
const FetchTimeout = time.Minute

// NoTimeout is for a caller of Each that sets its own limits.
const NoTimeout = 0

// Each asks the hosts at once, for no longer than timeout, and gives the answers in their order.
func Each[Host, T any](ctx context.Context, timeout time.Duration, hosts []Host, ask func(context.Context, Host) T) []T {
	if timeout != NoTimeout {
		limited, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		ctx = limited
	}
	answers := make([]T, len(hosts))
	var asking sync.WaitGroup
	for i, host := range hosts {
		asking.Go(func() { answers[i] = ask(ctx, host) })
	}
	asking.Wait()
	return answers
}

// SurveyTimeout is how long a host has to answer before it counts as asleep.
const SurveyTimeout = 2500 * time.Millisecond

// OfferTimeout allows for a first scan of a large harness.
const OfferTimeout = 10 * time.Second

// Peers finds the hosts of the roster.
type Peers struct {
	State *state.State
	// Agent gives a host's agent, also this host's.
	Agent func(transport.HostID) Peer
	// Own is this host, answering in this process.
	Own Peer
}

// Of gives a host's agent, or Own for this host, which so needs no agent.
func (p *Peers) Of(host transport.HostID) Peer {
	if host == p.State.Member.Self().ID {
		return p.Own
	}
	return p.Agent(host)
}

// OwnAgent is this host's agent, which need not be running.
func (p *Peers) OwnAgent() Peer { return p.Agent(p.State.Member.Self().ID) }

// CatchUp leaves this host and another with the same roster and policy.
func (p *Peers) CatchUp(ctx context.Context, with transport.HostID) error {
	other := p.Agent(with)
	if err := other.CatchUp(ctx); err != nil {
		return err
	}
	mine, _, _ := p.State.Policy.InForce() // A policy that cannot be read here is best replaced.
	theirs, err := other.Policy(ctx, mine)
	if err != nil {
		return err
	}
	return p.State.Policy.Adopt(ctx, theirs)
}
