// Package exchange brings the roster, the policy and the records level between hosts.
package exchange

import (
	"context"
	"time"

	"hsync/agent/internal/peer"
	"hsync/agent/internal/records"
	"hsync/agent/internal/state"
	"hsync/agent/mailbox"
	"hsync/agent/reports"
	"hsync/transport"
)

// Exchange tells the hosts that are awake. The rest hear from an agent.
type Exchange struct {
	State    *state.State
	Peers    *peer.Peers
	Records  records.Log
	Progress reports.Progress
	Mailbox  *mailbox.Mailbox
}

// optionalPatience keeps a laptop that is asleep from slowing every sync.
const optionalPatience = time.Second

// Share is WithAll as a step of its own, which a host that is asleep makes a noticeable wait. Those that do not
// answer are left a letter.
func (x *Exchange) Share(ctx context.Context) (away map[transport.HostID]error) {
	defer x.Progress.Asking()()
	away = x.WithAll(ctx)
	x.Mailbox.Post(ctx, mailbox.PostOptions{InReach: func(host transport.HostID) bool { return away[host] == nil }})
	return away
}

// WithAll exchanges the roster, the policy and records with the hosts that are awake. The rest hear from an agent.
// It first reads the mailbox, and returns the peers that did not answer.
func (x *Exchange) WithAll(ctx context.Context) map[transport.HostID]error {
	x.Mailbox.Collect(ctx)
	hosts, away := x.State.Member.Hosts(), map[transport.HostID]error{}
	for i, err := range peer.Each(ctx, peer.SurveyTimeout, hosts, x.With) {
		if err != nil && hosts[i].ID != x.State.Member.Self().ID {
			away[hosts[i].ID] = err
		}
	}
	return away
}

// With exchanges with one host.
func (x *Exchange) With(ctx context.Context, host transport.Host) error {
	greeting, cancel := ctx, func() {}
	if host.Optional {
		greeting, cancel = context.WithTimeout(ctx, optionalPatience)
	}
	defer cancel()
	if err := x.Peers.CatchUp(greeting, host.ID); err != nil {
		return err
	}
	_ = x.Records.Exchange(ctx, x.Peers, host.ID) // A long exchange is finished by the agents.
	return nil
}
