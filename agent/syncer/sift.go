package syncer

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"hsync/agent/gate"
	"hsync/agent/internal/syncing"
	"hsync/agent/internal/wire"
	"hsync/checks"
	"hsync/checks/live"
	"hsync/checks/portable"
	"hsync/diffing/reconcile"
	"hsync/transport"
)

// errRefused ends the trials of a sync that cannot land in part.
var errRefused = errors.New("the gate has refused the sync")

var errNoPart = errors.New("it takes no part in this sync")

// sifting puts one plan after another to the hosts.
type sifting struct {
	*merging
	planned wire.Commit
	// latest is the gate on the latest plan, which is nil if that changes nothing. refusal is the first that did not pass.
	latest  *gate.SyncTrial
	refusal *gate.Report
}

// pass cuts the plan down to what every host passes, and gets its receipt.
func (p *Plan) pass(ctx context.Context) (err error) {
	s := &sifting{merging: p.merging}
	p.sifted, err = reconcile.Sift(s.input, s.withRefusalsOfAway(p.options.Earlier), func(in reconcile.Input, out reconcile.Outcome) ([]reconcile.Objection, error) {
		s.input, s.outcome = in, out
		return s.tryWithdrawing(ctx)
	})
	if errors.Is(err, errRefused) {
		p.Gate, p.refused = &s.latest.Report, true
		for i := range p.Hosts {
			if why := s.latest.Errors[p.Hosts[i].id]; errors.Is(why, syncing.ErrOutdated) {
				p.Hosts[i].Outdated, p.Hosts[i].Problem = true, why.Error()
			}
		}
		return errors.Join(s.Gate.RecordSync(*p.Gate), s.noteRefusal())
	}
	if err != nil {
		return err
	}
	p.commit, p.Gate = s.planned, s.refusal
	p.describe()
	p.commit.Waiting = p.waits()
	var gates []gate.Report
	// An agent tries what is held again and again, and the log need not say so.
	if s.refusal != nil && (!p.options.Unattended || wire.Hash(p.commit.Waiting) != wire.Hash(s.Ledger.Waiting())) {
		gates = append(gates, *s.refusal)
	}
	if p.Writes() {
		p.Gate, gates = &s.latest.Report, append(gates, s.latest.Report)
	}
	if s.latest != nil {
		if p.commit.Receipt, err = s.latest.Accept(ctx); err != nil {
			return err
		}
	}
	if len(gates) == 0 {
		return nil
	}
	return s.Gate.RecordSync(gates...)
}

// noteRefusal lets this host's status say why a strict sync has landed nothing.
func (s *sifting) noteRefusal() error {
	objections := s.objections()
	at := slices.IndexFunc(objections, func(o reconcile.Objection) bool { return o.Kind == reconcile.Failure })
	if at < 0 || !s.rules.Strict {
		return nil
	}
	o := objections[at]
	why := "Sync is strict, and " + o.Host + " is red: " + o.Why
	return s.Ledger.SetWaiting([]wire.Wait{{Cause: wire.Breaks, What: everyChange, Hosts: []string{o.Host}, Why: why, Next: o.Next}})
}

// try has the hosts judge the plan as it stands.
func (s *sifting) try(ctx context.Context) ([]reconcile.Objection, error) {
	if err := s.keepOutcome(); err != nil {
		return nil, err
	}
	commit, err := s.commit(ctx)
	if err != nil {
		return nil, err
	}
	same := s.latest != nil && wire.Hash(commit.Change) == wire.Hash(s.planned.Change) && len(s.objections()) == 0
	s.planned = commit
	if same {
		return nil, nil
	}
	writes := slices.ContainsFunc(slices.Collect(maps.Values(commit.Change.Moves)), func(move wire.Move) bool { return !move.Idle() })
	if s.latest = nil; !writes && (len(s.outcome.Changes) == 0 || s.rules.Strict) {
		return nil, nil
	}
	options := gate.SyncOptions{Timeout: s.options.Timeout, Away: s.away, Watched: s.options.Watched}
	if !s.rules.Strict {
		options.Away, options.Agreed = s.absent(), s.outcome.Agreed.ID()
	}
	if s.latest, err = s.Gate.JudgeSync(ctx, commit, options); err != nil {
		return nil, err
	}
	objections := s.objections()
	if s.refusal == nil && slices.ContainsFunc(objections, func(o reconcile.Objection) bool { return o.Kind != reconcile.Unneeded }) {
		s.refusal = &s.latest.Report
	}
	return s.within(objections)
}

// within gives the objections that the sync may work round. A strict one only drops files that nothing needs.
func (s *sifting) within(objections []reconcile.Objection) ([]reconcile.Objection, error) {
	for _, why := range s.latest.Errors {
		if errors.Is(why, syncing.ErrOutdated) {
			return nil, errRefused
		}
	}
	if !s.rules.Strict {
		return objections, nil
	}
	objections = slices.DeleteFunc(objections, func(o reconcile.Objection) bool { return o.Kind != reconcile.Unneeded })
	if len(objections) == 0 && !s.latest.Report.Outcome.Passes() {
		return nil, errRefused
	}
	return objections, nil
}

// absent has the hosts that get nothing from the plan as it stands, since they are away, paused or held.
func (s *sifting) absent() map[transport.HostID]error {
	absent := map[transport.HostID]error{}
	for _, offer := range s.offers {
		paused := slices.ContainsFunc(s.input.Sides, func(side reconcile.Side) bool { return side.Name == offer.host.Name && side.Paused })
		held := slices.ContainsFunc(s.outcome.Damage, func(damage reconcile.Damage) bool { return damage.Host == offer.host.Name })
		if offer.err != nil || paused || held {
			absent[offer.host.ID] = cmp.Or(offer.err, errNoPart)
		}
	}
	return absent
}

// objections lists what the latest gate has against the plan.
func (s *sifting) objections() (objections []reconcile.Objection) {
	absent := s.absent()
	for _, verdict := range s.latest.Report.Verdicts {
		host, _ := s.State.Member.Roster().Find(verdict.Host)
		why := s.latest.Errors[host.ID]
		refusals, refuses := errors.AsType[wire.Refusals](why)
		switch {
		case refuses:
			objections = append(objections, ObjectionsTo(verdict.Host, refusals)...)
		case why != nil && absent[host.ID] == nil:
			objections = append(objections, reconcile.Objection{Host: verdict.Host, Kind: reconcile.Silence, Why: why.Error()})
		default:
			for _, failure := range verdict.Added() {
				o := s.objection(verdict, failure)
				o.Predicted = why != nil
				objections = append(objections, o)
			}
		}
	}
	return objections
}

func (s *sifting) objection(verdict gate.Verdict, failure checks.Result) reconcile.Objection {
	o := reconcile.Objection{
		Host: verdict.Host, ID: failure.Finding, Component: failure.Component,
		Evidence: failure.Evidence, Why: failure.Message, Next: failure.Hint, Check: failure.ID,
	}
	if failure.Project == "" {
		o.Path, o.Related = failure.Path, failure.Related
	}
	if failure.Family() == checks.LiveFamily && failure.Evidence != "" {
		shown, _, _ := strings.Cut(failure.Evidence, "\n")
		o.Why += " Evidence: " + strings.TrimSuffix(shown, ".") + "."
	}
	// Every host is told why, and may not see all that this one does.
	if !s.rules.AudienceOf(o.Path).IsEveryone() || portable.IsSettings(o.Path) && len(s.rules.HostKeys()) > 0 && o.Component == "" {
		o.Why, o.Next = failure.Title+".", "`hsync gate` shows more on a host that has it."
	}
	if o.Check == live.Weaker.ID {
		o.Next = "Mend it, or if that is meant, run `hsync sync --allow-weaker`."
	}
	if command := s.latest.Report.OnlyCommand(failure); command != "" {
		o.Next = strings.TrimSpace(o.Next + " If it is not meant for every host, run `" + command + "`.")
	}
	return o
}

// ObjectionsTo gives a host's refusals as a sift takes them.
func ObjectionsTo(host string, refusals wire.Refusals) (objections []reconcile.Objection) {
	for _, refusal := range refusals {
		o := reconcile.Objection{Host: host, Kind: reconcile.Unwritable, ID: refusal.Path, Path: refusal.Path, Why: refusal.Why}
		switch {
		case refusal.Unneeded:
			o.Kind = reconcile.Unneeded
		case refusal.Hook != "":
			o.Kind, o.ID, o.Component = reconcile.Failure, refusal.Hook, refusal.Hook
			o.Next = refusal.Next + "."
		}
		objections = append(objections, o)
	}
	return objections
}

func silenceOf(host string) func(reconcile.Objection) bool {
	return func(o reconcile.Objection) bool { return o.Host == host && o.Kind == reconcile.Silence }
}
