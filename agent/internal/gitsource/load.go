package gitsource

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
)

// Revision is the harness as one commit or the index holds it.
type Revision struct {
	// Files is rooted at Layout.Dir and safe for concurrent use. A link that can
	// be followed looks like its target. Any other link, and a submodule, is listed
	// as a link; opening it, or a path below it, fails, but not with fs.ErrNotExist.
	Files fs.FS
	// Removed lists, in order, the paths that git takes away from a host that
	// pulls this revision. Whatever else Files lacks is not managed by git.
	Removed []string
	// Links has the target of each link that Files follows, by its path.
	Links map[string]string
	// Name is short, for reports.
	Name string

	checkout *checkout
}

// Close ends the git processes behind Files.
func (v *Revision) Close() error {
	v.checkout.tree.close()
	return v.checkout.close()
}

// Load reads the harness at rev. keep is asked about each folder before anything
// in it. Files works until Close is called or ctx ends.
func (r *Repo) Load(ctx context.Context, rev string, l Layout, keep func(path string, dir bool) bool) (_ *Revision, err error) {
	id, err := r.resolve(ctx, rev)
	if err != nil {
		return nil, err
	}
	t := r.objects(ctx).tree(id)
	v := &Revision{Name: revisionName(rev, id), checkout: r.checkout(ctx, t)}
	defer func() {
		if err != nil {
			_ = v.Close()
		}
	}()
	dir, err := t.harness(l)
	if err != nil {
		return nil, err
	}
	if dir.broken != nil {
		return nil, fmt.Errorf("cannot read %s in %s: %w", l.Dir, v.Name, dir.broken)
	}
	v.Files = &files{t, dir, v.checkout}
	kept, err := t.kept(l, keep)
	if err != nil {
		return nil, err
	}
	if err = v.checkout.convert(slices.Collect(maps.Values(kept))); err != nil {
		return nil, err
	}
	v.Links = linksTo(kept)
	history := id
	if rev == Index {
		history = "HEAD"
	}
	if v.Removed, err = (removals{r, t, dir, l, keep}).list(ctx, history); err != nil {
		return nil, err
	}
	return v, nil
}

func revisionName(rev, id string) string {
	switch {
	case rev == Index:
		return "staged files"
	case strings.HasPrefix(id, rev):
		return short(id)
	}
	return rev + " (" + short(id) + ")"
}

// removals works out which harness paths a revision takes away.
type removals struct {
	repo   *Repo
	tree   tree
	dir    *node
	layout Layout
	keep   func(string, bool) bool
}

func (m removals) list(ctx context.Context, history string) ([]string, error) {
	paths, err := m.deletedEarlier(ctx, history)
	if err != nil {
		return nil, err
	}
	if paths, err = m.absent(paths); err != nil {
		return nil, err
	}
	ignored, err := m.repo.ignored(ctx, m.tree, m.dir.path, paths)
	if err != nil {
		return nil, err
	}
	paths = slices.DeleteFunc(paths, func(name string) bool { return ignored[name] })
	branch, err := m.repo.defaultRef(ctx)
	if err != nil {
		return nil, err
	}
	for _, base := range []string{branch, "HEAD"} {
		id, err := m.repo.commit(ctx, base)
		if err != nil {
			return nil, err
		}
		before, err := treeOf(m.tree.store, id).kept(m.layout, m.keep)
		if err != nil {
			return nil, err
		}
		delete(before, ".")
		paths = slices.AppendSeq(paths, maps.Keys(before))
	}
	slices.Sort(paths)
	return m.absent(slices.Compact(paths))
}

func (m removals) absent(paths []string) ([]string, error) {
	var absent []string
	for _, name := range paths {
		if _, err := m.tree.find(m.dir, name); errors.Is(err, fs.ErrNotExist) {
			absent = append(absent, name)
		} else if err != nil {
			return nil, err
		}
	}
	return absent, nil
}

func (m removals) deletedEarlier(ctx context.Context, rev string) ([]string, error) {
	id, err := m.repo.commit(ctx, rev)
	if err != nil || id == "" {
		return nil, err
	}
	// The settings are those that would change what git log lists, or how.
	args := []string{
		"--literal-pathspecs", "-c", "log.showSignature=false", "-c", "log.follow=false", "-c", "log.diffMerges=separate",
		"log", "--format=", "--name-only", "-z", "-m", "--no-renames", "--diff-filter=D", id, "--",
	}
	if m.layout.Project { // the rest of a project's history may be huge
		for _, name := range projectEntries {
			args = append(args, path.Join(m.dir.path, name))
		}
	} else if m.dir.path != "" {
		args = append(args, m.dir.path)
	}
	out, err := m.repo.git(ctx, args...)
	var paths []string
	for _, name := range splitNUL(out) {
		rel, ok := strings.CutPrefix(name, m.dir.path+"/")
		if (ok || m.dir.path == "") && m.accepts(rel) {
			paths = append(paths, rel)
		}
	}
	return paths, err
}

func (m removals) accepts(name string) bool {
	for i, c := range name {
		if c == '/' && !m.keep(name[:i], true) {
			return false
		}
	}
	return m.keep(name, false)
}
