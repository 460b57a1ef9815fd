package edit

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"hsync/agent/reports"
	"hsync/checks/harness"
	"hsync/checks/policy"
	"hsync/parity"
)

// requireInstalledHandover refuses to give a server or a plugin only to hosts that lack it. Nothing travels from a host
// where it does not belong, so it would never arrive.
func (a *Amender) requireInstalledHandover(ctx context.Context, s *selection, what string) error {
	if s.requireHolder(what) == nil {
		return nil
	}
	// A host may have installed it since it was last heard.
	a.askHosts(ctx)
	s.hosts = append(s.hosts[:1], a.otherHosts()...)
	return s.requireHolder(what)
}

func (s *selection) requireHolder(what string) error {
	takers := s.hostsIn(s.audience)
	stays := func(host string) bool { return slices.Contains(takers, host) }
	for _, ref := range s.installed() {
		holders := s.holdersOf(ref)
		if len(holders) > 0 && len(takers) > 0 && !slices.ContainsFunc(holders, stays) {
			return reports.Refusal(fmt.Sprintf("%s is on %s, and must reach %s first: run `hsync only %s --host %s --host %s` and `hsync sync --install`, and then this again",
				ref, holders[0], takers[0], what, holders[0], takers[0]))
		}
	}
	return nil
}

// installed lists the selected servers and plugins. One that is another host's alone is known only by its table.
func (s *selection) installed() (refs []string) {
	for _, item := range s.items() {
		if item.List != policy.Components || strings.HasPrefix(item.Name, harness.HookKind.Ref("")) {
			continue
		}
		known := len(refs)
		for _, component := range s.components() {
			if policy.Matches(item.Name, policy.NamesOf(component.Ref())) {
				refs = append(refs, component.Ref())
			}
		}
		if len(refs) == known {
			refs = append(refs, item.Name)
		}
	}
	return refs
}

// holdersOf names the hosts that have a component, or may. Another host does not list what is its alone.
func (s *selection) holdersOf(ref string) (names []string) {
	before := s.rules.AudienceOfNames(policy.NamesOf(ref))
	for i, host := range s.hosts {
		lists := slices.ContainsFunc(host.Components, func(c parity.Component) bool { return c.Ref() == ref && c.Scope == harness.UserScope })
		isOther := i > 0
		if lists || isOther && before.IsOneHost() && before.Includes(host.Name, host.Facts.OS) {
			names = append(names, host.Name)
		}
	}
	return names
}
