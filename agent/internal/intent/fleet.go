package intent

import (
	"cmp"
	"maps"
	"slices"

	"hsync/agent/internal/state"
	"hsync/agent/internal/syncing"
	"hsync/agent/internal/wire"
	"hsync/checks/facts"
	"hsync/diffing/reconcile"
	"hsync/transport"
)

// Belongs reports whether a component is meant for a host.
type Belongs func(component, host string, os facts.OS) bool

// Host is a member, and what it has said.
type Host struct {
	ID   transport.HostID
	Name string
	Role reconcile.Role
	wire.Intent
}

// Fleet compares hosts. It reads no disk, clock or network.
type Fleet struct {
	Hosts   []Host
	Belongs Belongs
	// AllowDeletes passes on doubtful removals.
	AllowDeletes bool
}

// FleetOf has those members of the roster that have said something, under the roles and the policy in force.
func FleetOf(st *state.State, said map[transport.HostID]wire.Intent) (Fleet, error) {
	roles, err := syncing.Roles(st)
	if err != nil {
		return Fleet{}, err
	}
	_, rules, err := st.Policy.InForce()
	if err != nil {
		return Fleet{}, err
	}
	fleet := Fleet{Belongs: rules.ComponentBelongs}
	for _, member := range st.Member.Hosts() {
		if intent, spoke := said[member.ID]; spoke {
			fleet.Hosts = append(fleet.Hosts, Host{ID: member.ID, Name: member.Name, Role: roles[member.ID], Intent: intent})
		}
	}
	slices.SortFunc(fleet.Hosts, func(a, b Host) int { return cmp.Compare(a.Name, b.Name) }) // Every host says the same.
	fleet.Hosts = recognise(fleet.Hosts)
	return fleet, nil
}

func (f Fleet) isFor(host Host, ref string) bool { return f.Belongs(ref, host.Name, host.Terminal) }

// sends reports whether a host's own edits of a component count for the others.
func (f Fleet) sends(host Host, ref string) bool {
	return host.Role != reconcile.ReceiveOnly && f.isFor(host, ref)
}

// components lists all that any host has, has had or asks for.
func (f Fleet) components() (refs []string) {
	for _, host := range f.Hosts {
		refs = slices.Concat(refs, namedBy(host.Intent), sortedKeys(host.Declared))
		for ref := range host.Enabled {
			refs = append(refs, marketOf(ref))
		}
	}
	return union(refs)
}

// heads gives the latest revisions of a component.
func (f Fleet) heads(ref string) []wire.Revision {
	var known []wire.Revision
	for _, host := range f.Hosts {
		known = append(known, host.Agreed[ref]...)
		if own := f.revisionOf(host, ref); own.ID != 0 && f.sends(host, ref) {
			known = append(known, own)
		}
	}
	return latest(known)
}

// revisionOf is what a host holds. One that has no record of syncing it may have made it anew, so no removal replaces it.
func (f Fleet) revisionOf(host Host, ref string) wire.Revision {
	own := host.Held[ref].Revision
	removes := func(other wire.Revision) bool { return !present(other) && replaces(other, own) }
	wasRemoved := func(other Host) bool {
		return removes(other.Held[ref].Revision) && f.sends(other, ref) || slices.ContainsFunc(other.Agreed[ref], removes)
	}
	if host.Held[ref].Unsynced && slices.ContainsFunc(f.Hosts, wasRemoved) {
		own.ID = sumOf(own.ID, host.ID)
		own.Depth++
	}
	return own
}

// agreed gives the latest revisions of every component.
func (f Fleet) agreed() map[string][]wire.Revision {
	agreed := map[string][]wire.Revision{}
	for _, ref := range f.components() {
		if heads := f.heads(ref); len(heads) > 0 {
			agreed[ref] = heads
		}
	}
	return agreed
}

// news gives what a host has yet to learn of what is agreed.
func (f Fleet) news(host Host, agreed map[string][]wire.Revision) map[string][]wire.Revision {
	isItsOwn := func(ref string) bool { return f.isFor(host, ref) }
	// What has never left the hosts where it belongs is no concern of the others.
	concerns := func(ref string) bool { return isItsOwn(ref) || present(host.Held[ref].Revision) }
	news := toldOf(agreed, concerns, isItsOwn)
	before, after := told(host.Intent, all, none), told(learn(host.Intent, news), all, none)
	maps.DeleteFunc(news, func(ref string, heads []wire.Revision) bool {
		same := wire.Hash([]any{before.Held[ref], before.Agreed[ref]}) == wire.Hash([]any{after.Held[ref], after.Agreed[ref]})
		return same && (!slices.ContainsFunc(heads, isWhole) || !slices.ContainsFunc(host.Agreed[ref], isOutline))
	})
	return news
}

func isWhole(r wire.Revision) bool { return r.Definition.JSON != nil }

func isOutline(r wire.Revision) bool { return present(r) && !isWhole(r) }

// HasNews reports whether a sync would tell a host something new.
func (f Fleet) HasNews() bool {
	agreed := f.agreed()
	return slices.ContainsFunc(f.Hosts, func(host Host) bool { return host.Unreadable == "" && len(f.news(host, agreed)) > 0 })
}

// HasSteps reports whether some host's client has a step of those chosen.
func (f Fleet) HasSteps(chosen Consent) bool {
	return slices.ContainsFunc(f.Hosts, func(host Host) bool {
		return slices.ContainsFunc(f.Steps(host), func(step Step) bool { return step.ForClient() && chosen(host, step) })
	})
}

// holders names the hosts that have a definition of a component, or for the zero Definition have removed it.
func (f Fleet) holders(ref string, definition wire.Definition) (names []string) {
	for _, host := range f.Hosts {
		if own := host.Held[ref].Revision; own.ID != 0 && own.Definition.Sum == definition.Sum && f.isFor(host, ref) {
			names = append(names, host.Name)
		}
	}
	return names
}
