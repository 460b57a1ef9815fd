package syncing

import (
	"bytes"
	"context"
	"maps"
	"os"

	"hsync/agent/internal/state"
	"hsync/agent/internal/wire"
	"hsync/agent/internal/workspace"
	"hsync/checks/policy"
	"hsync/checks/portable"
	"hsync/diffing/reconcile"
	"hsync/snapshots"
	"hsync/snapshots/store"
)

// A host that has only a part of the settings offers them whole, with the rest as it last synced it. So a merge needs
// to know nothing of parts, and what the host lacks is no deletion.

// synced is where a host stands.
type synced struct {
	position reconcile.Position
	agreed   snapshots.Tree
}

func (l Ledger) synced() (synced, error) {
	position, err := l.Position()
	return synced{position, l.Agreed(position, l.State.Objects)}, err
}

// entry is the version of a file from which the host's edits are measured, as the host held it.
func (s synced) entry(path string) snapshots.Entry {
	mark, marked := s.position.Marks[path]
	switch {
	case !marked:
		return s.agreed.Get(path)
	case mark.Wrote != mark.Seen:
		return mark.Seen
	}
	return mark.Base
}

// has reports whether a version of a file is one that other hosts have been given too.
func (s synced) has(path string, id snapshots.ID) bool {
	return id == s.entry(path).ID || id == s.agreed.Get(path).ID
}

// content is nil for a file that is absent or lost.
func (l Ledger) content(entry snapshots.Entry) []byte {
	if entry.ID.IsZero() {
		return nil
	}
	data, _ := l.State.Objects.GetCurrent(entry.ID)
	return data
}

// Stranded names what another policy would take from this host, and no other host has been given as it is here.
func (l Ledger) Stranded(captured workspace.Capture, next *policy.Policy) (names []string, err error) {
	last, err := l.synced()
	scope := captured.Scope
	for path := range captured.Exact.Paths() {
		if !scope.Excludes(path) && !next.Belongs(path, scope.Host, scope.OS) && !last.has(path, captured.Exact.Get(path).ID) {
			names = append(names, path)
		}
	}
	own, _ := state.ReadRegular(captured.Files, portable.SettingsFile) // Without it, there is no hook to strand.
	for _, leftover := range l.State.OwnRules(next).Leftovers(own, l.content(last.entry(portable.SettingsFile))) {
		if !leftover.Shared && scope.Rules.AudienceOfPiece(leftover.Piece).Includes(scope.Host, scope.OS) {
			names = append(names, NameOfPiece(leftover.Piece))
		}
	}
	return names, err
}

// Follow brings this host's base up to date with the policy in force. Where the host has a say again in a setting, what
// it holds there is then no edit.
func (l Ledger) Follow(ctx context.Context) error {
	unlock, err := l.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	return l.follow()
}

// follow saves the policy last, since doing it all again is harmless.
func (l Ledger) follow() error {
	accepted, rules, err := l.State.Policy.InForce()
	followed, _ := state.Load[*wire.Policy](l.State.Path(state.SyncPolicy))
	if err != nil || followed != nil && followed.ID() == accepted.ID() {
		return err
	}
	last, err := l.synced()
	if err != nil {
		return err
	}
	if followed == nil { // The file that was last synced is the next best record.
		followed = &wire.Policy{Text: l.content(last.agreed.Get(policy.FileName))}
	}
	if earlier, err := policy.Parse(followed.Text); err == nil && !last.position.Head.IsZero() {
		if done, err := l.rejoin(last, l.State.OwnRules(earlier).Part, l.State.OwnRules(rules)); !done {
			return err
		}
	}
	return state.Save(l.State.Path(state.SyncPolicy), &wire.Policy{Text: accepted.Text})
}

// rejoin reports false while this host's settings cannot be read, and so take no part in a sync either.
func (l Ledger) rejoin(last synced, earlier portable.Part, rules portable.Rules) (done bool, err error) {
	if earlier.IsWhole() {
		return true, nil
	}
	own, unread := state.ReadRegular(os.DirFS(l.State.HarnessDir), portable.SettingsFile)
	held, withheld := rules.Convert(portable.SettingsFile, own)
	if withheld != "" && !os.IsNotExist(unread) {
		return false, nil
	}
	mark, marked := last.position.Marks[portable.SettingsFile]
	if !marked {
		mark = reconcile.Mark{Base: last.agreed.Get(portable.SettingsFile), Round: last.position.Head}
	}
	var made [][]byte
	for _, entry := range []*snapshots.Entry{&mark.Base, &mark.Wrote, &mark.Seen} {
		was := l.content(*entry)
		if now := rules.Rejoin(earlier, was, held); !bytes.Equal(now, was) {
			entry.ID, made = snapshots.Sum(now), append(made, now)
		}
	}
	if len(made) == 0 {
		return true, nil
	}
	mark.Sent = true // No round has this base, so it must not be rewound to one.
	if err := state.Keep(l.State.Objects, made); err != nil {
		return false, err
	}
	err = l.Advance(last.position, withMark(last.position, portable.SettingsFile, mark), "", nil)
	return err == nil, err
}

func withMark(position reconcile.Position, path string, mark reconcile.Mark) reconcile.Position {
	marks := map[string]reconcile.Mark{}
	maps.Copy(marks, position.Marks)
	marks[path], position.Marks = mark, marks
	return position
}

// offerPart completes an offer for a host that may have only a part of the harness. It gives the entries that the
// offer has in the place of the recorded ones. The caller holds the lock.
func (l Ledger) offerPart(ctx context.Context, offer *wire.Offer, batch *store.Batch, recorded workspace.Recorded) (map[string]snapshots.Entry, error) {
	if err := l.follow(); err != nil {
		return nil, err
	}
	last, err := l.synced()
	if err != nil {
		return nil, err
	}
	offer.Position, offer.PositionID = last.position, wire.Hash(last.position)
	// A host that is paused may be looking at an old version of hsync.toml.
	if offer.Paused == nil {
		if offer.Part.Stale, err = l.State.Policy.Tighten(ctx, l.content(last.entry(policy.FileName))); err != nil {
			return nil, err
		}
	}
	accepted, inForce, err := l.State.Policy.InForce()
	if err != nil {
		return nil, err
	}
	offer.Part.Policy, offer.Part.Awaiting = accepted.ID(), l.State.Policy.Awaiting()
	offer.Part.Stale = offer.Part.Stale || inForce.OnlyKey() != recorded.Scope.Rules.OnlyKey()
	if recorded.Rules.Part.IsWhole() {
		return nil, nil
	}
	base := last.entry(portable.SettingsFile)
	shared := l.content(base)
	if offer.Part.Surplus, offer.Part.Stays, err = l.surplus(recorded.Capture, last, shared); err != nil {
		return nil, err
	}
	// Another host may have the base that this one has lost, and would take what is apart here for deleted.
	if shared == nil && (!base.IsZero() || last.agreed.IsZero() && !last.position.Head.IsZero()) {
		offer.Position = withMark(offer.Position, portable.SettingsFile, reconcile.Mark{})
	}
	entry := recorded.WithPrivacy.Get(portable.SettingsFile)
	held := l.content(entry)
	if held == nil || shared == nil {
		return nil, nil
	}
	entry.ID = batch.Put(recorded.Rules.Complete(held, shared))
	return map[string]snapshots.Entry{portable.SettingsFile: entry}, nil
}
