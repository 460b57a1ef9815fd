package fleet

import (
	"context"
	"slices"
	"strings"
	"time"

	"hsync/agent/internal/digests"
	"hsync/agent/internal/syncing"
	"hsync/agent/internal/waiting"
	"hsync/agent/internal/wire"
	"hsync/checks"
	"hsync/checks/catalog"
	"hsync/checks/policy"
	"hsync/parity"
	"hsync/snapshots"
)

// Waiting is something that has not got everywhere that it belongs.
type Waiting = waiting.Item

// presentWaits is the place for whatever else holds now, beyond the hosts' files. It takes this host's digest.
func (sv *Survey) presentWaits(own wire.Digest) (waits []wire.Wait) {
	if own.Round.IsZero() {
		return waits
	}
	if pause := sv.Ledger.Paused(); pause != nil {
		waits = append(waits, *pause)
	}
	return waits
}

// leftWaits are those of the last sync. Whether git still pauses this host is known afresh.
func (sv *Survey) leftWaits(rules *policy.Policy) []wire.Wait {
	return slices.DeleteFunc(sv.Ledger.Waiting(), func(wait wire.Wait) bool {
		return wait.Cause == wire.Paused && slices.Contains(wait.Hosts, sv.State.Member.Name()) && !sv.State.Policy.OwnScope(rules).Unaccepted()
	})
}

// HashOwnWaits changes when Waiting has another answer for the same digests: after a sync, or on another day.
func (sv *Survey) HashOwnWaits() snapshots.ID {
	return wire.Hash([]any{sv.Ledger.Waiting(), sv.Ledger.PauseSigns().Found, sv.mailWaits(), sv.letterProblems(), time.Now().YearDay()})
}

// Waiting says what has not got everywhere. It asks no host.
func (sv *Survey) Waiting(all []Heard, rules *policy.Policy) []Waiting {
	roles, _ := syncing.Roles(sv.State) // With a role in doubt every difference is shown, and a sync says why it stops.
	f := waiting.Fleet{
		Policy: rules, Travels: sv.State.Rules(rules, false), Get: sv.State.Objects.GetCurrent,
		Accepted: sv.acceptedDifferences(all, rules), Left: sv.leftWaits(rules), Now: time.Now(),
		HasMailbox: sv.Mailbox.IsSet(),
	}
	words, problems := sv.Mailbox.Words(), sv.letterProblems()
	for _, heard := range all {
		digest := heard.Digest
		word, wrote := words[heard.Host.ID]
		if wrote && !heard.answered() && word.Digest >= digest.Number {
			f.Left = withWaitsOf(f.Left, heard.Host.Name, word.Waiting)
		}
		if heard.Self {
			f.Present = sv.presentWaits(digest)
		} else if !heard.answered() || heard.Outdated {
			digest = sv.Digests.WithLanding(heard.Host.ID, digest)
		}
		host := waiting.Host{
			Name: heard.Host.Name, OS: digest.Facts.OS, Role: roles[heard.Host.ID], Optional: heard.Host.Optional,
			Awake: heard.Self || heard.answered(), Seen: heard.Seen, Writes: wrote, LetterProblem: problems[heard.Host.Name],
			Reported: !digest.Tree.IsZero(), Results: digest.Results, Synced: !digest.Round.IsZero(), Standing: digest.Standing,
		}
		if tree, err := sv.State.Objects.ReadTree(digest.Tree); err == nil && host.Reported {
			host.Tree = tree
		}
		if own := sv.State.RulesOn(rules, host.Name, host.OS); !own.Part.IsWhole() {
			host.Concerning = own.Concerning
		}
		host.Round, host.Base = sv.Digests.Base(digest)
		f.Hosts = append(f.Hosts, host)
	}
	f.Present = append(f.Present, sv.installWaits(all, f.Accepted)...)
	slices.SortFunc(f.Hosts, func(a, b waiting.Host) int { return strings.Compare(a.Name, b.Name) }) // Every host says the same.
	return append(waiting.List(f), sv.mailWaits()...)
}

// acceptedDifferences has the files, folders and components of the gaps that the owner has waived in `hsync parity`.
func (sv *Survey) acceptedDifferences(all []Heard, rules *policy.Policy) map[string]bool {
	if !slices.ContainsFunc(rules.Waivers, func(w policy.Waiver) bool { return (&checks.Result{ID: w.ID}).Family() == checks.ParityFamily }) {
		return nil
	}
	var columns []parity.Host
	for _, heard := range all {
		if column, err := digests.Column(heard.Host.Name, heard.Digest, sv.Digests.Workspace); err == nil {
			columns = append(columns, column)
		}
	}
	accepted := map[string]bool{}
	for _, gap := range parity.Compare(columns, rules, time.Now()) {
		if gap.Waived != "" && slices.Contains([]string{catalog.MissingFiles.ID, catalog.DifferingFiles.ID, catalog.LineEndings.ID}, gap.ID) {
			accepted[gap.Path] = true
		}
		if gap.Waived != "" && slices.Contains([]string{catalog.DifferingComponents.ID, catalog.DifferingDefinitions.ID}, gap.ID) {
			accepted[gap.Component] = true
		}
	}
	return accepted
}

// WaitingAmong is Waiting for a report whose hosts have just been asked. It marks those for which something waits.
// With no other host, it gives nil.
func (sv *Survey) WaitingAmong(ctx context.Context, hosts []HostStatus) ([]Waiting, error) {
	if paired, err := sv.State.Member.Paired(); err != nil || !paired || len(sv.State.Member.Others()) == 0 {
		return nil, err
	}
	_, rules, err := sv.State.Policy.InForce()
	if err != nil {
		return nil, err
	}
	var all []Heard
	for _, status := range hosts {
		host, member := sv.State.Member.Roster().Find(status.Name)
		if !member || status.Predicted || status.File {
			continue
		}
		heard := Heard{Host: host, Self: status.Self, Digest: sv.Digests.Last(host.ID).Digest, Seen: status.Seen}
		if status.Problem != "" {
			heard.Err = ErrAway
		}
		if err := sv.standIn(ctx, &heard, rules); err != nil {
			return nil, err
		}
		all = append(all, heard)
	}
	items := sv.Waiting(all, rules)
	markWaiting(hosts, items)
	return items, nil
}

func markWaiting(hosts []HostStatus, items []Waiting) {
	for i, host := range hosts {
		for _, item := range items {
			switch concerned := slices.Contains(item.For, host.Name); {
			case item.Held && slices.Contains(slices.Concat(item.For, item.Hosts, item.From), host.Name):
				hosts[i].Held++
			case concerned && item.Cause == waiting.Unheard:
				hosts[i].FilesUnknown = true
			case concerned:
				hosts[i].Waiting += max(len(item.Changes), 1)
			}
		}
	}
}
