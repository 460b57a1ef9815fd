package syncing

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"hsync/agent/internal/change"
	"hsync/agent/internal/overlay"
	"hsync/agent/internal/state"
	"hsync/agent/internal/wire"
	"hsync/agent/internal/workspace"
	"hsync/checks/client"
	"hsync/checks/policy"
	"hsync/checks/portable"
	"hsync/snapshots"
)

// Why a host keeps what belongs to others.
const (
	staysEdited = "no other host has this version; delete it there once you have no use for it"
	staysUndone = "an undo has brought it back"
	staysNeeded = "something that belongs there still runs or imports it"
)

// UnitOf names what is withdrawn whole or not at all: the skill that a file is part of, or else the file.
func UnitOf(path string) string {
	if strings.HasPrefix(path, "skills/") {
		return client.ComponentAt(path)
	}
	return path
}

// DropUnit takes a file out of a withdrawal, along with the rest of its unit.
func DropUnit(files map[string]snapshots.ID, path string) {
	maps.DeleteFunc(files, func(other string, _ snapshots.ID) bool { return UnitOf(other) == UnitOf(path) })
}

// NameOfPiece is how a report calls a hook or a plugin.
func NameOfPiece(piece portable.Piece) string { return policy.NamesOfPiece(piece)[0] }

// surplus sorts what this host has of other hosts' into what it can give up, and what it cannot. shared is the
// settings that it last synced.
func (l Ledger) surplus(captured workspace.Capture, last synced, shared []byte) (surplus wire.Withdrawal, stays []wire.Stay, err error) {
	stay := func(what, why string) {
		if !slices.ContainsFunc(stays, func(other wire.Stay) bool { return other.What == what }) {
			stays = append(stays, wire.Stay{What: what, Why: why})
		}
	}
	own, _ := state.ReadRegular(captured.Files, portable.SettingsFile) // Settings that cannot be read give nothing up.
	for _, leftover := range captured.Rules.Leftovers(own, shared) {
		if leftover.Shared {
			surplus.Pieces = append(surplus.Pieces, leftover.Settings)
		} else {
			stay(NameOfPiece(leftover.Piece), staysEdited)
		}
	}
	surplus.Files = map[string]snapshots.ID{}
	var edited []string
	foreign := foreignFiles(captured, last)
	for _, path := range slices.Sorted(maps.Keys(foreign)) {
		switch id := foreign[path]; {
		case path == portable.SettingsFile || path == policy.FileName:
		case last.has(path, id):
			surplus.Files[path] = id
		case last.agreed.Has(path) || strings.HasPrefix(path, "skills/") && last.agreed.Has("skills/"+strings.Split(path, "/")[1]+"/SKILL.md"):
			edited = append(edited, path)
			stay(UnitOf(path), staysEdited)
		default: // Its name has never left this host.
			edited = append(edited, path)
			stay("a file under "+captured.Scope.Pattern(path), staysEdited)
		}
	}
	for _, path := range edited {
		DropUnit(surplus.Files, path)
	}
	undone, err := l.spareBroughtBack(&surplus, captured.Rules, shared)
	for _, name := range undone {
		stay(name, staysUndone)
	}
	if err != nil || len(surplus.Files) == 0 {
		return surplus, stays, err
	}
	files := captured.Files
	if rest, err := captured.Rules.Withdraw(own, surplus.Pieces); err == nil && own != nil {
		files = overlay.New(files, map[string]*overlay.File{portable.SettingsFile: {Data: rest}})
	}
	needed, err := spareNeeded(l.Workspace, files, surplus.Files)
	for _, path := range needed {
		stay(UnitOf(path), staysNeeded)
	}
	return surplus, stays, err
}

// foreignFiles gives the version of each file here that belongs to other hosts.
func foreignFiles(captured workspace.Capture, last synced) map[string]snapshots.ID {
	foreign := map[string]snapshots.ID{}
	for _, path := range captured.Local {
		if captured.Scope.Excludes(path) {
			foreign[path] = captured.Exact.Get(path).ID
		}
	}
	// A scan passes over a file that was synced once, and that nothing here names any more.
	synced := slices.Collect(maps.Keys(last.position.Marks))
	for d := range last.agreed.Diff(captured.WithPrivacy) {
		synced = append(synced, d.Path)
	}
	for _, path := range synced {
		if !captured.Scope.Excludes(path) || captured.Rules.Travels(path, false) || captured.Rules.Place(path, false) != portable.IfNamed {
			continue
		}
		if data, err := state.ReadRegular(captured.Files, path); err == nil {
			foreign[path] = snapshots.Sum(data)
		}
	}
	return foreign
}

// spareNeeded takes out of going, and lists, the files that the rest of a harness would break without.
func spareNeeded(ws *workspace.Workspace, files fs.FS, going map[string]snapshots.ID) (spared []string, err error) {
	for len(going) > 0 {
		gone := map[string]*overlay.File{}
		for path := range going {
			gone[path] = nil
		}
		needed, err := ws.NeededHere(overlay.New(files, gone))
		needed = slices.DeleteFunc(needed, func(path string) bool { return going[path].IsZero() })
		if err != nil || len(needed) == 0 {
			return spared, err
		}
		for _, path := range needed {
			DropUnit(going, path)
		}
		spared = append(spared, needed...)
	}
	return spared, nil
}

// withdraw adds to a move what the host gives up. It takes only what the host's own policy gives to others, and only
// the versions that the host offered.
func (l *Landing) withdraw(ws *workspace.Workspace, withdrawal wire.Withdrawal) error {
	if withdrawal.IsZero() {
		return nil
	}
	_, rules, err := ws.State.Policy.InForce()
	if err = cmp.Or(err, l.withdrawPieces(withdrawal.Pieces)); err != nil {
		return err
	}
	scope, going := ws.State.Policy.Scope(rules), maps.Clone(withdrawal.Files)
	for path, id := range going {
		if _, err := l.admit(path); err != nil {
			return err
		}
		now, err := l.Set.Original(path)
		if err != nil {
			return err
		}
		if !scope.Excludes(path) || now != nil && now.Exact().ID != id {
			return fmt.Errorf("%s has %w", path, ErrOutdated)
		}
	}
	if _, err := spareNeeded(ws, l.Set.FS(), going); err != nil {
		return err
	}
	for path := range going {
		if err := l.Set.Put(path, nil); err != nil {
			return err
		}
	}
	return nil
}

func (l *Landing) withdrawPieces(pieces [][]byte) error {
	if len(pieces) == 0 {
		return nil
	}
	now, err := l.Set.Read(portable.SettingsFile)
	if err != nil || now == nil {
		return err
	}
	rest, err := l.rules.Withdraw(now.Data, pieces)
	if err != nil {
		return fmt.Errorf("%s has %w", portable.SettingsFile, ErrOutdated)
	}
	return l.Set.Put(portable.SettingsFile, &change.File{Data: rest, Mode: now.Mode, Folders: now.Folders})
}
