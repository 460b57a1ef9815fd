package skills

import (
	"fmt"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/harness"
	"hsync/checks/internal/common"
	"hsync/checks/internal/spelling"
	"hsync/internal/textual"
)

var (
	// subagentType takes a name only when it is whole, and not the start of a template or a sentence.
	subagentType = textual.Lazy(`subagent_type["'` + "`" + `*]*\s*[:=]\s*["'` + "`" + `]*([A-Za-z][\w-]*\w(?::[\w-]+)*)(?:["'` + "`" + `,)]|\s*$)`)
	madeUpAgent  = textual.Lazy(`(?i)^(?:(?:my|your|some|the|custom|example|specific|target)[-_].*|.*[-_](?:name|type|id)|agent|name|type|string|str|null|none|foo|x+)$`)
	teaches      = textual.Lazy(`(?i)\b(?:e\.g|example|not|never|wrong|bad|instead)\b|❌`)
)

// subagentNames lists the agents that a text tells the model to start.
var subagentNames = &harness.Derived[[]listedName]{From: func(data []byte) (names []listedName) {
	body := harness.Body(data)
	if !strings.Contains(body, "subagent_type") {
		return nil
	}
	for index, line := range strings.Split(body, "\n") {
		if !strings.Contains(line, "subagent_type") || teaches().MatchString(line) {
			continue
		}
		for _, match := range subagentType().FindAllStringSubmatch(line, -1) {
			if !madeUpAgent().MatchString(match[1]) {
				names = append(names, listedName{index, strings.Clone(match[1])})
			}
		}
	}
	return names
}}

var subagents = &harness.Gathered[reference]{From: func(_ *harness.Inventory, part *harness.Part) (found []reference) {
	for _, doc := range part.Documents {
		if !doc.Loads || !common.IsOwn(doc) || doc.Kind != harness.SkillKind && doc.Kind != harness.CommandKind {
			continue
		}
		for _, agent := range subagentNames.OfDocument(doc) {
			found = append(found, reference{harness.Location{Path: doc.Location.Path, Line: doc.BodyLine + agent.index}, harness.AgentKind, agent.name})
		}
	}
	return found
}}

func reportAbsentSubagents(inv *harness.Inventory, report checks.Report) {
	for _, ref := range subagents.In(inv) {
		// The client minds neither case nor separators here.
		same := func(known string) bool { return spelling.Letters(known) == spelling.Letters(ref.name) }
		isKnown := slices.ContainsFunc(inv.Schema.Builtins[string(harness.AgentKind)], same) ||
			slices.ContainsFunc(inv.Rest().Documents, func(doc *harness.Document) bool { return doc.Kind == harness.AgentKind && same(doc.Name) })
		if isKnown {
			continue
		}
		if why := unresolved(inv, ref.kind, ref.name); why != "" {
			// A project may supply it.
			report(checks.Finding{
				At: ref.at, Key: ref.name, Status: checks.Warn,
				Message: fmt.Sprintf("The client refuses to start the agent %s, because %s.", ref.name, why),
			})
		}
	}
}
