package workspace

import (
	"strings"
	"testing"

	"hsync/snapshots"
)

func TestWasInstalled(t *testing.T) {
	const carried, own = "skills/a/env/pyvenv.cfg skills/a/env/bin/python hooks/vendor/modules.txt hooks/vendor/a/b.go",
		"skills/a/SKILL.md skills/b/SKILL.md skills/b/pyvenv.cfg skills/b/run.py hooks/pyvenv.cfg hooks/guard.sh"
	entries := map[string]snapshots.Entry{}
	for file := range strings.FieldsSeq(carried + " " + own) {
		entries[file] = snapshots.Entry{ID: snapshots.Sum([]byte(file))}
	}
	tree := snapshots.Tree{}.Update(entries)
	for file := range entries {
		if got := WasInstalled(tree, file); got != strings.Contains(carried, file) {
			t.Errorf("%s was installed: %t", file, got)
		}
	}
}
