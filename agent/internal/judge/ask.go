package judge

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"hsync/agent/internal/peer"
	"hsync/agent/internal/syncing"
	"hsync/agent/internal/wire"
	"hsync/checks"
	"hsync/internal/wake"
	"hsync/snapshots/store"
	"hsync/transport"
)

const (
	// catchUps bounds how often a gate starts over because it learnt of a later roster or policy.
	catchUps = 3
	// An agent that is just starting refuses connections for a moment.
	redials, redialPause = 4, 150 * time.Millisecond
)

var errOutdated = errors.New("the roster or the policy kept changing during the gate")

// Motion is a proposal before it is tied to a roster, a policy and a nonce.
type Motion struct {
	Proposal wire.Proposal
	// Candidate and Base are what the proposal's changes were made from.
	Candidate, Base *Candidate
	// Away has the hosts that were just found absent, and why. They are not waited for again.
	Away map[transport.HostID]error
	// Earlier, if set, finds the nonce under which a proposal has stayed asked, and the replies to that. They stand in
	// for hosts that are not reached.
	Earlier func(wire.Proposal) (nonce string, replies map[transport.HostID]wire.Reply)
}

// Reply is what became of asking one host: its verdict, or why there is none.
type Reply struct {
	Host    transport.Host
	Signed  *transport.Signed
	Verdict wire.Verdict
	Err     error
	// Given is the reply in the form that is kept, and Earlier is set if that is where it came from.
	Given   wire.Reply
	Earlier bool
}

// Poll is every host's reply to one question.
type Poll struct {
	Question wire.Question
	// Proposal is zero in a poll that comes from a receipt.
	Proposal wire.Proposal
	Replies  []Reply
}

// Ask puts a motion to every host in the roster, alive or not, until ctx ends. prepare is called again when a peer
// turns out to hold a later policy, since the policy decides what a tree holds. waiting hears who is yet to answer.
func (j Judge) Ask(ctx context.Context, prepare func() (Motion, error), waiting func(hosts []string)) (Poll, error) {
	for attempt := 1; ; attempt++ {
		roster := j.State.Member.Roster()
		accepted, _, err := j.State.Policy.InForce()
		if err != nil {
			return Poll{}, err
		}
		motion, err := prepare()
		if err != nil {
			return Poll{}, err
		}
		motion.Proposal.Roster, motion.Proposal.Policy = roster.ID(), accepted.ID()
		var earlier map[transport.HostID]wire.Reply
		if motion.Earlier != nil {
			motion.Proposal.Nonce, earlier = motion.Earlier(motion.Proposal)
		}
		motion.Proposal.Nonce = cmp.Or(motion.Proposal.Nonce, rand.Text())
		poll := j.poll(ctx, roster, motion, earlier, waiting)
		if j.current(motion.Proposal) {
			return poll, nil
		}
		if attempt == catchUps || ctx.Err() != nil {
			for i := range poll.Replies {
				poll.Replies[i] = Reply{Host: poll.Replies[i].Host, Err: errOutdated}
			}
			return poll, nil
		}
	}
}

// current reports whether the proposal still names this host's roster and policy.
func (j Judge) current(proposal wire.Proposal) bool {
	accepted, _, _ := j.State.Policy.InForce()
	return accepted.ID() == proposal.Policy && j.State.Member.Roster().ID() == proposal.Roster
}

func (j Judge) poll(ctx context.Context, roster transport.Roster, motion Motion, earlier map[transport.HostID]wire.Reply, waiting func([]string)) Poll {
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	hosts := roster.Hosts()
	poll := Poll{Question: motion.Proposal.Question(), Proposal: motion.Proposal}
	var pending []string
	for _, host := range hosts {
		pending = append(pending, host.Name)
	}
	waiting(slices.Clone(pending))
	var mu sync.Mutex
	poll.Replies = peer.Each(ctx, peer.NoTimeout, hosts, func(ctx context.Context, host transport.Host) Reply {
		answer, err := j.ask(ctx, host.ID, motion)
		reply := Reply{Host: host, Err: err}
		if err == nil {
			reply = replyOf(roster, host, wire.Reply{Question: poll.Question, Answer: answer}, poll.Question)
		}
		if kept, found := earlier[host.ID]; found && transport.NotReached(err) {
			reply = reply.orEarlier(roster, kept, poll.Question)
		}
		if errors.Is(reply.Err, errOutdated) {
			abandon()
		}
		mu.Lock()
		defer mu.Unlock()
		pending = slices.DeleteFunc(pending, func(name string) bool { return name == host.Name })
		waiting(slices.Clone(pending))
		return reply
	})
	return poll
}

func replyOf(roster transport.Roster, host transport.Host, given wire.Reply, question wire.Question) Reply {
	reply := Reply{Host: host, Signed: given.Answer.Verdict, Given: given}
	reply.Verdict, reply.Err = Admit(roster, host.ID, *reply.Signed, question)
	reply.Given.Time = reply.Verdict.Time
	addDetails(reply.Verdict, given.Answer.Details)
	return reply
}

// orEarlier puts what a host has said before in the place of its silence. A verdict lasts as long as in a receipt.
func (r Reply) orEarlier(roster transport.Roster, kept wire.Reply, question wire.Question) Reply {
	if kept.Answer.Verdict == nil {
		return Reply{Host: r.Host, Err: errors.New(kept.Problem), Given: kept, Earlier: true}
	}
	earlier := replyOf(roster, r.Host, kept, question)
	if earlier.Err != nil || checkAge("its verdict", earlier.Verdict.Time, time.Now()) != nil {
		return r
	}
	earlier.Earlier = true
	return earlier
}

// AskOne puts a proposal that has stayed asked to one other host. Whoever counts the verdict checks it.
func (j Judge) AskOne(ctx context.Context, host transport.HostID, proposal wire.Proposal) (wire.Answer, error) {
	return j.ask(ctx, host, Motion{Proposal: proposal})
}

// ask gets one host's verdict, or the reason why there is none.
func (j Judge) ask(ctx context.Context, host transport.HostID, motion Motion) (wire.Answer, error) {
	if err := motion.Away[host]; err != nil {
		return wire.Answer{}, err
	}
	answer, err := j.propose(ctx, host, motion)
	if err == nil && answer.Disagrees && j.current(motion.Proposal) {
		if err := j.Peers.CatchUp(ctx, host); err != nil {
			return wire.Answer{}, err
		}
		answer, err = j.propose(ctx, host, motion)
	}
	switch {
	case err != nil:
		return wire.Answer{}, err
	case answer.Verdict != nil:
		return answer, nil
	case len(answer.Refusals) > 0:
		return wire.Answer{}, answer.Refusals
	case answer.Outdated:
		return wire.Answer{}, fmt.Errorf("its harness has %w", syncing.ErrOutdated)
	case !j.current(motion.Proposal):
		return wire.Answer{}, errOutdated
	case answer.Disagrees:
		return wire.Answer{}, errors.New("it holds another roster or policy, and catching up did not settle it")
	}
	return wire.Answer{}, errors.New("it answered with no verdict")
}

// propose sends a host the proposal, and the content that it needs.
func (j Judge) propose(ctx context.Context, host transport.HostID, motion Motion) (answer wire.Answer, err error) {
	err = j.Peers.Push(host, func(objects []store.Object) (_ peer.Need, err error) {
		if change := motion.Proposal.Change; objects == nil && change != nil && host != j.State.Member.Self().ID {
			objects = j.Peers.Ahead(change.Moves[host])
		}
		answer, err = j.call(ctx, host, motion, objects)
		return peer.Need{IDs: answer.Need, OS: answer.OS}, err
	}, motion.Proposal.TreesFor(host)...)
	return answer, err
}

func (j Judge) call(ctx context.Context, host transport.HostID, motion Motion, objects []store.Object) (wire.Answer, error) {
	if host == j.State.Member.Self().ID {
		return j.answerOwn(ctx, motion)
	}
	request := wire.JudgeRequest{Format: wire.Format, Proposal: motion.Proposal, Objects: objects, OS: j.State.System()}
	for attempt := 0; ; attempt++ {
		answer, err := j.Peers.Of(host).Judge(ctx, request)
		if !errors.Is(err, transport.ErrRefused) || attempt == redials || !wake.Sleep(ctx, redialPause) {
			return answer, err
		}
	}
}

// agentPatience is how long a command waits to hear that its agent is there, before it does the work itself.
const agentPatience = 250 * time.Millisecond

// answerOwn gives the proposer's verdict. A command leaves that to its agent, which has the checks cached, if the agent would
// judge the same files in the same way. It never needs one.
func (j Judge) answerOwn(ctx context.Context, motion Motion) (wire.Answer, error) {
	if !j.State.Serving && motion.Candidate.inStore() && motion.Base.inStore() && j.agentIsAlike(ctx) {
		request := wire.JudgeRequest{Format: wire.Format, Proposal: motion.Proposal, Own: motion.Candidate.Own}
		if answer, err := j.Peers.OwnAgent().Judge(ctx, request); err == nil && (answer.Verdict != nil || len(answer.Refusals) > 0) {
			return answer, nil
		}
	}
	return j.answer(ctx, motion.Proposal, motion.Candidate, motion.Base)
}

func (j Judge) agentIsAlike(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, agentPatience)
	defer cancel()
	environment, err := j.Peers.OwnAgent().Environment(ctx)
	return err == nil && environment == j.State.EnvironmentHash()
}

// inStore reports whether another process here can tell all that the candidate holds.
func (c *Candidate) inStore() bool {
	if c == nil || c.Own {
		return true
	}
	if c.Rules.Part.Place != nil { // Its tree leaves out the hooks that are this host's alone.
		return false
	}
	for range c.Tree.Unknown() {
		return false
	}
	return true
}

// Admit opens a verdict, provided that this host signed it for this very question.
func Admit(roster transport.Roster, host transport.HostID, signed transport.Signed, question wire.Question) (wire.Verdict, error) {
	var verdict wire.Verdict
	signer, err := roster.Open(wire.VerdictPurpose, signed, &verdict)
	switch {
	case err != nil:
		err = fmt.Errorf("its verdict was rejected: %w", err)
	case signer.ID != host:
		err = fmt.Errorf("its verdict was rejected: it is signed by %s", signer.Name)
	case verdict.Question != question:
		err = errors.New("its verdict was rejected: it answers another question")
	default:
		err = wire.Readable("its verdict", verdict.Format)
	}
	if err != nil {
		return wire.Verdict{}, err
	}
	return verdict, nil
}

// Status is what the reply counts as. A verdict that calls itself green while listing a failure is red.
func (r Reply) Status() wire.Status {
	switch {
	case r.Err != nil:
		return wire.Missing
	case r.Verdict.Status == wire.Red || !checks.Green(r.Verdict.Results, r.Verdict.FailOn):
		return wire.Red
	case r.Verdict.Status == wire.Green:
		return wire.Green
	}
	return wire.Missing
}

// Status is red if any host is, and otherwise green only if every required host is.
func (p Poll) Status() wire.Status {
	switch {
	case slices.ContainsFunc(p.Replies, func(r Reply) bool { return r.Status() == wire.Red }):
		return wire.Red
	case p.Incomplete():
		return wire.Missing
	}
	return wire.Green
}

// Incomplete reports whether a required host gave no verdict, or no host did.
func (p Poll) Incomplete() bool {
	return slices.ContainsFunc(p.Replies, func(r Reply) bool { return r.Status() == wire.Missing && !r.Host.Optional }) ||
		!slices.ContainsFunc(p.Replies, func(r Reply) bool { return r.Status() != wire.Missing })
}
