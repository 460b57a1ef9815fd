package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"hsync/internal/lists"
	"hsync/internal/realpath"
)

// privateFolders become empty and writable. They hold the session's sockets and other programs' scratch files.
func privateFolders() []string {
	return existing([]string{"/tmp", "/var/tmp", "/run", "/dev"})
}

var devices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"}

// visiblePaths lists what commands need and a private folder would cover: the real places, this program, and the
// installs on PATH, such as fnm's under /run.
func visiblePaths(options Options) []string {
	self, _ := os.Executable()
	paths := append(options.protected(), self, options.RealHome, "/run/current-system")
	private := privateFolders()
	for _, dir := range (environment{"linux", options.Env}).path() {
		if dir = filepath.Clean(dir); !withinAny(dir, private) {
			continue
		}
		paths = append(paths, dir, filepath.Dir(dir))
		programs, _ := os.ReadDir(dir)
		for _, program := range programs {
			if program.Type() == os.ModeSymlink {
				target := realpath.OrClean(filepath.Join(dir, program.Name()))
				paths = append(paths, target, filepath.Dir(filepath.Dir(target)))
			}
		}
	}
	paths = slices.DeleteFunc(paths, func(path string) bool {
		return !withinAny(path, private) || slices.Contains(private, path) || !realpath.Exists(path)
	})
	if options.ReadsTemp {
		paths = append(paths, existing([]string{"/tmp", "/var/tmp"})...)
	}
	slices.Sort(paths)
	var outermost []string
	for _, path := range paths {
		if !withinAny(path, outermost) {
			outermost = append(outermost, path)
		}
	}
	return outermost
}

// listeningSockets lists the Unix sockets that have a path. A read-only mount does not stop a connection to one.
func listeningSockets() []string {
	table, _ := os.ReadFile("/proc/net/unix")
	var paths []string
	for line := range strings.Lines(string(table)) {
		if _, path, ok := strings.Cut(strings.TrimSuffix(line, "\n"), " /"); ok {
			paths = append(paths, "/"+path)
		}
	}
	return slices.DeleteFunc(lists.Distinct(paths), func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || info.Mode().Type() != os.ModeSocket
	})
}

// A mounter builds the Box's view of the files. After its first error it does nothing.
type mounter struct{ err error }

func (m *mounter) do(what, path string, step func() error) {
	if m.err != nil {
		return
	}
	if err := step(); err != nil {
		m.err = fmt.Errorf("%s %s: %w", what, path, err)
	}
}

// mountAll opens what must stay visible, then covers the rest and puts those back.
func (p plan) mountAll() error {
	m := &mounter{}
	m.do("detaching", "/", func() error { return unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, "") })
	dir, redirects := m.keep(p.Dir), map[string]int{}
	for from, to := range p.Redirect {
		redirects[from] = m.keep(to)
	}
	m.readOnly("/", unix.AT_RECURSIVE)
	kept, trees := slices.Concat(devices, p.Visible), map[string]int{}
	kept = slices.DeleteFunc(kept, func(path string) bool { return !realpath.Exists(path) })
	for _, path := range kept {
		trees[path] = m.keep(path)
	}

	for _, folder := range privateFolders() {
		m.empty(folder)
	}
	m.furnishDev()
	for _, path := range kept {
		m.place(trees[path], path)
	}
	covers := m.hide(slices.DeleteFunc(slices.Clone(p.Hidden), p.standsIn))
	for from, tree := range redirects {
		// A real folder that is missing cannot be made on a read-only disk. The measurement then says so.
		if os.MkdirAll(from, 0o700) == nil {
			m.place(tree, from)
		}
	}
	m.place(dir, p.Dir)
	for _, cover := range covers {
		m.readOnly(cover, 0)
	}
	// Read-only, because root may write /proc/sys without any capability.
	m.do("mounting", "/proc", func() error {
		return unix.Mount("proc", "/proc", "proc", unix.MS_RDONLY|unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, "")
	})
	return m.err
}

// keep makes a detached copy of the mounts at path, which later mounts do not affect.
func (m *mounter) keep(path string) (tree int) {
	m.do("holding", path, func() (err error) {
		tree, err = unix.OpenTree(unix.AT_FDCWD, path, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE)
		return err
	})
	return tree
}

func (m *mounter) place(tree int, path string) {
	m.do("placing", path, func() error {
		defer unix.Close(tree)
		var stat unix.Stat_t
		err := errors.Join(unix.Fstat(tree, &stat), os.MkdirAll(filepath.Dir(path), 0o755))
		if err == nil && !realpath.Exists(path) {
			if stat.Mode&unix.S_IFMT == unix.S_IFDIR {
				err = os.Mkdir(path, 0o755)
			} else {
				err = os.WriteFile(path, nil, 0o600)
			}
		}
		if err != nil {
			return err
		}
		return unix.MoveMount(tree, "", unix.AT_FDCWD, path, unix.MOVE_MOUNT_F_EMPTY_PATH)
	})
}

func (m *mounter) readOnly(path string, flags uint) {
	m.do("protecting", path, func() error {
		return unix.MountSetattr(unix.AT_FDCWD, path, flags, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
	})
}

// empty mounts a folder that is not sticky: in a sticky one, only root could redirect output to /dev/null.
func (m *mounter) empty(folder string) {
	m.do("covering", folder, func() error {
		return unix.Mount("tmpfs", folder, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "size=512m,mode=755")
	})
}

// hide makes folders empty and files read as /dev/null. It returns the folders, which are still writable.
func (m *mounter) hide(paths []string) (covers []string) {
	for _, path := range paths {
		info, err := os.Stat(path)
		switch {
		case err != nil: // covered already
		case info.IsDir():
			m.empty(path)
			covers = append(covers, path)
		default:
			m.do("covering", path, func() error {
				err := unix.Mount(os.DevNull, path, "", unix.MS_BIND, "")
				if errors.Is(err, unix.ENOENT) {
					return nil // a socket whose program has just ended
				}
				return err
			})
		}
	}
	return covers
}

func (m *mounter) furnishDev() {
	m.do("furnishing", "/dev", func() error {
		return errors.Join(
			os.Symlink("/proc/self/fd", "/dev/fd"), os.Symlink("fd/0", "/dev/stdin"), os.Symlink("fd/1", "/dev/stdout"),
			os.Symlink("fd/2", "/dev/stderr"), os.Symlink("pts/ptmx", "/dev/ptmx"), os.Mkdir("/dev/shm", 0o777), os.Mkdir("/dev/pts", 0o755),
			unix.Mount("devpts", "/dev/pts", "devpts", unix.MS_NOSUID|unix.MS_NOEXEC, "newinstance,ptmxmode=0666"))
	})
}
