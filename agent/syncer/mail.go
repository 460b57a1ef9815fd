package syncer

import (
	"context"
	"slices"

	"hsync/agent/internal/wire"
	"hsync/agent/mailbox"
	"hsync/checks/portable"
	"hsync/diffing/reconcile"
	"hsync/transport"
)

// A host that is away takes no part in a sync, with a mailbox or without. Its letter only says which round it has
// reached, and brings that round's objects. So its changes come as they would from any host that had synced with it.

// Mail is how a sync stands with a host that is away.
type Mail string

// A host is left the result, until its letter says that it holds it.
const (
	Left      Mail = "left"
	Confirmed Mail = "confirmed"
)

// readLetters finds the offers in the letters that have been collected.
func (m *merging) readLetters() {
	m.words = m.Mailbox.Words()
	for _, offer := range m.offers {
		last := m.words[offer.host.ID].Offer
		if offer.err == nil || last.Tree.IsZero() || m.Mailbox.HasSyncedSince(offer.host.ID, last) {
			continue
		}
		// What is lost is asked for in this host's next letter.
		if tree, err := m.State.Objects.ReadTree(last.Tree); err == nil {
			m.mailed = append(m.mailed, hostOffer{host: offer.host, Offer: last, tree: tree})
		}
	}
}

// holdsResult reports whether a host that is away had, by its last letter, nothing to get from this sync or to bring to it.
// What clients install does not pass through a mailbox.
func (m *merging) holdsResult(away hostOffer) bool {
	at := slices.IndexFunc(m.mailed, func(offer hostOffer) bool { return offer.host.ID == away.host.ID })
	if at < 0 || m.options.Install || !transport.NotReached(away.err) {
		return false
	}
	if !m.words[away.host.ID].Latest || m.Mailbox.IsEditedSince(away.host.ID) {
		return false
	}
	offer := m.mailed[at]
	if offer.Position.Head != m.outcome.Round.ID() || offer.pause() != nil || len(offer.Conflicted) > 0 || offer.tree.Hides(portable.SettingsFile) {
		return false
	}
	alone := m.input
	alone.Sides, alone.Absent, alone.Held = []reconcile.Side{m.sideOf(offer, m.State.Rules(m.rules, false))}, nil, nil
	outcome, err := reconcile.Reconcile(alone)
	undone := len(outcome.Conflicts) + len(outcome.Damage) + len(outcome.Incomplete) + len(outcome.Blocked)
	return err == nil && undone == 0 && outcome.Round == m.outcome.Round && outcome.Targets[offer.host.Name].Tree.Equal(offer.tree)
}

// post answers the gates in the mailbox, and leaves the result for the hosts that took no part. An agent does both by
// itself, once it has a new digest.
func (p *Plan) post(ctx context.Context) {
	m := p.merging
	if !m.Mailbox.IsSet() {
		return
	}
	if !m.State.Serving {
		m.Progress("Writing to the mailbox")
		defer m.Progress("")
		m.Mailbox.Answer(ctx)
		m.Mailbox.Post(ctx, mailbox.PostOptions{Synced: true, InReach: func(id transport.HostID) bool {
			return slices.ContainsFunc(p.Hosts, func(host HostSync) bool { return host.id == id && host.offered })
		}})
	}
	report := m.Mailbox.Report()
	p.MailboxProblem = report.Problem
	for i, offer := range m.offers {
		at := slices.IndexFunc(report.Hosts, func(host mailbox.HostReport) bool { return host.Name == offer.host.Name })
		// One that has answered with an error is not away, and that error is what the owner must see.
		if at >= 0 && transport.NotReached(offer.err) && p.Hosts[i].Mail == "" && p.MailboxProblem == "" {
			p.Hosts[i].Mail, p.Hosts[i].MailProblem = Left, m.mailProblem(offer.host, report.Hosts[at])
		}
	}
}

// mailProblem says why it may not be enough to wait for a host's next sync.
func (m *merging) mailProblem(host transport.Host, letters mailbox.HostReport) string {
	if letters.Problem != "" {
		return letters.Problem
	}
	if letters.Heard.IsZero() {
		return "no letter has come from it yet. It needs `hsync mailbox set` with the same place"
	}
	word := m.words[host.ID]
	at := slices.IndexFunc(word.Waiting, func(wait wire.Wait) bool { return slices.Contains(wait.Hosts, host.Name) })
	if at >= 0 && word.Offer.Position.Head == m.outcome.Round.ID() {
		return word.Waiting[at].What + " is held there, by its last letter. `hsync status` says why"
	}
	return ""
}
