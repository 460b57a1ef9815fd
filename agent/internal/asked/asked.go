// Package asked keeps the gates that stay asked until hosts that were away have answered. It decides nothing: the next
// gate of the same change puts the same question, and checks each kept verdict as it would a fresh one.
package asked

import (
	"context"
	"errors"
	"slices"
	"time"

	"hsync/agent/internal/judge"
	"hsync/agent/internal/state"
	"hsync/agent/internal/wire"
	"hsync/transport"
)

const (
	// life is how long a gate stays asked after it was last run.
	life = 14 * 24 * time.Hour
	// Most is how many stay asked at once. The oldest gives way.
	Most = 16
)

// Gate is a proposal, and what the other hosts have said of it so far.
type Gate struct {
	Proposal wire.Proposal                   `cbor:"proposal"`
	Source   string                          `cbor:"source"`
	Time     time.Time                       `cbor:"time"`
	Replies  map[transport.HostID]wire.Reply `cbor:"replies"`
	// Passed is set once it has let the change through. No host is asked after that.
	Passed bool `cbor:"passed,omitempty"`
}

// Stands reports whether a reply is a verdict that has not lapsed.
func Stands(reply wire.Reply) bool {
	return reply.Answer.Verdict != nil && time.Since(reply.Time).Abs() <= judge.ReceiptLife
}

// Awaits reports whether a host has yet to give a verdict, or to give it again.
func (g Gate) Awaits(host transport.HostID) bool { return !g.Passed && !Stands(g.Replies[host]) }

func (g Gate) isOver() bool {
	return time.Since(g.Time) > life || g.Passed && time.Since(g.Time) > judge.ReceiptLife
}

// isFor reports whether a proposal differs from the gate's only in when it was made.
func (g Gate) isFor(proposal wire.Proposal) bool {
	proposal.Nonce = g.Proposal.Nonce
	return wire.Hash(proposal) == wire.Hash(g.Proposal)
}

func (g Gate) replaces(other Gate) bool {
	return g.Source == other.Source || g.Proposal.Subject() == other.Proposal.Subject()
}

// Book holds the gates.
type Book struct{ State *state.State }

// All lists those that can still pass, oldest first. One that is lost is asked again by the next gate.
func (b Book) All() []Gate {
	gates, _ := state.Load[[]Gate](b.State.Path(state.AskedGates))
	if len(gates) == 0 {
		return nil
	}
	accepted, _, _ := b.State.Policy.InForce() // No question names a policy that is lost.
	roster := b.State.Member.Roster().ID()
	return slices.DeleteFunc(gates, func(g Gate) bool {
		return g.isOver() || g.Proposal.Policy != accepted.ID() || g.Proposal.Roster != roster
	})
}

// Find gives the gate that has asked the same.
func (b Book) Find(proposal wire.Proposal) (Gate, bool) {
	for _, gate := range b.All() {
		if gate.isFor(proposal) {
			return gate, true
		}
	}
	return Gate{}, false
}

// HasChange reports whether a gate has asked about a proposal's change, with any flags.
func (b Book) HasChange(proposal wire.Proposal) bool {
	return slices.ContainsFunc(b.All(), func(g Gate) bool { return g.Proposal.Subject() == proposal.Subject() })
}

// Put adds a gate, in the place of any other of its change or its source.
func (b Book) Put(ctx context.Context, gate Gate) error {
	return b.update(ctx, func(gates []Gate) []Gate {
		gates = append(slices.DeleteFunc(gates, gate.replaces), gate)
		return gates[max(len(gates)-Most, 0):]
	})
}

// Drop ends the gates that Put would replace.
func (b Book) Drop(ctx context.Context, gate Gate) error {
	return b.update(ctx, func(gates []Gate) []Gate { return slices.DeleteFunc(gates, gate.replaces) })
}

// Note keeps a host's replies, unless it has given later ones. It also clears away the gates that are over.
func (b Book) Note(ctx context.Context, host transport.HostID, replies ...wire.Reply) error {
	return b.update(ctx, func(gates []Gate) []Gate {
		for _, gate := range gates {
			for _, reply := range replies {
				held := gate.Replies[host]
				if reply.Question == gate.Proposal.Question() && gate.Replies != nil && (!Stands(held) || reply.Time.After(held.Time)) {
					gate.Replies[host] = reply
				}
			}
		}
		return gates
	})
}

func (b Book) update(ctx context.Context, change func([]Gate) []Gate) error {
	unlock, err := b.State.Lock(ctx, state.AskedLock)
	if err != nil {
		return err
	}
	defer unlock()
	return state.Save(b.State.Path(state.AskedGates), change(b.All()))
}

// ReplyOf is what became of asking a host just now.
func ReplyOf(question wire.Question, answer wire.Answer, err error) wire.Reply {
	reply := wire.Reply{Question: question, Time: time.Now(), Answer: answer}
	if err = errors.Join(err, answer.Refusals.Err()); err != nil {
		reply.Answer, reply.Problem = wire.Answer{}, err.Error()
	}
	return reply
}
