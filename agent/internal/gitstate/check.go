package gitstate

import (
	"fmt"
	"slices"
)

// Memory is the state of a repository from which a host last synced. The zero Memory has never seen it.
type Memory struct {
	// Branches ends with the branch whose files are synced, after those that were before. A detached HEAD is "".
	Branches []string `cbor:"branches,omitempty"`
	// Commit is where that branch stood, and Logged the last entry in the log of HEAD.
	Commit string `cbor:"commit,omitempty"`
	Logged string `cbor:"logged,omitempty"`
	// Stashes has those that were seen to take away nothing that was synced: true once that is final.
	Stashes map[string]bool `cbor:"stashes,omitempty"`
	// Accepted names an unfinished operation or a lock in spite of which the owner wants to sync.
	Accepted []string `cbor:"accepted,omitempty"`
}

// Pause is why a host's files are not its owner's word.
type Pause struct {
	Why string `cbor:"why"`
	// Cure is what to do in git to end it.
	Cure string `cbor:"cure"`
	// Files are those that git has changed.
	Files []string `cbor:"files,omitempty"`
}

// Check gives a pause, or nil, and what to remember.
func (v *View) Check(m Memory) (Memory, *Pause) {
	if len(m.Branches) == 0 {
		m.Stashes = v.oldStashes()
	}
	// An operation moves HEAD as it goes, and puts it back.
	if op, found := v.operation(); found {
		if pause := v.checkOperation(op, m); pause != nil {
			return m, pause
		}
		return v.checkStashes(m)
	}
	m, pause := v.checkHead(m)
	if pause != nil {
		return m, pause
	}
	return v.checkStashes(m)
}

// Accept gives a memory with which Check and Busy find nothing to wait for, until git does something new.
func (v *View) Accept(m Memory) Memory {
	m.Accepted = nil
	if lock, locked := v.lock(); locked {
		m.Accepted = append(m.Accepted, lock.id())
	}
	if op, found := v.operation(); found {
		m.Accepted = append(m.Accepted, op.id(v.head()))
	} else {
		m = m.at(v.head(), v.log("HEAD"))
	}
	m.Stashes = map[string]bool{}
	for _, stash := range v.log("refs/stash") {
		m.Stashes[stash.new] = true
	}
	return m
}

func (m Memory) accepts(id string) bool { return slices.Contains(m.Accepted, id) }

func countFiles(names []string) string {
	if len(names) == 1 {
		return "1 file of the harness"
	}
	return fmt.Sprintf("%d files of the harness", len(names))
}
