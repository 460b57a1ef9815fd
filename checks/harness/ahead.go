package harness

import (
	"runtime"
	"slices"
	"sync"
)

// skillsPerReader is how many make another goroutine worth its start.
const skillsPerReader = 32

// readAhead has several processors list the user's skills and parse their documents, which is most of a first read.
// It only fills the cache: the read that follows meets and reports whatever goes wrong.
func (inv *Inventory) readAhead() {
	var unread []*entry
	for _, e := range inv.children(Path{UserRoot, "skills"}) {
		if e.mode.IsDir() && e.listed.Load() == nil && !isForeign(e.name) {
			unread = append(unread, e)
		}
	}
	readers := min(runtime.GOMAXPROCS(0), len(unread)/skillsPerReader)
	if readers < 2 {
		return
	}
	var reading sync.WaitGroup
	for share := range slices.Chunk(unread, len(unread)/readers+1) {
		reading.Go(func() {
			defer func() { _ = recover() }()
			for _, dir := range share {
				if listed, err := inv.listEntry(dir); err == nil && listed.exactly(skillFile) != nil {
					_, _ = parsedMarkdown.of(inv, listed.exactly(skillFile))
				}
			}
		})
	}
	reading.Wait()
}
