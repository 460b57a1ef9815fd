package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"hsync/checks"
	"hsync/checks/facts"
	"hsync/checks/harness"
	"hsync/checks/internal/common"
	"hsync/checks/internal/repair"
	"hsync/checks/script"
	"hsync/checks/script/code"
	"hsync/internal/lists"
	"hsync/internal/textual"
)

// pythonStart is a place where a command line or script starts Python.
type pythonStart struct {
	// call names the interpreter or, when that is on a #! line, the script.
	call *script.Call
	// first is the interpreter as a shell word. The launcher tries it first, so nothing changes where it works.
	first string
	// shebang is the script's first line, when that names the interpreter.
	shebang *script.Call
}

var (
	pythonProgram = textual.Lazy(`^(?:py|python|python3(?:\.\d+)?)$`)
	bareWord      = textual.Lazy(`^[\w./@=+-]+$`)
	// pyVersion is an option that only Windows' py has.
	pyVersion = textual.Lazy(`^-(?:[23]|V:)`)
)

// startOf fails for a call that is not Python's, or that names it in a way that cannot be carried over.
func startOf(trace *script.Trace, call *script.Call) (pythonStart, bool) {
	start := pythonStart{call: call, first: call.Program.Text}
	if !pythonProgram().MatchString(call.Name) || call.Probe || call.Builtin || call.Program.Origin != script.Written ||
		!bareWord().MatchString(start.first) || isTrial(call) && call.Tolerated && scriptRunBy(trace, call) == nil {
		return start, false
	}
	if home := call.Program.WrittenHome(); home != "" {
		start.first = `"$HOME` + start.first[len(home):] + `"`
	}
	if isShebang(call) {
		start.call, start.shebang = call.Site.Script.Caller, call
	}
	return start, start.call != nil
}

// launchEdits has the launcher start Python in the command line or script that makes the call. It mends all of that
// line or script, or nothing.
func launchEdits(subject *checks.Subject, trace *script.Trace, call *script.Call) []checks.Edit {
	start, ok := startOf(trace, call)
	if !ok || inLauncher(start.call) || call.Site.Script.At.Path.InInstalledPlugin() || subject.Facts.ShellIsPowerShell() || needsItsPackages(subject, trace, call) {
		return nil
	}
	if processCode(start.call).Start != script.CommandLine && handsOnName(trace) {
		return nil
	}
	// What follows a Python that fails is reached only once it works.
	trace = traceWith(subject, trace, facts.Works, call.Program.Text)
	call = lists.Find(trace.Calls, func(other *script.Call) bool {
		return other.Name == call.Name && other.Site.Start == call.Site.Start && other.Site.Script.At == call.Site.Script.At
	})
	if call == nil {
		return nil
	}
	start, _ = startOf(trace, call)
	holder := processCode(start.call)
	var starts []pythonStart
	for _, other := range trace.Calls {
		if s, ok := startOf(trace, other); ok && processCode(s.call) == holder && (other == call || isPython(other)) {
			starts = append(starts, s)
		}
	}
	switch {
	case holder.Start == script.CommandLine:
		return launchFromLine(subject, trace, starts)
	case !holder.IsFile():
		return nil
	case holder.Language == code.Python:
		return launchFromPython(subject, trace, starts)
	}
	return launchFromScript(subject, trace, holder, starts)
}

// launchOnce is launchEdits for the calls of one trace. It follows the command again, so it is done once for each name
// in a file, however often that is reached.
func launchOnce(subject *checks.Subject, trace *script.Trace) func(*script.Call) []checks.Edit {
	type use struct {
		file    harness.Path
		program string
	}
	known := map[use][]checks.Edit{}
	return func(call *script.Call) []checks.Edit {
		key := use{call.Site.Script.At.Path, call.Program.Text}
		if _, done := known[key]; !done {
			known[key] = launchEdits(subject, trace, call)
		}
		return known[key]
	}
}

// withAnyInterpreter is eachCommand for a check of paths. It adds the repair for an interpreter that is named by the
// path that it has on one machine.
func withAnyInterpreter(judge common.TraceCheck) common.Run {
	return repair.Together(eachCommand(func(subject *checks.Subject, trace *script.Trace, report checks.Report) {
		launch := launchOnce(subject, trace)
		judge(subject, trace, func(finding checks.Finding) {
			call := lists.Find(trace.Calls, func(call *script.Call) bool {
				isPath := call.Name != call.Program.Text && fromRoot().MatchString(call.Program.Text) && call.Program.Origin == script.Written
				return isPath && call.Site.Location() == finding.At && (finding.Key == "venv/bin" || strings.Contains(finding.Key, call.Program.Text))
			})
			switch {
			case call == nil || finding.Edits != nil:
			case pythonProgram().MatchString(call.Name) && bareWord().MatchString(call.Program.Text):
				finding.Edits = launch(call)
			case isShebang(call) && len(call.Args) == 0 && onEveryPath().MatchString(call.Program.Text):
				finding.Edits = repair.Site(subject, trace, call.Site.Script.Site(0, len(strings.TrimRight(call.Site.Text(), "\r"))), "#!/usr/bin/env "+call.Name)
			default:
				finding.Edits = repair.Patch(subject, trace, orByName(subject, trace, call)...)
			}
			report(finding)
		})
	}))
}

var fromRoot = textual.Lazy(`^(?:[A-Za-z]:)?/`)

// onEveryPath is an interpreter in a folder that is on PATH wherever it exists.
var onEveryPath = textual.Lazy(`^(?:/usr|/usr/local|/opt/homebrew|/home/linuxbrew/\.linuxbrew)?/bin/(?:bash|node|ruby|perl)$`)

// needsItsPackages reports whether the call names a Python by its path, for code that imports what another may lack.
func needsItsPackages(subject *checks.Subject, trace *script.Trace, call *script.Call) bool {
	if call.Name == call.Program.Text {
		return false
	}
	// What -m names is looked for only where the interpreter works.
	gaps := slices.Concat(trace.Gaps(), traceWith(subject, trace, facts.Works, call.Program.Text).Gaps())
	return slices.ContainsFunc(gaps, func(gap script.Gap) bool { return gap.Reason == script.LostModule })
}

// processCode is the script that holds a call, past any eval or trap, which run in the same shell.
func processCode(call *script.Call) *script.Script {
	s := call.Site.Script
	for s.Start == script.Inline && s.Caller != nil && s.Caller.Builtin {
		s = s.From.Script
	}
	return s
}

// replacedWith puts another command in place of the interpreter's word, or in front of a script that is run by name.
// It fails for a word that may stand for something else on another run.
func (s pythonStart) replacedWith(command string) (repair.Change, bool) {
	call := s.call
	if call.Node == nil || call.Site.Script.Start == script.Inline {
		return repair.Change{}, false
	}
	for _, word := range call.Node.Args {
		site := call.Site.Script.NodeSite(word)
		written := strings.Trim(site.Text(), `"'`)
		switch {
		case s.shebang == nil && written == call.Program.Text:
			return repair.Change{Site: site, Text: command}, true
		case s.shebang != nil && strings.HasSuffix(written, "/"+call.Name):
			for _, option := range s.shebang.Args {
				if !bareWord().MatchString(option.Text) {
					return repair.Change{}, false
				}
				command += " " + option.Text
			}
			return repair.Prepend(site, command+" "), true
		}
	}
	return repair.Change{}, false
}

// launchFromLine is for hooks and status lines, which a POSIX shell reads on every system.
func launchFromLine(subject *checks.Subject, trace *script.Trace, starts []pythonStart) []checks.Edit {
	command := trace.Command
	folder, spelt := launcherFolder(subject, command)
	if spelt == "" || command.PowerShell {
		return nil
	}
	if command.Exec {
		return asShellLine(command) // The launcher follows once it is one.
	}
	var changes []repair.Change
	for _, start := range starts {
		launcher := `sh "` + spelt + "/" + launcherName + `"`
		if enforces(trace) && start.call.Decides && !start.call.Checked {
			launcher += " --guard"
		}
		if start.first != "python3" {
			launcher += " --first=" + start.first
		}
		c, ok := start.replacedWith(launcher)
		args := start.call.Args
		if start.first == "py" && len(args) > 0 && args[0].Text == "-3" && isWrittenIn(args[0], start.call) {
			c.Site.End, args = args[0].Site.End, args[1:]
		}
		// A trace does not follow source that reaches Python through the launcher's input.
		if !ok || start.shebang == nil && (len(args) == 0 || args[0].Text == "-" || pyVersion().MatchString(args[0].Text)) {
			return nil
		}
		changes = append(append(changes, c), quotedFolders(start.call)...)
	}
	return withLauncher(subject, trace, folder, command.Location.Path, changes)
}

// withLauncher gives the edits for changes to a file, and for the launcher that they need in a folder.
func withLauncher(subject *checks.Subject, trace *script.Trace, folder, file harness.Path, changes []repair.Change) []checks.Edit {
	edits := repair.Patch(subject, trace, changes...)
	added, ok := addLauncher(subject.Harness, folder, file)
	if !ok || edits == nil {
		return nil
	}
	return append(edits, added...)
}

var unquotedFolder = textual.Lazy(`^\$\{?(?:HOME|CLAUDE_\w+)\}?/[\w./@-]+$`)

// quotedFolders quotes the paths of a call, which path.unquoted no longer sees once the launcher opens them.
func quotedFolders(call *script.Call) (changes []repair.Change) {
	for _, word := range call.Node.Args {
		if site := call.Site.Script.NodeSite(word); unquotedFolder().MatchString(site.Text()) {
			changes = append(changes, repair.Change{Site: site, Text: `"` + site.Text() + `"`})
		}
	}
	return changes
}

// launcherFolder is where the launcher of a command lies, and how the command spells that. The spelling is empty when
// it has none that holds on every host.
func launcherFolder(subject *checks.Subject, command *harness.Command) (folder harness.Path, spelt string) {
	inv, user := subject.Harness, harness.Path{Root: harness.UserRoot, Name: "."}
	plugin, inPlugin := command.Env["CLAUDE_PLUGIN_ROOT"]
	switch root := command.Location.Path.Root; {
	case command.Hook == nil && command.Owner.Kind != harness.StatusLineKind:
	case inPlugin:
		return inv.Locate(plugin).Join("hooks"), "${CLAUDE_PLUGIN_ROOT}/hooks"
	case root == harness.UserRoot && (inv.Locate(subject.Facts.Home+"/.claude") != user || strings.Contains(command.Text, "CLAUDE_CONFIG_DIR")):
		return user.Join("hooks"), "${CLAUDE_CONFIG_DIR:-$HOME/.claude}/hooks"
	case root == harness.UserRoot:
		return user.Join("hooks"), "$HOME/.claude/hooks"
	case root == harness.ProjectRoot && command.Hook != nil, root == harness.ProjectRoot && strings.Contains(command.Text, "CLAUDE_PROJECT_DIR"):
		return harness.Path{Root: root, Name: ".claude/hooks"}, "$CLAUDE_PROJECT_DIR/.claude/hooks"
	case root == harness.ProjectRoot && strings.Contains(command.Text, " .claude/") && !strings.Contains(command.Text, "cd "):
		return harness.Path{Root: root, Name: ".claude/hooks"}, ".claude/hooks"
	}
	return harness.Path{}, ""
}

var clientFolder = textual.Lazy(`\$\{CLAUDE_(?:PROJECT_DIR|PLUGIN_ROOT|PLUGIN_DATA)\}`)

// asShellLine makes one command line of a hook's command and args, which starts the same words.
func asShellLine(command *harness.Command) []checks.Edit {
	hook := command.Hook
	if hook == nil || hook.Doc == nil || command.PowerShell || command.Location.Path.InInstalledPlugin() {
		return nil
	}
	words := append([]string{command.Text}, command.Args...)
	for i, word := range words {
		if strings.ContainsAny(clientFolder().ReplaceAllString(word, ""), "$`\\\"\r\n") {
			return nil
		}
		if !bareWord().MatchString(word) || i == 0 && strings.Contains(word, "=") {
			words[i] = `"` + word + `"`
		}
	}
	replaced := repair.Value(command.Location.Path, hook.Doc, hook.Handler.Get("command"), strings.Join(words, " "))
	deleted := repair.SpliceIn(command.Location.Path)(hook.Doc.Delete(hook.Handler.Get("args")))
	if replaced == nil || deleted == nil {
		return nil
	}
	return append(replaced, deleted...)
}

// launchFromPython has a script start the Python that it runs on itself.
func launchFromPython(subject *checks.Subject, trace *script.Trace, starts []pythonStart) (edits []checks.Edit) {
	for _, start := range starts {
		s, word := start.call.Site.Script, start.call.Program.Site
		isListed := word.Script == s && strings.HasSuffix(strings.TrimSpace(s.Source[:word.Start]), "[") && strings.Trim(word.Text(), `"'`) == start.first
		// Under uv the script has an interpreter of its own.
		if start.shebang != nil || !isListed || !pythonProgram().MatchString(s.Interpreter) || !importsSys().MatchString(s.Source) {
			return nil
		}
		edits = repair.Join(edits, repair.Site(subject, trace, word, "sys.executable"))
	}
	return edits
}

var importsSys = textual.Lazy(`(?m)^import (?:[\w.]+, *)*sys *(?:[,#\r]|$)`)

// launchFromScript sources the launcher at the top of a shell script, before any cd, and looks for Python only where
// the script first names it. The name is then a function, so pipes, here-documents and tests stay as they are.
func launchFromScript(subject *checks.Subject, trace *script.Trace, s *script.Script, starts []pythonStart) []checks.Edit {
	self := ownPathIn(s)
	// Every script in a folder such as stop.d is run.
	if self == "" || s.Says("any_python", "use_python", "need_python") || strings.HasSuffix(s.File.Path.Dir().Name, ".d") {
		return nil
	}
	var changes []repair.Change
	var firsts []string
	for _, start := range starts {
		firsts = append(firsts, start.first)
		if len(start.call.Args) > 0 && start.shebang == nil && pyVersion().MatchString(start.call.Args[0].Text) {
			return nil
		}
		if reachesFunction(trace, start) {
			continue
		}
		c, ok := start.replacedWith(`"$any_python"`)
		if !ok {
			c, ok = assignedPath(start, s)
		}
		if !ok {
			return nil
		}
		changes = append(changes, c)
	}
	if firsts = lists.Distinct(firsts); len(firsts) > 1 && len(changes) > 0 {
		return nil // The variable holds only one.
	}
	first := firstToName(s, starts, changes)
	if first == nil {
		return nil
	}
	verb := "use_python "
	if failsClosed(subject, trace, first, starts) {
		verb = "need_python "
	}
	source, find := `. "$(dirname "`+self+`")/`+launcherName+`"`, verb+strings.Join(firsts, "; "+verb)
	if top := s.Shell.Stmts[0]; top == first {
		changes = slices.Insert(changes, 0, lineAbove(s, top, source+"; "+find))
	} else {
		changes = slices.Insert(changes, 0, lineAbove(s, top, source), lineAbove(s, first, find))
	}
	return withLauncher(subject, trace, s.File.Path.Dir(), s.File.Path, changes)
}

// ownPathIn is how a shell script names its own file, or empty when it cannot.
func ownPathIn(s *script.Script) string {
	root := s
	for root.Start == script.Sourced {
		root = root.From.Script
	}
	// On Windows bash reads a script whatever its first line says.
	first, _, _ := strings.Cut(root.Source, "\n")
	switch {
	case s.Shell == nil || !textual.Among(s.Interpreter, "sh bash dash") || strings.Contains(first, "zsh"):
	case root.Interpreter == "bash" && (root.Start == script.Interpreted || strings.Contains(first, "bash")):
		return "${BASH_SOURCE[0]}"
	case s == root:
		return "$0"
	}
	return ""
}

// reachesFunction reports whether a function of the interpreter's name would take the call. One behind exec, env or
// the like is made by another call at the same place.
func reachesFunction(trace *script.Trace, start pythonStart) bool {
	call := start.call
	return start.shebang == nil && textual.Among(start.first, "python3 python py") &&
		!slices.ContainsFunc(trace.Calls, func(other *script.Call) bool { return other.Site == call.Site && !isPython(other) && other.Name != "" })
}

// handsOnName reports whether Python's name is taken from a variable that is exported. Another process has no such
// function, and would be left with a name that the script's own tests no longer weed out.
func handsOnName(trace *script.Trace) bool {
	var variables []string
	for _, call := range trace.Calls {
		if call.Node != nil && isPython(call) && call.Node.Args[0].Lit() == "" {
			name, _, _ := strings.Cut(strings.Trim(call.Site.Script.NodeSite(call.Node.Args[0]).Text(), `"${}`), ":")
			variables = append(variables, name)
		}
	}
	variables = lists.Distinct(variables)
	for line := range strings.Lines(common.Source(trace)) {
		if strings.Contains(line, "export ") && slices.ContainsFunc(variables, func(name string) bool { return strings.Contains(line, name) }) {
			return true
		}
	}
	return false
}

// assignedPath replaces the value in the likes of PYTHON=python3.
func assignedPath(start pythonStart, s *script.Script) (repair.Change, bool) {
	word := start.call.Program.Site
	assigned := start.shebang == nil && word.Script == s && strings.HasSuffix(s.Source[:word.Start], "=") && strings.Trim(word.Text(), `"'`) == start.call.Program.Text
	return repair.Change{Site: word, Text: `"$any_python"`}, assigned
}

var pythonWord = textual.Lazy(`(?m)^[^#\n]*?(?:^|[^\w./$-])(?:python3?|py)(?:[^\w./=-]|$)`)

// firstToName is the first outermost statement that starts Python, or that names it, as a test for it does.
func firstToName(s *script.Script, starts []pythonStart, changes []repair.Change) *syntax.Stmt {
	offsets := lists.Map(changes, func(c repair.Change) int { return c.Site.Start })
	for _, start := range starts {
		site := start.call.Site
		for site.Script != s {
			site = site.Script.From
		}
		offsets = append(offsets, site.Start)
	}
	return lists.Find(s.Shell.Stmts, func(stmt *syntax.Stmt) bool {
		site := s.NodeSite(stmt)
		return site.End > slices.Min(offsets) || pythonWord().MatchString(site.Text())
	})
}

// failsClosed reports whether a script should block when it finds no Python at a statement. That takes a guard which
// is sure to need Python from there on, does not test for it, and serves no other event: exit 2 keeps a Stop hook going.
func failsClosed(subject *checks.Subject, trace *script.Trace, from *syntax.Stmt, starts []pythonStart) bool {
	call := starts[0].call
	s := call.Site.Script
	for _, other := range subject.Traces {
		if !other.Guards() && slices.ContainsFunc(other.Scripts, func(o *script.Script) bool { return o.File.Path == s.File.Path }) {
			return false
		}
	}
	mayLeaveFirst := slices.ContainsFunc(trace.Calls[:slices.Index(trace.Calls, call)], func(earlier *script.Call) bool {
		return earlier.Name == "exit" && earlier.Site.Script == s && earlier.Site.Start >= s.NodeSite(from).Start
	})
	if !trace.Guards() || !call.Certain || call.Checked || mayLeaveFirst {
		return false
	}
	return call.Decides && enforces(trace) || traceWith(subject, trace, facts.Absent, call.Program.Text).Refusals < trace.Refusals
}

var commentLines = textual.Lazy(`(?m)(?:^[ \t]*#[^!\n].*\n)*[ \t]*\z`)

// lineAbove puts a line of its own in front of a statement, above the comment that belongs to that statement.
func lineAbove(s *script.Script, stmt *syntax.Stmt, line string) repair.Change {
	start := s.NodeSite(stmt).Start
	lineStart := strings.LastIndexByte(s.Source[:start], '\n') + 1
	indent := s.Source[lineStart:start]
	if strings.TrimSpace(indent) != "" {
		return repair.Change{Site: s.Site(start, start), Text: line + "; "}
	}
	// The comment that opens the file describes the script.
	if above := commentLines().FindStringIndex(s.Source[:start])[0]; strings.Count(s.Source[:above], "\n") > 1 {
		lineStart = above
	}
	return repair.Change{Site: s.Site(lineStart, lineStart), Text: indent + line + "\n"}
}
