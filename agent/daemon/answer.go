package daemon

import (
	"cmp"
	"context"
	"time"

	"hsync/agent/internal/peer"
	"hsync/agent/internal/wire"
	"hsync/internal/output"
	"hsync/internal/wake"
	"hsync/transport"
)

// Every host fetches a new digest, which would slow those that are still judging. So one that a gate brings waits.
const quietPerHost = 100 * time.Millisecond

// answering is this host as a caller sees it while the agent runs.
type answering struct {
	peer.Peer
	server *server
	caller transport.Host
}

func (s *server) as(caller transport.Host) peer.Peer {
	s.worked.Raise()
	return answering{s.Self.As(caller), s, caller}
}

// ready refuses a call while host.json is lost or damaged, as the defaults may allow what the owner did not.
func (s *server) ready(ctx context.Context) error {
	_, unread := s.State.Config()
	if err := cmp.Or(unread, s.State.Unbound()); err != nil {
		return err
	}
	// A purge that is under way would take what this call is about to store.
	s.State.AfterPolicy(ctx)
	return nil
}

func (a answering) Digest(ctx context.Context, request wire.DigestRequest) (wire.DigestReply, error) {
	s := a.server
	if err := s.ready(ctx); err != nil {
		return wire.DigestReply{}, err
	}
	if config, err := s.State.Config(); err == nil && request.Live && !config.NoLive {
		if _, err := s.Inspector.RunLive(ctx, false); err != nil {
			return wire.DigestReply{ScanFailed: true, Why: output.Text(err.Error())}, ctx.Err()
		}
	}
	entry, err := s.publisher.latest(ctx, request.Fresh)
	if err != nil {
		return wire.DigestReply{ScanFailed: true, Why: output.Text(err.Error())}, ctx.Err()
	}
	var reply wire.DigestReply
	if entry.Hash() != request.Have {
		reply.Digest = new(entry.Pack(s.publisher.earlier(request.Have)))
	}
	reply.Policy, _, _ = s.State.Policy.InForce() // Even one that cannot be parsed here is passed on.
	return reply, nil
}

func (a answering) Changes(ctx context.Context, seen uint64) (uint64, error) {
	ctx, cancel := context.WithTimeout(ctx, peer.ChangesWait)
	defer cancel()
	count, next := a.server.events.subscribe()
	if count == seen && wake.Await(ctx, next) {
		count, _ = a.server.events.subscribe()
	}
	return count, nil
}

func (a answering) Policy(ctx context.Context, offered wire.Policy) (wire.Policy, error) {
	accepted, err := a.Peer.Policy(ctx, offered)
	if err == nil {
		a.server.publisher.moved.Raise()
	}
	return accepted, err
}

func (a answering) Usage(ctx context.Context, request wire.UsageRequest) (wire.UsageReply, error) {
	if request.Fresh {
		a.server.usage.countBriefly(ctx)
	}
	return a.Peer.Usage(ctx, request)
}

func (a answering) Judge(ctx context.Context, request wire.JudgeRequest) (wire.Answer, error) {
	s := a.server
	if err := s.ready(ctx); err != nil {
		return wire.Answer{}, err
	}
	change := request.Proposal.Change
	isSync := change != nil && change.Moves != nil
	if isSync {
		s.syncer.judging.Add(1)
		defer s.syncer.judging.Add(-1)
	}
	answer, err := a.Peer.Judge(ctx, request)
	switch {
	case err != nil:
		s.log.Warn("could not judge a change", "for", a.caller.Name, "cause", err)
	case answer.Verdict != nil:
		s.log.Info("judged a change", "for", a.caller.Name)
		// What the hooks showed may hold for this host's own too. A sync's write brings its own scan.
		if self := s.State.Member.Self().ID; !isSync || change.Moves[self].Idle() {
			time.AfterFunc(time.Duration(len(s.State.Member.Roster().Hosts()))*quietPerHost, func() { s.publisher.ask() })
		}
	}
	return answer, err
}

func (a answering) Offer(ctx context.Context, request wire.OfferRequest) (wire.Offer, error) {
	if err := a.server.ready(ctx); err != nil {
		return wire.Offer{}, err
	}
	defer a.server.offered.Raise()
	return a.Peer.Offer(ctx, request)
}

func (a answering) Commit(ctx context.Context, request wire.CommitRequest) (wire.Landed, error) {
	if err := a.server.ready(ctx); err != nil {
		return wire.Landed{}, err
	}
	// A move that has begun is seen through, even if the caller has gone.
	landed, err := a.Peer.Commit(context.WithoutCancel(ctx), request)
	a.server.publisher.moved.Raise()
	if err != nil {
		a.server.log.Warn("refused a sync", "from", a.caller.Name, "cause", err)
	}
	return landed, err
}

func (a answering) Intent(ctx context.Context, request wire.IntentRequest) (wire.Intent, error) {
	s := a.server
	if err := s.ready(ctx); err != nil {
		return wire.Intent{}, err
	}
	defer s.publisher.moved.Raise()
	for _, step := range request.Steps {
		s.log.Info("asked to install", "by", a.caller.Name, "action", step.Action, "component", step.Component)
	}
	return a.Peer.Intent(ctx, request)
}

func (a answering) Memory(ctx context.Context, places map[string]wire.Place) (map[string]wire.MemoryOffer, error) {
	if err := a.server.ready(ctx); err != nil {
		return nil, err
	}
	return a.Peer.Memory(ctx, places)
}
