package harness

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"hsync/checks/client"
	"hsync/internal/realpath"
	"hsync/internal/secret"
)

// Files lists the harness's own files, the user's and then the project's, spelt as on disk: what the owner wrote, and
// none of the client's state, installed plugins or memory. The slice is shared.
func (inv *Inventory) Files() []Path { return inv.files() }

func (inv *Inventory) filePaths() []Path {
	if inv.index == nil {
		return slices.Clip(pathsOf(inv.rest.files))
	}
	files, rest := slices.Clone(inv.rest.files[:inv.skillsAt]), inv.rest.files[inv.skillsAt:]
	for at, skill := range inv.index.skills {
		if skill != nil {
			files = append(files, skill.files...)
		}
		for skill == nil && len(rest) > 0 && rest[0].path.Within(inv.index.listing.entries[at].path) {
			files, rest = append(files, rest[0]), rest[1:]
		}
	}
	return slices.Clip(pathsOf(append(files, rest...)))
}

// HasFile reports whether p is one of Files.
func (inv *Inventory) HasFile(p Path) bool {
	if folder := skillFolder(p.Name); folder != "" {
		return slices.Contains(inv.Files(), p)
	}
	return slices.ContainsFunc(inv.rest.files, func(e *entry) bool { return e.path == p })
}

// HasLinks is false when none of Files is a link, or lies in a folder that is one.
func (inv *Inventory) HasLinks() bool { return inv.linked }

// File is one of Files. It answers what is asked of every file without looking its path up.
type File struct {
	Path
	inv   *Inventory
	entry *entry
}

// Size is zero when it cannot be told.
func (f File) Size() int64 {
	_, size, _ := f.inv.stat(f.entry)
	return size
}

// Secrets is Inventory.Secrets for this file.
func (f File) Secrets() []secret.Match { return f.inv.secretsIn(f.entry) }

// fileLister adds the owner's files, and the scripts among them, to an inventory.
type fileLister struct{ *reader }

func (r fileLister) listFiles(base Path) {
	top := r.find(base)
	if top == nil || !r.isDir(top) {
		return
	}
	r.linked = r.linked || top.isLink()
	if _, err := r.list(top.path); err != nil {
		r.problem(top.path, err)
	}
	for _, e := range r.children(top.path) {
		switch {
		case client.Top(strings.ToLower(e.name)).Is(client.Authored | client.Folder):
			if e.path == userSkills {
				r.skillsAt = len(r.rest.files)
			}
			r.addFiles(r.walkOthers(e.path)...)
		case isOwnFile(e.name) && !r.isDir(e) && r.find(e.path) != nil:
			r.addFiles(e)
		}
	}
}

func (r fileLister) addFiles(files ...*entry) {
	r.rest.files = append(r.rest.files, files...)
	r.linked = r.linked || slices.ContainsFunc(files, (*entry).isLink)
}

// isOwnFile judges a name directly under a .claude folder.
func isOwnFile(name string) bool {
	name = strings.ToLower(name)
	if strings.HasPrefix(name, "settings") && strings.HasSuffix(name, ".json") {
		return true
	}
	return path.Ext(name) == ".md" || realpath.IsScript(name) || slices.Contains([]string{"keybindings.json", "hsync.toml", "mcp.json", ".mcp.json"}, name)
}

// Problem is a file or folder of the harness that could not be read.
type Problem struct {
	Path Path
	// Err is one of this package's errors, or the file system's.
	Err error
}

// isForeign reports a folder that is never entered: tools fill it, often with many thousands of files.
func isForeign(name string) bool {
	switch name {
	case ".git", "node_modules", "__pycache__", ".venv", "venv", "site-packages", ".cache", ".mypy_cache", ".pytest_cache", ".ruff_cache":
		return true
	}
	return false
}

// tree is every file below one folder, in order.
type tree struct {
	files    []*entry
	problems []Problem
	visited  int
	// linked is set when one of the folders is a link.
	linked bool
}

// walk lists the files below dir and records what stood in the way.
func (r *reader) walk(dir Path) []*entry {
	top := r.find(dir)
	if top == nil || !r.isDir(top) {
		return nil
	}
	found, _ := once(&r.Disk, top.path, func() (*tree, error) {
		found := &tree{}
		r.visit(found, top, make([]*entry, 0, MaxDepth))
		return found, nil
	})
	return r.filesOf(found, top)
}

// walkOthers is walk without the self-contained skills.
func (r *reader) walkOthers(dir Path) []*entry {
	if r.index == nil || dir != userSkills {
		return r.walk(dir)
	}
	top := r.find(dir)
	found := &tree{visited: 1 + r.index.visited, linked: top.isLink()}
	for _, e := range r.index.others {
		r.visit(found, e, []*entry{top})
	}
	return r.filesOf(found, top)
}

func (r *reader) filesOf(found *tree, top *entry) []*entry {
	for _, problem := range found.problems {
		r.problem(problem.Path, problem.Err)
	}
	if found.visited > MaxFiles {
		r.problem(top.path, fmt.Errorf("%w: more than %d files", ErrLimit, MaxFiles))
	}
	r.linked = r.linked || found.linked
	return found.files
}

func (r *reader) visit(found *tree, e *entry, above []*entry) {
	if found.visited++; found.visited > MaxFiles || isForeign(e.name) {
		return
	}
	var err error
	switch {
	case r.isDir(e):
		err = r.enter(found, e, above)
	case e.mode.IsRegular():
		found.files = append(found.files, e)
	default:
		var mode fs.FileMode
		if mode, _, err = r.stat(e); err == nil && mode.IsRegular() {
			found.files = append(found.files, e)
		} else if err == nil && (path.Ext(e.name) == ".md" || realpath.IsScript(e.name)) {
			err = ErrNotFile
		}
	}
	if err != nil {
		found.problems = append(found.problems, Problem{e.path, err})
	}
}

func (r *reader) enter(found *tree, dir *entry, above []*entry) error {
	if len(above) >= MaxDepth {
		return fmt.Errorf("%w: more than %d folders deep", ErrLimit, MaxDepth)
	}
	if dir.isLink() && r.leadsBack(dir, above) {
		return ErrLoop
	}
	listed, err := r.listEntry(dir)
	if err != nil {
		return err
	}
	above, found.linked = append(above, dir), found.linked || dir.isLink()
	for _, child := range listed.entries {
		r.visit(found, child, above)
	}
	return nil
}

// leadsBack reports whether a link points at a folder that it lies in, up to and including its root.
func (r *reader) leadsBack(link *entry, above []*entry) bool {
	target, _ := r.statAsSpelt(link.path)
	if root, err := r.lookup(Path{link.path.Root, "."}); err == nil {
		above = append(slices.Clip(above), root)
	}
	return slices.ContainsFunc(above, func(e *entry) bool {
		info, err := r.statAsSpelt(e.path)
		return err == nil && os.SameFile(info, target)
	})
}

// find is lookup for something the client looks for: absence is normal, and anything else is a problem.
func (r *reader) find(p Path) *entry {
	found, err := r.lookup(p)
	if err == nil && found.isLink() {
		_, _, err = r.stat(found)
	}
	if err != nil {
		r.problem(p, err)
		return nil
	}
	return found
}

func (r *reader) problem(p Path, err error) {
	if realpath.IsMissing(err) || errors.Is(err, ErrUnknown) || r.troubled[p] {
		return
	}
	// One closed folder is one problem, however many names are looked up in it.
	for dir := p.Dir(); dir != dir.Dir(); dir = dir.Dir() {
		if r.troubled[dir] {
			return
		}
	}
	if !r.troubled[Path{p.Root, "."}] {
		r.troubled[p] = true
		r.Problems = append(r.Problems, Problem{p, err})
	}
}
