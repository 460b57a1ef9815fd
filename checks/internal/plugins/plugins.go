// Package plugins holds the checks for plugins that are not installed, are recorded elsewhere or load only in part.
package plugins

import (
	"fmt"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/client"
	"hsync/checks/harness"
	"hsync/checks/internal/common"
	"hsync/internal/jsondoc"
	"hsync/internal/textual"
)

// All lists the checks.
var All = []*checks.Check{pluginNotInstalled, pluginGone, pluginManifest, pluginDropped, pluginStray}

var (
	installRecords    = harness.Path{Root: harness.UserRoot, Name: "plugins/installed_plugins.json"}
	knownMarketplaces = harness.Path{Root: harness.UserRoot, Name: "plugins/known_marketplaces.json"}
)

var pluginNotInstalled = &checks.Check{
	ID:       "plugin.not-installed",
	Severity: checks.High,
	Title:    "A plugin is enabled but not installed",
	Cause: "enabledPlugins travels with the settings, and the plugins themselves do not. The client passes over a name that " +
		"it has no copy of, unless it can fetch one from a marketplace that it knows.",
	Hint: "Run `claude plugin install NAME@MARKETPLACE` on this host, or remove the entry.",
	Run: common.OnInventory(func(inv *harness.Inventory, report checks.Report) {
		if inv.Stat(installRecords).Presence == harness.Present && inv.JSON(installRecords) == nil {
			return // A file that does not parse is reported by itself.
		}
		for _, plugin := range inv.Plugins {
			if !plugin.Enabled || plugin.Installed || common.IsParked(plugin.Name) || strings.HasSuffix(plugin.Name, "@inline") {
				continue
			}
			finding := checks.Finding{
				At: plugin.EnabledAt, Key: plugin.Name, Component: plugin.Component, Status: checks.Warn,
				Message: fmt.Sprintf("%s is enabled but not installed here, so none of it loads.", plugin.Name),
				Hint:    fmt.Sprintf("Run `claude plugin install %s` on this host, or remove the entry.", plugin.Name),
			}
			if !strings.Contains(plugin.Name, "@") {
				finding.Status, finding.Hint = checks.Fail, "Name it as NAME@MARKETPLACE."
			}
			report(finding)
		}
	}),
}

var pluginGone = &checks.Check{
	ID:       "plugin.wrong-path",
	Severity: checks.High,
	Title:    "A plugin is recorded at a path that is not there",
	Cause: "Install records and marketplaces hold absolute paths. Copied from another machine, or after the folder has gone, " +
		"they lead nowhere and the plugin does not load.",
	Hint: "Install the plugin again on this host, and keep plugins/ out of whatever copies the harness.",
	Run: common.OnInventory(func(inv *harness.Inventory, report checks.Report) {
		reportUnexpandedMarketplaces(inv, report)
		reportLostPlugins(inv, report)
		reportLostMarketplaces(inv, report)
	}),
}

// reportLostPlugins makes one finding of the records that one file brought from another machine.
func reportLostPlugins(inv *harness.Inventory, report checks.Report) {
	lost := slices.DeleteFunc(slices.Clone(inv.Plugins), func(p *harness.Plugin) bool {
		_, market, _ := strings.Cut(p.Name, "@")
		return !isLost(p) || isUnexpanded(inv.JSON(knownMarketplaces).Get(market, "installLocation").Text())
	})
	for _, plugin := range lost {
		finding := checks.Finding{
			At: plugin.RecordedAt, Key: plugin.Name, Component: plugin.Component, Related: []harness.Path{plugin.EnabledAt.Path},
			Message: fmt.Sprintf("%s does not load, because %s.", plugin.Name, plugin.Reason),
		}
		if isUnexpanded(plugin.Recorded) {
			finding.Message = fmt.Sprintf("%s does not load, because the client does not expand the ~ or variable in its installPath.", plugin.Name)
		}
		if isMarketplacesFault(plugin) {
			finding.Related = append(finding.Related, knownMarketplaces)
		}
		var alike []string
		for _, other := range lost {
			if isForeign(plugin) && isForeign(other) && other.RecordedAt.Path == plugin.RecordedAt.Path {
				alike = append(alike, other.Name)
			}
		}
		if len(alike) > 1 {
			finding.Key, finding.Component, finding.Evidence = strings.Join(alike, " "), nil, strings.Join(alike, ", ")
			finding.Message = fmt.Sprintf("%d plugins do not load, because they are recorded at another machine's paths.", len(alike))
		}
		report(finding)
	}
}

func isUnexpanded(recorded string) bool { return strings.IndexAny(recorded, "~$%") == 0 }

func reportUnexpandedMarketplaces(inv *harness.Inventory, report checks.Report) {
	for _, market := range inv.JSON(knownMarketplaces).Members() {
		place := market.Get("installLocation")
		if !isUnexpanded(place.Text()) {
			continue
		}
		inUse := slices.ContainsFunc(inv.Plugins, func(p *harness.Plugin) bool { return p.Enabled && strings.HasSuffix(p.Name, "@"+market.Key()) })
		report(checks.Finding{
			At: harness.Location{Path: knownMarketplaces, Line: place.Line()}, Key: market.Key(), Status: checks.WarnIf(!inUse),
			Message: fmt.Sprintf("No plugin of %s loads, because the client does not expand the ~ or variable in its installLocation.", market.Key()),
			Hint:    fmt.Sprintf("Write the absolute path, or run `claude plugin marketplace remove %s` and add it again.", market.Key()),
		})
	}
}

func isForeign(p *harness.Plugin) bool {
	return !isUnexpanded(p.Recorded) && p.Root.Root == harness.MachineRoot && p.Presence != harness.Present
}

func isMarketplacesFault(p *harness.Plugin) bool {
	return p.Reason == harness.Unlisted || p.Reason == harness.MarketplaceGone
}

// isLost leaves out a plugin that was found and then refused, which the fault in its files explains.
func isLost(p *harness.Plugin) bool {
	return p.Enabled && !p.Loads && p.Recorded != "" && (p.Presence != harness.Present || isMarketplacesFault(p))
}

var windowsPath = textual.Lazy(`^[A-Za-z]:[\\/]|\w\\\w`)

func reportLostMarketplaces(inv *harness.Inventory, report checks.Report) {
	check := func(file harness.Path, market string, place *jsondoc.Node) {
		isAbsolute := strings.HasPrefix(place.Text(), "/") || windowsPath().MatchString(place.Text())
		reported := slices.ContainsFunc(inv.Plugins, func(p *harness.Plugin) bool {
			return isLost(p) && strings.HasSuffix(p.Name, "@"+market)
		})
		if isAbsolute && !isUnexpanded(place.Text()) && !reported && isElsewhere(inv, place.Text()) {
			report(checks.Finding{
				At: harness.Location{Path: file, Line: place.Line()}, Key: market, Status: checks.Warn,
				Message: fmt.Sprintf("The marketplace %s is at a folder that is not on this machine, so its plugins cannot be installed or updated.", market),
				Hint:    "Remove the marketplace and add it again on this host.",
			})
		}
	}
	for _, market := range inv.JSON(knownMarketplaces).Members() {
		check(knownMarketplaces, market.Key(), market.Get("installLocation"))
	}
	for _, file := range inv.Settings {
		for _, market := range file.Get("extraKnownMarketplaces").Members() {
			if file.Loads && market.Get("source", "source").Text() == "directory" {
				check(file.Location.Path, market.Key(), market.Get("source", "path"))
			}
		}
	}
}

// isElsewhere reports whether a recorded path is gone, or lies in the plugins folder of another machine.
func isElsewhere(inv *harness.Inventory, recorded string) bool {
	p := inv.LocateRecorded(recorded)
	presence := inv.Stat(p).Presence
	_, below, inPlugins := strings.Cut(strings.ReplaceAll(recorded, `\`, "/"), "/.claude/plugins/")
	if inPlugins && inv.Schema.Does(client.RebasesPluginPaths) && inv.Stat(installRecords.Dir().Join(below)).Presence == harness.Present {
		return false
	}
	return p.Root == harness.MachineRoot && (presence == harness.Missing || inPlugins && presence == harness.Unknown)
}

var pluginManifest = &checks.Check{
	ID:       "plugin.bad-manifest",
	Severity: checks.High,
	Title:    "A plugin's manifest is refused",
	Cause: "plugin.json needs a name with no spaces, and its paths must start with ./ and, for agents, name files. Otherwise " +
		`the plugin does not load. Its hooks.json needs a "hooks" object around the events.`,
	Hint: "Mend the value named. `claude plugin validate` checks a plugin's folder.",
	Run: common.OnFaults(harness.BadManifest, func(_ *harness.Inventory, f *harness.Fault) *checks.Finding {
		cost := map[harness.Loss]string{harness.LosesFile: "the plugin does not load", harness.LosesHooks: "none of them runs", harness.LosesEntry: "that part does not load"}
		return &checks.Finding{Key: f.Node.Name() + " " + f.Node.Text(), Message: fmt.Sprintf("%s %s, so %s.", common.SubjectOf(f.Node), f.Problem, cost[f.Loss])}
	}),
}

var pluginDropped = &checks.Check{
	ID:       "plugin.dropped",
	Severity: checks.Medium,
	Title:    "The client drops part of a plugin",
	Cause: "A plugin's settings.json gives only agent and subagentStatusLine, and its agents cannot set hooks, MCP servers or " +
		"a permission mode. Nothing but the manifest is read from .claude-plugin/, and nothing from .claude/ or another folder " +
		"that the manifest does not name. Mods need a recent client.",
	Hint: "Move settings and such agents to the user's or the project's own folder, and components to the top of the plugin.",
	Run: common.OnInventory(func(inv *harness.Inventory, report checks.Report) {
		for _, plugin := range inv.Plugins {
			if plugin.Loads && plugin.Presence == harness.Present {
				reportDroppedSettings(inv, plugin, report)
				reportDroppedParts(inv, plugin, report)
				reportHooksForItsRepository(inv, plugin, report)
				reportUndeclaredSkills(inv, plugin, report)
			}
		}
		for _, agent := range common.OtherDocuments(inv) {
			for _, key := range inv.Schema.PluginAgentIgnores {
				if value := agent.Front.Get(key); agent.Kind == harness.AgentKind && agent.Plugin != nil && !common.IsEmpty(value) && value.Text() != "default" {
					report(checks.Finding{At: common.LineOf(agent.Component, value), Key: key, Message: fmt.Sprintf("The client ignores %s in a plugin's agent.", key)})
				}
			}
		}
	}),
}

func reportDroppedSettings(inv *harness.Inventory, plugin *harness.Plugin, report checks.Report) {
	file := plugin.Root.Join("settings.json")
	var dropped []string
	for _, value := range inv.JSON(file).Members() {
		key := value.Key()
		// Other keys are the plugin's own, for its scripts to read.
		if isSetting := inv.Schema.Settings[key] != nil || key == "mcpServers"; isSetting && key != "$schema" && !common.IsEmpty(value) && !slices.Contains(inv.Schema.PluginSettings, key) {
			dropped = append(dropped, key)
		}
	}
	if dropped != nil {
		report(checks.Finding{
			At: harness.Location{Path: file}, Component: plugin.Component, Status: common.UnlessAhead(inv),
			Message: fmt.Sprintf("The client drops %s from the settings of %s.", strings.Join(dropped, ", "), plugin.Name),
		})
	}
}

func reportDroppedParts(inv *harness.Inventory, plugin *harness.Plugin, report checks.Report) {
	for _, p := range inv.List(plugin.Root.Join(".claude-plugin")) {
		isRead := slices.ContainsFunc(inv.Components, func(c *harness.Component) bool { return c.Loads && c.Location.Path.Within(p) })
		if slices.Contains([]string{"agents", "commands", "hooks", "hooks.json", "skills"}, p.Base()) && !isRead && inv.Stat(plugin.Root.Join(p.Base())).Presence == harness.Missing {
			report(checks.Finding{
				At: harness.Location{Path: p}, Component: plugin.Component, Severity: checks.High, Related: common.FilesBelow(inv, p),
				Message: fmt.Sprintf("%s does not load from inside .claude-plugin/.", p.Base()),
			})
		}
	}
	if len(plugin.Modules) > 0 && !inv.Schema.Does(client.Mods) {
		report(checks.Finding{
			At: harness.Location{Path: plugin.Modules[0]}, Component: plugin.Component, Severity: checks.High,
			Message: fmt.Sprintf("Client %s has no mods, so this one does not run.", inv.Schema.Version),
			Hint:    fmt.Sprintf("Update Claude Code on this host to %s or later.", inv.Schema.Behaviours[client.Mods]),
		})
	}
}
