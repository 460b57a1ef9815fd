package reconcile

import (
	"path"
	"slices"
	"strings"
)

// unitOf names what is held as one: a file's component, or a setting.
func unitOf(part Part) Part {
	if part.IsFile() {
		part.Path = component(part.Path)
	}
	return part
}

func unitsOf(changes []Change) map[Part][]Change {
	units := map[Part][]Change{}
	for _, change := range changes {
		units[unitOf(change.Part)] = append(units[unitOf(change.Part)], change)
	}
	return units
}

// suspects lists the units that a failure points at most plainly.
func suspects(in Input, failure Objection, changes []Change) (units []Part) {
	inSettings := in.IsSettings != nil && in.IsSettings(failure.Path)
	evidence := withSlashes([]byte(strings.TrimSpace(failure.Evidence)))
	_, name, _ := strings.Cut(failure.Component, "/")
	value := func(c Change) []byte { return withSlashes([]byte(c.Value)) }
	isAt := func(c Change, name string) bool {
		return c.IsFile() && name != "" && (component(c.Path) == component(name) || inside(c.Path, name))
	}
	for _, points := range []func(Change) bool{
		func(c Change) bool { return isAt(c, failure.Path) },
		func(c Change) bool {
			return slices.ContainsFunc(failure.Related, func(name string) bool { return isAt(c, name) })
		},
		func(c Change) bool { return c.IsFile() && absent(c.Version) && mentions(evidence, path.Base(c.Path)) },
		func(c Change) bool {
			return !inSettings && failure.Path != "" && refers(c.Part, value(c), failure.Path)
		},
		func(c Change) bool { return !c.IsFile() && mentions(value(c), string(evidence)) },
		func(c Change) bool { return c.IsHook() && mentions(value(c), name) },
		func(c Change) bool {
			return inSettings && !c.IsFile() && mentions(evidence, c.Key[strings.LastIndexByte(c.Key, '.')+1:])
		},
		func(c Change) bool { return inSettings && c.Path == failure.Path },
	} {
		for _, change := range changes {
			if points(change) && !slices.Contains(units, unitOf(change.Part)) {
				units = append(units, unitOf(change.Part))
			}
		}
		if len(units) > 0 {
			break
		}
	}
	return units
}
