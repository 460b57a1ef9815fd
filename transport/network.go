package transport

import (
	"time"

	"hsync/transport/internal/lan"
)

// watchNetwork keeps mDNS on the current interfaces, and calls everyone when they change or the machine wakes.
func (n *Node) watchNetwork() {
	if lan.IsLoopback(n.listen) {
		return
	}
	beacon := lan.Beacon{ID: string(n.fleet.id), Listen: n.listen, Log: n.log}
	defer beacon.Close()
	beacon.Refresh()
	tick := time.NewTicker(n.config.interval)
	defer tick.Stop()
	for {
		before := time.Now().Round(0) // wall time, since the monotonic clock may stop in sleep
		select {
		case <-n.ctx.Done():
			return
		case <-tick.C:
		}
		if woke := time.Since(before) > 2*n.config.interval; beacon.Refresh() || woke {
			n.fleet.hangUpAll()
			n.editNote(func(*note) {})
		}
	}
}
