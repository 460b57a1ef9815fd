package gitstate

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"hsync/internal/realpath"
	"hsync/snapshots"
)

// Harness is a host's files, beside what it last synced.
type Harness struct {
	// Travels is asked about files and links, which need not exist.
	Travels func(name string) bool
	// Unsent has the files that differ from what was last synced.
	Unsent map[string]Edit
	// ID names the content that a file would travel as.
	ID func(name string, data []byte) snapshots.ID
	// SyncedAt is zero if the host has never synced.
	SyncedAt time.Time
}

// Edit is a file as it was last synced, and as it is now. One that is absent has the zero ID.
type Edit struct{ Synced, Now snapshots.ID }

// View is one repository with the harness in it, for as long as neither changes.
type View struct {
	*Repo
	harness Harness
	// ask runs git in the repository.
	ask func(args ...string) (string, error)
	// where is the repository as its owner would name it.
	where string
}

// View reads nothing yet.
func (r *Repo) View(ctx context.Context, git Git, home string, harness Harness) *View {
	v := &View{Repo: r, harness: harness, where: shorten(r.Top, home)}
	var place []string
	if r.Apart {
		place = []string{"--git-dir=" + r.GitDir, "--work-tree=" + r.Top}
		v.where = shorten(r.GitDir, home)
	}
	v.ask = func(args ...string) (string, error) { return git(ctx, r.Checkout, slices.Concat(place, args)...) }
	return v
}

func shorten(dir, home string) string {
	if rest, inside := realpath.Below(dir, realpath.OrClean(home)); inside {
		return filepath.ToSlash(filepath.Join("~", rest))
	}
	return dir
}

// word is empty if git has no answer.
func (v *View) word(args ...string) string {
	out, _ := v.ask(args...)
	return strings.TrimSpace(out)
}

func (v *View) resolve(revision string) string {
	return v.word("rev-parse", "-q", "--verify", revision)
}

func (v *View) isAncestor(commit, of string) bool { return v.word("merge-base", commit, of) == commit }

// listed gives the files that travel among those that a command lists. Where git cannot be asked, which is no evidence
// that it left them alone, it gives all that are unsent.
func (v *View) listed(args ...string) (names []string) {
	out, err := v.ask(args...)
	if err != nil {
		return v.Unsent()
	}
	for inRepo := range strings.FieldsFuncSeq(out, func(r rune) bool { return r == 0 }) {
		names = append(names, slices.DeleteFunc(v.names(inRepo), func(name string) bool { return !v.harness.Travels(name) })...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// changed lists the files in which two commits differ. An empty commit is that of a branch which has none yet.
func (v *View) changed(from, to string) []string {
	switch {
	case from == to:
		return nil
	case from == "" || to == "":
		return v.listed("ls-tree", "-r", "--name-only", "-z", from+to)
	}
	return v.listed("diff-tree", "-r", "--name-only", "-z", "--no-renames", "--ignore-submodules", from, to, "--")
}

// staged lists the files in which the index differs from a commit. It reads no working file, so no filter runs.
func (v *View) staged(since string) []string {
	return v.listed("diff-index", "--cached", "--name-only", "-z", "--no-renames", "--ignore-submodules", since, "--")
}

func (v *View) tracked() []string { return v.listed("ls-files", "-z") }

// Unmerged lists the files whose conflict git has not been told is resolved.
func (v *View) Unmerged() []string {
	out, _ := v.ask("ls-files", "--unmerged", "-z") // Without an answer, markers are judged by their looks alone.
	var names []string
	for line := range strings.SplitSeq(out, "\x00") {
		if _, inRepo, found := strings.Cut(line, "\t"); found {
			names = append(names, v.names(inRepo)...)
		}
	}
	return names
}

// Unsent lists those of the harness's unsent files that lie in this work tree.
func (v *View) Unsent() (names []string) {
	for name := range v.harness.Unsent {
		if len(v.paths(name)) > 0 {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// unsentAmong also looks behind a name that is a link to a folder.
func (v *View) unsentAmong(names []string) []string {
	return slices.DeleteFunc(v.Unsent(), func(unsent string) bool {
		return !slices.ContainsFunc(names, func(name string) bool { return realpath.InFolder(unsent, name) })
	})
}
