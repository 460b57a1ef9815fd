package records

import (
	"context"
	"errors"
	"slices"

	"github.com/fxamacker/cbor/v2"

	"hsync/agent/internal/peer"
	"hsync/agent/internal/state"
	"hsync/agent/internal/wire"
	"hsync/snapshots"
	"hsync/snapshots/store"
	"hsync/transport"
)

// recordsPerRound keeps a message small however long the log has grown.
const recordsPerRound = 256

// Exchange leaves this host and a peer with each other's records, and their files.
func (l Log) Exchange(ctx context.Context, peers *peer.Peers, host transport.HostID) error {
	var offer []transport.Signed
	var reply wire.RecordsReply
	call := func(objects []store.Object) (peer.Need, error) {
		have, err := l.Whole()
		if err != nil {
			return peer.Need{}, err
		}
		reply, err = peers.Agent(host).Records(ctx, wire.RecordsRequest{Have: have, Offer: offer, Objects: objects})
		return peer.Need{IDs: reply.Need}, err
	}
	for last := (snapshots.ID{}); ; {
		if err := peers.Push(host, call); err != nil {
			return err
		}
		if len(reply.Offer)+len(reply.Want) == 0 {
			return nil
		}
		if wire.Hash(reply) == last {
			return errors.New("the exchange of records makes no progress")
		}
		last = wire.Hash(reply)
		err := peers.Pull(ctx, host, func() ([]snapshots.ID, error) { return l.Accept(reply.Offer) })
		if err != nil {
			return err
		}
		offer = l.offer(reply.Want)
	}
}

// Answer takes one round of a peer's Exchange.
func (l Log) Answer(request wire.RecordsRequest) (wire.RecordsReply, error) {
	if err := l.State.Objects.Import(request.Objects); err != nil {
		return wire.RecordsReply{}, err
	}
	need, err := l.Accept(request.Offer)
	if err != nil {
		return wire.RecordsReply{}, err
	}
	own, err := l.Whole()
	return wire.RecordsReply{Offer: l.offer(without(own, request.Have)), Want: without(request.Have, own), Need: need}, err
}

// Whole lists the records that this host has with all their files. A peer is asked for any other, lost ones included.
func (l Log) Whole() ([]snapshots.ID, error) {
	own, err := l.read()
	if err == nil {
		err = l.index(own.entries)
	}
	wanted := l.Wanted()
	return idsOf(slices.DeleteFunc(shared(own.entries), func(entry Entry) bool {
		return !entry.Tree.IsZero() && len(l.State.Objects.Lacks(entry.Tree, wanted)) > 0
	})), err
}

// Wanted is what a host holds of a record's files. Content under [[only]] is fetched by whichever host needs it.
func (l Log) Wanted() store.Wanted {
	_, rules, err := l.State.Policy.InForce()
	if err != nil {
		return store.Wanted{Past: true}
	}
	return l.State.Policy.Scope(rules).Kept()
}

func without(ids, known []snapshots.ID) []snapshots.ID {
	skip := map[snapshots.ID]bool{}
	for _, id := range known {
		skip[id] = true
	}
	rest := slices.DeleteFunc(slices.Clone(ids), func(id snapshots.ID) bool { return skip[id] })
	return rest[:min(len(rest), recordsPerRound)]
}

// offer loads records for a peer. This host vouches for one whose author has left the roster or had no key yet.
func (l Log) offer(ids []snapshots.ID) []transport.Signed {
	var offered []transport.Signed
	for _, id := range ids {
		signed, err := l.load(id)
		if _, member := l.State.Member.Roster().Find(string(signed.Signer)); err == nil && !member {
			signed, err = l.State.Member.Sign(wire.RecordPurpose, cbor.RawMessage(signed.Body))
		}
		if err == nil {
			offered = append(offered, signed)
		}
	}
	return offered
}

// Accept keeps the offered records whose files are at hand, and lists the objects that the rest need.
func (l Log) Accept(offered []transport.Signed) (need []snapshots.ID, err error) {
	if len(offered) == 0 {
		return nil, nil
	}
	release, err := l.lock(state.HistoryLock)
	if err != nil {
		return nil, err
	}
	defer release()
	wanted := l.Wanted()
	for _, signed := range offered {
		var record wire.Record
		if _, err := l.State.Member.Roster().Open(wire.RecordPurpose, signed, &record); err != nil {
			return nil, err
		}
		if lacking := l.State.Objects.Lacks(record.Tree, wanted); !record.Tree.IsZero() && len(lacking) > 0 {
			need = append(need, lacking...)
		} else if err := state.Save(l.path(snapshots.Sum(signed.Body)), signed); err != nil {
			return nil, err
		}
	}
	return need, nil
}

// Missing loads the first of the records in own that another host does not have.
func (l Log) Missing(own, theirs []snapshots.ID) []transport.Signed {
	return l.offer(without(own, theirs))
}

// Trees lists those that some records name.
func (Log) Trees(offered []transport.Signed) (trees []snapshots.ID) {
	for _, signed := range offered {
		var record wire.Record
		if wire.Decode(signed.Body, &record) == nil && !record.Tree.IsZero() {
			trees = append(trees, record.Tree)
		}
	}
	return trees
}

// Lacking lists the objects without which some records are not accepted.
func (l Log) Lacking(offered []transport.Signed) (need []snapshots.ID) {
	for _, tree := range l.Trees(offered) {
		need = append(need, l.State.Objects.Lacks(tree, l.Wanted())...)
	}
	return need
}
