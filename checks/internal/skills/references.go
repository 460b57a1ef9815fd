package skills

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/client"
	"hsync/checks/harness"
	"hsync/checks/internal/common"
	"hsync/checks/internal/permissions"
	"hsync/internal/jsondoc"
)

var referenceMissing = &checks.Check{
	ID:       "reference.missing",
	Severity: checks.Medium,
	Title:    "A skill, agent or output style is named that does not exist",
	Cause: "An agent's skills, a forked skill's agent, and the settings agent and outputStyle name other components. The " +
		"client carries on without one that it cannot find. A style or agent goes by its name: line, not its file. " +
		"A subagent_type in the text of a skill or command is refused when there is no such agent.",
	Hint: "Correct the name, or restore what it names.",
	Run: common.OnInventory(func(inv *harness.Inventory, report checks.Report) {
		check := func(at harness.Location, kind harness.Kind, name string) {
			if why := unresolved(inv, kind, name); why != "" {
				// A project, or the owner's account, may supply it.
				report(checks.Finding{At: at, Key: name, Status: checks.Warn, Message: fmt.Sprintf("The client carries on without the %s %s, because %s.", kind, name, why)})
			}
		}
		for _, ref := range references.In(inv) {
			check(ref.at, ref.kind, ref.name)
		}
		reportAbsentSubagents(inv, report)
		for key, kind := range map[string]harness.Kind{"agent": harness.AgentKind, "outputStyle": harness.OutputStyleKind} {
			if value, file := inv.Setting(key); value != nil {
				check(common.LineOf(file.Component, value), kind, value.Text())
			}
		}
	}),
}

// reference is a component's name in the frontmatter of another.
type reference struct {
	at   harness.Location
	kind harness.Kind
	name string
}

var references = &harness.Gathered[reference]{From: func(_ *harness.Inventory, part *harness.Part) (found []reference) {
	for _, doc := range part.Documents {
		switch skills, agent := doc.Front.Get("skills"), doc.Front.Get("agent"); {
		case !doc.Loads || !common.IsOwn(doc):
		case doc.Kind == harness.AgentKind:
			for _, name := range permissions.Entries(skills) {
				found = append(found, reference{common.LineOf(doc.Component, skills), harness.SkillKind, name})
			}
		case doc.Front.Get("context").Text() == "fork":
			found = append(found, reference{common.LineOf(doc.Component, agent), harness.AgentKind, agent.Text()})
		}
	}
	return found
}}

// unresolved says why a name leads to nothing. One that leads to a file that does not load is left to that file's finding.
func unresolved(inv *harness.Inventory, kind harness.Kind, name string) string {
	same := func(known string) bool {
		return known == name || strings.HasSuffix(known, ":"+name) || kind == harness.OutputStyleKind && strings.EqualFold(known, name)
	}
	if name == "" || slices.ContainsFunc(inv.Schema.Builtins[string(kind)], same) || mayComeFromPlugin(inv, name) {
		return ""
	}
	why := "there is none of that name"
	for _, doc := range inv.Documents {
		if doc.Kind != kind && (kind != harness.SkillKind || doc.Kind != harness.CommandKind) {
			continue
		}
		switch named := same(doc.Name) || same(doc.Front.Get("name").Text()) || !doc.Loads && doc.Name == path.Base(name); {
		case named && kind == harness.SkillKind && doc.Loads && doc.IsOn("disable-model-invocation"):
			return "a skill with disable-model-invocation cannot be preloaded"
		case named:
			return ""
		case doc.Location.Path.Base() == name+".md":
			why = fmt.Sprintf("%s goes by the name %s", doc.Location.Path.Base(), doc.Name)
		}
	}
	return why
}

// mayComeFromPlugin reports whether the name could be in an enabled plugin that hsync cannot see into.
func mayComeFromPlugin(inv *harness.Inventory, name string) bool {
	prefix, _, qualified := strings.Cut(name, ":")
	return slices.ContainsFunc(inv.Plugins, func(p *harness.Plugin) bool {
		unseen := p.Enabled && (!p.Loads || p.Presence != harness.Present) && !strings.HasSuffix(p.Name, "@builtin")
		return unseen && (!qualified || p.Prefix == prefix)
	})
}

var frontmatterValue = &checks.Check{
	ID:       "frontmatter.bad-value",
	Severity: checks.Medium,
	Title:    "A frontmatter key has a value the client ignores",
	Cause:    "Some keys take one of a few exact words, and older clients take only true and false for a switch. With any other value the key does nothing.",
	Hint:     "Use one of the values named.",
	Part: common.OnDocuments(func(inv *harness.Inventory, doc *harness.Document, report checks.Report) {
		for _, value := range doc.Front.Members() {
			if allowed := missedValues(inv.Schema, doc, value); allowed != nil && doc.Loads {
				report(checks.Finding{
					At: common.LineOf(doc.Component, value), Key: value.Key(), Status: common.UnlessAhead(inv),
					Message: fmt.Sprintf("%s does not take effect, because it must be one of %s.", value.Key(), strings.Join(allowed, ", ")),
				})
			}
		}
	}),
}

// missedValues lists what a key takes, when its value is none of them.
func missedValues(schema *client.Schema, doc *harness.Document, value *jsondoc.Node) []string {
	key, text := value.Key(), value.Text()
	allowed := schema.FrontmatterValues[string(doc.Kind)][key]
	if slices.Contains(schema.Switches, key) && slices.Contains(schema.Frontmatter[string(doc.Kind)], key) {
		allowed, text = []string{"true", "false"}, strings.ToLower(text)
		if schema.Does(client.LooseBooleans) {
			allowed = append(allowed, "yes", "no", "on", "off", "1", "0")
		}
	}
	// People use "context" for notes of their own.
	isOwnUse := key == "context" && !strings.HasPrefix(strings.ToLower(text), "fork")
	if text == "" || text == "none" || slices.Contains(allowed, text) || isOwnUse {
		return nil
	}
	return allowed
}

var skillShadowed = &checks.Check{
	ID:       "skill.shadowed",
	Severity: checks.Medium,
	Title:    "A user's skill hides a project's",
	Cause:    "When the user and a project have a skill of the same name, the user's wins. For agents it is the other way round.",
	Hint:     "Rename one of them.",
	Run: common.OnInventory(func(inv *harness.Inventory, report checks.Report) {
		for _, skill := range common.OtherDocuments(inv) {
			if winner := skill.Winner; skill.Kind == harness.SkillKind && winner != nil && winner.Scope != skill.Scope && winner.Body() != skill.Body() {
				report(checks.Finding{
					At: skill.Location, Component: skill.Component, Status: checks.Warn,
					Message: fmt.Sprintf("/%s runs the user's skill of that name, so the project's cannot be reached.", skill.Name),
				})
			}
		}
	}),
}
