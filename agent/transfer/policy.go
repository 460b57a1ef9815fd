package transfer

import (
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"hsync/checks/harness"
	"hsync/checks/policy"
	"hsync/internal/charset"
)

// table is one of a policy, as TOML decodes it.
type table = map[string]any

// policyFrom takes out of a policy the tables that name hosts, and all that it says of what is not in the export. If
// there is any such thing the file is written anew, since a comment may be about it too.
func (p *packing) policyFrom(own []byte) ([]byte, error) {
	text, err := withoutHosts(own)
	if err != nil {
		return nil, err
	}
	var root table
	if err := toml.Unmarshal(charset.Decode(text), &root); err != nil {
		return nil, err
	}
	changed := !slices.Equal(text, own)
	drop := func(in any, list, key string, stays func(string) bool) {
		changed = dropFrom(in, list, key, stays) || changed
	}
	drop(root, "waiver", "path", p.pathStays)
	drop(root, "share", "path", p.pathStays)
	drop(root, "share", "key", p.keyStays)
	drop(root, "expect", "hook", p.staysAs(harness.HookKind))
	drop(root["live"], "exempt", "", p.staysAs(harness.HookKind))
	drop(root["live"], "allow", "", p.staysAs(harness.HookKind))
	drop(root["live"], "mcp", "", p.staysAs(harness.MCPKind))
	for _, list := range []string{"include", "ignore", "not_secret"} {
		drop(root["files"], list, "", p.pathStays)
	}
	routes, _ := root["routes"].(table)
	for _, pattern := range slices.Collect(maps.Keys(routes)) {
		if p.pathStays(pattern) {
			delete(routes, pattern)
			changed = true
		}
	}
	if !changed {
		return own, nil
	}
	root["version"] = 1 // An empty file would read as an accident.
	return toml.Marshal(root)
}

func withoutHosts(text []byte) ([]byte, error) {
	rules, err := policy.Parse(text)
	if err != nil {
		return nil, err
	}
	var lifted []policy.Placement
	for _, placed := range rules.Placements() {
		if len(placed.Hosts)+len(placed.Except) > 0 {
			lifted = append(lifted, policy.Placement{List: placed.List, Item: placed.Item})
		}
	}
	return policy.Place(text, lifted)
}

// dropFrom takes names out of one list of a table or, with a key, the tables that have such a name there.
func dropFrom(in any, list, key string, stays func(string) bool) (dropped bool) {
	holder, _ := in.(table)
	items, _ := holder[list].([]any)
	kept := slices.DeleteFunc(slices.Clone(items), func(item any) bool {
		if entry, isTable := item.(table); isTable {
			item = entry[key]
		}
		name, _ := item.(string)
		return name != "" && stays(name)
	})
	switch len(kept) {
	case len(items):
		return false
	case 0:
		delete(holder, list)
	default:
		holder[list] = kept
	}
	return true
}

// pathStays takes a path or a pattern. A folder may be written without its slash.
func (p *packing) pathStays(pattern string) bool {
	return p.whyStays(func(rules *policy.Policy) policy.Audience {
		return rules.AudienceOf(policy.NormalGlob(strings.TrimSuffix(pattern, "/") + "/"))
	}) != ""
}

// staysAs judges names of one kind, which a policy may write with or without it.
func (p *packing) staysAs(kind harness.Kind) func(string) bool {
	return func(name string) bool {
		ref := kind.Ref(strings.TrimPrefix(name, kind.Ref("")))
		// A hook may stay only because its script does.
		return p.hooksLeft[ref] || p.whyStays(func(rules *policy.Policy) policy.Audience { return rules.AudienceOfNames([]string{ref}) }) != ""
	}
}

func (p *packing) keyStays(key string) bool {
	if inServers, found := strings.CutPrefix(key, "mcpServers."); found {
		server, _, _ := strings.Cut(inServers, ".")
		return p.staysAs(harness.MCPKind)(server)
	}
	return slices.ContainsFunc(p.Rules.HostKeys, func(own string) bool { return strings.HasPrefix(key+".", own+".") })
}
