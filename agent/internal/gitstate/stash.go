package gitstate

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"hsync/internal/textual"
	"hsync/snapshots"
)

// stashTakes is how long after it has stored a stash git may still be about to take the edits out of the work tree.
const stashTakes = time.Minute

var stashBranch = textual.Lazy(`^(?:WIP on|On) ([^ :]+): `)

// checkStashes pauses while a new stash holds edits that the other hosts have, and the work tree lacks.
func (v *View) checkStashes(m Memory) (Memory, *Pause) {
	known := m.Stashes
	m.Stashes = map[string]bool{}
	var pause *Pause
	log := v.log("refs/stash")
	for at, stash := range log {
		final, seen := known[stash.new]
		if final || isElsewhere(stash, m) {
			m.Stashes[stash.new] = true
			continue
		}
		files := v.unsentAmong(v.stashed(stash.new))
		if !slices.ContainsFunc(files, func(name string) bool { return v.wasTaken(stash.new, name, seen) }) {
			m.Stashes[stash.new] = time.Since(time.Unix(stash.time, 0)) > stashTakes
			continue
		}
		if seen {
			m.Stashes[stash.new] = false
		}
		pause = &Pause{
			Why:   fmt.Sprintf("stash@{%d} in %s has put aside edits to %s that the other hosts have", len(log)-1-at, v.where, countFiles(files)),
			Cure:  "Bring them back with `git stash pop`, or give them up everywhere with `git stash drop`",
			Files: files,
		}
	}
	return m, pause
}

// oldStashes is for a repository that is seen for the first time.
func (v *View) oldStashes() map[string]bool {
	old := map[string]bool{}
	for _, stash := range v.log("refs/stash") {
		if v.isOld(stash) {
			old[stash.new] = true
		}
	}
	return old
}

// isElsewhere reports a stash that was made on a branch which was never synced, as in another work tree.
func isElsewhere(stash logEntry, m Memory) bool {
	named := stashBranch().FindStringSubmatch(stash.message)
	return named != nil && len(m.Branches) > 0 && !slices.Contains(m.Branches, named[1])
}

// stashed lists the files that a stash holds. Its third parent, if any, has those that git did not track.
func (v *View) stashed(stash string) []string {
	if len(v.Unsent()) == 0 {
		return nil
	}
	return slices.Concat(v.changed(stash+"^1", stash), v.changed("", v.resolve(stash+"^3")))
}

// wasTaken reports whether an unsent file lacks an edit that was synced, and that the stash holds. Once the stash has
// been seen to do no harm, only a file that git has since put back counts, as any other has been edited.
func (v *View) wasTaken(stash, name string, seen bool) bool {
	edit := v.harness.Unsent[name]
	before, err := v.contents(name, stash+"^1")
	if err != nil {
		return true
	}
	if slices.Contains(before, edit.Synced) {
		return false
	}
	if seen {
		return slices.Contains(before, edit.Now)
	}
	held, _ := v.contents(name, stash, stash+"^3") // What cannot be read is not known to be in place.
	return !slices.Contains(held, edit.Now)
}

// contents gives the ids that a file may have when it is checked out of the first of the commits that has it.
func (v *View) contents(name string, commits ...string) ([]snapshots.ID, error) {
	if _, err := v.ask("cat-file", "-e", commits[0]); err != nil {
		return nil, err
	}
	for _, commit := range commits {
		for _, inRepo := range v.paths(name) {
			if text, err := v.ask("cat-file", "blob", commit+":"+inRepo); err == nil {
				crlf := bytes.ReplaceAll([]byte(text), []byte("\n"), []byte("\r\n"))
				return []snapshots.ID{v.harness.ID(name, []byte(text)), v.harness.ID(name, crlf)}, nil
			}
		}
	}
	return []snapshots.ID{{}}, nil
}
