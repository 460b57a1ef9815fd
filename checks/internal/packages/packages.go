// Package packages holds the check for what a component declares and this host has not installed. Dependencies never
// travel, so every host that gets the component has to be told.
package packages

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/facts"
	"hsync/checks/harness"
	"hsync/checks/installed"
	"hsync/checks/portable"
	"hsync/checks/script"
	"hsync/internal/textual"
)

// All lists the checks.
var All = []*checks.Check{Missing}

// Missing is exported for parity, which shows its notes too where the hosts differ.
var Missing = &checks.Check{
	ID: "packages.not-installed", Severity: checks.Low,
	Title: "Packages are not installed here",
	Cause: "Dependencies and virtual environments are built for one machine, so they never travel. Where the packages may as well " +
		"be installed for the whole machine, this is only a note. It is a failure only if a guard cannot run without them.",
	Hint: "Run the command that the finding gives.",
	Run: func(subject *checks.Subject, report checks.Report) {
		findForCommands(subject, report)
		noteInOtherFolders(subject, report)
	},
	Part: findInPart,
}

// isSample reports a manifest that is for the model to copy or to read.
func isSample(file string) bool {
	const folders = "templates template assets examples example samples references fixtures tests test evals boilerplate starter"
	names := strings.Split(file, "/")
	return slices.ContainsFunc(names[min(2, len(names)):], func(name string) bool { return textual.Among(name, folders) })
}

func findInPart(subject *checks.Subject, part *harness.Part, report checks.Report) {
	for file := range part.Files() {
		if file.Root != harness.UserRoot || !installed.IsManifest(file.Base()) || isSample(file.Name) {
			continue
		}
		if p, declared := projectAt(subject, file.Dir(), installed.DeclaredBy(file.Base())); declared && p.hasCodeIn(part) {
			p.environment = p.environmentNamedIn(part)
			if !p.isInstalled() {
				report(p.finding())
			}
		}
	}
}

// findForCommands covers hooks and MCP servers, wherever their code lies.
func findForCommands(subject *checks.Subject, report checks.Report) {
	for _, trace := range subject.Traces {
		awaited := awaitedBy(subject, trace)
		for _, p := range awaited {
			report(p.stopping(trace))
		}
		for _, s := range trace.Scripts {
			p, declared := projectOf(subject, s.File.Path)
			switch {
			case !declared || len(awaited) > 0 || p.isInstalled():
			case !p.isImportedBy(s):
				report(p.finding())
			case trace.Guards():
				finding := p.stopping(trace)
				finding.Severity, finding.Status, finding.Related = checks.Critical, checks.Fail, []harness.Path{s.File.Path, trace.Command.Location.Path}
				finding.Message = fmt.Sprintf("The packages of %s are not installed, so the guard fails before it can block, and allows everything.", p.manifest.Name)
				report(finding)
			default:
				report(p.stopping(trace))
			}
		}
	}
}

// noteInOtherFolders covers the packages that arrive because something names them, such as an MCP server that this host
// has yet to add. It cannot tell those from the owner's other projects, so it only makes notes.
func noteInOtherFolders(subject *checks.Subject, report checks.Report) {
	const deepest, mostFolders = 4, 100
	inv := subject.Harness
	queue := []harness.Path{{Root: harness.UserRoot, Name: "."}}
	for at := 0; at < min(len(queue), mostFolders); at++ {
		dir, isProject := queue[at], false
		for _, language := range installed.Languages {
			if p, declared := projectAt(subject, dir, language); declared && at > 0 && !isSample(p.manifest.Name) {
				isProject = true
				if !p.isInstalled() {
					finding := p.finding()
					finding.Severity = checks.Info
					report(finding)
				}
			}
		}
		if isProject || strings.Count(dir.Name, "/") >= deepest-1 || at > 0 && len(inv.InstalledIn(dir)) > 0 {
			continue
		}
		for _, inner := range inv.List(dir) {
			if path.Ext(inner.Name) == "" && portable.IsUnlistedFolder(inner.Name) && inv.Stat(inner).Dir {
				queue = append(queue, inner)
			}
		}
	}
}

// stopping is the finding for packages without which a command does not run.
func (p project) stopping(trace *script.Trace) checks.Finding {
	finding := p.finding()
	finding.Severity, finding.Status, finding.Component = checks.Medium, checks.Warn, trace.Command.Owner
	finding.Message = fmt.Sprintf("%s does not run until the packages of %s are installed.", trace.Command.Owner.Ref(), p.manifest.Name)
	return finding
}

// awaitedBy gives the project of each file that a command runs and that installing would make.
func awaitedBy(subject *checks.Subject, trace *script.Trace) map[harness.Path]project {
	awaited := map[harness.Path]project{}
	add := func(file harness.Path) {
		if installed.FolderOf(file.Name) == "" || subject.Harness.Stat(file).Presence != harness.Missing {
			return
		}
		if p, declared := projectOf(subject, file); declared && !p.isInstalled() {
			awaited[file] = p
		}
	}
	for _, s := range trace.Scripts {
		if !s.Guarded {
			add(s.File.Path)
		}
	}
	for _, call := range trace.Calls {
		if call.Program.Known() && call.Name != call.Program.Text {
			add(subject.Harness.Locate(call.Program.Text))
		}
	}
	return awaited
}

// Excusing is for the checks of missing programs and scripts. One that has only to be installed is this check's to
// report, and holds nothing back. A guard's still fails, and is given the command.
func Excusing(subject *checks.Subject, trace *script.Trace, report checks.Report) checks.Report {
	return func(finding checks.Finding) {
		for file, p := range awaitedBy(subject, trace) {
			if finding.Key != file.Name && finding.Key != file.Base() {
				continue
			}
			if !trace.Guards() {
				return
			}
			finding.Hint = p.finding().Hint
		}
		report(finding)
	}
}

// project is a folder with a manifest.
type project struct {
	inv      *harness.Inventory
	host     *facts.Facts
	language *installed.Language
	manifest harness.Path
	// environment is the virtual environment that the harness names, if it names one.
	environment harness.Path
}

// projectOf finds the nearest above a file of the user's.
func projectOf(subject *checks.Subject, file harness.Path) (p project, declared bool) {
	language := installed.LanguageOf(file.Name)
	if file.Root != harness.UserRoot || language == nil || textual.StartsWith(file.Name, "plugins/cache/", "plugins/marketplaces/") {
		return p, false
	}
	folder := installed.FolderOf(file.Name)
	for dir := (harness.Path{Root: file.Root, Name: cmp.Or(folder, file.Name)}); dir.Name != "." && p.manifest.Name == ""; {
		dir = dir.Dir()
		p, declared = projectAt(subject, dir, language)
	}
	if folder != "" && language == installed.Python {
		p.environment = harness.Path{Root: file.Root, Name: folder}
	}
	return p, declared
}

func projectAt(subject *checks.Subject, dir harness.Path, language *installed.Language) (p project, declared bool) {
	p = project{inv: subject.Harness, host: subject.Facts, language: language}
	for _, name := range language.Manifests {
		if p.has(dir.Join(name)) {
			p.manifest = dir.Join(name)
			return p, p.declaresAny()
		}
	}
	return p, false
}

func (p project) has(file harness.Path) bool { return p.inv.Stat(file).Presence == harness.Present }

func (p project) text(file harness.Path) string {
	data, _ := p.inv.ReadFile(file) // One that cannot be read declares nothing.
	return harness.Text(data)
}

var (
	requirement  = textual.Lazy(`(?m)^\s*[\w-]`)
	dependencies = textual.Lazy(`(?m)^dependencies\s*=\s*\[\s*[^\]\s]|^\[tool\.poetry\.dependencies\]`)
	nodePackages = textual.Lazy(`"dependencies"\s*:\s*\{\s*"`)
)

func (p project) declaresAny() bool {
	switch text := p.text(p.manifest); p.manifest.Base() {
	case "package.json":
		return nodePackages().MatchString(text)
	case "requirements.txt":
		return requirement().MatchString(text)
	case "pyproject.toml":
		return dependencies().MatchString(text)
	}
	return true
}

func (p project) hasCodeIn(part *harness.Part) bool {
	// Instructions may call a package's own programs, so a manifest beside them needs no code.
	if p.has(p.manifest.Dir().Join("SKILL.md")) {
		return true
	}
	for file := range part.Files() {
		if file.Within(p.manifest.Dir()) && installed.LanguageOf(file.Name) == p.language {
			return true
		}
	}
	return false
}

var namedEnvironment = textual.Lazy(`([\w.-]+)[/\\](?:bin|Scripts)[/\\](?:python|pip|[aA]ctivate)`)

// environmentNamedIn takes the environment that a skill's instructions name to lie beside its manifest or its SKILL.md.
func (p project) environmentNamedIn(part *harness.Part) (environment harness.Path) {
	for _, doc := range part.Documents {
		dir := doc.Location.Path.Dir()
		if p.language != installed.Python || doc.Kind != harness.SkillKind || !p.manifest.Within(dir) {
			continue
		}
		text := p.text(doc.Location.Path)
		for _, match := range namedEnvironment().FindAllStringSubmatch(text, -1) {
			switch name := match[1]; {
			case textual.Among(name, "usr local homebrew"):
			case strings.Contains(text, ".claude/"+name+"/"):
				return harness.Path{Root: dir.Root, Name: name}
			case strings.Contains(text, p.manifest.Dir().Base()+"/"+name+"/"):
				return p.manifest.Dir().Join(name)
			default:
				return dir.Join(name)
			}
		}
	}
	return environment
}

// folders are where each language installs, if it does so beside the manifest under one name.
var folders = map[*installed.Language]string{installed.Node: "node_modules", installed.Ruby: "vendor/bundle", installed.PHP: "vendor", installed.Rust: "target"}

func (p project) isInstalled() bool {
	dir := p.manifest.Dir()
	switch {
	case p.language == installed.Go: // It fetches what it needs.
		return true
	case p.language == installed.Node:
		for !p.has(dir.Join("node_modules")) && dir.Name != "." {
			dir = dir.Dir()
		}
	case p.language != installed.Python:
	case p.environment.Name != "":
		return p.has(p.environment)
	default:
		return slices.ContainsFunc(p.inv.List(dir), p.isEnvironment) || dir.Name != "." && p.has(dir.Dir().Join("SKILL.md")) &&
			slices.ContainsFunc(p.inv.List(dir.Dir()), p.isEnvironment)
	}
	return p.has(dir.Join(folders[p.language]))
}

func (p project) isEnvironment(dir harness.Path) bool {
	return p.inv.Stat(dir).Dir && slices.ContainsFunc(p.inv.List(dir), func(inner harness.Path) bool {
		return textual.Among(inner.Base(), "pyvenv.cfg conda-meta") || path.Ext(inner.Name) == ".dist-info"
	})
}

// isImportedBy reports whether Node is sure to stop at a package of the project's. Python may find one anywhere.
func (p project) isImportedBy(s *script.Script) bool {
	if p.language != installed.Node || s.Code == nil || s.Interpreter != "node" || s.Tolerated {
		return false
	}
	isDeclared := func(module string) bool {
		names := strings.Split(module, "/")
		if len(names) > 1 && strings.HasPrefix(module, "@") {
			names[0] += "/" + names[1]
		}
		return p.inv.JSON(p.manifest).Get("dependencies", names[0]) != nil
	}
	for at, modules := range s.Code.Imports {
		if s.Reaches(at) && !s.Handles(at) && slices.ContainsFunc(modules, isDeclared) {
			return true
		}
	}
	return slices.ContainsFunc(s.CodeCalls, func(call *script.CodeCall) bool {
		return call.Name == "require" && !call.Tolerated && len(call.Values) > 0 && isDeclared(call.Values[0].Text)
	})
}

func (p project) finding() checks.Finding {
	finding := checks.Finding{
		At: harness.Location{Path: p.manifest}, Status: checks.Warn,
		Message: fmt.Sprintf("The packages of %s are not installed here.", p.manifest.Name),
		Hint:    fmt.Sprintf("Run `%s`.", p.command()),
	}
	if p.language != installed.Node && p.language != installed.PHP && p.environment.Name == "" {
		finding.Severity = checks.Info
		finding.Message = fmt.Sprintf("The packages of %s are not installed beside it, and may not be on this machine.", p.manifest.Name)
	}
	return finding
}
