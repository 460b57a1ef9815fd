package harness

import (
	"hsync/internal/textual"
	"slices"

	"hsync/checks/installed"
)

// InstalledIn lists what a package manager or a build has put directly in a folder, which may be the folder itself.
func (d *Disk) InstalledIn(dir Path) []Path { return d.installedAmong(dir, d.children(dir)) }

func (d *Disk) installedAmong(dir Path, entries []*entry) (found []Path) {
	holder := dir.Base()
	if dir.Root != UserRoot || !slices.ContainsFunc(entries, func(e *entry) bool { return installed.MayBeAmong(e.name, holder) }) {
		return nil
	}
	for _, name := range installed.In(d.User, dir.Name) {
		found = append(found, Path{UserRoot, name})
	}
	return found
}

// IsInstalled reports whether p is, or lies in, what InstalledIn lists for a folder above it.
func (d *Disk) IsInstalled(p Path) bool {
	for dir := p; dir.Root == UserRoot; dir = dir.Dir() {
		if slices.ContainsFunc(d.InstalledIn(dir), p.Within) {
			return true
		}
		if dir.Name == "." {
			break
		}
	}
	return false
}

// InInstalledPlugin reports whether a file is one that the client has fetched, and replaces at the next update.
func (p Path) InInstalledPlugin() bool {
	return p.Root == UserRoot && textual.StartsWith(p.Name, "plugins/cache/", "plugins/marketplaces/")
}
