package shell

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/facts"
	"hsync/checks/harness"
	"hsync/checks/internal/common"
	"hsync/checks/internal/packages"
	"hsync/checks/script"
	"hsync/checks/script/code"
	"hsync/internal/textual"
)

var programMissing = &checks.Check{
	ID: "program.missing", Severity: checks.High, PerSystem: true, Measured: true,
	Title: "Program is not installed",
	Cause: "A hook, status line or MCP server names a program that this host lacks or cannot run. A guard fails " +
		"wherever the call stands, unless it has a fallback or the program only notifies. A stock profile cannot " +
		"know what was installed, so there it is a note, unless a guard would allow everything without the program.",
	Hint: "Install the program on this host, or give the script another way to do that step.",
	Run: func(subject *checks.Subject, report checks.Report) {
		noteInstalledPrograms(subject, report)
		gathered(findMissingPrograms, byProgram)(subject, func(finding checks.Finding) {
			finding.Cause.Program = byProgram(finding)
			if command := subject.Facts.OS.InstallCommand(finding.Cause.Program); command != "" && finding.Hint == "" && !subject.Facts.Stock {
				finding.Hint = "Install it on that host with `" + command + "`, or give the script another way to do that step."
			}
			report(finding)
		})
	},
}

func byProgram(finding checks.Finding) string { return finding.Key }

// payloadReaders are what guards read their input with, and a plain system may lack.
const payloadReaders = "jq gojq jaq yq node bun rg"

func findMissingPrograms(subject *checks.Subject, trace *script.Trace, report checks.Report) {
	host := subject.Facts
	report = packages.Excusing(subject, trace, report)
	reportNeeds(subject, trace, report, func(call *script.Call) bool { return !isNameTrap(call) && !isOtherSystems(host, call) })
	findSkippedPrograms(subject, trace, report)
	for _, call := range blindingPrograms(subject, trace) {
		finding := checks.Finding{
			At: call.Site.Location(), Key: call.Name, Severity: checks.Critical,
			Message: fmt.Sprintf("This host cannot run %s, and without it the guard allows everything.", call.Name),
		}
		if call.Tool.State == facts.Unknown {
			finding.Status = checks.Warn
			finding.Message = fmt.Sprintf("A plain system may have no %s, and without it the guard allows everything.", call.Name)
		}
		report(finding)
	}
	findMissingInterpreters(host, trace, report)
	findMissingUnderHome(subject, trace, report)
	for _, call := range lacking(trace) {
		sideline := !call.Certain && (writtenIn(call).Code != nil && !isShebang(call) || strings.Contains(restOfLine(call.Site), "/dev/null"))
		if sideline || isNameTrap(call) || isOtherSystems(host, call) || mayBeFoundElsewhere(trace, call) {
			continue
		}
		finding := programFault(trace, call, lackOf(call))
		if !call.Certain {
			finding.Status = checks.Warn
		}
		report(finding)
	}
}

// findMissingInterpreters looks at those that are not found on PATH: the client's PowerShell, and one in the harness.
func findMissingInterpreters(host *facts.Facts, trace *script.Trace, report checks.Report) {
	command := trace.Command
	if !command.Exec && (command.PowerShell || host.ShellIsPowerShell()) && host.PowerShell.Broken != "" {
		severity, loss := lostScript(trace, nil)
		report(checks.Finding{At: command.Location, Key: "pwsh", Severity: severity, Evidence: host.PowerShell.Broken,
			Message: fmt.Sprintf("This host's PowerShell does not work (%s), so %s.", host.PowerShell.Fault, loss),
			Hint:    "Repair that PowerShell, or put one that works before it on PATH."})
	} else if command.PowerShell && host.OS != facts.Windows && host.PowerShell.Edition == "" {
		severity, loss := lostScript(trace, nil)
		finding := checks.Finding{At: command.Location, Key: "pwsh", Severity: severity, Message: "Without PowerShell, which this system lacks, " + loss + "."}
		if host.Stock {
			finding.Status = checks.Warn
			if severity != checks.Critical {
				finding.Severity = checks.Info
			}
		}
		report(finding)
	}
	for _, call := range trace.Calls {
		if call.Tool.State != facts.Absent || call.Program.Origin == script.Written || call.Program.Site.Script == nil {
			continue
		}
		if s := scriptRunBy(trace, call); s != nil && s.Start != script.Direct && !isOptional(trace, call) && !isTestedByName(trace, call.Program.Text) {
			report(callFault(trace, call, call.Name, call.Program.Site.Text()+" does not exist"))
		}
	}
}

// findMissingUnderHome looks at programs such as ~/.local/bin/tool, which each host installs for itself.
func findMissingUnderHome(subject *checks.Subject, trace *script.Trace, report checks.Report) {
	endings := []string{""}
	if subject.Facts.OS == facts.Windows {
		endings = append(endings, ".exe", ".cmd", ".bat")
	}
	for _, call := range trace.Calls {
		name := call.Program.Text
		if call.Program.Origin != script.Home || !call.Program.Known() || call.Program.Splits || call.Program.Eaten || call.Probe || !call.Certain ||
			scriptRunBy(trace, call) != nil || isOptional(trace, call) || isTestedByName(trace, name) {
			continue
		}
		if slices.ContainsFunc(endings, func(ending string) bool {
			return subject.Harness.Stat(subject.Harness.Locate(name+ending)).Presence != harness.Missing
		}) {
			continue
		}
		cause := "This host has no " + call.Name + " at that path"
		finding := programFault(trace, call, cause)
		if call.Site.Script.Start == script.CommandLine && call.Decides {
			severity, loss := common.LostHook(trace)
			finding.Severity, finding.Message = severity, cause+", so "+loss+"."
		}
		report(finding)
	}
}

// blindingPrograms lists the calls of programs that a stock profile may lack, and with which alone a guard ever blocks.
func blindingPrograms(subject *checks.Subject, trace *script.Trace) []*script.Call {
	var found []*script.Call
	asked := map[string]bool{}
	for _, call := range trace.Calls {
		if !subject.Facts.Stock || !trace.Guards() || !textual.Among(call.Name, payloadReaders) || call.Tool.State == facts.Works || asked[call.Name] ||
			call.Name != call.Program.Text || !inShell(call.Site) {
			continue
		}
		asked[call.Name] = true
		if ownRefusals(traceWith(subject, trace, facts.Works, call.Name)) == 0 {
			continue
		}
		if without := traceWith(subject, trace, facts.Absent, call.Name); ownRefusals(without) == 0 && !without.Truncated && !complains(without) {
			found = append(found, call)
		}
	}
	return found
}

// traceWith follows the command again, as if these programs were in that state.
func traceWith(subject *checks.Subject, trace *script.Trace, state facts.ToolState, programs ...string) *script.Trace {
	host := *subject.Facts
	host.Tools = map[string]facts.Tool{}
	maps.Copy(host.Tools, subject.Facts.Tools)
	for _, program := range programs {
		host.Tools[program] = facts.Tool{State: state}
	}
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
	return addsFolders || cmdlet().MatchString(call.Name) || strings.ContainsAny(call.Name, "%:") || call.Program.Eaten ||
		call.Site.Script.Language == code.PowerShell || textual.Among(call.Site.Script.Interpreter, "zsh ksh") && !isShebang(call) ||
		slices.ContainsFunc(trace.Scripts, func(s *script.Script) bool {
			return s.Caller != nil && s.Caller.Builtin && s.Caller.Name != "trap" && (s.Shell == nil || !s.IsFile() || s.File.Path.Root == harness.MachineRoot)
		})
}

// noteInstalledPrograms names, once each, what a stock profile would have to install.
func noteInstalledPrograms(subject *checks.Subject, report checks.Report) {
	for _, trace := range subject.Traces {
		for _, call := range trace.Calls {
			if subject.Facts.Stock && call.Tool.State == facts.Unknown && call.Name == call.Program.Text && textual.Among(call.Name, oftenInstalled) &&
				!call.Probe && !call.Checked && !isHandled(call) {
				report(checks.Finding{
					Key: call.Name, Related: []harness.Path{call.Site.Location().Path}, Severity: checks.Info, Status: checks.Warn,
					Message: "The harness needs " + call.Name + ", which a plain system may not have.",
				})
			}
		}
	}
}

const oftenInstalled = "node npx npm bun bunx deno uv uvx python3 pwsh jq yq rg gh docker ruby bc"
