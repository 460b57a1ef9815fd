package diffing

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/aymanbagabas/go-udiff/lcs"

	"hsync/internal/jsondoc"
)

// KeyChange is one value that differs. Old is nil for an addition and New for a removal.
type KeyChange struct {
	// Key is dotted, as in env.PATH. An entry of a list has the list's key and [], as in permissions.allow[].
	Key string          `json:"key"`
	Old json.RawMessage `json:"old,omitempty"`
	New json.RawMessage `json:"new,omitempty"`
}

// Keys compares two JSON files by value: objects by key, in sorted order, and lists by whole entry,
// so an entry that was edited or moved is removed and added. An empty file counts as {}.
func Keys(before, after []byte) ([]KeyChange, error) {
	was, err := jsondoc.Parse(before)
	if err != nil {
		return nil, fmt.Errorf("old version: %w", err)
	}
	now, err := jsondoc.Parse(after)
	if err != nil {
		return nil, fmt.Errorf("new version: %w", err)
	}
	return keyChanges("", was.Root(), now.Root()), nil
}

func keyChanges(key string, was, now *jsondoc.Node) []KeyChange {
	var changes []KeyChange
	switch sharedKind(was, now) {
	case jsondoc.Object:
		changes = memberChanges(key, was, now)
	case jsondoc.Array:
		changes = entryChanges(key+"[]", entries(was), entries(now))
	default:
		if before, after := raw(was), raw(now); !slices.Equal(before, after) {
			return []KeyChange{{key, before, after}}
		}
	}
	if len(changes) == 0 && key != "" && was.Kind() != now.Kind() { // an empty object or list came or went
		return []KeyChange{{key, raw(was), raw(now)}}
	}
	return changes
}

// sharedKind is the kind of both values, or of the only one there is.
func sharedKind(was, now *jsondoc.Node) jsondoc.Kind {
	if was == nil || now == nil || was.Kind() == now.Kind() {
		return max(was.Kind(), now.Kind())
	}
	return jsondoc.Missing
}

func memberChanges(key string, was, now *jsondoc.Node) (changes []KeyChange) {
	if key != "" {
		key += "."
	}
	names := map[string]bool{}
	for _, m := range append(was.Members(), now.Members()...) {
		names[m.Key()] = true
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		changes = append(changes, keyChanges(key+name, was.Get(name), now.Get(name))...)
	}
	return changes
}

func entryChanges(key string, was, now []string) (changes []KeyChange) {
	for _, d := range lcs.DiffLines(was, now) {
		for _, entry := range was[d.Start:d.End] {
			changes = append(changes, KeyChange{Key: key, Old: json.RawMessage(entry)})
		}
		for _, entry := range now[d.ReplStart:d.ReplEnd] {
			changes = append(changes, KeyChange{Key: key, New: json.RawMessage(entry)})
		}
	}
	return changes
}

func entries(list *jsondoc.Node) (texts []string) {
	for _, item := range list.Items() {
		texts = append(texts, jsondoc.Compact(item.Value()))
	}
	return texts
}

func raw(n *jsondoc.Node) json.RawMessage {
	if n == nil {
		return nil
	}
	return json.RawMessage(jsondoc.Compact(n.Value()))
}
