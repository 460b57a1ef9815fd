// Package intent carries plugins and MCP servers between hosts as the commands that install them. It runs none.
package intent

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"hsync/agent/internal/local"
	"hsync/agent/internal/wire"
	"hsync/checks/facts"
	"hsync/checks/portable"
	"hsync/internal/jsondoc"
	"hsync/internal/secret"
)

// Read says what this host has installed. It fails on a file that it cannot read, as nothing may then be called lacking.
func Read(m *local.Machine) (wire.Intent, error) {
	config, configErr := m.Config()
	state, stateErr := local.ReadJSON(m.StateFile)
	records, recordsErr := local.ReadJSON(filepath.Join(m.HarnessDir, "plugins", "installed_plugins.json"))
	markets, marketsErr := local.ReadJSON(filepath.Join(m.HarnessDir, "plugins", "known_marketplaces.json"))
	if err := cmp.Or(configErr, stateErr, recordsErr, marketsErr); err != nil {
		return wire.Intent{}, err
	}
	settings, _ := local.ReadJSON(filepath.Join(m.HarnessDir, "settings.json")) // Broken settings enable nothing.
	own := wire.Intent{
		Home: m.Home, OS: facts.OS(runtime.GOOS), Terminal: cmp.Or(config.Simulate, facts.OS(runtime.GOOS)),
		Enabled: enabled(settings), Markets: map[string][]byte{}, Servers: map[string][]byte{},
	}
	for _, installs := range records.Get("plugins").Members() {
		// Version 1 files have one record and no list.
		if slices.ContainsFunc(append(slices.Clip(installs.Items()), installs), servesUser) {
			own.Installed = append(own.Installed, installs.Key())
		}
	}
	for _, market := range markets.Members() {
		own.Markets[market.Key()] = safe(own, market.Get("source"))
	}
	for _, server := range state.Get("mcpServers").Members() {
		own.Servers[server.Key()] = safe(own, server)
	}
	return own, nil
}

func enabled(settings *jsondoc.Node) (plugins []string) {
	for _, plugin := range settings.Get("enabledPlugins").Members() {
		if plugin.Bool() || plugin.Kind() == jsondoc.Array {
			plugins = append(plugins, plugin.Key())
		}
	}
	return plugins
}

// servesUser is false for a record that was copied from another machine, or that covers one project.
func servesUser(record *jsondoc.Node) bool {
	_, err := os.Stat(record.Get("installPath").Text())
	return cmp.Or(record.Get("scope").Text(), "user") == "user" && !errors.Is(err, fs.ErrNotExist)
}

// safe gives an entry in the portable form of settings, with every variable and header emptied.
func safe(own wire.Intent, entry *jsondoc.Node) []byte {
	fields, isObject := entry.Value().(map[string]any)
	if !isObject {
		return nil
	}
	var secrets []string
	for _, list := range []string{"env", "headers"} {
		names := map[string]any{}
		for _, member := range entry.Get(list).Members() {
			if names[member.Key()] = ""; len(member.Text()) >= shortestSecret && secret.IsSecretValue(member.Key(), member.Text()) {
				secrets = append(secrets, member.Text(), hidden)
			}
		}
		if delete(fields, list); len(names) > 0 {
			fields[list] = names
		}
	}
	repeated := strings.NewReplacer(secrets...)
	masked := eachText(fields, func(text string) string { return maskKeys(repeated.Replace(text)) })
	data, _ := portable.Rules{Home: own.Home, OS: own.OS}.Convert(wrapperFile, jsondoc.Canonical(wrap(masked)))
	return data
}

const (
	hidden = "<secret>"
	// An entry is converted as the one server of such a file.
	wrapperFile = ".mcp.json"
	// shortestSecret keeps a value such as "1" from being masked wherever it occurs.
	shortestSecret = 6
)

func wrap(entry any) map[string]any {
	return map[string]any{"mcpServers": map[string]any{"entry": entry}}
}

func eachText(value any, change func(string) string) any {
	switch value := value.(type) {
	case string:
		return change(value)
	case []any:
		for i, item := range value {
			value[i] = eachText(item, change)
		}
	case map[string]any:
		for key, member := range value {
			value[key] = eachText(member, change)
		}
	}
	return value
}

// maskKeys hides what no name marks as a secret: a bare argument or part of a web address that looks random, and the
// user of such an address.
func maskKeys(text string) string {
	if looksRandom(text) {
		return hidden
	}
	scheme, rest, isAddress := strings.Cut(text, "://")
	if !isAddress || !strings.Contains(scheme, "http") && !strings.HasPrefix(scheme, "ws") {
		return text
	}
	end := strings.IndexAny(rest+"/", "/?#")
	host := rest[:end]
	if at := strings.LastIndexByte(host, '@'); at >= 0 {
		host = hidden + host[at:]
	}
	return scheme + "://" + host + regexp.MustCompile(`[\w%+-]{20,}`).ReplaceAllStringFunc(rest[end:], func(part string) string {
		if looksRandom(part) {
			return hidden
		}
		return part
	})
}

func looksRandom(word string) bool {
	return regexp.MustCompile(`^\w[\w%+-]{19,}=*$`).MatchString(word) &&
		regexp.MustCompile(`\d[a-zA-Z]+\d|^[\d-]+$|([a-z][A-Z].*){4}`).MatchString(word)
}

// arrive gives an entry as a host would write it, with a placeholder for each value that stayed behind.
func arrive(host wire.Intent, entry []byte) (fields map[string]any, placeholders bool, err error) {
	text := strings.ReplaceAll(string(entry), portable.SecretMarker, hidden)
	data, _, err := portable.Rules{Home: host.Home, OS: host.OS}.Localise([]byte(text), nil)
	var wrapper map[string]map[string]map[string]any
	if err == nil {
		err = json.Unmarshal(data, &wrapper)
	}
	if fields = wrapper["mcpServers"]["entry"]; err != nil || fields == nil {
		return nil, false, errors.New("its entry cannot be passed on safely, so copy it by hand")
	}
	placeholders = strings.Contains(text, hidden)
	for _, list := range []string{"env", "headers"} {
		values, _ := fields[list].(map[string]any)
		for name := range values {
			values[name], placeholders = fmt.Sprintf("<%s>", name), true
		}
	}
	return fields, placeholders, nil
}
