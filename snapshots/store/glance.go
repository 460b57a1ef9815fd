package store

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/cespare/xxhash/v2"
)

// Glance reads no file, and gives the [Scanned.Glance] that a scan with this Include would. While that stays the same,
// so does what the scan would find.
func Glance(root string, include func(path string, dir bool) bool) (uint64, error) {
	dir, err := resolveRoot(root)
	if err != nil {
		return 0, fmt.Errorf("scan %s: %w", root, err)
	}
	w := walker{source: disk(dir), include: include, glance: glance{started: time.Now()}, forgets: true}
	_, err = w.walk()
	return w.glance.sum(), err
}

// glance folds the paths and stamps of a walk into one number, in any order.
type glance struct {
	started time.Time
	total   atomic.Uint64
	// unsure is set when a file could change again and keep its stamp.
	unsure atomic.Bool
}

func (g *glance) add(files []found) {
	var total uint64
	var room [256]byte
	for _, f := range files {
		if f.unknown == "" && f.stamp.racy(g.started) {
			g.unsure.Store(true)
		}
		total += xxhash.Sum64(append(append(append(f.stamp.appendTo(room[:0]), f.path...), 0), f.unknown...))
	}
	g.total.Add(total)
}

func (g *glance) sum() uint64 {
	if g.unsure.Load() {
		return 0
	}
	return g.total.Load()
}
