package memories

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"hsync/checks"
	"hsync/checks/harness"
	"hsync/internal/textual"
)

// costMethod says how Cost estimates, in words for the manual.
const costMethod = "four ASCII characters or one other character to a token"

// Cost estimates, by costMethod, the tokens that each component adds to every call: instruction files with their
// imports, rules without paths, the chosen output style, the listing line of each skill, command and agent, and the part
// of MEMORY.md that loads. A component that adds nothing has no entry. Nor has an MCP server, whose tools are known only
// once it runs.
func Cost(inv *harness.Inventory) map[*harness.Component]int {
	cost := map[*harness.Component]int{}
	for _, item := range costs(inv) {
		cost[item.component] = item.tokens
	}
	return cost
}

type cost struct {
	component *harness.Component
	tokens    int
}

func costs(inv *harness.Inventory) []cost {
	var all []cost
	// A self-contained skill is weighed without the settings.
	if overrides, _ := inv.Setting("skillOverrides"); overrides != nil {
		all = documentCosts(inv, inv.Documents)
	} else {
		all = partCosts.In(inv)
	}
	for _, m := range inv.Memories {
		if m.Loads && isCurrent(inv, m) {
			loaded, _ := cutIndex(readIndex(inv, m))
			all = append(all, cost{m.Component, tokens(loaded)})
		}
	}
	return slices.DeleteFunc(all, func(item cost) bool { return item.tokens == 0 })
}

var partCosts = &harness.Gathered[cost]{From: func(inv *harness.Inventory, part *harness.Part) []cost { return documentCosts(inv, part.Documents) }}

func documentCosts(inv *harness.Inventory, docs []*harness.Document) (found []cost) {
	waiting := waitingImports(inv, docs)
	for _, doc := range docs {
		if doc.Loads && !waiting[doc.Location.Path] {
			found = append(found, cost{doc.Component, tokens(standingText(inv, doc))})
		}
	}
	return found
}

// dearestFirst keeps equals in the order of the inventory.
func dearestFirst(a, b cost) int {
	return cmp.Or(cmp.Compare(b.tokens, a.tokens), cmp.Compare(a.component.Kind, b.component.Kind), cmp.Compare(a.component.Name, b.component.Name))
}

var comment = textual.Lazy(`(?s)<!--.*?-->`)

// standingText is what a document puts in the context before anything uses it.
func standingText(inv *harness.Inventory, doc *harness.Document) string {
	switch doc.Kind {
	case harness.InstructionsKind, harness.RuleKind:
		if !waitsForPaths(doc) {
			return comment().ReplaceAllString(doc.Body(), "")
		}
	case harness.OutputStyleKind:
		if chosen, _ := inv.Setting("outputStyle"); chosen.Text() == doc.Name {
			return doc.Body()
		}
	case harness.AgentKind:
		return listingLine(doc.Name, doc.Front.Get("description").Text())
	case harness.SkillKind, harness.CommandKind:
		override, _ := inv.Setting("skillOverrides", doc.Name)
		switch {
		case doc.IsOn("disable-model-invocation"), override.Text() == "off", override.Text() == "user-invocable-only":
			return ""
		case override.Text() == "name-only":
			return listingLine(doc.Name, "")
		}
		about := listedText(doc)
		if longest := inv.Schema.Listing.Description; utf8.RuneCountInString(about) > longest {
			about = string([]rune(about)[:longest])
		}
		return listingLine(doc.Name, about)
	}
	return ""
}

func listingLine(name, about string) string { return "- " + name + ": " + about + "\n" }

func waitsForPaths(doc *harness.Document) bool {
	paths := doc.Front.Get("paths")
	return doc.Kind == harness.RuleKind && (paths.Text() != "" || len(paths.Items()) > 0)
}

// waitingImports finds the files that only rules with paths import. Imports are listed nearest first.
func waitingImports(inv *harness.Inventory, docs []*harness.Document) map[harness.Path]bool {
	waiting, settled := map[harness.Path]bool{}, map[harness.Path]bool{}
	for _, doc := range docs {
		waiting[doc.Location.Path] = waitsForPaths(doc)
		settled[doc.Location.Path] = doc.Kind != harness.InstructionsKind || strings.HasPrefix(doc.Location.Path.Base(), "CLAUDE.")
	}
	for _, imported := range inv.Imports {
		if !settled[imported.Target] {
			waiting[imported.Target] = waiting[imported.From.Path]
			settled[imported.Target] = !waiting[imported.Target]
		}
	}
	return waiting
}

// isCurrent reports whether every call reads the memory, rather than those of one agent or of another project.
func isCurrent(inv *harness.Inventory, m *harness.Memory) bool {
	if m.Slug == "" {
		return !isAgents(m)
	}
	return inv.Project != nil && m.Slug == harness.Slug(cmp.Or(inv.OriginProjectDir, inv.ProjectDir))
}

func tokens(text string) int {
	quarters := 0
	for _, r := range strings.TrimSpace(text) {
		if quarters++; r >= utf8.RuneSelf {
			quarters += 3
		}
	}
	return (quarters + 3) / 4
}

const mostNamed = 3

var contextCost = &checks.Check{
	ID:       "context.cost",
	Severity: checks.Info,
	Title:    "What is loaded on every call",
	Cause: "Instruction files and their imports, rules without paths, MEMORY.md, the output style and one line for each skill, " +
		"command and agent are sent with every call. The estimate counts " + costMethod + ". It leaves out MCP tools and hook output.",
	Hint: "hsync inventory shows each component's share. A rule with paths, or a skill, loads only when it is needed.",
	Run: func(subject *checks.Subject, report checks.Report) {
		inv := subject.Harness
		rest, total := costs(inv), 0
		for _, item := range rest {
			total += item.tokens
		}
		if total == 0 {
			return
		}
		var largest []string
		for len(rest) > 0 && len(largest) < mostNamed {
			item := slices.MinFunc(rest, dearestFirst)
			rest = slices.DeleteFunc(rest, func(other cost) bool { return other == item })
			largest = append(largest, fmt.Sprintf("%s (%d)", item.component.Ref(), roughly(item.tokens)))
		}
		finding := checks.Finding{
			Status:  checks.Pass,
			Message: fmt.Sprintf("About %d tokens are loaded on every call. The largest: %s.", roughly(total), strings.Join(largest, ", ")),
		}
		if inv.Project != nil {
			finding.At.Path = harness.Path{Root: harness.ProjectRoot, Name: "."}
		}
		report(finding)
	},
}

// roughly keeps two digits, so that a result does not change with each line added to a memory.
func roughly(count int) int {
	unit := 1
	for count/unit >= 100 {
		unit *= 10
	}
	return (count + unit/2) / unit * unit
}
