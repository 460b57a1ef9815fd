// Package skills holds the checks on skills and what is written like them: commands, agents, rules and workflows.
package skills

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/harness"
	"hsync/checks/internal/common"
	"hsync/checks/internal/files"
	"hsync/internal/textual"
)

// All lists the checks.
var All = []*checks.Check{
	agentNoName, agentSkipped, agentDuplicate, frontmatterIgnored, frontmatterMisspelt, referenceMissing,
	frontmatterTool, frontmatterValue, skillShadowed, skillMisplaced, skillHidesCommand, commandNoDescription,
	skillDeadLink, workflowSkipped, modelUnknown, skillArguments, agentToolWithheld, commandListed, skillFolderVariable,
}

// onMeantDocuments runs a check over the owner's documents, less the self-contained skills. It drops the findings on
// one that is only a resource, which is slow to find out.
func onMeantDocuments(judge func(*harness.Inventory, *harness.Document, checks.Report)) common.Run {
	return common.OnInventory(func(inv *harness.Inventory, report checks.Report) {
		isResource := files.ResourceTest(inv)
		for _, doc := range common.OtherDocuments(inv) {
			judge(inv, doc, func(finding checks.Finding) {
				if !isResource(doc.Location.Path) {
					finding.Component = doc.Component
					report(finding)
				}
			})
		}
	})
}

var skillMisplaced = &checks.Check{
	ID:       "skill.misplaced",
	Severity: checks.High,
	Title:    "A skill is where the client does not look",
	Cause:    "The client reads skills/NAME/SKILL.md and nothing else: not skills/NAME.md, and not a skill inside a folder of skills.",
	Hint:     "Move it to skills/NAME/SKILL.md.",
	Run: onMeantDocuments(func(inv *harness.Inventory, skill *harness.Document, report checks.Report) {
		// One that also loads, through a link or a copy, is only stored here.
		if p := skill.Location.Path; skill.Skipped == harness.Misplaced && !files.IsShelved(p) && !hasSkill(inv, skill.Name) {
			finding := checks.Finding{
				At:      skill.Location,
				Message: fmt.Sprintf("The skill never loads, because %s.", skill.Skipped),
				Hint:    fmt.Sprintf("Move it to skills/%s/SKILL.md.", skill.Name),
				Edits:   moveSkill(inv, p, skill.Name),
			}
			// A cloned repository may keep its skill in a folder whose name is no name for it.
			if outer := p.Dir().Dir(); textual.Among(p.Dir().Base(), "skill src") && outer.Dir().Base() == "skills" {
				finding.Hint, finding.Edits = fmt.Sprintf("Move what its folder holds up to %s.", inv.Show(outer)), nil
			}
			report(finding)
		}
	}),
}

// hasSkill reports whether a skill of that name loads.
func hasSkill(inv *harness.Inventory, name string) bool {
	return slices.ContainsFunc(inv.Documents, func(doc *harness.Document) bool {
		return doc.Name == name && doc.Kind == harness.SkillKind && doc.Loads
	})
}

var skillHidesCommand = &checks.Check{
	ID:       "skill.hides-command",
	Severity: checks.High,
	Title:    "A skill hides a command",
	Cause:    "Skills and commands share one set of names. When both have the same name the skill wins, and the command cannot be reached.",
	Hint:     "Rename the command, or remove it if the skill replaced it.",
	Run: onMeantDocuments(func(inv *harness.Inventory, command *harness.Document, report checks.Report) {
		skill := command.Winner
		if command.Kind != harness.CommandKind || skill == nil || skill.Kind != harness.SkillKind {
			return
		}
		finding := checks.Finding{
			At: command.Location, Related: []harness.Path{skill.Location.Path},
			Message: fmt.Sprintf("/%s runs the skill in %s, so this command cannot be reached.", command.Name, inv.Show(skill.Location.Path.Dir())),
		}
		if onlyLeadsTo(command, skill) {
			finding.Severity = checks.Low
		} else {
			finding.Edits = renameCommand(inv, command, skill)
		}
		report(finding)
	}),
}

// onlyLeadsTo reports whether a command is a copy of the skill, or has a line that hands over to it.
func onlyLeadsTo(command, skill *harness.Document) bool {
	name := strings.ToLower(skill.Location.Path.Dir().Base())
	for line := range strings.Lines(strings.ToLower(command.Body())) {
		if before, after, named := strings.Cut(line, name); named && strings.Contains(before+after, "skill") {
			return true
		}
	}
	return strings.TrimSpace(command.Body()) == strings.TrimSpace(skill.Body())
}

var commandNoDescription = &checks.Check{
	ID:       "command.no-description",
	Severity: checks.Low,
	Title:    "A command has no description",
	Cause: "The command still runs when typed, but the menu and the model get only its first line to know it by. " +
		"A title does that job, so a command that opens with one is only a note.",
	Hint: "Start the file with frontmatter that has a description: line.",
	Run: onMeantDocuments(func(inv *harness.Inventory, command *harness.Document, report checks.Report) {
		if command.Kind != harness.CommandKind || !command.Loads || isDescribed(inv, command) || isNote(command) || files.IsFlattenedLink(command) ||
			files.IsLeftover(inv, command.Component) {
			return
		}
		finding := checks.Finding{
			At:      harness.Location{Path: command.Location.Path, Line: 1},
			Message: fmt.Sprintf("/%s has no description, so its first line stands in for one.", command.Name),
		}
		if strings.HasPrefix(strings.TrimSpace(command.Body()), "#") || command.IsOn("disable-model-invocation") {
			finding.Severity, finding.Status = checks.Info, checks.Warn
		}
		if command.Front != nil {
			finding.Hint = "Add a description: line to the frontmatter."
		}
		report(finding)
	}),
}

// isDescribed also holds when the description is there and another check says why it is not read.
func isDescribed(inv *harness.Inventory, doc *harness.Document) bool {
	description := doc.Front.Get("description").Value()
	_, misspelt := slipFor(inv, doc, "description")
	return description != nil && description != "" || misspelt || hasBrokenFrontmatter(doc)
}

var skillDeadLink = &checks.Check{
	ID:       "skill.dead-link",
	Severity: checks.Medium,
	Title:    "A skill points to a file of its own that is gone",
	Cause:    "The client loads only SKILL.md and leaves the model to open the files that it links to. Nothing checks that they are there.",
	Hint:     "Restore the file, or correct the path.",
	Part: func(subject *checks.Subject, part *harness.Part, report checks.Report) {
		common.OnDocuments(reportDeadLinks)(subject, part, report)
		reportWrongDepths(subject.Harness, part, report)
	},
}

var (
	// ownLink is a link to a file beside SKILL.md, or in one of the folders that skills keep theirs in.
	ownLink  = textual.Lazy(`\]\((?:\./)?((?:references?|scripts|assets|templates|resources|examples)/[\w./-]+\.\w+|[\w-]+\.md)(?:#[^)]*)?\)`)
	skillDir = textual.Lazy(`(?:\$\{CLAUDE_SKILL_DIR\}|(?:~|\$HOME|\$\{HOME\})/\.claude/skills/([\w-]+))"?/([\w./-]+\.(?:md|sh|py|js|mjs|ts|ps1))\b`)
)

// skillLink is a place where a skill names a file of its own.
type skillLink struct {
	// index counts the lines of the body.
	index int
	name  string
	// markup is a Markdown link as written, and folder the skill that a full path goes through.
	markup, folder string
}

var skillLinks = &harness.Derived[[]skillLink]{From: func(data []byte) (links []skillLink) {
	index := 0
	for line := range strings.Lines(harness.Body(data)) {
		// The patterns are slow, and few lines can match them.
		if strings.Contains(line, "](") {
			for _, link := range ownLink().FindAllStringSubmatch(line, -1) {
				links = append(links, skillLink{index: index, name: strings.Clone(link[1]), markup: strings.Clone(link[0])})
			}
		}
		if strings.Contains(line, "SKILL_DIR}") || strings.Contains(line, "/.claude/skills/") {
			for _, link := range skillDir().FindAllStringSubmatch(line, -1) {
				links = append(links, skillLink{index: index, name: strings.Clone(link[2]), folder: strings.Clone(link[1])})
			}
		}
		index++
	}
	return links
}}

func reportDeadLinks(inv *harness.Inventory, skill *harness.Document, report checks.Report) {
	if skill.Kind != harness.SkillKind || !skill.Loads {
		return
	}
	var prose []string
	for _, link := range skillLinks.OfDocument(skill) {
		dir := skill.Location.Path.Dir()
		// A name in the wrong case has a check of its own.
		target := inv.Stat(dir.Join(link.name))
		if target.Presence != harness.Missing || target.Spelling != "" || target.Link || link.folder != "" && link.folder != dir.Base() {
			continue
		}
		if link.markup != "" && prose == nil {
			prose = strings.Split(harness.Prose(skill.Body()), "\n")
		}
		// The file may have shrunk since its links were listed.
		if link.markup != "" && (link.index >= len(prose) || !strings.Contains(prose[link.index], link.markup)) {
			continue
		}
		report(checks.Finding{
			At:  harness.Location{Path: skill.Location.Path, Line: skill.BodyLine + link.index},
			Key: link.name, Status: checks.Warn, Related: []harness.Path{dir.Join(link.name)},
			Message: fmt.Sprintf("The skill sends the model to %s, which does not exist.", link.name),
		})
	}
}

var workflowSkipped = &checks.Check{
	ID:       "workflow.skipped",
	Severity: checks.High,
	Title:    "A workflow does not load",
	Cause:    "A workflow is a .js file directly in workflows/ whose first statement exports meta, with a name and a description. The client ignores any other.",
	Hint:     "Save it as workflows/NAME.js, starting with `export const meta = {name: '...', description: '...'}`.",
	Run: common.OnInventory(func(inv *harness.Inventory, report checks.Report) {
		for _, c := range inv.Rest().Components {
			if c.Kind != harness.WorkflowKind || c.Loads || c.Reason == string(harness.Shadowed) || files.IsLeftover(inv, c) || strings.HasPrefix(c.Location.Path.Base(), "_") {
				continue
			}
			// The source of a workflow that does load is only stored here.
			if slices.ContainsFunc(inv.Rest().Components, func(other *harness.Component) bool {
				return other.Loads && other.Kind == c.Kind && other.Name == c.Name
			}) {
				continue
			}
			report(checks.Finding{
				At: c.Location, Component: c, Status: checks.WarnIf(c.Reason == harness.NoMeta),
				Message: fmt.Sprintf("The workflow never loads, because %s.", c.Reason),
			})
		}
		reportMarkdownWorkflows(inv, report)
	}),
}

func reportMarkdownWorkflows(inv *harness.Inventory, report checks.Report) {
	isResource := files.ResourceTest(inv)
	for _, base := range common.ClaudeFolders {
		for _, p := range inv.List(base.Join("workflows")) {
			if path.Ext(p.Name) == ".md" && inv.Frontmatter(p).Get("description") != nil && !isResource(p) {
				report(checks.Finding{
					At: harness.Location{Path: p}, Status: checks.Warn, Message: "The workflow never loads, because it is Markdown.",
					Hint: "Move it to skills/NAME/SKILL.md, or write it as a .js workflow.",
				})
			}
		}
	}
}
