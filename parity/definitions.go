package parity

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/catalog"
)

// definitionGaps reports the servers and plugins that load on several hosts, and are not the same there.
func definitionGaps(all []Host) (gaps []Gap) {
	hosts := withFiles(all)
	byRef := map[string]map[string]Component{}
	for _, host := range hosts {
		for _, component := range host.Components {
			if ref := component.Ref(); component.Loads && component.Definition != 0 {
				if byRef[ref] == nil {
					byRef[ref] = map[string]Component{}
				}
				byRef[ref][host.Name] = component
			}
		}
	}
	for _, ref := range slices.Sorted(maps.Keys(byRef)) {
		if gap, differs := definitionGap(hosts, ref, byRef[ref]); differs {
			gaps = append(gaps, gap)
		}
	}
	return gaps
}

func definitionGap(hosts []Host, ref string, on map[string]Component) (_ Gap, differs bool) {
	var definitions []uint64
	var path string
	letters, versions := map[string]string{}, map[string]string{}
	for _, host := range hosts {
		component, has := on[host.Name]
		if !has {
			continue
		}
		if !slices.Contains(definitions, component.Definition) {
			definitions, path = append(definitions, component.Definition), component.Path
		}
		letters[host.Name] = string(rune('A' + slices.Index(definitions, component.Definition)))
		if component.Version != "" {
			versions[host.Name] = component.Version
		}
	}
	cells, how := letters, "is defined differently"
	if len(definitions) == 1 {
		cells, how = versions, "has different versions"
	}
	concerned := hostsWhere(hosts, cells, anyCell)
	result := catalog.DifferingDefinitions.Outside(path, checks.Finding{
		Key: ref, Status: checks.Warn, Message: fmt.Sprintf("%s %s on %s.", ref, how, strings.Join(concerned, ", ")),
	})
	result.Component = ref
	return Gap{Result: result, Hosts: concerned, Cells: cells}, len(slices.Compact(slices.Sorted(maps.Values(cells)))) > 1
}
