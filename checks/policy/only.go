package policy

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"hsync/checks/facts"
)

// List is a kind of thing that can belong to some hosts alone.
type List string

// The lists of an [[only]] table, and the keys of an [[override]] table, each as OverrideOf spells it.
const (
	Paths      List = "paths"
	Components List = "components"
	Keys       List = "keys"
	Overrides  List = "override"
)

func (p *Policy) items(list List) []string { return slices.Sorted(maps.Keys(p.places[list])) }

func (p *Policy) add(list List, item string, audience Audience) {
	if p.places[list] == nil {
		p.places[list] = map[string]Audience{}
	}
	p.places[list][item] = p.places[list][item].join(audience.Normal())
}

func (p *Policy) readOnly(entry table) {
	entry.allow()
	audience := Audience{Hosts: entry.list("host"), Except: entry.list("except")}
	for _, name := range entry.list("os") {
		os, err := facts.ParseOS(strings.ToLower(name))
		if err != nil {
			entry.fail("os", "%v", err)
		}
		audience.Systems = append(audience.Systems, os)
	}
	if audience.IsEveryone() || entry.has("os") && entry.has("host") {
		entry.fail("", "[[only]] needs either os or host, or except")
	}
	if !entry.has("paths") && !entry.has("components") && !entry.has("keys") {
		entry.fail("", "[[only]] needs paths or keys, or components")
	}
	for _, glob := range entry.globs("paths") {
		p.add(Paths, glob, audience)
	}
	for _, pattern := range entry.list("components") {
		if err := CheckComponent(pattern); err != nil {
			entry.fail("components", "%v", err)
		}
		p.add(Components, pattern, audience)
	}
	for _, key := range entry.list("keys") {
		p.add(Keys, key, audience)
	}
}

func (p *Policy) readOverride(entry table) {
	entry.allow()
	host := entry.text("host")
	if strings.TrimSpace(host) == "" || !entry.has("keys") {
		entry.fail("", "[[override]] needs a host and its keys")
	}
	for _, key := range entry.list("keys") {
		p.add(Overrides, OverrideOf(host, key), Audience{Hosts: []string{host}})
	}
}

// OverrideOf is the item by which a host keeps its own value for a key.
func OverrideOf(host, key string) string { return strings.ToLower(host) + "\n" + key }

func splitOverride(item string) (host, key string) {
	host, key, _ = strings.Cut(item, "\n")
	return host, key
}

// Overrides lists the settings keys, dotted when nested, for which a host keeps its own value while others share one.
func (p *Policy) Overrides(host string) (keys []string) {
	for _, item := range p.items(Overrides) {
		if named, key := splitOverride(item); named == strings.ToLower(host) {
			keys = append(keys, key)
		}
	}
	return keys
}

// HostKeys lists the settings keys, dotted when nested, whose values stay on the host that has them.
func (p *Policy) HostKeys() []string { return p.items(Keys) }

// Excluded lists the path globs that belong to other systems and hosts. A stock profile has no host name.
// To ask about one file use Belongs, which copes with globs that overlap or name a folder.
func (p *Policy) Excluded(host string, os facts.OS) []string {
	return slices.DeleteFunc(p.OnlyPaths(), func(glob string) bool { return p.places[Paths][glob].Includes(host, os) })
}

// Belongs reports whether a file is meant for a host.
func (p *Policy) Belongs(path, host string, os facts.OS) bool {
	return p.AudienceOf(path).Includes(host, os)
}

// AudienceOf joins the places of every table that names the file.
func (p *Policy) AudienceOf(path string) (audience Audience) {
	for glob, named := range p.places[Paths] {
		if covers(glob, path) {
			audience = audience.join(named)
		}
	}
	return audience
}

// Names reports whether what a host has depends on its having this name.
func (p *Policy) Names(host string) bool {
	return slices.ContainsFunc(p.Placements(), func(placed Placement) bool {
		return placed.List != Keys && slices.Contains(slices.Concat(placed.Hosts, placed.Except), strings.ToLower(host))
	})
}

// OnlyPaths lists the globs of all [[only]] tables.
func (p *Policy) OnlyPaths() []string { return p.items(Paths) }

// OnlyPattern is the first of OnlyPaths that covers a file, without the stars that stand for a folder's content.
func (p *Policy) OnlyPattern(path string) string {
	for _, glob := range p.OnlyPaths() {
		if covers(glob, path) {
			return strings.TrimSuffix(glob, "/**")
		}
	}
	return ""
}

// OnlyKey is equal for two policies whose [[only]] and [[override]] tables say the same.
func (p *Policy) OnlyKey() string {
	var tables []string
	for _, placed := range p.Placements() {
		switch {
		case placed.List == Keys:
		case placed.List != Paths || len(placed.Except) > 0:
			tables = append(tables, fmt.Sprintf("%s %q %q %q %q", placed.List, placed.Item, placed.Systems, placed.Hosts, placed.Except))
		default: // Stored digests have these in this form.
			for _, host := range placed.Hosts {
				tables = append(tables, fmt.Sprintf(`%q %q ""`, placed.Item, host))
			}
			for _, os := range placed.Systems {
				tables = append(tables, fmt.Sprintf(`%q "" %q`, placed.Item, os))
			}
		}
	}
	slices.Sort(tables)
	return fmt.Sprintf("%s %q", tables, p.HostKeys())
}
