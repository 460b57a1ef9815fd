package parity

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/catalog"
	"hsync/checks/harness"
)

// Component is as much of a component as other hosts are told.
type Component struct {
	Kind  harness.Kind  `json:"kind" cbor:"kind"`
	Name  string        `json:"name" cbor:"name"`
	Scope harness.Scope `json:"scope" cbor:"scope"`
	Path  string        `json:"path" cbor:"path"`
	Loads bool          `json:"loads" cbor:"loads"`
	// Elsewhere is set when the owner meant it for other systems than this host's.
	Elsewhere bool `json:"elsewhere,omitempty" cbor:"elsewhere,omitempty"`
	// Definition is the sum of a server's entry, or of a plugin's source. Version is a plugin's.
	Definition uint64 `json:"-" cbor:"definition,omitempty"`
	Version    string `json:"-" cbor:"version,omitempty"`
}

// Ref is the component's KIND/NAME.
func (c Component) Ref() string { return c.Kind.Ref(c.Name) }

// Owners maps a file or a skill's folder to the component it makes up.
type Owners map[string]string

// OwnersOf indexes the components that are files or folders of their own, which a hook or an MCP server is not.
func OwnersOf(lists ...[]Component) Owners {
	owners := Owners{}
	for _, component := range slices.Concat(lists...) {
		switch component.Kind {
		case harness.HookKind, harness.StatusLineKind, harness.MCPKind, harness.PluginKind:
		case harness.SkillKind:
			owners[path.Dir(component.Path)] = component.Ref()
		default:
			owners[component.Path] = component.Ref()
		}
	}
	return owners
}

// Of returns the outermost component that holds file, and that component's own path. A stray file stands for itself.
func (o Owners) Of(file string) (ref, unit string) {
	unit = file
	for at := file; at != "." && at != "/"; at = path.Dir(at) {
		if owner, ok := o[at]; ok {
			ref, unit = owner, at
		}
	}
	return ref, unit
}

// componentGaps reports what loads on some hosts only, unless a gap already known gives the cause.
func componentGaps(all []Host, known []Gap) []Gap {
	hosts := withFiles(all)
	explained, missingFile := map[string]bool{}, map[string]bool{}
	for _, gap := range known {
		if gap.ID == catalog.MissingFiles.ID || gap.Status == checks.Fail && len(gap.Hosts) < len(hosts) {
			explained[gap.Component] = true
		}
		missingFile[gap.Path] = missingFile[gap.Path] || gap.ID == catalog.MissingFiles.ID
	}
	components, loadsOn := map[string]Component{}, map[string]map[string]bool{}
	for _, host := range hosts {
		for _, component := range host.Components {
			ref := component.Ref()
			if !compared(component) || explained[ref] || missingFile[component.Path] {
				continue
			}
			if loadsOn[ref] == nil {
				components[ref], loadsOn[ref] = component, map[string]bool{}
			}
			loadsOn[ref][host.Name] = loadsOn[ref][host.Name] || component.Loads || component.Elsewhere
		}
	}
	var gaps []Gap
	for _, ref := range slices.Sorted(maps.Keys(components)) {
		if gap, differs := componentGap(hosts, components[ref], loadsOn[ref]); differs {
			gaps = append(gaps, gap)
		}
	}
	return gaps
}

// compared leaves out what is local by nature, what files already cover, and the parts of a plugin, for which the
// plugin stands.
func compared(c Component) bool {
	local := []harness.Kind{harness.MemoryKind, harness.ScriptKind, harness.SettingsKind}
	return !slices.Contains(local, c.Kind) && (c.Scope == harness.UserScope || c.Kind == harness.PluginKind)
}

func componentGap(hosts []Host, component Component, loadsOn map[string]bool) (Gap, bool) {
	cells := map[string]string{}
	for _, host := range hosts {
		switch loads, listed := loadsOn[host.Name]; {
		case loads:
			cells[host.Name] = "loads"
		case listed:
			cells[host.Name] = "off"
		default:
			cells[host.Name] = missing
		}
	}
	with := hostsWhere(hosts, cells, cellIs("loads"))
	without := hostsWhere(hosts, cells, func(cell string) bool { return cell != "loads" })
	result := catalog.DifferingComponents.Outside(component.Path, checks.Finding{
		Key: component.Ref(), Status: checks.Warn,
		Message: fmt.Sprintf("%s loads on %s but not on %s.", component.Ref(), strings.Join(with, ", "), strings.Join(without, ", ")),
	})
	result.Component = component.Ref()
	return Gap{Result: result, Hosts: without, Cells: cells}, len(with) > 0 && len(without) > 0
}
