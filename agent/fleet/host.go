package fleet

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"hsync/agent/internal/digests"
	"hsync/agent/internal/wire"
	"hsync/agent/reports"
	"hsync/checks"
	"hsync/checks/facts"
	"hsync/checks/policy"
	"hsync/snapshots"
)

// HostStatus is how one host was when it last reported.
type HostStatus struct {
	Name string   `json:"name"`
	OS   facts.OS `json:"os"`
	// Self is this host. Simulated judges as a stock profile, Predicted is only a profile, and File is a carried digest.
	Self      bool `json:"self,omitempty"`
	Simulated bool `json:"simulated,omitempty"`
	Predicted bool `json:"predicted,omitempty"`
	File      bool `json:"file,omitempty"`
	Optional  bool `json:"optional,omitempty"`
	// Online is whether its agent answered just now, and Problem why it gave no fresh digest.
	Online  bool   `json:"online"`
	Problem string `json:"problem,omitempty"`
	// Cause is the kind of Problem. Addr is where a host that did not answer was called.
	Cause    reports.Cause `json:"cause,omitempty"`
	Addr     string        `json:"addr,omitempty"`
	Firewall *Firewall     `json:"firewall,omitempty"`
	// LocalNetwork is set for a Mac whose agent seems to lack the owner's consent to use the local network.
	LocalNetwork bool `json:"localNetwork,omitempty"`
	// Reported is false until it has sent a digest. Green is then false too.
	Reported bool         `json:"reported"`
	Green    bool         `json:"green"`
	Failures int          `json:"failures"`
	Warnings int          `json:"warnings"`
	Tree     snapshots.ID `json:"tree,omitzero"`
	// Unjudged names the guards that it has neither read to the end nor run.
	Unjudged []string `json:"unjudgedGuards,omitempty"`
	// Seen is when it was last heard from.
	Seen time.Time `json:"seen,omitzero"`
	// Letter is when a host that is away last wrote to the mailbox. ByLetter is set while that counts as its answer.
	Letter   time.Time `json:"letter,omitzero"`
	ByLetter bool      `json:"byLetter,omitempty"`
	Client   string    `json:"client,omitempty"`
	Hsync    string    `json:"hsync,omitempty"`
	// ClientUpdate is set while something that an update of its Claude Code broke is still broken.
	ClientUpdate *ClientUpdate `json:"clientUpdate,omitempty"`
	// Lacking names the values in settings that stayed on other hosts.
	Lacking []string `json:"lacking,omitempty"`
	// Waiting counts the changes that it has yet to get, and Held the held ones in which it has a part.
	Waiting int `json:"waiting,omitempty"`
	Held    int `json:"held,omitempty"`
	// FilesUnknown is set when what it has yet to get cannot be told.
	FilesUnknown bool `json:"filesUnknown,omitempty"`
}

// Silent reports whether the host should have answered and did not.
func (s HostStatus) Silent() bool {
	return s.Problem != "" && !s.Self && !s.Optional && !s.ByLetter
}

// Status applies a policy to what was heard.
func (h Heard) Status(rules *policy.Policy) HostStatus {
	status := HostStatus{
		Name: h.Host.Name, Self: h.Self, Optional: h.Host.Optional, Online: h.answered(),
		Seen:     h.Seen.Truncate(time.Second),
		Reported: h.Digest.Format > 0, OS: h.Digest.Facts.OS, Simulated: h.Digest.Facts.Stock,
		Tree: h.Digest.Tree, Client: h.Digest.Facts.Client, Hsync: h.Digest.Hsync, Lacking: h.Digest.Standing.Lacking,
	}
	if h.Err != nil {
		status.Problem, status.Cause = h.Err.Error(), reports.CauseOf(h.Err)
	}
	status.Count(h.Digest.Results, rules)
	if h.Digest.Update != nil {
		status.ClientUpdate = clientUpdate(h.Digest.Update, rules.Apply(h.Digest.Results, status.Name, status.OS, time.Now()))
	}
	status.Green = status.Green && !errors.Is(h.Err, digests.ErrBlind)
	return status
}

// Count sets the failures and warnings, and Green.
func (s *HostStatus) Count(results []checks.Result, rules *policy.Policy) {
	for _, result := range rules.Apply(results, s.Name, s.OS, time.Now()) {
		s.Tally(result, rules.FailOn)
	}
	s.Green = s.Reported && s.Failures == 0
}

// Tally counts one result, to which the policy has been applied.
func (s *HostStatus) Tally(result checks.Result, failOn checks.Severity) {
	switch {
	case result.Blocks(failOn):
		s.Failures++
	case result.IsOpen():
		s.Warnings++
	}
}

// ClientUpdate is an update of a host's Claude Code that broke something which is still broken.
type ClientUpdate struct {
	From string `json:"from"`
	To   string `json:"to"`
	// Broke names components, or files where a finding has no component.
	Broke []string `json:"broke"`
}

// clientUpdate takes results with the policy applied, so that what is waived is left out.
func clientUpdate(update *wire.ClientUpdate, results []checks.Result) *ClientUpdate {
	var broke []string
	for _, result := range results {
		name := cmp.Or(result.Component, result.Path, result.ID)
		if result.IsOpen() && slices.Contains(update.Broke, result.Finding) && !slices.Contains(broke, name) {
			broke = append(broke, name)
		}
	}
	if broke == nil {
		return nil
	}
	return &ClientUpdate{From: update.From, To: update.To, Broke: broke}
}

// Sentence says what broke on a host, and is empty for a nil update.
func (u *ClientUpdate) Sentence(host string) string {
	if u == nil {
		return ""
	}
	const shown = 5
	names := strings.Join(u.Broke[:min(len(u.Broke), shown)], ", ")
	if len(u.Broke) > shown {
		names += fmt.Sprintf(" and %d more", len(u.Broke)-shown)
	}
	return fmt.Sprintf("On %s, Claude Code's update from %s to %s broke %s.", host, u.From, u.To, names)
}
