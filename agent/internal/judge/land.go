package judge

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"hsync/agent/internal/gitsource"
	"hsync/agent/internal/overlay"
	"hsync/agent/internal/state"
	"hsync/agent/internal/wire"
	"hsync/agent/internal/workspace"
	"hsync/checks/portable"
	"hsync/snapshots"
)

// standIn is the content of an installed file: a program that does nothing, in whatever language it is read.
const standIn = "#!/bin/sh\n"

// landing works out what a change would leave on this host.
type landing struct {
	Workspace *workspace.Workspace
	fleet     string
	own       workspace.Capture
	// source holds the change's real files. Only the proposer has it.
	source fs.FS
}

// view is the harness as it would be. It fails when this host cannot tell.
func (l landing) view(ctx context.Context, change *wire.Change) (workspace.View, error) {
	if change.Project {
		// A workspace arrives whole, and has nothing of this host's beneath it.
		l.own.Files, l.own.Tree, l.own.Rules.Project = overlay.New(nil, nil), snapshots.Tree{}, true
	}
	tree, err := l.Workspace.State.Objects.ReadTree(change.Tree)
	if err != nil {
		return workspace.View{}, err
	}
	changes := l.removals(change, tree)
	for _, path := range l.touched(change, tree) {
		if err := portable.CheckPath(path); err != nil {
			return workspace.View{}, err
		}
		file, err := l.arriving(change, path, tree.Get(path))
		if err != nil {
			return workspace.View{}, err
		}
		if file != nil {
			changes[path] = file
		}
	}
	if len(change.Links) > 0 && !change.Project && gitsource.FlattensLinks(ctx, l.Workspace.State.HarnessDir) {
		l.flatten(change.Links, changes)
	}
	for _, path := range change.Installed {
		if portable.CheckPath(path) == nil && (change.Project || l.own.Scope.Excludes(path) && l.own.Exact.Get(path).IsZero()) {
			changes[path] = &overlay.File{Data: []byte(standIn), Exec: true}
		}
	}
	landed := overlay.New(l.own.Files, changes)
	if change.Project {
		return workspace.View{Project: landed, ProjectDir: filepath.Join(l.Workspace.State.Home, "proposed-project")}, nil
	}
	return workspace.View{User: landed, Files: holdsAfter(l.own, changes)}, nil
}

// flatten puts a text file in the place of each link, as git does where it makes none.
func (l landing) flatten(links map[string]string, changes map[string]*overlay.File) {
	paths := slices.AppendSeq(slices.Collect(maps.Keys(changes)), l.own.Tree.Paths())
	for link, target := range links {
		if portable.CheckPath(link) != nil || l.own.Scope.Excludes(link) {
			continue
		}
		for _, path := range paths {
			if strings.HasPrefix(path, link+"/") {
				changes[path] = nil
			}
		}
		changes[link] = &overlay.File{Data: []byte(target)}
	}
}

// touched lists the paths of a tree where this host's own file may not stay as it is.
func (l landing) touched(change *wire.Change, tree snapshots.Tree) (paths []string) {
	for d := range l.own.Tree.Diff(tree) {
		paths = append(paths, d.Path)
	}
	for path := range tree.Unknown() {
		paths = append(paths, path)
	}
	paths = slices.AppendSeq(paths, maps.Keys(change.Written))
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool {
		return !tree.Has(path) || !change.Project && l.own.Scope.Excludes(path)
	})
}

func holdsAfter(own workspace.Capture, changes map[string]*overlay.File) workspace.Listing {
	var steps snapshots.Plan
	for path, file := range changes {
		step := snapshots.Step{Path: path}
		if file != nil {
			step.New = snapshots.File{ID: snapshots.Sum(file.Data), Mode: file.Mode()}
		}
		steps = append(steps, step)
	}
	return own.FilesAfter(steps...)
}

func (l landing) removals(change *wire.Change, tree snapshots.Tree) map[string]*overlay.File {
	gone := change.Removed
	if change.Whole {
		gone = nil
		for d := range l.own.Tree.Diff(tree) {
			gone = append(gone, d.Path)
		}
		if !change.Project {
			gone = append(gone, slices.DeleteFunc(slices.Clone(l.own.Local), l.own.Scope.Excludes)...)
		}
	}
	changes := map[string]*overlay.File{}
	for _, path := range gone {
		// A folder with no settings does not manage them.
		if tree.Has(path) || change.Whole && portable.IsSettings(path) {
			continue
		}
		spared := slices.ContainsFunc(change.Spared, func(glob string) bool { return doublestar.MatchUnvalidated(glob, path) })
		if !spared && !tree.Hides(path) && portable.CheckPath(path) == nil {
			changes[path] = nil
		}
	}
	return changes
}

// arriving is the content that would take the place of this host's, or nil where its own would stay.
func (l landing) arriving(change *wire.Change, path string, entry snapshots.Entry) (*overlay.File, error) {
	if entry.Unknown != "" {
		return l.unseen(change, path)
	}
	written, literal := change.Written[path]
	if l.own.Tree.Get(path) == entry && (!literal || change.KeepEqual) {
		return nil, nil
	}
	data, err := l.Workspace.State.Objects.Get(entry.ID)
	if err != nil || !portable.IsSettings(path) {
		return &overlay.File{Data: data, Exec: entry.Exec}, err
	}
	own, _ := state.ReadRegular(l.own.Files, path) // A host with no settings has no local layer.
	if literal {
		return &overlay.File{Data: l.own.Rules.Unmask(l.asCopied(change, path, written), own)}, nil
	}
	data, _, err = l.own.Rules.Localise(l.completed(change, data), own)
	return &overlay.File{Data: data}, err
}

func (l landing) unseen(change *wire.Change, path string) (*overlay.File, error) {
	if l.source != nil {
		if data, err := state.ReadRegular(l.source, path); err == nil {
			stat, err := fs.Stat(l.source, path)
			return &overlay.File{Data: data, Exec: err == nil && stat.Mode()&0o100 != 0}, err
		}
	}
	proposed, touched := change.Unseen[path]
	if !touched || l.own.Scope.Excludes(path) || slices.Equal(proposed, tag(l.own.Files, path, l.fleet)) {
		return nil, nil
	}
	return nil, fmt.Errorf("it does not hold the same %s, which cannot be sent", path)
}
