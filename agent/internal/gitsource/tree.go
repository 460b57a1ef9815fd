package gitsource

import (
	"errors"
	"io/fs"
	"path"
	"strings"

	"hsync/checks/portable"
	"hsync/internal/realpath"
)

// None of these is fs.ErrNotExist: what cannot be read is unknown, not absent.
var (
	errOutside   = errors.New("link leads out of the repository")
	errDangling  = errors.New("link leads to nothing in this revision")
	errPrivate   = errors.New("link leads to a private file or folder")
	errLoop      = errors.New("link leads round in a loop")
	errSubmodule = errors.New("a submodule's files are not in this repository")
)

const (
	maxLinkHops = 40
	maxWalked   = 200_000 // links to folders can multiply a small tree without end
)

// node is a place in a revision, with links followed.
type node struct {
	entry
	path   string // where it really is in the repository
	parent *node  // the folder that really holds it
	via    *node  // the folder it was reached from
	target string // of the link by which it was reached, if any
	broken error  // set on a link or submodule that cannot be followed
}

func (n *node) brokenBy(why error) *node {
	n.broken = why
	return n
}

func (n *node) isBroken() bool { return n.broken != nil }

// store holds folders and files by id. It is git's objects, or a folder on disk.
type store interface {
	list(id string) (map[string]entry, error)
	size(id string) (int64, error)
	blob(id string) ([]byte, error)
	close()
}

// tree is one revision of a repository.
type tree struct {
	store
	root *node
}

func treeOf(s store, id string) tree { return tree{s, &node{entry: entry{modeDir, id}}} }

func (o *objects) tree(id string) tree { return treeOf(o, id) }

// find walks a slash path down from dir. It stops early at a broken node.
func (t tree) find(dir *node, name string) (*node, error) {
	if name == "" || name == "." {
		return dir, nil
	}
	for part := range strings.SplitSeq(name, "/") {
		if dir.isBroken() {
			break
		}
		var err error
		if dir, err = t.child(dir, part); err != nil {
			return nil, err
		}
	}
	return dir, nil
}

func (t tree) child(dir *node, name string) (*node, error) {
	hops := 0
	n, err := t.step(dir, name, &hops)
	if err != nil {
		return nil, err
	}
	if n.isDir() && encloses(n, dir) {
		n = &node{entry: entry{modeLink, n.id}, path: path.Join(dir.path, name), broken: errLoop}
	}
	reached := *n
	reached.via = dir
	return &reached, nil
}

// encloses reports whether the way to dir passed through target or below it.
func encloses(target, dir *node) bool {
	for ; dir != nil; dir = dir.via {
		if realpath.InFolder(dir.path, target.path) {
			return true
		}
	}
	return false
}

func (t tree) step(dir *node, name string, hops *int) (*node, error) {
	if !dir.isDir() {
		return nil, fs.ErrNotExist
	}
	entries, err := t.list(dir.id)
	if err != nil {
		return nil, err
	}
	e, ok := entries[name]
	if !ok {
		return nil, fs.ErrNotExist
	}
	n := &node{entry: e, path: path.Join(dir.path, name), parent: dir}
	switch e.mode {
	case modeLink:
		return t.follow(n, hops)
	case modeSubmodule:
		n.broken = errSubmodule
	}
	return n, nil
}

func (t tree) follow(link *node, hops *int) (*node, error) {
	*hops++
	if *hops > maxLinkHops {
		return link.brokenBy(errLoop), nil
	}
	data, err := t.blob(link.id)
	if err != nil {
		return nil, err
	}
	target := string(data)
	if path.IsAbs(target) || strings.Index(target, ":") == 1 {
		return link.brokenBy(errOutside), nil
	}
	at := link.parent
	for part := range strings.SplitSeq(target, "/") {
		switch part {
		case "", ".":
		case "..":
			at = at.parent
		default:
			at, err = t.step(at, part, hops)
		}
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return link.brokenBy(errDangling), nil
		case err != nil:
			return nil, err
		case at == nil:
			return link.brokenBy(errOutside), nil
		case at.isBroken():
			link.id += at.id // so that moving a submodule changes the links into it
			return link.brokenBy(at.broken), nil
		}
	}
	if portable.IsPrivateTarget(link.path, path.Clean(target), at.mode == modeDir) {
		return link.brokenBy(errPrivate), nil
	}
	reached := *at
	reached.target = target
	return &reached, nil
}

// harness returns the folder that a layout names, empty if the revision lacks it.
func (t tree) harness(l Layout) (*node, error) {
	dir, err := t.find(t.root, l.Dir)
	if errors.Is(err, fs.ErrNotExist) || err == nil && dir.isFile() {
		return &node{entry: entry{mode: modeDir}, path: l.Dir}, nil
	}
	return dir, err
}

// kept returns the harness's files and broken nodes that keep accepts, by path.
func (t tree) kept(l Layout, keep func(string, bool) bool) (map[string]*node, error) {
	root, err := t.harness(l)
	if err != nil {
		return nil, err
	}
	if root.isBroken() {
		return map[string]*node{".": root}, nil
	}
	w := walker{tree: t, keep: keep, found: map[string]*node{}}
	return w.found, w.walk(root, "")
}

type walker struct {
	tree
	keep   func(string, bool) bool
	found  map[string]*node
	walked int
}

func (w *walker) walk(dir *node, prefix string) error {
	entries, err := w.list(dir.id)
	if err != nil {
		return err
	}
	for name := range entries {
		rel := path.Join(prefix, name)
		asFile, asDir := w.keep(rel, false), w.keep(rel, true)
		if !asFile && !asDir {
			continue
		}
		w.walked++
		if w.walked > maxWalked {
			return errors.New("the harness in this revision has more than 200,000 paths")
		}
		n, err := w.child(dir, name)
		switch {
		case err != nil:
		case n.isBroken(), n.isFile() && asFile:
			w.found[rel] = n
		case n.isDir() && asDir:
			err = w.walk(n, rel)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// governing returns the files called name, such as .gitignore, in the folders
// above a repository path, by their own paths.
func (t tree) governing(file, name string) (map[string]entry, error) {
	found, dir := map[string]entry{}, ""
	at := t.root.entry
	for part := range strings.SplitSeq(file, "/") {
		entries, err := t.list(at.id)
		if err != nil {
			return nil, err
		}
		if e := entries[name]; e.isFile() {
			found[path.Join(dir, name)] = e
		}
		at, dir = entries[part], path.Join(dir, part)
		if !at.isDir() {
			break
		}
	}
	return found, nil
}

// linksTo gives the target of each link on the way to these files, but not of those behind another.
func linksTo(files map[string]*node) map[string]string {
	links := map[string]string{}
	for name, file := range files {
		var link, target string
		for at := file; name != "."; at, name = at.via, path.Dir(name) {
			if at.target != "" {
				link, target = name, at.target
			}
		}
		// What cannot be followed is unknown on every host, and its target may be private.
		if link != "" && !file.isBroken() {
			links[link] = target
		}
	}
	return links
}
