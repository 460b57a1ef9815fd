// Package names holds the checks on what files are called and how they are linked: what one system's disk accepts and
// another's merges, refuses or cannot find.
package names

import (
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/harness"
	"hsync/checks/portable"
)

// All lists the checks.
func All() []*checks.Check {
	return []*checks.Check{clash, wrongCase, refused, tooLong, flattened, absoluteLink}
}

// claudeFolders are where the client looks for a harness.
var claudeFolders = []harness.Path{{Root: harness.UserRoot, Name: "."}, {Root: harness.ProjectRoot, Name: ".claude"}}

// ownFiles lists what the owner wrote, with whatever instructions import from the same roots.
func ownFiles(inv *harness.Inventory) []harness.Path {
	files := slices.Concat(inv.Files(harness.UserRoot), inv.Files(harness.ProjectRoot))
	for _, doc := range inv.Documents {
		if p := doc.Location.Path; doc.Kind == harness.InstructionsKind && p.Root != harness.MachineRoot && !slices.Contains(files, p) {
			files = append(files, p)
		}
	}
	return files
}

// isCopied leaves out logs, caches and the like, which no other machine needs.
func isCopied(p harness.Path) bool {
	// The rules refuse these characters outright, and the question here is only where the file lies.
	name := strings.NewReplacer(`\`, "_", ":", "_").Replace(p.Name)
	return portable.Rules{Project: p.Root == harness.ProjectRoot, Reached: []string{name}}.Travels(name, false)
}

// entry is a file, or a folder with the files below it.
type entry struct {
	path  harness.Path
	files []harness.Path
}

// entriesOf lists the files and every folder above them, each folder before what it holds.
func entriesOf(files []harness.Path) []*entry {
	var entries []*entry
	known := map[harness.Path]*entry{}
	for _, file := range files {
		for end := range len(file.Name) + 1 {
			if end < len(file.Name) && file.Name[end] != '/' {
				continue
			}
			p := harness.Path{Root: file.Root, Name: file.Name[:end]}
			if known[p] == nil {
				known[p] = &entry{path: p}
				entries = append(entries, known[p])
			}
			known[p].files = append(known[p].files, file)
		}
	}
	return entries
}

// aFew keeps a finding about a large folder short.
func aFew(paths []harness.Path) []harness.Path { return slices.Clip(paths[:min(len(paths), 8)]) }
