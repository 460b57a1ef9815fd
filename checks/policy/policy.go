// Package policy reads hsync.toml, the owner's say in what turns a host red, who mends it, and which files and
// settings belong where. It is pure: callers supply the bytes, the host and the time.
package policy

import (
	"github.com/bmatcuk/doublestar/v4"

	"hsync/checks"
	"hsync/checks/portable"
)

// FileName is the policy's name at the harness root.
const FileName = "hsync.toml"

// Policy is a valid hsync.toml. Its globs are doublestar patterns over slash paths from the harness root.
type Policy struct {
	FailOn checks.Severity
	// Include adds to the files that travel and Ignore takes from them. NotSecret names files that only look secret.
	Include, Ignore, NotSecret []string
	// Shared are the opaque values that travel.
	Shared  []portable.Share
	Waivers []Waiver
	Live    Live
	// Strict makes a sync wait for the whole gate before anything lands.
	Strict bool

	routes map[string]string
	// places says where each item of an [[only]] or [[override]] table belongs.
	places map[List]map[string]Audience
}

// covers reports whether a glob matches a path or a folder above it.
func covers(glob, path string) bool {
	return doublestar.MatchUnvalidated(glob, path) || doublestar.MatchUnvalidated(glob+"/**/*", path)
}
