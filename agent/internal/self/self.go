// Package self is this host as a peer.
package self

import (
	"cmp"
	"context"
	"errors"

	"hsync/agent/internal/intent"
	"hsync/agent/internal/judge"
	"hsync/agent/internal/peer"
	"hsync/agent/internal/records"
	"hsync/agent/internal/state"
	"hsync/agent/internal/syncing"
	"hsync/agent/internal/uses"
	"hsync/agent/internal/wire"
	"hsync/agent/syncer"
	"hsync/snapshots"
	"hsync/snapshots/store"
	"hsync/transport"
)

// Host answers for this host. A running agent adds what only it knows.
type Host struct {
	State    *state.State
	Peers    *peer.Peers
	Records  records.Log
	Uses     uses.Book
	Ledger   syncing.Ledger
	Judge    judge.Judge
	Mover    *syncer.Mover
	Installs *intent.Book
}

// As gives this host as a caller sees it. With the zero caller, that is this host.
func (h *Host) As(caller transport.Host) peer.Peer { return view{h, caller} }

type view struct {
	host   *Host
	caller transport.Host
}

func (v view) callerID() transport.HostID { return cmp.Or(v.caller.ID, v.host.State.Member.Self().ID) }

// CatchUp has nothing to do: rosters are exchanged by the transport.
func (view) CatchUp(context.Context) error { return nil }

func (view) Digest(context.Context, wire.DigestRequest) (wire.DigestReply, error) {
	return wire.DigestReply{}, errors.New("only a running agent publishes a digest")
}

func (view) Changes(context.Context, uint64) (uint64, error) {
	return 0, errors.New("only a running agent follows changes")
}

func (v view) Objects(_ context.Context, request wire.ObjectsRequest) ([]store.Object, error) {
	return v.host.Peers.Objects(request.IDs, peer.Asker{Host: v.caller.Name, OS: request.OS, Trees: request.Trees})
}

func (v view) Policy(ctx context.Context, offered wire.Policy) (wire.Policy, error) {
	if err := v.host.State.Policy.Adopt(ctx, offered); err != nil {
		return wire.Policy{}, err
	}
	accepted, _, _ := v.host.State.Policy.InForce() // Even one that cannot be parsed here is passed on.
	return accepted, nil
}

func (v view) Records(_ context.Context, request wire.RecordsRequest) (wire.RecordsReply, error) {
	v.host.Ledger.Workspace.AnnounceEntries()
	return v.host.Records.Answer(request)
}

func (v view) Usage(_ context.Context, request wire.UsageRequest) (wire.UsageReply, error) {
	return v.host.Uses.Answer(request)
}

func (v view) Environment(context.Context) (snapshots.ID, error) {
	if v.callerID() != v.host.State.Member.Self().ID {
		return snapshots.ID{}, nil
	}
	return v.host.State.EnvironmentHash(), nil
}

func (v view) Judge(ctx context.Context, request wire.JudgeRequest) (wire.Answer, error) {
	return v.host.Judge.Answer(ctx, v.callerID(), request)
}

func (v view) Passed(ctx context.Context, guards snapshots.ID) error {
	return v.host.Judge.Guards().Pass(context.WithoutCancel(ctx), guards)
}

func (v view) Offer(ctx context.Context, request wire.OfferRequest) (wire.Offer, error) {
	_, rules, err := v.host.State.Policy.InForce()
	if err != nil {
		return wire.Offer{}, err
	}
	return v.host.Ledger.Offer(ctx, rules, v.host.State.Member.Name(), request.Watched)
}

func (v view) Commit(ctx context.Context, request wire.CommitRequest) (wire.Landed, error) {
	return v.host.Mover.TakeCommit(ctx, request, false)
}

func (v view) LastCommit(context.Context) (wire.Commit, error) {
	return state.Load[wire.Commit](v.host.State.Path(state.LastCommit))
}

func (v view) Intent(ctx context.Context, request wire.IntentRequest) (wire.Intent, error) {
	return v.host.Installs.Answer(ctx, v.caller.Name, request)
}

func (v view) Places(context.Context) ([]wire.Place, error) {
	return v.host.Mover.Memory().Places(), nil
}

func (v view) Memory(ctx context.Context, places map[string]wire.Place) (map[string]wire.MemoryOffer, error) {
	return v.host.Mover.OfferMemory(ctx, places)
}
