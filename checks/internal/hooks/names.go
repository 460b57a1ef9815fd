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
	case slices.Contains(words.Names, name), event.Matcher == "tool" && inv.Schema.HasTool(name):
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

var namedServer = textual.Lazy(`^\^?(mcp__([\w:-]+?))__`)

// lookUpServer finds an MCP tool whose server is here under another name.
func lookUpServer(inv *harness.Inventory, part string) deadPart {
	match := namedServer().FindStringSubmatch(part)
	if match == nil {
		return deadPart{}
	}
	why, meant := spelling.JudgeServer(inv, match[1])
	if why == "" {
		return deadPart{}
	}
	// Another host may have the server from its plugin.
	doubtful := spelling.MeantServer(inv, match[2]).Scope != harness.PluginScope
	return deadPart{text: part, why: why, meant: strings.Replace(part, match[1], meant, 1), doubtful: doubtful}
}
