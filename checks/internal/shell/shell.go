// Package shell holds the checks for command lines and shell scripts that work on one system and silently fail on
// another.
package shell

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/harness"
	"hsync/checks/internal/common"
	"hsync/checks/internal/repair"
	"hsync/checks/script"
	"hsync/checks/script/code"
	"hsync/internal/lists"
	"hsync/internal/textual"
)

// All lists the checks.
var All = append(checks.AlsoInDocuments(
	shellBashism, shellNewBash, shellCRLF, shellFirstLine, shellNotExecutable, shellSyntax, shellFlag, pathBackslash,
	pathForeignHome, programOtherSystem, programPythonName, pathOtherSystem, shellWindowsSyntax, shellEatsPowerShell,
	shellSlashSwitch, shellPastedPath, shellExpandsEarly,
), twinExitCode, gitBashMissing, gitBashOverride, gitBashWSL, pathUnquoted, programMissing, programNeedsShell, pathRelative,
	twinMissing, twinPolicy,
)

// eachCommand is common.EachTrace, with the file that starts the command among the related paths of every finding.
func eachCommand(judge common.TraceCheck) common.Run {
	return common.EachTrace(func(subject *checks.Subject, trace *script.Trace, report checks.Report) {
		judge(subject, trace, func(finding checks.Finding) {
			finding.Related = append(slices.Clip(finding.Related), trace.Command.Location.Path)
			finding.Related = slices.DeleteFunc(finding.Related, func(p harness.Path) bool { return p.Root == "" })
			if finding.At.Path == trace.Command.Location.Path {
				finding.Component = trace.Command.Owner
			}
			report(finding)
		})
	})
}

// gathered is eachCommand for a cause that many commands share. Findings that the group function gives the same name
// become the worst of them, with the places and edits of all. An empty name leaves a finding on its own.
func gathered(judge common.TraceCheck, group func(checks.Finding) string) common.Run {
	return func(subject *checks.Subject, report checks.Report) {
		groups := map[string]checks.Finding{}
		eachCommand(judge)(subject, func(finding checks.Finding) {
			name := group(finding)
			if name == "" {
				report(finding)
				return
			}
			if kept, ok := groups[name]; ok {
				finding = joinFindings(kept, finding)
			}
			groups[name] = finding
		})
		for _, name := range slices.Sorted(maps.Keys(groups)) {
			report(groups[name])
		}
	}
}

func joinFindings(kept, other checks.Finding) checks.Finding {
	fails, failed := other.Status != checks.Warn, kept.Status != checks.Warn
	// The path is part of a finding's id, which must not depend on the order of hooks: sync does not keep that.
	graver := cmp.Or(cmp.Compare(other.Severity.Rank(), kept.Severity.Rank()), cmp.Compare(kept.At.Path.Name, other.At.Path.Name)) > 0
	if fails && !failed || fails == failed && graver {
		kept, other = other, kept
	}
	kept.Related = slices.Concat(kept.Related, []harness.Path{other.At.Path}, other.Related)
	kept.Edits = repair.Join(kept.Edits, other.Edits)
	slices.SortFunc(kept.Edits, func(a, b checks.Edit) int { return a.Start - b.Start })
	return kept
}

// habit groups the warnings of one file that have no key of their own.
func habit(finding checks.Finding) string {
	if finding.Key != "" {
		return ""
	}
	return string(finding.At.Path.Root) + finding.At.Path.Name
}

func inShell(site script.Site) bool { return site.Script.Language == code.Shell }

func isShebang(call *script.Call) bool {
	return call.Node == nil && call.Site.Script.Start == script.Direct && call.Site.Start == 0 && strings.Contains(call.Site.Text(), "#!")
}

// scriptRunBy is the script that a call runs, or nil.
func scriptRunBy(trace *script.Trace, call *script.Call) *script.Script {
	if isShebang(call) {
		return call.Site.Script
	}
	return lists.Find(trace.Scripts, func(s *script.Script) bool { return s.Caller != nil && s.Caller.Site == call.Site })
}

// enforces reports whether the command is a guard that is seen to block something, or whose script cannot be read.
func enforces(trace *script.Trace) bool {
	return trace.Guards() && (trace.CanBlock || slices.ContainsFunc(trace.Scripts, func(s *script.Script) bool {
		return s.SyntaxError != nil || s.Unfollowed() != ""
	}))
}

// lostScript is common.LostHook for a script that does not start. A hook that never blocks protects nothing.
func lostScript(trace *script.Trace, s *script.Script) (checks.Severity, string) {
	switch {
	case trace.Command.FailureBlocks():
		return checks.Critical, "the hook fails, and onFailure blocks everything that it matches"
	case enforces(trace) && refusesBefore(trace, s):
		return checks.Critical, "that part of the guard does not run"
	case enforces(trace):
		return checks.Critical, "the guard allows everything"
	case s != nil && s.Dispatcher() != nil:
		return checks.High, "that script does not run"
	case trace.Command.Hook != nil:
		return checks.High, "the hook does not run"
	case trace.Command.Way == harness.Suggested:
		return checks.High, "the script does not run"
	}
	return checks.High, trace.Command.Owner.Ref() + " does not run"
}

var denies = textual.Lazy(`permissionDecision\W{1,12}(?:deny|ask)\b|\bdecision\W{1,12}block\b`)

// refusesBefore reports whether a guard comes to a refusal of its own before it starts a script.
func refusesBefore(trace *script.Trace, s *script.Script) bool {
	if s == nil {
		return false
	}
	earlier := trace.Calls[:max(slices.Index(trace.Calls, s.Caller), 0)]
	return slices.ContainsFunc(earlier, func(call *script.Call) bool {
		return exitsTwo(call) && !inLauncher(call) || !call.Captured && strings.Contains(call.Site.Text(), "ecision") && denies().MatchString(call.Site.Text())
	})
}

// stoppedShell is the cost of a shell that gives up with status 2.
func stoppedShell(trace *script.Trace) (checks.Severity, string) {
	if trace.Guards() {
		return checks.Critical, "the shell exits 2 and the guard blocks every call that it matches"
	}
	return checks.High, "the shell stops there with status 2"
}

// callFault is the finding for a call that fails. Its message lacks only the cause, which goes in front.
func callFault(trace *script.Trace, call *script.Call, key, cause string) checks.Finding {
	finding := checks.Finding{At: call.Site.Location(), Key: key, Severity: checks.High}
	loss := "that step fails"
	switch s := scriptRunBy(trace, call); {
	case s != nil && s.IsFile():
		finding.Related = []harness.Path{s.File.Path}
		finding.Severity, loss = lostScript(trace, s)
	case enforces(trace) && call.Fatal:
		finding.Severity, loss = checks.Critical, "set -e ends the guard before it can block"
	case call.Fatal:
		loss = "set -e ends the script there"
	case call.Site.Script.Start != script.CommandLine && !call.Decides && !call.Captured:
		finding.Severity = checks.Medium
	}
	if call.Tolerated && !call.Background {
		finding.Status, loss = checks.Warn, loss+" and the failure is passed over"
	}
	finding.Message = cause + ", so " + loss + "."
	return finding
}

// keyIn tells apart the command lines that share a settings file.
func keyIn(trace *script.Trace, s *script.Script, key string) string {
	if !s.IsFile() && s.Dispatcher() == nil {
		return trace.Command.Owner.Ref() + " " + key
	}
	return key
}

// alternatives lists the calls on the other side of each || that a call stands in.
func alternatives(call *script.Call) []*script.Call {
	var others []*script.Call
	for either := call.Either; either != nil; either = either.Outer {
		if slices.Contains(either.First, call) {
			others = append(others, either.Second...)
		} else {
			others = append(others, either.First...)
		}
	}
	return others
}

// isHandled reports whether the script tests the call's failure or passes over it on purpose.
func isHandled(call *script.Call) bool {
	return call.Tolerated && (!call.Background || call.Either != nil && slices.Contains(call.Either.First, call))
}

// isWrittenIn reports whether a value was written in the call itself, rather than handed to it.
func isWrittenIn(v script.Value, call *script.Call) bool {
	return call.Node != nil && v.Site.Script == call.Site.Script && v.Site.Start >= call.Site.Start && v.Site.End <= call.Site.End
}
