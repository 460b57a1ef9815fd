package skills

import (
	"fmt"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/client"
	"hsync/checks/harness"
	"hsync/checks/internal/common"
	"hsync/checks/internal/permissions"
	"hsync/internal/textual"
)

var agentToolWithheld = &checks.Check{
	ID:       "agent.tool-withheld",
	Severity: checks.Medium,
	Title:    "An agent is told to use a tool that it does not get",
	Cause:    "An agent with a tools: line has only those, and never one under disallowedTools. It cannot follow a step that needs another.",
	Hint:     "Give it the tool, or take the step out.",
	Part: common.OnDocuments(func(inv *harness.Inventory, agent *harness.Document, report checks.Report) {
		if agent.Kind != harness.AgentKind || !agent.Loads || agent.Front.Get("tools") == nil && agent.Front.Get("disallowedTools") == nil {
			return
		}
		for _, order := range toolOrders.OfDocument(agent) {
			if hint := withheld(inv.Schema, agent, order.tool); hint != "" {
				report(checks.Finding{
					At: harness.Location{Path: agent.Location.Path, Line: agent.BodyLine + order.index}, Key: order.tool, Status: checks.Warn, Hint: hint,
					Message: fmt.Sprintf("The agent is told to use the %s tool, which its frontmatter does not give it.", order.tool),
				})
			}
		}
	}),
}

// toolOrder is a line of a body, counted by index, that tells the model to use a tool.
type toolOrder struct {
	index int
	tool  string
}

var (
	// useTheTool matches an imperative, which opens a sentence or a clause.
	useTheTool = textual.Lazy(`(?:^[\s>*\d.)-]*|[.,:;] |\b(?i:then|always|must|and) )\**(?i:use|invoke|call) (?:the )?[*` + "`" + `]*([A-Z]\w+)[*` + "`" + `]* tool\b`)
	// hedge marks a line that forbids, allows for the lack, or is about someone else.
	hedge = textual.Lazy(`(?i)\b(?:not|never|no|don.t|cannot|can.t|avoid|available|have|assistant|caller|parent|orchestrator|they|example)\b`)
)

var toolOrders = &harness.Derived[[]toolOrder]{From: func(data []byte) (orders []toolOrder) {
	body := harness.Body(data)
	if !strings.Contains(body, " tool") {
		return nil
	}
	prose := strings.Split(harness.Prose(body), "\n")
	for index, line := range strings.Split(body, "\n") {
		if !strings.Contains(prose[index], " tool") || hedge().MatchString(line) {
			continue
		}
		for _, match := range useTheTool().FindAllStringSubmatch(line, -1) {
			orders = append(orders, toolOrder{index, strings.Clone(match[1])})
		}
	}
	return orders
}}

// withheld says how to give an agent a tool that it lacks, and nothing if it has it.
func withheld(schema *client.Schema, agent *harness.Document, tool string) (hint string) {
	current := func(name string) string {
		if renamed := schema.RenamedTools[name]; renamed != "" {
			return renamed
		}
		return name
	}
	tool = current(tool)
	given := permissions.Entries(agent.Front.Get("tools"))
	gives := func(entry string) bool {
		r, _ := permissions.Parse(entry)
		// A misspelt name has a check of its own.
		return r.Tool == "*" || strings.EqualFold(current(r.Tool), tool)
	}
	switch {
	case !slices.Contains(schema.Tools, tool):
	case slices.ContainsFunc(permissions.Entries(agent.Front.Get("disallowedTools")), func(entry string) bool { return current(entry) == tool }):
		return fmt.Sprintf("Take %s out of disallowedTools, or take the step out.", tool)
	case slices.ContainsFunc(given, schema.HasTool) && !slices.ContainsFunc(given, gives):
		return fmt.Sprintf("Add %s to tools, or take the step out.", tool)
	}
	return ""
}
