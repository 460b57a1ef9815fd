package needs

import (
	"slices"
	"strings"

	"hsync/checks/harness"
	"hsync/checks/installed"
	"hsync/checks/portable"
)

// folder is what goes of a named folder.
type folder struct {
	*finder
	top Reference
	// In a plugin a folder's name is that of a skill or a command, and says nothing of output.
	isPlugin, isPackage bool

	files []string
	left  []Behind
	// seen counts files and folders, which also ends a walk through links that loop.
	seen  int
	bytes int64
}

// walk reports whether the folder is within the limits.
func (f *folder) walk(dir harness.Path, installedAbove []harness.Path) bool {
	skipped := slices.Concat(installedAbove, f.inv.InstalledIn(dir))
	for _, p := range f.inv.List(dir) {
		info := f.inv.Stat(p)
		if slices.ContainsFunc(skipped, p.Within) || f.Rules.Place(p.Name, info.Dir) > portable.IfNamed {
			continue
		}
		f.isPackage = f.isPackage || installed.IsManifest(p.Base())
		switch why := f.whyLeftOut(p, info.Dir); {
		case why == unremarkable:
		case why != goes:
			f.left = append(f.left, Behind{Path: p.Name, Why: why})
		case info.Dir:
			if f.seen++; f.seen > 2*MostFiles || strings.Count(p.Name, "/") >= harness.MaxDepth || !f.walk(p, skipped) {
				return false
			}
		case stamped().MatchString(p.Base()) && !f.isPlugin && !isCode(p.Name):
			f.left = append(f.left, Behind{Path: dir.Name, Why: Stamped})
		default:
			f.files, f.bytes = append(f.files, p.Name), f.bytes+info.Size
			if len(f.files) > MostFiles || f.bytes > MostBytes {
				return false
			}
		}
	}
	return true
}

// whyLeftOut enters a folder with the name of output only for the code that it may hold.
func (f *folder) whyLeftOut(p harness.Path, dir bool) Why {
	use, avoided := f.avoided[p.Name]
	inside := strings.TrimPrefix(p.Name, f.top.Path+"/")
	switch {
	case use >= Forbids, soundsPrivate(inside, dir) && (!dir || !f.isPlugin && !f.holdsCode(p)), !dir && !f.isPlugin && f.holdsSettings(p.Name):
		return Private
	case use == MayWrite && !isOutputFolder(inside):
		return Written
	case avoided:
		return unremarkable
	case f.isPlugin && (dir || isAuthored(inside)):
		return goes
	case dir && isOutputFolder(p.Base()) && !f.holdsCode(p):
		return unremarkable
	case !dir && !isCode(inside) && (isStateFile(inside) || isOutputFolder(p.Dir().Base())):
		return unremarkable
	}
	return goes
}

func (f *folder) holdsCode(dir harness.Path) bool {
	return slices.ContainsFunc(f.inv.List(dir), func(p harness.Path) bool { return isCode(p.Name) })
}
