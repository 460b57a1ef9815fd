// Package needs finds what a harness needs from outside the folders that always travel: the files and folders under
// its root that it names, and what those run, import or name in turn.
//
// It goes by the files and stock profiles alone, so hosts that hold the same files find the same. Naming something is
// never enough to send what is private, installed or a program's output.
package needs

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/client"
	"hsync/checks/harness"
	"hsync/checks/installed"
	"hsync/checks/portable"
	"hsync/checks/script"
	"hsync/internal/realpath"
)

// A named folder that holds more stays behind.
const (
	MostFiles = 1000
	MostBytes = 50 << 20
)

// Query is a user harness, and what is known of it besides.
type Query struct {
	// Systems has the harness as each stock profile reads it.
	Systems []*checks.Subject
	// Rules are without Reached.
	Rules portable.Rules
	// IsLocal, if set, reports a file that belongs to this host alone.
	IsLocal func(path string) bool
	// Confines may be nil.
	Confines Confines
	Root     Root
	// Sources has at least the files for which Matters holds, and Skipped the paths that Rules leave out.
	Sources, Skipped []string
	// Entries are named by MCP servers and marketplaces, on any host.
	Entries []Reference
}

// Found is what a harness needs.
type Found struct {
	// Reached is for portable.Rules, in order. It has files that are named and not there yet, and each named folder
	// with a slash at its end.
	Reached []string
	Behind  []Behind
	// Confined are the files and folders that would go to more hosts than anything that names them.
	Confined []string
	// Consulted are the files that were read and do not travel. An edit there may change the rest.
	Consulted  []string
	Signatures Signatures
}

type finder struct {
	Query
	// inv forgives the case of a name, as a disk may.
	inv        *harness.Inventory
	parser     *harness.Derived[text]
	references map[string][]Reference
	// avoided has the paths that something writes or forbids.
	avoided    map[string]Use
	signatures Signatures
	consulted  map[string]bool

	reached, searched map[string]bool
	behind            map[string]Behind
	next              []Reference
	confinement
}

// Find follows the names from the components outwards.
func Find(query Query) Found {
	f := &finder{Query: query, parser: parserFor(query.Root.Name), signatures: Signatures{}}
	f.references, f.avoided, f.consulted = map[string][]Reference{}, map[string]Use{}, map[string]bool{}
	for _, system := range query.Systems {
		if f.inv == nil || system.Facts.Disk.FoldsUnicode {
			f.inv = system.Harness
		}
	}
	// What turns out to be written may have been taken already.
	for !f.search() {
	}
	f.reportKept()
	found := Found{Reached: slices.Sorted(maps.Keys(f.reached)), Signatures: f.signatures, Confined: f.reportConfined()}
	for _, name := range slices.Sorted(maps.Keys(f.behind)) {
		if !f.reached[name] && !f.isInFolderBehind(name) {
			found.Behind = append(found.Behind, f.behind[name])
		}
	}
	for _, name := range slices.Sorted(maps.Keys(f.consulted)) {
		if !f.reached[name] && !f.Rules.Travels(name, false) {
			found.Consulted = append(found.Consulted, name)
		}
	}
	return found
}

// search reports whether it knew from the start all that is to be avoided.
func (f *finder) search() (complete bool) {
	f.reached, f.searched, f.behind = map[string]bool{}, map[string]bool{}, map[string]Behind{}
	settings, _ := f.inv.ReadFile(userPath(portable.SettingsFile)) // The doctor reports settings that cannot be read.
	f.next = append(f.Root.OfMarketplaces(settings, "extraKnownMarketplaces"), f.Entries...)
	credentials := f.countCredentials()
	f.avoidStores()
	for _, system := range f.Systems {
		f.takeWhatRuns(system)
	}
	for _, file := range slices.Sorted(slices.Values(f.Sources)) {
		if isSource(file) && f.Rules.Travels(file, false) {
			f.searchFile(file)
		}
	}
	f.avoid(f.next)
	known, followed := len(f.avoided), map[Reference]bool{}
	for len(f.next) > 0 {
		references := f.next
		f.next = nil
		f.avoid(references)
		for _, ref := range references {
			if key := f.keyOf(ref); !followed[key] {
				followed[key] = true
				f.follow(ref)
			}
		}
	}
	return len(f.avoided) == known && f.countCredentials() == credentials
}

// takeWhatRuns takes what the client itself starts or imports, whatever that is called.
func (f *finder) takeWhatRuns(system *checks.Subject) {
	for _, trace := range system.Traces {
		owner := trace.Command.Owner
		// An installed plugin is on one host and not on the next.
		if owner.Scope == harness.PluginScope && !isSource(trace.Command.Location.Path.Name) {
			continue
		}
		f.avoid(f.credentialsOf(trace))
		for _, p := range script.Dependencies([]*script.Trace{trace}) {
			if p.Root != harness.UserRoot || f.reached[p.Name] {
				continue
			}
			if f.mayTravel(p.Name) && f.admitsUsed(trace, p.Name) {
				f.reached[p.Name] = true
			}
			f.next = append(f.next, f.packageOf(p.Name, owner.Ref())...)
		}
		f.next = append(f.next, slices.DeleteFunc(usesOf(trace, owner.Ref(), Lists), func(ref Reference) bool { return ref.Use == Reads })...)
	}
	for _, imported := range system.Harness.Imports {
		if p := imported.Target; p.Root == harness.UserRoot && f.mayTravel(p.Name) && f.admits(Reference{Path: p.Name, By: imported.From.Path.Name}, p.Name) {
			f.reached[p.Name] = true
			f.searchFile(p.Name)
		}
	}
}

func (f *finder) mayTravel(file string) bool {
	return f.Rules.Place(file, false) <= portable.IfNamed && !f.inv.IsInstalled(userPath(file))
}

func (f *finder) searchFile(file string) {
	if !f.searched[file] {
		f.searched[file] = true
		f.next = append(f.next, f.referencesIn(file)...)
	}
}

func (f *finder) avoid(references []Reference) {
	for _, ref := range references {
		// A program that prints a credential is none.
		if ref.Use >= Writes && (ref.Use != Unlocks || !isCode(ref.Path)) {
			f.avoided[ref.Path] = max(f.avoided[ref.Path], ref.Use)
		}
	}
}

// follow takes what a reference names, or says why that stays.
func (f *finder) follow(ref Reference) {
	if ref.Use == Writes || ref.Use == Forbids || portable.CheckPath(ref.Path) != nil {
		return
	}
	info := f.inv.Stat(userPath(ref.Path))
	ref.Path = cmp.Or(info.Spelling, ref.Path)
	place, present := f.Rules.Place(ref.Path, info.Dir), info.Presence == harness.Present
	isInstalled := place == portable.Installed || place <= portable.IfNamed && f.inv.IsInstalled(userPath(ref.Path))
	if isInstalled || !present && installed.FolderOf(ref.Path) != "" {
		f.next = append(f.next, f.packageOf(ref.Path, ref.By)...)
		return
	}
	switch why := f.whyStays(ref, place, info.Dir); {
	case why == unremarkable:
	case why != goes && present:
		f.leave(ref, why)
	case why != goes:
	case info.Dir && place == portable.IfNamed:
		f.takeFolder(ref)
	case !info.Dir && f.admits(ref, ref.Path):
		f.takeFile(ref, present)
	}
}

// takeFile also takes one that is not there yet, so that a watch sees it come.
func (f *finder) takeFile(ref Reference, present bool) {
	if !f.Rules.Travels(ref.Path, false) {
		f.reached[ref.Path] = true
	}
	if present {
		f.searchFile(ref.Path)
		f.next = append(f.next, f.packageOf(ref.Path, ref.By)...)
	}
}

// packageOf names the nearest folder above a program that has a manifest of its language, and that manifest with its
// lock, which are all that goes of a package that is the root itself or is too large.
func (f *finder) packageOf(program, by string) (found []Reference) {
	language := installed.LanguageOf(program)
	if language == nil || isSource(program) || f.Rules.Place(path.Dir(program), true) == portable.NeverNeeded {
		return nil
	}
	for dir := cmp.Or(installed.FolderOf(program), program); dir != "." && found == nil; {
		dir = path.Dir(dir)
		for _, name := range slices.Concat(language.Manifests, language.Locks) {
			if file := path.Join(dir, name); f.inv.Stat(userPath(file)).Presence == harness.Present && (found != nil || installed.IsManifest(name)) {
				found = append(found, Reference{file, Reads, by})
			}
		}
		if found != nil {
			found = append(found, Reference{dir, Reads, by})
		}
	}
	return found
}

func (f *finder) takeFolder(ref Reference) {
	contents := folder{finder: f, top: ref, isPlugin: f.inv.Stat(userPath(ref.Path).Join(".claude-plugin")).Dir}
	if !contents.walk(userPath(ref.Path), nil) {
		f.leave(ref, TooLarge)
		return
	}
	files, goes := f.admitted(ref, contents.files)
	if !goes {
		return
	}
	f.reached[ref.Path+"/"] = true
	for _, file := range files {
		f.reached[file] = true
		// A package goes whole, so its code need not be traced.
		if !isCode(file) || !contents.isPackage {
			f.searchFile(file)
		}
	}
	for _, left := range contents.left {
		f.leave(Reference{Path: left.Path, By: ref.By}, left.Why)
	}
}

func (f *finder) leave(ref Reference, why Why) {
	if _, known := f.behind[ref.Path]; !known {
		f.behind[ref.Path] = Behind{Path: ref.Path, By: ref.By, Why: why}
	}
}

// isInFolderBehind keeps one cause to one row.
func (f *finder) isInFolderBehind(name string) bool {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if above, stays := f.behind[dir]; stays && above.Why.canBeShared() && f.behind[name].Why.canBeShared() {
			return true
		}
	}
	return false
}

// reportKept covers a skill that names a file of its own which never travels.
func (f *finder) reportKept() {
	for _, name := range f.Skipped {
		component := client.ComponentAt(name)
		if !strings.HasPrefix(component, "skill/") {
			continue
		}
		dir := "skills/" + strings.TrimPrefix(component, "skill/")
		manifest, isDir := dir+"/SKILL.md", f.inv.Stat(userPath(name)).Dir
		if why := f.whyStays(Reference{Path: name}, f.Rules.Place(name, isDir), isDir); why == Secret || why == Ignored {
			names := func(m mention) bool {
				return m.from != fromRoot && realpath.InFolder(path.Join(dir, m.spellings[0]), name)
			}
			if f.Rules.Travels(manifest, false) && slices.ContainsFunc(f.parser.Of(f.inv, userPath(manifest)).mentions, names) && f.sends(manifest) {
				f.leave(Reference{Path: name, By: manifest}, why)
			}
		}
	}
}
