package harness

import (
	"hsync/internal/markers"
	"hsync/internal/secret"
)

// searchResult is all that is looked for in every file, so that each is read once.
type searchResult struct {
	secrets      []secret.Match
	conflictLine int
}

// searchKey is what a file's searchResult is kept under.
type searchKey struct{}

func searchData(name string, data []byte) searchResult {
	return searchResult{secret.FindIn(name, data), markers.Find(name, data)}
}

func (d *Disk) searched(file *entry) searchResult {
	return attached(file, searchKey{}, func() searchResult { return d.search(file) })
}

// ConflictLine is where a merge has left conflict markers in a file, or 0.
func (d *Disk) ConflictLine(p Path) int {
	file, err := d.lookup(p)
	if err != nil {
		return 0
	}
	return d.searched(file).conflictLine
}

// ConflictLine is Inventory.ConflictLine for this file.
func (f File) ConflictLine() int { return f.inv.searched(f.entry).conflictLine }
