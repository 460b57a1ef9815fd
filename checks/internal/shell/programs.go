package shell

import (
	"slices"
	"strings"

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

var programOtherSystem = &checks.Check{
	ID: "program.other-system", Severity: checks.High, PerSystem: true,
	Title: "Program belongs to another system",
	Cause: "Some programs come with one system only: osascript with macOS, notify-send and flock with Linux, powershell.exe " +
		"with Windows. macOS has no timeout or tac. The shell exits 127, which blocks nothing.",
	Hint: "Test for the program with command -v or branch on uname, or mark the script with a comment such as \"# platform: macos\".",
	Run:  withRepairs(findOtherSystemsPrograms),
}

// isOtherSystems reports whether a program is one that no plain system of the host's kind has.
func isOtherSystems(host *facts.Facts, call *script.Call) bool {
	return slices.Contains(facts.LackedBy(call.Name), host.OS) || host.OS != facts.Windows && isBatchFile(call.Name)
}

func isBatchFile(name string) bool {
	return strings.HasSuffix(strings.ToLower(name), ".cmd") || strings.HasSuffix(strings.ToLower(name), ".bat")
}

// lacking lists the calls of programs, named without a folder, that the host cannot run and the command needs.
func lacking(trace *script.Trace) []*script.Call {
	var calls []*script.Call
	for _, call := range trace.Calls {
		if !call.MayRun() && !call.Probe && call.Name == call.Program.Text && !isOptional(trace, call) && !underLackingProgram(trace, call) &&
			!mayBeForAnotherSystem(call) && !isLastResort(trace, call) && !isModelsChoice(trace, call) {
			calls = append(calls, call)
		}
	}
	return calls
}

// isModelsChoice reports whether a call only starts a script for the model, which picks the interpreter that the host has.
func isModelsChoice(trace *script.Trace, call *script.Call) bool {
	return trace.Command.Way == harness.Suggested && (call.Site.Script.Start == script.CommandLine || isPython(call))
}

// isLastResort reports whether PowerShell is started only if a search for the shell script beside its file finds nothing.
func isLastResort(trace *script.Trace, call *script.Call) bool {
	isSearchedFor := func(s *script.Script) bool { return s != nil && s.IsFile() && !s.Certain && !s.File.Name.Known() }
	if call.PowerShell == nil || !isSearchedFor(call.PowerShell.Script) {
		return false
	}
	return slices.ContainsFunc(trace.Scripts, func(s *script.Script) bool {
		return isSearchedFor(s) && s.Language == code.Shell && s.From.Script == call.Site.Script && s.From.Start < call.Site.Start
	})
}

var asksWSL = textual.Lazy(`(?i)/proc/|WSL_|uname -[ar]`)

// testsForWSL is a line that lets only WSL go on.
var testsForWSL = textual.Lazy(`(?im)^[^#\n]*(?:(?:-v|which|type|hash) wsl|grep .*microsoft|\[ .*WSL_(?:DISTRO|INTEROP))`)

var asksSystem = textual.Lazy(`(?i)platform|os\.name|os\.type|uname|\$Is(Windows|MacOS|Linux)|which`)

// mayBeForAnotherSystem reports whether a call is in a branch that the trace could not decide, in a script that asks
// what facts do not say: whether this Linux is WSL, or anything whose answer code keeps in objects.
func mayBeForAnotherSystem(call *script.Call) bool {
	s := writtenIn(call)
	switch {
	case strings.HasSuffix(call.Name, ".exe") && inShell(call.Site) && testsForWSL().MatchString(call.Site.Script.Source[:call.Site.Start]):
		return true
	case call.Certain || isShebang(call):
		return false
	case s.Code != nil:
		return asksSystem().MatchString(s.Source)
	}
	return (strings.HasSuffix(call.Name, ".exe") || strings.HasPrefix(call.Name, "wsl")) && asksWSL().MatchString(s.Source)
}

// writtenIn is the file or command line that holds a call, past any inline source.
func writtenIn(call *script.Call) *script.Script {
	s := call.Site.Script
	for s.Start == script.Inline {
		s = s.From.Script
	}
	return s
}

// underLackingProgram reports whether the call is in PowerShell code, or behind a wrapper, that itself cannot start.
func underLackingProgram(trace *script.Trace, call *script.Call) bool {
	for s := call.Site.Script; s != nil; s = s.From.Script {
		if s.Language == code.PowerShell && (s.Caller == nil || s.Caller.Tool.State != facts.Works) && !isShebang(call) {
			return true
		}
	}
	return slices.ContainsFunc(trace.Calls, func(outer *script.Call) bool {
		return outer != call && outer.Site == call.Site && common.BareName(outer) == "cmd" && !outer.MayRun()
	})
}

func findOtherSystemsPrograms(subject *checks.Subject, trace *script.Trace, report checks.Report) {
	host := subject.Facts
	reportNeeds(subject, trace, report, func(call *script.Call) bool { return isOtherSystems(host, call) && !isNameTrap(call) })
	reportForeignDeciders(subject, trace, report)
	for _, call := range lacking(trace) {
		if isOtherSystems(host, call) && !isPython(call) {
			report(programFault(trace, call, "This system has no "+call.Name))
		}
	}
	for _, s := range trace.Scripts {
		name := s.File.Name
		forWindows := name.Ext() == ".exe" || isBatchFile(name.Text) && s.Language != code.Shell
		if host.OS != facts.Windows && s.Start == script.Direct && s.File.Presence == harness.Present && forWindows && !isOptional(trace, s.Caller) {
			report(callFault(trace, s.Caller, s.Caller.Name, "Only Windows can run "+s.Caller.Name))
		}
	}
}

// programFault is callFault for a program that does not run. One that only tells the owner something costs less.
func programFault(trace *script.Trace, call *script.Call, cause string) checks.Finding {
	finding := callFault(trace, call, call.Name, cause)
	if textual.Among(common.BareName(call), notifiers) && scriptRunBy(trace, call) == nil && call.Site.Script.IsFile() && !call.Fatal {
		finding.Severity = checks.Medium
	}
	return finding
}

var programPythonName = &checks.Check{
	ID: "program.python-name", Severity: checks.High, PerSystem: true,
	Title: "Python goes by another name here",
	Cause: "No one name starts Python everywhere. On Windows python3, and python until it is installed, is a Microsoft Store " +
		"stub that command -v finds and that runs nothing. macOS has python3 and no python, and only Windows has py.",
	Hint: "Start Python from a script that tries python3, python and py by running each, or use uv run.",
	Run:  repair.Together(eachCommand(findPythonNames)),
}

func isPython(call *script.Call) bool {
	return textual.Among(common.BareName(call), "python python3 py")
}

func isNameTrap(call *script.Call) bool {
	return isPython(call) && (call.Tool.Fault == facts.StoreStubFault || call.Tool.State == facts.Absent && common.BareName(call) != "python3")
}

func activatesEnvironment(trace *script.Trace) bool {
	return slices.ContainsFunc(trace.Scripts, func(s *script.Script) bool {
		return s.Start == script.Sourced && strings.HasSuffix(s.File.Name.Text, "/activate")
	})
}

func findPythonNames(subject *checks.Subject, trace *script.Trace, sink checks.Report) {
	launch := launchOnce(subject, trace)
	report := func(finding checks.Finding) {
		call := lists.Find(trace.Calls, func(call *script.Call) bool {
			return call.Name == finding.Key && !call.Probe && call.Site.Script.At.Path == finding.At.Path && isNameTrap(call) && (!call.Tolerated || !isTrial(call))
		})
		if finding.At.Path.Base() == launcherName {
			finding.Hint = "Install Python 3 on this host."
		} else if call != nil {
			finding.Edits = launch(call)
		}
		sink(finding)
	}
	reportNeeds(subject, trace, report, func(call *script.Call) bool { return isNameTrap(call) && !activatesEnvironment(trace) })
	for _, call := range lacking(trace) {
		if !isNameTrap(call) || activatesEnvironment(trace) {
			continue
		}
		if subject.Facts.Stock && call.Tool.State == facts.Broken && passesOverStub(trace) {
			continue
		}
		cause := "This system has no " + call.Name
		if call.Tool.State == facts.Broken {
			cause = "On Windows " + call.Name + " is the Microsoft Store stub"
		}
		report(callFault(trace, call, call.Name, cause))
	}
}

var programNeedsShell = &checks.Check{
	ID: "program.needs-shell", Severity: checks.High, PerSystem: true,
	Title: "Command with args names something only a shell can start",
	Cause: "A hook that has \"args\", and an MCP server, are started with no shell. On Windows they do not find Git Bash's " +
		"programs, bash included. Such a hook cannot be a script either, and starts a .cmd such as npx only by its bare " +
		"name and with none of \" % & | < > ^ in its arguments.",
	Hint: "For a hook, drop \"args\" and write one command line. For a server, name a program that is on Windows' own PATH.",
	Run:  repair.Together(eachCommand(findShims)),
}

// cmdShims are installed on Windows as .cmd files.
const cmdShims = "npx npm pnpm pnpx yarn corepack tsx ts-node tsc prettier eslint biome"

func findShims(subject *checks.Subject, trace *script.Trace, report checks.Report) {
	if subject.Facts.OS != facts.Windows || !trace.Command.Exec || len(trace.Calls) == 0 {
		return
	}
	call := trace.Calls[0]
	if s := scriptRunBy(trace, call); s != nil && s.File.Unexpanded {
		return // hook.script-missing reports it, for every system.
	}
	if trace.Command.Hook == nil && len(trace.Calls) > 1 && isShebang(trace.Calls[1]) {
		call = trace.Calls[1] // For a server the client reads the #! line itself, and looks its program up by name.
	}
	if cause := whyNoShellFails(subject.Facts, trace.Command, call); cause != "" {
		finding := callFault(trace, call, call.Name, cause)
		if !subject.Facts.ShellIsPowerShell() && !textual.Among(call.Program.Ext(), ".cmd .bat .ps1") && !textual.Among(call.Name, cmdShims) {
			finding.Edits = asShellLine(trace.Command)
		}
		report(finding)
	}
}

func whyNoShellFails(host *facts.Facts, command *harness.Command, call *script.Call) string {
	_, ownPath := call.Sees("PATH")
	byName := call.Name == call.Program.Text || isShebang(call)
	shim := isBatchFile(call.Tool.Path) || call.Tool.Path == "" && textual.Among(call.Name, cmdShims)
	switch {
	case byName && host.Tool(call.Name).OnlyInGitBash && !ownPath:
		return "On Windows only Git Bash has " + call.Name + " on its PATH, and no shell starts this command"
	case command.Hook == nil:
	case shim && !byName, textual.Among(call.Program.Ext(), ".cmd .bat .sh .py .js .mjs .cjs .ts .ps1") && !strings.Contains(call.Program.Text, " "):
		return "On Windows " + call.Name + " is not an executable and no shell is there to start it"
	case shim && strings.ContainsAny(strings.Join(command.Args, ""), "\"%&|<>^\r\n"):
		return "On Windows " + call.Name + " is a batch file, to which the client refuses to pass one of these arguments"
	}
	return ""
}

const (
	notifiers = "osascript terminal-notifier notify-send zenity kdialog powershell pwsh msg afplay paplay aplay pw-play " +
		"canberra-gtk-play play ffplay mpv mpg123 say spd-say espeak tput"
	// wrappers run another command, which is lost with them.
	wrappers = "timeout flock setsid ionice caffeinate"
)

// standIns has a row for each job that scripts give to whichever program the host has.
var standIns = []string{
	notifiers,
	"open xdg-open start explorer wslview cmd",
	"pbcopy pbpaste xclip xsel wl-copy wl-paste clip",
	"md5 md5sum shasum sha1sum sha256sum cksum openssl",
	"timeout gtimeout perl",
	"python python3 py uv",
	"nproc sysctl getconf",
	"free vm_stat",
	"security secret-tool",
	"cygpath wslpath",
	"launchctl systemctl schtasks",
	"pgrep pkill killall tasklist taskkill",
	"lsof ss netstat",
}

// isOptional reports whether the command does its work although the call's program does not run.
func isOptional(trace *script.Trace, call *script.Call) bool {
	if isShebang(call) {
		return false
	}
	// A test for presence does not see through a stub.
	if call.Checked && call.Tool.State == facts.Absent && call.Name == call.Program.Text || isPassedOver(trace, call) || hasStandIn(trace, call) {
		return true
	}
	if !isHandled(call) && (!isPython(call) || !strings.Contains(restOfLine(call.Site), "&&")) {
		return false
	}
	// Passing over a failure makes a chime optional, but not the script or the command that the hook is there to run.
	s := scriptRunBy(trace, call)
	switch {
	case hasWorkingFallback(call), isTrial(call) && (s == nil || !s.IsFile()):
		return true
	case textual.Among(call.Name, wrappers):
		return false
	}
	return s == nil || !s.IsFile() && (!isPython(call) || !inShell(call.Site) || !s.Says("print", "stdin"))
}

func hasWorkingFallback(call *script.Call) bool {
	return slices.ContainsFunc(alternatives(call), func(other *script.Call) bool {
		doesOtherJob := textual.Among(other.Name, "date cat rm mkdir") && call.Name != "g"+other.Name
		return !other.Builtin && !other.Probe && other.MayRun() && other.Site.Start > call.Site.Start && !doesOtherJob
	})
}

// hasStandIn reports whether the script also has a program for the same job that may run here.
func hasStandIn(trace *script.Trace, call *script.Call) bool {
	if call.Fatal && call.Certain {
		return false
	}
	name := common.BareName(call)
	return slices.ContainsFunc(trace.Calls, func(other *script.Call) bool {
		if other.Site.Script != call.Site.Script && !other.Probe || other.Site == call.Site || !other.MayRun() {
			return false
		}
		theirs := common.BareName(other)
		// Any reader of JSON will do for another, when the script asks which one it has.
		if other.Probe && call.Checked && !call.Certain && textual.Among(theirs, payloadReaders) && isPython(call) {
			return true
		}
		chooses := !call.Certain || call.Tolerated || !other.Certain || textual.Among(name, notifiers) && scriptRunBy(trace, call) == nil
		return chooses && slices.ContainsFunc(standIns, func(row string) bool { return textual.Among(name, row) && textual.Among(theirs, row) })
	})
}
