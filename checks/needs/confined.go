package needs

import (
	"maps"
	"path"
	"slices"

	"hsync/checks/harness"
	"hsync/checks/script"
)

// Confines reports whether a path may reach hosts where the file or the component that names it does not belong.
type Confines func(by, path string) bool

// confinement is what a search has kept back, as naming a file must not send it further than its namer goes.
type confinement struct {
	// kept has, for each path, the reference that led to it.
	kept map[string]Reference
	// plugins has those of each marketplace that was looked for, by their folders.
	plugins map[string]map[string][]string
}

// admits reports whether a reference may take a file, and notes one that it may not.
func (f *finder) admits(ref Reference, file string) bool {
	if f.Confines == nil || f.Rules.Travels(file, false) {
		return true
	}
	// A marketplace names all of its plugins, wherever each belongs.
	if dir, plugins := f.pluginsAt(file); len(plugins) > 0 && !slices.ContainsFunc(plugins, func(plugin string) bool { return !f.Confines(plugin, file) }) {
		f.keep(file, Reference{Path: dir, By: plugins[0]})
		return false
	}
	if f.Confines(ref.By, file) {
		f.keep(file, ref)
		return false
	}
	return true
}

// admitsUsed is admits for a file that a command uses. A script that runs others may be the dispatcher of any hook.
func (f *finder) admitsUsed(trace *script.Trace, file string) bool {
	ref := Reference{Path: file, By: trace.Command.Owner.Ref()}
	if f.avoided[file] == Unlocks && !f.Rules.Travels(file, false) {
		f.next = append(f.next, ref)
		return false
	}
	isDispatcher := len(trace.Scripts) > 1 && trace.Scripts[0].File.Path == userPath(file)
	return isDispatcher || f.admits(ref, file)
}

// admitted gives the files of a named folder that go, and whether the folder then does.
func (f *finder) admitted(ref Reference, files []string) ([]string, bool) {
	going := slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !f.admits(ref, file) })
	return going, len(going) > 0 || len(files) == 0
}

func (f *finder) keep(name string, ref Reference) {
	if f.kept == nil {
		f.kept = map[string]Reference{}
	}
	if _, known := f.kept[name]; !known {
		f.kept[name] = ref
	}
}

// keepNamedByLocal notes what a file of this host alone names, which is never followed.
func (f *finder) keepNamedByLocal(file string, references []Reference) {
	if f.IsLocal != nil && f.IsLocal(file) {
		for _, ref := range references {
			f.keep(ref.Path, ref)
		}
	}
}

// keyOf is equal for references that lead to the same.
func (f *finder) keyOf(ref Reference) Reference {
	if f.Confines == nil {
		ref.By = ""
	}
	return ref
}

// reportConfined lists what was kept back and nothing else has taken.
func (f *finder) reportConfined() (confined []string) {
	for _, name := range slices.Sorted(maps.Keys(f.kept)) {
		if f.reached[name] || f.reached[name+"/"] || f.inv.Stat(userPath(name)).Presence != harness.Present {
			continue
		}
		confined = append(confined, name)
		if ref := f.kept[name]; f.IsLocal == nil || !f.IsLocal(ref.By) {
			f.leave(ref, Confined)
		}
	}
	return confined
}

// pluginsAt gives the folder in a marketplace that holds a file, and the plugins that it is the source of.
func (f *finder) pluginsAt(file string) (dir string, plugins []string) {
	for market := path.Dir(file); market != "."; {
		market = path.Dir(market)
		folders := f.pluginFolders(market)
		for dir = path.Dir(file); dir != market; dir = path.Dir(dir) {
			if plugins = folders[dir]; plugins != nil {
				return dir, plugins
			}
		}
	}
	return "", nil
}

func (f *finder) pluginFolders(market string) map[string][]string {
	if folders, known := f.plugins[market]; known {
		return folders
	}
	folders := map[string][]string{}
	if file := userPath(path.Join(market, harness.MarketplaceFile)); f.inv.Stat(file).Presence == harness.Present {
		for dir, id := range f.localPlugins(file.Name) {
			folders[dir] = append(folders[dir], harness.PluginKind.Ref(id))
		}
	}
	if f.plugins == nil {
		f.plugins = map[string]map[string][]string{}
	}
	f.plugins[market] = folders
	return folders
}
