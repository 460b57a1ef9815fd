//go:build !windows

package realpath

import "path/filepath"

// Of returns the path of an existing file with no link in it.
func Of(name string) (string, error) { return filepath.EvalSymlinks(name) }
