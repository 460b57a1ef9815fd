package gitsource

import (
	"path"
	"slices"
	"strings"

	"hsync/checks/client"
)

const (
	dotClaude = ".claude"
	maxDepth  = 3 // as in dotfiles/claude/.claude
)

var (
	harnessEntries = client.Names(client.Distinctive)
	projectEntries = []string{dotClaude, "CLAUDE.md", ".mcp.json"}
	homeEntries    = []string{
		".bashrc", ".bash_profile", ".zshrc", ".zshenv", ".zprofile", ".profile", ".gitconfig", ".vimrc", ".tmux.conf",
	}
	foreignFolders = []string{"node_modules", "vendor", "testdata", "fixtures"}
)

func count(entries map[string]entry, names []string) (n int) {
	for _, name := range names {
		if _, ok := entries[name]; ok {
			n++
		}
	}
	return n
}

func namedForClaude(dir string) bool {
	return strings.Contains(strings.ToLower(path.Base(dir)), "claude")
}

// holdsHarness asks for more than one sign, since code has hooks and commands
// folders too, and editors a settings.json.
func holdsHarness(dir string, entries map[string]entry) bool {
	signs := count(entries, harnessEntries)
	_, hasSettings := entries["settings.json"]
	_, hasMemory := entries["CLAUDE.md"]
	return signs > 1 || dir == "" && hasSettings || namedForClaude(dir) && (signs > 0 || hasMemory)
}

func holdsProject(dir string, entries map[string]entry) bool {
	_, hasDotClaude := entries[dotClaude]
	return !holdsHarness(dir, entries) &&
		(hasDotClaude || count(entries, projectEntries) > 0 && count(entries, harnessEntries) == 0)
}

// readings returns what the .claude folder in dir may be, going by its neighbours.
func readings(dir string, entries map[string]entry) []Layout {
	project := Layout{dir, true}
	user := project.as("user")
	if count(entries, homeEntries) > 0 || namedForClaude(dir) && len(entries) == 1 {
		return []Layout{user}
	}
	for name := range entries {
		upper := strings.ToUpper(name)
		if name == ".mcp.json" || name[0] != '.' && !strings.HasPrefix(upper, "README") && !strings.HasPrefix(upper, "LICENSE") {
			return []Layout{project}
		}
	}
	if dir != "" {
		return []Layout{user}
	}
	return []Layout{user, project}
}

// shapes returns every layout that the revision's files suggest.
func (t tree) shapes() ([]Layout, error) {
	top, err := t.list(t.root.id)
	if err != nil {
		return nil, err
	}
	var found []Layout
	if _, ok := top[dotClaude]; ok {
		found = readings("", top)
	}
	if holdsHarness("", top) {
		return append(found, Layout{}), nil
	}
	below, err := t.shapesBelow("", top, 1)
	if len(found) > 0 {
		// Beside a .claude at the top, only a folder named for Claude is a rival.
		below = slices.DeleteFunc(below, func(l Layout) bool {
			return l.Project || !namedForClaude(strings.TrimSuffix(l.Dir, "/"+dotClaude))
		})
	}
	found = append(found, below...)
	switch {
	case len(found) > 0:
	case count(top, harnessEntries) > 0:
		found = []Layout{{}}
	case holdsProject("", top):
		found = []Layout{{Project: true}}
	}
	return found, err
}

func (t tree) shapesBelow(parent string, children map[string]entry, depth int) (found []Layout, err error) {
	for name, child := range children {
		if !child.isDir() || name == dotClaude || slices.Contains(foreignFolders, name) {
			continue
		}
		dir := path.Join(parent, name)
		entries, err := t.list(child.id)
		var more []Layout
		switch {
		case err != nil:
		case holdsHarness(dir, entries):
			more = []Layout{{Dir: dir}}
		case entries[dotClaude].isDir():
			more = readings(dir, entries)
		case depth < maxDepth:
			more, err = t.shapesBelow(dir, entries, depth+1)
		}
		if err != nil {
			return nil, err
		}
		found = append(found, more...)
	}
	slices.SortFunc(found, func(a, b Layout) int { return strings.Compare(a.Dir, b.Dir) })
	return found, nil
}

func (t tree) evidentShapes(topIsNamed bool) ([]Layout, error) {
	found, err := t.shapes()
	found = slices.DeleteFunc(found, func(l Layout) bool {
		return !l.Project && !namedForClaude(l.Dir) && (l.Dir != "" || !topIsNamed) && !t.holdsClaudeFiles(l.Dir)
	})
	if len(found) == 0 && count(t.entriesOf(""), projectEntries) > 0 {
		found = []Layout{{Project: true}}
	}
	return found, err
}

func (t tree) holdsClaudeFiles(dir string) bool {
	entries := t.entriesOf(dir)
	if _, ok := entries["settings.json"]; ok && count(entries, harnessEntries)+count(entries, []string{"CLAUDE.md"}) > 1 {
		return true
	}
	return t.holdsDocuments(dir)
}

func (t tree) holdsDocuments(dir string) bool {
	for name := range t.entriesOf(path.Join(dir, "skills")) {
		if _, ok := t.entriesOf(path.Join(dir, "skills", name))["SKILL.md"]; ok {
			return true
		}
	}
	for _, folder := range []string{"agents", "commands"} {
		for name := range t.entriesOf(path.Join(dir, folder)) {
			if path.Ext(name) == ".md" && name != strings.ToUpper(strings.TrimSuffix(name, ".md"))+".md" { // README.md is none.
				return true
			}
		}
	}
	return false
}

func (t tree) entriesOf(dir string) map[string]entry {
	n, err := t.find(t.root, dir)
	if err != nil || !n.isDir() {
		return nil
	}
	entries, _ := t.list(n.id)
	return entries
}
