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
	"hsync/checks/script/code"
	"hsync/internal/lists"
	"hsync/internal/textual"
)

// reportNeeds judges a guard on a real host, where a missing program is a fact, for the calls that belong to one check.
// A guard gets no credit for passing over the failure: that is how it comes to allow everything in silence.
func reportNeeds(subject *checks.Subject, trace *script.Trace, report checks.Report, belongs func(*script.Call) bool) {
	if hook := trace.Command.Hook; subject.Facts.Stock || hook == nil || !hook.CanRefuse() {
		return
	}
	var missing []*script.Call
	for _, call := range trace.Calls {
		if !call.MayRun() && call.Name != "" && !isOwnCommand(trace, call) && !isBehindMissingProgram(trace, call) && !isPassedOver(trace, call) {
			missing = append(missing, call)
		}
	}
	if !slices.ContainsFunc(missing, belongs) {
		return
	}
	whole := traceWithAll(subject, trace, missing)
	if waysToRefuse(whole) == 0 && waysToRefuse(trace) == 0 && (!trace.Guards() || !slices.ContainsFunc(missing, isDecider)) {
		return // It only watches.
	}
	for _, call := range missing {
		if severity, status, loss := lossWithout(call, trace, whole); loss != "" && belongs(call) {
			report(checks.Finding{
				At: call.Site.Location(), Key: call.Name, Severity: severity, Status: status, Message: lackOf(call) + ", so " + loss + ".",
			})
		}
	}
}

// reportForeignDeciders is reportNeeds for a stock profile, which is sure only that it lacks the programs of other
// systems. It reports those without which a guard comes to fewer refusals.
func reportForeignDeciders(subject *checks.Subject, trace *script.Trace, report checks.Report) {
	if !subject.Facts.Stock || !trace.Guards() {
		return
	}
	for _, call := range trace.Calls {
		isForeign := isOtherSystems(subject.Facts, call) && !call.MayRun() && !isNameTrap(call) && !mayBeForAnotherSystem(call)
		if !isForeign || call.Probe || call.Checked || !isOptional(trace, call) || isNotifier(trace, call) || hasStandIn(trace, call) || hasWorkingFallback(call) {
			continue
		}
		if ownRefusals(trace) < ownRefusals(traceWith(subject, trace, facts.Works, call.Program.Text)) {
			report(checks.Finding{
				At: call.Site.Location(), Key: call.Name, Severity: checks.Critical,
				Message: "This system has no " + call.Name + ", so the guard lets through what it would stop.",
			})
		}
	}
}

// lossWithout compares a guard with what it would be on a host that had its programs. The loss is empty for a program
// that it does well without.
func lossWithout(call *script.Call, trace, whole *script.Trace) (checks.Severity, checks.Status, string) {
	status := checks.WarnIf(mayComeFromUnreadCode(trace, call))
	switch left := waysToRefuse(trace); {
	case isNotifier(trace, call), isSparePython(trace, call), call.Probe && !isCalledIn(whole, call), hasStandIn(trace, call) && left >= waysToRefuse(whole):
	case alwaysRefuses(trace) && !alwaysRefuses(whole), call.Decides && trace.Command.FailureBlocks():
		return checks.High, status, "the guard blocks every call that it matches"
	case left == 0:
		return checks.Critical, status, "the guard allows everything"
	case call.Probe && left < waysToRefuse(whole):
		return checks.High, checks.Warn, "the guard leaves out the part that needs it"
	case left < waysToRefuse(whole):
		return checks.Critical, status, "the guard lets through what it would stop"
	case !call.Probe && !doesWithout(trace, call):
		return checks.High, status, "that step of the guard fails"
	}
	return "", "", ""
}

func lackOf(call *script.Call) string {
	switch {
	case call.Tool.State == facts.Broken:
		return call.Name + " does not work on this host (" + call.Tool.Fault + ")"
	case call.Name != call.Program.Text:
		return "This host has no " + call.Name + " at that path"
	}
	return "This host has no " + call.Name + " on its PATH"
}

// traceWithAll follows the command as if the host had the programs, and any others that it then comes to.
func traceWithAll(subject *checks.Subject, trace *script.Trace, missing []*script.Call) *script.Trace {
	programs := lists.Map(missing, func(call *script.Call) string { return call.Program.Text })
	for name, tool := range subject.Facts.Tools {
		// A program of another system stays away, or the trace would take that system's branch.
		if tool.State != facts.Works && !slices.Contains(facts.LackedBy(name), subject.Facts.OS) {
			programs = append(programs, name)
		}
	}
	// Each further name for Python would only repeat the script's refusals.
	if findsPython(trace) {
		programs = slices.DeleteFunc(programs, pythonProgram().MatchString)
	}
	return traceWith(subject, trace, facts.Works, programs...)
}

// waysToRefuse counts the refusals that a trace reaches, and the code that it cannot see into.
func waysToRefuse(trace *script.Trace) int { return ownRefusals(trace) + len(trace.Gaps()) }

func alwaysRefuses(trace *script.Trace) bool {
	return slices.ContainsFunc(trace.Calls, func(c *script.Call) bool { return c.Certain && exitsTwo(c) })
}

// isDecider reports whether the hook's own line starts the program, which answers the client by its status or output.
func isDecider(call *script.Call) bool {
	return !call.Probe && !call.Background && !call.Captured && call.Site.Script.Start == script.CommandLine && len(facts.LackedBy(call.Name)) == 0
}

// isCalledIn tells a program that a script looks for in order to use it from one that only shows which system this is.
func isCalledIn(whole *script.Trace, probe *script.Call) bool {
	return slices.ContainsFunc(whole.Calls, func(c *script.Call) bool { return c.Name == probe.Name && !c.Probe })
}

// isSparePython reports whether a launcher only tries this name for Python, and starts its script under another.
func isSparePython(trace *script.Trace, call *script.Call) bool {
	tried := scriptRunBy(trace, call)
	if tried == nil || tried.IsFile() || tried.Language != code.Python || !call.Tolerated || tried.Says("stdin") {
		return false
	}
	return slices.ContainsFunc(trace.Scripts, func(s *script.Script) bool {
		return s.Language == code.Python && s.Start == script.Interpreted && s.From.Script == call.Site.Script && s.Caller.MayRun()
	})
}

// isNotifier reports whether the call only tells the owner something, and the guard goes on without it.
func isNotifier(trace *script.Trace, call *script.Call) bool {
	runsScript := textual.Among(common.BareName(call), "powershell pwsh") && (call.Probe || scriptRunBy(trace, call) != nil && scriptRunBy(trace, call).IsFile())
	return textual.Among(common.BareName(call), notifiers+" logger") && !runsScript && !call.Fatal
}

// doesWithout reports whether the script has another way to do the call's job.
func doesWithout(trace *script.Trace, call *script.Call) bool {
	isReader := textual.Among(call.Name, payloadReaders) || isPython(call)
	others := alternatives(call)
	leaves := slices.ContainsFunc(others, func(other *script.Call) bool { return other.Name == "exit" || other.Name == "return" })
	switch {
	case call.Site.Script.Code != nil:
		return len(facts.LackedBy(call.Name)) > 0 && mayBeForAnotherSystem(call)
	case isShebang(call) || call.Fatal:
		return false
	case isReader && (call.Captured || call.Tolerated) && (scriptRunBy(trace, call) == nil || isTrial(call)):
		// The trace has followed its empty output, and lost no refusal on the way.
		return true
	}
	return hasWorkingFallback(call) && !leaves || mayBeForAnotherSystem(call) || isTrial(call) && len(call.Args) == 1 && strings.HasPrefix(call.Args[0].Text, "-")
}

const zshBuiltins = "setopt unsetopt autoload emulate print zmodload zparseopts whence functions integer float noglob rehash"

// isOwnCommand reports whether a name is no program after all: the shell's own, or a function that a script defines.
func isOwnCommand(trace *script.Trace, call *script.Call) bool {
	if textual.Among(call.Site.Script.Interpreter, "zsh ksh") && textual.Among(call.Name, zshBuiltins) || call.Program.Eaten ||
		strings.ContainsAny(call.Name, "%:") || inShell(call.Site) && cmdlet().MatchString(call.Name) {
		return true
	}
	name := regexp.QuoteMeta(call.Name)
	defines, err := regexp.Compile(`(?im)\b(?:function|filter)\s+(?:\w+:)?` + name + `[\s({]|^\s*` + name + `\s*\(\)\s*[{(]|-Alias\s+(?:-Name\s+)?` + name + `\s`)
	return err == nil && slices.ContainsFunc(trace.Scripts, func(s *script.Script) bool {
		return s.Language == call.Site.Script.Language && s.Language != code.Python && s.Language != code.JavaScript && defines.MatchString(s.Source)
	})
}

// isBehindMissingProgram reports whether the call has another fault in front of it, which its own finding names.
func isBehindMissingProgram(trace *script.Trace, call *script.Call) bool {
	if call.Name != call.Program.Text && (scriptRunBy(trace, call) != nil && !isShebang(call) || isSystemPath(call.Program) && !isOptional(trace, call)) {
		return true
	}
	for s := call.Site.Script; s != nil && !isShebang(call); s = s.From.Script {
		if s.Caller != nil && !s.Caller.MayRun() {
			return true
		}
	}
	return false
}

// mayComeFromUnreadCode reports whether the shell has taken in code that could define the name or add to PATH.
func mayComeFromUnreadCode(trace *script.Trace, call *script.Call) bool {
	return inShell(call.Site) && slices.ContainsFunc(trace.Scripts, func(s *script.Script) bool {
		return s.Caller != nil && s.Caller.Builtin && s.Caller.Name != "trap" && (s.Shell == nil || !s.IsFile())
	})
}

var exitsWithTwo = textual.Lazy(`(?m)^[^#\n]*\bexit\W{1,2}2\b`)

// findSkippedPrograms reports a guard that never gets to a refusal, since it does without a program or a script that
// it names by path.
func findSkippedPrograms(subject *checks.Subject, trace *script.Trace, report checks.Report) {
	if subject.Facts.Stock || !trace.Guards() || waysToRefuse(trace) > 0 {
		return
	}
	runsNoFile := !slices.ContainsFunc(trace.Scripts, (*script.Script).IsFile)
	judge := func(site script.Site, file script.Target) {
		name := file.Path.Base()
		finding := checks.Finding{At: site.Location(), Key: name, Related: []harness.Path{file.Path}}
		switch {
		case file.Presence != harness.Missing:
		case exitsWithTwo().MatchString(site.Script.Source):
			finding.Severity, finding.Message = checks.Critical, "This host has no "+name+" at that path, so the guard allows everything."
			report(finding)
		case runsNoFile && trace.Command.Owner.Scope == harness.Scope(file.Path.Root):
			// Nothing says whether the script would ever refuse.
			finding.Status, finding.Message = checks.Warn, "The harness has no "+name+", so the hook does nothing and every call goes through."
			finding.Hint = "Restore the script, or remove the hook."
			report(finding)
		}
	}
	for _, use := range trace.Uses {
		if use.Access == script.Test && use.Decided {
			judge(use.Site, use.File)
		}
	}
	for _, s := range trace.Scripts {
		if s.Start == script.Sourced && s.Tolerated {
			judge(s.From, s.File)
		}
	}
}
