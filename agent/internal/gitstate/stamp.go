package gitstate

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/cespare/xxhash/v2"
)

// The files of a work tree's own, and those that all work trees of a repository share, that show what git is doing.
var (
	ownFiles = []string{
		"HEAD", "HEAD.lock", "index", "index.lock", "logs/HEAD", refTable, "rebase-merge", "rebase-apply", "sequencer",
		"MERGE_HEAD", "MERGE_AUTOSTASH", "CHERRY_PICK_HEAD", "REVERT_HEAD", "BISECT_START",
	}
	sharedFiles = []string{"logs/refs/stash", refTable}
)

// Signs lists, by git's folder, the files to watch for a change of the Stamp.
func (r *Repo) Signs() map[string][]string {
	signs, shared := map[string][]string{r.GitDir: ownFiles}, r.Main().GitDir
	signs[shared] = slices.Concat(signs[shared], sharedFiles)
	return signs
}

// Stamp changes whenever git does anything in a work tree. Files that were read between two equal stamps were not being
// changed by git, unless it was Busy.
func Stamp(repos []*Repo) uint64 {
	sum := xxhash.New()
	add := func(dir string, names []string) {
		for _, name := range names {
			if info, err := os.Lstat(filepath.Join(dir, name)); err == nil {
				fmt.Fprintln(sum, name, info.Size(), info.ModTime().UnixNano())
			}
		}
	}
	for _, r := range repos {
		fmt.Fprintln(sum, r.GitDir, len(r.Parts))
		add(r.GitDir, ownFiles)
		add(r.Main().GitDir, sharedFiles)
	}
	return sum.Sum64()
}
