package harness

import (
	"cmp"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"unique"

	"hsync/checks/client"
	"hsync/checks/facts"
	"hsync/internal/memo"
	"hsync/internal/secret"
)

// Inventory is a harness as one host's client would read it. Nothing changes it after Read, and its methods are safe
// for concurrent use.
type Inventory struct {
	Disk
	// Schema is what the host's client accepts.
	Schema *client.Schema

	// Components is everything configured, whether or not it loads, by kind and then name.
	Components []*Component
	// Commands holds only those that would really be started.
	Commands []*Command

	// These give the detail of each kind, again whether or not it loads.
	Settings  []*Settings
	Hooks     []*Hook
	Documents []*Document
	Imports   []*Import
	Servers   []*Server
	Plugins   []*Plugin
	Memories  []*Memory

	// Managed is what an administrator has set.
	Managed Managed

	// Faults is what the client refuses in the files it reads, and Problems what could not be read at all.
	Faults   []*Fault
	Problems []Problem
	// Unsupported names what the client may load and hsync does not read.
	Unsupported []string

	circumstances func() unique.Handle[string]

	// index is set when the inventory shares the self-contained skills, and contained has its copy of their documents.
	index     *skillIndex
	contained []Document
	rest      Part
	// skillsAt is where in the rest's files those of the user's skills start.
	skillsAt int
	files    func() []Path
	linked   bool

	redactor func() *secret.Redactor
	owners   map[Path]*Component
	// env is what the settings add to the environment of every command.
	env map[string]string
}

// Read takes the inventory. It cannot fail: what it could not read is in Problems.
func Read(src Source, host *facts.Facts) *Inventory {
	src.Cache = cmp.Or(src.Cache, new(Cache))
	inv := &Inventory{Schema: client.For(host.Client), Disk: Disk{
		Place: Place{src, host}, private: new(memo.Memo),
		tops: map[Root]*entry{UserRoot: newEntry(Path{UserRoot, "."}, fs.ModeDir), ProjectRoot: newEntry(Path{ProjectRoot, "."}, fs.ModeDir)},
	}}
	inv.circumstances = sync.OnceValue(inv.describeCircumstances)
	inv.files = sync.OnceValue(inv.filePaths)
	inv.redactor = sync.OnceValue(inv.newRedactor)
	newReader(inv).readAll()
	// Those that tie stay in the order in which they were read.
	order := func(a, b *Component) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name)) }
	slices.SortStableFunc(inv.Components, order)
	slices.SortStableFunc(inv.rest.Components, order)
	return inv
}

// drop records the first reason for which a component does not load.
func (c *Component) drop(reason string) {
	if c.Loads {
		c.Loads, c.Reason = false, reason
	}
}

// Owner is the component that a file is, or is part of. It is nil when there is none.
func (inv *Inventory) Owner(p Path) *Component {
	if inv.record != nil {
		return note(inv.record, func(whole *Inventory) *Component { return whole.Owner(p) })
	}
	if owner := inv.ownerAt(p); owner != nil {
		return owner
	}
	if found, _ := inv.lookup(p); found != nil {
		p = found.path
	}
	for inv.ownerAt(p) == nil && p != p.Dir() {
		p = p.Dir()
	}
	return inv.ownerAt(p)
}

// ownerAt is the component that was listed for exactly this path.
func (inv *Inventory) ownerAt(p Path) *Component {
	if skill := inv.containedAt(p); skill != nil && inv.owners[p] == nil {
		return skill.Component
	}
	return inv.owners[p]
}

// reader fills an inventory. It holds what its parts share, each of which reads one subject.
type reader struct {
	*Inventory

	ownFiles     fileLister
	settings     settingsReader
	hooks        hookReader
	documents    documentReader
	instructions instructionReader
	plugins      pluginReader
	servers      serverReader
	memories     memoryReader
	jobs         jobReader
	restrictions restrictor

	troubled map[Path]bool
	// scripts holds every script by its name without the suffix, so twins share an entry.
	scripts map[string][]*Component
}

func newReader(inv *Inventory) *reader {
	inv.owners, inv.rest.inv = map[Path]*Component{}, inv
	r := &reader{Inventory: inv, troubled: map[Path]bool{}, scripts: map[string][]*Component{}}
	r.ownFiles, r.settings, r.hooks = fileLister{r}, settingsReader{r}, hookReader{r}
	r.documents, r.instructions, r.plugins = documentReader{r}, instructionReader{r}, pluginReader{r}
	r.servers, r.memories, r.jobs, r.restrictions = serverReader{r}, memoryReader{r}, jobReader{r}, restrictor{r}
	return r
}

// layer is a folder that holds components in the usual subfolders: a .claude folder, or a plugin.
type layer struct {
	dir    Path
	scope  Scope
	plugin *Plugin
}

// qualify gives the name that the client uses for something in the layer.
func (l layer) qualify(name string) string {
	if l.plugin == nil {
		return name
	}
	return l.plugin.Prefix + ":" + name
}

func (r *reader) readAll() {
	// The files are anyone's, and so are some of the parsers. An agent must outlive them, and must not turn green.
	defer func() {
		if cause := recover(); cause != nil {
			r.Problems = append(r.Problems, Problem{Path{UserRoot, "."}, fmt.Errorf("hsync failed part of the way through it: %v", cause)})
		}
	}()
	layers := r.layers()
	r.Managed = readManaged(r.host.Managed)
	r.share(r.indexSkills())
	r.ownFiles.listOwnFiles(layers)
	r.ownFiles.readScripts(r.rest.files)
	r.settings.readSettings()
	for _, l := range layers {
		r.documents.readLayer(l)
	}
	r.documents.readParentLayers()
	r.plugins.readPlugins(layers)
	r.documents.shadowDocuments()
	r.documents.shadowWorkflows()
	r.hooks.readFrontmatterHooks()
	r.hooks.nameHooks()
	r.hooks.startHooks()
	r.instructions.readInstructions()
	r.servers.readServers()
	r.restrictions.restrict()
	r.memories.readMemory()
	r.jobs.readJobs()
	r.Unsupported = append(r.Unsupported,
		"managed settings that come from a server or a helper program",
		"settings, plugins and agents given on the command line",
		"skills and connectors that come from a claude.ai account",
		"instruction files and skills in a project's subfolders",
	)
}

func (r *reader) layers() []layer {
	layers := []layer{{dir: Path{UserRoot, "."}, scope: UserScope}}
	if r.Project != nil && !r.projectIsHome() {
		layers = append(layers, layer{dir: Path{ProjectRoot, ".claude"}, scope: ProjectScope})
	}
	return layers
}

// projectIsHome reports whether the project's .claude folder is the user's own.
func (pl *Place) projectIsHome() bool {
	return pl.Project != nil && pl.LocateRecorded(cmp.Or(pl.OriginProjectDir, pl.ProjectDir)+"/.claude") == Path{UserRoot, "."}
}

func (r fileLister) listOwnFiles(layers []layer) {
	for _, l := range layers {
		r.listFiles(l.dir)
	}
	for _, name := range []string{".mcp.json", "AGENTS.md", "CLAUDE.local.md", "CLAUDE.md"} {
		if found := r.find(Path{ProjectRoot, name}); found != nil && !r.isDir(found) {
			r.addFiles(found)
		}
	}
}

func (r documentReader) readLayer(l layer) {
	r.readSkills(l, l.dir.Join("skills"))
	r.readDocuments(l, CommandKind, l.dir.Join("commands"))
	r.readDocuments(l, AgentKind, l.dir.Join("agents"))
	r.readDocuments(l, OutputStyleKind, l.dir.Join("output-styles"))
	r.readDocuments(l, RuleKind, l.dir.Join("rules"))
	r.readWorkflows(l)
}

// add lists a component as one that loads. It is the owner of each path given that has none yet.
func (r *reader) add(c Component, owns ...Path) *Component {
	c.Loads = c.Reason == ""
	r.Components = append(r.Components, &c)
	r.rest.Components = append(r.rest.Components, &c)
	for _, p := range owns {
		if r.ownerAt(p) == nil {
			r.owners[p] = &c
		}
	}
	return &c
}
