package store

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"hsync/snapshots"
)

// BenchmarkTenThousandFiles works on 1,000 skills of ten files, each about 2 KiB.
func BenchmarkTenThousandFiles(b *testing.B) {
	content := files{}
	for i := range 10_000 {
		content[fmt.Sprintf("skills/skill-%d/file-%d.md", i/10, i%10)] = strings.Repeat(fmt.Sprintf("line of file %6d\n", i), 100)
	}
	root := content.writeTo(b, b.TempDir())
	settle(b, root)
	cached := ScanOptions{Cache: &Cache{File: filepath.Join(b.TempDir(), "cache")}}
	stored := cached
	stored.Store = openStore(b, b.TempDir())
	snapshot := func(o ScanOptions) {
		if o.Store = openStore(b, o.Store.dir); o.Cache != nil {
			o.Cache = &Cache{File: o.Cache.File}
		}
		_, _, err := o.Store.Record(scan(b, root, o), snapshots.Snapshot{})
		check(b, err)
	}
	snapshot(stored)
	run := func(name string, do func()) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				do()
			}
		})
	}
	run("fingerprint first", func() { scan(b, root, ScanOptions{Cache: &Cache{File: filepath.Join(b.TempDir(), "cache")}}) })
	run("fingerprint unchanged", func() { scan(b, root, ScanOptions{Cache: &Cache{File: cached.Cache.File}}) })
	run("scan again in one process", func() { scan(b, root, stored) })
	run("snapshot first", func() { snapshot(ScanOptions{Store: openStore(b, b.TempDir())}) })
	run("snapshot unchanged", func() { snapshot(stored) })
}

func BenchmarkSmallCommit(b *testing.B) {
	s, i := openStore(b, b.TempDir()), 0
	for b.Loop() {
		batch := s.Batch()
		batch.Put(fmt.Append(nil, i))
		check(b, batch.Commit())
		i++
	}
	b.ReportMetric(float64(len(packsOf(b, s))), "packs")
}
