package workspace

import (
	"io/fs"
	"path"
	"slices"

	"hsync/checks/installed"
	"hsync/snapshots"
)

// environments is the installed code in a harness that is known by what it holds, such as a virtual environment.
type environments struct {
	// Holders are the folders that show it, and Paths what is left out for it.
	Holders []string `cbor:"holders"`
	Paths   []string `cbor:"paths"`
}

// update looks again at the known holders, which a scan no longer enters, and at those that it has come upon.
func (e environments) update(files fs.FS, marked []string) (now environments) {
	holders := slices.Clone(e.Holders)
	for _, file := range marked {
		if holder := installed.Holder(file); holder != "" {
			holders = append(holders, holder)
		}
	}
	slices.Sort(holders)
	for _, holder := range slices.Compact(holders) {
		if paths := installed.In(files, holder); paths != nil {
			now.Holders, now.Paths = append(now.Holders, holder), append(now.Paths, paths...)
		}
	}
	return now
}

// WasInstalled reports whether a file of a tree is part of an environment that an earlier release carried. Its owner
// may remove or rebuild that, which is no deletion to pass on.
func WasInstalled(tree snapshots.Tree, file string) bool {
	for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
		isMarked := tree.Has(dir+"/pyvenv.cfg") || tree.Has(dir+"/CACHEDIR.TAG") || tree.Has(dir+"/conda-meta/history") ||
			path.Base(dir) == "vendor" && (tree.Has(dir+"/modules.txt") || tree.Has(dir+"/autoload.php"))
		// One that was made in place lies among the owner's files.
		isInPlace := path.Dir(dir) == "." || tree.Has(dir+"/SKILL.md") ||
			slices.ContainsFunc(installed.Python.Manifests, func(name string) bool { return tree.Has(dir + "/" + name) })
		if isMarked && !isInPlace {
			return true
		}
	}
	return false
}
