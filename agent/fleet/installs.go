package fleet

import (
	"slices"

	"hsync/agent/internal/wire"
	"hsync/transport"
)

// installWaits says what each host's client lacks, but for the components whose difference the owner has accepted.
func (sv *Survey) installWaits(all []Heard, accepted map[string]bool) []wire.Wait {
	if len(all) < 2 {
		return nil
	}
	said := map[transport.HostID]wire.Digest{}
	for _, heard := range all {
		said[heard.Host.ID] = heard.Digest
	}
	return slices.DeleteFunc(sv.Digests.InstallWaits(said), func(wait wire.Wait) bool { return accepted[wait.What] })
}
