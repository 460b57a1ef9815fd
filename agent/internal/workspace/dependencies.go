package workspace

import (
	"fmt"
	"io/fs"
	"iter"
	"slices"
	"time"

	"hsync/agent/internal/overlay"
	"hsync/agent/internal/state"
	"hsync/agent/internal/wire"
	"hsync/checks"
	"hsync/checks/facts"
	"hsync/checks/harness"
	"hsync/checks/needs"
	"hsync/checks/portable"
	"hsync/checks/script"
	"hsync/snapshots"
	"hsync/snapshots/store"
)

// Systems reads a harness, or with nil this host's, as each stock profile would. Paths into the real one still count.
func (w *Workspace) Systems(files fs.FS, project bool) (subjects []*checks.Subject) {
	for source, host := range w.onEachSystem(files, project, w.cache.forJudging(nil)) {
		subjects = append(subjects, checks.NewSubject(source, host, time.Now()))
	}
	return subjects
}

func (w *Workspace) onEachSystem(files fs.FS, project bool, cache *harness.Cache) iter.Seq2[harness.Source, *facts.Facts] {
	source := w.userSource(files)
	if project {
		source.User, source.Project = overlay.New(nil, nil), files
	}
	source.Cache = cache
	return func(yield func(harness.Source, *facts.Facts) bool) {
		for _, system := range facts.Systems() {
			host := facts.Stock(system)
			if !yield(transplant(source, host, source.Aliases), host) {
				return
			}
		}
	}
}

// Dependencies lists the files that components run, import or name on any system. Stock profiles decide, not this host,
// so that every host lists the same. It reads every file, where a capture reads only those that have changed.
func (w *Workspace) Dependencies(files fs.FS, project bool) ([]string, error) {
	inForce := w.State.Policy.Lenient()
	return w.reachedIn(Capture{Files: files, Rules: w.State.Rules(inForce, project), Scope: w.State.Policy.OwnScope(inForce)})
}

// LastDependencies is Dependencies of this host's harness as it was last captured, which costs no reading.
func (w *Workspace) LastDependencies() []string {
	known, _ := state.Load[dependencies](w.State.CachePath(w.State.HarnessDir, state.ReachCache)) // A damaged cache is an empty one.
	return known.Reached
}

// reachedIn is for files that have not been scanned.
func (w *Workspace) reachedIn(c Capture) ([]string, error) {
	cache := w.cache.forJudging(nil)
	if c.Rules.Project {
		return w.projectDependencies(c.Files, cache)
	}
	query := needs.Query{Rules: c.Rules, IsLocal: localIn(c.Scope.Sharing), Entries: w.entries()}
	found, err := w.dependencies(c.Files, cache, c.Scope, query, true)
	return found.Reached, err
}

// projectDependencies leaves out what is only named, as most of a workspace is no part of its harness.
func (w *Workspace) projectDependencies(files fs.FS, cache *harness.Cache) ([]string, error) {
	var reached []harness.Path
	err := checks.Contain(func() error {
		for source, host := range w.onEachSystem(files, true, cache) {
			inventory := harness.Read(source, host)
			reached = append(reached, script.DependenciesOf(inventory, host)...)
			for _, imported := range inventory.Imports {
				reached = append(reached, imported.Target)
			}
		}
		return nil
	})
	return namesIn(harness.ProjectRoot, reached), err
}

// dependencies are kept, which spares the next command from reading an unchanged harness, and tells its first scan what to take.
type dependencies struct {
	Reached      []string       `cbor:"reached"`
	Behind       []needs.Behind `cbor:"behind"`
	Confined     []string       `cbor:"confined"`
	Consulted    []string       `cbor:"consulted"`
	Environments environments   `cbor:"environments"`
	// Searched are the folders outside the allowlist that were looked into. A new file there may be reached.
	Searched []string     `cbor:"searched"`
	Basis    snapshots.ID `cbor:"basis"`
	// Signatures serve only the process that found them.
	Signatures needs.Signatures `cbor:"-"`
}

// surroundings changes with all that dependencies rest on and a scan does not see.
func (d dependencies) surroundings(files fs.FS, entries []needs.Reference) snapshots.ID {
	var seen []string
	for _, folder := range append([]string{"."}, d.Searched...) {
		listed, _ := fs.ReadDir(files, folder) // Nothing is reached in one that cannot be read.
		for _, entry := range listed {
			seen = append(seen, folder+"/"+entry.Name())
		}
	}
	for _, file := range d.Consulted {
		data, _ := state.ReadRegular(files, file) // Nor does one name anything that cannot be read.
		seen = append(seen, snapshots.Sum(data).String())
	}
	return wire.Hash([]any{seen, fmt.Sprint(entries), d.Environments.update(files, nil)})
}

// scanNeeded has scan fill a capture of this host's harness, with rules that take what it needs and nothing installed.
// Those of the last capture mostly still hold, so one scan is enough.
func (w *Workspace) scanNeeded(c *Capture, scan func() error) error {
	cache := w.State.CachePath(w.State.HarnessDir, state.ReachCache)
	known, _ := state.Load[dependencies](cache) // A damaged cache is an empty one.
	c.Rules.Reached = known.Reached
	if err := c.scanUninstalled(&known.Environments, scan); err != nil {
		return err
	}
	// These are taken first, so that a file which appears meanwhile counts as a change next time.
	entries := w.entries()
	surroundings := known.surroundings(c.Files, entries)
	rules := c.Rules
	rules.Reached = nil
	rest := wire.Hash([]any{hashRules(rules), c.Scope.Key(), c.LocalFiles(), c.Skipped, c.Empty, surroundings})
	basis := wire.Hash([]any{rest, c.ID})
	if c.needed, c.surroundings = known, surroundings; basis == known.Basis {
		return nil
	}
	found, err := w.search(c, rest, needs.Query{Rules: rules, IsLocal: localIn(c.Scope.Sharing), Sources: c.Marked, Skipped: c.Skipped, Entries: entries})
	if c.Rules.Reached = found.Reached; err == nil && !slices.Equal(unlisted(rules, found.Reached), unlisted(rules, known.Reached)) {
		err = scan()
	}
	if err != nil {
		return err
	}
	found.Environments, found.Basis = known.Environments, basis
	c.needed = found
	state.SaveCache(cache, found)
	return nil
}

// search reads only the files that have changed, and leaves what it learns to the doctor.
func (w *Workspace) search(c *Capture, rest snapshots.ID, query needs.Query) (dependencies, error) {
	if last := w.cache.searched.Load(); last.holdsFor(c, rest, w.root().Name) {
		w.cache.searched.Store(&searched{c.Tree, rest, last.found})
		return last.found, nil
	}
	found, err := w.dependencies(nil, w.cache.forJudging(w.cache.contentsOf(c.FilesAfter())), c.Scope, query, false)
	if err == nil {
		w.cache.searched.Store(&searched{c.Tree, rest, found})
	}
	return found, err
}

// scanUninstalled scans again for as long as that shows other environments than were left out.
func (c *Capture) scanUninstalled(known *environments, scan func() error) error {
	const mostScans = 4 // An install that is under way may show more each time.
	for scans := 1; ; scans++ {
		c.Rules.Installed = known.Paths
		if err := scan(); err != nil {
			return err
		}
		now := known.update(c.Files, c.Marked)
		if slices.Equal(now.Paths, known.Paths) || scans == mostScans {
			return nil
		}
		*known = now
	}
}

// unlisted keeps the reached files that would not travel anyway.
func unlisted(rules portable.Rules, reached []string) []string {
	return slices.DeleteFunc(slices.Clone(reached), func(path string) bool { return rules.Travels(path, false) })
}

// LeftBehind has a result for each path that the harness names and that does not travel.
func (c Capture) LeftBehind() (results []checks.Result) {
	for _, left := range c.needed.Behind {
		results = append(results, left.Result())
	}
	return results
}

func localIn(sharing func(string) store.Sharing) func(string) bool {
	return func(path string) bool { return sharing(path) >= store.Local }
}

// marker is for a scan, which then lists the files that dependencies have to read.
func (w *Workspace) marker() func(string, []byte) bool {
	root := w.root().Name
	return func(path string, data []byte) bool { return needs.Matters(root, path, data) }
}

// dependencies reads a user harness, or with nil this host's. With unscanned, any of its files may be a source.
func (w *Workspace) dependencies(files fs.FS, cache *harness.Cache, scope state.Scope, query needs.Query, unscanned bool) (found dependencies, err error) {
	root := harness.Path{Root: harness.UserRoot, Name: "."}
	err = checks.Contain(func() error {
		for source, host := range w.onEachSystem(files, false, cache) {
			query.Systems = append(query.Systems, checks.NewSubject(source, host, time.Time{}))
		}
		if query.Root = w.root(); unscanned {
			query.Sources = needs.SourcesIn(query.Systems[0].Harness, query.Root.Name)
		}
		needed := w.findWithin(scope, query)
		var listed []harness.Path
		for _, system := range query.Systems {
			for _, top := range system.Harness.List(root) {
				if portable.IsUnlistedFolder(top.Name) {
					listed = append(listed, system.Harness.Searched(top)...)
				}
			}
		}
		// What the client keeps in plugins is read for the inventory, and nothing there is ever reached.
		listed = slices.DeleteFunc(listed, func(p harness.Path) bool { return !portable.IsUnlistedFolder(p.Name) })
		found = dependencies{Reached: needed.Reached, Behind: needed.Behind, Confined: needed.Confined, Consulted: needed.Consulted, Signatures: needed.Signatures}
		found.Searched = namesIn(root.Root, listed)
		return nil
	})
	return found, err
}

func namesIn(root harness.Root, paths []harness.Path) (names []string) {
	for _, path := range paths {
		if path.Root == root {
			names = append(names, path.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
