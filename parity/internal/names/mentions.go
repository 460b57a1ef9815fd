package names

import (
	"cmp"
	"iter"
	"net/url"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"hsync/checks"
	"hsync/checks/facts"
	"hsync/checks/harness"
)

// everyProjectHas are names that a document may well mean in the project it is used on.
var everyProjectHas = strings.Fields("readme claude agents skill memory license changelog contributing security todo architecture design plan")

// mentionedFiles lists the paths in the text of documents, which the model opens as they are written.
func mentionedFiles(inv *harness.Inventory, disk facts.Disk) []reference {
	// A disk that ignores case can only miss a name with accents.
	if disk.FoldsCase && !slices.ContainsFunc(ownFiles(inv), func(p harness.Path) bool { return norm.NFC.String(p.Name) != norm.NFD.String(p.Name) }) {
		return nil
	}
	var refs []reference
	for _, doc := range inv.Documents {
		p := doc.Location.Path
		if !doc.Loads || p.Root == harness.MachineRoot || doc.Plugin != nil {
			continue
		}
		number := doc.BodyLine - 1
		for line := range strings.Lines(doc.Body) {
			number++
			for _, word := range fileNames(line) {
				// In instructions such a word is an import.
				if doc.Kind != harness.InstructionsKind && doc.Kind != harness.RuleKind {
					word = strings.TrimPrefix(word, "@")
				}
				if target, ok := mentioned(inv, doc, word, line); ok {
					refs = append(refs, reference{
						at: harness.Location{Path: p, Line: number}, target: target, written: word,
						effect: "the model is sent to a file that is not there", status: checks.Warn,
					})
				}
			}
		}
	}
	return refs
}

// fileNames yields, with its offset, each word of a line that ends in a short suffix.
func fileNames(line string) iter.Seq2[int, string] {
	const breaks, longestSuffix = " \t\r\n`\"'()[]<>*,;|=#", len(".ipynb")
	return func(yield func(int, string) bool) {
		for from := 0; ; {
			dot := strings.IndexByte(line[from:], '.')
			if dot < 0 {
				return
			}
			dot += from
			start := strings.LastIndexAny(line[:dot], breaks) + 1
			if from = len(line); strings.ContainsAny(line[dot:], breaks) {
				from = dot + strings.IndexAny(line[dot:], breaks)
			}
			word := strings.TrimRight(line[start:from], ".:!?")
			if ext := path.Ext(word); ext != "" && len(ext) <= longestSuffix && !yield(start, word) {
				return
			}
		}
	}
}

// mentioned gives the file of the harness that a word names, when it is sure to mean one.
func mentioned(inv *harness.Inventory, doc *harness.Document, word, line string) (harness.Path, bool) {
	if strings.Contains(word, ":") {
		return harness.Path{}, false
	}
	dir := doc.Location.Path.Dir()
	switch top, rest, _ := strings.Cut(word, "/"); top {
	case "~", "$HOME", "${HOME}":
		rest, inside := strings.CutPrefix(rest, ".claude/")
		return claudeFolders[0].Join(rest), inside && !strings.HasPrefix(rest, "projects/")
	case "${CLAUDE_SKILL_DIR}", "$CLAUDE_SKILL_DIR", "{baseDir}":
		return dir.Join(rest), doc.Kind == harness.SkillKind
	case ".claude":
		return claudeFolders[1].Join(rest), inv.Project != nil
	}
	unescaped, _ := url.PathUnescape(word) // A lone % is part of the name.
	target := dir.Join(cmp.Or(unescaped, word))
	if strings.HasPrefix(word, "/") || strings.HasPrefix(target.Name, "..") {
		return target, false
	}
	if strings.Contains(line, "]("+word) {
		return target, true
	}
	stem := strings.ToLower(strings.TrimSuffix(word, path.Ext(word)))
	// Node.js and Next.js are no files.
	product := !strings.Contains(word, "/") && path.Ext(word) == ".js"
	return target, doc.Kind == harness.SkillKind && !product && !slices.Contains(everyProjectHas, stem) && !strings.Contains(line, "["+word+"](")
}
