package syncing

import (
	"context"
	"maps"

	"hsync/agent/internal/gitstate"
	"hsync/agent/internal/state"
	"hsync/agent/internal/wire"
	"hsync/agent/internal/workspace"
	"hsync/internal/secret"
)

func (g gitRecord) wait(host string) *wire.Wait {
	if g.Pause == nil {
		return nil
	}
	return &wire.Wait{
		Cause: wire.Paused, What: "every change", Hosts: []string{host},
		Why:  "On " + host + ", " + secret.RedactProse(g.Pause.Why) + ".",
		Next: secret.RedactProse(g.Pause.Cure) + ". To sync the files as they are, run `hsync resume` on " + host + ".",
	}
}

// lookNow captures the harness for itself, and stores nothing.
func (l Ledger) lookNow(ctx context.Context) (*gitLook, error) {
	capture := func() (workspace.Capture, error) { return l.Workspace.Capture(l.State.Policy.Lenient(), nil) }
	position, err := l.Position()
	if err != nil {
		return nil, err
	}
	captured, err := capture()
	if err != nil {
		return nil, err
	}
	return l.lookAtGit(ctx, position, captured, capture)
}

// Paused says why this host would take no part in a sync now, or is nil. It scans the harness only if git has done
// something since the last offer, or that was paused.
func (l Ledger) Paused() *wire.Wait {
	stored, _ := state.Load[gitRecord](l.State.Path(state.GitState)) // The next offer makes it again.
	repos := gitstate.Find(l.State.HarnessDir, l.State.Home, stored.Paths)
	if stored.Pause == nil && (len(repos) == 0 || gitstate.Stamp(repos) == stored.Stamp) {
		return nil
	}
	look, err := l.lookNow(context.Background())
	if err != nil { // A harness that cannot be read is reported as that, and has ended no pause.
		return stored.wait(l.State.Member.Name())
	}
	return look.wait(l.State.Member.Name())
}

// PauseSigns say where the end of a pause will show.
type PauseSigns struct {
	// Found tells one finding of a pause from the next, and is zero if there is none.
	Found int64 `cbor:"found"`
	// Files are git's own, by folder.
	Files map[string][]string `cbor:"files"`
}

// PauseSigns are those of the last offer.
func (l Ledger) PauseSigns() PauseSigns {
	stored, _ := state.Load[gitRecord](l.State.Path(state.GitState)) // The next offer makes it again.
	return stored.Signs
}

// Resumption is the owner's word that the files are meant as git has left them, not yet given.
type Resumption struct {
	// Why is empty if nothing is paused.
	Why string `json:"why,omitempty"`
	// Files are those that would go to the other hosts.
	Files []string `json:"files,omitempty"`

	ledger   Ledger
	accepted map[string]gitstate.Memory
}

// PlanResume takes git's state as it is now. Whatever git does before Accept is not covered.
func (l Ledger) PlanResume(ctx context.Context) (*Resumption, error) {
	look, err := l.lookNow(ctx)
	if err != nil || look.Pause == nil {
		return &Resumption{}, err
	}
	r := &Resumption{Why: look.Pause.Why, ledger: l, accepted: maps.Clone(look.Repos)}
	for _, view := range look.views(ctx) {
		if _, pause := view.Check(look.Repos[view.GitDir]); pause != nil || view.Locked(look.Repos[view.GitDir]) {
			r.accepted[view.GitDir] = view.Accept(look.Repos[view.GitDir])
			r.Files = append(r.Files, view.Unsent()...)
		}
	}
	return r, nil
}

// Accept ends the pause.
func (r *Resumption) Accept(ctx context.Context) error {
	unlock, err := r.ledger.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	return state.Save(r.ledger.State.Path(state.GitState), gitRecord{Repos: r.accepted})
}
