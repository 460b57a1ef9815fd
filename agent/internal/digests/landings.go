package digests

import (
	"maps"

	"hsync/agent/internal/state"
	"hsync/agent/internal/wire"
	"hsync/transport"
)

// landing is a move that a host has confirmed, and the number of its digest that was held then.
type landing struct {
	Move  wire.Move `cbor:"move"`
	After uint64    `cbor:"after"`
}

func (b Book) landings() map[transport.HostID]landing {
	landings := map[transport.HostID]landing{}
	saved, _ := state.Load[map[transport.HostID]landing](b.State.Path(state.Landings)) // The digests alone will do.
	maps.Copy(landings, saved)
	return landings
}

// NoteLandings keeps the moves that hosts have confirmed, as one may go to sleep before its next digest is fetched.
func (b Book) NoteLandings(moves map[transport.HostID]wire.Move) {
	landings := b.landings()
	for host, move := range moves {
		landings[host] = landing{wire.Move{To: move.To, Position: move.Position}, b.Last(host).Number}
	}
	state.SaveCache(b.State.Path(state.Landings), landings)
}

// WithLanding gives a host's digest with the files of a sync that it has confirmed since.
func (b Book) WithLanding(host transport.HostID, digest wire.Digest) wire.Digest {
	last, found := b.landings()[host]
	if !found || digest.Number > last.After || digest.Round == last.Move.Position.Head {
		return digest
	}
	if _, err := b.State.Objects.ReadTree(last.Move.To); err == nil {
		digest.Tree, digest.Round, digest.Standing.Marks = last.Move.To, last.Move.Position.Head, last.Move.Position.Marks
	}
	return digest
}
