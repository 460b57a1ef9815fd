// Package portable decides which files of a harness travel between hosts, and in what form.
//
// Settings travel as canonical JSON with the home folder as HomeToken, opaque values as SecretMarker
// and one host's keys left out, so equal harnesses give equal bytes everywhere. Other files travel as
// they are, unless they hold a secret. Nothing here reads the real disk or environment.
package portable

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"hsync/checks/facts"
	"hsync/internal/opaque"
	"hsync/internal/secret"
)

// What stands in portable settings for this host's home folder and for a value that is not known to be plain.
const (
	HomeToken    = "{{hsync:home}}"
	SecretMarker = opaque.Marker
)

// version goes up whenever this package or package opaque would convert some file differently.
const version = 5

// Rules is what one host knows about its harness. Paths are relative to the root, with / separators.
type Rules struct {
	// Home is spelt as OS spells it.
	Home string
	OS   facts.OS
	// Project says the root is a workspace, whose harness is .claude, CLAUDE.md, AGENTS.md and .mcp.json.
	Project bool
	// Memory says the root is a folder of memory, and is the pattern for the names of the files that travel.
	Memory string
	// Include, Ignore and NotSecret are globs. One that matches a folder covers all it holds, and in
	// Ignore and NotSecret one like *.bak applies at any depth. NotSecret has no effect on settings.
	Include, Ignore, NotSecret []string
	// Withheld are globs like Ignore, for files that stay in the tree as unknown.
	Withheld []string
	// HostKeys are dotted settings keys, such as env.PATH, that each host keeps for itself.
	HostKeys []string
	// Part is what this host has of the settings that are not the same for all.
	Part Part
	// Shared are the opaque values that the owner lets travel.
	Shared []Share
	// Reached lists files that components run, import or name.
	Reached []string
	// Installed lists the dependencies and environments that are known by what they hold, and not by their name.
	Installed []string
}

// Key changes whenever the output of Convert could, so it can guard a cache.
func (r Rules) Key() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%d %d %q %q %t %q %q %q %q%s",
		version, secret.Version, r.Home, r.OS, r.Project, r.NotSecret, r.Withheld, r.ownKeys(), r.Shared, r.Part.Key))
	return fmt.Sprintf("%x", sum[:16])
}

// SettingsFile holds the settings of a user harness.
const SettingsFile = "settings.json"

// IsSettings reports whether the file at path travels as parsed values.
func IsSettings(path string) bool {
	switch strings.ToLower(path) {
	case "settings.json", ".claude/settings.json", ".mcp.json":
		return true
	}
	return false
}

// CheckPath refuses a path that could name something outside the root on any system.
func CheckPath(path string) error {
	switch {
	case strings.HasPrefix(path, "/"):
		return fmt.Errorf("path %q is absolute", path)
	case len(path) > 1 && path[1] == ':':
		return fmt.Errorf("path %q names a drive", path)
	case strings.Contains(path, `\`):
		return fmt.Errorf("path %q has a backslash", path)
	case strings.Contains(path, "\x00"):
		return fmt.Errorf("path %q has a NUL byte", path)
	}
	for name := range strings.SplitSeq(path, "/") {
		// Windows drops trailing dots and spaces, so ".. " is as bad as "..".
		if strings.TrimRight(name, ". ") == "" {
			return fmt.Errorf(`path %q has an empty, "." or ".." part`, path)
		}
	}
	return nil
}

func trimGlob(glob string) string { return strings.Trim(strings.TrimPrefix(glob, "./"), "/") }

// covers reports whether glob matches path or a folder above it.
func covers(glob, path string) bool {
	glob = trimGlob(glob)
	for !doublestar.MatchUnvalidated(glob, path) {
		i := strings.LastIndexByte(path, '/')
		if i < 0 {
			return false
		}
		path = path[:i]
	}
	return true
}

func anyCovers(globs []string, path string) bool {
	for _, glob := range globs {
		anyDepth := strings.HasPrefix(glob, "*") && !strings.Contains(glob, "/")
		if covers(glob, path) || anyDepth && covers(glob, path[strings.LastIndexByte(path, '/')+1:]) {
			return true
		}
	}
	return false
}

// leadsTo reports whether glob could match something inside dir.
func leadsTo(glob, dir string) bool {
	glob = trimGlob(glob)
	for name := range strings.SplitSeq(dir, "/") {
		part, rest, more := strings.Cut(glob, "/")
		if part == "**" || strings.Count(part, "{") != strings.Count(part, "}") {
			return true
		}
		if !more || !doublestar.MatchUnvalidated(part, name) {
			return false
		}
		glob = rest
	}
	return true
}
