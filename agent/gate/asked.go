package gate

import (
	"context"
	"slices"
	"strings"
	"time"

	"hsync/agent/internal/asked"
	"hsync/agent/internal/judge"
	"hsync/agent/internal/peer"
	"hsync/agent/internal/wire"
	"hsync/agent/mailbox"
	"hsync/internal/wake"
	"hsync/snapshots"
	"hsync/transport"
)

// waitPause is how often --wait calls the hosts that are away.
const waitPause = 2 * time.Second

// usesMailbox is false where a later answer would be to another question: work in progress, and a host's own harness.
func (g *run) usesMailbox() bool { return !g.options.advisory && !g.options.AsIs && g.Mailbox.IsSet() }

func (g *run) earlier(proposal wire.Proposal) (nonce string, replies map[transport.HostID]wire.Reply) {
	gate, _ := g.Mailbox.Asked.Find(proposal)
	return gate.Proposal.Nonce, gate.Replies
}

// keepAsked leaves the question open for the hosts that are away, with the verdicts of the rest. A refusal ends it, so
// that a host which has been mended is asked afresh, and so does an override.
func (g *run) keepAsked(ctx context.Context, report *Report) (err error) {
	if !g.usesMailbox() {
		return nil
	}
	_, wasAsked := g.Mailbox.Asked.Find(g.poll.Proposal)
	decided := report.Outcome == Red || g.options.Override != "" && !report.Outcome.Passes()
	switch {
	case g.isRefusedOnlyHere(*report) && g.Mailbox.Asked.HasChange(g.poll.Proposal):
		// This host is asked afresh anyway, and a forgotten flag must not cost a verdict that took a day to come.
	case !decided && (wasAsked || len(report.awaited()) > 0):
		err = g.Mailbox.Asked.Put(ctx, g.asAsked(*report))
		for i, verdict := range report.Verdicts {
			report.Verdicts[i].Asked = verdict.away && !report.Outcome.Passes()
		}
	default:
		err = g.Mailbox.Asked.Drop(ctx, g.asAsked(*report))
	}
	if err != nil {
		return err
	}
	g.Progress("Writing to the mailbox")
	defer g.Progress("")
	g.Mailbox.Post(ctx, mailbox.PostOptions{InReach: func(id transport.HostID) bool {
		return slices.ContainsFunc(g.poll.Replies, func(r judge.Reply) bool { return r.Host.ID == id && r.Err == nil && !r.Earlier })
	}})
	report.MailboxProblem = g.Mailbox.Problem()
	return nil
}

func (g *run) isRefusedOnlyHere(report Report) bool {
	return report.Outcome == Red && g.options.Override == "" && !slices.ContainsFunc(report.Verdicts, func(v Verdict) bool {
		return v.Status == string(Red) && v.Host != g.State.Member.Name()
	})
}

func (g *run) asAsked(report Report) asked.Gate {
	gate := asked.Gate{
		Proposal: g.poll.Proposal, Source: report.Source, Time: time.Now(), Passed: report.Outcome.Passes(),
		Replies: map[transport.HostID]wire.Reply{},
	}
	for _, reply := range g.poll.Replies {
		if reply.Host.ID != g.State.Member.Self().ID && (reply.Err == nil || reply.Earlier) {
			gate.Replies[reply.Host.ID] = reply.Given
		}
	}
	return gate
}

// awaited names the hosts whose absence alone keeps the gate from an outcome.
func (r Report) awaited() (hosts []string) {
	for _, verdict := range r.Verdicts {
		if r.Outcome == NoVerdict && verdict.away && !verdict.Optional {
			hosts = append(hosts, verdict.Host)
		}
	}
	return hosts
}

// await returns once one of some hosts has written or can be called.
func (g *run) await(ctx context.Context, hosts []string) error {
	defer g.Progress("")
	waiting := "Waiting until " + strings.Join(hosts, " or ") + " wakes"
	if problem := g.Mailbox.Problem(); problem != "" {
		waiting += ". The mailbox cannot be used: " + problem
	}
	g.Progress(waiting)
	replies := func() snapshots.ID {
		gate, _ := g.Mailbox.Asked.Find(g.poll.Proposal)
		return wire.Hash([]any{gate.Proposal.Nonce, gate.Replies})
	}
	before, collected, inbox := replies(), time.Now(), g.Mailbox.HashInbox()
	for wake.Sleep(ctx, waitPause) {
		if time.Since(collected) >= g.Mailbox.PollEvery() && g.usesMailbox() {
			g.Mailbox.Collect(ctx)
			collected = time.Now()
		}
		if now := g.Mailbox.HashInbox(); now != inbox {
			g.Mailbox.Post(ctx, mailbox.PostOptions{}) // A host may have asked for objects.
			inbox = now
		}
		if replies() != before {
			return nil
		}
		answers := peer.Each(ctx, peer.SurveyTimeout, hosts, func(ctx context.Context, name string) bool {
			host, _ := g.State.Member.Roster().Find(name)
			return !transport.NotReached(g.Judge.Peers.Agent(host.ID).CatchUp(ctx))
		})
		if slices.Contains(answers, true) {
			break
		}
	}
	return ctx.Err()
}
