package skills

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/client"
	"hsync/checks/harness"
	"hsync/checks/internal/common"
	"hsync/checks/internal/permissions"
	"hsync/checks/internal/repair"
	"hsync/checks/internal/spelling"
	"hsync/internal/jsondoc"
	"hsync/internal/textual"
)

// toolLists gives the keys of a document that name tools.
func toolLists(schema *client.Schema, doc *harness.Document) (values []*jsondoc.Node) {
	for _, key := range []string{"tools", "disallowedTools", "allowed-tools", "disallowed-tools"} {
		if value := doc.Front.Get(key); value != nil && doc.Loads && slices.Contains(schema.Frontmatter[string(doc.Kind)], key) {
			values = append(values, value)
		}
	}
	return values
}

var frontmatterTool = &checks.Check{
	ID:       "frontmatter.misspelt-tool",
	Severity: checks.Medium,
	Title:    "A frontmatter names a tool that does not exist",
	Cause: "Tool names are exact, and those of a plugin's MCP server start with mcp__plugin_PLUGIN_SERVER__. The client drops one " +
		"that it does not know, so an agent goes without the tool, or keeps one that was meant to be taken away. An agent that is " +
		"left with no tools does not start.",
	Hint: "Name each tool as the client does, as in Read, Grep, Bash or mcp__SERVER__TOOL.",
	Part: common.OnDocuments(func(inv *harness.Inventory, doc *harness.Document, report checks.Report) {
		for _, value := range toolLists(inv.Schema, doc) {
			reportUnknownTools(inv, doc, value, report)
		}
	}),
	Run: common.OnInventory(func(inv *harness.Inventory, report checks.Report) {
		for _, list := range serverToolLists(inv) {
			reportUnknownServers(inv, list, report)
		}
	}),
}

func reportUnknownTools(inv *harness.Inventory, doc *harness.Document, value *jsondoc.Node, report checks.Report) {
	entries := permissions.Entries(value)
	var dropped, steps, unknown []string
	usable, isSlip, spellings := 0, false, map[string]string{}
	for _, entry := range entries {
		r, _ := permissions.Parse(entry)
		if r.MayNameTool(inv.Schema) {
			usable++
			continue
		}
		switch _, meant := r.JudgeTool(inv.Schema); {
		case slices.Contains(entries, meant), slices.Contains(inv.Schema.RetiredTools, r.Tool):
			// Another tool has taken over its job.
		case meant != "":
			dropped, isSlip = append(dropped, entry), true
			steps = append(steps, fmt.Sprintf("Write %s for %s.", meant, entry))
			if spelling.Letters(meant) == spelling.Letters(entry) {
				spellings[entry] = meant
			}
		default:
			dropped, unknown = append(dropped, entry), append(unknown, entry)
		}
	}
	key := value.Key()
	finding := checks.Finding{At: common.LineOf(doc.Component, value), Key: key, Status: checks.WarnIf(inv.Schema.Ahead || !isSlip)}
	if unknown != nil {
		steps = append(steps, fmt.Sprintf("Remove %s, or name tools that the client has, such as Read, Bash or mcp__SERVER__TOOL.", strings.Join(unknown, ", ")))
	}
	finding.Message = fmt.Sprintf("The client drops %s from %s, because it has no such tool.", strings.Join(dropped, ", "), key)
	finding.Hint = strings.Join(steps, " ")
	switch {
	case key == "tools" && usable == 0 && len(entries) > 0:
		finding.Severity, finding.Status = checks.High, common.UnlessAhead(inv)
		finding.Message = fmt.Sprintf("The agent is left with no tools and does not start, because the client has none of %s.", strings.Join(entries, ", "))
		finding.Hint = strings.TrimSpace(finding.Hint + " With no tools: line, an agent has them all.")
	case dropped == nil:
		return
	case strings.HasPrefix(key, "disallowed"):
		finding.Severity = checks.High
	case key == "allowed-tools" && !isSlip:
		// At worst the owner is asked for leave.
		finding.Severity = checks.Low
	}
	// A tool in allowed-tools is used without asking.
	if key != "allowed-tools" && len(spellings) == len(dropped) {
		finding.Edits = respelt(inv, doc, value, spellings)
	}
	report(finding)
}

var listedTool = textual.Lazy(`[\w-]+(?:\([^()]*\))?`)

// respelt replaces every one of the entries on the lines of a list, or none.
func respelt(inv *harness.Inventory, doc *harness.Document, value *jsondoc.Node, spellings map[string]string) (edits []checks.Edit) {
	done := map[string]bool{}
	for _, item := range slices.Concat([]*jsondoc.Node{value}, value.Items()) {
		line, offset := repair.LineAt(inv, common.LineOf(doc.Component, item))
		line, _, _ = strings.Cut(line, " #")
		for _, at := range listedTool().FindAllStringIndex(line, -1) {
			if entry := line[at[0]:at[1]]; spellings[entry] != "" {
				done[entry] = true
				edits = repair.Join(edits, []checks.Edit{{Path: doc.Location.Path, Start: offset + at[0], End: offset + at[1], Text: spellings[entry]}})
			}
		}
	}
	if len(done) < len(spellings) {
		return nil
	}
	return edits
}

// serverToolList is the MCP tools under one key of a frontmatter.
type serverToolList struct {
	at    harness.Location
	key   string
	tools []string
}

func serverToolLists(inv *harness.Inventory) (found []serverToolList) {
	for _, doc := range inv.Documents {
		// An agent may bring servers of its own.
		if !common.IsOwn(doc) || !mentionsServer.OfDocument(doc) || doc.Front.Get("mcpServers") != nil {
			continue
		}
		for _, value := range toolLists(inv.Schema, doc) {
			if tools := slices.DeleteFunc(permissions.Entries(value), func(entry string) bool { return spelling.ServerOf(entry) == "" }); len(tools) > 0 {
				found = append(found, serverToolList{common.LineOf(doc.Component, value), value.Key(), tools})
			}
		}
	}
	return found
}

// mentionsServer spares most skills the splitting of their lists.
var mentionsServer = &harness.Derived[bool]{From: func(data []byte) bool { return bytes.Contains(data, []byte("mcp__")) }}

func reportUnknownServers(inv *harness.Inventory, list serverToolList, report checks.Report) {
	for _, tool := range list.tools {
		server := spelling.ServerOf(tool)
		// A project that hsync has not seen may have a server of any name.
		finding := checks.Finding{At: list.at, Key: list.key + " " + server, Status: checks.Warn}
		switch why, meant := spelling.JudgeServer(inv, tool); {
		case slices.Contains(list.tools, meant):
			continue
		case meant != "":
			finding.Message = fmt.Sprintf("The client drops mcp__%s from %s, because %s.", server, list.key, why)
			finding.Hint = fmt.Sprintf("Write mcp__%s for mcp__%s.", spelling.ServerOf(meant), server)
		case list.key == "tools" && inv.StateDoc() != nil && !spelling.HasServer(inv, server) && !mayComeFromPlugin(inv, server):
			finding.Severity = checks.Low
			finding.Message = fmt.Sprintf("The agent goes without the tools of %s, because this host has no MCP server of that name.", server)
			finding.Hint = fmt.Sprintf("Add the server with `claude mcp add --scope user %s`, or take its tools off the list.", server)
		default:
			continue
		}
		report(finding)
	}
}
