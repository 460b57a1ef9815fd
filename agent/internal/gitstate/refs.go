package gitstate

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"hsync/internal/gitdir"
	"hsync/internal/realpath"
)

// refTable is there if the repository keeps its refs in a binary form, which only git reads.
const refTable = "reftable/tables.list"

func (v *View) hasRefTable() bool { return realpath.Exists(filepath.Join(v.Main().GitDir, refTable)) }

// own is the text of a file of this work tree's, or empty.
func (v *View) own(name string) string { return gitdir.Text(filepath.Join(v.GitDir, name)) }

// shared is the same for a file of the whole repository's.
func (v *View) shared(name string) string { return gitdir.Text(filepath.Join(v.Main().GitDir, name)) }

// head is what is checked out. It has no branch if it is detached, and no commit before the first.
type head struct{ branch, commit string }

func (v *View) head() head {
	if v.hasRefTable() {
		return head{strings.TrimPrefix(v.word("symbolic-ref", "-q", "HEAD"), "refs/heads/"), v.resolve("HEAD")}
	}
	text := v.own("HEAD")
	ref, onBranch := strings.CutPrefix(text, "ref: ")
	if !onBranch {
		return head{commit: text}
	}
	found := head{strings.TrimPrefix(ref, "refs/heads/"), v.shared(ref)}
	if found.commit == "" {
		for line := range strings.Lines(v.shared("packed-refs")) {
			if commit, name, _ := strings.Cut(strings.TrimSpace(line), " "); name == ref {
				found.commit = commit
			}
		}
	}
	return found
}

// has reports a file or a ref, such as MERGE_HEAD, that git keeps while it is in the middle of something.
func (v *View) has(name string) bool {
	if realpath.Exists(filepath.Join(v.GitDir, name)) {
		return true
	}
	mayBeInTable := name == "MERGE_AUTOSTASH" || name == "CHERRY_PICK_HEAD" || name == "REVERT_HEAD"
	return mayBeInTable && v.hasRefTable() && v.resolve(name) != ""
}

// logEntry is one move of a ref.
type logEntry struct {
	old, new string
	// time is in seconds since 1970.
	time    int64
	message string
}

// id tells an entry from others, also once git has dropped older ones.
func (e logEntry) id() string { return e.new + " " + strconv.FormatInt(e.time, 10) + " " + e.message }

// log reads that of HEAD or refs/stash, oldest first.
func (v *View) log(ref string) (entries []logEntry) {
	if v.hasRefTable() {
		return v.askLog(ref)
	}
	read := v.shared
	if ref == "HEAD" {
		read = v.own
	}
	for line := range strings.SplitSeq(read("logs/"+ref), "\n") {
		about, message, _ := strings.Cut(line, "\t")
		if words := strings.Fields(about); len(words) >= 4 {
			time, _ := strconv.ParseInt(words[len(words)-2], 10, 64) // Without one it is old.
			entries = append(entries, logEntry{words[0], words[1], time, message})
		}
	}
	return entries
}

func (v *View) askLog(ref string) (entries []logEntry) {
	lines := strings.Split(v.word("log", "--walk-reflogs", "--no-show-signature", "--date=unix", "--format=%H %gd %gs", ref, "--"), "\n")
	old := ""
	for _, line := range slices.Backward(lines) {
		if words := strings.SplitN(line, " ", 3); len(words) == 3 {
			_, seconds, _ := strings.Cut(strings.TrimSuffix(words[1], "}"), "@{")
			time, _ := strconv.ParseInt(seconds, 10, 64) // Without one it is old.
			entries = append(entries, logEntry{old, words[0], time, words[2]})
			old = words[0]
		}
	}
	return entries
}
