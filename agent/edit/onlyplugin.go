package edit

import (
	"path"
	"slices"
	"strings"

	"hsync/agent/internal/state"
	"hsync/checks/harness"
	"hsync/checks/policy"
	"hsync/internal/jsondoc"
	"hsync/internal/realpath"
)

const marketplaceFile = ".claude-plugin/marketplace.json"

// pluginFolders lists the folders that the plugins of a pattern have to themselves in marketplaces under the harness.
func (s *selection) pluginFolders(what string) (items []policy.Item) {
	var chosen, others []string
	for file := range s.own.Exact.Paths() {
		market, isList := strings.CutSuffix(file, marketplaceFile)
		if !isList {
			continue
		}
		data, _ := state.ReadRegular(s.own.Files, file) // The client installs nothing from a list that cannot be read.
		list := jsondoc.RootOf(data)
		for _, plugin := range list.Get("plugins").Items() {
			source := plugin.Get("source").Text()
			folder := path.Join(market, source)
			ref := harness.PluginKind.Ref(plugin.Get("name").Text() + "@" + list.Get("name").Text())
			switch {
			case !strings.HasPrefix(source, "./") || folder == path.Join(market, "."):
			case policy.Matches(what, policy.NamesOf(ref)):
				chosen = append(chosen, folder)
			default:
				others = append(others, folder)
			}
		}
	}
	for _, folder := range chosen {
		if !slices.ContainsFunc(others, func(other string) bool { return realpath.InFolder(other, folder) }) {
			items = append(items, policy.Item{List: policy.Paths, Name: policy.Literal(folder) + "/**"})
		}
	}
	return items
}
