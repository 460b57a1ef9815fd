package transport

// Latest is the hint that a peer stands by. It reports false unless the peer is in reach and believed.
func (n *Node) Latest(id HostID) (Hint, bool) {
	l := n.link(id)
	if l == nil || n.fleet.twinned(id) != nil {
		return Hint{}, false
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.met || !l.lost.IsZero() || l.note.Hint == nil {
		return Hint{}, false
	}
	return *l.note.Hint, true
}
