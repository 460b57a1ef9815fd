package main

import (
	"path/filepath"
	"slices"
	"testing"
	"time"
)

// BenchmarkUnchangedSnapshotBesideRestic runs the two commands in turn on 10,000 files that both have seen before.
// It fails unless hsync is five times as fast, by the medians, and adds under 4 KiB each time.
func BenchmarkUnchangedSnapshotBesideRestic(b *testing.B) {
	needs(b, "restic")
	mac := newHost(b, "mac", largeHarness())
	repository := filepath.Join(mac.root, "restic")
	mac.env = []string{"RESTIC_REPOSITORY=" + repository, "RESTIC_PASSWORD=throwaway"}
	mac.exec("restic", "init").exits(0)
	timed := func(program string, args ...string) float64 {
		start := time.Now()
		mac.exec(program, args...).exits(0)
		return time.Since(start).Seconds() * 1000
	}
	var ours, theirs []float64
	round := func() {
		theirs = append(theirs, timed("restic", "backup", "--quiet", mac.path()))
		ours = append(ours, timed(self(b), "snapshot"))
	}
	round()
	ours, theirs = nil, nil
	size := sizeOf(b, mac.state())
	for b.Loop() {
		round()
	}
	median := func(times []float64) float64 { return slices.Sorted(slices.Values(times))[len(times)/2] }
	added := float64(sizeOf(b, mac.state())-size) / float64(len(ours))
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(ours), "hsync-ms")
	b.ReportMetric(median(theirs), "restic-ms")
	b.ReportMetric(added, "B-added")
	if median(theirs) < 5*median(ours) || added >= 4096 {
		b.Errorf("hsync took %.0f ms and added %.0f bytes; restic took %.0f ms", median(ours), added, median(theirs))
	}
}
