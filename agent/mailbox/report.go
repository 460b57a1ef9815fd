package mailbox

import (
	"time"

	"hsync/agent/internal/carrier"
)

// Report is how the mailbox stands.
type Report struct {
	Place string `json:"place"`
	// Problem says why letters could not be read or written.
	Problem string       `json:"problem,omitempty"`
	Hosts   []HostReport `json:"hosts"`
	// Judged counts the gates of other hosts that this one has just answered.
	Judged int `json:"judged,omitempty"`
}

// HostReport is how letters stand with another host.
type HostReport struct {
	Name string `json:"name"`
	// Heard is when its last letter was written, by its own clock.
	Heard time.Time `json:"heard,omitzero"`
	// Taken is set once it has said that it has all that this host left for it.
	Taken bool `json:"taken"`
	// Problem says why it may have written more than this host has read.
	Problem string `json:"problem,omitempty"`
}

// Report goes by the last visit.
func (m *Mailbox) Report() Report {
	report := Report{Place: carrier.Shown(m.config().Place), Problem: m.Problem(), Hosts: []HostReport{}}
	in, out := m.inbox(), m.outboxes()
	for _, host := range m.State.Member.Others() {
		from, edition := in.From[host.ID], out[host.ID].Edition
		report.Hosts = append(report.Hosts, HostReport{
			Name: host.Name, Heard: from.Last.Time.Truncate(time.Second), Taken: edition > 0 && from.Last.Ack.Taken == edition,
			Problem: from.problem(),
		})
	}
	return report
}
