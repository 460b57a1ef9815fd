package facts

// Git is what git says about the folders that a host really uses.
type Git struct {
	// Files holds those asked about that lie in a repository, by absolute path, with links followed.
	Files map[string]GitState
	// Links lists the tracked symbolic links in the harness, by absolute path.
	Links []string
	// Clones are the repositories that hold the user's harness or parts of it.
	Clones []Clone
}

// GitState is what a repository makes of a file.
type GitState string

// The states of a file. One that lies in no repository has none.
const (
	Tracked   GitState = "tracked"
	Untracked GitState = "untracked"
	Ignored   GitState = "ignored"
	// Unasked is for a repository that git could not be asked about.
	Unasked GitState = "unasked"
)

// Clone is one working tree.
type Clone struct {
	// GitDir is the absolute path of its .git folder, and Head the ref checked out, if any.
	GitDir, Head string
	// Upstream is the ref that Head follows. Behind is set when that has commits to the harness which Head lacks.
	Upstream string
	Behind   bool
	// Unfinished names the file or folder in GitDir that shows a merge or the like to be under way.
	Unfinished string
	// Conflicts lists the harness's unmerged files, by absolute path.
	Conflicts []string
	// Fault says why git could not be asked.
	Fault string
}
