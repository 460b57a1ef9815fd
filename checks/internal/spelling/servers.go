package spelling

import (
	"fmt"
	"slices"
	"strings"

	"hsync/checks/harness"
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
	if written == "" || HasServer(inv, written) {
		return "", ""
	}
	plain := Letters(inToolName(written))
	for _, server := range inv.Servers {
		full := inToolName(server.Name)
		short := inToolName(server.Name[strings.LastIndex(server.Name, ":")+1:])
		if server.Loads && (plain == Letters(short) || plain == Letters(full) || "plugin"+plain == Letters(full)) {
			return fmt.Sprintf("the tools of %s start with mcp__%s__", server.Name, full), "mcp__" + full + tool[len("mcp__"+written):]
		}
	}
	return "", ""
}
