package skills

import (
	"fmt"
	"path"
	"strings"
	"sync"

	"hsync/checks"
	"hsync/checks/harness"
	"hsync/internal/textual"
)

// upwardPath is a path that starts with ../, as a Markdown link or in backticks.
var upwardPath = textual.Lazy("(\\]\\(|`)((?:\\.\\./)+\\w[\\w./-]*\\.\\w+)[)#`]")

var upwardLinks = &harness.Derived[[]skillLink]{From: func(data []byte) (links []skillLink) {
	text := harness.Text(data)
	if !strings.Contains(text, "../") {
		return nil
	}
	// Prose is slow, and most pages have their ../ only in code.
	prose := sync.OnceValue(func() []string { return strings.Split(harness.Prose(text), "\n") })
	for index, line := range strings.Split(text, "\n") {
		if !strings.Contains(line, "](../") && !strings.Contains(line, "`../") || strings.TrimSpace(prose()[index]) == "" {
			continue
		}
		for _, match := range upwardPath().FindAllStringSubmatch(line, -1) {
			link := skillLink{index: index, name: strings.Clone(match[2])}
			if match[1] != "`" && strings.Contains(prose()[index], match[0]) {
				link.markup = strings.Clone(match[0])
			}
			links = append(links, link)
		}
	}
	return links
}}

// reportWrongDepths covers a path in any page of a skill that would lead to its file with one ../ more or fewer.
func reportWrongDepths(inv *harness.Inventory, part *harness.Part, report checks.Report) {
	for file := range part.Files() {
		page := file.Path
		if path.Ext(page.Name) != ".md" || !strings.Contains(page.Name, "skills/") || page.InInstalledPlugin() {
			continue
		}
		for _, link := range upwardLinks.Of(inv, page) {
			right := rightDepth(inv, page, link)
			if right == "" {
				continue
			}
			report(checks.Finding{
				At: harness.Location{Path: page, Line: link.index + 1}, Key: link.name, Status: checks.Warn,
				Message: fmt.Sprintf("The skill sends the model to %s, which does not exist.", link.name), Hint: fmt.Sprintf("Write %s.", right),
			})
		}
	}
}

// rightDepth gives the path that was meant, and nothing for one that may be right.
func rightDepth(inv *harness.Inventory, page harness.Path, link skillLink) string {
	presence := func(from harness.Path, name string) harness.Presence {
		p := from.Join(name)
		if strings.HasPrefix(p.Name, "..") {
			return harness.Unknown
		}
		return inv.Stat(p).Presence
	}
	skill := inv.Owner(page)
	if skill == nil || skill.Kind != harness.SkillKind || !skill.Loads || presence(page.Dir(), link.name) != harness.Missing {
		return ""
	}
	// The model is told the skill's folder, and may take any path but a link from there.
	if link.markup == "" && presence(skill.Location.Path.Dir(), link.name) == harness.Present {
		return ""
	}
	for _, name := range []string{"../" + link.name, strings.TrimPrefix(link.name, "../")} {
		if presence(page.Dir(), name) == harness.Present {
			return name
		}
	}
	return ""
}
