package reconcile

import (
	"path"
	"slices"
	"strings"

	"hsync/internal/realpath"
	"hsync/snapshots"
)

// ties tells which moves cannot be made without another. What it misses, the hosts' doctors still see.
type ties struct {
	*objects
	moves []move
	// versions lists those in which a file may stay.
	versions func(path string) []snapshots.Entry
}

// waiting lists the moves that wait while a part stays as it is.
func (t ties) waiting(first Part) []Part {
	free := slices.DeleteFunc(slices.Clone(t.moves), func(m move) bool { return first.covers(m.Part) })
	held := []move{t.moveAt(first)}
	for next := 0; next < len(held); next++ {
		one := held[next]
		// The files of a skill are all named by its folder, so what names one has been found with the first.
		named := inSkill(one.Path) && slices.ContainsFunc(held[:next], func(m move) bool { return m.component == one.component })
		free = slices.DeleteFunc(free, func(m move) bool {
			waits := together(one, m) || t.removesFrom(one, m) || !named && t.needs(m, one)
			if waits {
				held = append(held, m)
			}
			return waits
		})
		for _, script := range t.ownScripts(one, free) {
			held = append(held, script)
			free = slices.DeleteFunc(free, func(m move) bool { return m.Part == script.Part })
		}
	}
	var parts []Part
	for _, m := range held[1:] {
		parts = append(parts, m.Part)
	}
	slices.SortFunc(parts, Part.compare)
	return parts
}

// moveAt describes a part that is held, with every version of it among those that it replaces.
func (t ties) moveAt(part Part) move {
	versions := t.versions(part.Path)
	held := move{Part: part, component: component(part.Path), from: versions}
	if part.IsFile() {
		return held
	}
	held.component, held.from = "", nil
	for _, version := range versions {
		for _, m := range t.movesOf(part.Path, versions, version) {
			if part.covers(m.Part) {
				held.from = append(held.from, m.from...)
			}
		}
	}
	if at := slices.IndexFunc(t.moves, func(m move) bool { return m.Part == part }); at >= 0 {
		held.change = t.moves[at].change
	}
	return held
}

// together reports two parts of one component, a file and a folder of one name, or two halves of an edited hook.
func together(held, m move) bool {
	if !held.IsFile() || !m.IsFile() {
		return held.covers(m.Part) || held.change.Replaces(m.change)
	}
	return m.component == held.component || inside(m.Path, held.Path) || inside(held.Path, m.Path)
}

// names reports whether one version of a part names a file. A permission rule runs nothing.
func (t ties) names(part Part, version snapshots.Entry, file string) bool {
	return !strings.HasPrefix(part.Key, "permissions") && refers(part, t.textOf(version), file)
}

func (t ties) everNames(m move, file string) bool {
	return slices.ContainsFunc(append(slices.Clip(m.from), m.to), func(version snapshots.Entry) bool { return t.names(m.Part, version, file) })
}

// removesFrom reports whether a move deletes a file that a held part names.
func (t ties) removesFrom(held, m move) bool {
	return m.IsFile() && absent(m.to) && t.everNames(held, m.Path)
}

// needs reports whether a move begins to name a held file, or changes what runs it. Prose needs only a file that would
// be missing, and one that it merely speaks of not at all.
func (t ties) needs(m, held move) bool {
	names := func(version snapshots.Entry) bool { return t.names(m.Part, version, held.Path) }
	if m.IsFile() && strings.EqualFold(path.Ext(m.Path), ".md") {
		names = func(version snapshots.Entry) bool {
			return slices.ContainsFunc(held.from, absent) && pointsAt(m.Path, t.textOf(version), held.Path)
		}
	}
	if !held.IsFile() || !names(m.to) {
		return false
	}
	runs := !m.IsFile() || realpath.IsScript(m.Path)
	return runs || slices.ContainsFunc(m.from, func(version snapshots.Entry) bool { return !names(version) })
}

// ownScripts lists those that a held setting runs, or that are new for a held script, unless a move that is still
// free needs them too.
func (t ties) ownScripts(held move, free []move) (scripts []move) {
	for _, m := range free {
		if !m.IsFile() || !realpath.IsScript(m.Path) || inSkill(m.Path) {
			continue
		}
		mayOwn := !held.IsFile() || slices.ContainsFunc(m.from, absent) && (realpath.IsScript(held.Path) || t.isSettings(held.Path))
		shares := func(other move) bool {
			return other.component != m.component && (!other.IsFile() || realpath.IsScript(other.Path)) && t.names(other.Part, other.to, m.Path)
		}
		if mayOwn && t.everNames(held, m.Path) && !slices.ContainsFunc(free, shares) {
			scripts = append(scripts, m)
		}
	}
	return scripts
}
