package harness

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"hsync/checks/client"
	"hsync/internal/jsondoc"
	"hsync/internal/textual"
)

// MaxImportHops is how far the client follows imports.
const MaxImportHops = 4

// Import is an @path in an instruction file or rule that loads. A mention such as @alice reads the same to the client,
// so it is for a check to decide whether a missing one was meant as a file.
type Import struct {
	From Location
	// Text is what follows the @, as written.
	Text     string
	Target   Path
	Presence Presence
	// Backslash is set when the path has one as a separator, which the client does not follow.
	Backslash bool
	// TooDeep is set when it is more than MaxImportHops from where the client started.
	TooDeep bool
}

// instructionReader adds instruction files and their imports to an inventory.
type instructionReader struct{ *reader }

// readInstructions adds the instruction files to Documents in the order the client reads them, weakest first.
func (r instructionReader) readInstructions() {
	user := Path{UserRoot, "."}
	r.readInstructionFile(user.Join("CLAUDE.md"), UserScope, "")
	r.readInstructionFile(user.Join("CLAUDE.local.md"), UserScope, "CLAUDE.local.md is read only in a project")
	dirs := r.projectAndParents()
	earlier := len(r.Documents)
	for _, dir := range slices.Backward(dirs) {
		r.readInstructionFile(dir.Join("CLAUDE.md"), ProjectScope, "")
		r.readInstructionFile(r.resolve(".claude/CLAUDE.md", dir), ProjectScope, "")
		r.readInstructionFile(dir.Join("CLAUDE.local.md"), LocalScope, "")
	}
	noFallback := r.whyNoAgentsFallback(r.Documents[earlier:])
	for _, dir := range slices.Backward(dirs) {
		r.readInstructionFile(dir.Join("AGENTS.md"), ProjectScope, noFallback)
		if inner := r.resolve(".claude/AGENTS.md", dir); inner.Root != UserRoot {
			r.readInstructionFile(inner, ProjectScope, noFallback)
		}
	}
	if _, underHome := below(r.slashedAbs(Path{ProjectRoot, "."}), r.slashedAbs(Path{UserRoot, ".."}), r.host.Disk); r.Project == nil || !underHome {
		noFallback = "it is only a fallback, for a project below the home folder that has no CLAUDE.md"
	}
	r.readInstructionFile(user.Join("AGENTS.md"), UserScope, noFallback)
	r.excludeInstructions()
	r.followImports()
}

func (r instructionReader) whyNoAgentsFallback(project []*Document) string {
	switch on, _ := r.Setting("enabledPlugins", "cc-plugin-agents-md@builtin"); {
	case !r.Schema.Does(client.AgentsFallback):
		return "this client version does not read AGENTS.md"
	case on != nil && !on.Bool():
		return "the AGENTS.md fallback is switched off"
	case slices.ContainsFunc(project, func(d *Document) bool { return d.Loads }):
		return "it is only a fallback, and the project has a CLAUDE.md"
	}
	return ""
}

func (r instructionReader) readInstructionFile(p Path, scope Scope, unused string) {
	file, err := r.lookup(p)
	if file == nil || r.isDir(file) || r.ownerAt(file.path) != nil {
		return
	}
	doc := r.documents.addDocument(layer{scope: scope}, InstructionsKind, r.hideHome(r.Show(file.path)), file)
	if err != nil {
		doc.skip(WrongCase)
	}
	if unused != "" && doc.Loads {
		doc.Skipped = Unused
		doc.drop(unused)
	}
}

// Excluded is the Reason of instructions that the owner has switched off.
const Excluded = "claudeMdExcludes names it"

func (r instructionReader) excludeInstructions() {
	for _, pattern := range r.settingList("claudeMdExcludes") {
		for _, doc := range r.rest.Documents {
			if isInstruction(doc) && doublestar.MatchUnvalidated(r.withSlashes(pattern), r.slashedAbs(doc.Location.Path)) {
				doc.Skipped = Unused
				doc.drop(Excluded)
			}
		}
	}
}

func isInstruction(doc *Document) bool {
	return doc.Loads && (doc.Kind == InstructionsKind || doc.Kind == RuleKind)
}

// followImports goes breadth first, so each file is reached by its shortest route.
func (r instructionReader) followImports() {
	var level []*Document
	known := make(map[Path]*Document, len(r.rest.Documents))
	for _, doc := range r.rest.Documents {
		if known[doc.Location.Path] = doc; isInstruction(doc) {
			level = append(level, doc)
		}
	}
	for hop := 1; len(level) > 0; hop++ {
		var next []*Document
		for _, doc := range level {
			for _, found := range r.importsOf(doc) {
				file, err := r.lookup(found.Target)
				if err != nil || found.Presence != Present || found.Backslash || r.isDir(file) || r.containedAt(file.path) != nil {
					continue
				}
				if found.TooDeep = hop > MaxImportHops && known[file.path] == nil; found.TooDeep {
					continue
				}
				if imported := r.loadImport(file, doc, known[file.path]); imported != nil {
					known[file.path], next = imported, append(next, imported)
				}
			}
		}
		level = next
	}
}

// loadImport returns the document that an import adds, or nil when it adds none.
func (r instructionReader) loadImport(file *entry, from, known *Document) *Document {
	switch {
	case known == nil:
		known = r.documents.addDocument(layer{scope: from.Scope}, InstructionsKind, r.hideHome(r.Show(file.path)), file)
		// Any file can be imported, so its first line is not fit to show.
		known.Description = "Imported by " + from.Name
		if from.Scope != UserScope && file.path.Root != ProjectRoot && !r.approvesOutsideImports() {
			known.Skipped = Unused
			known.drop("it lies outside the project, and such imports have not been approved")
			return nil
		}
	case known.Kind == InstructionsKind && !known.Loads && known.Skipped != Unreadable:
		known.Loads, known.Reason, known.Skipped = true, "", ""
	default:
		return nil
	}
	return known
}

func (r instructionReader) approvesOutsideImports() bool {
	return slices.ContainsFunc(r.StateDoc().Get("projects").Members(), func(project *jsondoc.Node) bool {
		return r.isWorkspaceKey(project.Key()) && project.Get("hasClaudeMdExternalIncludesApproved").Bool()
	})
}

var (
	// inlineMarkup is emphasis or a link, whose text the client searches by itself.
	inlineMarkup = textual.Lazy(`(?:^|[\s(])(?:\*+([^*\s][^*]*)\*+|_+(@\S*[^_\s])_+|\[([^\]]*)\]\([^)]*\))`)
	importMark   = textual.Lazy(`(?:^|\s)@((?:\\ |[^\s#])+)`)
)

// markedLine is a line of prose that has an @, without its markup.
type markedLine struct {
	index int
	text  string
}

var markedLines = &Derived[[]markedLine]{From: func(data []byte) (marked []markedLine) {
	body := Body(data)
	if !strings.Contains(body, "@") {
		return nil
	}
	for i, line := range strings.Split(Prose(body), "\n") {
		if !strings.Contains(line, "@") {
			continue
		}
		if strings.ContainsAny(line, "*_[") {
			line = inlineMarkup().ReplaceAllString(line, " $1$2$3 ")
		}
		marked = append(marked, markedLine{i, strings.Clone(line)})
	}
	return marked
}}

func (r instructionReader) importsOf(doc *Document) []*Import {
	var found []*Import
	trims := r.Schema.Does(client.TrimsImports)
	for _, line := range markedLines.OfDocument(doc) {
		onLine := map[string]bool{}
		for _, mark := range importMark().FindAllStringSubmatch(line.text, -1) {
			if trims {
				mark[1] = strings.TrimRight(mark[1], ".,:;!?)")
			}
			name := strings.ReplaceAll(mark[1], `\ `, " ")
			if name == "" || onLine[name] || !isLetter(name[0]) && !strings.ContainsAny(name[:1], "0123456789._-/~$") {
				continue
			}
			onLine[name] = true
			target := r.resolve(strings.ReplaceAll(name, `\`, "/"), doc.Location.Path.Dir())
			found = append(found, &Import{
				From: Location{doc.Location.Path, doc.BodyLine + line.index}, Text: mark[1], Target: target,
				Presence: r.Stat(target).Presence, Backslash: strings.Contains(name, `\`),
			})
		}
	}
	r.Imports = append(r.Imports, found...)
	return found
}

var (
	listItem = textual.Lazy(`^\s*(?:[-*+]|\d+[.)])\s`)
	notProse = textual.Lazy("(?s:<!--.*?-->)|``[^\n]*?``|`[^`\n]*`")
)

// Prose blanks out code blocks, code spans and comments, and keeps the line breaks.
func Prose(markdown string) string {
	lines := strings.Split(markdown, "\n")
	fence := ""
	for i, line := range lines {
		line = strings.TrimSpace(line)
		switch {
		case fence != "":
			if strings.HasPrefix(line, fence) && strings.Trim(line, fence[:1]) == "" {
				fence = ""
			}
		case strings.HasPrefix(line, "~~~") || strings.HasPrefix(line, "```") && !strings.Contains(strings.TrimLeft(line, "`"), "`"):
			fence = line[:len(line)-len(strings.TrimLeft(line, line[:1]))]
		default:
			continue
		}
		lines[i] = ""
	}
	blankIndentedCode(lines)
	return notProse().ReplaceAllStringFunc(strings.Join(lines, "\n"), func(code string) string {
		return " " + strings.Repeat("\n", strings.Count(code, "\n"))
	})
}

// blankIndentedCode empties lines that are indented after a blank one, unless they belong to a list.
func blankIndentedCode(lines []string) {
	inList, afterBlank := false, false
	for i, line := range lines {
		switch indented := strings.HasPrefix(line, "    ") || strings.HasPrefix(line, "\t"); {
		case strings.TrimSpace(line) == "":
			afterBlank = true
		case indented && afterBlank && !inList:
			lines[i] = ""
		default:
			inList = listItem().MatchString(line) || inList && (!afterBlank || indented || line[0] == ' ')
			afterBlank = false
		}
	}
}
