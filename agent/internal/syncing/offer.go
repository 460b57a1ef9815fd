package syncing

import (
	"bytes"
	"cmp"
	"context"
	"io/fs"
	"maps"
	"runtime"
	"slices"
	"strings"

	"hsync/agent/internal/copier"
	"hsync/agent/internal/state"
	"hsync/agent/internal/wire"
	"hsync/agent/internal/workspace"
	"hsync/checks/facts"
	"hsync/checks/policy"
	"hsync/diffing/reconcile"
	"hsync/snapshots"
	"hsync/snapshots/store"
)

// Offer captures this host's harness for a sync. With watched, the agent's last scan will do: an edit that it has
// missed is never overwritten, and goes with the next sync.
func (l Ledger) Offer(ctx context.Context, rules *policy.Policy, host string, watched bool) (wire.Offer, error) {
	ws := l.Workspace
	unlock, err := l.Lock(ctx)
	if err != nil {
		return wire.Offer{}, err
	}
	defer unlock()
	offer := wire.Offer{Format: wire.Format}
	if offer.Position, err = l.Position(); err != nil {
		return wire.Offer{}, err
	}
	offer.PositionID = wire.Hash(offer.Position)
	if offer.Roles, err = Roles(ws.State); err != nil {
		return wire.Offer{}, err
	}
	offer.Shared = Shared(ws.State)
	config, err := ws.State.Config()
	if err != nil {
		return wire.Offer{}, err
	}
	offer.OS = cmp.Or(config.Simulate, facts.OS(runtime.GOOS))
	if other, managed := copier.Of(ws.State.HarnessDir, ws.State.Home); managed {
		offer.Copier, offer.CopierFolder = other.Name, other.Folder
	}
	recorded, fresh := ws.LastRecorded()
	// After another process has synced, the files from before would read as edits that take its sync back.
	head, _, err := ws.State.Objects.Head()
	fresh = fresh && err == nil && head.ID() == recorded.Snapshot.ID()
	scope := ws.State.Policy.OwnScope(rules)
	if !watched || !fresh || recorded.Scope.Key() != scope.Key() {
		if recorded, err = ws.Snapshot(ctx, rules, host, ""); err != nil {
			return wire.Offer{}, err
		}
	}
	git, err := l.lookAtGit(ctx, offer.Position, recorded.Capture, func() (_ workspace.Capture, err error) {
		recorded, err = l.snapshotAgain(ctx, rules, host, watched)
		return recorded.Capture, err
	})
	if err == nil {
		err = git.save()
	}
	if err != nil {
		return wire.Offer{}, err
	}
	offer.Paused = git.wait(host)
	offer.Unaccepted = scope.Unaccepted() || recorded.Scope.Unaccepted()
	agreed := l.Agreed(offer.Position, ws.State.Objects)
	offer.Replaces = replacements(ws.State.Objects, recorded.Scanned, agreed)
	offer.IdleUnknown = agreed.IsZero() && !offer.Position.Head.IsZero()
	batch := ws.State.Objects.Batch()
	idle := idleFiles(batch, recorded, offer.Position, agreed)
	offer.Idle = slices.Sorted(maps.Keys(idle))
	conflicted := git.conflicted(ctx)
	offer.Conflicted = slices.Sorted(maps.Keys(conflicted))
	completed, err := l.offerPart(ctx, &offer, batch, recorded)
	if err != nil {
		return wire.Offer{}, err
	}
	tree := recorded.WithPrivacy.Update(idle).Update(completed).Update(conflicted)
	offer.Tree, err = l.putOffer(batch, ws.State.HarnessDir, tree, offer.Position)
	return offer, err
}

func (l Ledger) snapshotAgain(ctx context.Context, rules *policy.Policy, host string, watched bool) (workspace.Recorded, error) {
	if watched && l.Workspace.Watch != nil {
		return l.Workspace.Watch.Snapshot(ctx, rules, host)
	}
	return l.Workspace.Snapshot(ctx, rules, host, "")
}

// idleFiles stores the files that were synced once and that no component runs any more, or that now stay on this host.
// They have only dropped out of the tree, and must not read as deleted.
func idleFiles(batch *store.Batch, recorded workspace.Recorded, position reconcile.Position, agreed snapshots.Tree) map[string]snapshots.Entry {
	synced := slices.Collect(maps.Keys(position.Marks))
	for d := range agreed.Diff(recorded.WithPrivacy) {
		synced = append(synced, d.Path)
	}
	idle := map[string]snapshots.Entry{}
	for _, path := range synced {
		if !recorded.Tree.Has(path) && !recorded.Tree.Hides(path) && workspace.WasInstalled(agreed, path) {
			idle[path] = agreed.Get(path)
			continue
		}
		if recorded.Tree.Has(path) || recorded.Tree.Hides(path) || recorded.Rules.Travels(path, false) && recorded.Exact.Get(path).IsZero() {
			continue
		}
		if stat, err := fs.Stat(recorded.Files, path); err == nil && !stat.IsDir() {
			idle[path] = idleEntry(recorded.Capture, path, stat.Mode(), batch)
		}
	}
	return idle
}

func idleEntry(captured workspace.Capture, path string, mode fs.FileMode, batch *store.Batch) snapshots.Entry {
	rules, sharing := captured.Rules, captured.Scope.Sharing(path)
	rules.Reached = []string{path}
	data, err := state.ReadRegular(captured.Files, path)
	data, withheld := rules.Convert(path, data)
	travels := rules.Travels(path, false) && !captured.Leads.Private(path) && sharing < store.Local && !captured.IsConfined(path)
	if err != nil || withheld != "" || !travels || len(data) > store.MaxFileSize {
		return snapshots.Entry{Unknown: "ignored"}
	}
	executable := mode&0o100 != 0 || runtime.GOOS == "windows" && bytes.HasPrefix(data, []byte("#!"))
	private := snapshots.PrivacyOf(path, func(name string) bool {
		stat, err := fs.Stat(captured.Files, name)
		return err == nil && snapshots.IsPrivate(stat.Mode())
	})
	return snapshots.Entry{ID: batch.PutFor(sharing, data), Exec: executable, Private: private}
}

// putOffer commits the tree to offer for a folder. On a disk that keeps no modes, it first marks what is private.
func (l Ledger) putOffer(batch *store.Batch, dir string, tree snapshots.Tree, position reconcile.Position) (snapshots.ID, error) {
	marks, err := l.State.Marks(dir)
	if err != nil {
		return snapshots.ID{}, err
	}
	if marks.Kept() {
		if err := marks.Add(tree.PrivacyFrom(l.Agreed(position, l.State.Objects))); err != nil {
			return snapshots.ID{}, err
		}
		private := map[string]snapshots.Entry{}
		for path, entry := range tree.All() {
			if privacy := marks.Of(path); privacy != 0 {
				private[path] = entry.WithPrivacy(privacy)
			}
		}
		tree = tree.Update(private)
	}
	return batch.PutTree(tree), batch.Commit()
}

// replacements lists, for each new file that is withheld, the deleted files of which it has most lines. Only this host
// can tell, as no other sees the content.
func replacements(objects *store.Store, scanned store.Scanned, agreed snapshots.Tree) map[string][]string {
	withheld := map[string]map[string]bool{}
	for path := range scanned.Tree.Unknown() {
		if file := scanned.Exact.Get(path); !file.IsZero() && agreed.Get(path).ID.IsZero() {
			withheld[path] = linesOf(objects, file.ID)
		}
	}
	if len(withheld) == 0 {
		return nil
	}
	replaces := map[string][]string{}
	for d := range agreed.Diff(scanned.WithPrivacy) {
		if !d.New.IsZero() {
			continue
		}
		old := linesOf(objects, d.Old.ID)
		for path, lines := range withheld {
			if hasMost(lines, old) {
				replaces[path] = append(replaces[path], d.Path)
			}
		}
	}
	return replaces
}

// linesOf leaves out the lines that files of any content share.
func linesOf(objects *store.Store, id snapshots.ID) map[string]bool {
	const shortest = 8
	data, _ := objects.Read(id) // What is lost resembles nothing.
	lines := map[string]bool{}
	for line := range strings.Lines(string(data)) {
		if line = strings.TrimSpace(line); len(line) >= shortest && !strings.HasPrefix(line, "#!") {
			lines[line] = true
		}
	}
	return lines
}

func hasMost(lines, of map[string]bool) bool {
	shared := 0
	for line := range of {
		if lines[line] {
			shared++
		}
	}
	return shared > 0 && 2*shared >= len(of)
}
