package render

import (
	"slices"
	"strings"

	"hsync/agent/edit"
	"hsync/agent/syncer"
)

// Placing writes the plan of `hsync only`.
func Placing(p *Page, plan edit.OnlyPlan) {
	p.Heading("On %s:", plan.Where)
	for _, name := range slices.Concat(plan.Components, plan.Paths) {
		p.line(cyan.of("  %s", name))
	}
	if len(plan.Shared) > 0 {
		p.Say("Not moved with it, as other components may use it too: %s.", list(plan.Shared))
	}
	Changes(p, plan.Changes)
	// Servers and plugins are installed by the client, and no sync writes them.
	if len(plan.Paths) == 0 && !slices.ContainsFunc(plan.Components, func(name string) bool { return strings.HasPrefix(name, "hook/") }) {
		p.Say("A sync asks for it on those hosts alone.")
		return
	}
	if len(plan.Leaves) > 0 {
		p.Say("The next `hsync sync` withdraws it from %s, if it is there.", list(plan.Leaves))
	}
	if len(plan.Reaches) > 0 {
		p.Say("The next `hsync sync` brings it to %s.", list(plan.Reaches))
	}
}

// Overriding writes the plan of `hsync override`.
func Overriding(p *Page, plan edit.OverridePlan) {
	Changes(p, plan.Changes)
	if plan.Removed {
		p.Say("With the next `hsync sync`, %s takes the %s that the others share, in the place of its own.", plan.Host, plan.Key)
		return
	}
	p.Say("%s keeps its own %s, which you set in its settings.json. The other hosts go on sharing theirs.", plan.Host, plan.Key)
}

// parts says what hosts keep that belongs to others, and which of their hsync.toml is not in force.
func parts(p *Page, hosts []syncer.HostSync) {
	for _, host := range hosts {
		for _, stay := range host.Stays {
			p.warn("%s keeps %s, which belongs to other hosts: %s.", host.Host, stay.What, stay.Why)
		}
	}
	awaiting := slices.DeleteFunc(slices.Clone(hosts), func(host syncer.HostSync) bool { return len(host.NotInForce) == 0 })
	for _, alike := range groupBy(awaiting, func(host syncer.HostSync) string { return strings.Join(host.NotInForce, "\n") }) {
		p.warn("hsync.toml on %s is not in force, so none of this holds yet, and what it would let travel stays behind:",
			list(mapped(alike, func(host syncer.HostSync) string { return host.Host })))
		for _, line := range alike[0].NotInForce {
			p.wrapped(indent(4), plain.of("%s", line))
		}
		p.advise("If it is meant, run `hsync gate --accept-policy` on %s.", alike[0].Host)
	}
}
