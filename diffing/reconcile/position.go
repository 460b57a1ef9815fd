package reconcile

import "hsync/snapshots"

// Position is what a host stores between syncs. Its base is the tree of Head, except at marked paths. The zero
// Position, of a host that never synced or lost its state, has an empty base.
type Position struct {
	Head  snapshots.ID    `cbor:"head"`
	Marks map[string]Mark `cbor:"marks,omitempty"`
	// Unsent lists the paths that the host could not send at its last sync either.
	Unsent []string `cbor:"unsent,omitempty"`
	// Rebases are the latest that it has heard of.
	Rebases []Rebase `cbor:"rebases,omitempty"`
}

// Mark is a path where a host does not simply stand on its head. Later merges read the contents it names.
type Mark struct {
	// Base is what the host's edits are measured from, and Round the round that it dates from.
	Base  snapshots.Entry `cbor:"base,omitzero"`
	Round snapshots.ID    `cbor:"round,omitzero"`
	// Since stands in for the number of Round where there is none. It is the round at which that was first so.
	Since uint64 `cbor:"since,omitempty"`
	// Sent says that Round has the host's version, but the host did not take Round's.
	Sent bool `cbor:"sent,omitempty"`
	// Foreign says that the path was another host's. A copy that is gone since then was tidied away, not deleted for all.
	Foreign bool `cbor:"foreign,omitempty"`
	// Seen is how the host reads back Wrote. The difference is no edit.
	Wrote snapshots.Entry `cbor:"wrote,omitzero"`
	Seen  snapshots.Entry `cbor:"seen,omitzero"`
}

// Landed records that the host wrote wanted but will read it back as got, for lack of a secret or of execute bits.
// The content of got should be stored: without it, the next edit of the file can only add to it.
func (p *Position) Landed(path string, wanted, got snapshots.Entry) {
	if wanted == got {
		return
	}
	mark, marked := p.Marks[path]
	if !marked {
		mark = Mark{Base: wanted, Round: p.Head}
	}
	// What the host keeps private of its own accord is no part of what it took.
	if mark.Wrote.ID == wanted.ID {
		wanted.Private = mark.Wrote.Private
	}
	mark.Wrote, mark.Seen = wanted, got
	if p.Marks == nil {
		p.Marks = map[string]Mark{}
	}
	p.Marks[path] = mark
}

// host is a side, measured against the winning chain.
type host struct {
	Side
	fork snapshots.ID   // the latest round of the chain that it has had
	base snapshots.Tree // of that round
	// files has every path where its tree, its base and the agreed tree are not all one, or that it has marked.
	files map[string]file
	// arrived is filled in by arrivals.
	arrived map[snapshots.ID][]string
}

// file is one host's state at one path.
type file struct {
	Mark
	// version is what it holds, as it would be on a host that lacked nothing.
	version snapshots.Entry
	// apart is set if the path is unknown or foreign.
	apart bool
}

func (f file) edited() bool { return !f.apart && f.version != f.Base }

func (s *syncing) newHost(side Side) *host {
	h := &host{Side: side, fork: s.chain.fork(side.Position.Head), files: map[string]file{}}
	h.base = s.treeAt(h.fork)
	if h.base.IsZero() {
		h.fork = snapshots.ID{}
	}
	note := func(path string) { h.files[path] = s.fileOf(h, path) }
	for _, other := range []snapshots.Tree{h.Tree, s.agreed} {
		for d := range h.base.Diff(other) {
			note(d.Path)
		}
	}
	for path := range h.Position.Marks {
		note(path)
	}
	return h
}

func (s *syncing) fileOf(h *host, path string) file {
	if f, known := h.files[path]; known {
		return f
	}
	f, own := file{Mark: s.markOf(h, path)}, h.Tree.Get(path)
	if stored, marked := h.Position.Marks[path]; f.Round.IsZero() && (!marked || !stored.Round.IsZero()) {
		f.Since = s.chain.latest.Number
	}
	// One from a longer chain that has been lost would outdate even a new resolution.
	f.Since = min(f.Since, s.chain.latest.Number)
	if f.Foreign && absent(own) {
		f.Mark = Mark{}
	}
	f.Foreign = false
	switch {
	case h.Tree.Hides(path):
		f.apart, f.Foreign = true, h.isForeign(path)
	case h.isForeign(path):
		f.apart = true
		if absent(own) { // Should the path become this host's again, that must not read as a deletion.
			f.Mark = Mark{}
		}
	default:
		f.version = s.asWritten(path, f.Mark, own)
		// An editor that saves by making a new file drops its mode. Only a chmod on its own opens a file up.
		if f.version.ID != f.Base.ID {
			f.version = f.version.WithPrivacy(f.Base.Private)
		}
		f.Wrote, f.Seen = f.version, own
		if f.version == s.agreed.Get(path) {
			f.Base, f.Round, f.Sent = f.version, s.chain.head, false
		}
	}
	return f
}

// markOf gives the base at a path, rewound to the chain.
func (s *syncing) markOf(h *host, path string) Mark {
	mark, marked := h.Position.Marks[path]
	if !marked {
		return Mark{Base: s.rewound(path, h.Position.Head, h.fork), Round: h.fork}
	}
	if h.fork == h.Position.Head {
		return mark
	}
	// A mark rewinds from its own round, which may be older than the host's fork.
	switch fork := s.chain.fork(mark.Round); {
	case fork == mark.Round:
	case mark.Sent: // It may never have had the fork's version.
		mark.Base, mark.Round, mark.Sent = snapshots.Entry{}, snapshots.ID{}, false
	default:
		mark.Base, mark.Round = s.rewound(path, mark.Round, fork), fork
	}
	return mark
}

// asWritten puts back into a host's entry what it could not hold.
func (s *syncing) asWritten(path string, mark Mark, own snapshots.Entry) snapshots.Entry {
	if mark.Wrote == mark.Seen {
		return own
	}
	return s.merge(path, mark.Seen, own, mark.Wrote).entry
}
