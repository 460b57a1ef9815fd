package portable

import (
	"bytes"
	"maps"
	"reflect"
	"slices"

	"hsync/internal/jsondoc"
)

// aroundPieces has land bring incoming settings into this host's own, and keeps from it the pieces that are not common.
// Those that the host has stay where they are. It takes none that is foreign, and one of its own only if it lacks that.
func (r Rules) aroundPieces(incoming, own []byte, land func(incoming, own []byte) ([]byte, error)) ([]byte, error) {
	current, err := parseSettings(own)
	if _, unparsed := parseSettings(incoming); r.Part.Place == nil || err != nil || unparsed != nil {
		return land(incoming, own)
	}
	kept := r.pieces(current, Alone, Foreign)
	incoming, err = cut(incoming, func(doc *jsondoc.Doc) []*jsondoc.Node {
		return append(r.versionsOf(kept, r.pieces(doc, Alone)), r.pieces(doc, Foreign)...)
	})
	if err != nil {
		return nil, err
	}
	if len(kept) == 0 {
		return land(incoming, own)
	}
	rest, err := cut(own, func(doc *jsondoc.Doc) []*jsondoc.Node { return r.pieces(doc, Alone, Foreign) })
	if err != nil {
		return nil, err
	}
	landed, err := land(incoming, rest)
	if err != nil || bytes.Equal(landed, rest) {
		return own, err
	}
	want := objectOf(landed)
	putBack(want, kept)
	return patch(own, want)
}

func objectOf(settings []byte) map[string]any {
	if object, is := jsondoc.RootOf(settings).Value().(map[string]any); is {
		return object
	}
	return map[string]any{}
}

// versionsOf keeps the pieces among some that are versions of others.
func (r Rules) versionsOf(others, among []*jsondoc.Node) []*jsondoc.Node {
	return slices.DeleteFunc(among, func(n *jsondoc.Node) bool {
		return !slices.ContainsFunc(others, func(other *jsondoc.Node) bool { return r.identify(other) == r.identify(n) })
	})
}

// identify is equal for two versions of a piece that a merge takes for the same entry.
func (r Rules) identify(n *jsondoc.Node) string {
	piece := r.PieceAt(n)
	name := []any{piece.Plugin, piece.Event, piece.Matcher}
	for _, field := range []string{"command", "args", "url", "prompt", "server", "tool"} {
		name = append(name, piece.Handler.Get(field).Value())
	}
	return jsondoc.Compact(name)
}

// putBack adds pieces to settings, each as near as may be to the place that it has in its own.
func putBack(settings map[string]any, pieces []*jsondoc.Node) {
	whole := enclosing(pieces)
	for _, n := range pieces {
		if isPlugin(n) {
			objectAt(settings, "enabledPlugins")[n.Key()] = n.Value()
			continue
		}
		group := groupOf(n)
		events, event := objectAt(settings, "hooks"), group.Parent().Key()
		groups, _ := events[event].([]any)
		terms := termsOf(group.Value())
		at := slices.IndexFunc(groups, func(other any) bool { return reflect.DeepEqual(termsOf(other), terms) })
		switch {
		case whole[group] && n != n.Parent().Items()[0]: // It came with the first.
		case whole[group]:
			events[event] = insertLike(groups, group, group.Value())
		case at < 0:
			terms["hooks"] = []any{n.Value()}
			events[event] = insertLike(groups, group, terms)
		default:
			members, _ := groups[at].(map[string]any)
			handlers, _ := members["hooks"].([]any)
			members["hooks"] = insertLike(handlers, n, n.Value())
		}
	}
}

// insertLike puts a value at the position that an item has in its own list.
func insertLike(list []any, item *jsondoc.Node, value any) []any {
	return slices.Insert(list, min(slices.Index(item.Parent().Items(), item), len(list)), value)
}

// termsOf is a group without its handlers. It is nil for what is no group.
func termsOf(group any) map[string]any {
	members, _ := group.(map[string]any)
	terms := maps.Clone(members)
	delete(terms, "hooks")
	return terms
}

// objectAt makes the object at a path if it is not there.
func objectAt(object map[string]any, path ...string) map[string]any {
	for _, key := range path {
		inner, is := object[key].(map[string]any)
		if !is {
			inner = map[string]any{}
			object[key] = inner
		}
		object = inner
	}
	return object
}
