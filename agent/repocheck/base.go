package repocheck

import (
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode"

	"hsync/agent/internal/state"
	"hsync/checks"
	"hsync/checks/harness"
)

func keyOf(r checks.Result) string { return r.Finding + r.Project }

// added takes out of each system's results the findings that the merge base has on that system too, and gives those.
func (c *checker) added(runs [][]checks.Result) (added [][]checks.Result, existing []checks.Result) {
	// A fault in a file that was kept from a system is new there once the file is moved.
	for _, e := range c.earlier {
		e.apply(c.basePolicy(e.policyFile()), c.now)
	}
	var old [][]checks.Result
	isNew := map[string]bool{}
	for i, before := range bySystem(c.earlier, c.Targets) {
		fresh, kept := c.split(runs[i], before)
		added, old = append(added, fresh), append(old, kept)
		for _, r := range fresh {
			isNew[keyOf(r)] = isNew[keyOf(r)] || r.IsFinding()
		}
	}
	return added, slices.DeleteFunc(checks.Merge(old...), func(r checks.Result) bool { return isNew[keyOf(r)] })
}

// split lets each earlier finding answer for one of now: itself if it is still there, and otherwise one that it became by a rename.
func (c *checker) split(now, before []checks.Result) (fresh, kept []checks.Result) {
	earlier := map[string]checks.Result{}
	for _, r := range before {
		earlier[keyOf(r)] = r
	}
	still := map[string]bool{}
	for _, r := range now {
		still[keyOf(r)] = true
	}
	gone := slices.DeleteFunc(slices.Clone(before), func(r checks.Result) bool { return still[keyOf(r)] })
	for _, r := range now {
		was, found := earlier[keyOf(r)]
		if !found && r.IsFinding() {
			at := slices.IndexFunc(gone, func(old checks.Result) bool { return c.becameByRename(old, r) })
			found = at >= 0
			if found {
				was = gone[at]
				gone = slices.Delete(gone, at, at+1)
			}
		}
		switch {
		case !found || !isNoWorse(r, was):
			fresh = append(fresh, r)
		case len(r.Cause.Lines) > len(was.Cause.Lines):
			fresh = append(fresh, c.atNewPlace(r, was))
		default:
			kept = append(kept, r)
		}
	}
	return fresh, kept
}

// atNewPlace moves a finding that a file now has in more places to the first line whose text had it not.
func (c *checker) atNewPlace(now, was checks.Result) checks.Result {
	old := textsAt(c.before, was.Path, append([]int{was.Line}, was.Cause.Lines...))
	texts := textsAt(c.head, now.Path, now.Cause.Lines)
	at := slices.IndexFunc(texts, func(text string) bool { return !slices.Contains(old, text) })
	if at < 0 {
		at = len(texts) - 1
	}
	if line := now.Cause.Lines[at]; line != now.Line {
		now.Line, now.Evidence, now.Component, now.Description = line, "", "", ""
	}
	now.Message += " The file had this fault before, in fewer places."
	return now
}

// textsAt gives the empty text for a line that cannot be read.
func textsAt(files fs.FS, name string, numbers []int) []string {
	data, _ := state.ReadRegular(files, name)
	lines := strings.Split(harness.Text(data), "\n")
	texts := make([]string, len(numbers))
	for i, number := range numbers {
		if number > 0 && number <= len(lines) {
			texts[i] = strings.TrimSpace(lines[number-1])
		}
	}
	return texts
}

// isNoWorse is false for a check that did not finish, which could hide anything.
func isNoWorse(now, was checks.Result) bool {
	return now.IsFinding() && was.IsFinding() && now.ID != checks.Crashed.ID &&
		now.Severity.Rank() <= was.Severity.Rank() && (now.Status != checks.Fail || was.Status == checks.Fail)
}

// becameByRename reports whether two findings say the same of the same files, apart from what those are called.
func (c *checker) becameByRename(old, now checks.Result) bool {
	if old.ID != now.ID {
		return false
	}
	oldFiles, files := append([]string{old.Path}, old.Related...), append([]string{now.Path}, now.Related...)
	names := words(strings.Join(slices.Concat(oldFiles, files, []string{old.Component, now.Component}), " "))
	saysTheSame := func(a, b string) bool { return slices.Equal(without(names, a), without(names, b)) }
	return !slices.Equal(oldFiles, files) && saysTheSame(old.Message, now.Message) && saysTheSame(old.Evidence, now.Evidence) &&
		slices.EqualFunc(oldFiles, files, c.isSameFile)
}

// isSameFile takes a file for renamed if it is gone, and a new one has most of its lines. What is no file, such as a
// script that is missing, has only its name to go by.
func (c *checker) isSameFile(old, now string) bool {
	if old == now {
		return true
	}
	if exists(c.head, old) || exists(c.before, now) {
		return false
	}
	was, wasErr := state.ReadRegular(c.before, old)
	is, isErr := state.ReadRegular(c.head, now)
	if wasErr != nil || isErr != nil {
		return wasErr != nil && isErr != nil && (path.Base(old) == path.Base(now) || isFolder(c.before, old) && isFolder(c.head, now))
	}
	return path.Base(old) == path.Base(now) || areAlike(string(was), string(is))
}

// areAlike reports whether two texts share at least half of their lines, as git asks of a rename.
func areAlike(a, b string) bool {
	counts, total, shared := map[string]int{}, 0, 0
	for line := range strings.Lines(a) {
		counts[strings.TrimSpace(line)]++
		total++
	}
	for line := range strings.Lines(b) {
		line = strings.TrimSpace(line)
		if counts[line] > 0 {
			counts[line]--
			shared += 2
		}
		total++
	}
	return 2*shared >= total
}

// without gives the words of a text, less the names.
func without(names []string, text string) []string {
	return slices.DeleteFunc(words(text), func(word string) bool { return slices.Contains(names, word) })
}

func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}
