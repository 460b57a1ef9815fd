package skills

import (
	"fmt"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/harness"
	"hsync/checks/internal/common"
	"hsync/internal/textual"
)

var commandListed = &checks.Check{
	ID:       "command.missing",
	Severity: checks.Low,
	Title:    "Instructions list a command that does not exist",
	Cause: "A slash command is a skill or a command file, and naming one in CLAUDE.md does not make it. A list or a table " +
		"counts as one of commands when at least half of its entries are the harness's own.",
	Hint: "Write the skill, or take the entry out.",
	Run: common.OnInventory(func(inv *harness.Inventory, report checks.Report) {
		for _, doc := range common.OtherDocuments(inv) {
			if doc.Kind != harness.InstructionsKind || !doc.Loads {
				continue
			}
			for _, list := range commandLists.OfDocument(doc) {
				reportMissingCommands(inv, doc, list, report)
			}
		}
	}),
}

// listedName is a name in a body, whose lines index counts.
type listedName struct {
	index int
	name  string
}

var commandEntry = textual.Lazy("^\\s*(?:[-*|]|\\d+\\.)\\s*(?:\\*\\*`?|`)/([a-z][a-z0-9-]*)[ `*]")

// commandLists gives each run of entries that open with a slash and a name.
var commandLists = &harness.Derived[[][]listedName]{From: func(data []byte) (lists [][]listedName) {
	body := harness.Body(data)
	if !strings.Contains(body, "`/") && !strings.Contains(body, "*/") {
		return nil
	}
	prose := strings.Split(harness.Prose(body), "\n")
	last := -2
	for index, line := range strings.Split(body, "\n") {
		match := commandEntry().FindStringSubmatch(line)
		if match == nil || strings.TrimSpace(prose[index]) == "" {
			continue
		}
		if index > last+1 {
			lists = append(lists, nil)
		}
		lists[len(lists)-1] = append(lists[len(lists)-1], listedName{index, strings.Clone(match[1])})
		last = index
	}
	return lists
}}

func reportMissingCommands(inv *harness.Inventory, doc *harness.Document, list []listedName, report checks.Report) {
	var missing []listedName
	own := 0
	for _, entry := range list {
		switch {
		case hasCommand(inv, entry.name):
			own++
		case slices.Contains(inv.Schema.Builtins[string(harness.CommandKind)], entry.name):
		case slices.Contains(inv.Schema.Builtins[string(harness.SkillKind)], entry.name), mayComeFromPlugin(inv, entry.name):
		default:
			missing = append(missing, entry)
		}
	}
	if own < len(missing) {
		return
	}
	for _, entry := range missing {
		// A project, or the owner's account, may supply it.
		report(checks.Finding{
			At: harness.Location{Path: doc.Location.Path, Line: doc.BodyLine + entry.index}, Key: entry.name, Status: checks.Warn,
			Message: fmt.Sprintf("/%s is listed, but no skill or command has that name.", entry.name),
		})
	}
}

// hasCommand also holds for one that does not load, which has a finding of its own, and for an agent of that name.
func hasCommand(inv *harness.Inventory, name string) bool {
	same := func(known string) bool {
		return known == name || strings.HasSuffix(known, ":"+name) || strings.HasPrefix(known, name+":")
	}
	return slices.ContainsFunc(inv.Components, func(c *harness.Component) bool { return c.Kind == harness.WorkflowKind && same(c.Name) }) ||
		slices.ContainsFunc(inv.Documents, func(doc *harness.Document) bool {
			return doc.Kind != harness.RuleKind && (same(doc.Name) || same(doc.Front.Get("name").Text()) || doc.Location.Path.Dir().Base() == name)
		})
}
