package names

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode"

	"hsync/checks"
	"hsync/checks/harness"
	"hsync/checks/script"
)

var wrongCase = &checks.Check{
	ID:       "name.wrong-case-reference",
	Severity: checks.Medium,
	Title:    "A file is named in another case than it has",
	Cause: "A disk that ignores letter case, or how an accent is encoded, finds the file either way. On any other the import is " +
		"dropped, the script's test for the file fails, or the skill points at nothing, and none of them shows an error.",
	Hint:      "Spell the name as it is on disk.",
	PerSystem: true,
	Run: onSubject(func(subject *checks.Subject, report checks.Report) {
		if disk := subject.Facts.Disk; disk.FoldsCase && disk.FoldsUnicode {
			return
		}
		inv := subject.Harness
		for _, ref := range slices.Concat(importedFiles(inv), optionalFiles(subject.Traces), mentionedFiles(inv)) {
			if info := inv.Stat(ref.target); info.Presence == harness.Missing && info.Spelling != "" {
				report(ref.finding(inv, harness.Path{Root: ref.target.Root, Name: info.Spelling}))
			}
		}
	}),
}

// reference is one place that names a file.
type reference struct {
	at     harness.Location
	target harness.Path
	// written is the name as the file has it, and is empty when that is not in one piece.
	written  string
	effect   string
	severity checks.Severity
	status   checks.Status
}

func (r reference) finding(inv *harness.Inventory, real harness.Path) checks.Finding {
	return checks.Finding{
		At: r.at, Key: inv.Show(real), Related: []harness.Path{real}, Severity: r.severity, Status: r.status, Edits: r.respell(inv, real),
		Message: fmt.Sprintf("It names %s, but the file is %s, so %s.", inv.Show(r.target), inv.Show(real), r.effect),
	}
}

// respell corrects the name wherever the line has it as a whole.
func (r reference) respell(inv *harness.Inventory, real harness.Path) []checks.Edit {
	written, wanted := strings.Split(r.written, "/"), strings.Split(r.target.Name, "/")
	right, spelt := slices.Clone(written), strings.Split(real.Name, "/")
	for back := 1; back <= min(len(written), len(wanted)) && written[len(written)-back] == wanted[len(wanted)-back]; back++ {
		right[len(right)-back], wanted[len(wanted)-back] = spelt[len(spelt)-back], spelt[len(spelt)-back]
	}
	data, err := inv.ReadFile(r.at.Path)
	if err != nil || !slices.Equal(wanted, spelt) {
		return nil
	}
	start, number := 0, 0
	for line := range strings.Lines(string(data)) {
		if number++; number == r.at.Line && strings.Count(line, r.written) == 1 {
			start += strings.Index(line, r.written)
			return []checks.Edit{{Path: r.at.Path, Start: start, End: start + len(r.written), Text: strings.Join(right, "/")}}
		}
		start += len(line)
	}
	return nil
}

func importedFiles(inv *harness.Inventory) []reference {
	var refs []reference
	for _, imported := range inv.Imports {
		// Without a suffix it is more likely a person's name.
		if imported.Presence == harness.Missing && !imported.Backslash && path.Ext(imported.Text) != "" {
			refs = append(refs, reference{
				at: imported.From, target: imported.Target, written: imported.Text, effect: "it is not imported", severity: checks.High,
			})
		}
	}
	return refs
}

// optionalFiles lists what scripts use only if it is there. The checks on missing scripts and dead paths cover the rest.
func optionalFiles(traces []*script.Trace) []reference {
	var refs []reference
	add := func(site script.Site, file script.Target) {
		if file.Presence == harness.Missing && file.Spelling != "" && !file.Misspelt && !triesBoth(traces, file) {
			refs = append(refs, reference{at: site.Location(), target: file.Path, effect: "the script goes on without it"})
		}
	}
	for _, trace := range traces {
		for _, use := range trace.Uses {
			if use.Access == script.Test || use.Access == script.Pass || use.Access == script.Read && (use.Guarded || use.Tolerated) {
				add(use.Site, use.File)
			}
		}
		for _, s := range trace.Scripts {
			if s.Guarded || s.Tolerated && (s.Start == script.Sourced || s.Start == script.Imported) {
				add(s.From, s.File)
			}
		}
	}
	return refs
}

// triesBoth reports whether the right spelling is tested for too, as a script that accepts either does.
func triesBoth(traces []*script.Trace, file script.Target) bool {
	return slices.ContainsFunc(traces, func(trace *script.Trace) bool {
		tests := func(name string) bool {
			return slices.ContainsFunc(trace.Uses, func(use *script.Use) bool { return use.Access == script.Test && use.File.Path.Name == name })
		}
		return tests(file.Spelling) && tests(file.Path.Name)
	})
}

// everyProjectHas are names that a document may well mean in the project it is used on.
var everyProjectHas = strings.Fields("readme claude agents skill memory license changelog contributing security todo architecture design plan")

// mentionedFiles lists the paths in the text of documents, which the model opens as they are written.
func mentionedFiles(inv *harness.Inventory) []reference {
	var refs []reference
	for _, doc := range inv.Documents {
		p := doc.Location.Path
		if !doc.Loads || p.Root == harness.MachineRoot || doc.Plugin != nil {
			continue
		}
		number := doc.BodyLine - 1
		for line := range strings.Lines(doc.Body) {
			number++
			if !strings.Contains(line, ".") {
				continue
			}
			for word := range strings.FieldsFuncSeq(line, endsPath) {
				word, _, _ = strings.Cut(strings.TrimRight(word, ".:!?"), "#")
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

func endsPath(r rune) bool {
	switch r {
	case '`', '"', '\'', '(', ')', '[', ']', '<', '>', '*', ',', ';', '|', '=':
		return true
	}
	return unicode.IsSpace(r)
}

// mentioned gives the file of the harness that a word names, when it is sure to mean one.
func mentioned(inv *harness.Inventory, doc *harness.Document, word, line string) (harness.Path, bool) {
	if path.Ext(word) == "" || strings.Contains(word, ":") {
		return harness.Path{}, false
	}
	dir := doc.Location.Path.Dir()
	if doc.Kind != harness.InstructionsKind && doc.Kind != harness.RuleKind {
		word = strings.TrimPrefix(word, "@")
	}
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
