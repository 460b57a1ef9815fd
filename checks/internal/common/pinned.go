package common

import (
	"strings"

	"hsync/checks/script"
	"hsync/internal/textual"
)

// UnpinHint is the way out of naming one version of a plugin.
const UnpinHint = "Each update of a plugin moves it to a new version's folder. Look the newest up when the command runs, or copy the script to a folder of your own."

var versionFolder = textual.Lazy(`plugins[/\\]cache[/\\][\w.@-]+[/\\]([\w.@-]+)[/\\]([\w.+-]*\d[\w.+-]*)[/\\]`)

// PinnedPlugin names the plugin and the version in whose folder a script is looked for, if any.
func PinnedPlugin(s *script.Script) (plugin, version string) {
	if !strings.Contains(s.File.Name.Text, "cache") || s.File.Name.Origin == script.PluginRoot || s.File.Name.Origin == script.OwnPath {
		return "", ""
	}
	if match := versionFolder().FindStringSubmatch(s.File.Name.Text); match != nil {
		return match[1], match[2]
	}
	return "", ""
}
