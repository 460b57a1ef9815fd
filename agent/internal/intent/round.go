package intent

import (
	"context"
	"fmt"
	"slices"
	"time"

	"hsync/agent/internal/peer"
	"hsync/agent/internal/state"
	"hsync/agent/internal/wire"
	"hsync/internal/jsondoc"
	"hsync/transport"
)

// stepLimit allows for the several runs of the client that one step may take.
const stepLimit = 4 * callLimit

// Round is the part of a sync that this package leads: it asks the hosts, and then has each learn and install.
type Round struct {
	Fleet
	// ask puts a request to one host.
	ask func(context.Context, Host, wire.IntentRequest) (wire.Intent, error)
}

// Ask begins a round among some hosts. One that does not answer is Unreadable, and takes no part.
func Ask(ctx context.Context, st *state.State, peers *peer.Peers, hosts []transport.HostID) (*Round, error) {
	asked := map[transport.HostID]wire.Intent{}
	for _, id := range hosts {
		asked[id] = wire.Intent{}
	}
	fleet, err := FleetOf(st, asked)
	r := &Round{Fleet: fleet, ask: func(ctx context.Context, host Host, request wire.IntentRequest) (wire.Intent, error) {
		request.OS = st.System()
		return peers.Of(host.ID).Intent(ctx, request)
	}}
	r.Refresh(ctx)
	return r, err
}

// Refresh asks again, as after a sync has written settings.
func (r *Round) Refresh(ctx context.Context) {
	r.Hosts = peer.Each(ctx, peer.NoTimeout, r.Hosts, func(ctx context.Context, host Host) Host { return r.call(ctx, host, wire.IntentRequest{}) })
	r.Hosts = recognise(r.Hosts)
}

func (r *Round) call(ctx context.Context, host Host, request wire.IntentRequest) Host {
	ctx, cancel := context.WithTimeout(ctx, peer.OfferTimeout+time.Duration(len(request.Steps))*stepLimit)
	defer cancel()
	var err error
	if host.Intent, err = r.ask(ctx, host, request); err != nil {
		host.Intent = wire.Intent{Unreadable: err.Error()}
	}
	return host
}

// Host finds one that was asked.
func (r *Round) Host(id transport.HostID) (_ *Host, asked bool) {
	if at := slices.IndexFunc(r.Hosts, func(host Host) bool { return host.ID == id }); at >= 0 {
		return &r.Hosts[at], true
	}
	return nil, false
}

// Foresee has a host's settings change as its portable settings will. What those do not show, it keeps for itself.
func (h *Host) Foresee(before, after []byte) {
	wasEnabled, wasDeclared := listed(jsondoc.RootOf(before), (*jsondoc.Node).Value)
	enabled, declared := listed(jsondoc.RootOf(after), (*jsondoc.Node).Value)
	h.Enabled, h.Declared = foreseen(h.Enabled, wasEnabled, enabled), foreseen(h.Declared, wasDeclared, declared)
}

func foreseen[V any](own, before, after map[string]V) map[string]V {
	for ref, value := range own {
		if _, travels := before[ref]; !travels {
			after[ref] = value
		}
	}
	return after
}

// Installs describes a host's steps.
func (f Fleet) Installs(host Host) []Install {
	installs := []Install{}
	for _, step := range f.Steps(host) {
		installs = append(installs, describe(host.Intent, step))
	}
	return installs
}

// Consent reports whether a host's client may take a step.
type Consent func(host Host, step Step) bool

// AsShown agrees to the steps as they are now, and to no other. A plugin may arrive in a later version than the others
// have, so it also agrees to updating those.
func (f Fleet) AsShown() Consent {
	shown, plugins := map[uint64]bool{}, map[string]bool{}
	for _, host := range f.Hosts {
		for _, step := range f.Steps(host) {
			shown[sumOf(host.ID, keyOf(step.InstallStep))] = true
			plugins[step.Component] = true
		}
	}
	return func(host Host, step Step) bool {
		return shown[sumOf(host.ID, keyOf(step.InstallStep))] || step.Action == wire.Update && plugins[step.Component]
	}
}

// Finish tells each host what is agreed, and has it take the steps that there is consent for. It returns those that were
// carried out, by host.
func (r *Round) Finish(ctx context.Context, consent Consent) map[transport.HostID][]Install {
	done, tried := map[transport.HostID][]Install{}, map[uint64]bool{}
	// The second pass is for what follows from the first.
	for range 2 {
		agreed, before := r.agreed(), r.Fleet
		requests := map[transport.HostID]wire.IntentRequest{}
		for _, host := range r.Hosts {
			request := wire.IntentRequest{Agreed: r.news(host, agreed)}
			for _, step := range r.Steps(host) {
				if key := sumOf(host.ID, keyOf(step.InstallStep)); step.ForClient() && !tried[key] && consent(host, step) {
					request.Steps, tried[key] = append(request.Steps, step.InstallStep), true
				}
			}
			requests[host.ID] = request
		}
		r.tell(ctx, requests)
		for i, host := range r.Hosts {
			for _, step := range requests[host.ID].Steps {
				if host.Unreadable == "" && shows(host.Intent, step) {
					done[host.ID] = append(done[host.ID], describe(before.Hosts[i].Intent, Step{InstallStep: step}))
				}
			}
		}
	}
	return done
}

func (r *Round) tell(ctx context.Context, requests map[transport.HostID]wire.IntentRequest) {
	r.Hosts = peer.Each(ctx, peer.NoTimeout, r.Hosts, func(ctx context.Context, host Host) Host {
		if request := requests[host.ID]; host.Unreadable == "" && len(request.Agreed)+len(request.Steps) > 0 {
			return r.call(ctx, host, request)
		}
		return host
	})
	r.Hosts = recognise(r.Hosts)
}

// Disputes gives the sides of each component that waits for the owner.
func (f Fleet) Disputes() map[string]Step {
	disputes := map[string]Step{}
	for _, host := range f.Hosts {
		for _, step := range f.Steps(host) {
			if !step.ForClient() && len(step.Sides) > len(disputes[step.Component].Sides) {
				disputes[step.Component] = step
			}
		}
	}
	return disputes
}

// Take gives the revision by which what one host has replaces every other.
func (r *Round) Take(ref string, winner transport.Host) (wire.Revision, error) {
	host, asked := r.Host(winner.ID)
	if !asked || host.Unreadable != "" {
		return wire.Revision{}, fmt.Errorf("%s did not say what it has", winner.Name)
	}
	chosen, replaced := host.Held[ref].Revision, r.heads(ref)
	switch {
	case chosen.ID == 0:
		return wire.Revision{}, fmt.Errorf("%s has never had %s", winner.Name, ref)
	case isOutline(chosen):
		return wire.Revision{}, errElsewhere
	}
	for _, other := range r.Hosts {
		replaced = append(replaced, r.revisionOf(other, ref))
	}
	choice := revise(chosen.Definition, replaced...)
	choice.Needs = chosen.Needs
	return choice, nil
}

// Settle makes a revision from Take the agreed one. Hosts that are asleep hear of it from any other.
func (r *Round) Settle(ctx context.Context, ref string, choice wire.Revision) error {
	requests := map[transport.HostID]wire.IntentRequest{}
	for _, host := range r.Hosts {
		requests[host.ID] = wire.IntentRequest{Agreed: r.news(host, map[string][]wire.Revision{ref: {choice}})}
	}
	r.tell(ctx, requests)
	if !slices.ContainsFunc(r.heads(ref), func(head wire.Revision) bool { return head.ID == choice.ID }) {
		return fmt.Errorf("no host could save the choice for %s", ref)
	}
	return nil
}

// IsComponent reports whether a name could be that of a component which this package keeps.
func IsComponent(name string) bool {
	kind, _ := split(name)
	return kind == serverKind || kind == marketKind
}

// Identity is what hosts compare of a component: its definition, for a plugin its marketplace's, and its version.
func Identity(own *wire.Intent, ref string) (definition uint64, version string) {
	version = own.Held[ref].Version
	if kind, name := split(ref); kind == pluginKind && present(own.Held[ref].Revision) {
		ref = marketOf(name)
	}
	return own.Held[ref].Revision.Definition.Sum, version
}
