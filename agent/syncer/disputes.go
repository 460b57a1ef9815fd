package syncer

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"hsync/diffing/reconcile"
	"hsync/internal/realpath"
)

// dispute is a conflict, with the merging of the harness or of the memory that it is in.
type dispute struct {
	reconcile.Conflict
	merging *merging
}

// path is as the owner sees it.
func (d dispute) path() string { return d.merging.prefix + d.Path }

func (d dispute) isAt(typed string) bool {
	matches, _ := doublestar.Match(typed, d.path()) // What is no pattern may still be a name.
	below, _ := doublestar.Match(typed+"/**", d.path())
	return matches || below || realpath.InFolder(d.path(), typed)
}

// selectDisputes finds the conflicts at files, folders or patterns, or with none of those every conflict.
func (m *merging) selectDisputes(ctx context.Context, typed []string) ([]dispute, error) {
	var paths []string
	for _, path := range typed {
		if inside, ok := realpath.Below(path, m.State.HarnessDir); ok {
			path = inside
		}
		paths = append(paths, filepath.ToSlash(filepath.Clean(path)))
	}
	if err := m.reopen(paths); err != nil {
		return nil, err
	}
	disputes, err := m.disputesFor(ctx, paths)
	if err != nil || len(paths) == 0 {
		return disputes, err
	}
	// A name that is a conflict's own is no pattern, whatever characters it has.
	selects := func(path string, d dispute) bool {
		return d.path() == path || !hasDispute(disputes, path) && d.isAt(path)
	}
	for _, path := range paths {
		if !slices.ContainsFunc(disputes, func(d dispute) bool { return selects(path, d) }) {
			return nil, fmt.Errorf("there is no conflict at %s: `hsync conflicts` lists them", path)
		}
	}
	return slices.DeleteFunc(slices.Clone(disputes), func(d dispute) bool {
		return !slices.ContainsFunc(paths, func(path string) bool { return selects(path, d) })
	}), nil
}

// reopen lets a choice that has not landed, as when a gate refused it, be made again for a file that is named itself.
func (m *merging) reopen(paths []string) error {
	standing := len(m.input.Resolutions)
	for _, path := range paths {
		delete(m.input.Resolutions, path)
	}
	if len(m.input.Resolutions) == standing {
		return nil
	}
	return m.plan()
}

// disputesFor asks the hosts for their memory unless each path is a conflict in the harness.
func (m *merging) disputesFor(ctx context.Context, paths []string) ([]dispute, error) {
	own := disputesIn(m)
	if len(paths) > 0 && !slices.ContainsFunc(paths, func(path string) bool { return !hasDispute(own, path) }) {
		return own, nil
	}
	all, err := m.withMemory(ctx)
	return disputesIn(all...), err
}

func disputesIn(all ...*merging) (disputes []dispute) {
	for _, m := range all {
		for _, conflict := range m.outcome.Conflicts {
			disputes = append(disputes, dispute{conflict, m})
		}
	}
	return disputes
}

func hasDispute(disputes []dispute, path string) bool {
	return slices.ContainsFunc(disputes, func(d dispute) bool { return d.path() == path })
}
