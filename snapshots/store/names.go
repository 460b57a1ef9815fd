package store

import (
	"fmt"
	"io/fs"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Apply's own files sit beside their targets, under hidden names that no client loads and no scan takes.
const workPrefix, workSuffix = ".hsync-", ".tmp"

func isWorkName(name string) bool {
	return strings.HasPrefix(name, workPrefix) && strings.HasSuffix(name, workSuffix)
}

func hasName(entries []fs.DirEntry, name string) bool {
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
}

// checkPath refuses a path that leaves the root, or that this system would take for another path.
func checkPath(path string, windows bool) error {
	for name := range strings.SplitSeq(path, "/") {
		if name == "" || name == "." || name == ".." || strings.Contains(name, "\x00") {
			return fmt.Errorf("the path %q does not stay inside the folder", path)
		}
		misread := windows && (strings.ContainsAny(name, `\:*?"<>|`) || strings.TrimRight(name, ". ") != name)
		if misread || !filepath.IsLocal(name) || isWorkName(name) {
			return fmt.Errorf("the path %q cannot be written on this host: the name %q is not allowed", path, name)
		}
	}
	return nil
}

// fold gives one spelling for names that a Mac or Windows disk may take to be the same.
func fold(path string) string { return strings.ToLower(norm.NFC.String(path)) }

// prefixes yields "a", "a/b" and "a/b/c" for "a/b/c".
func prefixes(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := range len(path) {
			if path[i] == '/' && !yield(path[:i]) {
				return
			}
		}
		yield(path)
	}
}
