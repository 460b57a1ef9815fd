package syncer

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"hsync/agent/filediff"
	"hsync/agent/internal/peer"
	"hsync/agent/internal/wire"
	"hsync/agent/reports"
)

// MemorySync is the part of a sync that carries memory. Its conflicts, and the hosts it holds, are among the plan's.
type MemorySync struct {
	Applied bool `json:"applied"`
	// Hosts names each file by its project, since the folder is named differently on each host.
	Hosts []HostSync `json:"hosts"`

	// commits has the moves of each of Hosts, one for each folder.
	commits [][]wire.Commit
	merges  []memoryMerge
}

// Writes reports whether any host would have a note changed. A sync without memory has a nil MemorySync, which does not.
func (s *MemorySync) Writes() bool {
	return s != nil && slices.ContainsFunc(s.Hosts, func(host HostSync) bool { return len(host.Changes) > 0 })
}

func (s *MemorySync) outdated() bool {
	return s != nil && slices.ContainsFunc(s.Hosts, func(host HostSync) bool { return host.Outdated })
}

func (p *Plan) addMemory(ctx context.Context) error {
	merges, asked, err := p.merging.mergeMemory(ctx, p.options.AllowDeletes)
	if err != nil {
		return err
	}
	p.Memory = &MemorySync{commits: make([][]wire.Commit, len(asked)), merges: merges}
	for _, offer := range asked {
		p.Memory.Hosts = append(p.Memory.Hosts, offer.hostSync())
	}
	for _, merge := range merges {
		if err := p.Memory.add(ctx, merge); err != nil {
			return err
		}
	}
	p.describeMemory()
	return nil
}

// describeMemory lists what waits in memory beside what waits in the harness.
func (p *Plan) describeMemory() {
	if p.Memory == nil {
		return
	}
	for _, merge := range p.Memory.merges {
		p.Conflicts = append(p.Conflicts, merge.conflicts(false)...)
		p.Waiting = append(p.Waiting, merge.waiting()...)
		for _, damage := range merge.outcome.Damage {
			p.Held = append(p.Held, Held{Host: damage.Host, Reason: "it has lost many or all of the notes in " + merge.name, Memory: true})
		}
	}
}

func (o memoryOffers) hostSync() HostSync {
	part := HostSync{Host: o.host.Name, Optional: o.host.Optional, Changes: []filediff.File{}, id: o.host.ID}
	if o.err != nil {
		part.Problem = o.err.Error()
	}
	for _, name := range slices.Sorted(maps.Keys(o.offers)) {
		switch offer := o.offers[name]; {
		case offer.Copied:
			part.Withheld = append(part.Withheld, reports.UnknownPath{Path: name, Reason: offer.Problem})
		case offer.Problem != "":
			part.Problem = cmp.Or(part.Problem, name+": "+offer.Problem)
		}
	}
	return part
}

func (s *MemorySync) add(ctx context.Context, merge memoryMerge) error {
	commit, err := merge.commit(ctx)
	for _, offer := range merge.offers {
		at := slices.IndexFunc(s.Hosts, func(host HostSync) bool { return host.id == offer.host.ID })
		host, part := &s.Hosts[at], merge.hostSync(offer, "")
		for _, change := range part.Changes {
			change.Path, change.Component = merge.prefix+change.Path, merge.name
			host.Changes = append(host.Changes, change)
		}
		for _, file := range part.Withheld {
			host.Withheld = append(host.Withheld, reports.UnknownPath{Path: merge.prefix + file.Path, Reason: file.Reason})
		}
		if move := commit.Change.Moves[offer.host.ID]; move.From != move.To || move.Was != wire.Hash(move.Position) {
			commit.Memory = merge.folders[offer.host.ID]
			s.commits[at] = append(s.commits[at], commit)
		}
	}
	return err
}

// apply lands each folder on its own, so that trouble in one project holds back no other.
func (s *MemorySync) apply(ctx context.Context, leader *Syncer) {
	ctx, cancel := context.WithTimeout(ctx, peer.FetchTimeout)
	defer cancel()
	s.Applied = true
	for i := range s.Hosts {
		host := &s.Hosts[i]
		for _, commit := range s.commits[i] {
			var part HostSync
			part.note(leader.sendCommit(ctx, host.id, commit))
			host.Problem, host.Outdated = cmp.Or(host.Problem, part.Problem), host.Outdated || part.Outdated
		}
		host.Applied = host.Problem == ""
		s.Applied = s.Applied && (host.Applied || host.Optional && len(host.Changes) == 0)
	}
}
