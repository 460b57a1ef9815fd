// Package memories holds the checks on what the client remembers and on what it loads with every call.
// No result holds any of a memory's text, and no transcript is opened or listed.
package memories

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"
	"unicode"

	"hsync/checks"
	"hsync/checks/harness"
	"hsync/checks/script"
)

// All lists the checks.
var All = []*checks.Check{cutOff, notRead, split, systems, overlap, contextCost, listingOverBudget}

func isAgents(m *harness.Memory) bool { return strings.HasPrefix(m.Name, "agent:") }

// projectsDir holds a folder for each place where the client has run.
var projectsDir = harness.Path{Root: harness.UserRoot, Name: "projects"}

// The client loads this much of a memory's index.
const (
	indexName  = "MEMORY.md"
	indexLines = 200
	indexBytes = 25_000
)

var cutOff = &checks.Check{
	ID:       "memory.cut-off",
	Severity: checks.Medium,
	Title:    "The end of MEMORY.md is never loaded",
	Cause:    "The client loads only the first 200 lines of MEMORY.md, and at most 25 KB. The newest notes are usually the ones at the end.",
	Hint:     "Move the detail into topic files beside it, and keep one short line for each in MEMORY.md.",
	Run: func(subject *checks.Subject, report checks.Report) {
		for _, m := range subject.Harness.Memories {
			if _, limit := cutIndex(readIndex(subject.Harness, m)); limit != "" && m.Loads {
				report(checks.Finding{
					At: harness.Location{Path: m.Dir.Join(indexName)}, Component: m.Component,
					Message: fmt.Sprintf("%s is longer than %s, and the client drops the rest.", indexName, limit),
				})
			}
		}
	},
}

// readIndex gives nothing for an index that is absent or cannot be read.
func readIndex(inv *harness.Inventory, m *harness.Memory) string {
	data, _ := inv.ReadNote(m, m.Dir.Join(indexName))
	return string(data)
}

// cutIndex gives the part that loads, and the limit that ended it early, if one did.
func cutIndex(text string) (loaded, limit string) {
	loaded = strings.TrimSpace(text)
	if lines := strings.SplitN(loaded, "\n", indexLines+1); len(lines) > indexLines {
		loaded, limit = strings.Join(lines[:indexLines], "\n"), fmt.Sprintf("%d lines", indexLines)
	}
	if len(loaded) > indexBytes {
		loaded, limit = loaded[:indexBytes], fmt.Sprintf("%d KB", indexBytes/1000)
	}
	return loaded, limit
}

var notRead = &checks.Check{
	ID:       "memory.not-read",
	Severity: checks.Medium,
	Title:    "MEMORY.md is not where the client looks",
	Cause: "The client asks for memory/MEMORY.md in the project's folder under projects. It does not find an index one folder " +
		"higher, nor one named in another case on a disk that tells the two apart.",
	Hint:      "Move or rename the file to memory/MEMORY.md.",
	PerSystem: true,
	Run: func(subject *checks.Subject, report checks.Report) {
		inv := subject.Harness
		for _, m := range inv.Memories {
			index := m.Dir.Join(indexName)
			at := slices.IndexFunc(m.Files, func(p harness.Path) bool { return strings.EqualFold(p.Base(), indexName) })
			if at >= 0 && m.Loads && !subject.Facts.Disk.FoldsCase && !slices.Contains(m.Files, index) {
				report(checks.Finding{
					At: harness.Location{Path: m.Files[at]}, Component: m.Component,
					Message: fmt.Sprintf("The client looks for %s, so it does not load %s.", indexName, m.Files[at].Base()),
					Edits:   []checks.Edit{{Path: m.Files[at], RenameTo: index.Name}},
				})
			}
		}
		for _, project := range inv.List(projectsDir) {
			stray := project.Join(indexName)
			if inv.Exists(stray) && !inv.Exists(project.Join("memory", indexName)) && inv.Owner(stray) == nil {
				report(checks.Finding{
					At:      harness.Location{Path: stray},
					Message: "This " + indexName + " lies outside the project's memory folder, so the client never loads it.",
				})
			}
		}
	},
}

var systems = &checks.Check{
	ID:       "memory.system",
	Severity: checks.Info,
	Title:    "A memory system is active",
	Cause: "Besides the client's auto memory and transcripts, MCP servers, plugins and hooks can keep memories of their own. " +
		"Those are recognised by their names and by the files that hooks write. Days are in UTC.",
	Hint: "One that has not been written for long may have stopped working.",
	Run: func(subject *checks.Subject, report checks.Report) {
		for _, s := range systemsOf(subject) {
			when := "hsync cannot see when it was last written"
			if !s.written.IsZero() {
				when = "it was last written on " + s.written.UTC().Format(time.DateOnly)
			}
			report(checks.Finding{
				At: harness.Location{Path: s.at}, Key: s.name, Component: s.owner, Status: checks.Pass,
				Message: fmt.Sprintf("In use: %s. It keeps %s, and %s.", s.name, s.keeps, when),
			})
		}
	},
}

var overlap = &checks.Check{
	ID:       "memory.overlap",
	Severity: checks.Info,
	Title:    "Memory systems overlap",
	Cause:    "Systems that keep the same kind of thing do not read each other. What one is told, the others do not know, and they can disagree.",
	Hint:     "Say in CLAUDE.md which one keeps what, or switch off those you do not need.",
	Run: func(subject *checks.Subject, report checks.Report) {
		keepers := map[string][]string{}
		for _, s := range systemsOf(subject) {
			keepers[s.keeps] = append(keepers[s.keeps], s.name)
		}
		for keeps, names := range keepers {
			if len(names) > 1 {
				report(checks.Finding{Key: keeps, Status: checks.Pass, Message: fmt.Sprintf("These all keep %s: %s.", keeps, strings.Join(names, ", "))})
			}
		}
	},
}

// What a system keeps.
const (
	notes       = "notes between sessions"
	agentsNotes = "each agent's own notes"
	sessions    = "past sessions"
)

type system struct {
	name, keeps string
	at          harness.Path
	owner       *harness.Component
	written     time.Time
}

// systemList holds each system once, with its latest time.
type systemList []system

func (l *systemList) add(s system) {
	if at := slices.IndexFunc(*l, func(known system) bool { return known.name == s.name }); at < 0 {
		*l = append(*l, s)
	} else if s.written.After((*l)[at].written) {
		(*l)[at].written = s.written
	}
}

func systemsOf(subject *checks.Subject) systemList {
	var found systemList
	found.addClients(subject.Harness)
	found.addInstalled(subject.Harness)
	for _, trace := range subject.Traces {
		if trace.Command.Hook != nil && !found.addStores(subject.Harness, trace) {
			found.addByName(trace)
		}
	}
	return found
}

func (l *systemList) addClients(inv *harness.Inventory) {
	for _, m := range inv.Memories {
		switch {
		case isAgents(m):
			l.add(system{name: "agent memory", keeps: agentsNotes, written: latest(inv, m.Files)})
		case m.Loads:
			l.add(system{name: "auto memory", keeps: notes, written: latest(inv, m.Files)})
		}
	}
	// A project's folder changes when a session starts there, which spares a look at the transcripts.
	if projects := inv.List(projectsDir); len(projects) > 0 {
		l.add(system{name: "the client's transcripts", keeps: sessions, written: latest(inv, projects)})
	}
}

var (
	productWords = strings.Fields("memory memories mem mem0 openmemory supermemory agentmemory remember recall engram graphiti cognee letta zep")
	noteWords    = strings.Fields("memory memories learnings lessons knowledge journal diary chronicle handoff handoffs decisions")
	sessionWords = strings.Fields("transcript transcripts conversations sessions archive archives")
)

func (l *systemList) addInstalled(inv *harness.Inventory) {
	for _, server := range inv.Servers {
		named := hasWord(server.Name+" "+path.Base(server.Program), productWords) || slices.ContainsFunc(server.Args, func(arg string) bool {
			return (strings.Contains(arg, "mcp") || strings.HasPrefix(arg, "@")) && hasWord(path.Base(arg), productWords)
		})
		if !server.Loads || !named {
			continue
		}
		s := system{name: "the MCP server " + server.Name, keeps: notes, owner: server.Component}
		if server.Command != nil && server.Command.Env["MEMORY_FILE_PATH"] != "" {
			s.written = inv.Written(inv.LocateRecorded(server.Command.Env["MEMORY_FILE_PATH"]))
		}
		l.add(s)
	}
	for _, plugin := range inv.Plugins {
		if plugin.Loads && hasWord(plugin.Prefix, productWords) && !slices.ContainsFunc(*l, func(s system) bool { return strings.Contains(s.name, plugin.Prefix+":") }) {
			l.add(system{name: "the plugin " + plugin.Prefix, keeps: notes, owner: plugin.Component})
		}
	}
}

// addStores names each store by its path as far as the part that shows what it is, so one folder is one store.
func (l *systemList) addStores(inv *harness.Inventory, trace *script.Trace) (added bool) {
	for _, use := range trace.Uses {
		target := cmp.Or(use.File.Path, use.File.Folder)
		shown := inv.Show(target)
		if use.Access != script.Write || target.Root == "" || target.Root == harness.MachineRoot && !strings.HasPrefix(shown, "~/") ||
			target.Within(projectsDir) || slices.Contains([]string{".log", ".lock", ".pid", ".tmp"}, path.Ext(shown)) {
			continue
		}
		store, keeps := "", ""
		for part := range strings.SplitSeq(shown, "/") {
			store = path.Join(store, part)
			if keeps = keptIn(part); keeps != "" {
				l.add(system{
					name: store + " (written by a hook)", keeps: keeps, owner: trace.Command.Owner,
					at: use.Site.Location().Path, written: inv.Written(target),
				})
				added = true
				break
			}
		}
	}
	return added
}

// addByName covers a hook whose store cannot be seen, because a database or another program holds it.
func (l *systemList) addByName(trace *script.Trace) {
	for _, s := range trace.Scripts {
		if p := s.File.Path; s.IsFile() && s.File.Presence == harness.Present && trace.Command.Owner.Scope != harness.PluginScope && hasWord(p.Base(), noteWords) {
			l.add(system{name: "the hook script " + p.Base(), keeps: notes, owner: trace.Command.Owner, at: p})
			return
		}
	}
}

func keptIn(name string) string {
	switch {
	case hasWord(name, noteWords):
		return notes
	case hasWord(name, sessionWords):
		return sessions
	}
	return ""
}

func hasWord(text string, words []string) bool {
	parts := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return slices.ContainsFunc(parts, func(part string) bool { return slices.Contains(words, part) })
}

func latest(inv *harness.Inventory, paths []harness.Path) time.Time {
	var last time.Time
	for _, p := range paths {
		if written := inv.Written(p); written.After(last) {
			last = written
		}
	}
	return last
}
