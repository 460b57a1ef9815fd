package transport

import (
	"time"

	"hsync/transport/internal/lan"
)

// watchNetwork keeps mDNS on the current interfaces, and calls everyone when they change.
func (n *Node) watchNetwork() {
	if lan.IsLoopback(n.listen) {
		return
	}
	beacon := lan.Beacon{ID: string(n.fleet.id), Listen: n.listen, Log: n.log}
	defer beacon.Close()
	beacon.Refresh()
	tick := time.NewTicker(n.config.Interval)
	defer tick.Stop()
	for {
		select {
		case <-n.ctx.Done():
			return
		case <-tick.C:
		}
		if beacon.Refresh() {
			n.fleet.hangUpAll()
			n.editNote(func(*note) {})
		}
	}
}
