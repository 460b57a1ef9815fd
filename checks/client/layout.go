package client

import (
	"path"
	"strings"
)

// Entry is a file or a folder at the top of ~/.claude, or of a project's .claude.
type Entry struct {
	Name string
	// Kind is the kind of component that the client loads from a folder.
	Kind   string
	Traits Trait
}

// Trait is a set of ways in which entries differ. The first three say whose an entry is, and each has one of them.
type Trait uint

const (
	// Authored is what the owner writes. It is checked, and it travels.
	Authored Trait = 1 << iota
	// HostState is kept by the client for one host, and travels only if the policy includes it.
	HostState
	// Private is kept by the client too, and never travels.
	Private

	// Folder tells the authored folders from the authored files.
	Folder
	// LoadedByName marks what the client asks for by its exact name. Hooks and scripts can lie anywhere.
	LoadedByName
	// ReadAtStart marks what a running session does not read again.
	ReadAtStart
	// Typical marks what shows that a folder which the owner names is a harness.
	Typical
	// Distinctive marks what helps to find a harness in a repository, where any project may have instructions and rules.
	Distinctive
	// Retired marks the folders that the client no longer writes.
	Retired
)

// layout is the same for every version of the client. Whose an entry is decides what a tree holds, so hosts must agree on it.
var layout = []Entry{
	{"settings.json", "", Authored | LoadedByName | ReadAtStart | Typical | Distinctive},
	{"CLAUDE.md", "", Authored | ReadAtStart | Typical},
	{"AGENTS.md", "", Authored | ReadAtStart},
	{"loop.md", "", Authored},
	{"keybindings.json", "", Authored},
	{"agents", "agent", Authored | Folder | LoadedByName | ReadAtStart | Typical | Distinctive},
	{"commands", "command", Authored | Folder | LoadedByName | Typical | Distinctive},
	{"hooks", "", Authored | Folder | Typical | Distinctive},
	{"output-styles", "output-style", Authored | Folder | LoadedByName | ReadAtStart},
	{"rules", "rule", Authored | Folder | LoadedByName | ReadAtStart | Typical},
	{"scripts", "", Authored | Folder},
	{"skills", "skill", Authored | Folder | LoadedByName | Typical | Distinctive},
	{"themes", "", Authored | Folder},
	{"workflows", "workflow", Authored | Folder | LoadedByName | ReadAtStart},

	{"plans", "", HostState},
	{"todos", "", HostState | Retired},
	{"statsig", "", HostState | Retired},
	{"agent-memory", "", HostState},
	{"agent-memory-local", "", HostState},
	{"cache", "", HostState},
	{"local", "", HostState},
	{"plugins", "", HostState},
	{"rm-guard", "", HostState},
	{"tasks", "", HostState},
	{"teams", "", HostState},
	{"usage-data", "", HostState},
	{"chrome", "", HostState},
	{"daemon", "", HostState},
	{"jobs", "", HostState},
	{"scheduled-tasks", "", HostState},
	{"agent-registry.json", "", HostState},
	{"daemon.json", "", HostState},
	{"mcp-needs-auth-cache.json", "", HostState},
	{"scheduled_tasks.json", "", HostState},
	{".last-cleanup", "", HostState},
	{"policy-limits.json", "", HostState},
	{"remote-settings.json", "", HostState},
	{"stats-cache.json", "", HostState},

	{"backups", "", Private},
	{"projects", "", Private},
	{"logs", "", Private | Retired},
	{"channels", "", Private},
	{"debug", "", Private},
	{"feedback-bundles", "", Private},
	{"file-history", "", Private},
	{"ide", "", Private},
	{"image-cache", "", Private},
	{"paste-cache", "", Private},
	{"session-env", "", Private},
	{"sessions", "", Private},
	{"shell-snapshots", "", Private},
	{"telemetry", "", Private},
	{"uploads", "", Private},
	{"worktrees", "", Private},
	{"history.jsonl", "", Private},
}

var byName = func() map[string]Entry {
	entries := map[string]Entry{}
	for _, entry := range layout {
		entries[entry.Name], entries[strings.ToLower(entry.Name)] = entry, entry
	}
	return entries
}()

// Top finds an entry by its name, as the client spells it or in lower case. One that is not known has no traits.
func Top(name string) Entry { return byName[name] }

// Is reports whether the entry has all the traits.
func (e Entry) Is(traits Trait) bool { return e.Traits&traits == traits }

// Names lists the entries that have all the traits.
func Names(traits Trait) (names []string) {
	for _, entry := range layout {
		if entry.Is(traits) {
			names = append(names, entry.Name)
		}
	}
	return names
}

// IsPluginState reports a folder that the client keeps in plugins.
func IsPluginState(name string) bool {
	switch name {
	case "cache", "marketplaces", "data", "store", "repos", "synced", "npm-cache":
		return true
	}
	return false
}

// ComponentAt gives the KIND/NAME that a file belongs to by its place alone, or "".
func ComponentAt(file string) string {
	folder, rest, _ := strings.Cut(file, "/")
	kind, name := Top(folder).Kind, strings.TrimSuffix(rest, path.Ext(rest))
	switch kind {
	case "":
		return ""
	case "skill":
		name, _, _ = strings.Cut(rest, "/")
	case "command":
		name = strings.ReplaceAll(name, "/", ":")
	}
	return kind + "/" + name
}
