package harness

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"

	"hsync/checks/facts"
	"hsync/internal/charset"
	"hsync/internal/realpath"
	"hsync/internal/textual"
)

// header is what the opening comment of a script says.
type header struct {
	shebang     bool
	description string
	platforms   []facts.OS
}

const (
	headerBytes = 4 << 10
	headerLines = 30
)

// readScripts lists the scripts among the harness's own files. One in a skill is part of that skill, unless it is
// marked for systems of its own.
func (r fileLister) readScripts(files []*entry) {
	for _, file := range files {
		p, name := file.path, file.path.Name
		if p.Root == ProjectRoot {
			name = strings.TrimPrefix(name, ".claude/")
		}
		folder, _, _ := strings.Cut(name, "/")
		bare := (folder == "hooks" || folder == "scripts") && path.Ext(name) == ""
		if !bare && !realpath.IsScript(name) || folder == "workflows" {
			continue
		}
		head, err := scriptHeader.of(r.Inventory, file)
		// A large file with no suffix is a compiled program, which nothing needs to read.
		if err != nil && !bare {
			r.problem(file.path, err)
		}
		if bare && !head.shebang || folder == "skills" && head.platforms == nil {
			continue
		}
		script := r.add(Component{
			Kind: ScriptKind, Name: name, Scope: Scope(p.Root), Location: Location{Path: p},
			Description: head.description, Platforms: head.platforms,
		}, p)
		r.scripts[stem(name)] = append(r.scripts[stem(name)], script)
	}
}

var scriptHeader = &Derived[header]{From: func(data []byte) header { return parseHeader(data[:min(len(data), headerBytes)]) }}

var commentMark = textual.Lazy(`^(?:#+|//+|/\*+|\*(?:\s|$)|<#|::|(?i:rem)\s|"""|''')`)

func parseHeader(data []byte) header {
	head := header{shebang: bytes.HasPrefix(data, []byte("#!"))}
	lines := strings.SplitN(Text(charset.Decode(data)), "\n", headerLines+1)
	inBlock := false
	for _, line := range lines[:min(len(lines), headerLines)] {
		line = strings.TrimSpace(line)
		mark := commentMark().FindString(line)
		isComment := mark != "" || inBlock
		if strings.Count(line, `"""`) == 1 || line == "<#" || line == "#>" {
			inBlock = !inBlock
		}
		if !isComment || strings.HasPrefix(line, "#!") {
			continue
		}
		text := strings.Trim(line[len(mark):], ` "'*/-=`)
		if key, value, _ := strings.Cut(text, ":"); textual.Among(strings.ToLower(strings.TrimLeft(key, "@")), "platform platforms") {
			head.platforms = parsePlatforms(value)
		} else if head.description == "" && strings.Contains(text, " ") && !strings.Contains(text, "coding:") && !strings.HasPrefix(text, "shellcheck") {
			head.description = blurb(text)
		}
	}
	return head
}

// parsePlatforms reads the systems that a mark opens with, so "macos only (Windows has its own)" means macOS.
func parsePlatforms(text string) []facts.OS {
	var systems []facts.OS
	for _, word := range strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return strings.ContainsRune(" \t,/|+&[]\"'.-", r) }) {
		system, err := facts.ParseOS(word)
		switch {
		case err == nil:
			systems = append(systems, system)
		case word == "unix" || word == "posix":
			systems = append(systems, facts.Darwin, facts.Linux)
		case word == "win32":
			systems = append(systems, facts.Windows)
		case word != "and" && word != "or":
			return inOrder(systems)
		}
	}
	return inOrder(systems)
}

func inOrder(systems []facts.OS) []facts.OS {
	if len(systems) == 0 {
		return nil
	}
	return slices.DeleteFunc(facts.Systems(), func(system facts.OS) bool { return !slices.Contains(systems, system) })
}

var workflowMeta = textual.Lazy(`\bexport\s+const\s+meta\s*=\s*\{`)

var opensWithMeta = textual.Lazy(`^\x{FEFF}?(?:\s|(?://|#!).*\n|/\*(?:[^*]|\*+[^*/])*\*+/)*export\s+const\s+meta\b`)

// NoMeta is the Reason of a script in workflows/ that does not say it is a workflow.
const NoMeta = "it exports no meta"

var workflowField = textual.Lazy("\\b(name|description)['\"]?\\s*:\\s*(?:'((?:[^'\\\\]|\\\\.)*)'|\"((?:[^\"\\\\]|\\\\.)*)\"|`([^`]*)`)")

// readWorkflows lists the files that export meta, and those directly in the folder that should have.
func (r documentReader) readWorkflows(l layer) {
	dir := l.dir.Join("workflows")
	for _, file := range r.walk(dir) {
		if !realpath.IsScript(file.name) {
			continue
		}
		data, err := r.read(file)
		if err != nil {
			r.problem(file.path, err)
		}
		meta := workflowMetaOf(data)
		placed := path.Ext(file.name) == ".js" && sameName(file.path.Dir().Name, dir.Name, r.host.Disk)
		if meta == nil && !placed {
			continue
		}
		workflow := r.add(Component{
			Kind: WorkflowKind, Name: l.qualify(cmp.Or(summary(meta["name"]), stem(file.name))), Scope: l.scope,
			Location: Location{Path: file.path}, Description: blurb(meta["description"]),
		}, file.path)
		switch {
		case !placed:
			workflow.drop("only .js files directly in workflows/ load")
		case meta == nil:
			workflow.drop(NoMeta)
		case meta["name"] == "" || meta["description"] == "":
			workflow.drop("its meta needs both a name and a description, in quotes")
		case !opensWithMeta().Match(data):
			workflow.drop("its meta is not the first statement")
		}
	}
}

// shadowWorkflows lets a project's workflow win over the user's of the same name.
func (r documentReader) shadowWorkflows() {
	named := map[string]bool{}
	for _, scope := range []Scope{ProjectScope, UserScope} {
		for _, c := range r.rest.Components {
			if c.Kind != WorkflowKind || c.Scope != scope || !c.Loads {
				continue
			}
			if named[c.Name] {
				c.drop(string(Shadowed))
			}
			named[c.Name] = true
		}
	}
}

func workflowMetaOf(source []byte) map[string]string {
	at := workflowMeta().FindIndex(source)
	if at == nil {
		return nil
	}
	meta := map[string]string{}
	opening := source[at[1]:min(len(source), at[1]+headerBytes)]
	for _, field := range slices.Backward(workflowField().FindAllStringSubmatch(string(opening), -1)) {
		meta[field[1]] = field[2] + field[3] + field[4]
	}
	return meta
}
