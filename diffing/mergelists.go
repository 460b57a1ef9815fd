package diffing

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"hsync/internal/jsondoc"
)

// entry is a string in a list, or a hook's handler together with the fields of its group.
type entry struct {
	value any
	at    int  // its place, counting from 1; 0 if there is no such entry
	opens bool // it is the first handler of its group
}

// list knows its entries by name, and keeps their order.
type list struct {
	names   []string
	entries map[string]entry
}

func (l *list) add(name string, value any, opens bool) {
	if l.entries == nil {
		l.entries = map[string]entry{}
	}
	if l.has(name) { // A repeat is an entry of its own.
		n := 2
		for l.has(name + "\x00" + strconv.Itoa(n)) {
			n++
		}
		name += "\x00" + strconv.Itoa(n)
	}
	l.names = append(l.names, name)
	l.entries[name] = entry{value, len(l.names), opens}
}

func (l *list) has(name string) bool { return l.entries[name].at > 0 }

func (l *list) value(name string) any { return unlessGone(l.entries[name].value, !l.has(name)) }

func asStrings(value any) (l list, ok bool) {
	items, ok := value.([]any)
	for _, item := range items {
		text, isText := item.(string)
		if !isText {
			return list{}, false
		}
		l.add(text, text, false)
	}
	return l, ok
}

// asHandlers flattens one event's groups. Each value is a group whose "hooks" is a single handler.
func asHandlers(value any) (l list, ok bool) {
	groups, ok := value.([]any)
	for _, item := range groups {
		group, _ := asObject(item)
		handlers, isList := group["hooks"].([]any)
		if !isList {
			return list{}, false
		}
		for i, handler := range handlers {
			single := maps.Clone(group)
			single["hooks"] = handler
			l.add(handlerName(group, handler), single, i == 0)
		}
	}
	return l, ok
}

// handlerSeparator stands between the two halves of a handler's name. JSON has no such byte.
const handlerSeparator = "\x01"

// handlerName is the matcher and what the handler runs. Its args count, or every "node" would be one handler.
func handlerName(group map[string]any, handler any) string {
	matcher, _ := group["matcher"].(string)
	var runs []any
	fields, _ := asObject(handler)
	for _, field := range []string{"command", "args", "url", "prompt", "server", "tool"} {
		runs = append(runs, fields[field])
	}
	return jsondoc.Compact(matcher) + handlerSeparator + jsondoc.Compact(runs)
}

func regroup(entries []entry) []any {
	groups := []any{}
	var open map[string]any
	var openFields string
	for _, e := range entries {
		group, _ := asObject(e.value)
		group = maps.Clone(group)
		handler := group["hooks"]
		delete(group, "hooks")
		if fields := jsondoc.Compact(group); e.opens || fields != openFields {
			open, openFields = group, fields
			groups = append(groups, open)
		}
		handlers, _ := open["hooks"].([]any)
		open["hooks"] = append(handlers, handler)
	}
	return groups
}

func (m *merger) list(key []string, base, ours, theirs list) (merged []entry) {
	for _, name := range interleave(base, ours, theirs) {
		var within merger
		value := within.value(append(slices.Clip(key), name), base.value(name), ours.value(name), theirs.value(name))
		if len(within.conflicts) > 0 {
			m.conflicts = append(m.conflicts, Setting{strings.Join(key, "."), name})
		}
		if value != (missing{}) {
			merged = append(merged, entry{value: value, opens: ours.entries[name].opens || theirs.entries[name].opens})
		}
	}
	return merged
}

// interleave orders the names of both sides, whichever is given first: each keeps its place among its neighbours.
func interleave(base, ours, theirs list) (names []string) {
	placed := map[string]bool{}
	// A name that only one side has goes first, and then one that a side moved forward.
	rank := func(name string) int {
		if ours.has(name) && theirs.has(name) {
			return -base.entries[name].at
		}
		return -len(base.names) - 1
	}
	for a, b := ours.names, theirs.names; len(a)+len(b) > 0; {
		if len(a) == 0 || len(b) > 0 && cmp.Or(rank(a[0])-rank(b[0]), strings.Compare(a[0], b[0])) > 0 {
			a, b = b, a
		}
		names, placed[a[0]] = append(names, a[0]), true
		for len(a) > 0 && placed[a[0]] {
			a = a[1:]
		}
		for len(b) > 0 && placed[b[0]] {
			b = b[1:]
		}
	}
	return names
}

// Hooks names each handler in settings as MergeSettings knows it: by event, matcher and what it runs.
// Settings that do not parse have none.
func Hooks(settings []byte) map[string]bool {
	object, _ := parseSettings(settings)
	events, _ := asObject(object["hooks"])
	hooks := map[string]bool{}
	for event, groups := range events {
		handlers, _ := asHandlers(groups)
		for _, name := range handlers.names {
			hooks[event+name] = true
		}
	}
	return hooks
}
