package needs

import (
	"path"
	"strings"

	"github.com/tidwall/gjson"

	"hsync/checks/harness"
	"hsync/internal/charset"
)

// Root recognises the paths in the client's own entries.
type Root struct {
	// Name is that of the harness's folder.
	Name string
	// Below gives the path from the root of an absolute one on this host, which may lead there through a link.
	Below func(abs string) (string, bool)
}

// OfServers lists what the user-scope MCP servers of .claude.json name.
func (r Root) OfServers(clientState []byte) (found []Reference) {
	for name, server := range gjson.GetBytes(clientState, "mcpServers").ForEach {
		add := func(value gjson.Result, use Use) {
			for _, file := range r.pathsIn(value.Str) {
				found = append(found, Reference{file, use, "mcp/" + name.Str})
			}
		}
		previous := ""
		for _, word := range append(server.Get("args").Array(), server.Get("command"), server.Get("cwd"), server.Get("headersHelper")) {
			add(word, useOfArgument(previous, word.Str))
			found, previous = append(found, r.credentialsIn(word.Str, "mcp/"+name.Str)...), word.Str
		}
		// A variable is the usual way to give a server its store or its key.
		for variable, value := range server.Get("env").ForEach {
			add(value, useOfVariable(variable.Str))
		}
	}
	return found
}

const marketplacePrefix = "The marketplace "

// OfMarketplaces lists the folders of the marketplaces under a key of a JSON file, or with "@this" at its top.
func (r Root) OfMarketplaces(file []byte, key string) (found []Reference) {
	for name, market := range gjson.GetBytes(charset.Decode(file), key).ForEach {
		if kind := market.Get("source.source").Str; kind != "directory" && kind != "file" {
			continue
		}
		for _, dir := range r.pathsIn(market.Get("source.path").Str + "/") {
			// Of a marketplace that is the root itself, only the list and the plugins that it names go.
			if dir = path.Clean(strings.TrimSuffix(dir, harness.MarketplaceFile)); dir == "." {
				dir = harness.MarketplaceFile
			}
			found = append(found, Reference{dir, Reads, marketplacePrefix + name.Str})
		}
	}
	return found
}

// pathsIn takes a value for one path, spaces and all, and also for a command line.
func (r Root) pathsIn(value string) (paths []string) {
	_, assigned, _ := strings.Cut(value, "=")
	for _, whole := range []string{value, assigned} {
		if name, inside := r.Below(whole); inside {
			paths = append(paths, name)
		}
	}
	mentions, namesRoot := rootedMentions(value, r.Name)
	if len(paths) == 1 && !strings.Contains(paths[0], " ") {
		return paths
	}
	if namesRoot {
		mentions = append(mentions, relativeMentions(value, true)...)
	}
	for _, m := range mentions {
		paths = append(paths, m.spellings...)
	}
	return paths
}
