package syncer

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"hsync/agent/filediff"
	"hsync/agent/internal/state"
	"hsync/agent/internal/syncing"
	"hsync/agent/internal/wire"
	"hsync/checks/client"
	"hsync/checks/policy"
	"hsync/checks/portable"
	"hsync/diffing"
	"hsync/diffing/reconcile"
	"hsync/snapshots"
)

// HostPart is what a sync says of the policy on a host, and of what that keeps from it.
type HostPart struct {
	// Stays lists what it keeps although that belongs to other hosts.
	Stays []wire.Stay `json:"stays,omitempty"`
	// NotInForce says what its hsync.toml asks for that has not been accepted.
	NotInForce []string `json:"notInForce,omitempty"`
}

// withdrawals is what the trials of a sync have shown of them.
type withdrawals struct {
	// calledOff has, by host, what its withdrawal would break.
	calledOff map[string]string
	// cleared has the objections that stand without one, each by its host and id.
	cleared map[string]bool
}

// staysUnheld is why a withdrawal waits.
const staysUnheld = "no host where it belongs is known to have it"

// policyRounds bounds how often the offers are asked for again.
const policyRounds = 3

// askUnderOnePolicy asks for the offers again until all are made under the policy in force here. A host may have just
// tightened its own, or brought one that the others have yet to hear of.
func (o *offering) askUnderOnePolicy(ctx context.Context) error {
	for round := 0; ; round++ {
		accepted, _, err := o.State.Policy.InForce()
		isStale := func(offer hostOffer) bool {
			return offer.err == nil && (offer.Part.Stale || !offer.Part.Policy.IsZero() && offer.Part.Policy != accepted.ID())
		}
		at := slices.IndexFunc(o.offers, isStale)
		switch {
		case err != nil || at < 0:
			return err
		case round == policyRounds:
			return fmt.Errorf("the policy in force on %s keeps changing: sync again", o.offers[at].host.Name)
		}
		if err := o.exchangeAndAsk(ctx); err != nil {
			return err
		}
	}
}

// addParts tells a merge what the policy has settled already.
func (m *merging) addParts(input *reconcile.Input) {
	m.withdrawals = withdrawals{calledOff: map[string]string{}, cleared: map[string]bool{}}
	m.settlePolicyFile(input)
	if len(m.rules.Placements()) == 0 {
		return
	}
	// A hook that has become one host's alone leaves the shared settings, and that is no damage.
	isOneHosts := func(piece portable.Piece) bool { return m.rules.AudienceOfPiece(piece).IsOneHost() }
	for _, offer := range m.offers {
		agreed := m.Ledger.Agreed(offer.Position, m.State.Objects)
		settings, _ := filediff.ContentOf(agreed.Get(portable.SettingsFile).ID, m.State.Objects) // What is lost excuses nothing.
		input.ArchivedHooks = append(input.ArchivedHooks, m.State.Rules(m.rules, false).PiecesWhere(settings, isOneHosts)...)
	}
}

// settlePolicyFile lets the policy in force win over the texts that it has replaced. Commands on two hosts each add
// to the end of hsync.toml, which would otherwise be a conflict.
func (m *merging) settlePolicyFile(input *reconcile.Input) {
	accepted, _, err := m.State.Policy.InForce()
	if _, byOwner := input.Resolutions[policy.FileName]; byOwner || err != nil || len(accepted.Text) == 0 {
		return
	}
	if !m.State.Objects.Has(accepted.ID()) && state.Keep(m.State.Objects, [][]byte{accepted.Text}) != nil {
		return
	}
	resolution := reconcile.Resolution{Winner: snapshots.Entry{ID: accepted.ID()}, Among: []snapshots.Entry{{}}}
	for _, id := range accepted.Texts() {
		resolution.Among = append(resolution.Among, snapshots.Entry{ID: id})
	}
	resolutions := map[string]reconcile.Resolution{policy.FileName: resolution}
	maps.Copy(resolutions, input.Resolutions)
	input.Resolutions = resolutions
}

// withdrawal is as much of a host's surplus as it gives up in this sync. The rest waits for a host where it belongs.
func (m *merging) withdrawal(from hostOffer) (goes wire.Withdrawal, waits []string) {
	if from.Part.Surplus.IsZero() || !m.receives(from) || m.calledOff[from.host.Name] != "" {
		return goes, nil
	}
	known, forked := m.lastOffers(), m.outcome.Targets[from.host.Name].Forked
	goes.Files = maps.Clone(from.Part.Surplus.Files)
	for path, id := range from.Part.Surplus.Files {
		if !slices.ContainsFunc(known, func(offer hostOffer) bool { return m.safeWith(offer, path, id, forked) }) {
			syncing.DropUnit(goes.Files, path)
			waits = append(waits, syncing.UnitOf(path))
		}
	}
	rules := m.State.Rules(m.rules, false)
	settings, unread := filediff.ContentOf(m.outcome.Targets[from.host.Name].Tree.Get(portable.SettingsFile).ID, m.State.Objects)
	for _, alone := range from.Part.Surplus.Pieces {
		piece := rules.PieceIn(alone)
		audience := m.rules.AudienceOfPiece(piece)
		hasHome := slices.ContainsFunc(known, func(offer hostOffer) bool { return audience.Includes(offer.host.Name, offer.OS) })
		// A single host shows that it has a piece by taking it out of the shared settings.
		if audience.IsOneHost() && unread == nil && !rules.Has(settings, alone) || !audience.IsOneHost() && hasHome && !forked {
			goes.Pieces = append(goes.Pieces, alone)
		} else {
			waits = append(waits, syncing.NameOfPiece(piece))
		}
	}
	// An entry that waits still runs its scripts.
	if len(goes.Pieces) < len(from.Part.Surplus.Pieces) {
		maps.DeleteFunc(goes.Files, func(path string, _ snapshots.ID) bool { return client.ComponentAt(path) == "" })
	}
	slices.Sort(waits)
	return goes, slices.Compact(waits)
}

// receives reports whether a sync may write on a host.
func (m *merging) receives(offer hostOffer) bool {
	name := offer.host.Name
	return offer.err == nil && m.roleOf[offer.host.ID] != reconcile.SendOnly &&
		!slices.ContainsFunc(m.input.Sides, func(side reconcile.Side) bool { return side.Name == name && side.Paused }) &&
		!slices.ContainsFunc(m.outcome.Damage, func(damage reconcile.Damage) bool { return damage.Host == name })
}

// tryWithdrawing is try, but calls off the withdrawal from a host that objects to nothing else. No change that a sync
// could hold is to blame for that.
func (s *sifting) tryWithdrawing(ctx context.Context) ([]reconcile.Objection, error) {
	refusal := s.refusal
	objections, err := s.try(ctx)
	for _, o := range objections {
		host, _ := s.State.Member.Roster().Find(o.Host)
		if err != nil || s.cleared[o.Host+o.ID] || o.Kind == reconcile.Silence || s.planned.Change.Moves[host.ID].Withdraws.IsZero() {
			continue
		}
		s.calledOff[o.Host], s.refusal = o.Why, refusal
		without, err := s.try(ctx)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(without, func(other reconcile.Objection) bool { return other.Host == o.Host && other.ID == o.ID }) {
			delete(s.calledOff, o.Host)
			s.cleared[o.Host+o.ID] = true
		}
		return s.tryWithdrawing(ctx)
	}
	return objections, err
}

// lastOffers has the latest that is known of each host, awake or not.
func (m *merging) lastOffers() (offers []hostOffer) {
	for _, offer := range m.offers {
		if offer.err != nil {
			offer.Offer, _ = state.Load[wire.Offer](m.State.Path(state.Offers, string(offer.host.ID)))
			offer.tree, _ = m.State.Objects.ReadTree(offer.Tree)
		}
		if !offer.tree.IsZero() {
			offers = append(offers, offer)
		}
	}
	return offers
}

// safeWith reports whether a file belongs on a host that has had this version of it, or a later one. Of a
// version from a branch that has lost, there is no later one.
func (m *merging) safeWith(offer hostOffer, path string, id snapshots.ID, forked bool) bool {
	if !m.rules.Belongs(path, offer.host.Name, offer.OS) {
		return false
	}
	agreed := m.outcome.Tree.Get(path).ID
	if has := offer.tree.Get(path).ID == id; has || forked {
		return has
	}
	if agreed.IsZero() {
		return true
	}
	target, takesPart := m.outcome.Targets[offer.host.Name]
	if offer.err != nil || !takesPart || !offer.tree.Has(path) || target.Position.Head != m.outcome.Round.ID() {
		return false
	}
	mark, marked := target.Position.Marks[path]
	return !marked || mark.Base.ID == id || mark.Base.ID == agreed
}

// addPart shows a host's changes as they are for that host, and adds what it gives up.
func (m *merging) addPart(sync *HostSync, offer hostOffer) {
	if m.rules == nil {
		return
	}
	goes, waits := m.withdrawal(offer)
	sync.HostPart = HostPart{Stays: m.stays(offer, waits), NotInForce: offer.Part.Awaiting}
	m.describeOwnSettings(sync, offer, goes.Pieces)
	for _, path := range slices.Sorted(maps.Keys(goes.Files)) {
		sync.Changes = append(sync.Changes, filediff.File{
			Change: diffing.Change{Path: path, Kind: diffing.Removed}, Component: client.ComponentAt(path), Note: "it belongs on " + m.rules.AudienceOf(path).String(),
		})
	}
}

// stays lists all that a host keeps of other hosts'. waits is from its withdrawal.
func (m *merging) stays(offer hostOffer, waits []string) []wire.Stay {
	stays := slices.Clone(offer.Part.Stays)
	for _, what := range waits {
		stays = append(stays, wire.Stay{What: what, Why: staysUnheld})
	}
	if why := m.calledOff[offer.host.Name]; why != "" {
		for _, what := range m.namesIn(offer.Part.Surplus) {
			stays = append(stays, wire.Stay{What: what, Why: "the withdrawal would break something there: " + strings.TrimSuffix(why, ".")})
		}
	}
	return stays
}

// misplaced is what status says of those, with the hosts that keep a thing for one reason together.
func (m *merging) misplaced() (all []wire.Wait) {
	if m.rules == nil {
		return nil
	}
	for _, offer := range m.offers {
		_, waits := m.withdrawal(offer)
		for _, stay := range m.stays(offer, waits) {
			at := slices.IndexFunc(all, func(other wire.Wait) bool { return other.What == stay.What && other.Why == stay.Why })
			if at < 0 {
				at, all = len(all), append(all, wire.Wait{Cause: wire.Misplaced, What: stay.What, Why: stay.Why, Next: nextFor(stay)})
			}
			all[at].Hosts = append(all[at].Hosts, offer.host.Name)
		}
	}
	return all
}

func nextFor(stay wire.Stay) string {
	if stay.Why == staysUnheld {
		return "Sync while a host where it belongs is awake. If that lacks it, give it to both with `hsync only`, sync, and then narrow it."
	}
	return "Let it belong there too with `hsync only`, or delete it there and sync."
}

func (m *merging) namesIn(withdrawal wire.Withdrawal) (names []string) {
	for path := range withdrawal.Files {
		names = append(names, syncing.UnitOf(path))
	}
	for _, alone := range withdrawal.Pieces {
		names = append(names, syncing.NameOfPiece(m.State.Rules(m.rules, false).PieceIn(alone)))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// describeOwnSettings leaves out of a change of settings what is apart on the host, and adds the pieces that go.
func (m *merging) describeOwnSettings(sync *HostSync, offer hostOffer, going [][]byte) {
	rules := m.State.RulesOn(m.rules, offer.host.Name, offer.OS)
	if rules.Part.IsWhole() {
		return
	}
	offered, offeredErr := filediff.ContentOf(offer.tree.Get(portable.SettingsFile).ID, m.State.Objects)
	target, err := filediff.ContentOf(m.outcome.Targets[offer.host.Name].Tree.Get(portable.SettingsFile).ID, m.State.Objects)
	if offeredErr != nil || err != nil || offered == nil || target == nil {
		return
	}
	before, after := rules.Concerning(offered), rules.Concerning(target)
	if len(going) == 0 && bytes.Equal(before, offered) && bytes.Equal(after, target) {
		return
	}
	for _, piece := range going {
		before, _, _ = diffing.MergeSettings(nil, before, piece) // Both have been parsed.
	}
	described := filediff.File{Change: diffing.Change{Path: portable.SettingsFile, Kind: diffing.Modified}}
	if changes, err := diffing.SettingChanges(before, after); err == nil && len(changes) == 0 {
		described.Unwritten, described.Note = true, "only in what does not concern this host"
	} else {
		described = filediff.BetweenContents(described.Change, before, after)
	}
	at := slices.IndexFunc(sync.Changes, func(change filediff.File) bool { return change.Path == portable.SettingsFile })
	switch {
	case at >= 0 && sync.Changes[at].Kind == diffing.Modified && (len(going) > 0 || !sync.Changes[at].Unwritten):
		sync.Changes[at] = described
	case len(going) > 0:
		sync.Changes = append(sync.Changes, described)
	default:
		return
	}
	sync.NewSession = slices.DeleteFunc(sync.NewSession, func(path string) bool { return path == portable.SettingsFile })
	if described.NeedsNewSession() {
		sync.NewSession = append(sync.NewSession, portable.SettingsFile)
	}
}
