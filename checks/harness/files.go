package harness

import (
	"iter"
	"path"
	"slices"
	"strings"

	"hsync/internal/secret"
)

// Files lists the harness's own files, the user's and then the project's, spelt as on disk: what the owner wrote, and
// none of the client's state, installed plugins or memory. The slice is shared.
func (inv *Inventory) Files() []Path { return slices.Clip(inv.files) }

// HasLinks is false when none of Files is a link, or lies in a folder that is one.
func (inv *Inventory) HasLinks() bool { return inv.linked }

// File is one of Files. It answers what is asked of every file without looking its path up.
type File struct {
	Path
	inv   *Inventory
	entry *entry
}

// EachFile yields Files in order.
func (inv *Inventory) EachFile() iter.Seq[File] {
	return func(yield func(File) bool) {
		for _, e := range inv.entries {
			if !yield(File{e.path, inv, e}) {
				return
			}
		}
	}
}

// Size is zero when it cannot be told.
func (f File) Size() int64 {
	_, size, _ := f.inv.stat(f.entry)
	return size
}

// Secrets is Inventory.Secrets for this file.
func (f File) Secrets() []secret.Match { return f.inv.secretsIn(f.entry) }

func (inv *Inventory) listFiles(base Path) {
	top := inv.find(base)
	if top == nil || !inv.isDir(top) {
		return
	}
	inv.linked = inv.linked || top.isLink()
	if _, err := inv.list(top.path); err != nil {
		inv.problem(top.path, err)
	}
	for _, e := range inv.children(top.path) {
		switch {
		case slices.Contains(ownFolders, strings.ToLower(e.name)):
			inv.addFiles(inv.walk(e.path)...)
		case isOwnFile(e.name) && !inv.isDir(e) && inv.find(e.path) != nil:
			inv.addFiles(e)
		}
	}
}

func (inv *Inventory) addFiles(files ...*entry) {
	inv.entries, inv.files = append(inv.entries, files...), slices.Grow(inv.files, len(files))
	for _, file := range files {
		inv.files, inv.linked = append(inv.files, file.path), inv.linked || file.isLink()
	}
}

// isOwnFile judges a name directly under a .claude folder.
func isOwnFile(name string) bool {
	name = strings.ToLower(name)
	if strings.HasPrefix(name, "settings") && strings.HasSuffix(name, ".json") {
		return true
	}
	return path.Ext(name) == ".md" || isScript(name) || slices.Contains([]string{"keybindings.json", "hsync.toml", "mcp.json", ".mcp.json"}, name)
}
