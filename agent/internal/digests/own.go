// Package digests makes this host's digest, and keeps the last one heard from each host.
package digests

import (
	"context"
	"slices"
	"time"

	"hsync/agent/internal/guards"
	"hsync/agent/internal/intent"
	"hsync/agent/internal/records"
	"hsync/agent/internal/state"
	"hsync/agent/internal/syncing"
	"hsync/agent/internal/wire"
	"hsync/agent/internal/workspace"
	"hsync/checks"
	"hsync/checks/policy"
	"hsync/parity"
)

// Own describes this host for its own reports, without its agent and with every result in full.
func (b Book) Own(ctx context.Context, rules *policy.Policy) (wire.Digest, error) {
	captured, err := b.Workspace.CaptureStored(rules)
	if err != nil {
		return wire.Digest{}, err
	}
	return describe(ctx, b.Workspace, captured, workspace.Live{Policy: rules, CachedOnly: true}, intent.Peek(b.State, rules), true)
}

// Next describes this host for the others. It is for an agent, which also asks its client after an update and notes what the update broke.
func (b Book) Next(ctx context.Context, captured workspace.Capture, rules *policy.Policy) (wire.Digest, error) {
	b.Workspace.AnnounceEntries()
	digest, err := describe(ctx, b.Workspace, captured, workspace.Live{Policy: rules, CachedOnly: true, FollowsClient: true}, b.Installs.Summary(ctx), false)
	last := lastWithClient(b.State.Path(state.LastClient), b.Last(b.State.Member.Self().ID).Digest, digest)
	digest.Update = updateSince(last, digest)
	return digest, err
}

// Current publishes this host's digest for a command, which cannot count on an agent.
func (b Book) Current(ctx context.Context) (Entry, error) {
	_, rules, err := b.State.Policy.InForce()
	if err != nil {
		return Entry{}, err
	}
	captured, err := b.Workspace.CaptureStored(rules)
	if err != nil {
		return Entry{}, err
	}
	digest, err := b.Next(ctx, captured, rules)
	if err != nil {
		return Entry{}, err
	}
	return b.Publish(ctx, digest)
}

// describe judges this host's harness, already captured into the store. The digest has no number yet. It runs no hook,
// but includes what an earlier run showed of those that have not changed.
func describe(ctx context.Context, ws *workspace.Workspace, captured workspace.Capture, live workspace.Live, installed *wire.Intent, whole bool) (wire.Digest, error) {
	doctor, err := ws.Doctor(workspace.View{Files: captured.FilesAfter()})
	if err != nil {
		return wire.Digest{}, err
	}
	exam := doctor.Host(ctx)
	_ = guards.Memory{State: ws.State, Workspace: ws}.Notice(ctx, exam) // A gate reports a memory that cannot be read.
	doctor.Live(ctx, &exam, live)
	if _, err := ws.State.Policy.Working(); err != nil {
		exam.Results = append(exam.Results, checks.BadPolicy.Outside("hsync.toml", checks.Finding{
			Message: "hsync.toml is malformed, so commands that read it stop.", Evidence: err.Error(),
		}))
	}
	exam.Results = append(exam.Results, captured.LeftBehind()...)
	held, err := records.Log{State: ws.State}.IDs()
	if err != nil {
		return wire.Digest{}, err
	}
	position, err := syncing.NewLedger(ws).Position()
	if err != nil {
		return wire.Digest{}, err
	}
	// The doctor may have seen files that are newer than the capture, and so may be the table that covers them.
	screen := workspace.NewScreen(ws.State.Policy.OwnScope(captured.Scope.Rules), exam.Inventory)
	listed := slices.DeleteFunc(Components(exam.Inventory, exam.Facts.OS), func(c parity.Component) bool { return screen.Hides(c.Ref()) })
	identify(listed, installed)
	components, parts := encodeComponents(listed)
	digest := wire.Digest{
		Format: wire.Format, Time: time.Now(), Hsync: state.Version(), Facts: *exam.Facts,
		Tree: captured.ID, Components: components, Scope: captured.Scope.ID(),
		Records: wire.Hash(held), Round: position.Head, Results: checks.Sorted(exam.Results), Intent: installed,
	}
	digest.Standing = standingOf(ws, captured, position)
	if exam.Live != nil {
		digest.Behaviour, digest.Tools = exam.Live.Behaviour, exam.Live.Tools
	}
	if !whole {
		digest.Results, digest.Behaviour = screen.Conceal(digest.Results), screen.Behaviour(digest.Behaviour)
		digest.Facts.Tools, digest.Tools = screen.Tools(exam), screen.ServerTools(digest.Tools)
	}
	if err := ctx.Err(); err != nil {
		return wire.Digest{}, err
	}
	return digest, state.Keep(ws.State.Objects, parts)
}

// lastWithClient is the digest to compare a new one with. While an update is being installed the client may be absent,
// or too slow to give its version, so the last digest from before that is kept in a file.
func lastWithClient(file string, last, now wire.Digest) wire.Digest {
	had, has := last.Facts.Client != "", now.Facts.Client != ""
	if had && !has {
		state.SaveCache(file, last)
	}
	if !had && has {
		if kept, err := state.Load[wire.Digest](file); err == nil {
			return kept
		}
	}
	return last
}

// updateSince says what an update of the client has broken, given the host's last digest and its new one. It is nil
// when there was no update, and once nothing is broken and the harness has changed.
func updateSince(last, now wire.Digest) *wire.ClientUpdate {
	from, to := last.Facts.Client, now.Facts.Client
	updated, sameFiles := from != to && from != "" && to != "", last.Tree == now.Tree
	if !updated && last.Update == nil {
		return nil
	}
	update := &wire.ClientUpdate{From: from, To: to}
	var earlier []string
	if last.Update != nil {
		earlier = last.Update.Broke
	}
	for _, result := range now.Results {
		isNew := !slices.ContainsFunc(last.Results, func(r checks.Result) bool { return r.Finding == result.Finding && r.IsFinding() })
		// Beside an edit, only what the client itself says can be blamed on the update. That may also come late.
		byClient := result.Family() == checks.ClientFamily
		blamed := isNew && (updated && sameFiles || byClient && (updated || sameFiles))
		if result.IsFinding() && (blamed || slices.Contains(earlier, result.Finding)) {
			update.Broke = append(update.Broke, result.Finding)
		}
	}
	switch {
	case !updated && update.Broke == nil && !sameFiles:
		return nil
	case !updated:
		update.From, update.To = last.Update.From, last.Update.To
	case slices.ContainsFunc(update.Broke, func(finding string) bool { return slices.Contains(earlier, finding) }):
		update.From = last.Update.From
	}
	return update
}
