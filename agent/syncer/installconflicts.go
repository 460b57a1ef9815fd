package syncer

import (
	"context"
	"maps"
	"slices"

	"hsync/agent/filediff"
	"hsync/agent/internal/intent"
	"hsync/agent/internal/wire"
	"hsync/agent/reports"
	"hsync/diffing"
	"hsync/internal/jsondoc"
)

// installConflicts lists the servers and marketplaces that hosts changed in different ways.
func (m *merging) installConflicts(ctx context.Context) ([]Conflict, error) {
	round, err := m.askInstalls(ctx)
	if err != nil {
		return nil, err
	}
	var conflicts []Conflict
	disputes := round.Disputes()
	for _, ref := range slices.Sorted(maps.Keys(disputes)) {
		if disputes[ref].Action != wire.Resolve {
			continue
		}
		conflict := Conflict{Path: ref, Component: ref}
		for _, side := range disputes[ref].Sides {
			file := betweenDefinitions(ref, wire.Definition{}, side.Revision.Definition)
			if file.Kind == diffing.Added {
				file.Kind = diffing.Modified
			}
			conflict.Sides = append(conflict.Sides, ConflictSide{Hosts: side.Named(), File: file})
		}
		conflicts = append(conflicts, conflict)
	}
	return conflicts, nil
}

func betweenDefinitions(ref string, old, now wire.Definition) filediff.File {
	lines := func(definition wire.Definition) []byte {
		if definition.JSON == nil {
			return nil
		}
		return jsondoc.Canonical(jsondoc.RootOf(definition.JSON).Value())
	}
	kind := diffing.Modified
	if now.Sum == 0 {
		kind = diffing.Removed
	} else if old.Sum == 0 {
		kind = diffing.Added
	}
	return filediff.BetweenContents(diffing.Change{Path: ref, Kind: kind}, lines(old), lines(now))
}

// resolveInstall works out the choice for a server or a marketplace. It gives nil if none of that name is in dispute.
func (m *merging) resolveInstall(ctx context.Context, options ResolveOptions) (*Resolution, error) {
	ref := options.Path
	if !intent.IsComponent(ref) {
		return nil, nil
	}
	round, err := m.askInstalls(ctx)
	if err != nil {
		return nil, err
	}
	dispute, disputed := round.Disputes()[ref]
	if !disputed {
		return nil, nil
	}
	if options.Edit != nil {
		return nil, reports.Refusal("only the client writes " + ref + ": change it on one host, and choose that with --take")
	}
	winner, err := m.State.Member.Find(options.Take)
	if err != nil {
		return nil, err
	}
	choice, err := round.Take(ref, winner)
	if err != nil {
		return nil, err
	}
	r := &Resolution{Loses: []ConflictSide{}, settle: func(ctx context.Context) error { return round.Settle(ctx, ref, choice) }}
	for _, side := range dispute.Sides {
		if side.Revision.Definition.Sum != choice.Definition.Sum {
			r.Loses = append(r.Loses, ConflictSide{Hosts: side.Named(), File: betweenDefinitions(ref, side.Revision.Definition, choice.Definition)})
		}
	}
	return r, nil
}
