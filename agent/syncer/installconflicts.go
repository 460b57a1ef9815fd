package syncer

import (
	"context"
	"maps"
	"path"
	"slices"

	"hsync/agent/filediff"
	"hsync/agent/internal/intent"
	"hsync/agent/internal/wire"
	"hsync/diffing"
	"hsync/internal/jsondoc"
	"hsync/transport"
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

// chooseInstalls adds the choices for the servers and marketplaces in dispute that are asked for. It returns the paths that
// name none of those.
func (r *Resolution) chooseInstalls(ctx context.Context, m *merging, options ResolveOptions) (rest []string, err error) {
	if len(options.Paths) > 0 && !slices.ContainsFunc(options.Paths, intent.IsComponent) {
		return options.Paths, nil
	}
	round, err := m.askInstalls(ctx)
	if err != nil {
		return nil, err
	}
	rest, disputes := slices.Clone(options.Paths), round.Disputes()
	for _, ref := range slices.Sorted(maps.Keys(disputes)) {
		names := func(pattern string) bool {
			matches, _ := path.Match(pattern, ref) // What is no pattern may be its very name.
			return matches || pattern == ref
		}
		// A doubtful removal is not among the conflicts that are listed, so it has to be named.
		if all := len(options.Paths) == 0 && disputes[ref].Action == wire.Resolve; !all && !slices.ContainsFunc(options.Paths, names) {
			continue
		}
		rest = slices.DeleteFunc(rest, names)
		if options.Take == "" {
			r.Leaves = append(r.Leaves, Unsettled{ref, "only the client writes it, so change it on one host and choose that with --take"})
			continue
		}
		winner, err := m.State.Member.Find(options.Take)
		if err != nil {
			return nil, err
		}
		r.chooseInstall(round, disputes[ref], winner)
	}
	return rest, nil
}

func (r *Resolution) chooseInstall(round *intent.Round, dispute intent.Step, winner transport.Host) {
	ref := dispute.Component
	chosen, err := round.Take(ref, winner)
	if err != nil {
		r.Leaves = append(r.Leaves, Unsettled{ref, err.Error()})
		return
	}
	r.Settles = append(r.Settles, ref)
	r.installs = append(r.installs, func(ctx context.Context) error { return round.Settle(ctx, ref, chosen) })
	for _, side := range dispute.Sides {
		if side.Revision.Definition.Sum != chosen.Definition.Sum {
			r.Loses = append(r.Loses, ConflictSide{Hosts: side.Named(), File: betweenDefinitions(ref, side.Revision.Definition, chosen.Definition)})
		}
	}
}

func (r *Resolution) settleInstalls(ctx context.Context) error {
	for _, settle := range r.installs {
		if err := settle(ctx); err != nil {
			return err
		}
	}
	return nil
}

// IsInstall reports a conflict about a server or a marketplace, which is in no file that travels.
func (c Conflict) IsInstall() bool { return c.Path == c.Component && intent.IsComponent(c.Path) }
