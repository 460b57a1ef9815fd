// Package policy reads hsync.toml, the owner's say in what turns a host red, who mends it, and which files and
// settings belong where. It is pure: callers supply the bytes, the host and the time.
package policy

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"hsync/checks"
	"hsync/checks/facts"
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
	// paths and keys say where each glob and settings key of an [[only]] table belongs.
	paths, keys map[string][]place
}

// place is a system or a host. Exactly one field is set.
type place struct {
	os   facts.OS
	host string
}

func (p place) String() string {
	if p.host != "" {
		return "host " + quote(p.host)
	}
	return p.os.Title()
}

func includes(places []place, host string, os facts.OS) bool {
	return slices.Contains(places, place{os: os}) || slices.Contains(places, place{host: strings.ToLower(host)})
}

// HostKeys lists the settings keys, dotted when nested, whose values stay on the host that has them.
func (p *Policy) HostKeys() []string { return slices.Sorted(maps.Keys(p.keys)) }

// Excluded lists the path globs that belong to other systems and hosts. A stock profile has no host name.
// To ask about one file use Belongs, which copes with globs that overlap or name a folder.
func (p *Policy) Excluded(host string, os facts.OS) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(p.paths)), func(glob string) bool {
		return includes(p.paths[glob], host, os)
	})
}

// Belongs reports whether a file is meant for a host: no [[only]] table names it, or one that does names the host.
// So overlapping tables cannot leave a file unjudged everywhere.
func (p *Policy) Belongs(path, host string, os facts.OS) bool {
	audience := p.AudienceOf(path)
	return audience.IsEveryone() || includes(audience.places, host, os)
}

// covers reports whether a glob matches a path or a folder above it.
func covers(glob, path string) bool {
	return doublestar.MatchUnvalidated(glob, path) || doublestar.MatchUnvalidated(glob+"/**/*", path)
}

// Names reports whether an [[only]] table gives files to a host by this name.
func (p *Policy) Names(host string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(p.paths)), func(places []place) bool { return includes(places, host, "") })
}

// Audience is the hosts and systems that [[only]] gives a file to. It is empty for a file that belongs everywhere.
type Audience struct{ places []place }

// AudienceOf joins the places of every table that names the file.
func (p *Policy) AudienceOf(path string) Audience {
	var places []place
	for glob, named := range p.paths {
		if covers(glob, path) {
			places = append(places, named...)
		}
	}
	return Audience{places}
}

// IsEveryone reports whether no table names the file.
func (a Audience) IsEveryone() bool { return len(a.places) == 0 }

// IsOneHost reports whether the file is given to a single host by name. A system may have any number of hosts.
func (a Audience) IsOneHost() bool {
	return !a.IsEveryone() && !slices.ContainsFunc(a.places, func(p place) bool { return p.host == "" || p != a.places[0] })
}

// Narrows reports whether it leaves out a place that the other has.
func (a Audience) Narrows(other Audience) bool {
	left := func(p place) bool { return !slices.Contains(a.places, p) }
	return !a.IsEveryone() && (other.IsEveryone() || slices.ContainsFunc(other.places, left))
}

// OnlyPaths lists the globs of all [[only]] tables.
func (p *Policy) OnlyPaths() []string { return slices.Sorted(maps.Keys(p.paths)) }

// OnlyPattern is the first of OnlyPaths that covers a file, without the stars that stand for a folder's content.
func (p *Policy) OnlyPattern(path string) string {
	for _, glob := range p.OnlyPaths() {
		if covers(glob, path) {
			return strings.TrimSuffix(glob, "/**")
		}
	}
	return ""
}

// OnlyKey is equal for two policies whose [[only]] tables say the same.
func (p *Policy) OnlyKey() string {
	var tables []string
	for glob, places := range p.paths {
		for _, place := range places {
			tables = append(tables, fmt.Sprintf("%q %q %q", glob, place.host, place.os))
		}
	}
	slices.Sort(tables)
	return fmt.Sprintf("%s %q", slices.Compact(tables), p.HostKeys())
}
