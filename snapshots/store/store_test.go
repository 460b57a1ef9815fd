package store

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"hsync/snapshots"
)

func TestPrivateBytesAreNeverServed(t *testing.T) {
	s := newStore(t)
	root := files{"settings.json": "shared local:hunter2", "a.key": "hunter3", "plain": "text"}.writeTo(t, t.TempDir())
	snap := record(t, s, root)
	for _, secret := range []string{"shared local:hunter2", "hunter3"} {
		id := sum(secret)
		if _, err := s.Get(id); !errors.Is(err, ErrNotFound) || s.Has(id) {
			t.Errorf("Get of %q: %v", secret, err)
		}
		data, err := s.Read(id)
		check(t, err)
		equal(t, "Read", string(data), secret)
		for _, p := range s.shared.current() {
			check(t, p.each(func(object snapshots.ID, stored []byte) {
				if data, _ := decodeObject(object, stored); bytes.Contains(data, id[:]) || bytes.Contains(data, []byte("hunter")) {
					t.Errorf("the shared object %q gives away %q", data, secret)
				}
			}))
		}
	}
	tree, err := s.ReadTree(snap.Tree)
	check(t, err)
	equal(t, "tree", tree, snapshots.TreeOf(map[string]snapshots.Entry{
		"settings.json": {ID: sum("shared "), Exec: tree.Get("plain").Exec},
		"plain":         {ID: sum("text"), Exec: tree.Get("plain").Exec},
		"a.key":         {Unknown: "withheld"},
	}))
}

func TestContentIsStoredOnceAndCompressed(t *testing.T) {
	s := newStore(t)
	text := bytes.Repeat([]byte("the same line\n"), 100_000)
	for range 2 {
		b := s.Batch()
		inParallel(2000, func(i int) { b.Put(fmt.Append(nil, i%1000)) })
		b.Put(text)
		b.PutPrivate(text)
		check(t, b.Commit())
	}
	if packs, size := packsOf(t, s), onDisk(t, s.dir).size(); len(packs) != 1 || size > 50_000 {
		t.Errorf("%d packs, %d bytes", len(packs), size)
	}
	if got, err := openStore(t, s.dir).Get(snapshots.Sum(text)); !bytes.Equal(got, text) {
		t.Errorf("read %d bytes, %v", len(got), err)
	}
}

func TestLargeBatchesAreWrittenAsTheyGo(t *testing.T) {
	s, random := newStore(t), rand.NewChaCha8([32]byte{})
	b, data := s.Batch(), make([]byte, 1<<20)
	for range 9 {
		_, _ = random.Read(data)
		b.Put(data)
	}
	equal(t, "packs before Commit", len(packsOf(t, s)), 2)
	b.Put(make([]byte, maxObject+1))
	wantError(t, b.Commit(), "over the limit")
}

func TestManySmallCommitsBesideOneAnother(t *testing.T) {
	dir := newStore(t).dir
	var wg sync.WaitGroup
	for writer := range 3 {
		mine, other := openStore(t, dir), openStore(t, dir)
		wg.Go(func() {
			for i := range 80 {
				b := mine.Batch()
				b.Put(fmt.Append(nil, writer, i))
				commitErr := b.Commit()
				if _, err := other.Get(sum(fmt.Sprint(writer, i/2))); err != nil || commitErr != nil {
					t.Error(commitErr, err)
				}
			}
		})
	}
	wg.Wait()
	s := openStore(t, dir)
	for i := range 240 {
		if !s.Has(sum(fmt.Sprint(i%3, i/3))) {
			t.Errorf("lost object %d", i)
		}
	}
	if n := len(packsOf(t, s)); n > 40 {
		t.Errorf("240 commits left %d packs", n)
	}
}

func TestDamagedObjectIsNamedAndMended(t *testing.T) {
	s := newStore(t)
	root := files{"a": "precious"}.writeTo(t, t.TempDir())
	scan(t, root, ScanOptions{Store: s})
	damage(t, packsOf(t, s)[0], "precious")
	record(t, s, root)
	wantError(t, openStore(t, s.dir).Verify(), sum("precious").String()+": damaged")
	if _, err := s.Get(sum("precious")); !errors.Is(err, ErrDamaged) || s.Has(sum("precious")) {
		t.Fatalf("Get: %v", err)
	}
	empty := t.TempDir()
	wantError(t, s.Apply(t.Context(), empty, snapshots.Plan{{Path: "a", New: snapshots.File{ID: sum("precious")}}}, Cause{}), "damaged")
	equal(t, "restored", onDisk(t, empty), files{})

	// A scan stores a sound copy, and a merge keeps that one: the closing Verify shows it.
	record(t, s, root)
	packs := s.shared.current()
	check(t, s.shared.repack(func(snapshots.ID) bool { return true }, packs...))
	for _, p := range packs {
		check(t, os.Remove(p.path))
	}
}

func TestVerifyNamesALostPack(t *testing.T) {
	s := openStore(t, t.TempDir())
	root := files{"a": "content"}.writeTo(t, t.TempDir())
	batch := s.Batch()
	batch.Put([]byte("content"))
	check(t, batch.Commit())
	pack := packsOf(t, s)[0]
	snap := record(t, s, root)
	check(t, os.Truncate(pack, 5))
	err := openStore(t, s.dir).Verify()
	wantError(t, err, filepath.Base(pack)+" is damaged")
	wantError(t, err, "snapshot "+snap.ID().Short()+": object "+sum("content").String())
}

func TestMissingFeedsAPeerInAFewRounds(t *testing.T) {
	source, peer := newStore(t), newStore(t)
	content := files{"a/b/c": "deep", "x.key": "secret", "twin": "deep"}
	for i := range 100 {
		content[fmt.Sprint("many/", i)] = fmt.Sprint(i)
	}
	root := content.writeTo(t, t.TempDir())
	feed := func() (rounds, objects int) {
		tree := record(t, source, root).Tree
		for ids := peer.Lacks(tree, Wanted{}); len(ids) > 0; ids = peer.Lacks(tree, Wanted{}) {
			b := peer.Batch()
			for _, id := range ids {
				data, err := source.Get(id)
				check(t, err)
				b.Put(data)
			}
			check(t, b.Commit())
			rounds, objects = rounds+1, objects+len(ids)
		}
		got, err := peer.ReadTree(tree)
		check(t, err)
		for path, entry := range got.All() {
			equal(t, path, peer.Has(entry.ID), entry.Unknown == "")
		}
		return rounds, objects
	}
	rounds, _ := feed()
	equal(t, "rounds", rounds, 4)
	files{"many/7": "edited"}.writeTo(t, root)
	_, objects := feed()
	equal(t, "objects for one edit", objects, 4)
}

func TestNewerStoreIsRefused(t *testing.T) {
	s := At(files{"format": "hsync store 3\n"}.writeTo(t, t.TempDir()))
	_, get := s.Get(sum("absent"))
	_, read := s.Read(sum("absent"))
	_, _, head := s.Head()
	_, log := s.Log()
	_, applied := s.Applied()
	_, prune := s.Prune(t.Context(), PruneOptions{})
	stored := s.Import([]Object{{Data: []byte("new")}, {Withdrawn: sum("gone")}})
	for i, err := range []error{s.Usable(), get, read, head, log, applied, prune, stored, s.Verify()} {
		if !errors.Is(err, snapshots.ErrNewerFormat) || !strings.Contains(err.Error(), "upgrade") {
			t.Errorf("use %d: %v", i, err)
		}
	}
}
