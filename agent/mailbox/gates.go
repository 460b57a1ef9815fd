package mailbox

import (
	"context"
	"slices"
	"time"

	"hsync/agent/internal/asked"
	"hsync/agent/internal/judge"
	"hsync/agent/internal/state"
	"hsync/agent/internal/wire"
	"hsync/checks/live/sandbox"
	"hsync/snapshots"
	"hsync/transport"
)

// retryAfter is how long a host that could not judge leaves it at that.
const retryAfter = 10 * time.Minute

// gatesFor gives the proposals that wait for a host, and the guards that gates have let through for it.
func (m *Mailbox) gatesFor(host transport.HostID) (proposals []wire.Proposal, passed []snapshots.ID) {
	for _, gate := range m.Asked.All() {
		if gate.Awaits(host) {
			proposals = append(proposals, gate.Proposal)
		}
		if signed := gate.Replies[host].Answer.Verdict; gate.Passed && signed != nil {
			verdict, err := judge.Admit(m.State.Member.Roster(), host, *signed, gate.Proposal.Question())
			if err == nil && !verdict.Guards.IsZero() {
				passed = append(passed, verdict.Guards)
			}
		}
	}
	return proposals, passed
}

// repliesTo gives this host's answers to what another still asks. One that is lost is judged again.
func (m *Mailbox) repliesTo(host transport.HostID, from heard) []wire.Reply {
	replies, _ := state.Load[[]wire.Reply](m.State.Path(state.MailboxReplies, string(host)))
	return slices.DeleteFunc(replies, func(reply wire.Reply) bool {
		return !slices.ContainsFunc(from.Last.News.Proposals, func(p wire.Proposal) bool { return p.Question() == reply.Question })
	})
}

// Answer judges the proposals in the letters that were collected, as this host would over the network. The next Post
// takes the verdicts back. It counts those that it has given.
func (m *Mailbox) Answer(ctx context.Context) (given int) {
	if !m.IsSet() || sandbox.Inside() || m.State.Member.Require() != nil {
		return 0
	}
	in := m.inbox()
	for _, host := range m.State.Member.Others() {
		from := in.From[host.ID]
		replies := m.repliesTo(host.ID, from)
		proposals := from.Last.News.Proposals
		for _, proposal := range proposals[:min(len(proposals), asked.Most)] {
			isTo := func(reply wire.Reply) bool { return reply.Question == proposal.Question() }
			if at := slices.IndexFunc(replies, isTo); !from.isTaken() || at >= 0 && isRecent(replies[at]) {
				continue
			}
			reply, answered := m.judge(ctx, host.ID, from.Last.News, proposal)
			if answered {
				replies = append(slices.DeleteFunc(replies, isTo), reply)
				given++
			}
		}
		state.SaveCache(m.State.Path(state.MailboxReplies, string(host.ID)), replies)
	}
	return given
}

func isRecent(reply wire.Reply) bool {
	return asked.Stands(reply) || time.Since(reply.Time).Abs() < retryAfter
}

// judge reports false where this host's own letter tells the asker what is amiss: a later policy, or objects that it needs.
func (m *Mailbox) judge(ctx context.Context, from transport.HostID, news wire.News, proposal wire.Proposal) (_ wire.Reply, answered bool) {
	if proposal.Change == nil || proposal.Change.Moves != nil {
		return wire.Reply{}, false
	}
	answer, err := m.Judge.Answer(ctx, from, wire.JudgeRequest{Format: wire.Format, Proposal: proposal, OS: news.OS})
	reply := asked.ReplyOf(proposal.Question(), answer, err)
	if err != nil {
		reply.Problem = textOf(err)
	}
	return reply, ctx.Err() == nil && (reply.Answer.Verdict != nil || reply.Problem != "")
}

// AskDirectly puts the gates that wait for a host to its agent, now that it is in reach.
func (m *Mailbox) AskDirectly(ctx context.Context, host transport.HostID) error {
	if !m.IsSet() {
		return nil
	}
	for _, gate := range m.Asked.All() {
		if !gate.Awaits(host) || isRecent(gate.Replies[host]) {
			continue
		}
		answer, err := m.Judge.AskOne(ctx, host, gate.Proposal)
		if transport.NotReached(err) || ctx.Err() != nil {
			return err
		}
		if err := m.Asked.Note(ctx, host, asked.ReplyOf(gate.Proposal.Question(), answer, err)); err != nil {
			return err
		}
	}
	return nil
}
