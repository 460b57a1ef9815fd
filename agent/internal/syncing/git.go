package syncing

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"hsync/agent/internal/gitstate"
	"hsync/agent/internal/state"
	"hsync/agent/internal/wire"
	"hsync/agent/internal/workspace"
	"hsync/checks/probe"
	"hsync/diffing/reconcile"
	"hsync/internal/gitdir"
	"hsync/internal/wake"
	"hsync/snapshots"
	"hsync/snapshots/store"
)

const (
	// gitPatience bounds how long an offer waits for git to be done.
	gitPatience = 2 * gitstate.Settles
	// gitRecheck is how often it looks meanwhile.
	gitRecheck = 20 * time.Millisecond
)

// gitRecord is what a host last found in the repositories that hold its harness.
type gitRecord struct {
	// Repos is by git's folder.
	Repos map[string]gitstate.Memory `cbor:"repos,omitempty"`
	// Paths are the links and nested repositories by way of which they were found.
	Paths []string        `cbor:"paths,omitempty"`
	Pause *gitstate.Pause `cbor:"pause,omitempty"`
	Signs PauseSigns      `cbor:"signs,omitzero"`
	// Stamp was the same before and after a scan. While it lasts, and the files of the pause are as Held says, the rest
	// stands. It is zero if git may be changing files unseen.
	Stamp uint64       `cbor:"stamp,omitempty"`
	Held  snapshots.ID `cbor:"held,omitzero"`
}

// gitLook is a capture of the harness, and what git had to do with it.
type gitLook struct {
	gitRecord
	ledger   Ledger
	position reconcile.Position
	captured workspace.Capture
	repos    []*gitstate.Repo
	// changed is set when the record is not the stored one.
	changed bool
}

// lookAtGit decides whether the files are the owner's word. It has them captured again until git has done nothing from
// before the capture to after the decision, so that it never judges one state of git and offers the files of another.
func (l Ledger) lookAtGit(ctx context.Context, position reconcile.Position, captured workspace.Capture, again func() (workspace.Capture, error)) (*gitLook, error) {
	stored, err := state.Load[gitRecord](l.State.Path(state.GitState))
	if err != nil && !errors.Is(err, state.ErrDamaged) { // Without it, git's own log is gone by.
		return nil, err
	}
	look := &gitLook{gitRecord: stored, ledger: l, position: position}
	look.take(captured)
	if len(look.repos) == 0 {
		look.gitRecord, look.changed = gitRecord{Repos: stored.Repos}, stored.Stamp != 0 || stored.Pause != nil
		return look, nil
	}
	stamp := gitstate.Stamp(look.repos)
	if stamp == stored.Stamp && look.held() == stored.Held {
		return look, nil
	}
	look.changed = true
	for start := time.Now(); time.Since(start) < gitPatience; {
		if captured, err = again(); err != nil {
			return nil, err
		}
		look.take(captured)
		look.decide(ctx, stored.Repos, stamp)
		before := stamp
		if stamp = gitstate.Stamp(look.repos); stamp == before || ctx.Err() != nil {
			return look, ctx.Err()
		}
	}
	look.gitRecord = gitRecord{Repos: stored.Repos}
	look.pauseFor(&gitstate.Pause{Why: "git keeps changing the repository of the harness", Cure: "Let it finish"}, look.repos...)
	return look, nil
}

func (g *gitLook) take(captured workspace.Capture) {
	g.captured = captured
	g.repos = gitstate.Find(g.ledger.State.HarnessDir, g.ledger.State.Home, waysOut(captured))
}

// waysOut lists the paths of a harness that may lie in another repository than its root.
func waysOut(captured workspace.Capture) []string {
	paths := slices.Clone(captured.Links)
	for _, skipped := range captured.Skipped {
		if folder, nested := strings.CutSuffix(skipped, "/.git"); nested {
			paths = append(paths, folder)
		}
	}
	return paths
}

// decide makes the record for a capture that was begun at a stamp.
func (g *gitLook) decide(ctx context.Context, known map[string]gitstate.Memory, stamp uint64) {
	g.gitRecord = gitRecord{Repos: map[string]gitstate.Memory{}, Paths: waysOut(g.captured), Stamp: stamp}
	maps.Copy(g.Repos, known)
	for _, view := range g.views(ctx) {
		memory, pause := view.Check(known[view.GitDir])
		if pause == nil {
			var patience time.Duration
			patience, pause = view.Busy(memory)
			g.awaitChange(ctx, stamp, patience)
		}
		if view.Locked(memory) {
			g.Stamp = 0
		}
		if pause != nil && g.Pause == nil {
			g.pauseFor(pause, view.Repo)
		}
		g.Repos[view.GitDir] = memory
	}
	g.Held = g.held()
}

func (g *gitLook) pauseFor(pause *gitstate.Pause, repos ...*gitstate.Repo) {
	g.Pause, g.Signs = pause, PauseSigns{Found: time.Now().UnixNano(), Files: map[string][]string{}}
	for _, repo := range repos {
		maps.Copy(g.Signs.Files, repo.Signs())
	}
}

func (g *gitLook) awaitChange(ctx context.Context, stamp uint64, patience time.Duration) {
	for start := time.Now(); time.Since(start) < patience && gitstate.Stamp(g.repos) == stamp; {
		if !wake.Sleep(ctx, gitRecheck) {
			return
		}
	}
}

// held stands for the files that a pause is about, which can also be put right without git.
func (g *gitLook) held() snapshots.ID {
	if g.Pause == nil {
		return snapshots.ID{}
	}
	var ids []snapshots.ID
	for _, name := range g.Pause.Files {
		ids = append(ids, g.captured.Tree.Get(name).ID)
	}
	return wire.Hash(ids)
}

func (g *gitLook) save() error {
	if !g.changed {
		return nil
	}
	return state.Save(g.ledger.State.Path(state.GitState), g.gitRecord)
}

func (g *gitLook) views(ctx context.Context) []*gitstate.View {
	agreed := g.ledger.Agreed(g.position, g.ledger.State.Objects)
	harness := g.harness(agreed)
	harness.Unsent = unsent(g.captured.WithPrivacy, agreed, g.position)
	if info, err := os.Stat(g.ledger.path()); err == nil && !g.position.Head.IsZero() {
		harness.SyncedAt = info.ModTime()
	}
	return g.viewsOf(ctx, harness)
}

func (g *gitLook) viewsOf(ctx context.Context, harness gitstate.Harness) (views []*gitstate.View) {
	for _, repo := range g.repos {
		views = append(views, repo.View(ctx, g.ledger.askGit, g.ledger.State.Home, harness))
	}
	return views
}

func (g *gitLook) harness(agreed snapshots.Tree) gitstate.Harness {
	captured := g.captured
	return gitstate.Harness{
		Travels: func(name string) bool {
			listed := captured.Rules.Travels(name, false) || slices.Contains(captured.Links, name)
			return agreed.Has(name) || listed && captured.Scope.Sharing(name) < store.Local
		},
		ID: func(name string, data []byte) snapshots.ID {
			data, _ = captured.Rules.Convert(name, data) // One that is withheld is like no other.
			return snapshots.Sum(data)
		},
	}
}

func (l Ledger) askGit(ctx context.Context, in gitdir.Checkout, args ...string) (string, error) {
	return probe.New(probe.Options{Home: l.State.Home, HarnessDir: l.State.HarnessDir, Env: l.State.Environ()}).AskGit(ctx, in, args...)
}

// unsent lists the files whose content is not what the host last synced.
func unsent(tree, agreed snapshots.Tree, position reconcile.Position) map[string]gitstate.Edit {
	synced := map[string]snapshots.ID{}
	for d := range agreed.Diff(tree) {
		synced[d.Path] = d.Old.ID
	}
	for name, mark := range position.Marks {
		synced[name] = mark.Base.ID
		if mark.Wrote.ID == mark.Base.ID && !mark.Seen.IsZero() {
			synced[name] = mark.Seen.ID
		}
	}
	edits := map[string]gitstate.Edit{}
	for name, was := range synced {
		if now := tree.Get(name).ID; now != was && !tree.Hides(name) {
			edits[name] = gitstate.Edit{Synced: was, Now: now}
		}
	}
	return edits
}
