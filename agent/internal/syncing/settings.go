package syncing

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"hsync/agent/internal/change"
	"hsync/agent/internal/overlay"
	"hsync/agent/internal/state"
	"hsync/agent/internal/workspace"
	"hsync/checks/policy"
	"hsync/checks/portable"
	"hsync/internal/jsondoc"
	"hsync/snapshots"
)

// putSettings plans this host's form of the wanted settings. Even their removal leaves it what is its own.
func (l *Landing) putSettings(path string, now *change.File, wanted snapshots.Entry) (err error) {
	incoming := []byte("{}")
	if !wanted.ID.IsZero() {
		if incoming, err = l.objects.GetCurrent(wanted.ID); err != nil {
			return err
		}
	}
	file := &change.File{Mode: modeFor(now, wanted.Exec)}
	if file.Data, l.Gaps, err = l.rules.Localise(incoming, now.Bytes()); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if wanted.ID.IsZero() && len(jsondoc.RootOf(file.Data).Members()) == 0 {
		return l.Set.Put(path, nil)
	}
	// The next merge of these settings starts from what this host really holds.
	got, withheld := l.rules.Convert(path, file.Data)
	if got = l.rules.Echo(got, incoming); withheld == "" && snapshots.Sum(got) != wanted.ID {
		l.Position.Landed(path, wanted, snapshots.Entry{ID: snapshots.Sum(got), Exec: wanted.Exec, Private: wanted.Private})
		if err := state.Keep(l.objects, [][]byte{got}); err != nil {
			return err
		}
	}
	return l.Set.Put(path, file.WithPrivacy(wanted.Private))
}

// holdsPartOf reports whether a file is this host's part of the settings that it offered.
func (l *Landing) holdsPartOf(path string, now *change.File, offered snapshots.Entry) bool {
	if path != portable.SettingsFile || now == nil || l.rules.Part.IsWhole() {
		return false
	}
	held, withheld := l.rules.Convert(path, now.Data)
	whole, err := l.objects.Get(offered.ID)
	return withheld == "" && err == nil && bytes.Equal(l.rules.Complete(held, whole), whole)
}

// spareScripts calls off the removal of the files that only a kept hook runs, which would break without them.
func (l *Landing) spareScripts(ws *workspace.Workspace, from, to snapshots.Tree) error {
	if len(l.Kept) == 0 {
		return nil
	}
	removed := map[string]*overlay.File{}
	for path := range from.Paths() {
		if before, after := l.Set.Sides(path); before != nil && after == nil {
			removed[path] = &overlay.File{Data: before.Data, Exec: before.Mode&0o100 != 0}
		}
	}
	if len(removed) == 0 {
		return nil
	}
	needed, neededErr := ws.Dependencies(overlay.New(l.Set.FS(), removed), false)
	incoming, _ := l.objects.Get(to.Get(portable.SettingsFile).ID) // Settings that are removed have no content.
	bare, _, bareErr := l.rules.Localise(incoming, nil)
	removed[portable.SettingsFile] = &overlay.File{Data: bare}
	neededAnyway, err := ws.Dependencies(overlay.New(l.Set.FS(), removed), false)
	if err = cmp.Or(neededErr, bareErr, err); err != nil {
		return err
	}
	for _, path := range needed {
		if removed[path] == nil || slices.Contains(neededAnyway, path) {
			continue
		}
		before, _ := l.Set.Sides(path)
		l.Position.Landed(path, snapshots.Entry{}, from.Get(path))
		if err := l.Set.Put(path, before); err != nil {
			return err
		}
	}
	return nil
}

// Lacking names the values that the last sync could not give this host, and that it still does not have.
func (l Ledger) Lacking(rules *policy.Policy) ([]string, error) {
	ws := l.Workspace
	position, err := l.Position()
	if err != nil {
		return nil, err
	}
	own, err := change.NewSet(ws.State.HarnessDir).Original(portable.SettingsFile)
	if err != nil || own == nil {
		return nil, err
	}
	travels := ws.State.OwnRules(rules)
	sent, withheld := travels.Convert(portable.SettingsFile, own.Data)
	if withheld != "" {
		return nil, nil
	}
	if wrote := position.Marks[portable.SettingsFile].Wrote.ID; !wrote.IsZero() {
		if sent, err = ws.State.Objects.GetCurrent(wrote); err != nil {
			return nil, err
		}
	}
	_, gaps, err := travels.Localise(sent, own.Data)
	return gaps.Lacking, err
}

// StandIns lists the deny rules that this host has, or would get with a tree, only until it has their values. With
// state that cannot be read there are none, and such a rule counts like any other.
func (l Ledger) StandIns(rules *policy.Policy, arriving snapshots.ID) (standIns []string) {
	position, _ := l.Position()
	tree, _ := l.State.Objects.ReadTree(arriving)
	for _, entry := range []snapshots.Entry{position.Marks[portable.SettingsFile].Wrote, tree.Get(portable.SettingsFile)} {
		sent, _ := l.State.Objects.Get(entry.ID)
		standIns = append(standIns, l.State.Rules(rules, false).StandIns(sent)...)
	}
	return standIns
}
