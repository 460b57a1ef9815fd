package reconcile

import (
	"maps"
	"slices"
	"strings"

	"hsync/diffing"
	"hsync/snapshots"
)

// RoundsRemembered is how far back the hosts look for a deletion that one of them has no record of.
const RoundsRemembered = 500

// baseless reports a file of which the host cannot say what it last synced.
func (f file) baseless() bool { return f.Round.IsZero() && absent(f.Base) }

// disputeRevivals makes a conflict of each file and setting that the hosts once removed, and that a host without a
// base still has. It may be left over, or have been made again since, so it neither comes back nor goes.
func (s *syncing) disputeRevivals() {
	var suspects []string
	for _, name := range s.paths {
		open := s.isSettings(name) || absent(s.agreed.Get(name)) && s.conflicts[name] == nil
		if open && !s.resolvedAt[name] && slices.ContainsFunc(s.edits(name), file.baseless) {
			suspects = append(suspects, name)
		}
	}
	past := s.pastVersions(suspects)
	for _, name := range suspects {
		keys, revived := s.revivedIn(name, past[name])
		if !revived {
			continue
		}
		if s.conflicts[name] == nil {
			if winner, settled := s.settled(name, s.inPlay(name), s.edits(name)); settled {
				s.next = s.next.With(name, winner)
				continue
			}
		}
		// The whole file waits: once a part of it had landed the host would have a base, and the rest would pass for new.
		s.dispute(name, slices.Concat(keys, wholeFile), s.inPlay(name))
		s.conflicts[name].Revived = true
	}
}

func (s *syncing) revivedIn(name string, past []snapshots.ID) (keys []diffing.Setting, revived bool) {
	edits := s.edits(name)
	if absent(s.agreed.Get(name)) {
		return nil, len(past) > 0 && !slices.ContainsFunc(edits, func(f file) bool { return !f.baseless() })
	}
	// What a host with a base has, or has added again, is wanted.
	wanted, brought := s.valuesIn(s.agreed.Get(name).ID), map[setting]bool{}
	for _, f := range edits {
		if f.baseless() {
			maps.Copy(brought, s.valuesIn(f.version.ID))
		} else {
			maps.Copy(wanted, s.valuesIn(f.version.ID))
		}
	}
	for _, version := range past {
		had := false
		for value := range s.valuesIn(version) {
			if brought[value] && !wanted[value] {
				keys, had = append(keys, diffing.Setting{Key: value.key}), true
			}
		}
		if had {
			s.revivedFrom[name] = append(s.revivedFrom[name], snapshots.Entry{ID: version})
		}
	}
	return keys, len(keys) > 0
}

// setting is one value of a key, or one entry of a list.
type setting struct{ key, value string }

func (s *syncing) valuesIn(settings snapshots.ID) map[setting]bool {
	data, _ := s.get(settings) // A version that is lost, or does not parse, shows nothing.
	changes, _ := diffing.Keys(nil, data)
	values := map[setting]bool{}
	for _, added := range changes {
		if value := string(added.New); value != "{}" && value != "[]" {
			values[setting{strings.TrimSuffix(added.Key, "[]"), value}] = true
		}
	}
	return values
}

// withoutRevived takes the settings that were removed out of a merge in which a host that removed them wins.
func (s *syncing) withoutRevived(name, winner string, merged snapshots.Entry) snapshots.Entry {
	at := slices.IndexFunc(s.hosts, func(h *host) bool { return h.Name == winner })
	if f := s.fileOf(s.hosts[at], name); f.baseless() && f.edited() {
		return merged
	}
	for _, earlier := range s.revivedFrom[name] {
		both := s.merge(name, snapshots.Entry{}, merged, earlier).entry
		merged = s.merge(name, earlier, both, s.agreed.Get(name)).entry
	}
	return merged
}

// pastVersions finds the contents that some paths have had, in the rounds that can still be read.
func (s *syncing) pastVersions(paths []string) map[string][]snapshots.ID {
	if len(paths) == 0 {
		return nil
	}
	wanted := map[string]bool{"": true}
	for _, name := range paths {
		wanted[name] = true
		for folder := range folders(name) {
			wanted[folder+"/"] = true
		}
	}
	type place struct {
		path string
		id   snapshots.ID
	}
	past, seen := map[string][]snapshots.ID{}, map[place]bool{}
	var walk func(at place)
	walk = func(at place) {
		node, _ := s.get(at.id)
		children, _ := snapshots.Children(node)
		for _, child := range children {
			below := place{at.path + child.Name, child.ID}
			if !wanted[below.path] || seen[below] {
				continue
			}
			seen[below] = true
			if child.IsNode {
				walk(below)
			} else {
				past[below.path] = append(past[below.path], child.ID)
			}
		}
	}
	for round := s.chain.latest; round.Number > 0 && round.Number+RoundsRemembered > s.chain.latest.Number; round = s.round(round.Parent) {
		walk(place{"", round.Tree})
	}
	return past
}
