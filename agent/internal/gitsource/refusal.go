package gitsource

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// AfterRefusal says what state git is left in once the hook has failed, and how
// to go back. Call it in the hook, after Pending. Each command has a line of its
// own, indented by two spaces.
func (r *Repo) AfterRefusal(ctx context.Context, hook string) string {
	switch {
	case hook == prePush:
		return "Nothing was pushed."
	case hook == preMergeCommit:
		return r.goBack(ctx, "git merge --abort")
	case r.top == "":
		return "The branch has not moved."
	case hook == preCommit, r.committing(ctx):
		if r.exists(ctx, "MERGE_HEAD") {
			return "Nothing was committed, and the merge is still open. Mend the files and commit again, " +
				"or give up the merge and your conflict resolutions with:\n  git merge --abort"
		}
		return "Nothing was committed. Your changes are still in place."
	}
	// The apply backend keeps too little state at this point for --abort to work.
	if dir := filepath.Join(r.gitDir, "rebase-apply"); present(filepath.Join(dir, "rebasing")) && !present(filepath.Join(dir, "head-name")) {
		branch, _ := r.defaultRef(ctx)
		commands := []string{"git rebase --quit", "git checkout " + word(strings.TrimPrefix(branch, heads))}
		if present(filepath.Join(dir, "autostash")) {
			commands = append(commands, "git stash pop --index")
		}
		return r.goBack(ctx, commands...)
	}
	if operation := r.inProgress(ctx); operation != "" {
		return r.goBack(ctx, "git "+operation+" --abort")
	}
	return r.afterRefusedMove(ctx)
}

// committing tells git commit from a fast-forward. Both leave the index equal to
// the refused commit, but after a commit it holds the only copy of the user's work.
func (r *Repo) committing(ctx context.Context) bool {
	exported := slices.ContainsFunc(r.env, func(pair string) bool { return strings.HasPrefix(pair, "GIT_AUTHOR_DATE=@") })
	holders, _ := r.git(ctx, "for-each-ref", "--count=1", "--contains", r.target)
	return exported && holders == "" && !r.rebasing(ctx)
}

func (r *Repo) rebasing(ctx context.Context) bool {
	branch, _ := r.defaultRef(ctx)
	return slices.ContainsFunc([]string{"rebase-merge", "rebase-apply"}, func(dir string) bool {
		return strings.TrimSpace(r.state(dir+"/head-name")) == branch
	})
}

func (r *Repo) state(name string) string {
	data, _ := os.ReadFile(filepath.Join(r.gitDir, name))
	return string(data)
}

// inProgress names the git command that is moving the default branch, if it has an --abort.
func (r *Repo) inProgress(ctx context.Context) string {
	branch, _ := r.defaultRef(ctx)
	current, _ := r.currentRef(ctx)
	switch {
	case r.rebasing(ctx):
		return "rebase"
	case current != branch:
		return ""
	case present(filepath.Join(r.gitDir, "rebase-apply", "applying")):
		return "am"
	case r.exists(ctx, "MERGE_HEAD"):
		return "merge"
	case r.exists(ctx, "REVERT_HEAD"), strings.HasPrefix(r.state("sequencer/todo"), "revert"):
		return "revert"
	case r.exists(ctx, "CHERRY_PICK_HEAD"), r.state("sequencer/todo") != "":
		return "cherry-pick"
	}
	return ""
}

// afterRefusedMove covers fast-forwards and resets, which write the files before
// they move the branch and do not put them back.
func (r *Repo) afterRefusedMove(ctx context.Context) string {
	const unsure = "The branch has not moved. See what git left in the work tree with: git status"
	head, err := "HEAD", error(nil)
	if !r.exists(ctx, head) {
		head, err = r.git(ctx, "hash-object", "-t", "tree", "--stdin")
	}
	changed, changedErr := r.git(ctx, "diff-tree", "-r", "-z", "--name-only", head, r.target, "--")
	unstaged, unstagedErr := r.git(ctx, "diff-index", "--cached", "-z", "--name-only", r.target, "--")
	unwritten, unwrittenErr := r.git(ctx, "--no-optional-locks", "diff", "-z", "--name-only", "--no-renames", "--ignore-submodules", "--")
	switch {
	case err != nil || changedErr != nil || unstagedErr != nil || unwrittenErr != nil:
		return unsure
	case changed == "" || overlap(changed, unstaged):
		return "The branch has not moved, and your files are as they were."
	case overlap(changed, unwritten) || r.stillThere(ctx, head):
		return "The branch has not moved and your files are as they were, but the refused change is staged. Unstage it with:\n  git reset"
	}
	// Unlike git reset --merge, this keeps unrelated changes that were staged.
	commands := []string{"git update-index -q --refresh", "git read-tree -m -u " + short(r.target) + " " + head}
	if r.exists(ctx, "MERGE_AUTOSTASH") {
		commands = append(commands, "git merge --quit", "git stash pop --index")
	}
	return r.goBack(ctx, commands...)
}

// stillThere reports whether a file that the refused commit deletes is on disk.
func (r *Repo) stillThere(ctx context.Context, head string) bool {
	deleted, _ := r.git(ctx, "diff-tree", "-r", "-z", "--name-only", "--diff-filter=D", head, r.target, "--")
	return slices.ContainsFunc(splitNUL(deleted), func(name string) bool {
		info, err := os.Lstat(filepath.Join(r.top, name))
		return err == nil && !info.IsDir()
	})
}

func overlap(a, b string) bool {
	inA := map[string]bool{}
	for _, name := range splitNUL(a) {
		inA[name] = true
	}
	return slices.ContainsFunc(splitNUL(b), func(name string) bool { return inA[name] })
}

func (r *Repo) goBack(ctx context.Context, commands ...string) string {
	return fmt.Sprintf("The branch has not moved, but git has already written the refused files to %s.\n%sTo go back, run there:\n  %s",
		r.top, r.overwriteWarning(ctx), strings.Join(commands, "\n  "))
}

// overwriteWarning names ignored files that the change starts to track: git
// replaces those without asking, before any hook runs.
func (r *Repo) overwriteWarning(ctx context.Context) string {
	branch, _ := r.defaultRef(ctx)
	before, _ := r.commit(ctx, branch)
	added, _ := r.git(ctx, "diff-tree", "-r", "-z", "--name-only", "--diff-filter=A", before, r.target, "--")
	t := r.objects(ctx).tree(before)
	defer t.close()
	ignored, _ := r.ignored(ctx, t, "", splitNUL(added))
	if len(ignored) == 0 {
		return ""
	}
	return fmt.Sprintf("The change adds %q, ignored until now. Git has overwritten any copy you had, and going back deletes it.\n",
		slices.Sorted(maps.Keys(ignored)))
}
