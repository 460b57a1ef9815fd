package skills

import (
	"fmt"
	"strings"

	"hsync/checks"
	"hsync/checks/harness"
	"hsync/checks/internal/common"
	"hsync/internal/textual"
)

var skillFolderVariable = &checks.Check{
	ID:       "skill.unset-variable",
	Severity: checks.Low,
	Title:    "A skill names its folder by a variable that nothing sets",
	Cause: "The client writes the skill's folder in place of ${CLAUDE_SKILL_DIR}, braces included. Any other name, such as " +
		"$SKILL_DIR, is empty in the shell, so the command fails unless the model guesses what was meant.",
	Hint: "Write ${CLAUDE_SKILL_DIR}.",
	Part: common.OnDocuments(func(inv *harness.Inventory, skill *harness.Document, report checks.Report) {
		if skill.Kind != harness.SkillKind || !skill.Loads {
			return
		}
		for _, link := range variablePaths.OfDocument(skill) {
			if inv.Stat(skill.Location.Path.Dir().Join(link.name)).Presence == harness.Present {
				report(checks.Finding{
					At: harness.Location{Path: skill.Location.Path, Line: skill.BodyLine + link.index}, Key: link.folder, Status: checks.Warn,
					Message: fmt.Sprintf("Nothing sets $%s, so the path of %s starts at the root of the disk.", link.folder, link.name),
				})
			}
		}
	}),
}

var variablePath = textual.Lazy(`\$(\{?)((?:CLAUDE_)?SKILL_(?:DIR|ROOT|PATH|HOME|BASE|BASE_DIR|FOLDER))\}?"?/([\w./-]+\.(?:sh|py|[mc]?js|ts|ps1))\b`)

// variablePaths lists the scripts whose paths start from a variable which the text neither sets nor explains. folder is its name.
var variablePaths = &harness.Derived[[]skillLink]{From: func(data []byte) (links []skillLink) {
	body := harness.Body(data)
	if !strings.Contains(body, "SKILL_") {
		return nil
	}
	for index, line := range strings.Split(body, "\n") {
		// An inline command has a check of its own.
		if !strings.Contains(line, "SKILL_") || strings.Contains(line, "!`") {
			continue
		}
		for _, match := range variablePath().FindAllStringSubmatch(line, -1) {
			name := match[2]
			if isFilledIn := name == "CLAUDE_SKILL_DIR" && match[1] != ""; !isFilledIn && onlyStartsPaths(body, name) {
				links = append(links, skillLink{index: index, name: strings.Clone(match[3]), folder: strings.Clone(name)})
			}
		}
	}
	return links
}}

func onlyStartsPaths(body, name string) bool {
	for _, after := range strings.Split(body, name)[1:] {
		if !strings.HasPrefix(strings.TrimLeft(after, `}"`), "/") {
			return false
		}
	}
	return true
}
