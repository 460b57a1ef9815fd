package reconcile

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"hsync/diffing"
	"hsync/snapshots"
)

// Part is the least that a sync can hold: a file, or with a Key one setting of a file.
type Part struct {
	Path string
	diffing.Setting
}

// IsFile reports a whole file.
func (p Part) IsFile() bool { return p.Key == "" }

func (p Part) covers(other Part) bool {
	return p.Path == other.Path && (p.IsFile() || p.Covers(other.Setting))
}

func (p Part) compare(other Part) int {
	return cmp.Or(strings.Compare(p.Path, other.Path), p.Compare(other.Setting))
}

func pathsOf(parts []Part) (paths []string) {
	for _, part := range parts {
		paths = append(paths, part.Path)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// holds has, by path, the settings that stay as they are. The zero Setting stands for the whole file.
type holds map[string][]diffing.Setting

func (h holds) add(parts ...Part) {
	for _, part := range parts {
		h[part.Path] = append(h[part.Path], part.Setting)
	}
}

func (h holds) whole(path string) bool { return slices.Contains(h[path], diffing.Setting{}) }

func (h holds) covers(part Part) bool {
	return slices.ContainsFunc(h[part.Path], func(held diffing.Setting) bool { return Part{part.Path, held}.covers(part) })
}

// move is a change of one part that some host, or the agreed tree, is about to see.
type move struct {
	Part
	component string
	// from are the versions that it replaces. Those of a setting are its values.
	from []snapshots.Entry
	to   snapshots.Entry
	// change is set for a setting.
	change diffing.SettingChange
}

// movesOf takes apart what happens to some versions of a file. Settings that cannot be read move whole.
func (o *objects) movesOf(path string, from []snapshots.Entry, to snapshots.Entry) []move {
	from = slices.DeleteFunc(distinct(from), func(e snapshots.Entry) bool { return e == to })
	if len(from) == 0 {
		return nil
	}
	whole := []move{{Part: Part{Path: path}, component: component(path), from: from, to: to}}
	if !o.isSettings(path) {
		return whole
	}
	moves := map[diffing.Setting]move{}
	for _, version := range from {
		changes, err := o.settingChanges(version, to)
		if err != nil {
			return whole
		}
		for _, change := range changes {
			values := moves[change.Setting].from
			values = append(values, o.value(change.Old))
			moves[change.Setting] = move{Part: Part{path, change.Setting}, from: values, to: o.value(change.New), change: change}
		}
	}
	if len(moves) == 0 {
		return whole
	}
	return slices.SortedFunc(maps.Values(moves), func(a, b move) int { return a.compare(b.Part) })
}

func (o *objects) settingChanges(before, after snapshots.Entry) ([]diffing.SettingChange, error) {
	was, wasErr := o.get(before.ID)
	now, nowErr := o.get(after.ID)
	if err := cmp.Or(wasErr, nowErr); err != nil {
		return nil, err
	}
	return diffing.SettingChanges(o.restate(was), o.restate(now))
}

// value lets a setting's value be read like a file. It is never stored.
func (o *objects) value(text string) snapshots.Entry {
	if text == "" {
		return snapshots.Entry{}
	}
	id := snapshots.Sum([]byte(text))
	o.values[id] = []byte(text)
	return snapshots.Entry{ID: id}
}

// textOf has slashes in all its paths. A version that is lost has no text, and the hosts still judge the result.
func (o *objects) textOf(entry snapshots.Entry) []byte {
	text, known := o.values[entry.ID]
	if !known {
		text, _ = o.get(entry.ID)
	}
	return withSlashes(text)
}

// graft gives onto, but with some settings as they are in from. A version that is lost counts as empty.
func (o *objects) graft(onto, from snapshots.Entry, settings []diffing.Setting) snapshots.Entry {
	if slices.Contains(settings, diffing.Setting{}) {
		return from
	}
	if len(settings) == 0 || onto.ID == from.ID {
		return onto
	}
	kept, _ := o.get(onto.ID)
	given, _ := o.get(from.ID)
	kept, given = o.restate(kept), o.restate(given)
	data, err := diffing.Graft(kept, given, settings)
	if err != nil {
		return from
	}
	equals := func(other []byte) bool {
		changes, _ := diffing.SettingChanges(data, other) // Both have just been parsed.
		return len(changes) == 0
	}
	switch {
	case equals(kept):
		return onto
	case equals(given):
		return from
	case absent(onto):
		onto = from
	}
	onto.ID = o.put(data)
	return onto
}
