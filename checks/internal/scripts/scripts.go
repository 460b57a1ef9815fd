// Package scripts holds the checks for scripts and files that a command needs and does not find, on any system.
package scripts

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/client"
	"hsync/checks/facts"
	"hsync/checks/harness"
	"hsync/checks/internal/common"
	"hsync/checks/internal/packages"
	"hsync/checks/internal/repair"
	"hsync/checks/script"
	"hsync/checks/script/code"
	"hsync/internal/jsondoc"
	"hsync/internal/textual"
)

// All lists the checks.
var All = []*checks.Check{GuardUnread, commandNoShell, scriptMissing, scriptDeadPath, scriptNotFollowed}

var scriptMissing = &checks.Check{
	ID: "hook.script-missing", Severity: checks.High, PerSystem: true,
	Title: "Script does not exist",
	Cause: "The client starts a command without looking for its script, and shows no error. A shell or Node then exits " +
		"with a code that blocks nothing. Python and dash exit 2, which blocks every time.",
	Hint:     "Restore the script, correct the path, or remove the entry that names it.",
	Run:      findMissingScripts,
	Document: common.EachTrace(findMissingForDocument),
}

var scriptDeadPath = &checks.Check{
	ID: "script.dead-path", Severity: checks.Medium, PerSystem: true,
	Title: "Script reads a path that is gone",
	Cause: "The script reads a path in the harness that does not exist and that nothing creates, or a folder that the " +
		"client no longer writes and clears of old files.",
	Hint:     "Point the script at the file's new place, or have it test for the file first.",
	Run:      findDeadPaths,
	Document: common.EachTrace(findDeadPathsForDocument),
}

var scriptNotFollowed = &checks.Check{
	ID: "script.not-followed", Severity: checks.Info, PerSystem: true,
	Title: "Script was not read to its end",
	Cause: "hsync reads shell, Python, JavaScript and PowerShell without running them, within limits on size, depth and " +
		"work. What it could not read may hold faults that no check reports.",
	Hint: "Check that script by hand, or run hsync doctor --live.",
	Run:  common.EachTrace(findUnfollowed),
}

// findUnfollowed leaves guards to their own check. Any other command may start whatever program it likes.
func findUnfollowed(subject *checks.Subject, trace *script.Trace, report checks.Report) {
	command := trace.Command
	for _, gap := range gapsOf(subject.Harness, trace) {
		if trace.Guards() || gap.Script == nil && gap.Reason != script.PastLimit || gap.Reason == script.Installed {
			continue
		}
		name := cmp.Or(gap.Name, "Part of "+command.Owner.Ref())
		report(checks.Finding{
			At: gap.At, Key: name, Related: []harness.Path{command.Location.Path}, Component: command.Owner, Status: checks.Skip,
			Message: fmt.Sprintf("%s was not checked, because %s.", name, gap.Reason),
		})
	}
}

func findMissingScripts(subject *checks.Subject, report checks.Report) {
	made, repairs := madePaths(subject.Traces), map[[2]any][]checks.Edit{}
	for _, trace := range subject.Traces {
		for _, s := range trace.Scripts {
			if finding, wrong := wrongRoot(subject.Harness, trace, s); wrong {
				key := [2]any{finding.At.Path, finding.Key}
				if _, known := repairs[key]; !known {
					repairs[key] = fromHome(subject, finding)
				}
				finding.Edits = repairs[key]
				report(finding)
			} else if IsLostScript(trace, s) && (s.File.Unexpanded || !made.mayWrite(trace, s.File.Path)) {
				packages.Excusing(subject, trace, report)(missingScript(subject, trace, s))
			}
		}
	}
}

// IsLostScript leaves out what may be absent, and what has another cause that its own check reports.
func IsLostScript(trace *script.Trace, s *script.Script) bool {
	noPowerShell := s.Language == code.PowerShell && s.Start != script.Direct && s.Caller != nil &&
		(s.Caller.Tool.State == facts.Absent || s.Caller.Tool.State == facts.Unknown && !s.Certain)
	// PowerShell and cmd may yet expand what is left in a name. A dangling link is reported as one, unless it costs a guard.
	literal := s.File.Unexpanded && s.Language != code.PowerShell && !strings.HasPrefix(s.File.Name.Text, "%")
	gone := s.File.Presence == harness.Missing && (!s.File.Link || trace.Guards())
	return (gone || literal || isFolderForScript(s)) && !IsOptionalScript(trace, s) && !s.File.Misspelt && !s.File.Foreign && !s.Twin && !noPowerShell
}

func IsOptionalScript(trace *script.Trace, s *script.Script) bool {
	return s.Guarded || trace.Replaced(s) || s.Tolerated && (s.Start == script.Sourced || s.Start == script.Imported)
}

// isFolderForScript leaves out Python and Node, which can run a folder.
func isFolderForScript(s *script.Script) bool {
	return s.File.Dir && (s.Start == script.Direct || s.Language == code.Shell)
}

func missingScript(subject *checks.Subject, trace *script.Trace, s *script.Script) checks.Finding {
	name := subject.Harness.Show(s.File.Path)
	finding := checks.Finding{At: s.From.Location(), Key: name, Related: []harness.Path{s.File.Path, trace.Command.Location.Path}, Component: trace.Command.Owner}
	if s.File.Unexpanded {
		name = s.File.Name.String()
		finding.Key, finding.Related = name, finding.Related[1:]
		finding.Hint = "Nothing expands the start of this path. " + HowToNameHome(trace.Command)
	}
	isMain := s.Start != script.Sourced && s.Start != script.Imported && commandNames(trace.Command, path.Base(name))
	effect := "that part of " + trace.Command.Owner.Ref() + " does not run"
	switch {
	case !isMain && !s.Certain:
		finding.Status = checks.Warn
	case trace.Command.FailureBlocks() && (isMain || s.Start == script.Imported):
		finding.Severity, effect = checks.Critical, "the hook fails, and onFailure blocks everything that it matches"
	case trace.Guards() && exitsTwoWhenMissing(subject.Facts, s):
		finding.Severity, effect = checks.Critical, "the guard exits 2 and blocks every call that it matches"
	case trace.Guards() && isMain:
		finding.Severity, effect = checks.Critical, "the guard allows everything"
	case trace.Guards() && (s.Start == script.Imported || !trace.CanBlock):
		finding.Severity, effect = checks.Critical, "the guard fails before it can block, and allows everything"
	case isMain:
		effect = trace.Command.Owner.Ref() + " does not run"
	}
	finding.Message = fmt.Sprintf("%s does not exist, so %s.", name, effect)
	if s.File.Dir {
		finding.Message = fmt.Sprintf("%s is a folder, so %s.", name, effect)
	}
	if _, version := common.PinnedPlugin(s); version != "" {
		finding.Hint = common.UnpinHint
	}
	if twin := otherTwin(subject.Harness, s); twin.Root != "" {
		finding.Message = fmt.Sprintf("%s has no twin %s for this system, so %s.", twin.Base(), name, effect)
		finding.Hint = "Write the twin, or have the dispatcher run " + twin.Base() + " here too."
		finding.Related = append(finding.Related, twin)
	}
	if s.File.Spelling != "" {
		finding.Related = append(finding.Related, harness.Path{Root: s.File.Path.Root, Name: s.File.Spelling})
		finding.Hint = "The file is spelt " + s.File.Spelling + ", and this disk tells the two apart."
	}
	return finding
}

// HowToNameHome fits the way that the command is started.
func HowToNameHome(command *harness.Command) string {
	switch {
	case !command.Exec:
		return `Write "$HOME/…" in double quotes.`
	case command.Hook != nil:
		return `Leave "args" out, and write one command line with "$HOME/…" in double quotes.`
	case command.Owner.Kind == harness.JobKind:
		return "Write the path out in full."
	}
	return "Start it with ${HOME}, braces included, or with ${USERPROFILE} on Windows."
}

// otherTwin is the file that does a missing script's job on other systems, or zero.
func otherTwin(inv *harness.Inventory, s *script.Script) harness.Path {
	file := s.File.Path
	if path.Ext(file.Name) == ".ps1" {
		return cmp.Or(script.Counterparts(inv, file)...)
	}
	twin := file.Dir().Join(strings.TrimSuffix(file.Base(), path.Ext(file.Name)) + ".ps1")
	if file.Root == "" || s.File.Dir || !s.From.Script.Says(".ps1") || inv.Stat(twin).Presence != harness.Present {
		return harness.Path{}
	}
	return twin
}

// commandNames reports whether a command line names a file, in full or, for a dispatcher, without its extension.
func commandNames(command *harness.Command, file string) bool {
	words := strings.FieldsFunc(command.Text+" "+strings.Join(command.Args, " "), func(r rune) bool { return strings.ContainsRune(` /\"';&|`, r) })
	return slices.Contains(words, file) || slices.Contains(words, strings.TrimSuffix(file, path.Ext(file)))
}

func exitsTwoWhenMissing(host *facts.Facts, s *script.Script) bool {
	if s.Start != script.Interpreted || s.Caller == nil || !s.Caller.Decides {
		return false
	}
	return s.Language == code.Python || s.Interpreter == "dash" || s.Interpreter == "sh" && host.Shell.Kind == facts.PosixShell
}

// made is what the harness's own commands write, or hand to a program that may write it.
type made struct{ files, folders []harness.Path }

func madePaths(traces []*script.Trace) made {
	var m made
	for _, trace := range traces {
		for _, use := range trace.Uses {
			if use.Access == script.Write || use.Access == script.Pass {
				m.files, m.folders = append(m.files, use.File.Path), append(m.folders, use.File.Folder)
			}
		}
	}
	return m
}

// mayWrite reports whether a script that a command starts may be there by then. A guard is off until it is, so for a
// guard only what it writes itself counts.
func (m made) mayWrite(trace *script.Trace, p harness.Path) bool {
	if trace.Guards() {
		return slices.ContainsFunc(trace.Uses, func(use *script.Use) bool { return use.Access == script.Write && use.File.Path == p })
	}
	return slices.Contains(m.files, p)
}

// covers reports whether something made is the path, lies inside it, or is a folder of the harness above it.
func (m made) covers(p harness.Path) bool {
	return slices.ContainsFunc(slices.Concat(m.files, m.folders), func(other harness.Path) bool {
		return other.Root == p.Root && (other.Within(p) || other.Name != "." && p.Within(other))
	})
}

func findDeadPaths(subject *checks.Subject, report checks.Report) {
	made := madePaths(subject.Traces)
	unlessMade := func(finding checks.Finding) {
		if !made.covers(finding.Related[0]) {
			report(finding)
		}
	}
	for _, trace := range subject.Traces {
		findAbandonedState(trace, unlessMade)
		for _, use := range trace.Uses {
			if use.Access != script.Read || use.Guarded || use.File.Misspelt {
				continue
			}
			if finding, dead := deadPath(use); dead && !made.covers(finding.Related[0]) {
				if trace.Guards() && trace.CanBlock && use.Certain && !use.Tolerated {
					finding.Severity = checks.High // It decides without the file.
				}
				finding.Related = append(finding.Related, trace.Command.Location.Path)
				report(finding)
			}
		}
	}
	findInLooseScripts(subject, unlessMade)
}

func deadPath(use *script.Use) (checks.Finding, bool) {
	if finding, retired := retiredPath(use); retired {
		return finding, true
	}
	p := pathOf(use)
	finding := checks.Finding{At: use.Site.Location(), Key: p.Name, Related: []harness.Path{p}}
	top, _, _ := strings.Cut(p.Name, "/")
	finding.Status = checks.WarnIf(!use.Certain)
	finding.Message = fmt.Sprintf("The script reads %s, which does not exist.", p.Name)
	inHarness := p.Root == harness.UserRoot || p.Root == harness.ProjectRoot && top == ".claude"
	return finding, inHarness && use.File.Presence == harness.Missing && !use.Tolerated && !isRunTimeState(p.Name)
}

func isLogName(name string) bool {
	return slices.Contains([]string{".log", ".jsonl"}, path.Ext(name))
}

// isRunTimeState reports whether a path is one that the client or a program makes as it runs, or that stays on its host.
func isRunTimeState(name string) bool {
	name = strings.TrimPrefix(name, ".claude/")
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return strings.ContainsRune("/._-", r) })
	top, _, _ := strings.Cut(name, "/")
	return strings.HasPrefix(path.Base(name), ".") || isLogName(name) ||
		client.Top(top).Traits&(client.HostState|client.Private) != 0 || top == "secrets" ||
		slices.ContainsFunc(strings.Fields("cache state tmp temp lock pid db sqlite local env"), func(w string) bool { return slices.Contains(words, w) })
}

// wrongRoot reports a script of the user's own that a settings file names from a plugin's or a project's folder.
func wrongRoot(inv *harness.Inventory, trace *script.Trace, s *script.Script) (checks.Finding, bool) {
	command, name := trace.Command, s.File.Name
	rest, fromUnknown := strings.CutPrefix(name.Text, script.Hole+"/")
	if !fromUnknown || s.From.Script == nil || s.From.Script.Start != script.CommandLine || !s.Certain || command.Pointer == "" && command.Hook == nil ||
		command.Owner.Scope == harness.PluginScope || strings.Contains(rest, script.Hole) {
		return checks.Finding{}, false
	}
	own := harness.Path{Root: harness.UserRoot, Name: "."}.Join(strings.TrimPrefix(rest, ".claude/"))
	finding := checks.Finding{
		At: command.Location, Key: rest, Component: command.Owner, Severity: checks.Critical.If(trace.Guards()),
		Hint: `Start the path from "$HOME/.claude".`,
	}
	switch {
	case name.Origin == script.PluginRoot && !strings.Contains(command.Text, "CLAUDE_PLUGIN_ROOT:"):
		finding.Message = fmt.Sprintf("CLAUDE_PLUGIN_ROOT is set only for plugins, so %s is not found and does not run.", rest)
	case name.Origin == script.ProjectDir && command.Owner.Scope == harness.UserScope && inv.Stat(own).Presence == harness.Present:
		finding.Related = []harness.Path{own}
		finding.Message = fmt.Sprintf("CLAUDE_PROJECT_DIR is always the project's folder, so %s is looked for there and does not run.", rest)
	default:
		return finding, false
	}
	return finding, true
}

var rootVariable = textual.Lazy(`\$CLAUDE_(?:PROJECT_DIR|PLUGIN_ROOT)\b|\$\{CLAUDE_(?:PROJECT_DIR|PLUGIN_ROOT)(?::-[^{}]*)?\}`)

// fromHome mends every command of a settings file that names one script from the wrong root, as they are one finding.
func fromHome(subject *checks.Subject, wrong checks.Finding) (edits []checks.Edit) {
	inv, home := subject.Harness, "$HOME"
	below, named := strings.CutPrefix(wrong.Key, ".claude/")
	if !named {
		home += "/.claude"
	}
	data, _ := inv.ReadFile(wrong.At.Path) // Then it does not parse.
	doc, err := jsondoc.Parse(data)
	if err != nil || wrong.At.Path.Root != harness.UserRoot || inv.Stat(harness.Path{Root: harness.UserRoot, Name: below}).Presence != harness.Present {
		return nil
	}
	mended := map[string]string{}
	for _, trace := range subject.Traces {
		command := trace.Command
		same := slices.ContainsFunc(trace.Scripts, func(s *script.Script) bool {
			other, isWrong := wrongRoot(inv, trace, s)
			return isWrong && other.Key == wrong.Key && other.At.Path == wrong.At.Path
		})
		// A second use of the variable may really mean the project.
		if same && !command.Exec && len(rootVariable().FindAllString(command.Text, 2)) == 1 {
			mended[command.Pointer] = rootVariable().ReplaceAllLiteralString(command.Text, home)
		}
	}
	for node := range doc.Root().All() {
		if node.Kind() == jsondoc.String && !node.Overridden() && mended[node.Pointer()] != "" {
			edits = append(edits, repair.Value(wrong.At.Path, doc, node, mended[node.Pointer()])...)
		}
	}
	return edits
}
