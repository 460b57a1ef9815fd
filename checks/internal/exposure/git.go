package exposure

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/facts"
	"hsync/checks/harness"
	"hsync/checks/internal/common"
	"hsync/checks/portable"
	"hsync/checks/script"
	"hsync/internal/lists"
)

// GitFiles lists, by absolute path, the files that a host should ask git about.
func GitFiles(subject *checks.Subject) []string {
	inv := subject.Harness
	var files []string
	for _, c := range slices.Concat(credentials(inv), ownSecrets(subject)) {
		for _, p := range c.files {
			files = append(files, inv.Abs(p))
		}
	}
	for _, n := range needs(subject) {
		files = append(files, inv.Abs(n.file), inv.Abs(n.by.Path))
	}
	return lists.Distinct(files)
}

// onGit runs only where git's view of the files is known, which is never so for a profile. What it finds describes the
// host's folder, which no proposed change can mend, so each finding is a warning.
func onGit(run common.Run) common.Run {
	return func(subject *checks.Subject, report checks.Report) {
		if subject.Facts.Git != nil {
			run(subject, report)
		}
	}
}

// gitState falls back on .gitignore where git gave no answer. Such a file with no repository in sight is the sign of
// one kept elsewhere, as dotfile managers do. Then a file that is not ignored stays Unasked.
func gitState(subject *checks.Subject, p harness.Path) facts.GitState {
	inv := subject.Harness
	state := subject.Facts.Git.Files[inv.Abs(p)]
	if state == "" && p.Root == harness.UserRoot && isFile(inv, userRoot.Join(".gitignore")) {
		state = facts.Unasked
	}
	if state != facts.Unasked {
		return state
	}
	// The repository may start above the root, where the files that decide are not read.
	if p.Root == harness.MachineRoot || !inv.Exists(harness.Path{Root: p.Root, Name: ".git"}) && !inv.Exists(harness.Path{Root: p.Root, Name: ".gitignore"}) {
		return ""
	}
	if gitignoreExcludes(inv, p) {
		return facts.Ignored
	}
	return state
}

var inGit = &checks.Check{
	ID:       "secret.git",
	Measured: true,
	Severity: checks.High,
	Title:    "Git has, or would take, a secret",
	Cause: "A tracked file goes wherever the repository is pushed, and stays in its history. One that is not ignored goes in " +
		"with the next git add. Adding a tracked file to .gitignore changes nothing.",
	Hint: "Add it to .gitignore.",
	Run: onGit(func(subject *checks.Subject, report checks.Report) {
		inv := subject.Harness
		in := func(files []harness.Path, states ...facts.GitState) []harness.Path {
			return slices.DeleteFunc(slices.Clone(files), func(p harness.Path) bool { return !slices.Contains(states, gitState(subject, p)) })
		}
		for _, c := range slices.Concat(credentials(inv), ownSecrets(subject)) {
			if tracked := in(c.files, facts.Tracked); len(tracked) > 0 {
				finding := c.finding(inv, tracked, "is tracked by git")
				finding.Key = "tracked"
				finding.Hint = "Take the secret out or run git rm --cached on the file and ignore it. Replace the secret if it was ever pushed."
				report(finding)
			} else if loose := in(c.files, facts.Untracked, facts.Unasked); len(loose) > 0 {
				finding := c.finding(inv, loose, "is not ignored by git")
				finding.Severity = checks.Medium
				if file := (harness.Path{Root: loose[0].Root, Name: ".gitignore"}); file.Root != harness.MachineRoot {
					finding.Related = append(finding.Related, file)
				}
				report(finding)
			}
		}
	}),
}

// ownSecrets lists the owner's files whose secrets hsync keeps at home, and git would not.
func ownSecrets(subject *checks.Subject) []credential {
	inv, reached := subject.Harness, reachedFiles(subject)
	suspects := slices.DeleteFunc(inv.List(userRoot), func(p harness.Path) bool { return !isKeyFile(p.Base()) })
	suspects = append(suspects, gitSuspects.In(inv)...)
	var found []credential
	for _, p := range suspects {
		data, _ := inv.ReadFile(p) // What cannot be read has a check of its own.
		matches := inv.Secrets(p)
		// A secret that travels has its finding already.
		if len(matches) == 0 || travels(p, reached) && (!portable.IsSettings(p.Name) || len(outsideEnv(data, matches)) == len(matches)) {
			continue
		}
		found = append(found, credential{files: []harness.Path{p}, harm: "it holds a secret (" + matches[0].Kind + ")"})
	}
	return found
}

var gitSuspects = &harness.Gathered[harness.Path]{From: func(_ *harness.Inventory, part *harness.Part) (suspects []harness.Path) {
	for file := range part.Files() {
		// Deeper down, what stays at home is mostly logs and caches.
		if dir, name := path.Split(file.Name); dir == "" || dir == ".claude/" || isKeyFile(name) {
			suspects = append(suspects, file.Path)
		}
	}
	return suspects
}}

func isKeyFile(name string) bool {
	suffix := path.Ext(name)
	return (suffix == ".env" || suffix == ".envrc" || suffix == ".pem" || suffix == ".key" || strings.HasPrefix(name, ".env.") ||
		strings.HasPrefix(name, "secrets.") || name == "credentials.json" || name == "token.json") && !isExample(name)
}

var gitBehind = &checks.Check{
	ID:       "git.behind",
	Measured: true,
	Severity: checks.Medium,
	Title:    "The harness is behind its repository",
	Cause: "Commits that change the harness have been fetched and not merged, so this machine runs an older one than those " +
		"that pushed them. hsync never fetches, so it knows only what git last saw.",
	Hint: "Run git pull.",
	Run: onGit(func(subject *checks.Subject, report checks.Report) {
		for _, clone := range subject.Facts.Git.Clones {
			dir := subject.Harness.Locate(clone.GitDir)
			switch {
			case clone.Fault != "":
				report(checks.Finding{
					At: harness.Location{Path: dir}, Status: checks.Skip, Evidence: clone.Fault,
					Message: "Git could not be asked about this repository.", Hint: "See what git status says there.",
				})
			case clone.Behind && clone.Unfinished == "":
				report(checks.Finding{
					At: harness.Location{Path: dir}, Related: []harness.Path{dir.Join(clone.Head), dir.Join(clone.Upstream)}, Status: checks.Warn,
					Message: fmt.Sprintf("%s has changes to the harness that this clone lacks.", strings.TrimPrefix(clone.Upstream, "refs/remotes/")),
				})
			}
		}
	}),
}

var gitUnfinished = &checks.Check{
	ID:       "git.unfinished",
	Measured: true,
	Severity: checks.Medium,
	Title:    "The harness is stuck in a merge or rebase",
	Cause: "A pull that meets a conflict stops halfway, and one run by a hook or a timer says nothing. The client loads the " +
		"conflict markers as they are, and every later pull fails.",
	Hint: "Run git status there, then finish or abort what it reports.",
	Run: onGit(func(subject *checks.Subject, report checks.Report) {
		inv := subject.Harness
		for _, clone := range subject.Facts.Git.Clones {
			if clone.Unfinished == "" && len(clone.Conflicts) == 0 {
				continue
			}
			dir := inv.Locate(clone.GitDir)
			finding := checks.Finding{
				At: harness.Location{Path: dir}, Related: []harness.Path{dir.Join(clone.Unfinished)}, Status: checks.Warn,
				Message: "Git stopped in the middle of a merge or rebase, so the harness is half changed and cannot be pulled.",
			}
			for _, file := range clone.Conflicts {
				finding.Related = append(finding.Related, inv.Locate(file))
			}
			report(finding)
		}
	}),
}

var gitLeftOut = &checks.Check{
	ID:       "git.left-out",
	Measured: true,
	Severity: checks.Medium,
	Title:    "Git leaves out a file that the harness needs",
	Cause: "A tracked file runs or imports one that git ignores or was never given. It works here, and on every other clone " +
		"the hook or import silently does nothing. A file that is tested for first, or has local or private in its name, is taken to be meant so.",
	Hint: "Add it to git, or have what uses it test that it exists.",
	Run: onGit(func(subject *checks.Subject, report checks.Report) {
		for _, n := range needs(subject) {
			state, user := gitState(subject, n.file), gitState(subject, n.by.Path)
			if user != facts.Tracked && user != facts.Unasked || state != facts.Ignored && state != facts.Untracked {
				continue
			}
			finding := checks.Finding{At: harness.Location{Path: n.file}, Related: []harness.Path{n.by.Path}, Status: checks.Warn}
			how := "ignores"
			if state == facts.Ignored {
				finding.Related = append(finding.Related, harness.Path{Root: n.file.Root, Name: ".gitignore"})
			} else {
				// It may have been written a minute ago.
				how, finding.Severity = "does not track", checks.Low
			}
			finding.Message = fmt.Sprintf("%s needs this file and git %s it, so other clones do not get it.", n.by.Path.Name, how)
			report(finding)
		}
	}),
}

// need is a file of the harness that another cannot do without.
type need struct {
	file harness.Path
	by   harness.Location
}

func needs(subject *checks.Subject) []need {
	var all []need
	for _, trace := range subject.Traces {
		for _, s := range trace.Scripts {
			optional := s.Guarded || s.Tolerated && (s.Start == script.Sourced || s.Start == script.Imported)
			if s.IsFile() && s.File.Presence == harness.Present && !optional {
				all = append(all, need{s.File.Path, s.From.Location()})
			}
		}
	}
	for _, imported := range subject.Harness.Imports {
		if imported.Presence == harness.Present {
			all = append(all, need{imported.Target, imported.From})
		}
	}
	return slices.DeleteFunc(all, func(n need) bool {
		return n.file.Root == harness.MachineRoot || n.file.Root != n.by.Path.Root || isPerMachine(n.file.Name)
	})
}

// isPerMachine recognises what each machine installs, builds or writes for itself.
func isPerMachine(name string) bool {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return strings.ContainsRune("/._-", r) })
	return slices.ContainsFunc(strings.Fields("local private personal machine secret secrets env venv modules plugins projects dist build"),
		func(word string) bool { return slices.Contains(words, word) })
}
