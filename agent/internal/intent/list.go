package intent

import (
	"encoding/json"
	"fmt"

	"hsync/agent/internal/state"
	"hsync/agent/internal/wire"
	"hsync/checks/policy"
	"hsync/internal/jsondoc"
)

// List is what a client has installed, by component, as an export carries it. It holds no opaque value.
type List map[string]Listed

// Listed is one component of a List.
type Listed struct {
	// Definition is a server's entry or a marketplace's source. A plugin has a Version at most.
	Definition json.RawMessage `json:"definition,omitempty"`
	Version    string          `json:"version,omitempty"`
	// Needs lists the programs and files that a server starts from.
	Needs []string `json:"needs,omitempty"`
}

// mostListed bounds the work that a List from elsewhere can cause.
const mostListed = 1000

// ListFor lists this host's servers, and the plugins and marketplaces that some portable settings call for. It leaves
// out the components that carries refuses.
func ListFor(st *state.State, rules *policy.Policy, settings []byte, carries func(ref string) bool) (List, error) {
	v, err := look(st, rules, "")
	if err != nil {
		return nil, err
	}
	enabled, declared := listed(jsondoc.RootOf(settings), (*jsondoc.Node).Value)
	wanted := map[string]bool{}
	for ref := range enabled {
		wanted[ref], wanted[marketOf(ref)] = true, true
	}
	for ref := range declared {
		wanted[ref] = true
	}
	list := List{}
	for _, ref := range sortedKeys(v.Intent.Held) {
		held := v.Intent.Held[ref]
		switch kind, _ := split(ref); {
		case !present(held.Revision) || kind != serverKind && !wanted[ref] || !carries(ref):
		case kind == pluginKind:
			list[ref] = Listed{Version: held.Version}
		default:
			list[ref] = Listed{Definition: held.Revision.Definition.JSON, Needs: held.Revision.Needs}
		}
	}
	return list, list.Check()
}

// Names lists the components in order.
func (l List) Names() []string { return sortedKeys(l) }

// Check refuses a List that no client could have.
func (l List) Check() error {
	if len(l) > mostListed {
		return fmt.Errorf("it lists over %d plugins, marketplaces and MCP servers, the most that an export holds", mostListed)
	}
	for _, ref := range l.Names() {
		switch kind, _ := split(ref); {
		case kind == pluginKind && marketOf(ref) != "":
		case !IsComponent(ref):
			return fmt.Errorf("%.100q is no plugin, marketplace or MCP server", ref)
		case jsondoc.RootOf(l[ref].Definition).Kind() != jsondoc.Object:
			return fmt.Errorf("%.100q has no definition", ref)
		}
	}
	return nil
}

// Lacks names the places in its definition whose values stayed behind.
func (l Listed) Lacks() string { return placesOf(slotsOf(nil, wire.Definition{JSON: l.Definition})) }

func (l List) definitionOf(ref string) wire.Definition {
	item, isListed := l[ref]
	switch kind, _ := split(ref); {
	case !isListed:
		return wire.Definition{}
	case kind == pluginKind:
		return installed
	}
	return definitionOf(jsondoc.RootOf(item.Definition).Value())
}
