package digests

import (
	"hsync/agent/internal/intent"
	"hsync/agent/internal/wire"
	"hsync/transport"
)

// InstallWaits says what each host's client lacks, from the hosts' digests alone.
func (b Book) InstallWaits(digests map[transport.HostID]wire.Digest) []wire.Wait {
	said := map[transport.HostID]wire.Intent{}
	for host, digest := range digests {
		if digest.Intent != nil {
			said[host] = *digest.Intent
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
