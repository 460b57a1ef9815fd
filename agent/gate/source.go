package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"hsync/agent/internal/gitsource"
	"hsync/agent/internal/judge"
	"hsync/agent/internal/state"
	"hsync/agent/internal/workspace"
	"hsync/checks/policy"
)

// Source names a proposed harness. The zero Source is the one this host holds.
type Source struct {
	// Dir is a folder, Rev a git revision, and Staged git's index. At most one is set.
	Dir, Rev string
	Staged   bool
	// Harness is the harness's folder within the repository, and As is "user" or "project".
	// They settle what cannot be worked out.
	Harness, As string

	// Repository is a folder of the one to read, by default the current folder.
	Repository string
}

func (s Source) isGit() bool { return s.Rev != "" || s.Staged }

func (s Source) isOwn() bool { return s.Dir == "" && !s.isGit() }

// proposed is a source that has been read.
type proposed struct {
	name      string
	candidate *judge.Candidate
	// base is the revision that a git source changes, if there is one.
	base *judge.Candidate
	open []*gitsource.Revision
}

func (p proposed) close() {
	for _, revision := range p.open {
		revision.Close()
	}
}

func (g *Gate) read(ctx context.Context, source Source, rules *policy.Policy) (proposed, error) {
	if source.As != "" && source.As != "user" && source.As != "project" {
		return proposed{}, errors.New("--as takes user or project")
	}
	read, err := g.readEither(ctx, source, rules)
	switch {
	case err != nil:
		return proposed{}, err
	case read.candidate.Tree.Len() == 0 && !read.candidate.Own:
		read.close()
		return proposed{}, fmt.Errorf("%s holds no harness file: if the harness lies elsewhere, name its folder with --harness", read.name)
	case read.candidate.Rules.Project:
		read.name += " as a project"
	}
	return read, nil
}

func (g *Gate) readEither(ctx context.Context, source Source, rules *policy.Policy) (read proposed, err error) {
	if source.isGit() {
		return g.readGit(ctx, source, rules)
	}
	read = proposed{candidate: &judge.Candidate{Spared: rules.Excluded(g.State.Member.Name(), g.State.System())}}
	if source.isOwn() {
		read.name = "this host's harness"
		read.candidate.Own, read.candidate.Delivery = true, judge.CopiedWhereDifferent
		if position, _ := g.Ledger.Position(); !position.Head.IsZero() {
			read.candidate.Delivery = judge.Synced
		}
		read.candidate.Capture, err = g.Workspace.CaptureStored(rules)
		return read, err
	}
	read.name = filepath.Join(source.Dir, source.Harness)
	read.candidate.Capture, err = g.Workspace.CaptureSource(read.name, source.As, rules)
	return read, err
}

// settled puts a source in the one form that means the same.
func (g *Gate) settled(source Source) Source {
	switch dir, _ := filepath.Abs(source.Dir); {
	case source.isOwn() && g.State.Project != "":
		return Source{Dir: g.State.Project, As: "project"}
	case source.Dir != "" && dir == g.State.HarnessDir && source.Harness == "":
		return Source{}
	}
	return source
}

func (g *Gate) readGit(ctx context.Context, source Source, rules *policy.Policy) (_ proposed, err error) {
	rev := source.Rev
	if source.Staged {
		rev = gitsource.Index
	}
	repo, layout, err := g.OpenRepo(ctx, rev, source)
	if err != nil {
		return proposed{}, err
	}
	var read proposed
	load := func(rev string) (*judge.Candidate, error) {
		revision, err := repo.Load(ctx, rev, layout, g.State.Rules(rules, layout.Project).Travels)
		if err != nil {
			return nil, err
		}
		read.open = append(read.open, revision)
		captured, err := g.Workspace.CaptureFS(revision.Files, layout.Project, rules, g.State.Objects)
		if err != nil {
			return nil, err
		}
		return &judge.Candidate{Capture: captured, Delivery: judge.Pulled, Removed: revision.Removed, Links: revision.Links}, nil
	}
	if read.candidate, err = load(rev); err != nil {
		read.close()
		return proposed{}, err
	}
	read.name, read.candidate.Ignored = read.open[0].Name, func(path string) bool { return repo.Ignores(ctx, layout, path) }
	if base := repo.Base(ctx, rev); base != "" {
		read.base, _ = load(base) // The base may be from before there was a harness.
	}
	return read, nil
}

// OpenRepo opens the repository of a source, and finds the harness in a revision of it.
func (g *Gate) OpenRepo(ctx context.Context, rev string, source Source) (*gitsource.Repo, gitsource.Layout, error) {
	repo, err := gitsource.Open(ctx, cmp.Or(source.Repository, "."))
	if errors.Is(err, gitsource.ErrNoRepository) {
		err = fmt.Errorf("%w: run this inside the clone that holds the harness", err)
	}
	if err != nil {
		return nil, gitsource.Layout{}, err
	}
	layout, err := repo.Layout(ctx, rev, g.State.HarnessDir, gitsource.Override{Harness: source.Harness, As: source.As})
	return repo, layout, err
}

// policyText is the hsync.toml that the source would leave in place, or nil if it has no say in that.
func (p proposed) policyText(ws *workspace.Workspace) ([]byte, error) {
	switch {
	case p.candidate.Own:
		return ws.State.Policy.WorkingText()
	case p.candidate.Rules.Project:
		return nil, nil
	}
	return state.PolicyText(p.candidate.Files)
}
