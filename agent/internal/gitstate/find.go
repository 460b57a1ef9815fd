// Package gitstate tells what git has done to a harness from what its owner has: another branch checked out, edits
// stashed, a rebase half done. It reads git's own files, and asks git only once those have changed.
package gitstate

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"hsync/internal/gitdir"
	"hsync/internal/realpath"
	"hsync/internal/textual"
)

// Git runs a command that starts no hook or filter. An exit with 1 that says nothing is an empty answer.
type Git func(ctx context.Context, in gitdir.Checkout, args ...string) (string, error)

// Repo is a work tree that holds some of a harness.
type Repo struct {
	gitdir.Checkout
	// Apart is set if the work tree has no .git that leads to the repository.
	Apart bool
	// Parts leads from paths in the repository to their names in the harness. On both sides the top is ".".
	Parts map[string][]string
}

// Find lists the repositories that hold the harness at root, or any of the given paths in it, which are its links and
// the folders that have a .git of their own.
func Find(root, home string, paths []string) []*Repo {
	var repos []*Repo
	add := func(in gitdir.Checkout, apart bool, target, name string) {
		at := slices.IndexFunc(repos, func(r *Repo) bool { return r.GitDir == in.GitDir })
		if at < 0 {
			at, repos = len(repos), append(repos, &Repo{Checkout: in, Apart: apart, Parts: map[string][]string{}})
		}
		inRepo, _ := realpath.Below(target, in.Top)
		inRepo = filepath.ToSlash(inRepo)
		repos[at].Parts[inRepo] = append(repos[at].Parts[inRepo], name)
	}
	home = realpath.OrClean(home)
	ofHome := reposOfHome(home)
	nearest := checkouts{}
	for _, name := range append([]string{"."}, paths...) {
		target := targetOf(filepath.Join(root, name))
		in := nearest.holding(target)
		if in.GitDir != "" {
			add(in, false, target, name)
		}
		for _, dir := range ofHome {
			if realpath.Within(target, home) && dir != in.GitDir {
				add(gitdir.Checkout{Top: home, GitDir: dir}, true, target, name)
			}
		}
	}
	return repos
}

// targetOf also follows a link whose target a checkout has taken away.
func targetOf(name string) string {
	if target, err := realpath.Of(name); err == nil {
		return target
	}
	target, err := os.Readlink(name)
	if err != nil {
		return realpath.OfExisting(name)
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(realpath.OfExisting(filepath.Dir(name)), target)
	}
	return realpath.OfExisting(target)
}

// checkouts remembers the nearest checkout of each path, as many links lead to the same folders.
type checkouts map[string]gitdir.Checkout

func (known checkouts) holding(name string) gitdir.Checkout {
	found, seen := known[name]
	if seen {
		return found
	}
	found, isTop := gitdir.At(name)
	if !isTop && name != filepath.Dir(name) {
		found = known.holding(filepath.Dir(name))
	}
	known[name] = found
	return found
}

// reposOfHome finds the bare repositories whose work tree is the home folder, which nothing there points to. It goes by
// names, as macOS asks for consent when a program looks into a folder such as Documents.
func reposOfHome(home string) []string {
	dirs := []string{".local/share/yadm/repo.git", ".config/yadm/repo.git", ".yadm/repo.git"}
	for _, parent := range []string{".", ".config/vcsh/repo.d"} {
		entries, _ := os.ReadDir(filepath.Join(home, parent)) // One that is not there holds none.
		for _, entry := range entries {
			if bareName().MatchString(entry.Name()) {
				dirs = append(dirs, path.Join(parent, entry.Name()))
			}
		}
	}
	var found []string
	for _, dir := range dirs {
		dir = filepath.Join(home, dir)
		// A repository has an index only if it is used with a work tree.
		if realpath.IsFile(filepath.Join(dir, "index")) && realpath.IsFile(filepath.Join(dir, "HEAD")) {
			found = append(found, dir)
		}
	}
	return found
}

var bareName = textual.Lazy(`(?i)dot|cfg|conf|home|.\.git$`)

// names gives those by which the harness knows a path of the repository.
func (r *Repo) names(inRepo string) (names []string) {
	for part := inRepo; ; part = path.Dir(part) {
		rest := inRepo
		if part != "." {
			rest = strings.TrimPrefix(inRepo, part)
		}
		for _, name := range r.Parts[part] {
			names = append(names, path.Join(name, rest))
		}
		if part == "." || part == "/" {
			return names
		}
	}
}

// paths is the reverse of names.
func (r *Repo) paths(inHarness string) (paths []string) {
	for part, names := range r.Parts {
		for _, name := range names {
			if name == "." {
				paths = append(paths, path.Join(part, inHarness))
			} else if realpath.InFolder(inHarness, name) {
				paths = append(paths, path.Join(part, inHarness[len(name):]))
			}
		}
	}
	return paths
}
