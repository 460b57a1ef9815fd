package change

import (
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

func folded(name string) string { return cases.Fold().String(norm.NFD.String(name)) }

// listing is the names in a folder, in order.
func (s *Set) listing(dir string) []string {
	if s.names[dir] == nil {
		// One that is empty or absent is read once too.
		s.names[dir] = []string{}
		entries, _ := os.ReadDir(s.abs(dir)) // The journal checks again before it writes.
		for _, entry := range entries {
			s.names[dir] = append(s.names[dir], entry.Name())
		}
	}
	return s.names[dir]
}

// Spelling gives a path as the disk spells it. That differs where the disk takes a part of it for a name that is
// there in another case or Unicode form.
func (s *Set) Spelling(name string) string {
	if name == "." {
		return name
	}
	dir, base := s.Spelling(path.Dir(name)), path.Base(name)
	names := s.listing(dir)
	if _, listed := slices.BinarySearch(names, base); !listed && len(names) > 0 {
		if _, err := os.Lstat(s.abs(path.Join(dir, base))); err == nil {
			if at := slices.IndexFunc(names, func(other string) bool { return folded(other) == folded(base) }); at >= 0 {
				base = names[at]
			}
		}
	}
	return path.Join(dir, base)
}

// Displace plans to remove the file that holds name's place under another spelling, if there is one.
func (s *Set) Displace(name string) error {
	if held := s.Spelling(name); held != name {
		return s.Put(held, nil)
	}
	return nil
}

// Misspelt maps each file and folder that the changes would make, and that the disk takes for an existing one, to that.
func (s *Set) Misspelt() map[string]string {
	misspelt := map[string]string{}
	for name, file := range s.after {
		if file == nil || s.before[name] != nil {
			continue
		}
		for held := s.Spelling(name); held != name; name, held = path.Dir(name), path.Dir(held) {
			if path.Base(held) != path.Base(name) {
				misspelt[name] = held
			}
		}
	}
	return misspelt
}

// hiddenByRespelling lists the paths that open now but not after a folder has been renamed to another spelling: all
// under the old one, and under the new one those that are removed. What no change names moves with the folder.
func (s *Set) hiddenByRespelling() (hidden []string) {
	misspelt, emptied := s.Misspelt(), map[string]bool{}
	for name := range s.after {
		renamed := respelt(name, misspelt)
		if renamed == name || !s.removes(name) {
			continue
		}
		hidden = append(hidden, renamed)
		for dir := path.Dir(name); respelt(dir+"/", misspelt) != dir+"/"; dir = path.Dir(dir) {
			emptied[dir] = true
		}
	}
	for dir := range emptied {
		for _, entry := range s.listing(dir) {
			hidden = append(hidden, path.Join(dir, entry))
		}
	}
	return hidden
}

func (s *Set) removes(name string) bool {
	file, changed := s.after[name]
	return changed && file == nil
}

// respelt gives a file's path under the new spelling of the deepest folder above it that has one.
func respelt(file string, misspelt map[string]string) string {
	deepest, renamed := 0, file
	for name, held := range misspelt {
		if rest, below := strings.CutPrefix(file, held+"/"); below && len(held) > deepest {
			deepest, renamed = len(held), name+"/"+rest
		}
	}
	return renamed
}
