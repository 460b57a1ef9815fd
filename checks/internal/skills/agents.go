package skills

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"hsync/checks"
	"hsync/checks/harness"
	"hsync/checks/internal/common"
	"hsync/checks/internal/files"
	"hsync/checks/internal/repair"
	"hsync/internal/jsondoc"
)

var agentNoName = &checks.Check{
	ID:       "agent.no-name",
	Severity: checks.High,
	Title:    "An agent has no name",
	Cause:    "The client knows an agent by the name in its frontmatter, never by its file name, and skips one that has none.",
	Hint:     "Add a name: line to the frontmatter.",
	Run: onSkippedAgents("name", []harness.Skip{harness.NoName}, func(inv *harness.Inventory, agent *harness.Document) checks.Finding {
		finding := checks.Finding{Message: "The agent never loads, because its frontmatter has no name."}
		name := strings.TrimSuffix(agent.Location.Path.Base(), ".md")
		if agent.Front.Get("name") == nil && agent.Front.Get("description") != nil && isPlainName(name) {
			finding.Hint = fmt.Sprintf("Add `name: %s` to the frontmatter.", name)
			finding.Edits = repair.Line(inv, harness.Location{Path: agent.Location.Path, Line: 2}, "", "name: "+name+"\n")
		}
		return finding
	}),
}

// isPlainName reports whether YAML would read the text as a string without quotes.
func isPlainName(name string) bool {
	return strings.IndexFunc(name, unicode.IsLetter) == 0 &&
		!strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' && r != '_' })
}

var agentSkipped = &checks.Check{
	ID:       "agent.skipped",
	Severity: checks.High,
	Title:    "An agent does not load",
	Cause:    "An agent needs frontmatter with a description, and a name that has no colon and does not start with a hyphen. The client skips any other file without a word.",
	Hint:     "Start the file with frontmatter that gives a plain name and a description.",
	Run: onSkippedAgents("description", []harness.Skip{harness.NoKeys, harness.NoDescription, harness.BadName}, func(inv *harness.Inventory, agent *harness.Document) checks.Finding {
		finding := checks.Finding{Message: fmt.Sprintf("The agent never loads, because %s.", agent.Skipped)}
		switch description := agent.Front.Get("description"); {
		case agent.Skipped == harness.NoKeys:
			finding.Message = fmt.Sprintf("The agent never loads, because %s.", agent.FrontFault)
		case agent.Skipped == harness.BadName:
			finding.At = common.LineOf(agent.Component, agent.Front.Get("name"))
			finding.Hint = "Take the colon or the leading hyphen out of the name."
		case description == nil:
			finding.Hint = "Add a description: line to the frontmatter."
		case description != nil && description.Kind() != jsondoc.String:
			finding.At = common.LineOf(agent.Component, description)
			finding.Message, finding.Hint = "The agent never loads, because YAML does not read its description as text.", "Put the description in quotes."
		}
		return finding
	}),
}

// onSkippedAgents runs a check over the files that are meant as agents and are skipped for one of the reasons given.
// A misspelling of key is then the thing to mend.
func onSkippedAgents(key string, reasons []harness.Skip, describe func(*harness.Inventory, *harness.Document) checks.Finding) common.Run {
	return common.OnInventory(func(inv *harness.Inventory, report checks.Report) {
		isResource := files.ResourceTest(inv)
		for _, agent := range common.OtherDocuments(inv) {
			if !slices.Contains(reasons, agent.Skipped) || hasBrokenFrontmatter(agent) || isNote(agent) || files.IsFlattenedLink(agent) {
				continue
			}
			finding := describe(inv, agent)
			if slip, found := slipFor(inv, agent, key); found {
				cost := finding.Message
				finding = slip.finding(inv, agent)
				finding.Key, finding.Message = "", cost
			}
			finding.Component = agent.Component
			if finding.At.Line == 0 {
				finding.At = harness.Location{Path: agent.Location.Path, Line: 1}
			}
			switch isRead := isResource(agent.Location.Path); {
			case isRead && agent.Front.Get("tools") == nil && agent.Front.Get("model") == nil:
				continue
			case isRead:
				// Its text still reaches the model by its path, but its tools and model count for nothing.
				finding.Status, finding.Severity = checks.Warn, checks.Medium
			case !hasAgentKeys(agent) && agent.Location.Path.Dir().Base() != "agents":
				// In a subfolder, it is as likely to be reference material.
				finding.Status, finding.Severity = checks.Warn, checks.Low
			}
			report(finding)
		}
	})
}

func hasAgentKeys(doc *harness.Document) bool {
	return slices.ContainsFunc([]string{"name", "description", "tools", "model"}, func(key string) bool { return doc.Front.Get(key) != nil })
}

// isNote reports whether a file's name sets it apart, as _shared.md and GUIDE.md do, and nothing in it says otherwise.
func isNote(doc *harness.Document) bool {
	p := doc.Location.Path
	name := strings.TrimSuffix(p.Base(), ".md")
	return !hasAgentKeys(doc) && (strings.Contains(p.Name, "/_") || name == strings.ToUpper(name) && name != strings.ToLower(name))
}

var agentDuplicate = &checks.Check{
	ID:       "agent.duplicate-name",
	Severity: checks.High,
	Title:    "Two agents have one name",
	Cause:    "The client searches every subfolder of agents/, an archive too. When two files give the same name it keeps one and does not say which.",
	Hint:     "Rename one, or move the old one out of agents/.",
	Run: common.OnInventory(func(inv *harness.Inventory, report checks.Report) {
		for _, agent := range common.OtherDocuments(inv) {
			// A project's agent is meant to replace the user's.
			if agent.Kind != harness.AgentKind || agent.Winner == nil || agent.Winner.Scope != agent.Scope {
				continue
			}
			if files.IsLeftover(inv, agent.Component) || files.IsLeftover(inv, agent.Winner.Component) {
				continue
			}
			isCopy := agent.Body() == agent.Winner.Body() && agent.Description == agent.Winner.Description
			report(checks.Finding{
				At: common.LineOf(agent.Component, agent.Front.Get("name")), Component: agent.Component, Severity: checks.Low.If(isCopy),
				Related: []harness.Path{agent.Winner.Location.Path},
				Message: fmt.Sprintf("%s is also named %s, and the client loads only one of them.", inv.Show(agent.Winner.Location.Path), agent.Name),
			})
		}
	}),
}
