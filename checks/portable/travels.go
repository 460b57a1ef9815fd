package portable

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"hsync/checks/client"
	"hsync/checks/installed"
	"hsync/internal/realpath"
	"hsync/internal/textual"
)

// BundlesFolder holds the record of each bundle that hsync has installed.
const BundlesFolder = "hsync-bundles"

// standing is how much it takes for a path to travel. A path has the worst standing of its parts.
type standing int

const (
	listed   standing = iota // travels unless ignored
	unlisted                 // travels if included or reached
	local                    // travels if included
	litter                   // never travels, and nobody would miss it
	private                  // never travels
)

// Travels reports whether a file is part of the tree. For a folder it reports whether something
// inside could be. It judges the whole path, so it also serves for paths that a peer names.
func (r Rules) Travels(path string, dir bool) bool {
	if dir && (path == "." || path == "") {
		return true
	}
	if CheckPath(path) != nil {
		return false
	}
	s := r.standing(path, dir)
	// The policy cannot ignore itself, or hosts would disagree on it for good.
	if s >= litter || anyCovers(r.Ignore, path) && path != "hsync.toml" || r.IsInstalled(path) {
		return false
	}
	return s == listed || r.included(path, dir) || s == unlisted && r.reached(path, dir)
}

// Place is what it takes for a path to travel, or why nothing will do.
type Place int

// The places.
const (
	Listed Place = iota
	IfNamed
	IfShared
	Ignored
	Installed
	Secret
	// NeverNeeded is litter, logs, and what the client keeps private.
	NeverNeeded
)

// Place takes no account of Reached. A folder is Listed only if all that it holds may be.
func (r Rules) Place(name string, dir bool) Place {
	lower := strings.ToLower(name)
	top, _, _ := strings.Cut(lower, "/")
	switch s := r.standing(name, dir); {
	case client.Top(top).Is(client.Private):
		return NeverNeeded
	case r.IsInstalled(name), s == litter && installed.FolderOf(lower) != "":
		return Installed
	case s == private && !isEachHostsOwn(lower):
		return Secret
	case s >= litter:
		return NeverNeeded
	case anyCovers(r.Ignore, name):
		return Ignored
	case s == listed, r.included(name, false):
		return Listed
	case s == local:
		return IfShared
	}
	return IfNamed
}

// isEachHostsOwn reports the private paths that a host gets without the owner's help.
func isEachHostsOwn(name string) bool {
	has := func(part string) bool { return strings.Contains("/"+name+"/", part) }
	return slices.ContainsFunc([]string{".log/", ".log.", "/logs/", "/.git/", ".local.", "/.credentials.", "/.claude.json"}, has)
}

// IsInstalled reports whether a path is, or lies in, one of Installed.
func (r Rules) IsInstalled(path string) bool {
	return slices.ContainsFunc(r.Installed, func(folder string) bool { return realpath.InFolder(path, folder) })
}

// MayArrive reports whether another host may write this path here.
func (r Rules) MayArrive(path string) bool { return r.Travels(path, false) }

// IsUnlistedFolder reports whether only what is included or reached travels from a folder of the user's harness.
func IsUnlistedFolder(path string) bool { return Rules{}.standing(path, true) == unlisted }

// MayBeReached reports whether a path lies in a named folder, where a new file may have to travel too.
func (r Rules) MayBeReached(path string) bool {
	return slices.ContainsFunc(r.Reached, func(folder string) bool { return strings.HasSuffix(folder, "/") && strings.HasPrefix(path, folder) }) &&
		r.Place(path, false) == IfNamed
}

func (r Rules) included(path string, dir bool) bool {
	return slices.ContainsFunc(r.Include, func(glob string) bool { return covers(glob, path) || dir && leadsTo(glob, path) })
}

func (r Rules) reached(path string, dir bool) bool {
	if !dir {
		// A capture has many, and in order.
		_, found := slices.BinarySearch(r.Reached, path)
		return found || slices.Contains(r.Reached, path)
	}
	path += "/"
	return slices.ContainsFunc(r.Reached, func(file string) bool { return strings.HasPrefix(file, path) })
}

// standing ignores case, as the disks of macOS and Windows do.
func (r Rules) standing(path string, dir bool) standing {
	path = strings.ToLower(path)
	if r.Memory != "" {
		return r.memoryStanding(path, dir)
	}
	if r.Project {
		inner, inside := strings.CutPrefix(path, ".claude/")
		switch {
		case dir && path == ".claude", !dir && (path == "claude.md" || path == "agents.md" || path == ".mcp.json"):
			return listed
		case !inside:
			return max(unlisted, standingBelow("", path, dir))
		}
		path = inner
	}
	top, rest, deeper := strings.Cut(path, "/")
	s := max(topStanding(plainName(top), dir || deeper), nameStanding(top, dir || deeper))
	if top == "plugins" && !r.Project && isOwnPluginFolder(rest, dir) {
		s = unlisted
	}
	if !deeper {
		return s
	}
	// The first folder here is a skill's name or a namespace, whatever it is called.
	name, below, deeper := strings.Cut(rest, "/")
	named := top == "skills" || (top == "commands" || top == "agents" || top == "rules") && (dir || strings.HasSuffix(rest, ".md"))
	switch {
	case top == "skills" && name == "synced":
		s = local
	case named && (dir || deeper) && (name == "secrets" || name == "credentials" || name == "venv" || isOutputFolder(top, name)):
		rest = below
	}
	if top == "skills" && !dir && mayBeScanner(rest) {
		rest = rest[:strings.LastIndexByte(rest, '/')] + "/program"
	}
	return max(s, standingBelow(top, rest, dir))
}

// isOwnPluginFolder reports whether a path below plugins leads into a folder that is not the client's, as owners keep
// their own marketplaces there.
func isOwnPluginFolder(below string, dir bool) bool {
	name, _, deeper := strings.Cut(below, "/")
	return (dir || deeper) && !strings.HasPrefix(name, ".") && !client.IsPluginState(plainName(name))
}

// mayBeScanner reports a script in a skill that may as well look for secrets as hold them. Its content decides.
func mayBeScanner(path string) bool {
	return strings.HasSuffix(path, "/secrets.sh") || strings.HasSuffix(path, "/secrets.ps1")
}

// memoryStanding leaves out whatever is hidden or could pass for settings, since no gate judges memory.
func (r Rules) memoryStanding(name string, dir bool) standing {
	note, _ := path.Match(r.Memory, path.Base(name))
	if !dir && !note || strings.Contains("/"+name, "/.") || IsSettings(name) || standingBelow("", name, dir) != listed {
		return private
	}
	return listed
}

func topStanding(name string, dir bool) standing {
	switch entry := client.Top(name); {
	case entry.Is(client.Authored) && entry.Is(client.Folder) == dir, name == "hsync.toml" && !dir, name == BundlesFolder && dir:
		return listed
	case entry.Is(client.HostState):
		return local
	case entry.Is(client.Private):
		return private
	}
	return unlisted
}

// standingBelow judges the part of a path that lies under the folder top.
func standingBelow(top, rest string, dir bool) standing {
	s := listed
	for more := rest != ""; more; {
		var name string
		name, rest, more = strings.Cut(rest, "/")
		s = max(s, nameStanding(name, dir || more))
		switch {
		case dir:
		case more && isOutputFolder(top, name) && !isSource(top, rest):
			s = max(s, unlisted)
			if name == "logs" {
				s = private
			}
		case !more && runsCode(top) && strings.HasSuffix(name, ".jsonl"):
			s = max(s, local)
		}
	}
	return s
}

func runsCode(top string) bool { return top == "hooks" || top == "scripts" }

// isOutputFolder recognises where programs write. Packages have such names too, so source files there still travel.
func isOutputFolder(top, name string) bool {
	return name == "logs" || name == "cache" || runsCode(top) && (name == "log" || name == "state" || name == "tmp")
}

func isSource(top, file string) bool {
	switch path.Ext(file) {
	case ".sh", ".bash", ".zsh", ".ps1", ".psm1", ".cmd", ".bat", ".py", ".js", ".mjs", ".cjs", ".ts", ".tsx", ".rb", ".go", ".rs":
		return true
	case ".md":
		return !runsCode(top)
	}
	return false
}

// plainName is the file that Windows opens for a name with trailing dots or a stream suffix.
func plainName(name string) string {
	name, _, _ = strings.Cut(name, "::")
	return strings.TrimRight(name, ". ")
}

// nameStanding judges a name wherever it lies.
func nameStanding(name string, dir bool) standing {
	switch name = plainName(name); name {
	case ".git", ".ssh", ".aws", ".gnupg", ".secrets", ".env":
		return private
	case "node_modules", "__pycache__", ".venv", ".cache", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".tox",
		".hg", ".svn", ".idea", ".stfolder", ".stversions", ".dropbox.cache", "__macosx", ".ds_store", "thumbs.db", "desktop.ini":
		return litter
	}
	switch {
	case dir && (name == "secrets" || name == "credentials"), !dir && isPrivateFile(name):
		return private
	case dir && installed.IsFolderName(name), !dir && isTemporary(name):
		return litter
	}
	return listed
}

func isPrivateFile(name string) bool {
	switch name {
	case "credentials", "credentials.json", "token.json", "secrets.json", "secrets.yaml", "secrets.yml", "secrets.toml",
		"secrets.sh", "secrets.ps1", ".secrets",
		".envrc", ".netrc", "_netrc", ".pgpass", ".pypirc", ".git-credentials", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519",
		"settings.local.json", "claude.local.md":
		return true
	}
	switch path.Ext(name) {
	case ".example", ".sample", ".template", ".tmpl", ".dist":
		return false
	case ".env":
		return name != "example.env" && name != "sample.env"
	case ".pem", ".key", ".p12", ".pfx", ".ppk", ".jks", ".keystore", ".log":
		return true
	}
	return textual.StartsWith(name, ".env.", ".claude.json", ".credentials.") ||
		strings.Contains(name, ".log.") && strings.HasSuffix(strings.TrimRight(strings.TrimSuffix(name, ".gz"), "0123456789-"), ".log.")
}

func isTemporary(name string) bool {
	switch path.Ext(name) {
	case ".pyc", ".pyo", ".pid", ".tmp", ".swp", ".swo", ".swx", ".bak", ".orig", ".rej", ".crswap", ".icloud", ".partial":
		return true
	}
	return textual.StartsWith(name, "._", ".#", "~$", ".~", ".syncthing.", "~syncthing~", ".goutputstream-", ".nfs0") ||
		strings.HasSuffix(name, "~") || strings.HasSuffix(name, "#") || strings.HasSuffix(name, "___") ||
		strings.Contains(name, ".tmp") && strings.HasSuffix(strings.TrimRight(name, "0123456789."), ".tmp") ||
		isIdleConflictCopy(name)
}

// isIdleConflictCopy leaves out Markdown, which the client loads whatever it is called, so a gate must see it.
func isIdleConflictCopy(name string) bool {
	return path.Ext(name) != ".md" && (strings.Contains(name, ".sync-conflict-") || strings.Contains(name, "conflicted copy"))
}

// LeftBehind lists what does not travel: each entry at the top of the harness, and anything deeper
// that someone might miss. Folders end in a slash. What cannot be read is left for the doctor to report.
func LeftBehind(fsys fs.FS, r Rules) []string {
	root := "."
	if r.Project {
		root = ".claude"
	}
	var left []string
	var visit func(dir string)
	visit = func(dir string) {
		entries, _ := fs.ReadDir(fsys, dir)
		for _, entry := range entries {
			name, isDir := path.Join(dir, entry.Name()), entry.IsDir()
			if entry.Type()&fs.ModeSymlink != 0 {
				info, err := fs.Stat(fsys, name)
				isDir = err == nil && info.IsDir()
			}
			switch {
			case r.Travels(name, isDir):
				if entry.IsDir() { // not through links, which may loop
					visit(name)
				}
			case dir != root && r.standing(name, isDir) == litter && !installed.IsFolderName(entry.Name()):
			case isDir:
				left = append(left, name+"/")
			default:
				left = append(left, name)
			}
		}
	}
	visit(root)
	return left
}

// LinkReason is why a path is withheld that leads to something private. It does not say where, as peers read it.
const LinkReason = "link: it leads to a private file or folder"

// HidesTarget reports whether a link at path would carry target, another path under the root, which must not travel
// as it is. Settings must not, since they are masked only under their own name.
func (r Rules) HidesTarget(path, target string, dir bool) bool {
	if IsSettings(path) {
		return IsPrivateTarget(path, target, dir)
	}
	return r.standing(target, dir) == private || IsSettings(target) || anyCovers(r.Ignore, target) || anyCovers(r.Withheld, target)
}

// IsPrivateTarget reports whether a link at path leads, anywhere on the disk, to a name that never travels. The names
// that both end in are left to Travels, which knows that a skill may be called secrets.
func IsPrivateTarget(path, target string, dir bool) bool {
	own, names := strings.Split(strings.ToLower(path), "/"), strings.Split(strings.ToLower(target), "/")
	for len(own) > 0 && len(names) > 0 && own[len(own)-1] == names[len(names)-1] {
		own, names, dir = own[:len(own)-1], names[:len(names)-1], true
	}
	for i, name := range names {
		isFolder := dir || i < len(names)-1
		// Settings are masked wherever they are kept, and a folder of skills may have any name.
		excused := IsSettings(path) && (isFolder || name == "settings.local.json") || i > 0 && names[i-1] == "skills" && isFolder && !strings.HasPrefix(name, ".")
		if name != "" && !excused && nameStanding(name, isFolder) == private {
			return true
		}
	}
	return false
}
