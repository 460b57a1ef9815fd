package skills

import (
	"cmp"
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
	"hsync/internal/lists"
	"hsync/internal/textual"
)

var frontmatterIgnored = &checks.Check{
	ID:       "frontmatter.ignored",
	Severity: checks.Medium,
	Title:    "The client cannot read a frontmatter",
	Cause: "Frontmatter must start on the first line of a UTF-8 file, be YAML, and end at the next three hyphens, wherever " +
		"they stand. Otherwise an agent is skipped, and a skill, command or rule loads with none of its keys.",
	Hint: "Open the file with ---, write valid YAML, close it with ---, and save it as UTF-8.",
	Run: onMeantDocuments(func(inv *harness.Inventory, doc *harness.Document, report checks.Report) {
		if hasBrokenFrontmatter(doc) && !doc.Loads && doc.Kind == harness.AgentKind {
			report(describeBrokenFrontmatter(inv, doc))
		}
	}),
	Part: common.OnDocuments(func(inv *harness.Inventory, doc *harness.Document, report checks.Report) {
		if hasBrokenFrontmatter(doc) && doc.Loads {
			report(describeBrokenFrontmatter(inv, doc))
		}
	}),
}

func hasBrokenFrontmatter(doc *harness.Document) bool {
	if doc.Kind == harness.InstructionsKind {
		return doc.FrontFault == harness.UTF16
	}
	return doc.CutShort || doc.FrontFault != "" && doc.FrontFault != harness.NoFrontmatter
}

var frontmatterHints = map[harness.FrontFault]string{
	harness.LateOpening: "Remove what comes before the opening ---.",
	harness.Unclosed:    "End the frontmatter with a line of ---.",
	harness.BadYAML:     "Put a long or punctuated value in a block: write `description: |` and indent its lines below.",
	harness.UTF16:       "Save the file as UTF-8.",
	harness.LeadingBOM:  "Save the file without a byte order mark, or update Claude Code.",
}

func describeBrokenFrontmatter(inv *harness.Inventory, doc *harness.Document) checks.Finding {
	p, cause, cost := doc.Location.Path, string(doc.FrontFault), "loads with none of its keys"
	finding := checks.Finding{At: harness.Location{Path: p, Line: cmp.Or(doc.FaultLine, 1)}, Component: doc.Component, Hint: frontmatterHints[doc.FrontFault]}
	if doc.CutShort {
		cause, finding.At.Line, finding.Hint = "a --- inside a value ends its frontmatter", doc.BodyLine, "Take the three hyphens out of the value."
		if doc.Front != nil {
			cost = "loses the rest of its frontmatter"
		}
	}
	switch {
	case !doc.Loads:
		finding.Severity, cost = checks.High, "does not load"
	case doc.FrontFault == harness.UTF16:
		finding.Severity, cost = checks.High, "loads as garbage"
	}
	finding.Message = fmt.Sprintf("The %s file %s, because %s.", doc.Kind, cost, cause)

	data, _ := inv.ReadFile(p) // The inventory has read it already.
	switch doc.FrontFault {
	case harness.UTF16:
		finding.Edits = []checks.Edit{{Path: p, End: len(data), Text: string(repair.FromUTF16(data))}}
	case harness.LateOpening, harness.LeadingBOM:
		finding.Edits = []checks.Edit{{Path: p, End: strings.Index(string(data), "---")}}
	case harness.BadYAML:
		finding.Edits = descriptionAsBlock(inv, doc, string(data))
	}
	return finding
}

var frontmatterMisspelt = &checks.Check{
	ID:       "frontmatter.misspelt-key",
	Severity: checks.Medium,
	Title:    "A frontmatter key is misspelt",
	Cause: "Keys are exact, and the client ignores any it does not know. Skills and commands use hyphens, as in " +
		"user-invocable, and agents use camel case, as in permissionMode.",
	Hint: "Spell the key as the client does.",
	Part: common.OnDocuments(func(inv *harness.Inventory, doc *harness.Document, report checks.Report) {
		for _, slip := range misspeltKeys(inv, doc) {
			// An agent that a slip keeps from loading has its own check.
			if doc.Kind != harness.AgentKind || doc.Loads || doc.Skipped == harness.Shadowed {
				report(slip.finding(inv, doc))
			}
		}
	}),
}

type misspeltKey struct {
	written, meant string
	line           int
	// isGuess is set when only the value shows what was meant, so the key may be a note or another tool's.
	isGuess bool
}

// inertKeys change nothing in the client, so neither does a slip in one.
var inertKeys = []string{"license", "compatibility", "metadata"}

func misspeltKeys(inv *harness.Inventory, doc *harness.Document) []misspeltKey {
	known := inv.Schema.Frontmatter[string(doc.Kind)]
	var slips []misspeltKey
	for _, member := range doc.Front.Members() {
		key := member.Key()
		if slices.Contains(known, key) || common.IsParked(key) {
			continue
		}
		meant := cmp.Or(inv.Schema.BorrowedKeys[string(doc.Kind)][key], spelling.MeantAs(key, known))
		isGuess := meant == ""
		if isGuess {
			meant = keyByValue(inv.Schema, doc.Kind, member)
		}
		if meant != "" && doc.Front.Get(meant) == nil && !common.IsEmpty(member) && !slices.Contains(inertKeys, meant) {
			slips = append(slips, misspeltKey{key, meant, member.Line(), isGuess})
		}
	}
	return slips
}

var (
	modelKey = textual.Lazy(`^(?:default|preferred|override|use|claude|llm)?(?:model|llm)(?:override|name|id|alias|preference)?$`)
	toolsKey = textual.Lazy(`^(?:(?:allow|available|enabled|permitted|only)tools|tools?(?:allow|allowed|allowlist|access|list))$`)
	bansKey  = textual.Lazy(`^(?:(?:deny|denied|disabled|blocked|forbidden|excluded?)tools|tools?(?:deny|denied|denylist|blocked))$`)
)

// keyByValue gives the key that an invented one stands in for, where both its name and its value fit that key.
func keyByValue(schema *client.Schema, kind harness.Kind, member *jsondoc.Node) string {
	known, name := schema.Frontmatter[string(kind)], spelling.Letters(member.Key())
	namesModel := slices.Contains(schema.Models.Aliases, member.Text()) && member.Text() != "inherit" || strings.HasPrefix(member.Text(), "claude-")
	switch {
	case namesModel && slices.Contains(known, "model") && modelKey().MatchString(name):
		return "model"
	case kind != harness.AgentKind || !strings.Contains(name, "tool") || !slices.ContainsFunc(permissions.Entries(member), schema.HasTool):
	case toolsKey().MatchString(name):
		return "tools"
	case bansKey().MatchString(name):
		return "disallowedTools"
	}
	return ""
}

func (k misspeltKey) finding(inv *harness.Inventory, doc *harness.Document) checks.Finding {
	at := harness.Location{Path: doc.Location.Path, Line: k.line}
	usual, known := usualValues[k.meant]
	harmless := known && doc.Front.Get(k.written).Value() == usual
	finding := checks.Finding{
		At: at, Key: k.written, Component: doc.Component, Severity: checks.Low.If(harmless),
		Message: fmt.Sprintf("The client ignores %s, because the key it reads is %s.", k.written, k.meant),
		Hint:    fmt.Sprintf("Rename it to %s.", k.meant),
		Edits:   repair.Line(inv, at, k.written, k.meant),
	}
	if k.isGuess {
		finding.Status, finding.Edits = checks.Warn, nil
	}
	return finding
}

// usualValues are what the client assumes anyway, so losing one does no harm yet.
var usualValues = map[string]bool{"user-invocable": true, "disable-model-invocation": false}

// slipFor finds the misspelling that stands in for a key.
func slipFor(inv *harness.Inventory, doc *harness.Document, key string) (misspeltKey, bool) {
	slip := lists.Find(misspeltKeys(inv, doc), func(slip misspeltKey) bool { return slip.meant == key })
	return slip, slip.meant != ""
}
