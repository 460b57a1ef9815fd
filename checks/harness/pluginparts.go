package harness

import (
	"cmp"
	"slices"
	"strings"

	"hsync/checks/client"
	"hsync/internal/jsondoc"
)

// readPlugin reads a plugin whose folder is there. Its marketplace entry, if any, adds to its manifest.
func (r pluginReader) readPlugin(plugin *Plugin, listing origin, entry *jsondoc.Node) {
	l := layer{dir: plugin.Root, scope: PluginScope, plugin: plugin}
	listing.layer, listing.owner = l, plugin.Component
	if r.ownerAt(plugin.Root) == nil {
		r.owners[plugin.Root] = plugin.Component
	}
	if !plugin.Loads {
		plugin.Description = blurb(r.JSON(plugin.Root.Join(manifestFile)).Get("description").Text())
		return
	}
	from, manifest := r.readJSON(plugin.Root.Join(manifestFile), l, plugin.Component)
	if from.doc == nil && r.Stat(from.path).Presence == Present {
		plugin.drop("its manifest cannot be read as JSON")
		return
	}
	if !r.judgeManifest(from, manifest) {
		plugin.drop("the client refuses its manifest")
		return
	}
	plugin.Description = blurb(cmp.Or(manifest.Get("description"), entry.Get("description")).Text())
	plugin.Prefix = cmp.Or(manifest.Get("name").Text(), plugin.Prefix)
	plugin.Version = cmp.Or(manifest.Get("version").Text(), plugin.Version)

	earlier := len(r.Faults)
	r.readPluginPart(from, "hooks/hooks.json", manifest.Get("hooks"), r.readPluginHooks)
	r.readPluginPart(listing, "", entry.Get("hooks"), r.readPluginHooks)
	if slices.ContainsFunc(r.Faults[earlier:], r.losesPlugin) {
		plugin.drop("the client discards the whole plugin over a malformed hook")
		return
	}
	r.readPluginSkills(l, manifest.Get("skills"), entry.Get("skills"))
	for _, part := range []struct {
		kind        Kind
		key, folder string
	}{{CommandKind, "commands", "commands"}, {AgentKind, "agents", "agents"}, {OutputStyleKind, "outputStyles", "output-styles"}} {
		for _, at := range r.declared(plugin, part.folder, manifest.Get(part.key), entry.Get(part.key)) {
			r.documents.readDocuments(l, part.kind, at)
		}
	}
	r.documents.readWorkflows(l)
	r.readPluginPart(from, ".mcp.json", manifest.Get("mcpServers"), r.servers.readPluginServers)
	r.readPluginPart(listing, "", entry.Get("mcpServers"), r.servers.readPluginServers)
	if cmp.Or(manifest.Get("lspServers"), entry.Get("lspServers")) != nil || r.Stat(plugin.Root.Join(".lsp.json")).Presence == Present {
		r.Unsupported = append(r.Unsupported, "the language servers of "+plugin.Ref())
	}
}

// declared lists the paths that the values name and that stay inside the plugin, or else the usual one.
func (r pluginReader) declared(p *Plugin, usual string, values ...*jsondoc.Node) []Path {
	var names []string
	for _, value := range values {
		names = append(names, texts(value)...)
	}
	if names == nil && usual != "" {
		names = []string{usual}
	}
	var paths []Path
	for _, name := range names {
		name = r.withSlashes(name)
		if at := p.Root.Join(name); at.Within(p.Root) && !strings.HasPrefix(name, "/") && !slices.Contains(paths, at) {
			paths = append(paths, at)
		}
	}
	return paths
}

// readPluginSkills takes a manifest's paths as well as skills/, and a marketplace entry's in place of it.
func (r pluginReader) readPluginSkills(l layer, inManifest, inEntry *jsondoc.Node) {
	dirs := r.declared(l.plugin, "skills", inEntry)
	for _, dir := range r.declared(l.plugin, "", inManifest) {
		if !slices.Contains(dirs, dir) && !slices.Contains(dirs, dir.Dir()) {
			dirs = append(dirs, dir)
		}
	}
	if len(dirs) == 1 && r.Stat(dirs[0]).Presence == Missing {
		dirs[0] = l.dir
	}
	for _, dir := range dirs {
		alreadyRead := r.ownerAt(dir.Join(skillFile)) != nil && dir == l.dir
		if !alreadyRead && !r.documents.readSkill(l, dir) && (dir != l.dir || inManifest != nil) {
			r.documents.readSkills(l, dir)
		}
	}
}

// readPluginPart reads the usual file, then a declaration: a value in place, a path to one, or a list of either.
func (r pluginReader) readPluginPart(from origin, usual string, declaration *jsondoc.Node, read func(origin, *jsondoc.Node)) {
	files := r.declared(from.plugin, usual)
	for _, p := range r.declared(from.plugin, "", declaration) {
		if !slices.Contains(files, p) && strings.HasSuffix(p.Name, ".json") {
			files = append(files, p)
		}
	}
	for _, p := range files {
		read(r.readJSON(p, from.layer, from.owner))
	}
	for _, inline := range append(declaration.Items(), declaration) {
		if inline.Kind() == jsondoc.Object {
			read(from, inline)
		}
	}
}

func (r pluginReader) readPluginHooks(from origin, value *jsondoc.Node) {
	events := value.Get("hooks")
	if events == nil && value.Parent() != nil {
		events = value
	}
	if events == nil && value.Get("modules") == nil && len(value.Members()) > 0 {
		_, guards := r.hooks.eventsBelow(value)
		r.fault(from, Fault{Kind: BadManifest, Loss: r.hooks.unplaced(guards, LosesHooks), Node: value, Problem: `has no "hooks" object around its events`})
	}
	r.hooks.readHooks(from, events)
	for _, module := range texts(value.Get("modules")) {
		if at := from.path.Dir().Join(module); at.Within(from.plugin.Root) {
			from.plugin.Modules = append(from.plugin.Modules, at)
			mod := r.add(Component{
				Kind: ModKind, Name: from.qualify(stem(module)), Scope: PluginScope, Location: Location{Path: at}, Description: from.owner.Description,
			}, at)
			if !r.Schema.Does(client.Mods) {
				mod.drop("this client version has no mods")
			}
			r.Unsupported = append(r.Unsupported, "what "+mod.Ref()+" does inside the client")
		}
	}
}

var manifestShape = &client.Shape{Type: "object", Required: []string{"name"}, Fields: map[string]*client.Shape{
	"name":    {Type: "string"},
	"version": {Type: "string"},
}}

var metadataShape = &client.Shape{Fields: map[string]*client.Shape{
	"description": {Type: "string"}, "homepage": {Type: "url"}, "repository": {Type: "string"}, "license": {Type: "string"},
	"keywords": {Type: "array"}, "author": {Type: "object", Required: []string{"name"}},
}}

// judgeManifest records what the client objects to, and reports whether the plugin still loads.
func (r pluginReader) judgeManifest(from origin, manifest *jsondoc.Node) bool {
	faults := r.misfits(manifest, manifestShape)
	if !r.Schema.Does(client.LenientManifests) {
		faults = append(faults, r.misfits(manifest, metadataShape)...)
	}
	if name := manifest.Get("name"); strings.Contains(name.Text(), " ") {
		faults = append(faults, Fault{Loss: LosesFile, Node: name, Problem: "must have no spaces"})
	}
	for _, key := range []string{"commands", "agents", "skills", "outputStyles", "hooks", "mcpServers"} {
		declared := manifest.Get(key)
		for _, n := range append(declared.Items(), declared) {
			if problem, loss := r.judgeDeclaredPath(from.plugin, key, n); problem != "" {
				faults = append(faults, Fault{Loss: loss, Node: n, Problem: problem})
			}
		}
	}
	faults = r.Accepted.standing(from.path, faults...)
	for _, f := range faults {
		f.Kind = BadManifest
		r.fault(from, f)
	}
	return !slices.ContainsFunc(faults, func(f Fault) bool { return f.Loss == LosesFile })
}

func (r pluginReader) judgeDeclaredPath(plugin *Plugin, key string, n *jsondoc.Node) (problem string, loss Loss) {
	name := n.Text()
	switch at := plugin.Root.Join(r.withSlashes(name)); {
	case n.Kind() != jsondoc.String, key == "skills" && name == ".", key == "mcpServers" && strings.Contains(name, "://"):
	case !strings.HasPrefix(name, "./"):
		return "must start with ./", LosesFile
	case key == "agents" && !strings.HasSuffix(name, ".md"):
		return "must name a .md file, not a folder", LosesFile
	case !at.Within(plugin.Root):
		return "leads out of the plugin's folder", LosesEntry
	case r.Stat(at).Presence == Missing:
		return "names a path that does not exist", LosesEntry
	case key == "skills" && at.Base() == skillFile && at.Dir().Dir() != plugin.Root.Join("skills"):
		// One under skills/ loads anyway.
		return "must name the skill's folder, not its SKILL.md", LosesEntry
	}
	return "", LosesEntry
}

// losesPlugin reports whether a fault in a plugin's hooks keeps all of the plugin from loading.
func (r pluginReader) losesPlugin(f *Fault) bool {
	return f.Loss == LosesFile && f.Kind != BadSyntax &&
		(r.Schema.Does(client.StrictGuardEvents) || strings.HasSuffix(f.Location.Path.Name, manifestFile))
}
