package harness

import (
	"cmp"
	"io/fs"
	"slices"

	"hsync/internal/jsondoc"
)

// AuthoredPlugin is a Source's User that holds a plugin for its author. The plugin loads with no record, and its files
// count as the owner's, where those of an installed plugin are someone else's to mend.
type AuthoredPlugin struct {
	fs.FS
	// Root is the plugin's folder.
	Root string
	// Marketplace is the file that lists it, if any, and Entry its place in that list.
	Marketplace string
	Entry       int
}

// InAuthoredPlugin reports whether a file is part of a plugin that is being judged for its author.
func (pl *Place) InAuthoredPlugin(p Path) bool {
	authored, ok := pl.User.(*AuthoredPlugin)
	return ok && p.Within(Path{UserRoot, authored.Root})
}

func (r pluginReader) readAuthored(authored *AuthoredPlugin) {
	root := Path{UserRoot, authored.Root}
	at := Location{Path: root.Join(manifestFile)}
	var listing origin
	var entry *jsondoc.Node
	if authored.Marketplace != "" {
		listing.path = Path{UserRoot, authored.Marketplace}
		listing.doc, _ = r.loadJSON(listing.path) // Whoever lists the entries reports a file that cannot be read.
		if entries := listing.doc.Root().Get("plugins").Items(); authored.Entry < len(entries) {
			entry = entries[authored.Entry]
		}
	}
	if entry != nil && r.Stat(at.Path).Presence == Missing {
		at = listing.at(entry)
	}
	r.listAuthoredFiles(root)
	name := cmp.Or(entry.Get("name").Text(), r.JSON(root.Join(manifestFile)).Get("name").Text(), root.Base())
	plugin := r.addPlugin(name, UserScope, at, true)
	plugin.Installed, plugin.Root, plugin.Presence = true, root, Present
	r.readPlugin(plugin, listing, entry)
}

// listAuthoredFiles takes the same files as of a .claude folder, so a plugin's tests and sources are not among them.
func (r pluginReader) listAuthoredFiles(root Path) {
	earlier := len(r.rest.files)
	r.ownFiles.listFiles(root)
	isPartOfSkill := func(file *entry) bool {
		if !file.path.Within(root.Join("skills")) {
			return false
		}
		head, _ := scriptHeader.of(r.Inventory, file) // One that cannot be read is marked for no system.
		return head.platforms == nil
	}
	r.ownFiles.readScripts(slices.DeleteFunc(slices.Clone(r.rest.files[earlier:]), isPartOfSkill))
}
