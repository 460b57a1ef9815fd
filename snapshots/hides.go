package snapshots

import "path"

// Hides reports whether the tree cannot say what is at a path, because it or a folder above it is unknown.
func (t Tree) Hides(name string) bool {
	for ; name != "." && name != "/"; name = path.Dir(name) {
		if t[name].Unknown != "" {
			return true
		}
	}
	return false
}
