package hooks

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"hsync/checks/client"
	"hsync/checks/harness"
	"hsync/checks/internal/spelling"
	"hsync/internal/lists"
	"hsync/internal/textual"
)

// lookUp judges a well-spelt alternative of a matcher by what this host has. Its why is empty when nothing is wrong.
func lookUp(inv *harness.Inventory, event *client.Event, words spelling.Vocabulary, part string) deadPart {
	name := strings.Trim(part, "^$")
	switch {
	case slices.Contains(words.Names, name):
		return deadPart{}
	case event.Matcher == "tool" && strings.HasPrefix(name, "mcp__"):
		return lookUpServer(inv, part)
	case event.Matcher == "command" && strings.HasPrefix(name, "/"):
		return deadPart{text: part, why: "a command's name has no slash", meant: strings.Replace(part, "/", "", 1)}
	case !spelling.PlainName().MatchString(name), name != part && part != "^"+name+"$":
		return deadPart{}
	case event.Matcher == "agent":
		return lookUpAgent(inv, part, name)
	case event.Matcher == "tool":
		// Some tools come only with an account or a feature, but all are named alike.
		return deadPart{text: part, why: "the client has no tool of that name", harmless: true, doubtful: toolShape().MatchString(name)}
	case event.Examples == nil:
		return deadPart{}
	}
	if other := eventWith(inv.Schema, name); other != nil {
		return deadPart{text: part, why: fmt.Sprintf("that is a value of %s and no %s of %s", other.Name, event.Matcher, event.Name)}
	}
	return deadPart{text: part, why: fmt.Sprintf("hsync knows no %s of %s by that name", event.Matcher, event.Name), harmless: true, doubtful: true}
}

var toolShape = textual.Lazy(`^[A-Z][A-Za-z]+$`)

// eventWith finds the event whose matcher sees a word.
func eventWith(schema *client.Schema, word string) *client.Event {
	return lists.Find(schema.Events, func(event *client.Event) bool {
		return slices.Contains(event.Values, word) || slices.Contains(event.Examples, word)
	})
}

// lookUpAgent finds an agent that is named by its file, or without its plugin. A project may have one of that very name.
func lookUpAgent(inv *harness.Inventory, part, name string) deadPart {
	for _, c := range inv.Components {
		file := c.Location.Path.Base()
		if c.Kind == harness.AgentKind && c.Loads && (strings.HasSuffix(c.Name, ":"+name) || strings.TrimSuffix(file, path.Ext(file)) == name) {
			return deadPart{text: part, why: "the agent is called " + c.Name, meant: strings.Replace(part, name, c.Name, 1), doubtful: true}
		}
	}
	return deadPart{}
}

var (
	namedServer  = textual.Lazy(`^\^?mcp__([\w:-]+?)__`)
	notInTool    = textual.Lazy(`[^A-Za-z0-9_-]`)
	withoutSigns = textual.Lazy(`[^a-z0-9]`)
)

// lookUpServer finds an MCP tool whose server is here under another name. One that resembles no server may be a
// project's or an account's, which hsync does not see.
func lookUpServer(inv *harness.Inventory, part string) deadPart {
	match := namedServer().FindStringSubmatch(part)
	if match == nil || slices.ContainsFunc(inv.Servers, func(server *harness.Server) bool { return inToolNames(server) == match[1] }) {
		return deadPart{}
	}
	for _, project := range inv.StateDoc().Get("projects").Members() {
		if project.Get("mcpServers", match[1]) != nil {
			return deadPart{}
		}
	}
	for _, server := range inv.Servers {
		if !server.Loads || !mayStandFor(match[1], server) {
			continue
		}
		dead := deadPart{text: part, meant: strings.Replace(part, "mcp__"+match[1], "mcp__"+inToolNames(server), 1)}
		dead.why = fmt.Sprintf("the tools of the server %s are named mcp__%s__…", server.Name, inToolNames(server))
		// Another host may have the server from its plugin.
		dead.doubtful = server.Scope != harness.PluginScope
		return dead
	}
	return deadPart{}
}

func inToolNames(server *harness.Server) string {
	return notInTool().ReplaceAllString(server.Name, "_")
}

// mayStandFor reports whether a name is a server's own, but for its signs or the parts that a plugin adds.
func mayStandFor(written string, server *harness.Server) bool {
	letters := func(name string) string { return withoutSigns().ReplaceAllString(strings.ToLower(name), "") }
	names := []string{server.Name}
	if parts := strings.SplitN(server.Name, ":", 3); len(parts) == 3 {
		plugin, own := parts[1], parts[2]
		names = append(names, own, plugin, plugin+own, "plugin"+plugin, "plugin"+own)
	} else if strings.HasPrefix(written, "plugin_") && strings.HasSuffix(written, "_"+server.Name) {
		return true
	}
	return slices.ContainsFunc(names, func(name string) bool { return letters(name) == letters(written) })
}
