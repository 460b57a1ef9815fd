package syncer

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"hsync/agent/internal/peer"
	"hsync/agent/internal/state"
	"hsync/agent/internal/syncing"
	"hsync/agent/internal/wire"
	"hsync/agent/internal/workspace"
	"hsync/agent/mailbox"
	"hsync/checks/policy"
	"hsync/checks/portable"
	"hsync/diffing/reconcile"
	"hsync/snapshots"
	"hsync/transport"
)

// hostOffer is a host's offer, or why it made none.
type hostOffer struct {
	host transport.Host
	wire.Offer
	tree snapshots.Tree
	err  error
}

// offering is a sync's first step: every host's offer, and the rules under which those were asked for.
type offering struct {
	*Syncer
	options Options
	// rules is nil for memory.
	rules  *policy.Policy
	scope  state.Scope
	roleOf map[transport.HostID]reconcile.Role
	// away says why each host that is not waited for again did not answer.
	away   map[transport.HostID]error
	offers []hostOffer
	// words are the last letters, and mailed has the offers in those of hosts that are away.
	words  map[transport.HostID]mailbox.Word
	mailed []hostOffer
}

// askAtOnce asks the hosts that an agent knows to be there. It reports whether all answered, with nothing to exchange.
func (o *offering) askAtOnce(ctx context.Context) bool {
	if o.options.Reachable == nil {
		return false
	}
	o.away = map[transport.HostID]error{}
	for _, host := range o.State.Member.Others() {
		switch {
		case o.options.Reachable(host.ID):
		case host.Optional || !o.State.Policy.Lenient().Strict:
			o.away[host.ID] = transport.ErrTimeout
		default:
			return false
		}
	}
	ctx, cancel := context.WithTimeout(ctx, peer.SurveyTimeout)
	defer cancel()
	shared := syncing.Shared(o.State)
	return o.askAll(ctx) == nil && !slices.ContainsFunc(o.offers, func(offer hostOffer) bool {
		return o.away[offer.host.ID] == nil && (offer.err != nil || offer.Shared != shared)
	})
}

func (o *offering) exchangeAndAsk(ctx context.Context) error {
	o.Workspace.AnnounceEntries()
	shared := syncing.Shared(o.State)
	o.away = o.Exchange.WithAll(ctx)
	if syncing.Shared(o.State) != shared { // What one host has just told this one, the rest have yet to hear.
		awake := slices.DeleteFunc(o.State.Member.Others(), func(host transport.Host) bool { return o.away[host.ID] != nil })
		peer.Each(ctx, peer.SurveyTimeout, awake, o.Exchange.With)
	}
	maps.DeleteFunc(o.away, func(id transport.HostID, why error) bool {
		return !o.State.Member.IsOptional(id) && o.options.asksAgain(why, o.State.Policy.Lenient().Strict)
	})
	return o.askAll(ctx)
}

// askAll fails only if this host cannot make its offer.
func (o *offering) askAll(ctx context.Context) (err error) {
	if _, o.rules, err = o.State.Policy.InForce(); err != nil {
		return err
	}
	o.scope = o.State.Policy.Scope(o.rules)
	if o.roleOf, err = syncing.Roles(o.State); err != nil {
		return err
	}
	o.offers = peer.Each(ctx, peer.NoTimeout, o.State.Member.Hosts(), o.ask)
	for _, offer := range o.offers {
		if offer.host.ID == o.State.Member.Self().ID {
			err = offer.err
		}
	}
	return err
}

func (o *offering) ask(ctx context.Context, host transport.Host) hostOffer {
	offer := hostOffer{host: host}
	saved := o.State.Path(state.Offers, string(host.ID))
	if host.ID == o.State.Member.Self().ID {
		offer.Offer, offer.err = o.Ledger.Offer(ctx, o.rules, host.Name, o.options.Watched)
	} else if offer.err = o.fetchOffer(ctx, &offer); offer.err == nil {
		state.SaveCache(saved, offer.Offer)
	} else if o.options.lastKnown {
		offer.Offer, _ = state.Load[wire.Offer](saved) // With none, it takes no part.
		offer.tree, _ = o.State.Objects.ReadTree(offer.Tree)
	}
	if offer.err == nil {
		offer.tree, offer.err = o.State.Objects.ReadTree(offer.Tree)
	}
	// Only a scan has the details of why a file is unknown.
	if own, ok := o.Workspace.LastRecorded(); ok && own.WithPrivacy.ID() == offer.Tree && !offer.tree.IsZero() {
		offer.tree = own.WithPrivacy
	}
	return offer
}

func (o *offering) fetchOffer(ctx context.Context, offer *hostOffer) error {
	if err := o.away[offer.host.ID]; err != nil {
		return err
	}
	err := o.callForOffer(ctx, offer)
	if errors.Is(err, errOtherRoles) { // This host may have heard of one from a third only just now.
		err = cmp.Or(o.Exchange.With(ctx, offer.host), o.callForOffer(ctx, offer))
	}
	if err != nil {
		return err
	}
	fetching, cancel := context.WithTimeout(ctx, peer.FetchTimeout)
	defer cancel()
	return o.Peers.Pull(fetching, offer.host.ID, func() ([]snapshots.ID, error) {
		return o.State.Objects.Lacks(offer.Tree, o.scope.Wanted()), nil
	}, offer.Tree)
}

var errOtherRoles = errors.New("it knows of other roles than this host does: run `hsync verify` on both")

func (o *offering) callForOffer(ctx context.Context, offer *hostOffer) error {
	ctx, cancel := context.WithTimeout(ctx, peer.OfferTimeout)
	defer cancel()
	var err error
	if offer.Offer, err = o.Peers.Of(offer.host.ID).Offer(ctx, wire.OfferRequest{Watched: o.options.Watched}); err != nil {
		return err
	}
	if err := wire.Readable("its offer", offer.Format); err != nil {
		return err
	}
	if !maps.Equal(offer.Roles, o.roleOf) {
		return errOtherRoles
	}
	return nil
}

// tracked reports whether a path is on the allowlist, or else a component still runs it on some host.
func (o *offering) tracked(path string, travels portable.Rules) bool {
	onAny := func(holds func(hostOffer) bool) bool {
		return slices.ContainsFunc(o.offers, holds) || slices.ContainsFunc(o.mailed, holds)
	}
	if travels.MayArrive(path) {
		return !onAny(func(offer hostOffer) bool {
			_, idle := slices.BinarySearch(offer.Idle, path)
			return idle && workspace.WasInstalled(offer.tree, path)
		})
	}
	travels.Reached = []string{path}
	return travels.MayArrive(path) && onAny(func(offer hostOffer) bool {
		return offer.tree.Has(path) && !slices.Contains(offer.Idle, path)
	})
}

// object finds an old round or an old version on whichever host still has it.
func (o *offering) object(ctx context.Context, id snapshots.ID) ([]byte, error) {
	for _, offer := range o.offers {
		if o.State.Objects.Has(id) {
			break
		}
		if offer.err == nil && offer.host.ID != o.State.Member.Self().ID {
			fetching, cancel := context.WithTimeout(ctx, peer.OfferTimeout)
			_ = o.Peers.Pull(fetching, offer.host.ID, func() ([]snapshots.ID, error) { // The next host may have it.
				return slices.DeleteFunc([]snapshots.ID{id}, o.State.Objects.Has), nil
			}, o.treesInPlay(offer)...)
			cancel()
		}
	}
	return o.State.Objects.Get(id)
}

// silence is why a host made no offer, or nil if it made one.
func (o *offering) silence(host transport.Host) error {
	if at := slices.IndexFunc(o.offers, func(offer hostOffer) bool { return offer.host.ID == host.ID }); at >= 0 {
		return o.offers[at].err
	}
	return errors.New("it joined meanwhile")
}
