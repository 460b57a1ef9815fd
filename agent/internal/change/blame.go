package change

import (
	"bytes"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/facts"
	"hsync/checks/portable"
)

// Use says which parts of a harness are in use on the systems of a finding.
type Use interface {
	// Scripts lists the files that are run on some systems.
	Scripts([]facts.OS) []string
	// Runs reports whether the finding's file is run, and whether its line is reached.
	Runs(checks.Result) (file, line bool)
	// Loads reports whether the finding lies in the definition of a component, and whether that loads.
	Loads(checks.Result) (defined, loads bool)
	// LiesIn reports whether the finding lies in what a component runs.
	LiesIn(result checks.Result, ref string) bool
	// Enforces reports whether the finding lies in a hook that can refuse something.
	Enforces(checks.Result) bool
	// MayBlockAll reports whether the finding may have a hook refuse everything that it matches.
	MayBlockAll(checks.Result) bool
}

// trial sets a harness beside what some repairs make of it.
type trial struct {
	before, after Stage
	// mended are the findings whose edits were made.
	mended []checks.Result
}

// outcome sorts the findings that a trial added or took away.
type outcome struct {
	// cleared are gone, whether or not their own edits were made.
	cleared []checks.Result
	// caused count against the repairs, and have those that they failed to clear.
	caused []checks.Result
	// uncovered are new to the doctor, and were there all along.
	uncovered []checks.Result
}

func (t trial) outcome() outcome {
	was, is, mended := byFinding(t.before.Open), byFinding(t.after.Open), byFinding(t.mended)
	var o outcome
	for _, result := range t.before.Open {
		if is[result.Finding] == nil {
			o.cleared = append(o.cleared, result)
		}
	}
	for _, result := range t.after.Open {
		old := was[result.Finding]
		if old == nil {
			// An edit can change the key or the path of a finding that it leaves as it is.
			at := slices.IndexFunc(o.cleared, func(gone checks.Result) bool { return mended[gone.Finding] == nil && t.isSuccessor(result, gone) })
			if at >= 0 {
				old = new(o.cleared[at])
				o.cleared = slices.Delete(o.cleared, at, at+1)
			}
		}
		if mended[result.Finding] != nil || t.causes(result, old) {
			o.caused = append(o.caused, result)
		} else if old == nil {
			o.uncovered = append(o.uncovered, result)
		}
	}
	return o
}

// causes reports whether the repairs are to blame for what is new in a finding. old is its earlier form, if it had one.
func (t trial) causes(result checks.Result, old *checks.Result) bool {
	if t.liesInWokenHook(result) {
		// Even a fault that the doctor knew of did no harm while the client paid the hook no heed.
		if t.after.Use.MayBlockAll(result) {
			return true
		}
		if result.Family() == checks.ProtocolFamily {
			return false
		}
	}
	if old != nil && !isGraver(result, *old) {
		result.OS = slices.DeleteFunc(systemsOf(result), func(system facts.OS) bool { return slices.Contains(systemsOf(*old), system) })
		if len(result.OS) == 0 {
			return false
		}
	}
	// A repair may mend a part of a finding. If the rest has edits, they are made with it, so that no repair goes on for ever.
	isRest := func(mended checks.Result) bool {
		return t.isSuccessor(result, mended) && !isGraver(result, mended) && holdsOn(mended, result)
	}
	switch {
	case len(result.Edits) == 0 && slices.ContainsFunc(t.mended, isRest):
		return false
	case t.followsFromName(result):
		return false
	}
	// However old the fault, work went on while nothing reached it.
	return t.after.Use.MayBlockAll(result) || !t.liesInUnusedText(result)
}

// liesInWokenHook reports whether a finding lies in a hook that loaded, and that only now takes effect.
func (t trial) liesInWokenHook(result checks.Result) bool {
	return slices.ContainsFunc(t.mended, func(mended checks.Result) bool {
		return mended.SilencesHook() && t.after.Use.LiesIn(result, mended.Component)
	})
}

func isGraver(result, old checks.Result) bool {
	return result.Status == checks.Fail && (old.Status != checks.Fail || result.Severity.Rank() > old.Severity.Rank())
}

func (t trial) isSuccessor(result, old checks.Result) bool {
	return result.ID == old.ID && (result.Path == t.newName(old.Path) || slices.Contains(old.Related, result.Path))
}

// followsFromName reports whether a finding is that a mended path leads nowhere, on systems where it led nowhere before.
func (t trial) followsFromName(result checks.Result) bool {
	return result.IsAboutAbsence() && slices.ContainsFunc(t.mended, func(mended checks.Result) bool {
		// A stock profile of the system that a home is from cannot tell what lies in it.
		ledNowhere := holdsOn(mended, result) || mended.ID == "path.foreign-home" && !t.losesScript(result.OS)
		return mended.Family() == checks.PathFamily && concerns(result, mended) && ledNowhere
	})
}

func (t trial) losesScript(systems []facts.OS) bool {
	now := t.after.Use.Scripts(systems)
	return slices.ContainsFunc(t.before.Use.Scripts(systems), func(name string) bool { return !slices.Contains(now, name) })
}

// liesInUnusedText reports whether a finding lies in text that the repairs did not write, and that was not in use.
func (t trial) liesInUnusedText(result checks.Result) bool {
	earlier, edited := t.earlierLines(result)
	if portable.IsSettings(result.Path) && t.wasUnloaded(result) {
		return true // One line of JSON may hold both the repair and the fault.
	}
	if len(earlier) == 0 {
		return false
	}
	// What keeps a hook from refusing counts only once it refuses anything.
	if !t.before.Use.Enforces(result) && t.after.Use.Enforces(result) {
		return true
	}
	if ran, _ := t.before.Use.Runs(result); ran {
		_, reached := t.after.Use.Runs(result)
		return reached && !slices.ContainsFunc(earlier, func(line int) bool {
			result.Line = line
			_, reached := t.before.Use.Runs(result)
			return reached
		})
	}
	if t.clashes(result) {
		return false
	}
	if defined, loads := t.before.Use.Loads(result); defined {
		return !loads
	}
	// No hook runs the file, but if it had a finding, something reads it.
	return !edited || !slices.ContainsFunc(t.before.Open, func(old checks.Result) bool { return old.Path == result.Path && holdsOn(old, result) })
}

func (t trial) wasUnloaded(result checks.Result) bool {
	defined, loads := t.before.Use.Loads(result)
	return defined && !loads
}

// clashes reports whether a finding sets a document against another one that was in use.
func (t trial) clashes(result checks.Result) bool {
	defined, _ := t.after.Use.Loads(result)
	return defined && slices.ContainsFunc(result.Related, func(other string) bool {
		_, loads := t.before.Use.Loads(checks.Result{Path: other, OS: result.OS})
		return loads && !portable.IsSettings(other)
	})
}

// earlierLines lists the lines that had the text of a finding's line before the repairs. It has none if they wrote it.
func (t trial) earlierLines(result checks.Result) (lines []int, edited bool) {
	after, changed := t.after.Set.after[result.Path]
	before, err := t.before.Set.Read(t.oldName(result.Path))
	if !changed || bytes.Equal(before.Bytes(), after.Bytes()) {
		return []int{result.Line}, false
	}
	now := bytes.Split(after.Bytes(), []byte("\n"))
	switch {
	case err != nil || before == nil || result.Line > len(now):
		return nil, true
	case result.Line == 0:
		return []int{0}, true
	}
	for i, line := range bytes.Split(before.Data, []byte("\n")) {
		if bytes.Equal(bytes.TrimSpace(line), bytes.TrimSpace(now[result.Line-1])) {
			lines = append(lines, i+1)
		}
	}
	return lines, true
}

func (t trial) newName(name string) string {
	for _, mended := range t.mended {
		for _, edit := range mended.Edits {
			if edit.RenameTo != "" && isWithin(name, edit.Path.Name) {
				name = edit.RenameTo + strings.TrimPrefix(name, edit.Path.Name)
			}
		}
	}
	return name
}

func (t trial) oldName(name string) string {
	for _, mended := range slices.Backward(t.mended) {
		for _, edit := range mended.Edits {
			if edit.RenameTo != "" && isWithin(name, edit.RenameTo) {
				name = edit.Path.Name + strings.TrimPrefix(name, edit.RenameTo)
			}
		}
	}
	return name
}

// concerns reports whether a finding lies in, or is related to, a file that another's repair edits.
func concerns(result, mended checks.Result) bool {
	return slices.ContainsFunc(mended.Edits, func(edit checks.Edit) bool {
		return isWithin(result.Path, edit.Path.Name) || edit.RenameTo != "" && isWithin(result.Path, edit.RenameTo) ||
			slices.Contains(result.Related, edit.Path.Name)
	})
}

// holdsOn reports whether a finding holds on every system that another does.
func holdsOn(finding, other checks.Result) bool {
	return !slices.ContainsFunc(systemsOf(other), func(system facts.OS) bool { return !slices.Contains(systemsOf(finding), system) })
}

func systemsOf(result checks.Result) []facts.OS {
	if len(result.OS) == 0 {
		return facts.Systems()
	}
	return slices.Clone(result.OS)
}

func byFinding(results []checks.Result) map[string]*checks.Result {
	index := make(map[string]*checks.Result, len(results))
	for i := range results {
		index[results[i].Finding] = &results[i]
	}
	return index
}

// Census counts findings by check. An edit can change the id of another finding on its line, but not this.
func Census(results []checks.Result) map[string]int {
	counts := map[string]int{}
	for _, result := range results {
		counts[result.ID]++
	}
	return counts
}

// Surplus lists the findings of each check that has more of them than expected.
func Surplus(results []checks.Result, expected map[string]int) []checks.Result {
	counts := Census(results)
	return slices.DeleteFunc(slices.Clone(results), func(r checks.Result) bool { return counts[r.ID] <= expected[r.ID] })
}
