package files

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"hsync/checks"
	"hsync/checks/harness"
	"hsync/internal/textual"
)

var (
	// conflictMark is what Syncthing, Dropbox, Nextcloud, Seafile and Unison put in the name of the losing copy.
	conflictMark = textual.Lazy(`(?i)\.sync-conflict-\d{8}-\d{6}(?:-\w+)?| ?\([^()]*(?:conflicted copy|case conflict|SFConflict|conflict on)[^()]*\)|_conflict-\d{8}-\d+`)
	// copyMark is what iCloud, Google Drive, OneDrive and file managers add. It counts only beside the original.
	copyMark = textual.Lazy(`(?: \d{1,2}| ?\(\d{1,2}\)| (?:- )?[Cc]opy(?: \(?\d+\)?)?|-(?:DESKTOP|LAPTOP|WIN)-[A-Z0-9]+(?:-\d+)?|` +
		`-[\pL’' -]*(?:MacBook|iMac|Mac[ -](?:mini|Studio|Pro))[\w ()-]*|-[A-Z][A-Z0-9]*-?PC(?:-\d+)?)$`)
	// shelfMark is a name that says "put away" by itself.
	shelfMark = textual.Lazy(`(?i)^[._]+(?:archived?|old|backups?|bak|deprecated|disabled|retired|trash|unused|stversions)(?:$|[-_.])|\.(?:bak|backup|old|orig|disabled|off)(?:[-_.]?\d[\d_-]*)?$`)
)

// shelfEndings say "put away" after a hyphen or an underscore, and only beside the original.
var shelfEndings = []string{"old", "bak", "backup", "copy", "archived", "deprecated", "disabled"}

func cutShelfEnding(stem string) (original string, found bool) {
	at := max(strings.LastIndexByte(stem, '-'), strings.LastIndexByte(stem, '_'))
	return stem[:max(at, 0)], at >= 0 && slices.ContainsFunc(shelfEndings, func(ending string) bool { return strings.EqualFold(stem[at+1:], ending) })
}

// shelfFolders are taken for a shelf when they hold components, though a skill may well be called so.
var shelfFolders = []string{"archive", "archived", "archives", "deprecated", "disabled", "old", "retired", "unused"}

// markedPart finds the first file or folder along a path for which a test holds.
func markedPart(p harness.Path, test func(part harness.Path, stem, suffix string) bool) (harness.Path, bool) {
	end := -1
	for name := range strings.SplitSeq(p.Name, "/") {
		end += 1 + len(name)
		part := harness.Path{Root: p.Root, Name: p.Name[:end]}
		suffix := ""
		if part == p {
			suffix = path.Ext(name)
		}
		if test(part, strings.TrimSuffix(name, suffix), suffix) {
			return part, true
		}
	}
	return p, false
}

// conflictCopy finds the file or folder along a path that a sync tool made.
func conflictCopy(inv *harness.Inventory, p harness.Path) (harness.Path, bool) {
	if !mayBeMarked(p.Name) {
		return p, false
	}
	return markedPart(p, func(part harness.Path, stem, suffix string) bool {
		return mayBeMarked(part.Base()) && (conflictMark().MatchString(stem+suffix) || hasOriginal(inv, part, copyMark().ReplaceAllString(stem, "")+suffix))
	})
}

// mayBeMarked spares most paths the slow patterns. Each mark has a space, a bracket, a capital after a hyphen, or the
// word conflict after an underscore or a hyphen.
func mayBeMarked(name string) bool {
	hyphen := false
	for i := range len(name) {
		switch c := name[i]; {
		case 'a' <= c && c <= 'z':
		case c == ' ', c == '(', hyphen && 'A' <= c && c <= 'Z':
			return true
		case c == '/':
			hyphen = false
		case c == '-', c == '_':
			const word = "conflict"
			if rest := name[i+1:]; len(rest) >= len(word) && strings.EqualFold(rest[:len(word)], word) {
				return true
			}
			hyphen = hyphen || c == '-'
		}
	}
	return false
}

func hasOriginal(inv *harness.Inventory, copied harness.Path, name string) bool {
	return name != copied.Base() && name != "" && inv.Stat(copied.Dir().Join(name)).Presence == harness.Present
}

var fileConflictCopy = &checks.Check{
	ID:       "file.conflict-copy",
	Severity: checks.Medium,
	Title:    "A sync tool left a second copy",
	Cause: "Syncthing, Dropbox, iCloud and OneDrive keep the losing side of a conflict beside the winner. The client loads " +
		"such a copy of a skill, command, agent or rule as one more. Any other copy holds an edit that is not in force.",
	Hint: "Merge what you need from the copy into the original, then delete it.",
	Part: func(subject *checks.Subject, part *harness.Part, report checks.Report) {
		inv := subject.Harness
		for file := range part.Files() {
			p := file.Path
			copied, found := conflictCopy(inv, p)
			if !found {
				continue
			}
			switch owner := inv.Owner(p); {
			case owner != nil && owner.Location.Path == p && isLive(owner):
				finding := checks.Finding{At: harness.Location{Path: p}, Message: fmt.Sprintf("This copy is live: the client loads it as the %s %s.", owner.Kind, owner.Name)}
				if owner.Kind == harness.AgentKind {
					finding.Severity, finding.Message = checks.High, fmt.Sprintf("This copy is live, and the client may load it in place of the agent %s.", owner.Name)
					finding.Edits = setAside(inv, p)
				}
				report(finding)
			case copied == p && (conflictMark().MatchString(p.Base()) || textual.StartsWith(p.Base(), "settings", "CLAUDE", "SKILL")):
				report(checks.Finding{At: harness.Location{Path: p}, Severity: checks.Low, Status: checks.Warn, Message: "This copy holds an edit that lost a conflict and is not in force."})
			}
		}
	},
}

// setAside renames a copy so that it no longer loads, if it has every byte of its original.
func setAside(inv *harness.Inventory, p harness.Path) []checks.Edit {
	stem := conflictMark().ReplaceAllString(strings.TrimSuffix(p.Base(), ".md"), "")
	original, aside := p.Dir().Join(copyMark().ReplaceAllString(stem, "")+".md"), p.Dir().Join(p.Base()+".duplicate")
	own, ownErr := inv.ReadFile(p)
	kept, keptErr := inv.ReadFile(original)
	if ownErr != nil || keptErr != nil || original == p || !bytes.Equal(own, kept) || inv.Stat(original).Link || inv.Stat(aside).Presence != harness.Missing {
		return nil
	}
	return []checks.Edit{{Path: p, RenameTo: aside.Name}}
}

// isLive also holds for an agent that lost to its twin, since which one wins is chance.
func isLive(c *harness.Component) bool {
	kinds := []harness.Kind{harness.SkillKind, harness.CommandKind, harness.AgentKind, harness.RuleKind, harness.OutputStyleKind, harness.WorkflowKind}
	return slices.Contains(kinds, c.Kind) && (c.Loads || c.Kind == harness.AgentKind && c.Reason == string(harness.Shadowed))
}

// isPutAway reports whether the name of a component's file, or of a folder above it, says that it is no longer in use.
func isPutAway(inv *harness.Inventory, c *harness.Component) bool {
	p, dir := c.Location.Path, c.Location.Path.Dir()
	_, marked := markedPart(p, func(part harness.Path, stem, suffix string) bool {
		isSkill := c.Kind == harness.SkillKind && part == dir
		original, ends := cutShelfEnding(stem)
		return (strings.Contains(stem, ".") || strings.HasPrefix(stem, "_")) && shelfMark().MatchString(stem) || isSkill && strings.HasPrefix(stem, ".") ||
			!isSkill && part != p && slices.Contains(shelfFolders, strings.ToLower(stem)) ||
			c.Kind != harness.CommandKind && !isSkill && part != p && strings.HasPrefix(strings.ToLower(stem), "backup") ||
			ends && isOlderTwin(inv, c, part, original+suffix)
	})
	return marked
}

// isOlderTwin tells notes-backup, a copy of notes, from db-backup, which has a job of its own beside db.
func isOlderTwin(inv *harness.Inventory, c *harness.Component, part harness.Path, original string) bool {
	if !hasOriginal(inv, part, original) {
		return false
	}
	if !strings.Contains(part.Base(), "backup") && !strings.Contains(part.Base(), "copy") {
		return true
	}
	twin := inv.Owner(part.Dir().Join(original))
	return twin != nil && (twin.Name == c.Name || twin.Description == c.Description)
}

var fileLeftover = &checks.Check{
	ID:       "file.leftover",
	Severity: checks.Medium,
	Title:    "Something that was put away still loads",
	Cause: "The client gives names such as _archive, .bak and README no meaning. It loads every skill folder, and every .md " +
		"file at any depth under commands/, agents/ and rules/.",
	Hint: "Move it out of the folder that the client reads.",
	Part: func(subject *checks.Subject, part *harness.Part, report checks.Report) {
		inv := subject.Harness
		for _, c := range part.Components {
			p := c.Location.Path
			if !isLive(c) || p.Root == harness.MachineRoot || p.InInstalledPlugin() {
				continue
			}
			if _, copied := conflictCopy(inv, p); copied {
				continue
			}
			finding := checks.Finding{At: c.Location, Component: c, Status: checks.Warn}
			if isPutAway(inv, c) {
				finding.Message = fmt.Sprintf("The client still loads this as the %s %s.", c.Kind, c.Name)
				report(finding)
			} else if isStrayNote(inv, c) {
				finding.Severity, finding.Message = checks.Low, fmt.Sprintf("The client loads this as the %s %s.", c.Kind, c.Name)
				report(finding)
			}
		}
	},
}

// isStrayNote holds for a README, and for the ._ file that macOS leaves on a foreign disk.
func isStrayNote(inv *harness.Inventory, c *harness.Component) bool {
	name := c.Location.Path.Base()
	if c.Kind != harness.CommandKind && c.Kind != harness.RuleKind || name != "README.md" && !strings.HasPrefix(name, "._") {
		return false
	}
	return !slices.ContainsFunc(inv.Documents, func(d *harness.Document) bool { return d.Component == c && d.Front != nil })
}

// IsLeftover reports whether one of the checks above explains a component, so that others need not.
func IsLeftover(inv *harness.Inventory, c *harness.Component) bool {
	_, copied := conflictCopy(inv, c.Location.Path)
	return copied || isPutAway(inv, c)
}

// IsShelved reports whether a folder's name says that what is in it was put away on purpose.
func IsShelved(p harness.Path) bool {
	_, below, _ := strings.Cut(strings.ToLower(p.Dir().Name), "skills/")
	marks := []string{"/_", "/.", "archive", "disabled", "deprecated", "backup", "template", "/old/"}
	return slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains("/"+below+"/", mark) })
}

// ResourceTest returns a test for files that lie among components without being meant as one: notes for people, and
// files that a component reads by path. The harness is searched only if it is needed.
func ResourceTest(inv *harness.Inventory) func(harness.Path) bool {
	all := sync.OnceValue(func() []reader { return readers.In(inv) })
	return func(p harness.Path) bool {
		return isForPeople(p) && !isNamedComponent(inv, p) || slices.ContainsFunc(all(), func(r reader) bool { return r.names(p) && r.isInUse(inv) })
	}
}

func isForPeople(p harness.Path) bool {
	return textual.StartsWith(strings.ToUpper(p.Base()), "README", "LICENSE", "CHANGELOG.", "CONTRIBUTING.", "CLAUDE.", "AGENTS.", "INDEX.")
}

// isNamedComponent reports a skill or an agent that is merely about changelogs, licences or the like.
func isNamedComponent(inv *harness.Inventory, p harness.Path) bool {
	data, _ := inv.ReadFile(p) // One that cannot be read is reported by itself.
	front := strings.TrimSuffix(string(data), harness.Body(data))
	return strings.Contains(front, "\nname: "+strings.TrimSuffix(p.Base(), ".md")) && strings.Contains(front, "\ndescription:")
}

// reader is a file with the paths to Markdown files that it writes, by file name.
type reader struct {
	path     harness.Path
	mentions map[string][]string
}

// names reports whether a mention leads to p from where it stands, or ends with p's folder and name.
func (r reader) names(p harness.Path) bool {
	return r.path != p && slices.ContainsFunc(r.mentions[p.Base()], func(text string) bool {
		return r.path.Dir().Join(text) == p || strings.HasSuffix("/"+text, "/"+p.Dir().Base()+"/"+p.Base())
	})
}

// isInUse reports whether the file is part of a component that loads. One whose name is in the wrong case counts, so
// that what it reads is a resource on every system.
func (r reader) isInUse(inv *harness.Inventory) bool {
	owner := inv.Owner(r.path)
	return owner != nil && (owner.Loads || owner.Reason == string(harness.WrongCase)) && (owner.Kind == harness.InstructionsKind || !isForPeople(r.path))
}

var readers = &harness.Gathered[reader]{From: func(inv *harness.Inventory, part *harness.Part) (found []reader) {
	for file := range part.Files() {
		// A skill's other files may be large, and only its text can name anything.
		if !slices.Contains([]string{".md", ".sh", ".py", ".js", ".ps1"}, path.Ext(file.Name)) {
			if owner := inv.Owner(file.Path); owner == nil || owner.Location.Path != file.Path {
				continue
			}
		}
		if mentions := markdownPaths.Of(inv, file.Path); len(mentions) > 0 {
			found = append(found, reader{file.Path, mentions})
		}
	}
	return found
}}

var markdownPaths = &harness.Derived[map[string][]string]{From: func(data []byte) map[string][]string {
	var paths map[string][]string
	for {
		before, after, ok := bytes.Cut(data, []byte(".md"))
		if !ok {
			return paths
		}
		if paths == nil {
			paths = map[string][]string{}
		}
		start := bytes.LastIndexAny(before, " \t\n\"'`()[]<>@=*") + 1
		text := strings.ReplaceAll(string(before[start:]), `\`, "/") + ".md"
		paths[path.Base(text)], data = append(paths[path.Base(text)], text), after
	}
}}

// IsFlattenedLink reports whether a document holds only the path of another, which link.flattened reports.
func IsFlattenedLink(doc *harness.Document) bool {
	return doc.Front == nil && linkText().MatchString(strings.TrimRight(doc.Body(), "\r\n"))
}

var linkText = textual.Lazy(`^(?:\.{0,2}|~|[\w.-]+)/[\w./-]+\.md$`)
