package repocheck

import (
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"hsync/agent/internal/gitsource"
	"hsync/agent/internal/state"
	"hsync/checks/client"
	"hsync/checks/harness"
	"hsync/internal/jsondoc"
	"hsync/internal/realpath"
	"hsync/internal/textual"
)

// Kind is what a part of a repository is to the client.
type Kind string

// The kinds.
const (
	User        Kind = "user"
	Project     Kind = "project"
	Plugin      Kind = "plugin"
	Marketplace Kind = "marketplace"
)

// Part is something that the client loads as a whole.
type Part struct {
	Kind Kind `json:"kind"`
	// Dir is its folder, from the repository's root.
	Dir string `json:"dir"`
	// Remote counts a marketplace's plugins that are fetched from elsewhere, which are not judged.
	Remote int `json:"remote,omitempty"`

	// listing is the marketplace file that lists a plugin, if any, and entry its place there.
	listing string
	entry   int
}

const (
	dotClaude  = ".claude"
	pluginFile = ".claude-plugin/plugin.json"
	// maxDepth is how far below the folder that was named a part is looked for. A marketplace may list one at any depth.
	maxDepth = 6
	// samples are folders whose harnesses are there to be copied or tested on. They are judged when named.
	samples = "test tests __tests__ examples example samples templates template evals"
)

// finder recognises the parts of a repository.
type finder struct {
	files *gitsource.Snapshot
	// start is the folder that was named, and name what it is called on disk.
	start, name string
	as          Kind
	parts       []Part
}

func (c *checker) findParts(files *gitsource.Snapshot) ([]Part, error) {
	if !isFolder(files, c.dir) {
		return nil, nil
	}
	named, err := filepath.Abs(c.Folder)
	if err != nil {
		return nil, err
	}
	f := &finder{files: files, start: c.dir, name: filepath.Base(named), as: c.As}
	for dir := c.dir; dir != "."; {
		dir = path.Dir(dir)
		f.addListed(dir, c.dir)
	}
	if path.Base(c.dir) == dotClaude {
		f.addDotClaude(path.Dir(c.dir))
		return f.parts, nil
	}
	err = f.visit(c.dir, 0)
	return f.parts, err
}

func (f *finder) visit(dir string, depth int) error {
	if f.has(dir, harness.MarketplaceFile) {
		f.parts = append(f.parts, Part{Kind: Marketplace, Dir: dir})
		f.addListed(dir, ".")
	}
	if f.isPlugin(dir) && !f.found(Plugin, dir) {
		f.parts = append(f.parts, Part{Kind: Plugin, Dir: dir})
	}
	if f.isUserHarness(dir) {
		f.parts = append(f.parts, Part{Kind: User, Dir: dir})
	}
	if f.has(dir, dotClaude) {
		f.addDotClaude(dir)
	} else if dir == f.start && !f.found(User, dir) && !f.found(Plugin, dir) && f.hasAny(dir, "CLAUDE.md", ".mcp.json") {
		f.parts = append(f.parts, Part{Kind: Project, Dir: dir})
	}
	names, err := f.files.Folders(dir)
	if err != nil || depth == maxDepth {
		return err
	}
	for _, name := range names {
		if f.mayHoldParts(dir, name) {
			if err := f.visit(path.Join(dir, name), depth+1); err != nil {
				return err
			}
		}
	}
	return nil
}

// mayHoldParts leaves out what a part above reads itself, what the client has fetched, and other tools' folders.
func (f *finder) mayHoldParts(dir, name string) bool {
	top := client.Top(name)
	switch {
	case strings.HasPrefix(name, ".") && name != ".config", textual.Among(name, samples):
		return false
	case f.found(User, dir):
		return top.Traits == 0 || name == "plugins"
	case f.found(Plugin, dir):
		return !top.Is(client.Authored)
	case path.Base(dir) == "plugins" && f.found(User, path.Dir(dir)):
		return !client.IsPluginState(name)
	}
	return true
}

// addListed adds those plugins of a folder's marketplace that lie within another.
func (f *finder) addListed(dir, within string) {
	file := path.Join(dir, harness.MarketplaceFile)
	listing := readJSON(f.files, file)
	for i, entry := range listing.Get("plugins").Items() {
		source, problem := sourceOf(f.files, dir, listing, entry)
		if source != "" && problem == "" && realpath.InFolder(source, within) && isFolder(f.files, source) {
			f.parts = append(f.parts, Part{Kind: Plugin, Dir: source, listing: file, entry: i})
		}
	}
}

// isPlugin allows for the manifest being optional.
func (f *finder) isPlugin(dir string) bool {
	if f.has(dir, pluginFile) {
		return true
	}
	hasHooks := dir == f.start && readJSON(f.files, path.Join(dir, "hooks/hooks.json")).Get("hooks") != nil
	isListed := slices.ContainsFunc(f.parts, func(p Part) bool { return p.listing == path.Join(dir, harness.MarketplaceFile) })
	return !f.has(dir, "settings.json") && (hasHooks || f.found(Marketplace, dir) && !isListed && f.files.HoldsComponents(dir))
}

// isUserHarness judges a folder that is not called .claude. Code has folders named hooks and commands too.
func (f *finder) isUserHarness(dir string) bool {
	name := path.Base(dir)
	if dir == f.start {
		name = f.name
	}
	isNamed := strings.Contains(strings.ToLower(name), "claude")
	switch {
	case f.namesItselfFromHome(dir), isChezmoi(dir):
		return true
	case f.found(Plugin, dir):
		return false
	case dir == f.start && (name == dotClaude || f.as == User && !f.has(dir, dotClaude)):
		return f.hasAny(dir, client.Names(client.Typical)...)
	case f.hasClientSettings(dir):
		return dir == f.start && !f.has(dir, dotClaude) || isNamed || f.files.HoldsComponents(dir)
	case !f.files.HoldsComponents(dir), dir == f.start && f.as == Project:
		return false
	}
	return isNamed || dir == f.start && !f.has(dir, dotClaude) && (f.has(dir, "skills") || !f.hasAny(dir, "CLAUDE.md", ".mcp.json"))
}

// hasClientSettings tells the client's settings.json from an editor's or a program's.
func (f *finder) hasClientSettings(dir string) bool {
	if !f.has(dir, "settings.json") {
		return false
	}
	settings := readJSON(f.files, path.Join(dir, "settings.json"))
	isClients := func(member *jsondoc.Node) bool {
		return client.For("").Settings[member.Key()] != nil && member.Key() != "$schema"
	}
	if len(settings.Members()) == 0 { // It is empty, or does not parse.
		return f.files.HoldsComponents(dir) || f.hasAny(dir, "CLAUDE.md", "hsync.toml", "hooks")
	}
	return slices.ContainsFunc(settings.Members(), isClients)
}

var underHome = textual.Lazy(`(?:~|HOME\}?"?|USERPROFILE[%}]?"?|/(?:Users|home)/[^/]+)/\.claude/([\w./-]*\w\.\w+)`)

// namesItselfFromHome reports settings with a command in ~/.claude that is in the folder, which only a user's can be.
func (f *finder) namesItselfFromHome(dir string) bool {
	for value := range readJSON(f.files, path.Join(dir, "settings.json")).All() {
		if value.Key() != "command" {
			continue
		}
		for _, match := range underHome().FindAllStringSubmatch(strings.ReplaceAll(value.Text(), `\`, "/"), -1) {
			if f.has(dir, match[1]) {
				return true
			}
		}
	}
	return false
}

func (f *finder) addDotClaude(dir string) {
	inner := path.Join(dir, dotClaude)
	isUser := f.as == User
	if f.as == "" {
		settings, _ := state.ReadRegular(f.files, path.Join(inner, "settings.json")) // The checks report it.
		isUser = f.namesItselfFromHome(inner) || f.files.IsHome(dir) && !strings.Contains(harness.Text(settings), "CLAUDE_PROJECT_DIR")
	}
	if isUser {
		f.parts = append(f.parts, Part{Kind: User, Dir: inner})
	} else {
		f.parts = append(f.parts, Part{Kind: Project, Dir: dir})
	}
}

func (f *finder) found(kind Kind, dir string) bool {
	return slices.ContainsFunc(f.parts, func(p Part) bool { return p.Kind == kind && p.Dir == dir })
}

func (f *finder) has(dir, name string) bool { return exists(f.files, path.Join(dir, name)) }

func (f *finder) hasAny(dir string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return f.has(dir, name) })
}

func exists(files fs.FS, name string) bool {
	_, err := fs.Stat(files, name)
	return err == nil
}

func isFolder(files fs.FS, name string) bool {
	info, err := fs.Stat(files, name)
	return err == nil && info.IsDir()
}

// readJSON gives nil for a file that is absent or does not parse, which the checks report.
func readJSON(files fs.FS, name string) *jsondoc.Node {
	data, _ := state.ReadRegular(files, name)
	return jsondoc.RootOf(data)
}
