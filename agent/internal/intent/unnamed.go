package intent

import (
	"maps"
	"slices"

	"hsync/agent/internal/wire"
)

// A host does not name what is its alone. Yet another that has or had it does, and would take silence for a lack. So
// the host gives its outline under the sum of its name, which tells something only to those who know the name.

// disclose is told, with the components that it does not name as Unnamed.
func disclose(own wire.Intent, names, defines func(ref string) bool) wire.Intent {
	shown, outlines := told(own, names, defines), told(own, all, none)
	shown.Unnamed = map[uint64]wire.Unnamed{}
	for _, ref := range namedBy(own) {
		if names(ref) {
			continue
		}
		unnamed := wire.Unnamed{Held: outlines.Held[ref], Agreed: outlines.Agreed[ref]}
		unnamed.Enabled, unnamed.Listed = own.Enabled[ref]
		if trouble, found := own.Troubles[ref]; found {
			unnamed.Trouble = concealed(trouble)
		}
		shown.Unnamed[sumOf(ref)] = unnamed
	}
	return shown
}

func namedBy(host wire.Intent) []string {
	return union(sortedKeys(host.Held), sortedKeys(host.Agreed), sortedKeys(host.Enabled))
}

// recognise gives its name back to each unnamed component that some host names.
func recognise(hosts []Host) []Host {
	refs := Fleet{Hosts: hosts}.components()
	hosts = slices.Clone(hosts)
	for i := range hosts {
		host := &hosts[i].Intent
		for _, ref := range refs {
			unnamed, found := host.Unnamed[sumOf(ref)]
			if !found {
				continue
			}
			host.Held = with(host.Held, ref, unnamed.Held)
			host.Agreed = with(host.Agreed, ref, unnamed.Agreed)
			host.Troubles = with(host.Troubles, ref, unnamed.Trouble)
			if unnamed.Listed {
				host.Enabled = with(host.Enabled, ref, unnamed.Enabled)
			}
		}
	}
	return hosts
}

// with leaves the map as it is, since a digest may share it.
func with[V any](entries map[string]V, ref string, value V) map[string]V {
	more := map[string]V{}
	maps.Copy(more, entries)
	more[ref] = value
	return more
}
