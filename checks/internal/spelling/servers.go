package spelling

import (
	"fmt"
	"slices"
	"strings"

	"hsync/checks/harness"
	"hsync/internal/lists"
	"hsync/internal/textual"
)

var notInToolName = textual.Lazy(`[^\w-]`)

// inToolName is a server's name as its tools have it.
func inToolName(server string) string { return notInToolName().ReplaceAllString(server, "_") }

// ServerOf is the server in the name of an MCP tool. It is empty for any other name, and for a pattern of servers.
func ServerOf(tool string) string {
	rest, isMCP := strings.CutPrefix(tool, "mcp__")
	server, _, _ := strings.Cut(rest, "__")
	if !isMCP || strings.Contains(server, "*") {
		return ""
	}
	return server
}

// HasServer reports whether a server is configured for any project, or comes with the client or an account.
func HasServer(inv *harness.Inventory, written string) bool {
	if written == "ide" || written == "computer-use" || textual.StartsWith(written, "claude_ai_", "claude-in-chrome") {
		return true
	}
	if slices.ContainsFunc(inv.Servers, func(s *harness.Server) bool { return inToolName(s.Name) == written }) {
		return true
	}
	for _, project := range inv.StateDoc().Get("projects").Members() {
		for _, server := range project.Get("mcpServers").Members() {
			if inToolName(server.Key()) == written {
				return true
			}
		}
	}
	return false
}

// JudgeServer says why an MCP tool's name misses the server that it is meant for, and gives the name that reaches it.
func JudgeServer(inv *harness.Inventory, tool string) (why, meant string) {
	written := ServerOf(tool)
	server := MeantServer(inv, written)
	if server == nil {
		return "", ""
	}
	prefix := "mcp__" + inToolName(server.Name)
	return fmt.Sprintf("the tools of %s start with %s__", server.Name, prefix), prefix + tool[len("mcp__"+written):]
}

// MeantServer finds a server that is here under another name than the one written. A name that resembles none may be a
// project's or an account's, which hsync does not see.
func MeantServer(inv *harness.Inventory, written string) *harness.Server {
	if written == "" || HasServer(inv, written) {
		return nil
	}
	return lists.Find(inv.Servers, func(server *harness.Server) bool { return server.Loads && mayStandFor(written, server.Name) })
}

// mayStandFor reports whether a name is a server's own, but for its signs or the parts that a plugin adds.
func mayStandFor(written, server string) bool {
	names := []string{server}
	if parts := strings.SplitN(server, ":", 3); len(parts) == 3 {
		plugin, own := parts[1], parts[2]
		names = append(names, own, plugin, plugin+own, "plugin"+plugin, "plugin"+own)
	} else if strings.HasPrefix(written, "plugin_") && strings.HasSuffix(written, "_"+server) {
		return true
	}
	return slices.ContainsFunc(names, func(name string) bool { return Letters(inToolName(name)) == Letters(inToolName(written)) })
}
