package change

import (
	"io/fs"
	"iter"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"hsync/internal/realpath"
	"hsync/snapshots"
)

// Link is one of the owner's links itself, as opposed to the file that it leads to.
func Link(target string) *File { return &File{Data: []byte(target), Mode: fs.ModeSymlink} }

func (f *File) isLink() bool { return f != nil && f.Mode == fs.ModeSymlink }

// Target is where name leads, or "" if it is no link.
func (s *Set) Target(name string) string {
	target, _ := os.Readlink(s.abs(name))
	return target
}

// Now gives what the disk holds in the place of an earlier step, which may have been about a link itself.
func (s *Set) Now(step snapshots.Step) (snapshots.File, error) {
	if step.Old.IsLink() || step.New.IsLink() {
		if target := s.Target(step.Path); target != "" {
			s.before[step.Path] = Link(target)
		}
	}
	file, err := s.Original(step.Path)
	return file.Exact(), err
}

// linksTo lists the links on the way to name, outermost first.
func (s *Set) linksTo(name string) (links []string) {
	for ; name != "."; name = path.Dir(name) {
		if s.Target(name) != "" {
			links = slices.Insert(links, 0, name)
		}
	}
	return links
}

// SpareLinked removes a link in place of the files behind it, when all of those would go: they belong to some other
// folder, such as a dotfiles repository. A linked skills/ or agents/ is the harness's own, and stays.
// files lists the whole harness. It returns the links, and where each led.
func (s *Set) SpareLinked(files iter.Seq[string]) map[string]string {
	changed, links := slices.Sorted(maps.Keys(s.after)), map[string]string{}
	all := sync.OnceValue(func() []string { return slices.AppendSeq(slices.Clone(changed), files) })
	for _, name := range changed {
		for _, link := range s.linksTo(name) {
			behind := func(file string) bool { return realpath.InFolder(file, link) }
			if !s.removes(name) || link != name && !strings.Contains(link, "/") ||
				slices.ContainsFunc(all(), func(file string) bool { return behind(file) && !s.removes(file) }) {
				continue
			}
			maps.DeleteFunc(s.after, func(file string, _ *File) bool { return behind(file) })
			links[link] = s.Target(link)
			s.before[link], s.after[link] = Link(links[link]), nil
		}
	}
	return links
}

// CanLink reports whether the name is free, and a link there would lead to all of these files.
// On Windows most accounts may not make one.
func (s *Set) CanLink(name, target string, files []string) bool {
	if _, err := os.Lstat(s.abs(name)); !os.IsNotExist(err) || runtime.GOOS == "windows" {
		return false
	}
	if !filepath.IsAbs(target) {
		// Its folder may have gone with it, and may lie behind another link.
		target = filepath.Join(realpath.OfExisting(filepath.Dir(s.abs(name))), target)
	}
	return !slices.ContainsFunc(files, func(file string) bool { return !realpath.Exists(target + strings.TrimPrefix(file, name)) })
}

// Through lists the links through which the changes reach files that lie elsewhere.
func (s *Set) Through() []string {
	through := map[string]bool{}
	for name, file := range s.after {
		if file == nil {
			name = path.Dir(name)
		}
		for _, link := range s.linksTo(name) {
			through[link] = true
		}
	}
	return slices.Sorted(maps.Keys(through))
}
