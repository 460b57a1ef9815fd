package portability

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/facts"
	"hsync/checks/harness"
	"hsync/checks/script"
	"hsync/checks/script/code"
)

func programOtherSystem() *checks.Check {
	return &checks.Check{
		ID: "program.other-system", Severity: checks.High, PerSystem: true,
		Title: "Program belongs to another system",
		Cause: "Some programs come with one system only: osascript with macOS, notify-send and flock with Linux, powershell.exe " +
			"with Windows. macOS has no timeout or tac. The shell exits 127, which blocks nothing.",
		Hint: "Test for the program with command -v or branch on uname, or mark the script with a comment such as \"# platform: macos\".",
		Run:  eachCommand(findOtherSystemsPrograms),
	}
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
		if !mayRun(call) && !call.Probe && call.Name == call.Program.Text && !isOptional(trace, call) && !underLackingProgram(trace, call) {
			calls = append(calls, call)
		}
	}
	return calls
}

func mayRun(call *script.Call) bool {
	return call.Tool.State != facts.Absent && call.Tool.State != facts.Broken
}

// underLackingProgram reports whether the call is in PowerShell code, or behind a wrapper, that itself cannot start.
func underLackingProgram(trace *script.Trace, call *script.Call) bool {
	for s := call.Site.Script; s != nil; s = s.From.Script {
		if s.Language == code.PowerShell && (s.Caller == nil || s.Caller.Tool.State != facts.Works) && !isShebang(call) {
			return true
		}
	}
	return slices.ContainsFunc(trace.Calls, func(outer *script.Call) bool {
		return outer != call && outer.Site == call.Site && bareName(outer) == "cmd" && !mayRun(outer)
	})
}

func findOtherSystemsPrograms(subject *checks.Subject, trace *script.Trace, report checks.Report) {
	host := subject.Facts
	for _, call := range lacking(trace) {
		if isOtherSystems(host, call) && !isPython(call) {
			report(programFault(trace, call, fmt.Sprintf("%s has no %s", host.OS.Title(), call.Name)))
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
	if listed(bareName(call), notifiers) && startedBy(trace, call) == nil && call.Site.Script.IsFile() && !call.Fatal {
		finding.Severity = checks.Medium
	}
	return finding
}

func programPythonName() *checks.Check {
	return &checks.Check{
		ID: "program.python-name", Severity: checks.High, PerSystem: true,
		Title: "Python goes by another name here",
		Cause: "No one name starts Python everywhere. On Windows python3, and python until it is installed, is a Microsoft Store " +
			"stub that command -v finds and that runs nothing. macOS has python3 and no python, and only Windows has py.",
		Hint: "Start Python from a script that tries python3, python and py by running each, or use uv run.",
		Run:  eachCommand(findPythonNames),
	}
}

func isPython(call *script.Call) bool { return listed(bareName(call), "python python3 py pip") }

func isNameTrap(call *script.Call) bool {
	return isPython(call) && (call.Tool.Fault == facts.StoreStubFault || call.Tool.State == facts.Absent && bareName(call) != "python3")
}

func findPythonNames(subject *checks.Subject, trace *script.Trace, report checks.Report) {
	for _, call := range lacking(trace) {
		if !isNameTrap(call) {
			continue
		}
		cause := fmt.Sprintf("This %s system has no %s", subject.Facts.OS.Title(), call.Name)
		if call.Tool.State == facts.Broken {
			cause = "On Windows " + call.Name + " is the Microsoft Store stub"
		}
		report(callFault(trace, call, call.Name, cause))
	}
}

func programMissing() *checks.Check {
	return &checks.Check{
		ID: "program.missing", Severity: checks.High, PerSystem: true,
		Title: "Program is not installed",
		Cause: "A hook, status line or MCP server names a program that this host lacks or cannot run. A stock profile cannot " +
			"know what was installed, so there it is a note, unless a guard would allow everything without the program.",
		Hint: "Install the program on this host, or have the script test for it. A guard should exit 2 when it cannot do its work.",
		Run: func(ctx context.Context, subject *checks.Subject, report checks.Report) error {
			noteInstalledPrograms(subject, report)
			return eachCommand(findMissingPrograms)(ctx, subject, report)
		},
	}
}

// payloadReaders are what guards read their input with, and a plain system may lack.
const payloadReaders = "jq gojq jaq yq node bun rg"

func findMissingPrograms(subject *checks.Subject, trace *script.Trace, report checks.Report) {
	host := subject.Facts
	blind := blindingPrograms(subject, trace)
	for _, call := range blind {
		finding := checks.Finding{
			At: call.Site.Location(), Key: call.Name, Severity: checks.Critical,
			Message: fmt.Sprintf("This host cannot run %s, and without it the guard allows everything.", call.Name),
		}
		if call.Tool.State == facts.Unknown {
			finding.Status = checks.Warn
			finding.Message = fmt.Sprintf("%s does not come with %s, and without it the guard allows everything.", call.Name, host.OS.Title())
		}
		report(finding)
	}
	for _, call := range lacking(trace) {
		if isNameTrap(call) || isOtherSystems(host, call) || mayBeFoundElsewhere(trace, call) {
			continue
		}
		cause := "This host has no " + call.Name + " on its PATH"
		if call.Tool.State == facts.Broken {
			cause = fmt.Sprintf("%s does not work on this host (%s)", call.Name, call.Tool.Fault)
		}
		finding := programFault(trace, call, cause)
		if !call.Certain {
			finding.Status = checks.Warn
		}
		report(finding)
	}
}

// blindingPrograms lists the calls of programs that the host may lack, and with which alone a guard ever blocks.
func blindingPrograms(subject *checks.Subject, trace *script.Trace) []*script.Call {
	var found []*script.Call
	asked := map[string]bool{}
	for _, call := range trace.Calls {
		if !trace.Guards() || !listed(call.Name, payloadReaders) || call.Tool.State == facts.Works || asked[call.Name] ||
			call.Name != call.Program.Text || !inShell(call.Site) || mayBeFoundElsewhere(trace, call) && !subject.Facts.Stock {
			continue
		}
		asked[call.Name] = true
		with, without := traceWith(subject, trace, call.Name, facts.Works), traceWith(subject, trace, call.Name, facts.Absent)
		if with.CanBlock && !without.CanBlock && !without.Truncated && !complains(without) {
			found = append(found, call)
		}
	}
	return found
}

func traceWith(subject *checks.Subject, trace *script.Trace, program string, state facts.ToolState) *script.Trace {
	host := *subject.Facts
	host.Tools = map[string]facts.Tool{}
	maps.Copy(host.Tools, subject.Facts.Tools)
	host.Tools[program] = facts.Tool{State: state}
	return script.FollowOne(subject.Harness, &host, trace.Command)
}

// complains reports whether the command is sure to end in an error of its own making, which the client shows.
func complains(trace *script.Trace) bool {
	return slices.ContainsFunc(trace.Calls, func(c *script.Call) bool {
		return c.Name == "exit" && c.Certain && len(c.Args) == 1 && c.Args[0].Known() && c.Args[0].Text != "0"
	})
}

// mayBeFoundElsewhere reports whether a name may be something other than a program on the host's PATH: a function from
// a file that was not read, a command of another language, or a program in a folder that the script adds.
func mayBeFoundElsewhere(trace *script.Trace, call *script.Call) bool {
	_, addsFolders := call.Sees("PATH")
	return addsFolders || cmdlet.MatchString(call.Name) || strings.ContainsAny(call.Name, "%:") || call.Program.Eaten ||
		call.Site.Script.Language == code.PowerShell || listed(call.Site.Script.Interpreter, "zsh ksh") && !isShebang(call) ||
		slices.ContainsFunc(trace.Scripts, func(s *script.Script) bool {
			return s.Caller != nil && s.Caller.Builtin && s.Caller.Name != "trap" && (s.Shell == nil || !s.IsFile() || s.File.Path.Root == harness.MachineRoot)
		})
}

// noteInstalledPrograms names, once each, what a stock profile would have to install.
func noteInstalledPrograms(subject *checks.Subject, report checks.Report) {
	for _, trace := range subject.Traces {
		for _, call := range trace.Calls {
			if subject.Facts.Stock && call.Tool.State == facts.Unknown && call.Name == call.Program.Text && listed(call.Name, oftenInstalled) &&
				!call.Probe && !call.Checked && !isHandled(call) {
				report(checks.Finding{
					Key: call.Name, Related: []harness.Path{call.Site.Location().Path}, Severity: checks.Info, Status: checks.Warn,
					Message: "The harness needs " + call.Name + ", which a plain system may not have.",
				})
			}
		}
	}
}

const oftenInstalled = "node npx npm bun bunx deno uv uvx python3 pwsh jq yq rg gh docker ruby"

func programNeedsShell() *checks.Check {
	return &checks.Check{
		ID: "program.needs-shell", Severity: checks.High, PerSystem: true,
		Title: "Hook with args names something only a shell can start",
		Cause: "A hook that has \"args\" is started with no shell. On Windows that takes a real executable, so scripts and .cmd " +
			"shims such as npx do not start.",
		Hint: "Make the command node or bash with the script as first argument, or drop \"args\" and write one command line.",
		Run:  eachCommand(findShims),
	}
}

// cmdShims are installed on Windows as .cmd files.
const cmdShims = "npx npm pnpm pnpx yarn corepack tsx ts-node tsc prettier eslint biome"

func findShims(subject *checks.Subject, trace *script.Trace, report checks.Report) {
	if subject.Facts.OS != facts.Windows || !trace.Command.Exec || trace.Command.Hook == nil || len(trace.Calls) == 0 {
		return
	}
	call := trace.Calls[0]
	shim := isBatchFile(call.Tool.Path) || call.Tool.Path == "" && listed(call.Name, cmdShims)
	if shim || listed(call.Program.Ext(), ".cmd .bat .sh .py .js .mjs .cjs .ts .ps1") && !strings.Contains(call.Program.Text, " ") {
		report(callFault(trace, call, call.Name, "On Windows "+call.Name+" is not an executable and no shell is there to start it"))
	}
}
