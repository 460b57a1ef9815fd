package diffing

import (
	"cmp"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	"hsync/internal/jsondoc"
)

// Setting is the least of a settings file that changes on its own: a key, or one entry of a list of strings or hooks.
type Setting struct {
	// Key is dotted when nested.
	Key string
	// Entry is the name by which a merge knows it in its list. It is empty for the whole key.
	Entry string
}

// String gives an entry as its list's key and [], as in permissions.allow[].
func (s Setting) String() string {
	if s.Entry != "" {
		return s.Key + "[]"
	}
	return s.Key
}

// Covers reports whether another setting is this one, or lies within it.
func (s Setting) Covers(other Setting) bool {
	return s == other || s.Entry == "" && (s.Key == other.Key || strings.HasPrefix(other.Key, s.Key+"."))
}

// Compare orders settings by key, and then by entry.
func (s Setting) Compare(other Setting) int {
	return cmp.Or(strings.Compare(s.Key, other.Key), strings.Compare(s.Entry, other.Entry))
}

// SettingChange has a setting's values as JSON, each empty where there is none. That of a hook is its group, with its
// handler alone for "hooks".
type SettingChange struct {
	Setting
	Old, New string
}

// SettingChanges lists what differs between two settings files, in order. The order within a list is no change.
func SettingChanges(before, after []byte) ([]SettingChange, error) {
	was, wasErr := parseSettings(before)
	now, nowErr := parseSettings(after)
	if err := errors.Join(wasErr, nowErr); err != nil {
		return nil, err
	}
	changes := changesAt(nil, was, now)
	slices.SortFunc(changes, func(a, b SettingChange) int { return a.Compare(b.Setting) })
	return changes, nil
}

func changesAt(key []string, was, now any) (changes []SettingChange) {
	if reflect.DeepEqual(was, now) {
		return nil
	}
	if objects, ok := asMembers(key, was, now); ok {
		for name := range namesIn(objects...) {
			changes = append(changes, changesAt(append(slices.Clip(key), name), member(objects[0], name), member(objects[1], name))...)
		}
		return changes
	}
	dotted := strings.Join(key, ".")
	lists, _, ok := asLists(key, was, now)
	if !ok {
		return []SettingChange{{Setting{Key: dotted}, textOf(was), textOf(now)}}
	}
	for name := range namesIn(lists[0].entries, lists[1].entries) {
		if before, after := lists[0].value(name), lists[1].value(name); !reflect.DeepEqual(before, after) {
			changes = append(changes, SettingChange{Setting{dotted, name}, textOf(before), textOf(after)})
		}
	}
	return changes
}

func textOf(value any) string {
	if value == (missing{}) {
		return ""
	}
	return jsondoc.Compact(value)
}

// Graft gives the settings of onto, but with some as they are in from. The result is canonical.
func Graft(onto, from []byte, taken []Setting) ([]byte, error) {
	kept, keptErr := parseSettings(onto)
	given, givenErr := parseSettings(from)
	if err := errors.Join(keptErr, givenErr); err != nil {
		return nil, err
	}
	return jsondoc.Canonical(graftAt(nil, kept, given, taken)), nil
}

func graftAt(key []string, onto, from any, taken []Setting) any {
	here := Setting{Key: strings.Join(key, ".")}
	if len(key) > 0 {
		taken = slices.DeleteFunc(slices.Clone(taken), func(s Setting) bool { return !here.Covers(s) })
	}
	if slices.Contains(taken, here) {
		return from
	}
	if len(key) > 0 && (len(taken) == 0 || reflect.DeepEqual(onto, from)) {
		return onto
	}
	lacked := onto == missing{} || from == missing{}
	if objects, ok := asMembers(key, onto, from); ok {
		object := map[string]any{}
		for name := range namesIn(objects...) {
			if value := graftAt(append(slices.Clip(key), name), member(objects[0], name), member(objects[1], name), taken); value != (missing{}) {
				object[name] = value
			}
		}
		return unlessGone(object, lacked && len(object) == 0)
	}
	lists, join, ok := asLists(key, onto, from)
	if !ok { // It cannot be taken apart.
		return from
	}
	var entries []entry
	for _, name := range interleave(lists[0], lists[0], lists[1]) {
		source := lists[0]
		if slices.Contains(taken, Setting{here.Key, name}) {
			source = lists[1]
		}
		if !source.has(name) {
			continue
		}
		e := source.entries[name]
		if lists[1].has(name) { // A handler that stands beside a taken one stays in its group.
			e.opens = lists[1].entries[name].opens
		}
		entries = append(entries, e)
	}
	return unlessGone(join(entries), lacked && len(entries) == 0)
}

// asMembers reads values as objects whose members stand alone. Of those that may be missing, only a collection's do.
func asMembers(key []string, values ...any) ([]map[string]any, bool) {
	objects, ok := each(asObject, values...)
	return objects, ok && (!slices.Contains(values, any(missing{})) || isCollection(key))
}

func isCollection(key []string) bool { return len(key) == 1 && slices.Contains(collections, key[0]) }

// asLists reads values as lists whose entries stand alone. join makes such a value of entries.
func asLists(key []string, values ...any) (lists []list, join func([]entry) []any, ok bool) {
	if lists, ok = each(asHandlers, values...); ok && len(key) == 2 && key[0] == "hooks" {
		return lists, regroup, true
	}
	lists, ok = each(asStrings, values...)
	return lists, valuesOf, ok && !slices.Contains(ordered, key[len(key)-1])
}

func valuesOf(entries []entry) []any {
	values := []any{}
	for _, e := range entries {
		values = append(values, e.value)
	}
	return values
}

func namesIn[T any](objects ...map[string]T) map[string]T {
	names := map[string]T{}
	for _, object := range objects {
		maps.Copy(names, object)
	}
	return names
}

// Replaces reports whether another change is likely the other half of this edit of a hook. One handler comes and another
// goes, and they run the same or answer the same calls. A new one may also stand in for any that goes from its event,
// and a new guard for a rule that asked.
func (c SettingChange) Replaces(other SettingChange) bool {
	comes, goes := c.Old+other.New == "", c.New+other.Old == ""
	if !c.IsHook() || !comes && !goes {
		return false
	}
	if !other.IsHook() {
		return comes && c.Key == "hooks.PreToolUse" && other.Key == "permissions.ask"
	}
	matcher, runs, _ := strings.Cut(c.Entry, handlerSeparator)
	otherMatcher, otherRuns, _ := strings.Cut(other.Entry, handlerSeparator)
	return runs == otherRuns || c.Key == other.Key && (comes || matcher == otherMatcher)
}

// IsHook reports a hook's handler.
func (s Setting) IsHook() bool { return s.Entry != "" && strings.HasPrefix(s.Key, "hooks.") }
