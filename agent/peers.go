package agent

import (
	"context"
	"slices"
	"sync"
	"time"

	"hsync/transport"
)

// optionalPatience keeps a laptop that is asleep from slowing every sync.
const optionalPatience = time.Second

// asking says what a command waits for, until the function that it returns is called.
func (h *Host) asking() (done func()) {
	h.progress("Asking the other hosts")
	return func() { h.progress("") }
}

// share is tellPeers as a step of its own, which a host that is asleep makes a noticeable wait.
func (h *Host) share(ctx context.Context) {
	defer h.asking()()
	h.tellPeers(ctx)
}

// tellPeers exchanges the roster, the policy and records with the hosts that are awake. The rest hear from an agent.
// It returns the peers that did not answer.
func (h *Host) tellPeers(ctx context.Context) map[transport.HostID]error {
	if paired, _ := h.paired(); !paired {
		return nil
	}
	roster, away := h.fleet.Roster(), map[transport.HostID]error{}
	for i, err := range h.tell(ctx, roster) {
		if host := roster.Hosts()[i]; err != nil && host.ID != h.fleet.Self().ID {
			away[host.ID] = err
		}
	}
	return away
}

func (h *Host) isOptional(id transport.HostID) bool {
	return slices.ContainsFunc(h.fleet.Roster().Hosts(), func(host transport.Host) bool { return host.ID == id && host.Optional })
}

func (h *Host) tell(ctx context.Context, roster transport.Roster) []error {
	ctx, cancel := context.WithTimeout(ctx, surveyTimeout)
	defer cancel()
	return eachHost(roster, func(host transport.Host) error { return h.tellPeer(ctx, host) })
}

func (h *Host) tellPeer(ctx context.Context, host transport.Host) error {
	greeting, cancel := ctx, func() {}
	if host.Optional {
		greeting, cancel = context.WithTimeout(ctx, optionalPatience)
	}
	defer cancel()
	if err := h.gate().CatchUp(greeting, host.ID); err != nil {
		return err
	}
	_ = h.records().Exchange(ctx, host.ID) // A long exchange is finished by the agents.
	return nil
}

func eachHost[T any](roster transport.Roster, ask func(transport.Host) T) []T {
	hosts := roster.Hosts()
	answers := make([]T, len(hosts))
	var asking sync.WaitGroup
	for i, host := range hosts {
		asking.Go(func() { answers[i] = ask(host) })
	}
	asking.Wait()
	return answers
}
