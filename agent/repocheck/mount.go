package repocheck

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"hsync/agent/internal/overlay"
	"hsync/internal/realpath"
)

// mountDir is where a plugin's repository lies among the user's files. It is taken out of what is reported.
const mountDir = "hsync-checkout"

// mount shows some paths of a repository below mountDir, and nothing beside them.
type mount struct {
	files fs.FS
	shown []string
}

// resolve gives the repository's name for a path that is shown. For a folder on the way to one, it gives what leads on.
func (m mount) resolve(name string) (inRepository string, onward []string) {
	for _, shown := range m.shown {
		mounted := path.Join(mountDir, shown)
		if realpath.InFolder(name, mounted) {
			return path.Clean("./" + strings.TrimPrefix(name, mountDir)), nil
		}
		if realpath.InFolder(mounted, name) {
			next, _, _ := strings.Cut(strings.TrimPrefix(mounted, name+"/"), "/")
			onward = append(onward, next)
		}
	}
	slices.Sort(onward)
	return "", slices.Compact(onward)
}

func (m mount) Stat(name string) (fs.FileInfo, error) {
	switch inRepository, onward := m.resolve(name); {
	case inRepository != "":
		info, err := fs.Stat(m.files, inRepository)
		if err != nil {
			return nil, err
		}
		return overlay.Info(path.Base(name), info.Mode(), info.Size()), nil
	case onward != nil:
		return overlay.Info(path.Base(name), fs.ModeDir|0o755, 0), nil
	}
	return nil, &fs.PathError{Op: "stat", Path: name, Err: fs.ErrNotExist}
}

func (m mount) Open(name string) (fs.File, error) {
	inRepository, onward := m.resolve(name)
	if inRepository != "" {
		return m.files.Open(inRepository)
	}
	info, err := m.Stat(name)
	if err != nil {
		return nil, err
	}
	var entries []fs.DirEntry
	for _, next := range onward {
		inner, err := m.Stat(path.Join(name, next))
		if err != nil {
			return nil, err
		}
		entries = append(entries, fs.FileInfoToDirEntry(inner))
	}
	return overlay.Opened(info, nil, entries), nil
}
