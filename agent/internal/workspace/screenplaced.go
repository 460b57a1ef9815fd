package workspace

import (
	"strings"

	"hsync/checks"
	"hsync/checks/harness"
	"hsync/checks/policy"
	"hsync/internal/jsondoc"
	"hsync/snapshots/store"
)

// placed is a server or a plugin that only.components keeps from some host. No path under [[only]] covers what it holds.
type placed struct {
	ref     string
	sharing store.Sharing
	// parts has its own ref, and those of all that a plugin brings.
	parts map[string]bool
	// lines are those of its entry in file, and folder is a plugin's.
	file, folder string
	lines        map[int]bool
}

// readPlaced finds the servers and plugins that are not for every host.
func (s *Screen) readPlaced(inventory *harness.Inventory) {
	for _, server := range inventory.Servers {
		if p, found := s.placeOf(server.Component); found {
			p.file, p.lines = inventory.Show(server.Location.Path), linesOf(server.Entry)
			s.keep(p)
		}
	}
	for _, plugin := range inventory.Plugins {
		if p, found := s.placeOf(plugin.Component); found {
			p.folder = inventory.Show(plugin.Root)
			for _, part := range partsOf(plugin, inventory) {
				p.parts[part] = true
			}
			s.keep(p)
		}
	}
}

// placeOf is Scope.Sharing for what is placed by name. It reports false for what belongs everywhere.
func (s *Screen) placeOf(component *harness.Component) (placed, bool) {
	ref := component.Ref()
	names := policy.NamesOf(ref)
	p := placed{ref: ref, sharing: store.Limited, parts: map[string]bool{ref: true}}
	audience := s.scope.Rules.AudienceOfNames(names)
	if audience.IsOneHost() || !audience.Includes(s.scope.Host, s.scope.OS) || s.scope.Pending.AudienceOfNames(names).Narrows(audience) {
		p.sharing = store.Local
		return p, true
	}
	return p, !audience.IsEveryone()
}

func (s *Screen) keep(p placed) {
	s.placed = append(s.placed, p)
	if p.sharing != store.Local {
		return
	}
	for part := range p.parts {
		s.own[part] = true
		s.values = append(s.values, part)
	}
}

func linesOf(entry *jsondoc.Node) map[int]bool {
	lines := map[int]bool{}
	for n := range entry.All() {
		lines[n.Line()] = true
	}
	return lines
}

// partsOf lists what a plugin brings. Its marketplace may declare hooks and servers for it, outside its folder.
func partsOf(plugin *harness.Plugin, inventory *harness.Inventory) (refs []string) {
	for _, component := range inventory.Components {
		isInside := plugin.Root.Name != "" && component.Location.Path.Within(plugin.Root)
		isItsServer := component.Kind == harness.MCPKind && strings.HasPrefix(component.Name, "plugin:"+plugin.Prefix+":")
		if component.Scope == harness.PluginScope && (isInside || isItsServer) {
			refs = append(refs, component.Ref())
		}
	}
	for _, hook := range inventory.Hooks {
		if hook.Parent == plugin.Component {
			refs = append(refs, hook.Ref())
		}
	}
	return refs
}

func (p placed) holds(path string) bool {
	return p.folder != "" && (path == p.folder || strings.HasPrefix(path, p.folder+"/"))
}

// placedIn lists those that a result is about.
func (s Screen) placedIn(result checks.Result) (about []placed) {
	for _, p := range s.placed {
		// Entries may share a line, so it decides only for a result that names no component.
		isAbout := p.parts[result.Component] || result.Component == "" && result.Path == p.file && p.lines[result.Line]
		for _, path := range pathsOf(result) {
			isAbout = isAbout || p.holds(path)
		}
		if isAbout {
			about = append(about, p)
		}
	}
	return about
}

// isPlaced reports such a server or plugin, or a part of one.
func (s Screen) isPlaced(ref string) bool {
	for _, p := range s.placed {
		if p.parts[ref] {
			return true
		}
	}
	return false
}

// ServerTools leaves out what servers offer that are not for every host.
func (s Screen) ServerTools(byServer map[string][]string) map[string][]string {
	told := map[string][]string{}
	for server, tools := range byServer {
		if !s.own[server] && !s.isPlaced(server) {
			told[server] = tools
		}
	}
	return told
}
