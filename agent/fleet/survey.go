package fleet

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"time"

	"hsync/agent/gate"
	"hsync/agent/internal/digests"
	"hsync/agent/internal/peer"
	"hsync/agent/internal/state"
	"hsync/agent/internal/syncing"
	"hsync/agent/internal/wire"
	"hsync/agent/mailbox"
	"hsync/agent/reports"
	"hsync/checks/facts"
	"hsync/checks/policy"
	"hsync/parity"
	"hsync/snapshots"
	"hsync/transport"
)

// Survey asks the hosts how they are.
type Survey struct {
	State    *state.State
	Progress reports.Progress
	Digests  digests.Book
	Ledger   syncing.Ledger
	Mailbox  *mailbox.Mailbox
}

// Heard is what is known of a host after asking it.
type Heard struct {
	Host transport.Host
	Self bool
	// Digest has no Format if the host was never heard from.
	Digest wire.Digest
	Seen   time.Time
	Err    error
	// Outdated is set when the host has announced a later digest, or withdrawn this one.
	Outdated bool
}

// ErrAway stands for the answer of a host that was not asked.
var ErrAway = errors.New("it is not in reach")

func (h Heard) answered() bool { return h.Err == nil || errors.Is(h.Err, digests.ErrBlind) }

// AskAll asks every host at once. This host comes first. With live, the others run their hooks before they answer.
func (sv *Survey) AskAll(ctx context.Context, live bool) []Heard {
	timeout := peer.SurveyTimeout
	if live {
		timeout = gate.DefaultTimeout
	}
	defer sv.Progress.Asking()()
	all := peer.Each(ctx, timeout, sv.State.Member.Hosts(), func(ctx context.Context, host transport.Host) Heard {
		return sv.Ask(ctx, host, live && host.ID != sv.State.Member.Self().ID)
	})
	at := slices.IndexFunc(all, func(heard Heard) bool { return heard.Self })
	if at < 0 {
		return all
	}
	return slices.Concat(all[at:at+1], all[:at], all[at+1:])
}

// Ask is AskAll for one host, until ctx ends.
func (sv *Survey) Ask(ctx context.Context, host transport.Host, live bool) Heard {
	entry, err := sv.Digests.Ask(ctx, host.ID, wire.DigestRequest{Fresh: true, Live: live})
	heard := Heard{Host: host, Self: host.ID == sv.State.Member.Self().ID, Digest: entry.Digest, Seen: time.Now(), Err: err}
	if err != nil {
		heard.Seen = sv.State.Member.LastSeen(host.ID)
	}
	return heard
}

// LastHeard has the last digest of each other host. It asks none.
func (sv *Survey) LastHeard() (all []Heard) {
	for _, host := range sv.State.Member.Others() {
		all = append(all, Heard{Host: host, Digest: sv.Digests.Last(host.ID).Digest, Seen: sv.State.Member.LastSeen(host.ID), Err: ErrAway})
	}
	return all
}

// HashHeard is equal for two surveys in which the same hosts said the same, or were silent.
func HashHeard(all []Heard) snapshots.ID {
	said := map[transport.HostID]any{}
	for _, heard := range all {
		heard.Digest.Records = snapshots.ID{} // Those that matter are noticed when they arrive here.
		said[heard.Host.ID] = []any{heard.Host, heard.Digest.Substance(), heard.Err == nil}
	}
	return wire.Hash(said)
}

// StatusReport is the roster with how each host is.
type StatusReport struct {
	Hosts []HostStatus `json:"hosts"`
	// Waiting is empty when everything is everywhere, as far as the hosts have said.
	Waiting []Waiting `json:"waiting"`
	// Dispute has the two hosts that have removed each other, until the owner rules on this one.
	Dispute []DisputedHost `json:"dispute,omitempty"`
	// Mailbox is set if this host has one.
	Mailbox *mailbox.Report `json:"mailbox,omitempty"`
}

// Status asks every host for its digest, and falls back on the last one heard.
func (sv *Survey) Status(ctx context.Context) (StatusReport, error) {
	if err := sv.State.Member.RequireKey(); err != nil {
		return StatusReport{}, err
	}
	sv.collect(ctx)
	reached := make(chan map[transport.HostID]transport.Reach, 1)
	go func() {
		ctx, cancel := context.WithTimeout(ctx, peer.SurveyTimeout)
		defer cancel()
		reached <- sv.State.Member.Reach(ctx)
	}()
	all, reach := sv.AskAll(ctx, false), <-reached
	sv.fetchFiles(ctx, all)
	_, rules, err := sv.State.Policy.InForce()
	if err != nil {
		return StatusReport{}, err
	}
	report := StatusReport{Dispute: dispute(sv.State.Member)}
	if sv.Mailbox.IsSet() {
		report.Mailbox = new(sv.Mailbox.Report())
	}
	words := sv.Mailbox.Words()
	var judged []parity.Host
	for i := range all {
		heard := &all[i]
		if err := sv.standIn(ctx, heard, rules); err != nil {
			return StatusReport{}, err
		}
		status := heard.Status(rules)
		if status.Self {
			status.Firewall = sv.ownFirewall(reach)
		} else if !status.Online {
			status.diagnose(reach[heard.Host.ID])
			if transport.NotReached(heard.Err) {
				status.noteLetter(words[heard.Host.ID])
			}
		}
		report.Hosts = append(report.Hosts, status)
		judged = append(judged, digests.Judged(status.Name, heard.Digest))
	}
	markUnjudged(report.Hosts, parity.UnjudgedGuards(judged, rules))
	markConsent(facts.OS(runtime.GOOS), report.Hosts, func(name string) transport.Reach {
		host, _ := sv.State.Member.Roster().Find(name)
		return reach[host.ID]
	})
	report.Waiting = sv.Waiting(all, rules)
	markWaiting(report.Hosts, report.Waiting)
	return report, nil
}

// standIn describes this host if its agent has not.
func (sv *Survey) standIn(ctx context.Context, heard *Heard, rules *policy.Policy) (err error) {
	if heard.Self && heard.Err != nil {
		heard.Digest, err = sv.Digests.Own(ctx, rules)
		heard.Seen = time.Now()
	}
	return err
}

// fetchFiles completes the digests that have just come. A host whose files do not arrive in time is listed as such.
func (sv *Survey) fetchFiles(ctx context.Context, all []Heard) {
	defer sv.Progress.Asking()()
	ctx, cancel := context.WithTimeout(ctx, peer.OfferTimeout)
	defer cancel()
	for _, heard := range all { // One at a time, as most of what they have is the same.
		if !heard.Self && heard.Err == nil && !sv.Digests.IsWhole(heard.Digest) {
			_ = sv.Digests.Fetch(ctx, heard.Host.ID, heard.Digest)
		}
	}
}

func markUnjudged(hosts []HostStatus, guards []parity.UnjudgedGuard) {
	for i, host := range hosts {
		for _, guard := range guards {
			if slices.Contains(guard.Hosts, host.Name) {
				hosts[i].Unjudged = append(hosts[i].Unjudged, guard.Hook)
			}
		}
	}
}
