package peer

import (
	"context"

	"hsync/agent/internal/wire"
	"hsync/internal/output"
	"hsync/snapshots"
	"hsync/snapshots/store"
	"hsync/transport"
)

// Caller carries calls to the agents of other hosts, and to this one's.
type Caller interface {
	Call(ctx context.Context, to transport.HostID, method string, request, reply any) error
	CatchUp(ctx context.Context, with transport.HostID) error
}

// Remote is the agent of a host.
func Remote(caller Caller, host transport.HostID) Peer { return remote{caller, host} }

type remote struct {
	caller Caller
	host   transport.HostID
}

type nothing struct{}

func call[Reply any](ctx context.Context, r remote, method string, request any) (Reply, error) {
	var reply Reply
	err := r.caller.Call(ctx, r.host, method, request, &reply)
	return reply, err
}

func (r remote) CatchUp(ctx context.Context) error { return r.caller.CatchUp(ctx, r.host) }

func (r remote) Digest(ctx context.Context, request wire.DigestRequest) (wire.DigestReply, error) {
	return call[wire.DigestReply](ctx, r, "digest", request)
}

func (r remote) Changes(ctx context.Context, seen uint64) (uint64, error) {
	return call[uint64](ctx, r, "changes", seen)
}

func (r remote) Objects(ctx context.Context, request wire.ObjectsRequest) ([]store.Object, error) {
	return call[[]store.Object](ctx, r, "objects", request)
}

func (r remote) Policy(ctx context.Context, request wire.Policy) (wire.Policy, error) {
	return call[wire.Policy](ctx, r, "policy", request)
}

func (r remote) Records(ctx context.Context, request wire.RecordsRequest) (wire.RecordsReply, error) {
	return call[wire.RecordsReply](ctx, r, "records", request)
}

func (r remote) Usage(ctx context.Context, request wire.UsageRequest) (wire.UsageReply, error) {
	return call[wire.UsageReply](ctx, r, "usage", request)
}

func (r remote) Environment(ctx context.Context) (snapshots.ID, error) {
	return call[snapshots.ID](ctx, r, "environment", nothing{})
}

func (r remote) Judge(ctx context.Context, request wire.JudgeRequest) (wire.Answer, error) {
	return call[wire.Answer](ctx, r, "judge", request)
}

func (r remote) Passed(ctx context.Context, request snapshots.ID) error {
	return r.caller.Call(ctx, r.host, "passed", request, nil)
}

func (r remote) Offer(ctx context.Context, request wire.OfferRequest) (wire.Offer, error) {
	return call[wire.Offer](ctx, r, "sync-offer", request)
}

func (r remote) Commit(ctx context.Context, request wire.CommitRequest) (wire.Landed, error) {
	return call[wire.Landed](ctx, r, "sync-commit", request)
}

func (r remote) LastCommit(ctx context.Context) (wire.Commit, error) {
	return call[wire.Commit](ctx, r, "sync-last", nothing{})
}

func (r remote) Intent(ctx context.Context, request wire.IntentRequest) (wire.Intent, error) {
	return call[wire.Intent](ctx, r, "intent", request)
}

func (r remote) Places(ctx context.Context) ([]wire.Place, error) {
	return call[[]wire.Place](ctx, r, "memory-places", nothing{})
}

func (r remote) Memory(ctx context.Context, request map[string]wire.Place) (map[string]wire.MemoryOffer, error) {
	return call[map[string]wire.MemoryOffer](ctx, r, "memory-offer", request)
}

// Handlers is the other end of Remote. as gives this host as a caller sees it.
func Handlers(as func(caller transport.Host) Peer) map[string]transport.Handler {
	return map[string]transport.Handler{
		"digest":        handler(as, Peer.Digest),
		"changes":       handler(as, Peer.Changes),
		"objects":       handler(as, Peer.Objects),
		"policy":        handler(as, Peer.Policy),
		"records":       handler(as, Peer.Records),
		"usage":         handler(as, Peer.Usage),
		"environment":   handler(as, asking(Peer.Environment)),
		"judge":         handler(as, Peer.Judge),
		"passed":        handler(as, telling(Peer.Passed)),
		"sync-offer":    handler(as, Peer.Offer),
		"sync-commit":   handler(as, Peer.Commit),
		"sync-last":     handler(as, asking(Peer.LastCommit)),
		"intent":        handler(as, Peer.Intent),
		"memory-places": handler(as, asking(Peer.Places)),
		"memory-offer":  handler(as, Peer.Memory),
	}
}

func handler[Request, Reply any](as func(transport.Host) Peer, answer func(Peer, context.Context, Request) (Reply, error)) transport.Handler {
	return func(ctx context.Context, from transport.Host, decode func(any) error) (any, error) {
		var request Request
		if err := decode(&request); err != nil {
			return nil, err
		}
		reply, err := answer(as(from), ctx, request)
		if err != nil {
			return nil, redactedError{err}
		}
		return reply, nil
	}
}

// asking adapts a method that takes nothing.
func asking[Reply any](answer func(Peer, context.Context) (Reply, error)) func(Peer, context.Context, nothing) (Reply, error) {
	return func(p Peer, ctx context.Context, _ nothing) (Reply, error) { return answer(p, ctx) }
}

// telling adapts a method that gives nothing.
func telling[Request any](take func(Peer, context.Context, Request) error) func(Peer, context.Context, Request) (nothing, error) {
	return func(p Peer, ctx context.Context, request Request) (nothing, error) {
		return nothing{}, take(p, ctx, request)
	}
}

// redactedError is an error as a peer is told it.
type redactedError struct{ error }

func (e redactedError) Error() string { return output.Text(e.error.Error()) }

func (e redactedError) Unwrap() error { return e.error }
