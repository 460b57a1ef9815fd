package syncer

import (
	"context"
	"slices"

	"hsync/agent/internal/intent"
	"hsync/checks/portable"
	"hsync/transport"
)

// Install is a plugin, marketplace or MCP server that a host's client has to add, change or remove.
type Install = intent.Install

// askInstalls begins a round among the hosts that made an offer.
func (m *merging) askInstalls(ctx context.Context) (*intent.Round, error) {
	var awake []transport.HostID
	for _, offer := range m.offers {
		if offer.err == nil {
			awake = append(awake, offer.host.ID)
		}
	}
	round, err := intent.Ask(ctx, m.State, m.Peers, awake)
	round.AllowDeletes = m.options.AllowDeletes
	return round, err
}

// addInstalls tells each host what it would lack once the files have landed.
func (p *Plan) addInstalls(ctx context.Context) (err error) {
	m := p.merging
	if p.installs, err = m.askInstalls(ctx); err != nil {
		return err
	}
	for _, offer := range m.offers {
		target, takesPart := m.outcome.Targets[offer.host.Name]
		host, asked := p.installs.Host(offer.host.ID)
		before, after := offer.tree.Get(portable.SettingsFile).ID, target.Tree.Get(portable.SettingsFile).ID
		if asked && takesPart && before != after {
			old, _ := m.State.Objects.Get(before) // A host may have no settings.
			now, _ := m.State.Objects.Get(after)
			host.Foresee(old, now)
		}
	}
	p.listInstalls()
	return nil
}

func (p *Plan) listInstalls() {
	for i := range p.Hosts {
		if host, asked := p.installs.Host(p.Hosts[i].id); asked && host.Unreadable != "" {
			p.Hosts[i].Install, p.Hosts[i].InstallUnknown = nil, host.Unreadable
		} else if asked {
			p.Hosts[i].Install, p.Hosts[i].InstallUnknown = p.installs.Installs(*host), ""
		}
	}
}

// applyInstalls follows the files. It has every host learn what is agreed and, if asked to, its client take the steps
// that the plan showed.
func (p *Plan) applyInstalls(ctx context.Context) {
	if p.installs == nil || p.Outdated() || p.Refused() {
		return
	}
	s, shown := p.merging.Syncer, p.installs.AsShown()
	if p.Installs() {
		s.Progress("Installing")
		defer s.Progress("")
	}
	p.installs.Refresh(ctx)
	done := p.installs.Finish(ctx, func(host intent.Host, step intent.Step) bool { return p.options.Install && shown(host, step) })
	for i := range p.Hosts {
		p.Hosts[i].Installed = done[p.Hosts[i].id]
	}
	p.listInstalls()
	s.wakeAgent(ctx)
}

// CarriesOut reports whether the hosts' clients are to install what they lack.
func (p *Plan) CarriesOut() bool { return p.options.Install }

// Installs reports whether applying the plan would start a host's client.
func (p *Plan) Installs() bool {
	return p.CarriesOut() && slices.ContainsFunc(p.Hosts, func(host HostSync) bool { return slices.ContainsFunc(host.Install, Install.ForClient) })
}

// Uninstalled names the hosts whose clients are not known to have what they should.
func (p *Plan) Uninstalled() (hosts []string) {
	for _, host := range p.Hosts {
		if len(host.Install) > 0 || host.InstallUnknown != "" {
			hosts = append(hosts, host.Host)
		}
	}
	return hosts
}

// InstallsWait reports whether a sync that was to install leaves something undone. A dry run has tried nothing, so there
// only what no try would mend counts.
func (p *Plan) InstallsWait(dryRun bool) bool {
	undone := func(install Install) bool { return !dryRun || !install.ForClient() }
	return p.CarriesOut() && slices.ContainsFunc(p.Hosts, func(host HostSync) bool {
		return host.InstallUnknown != "" || slices.ContainsFunc(host.Install, undone)
	})
}

// InvolvesClients reports whether some host's client has done something, or has something left to do.
func (p *Plan) InvolvesClients() bool {
	return len(p.Uninstalled()) > 0 || slices.ContainsFunc(p.Hosts, func(host HostSync) bool { return len(host.Installed) > 0 })
}
