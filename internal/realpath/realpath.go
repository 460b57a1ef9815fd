// Package realpath answers questions about paths: what is there, what lies in which folder, and where links lead.
// Unlike filepath.EvalSymlinks it follows Windows' junctions too.
package realpath

import "path/filepath"

// OrClean is Of for a file that need not exist.
func OrClean(name string) string {
	if resolved, err := Of(name); err == nil {
		return resolved
	}
	return filepath.Clean(name)
}

// OfExisting follows the links in as much of a path as exists, so a folder keeps its name when it is deleted.
func OfExisting(name string) string {
	if resolved, err := Of(name); err == nil {
		return resolved
	}
	if parent := filepath.Dir(name); parent != name {
		return filepath.Join(OfExisting(parent), filepath.Base(name))
	}
	return name
}
