package syncer

import (
	"hsync/agent/internal/digests"
	"hsync/agent/internal/wire"
	"hsync/transport"
)

// noteLandings lets status know what the other hosts have confirmed.
func (p *Plan) noteLandings() {
	s, confirmed := p.merging.Syncer, map[transport.HostID]wire.Move{}
	for _, host := range p.Hosts {
		if move, moved := p.commit.Change.Moves[host.id]; moved && host.Applied && host.id != s.State.Member.Self().ID {
			confirmed[host.id] = move
		}
	}
	digests.Book{State: s.State, Workspace: s.Workspace, Peers: s.Peers}.NoteLandings(confirmed)
}
