package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"hsync/checks/client"
	"hsync/checks/facts"
	"hsync/checks/harness"
	"hsync/checks/portable"
)

// IsNamedKind reports whether components of a kind are placed by name. All others are files, and go by their paths.
func IsNamedKind(kind harness.Kind) bool {
	return kind == harness.HookKind || kind == harness.MCPKind || kind == harness.PluginKind
}

// CheckComponent refuses what could match no hook, MCP server or plugin.
func CheckComponent(pattern string) error {
	kind, name, _ := strings.Cut(pattern, "/")
	switch {
	case !IsNamedKind(harness.Kind(kind)) || name == "":
		return fmt.Errorf("%s is not hook/NAME, mcp/NAME or plugin/NAME: any other component goes under paths", quote(pattern))
	case !doublestar.ValidatePattern(pattern):
		return fmt.Errorf("%s is not a valid pattern: check its brackets and braces", quote(pattern))
	}
	return nil
}

// UsualPath is where a component that is a file or a folder lies, going by its KIND/NAME alone. The name may be a
// pattern. It is empty for the other kinds.
func UsualPath(ref string) string {
	kind, name, _ := strings.Cut(ref, "/")
	folders := client.Names(client.Folder)
	at := slices.IndexFunc(folders, func(folder string) bool { return client.Top(folder).Kind == kind })
	if at < 0 || kind == "" || name == "" {
		return ""
	}
	switch harness.Kind(kind) {
	case harness.SkillKind:
		return folders[at] + "/" + name + "/**"
	case harness.WorkflowKind:
		return folders[at] + "/" + name + ".js"
	case harness.CommandKind:
		name = strings.ReplaceAll(name, ":", "/")
	}
	// In a name, a star also stands for namespaces and subfolders.
	if strings.HasSuffix(name, "*") {
		return folders[at] + "/" + strings.TrimRight(name, "*") + "{*.md,*/**}"
	}
	return folders[at] + "/" + name + ".md"
}

// ComponentBelongs reports whether a component, given as KIND/NAME, is meant for a host. A hook that is placed only
// through its script is known by its entry, for which there is AudienceOfPiece.
func (p *Policy) ComponentBelongs(ref, host string, os facts.OS) bool {
	if path := UsualPath(ref); path != "" {
		return p.Belongs(strings.Replace(path, "/**", "/SKILL.md", 1), host, os)
	}
	audience := p.AudienceOfNames(NamesOf(ref))
	for name, named := range p.places[Components] {
		if slices.Contains(widerNames(name), ref) {
			audience = audience.join(named)
		}
	}
	return audience.Includes(host, os)
}

// NamesOf lists what a pattern may call a component. A plugin goes with or without its marketplace.
func NamesOf(ref string) []string {
	if short, _, found := strings.Cut(ref, "@"); found && strings.HasPrefix(ref, harness.PluginKind.Ref("")) {
		return []string{ref, short}
	}
	return []string{ref}
}

// NamesOfPiece is NamesOf for a piece of settings.
func NamesOfPiece(piece portable.Piece) []string {
	if piece.Plugin != "" {
		return NamesOf(harness.PluginKind.Ref(piece.Plugin))
	}
	return harness.HookAliases(piece.Event, piece.Matcher, piece.Handler)
}

// Matches reports whether a pattern under components fits one of a component's names.
func Matches(pattern string, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return doublestar.MatchUnvalidated(pattern, name) })
}

// AudienceOfNames joins the places of every table that has one of a component's names.
func (p *Policy) AudienceOfNames(names []string) (audience Audience) {
	for pattern, named := range p.places[Components] {
		if Matches(pattern, names) {
			audience = audience.join(named)
		}
	}
	return audience
}

// AudienceOfPiece says where a hook's entry, or the setting that enables a plugin, belongs. A hook that no table names
// belongs wherever one of its scripts does, if running those is all that it does.
func (p *Policy) AudienceOfPiece(piece portable.Piece) Audience {
	if len(p.places[Components]) > 0 {
		if audience := p.AudienceOfNames(NamesOfPiece(piece)); !audience.IsEveryone() {
			return audience
		}
	}
	scripts := harness.SoleScripts(piece.Handler)
	if len(scripts) == 0 {
		return Audience{}
	}
	audience := p.AudienceOf(scripts[0])
	for _, script := range scripts[1:] {
		audience = audience.or(p.AudienceOf(script))
	}
	return audience
}

// PartOf is what a host has of the settings. What a pending policy newly keeps from others stays on the host at once.
func (p *Policy) PartOf(host string, os facts.OS, pending *Policy) portable.Part {
	part := portable.Part{Overrides: union(p.Overrides(host), pending.Overrides(host))}
	if !p.placesPieces() && !pending.placesPieces() {
		return part
	}
	part.Key = fmt.Sprintf("%q %q %s %s", host, os, p.OnlyKey(), pending.OnlyKey())
	part.Place = func(piece portable.Piece) portable.Belonging {
		switch audience := p.AudienceOfPiece(piece); {
		case !audience.Includes(host, os):
			return portable.Foreign
		case audience.IsOneHost() || pending != p && pending.AudienceOfPiece(piece).Narrows(audience):
			return portable.Alone
		}
		return portable.Common
	}
	return part
}

func (p *Policy) placesPieces() bool { return len(p.places[Paths])+len(p.places[Components]) > 0 }
