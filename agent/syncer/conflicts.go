package syncer

import (
	"context"
	"maps"
	"slices"

	"hsync/agent/filediff"
	"hsync/checks/client"
	"hsync/diffing"
	"hsync/diffing/reconcile"
)

// Conflict is a file that hosts changed in ways that do not merge. Each keeps its own until the owner settles it.
type Conflict struct {
	Path      string `json:"path"`
	Component string `json:"component,omitempty"`
	// Keys are the settings in dispute, and Holds the other files that wait with it.
	Keys  []string       `json:"keys,omitempty"`
	Holds []string       `json:"holds,omitempty"`
	Sides []ConflictSide `json:"sides"`
	// Revived is set when a host with no record of an earlier sync has what the others removed.
	Revived bool `json:"revived,omitempty"`
	// Elsewhere is set when the file belongs to other hosts, one of which may yet merge it.
	Elsewhere bool `json:"elsewhere,omitempty"`
}

// ConflictSide is what some hosts did to the file.
type ConflictSide struct {
	Hosts []string `json:"hosts"`
	filediff.File
}

// ConflictsReport lists what waits for the owner.
type ConflictsReport struct {
	Conflicts []Conflict `json:"conflicts"`
	// Asleep names the hosts that are shown as they were at the last sync.
	Asleep []string `json:"asleep,omitempty"`
}

// Conflicts lists what a sync would hold back.
func (s *Syncer) Conflicts(ctx context.Context) (ConflictsReport, error) {
	m, err := s.merge(ctx, Options{lastKnown: true})
	if err != nil {
		return ConflictsReport{}, err
	}
	all, err := m.withMemory(ctx)
	if err != nil {
		return ConflictsReport{}, err
	}
	report := ConflictsReport{Conflicts: []Conflict{}}
	for _, merged := range all {
		report.Conflicts = append(report.Conflicts, merged.conflicts(true)...)
	}
	installs, err := m.installConflicts(ctx)
	if err != nil {
		return ConflictsReport{}, err
	}
	report.Conflicts = append(report.Conflicts, installs...)
	for _, offer := range m.offers {
		if offer.err != nil {
			report.Asleep = append(report.Asleep, offer.host.Name)
		}
	}
	return report, nil
}

func (m *merging) conflicts(inFull bool) []Conflict {
	conflicts := []Conflict{}
	for _, found := range m.outcome.Conflicts {
		found.Path = m.prefix + found.Path
		conflict := Conflict{Path: found.Path, Component: client.ComponentAt(found.Path), Keys: found.Keys, Revived: found.Revived}
		conflict.Elsewhere = m.excludes(found.Path)
		for _, held := range found.Holds {
			conflict.Holds = append(conflict.Holds, m.prefix+held)
		}
		for _, hosts := range sidesOf(found) {
			version := found.Versions[hosts[0]]
			kind := filediff.KindOf(found.Base.ID, version.ID)
			side := ConflictSide{Hosts: hosts, File: filediff.File{Change: diffing.Change{Path: found.Path, Kind: kind}}}
			if inFull {
				side.File = m.describe(side.Change, found.Base, version)
			}
			conflict.Sides = append(conflict.Sides, side)
		}
		conflicts = append(conflicts, conflict)
	}
	return conflicts
}

// sidesOf groups the hosts that changed the file by the version they hold.
func sidesOf(conflict reconcile.Conflict) [][]string {
	var sides [][]string
	for _, host := range slices.Sorted(maps.Keys(conflict.Versions)) {
		at := slices.IndexFunc(sides, func(side []string) bool { return conflict.Versions[side[0]] == conflict.Versions[host] })
		switch {
		case conflict.Versions[host] == conflict.Base:
		case at < 0:
			sides = append(sides, []string{host})
		default:
			sides[at] = append(sides[at], host)
		}
	}
	return sides
}
