// Package files holds the checks for files that the client cannot read, passes over, or loads though they were put
// away.
package files

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/client"
	"hsync/checks/harness"
	"hsync/checks/internal/common"
	"hsync/checks/internal/scripts"
	"hsync/checks/script"
	"hsync/internal/textual"
)

// All lists the checks.
var All = []*checks.Check{
	fileWrongCase, fileDangling, fileTooLarge, fileUnreadable, fileConflictCopy, fileConflictMarkers, fileLeftover, fileNotRead,
}

var fileWrongCase = &checks.Check{
	ID:        "file.wrong-case",
	Severity:  checks.High,
	Title:     "A file's name is in the wrong case",
	Cause:     "The client asks for SKILL.md and CLAUDE.md by name, which finds skill.md only on a disk that ignores case. It never takes .MD for .md.",
	Hint:      "Rename the file. In git on such a disk, use git mv.",
	PerSystem: true,
	Run: func(subject *checks.Subject, report checks.Report) {
		common.OnInventory(reportMiscasedFiles)(subject, report)
		if !subject.Facts.Disk.FoldsCase {
			reportMiscasedTwins(subject.Harness, report)
		}
	},
}

// reportMiscasedTwins covers a folder such as Skills beside the skills that the client reads.
func reportMiscasedTwins(inv *harness.Inventory, report checks.Report) {
	for _, base := range common.ClaudeFolders {
		entries := inv.List(base)
		for _, p := range entries {
			wanted := base.Join(strings.ToLower(p.Base()))
			isTwin := wanted != p && slices.Contains(client.Names(client.LoadedByName), wanted.Base()) && slices.Contains(entries, wanted)
			if isTwin && len(inv.List(p)) > 0 && !inv.Stat(p).Link && !inv.Stat(wanted).Link {
				report(checks.Finding{
					At: harness.Location{Path: p}, Message: fmt.Sprintf("The client reads %s, so it loads nothing from %s.", wanted.Name, p.Name),
					Hint: fmt.Sprintf("Move what it holds to %s.", wanted.Name),
				})
			}
		}
	}
}

func reportMiscasedFiles(inv *harness.Inventory, report checks.Report) {
	reportMiscasedNames(inv, report)
	isResource := ResourceTest(inv)
	for _, doc := range common.OtherDocuments(inv) {
		p := doc.Location.Path
		if doc.Skipped != harness.WrongCase || doc.Kind != harness.SkillKind && doc.Kind != harness.InstructionsKind && isResource(p) {
			continue
		}
		right := p.Dir().Join(rightCase(doc))
		finding := checks.Finding{
			At: doc.Location, Component: doc.Component,
			Message: fmt.Sprintf("The client looks for %s, so it does not load %s.", right.Base(), p.Base()),
			Hint:    fmt.Sprintf("Rename it to %s.", right.Base()),
		}
		if right == p {
			finding.Message, finding.Hint = "The client does not find this file, because a folder above it is not in lower case.", "Rename the folder."
		} else if info := inv.Stat(right); info.Spelling == p.Name {
			finding.Edits = []checks.Edit{{Path: p, RenameTo: right.Name}}
		}
		report(finding)
	}
}

// reportMiscasedNames covers what the client asks for by name in a .claude folder.
func reportMiscasedNames(inv *harness.Inventory, report checks.Report) {
	for _, base := range common.ClaudeFolders {
		for _, name := range client.Names(client.LoadedByName) {
			wanted := base.Join(name)
			if info := inv.Stat(wanted); info.Presence == harness.Missing && info.Spelling != "" {
				report(checks.Finding{
					At:      harness.Location{Path: harness.Path{Root: base.Root, Name: info.Spelling}},
					Message: fmt.Sprintf("The client looks for %s, so it loads nothing from %s.", wanted.Name, info.Spelling),
					Hint:    fmt.Sprintf("Rename it to %s.", wanted.Name),
				})
			}
		}
	}
}

func rightCase(doc *harness.Document) string {
	name := doc.Location.Path.Base()
	name = strings.TrimSuffix(name, path.Ext(name))
	if doc.Kind == harness.SkillKind || doc.Kind == harness.InstructionsKind {
		name = strings.Replace(strings.ToUpper(name), ".LOCAL", ".local", 1)
	}
	return name + ".md"
}

var fileDangling = &checks.Check{
	ID:       "file.dangling",
	Severity: checks.High,
	Title:    "A link leads nowhere",
	Cause:    "The client follows links, and passes over one whose target is gone. Links to a dotfiles folder often break on another machine.",
	Hint:     "Point the link at something that exists here, or remove it.",
	Run:      onProblems(isBrokenLink, "The client gets nothing from this path: %s."),
}

var fileTooLarge = &checks.Check{
	ID:       "file.too-large",
	Severity: checks.High,
	Title:    "A file or folder is past what hsync reads",
	Cause: fmt.Sprintf("hsync reads files of up to %d MiB, JSON of up to %d values, frontmatter of up to %d KiB, "+
		"and folders of up to %d files and %d levels. What it cannot read, it cannot call green.",
		harness.MaxFileSize>>20, harness.MaxValues, harness.MaxFrontmatter>>10, harness.MaxFiles, harness.MaxDepth),
	Hint: "Move the bulk out of the harness, or waive this finding.",
	Run:  onProblems(func(err error) bool { return errors.Is(err, harness.ErrLimit) }, "This path was not judged: %s."),
}

var fileUnreadable = &checks.Check{
	ID:       "file.unreadable",
	Severity: checks.High,
	Title:    "A file cannot be read",
	Cause:    "The file is closed to this user, or is a folder, pipe or device where the client expects text. The client cannot load it either.",
	Hint:     "Make it an ordinary file that you can read, or remove it.",
	Run:      onProblems(func(err error) bool { return !isBrokenLink(err) && !errors.Is(err, harness.ErrLimit) }, "This path cannot be read: %s."),
}

func isBrokenLink(err error) bool {
	return errors.Is(err, harness.ErrDangling) || errors.Is(err, harness.ErrLoop)
}

func onProblems(concerns func(error) bool, format string) common.Run {
	return func(subject *checks.Subject, report checks.Report) {
		inv := subject.Harness
		for _, problem := range inv.Problems {
			if !concerns(problem.Err) {
				continue
			}
			finding := checks.Finding{At: harness.Location{Path: problem.Path}, Message: fmt.Sprintf(format, withoutPath(problem.Err))}
			finding.Evidence = inv.LinkTarget(problem.Path)
			switch name := problem.Path.Base(); {
			case name == "settings.json" && !problem.Path.InInstalledPlugin():
				finding.Severity = checks.Critical
			case !clientLooksAt(inv, problem.Path) && !isNeededScript(subject, problem):
				finding.Severity, finding.Status = checks.Low, checks.Warn
			}
			report(common.ForOwner(finding))
		}
	}
}

// isNeededScript reports whether a command runs the path without testing for it. A guard's dangling link is left to
// hook.script-missing, and a script past the limit to script.not-followed.
func isNeededScript(subject *checks.Subject, problem harness.Problem) bool {
	return !errors.Is(problem.Err, harness.ErrLimit) && slices.ContainsFunc(subject.Traces, func(trace *script.Trace) bool {
		return slices.ContainsFunc(trace.Scripts, func(s *script.Script) bool {
			return s.File.Path == problem.Path && !scripts.IsOptionalScript(trace, s) && !scripts.IsLostScript(trace, s)
		})
	})
}

// clientLooksAt is false for what matters only if something names it.
func clientLooksAt(inv *harness.Inventory, p harness.Path) bool {
	if p.Root == harness.MachineRoot || strings.HasPrefix(p.Base(), ".#") {
		return false
	}
	if owner := inv.Owner(p); owner != nil {
		return owner.Location.Path == p && owner.Kind != harness.ScriptKind || owner.Kind == harness.PluginKind
	}
	folder, below, _ := strings.Cut(strings.TrimPrefix(p.Name, ".claude/"), "/")
	return below == "" || folder != "hooks" && folder != "scripts" && folder != "themes"
}

// withoutPath drops the path that a file system puts in its errors, which may spell out a home folder.
func withoutPath(err error) error {
	if onPath, ok := errors.AsType[*fs.PathError](err); ok {
		return onPath.Err
	}
	return err
}

var fileNotRead = &checks.Check{
	ID:       "file.not-read",
	Severity: checks.High,
	Title:    "A file has a name that the client does not look for",
	Cause: "The client reads settings.json, SKILL.md, and .md files in folders with exact names such as agents/. It passes over " +
		"near misses, a .claude inside .claude, zipped skills, files that iCloud has evicted, a hooks.json that is not a plugin's, scripts in hooks/ that no settings name, and files such as .claudeignore that only other tools have.",
	Hint: "Rename or move the file.",
	Run: common.OnInventory(func(inv *harness.Inventory, report checks.Report) {
		reportBelievedFiles(inv, report)
		reportUnregisteredHooks(inv, report)
		for _, base := range common.ClaudeFolders {
			reportNearNames(inv, base, report)
			reportHooksFiles(inv, base, report)
			reportDoubledFolder(inv, base, report)
			for _, dir := range inv.OtherSkills(base.Join("skills")) {
				reportUnnamedSkill(inv, dir, report)
			}
		}
	}),
	Part: func(subject *checks.Subject, part *harness.Part, report checks.Report) {
		for file := range part.Files() {
			if right := withRightSuffix(file.Path); right != file.Path && subject.Harness.Stat(right).Presence == harness.Missing {
				report(notRead(file.Path, right.Base()))
			}
		}
	},
}

func notRead(p harness.Path, right string) checks.Finding {
	finding := checks.Finding{
		At: harness.Location{Path: p}, Status: checks.Warn,
		Message: fmt.Sprintf("The client looks for %s, so it does not load %s.", right, p.Base()), Hint: fmt.Sprintf("Rename it to %s.", right),
	}
	if strings.HasSuffix(p.Name, ".icloud") {
		finding.Hint = "iCloud has taken the file off this disk. Mark its folder Keep Downloaded."
	}
	return finding
}

var nearNames = map[string]string{
	"agent": "agents", "subagents": "agents", "sub-agents": "agents", "command": "commands", "slash-commands": "commands",
	"skill": "skills", "rule": "rules", "output_styles": "output-styles", "outputStyles": "output-styles", "output-style": "output-styles",
	"setting.json": "settings.json", "settings.jsonc": "settings.json", "settings.json.txt": "settings.json", ".settings.json": "settings.json",
	"CLAUDE.md.txt": "CLAUDE.md", "CLAUDE.txt": "CLAUDE.md",
}

func reportNearNames(inv *harness.Inventory, base harness.Path, report checks.Report) {
	for _, p := range inv.List(base) {
		right := nearNames[p.Base()]
		if right == "" || inv.Stat(base.Join(right)).Presence != harness.Missing {
			continue
		}
		finding := notRead(p, right)
		finding.Related = common.FilesBelow(inv, p)
		if path.Ext(right) != "" || slices.ContainsFunc(finding.Related, func(f harness.Path) bool { return path.Ext(f.Name) == ".md" }) {
			report(finding)
		}
	}
}

// reportDoubledFolder covers a .claude folder that was copied into the one that it was meant to be.
func reportDoubledFolder(inv *harness.Inventory, base harness.Path, report checks.Report) {
	for _, name := range []string{"skills", "agents", "commands"} {
		inner := base.Join(".claude", name)
		// People open ~/.claude as a project, with components that are meant for that alone.
		if base.Root == harness.UserRoot && len(inv.List(base.Join(name))) > 0 {
			continue
		}
		below := common.FilesBelow(inv, inner)
		if slices.ContainsFunc(below, func(p harness.Path) bool { return path.Ext(p.Name) == ".md" }) {
			report(checks.Finding{
				At: harness.Location{Path: inner}, Status: checks.Warn, Related: below,
				Message: fmt.Sprintf("These %s lie in a .claude inside .claude, so only a session in the outer one loads them.", name),
				Hint:    fmt.Sprintf("Move them up to %s.", inv.Show(base.Join(name))),
			})
		}
	}
}

func reportHooksFiles(inv *harness.Inventory, base harness.Path, report checks.Report) {
	for _, p := range []harness.Path{base.Join("hooks.json"), base.Join("hooks/hooks.json")} {
		listed, running := 0, 0
		for n := range inv.JSON(p).All() {
			if n.Get("command").Text() == "" {
				continue
			}
			listed++
			if slices.ContainsFunc(inv.Hooks, func(h *harness.Hook) bool { return common.WorkOf(h.Handler) == common.WorkOf(n) }) {
				running++
			}
		}
		// When some of them run, the file is what an installer copies from.
		if listed > 0 && running == 0 && !common.IsPluginToo(inv, base) {
			report(checks.Finding{
				At: harness.Location{Path: p}, Status: checks.Warn,
				Message: "These hooks never run, because only a plugin can keep hooks in hooks.json.", Hint: `Move them under "hooks" in settings.json.`,
			})
		}
	}
}

// reportUnnamedSkill covers an entry of skills/ that holds a skill under another name than SKILL.md.
func reportUnnamedSkill(inv *harness.Inventory, dir harness.Path, report checks.Report) {
	if suffix := path.Ext(dir.Name); suffix == ".skill" || suffix == ".zip" {
		if folder := strings.TrimSuffix(dir.Base(), suffix); !inv.Stat(dir).Dir && inv.Stat(dir.Dir().Join(folder)).Presence == harness.Missing {
			finding := notRead(dir, folder+"/SKILL.md")
			finding.Hint = "Unpack it into a folder."
			report(finding)
		}
	}
	if manifest := inv.Stat(dir.Join("SKILL.md")); manifest.Presence != harness.Missing || manifest.Spelling != "" || manifest.Link || IsShelved(dir.Join("x")) || common.IsPluginToo(inv, dir) {
		return
	}
	for _, p := range inv.List(dir) {
		name := strings.ToLower(p.Base())
		if inv.Stat(p).Dir {
			continue
		}
		if textual.Among(name, "skill.json skill.yaml skill.yml skill.toml") {
			finding := notRead(p, "SKILL.md")
			finding.Hint = "Write SKILL.md, with the name and description in its frontmatter and the instructions below."
			report(finding)
			return
		}
		isNear := slices.Contains([]string{"skills.md", "skill.md.txt", "skill.md.md", "skill.txt", "skill.markdown", "skill", ".skill.md.icloud"}, name)
		if isNear || slices.Contains([]string{strings.ToLower(dir.Base()) + ".md", "readme.md", "index.md"}, name) && inv.Frontmatter(p).Get("description") != nil {
			report(notRead(p, "SKILL.md"))
			return
		}
	}
}

var wrongSuffix = textual.Lazy(`^((?:\.claude/)?(?:agents|commands|rules|output-styles)/(?:.*/)?)(?:\.([^/]+)\.md\.icloud|([^/]+?)(?:\.md\.txt|\.mdc|\.markdown))$`)

func withRightSuffix(p harness.Path) harness.Path {
	if !slices.Contains([]string{".icloud", ".txt", ".mdc", ".markdown"}, path.Ext(p.Name)) {
		return p
	}
	return harness.Path{Root: p.Root, Name: wrongSuffix().ReplaceAllString(p.Name, "$1$2$3.md")}
}
