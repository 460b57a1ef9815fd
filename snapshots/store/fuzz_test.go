package store

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"hsync/snapshots"
)

func FuzzPack(f *testing.F) {
	contents := map[snapshots.ID][]byte{}
	var d draft
	for _, data := range [][]byte{[]byte("short"), bytes.Repeat([]byte("compresses "), 50)} {
		contents[snapshots.Sum(data)] = data
		d.add(snapshots.Sum(data), encodeObject(data))
	}
	dir := f.TempDir()
	if err := d.write(dir); err != nil {
		f.Fatal(err)
	}
	paths, _ := filepath.Glob(filepath.Join(dir, "*"+packSuffix))
	whole, _ := os.ReadFile(paths[0])
	f.Add(whole)
	f.Fuzz(func(t *testing.T, data []byte) {
		if err := os.WriteFile(paths[0], data, 0o600); err != nil {
			t.Fatal(err)
		}
		p, err := openPack(paths[0])
		if err != nil {
			t.Fatal(err)
		}
		for id, want := range contents {
			if row, found := p.find(id); found {
				stored, _ := p.stored(row)
				if got, ok := decodeObject(id, stored); ok && !bytes.Equal(got, want) {
					t.Errorf("%s reads as %q", id, got)
				}
			}
		}
		_ = p.each(func(id snapshots.ID, stored []byte) { decodeObject(id, stored) })
	})
}

func FuzzLogLine(f *testing.F) {
	f.Add([]byte("a record"), 3, byte('x'))
	f.Fuzz(func(t *testing.T, record []byte, at int, damage byte) {
		line := bytes.TrimSuffix(encodeLine(record), []byte("\n"))
		if got, ok := decodeLine(line); !ok || !bytes.Equal(got, record) {
			t.Fatalf("it reads back as %q", got)
		}
		line[uint(at)%uint(len(line))] = damage
		if got, ok := decodeLine(line); ok && !bytes.Equal(got, record) {
			t.Errorf("a damaged line reads as %q", got)
		}
		decodeLine(record)
	})
}

func FuzzCacheRow(f *testing.F) {
	f.Add((&fileState{Path: "hooks/guard.sh", Unknown: "unreadable"}).appendRow(nil))
	f.Fuzz(func(t *testing.T, data []byte) {
		var state fileState
		if rest, ok := state.readRow(data); ok && len(state.appendRow(nil))+len(rest) != len(data) {
			t.Errorf("%+v leaves %d bytes", state, len(rest))
		}
	})
}
