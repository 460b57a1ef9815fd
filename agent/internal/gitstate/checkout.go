package gitstate

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// mostBranches bounds how many earlier branches are remembered.
const mostBranches = 32

// checkout is a move of HEAD from one branch or commit to another, named as the owner typed them.
type checkout struct {
	logEntry
	from, to string
}

func checkoutsIn(log []logEntry) (found []checkout) {
	for _, entry := range log {
		if names, is := strings.CutPrefix(entry.message, "checkout: moving from "); is {
			from, to, _ := strings.Cut(names, " to ")
			found = append(found, checkout{entry, from, to})
		} else if names, is := strings.CutPrefix(entry.message, "Branch: renamed refs/heads/"); is {
			from, to, _ := strings.Cut(names, " to refs/heads/")
			if strings.Trim(entry.new, "0") != "" {
				entry.old = entry.new
				found = append(found, checkout{entry, from, to})
			}
		}
	}
	return found
}

func (m Memory) branch() string { return m.Branches[len(m.Branches)-1] }

// on makes a branch the one that is synced.
func (m Memory) on(branch string) Memory {
	earlier := slices.DeleteFunc(slices.Clone(m.Branches), func(other string) bool { return other == branch })
	m.Branches = earlier[max(len(earlier)-mostBranches, 0):]
	m.Branches = append(m.Branches, branch)
	return m
}

// at makes what is checked out the state that is synced.
func (m Memory) at(now head, log []logEntry) Memory {
	m = m.on(now.branch)
	m.Commit, m.Logged = now.commit, ""
	if len(log) > 0 {
		m.Logged = log[len(log)-1].id()
	}
	return m
}

// checkHead pauses after a checkout that changed the harness. Whatever happens on one branch is the owner's work, and a
// checkout that leaves the harness as it was takes that work along. So the branch from which a host syncs is always the
// one that it remembers, and leaving it is what pauses.
func (v *View) checkHead(was Memory) (Memory, *Pause) {
	now, log := v.head(), v.log("HEAD")
	m, moves := v.movesSince(was, log)
	if len(m.Branches) == 0 || now.branch == m.branch() && (now.branch != "" || len(moves) == 0) {
		return m.at(now, log), nil
	}
	m, left, arrived := v.replay(m, moves)
	if left == "" {
		if len(moves) > 0 && (now.branch == m.branch() || now.branch == "") || m.Commit == "" {
			return m.at(now, log), nil
		}
		left, arrived = m.Commit, now.commit // The log does not show how it got there.
	}
	files := v.changed(left, arrived)
	if arrived != now.commit {
		still := v.changed(left, now.commit)
		files = slices.DeleteFunc(files, func(name string) bool { return !slices.Contains(still, name) })
	}
	firstSeen := len(was.Branches) == 0
	if len(files) == 0 || v.isReturn(m, now, left, arrived, files) || v.isSubmoduleUpdate(left, now) || firstSeen && v.isNewClone() {
		return m.at(now, log), nil
	}
	return was, v.pauseAway(m, now, left, files)
}

// movesSince lists the checkouts since the memory was made. With none, it goes by the time of the last sync, and takes
// the branch that was checked out then.
func (v *View) movesSince(m Memory, log []logEntry) (Memory, []checkout) {
	if len(m.Branches) > 0 {
		for at, entry := range slices.Backward(log) {
			if entry.id() == m.Logged {
				return m, checkoutsIn(log[at+1:])
			}
		}
		return m, checkoutsIn(log)
	}
	moves := slices.DeleteFunc(checkoutsIn(log), func(move checkout) bool { return v.isOld(move.logEntry) })
	if len(moves) > 0 {
		m = m.on(moves[0].from)
	}
	return m, moves
}

// isOld reports what git did before the last sync, or before there was any.
func (v *View) isOld(entry logEntry) bool {
	return v.harness.SyncedAt.IsZero() || entry.time < v.harness.SyncedAt.Unix()
}

// replay follows the checkouts that leave the harness as it is. If the last does not, it also gives the commit at which
// the synced branch was left, and the one at which that checkout arrived.
func (v *View) replay(synced Memory, moves []checkout) (m Memory, left, arrived string) {
	m = synced
	for _, move := range moves {
		if left == "" {
			left = move.old
		}
		arrived = move.new
		if move.to == synced.branch() {
			m, left = synced, ""
		} else if move.to == m.branch() || len(v.changed(left, arrived)) == 0 {
			m, left = m.on(move.to), ""
		}
	}
	return m, left, arrived
}

// isReturn reports that an earlier branch is checked out again, and takes nothing from the other hosts: the work of the
// branch that was left has been merged into it, or was never synced.
func (v *View) isReturn(m Memory, now head, left, arrived string, files []string) bool {
	if !slices.Contains(m.Branches, now.branch) {
		return false
	}
	return len(v.unsentAmong(files)) == 0 || v.isAncestor(left, now.commit) && !v.isAncestor(left, arrived)
}

// isSubmoduleUpdate reports a checkout that is the way in which a submodule is pulled.
func (v *View) isSubmoduleUpdate(left string, now head) bool {
	return now.branch == "" && strings.Contains(filepath.ToSlash(v.GitDir), "/modules/") && v.isAncestor(left, now.commit)
}

// isNewClone reports that none of the repository's files was ever synced, so that any state of it is the first.
func (v *View) isNewClone() bool {
	return !slices.ContainsFunc(v.tracked(), func(name string) bool {
		edit, unsent := v.harness.Unsent[name]
		return !unsent || !edit.Synced.IsZero()
	})
}

func (v *View) pauseAway(m Memory, now head, left string, files []string) *Pause {
	const short = 10
	back, here := m.branch(), "the branch "+now.branch
	if back == "" {
		back = left[:min(len(left), short)]
	}
	if now.branch == "" {
		here = "the commit " + now.commit[:min(len(now.commit), short)]
	}
	pause := &Pause{
		Why:   fmt.Sprintf("%s has %s checked out in place of %s, which changes %s", v.where, here, back, countFiles(files)),
		Cure:  fmt.Sprintf("Go back with `git checkout %s`", back),
		Files: files,
	}
	if now.branch != "" && slices.Contains(m.Branches, now.branch) {
		pause.Cure += ", or merge that branch"
	}
	return pause
}
