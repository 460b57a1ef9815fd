package gitsource

import "context"

// AfterRefusal says what state git is left in once the hook has failed, and how
// to go back. Call it in the hook, after Pending.
func (r *Repo) AfterRefusal(_ context.Context, hook string) string {
	switch hook {
	case prePush:
		return "Nothing was pushed."
	case preCommit:
		return "Nothing was committed. Your changes are still in place."
	}
	return "The branch has not moved; git status shows what is left in the work tree."
}
