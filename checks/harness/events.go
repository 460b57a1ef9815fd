package harness

import (
	"cmp"
	"slices"

	"hsync/checks/client"
	"hsync/internal/jsondoc"
)

// hookReader adds hooks to an inventory, and names them.
type hookReader struct{ *reader }

// readHooks reads the value of a "hooks" key.
func (r hookReader) readHooks(from origin, events *jsondoc.Node) {
	switch {
	case events == nil || events.Kind() == jsondoc.Null:
		return
	case events.Kind() != jsondoc.Object:
		mayGuard := slices.ContainsFunc(events.Items(), func(n *jsondoc.Node) bool { return n.Kind() == jsondoc.Object })
		r.fault(from, Fault{Kind: MalformedHook, Loss: r.unplaced(mayGuard, LosesHooks), Node: events, Problem: wrongKind(events, jsondoc.Object)})
	case events.Get("hooks").Kind() == jsondoc.Array:
		r.fault(from, Fault{Kind: MalformedHook, Loss: r.unplaced(true, LosesHooks), Node: events, Problem: "is one group with no event's name above it"})
		return
	}
	for _, groups := range events.Members() {
		event := eventReader{r.reader, from, groups.Key(), r.Schema.Event(groups.Key())}
		event.readGroups(groups)
	}
}

// eventReader reads what is listed under one event's name.
type eventReader struct {
	*reader
	from origin
	name string
	// event is nil when the client has none of that name.
	event *client.Event
}

func (r eventReader) readGroups(groups *jsondoc.Node) {
	schema := r.Schema
	switch {
	case r.event == nil:
		_, guards := r.hooks.eventsBelow(groups)
		loss := r.hooks.unplaced(guards || groups.Get("hooks").Kind() == jsondoc.Array, LosesEntry)
		if !schema.Does(client.SkipsUnknownEvents) {
			loss = LosesFile
		}
		r.fault(r.from, Fault{Kind: UnknownEvent, Loss: loss, Node: groups, Event: r.name, Problem: "is not a hook event"})
	case groups.Kind() != jsondoc.Array && groups.Kind() != jsondoc.Null:
		loss := r.hooks.unplaced(r.event.Guard, LosesEntry)
		r.fault(r.from, Fault{Kind: MalformedHook, Loss: loss, Node: groups, Event: r.name, Problem: wrongKind(groups, jsondoc.Array)})
	}
	for _, group := range groups.Items() {
		r.readGroup(group)
	}
}

var groupShape = &client.Shape{Type: "object", Required: []string{"hooks"}, Fields: map[string]*client.Shape{
	"matcher": {Type: "string"},
	"hooks":   {Type: "array"},
}}

func (r eventReader) readGroup(group *jsondoc.Node) {
	if group.Get("hooks") == nil && (group.Get("type") != nil || group.Get("command") != nil) {
		r.addHook(nil, group, r.malformed([]Fault{{Node: group, Problem: `is a handler placed directly under the event, outside a "hooks" list`}}))
		return
	}
	reason := r.malformed(r.misfits(group, groupShape))
	for _, handler := range group.Get("hooks").Items() {
		r.addHook(group, handler, cmp.Or(r.malformed(r.judge(handler)), reason))
	}
}

func (r eventReader) judge(handler *jsondoc.Node) []Fault {
	schema := r.Schema
	kind := schema.Handler(handler.Get("type").Text())
	if kind == nil {
		var types []string
		for _, known := range schema.Handlers {
			if schema.Has(known.Since) {
				types = append(types, known.Type)
			}
		}
		return r.misfits(handler, &client.Shape{Type: "object", Required: []string{"type"}, Fields: map[string]*client.Shape{"type": {Type: "string", Enum: types}}})
	}
	return slices.Concat(
		r.misfits(handler, &client.Shape{Required: kind.Required, Fields: kind.Fields}),
		r.misfits(handler, &client.Shape{Fields: schema.HandlerFields}),
	)
}

// malformed records an entry's faults, and returns the reason they give for not loading it.
func (r eventReader) malformed(faults []Fault) (reason string) {
	if r.event == nil {
		return "the client has no event of that name"
	}
	for _, f := range r.Accepted.standing(r.from.path, faults...) {
		_, guards := r.hooks.eventsBelow(f.Node)
		f.Kind, f.Event, f.Loss = MalformedHook, r.name, r.hooks.unplaced(guards, LosesEntry)
		if r.event.Guard || !r.Schema.Does(client.SkipsMalformedHooks) {
			f.Loss = LosesFile
		}
		r.fault(r.from, f)
		reason = "its entry is malformed"
	}
	return reason
}

// unplaced is what it costs to hold something that the client cannot rule out as a guard.
func (r hookReader) unplaced(mayGuard bool, otherwise Loss) Loss {
	if mayGuard && r.Schema.Does(client.StrictGuardEvents) {
		return LosesFile
	}
	return otherwise
}

// eventsBelow finds the members at any depth that are named after an event and hold something.
func (r hookReader) eventsBelow(n *jsondoc.Node) (found []*jsondoc.Node, guards bool) {
	for inner := range n.All() {
		if len(inner.Items())+len(inner.Members()) == 0 {
			continue
		}
		if event := r.Schema.Event(inner.Key()); event != nil && (event.Guard || inner.Get("0", "hooks") != nil) {
			found, guards = append(found, inner), guards || event.Guard
		}
	}
	return found, guards
}

// findStrayHooks looks through a top-level setting other than "hooks" for hooks that were put there by mistake.
func (r hookReader) findStrayHooks(from origin, value *jsondoc.Node) {
	if events, guards := r.eventsBelow(value); events != nil {
		r.fault(from, Fault{
			Kind: StrayHooks, Loss: r.unplaced(guards, LosesEntry), Node: value, Event: events[0].Key(),
			Problem: `holds hooks outside the "hooks" object`,
		})
	}
}
