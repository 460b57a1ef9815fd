package stage

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"hsync/checks/harness"
	"hsync/checks/live/sandbox"
	"hsync/checks/portable"
	"hsync/internal/realpath"
	"hsync/internal/secret"
)

// Stage is a throwaway folder with a home and a project in it. Its paths are absolute, with forward slashes.
type Stage struct {
	Dir, Home, Harness, Project string
	Rewriter

	planner *Planner
	// linked lists the real paths that links lead to.
	linked      []string
	homeFolders []string
}

// Prefix starts the name of each temporary folder of a run.
const Prefix = "hsync-live-"

// New makes an empty stage for the planner's harness.
func (p *Planner) New() (*Stage, error) {
	home, base := p.inv.Abs(p.home), os.TempDir()
	// A space breaks unquoted paths, so the copy has one exactly when the original does.
	spaced := strings.Contains(home, " ")
	if realpath.Exists("/tmp") && strings.Contains(base, " ") && !spaced {
		base = "/tmp"
	}
	dir, err := sandbox.MkdirTemp(realpath.OrClean(base), Prefix)
	if err != nil {
		return nil, err
	}
	s := &Stage{Dir: filepath.ToSlash(dir), planner: p}
	s.Home, s.Project = s.named("home", home), s.named("project", p.inv.ProjectDir)
	s.Harness = s.named("claude", p.inv.UserDir)
	if rest, inside := realpath.Below(p.inv.UserDir, home); inside {
		s.Harness = path.Join(s.Home, filepath.ToSlash(rest))
	}
	s.Rewriter = s.With(p.inv.UserDir, s.Harness)
	for alias, name := range p.inv.Aliases {
		s.Rewriter = s.With(alias, path.Join(s.Harness, name))
	}
	// A workspace that holds the home also holds the owner's interpreters.
	if p.inv.Project != nil && p.home.Root == harness.MachineRoot {
		s.Rewriter = s.With(p.inv.ProjectDir, s.Project)
	}
	return s, nil
}

func (s *Stage) named(name, original string) string {
	if strings.Contains(original, " ") {
		name = "my " + name
	}
	return s.Dir + "/" + name
}

// Remove deletes the stage, including folders that a hook made read-only.
func (s *Stage) Remove() {
	if os.RemoveAll(s.Dir) == nil {
		return
	}
	_ = filepath.WalkDir(s.Dir, func(name string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700)
		}
		return nil
	})
	os.RemoveAll(s.Dir)
}

// place is where a path lies on the stage, or empty if it is used where it really is.
func (s *Stage) place(file harness.Path) string {
	switch home := s.planner.home; {
	case file.Root == harness.UserRoot:
		return path.Join(s.Harness, file.Name)
	case file.Root == harness.ProjectRoot:
		return path.Join(s.Project, file.Name)
	case file.Within(home):
		return path.Join(s.Home, strings.TrimPrefix(file.Name, home.Name))
	}
	return ""
}

// LacksScript reports whether a path on the stage is a script that the harness itself does not have. Any other file may
// be state, which a proposed harness comes without.
func (s *Stage) LacksScript(staged string) bool {
	rest, inside := strings.CutPrefix(path.Clean(staged), s.Harness+"/")
	file := harness.Path{Root: harness.UserRoot, Name: rest}
	return inside && isCode(file) && s.planner.inv.Stat(file).Presence == harness.Missing
}

// LacksData reports whether a file of the harness is missing for real too, with no hook that would write it.
func (s *Stage) LacksData(file harness.Path) bool {
	_, err := os.Lstat(s.planner.original(file))
	return file.Root == harness.UserRoot && s.planner.inv.Stat(file).Presence == harness.Missing &&
		errors.Is(err, fs.ErrNotExist) && !s.planner.written[file]
}

// Fill lays out what the commands need, with no secret and with every path into the harness pointed at the copy.
func (s *Stage) Fill(needs ...*Needs) error {
	all, inv := newNeeds(), s.planner.inv
	for _, n := range needs {
		all.add(n)
	}
	for _, entry := range inv.List(harness.Path{Root: harness.UserRoot, Name: "."}) {
		all.folders[entry] = true
	}
	for _, settings := range inv.Settings {
		s.planner.addFile(all, settings.Location.Path)
	}
	errs := []error{os.MkdirAll(s.Harness, 0o700), os.MkdirAll(s.Project, 0o700)}
	for _, dir := range sorted(all.folders) {
		switch {
		case !inv.Stat(dir).Dir || all.isLinked(dir) || s.place(dir) == "":
		case dir.Root == harness.MachineRoot:
			s.homeFolders = append(s.homeFolders, s.place(dir))
		default:
			errs = append(errs, os.MkdirAll(s.place(dir), 0o700))
		}
	}
	for _, file := range sorted(all.files) {
		if !all.isLinked(file) && s.place(file) != "" {
			errs = append(errs, s.copy(file, all))
		}
	}
	// Links come last, so that nothing is written through one.
	for _, installed := range sorted(all.links) {
		if !all.isLinked(installed.Dir()) && s.place(installed) != "" {
			errs = append(errs, s.link(installed))
		}
	}
	return errors.Join(append(errs, s.furnishProject(), s.linkAliases(all))...)
}

// FinishHome links in the owner's interpreters, then makes the other folders of the home that commands use.
func (s *Stage) FinishHome(box *sandbox.Box) error {
	errs := []error{box.LinkInstalls(filepath.FromSlash(s.Home))}
	for _, dir := range s.homeFolders {
		errs = append(errs, os.MkdirAll(dir, 0o700))
	}
	return errors.Join(errs...)
}

// linkAliases lets a path such as ~/dotfiles/claude, which the harness links to, reach the copy too.
func (s *Stage) linkAliases(all *Needs) error {
	var errs []error
	inv := s.planner.inv
	for _, alias := range slices.Sorted(maps.Keys(inv.Aliases)) {
		from := harness.Path{Root: harness.MachineRoot, Name: filepath.ToSlash(alias)}
		if _, err := os.Lstat(s.place(from)); err != nil && s.place(from) != "" && !all.isLinked(from) {
			all.links[from] = true
			errs = append(errs, os.MkdirAll(path.Dir(s.place(from)), 0o700),
				sandbox.Link(filepath.Join(s.Harness, inv.Aliases[alias]), filepath.FromSlash(s.place(from)), true))
		}
	}
	return errors.Join(errs...)
}

func (n *Needs) isLinked(file harness.Path) bool {
	for ; file != file.Dir(); file = file.Dir() {
		if n.links[file] {
			return true
		}
	}
	return false
}

func (s *Stage) copy(file harness.Path, all *Needs) error {
	info := s.planner.inv.Stat(file)
	data, err := s.planner.read(file)
	if err != nil {
		// Only a program is linked, since a hook may write to any other file. One that misses it is skipped, and says why.
		if errors.Is(err, harness.ErrLimit) && info.Executable {
			all.links[file] = true
		}
		return nil
	}
	if base := file.Base(); strings.HasPrefix(base, "settings") && path.Ext(base) == ".json" || base == ".mcp.json" {
		if data, err = (portable.Rules{}).Mask(data); err != nil {
			data = []byte("{}")
		}
		data = []byte(strings.ReplaceAll(string(data), portable.SecretMarker, sandbox.Placeholder))
	}
	if !slices.Contains(data, 0) {
		data = []byte(s.Rewrite(secret.Replace(string(data), secret.Find(data), sandbox.Placeholder)))
	}
	mode := fs.FileMode(0o600)
	if info.Executable {
		mode = 0o700
	}
	return Write(s.place(file), data, mode)
}

// Write makes a file and the folders above it.
func Write(name string, data []byte, mode fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	return os.WriteFile(name, data, mode)
}

func (s *Stage) link(installed harness.Path) error {
	target, err := realpath.Of(s.planner.original(installed))
	if err != nil || !filepath.IsAbs(target) {
		return nil //nolint:nilerr // Nothing is installed there.
	}
	s.linked = append(s.linked, target)
	if err := os.MkdirAll(filepath.Dir(s.place(installed)), 0o700); err != nil {
		return err
	}
	return sandbox.Link(target, filepath.FromSlash(s.place(installed)), true)
}

// original is where a path lies on the real disk.
func (p *Planner) original(file harness.Path) string {
	if file.Root == harness.UserRoot && p.inv.OriginDir != "" {
		return filepath.Join(p.inv.OriginDir, file.Name)
	}
	return p.inv.Abs(file)
}

// Redirects maps real folders to their copies, for the paths that rewriting cannot see. A folder that a link leads
// into has to stay in sight, so the copied folders inside it are mapped instead.
func (s *Stage) Redirects() map[string]string {
	redirects := map[string]string{}
	s.redirect(redirects, s.planner.original(harness.Path{Root: harness.UserRoot, Name: "."}), s.Harness)
	if inv := s.planner.inv; inv.Project != nil && s.planner.home.Root == harness.MachineRoot {
		s.redirect(redirects, filepath.Join(inv.ProjectDir, ".claude"), s.Project+"/.claude")
	}
	return redirects
}

func (s *Stage) redirect(redirects map[string]string, original, copied string) {
	original = realpath.OrClean(original)
	from, errFrom := os.Stat(original)
	to, errTo := os.Lstat(copied)
	if errFrom != nil || errTo != nil || !from.IsDir() || !to.IsDir() {
		return
	}
	holds := func(name string) bool { return realpath.Within(name, original) }
	if !slices.ContainsFunc(s.linked, holds) && !holds(filepath.FromSlash(s.Dir)) {
		redirects[original] = filepath.FromSlash(copied)
		return
	}
	entries, _ := os.ReadDir(copied)
	for _, entry := range entries {
		s.redirect(redirects, filepath.Join(original, entry.Name()), path.Join(copied, entry.Name()))
	}
}

// MainBranch is the branch that the project is on under OnMain.
const MainBranch = "main"

// OnMain gives the variables that show git the project on its main branch, while other hooks go on seeing their own.
func (s *Stage) OnMain() []string {
	return []string{"GIT_DIR=" + s.mainRepository(), "GIT_WORK_TREE=" + s.Project}
}

func (s *Stage) mainRepository() string { return path.Join(s.Dir, "main.git") }

// furnishProject makes the project a git repository with one commit, since many hooks ask git where they are. It is on
// a branch of its own, as some guards refuse all work on main.
func (s *Stage) furnishProject() error {
	files := map[string]string{
		"README.md": "# Demo\n", "src/.keep": "",
		".git/HEAD": "ref: refs/heads/feature/notes\n", ".git/config": "[core]\n\trepositoryformatversion = 0\n",
	}
	object := func(kind, body string) string {
		raw := fmt.Appendf(nil, "%s %d\x00%s", kind, len(body), body)
		id := fmt.Sprintf("%x", sha1.Sum(raw))
		var packed bytes.Buffer
		packer := zlib.NewWriter(&packed)
		_, _ = packer.Write(raw) // A buffer takes everything.
		packer.Close()
		files[path.Join(".git/objects", id[:2], id[2:])] = packed.String()
		return id
	}
	const who = "hsync <hsync@example.invalid> 1700000000 +0000"
	commit := object("commit", "tree "+object("tree", "")+"\nauthor "+who+"\ncommitter "+who+"\n\nStart\n")
	files[".git/refs/heads/main"], files[".git/refs/heads/feature/notes"] = commit+"\n", commit+"\n"
	var errs []error
	for name, text := range files {
		if _, err := os.Lstat(path.Join(s.Project, name)); err != nil {
			errs = append(errs, Write(path.Join(s.Project, name), []byte(text), 0o600))
		}
		if rest, inGit := strings.CutPrefix(name, ".git/"); inGit {
			errs = append(errs, Write(path.Join(s.mainRepository(), rest), []byte(text), 0o600))
		}
	}
	errs = append(errs, Write(path.Join(s.mainRepository(), "HEAD"), []byte("ref: refs/heads/"+MainBranch+"\n"), 0o600))
	return errors.Join(errs...)
}
