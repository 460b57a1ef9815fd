package digests

import (
	"hsync/agent/internal/intent"
	"hsync/agent/internal/wire"
	"hsync/transport"
)

// InstallWaits says what each host's client lacks, from this host's digest and the last one heard from each other.
func (b Book) InstallWaits(own wire.Digest) []wire.Wait {
	said := map[transport.HostID]wire.Intent{}
	for _, host := range b.State.Member.Hosts() {
		digest := own
		if host.ID != b.State.Member.Self().ID {
			digest = b.Last(host.ID).Digest
		}
		if digest.Intent != nil {
			said[host.ID] = *digest.Intent
		}
	}
	fleet, err := intent.FleetOf(b.State, said)
	if err != nil {
		return []wire.Wait{{
			Cause: wire.Uninstalled, What: "plugins and MCP servers", Hosts: []string{b.State.Member.Name()},
			Why: "they cannot be compared: " + err.Error(), Next: "Run `hsync verify`.",
		}}
	}
	return fleet.Waits()
}
