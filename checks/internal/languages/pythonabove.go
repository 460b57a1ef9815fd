package languages

import (
	"fmt"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/harness"
	"hsync/checks/script"
)

// findModulesAbove reports an import of a module that lies in a folder above the script, where Python does not look.
func findModulesAbove(c hookCode) {
	if !c.IsFile() || len(c.Code.Imports) == 0 {
		return
	}
	gaps := c.trace.Gaps()
	for i := range c.tokens {
		modules := c.Code.Imports[i]
		if len(modules) == 0 || !c.Reaches(i) {
			continue
		}
		module := modules[0]
		top, _, _ := strings.Cut(module, ".")
		isLost := slices.ContainsFunc(gaps, func(gap script.Gap) bool { return gap.Reason == script.LostModule && gap.Name == top })
		isCaught := c.provides(i, module)
		// An uncaught import of such a name is reported wherever the module lies.
		if !isLost || !isCaught && ownName().MatchString(top) || isCaught && triesAnotherName(c, i, module) {
			continue
		}
		folder, found := folderAbove(c, module)
		if !found {
			continue
		}
		cause := fmt.Sprintf("Python does not look for the module %s in the folder above the script", top)
		finding := c.stopped(top, cause, nil)
		if isCaught {
			finding.Severity, finding.Message = checks.Medium, cause+", so the import fails every time."
		}
		// It may also be installed.
		finding.Status = checks.Warn
		finding.Hint = fmt.Sprintf("Put %s on sys.path before the import, by way of __file__.", c.subject.Harness.Show(folder))
		c.report(i, finding)
	}
}

// triesAnotherName reports whether the script also imports the module by a longer or a shorter name.
func triesAnotherName(c hookCode, i int, module string) bool {
	last := module[strings.LastIndexByte(module, '.')+1:]
	for at, modules := range c.Code.Imports {
		if at != i && slices.ContainsFunc(modules, func(other string) bool { return other != module && strings.HasSuffix("."+other, "."+last) }) {
			return true
		}
	}
	return false
}

// folderAbove finds the nearest folder above the script's own that holds a module, and is no project to be installed.
func folderAbove(c hookCode, module string) (harness.Path, bool) {
	const mostLevels = 2
	has := func(p harness.Path) bool { return c.subject.Harness.Stat(p).Presence == harness.Present }
	name := strings.ReplaceAll(module, ".", "/")
	folder := c.root().File.Path.Dir()
	for range mostLevels {
		if folder.Name == "." {
			break
		}
		folder = folder.Dir()
		if has(folder.Join(name+".py")) || has(folder.Join(name, "__init__.py")) {
			return folder, !has(folder.Join("pyproject.toml")) && !has(folder.Join("setup.py"))
		}
	}
	return folder, false
}
