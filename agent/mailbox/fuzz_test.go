package mailbox_test

import (
	"os"
	"path/filepath"
	"testing"

	"hsync/agent/internal/carrier"
	"hsync/agent/internal/hosttest"
	"hsync/agent/internal/wire"
	"hsync/agent/mailbox"
	"hsync/diffing/reconcile"
	"hsync/snapshots"
	"hsync/snapshots/store"
	"hsync/transport"
)

// FuzzLetter has a member seal the fuzzer's letter and parcel. Reading them must neither crash nor touch the harness.
func FuzzLetter(f *testing.F) {
	round := reconcile.Round{Number: 9, Tree: snapshots.Sum([]byte("lost"))}
	position := reconcile.Position{Head: round.ID(), Rebases: []reconcile.Rebase{{From: round.ID(), Into: round.ID(), Number: 9}}}
	f.Add(wire.Encode(wire.Letter{Format: wire.Format, Edition: 1, Ack: wire.Ack{Taken: 1 << 63, Need: []snapshots.ID{round.Tree}}, News: wire.News{
		Offer: wire.Offer{Tree: round.Tree, Position: position}, Replies: []wire.Reply{{Problem: "no"}}, Passed: []snapshots.ID{round.Tree},
		Proposals: []wire.Proposal{{Change: &wire.Change{Tree: round.Tree}}},
	}}), wire.Encode([]store.Object{{Data: round.Encode()}, {Withdrawn: round.Tree}}))
	f.Add(wire.Encode(wire.Letter{Edition: 1, News: wire.News{NewRecords: []transport.Signed{{Body: []byte{0xa0}}}}}), []byte{0x80})
	f.Fuzz(func(t *testing.T, message, parcel []byte) {
		hosttest.Run(t, func(t *testing.T) {
			mac, pc := hosttest.Pair(t, hosttest.NewRule)
			mac.Stopped.Store(true)
			pc.Stopped.Store(true)
			box := filepath.Join(t.TempDir(), carrier.FolderName)
			set(t, mac, box)
			leave := func(kind string, sealed []byte, err error) wire.Parcel {
				must(t, err)
				name := string(carrier.NameOf(tagOf(pc), tagOf(mac), kind, sealed))
				must(t, os.WriteFile(filepath.Join(box, name), sealed, 0o600))
				return wire.Parcel{Name: name, Size: int64(len(sealed)), Edition: 1}
			}
			// What no fuzzer could guess comes from the honest letter.
			var honest, letter wire.Letter
			for name, sealed := range filesIn(t, box) {
				if _, opened, err := pc.State.Member.Unseal(t.Context(), sealed); err == nil {
					must(t, wire.Decode(opened, &honest))
				}
				must(t, os.Remove(filepath.Join(box, name)))
			}
			if wire.Decode(message, &letter) == nil {
				sealed, err := mac.State.Member.Encrypt(pc.ID(), parcel)
				letter.Parcels = append(letter.Parcels, leave("parcel", sealed, err))
				letter.News.Scope, letter.News.Digest = honest.News.Scope, honest.News.Digest
				message = wire.Encode(letter)
			}
			sealed, err := mac.State.Member.Seal(pc.ID(), message)
			leave("letter", sealed, err)
			_, err = pc.Mailbox.Set(t.Context(), box)
			must(t, err)
			pc.Mailbox.Post(t.Context(), mailbox.PostOptions{})
			pc.Holds(hosttest.NewRule)
		})
	})
}
