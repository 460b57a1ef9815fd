package reconcile

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"hsync/diffing"
	"hsync/snapshots"
)

// merged is the result of a merge. In a conflict, entry has our side wherever the two disagree.
type merged struct {
	entry snapshots.Entry
	// disputed has the settings in conflict, or the zero Setting if the whole file is.
	disputed []diffing.Setting
}

func (m merged) conflict() bool { return len(m.disputed) > 0 }

// unmerged is a conflict of the whole file.
func unmerged(ours snapshots.Entry) merged { return merged{ours, wholeFile} }

var wholeFile = []diffing.Setting{{}}

// merge takes each bit of privacy from the side that changed it. That never conflicts, not even with a deletion.
func (o *objects) merge(path string, base, ours, theirs snapshots.Entry) merged {
	m := o.mergeBare(path, base.Bare(), ours.Bare(), theirs.Bare())
	privacy := ours.Private&theirs.Private | (ours.Private|theirs.Private)&^base.Private
	if absent(ours) || absent(theirs) {
		privacy = ours.Private | theirs.Private
	}
	m.entry = m.entry.WithPrivacy(privacy)
	return m
}

func (o *objects) mergeBare(path string, base, ours, theirs snapshots.Entry) merged {
	switch {
	case base == ours:
		return merged{entry: theirs}
	case base == theirs || ours == theirs:
		return merged{entry: ours}
	case absent(ours) || absent(theirs):
		return unmerged(ours)
	}
	m := o.mergeContent(path, base, ours, theirs)
	m.entry.Exec = ours.Exec
	if ours.Exec == base.Exec {
		m.entry.Exec = theirs.Exec
	}
	return m
}

func (o *objects) mergeContent(path string, base, ours, theirs snapshots.Entry) merged {
	switch {
	case base.ID == ours.ID:
		return merged{entry: theirs}
	case base.ID == theirs.ID || ours.ID == theirs.ID:
		return merged{entry: ours}
	case !o.mayRead(path, ours) || !o.mayRead(path, theirs):
		return unmerged(ours)
	}
	was, _ := o.get(base.ID) // One that is lost counts as empty.
	if o.isSettings(path) {
		if data, keys, err := diffing.MergeSettings(o.restate(was), o.restate(o.need(path, ours)), o.restate(o.need(path, theirs))); err == nil {
			return merged{snapshots.Entry{ID: o.put(data)}, keys}
		}
	} else if len(was) > 0 || o.has(ours) && o.has(theirs) {
		if data, ok := diffing.MergeText(path, was, o.need(path, ours), o.need(path, theirs)); ok {
			return merged{entry: snapshots.Entry{ID: o.put(data)}}
		}
	}
	return unmerged(ours)
}

func (o *objects) has(entry snapshots.Entry) bool {
	_, err := o.get(entry.ID)
	return err == nil
}

// edits lists what the hosts that send have done to a path, in an order that their names have no part in.
func (s *syncing) edits(path string) (edits []file) {
	for _, h := range s.hosts {
		if f := h.files[path]; h.Role != ReceiveOnly && f.edited() {
			edits = append(edits, f)
		}
	}
	slices.SortFunc(edits, func(a, b file) int { return cmp.Or(compare(a.version, b.version), compare(a.Base, b.Base)) })
	return edits
}

// rebase adds edits to start, which is the agreed entry or an edit of it. Each is first moved onto the agreed entry,
// so that an old version on one host cannot undo what another host does now.
func (s *syncing) rebase(path string, start snapshots.Entry, edits []file) merged {
	all := merged{entry: start}
	for _, f := range edits {
		moved := s.merge(path, f.Base, s.agreed.Get(path), f.version)
		added := s.merge(path, s.agreed.Get(path), all.entry, moved.entry)
		all = merged{added.entry, slices.Concat(all.disputed, moved.disputed, added.disputed)}
	}
	return all
}

// mergePath gives the next entry at a path. What is in conflict there stays as it was agreed.
func (s *syncing) mergePath(path string) snapshots.Entry {
	m := s.rebase(path, s.agreed.Get(path), s.edits(path))
	if m.conflict() || s.Resolutions[path].PartyAway {
		if winner, settled := s.settled(path, s.inPlay(path), s.edits(path)); settled {
			return winner
		}
	}
	if m.conflict() {
		s.dispute(path, m.disputed, s.inPlay(path))
	}
	return s.graft(m.entry, s.agreed.Get(path), m.disputed)
}

func (s *syncing) inPlay(path string) []snapshots.Entry {
	versions := []snapshots.Entry{s.agreed.Get(path)}
	for _, f := range s.edits(path) {
		versions = append(versions, f.version)
	}
	return versions
}

// dispute records a conflict between the hosts that send.
func (s *syncing) dispute(path string, disputed []diffing.Setting, inPlay []snapshots.Entry) {
	for _, setting := range disputed {
		s.disputed[path] = append(s.disputed[path], Part{path, setting})
	}
	c := &Conflict{Path: path, Keys: keysOf(s.disputed[path]), Base: s.agreed.Get(path).Bare(), Versions: map[string]snapshots.Entry{}, Among: distinct(inPlay)}
	shown := false
	for _, h := range s.hosts {
		if f := s.fileOf(h, path); !f.apart && (h.Role != ReceiveOnly || !f.edited()) {
			c.Versions[h.Name] = f.version.Bare()
			shown = shown || f.version.Bare() == s.agreed.Get(path).Bare()
		}
	}
	// If no host holds the agreed version it stays the base, so that the owner sees what each side would drop from it.
	for _, f := range s.edits(path) {
		if shown && f.Base.Bare() != s.agreed.Get(path).Bare() {
			c.Base = f.Base.Bare()
		}
	}
	s.conflicts[path] = c
}

func keysOf(parts []Part) (keys []string) {
	for _, part := range parts {
		if !part.IsFile() {
			keys = append(keys, part.String())
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func distinct(entries []snapshots.Entry) []snapshots.Entry {
	return slices.Compact(slices.SortedFunc(slices.Values(entries), compare))
}

func compare(a, b snapshots.Entry) int {
	switch order := bytes.Compare(a.ID[:], b.ID[:]); {
	case order != 0:
		return order
	case a.Exec == b.Exec:
		return cmp.Compare(a.Private, b.Private)
	case a.Exec:
		return 1
	}
	return -1
}

// Take gives the Winner that settles a conflict in one host's favour, and its content, which the caller stores. That
// is the host's file, or for settings the merge in which it wins only the keys in conflict.
func Take(in Input, c Conflict, host string) (content []byte, winner snapshots.Entry, err error) {
	winner, ok := c.Versions[host]
	if !ok {
		return nil, winner, fmt.Errorf("%s has no version of %s in this conflict", host, c.Path)
	}
	s, err := agree(in)
	if err != nil {
		return nil, snapshots.Entry{}, err
	}
	if len(c.Keys) > 0 && !absent(winner) {
		winner = s.withoutRevived(c.Path, host, s.favour(c, host))
	}
	content = s.need(c.Path, winner)
	return content, winner, s.err
}

func (s *syncing) favour(c Conflict, name string) snapshots.Entry {
	path, chosen := c.Path, c.Versions[name]
	for _, h := range s.hosts {
		_, party := c.Versions[h.Name]
		f := s.fileOf(h, path)
		switch {
		case party && h.Role == ReceiveOnly && f.edited() && h.Name == name:
			return s.merge(path, f.Base, f.version, s.next.Get(path)).entry
		case party && h.Role == ReceiveOnly && f.edited():
			return s.merge(path, f.Base, s.next.Get(path), f.version).entry
		case h.Name == name:
			chosen = s.merge(path, f.Base, f.version, s.agreed.Get(path)).entry
		}
	}
	// A deletion of the whole file has no keys to win with.
	edits := slices.DeleteFunc(s.edits(path), func(f file) bool { return absent(f.version) })
	return s.rebase(path, chosen, edits).entry
}
