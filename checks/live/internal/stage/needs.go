// Package stage works out which files a hook depends on, and lays them out in a throwaway home and project.
package stage

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/harness"
	"hsync/checks/live/sandbox"
	"hsync/checks/script"
	"hsync/internal/lists"
	"hsync/internal/secret"
)

const (
	// maxSwept bounds the files taken from one folder for lying beside a script.
	maxSwept = 5000
	// maxCopied is the largest file that can travel, so no candidate changes a larger one.
	maxCopied = 16 << 20
)

// installFolders are filled by package managers, and are linked rather than copied.
var installFolders = []string{"node_modules", ".venv", "venv"}

type set = map[harness.Path]bool

// Needs is what some commands depend on.
type Needs struct {
	// files are copied, links lead to the real thing if there is one, and folders are made empty.
	files, links, folders set
	// Withheld names the private files that the commands read, which the copy lacks.
	Withheld []string
}

// Planner finds needs in one harness, and remembers what commands share. It is not safe for concurrent use.
type Planner struct {
	inv  *harness.Inventory
	home harness.Path
	// written holds what commands write, which is their state and no part of the code beside it.
	written set
	hashes  map[harness.Path][sha256.Size]byte
	sweeps  map[sweep]*Needs
	stamps  map[harness.Path]string
}

// NewPlanner prepares to plan for a subject's commands.
func NewPlanner(subject *checks.Subject) *Planner {
	p := &Planner{
		inv: subject.Harness, home: subject.Harness.Locate(subject.Facts.Home),
		written: set{}, hashes: map[harness.Path][sha256.Size]byte{}, sweeps: map[sweep]*Needs{},
		stamps: map[harness.Path]string{},
	}
	for _, trace := range subject.Traces {
		for _, use := range trace.Uses {
			if use.Access == script.Write && !use.File.Dir {
				p.written[use.File.Path] = true
			}
		}
	}
	return p
}

func newNeeds() *Needs { return &Needs{files: set{}, links: set{}, folders: set{}} }

func (n *Needs) add(other *Needs) {
	maps.Copy(n.files, other.files)
	maps.Copy(n.links, other.links)
	maps.Copy(n.folders, other.folders)
}

// Needs lists what a trace reaches. Tracing is incomplete, so it adds whatever lies beside a script or is named in one.
func (p *Planner) Needs(trace *script.Trace) *Needs {
	n := newNeeds()
	if root := trace.Command.Env["CLAUDE_PLUGIN_ROOT"]; root != "" {
		if installed, found := installRoot(p.inv.Locate(root)); found {
			n.links[installed] = true
		} else {
			n.add(p.sweep(sweep{dir: p.inv.Locate(root), deep: true}))
		}
	}
	for _, value := range trace.Command.Env {
		if strings.Contains(value, ".claude") {
			p.addNamed(n, value)
		}
	}
	p.addNamed(n, strings.Join(trace.Command.Args, " "))
	for _, s := range trace.Scripts {
		if s.IsFile() && s.File.Path.Root != "" {
			p.addScript(n, s.File.Path)
		}
		p.addNamed(n, s.Source)
	}
	for _, call := range trace.Calls {
		if program := call.Program.Text; call.Program.Known() && program != call.Name && call.Tool.Path != "" {
			p.addProgram(n, p.inv.Locate(program))
		}
		p.addRuleFiles(n, call)
	}
	for _, use := range trace.Uses {
		p.addUse(n, use)
	}
	return n
}

func (p *Planner) addScript(n *Needs, file harness.Path) {
	p.addReached(n, file)
	if isInstalled(file) || !p.isStaged(file) {
		return
	}
	dir := file.Dir()
	shared := dir.Name == "." || dir.Name == ".claude" || dir.Name == "skills" || dir.Root == harness.MachineRoot
	n.add(p.sweep(sweep{dir: dir, deep: !shared}))
	for ; p.isStaged(dir); dir = dir.Dir() {
		for _, name := range installFolders {
			n.links[dir.Join(name)] = true
		}
		p.addFile(n, dir.Join("package.json"))
		p.addFile(n, dir.Join("pyproject.toml"))
		if dir == dir.Dir() || dir == p.home {
			break
		}
	}
}

// addRuleFiles takes the file of patterns in a call such as grep -qf FILE.
func (p *Planner) addRuleFiles(n *Needs, call *script.Call) {
	if !slices.Contains([]string{"grep", "egrep", "rg", "awk", "sed", "jq"}, call.Name) {
		return
	}
	for i := 1; i < len(call.Args); i++ {
		option, value := call.Args[i-1].Text, call.Args[i]
		if !strings.HasPrefix(option, "-") || !strings.HasSuffix(option, "f") || !value.Known() {
			continue
		}
		if file := p.inv.Locate(value.Text); p.isStaged(file) {
			p.addReached(n, file)
		}
	}
}

func (p *Planner) addProgram(n *Needs, program harness.Path) {
	if _, installed := installRoot(program); program.Root == harness.MachineRoot && !installed && !n.files[program] {
		n.links[program] = true
		return
	}
	p.addFile(n, program)
}

func (p *Planner) addUse(n *Needs, use *script.Use) {
	file := use.File.Path
	if file.Root == "" {
		// Only the folder is known, as in "$rules/$name.txt". The roots themselves are too much to take.
		if dir := use.File.Folder; p.isStaged(dir) && dir.Name != "." && dir != p.home {
			n.folders[dir] = true
			if use.Access != script.Write && dir.Root == harness.UserRoot {
				n.add(p.sweepNamed(dir))
			}
		}
		return
	}
	switch {
	case !p.isStaged(file):
	case use.File.Dir:
		n.folders[file] = true
	case use.Access == script.Write:
		n.folders[file.Dir()] = true
	default:
		p.addReached(n, file)
	}
}

// addReached takes a file that is certainly used, and notes it if it has to be left out.
func (p *Planner) addReached(n *Needs, file harness.Path) {
	p.addFile(n, file)
	if !n.files[file] && p.inv.Stat(file).Presence == harness.Present {
		n.Withheld = append(n.Withheld, p.inv.Show(file))
	}
}

func (p *Planner) addFile(n *Needs, file harness.Path) {
	if root, installed := installRoot(file); installed {
		n.links[root] = true
	} else if p.isPrivate(file, false) {
		return
	}
	if info := p.inv.Stat(file); info.Presence == harness.Present && !info.Dir {
		n.files[file] = true
	}
}

// Hash changes whenever the name, content or execute bit of a needed file does.
func (p *Planner) Hash(n *Needs) string {
	sum := sha256.New()
	for _, file := range sorted(n.files) {
		if _, known := p.hashes[file]; !known {
			info := p.inv.Stat(file)
			data, err := p.read(file)
			if err != nil {
				data = fmt.Append(nil, info.Size, p.inv.Written(file).UnixNano())
			}
			p.hashes[file] = sha256.Sum256(fmt.Appendf(nil, "%x %t", sha256.Sum256(data), info.Executable && info.ExecutableKnown))
		}
		fmt.Fprintf(sum, "%s %q %x\n", file.Root, file.Name, p.hashes[file])
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// read goes past the inventory's limit on size, since a compiled hook is part of a harness too.
func (p *Planner) read(file harness.Path) ([]byte, error) {
	data, err := p.inv.ReadFile(file)
	disk := map[harness.Root]fs.FS{harness.UserRoot: p.inv.User, harness.ProjectRoot: p.inv.Project}[file.Root]
	if errors.Is(err, harness.ErrLimit) && disk != nil && p.inv.Stat(file).Size <= maxCopied {
		return fs.ReadFile(disk, file.Name)
	}
	return data, err
}

func sorted(paths set) []harness.Path {
	return slices.SortedFunc(maps.Keys(paths), harness.Path.Compare)
}

// maxRuleFile is the largest file that is taken for a list of rules.
const maxRuleFile = 256 << 10

// RuleFiles gives the text of the files, other than scripts, that a hook's scripts name and that its copy has.
func (s *Stage) RuleFiles(trace *script.Trace, n *Needs) []string {
	var texts []string
	for _, file := range sorted(n.files) {
		named := slices.ContainsFunc(trace.Scripts, func(s *script.Script) bool { return strings.Contains(s.Source, file.Base()) })
		isOther := isCode(file) || path.Ext(file.Name) == ".md" || strings.HasPrefix(file.Base(), "settings.") ||
			slices.ContainsFunc(trace.Scripts, func(s *script.Script) bool { return s.File.Path == file })
		if !named || isOther {
			continue
		}
		if data, err := s.planner.read(file); err == nil && len(data) <= maxRuleFile && !slices.Contains(data, 0) {
			texts = append(texts, secret.Replace(string(data), secret.Find(data), sandbox.Placeholder))
		}
	}
	return texts
}

// maxStamped bounds the names looked at in one install, nearest first.
const maxStamped = 5000

// Installed changes when the plugins and packages that the needs link to do.
func (p *Planner) Installed(n *Needs) string {
	return strings.Join(lists.Map(sorted(n.links), p.stamp), "")
}

// StampsAll reports whether Installed saw every file that the needs link to.
func (p *Planner) StampsAll(n *Needs) bool {
	return !slices.ContainsFunc(sorted(n.links), func(installed harness.Path) bool { return strings.HasSuffix(p.stamp(installed), partial) })
}

// partial ends the stamp of an install that has more than maxStamped names.
const partial = "+"

func (p *Planner) stamp(installed harness.Path) string {
	if _, known := p.stamps[installed]; !known {
		p.stamps[installed] = stamp(p.original(installed))
	}
	return p.stamps[installed]
}

// stamp goes by sizes and times, since an install is too large to read. It leaves out what running the code changes.
func stamp(root string) string {
	sum, queue := sha256.New(), []string{root}
	for i := 0; i < min(len(queue), maxStamped); i++ {
		switch info, err := os.Stat(queue[i]); {
		case err != nil:
		case info.IsDir():
			entries, _ := os.ReadDir(queue[i]) // What cannot be listed cannot be loaded either.
			for _, entry := range entries {
				name := entry.Name()
				if !slices.Contains([]string{"__pycache__", ".git", ".cache", ".in_use", "logs"}, name) && filepath.Ext(name) != ".log" {
					queue = append(queue, filepath.Join(queue[i], name))
				}
			}
		default:
			fmt.Fprintln(sum, queue[i], info.Size(), info.Mode(), info.ModTime().UnixNano())
		}
	}
	if len(queue) > maxStamped {
		return fmt.Sprintf("%x%s", sum.Sum(nil), partial)
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}
