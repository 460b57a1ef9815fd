package workspace

import (
	"cmp"
	"io/fs"
	"os"
	"runtime"
	"slices"

	"hsync/agent/internal/state"
	"hsync/checks/policy"
	"hsync/checks/portable"
	"hsync/snapshots"
	"hsync/snapshots/store"
)

// Capture is a harness in portable form, and the rules that made it so.
type Capture struct {
	store.Scanned
	Rules portable.Rules
	Scope state.Scope
	// Files is what was captured.
	Files fs.FS
	// Leads judges the links among them.
	Leads Links

	needed dependencies
	// surroundings are those of the dependencies that were known before the capture.
	surroundings snapshots.ID
}

// Listing is what a scan found in a harness. The zero Listing says nothing.
type Listing struct {
	files snapshots.Files
	// others are the paths that may change while the files stay the same.
	others []string
}

// FilesAfter is for a [View] of these files after any steps.
func (c Capture) FilesAfter(steps ...snapshots.Step) Listing {
	written := map[string]snapshots.File{}
	for _, step := range steps {
		written[step.Path] = step.New
	}
	others := slices.Concat(c.Skipped, c.Empty, c.Links)
	for path := range c.Tree.Unknown() {
		if c.Exact.Get(path).IsZero() {
			others = append(others, path)
		}
	}
	return Listing{c.Exact.Update(written), others}
}

// LocalFiles gives those that the tree leaves out.
func (c Capture) LocalFiles() map[string]snapshots.File {
	files := map[string]snapshots.File{}
	for _, path := range c.Local {
		files[path] = c.Exact.Get(path)
	}
	return files
}

func (w *Workspace) ownRules(inForce *policy.Policy) portable.Rules {
	rules, scope := w.State.Rules(inForce, false), w.State.Policy.OwnScope(inForce)
	rules.HostKeys, rules.Part = scope.HostKeys(), scope.Part()
	// What the owner has just ignored must stop travelling at once, without reading as deleted.
	rules.Withheld = scope.Pending.Ignore
	return rules
}

// Capture takes this host's harness. With no store it only hashes.
func (w *Workspace) Capture(rules *policy.Policy, into *store.Store) (Capture, error) {
	return w.capture(rules, into, nil)
}

func (w *Workspace) capture(rules *policy.Policy, into *store.Store, edits *store.Edits) (Capture, error) {
	if err := w.State.RequireHarness(); err != nil {
		return Capture{}, err
	}
	captured := Capture{Scope: w.State.Policy.OwnScope(rules), Rules: w.ownRules(rules), Files: os.DirFS(w.State.HarnessDir)}
	captured.Leads = w.Links(w.State.HarnessDir, captured.Rules)
	err := w.scanNeeded(&captured, func() (err error) {
		options := w.scanOptions(w.State.HarnessDir, captured.Rules, into)
		options.Cache, options.CacheKey = &w.cache.stats, state.Version()+captured.Rules.Key()+captured.Scope.Key()
		options.Sharing = captured.Scope.Sharing
		options.Edits, options.IncludeKey = edits, hashRules(captured.Rules).String()
		captured.Scanned, err = store.Scan(w.State.HarnessDir, options)
		return err
	})
	if err != nil {
		return Capture{}, err
	}
	// A table that was saved during the scan may cover a file that was saved just after it.
	if w.State.Policy.OwnScope(rules).Key() != captured.Scope.Key() {
		return w.capture(rules, into, nil)
	}
	return captured, nil
}

// CaptureFS takes a harness whose files have their execute bits on every system, such as a git revision.
func (w *Workspace) CaptureFS(files fs.FS, project bool, rules *policy.Policy, into *store.Store) (Capture, error) {
	return w.captureFS(files, false, project, rules, into)
}

func (w *Workspace) captureFS(files fs.FS, noModes, project bool, rules *policy.Policy, into *store.Store) (Capture, error) {
	captured := Capture{Rules: w.State.Rules(rules, project), Scope: w.State.Policy.Scope(rules), Files: files}
	if !project {
		captured.Rules.Part = captured.Scope.Part().Proposed()
	}
	var err error
	if captured.Rules.Reached, err = w.reachedIn(captured); err != nil {
		return Capture{}, err
	}
	err = captured.scanUninstalled(new(environments), func() (err error) {
		options := w.scanOptions("", captured.Rules, into)
		options.NoModes = noModes
		if !project {
			options.Sharing = captured.Scope.ProposedSharing
		}
		captured.Scanned, err = store.ScanFS(files, options)
		return err
	})
	return captured, err
}

func (w *Workspace) scanOptions(root string, rules portable.Rules, into *store.Store) store.ScanOptions {
	options := store.ScanOptions{Include: rules.Travels, Refuse: w.Links(root, rules).Refuse, Convert: rules.Convert, Mark: w.marker(), Store: into}
	if runtime.GOOS == "windows" && !rules.Project {
		options.Parent = w.lastTree()
	}
	return options
}

// lastTree is where Windows, whose disks keep no execute bits, gets them from.
func (w *Workspace) lastTree() snapshots.Tree {
	head, ok, err := w.State.Objects.Head()
	if err != nil || !ok {
		return snapshots.Tree{}
	}
	tree, _ := w.State.Objects.ReadTree(head.Tree) // Without it, #! decides.
	if synced, err := w.State.Objects.ReadTree(w.State.ExecuteBits()); err == nil && !tree.IsZero() {
		brought := map[string]snapshots.Entry{}
		for d := range tree.Diff(synced) {
			brought[d.Path] = cmp.Or(d.New, d.Old)
		}
		tree = tree.Update(brought)
	}
	return tree
}

// CaptureStored takes this host's harness into the store.
func (w *Workspace) CaptureStored(rules *policy.Policy) (Capture, error) {
	return w.Capture(rules, w.State.Objects)
}
