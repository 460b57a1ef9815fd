package syncing

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"hsync/agent/internal/archives"
	"hsync/agent/internal/change"
	"hsync/agent/internal/wire"
	"hsync/agent/internal/workspace"
	"hsync/checks/policy"
	"hsync/checks/portable"
	"hsync/diffing"
	"hsync/diffing/reconcile"
	"hsync/internal/realpath"
	"hsync/snapshots"
	"hsync/snapshots/store"
)

// ErrOutdated means that a host has changed since it made its offer.
var ErrOutdated = errors.New("changed since the sync was planned")

// Landing is what a move writes on this host.
type Landing struct {
	Set *change.Set
	// Position is the move's, and also knows where the files will read back otherwise than they were sent.
	Position reconcile.Position
	// Gaps names the values that this host lacks, and the secrets of its own that it keeps.
	portable.Gaps

	// clashes are the names that this disk would take for others.
	clashes wire.Refusals
	rules   portable.Rules
	objects *store.Store
}

// Land works out a move. It trusts nothing about it: the gate judges this same set, and the journal applies it. Paths
// that this host will not write give [wire.Refusals].
func Land(ws *workspace.Workspace, move wire.Move, rules *policy.Policy) (*Landing, error) {
	return LandIn(ws, ws.State.HarnessDir, move, ws.State.OwnRules(rules))
}

// LandIn is Land for any folder, of which only what the rules let travel may be written.
func LandIn(ws *workspace.Workspace, dir string, move wire.Move, rules portable.Rules) (*Landing, error) {
	l := &Landing{Set: change.NewSet(dir), Position: move.Position, rules: rules, objects: ws.State.Objects}
	if err := requireFirstOffer(ws, dir, move); err != nil {
		return nil, err
	}
	if move.Idle() {
		return l, nil
	}
	l.Position.Marks = maps.Clone(move.Position.Marks)
	from, fromErr := ws.State.Objects.ReadTree(move.From)
	to, toErr := ws.State.Objects.ReadTree(move.To)
	if err := cmp.Or(fromErr, toErr); err != nil {
		return nil, err
	}
	var unlisted []string
	var refusals wire.Refusals
	for _, changed := range diffing.Compare(from, to) {
		if changed.Kind == diffing.Unknown {
			continue
		}
		listed, err := l.admit(changed.Path)
		if err == nil {
			err = l.put(changed.Path, from.Get(changed.Path), to.Get(changed.Path))
		}
		switch {
		case errors.Is(err, ErrOutdated):
			return nil, err
		case err != nil:
			refusals = append(refusals, wire.Refusal{Path: changed.Path, Why: err.Error()})
		case !listed:
			unlisted = append(unlisted, changed.Path)
		}
	}
	if len(refusals) > 0 {
		return nil, refusals
	}
	if err := l.withdraw(ws, move.Withdraws); err != nil {
		return nil, err
	}
	if err := l.spareScripts(ws, from, to); err != nil {
		return nil, err
	}
	if dir == ws.State.HarnessDir {
		if err := l.putReturning(ws, from, to); err != nil {
			return nil, err
		}
	}
	l.Set.SpareLinked(from.Paths())
	l.clashes = clashesIn(to, l.Set)
	return l, l.requireReached(ws, unlisted)
}

// clashesIn finds the files under a new name whose other spelling stays in the tree. They would land under that one, and
// read back as a rename that nobody made.
func clashesIn(tree snapshots.Tree, set *change.Set) (clashes wire.Refusals) {
	misspelt := set.Misspelt()
	for _, name := range slices.Sorted(maps.Keys(misspelt)) {
		held := misspelt[name]
		if !tree.Has(held) && tree.Under(held).Len() == 0 {
			continue
		}
		for _, step := range set.Steps() {
			if realpath.InFolder(step.Path, name) {
				clashes = append(clashes, wire.Refusal{Path: step.Path, Why: (&store.ClashError{Path: name, Held: held}).Error()})
			}
		}
	}
	return clashes
}

// Obstacles lists what the disk is seen not to take, or fails if it has changed.
func (l *Landing) Obstacles() error {
	if len(l.clashes) > 0 || len(l.Set.Steps()) == 0 {
		return l.clashes.Err()
	}
	steps, err := store.Obstacles(l.Set.Root, l.Set.Steps())
	var refusals wire.Refusals
	for _, step := range steps {
		if _, edited := errors.AsType[*store.ChangedError](step); edited {
			return fmt.Errorf("%s has %w", step.Path, ErrOutdated)
		}
		refusals = append(refusals, wire.Refusal{Path: step.Path, Why: step.Error()})
	}
	return cmp.Or(err, refusals.Err())
}

// requireFirstOffer tells a host that has never synced from one that has since lost both its state and its files,
// for which the move's position would turn every lost file into a deletion.
func requireFirstOffer(ws *workspace.Workspace, dir string, move wire.Move) error {
	if move.Was != wire.Hash(reconcile.Position{}) {
		return nil
	}
	offered, err := ws.State.Objects.ReadTree(move.From)
	for path, entry := range offered.All() {
		if _, gone := os.Lstat(filepath.Join(dir, path)); gone != nil && entry.Unknown == "" {
			return fmt.Errorf("%s has %w", path, ErrOutdated)
		}
	}
	return err
}

// admit refuses a path that no peer may write, and reports whether the allowlist has it.
func (l *Landing) admit(path string) (listed bool, err error) {
	ifReached := l.rules
	ifReached.Reached = []string{path}
	if !ifReached.MayArrive(path) {
		return false, fmt.Errorf("%s is not a path that another host may write", path)
	}
	return l.rules.MayArrive(path), nil
}

// requireReached lets a file outside the allowlist be written only if a component runs it, before the move or after.
func (l *Landing) requireReached(ws *workspace.Workspace, paths []string) error {
	if len(paths) > 0 {
		known := ws.LastDependencies()
		paths = slices.DeleteFunc(paths, func(path string) bool { return slices.Contains(known, path) })
	}
	for _, files := range []fs.FS{l.Set.FS(), nil} {
		if len(paths) == 0 {
			break
		}
		reached, err := ws.Dependencies(files, false)
		if err != nil {
			return err
		}
		paths = slices.DeleteFunc(paths, func(path string) bool { return slices.Contains(reached, path) })
	}
	var refusals wire.Refusals
	for _, path := range paths {
		refusals = append(refusals, wire.Refusal{Path: path, Why: path + " is not a path that another host may write: no component runs it", Unneeded: true})
	}
	return refusals.Err()
}

func (l *Landing) put(path string, offered, wanted snapshots.Entry) error {
	now, err := l.Set.Original(path)
	if err != nil {
		return err
	}
	if held := l.readBack(path, now); held != offered.ID && held != wanted.ID && !l.holdsPartOf(path, now, offered) && !l.holdsPartOf(path, now, wanted) {
		if offered.ID.IsZero() && !l.rules.MayArrive(path) {
			return fmt.Errorf("it has a different %s, which nothing there runs yet: move that away, or make the two the same", path)
		}
		return fmt.Errorf("%s has %w", path, ErrOutdated)
	}
	if portable.IsSettings(path) {
		return l.putSettings(path, now, wanted)
	}
	if wanted.ID.IsZero() {
		return l.Set.Put(path, nil)
	}
	file := &change.File{Mode: modeFor(now, wanted.Exec)}
	if now != nil && !offered.ID.IsZero() && offered.Exec == wanted.Exec {
		file.Mode = now.Mode // The owner may have changed it since the offer.
	}
	if file.Data, err = l.objects.Get(wanted.ID); err != nil {
		return err
	}
	return l.Set.Put(path, file.WithPrivacy(wanted.Private))
}

// readBack is how a capture would name a file. One that would be withheld gets an id that nothing else has.
func (l *Landing) readBack(path string, file *change.File) snapshots.ID {
	if file == nil {
		return snapshots.ID{}
	}
	data, withheld := l.rules.Convert(path, file.Data)
	if withheld != "" {
		data = bytes.Join([][]byte{[]byte(withheld), file.Data}, nil)
	}
	return snapshots.Sum(data)
}

// modeFor keeps who may read a file, and lets the same people run it.
func modeFor(now *change.File, executable bool) fs.FileMode {
	mode := fs.FileMode(0o644)
	if now != nil {
		mode = now.Mode
	}
	switch {
	case !executable:
		return mode &^ 0o111
	case mode&0o100 == 0:
		return mode | mode&0o444>>2
	}
	return mode
}

// putReturning adds what this host kept of a component that another has restored: the files that never left, and the
// modes of the rest. They are part of the move, so the gate judges them and one undo takes them back.
func (l *Landing) putReturning(ws *workspace.Workspace, from, to snapshots.Tree) error {
	files, err := archives.Returning(ws.State, from, to)
	if err != nil {
		return err
	}
	for path, kept := range files {
		if held, err := l.Set.Original(l.Set.Spelling(path)); err != nil || held != nil {
			continue
		}
		file, err := l.Set.Read(path)
		switch {
		case err != nil:
		case file != nil && (kept.Mode&0o100 != 0) == to.Get(path).Exec:
			file = (&change.File{Data: file.Data, Mode: kept.Mode, Folders: kept.Folders}).WithPrivacy(file.Privacy())
		case file == nil:
			file = &change.File{Mode: kept.Mode, Folders: kept.Folders}
			file.Data, err = l.objects.Read(kept.ID)
		}
		if err == nil {
			err = l.Set.Put(path, file)
		}
		if err != nil {
			return fmt.Errorf("cannot bring back %s: %w", path, err)
		}
	}
	return nil
}
