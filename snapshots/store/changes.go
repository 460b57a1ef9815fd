package store

import (
	"io/fs"
	"maps"
	"slices"

	"hsync/snapshots"
)

// changes are what one scan has found otherwise than the last. A zero value is a removal.
type changes struct {
	tree  map[string]snapshots.Entry
	exact map[string]snapshots.File
	// first is set when there was no last scan. The exact files then start as the tree's, so that the two share their
	// nodes, and exact has only those that are not plain files of usualMode.
	first bool
}

const usualMode fs.FileMode = 0o644

// update brings the cache in line with the folders that were listed.
func (s scanner) update(listed []*folder) {
	c, before := s.Cache, s.Cache.folders
	first := c.last.Tree.IsZero()
	found := changes{map[string]snapshots.Entry{}, map[string]snapshots.File{}, first}
	if first { // What the file had serves only to spare reading.
		found.tree = make(map[string]snapshots.Entry, countStates(listed))
		c.folders, c.notable, c.size = map[string]*listing{}, map[string]*listing{}, 0
	}
	// Removals go first: a folder that cannot be listed has an entry at the path that a file may have left.
	for _, dir := range listed {
		c.removeMissing(c.folders[dir.prefix], &dir.listing, found)
	}
	for _, dir := range listed {
		old := before[dir.prefix]
		entriesStand := !first && s.hasModes && old != nil && old.privacy == dir.privacy
		for _, state := range dir.states {
			was := old.find(state.Path)
			if state != was || !entriesStand {
				found.set(state, s.mode(state), dir.privacy)
			}
			if state.Settled && (was == nil || *was != *state) {
				c.unsaved += 1 + state.Stamp.Size/bytesPerRead
			}
		}
		c.setFolder(dir.prefix, new(dir.listing))
	}
	c.last = found.applyTo(c.last)
	c.addNotable()
}

func countStates(listed []*folder) (count int) {
	for _, dir := range listed {
		count += len(dir.states)
	}
	return count
}

// removeMissing drops the files and folders of old that now lacks.
func (c *Cache) removeMissing(old, now *listing, found changes) {
	if old == nil {
		return
	}
	for _, state := range old.states {
		if now.find(state.Path) == nil {
			found.tree[state.Path], found.exact[state.Path] = snapshots.Entry{}, snapshots.File{}
		}
	}
	for _, prefix := range old.subfolders {
		if _, stays := slices.BinarySearch(now.subfolders, prefix); !stays {
			c.removeMissing(c.folders[prefix], new(listing), found)
			c.setFolder(prefix, nil)
		}
	}
}

func (c changes) set(f *fileState, mode fs.FileMode, folders snapshots.Privacy) {
	var entry snapshots.Entry
	var file snapshots.File
	if f.Sharing < Local {
		entry = snapshots.Entry{ID: f.Portable, Exec: f.Unknown == "" && mode&0o100 != 0, Unknown: f.Unknown}
	}
	if !f.Exact.IsZero() {
		file = snapshots.File{ID: f.Exact, Mode: mode, Folders: folders}
	}
	c.tree[f.Path] = entry
	if !c.first || file != (snapshots.File{ID: entry.ID, Mode: usualMode}) {
		c.exact[f.Path] = file
	}
}

func (c changes) applyTo(last Scanned) Scanned {
	tree := last.Tree.Update(c.tree)
	if c.first {
		last.Exact = snapshots.FilesOf(map[fs.FileMode]snapshots.Tree{usualMode: tree})
	}
	next := Scanned{ID: tree.ID(), Tree: tree, Exact: last.Exact.Update(c.exact)}
	// While nothing else is private, the two trees can share all other nodes.
	base, alike := last.WithPrivacy, last.WithPrivacy.Equal(last.Tree)
	if alike {
		base = tree
	}
	private := map[string]snapshots.Entry{}
	for path, file := range c.exact {
		entry := c.tree[path]
		if marked := entry.WithPrivacy(file.Privacy()); marked != entry || !alike {
			private[path] = marked
		}
	}
	next.WithPrivacy = base.Update(private)
	return next
}

func (c *Cache) addNotable() {
	for _, prefix := range slices.Sorted(maps.Keys(c.notable)) {
		dir := c.notable[prefix]
		c.last.Links = append(c.last.Links, dir.links...)
		c.last.Skipped = append(c.last.Skipped, dir.skipped...)
		if dir.size() == 0 {
			c.last.Empty = append(c.last.Empty, prefix)
		}
		for _, state := range dir.states {
			if state.isLocal() {
				c.last.Local = append(c.last.Local, state.Path)
			}
			if state.Marked {
				c.last.Marked = append(c.last.Marked, state.Path)
			}
		}
	}
}

func (s scanner) mode(f *fileState) fs.FileMode {
	if s.hasModes {
		return f.Stamp.Mode.Perm()
	}
	exec := f.Shebang
	if before := s.Parent.Get(f.Path); !before.IsZero() && before.Unknown == "" {
		exec = before.Exec
	}
	if exec {
		return 0o755
	}
	return 0o644
}
