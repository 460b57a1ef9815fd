package syncing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"

	"hsync/agent/internal/copier"
	"hsync/agent/internal/state"
	"hsync/agent/internal/wire"
	"hsync/agent/internal/workspace"
	"hsync/checks/portable"
	"hsync/diffing/reconcile"
	"hsync/snapshots"
	"hsync/snapshots/store"
)

// ErrCopied is about a folder that is left to another program.
var ErrCopied = errors.New("already copies it")

// MemoryLedger keeps the position of one folder of memory. It goes by where the folder lies, so the folder of a project
// that has moved starts afresh, and nothing that it lacks is a deletion.
func MemoryLedger(ws *workspace.Workspace, dir string) Ledger {
	return Ledger{State: ws.State, Workspace: ws, file: ws.State.Path(state.MemoryPositions, snapshots.Sum([]byte(dir)).String()+".cbor")}
}

// MemoryPositions has one position for each folder that has been synced.
func MemoryPositions(st *state.State) (positions []reconcile.Position, err error) {
	files, err := fs.Glob(os.DirFS(st.Path(state.MemoryPositions)), "*.cbor")
	for _, file := range files {
		position, unread := Ledger{State: st, file: st.Path(state.MemoryPositions, file)}.Position()
		positions, err = append(positions, position), cmp.Or(err, unread)
	}
	return positions, err
}

// OfferMemory captures a folder of memory. One that is gone is forgotten, and so gets everything back.
func OfferMemory(ctx context.Context, ws *workspace.Workspace, dir string, rules portable.Rules) (wire.Offer, error) {
	if other, managed := copier.Of(dir, ws.State.Home); managed {
		return wire.Offer{}, fmt.Errorf("%s %w", other.Name, ErrCopied)
	}
	l := MemoryLedger(ws, dir)
	unlock, err := l.Lock(ctx)
	if err != nil {
		return wire.Offer{}, err
	}
	defer unlock()
	var scanned store.Scanned
	if _, err = os.Lstat(dir); errors.Is(err, fs.ErrNotExist) {
		err = os.RemoveAll(l.path())
	} else {
		scanned, err = store.Scan(dir, store.ScanOptions{
			Include: rules.Travels, Refuse: ws.Links(dir, rules).Refuse, Convert: rules.Convert, Store: ws.State.Objects,
			Cache: &store.Cache{File: ws.State.CachePath(dir, "stat")}, CacheKey: state.Version() + rules.Key(),
		})
	}
	position, unread := l.Position()
	if err = cmp.Or(err, unread); err != nil {
		return wire.Offer{}, err
	}
	// Nothing runs a note, and Windows could not keep the bit.
	notes := map[string]snapshots.Entry{}
	for path, entry := range scanned.WithPrivacy.All() {
		entry.Exec = false
		notes[path] = entry
	}
	tree := snapshots.TreeOf(notes)
	conflicted := l.conflictedNotes(tree, position)
	root, err := l.putOffer(ws.State.Objects.Batch(), dir, tree.Update(conflicted), position)
	replaces := replacements(ws.State.Objects, scanned, l.Agreed(position, ws.State.Objects))
	return wire.Offer{
		Format: wire.Format, Tree: root, Position: position, PositionID: wire.Hash(position),
		Replaces: replaces, Conflicted: slices.Sorted(maps.Keys(conflicted)),
	}, err
}
