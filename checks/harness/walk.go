package harness

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

// Problem is a file or folder of the harness that could not be read.
type Problem struct {
	Path Path
	// Err is one of this package's errors, or the file system's.
	Err error
}

// ownFolders hold what the owner wrote. Everything else under a root is the client's state, or unknown.
var ownFolders = []string{"agents", "commands", "hooks", "output-styles", "rules", "scripts", "skills", "themes", "workflows"}

// foreignFolders are never entered: tools fill them, often with many thousands of files.
var foreignFolders = []string{".git", "node_modules", "__pycache__", ".venv", "venv", "site-packages", ".cache", ".mypy_cache", ".pytest_cache", ".ruff_cache"}

// tree is every file below one folder, in order.
type tree struct {
	files    []*entry
	problems []Problem
	visited  int
}

// walk lists the files below dir and records what stood in the way.
func (inv *Inventory) walk(dir Path) []*entry {
	top := inv.find(dir)
	if top == nil || !top.isDir() {
		return nil
	}
	found, _ := inv.cacheFor(dir).trees.get(top.path, func() (*tree, error) {
		found := &tree{}
		inv.visit(found, top, nil)
		if found.visited > MaxFiles {
			found.problems = append(found.problems, Problem{top.path, fmt.Errorf("%w: more than %d files", ErrLimit, MaxFiles)})
		}
		return found, nil
	})
	for _, problem := range found.problems {
		inv.problem(problem.Path, problem.Err)
	}
	return found.files
}

func (inv *Inventory) visit(found *tree, e *entry, above []*entry) {
	if found.visited++; found.visited > MaxFiles || slices.Contains(foreignFolders, e.name) {
		return
	}
	var err error
	switch {
	case e.isDir():
		err = inv.enter(found, e, above)
	case e.mode.IsRegular():
		found.files = append(found.files, e)
	default:
		var target fs.FileInfo
		if target, err = e.stat(); err == nil && target.Mode().IsRegular() {
			found.files = append(found.files, e)
		} else if err == nil && (path.Ext(e.name) == ".md" || isScript(e.name)) {
			err = ErrNotFile
		}
	}
	if err != nil {
		found.problems = append(found.problems, Problem{e.path, err})
	}
}

func (inv *Inventory) enter(found *tree, dir *entry, above []*entry) error {
	if len(above) >= MaxDepth {
		return fmt.Errorf("%w: more than %d folders deep", ErrLimit, MaxDepth)
	}
	if dir.isLink() && inv.leadsBack(dir, above) {
		return ErrLoop
	}
	listed, err := inv.list(dir.path)
	if err != nil {
		return err
	}
	for _, child := range listed.entries {
		inv.visit(found, child, append(above, dir))
	}
	return nil
}

// leadsBack reports whether a link points at a folder that it lies in, up to and including its root.
func (inv *Inventory) leadsBack(link *entry, above []*entry) bool {
	target, _ := link.stat()
	if root, err := inv.lookup(Path{link.path.Root, "."}); err == nil {
		above = append(slices.Clip(above), root)
	}
	return slices.ContainsFunc(above, func(e *entry) bool {
		info, err := e.stat()
		return err == nil && os.SameFile(info, target)
	})
}

// find is lookup for something the client looks for: absence is normal, and anything else is a problem.
func (inv *Inventory) find(p Path) *entry {
	found, err := inv.lookup(p)
	if err == nil && found.isLink() {
		_, err = found.stat()
	}
	if err != nil {
		inv.problem(p, err)
		return nil
	}
	return found
}

func (inv *Inventory) problem(p Path, err error) {
	if isMissing(err) || errors.Is(err, ErrUnknown) || inv.troubled[p] {
		return
	}
	// One closed folder is one problem, however many names are looked up in it.
	for dir := p.Dir(); dir != dir.Dir(); dir = dir.Dir() {
		if inv.troubled[dir] {
			return
		}
	}
	if !inv.troubled[Path{p.Root, "."}] {
		inv.troubled[p] = true
		inv.Problems = append(inv.Problems, Problem{p, err})
	}
}

// Files lists the harness's own files under a root, spelt as on disk: what the owner wrote, and none of the client's
// state, installed plugins or memory. The slice is shared.
func (inv *Inventory) Files(root Root) []Path { return inv.files[root] }

func (inv *Inventory) listFiles(base Path) {
	top := inv.find(base)
	if top == nil || !top.isDir() {
		return
	}
	if _, err := inv.list(top.path); err != nil {
		inv.problem(top.path, err)
	}
	for _, e := range inv.children(top.path) {
		switch {
		case slices.Contains(ownFolders, strings.ToLower(e.name)):
			for _, file := range inv.walk(e.path) {
				inv.addFile(file.path)
			}
		case isOwnFile(e.name) && !e.isDir() && inv.find(e.path) != nil:
			inv.addFile(e.path)
		}
	}
}

func (inv *Inventory) addFile(p Path) { inv.files[p.Root] = append(inv.files[p.Root], p) }

// isOwnFile judges a name directly under a .claude folder.
func isOwnFile(name string) bool {
	name = strings.ToLower(name)
	if strings.HasPrefix(name, "settings") && strings.HasSuffix(name, ".json") {
		return true
	}
	return path.Ext(name) == ".md" || isScript(name) || slices.Contains([]string{"keybindings.json", "hsync.toml", "mcp.json", ".mcp.json"}, name)
}

var scriptSuffixes = []string{".sh", ".bash", ".zsh", ".ps1", ".psm1", ".cmd", ".bat", ".py", ".js", ".mjs", ".cjs", ".ts", ".mts", ".rb", ".pl"}

func isScript(name string) bool {
	return slices.Contains(scriptSuffixes, strings.ToLower(path.Ext(name)))
}
