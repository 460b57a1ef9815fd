package gitsource

import (
	"context"
	"path"
)

// Guarded returns the commit at the tip of the default branch, or "" if there is none.
func (r *Repo) Guarded(ctx context.Context) string {
	ref, _ := r.defaultRef(ctx)
	id, _ := r.commit(ctx, ref)
	return id
}

// Base returns the commit that rev would change, or "" if there is none: the default branch, or when rev is already
// its tip, what was last pushed, or else its parent.
func (r *Repo) Base(ctx context.Context, rev string) string {
	tip := r.Guarded(ctx)
	if id, _ := r.resolve(ctx, rev); tip == "" || id != tip {
		return tip
	}
	ref, _ := r.defaultRef(ctx)
	if pushed, _ := r.commit(ctx, ref[len(heads):]+"@{upstream}"); pushed != "" && pushed != tip {
		return pushed
	}
	parent, _ := r.commit(ctx, tip+"^")
	return parent
}

// Ignores reports whether git leaves a path of the harness to each clone, as it does build output.
func (r *Repo) Ignores(ctx context.Context, l Layout, name string) bool {
	_, err := r.git(ctx, "check-ignore", "--quiet", "--", path.Join(l.Dir, name))
	return err == nil
}
