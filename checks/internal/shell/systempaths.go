package shell

import (
	"regexp"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/facts"
	"hsync/checks/harness"
	"hsync/checks/internal/common"
	"hsync/checks/script"
	"hsync/internal/textual"
)

var pathRelative = &checks.Check{
	ID: "path.relative", Severity: checks.High, PerSystem: true,
	Title: "Script path depends on the working folder",
	Cause: "A command starts in the folder that the session is in, which follows Claude's cd. That is never the folder of " +
		"the settings file or of the script, and is the project's root only until Claude leaves it.",
	Hint: `Start the path from "$HOME/.claude", "$CLAUDE_PROJECT_DIR", "$CLAUDE_PLUGIN_ROOT" or "$(dirname "$0")".`,
	Run:  gathered(common.EachScript(findRelativeScripts), habit),
}

func findRelativeScripts(subject *checks.Subject, trace *script.Trace, s *script.Script, report checks.Report) {
	owner := trace.Command.Owner
	if !s.File.Relative || s.From.Script.Code != nil || s.Guarded || !s.File.Name.Known() || trace.Replaced(s) {
		return
	}
	name := s.File.Name.Text
	severity, loss := lostScript(trace, s)
	finding := checks.Finding{At: s.From.Location(), Key: s.File.Path.Base(), Related: []harness.Path{s.File.Path}, Severity: severity}
	switch {
	case s.File.Astray:
		finding.Message = name + " is looked for in the session's folder and not in the harness, so " + loss + "."
	case trace.Command.Hook == nil && owner.Kind != harness.StatusLineKind, s.File.Presence == harness.Missing,
		s.From.Script.IsFile() && !strings.Contains(name, ".claude/"), s.Tolerated && s.File.Presence != harness.Present, isTestedByName(trace, name):
		return
	default:
		finding.Key, finding.Status, finding.Edits = "", checks.Warn, fromProjectRoot(subject, trace, s)
		finding.Message = name + " is found only while the session is in the right folder. After a cd " + loss + "."
		if severity == checks.High {
			finding.Severity = checks.Medium
		}
	}
	report(finding)
}

func isTestedByName(trace *script.Trace, name string) bool {
	return slices.ContainsFunc(trace.Uses, func(u *script.Use) bool { return u.Access == script.Test && u.File.Name.Text == name })
}

var pathOtherSystem = &checks.Check{
	ID: "path.other-system", Severity: checks.High, PerSystem: true,
	Title: "Absolute path that this system does not have",
	Cause: "Folders such as /opt/homebrew, /System, /proc and C:\\ belong to one system, and programs lie in different " +
		"places on each: there is no /usr/bin/bash on macOS and no /usr/bin/python3 in Git Bash. So do the variables " +
		"that name folders, such as $TMPDIR and $APPDATA.",
	Hint: "Name a program without its folder, start a script with #!/usr/bin/env, and put other paths behind a test of uname.",
	Run:  withAnyInterpreter(findOtherSystemsPaths),
}

func findOtherSystemsPaths(subject *checks.Subject, trace *script.Trace, report checks.Report) {
	var blamed []script.Site
	if subject.Facts.OS == facts.Windows {
		findVenvPaths(trace, report)
	}
	for _, call := range trace.Calls {
		if (isOffItsPath(subject.Facts.OS, trace, call) || lacksSystemFolders(trace, call)) && !isOptional(trace, call) {
			finding := callFault(trace, call, "PATH", "The script replaces PATH with folders that do not hold "+call.Name+" on this system")
			finding.Hint = `Add to it instead, as in PATH="/opt/homebrew/bin:$PATH".`
			report(finding)
		}
		if call.Tool.State != facts.Absent || call.Probe {
			continue
		}
		blamed = append(blamed, call.Site)
		if isSystemPath(call.Program) && !isOptional(trace, call) && !isLostFile(trace, call) {
			report(callFault(trace, call, call.Program.String(), "There is no "+call.Program.String()+" on this system"))
		}
	}
	for _, use := range pathUses(trace) {
		if name := unsetFolder(subject.Facts.OS, trace, use); name != "" {
			finding := use.finding(trace, "This system does not set $"+name+" and the path starts at the root of the disk")
			finding.Key, finding.Hint = name, `Give it a default, as in "${TMPDIR:-/tmp}".`
			report(finding)
		}
		// Git Bash has a /proc of its own, and a program that is not there either is the cause to report.
		if !use.Foreign || use.Misspelt || use.optional || use.tolerated || use.site.Script.Code != nil || slices.Contains(blamed, use.site) ||
			subject.Facts.OS == facts.Windows && strings.HasPrefix(use.Name.Text, "/proc/") {
			continue
		}
		finding := use.finding(trace, "There is no "+use.Name.String()+" on this system")
		finding.At, finding.Key = use.site.Location(), use.Name.String()
		report(finding)
	}
}

// isOffItsPath reports whether a script has replaced PATH with Unix folders and then calls what Git Bash keeps elsewhere.
func isOffItsPath(system facts.OS, trace *script.Trace, call *script.Call) bool {
	if system != facts.Windows || call.Probe || !inShell(call.Site) || !textual.Among(call.Program.Text, "git curl node npx npm jq uv gh powershell powershell.exe") {
		return false
	}
	folders, set := call.Sees("PATH")
	_, inherited := trace.Command.Env["PATH"]
	return set && !inherited && unixFolders().MatchString(folders.Text)
}

var unixFolders = textual.Lazy(`^(?:/(?:usr|bin|sbin|opt|snap)[\w/.-]*:?)+$`)

// folderVariables says which systems leave each unset.
var folderVariables = map[string][]facts.OS{
	"TMPDIR": {facts.Linux}, "XDG_RUNTIME_DIR": {facts.Windows, facts.Darwin},
	"TEMP": {facts.Darwin, facts.Linux}, "TMP": {facts.Darwin, facts.Linux},
	"APPDATA": {facts.Darwin, facts.Linux}, "LOCALAPPDATA": {facts.Darwin, facts.Linux}, "USERPROFILE": {facts.Darwin, facts.Linux},
}

var startsFromVariable = textual.Lazy(`^"?\$\{?([A-Z_]+)\}?"?/`)

// unsetFolder is the variable that a path starts from, when the system does not set it and the harness never looks.
func unsetFolder(system facts.OS, trace *script.Trace, use pathUse) string {
	m := startsFromVariable().FindStringSubmatch(use.written.Text())
	if m == nil || !inShell(use.written) || !slices.Contains(folderVariables[m[1]], system) || use.optional || use.runs && use.Presence == harness.Missing {
		return ""
	}
	minds := regexp.MustCompile(`\b` + m[1] + `[=:-]|-[nzd] "?\$\{?` + m[1])
	if _, set := trace.Command.Env[m[1]]; set || slices.ContainsFunc(trace.Scripts, func(s *script.Script) bool { return minds.MatchString(s.Source) }) {
		return ""
	}
	return m[1]
}

// isSystemPath reports whether a program is named by an absolute path whose spelling no other check objects to.
func isSystemPath(program script.Value) bool {
	name := program.Text
	absolute := strings.HasPrefix(name, "/") || len(name) > 2 && name[1:3] == ":/"
	return absolute && program.Origin == script.Written && !program.Eaten && program.WrittenHome() == "" && !strings.Contains(name, "/.claude/")
}

// isLostFile reports whether the call runs a script that hook.script-missing reports.
func isLostFile(trace *script.Trace, call *script.Call) bool {
	return slices.ContainsFunc(trace.Scripts, func(s *script.Script) bool {
		return s.Caller == call && s.Start == script.Direct && !s.File.Foreign
	})
}
