package intent

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"hsync/agent/internal/state"
	"hsync/agent/internal/wire"
	"hsync/checks/facts"
	"hsync/checks/policy"
	"hsync/checks/portable"
	"hsync/internal/jsondoc"
)

// Files lists what the client keeps these things in: its state, the two records of plugins, and settings.
func Files(st *state.State) []string {
	plugins := filepath.Join(st.HarnessDir, "plugins")
	return []string{
		st.ClientState, filepath.Join(plugins, "installed_plugins.json"), filepath.Join(plugins, "known_marketplaces.json"),
		filepath.Join(st.HarnessDir, portable.SettingsFile),
	}
}

// reading is the client's files at one moment.
type reading struct {
	st                                      *state.State
	rules                                   portable.Rules
	clientState, plugins, markets, settings *jsondoc.Node
	// settingsErr stops only what depends on settings.
	settingsErr error
}

// read fails on a file that it cannot read, as nothing may then be called lacking or removed.
func read(st *state.State, rules *policy.Policy) (reading, error) {
	r := reading{st: st, rules: portable.Rules{Home: st.Home, OS: facts.OS(runtime.GOOS), Shared: rules.Shared}}
	files := Files(st)
	var stateErr, pluginsErr, marketsErr error
	r.clientState, stateErr = state.ReadJSON(files[0])
	r.plugins, pluginsErr = state.ReadJSON(files[1])
	r.markets, marketsErr = state.ReadJSON(files[2])
	r.settings, r.settingsErr = state.ReadJSON(files[3])
	return r, cmp.Or(stateErr, pluginsErr, marketsErr)
}

func (r reading) server(name string) *jsondoc.Node { return r.clientState.Get("mcpServers", name) }

// spareSuffix names the copy of a server that stands in while it is replaced.
const spareSuffix = "-hsync-spare"

// installed is the definition of every plugin, as its version is compared apart from its history.
var installed = definitionOf(object{})

// holdings gives each component that the client has, as if it had no history.
func (r reading) holdings() map[string]wire.Holding {
	found := map[string]wire.Holding{}
	hold := func(definition wire.Definition) wire.Holding {
		return wire.Holding{Revision: revise(definition), Seen: definition.Sum, Unsynced: true}
	}
	for _, entry := range r.clientState.Get("mcpServers").Members() {
		if entry.Kind() == jsondoc.Object && !strings.HasSuffix(entry.Key(), spareSuffix) {
			found[refOf(serverKind, entry.Key())] = hold(defineServer(r.rules, entry))
		}
	}
	inUse := map[string]bool{}
	for _, plugin := range r.plugins.Get("plugins").Members() {
		inUse[marketOf(plugin.Key())] = inUse[marketOf(plugin.Key())] || slices.ContainsFunc(plugin.Items(), isForAProject)
		if record := r.record(plugin.Key()); record != nil && marketOf(plugin.Key()) != "" {
			holding := hold(installed)
			holding.Version, holding.Updated = r.versionOf(plugin.Key(), record)
			found[refOf(pluginKind, plugin.Key())] = holding
		}
	}
	for _, market := range r.markets.Members() {
		ref := refOf(marketKind, market.Key())
		holding := hold(definitionOf(r.rules.Value(market.Get("source"))))
		holding.InUse = inUse[ref]
		found[ref] = holding
	}
	return found
}

func isForAProject(record *jsondoc.Node) bool {
	return cmp.Or(record.Get("scope").Text(), "user") != "user"
}

// record is a plugin's for the user. One that was copied from another machine does not count.
func (r reading) record(plugin string) *jsondoc.Node {
	records := r.plugins.Get("plugins", plugin)
	// Version 1 files have one record and no list.
	for _, record := range append(slices.Clip(records.Items()), records) {
		_, err := os.Stat(record.Get("installPath").Text())
		if !isForAProject(record) && !errors.Is(err, fs.ErrNotExist) {
			return record
		}
	}
	return nil
}

// versionOf leaves out the commit of a marketplace in a folder, which says only whether that host keeps it in git.
func (r reading) versionOf(plugin string, record *jsondoc.Node) (string, time.Time) {
	_, market := split(marketOf(plugin))
	version := record.Get("version").Text()
	if version == "unknown" || isLocal(r.markets.Get(market, "source")) && release(version) == nil {
		return "", time.Time{}
	}
	updated, _ := time.Parse(time.RFC3339, record.Get("lastUpdated").Text()) // Without a time it counts as the oldest.
	return version, updated
}

// listed gives what settings say of plugins and marketplaces.
func listed(settings *jsondoc.Node, portableForm func(*jsondoc.Node) any) (enabled map[string]bool, declared map[string]wire.Definition) {
	enabled, declared = map[string]bool{}, map[string]wire.Definition{}
	for _, plugin := range settings.Get("enabledPlugins").Members() {
		if marketOf(plugin.Key()) != "" {
			enabled[refOf(pluginKind, plugin.Key())] = plugin.Bool() || plugin.Kind() == jsondoc.Array
		}
	}
	for _, market := range settings.Get("extraKnownMarketplaces").Members() {
		declared[refOf(marketKind, market.Key())] = definitionOf(portableForm(market.Get("source")))
	}
	return enabled, declared
}

// identity changes when the client has made its state file anew.
func (r reading) identity() string { return r.clientState.Get("firstStartTime").Text() }

// stampOf changes when one of the files does. It is empty while one is so new that a further write might not show.
func stampOf(files []string) (stamp string) {
	const clockTick = 20 * time.Millisecond
	for _, file := range files {
		info, err := os.Stat(file)
		if err != nil {
			stamp += "-"
			continue
		}
		if age := time.Since(info.ModTime()); age < clockTick {
			return ""
		}
		stamp += fmt.Sprintln(info.Size(), info.ModTime().UnixNano())
	}
	return stamp
}
