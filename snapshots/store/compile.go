package store

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"hsync/internal/realpath"
	"hsync/snapshots"
)

// compiler checks a plan against the disk and turns it into ops. It changes nothing there.
type compiler struct {
	token            string
	keep             func(snapshots.ID, []byte)
	created, removed pathSet
	respelt          map[string]string
	private          map[string]bool // the folders that the plan makes private
	places           map[string]place
	targets          map[string]snapshots.Step // links can lead two paths to one file
	// steps is the plan with one step for each path, and refused has those that gave no ops.
	steps   snapshots.Plan
	refused []*StepError
	ops     []op
}

// place is where a folder of the plan really is, or will be.
type place struct {
	dir     string
	workDir string // the nearest folder that exists throughout, and so can hold work files
	exists  bool
	// private is set when workDir, or a folder above it, is private already.
	private bool
}

// compile passes the bytes of every Old to keep.
func compile(root, token string, plan snapshots.Plan, keep func(snapshots.ID, []byte)) (*compiler, error) {
	steps, err := netSteps(plan)
	if err != nil {
		return nil, err
	}
	c := &compiler{
		token: token, keep: keep, steps: steps,
		created: pathsOf(steps, isCreation), removed: pathsOf(steps, isRemoval),
		private: foldersToClose(steps),
		places:  map[string]place{".": {dir: root, workDir: root, exists: true}},
		targets: map[string]snapshots.Step{},
	}
	c.respelt = respellings(root, steps, c.removed)
	for _, step := range blockersFirst(joinRespelt(steps, c.respelt), c.created) {
		if err := c.addStep(step); err != nil {
			c.refused = append(c.refused, &StepError{step.Path, err})
		}
	}
	for _, p := range slices.Sorted(maps.Keys(c.respelt)) {
		dir := c.places[path.Dir(p)].dir
		c.add(op{Kind: opRespell, Path: p, Target: filepath.Join(dir, path.Base(p)), OldName: c.respelt[p]}, dir)
	}
	return c, nil
}

func foldersToClose(steps snapshots.Plan) map[string]bool {
	private := map[string]bool{}
	for _, step := range steps {
		for _, dir := range step.New.Folders.Paths(step.Path) {
			private[dir] = true
		}
	}
	return private
}

func (c *compiler) add(o op, workDir string) {
	o.Work = filepath.Join(workDir, fmt.Sprintf("%s%s-%d", workPrefix, c.token, len(c.ops)))
	c.ops = append(c.ops, o)
}

// locate spells a name as the disk does, since some mounts cache each spelling of a file apart.
func (c *compiler) locate(parent place, p string) string {
	return filepath.Join(parent.dir, cmp.Or(c.respelt[p], path.Base(p)))
}

func (c *compiler) addStep(step snapshots.Step) error {
	parent, err := c.place(path.Dir(step.Path), step)
	if err != nil {
		return err
	}
	o := op{Path: step.Path, Target: c.locate(parent, step.Path), Old: recordOf(step.Old), New: recordOf(step.New)}
	workDir := parent.workDir
	if step.Old.IsZero() {
		err = c.expectAbsent(step, o.Target, parent)
	} else {
		err = c.expectOld(o)
	}
	if err != nil {
		return err
	}
	switch {
	case isCreation(step):
		o.Kind = opCreate
	case isRemoval(step):
		o.Kind = opRemove
	case step.Old.ID != step.New.ID:
		o.Kind = opReplace
	case step.Old.Mode != step.New.Mode && diskHasModes:
		o.Kind = opChmod
	case step.Old.Mode != step.New.Mode && snapshots.IsPrivate(step.New.Mode):
		o.Kind = opReplace // Windows gives a new file its access list, and a rollback gets the old one back with the old file.
	default:
		return nil
	}
	if o.Kind != opRemove && o.Kind != opCreate && isLink(o.Target) {
		if o.Target, err = realPath(o.Target); err != nil {
			return err
		}
		workDir = filepath.Dir(o.Target)
	}
	if !o.hasContent() || step.New.IsLink() || snapshots.IsPrivate(o.New.Mode) || parent.private || !c.willBeClosed(step.Path) {
		return c.addOnce(o, step, workDir)
	}
	// It is staged where others can look, so it gets its own mode only once it is inside the private folder.
	o.New.Mode &^= 0o077
	if err := c.addOnce(o, step, workDir); err != nil || !diskHasModes {
		return err
	}
	c.add(op{Kind: opChmod, Path: o.Path, Target: o.Target, Old: o.New, New: recordOf(step.New)}, workDir)
	return nil
}

func (c *compiler) willBeClosed(file string) bool {
	return len(c.private) > 0 && snapshots.PrivacyOf(file, func(dir string) bool { return c.private[dir] }) != 0
}

func (c *compiler) addOnce(o op, step snapshots.Step, workDir string) error {
	other, again := c.targets[o.Target]
	if again && other.New != step.New {
		return fmt.Errorf("%q and %q are one file, joined by a link, and the plan changes them differently", other.Path, step.Path)
	}
	if !again {
		c.targets[o.Target] = step
		c.add(o, workDir)
	}
	return nil
}

// place finds a folder of step's path, and plans to make it if step needs it and it is missing.
func (c *compiler) place(dir string, step snapshots.Step) (place, error) {
	if p, ok := c.places[dir]; ok {
		return p, nil
	}
	parent, err := c.place(path.Dir(dir), step)
	if err != nil {
		return place{}, err
	}
	p := place{dir: c.locate(parent, dir), workDir: parent.workDir, private: parent.private}
	info, err := os.Stat(p.dir)
	switch {
	case err == nil && info.IsDir():
		p.exists = true
		if mode := info.Mode().Perm(); c.private[dir] && !snapshots.IsPrivate(mode) {
			c.add(op{Kind: opChmod, Path: dir, Target: p.dir, Old: fileRecord{Mode: mode}, New: fileRecord{Mode: mode &^ 0o077}}, p.workDir)
		}
	case err != nil && !realpath.IsMissing(err):
		return place{}, err
	case realpath.Taken(p.dir) && !c.removed.hasFile(dir):
		return place{}, inTheWay(dir, p.dir)
	case step.New.IsZero():
		return p, nil
	case c.private[dir]:
		c.add(op{Kind: opMkdir, Path: dir, Target: p.dir, New: fileRecord{Mode: 0o700}}, p.workDir)
	default:
		c.add(op{Kind: opMkdir, Path: dir, Target: p.dir}, p.workDir)
	}
	if p.exists && isLink(p.dir) {
		p.dir, err = realPath(p.dir)
		p.workDir, p.private = p.dir, snapshots.IsPrivate(info.Mode())
		if err != nil {
			return place{}, err
		}
	} else if p.exists && parent.workDir == parent.dir && !c.created.hasFile(dir) {
		p.workDir, p.private = p.dir, p.private || snapshots.IsPrivate(info.Mode())
	}
	c.places[dir] = p
	return p, nil
}

func (c *compiler) expectOld(o op) error {
	data, mode, err := o.Old.read(o.Target)
	switch {
	case realpath.IsMissing(err), errors.Is(err, errSpecial), errors.Is(err, errTooLarge):
		return &ChangedError{Path: o.Path}
	case err != nil:
		return err
	case !o.Old.matches(data, mode):
		return &ChangedError{Path: o.Path}
	}
	c.keep(o.Old.ID, data)
	return nil
}

// expectAbsent accepts a folder in the file's place, if the plan empties it.
func (c *compiler) expectAbsent(step snapshots.Step, target string, parent place) error {
	info, err := os.Lstat(target)
	switch {
	case !parent.exists || realpath.IsMissing(err):
		return nil
	case err != nil:
		return err
	case !info.IsDir():
		return inTheWay(step.Path, target)
	}
	for _, file := range filesBelow(target) {
		if left := step.Path + "/" + file; !c.removed.hasFile(left) {
			return fmt.Errorf("%q cannot become a file while it holds %q", step.Path, left)
		}
	}
	if isCreation(step) {
		c.add(op{Kind: opClear, Path: step.Path, Target: target}, parent.workDir)
	}
	return nil
}

// filesBelow lists everything under dir except the folders that can be read.
func filesBelow(dir string) (files []string) {
	_ = filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			files = append(files, filepath.ToSlash(name[min(len(dir)+1, len(name)):]))
		}
		return nil
	})
	return files
}
