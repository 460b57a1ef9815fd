package plugins

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/client"
	"hsync/checks/harness"
	"hsync/checks/internal/common"
	"hsync/checks/internal/files"
	"hsync/internal/jsondoc"
	"hsync/internal/lists"
)

var pluginStray = &checks.Check{
	ID:       "plugin.stray",
	Severity: checks.High,
	Title:    "A plugin was put in plugins/ by hand",
	Cause:    "The client does not scan plugins/. It loads what it has installed from a marketplace, and plugin folders under skills/.",
	Hint:     "Move the folder into skills/, or install the plugin from a marketplace.",
	Run: common.OnInventory(func(inv *harness.Inventory, report checks.Report) {
		for _, base := range common.ClaudeFolders {
			// A repository that is published as a marketplace keeps its wares there.
			if common.IsPluginToo(inv, base) {
				continue
			}
			for _, dir := range inv.List(base.Join("plugins")) {
				if !client.IsPluginState(dir.Base()) || dir.Base() == "repos" {
					reportStrayPlugins(inv, dir, 2, report)
				}
			}
		}
	}),
}

// reportStrayPlugins looks at a folder, and as many levels below it as depth says.
func reportStrayPlugins(inv *harness.Inventory, dir harness.Path, depth int, report checks.Report) {
	if !inv.Stat(dir).Dir || strings.HasPrefix(dir.Base(), ".") || isRegistered(inv, dir) {
		return
	}
	marks := []string{".claude-plugin/plugin.json", harness.MarketplaceFile, "plugin.json", "SKILL.md", "skills", "commands", "agents"}
	mark := lists.Find(marks, func(name string) bool { return inv.Stat(dir.Join(name)).Presence == harness.Present })
	if mark == "" {
		if depth > 0 {
			for _, inner := range inv.List(dir) {
				reportStrayPlugins(inv, inner, depth-1, report)
			}
		}
		return
	}
	name := cmp.Or(inv.JSON(dir.Join(marks[0])).Get("name").Text(), dir.Base())
	isInstalled := slices.ContainsFunc(inv.Plugins, func(p *harness.Plugin) bool { return p.Prefix == name && (p.Installed || p.Enabled) })
	if isInstalled || files.IsNamedInScript(inv, "plugins/"+dir.Base()) {
		return
	}
	// It may be handed to --plugin-dir.
	finding := checks.Finding{
		At: harness.Location{Path: dir}, Related: []harness.Path{dir.Join(mark)}, Status: checks.Warn,
		Message: fmt.Sprintf("%s never loads, because it has no install record and the client does not scan plugins/.", name),
	}
	switch mark {
	case marks[0], "SKILL.md":
		finding.Hint = fmt.Sprintf("Move it to skills/%s.", dir.Base())
	case marks[1]:
		finding.Hint = "Run `claude plugin marketplace add` on this folder, and install its plugins."
	default:
		finding.Hint = fmt.Sprintf("Move it to skills/%s, with a .claude-plugin/plugin.json that gives its name.", dir.Base())
	}
	report(finding)
}

// isRegistered reports whether the client reaches a folder as a plugin, as a marketplace or through a link.
func isRegistered(inv *harness.Inventory, dir harness.Path) bool {
	if slices.ContainsFunc(inv.Plugins, func(p *harness.Plugin) bool { return p.Root == dir }) {
		return true
	}
	_, below, _ := strings.Cut(dir.Name, "plugins/")
	leadsHere := func(text string) bool {
		return strings.Contains(strings.ReplaceAll(text, `\`, "/")+"/", "plugins/"+below+"/")
	}
	places := []*jsondoc.Node{inv.JSON(knownMarketplaces), inv.JSON(installRecords)}
	for _, file := range inv.Settings {
		places = append(places, file.Get("extraKnownMarketplaces"), file.Get("env"))
	}
	for _, place := range places {
		for value := range place.All() {
			if leadsHere(value.Text()) {
				return true
			}
		}
	}
	return slices.ContainsFunc(inv.OtherSkills(harness.Path{Root: harness.UserRoot, Name: "skills"}), func(p harness.Path) bool { return leadsHere(inv.LinkTarget(p)) })
}
