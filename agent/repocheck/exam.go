package repocheck

import (
	"cmp"
	"context"
	"io/fs"
	"path"
	"runtime"
	"slices"
	"strings"
	"time"

	"hsync/agent/internal/gitsource"
	"hsync/agent/internal/overlay"
	"hsync/checks"
	"hsync/checks/catalog"
	"hsync/checks/facts"
	"hsync/checks/harness"
	"hsync/checks/policy"
	"hsync/checks/script"
	"hsync/internal/lists"
	"hsync/internal/realpath"
	"hsync/parity"
)

// exam is what the doctor finds in one part.
type exam struct {
	Part
	files *gitsource.Snapshot
	// chezmoi is set for a user harness that is kept in its form.
	chezmoi *chezmoi
	// isPluginToo is set for a project whose folder is a plugin's.
	isPluginToo bool
	components  int
	// marks are those in force, baseMarks the base's, and narrowed names the marks that were not applied.
	marks, baseMarks marks
	narrowed         []string
	// results have paths from the repository's root.
	results  map[facts.OS][]checks.Result
	unjudged []parity.UnjudgedGuard
}

func (c *checker) examine(ctx context.Context, files *gitsource.Snapshot) ([]*exam, error) {
	parts, err := c.findParts(files)
	if err != nil {
		return nil, err
	}
	var exams []*exam
	for _, part := range parts {
		e := &exam{Part: part, files: files, results: map[facts.OS][]checks.Result{}, marks: marks{}, baseMarks: c.marksAtBase(part)}
		e.isPluginToo = slices.ContainsFunc(parts, func(p Part) bool { return p.Kind == Plugin && p.Dir == part.Dir })
		if part.Kind == User && isChezmoi(part.Dir) {
			if e.chezmoi, err = readChezmoi(files, part.Dir); err != nil {
				return nil, err
			}
		}
		cache := new(harness.Cache)
		for _, system := range c.Targets {
			e.results[system] = e.judge(ctx, facts.Stock(system), cache, c.now)
		}
		exams = append(exams, e)
	}
	return exams, c.excuseLacking(ctx, exams)
}

func (e *exam) saysAnything() bool {
	for _, results := range e.results {
		if slices.ContainsFunc(results, func(r checks.Result) bool { return r.IsFinding() }) {
			return true
		}
	}
	return e.components > 0
}

func (e *exam) judge(ctx context.Context, host *facts.Facts, cache *harness.Cache, now time.Time) (results []checks.Result) {
	if e.Kind == Marketplace {
		e.components = 1
		results, e.Remote = judgeMarketplace(e.files, e.Dir)
		return lists.Map(results, e.scoped)
	}
	err := checks.Contain(func() error {
		source, err := e.source(host)
		if err != nil {
			return err
		}
		source.Cache = cache
		inventory := harness.Read(source, host)
		e.takeMarks(inventory)
		subject := &checks.Subject{Harness: inventory, Facts: host, Traces: script.Follow(inventory, host), Now: now}
		e.components = max(e.components, len(inventory.Components))
		results = checks.Run(ctx, subject, catalog.All())
		return nil
	})
	if err != nil {
		results = append(results, checks.Crash("Reading "+e.Dir, err))
	}
	results = append(lists.Map(results, e.fromRoot), e.generatedFiles()...)
	if host.OS == facts.Windows {
		results = append(results, e.linksOnWindows()...)
	}
	return lists.Map(results, e.scoped)
}

func (e *exam) generatedFiles() (results []checks.Result) {
	if e.chezmoi == nil {
		return nil
	}
	for name := range e.chezmoi.generated {
		results = append(results, notJudged(e.chezmoi.sources[name], "Only chezmoi knows its content", "Run `hsync doctor --target all` on a machine that has it."))
	}
	return results
}

func (e *exam) scoped(r checks.Result) checks.Result {
	r.Project = e.scope()
	return r
}

// source puts the part where a stock system would have it. What else that system's owner has is unknown, not missing.
func (e *exam) source(host *facts.Facts) (source harness.Source, err error) {
	inHome := func(name string) string {
		if host.OS == facts.Windows {
			return host.Home + `\` + strings.ReplaceAll(name, "/", `\`)
		}
		return host.Home + "/" + name
	}
	source = harness.Source{UserDir: inHome(dotClaude), StateFile: inHome(".claude.json"), NoExecuteBits: runtime.GOOS == "windows" && !e.files.InRepository()}
	switch e.Kind {
	case User:
		source.User, err = fs.Sub(e.files, e.Dir)
		if e.chezmoi != nil {
			source.User, source.NoExecuteBits = e.chezmoi.files, false
		}
	case Project:
		source.ProjectDir = inHome("project")
		source.Project, err = fs.Sub(e.files, e.Dir)
		if e.isPluginToo { // Then the servers are the plugin's.
			source.Project = overlay.New(source.Project, map[string]*overlay.File{".mcp.json": nil})
		}
	case Plugin:
		// An installed plugin is a copy of its own folder, with nothing beside it.
		plugin := &harness.AuthoredPlugin{FS: mount{e.files, []string{e.Dir}}, Root: path.Join(mountDir, e.Dir)}
		if e.listing != "" {
			plugin.FS, plugin.Marketplace, plugin.Entry = mount{e.files, []string{e.Dir, e.listing}}, path.Join(mountDir, e.listing), e.entry
		}
		source.User, source.UserDir = plugin, inHome(".claude/plugins/cache")
	}
	return source, err
}

// fromRoot gives a result the repository's paths. One that is about no file there is put at a related one, or the main one.
func (e *exam) fromRoot(r checks.Result) checks.Result {
	r.Related, r.Edits = lists.Map(r.Related, e.pathOf), nil
	if r.Path != "" {
		r.Path = e.pathOf(r.Path)
	}
	if !isInRepository(r.Path) {
		r.Path, r.Line = cmp.Or(lists.Find(r.Related, func(name string) bool { return exists(e.files, name) }), e.mainFile()), 0
	}
	for _, text := range []*string{&r.Message, &r.Evidence, &r.Hint, &r.Component} {
		*text = unmounted.Replace(*text)
	}
	return r
}

var unmounted = strings.NewReplacer(mountDir+"/", "", mountDir+`\`, "", mountDir, ".")

// scope is the Project of the part's results until they are reported. It keeps the same finding of two harnesses apart.
// The ids of a plugin's findings already hold its folder.
func (e *exam) scope() string {
	if e.Kind == User || e.Kind == Project {
		return e.Dir
	}
	return "."
}

// pathOf takes a path as the doctor shows it.
func (e *exam) pathOf(shown string) string {
	switch {
	case !isInRepository(shown):
		return shown
	case e.chezmoi != nil && e.chezmoi.sources[shown] != "":
		return e.chezmoi.sources[shown]
	case e.Kind != Plugin:
		return path.Join(e.Dir, shown)
	case realpath.InFolder(shown, mountDir):
		return path.Clean("./" + strings.TrimPrefix(shown, mountDir))
	}
	return path.Join("~", dotClaude, shown)
}

// isInRepository is false for a path on the machine that the part would be used on.
func isInRepository(name string) bool {
	return fs.ValidPath(name) && !realpath.InFolder(name, "~") && !strings.HasPrefix(name[min(1, len(name)):], ":/")
}

func (e *exam) mainFile() string {
	names := map[Kind][]string{
		User:    {"settings.json", "CLAUDE.md"},
		Project: {".claude/settings.json", "CLAUDE.md", ".mcp.json", dotClaude},
		Plugin:  {pluginFile},
	}
	for _, name := range names[e.Kind] {
		if file := path.Join(e.Dir, name); exists(e.files, file) {
			return file
		}
	}
	if e.listing != "" {
		return e.listing
	}
	return e.Dir
}

// policyFile is a user harness's own, and for the other parts the one at the root.
func (e *exam) policyFile() string {
	if e.Kind == User {
		return path.Join(e.Dir, policy.FileName)
	}
	return policy.FileName
}
