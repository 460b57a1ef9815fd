package change

import (
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strconv"

	"hsync/internal/jsondoc"
)

// CutHook takes one handler out of settings, with any group or event that this leaves empty. It also returns the
// handler as a settings file of its own.
func CutHook(settings []byte, pointer []string) (rest, alone []byte, err error) {
	doc, err := jsondoc.Parse(settings)
	if err != nil {
		return nil, nil, err
	}
	handler := doc.Get(pointer...)
	group := handler.Parent().Parent()
	if handler == nil || len(pointer) != 5 {
		return nil, nil, errors.New("its entry is not where the client looks for hooks: mend that first")
	}
	only, _ := group.Value().(map[string]any)
	only["hooks"] = []any{handler.Value()}
	alone = jsondoc.Canonical(map[string]any{"hooks": map[string]any{group.Parent().Key(): []any{only}}})

	gone := handler
	if len(handler.Parent().Items()) == 1 {
		gone = group
	}
	if gone == group && len(group.Parent().Items()) == 1 {
		gone = group.Parent()
	}
	splice, err := doc.Delete(gone)
	if err != nil {
		return nil, nil, err
	}
	return jsondoc.Apply(settings, splice), alone, nil
}

// PasteHook puts what CutHook returned into today's settings: in the group with the same matcher, if there is one.
func PasteHook(settings, alone []byte) ([]byte, error) {
	if len(settings) == 0 {
		return alone, nil
	}
	doc, err := jsondoc.Parse(settings)
	cut, cutErr := jsondoc.Parse(alone)
	if err = errors.Join(err, cutErr); err != nil {
		return nil, err
	}
	events := cut.Get("hooks").Members()
	if len(events) != 1 {
		return nil, errors.New("the archived entry is damaged")
	}
	event, group := events[0].Key(), events[0].Get("0")
	handler, groups := group.Get("hooks", "0").Value(), doc.Get("hooks", event)
	at := slices.IndexFunc(groups.Items(), func(other *jsondoc.Node) bool { return reflect.DeepEqual(terms(other), terms(group)) })
	var splice jsondoc.Splice
	switch handlers := groups.Get(strconv.Itoa(at), "hooks"); {
	case slices.ContainsFunc(handlers.Items(), func(other *jsondoc.Node) bool { return reflect.DeepEqual(other.Value(), handler) }):
		return settings, nil
	case handlers != nil:
		splice, err = doc.Append(handlers, handler)
	case groups != nil:
		splice, err = doc.Append(groups, json.RawMessage(cut.Source(group)))
	default:
		splice, err = doc.Set([]string{"hooks", event}, json.RawMessage(cut.Source(events[0])))
	}
	if err != nil {
		return nil, err
	}
	return jsondoc.Apply(settings, splice), nil
}

// terms is a group without its handlers.
func terms(group *jsondoc.Node) map[string]any {
	members, _ := group.Value().(map[string]any)
	maps.DeleteFunc(members, func(key string, _ any) bool { return key == "hooks" })
	return members
}
