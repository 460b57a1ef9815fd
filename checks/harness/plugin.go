package harness

import (
	"cmp"
	"slices"
	"strings"

	"hsync/checks/client"
	"hsync/internal/jsondoc"
	"hsync/internal/lists"
)

// Plugin is one that is installed, found under skills/, or only named in enabledPlugins. Its Name is "name@market".
type Plugin struct {
	*Component
	// Prefix is what its skills, commands and agents are called by.
	Prefix  string
	Version string
	// Enabled is the outcome of enabledPlugins, and EnabledAt the entry that decided, if any.
	Enabled   bool
	EnabledAt Location
	// Installed is set when it has a record that covers this workspace, or needs none.
	Installed bool
	// Recorded is the absolute path that local state gives for its code, and RecordedAt where.
	Recorded   string
	RecordedAt Location
	// Root is the folder that its code runs from, and Presence whether that is there.
	Root     Path
	Presence Presence
	// Modules lists the JavaScript that a mod runs inside the client.
	Modules []Path
}

const (
	manifestFolder = ".claude-plugin"
	// MarketplaceFile lists the plugins of the marketplace whose folder holds it.
	MarketplaceFile = manifestFolder + "/marketplace.json"
	manifestFile    = manifestFolder + "/plugin.json"
)

// pluginReader adds plugins, with all that they hold, to an inventory.
type pluginReader struct{ *reader }

func (r pluginReader) readPlugins(layers []layer) {
	if authored, ok := r.User.(*AuthoredPlugin); ok {
		r.readAuthored(authored)
	}
	records, root := r.readJSON(Path{UserRoot, "plugins/installed_plugins.json"}, layer{}, nil)
	for _, installs := range root.Get("plugins").Members() {
		r.readInstalled(records, installs)
	}
	for _, l := range layers {
		for _, e := range r.otherSkills(l.dir.Join("skills")) {
			if r.isDir(e) && r.documents.isSkillFolderPlugin(e.path) {
				r.readSkillFolderPlugin(l, e.path)
			}
		}
	}
	for _, file := range slices.Backward(r.Settings) {
		for _, named := range file.Get("enabledPlugins").Members() {
			if file.Loads && !slices.ContainsFunc(r.Plugins, func(p *Plugin) bool { return p.Name == named.Key() }) {
				plugin := r.addPlugin(named.Key(), file.Scope, file.origin().at(named), false)
				if plugin.Installed = strings.HasSuffix(plugin.Name, "@builtin"); !plugin.Installed {
					plugin.drop("it is not installed")
				}
			}
		}
	}
}

func (r pluginReader) addPlugin(id string, scope Scope, at Location, byDefault bool) *Plugin {
	plugin := &Plugin{Enabled: byDefault, Component: r.add(Component{Kind: PluginKind, Name: id, Scope: scope, Location: at})}
	plugin.Prefix, _, _ = strings.Cut(id, "@")
	if value, file := r.Setting("enabledPlugins", id); value != nil {
		plugin.Enabled, plugin.EnabledAt = value.Bool() || value.Kind() == jsondoc.Array, file.origin().at(value)
	}
	r.restrictions.restrictPlugin(plugin, byDefault)
	if !plugin.Enabled {
		plugin.drop("it is not enabled")
	}
	r.Plugins = append(r.Plugins, plugin)
	return plugin
}

func (r pluginReader) readSkillFolderPlugin(l layer, dir Path) {
	name := cmp.Or(r.JSON(dir.Join(manifestFile)).Get("name").Text(), dir.Base())
	plugin := r.addPlugin(name+"@skills-dir", l.scope, Location{Path: dir.Join(manifestFile)}, true)
	plugin.Installed, plugin.Root, plugin.Presence = true, dir, Present
	r.readPlugin(plugin, origin{}, nil)
}

func (r pluginReader) readInstalled(records origin, installs *jsondoc.Node) {
	record := r.recordInForce(installs)
	if record == nil {
		return
	}
	scope := Scope(record.Get("scope").Text())
	if scope != ProjectScope && scope != LocalScope {
		scope = UserScope
	}
	plugin := r.addPlugin(installs.Key(), scope, records.at(installs), false)
	plugin.Installed, plugin.Version = true, record.Get("version").Text()
	plugin.Recorded, plugin.RecordedAt = record.Get("installPath").Text(), records.at(cmp.Or(record.Get("installPath"), record))
	listing, entry := r.readMarketplace(plugin, record)
	plugin.Root = r.LocateRecorded(plugin.Recorded)
	if entry != nil {
		plugin.Root = r.locatePluginPath(plugin.Recorded, "cache")
	}
	switch plugin.Presence = r.Stat(plugin.Root).Presence; {
	case plugin.Presence == Present:
		r.readPlugin(plugin, listing, entry)
	case plugin.Presence == Missing:
		plugin.drop("its folder is missing")
	case plugin.Root.Root == MachineRoot && strings.Contains(strings.ReplaceAll(plugin.Recorded, `\`, "/"), "/plugins/cache/"):
		plugin.drop("it is installed at another machine's path")
	case plugin.Loads:
		r.Unsupported = append(r.Unsupported, "the files of "+plugin.Ref()+", which are out of reach")
	}
}

// locatePluginPath finds a recorded path below plugins/FOLDER, in this machine's copy if the record is another's.
func (r pluginReader) locatePluginPath(recorded, folder string) Path {
	found := r.LocateRecorded(recorded)
	_, rest, inFolder := strings.Cut(strings.ReplaceAll(recorded, `\`, "/"), "/plugins/"+folder+"/")
	if !inFolder || !r.Schema.Does(client.RebasesPluginPaths) || r.Stat(found).Presence == Present {
		return found
	}
	if own := (Path{UserRoot, "plugins"}).Join(folder, rest); r.Stat(own).Presence == Present {
		return own
	}
	return found
}

// recordInForce prefers a record for this workspace to the user's. Version 1 files have one record and no list.
func (r pluginReader) recordInForce(installs *jsondoc.Node) *jsondoc.Node {
	if installs.Kind() == jsondoc.Object {
		return installs
	}
	var found *jsondoc.Node
	for _, record := range installs.Items() {
		switch project := record.Get("projectPath").Text(); {
		case project == "" || record.Get("scope").Text() == "user":
			found = cmp.Or(found, record)
		case r.isWorkspace(project):
			return record
		}
	}
	return found
}

// isWorkspace reports whether a path in local state names exactly this project. The client compares the text, so on
// Windows only the drive may differ in case.
func (pl *Place) isWorkspace(recorded string) bool {
	if pl.Project == nil || pl.LocateRecorded(recorded) != (Path{ProjectRoot, "."}) {
		return false
	}
	dir := cmp.Or(pl.OriginProjectDir, pl.ProjectDir)
	return !hasDrive(dir) || hasDrive(recorded) && slashed(recorded, true) == slashed(dir, true)
}

// isWorkspaceKey is isWorkspace for a key under "projects", which on Windows the client spells with forward slashes.
func (pl *Place) isWorkspaceKey(key string) bool {
	return pl.isWorkspace(key) && (!hasDrive(key) || !strings.Contains(key, `\`))
}

// readMarketplace finds the plugin's entry in its marketplace. A marketplace that is a folder runs its plugins in place.
func (r pluginReader) readMarketplace(plugin *Plugin, record *jsondoc.Node) (listing origin, entry *jsondoc.Node) {
	name, market, _ := strings.Cut(plugin.Name, "@")
	known, markets := r.readJSON(Path{UserRoot, "plugins/known_marketplaces.json"}, layer{}, nil)
	if known.doc == nil && r.Stat(known.path).Presence == Present {
		plugin.drop("the client cannot read its list of marketplaces")
	}
	place := markets.Get(market, "installLocation")
	if place.Text() == "" {
		return listing, nil
	}
	listing.path = r.locatePluginPath(place.Text(), "marketplaces").Join(MarketplaceFile)
	if listing.doc, _ = r.loadJSON(listing.path); listing.doc != nil {
		entry = lists.Find(listing.doc.Get("plugins").Items(), func(e *jsondoc.Node) bool { return e.Get("name").Text() == name })
		if entry == nil {
			plugin.drop(Unlisted)
		}
	} else if listing.path.Root == MachineRoot && r.Stat(listing.path).Presence == Missing {
		plugin.drop(MarketplaceGone)
	}
	source := cmp.Or(entry.Get("source").Text(), record.Get("entryDeclarations", "relativeSource").Text())
	if markets.Get(market, "source", "source").Text() == "directory" && source != "" {
		plugin.Recorded, plugin.RecordedAt = place.Text()+"/"+strings.TrimPrefix(source, "./"), known.at(place)
	}
	return listing, entry
}

// The Reasons of a plugin that does not load for the fault of its marketplace.
const (
	Unlisted        = "its marketplace no longer lists it"
	MarketplaceGone = "its marketplace is at a path that this machine does not have"
)
