package diffing

import (
	"errors"
	"reflect"
	"slices"
	"strings"

	"hsync/internal/jsondoc"
)

// MergeSettings makes both sides' changes to base: objects by key, hooks and lists of strings by entry. An empty file
// counts as {}, and the result is canonical. conflicts has the settings that the sides changed differently; there
// the result holds our value. With none, the order of the sides makes no difference.
func MergeSettings(base, ours, theirs []byte) (merged []byte, conflicts []Setting, err error) {
	was, baseErr := parseSettings(base)
	a, oursErr := parseSettings(ours)
	b, theirsErr := parseSettings(theirs)
	if err := errors.Join(baseErr, oursErr, theirsErr); err != nil {
		return nil, nil, err
	}
	var m merger
	merged = jsondoc.Canonical(m.object(nil, was, a, b))
	slices.SortFunc(m.conflicts, Setting.Compare)
	return merged, slices.Compact(m.conflicts), nil
}

func parseSettings(data []byte) (map[string]any, error) {
	doc, err := jsondoc.Parse(data)
	if err != nil || doc.Root() == nil {
		return nil, err
	}
	object, ok := doc.Root().Value().(map[string]any)
	if !ok {
		return nil, errors.New("settings are not a JSON object")
	}
	return object, nil
}

// missing stands for a key that is not there, since nil is JSON's null.
type missing struct{}

// collections are the objects whose members stand alone, so that removing one only removes the members it had.
// Any other, such as statusLine or one MCP server, would be left in pieces.
var collections = []string{"enabledPlugins", "env", "extraKnownMarketplaces", "hooks", "mcpServers", "permissions"}

// ordered are the lists of strings that mean something else in another order.
var ordered = []string{"args", "argv", "command", "fallbackModel"}

type merger struct{ conflicts []Setting }

func (m *merger) value(key []string, base, ours, theirs any) any {
	if value, ok := pick(base, ours, theirs); ok {
		return value
	}
	removed := ours == missing{} || theirs == missing{}
	if v, ok := each(asObject, base, ours, theirs); ok && (!removed || isCollection(key)) {
		object := m.object(key, v[0], v[1], v[2])
		return unlessGone(object, removed && len(object) == 0)
	}
	if v, join, ok := asLists(key, base, ours, theirs); ok {
		values := join(m.list(key, v[0], v[1], v[2]))
		return unlessGone(values, removed && len(values) == 0)
	}
	m.conflicts = append(m.conflicts, Setting{Key: strings.Join(key, ".")})
	return ours
}

// pick settles a value that at most one side changed, or both in the same way.
func pick(base, ours, theirs any) (value any, ok bool) {
	if reflect.DeepEqual(base, ours) {
		return theirs, true
	}
	return ours, reflect.DeepEqual(base, theirs) || reflect.DeepEqual(ours, theirs)
}

func (m *merger) object(key []string, base, ours, theirs map[string]any) map[string]any {
	merged := map[string]any{}
	for name := range namesIn(ours, theirs) {
		value := m.value(append(slices.Clip(key), name), member(base, name), member(ours, name), member(theirs, name))
		if value != (missing{}) {
			merged[name] = value
		}
	}
	return merged
}

func member(object map[string]any, name string) any {
	value, present := object[name]
	return unlessGone(value, !present)
}

func unlessGone(value any, gone bool) any {
	if gone {
		return missing{}
	}
	return value
}

// each reads all the values in one way, with a missing one as empty.
func each[T any](as func(any) (T, bool), values ...any) ([]T, bool) {
	read := make([]T, len(values))
	for i, value := range values {
		var ok bool
		if read[i], ok = as(value); !ok && value != (missing{}) {
			return nil, false
		}
	}
	return read, true
}

func asObject(value any) (map[string]any, bool) {
	object, ok := value.(map[string]any)
	return object, ok
}
