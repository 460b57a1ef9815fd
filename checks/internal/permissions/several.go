package permissions

import (
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/client"
	"hsync/checks/harness"
	"hsync/checks/internal/repair"
	"hsync/internal/jsondoc"
	"hsync/internal/lists"
	"hsync/internal/textual"
)

var (
	oneRule      = textual.Lazy(`[A-Z]\w+(?:\([^()]+\))?`)
	betweenRules = textual.Lazy(`^(?:[\s|,]|or)*$`)
	oneList      = textual.Lazy(`^([^{}$]*)\{([^{}\s]+)\}([^{}]*)$`)
)

// splitRules gives the rules of an entry that has nothing else in it but separators.
func splitRules(schema *client.Schema, text string) []string {
	rules := oneRule().FindAllString(text, -1)
	namesNoTool := func(rule string) bool {
		r, _ := Parse(rule)
		return !schema.HasTool(r.Tool)
	}
	if !betweenRules().MatchString(oneRule().ReplaceAllString(text, "")) || slices.ContainsFunc(rules, namesNoTool) {
		return nil
	}
	return rules
}

// alternatives gives a rule for each name in the one {a,b} of a path.
func (r Rule) alternatives() []string {
	parts := oneList().FindStringSubmatch(r.Content)
	if parts == nil {
		return nil
	}
	return lists.Map(strings.Split(parts[2], ","), func(name string) string { return Rule{r.Tool, parts[1] + name + parts[3], true}.String() })
}

// Several gives the rules that one text was meant to hold, or nil.
func Several(schema *client.Schema, text string) []string {
	if rules := splitRules(schema, text); len(rules) > 1 {
		return rules
	}
	r, ok := Parse(text)
	if _, takesPath := schema.PathRules[r.Tool]; !ok || !takesPath {
		return nil
	}
	return r.alternatives()
}

// spread puts rules in place of one entry.
func spread(inv *harness.Inventory, file *harness.Settings, entry *jsondoc.Node, rules []string) []checks.Edit {
	draft := repair.NewDraft(inv, file.Location.Path)
	draft.Set(entry.Path(), rules[0])
	for i, rule := range rules[1:] {
		draft.Insert(entry.Parent().Path(), slices.Index(entry.Parent().Items(), entry)+i+1, rule)
	}
	return draft.Edits()
}
