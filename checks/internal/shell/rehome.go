package shell

import (
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/harness"
	"hsync/checks/internal/common"
	"hsync/checks/internal/repair"
	"hsync/checks/script"
	"hsync/checks/script/code"
	"hsync/internal/textual"
)

// A writtenPath is a word or a string that starts with one machine's home.
type writtenPath struct {
	script.Site
	// home has forward slashes.
	home string
	// held is set when it reaches its use through a variable, so that its spelling may matter elsewhere too.
	held bool
}

// hasDrive marks a home that the host supplies in another spelling than the one written, even on its own machine.
func (w writtenPath) hasDrive() bool { return w.home[0] != '/' }

// A rewrite is new text for a site.
type rewrite struct {
	script.Site
	text string
}

// rehome starts a path from the host's own home, or from the project. There is no edit unless the path then names the
// same file where it worked before, and owes nothing more to the old home.
func rehome(subject *checks.Subject, trace *script.Trace, use pathUse, home string) []checks.Edit {
	home = slashed(home)
	if edits := fromProject(subject, trace, use, home); edits != nil {
		return edits
	}
	if changesHome(trace) || trace.Command.Exec && use.written.Script.Start == script.CommandLine {
		return nil
	}
	if trace.Command.Pointer == "" && use.written.Script.Start == script.CommandLine {
		return inDocument(subject, trace, use, home)
	}
	var rewrites []rewrite
	for _, use := range append(testsOf(trace, use, home), use) {
		more := rewritesOf(subject, trace, use, home)
		if more == nil {
			return nil
		}
		rewrites = append(rewrites, more...)
	}
	slices.SortStableFunc(rewrites, func(a, b rewrite) int { return a.Start - b.Start })
	return editsOf(subject, trace, slices.Compact(rewrites))
}

func rewritesOf(subject *checks.Subject, trace *script.Trace, use pathUse, home string) []rewrite {
	word := use.written
	if !movesWhole(subject, trace, use, home) {
		return nil
	}
	w := writtenPath{word, home, word.Script != use.site.Script || word.Start < use.site.Start || word.End > use.site.End}
	if inShell(word) {
		return rehomeWord(trace, w)
	}
	return rehomeString(w, slashed(use.Name.Text))
}

// testsOf lists the script's tests for a file, or for a folder above it. They have no finding, and must move with it.
func testsOf(trace *script.Trace, use pathUse, home string) (tests []pathUse) {
	for _, test := range trace.Uses {
		name := test.File.Name
		isAbove := name.Origin == script.Written && len(name.Text) >= len(home) && strings.HasPrefix(use.Name.Text+"/", name.Text+"/")
		if test.Access == script.Test && name.Site.Script == use.written.Script && isAbove {
			tests = append(tests, pathUse{Target: test.File, site: test.Site, written: name.Site})
		}
	}
	return tests
}

// movesWhole reports whether every path that is built on the use's word is right below the host's own home.
func movesWhole(subject *checks.Subject, trace *script.Trace, use pathUse, home string) bool {
	return leadsHome(subject, use, home) && !slices.ContainsFunc(pathUses(trace), func(other pathUse) bool {
		return other.written == use.written && !other.Name.Eaten && !leadsHome(subject, other, home)
	})
}

func leadsHome(subject *checks.Subject, use pathUse, home string) bool {
	below, starts := strings.CutPrefix(slashed(use.Name.Text), home)
	inv := subject.Harness
	switch {
	case !starts, namesHome(below, home), strings.Contains(below, "/projects/"+script.Hole) && strings.Contains(use.written.Script.Source, harness.Slug(home)):
		return false
	case isOriginHome(subject, home):
		return true
	case use.Presence == harness.Present && !use.Misspelt, home != slashed(use.Name.WrittenHome()):
		// It works as it is, or is not known to be a home at all.
		return hasOwnCopy(subject, below)
	}
	// What lies elsewhere in that home may not be on this machine at all.
	return strings.HasPrefix(below+"/", "/.claude/") || inv.Stat(inv.Locate(subject.Facts.Home+below)).Presence == harness.Present
}

// namesHome reports whether the rest of a path spells a home again, as it is or as the client does in a folder's name.
func namesHome(below, home string) bool {
	return homeInSlug(below) != "" || strings.Contains(below+"/", home+"/") || strings.Contains(harness.Slug(below)+"-", "-"+harness.Slug(home)+"-")
}

var setsHome = textual.Lazy(`\b(?:HOME|USERPROFILE)["'\]]*\s*=[^=]|\bunset +HOME\b|\benv +(?:-i|-u *HOME)\b|\bsudo\b`)

// changesHome reports whether the command may run with a home that is not the account's.
func changesHome(trace *script.Trace) bool {
	_, set := trace.Command.Env["HOME"]
	return set || slices.ContainsFunc(trace.Scripts, func(s *script.Script) bool {
		// In code a HOME = is a variable of its own, unless it is a member or a key.
		if s.Code == nil {
			return setsHome().MatchString(s.Source)
		}
		return s.Says("HOME", "USERPROFILE") && setsHomeInCode().MatchString(s.Source)
	})
}

var setsHomeInCode = textual.Lazy(`(?:env[.:]|\[["'])(?:HOME|USERPROFILE)["'\]]*\s*=[^=]`)

// rehomeWord replaces a plain word whole, and of any other only the home.
func rehomeWord(trace *script.Trace, w writtenPath) []rewrite {
	written := w.Text()
	if w.hasDrive() && (w.held && mindsSpelling(trace, w) || stopsConversion(trace)) || strings.Contains(written, "\n") {
		return nil
	}
	if name, plain := plainWord(written); plain && strings.HasPrefix(name, w.home) {
		return []rewrite{{w.Site, `"$HOME` + name[len(w.home):] + `"`}}
	}
	if w.hasDrive() && strings.Contains(written, `\`) {
		return nil
	}
	for quote, start := range map[string]string{"": `"$HOME"`, `"`: `"$HOME`, `'`: `"$HOME"'`} {
		if rest, starts := strings.CutPrefix(written, quote+w.home+"/"); starts {
			return []rewrite{{w.Site, start + "/" + rest}}
		}
	}
	return nil
}

// stopsConversion reports whether Git Bash may be told to hand /c/Users/pat to Windows programs as it is.
func stopsConversion(trace *script.Trace) bool {
	return slices.ContainsFunc([]string{"MSYS_NO_PATHCONV", "MSYS2_ARG_CONV_EXCL"}, func(name string) bool {
		_, set := trace.Command.Env[name]
		return set || strings.Contains(common.Source(trace), name)
	})
}

var (
	assignedName = textual.Lazy(`(\w+)=$`)
	comparesText = textual.Lazy(`\b(?:case|grep|sed|awk)\b|\s[!=]?=\s|=~|\$\{\w+[#%/]`)
)

// mindsSpelling reports whether a script may notice that C:/Users/pat has become Git Bash's /c/Users/pat: it compares
// the variable, or puts it inside an argument, where Git Bash does not convert it.
func mindsSpelling(trace *script.Trace, w writtenPath) bool {
	name := assignedName().FindStringSubmatch(w.Script.Source[max(0, w.Start-80):w.Start])
	if name == nil {
		return true
	}
	for line := range strings.Lines(w.Script.Source) {
		if (strings.Contains(line, "$"+name[1]) || strings.Contains(line, "${"+name[1])) && comparesText().MatchString(line) {
			return true
		}
	}
	holds := func(text string) bool { return strings.Index(slashed(text), w.home) > 0 }
	return slices.ContainsFunc(trace.Calls, func(call *script.Call) bool {
		return slices.ContainsFunc(call.Args, func(arg script.Value) bool { return holds(arg.Text) })
	}) || slices.ContainsFunc(trace.Scripts, func(s *script.Script) bool { return s.Start == script.Inline && holds(s.Source) })
}

var plainTail = textual.Lazy(`^[\pL\pN_./@-]*$`)

// inDocument mends a command in a skill, a command or an agent. A ~ needs no quotes, which frontmatter would mind.
func inDocument(subject *checks.Subject, trace *script.Trace, use pathUse, home string) []checks.Edit {
	inv := subject.Harness
	name, plain := plainWord(use.written.Text())
	below, starts := strings.CutPrefix(name, home)
	at := use.written.Location()
	line, _ := repair.LineAt(inv, at)
	written := wordOnLine(line, strings.Trim(use.written.Text(), `"'`), home)
	direct := use.written.Start >= use.site.Start && use.written.End <= use.site.End
	if !plain || !starts || !direct || !inShell(use.written) || !plainTail().MatchString(below) || !strings.HasSuffix(at.Path.Name, ".md") ||
		written == "" || !movesWhole(subject, trace, use, home) || isNamedByRule(inv, at.Path, home) {
		return nil
	}
	return repair.Line(inv, at, written, "~"+below)
}

// wordOnLine is a path with the quotes that a line gives it, if it stands there as a whole word. The command that is
// traced for a line of prose has quotes of its own, and none of the line's other words.
func wordOnLine(line, name, home string) string {
	before, after, found := strings.Cut(line, name)
	start := wordStart().FindStringSubmatch(before)
	goesElsewhere := slices.ContainsFunc(strings.Fields(strings.ReplaceAll(before, "`", " ")), func(word string) bool { return textual.Among(word, reachOtherMachines) })
	if !found || start == nil || !strings.HasPrefix(after, start[1]) || goesElsewhere || namesHome(slashed(before+after), home) {
		return ""
	}
	return start[1] + name + start[1]
}

var wordStart = textual.Lazy("(?:^|[\\s(`])([\"']?)$")

var bashRule = textual.Lazy(`Bash\([^)\n]*`)

// isNamedByRule reports whether a permission rule spells the home, and so might no longer match the command.
func isNamedByRule(inv *harness.Inventory, document harness.Path, home string) bool {
	files := []harness.Path{document}
	for _, settings := range inv.Settings {
		files = append(files, settings.Location.Path)
	}
	return slices.ContainsFunc(files, func(p harness.Path) bool {
		data, _ := inv.ReadFile(p) // What cannot be read has no rules.
		return slices.ContainsFunc(bashRule().FindAll(data, -1), func(rule []byte) bool { return strings.Contains(unquoting.Replace(string(rule)), home) })
	})
}

// fromProject mends a project's hook that names the project's own script by the place of one clone.
func fromProject(subject *checks.Subject, trace *script.Trace, use pathUse, home string) []checks.Edit {
	command, word := trace.Command, use.written
	name := slashed(use.Name.Text)
	folder, below, found := strings.Cut(name, "/.claude/")
	own := harness.Path{Root: harness.ProjectRoot, Name: ".claude"}.Join(below)
	if !found || len(folder) <= len(home) || !use.runs || !use.Misspelt || command.Hook == nil || command.Location.Path.Root != harness.ProjectRoot ||
		word.Script.Start != script.CommandLine || subject.Harness.Stat(own).Presence != harness.Present {
		return nil
	}
	if isOriginHome(subject, home) && subject.Harness.LocateRecorded(folder) != (harness.Path{Root: harness.ProjectRoot, Name: "."}) {
		return nil // on this machine it is another project's script
	}
	if command.Exec {
		return inExecForm(command, use.Name.Text, "${CLAUDE_PROJECT_DIR}/.claude/"+below)
	}
	if meant, plain := plainWord(word.Text()); !plain || meant != name || word.Script.Language != code.Shell {
		return nil
	}
	return repair.Site(subject, trace, word, `"$CLAUDE_PROJECT_DIR/.claude/`+below+`"`)
}

// inExecForm replaces a hook's program, or one of its arguments.
func inExecForm(command *harness.Command, old, text string) []checks.Edit {
	hook := command.Hook
	for _, node := range append(slices.Clip(hook.Handler.Get("args").Items()), hook.Handler.Get("command")) {
		if node.Text() == old {
			return repair.Value(command.Location.Path, hook.Doc, node, text)
		}
	}
	return nil
}

// editsOf takes the rewrites of one script, in order.
func editsOf(subject *checks.Subject, trace *script.Trace, rewrites []rewrite) (edits []checks.Edit) {
	s := rewrites[0].Script
	if !s.IsFile() {
		// A command line is one string of its file, and so one edit.
		whole := rewrites[0]
		for _, next := range rewrites[1:] {
			if next.Start < whole.End {
				return nil
			}
			whole.text, whole.End = whole.text+s.Source[whole.End:next.Start]+next.text, next.End
		}
		rewrites = []rewrite{outOfInline(whole)}
	}
	for _, r := range rewrites {
		edit := repair.Site(subject, trace, r.Site, r.text)
		if edit == nil {
			return nil
		}
		edits = append(edits, edit...)
	}
	return edits
}

// outOfInline moves a rewrite of inline source to the shell script that quotes it, if those quotes keep the new text as it is.
func outOfInline(r rewrite) rewrite {
	s := r.Script
	if s.Start != script.Inline || !inShell(s.From) || s.Language == code.PowerShell {
		return r
	}
	offset := 1
	var special string
	switch outer := s.From.Text(); {
	case outer == `'`+s.Source+`'`:
		special = `'`
	case outer == `"`+s.Source+`"`:
		special = "\"$`\\"
	case strings.HasSuffix(s.Source, "\n") && strings.HasPrefix(outer, s.Source): // a here-document
		offset, special = 0, "$`\\"
	default:
		return r
	}
	if strings.ContainsAny(r.text, special) {
		return r
	}
	offset += s.From.Start
	return outOfInline(rewrite{s.From.Script.Site(offset+r.Start, offset+r.End), r.text})
}
