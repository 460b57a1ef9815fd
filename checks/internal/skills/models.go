package skills

import (
	"fmt"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/harness"
	"hsync/checks/internal/common"
	"hsync/checks/internal/repair"
	"hsync/internal/jsondoc"
	"hsync/internal/lists"
	"hsync/internal/textual"
)

var modelUnknown = &checks.Check{
	ID:       "model.unknown",
	Severity: checks.High,
	Title:    "A model is named that does not exist",
	Cause: "The client knows a few aliases, and sends any other name to the API as written. A display name, another vendor's " +
		"model or a retired one loads without a word, and then every call fails. Where the settings name a gateway or a cloud " +
		"provider, only a name with a space is reported.",
	Hint: "Write an alias such as sonnet, opus or haiku, or a model's full id.",
	Run: common.OnInventory(func(inv *harness.Inventory, report checks.Report) {
		for _, choice := range append(modelsInFrontmatter(inv), modelSettings(inv)...) {
			if why, certain := judgeModel(inv, choice); why != "" {
				finding := checks.Finding{
					At: choice.at, Key: choice.key, Status: checks.WarnIf(!certain), Hint: aliasHint(inv, choice.name),
					Message: fmt.Sprintf("Calls to the model %q fail, because %s.", choice.name, why),
				}
				// A variable's value stays out of reports.
				if strings.HasPrefix(choice.key, "env.") {
					finding.Evidence = choice.key
					finding.Message = fmt.Sprintf("Calls to the model in %s fail, because %s.", choice.key, why)
				} else if family := displayName().FindStringSubmatch(choice.name); family != nil {
					finding.Edits = repair.Line(inv, choice.at, choice.name, strings.ToLower(family[1]))
				}
				report(finding)
			}
		}
	}),
}

// modelChoice is a place that names a model.
type modelChoice struct {
	at                  harness.Location
	key, name           string
	inAgent, inSettings bool
}

// modelsInFrontmatter asks each document for one key, which costs less than remembering the answer would.
func modelsInFrontmatter(inv *harness.Inventory) (found []modelChoice) {
	for _, doc := range inv.Documents {
		value := doc.Front.Get("model")
		if value.Text() != "" && doc.Loads && common.IsOwn(doc) && slices.Contains(inv.Schema.Frontmatter[string(doc.Kind)], "model") {
			found = append(found, modelChoice{at: common.LineOf(doc.Component, value), key: "model", name: value.Text(), inAgent: doc.Kind == harness.AgentKind})
		}
	}
	return found
}

var modelKeys = [][]string{
	{"model"}, {"advisorModel"}, {"fallbackModel"}, {"env", "ANTHROPIC_MODEL"}, {"env", "ANTHROPIC_SMALL_FAST_MODEL"},
	{"env", "CLAUDE_CODE_SUBAGENT_MODEL"}, {"env", "ANTHROPIC_DEFAULT_OPUS_MODEL"}, {"env", "ANTHROPIC_DEFAULT_SONNET_MODEL"},
	{"env", "ANTHROPIC_DEFAULT_HAIKU_MODEL"},
}

func modelSettings(inv *harness.Inventory) (found []modelChoice) {
	for _, key := range modelKeys {
		value, file := inv.Setting(key...)
		for _, item := range slices.Concat([]*jsondoc.Node{value}, value.Items()) {
			// A variable that is not expanded has a check of its own.
			if item.Text() != "" && file.Scope != harness.ManagedScope && !strings.Contains(item.Text(), "$") {
				found = append(found, modelChoice{at: common.LineOf(file.Component, item), key: item.Name(), name: item.Text(), inSettings: true})
			}
		}
	}
	return found
}

var (
	modelID = textual.Lazy(`^claude-[a-z]+-(?:\d+|preview)(?:-\d+)*$`)
	// displayName captures the family, which is also its alias.
	displayName = textual.Lazy(`(?i)^(?:claude )?(?:[\d.]+ )?(opus|sonnet|haiku)(?: [\d.]+)?$`)
	// providersID is how Bedrock and Vertex write one.
	providersID = textual.Lazy(`^arn:|anthropic\.claude|^claude-.*@`)
)

// judgeModel is certain only of a name that no gateway would take, since the owner's shell may choose one.
func judgeModel(inv *harness.Inventory, choice modelChoice) (why string, certain bool) {
	name := strings.TrimSpace(strings.TrimSuffix(strings.ToLower(strings.TrimSpace(choice.name)), "[1m]"))
	switch {
	case slices.Contains(inv.Schema.Models.Aliases, name), name == "default" && !choice.inAgent:
		return "", false
	case strings.Contains(name, " "):
		return "that is not an alias or an id", true
	case providersID().MatchString(name), usesProvider(inv):
		return "", false
	case textual.StartsWith(name, inv.Schema.Models.Retired...):
		return "it has been retired", false
	case modelID().MatchString(name):
		return "", false
	case choice.inSettings && aliasIn(inv, name) == "" && !strings.Contains(name, "claude"):
		// Every session would fail, so the owner's shell must name a gateway.
		return "", false
	}
	return "that is not an alias or the id of a Claude model", false
}

// usesProvider reports whether the settings send calls to something that has its own names for models.
func usesProvider(inv *harness.Inventory) bool {
	return slices.ContainsFunc([]string{"ANTHROPIC_BASE_URL", "CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY"}, func(name string) bool {
		value, _ := inv.Setting("env", name)
		return !common.IsEmpty(value)
	})
}

func aliasIn(inv *harness.Inventory, name string) string {
	return lists.Find(inv.Schema.Models.Aliases, func(alias string) bool { return strings.Contains(strings.ToLower(name), alias) })
}

func aliasHint(inv *harness.Inventory, name string) string {
	alias := aliasIn(inv, name)
	if alias == "" {
		return ""
	}
	return fmt.Sprintf("Write %s, or a current model's full id.", alias)
}
