package shell

import (
	"fmt"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/client"
	"hsync/checks/facts"
	"hsync/checks/harness"
	"hsync/checks/internal/common"
	"hsync/checks/script"
	"hsync/checks/script/code"
)

var twinMissing = &checks.Check{
	ID: "twin.missing", Severity: checks.High, PerSystem: true,
	Title: "Hook has no PowerShell twin",
	Cause: "On Windows a dispatcher sends the hook to a .ps1 file that does not exist. PowerShell then exits with a code " +
		"other than 2, or the dispatcher skips it, and the client carries on without a word.",
	Hint: "Write the twin, or have the dispatcher fall back to the shell script, which Git Bash can run.",
	Run:  common.OnWindows(findMissingTwins),
}

func findMissingTwins(subject *checks.Subject, trace *script.Trace, report checks.Report) {
	missing := func(twin harness.Path, from script.Site) {
		related := script.Counterparts(subject.Harness, twin)
		if from := from.Location().Path; !slices.Contains(related, from) {
			related = append(related, from)
		}
		severity, loss := common.LostHook(trace)
		if original, _ := subject.Harness.ReadFile(related[0]); script.OnlyInforms(string(original)) { // One that cannot be read may be a guard.
			severity, loss = checks.High, "the hook does not run"
		}
		report(checks.Finding{
			At: harness.Location{Path: twin}, Related: related, Component: trace.Command.Owner, Severity: severity,
			Message:  fmt.Sprintf("%s does not exist, so on Windows %s.", subject.Harness.Show(twin), loss),
			Evidence: subject.Harness.Line(from.Location()),
			Edits:    fallBack(subject, trace, twin, from),
		})
	}
	for _, s := range trace.Scripts {
		if s.Twin && s.File.Presence == harness.Missing && !s.File.Misspelt && !trace.Replaced(s) {
			missing(s.File.Path, s.From)
		}
	}
	for _, use := range trace.Uses {
		skipped := use.Access == script.Test && use.File.Name.Ext() == ".ps1" && use.File.Presence == harness.Missing &&
			!use.File.Misspelt && !trace.RunsAfter(use)
		if skipped && leavesOut(trace, script.Counterparts(subject.Harness, use.File.Path)) {
			missing(use.File.Path, use.Site)
		}
	}
}

// leavesOut reports whether there are scripts that other systems run, and this trace runs none of them.
func leavesOut(trace *script.Trace, others []harness.Path) bool {
	return len(others) > 0 && !slices.ContainsFunc(trace.Scripts, func(s *script.Script) bool { return slices.Contains(others, s.File.Path) })
}

var twinPolicy = &checks.Check{
	ID: "twin.execution-policy", Severity: checks.High, PerSystem: true,
	Title: "PowerShell refuses to load the script",
	Cause: "Windows PowerShell ships with the Restricted execution policy on client editions, under which it loads no " +
		"script file. The client passes -ExecutionPolicy Bypass only to the PowerShell that it starts itself.",
	Hint: "Add -ExecutionPolicy Bypass before -File.",
	Run:  common.OnWindows(common.EachScript(findRefusedScripts)),
}

func findRefusedScripts(subject *checks.Subject, trace *script.Trace, s *script.Script, report checks.Report) {
	call := s.Caller
	if !s.IsFile() || s.Interpreter != "powershell" || s.File.Presence == harness.Missing || call == nil || call.PowerShell == nil {
		return
	}
	policy := policyOf(subject, call)
	unsigned := !strings.Contains(s.Source, "# SIG # Begin signature block")
	if !strings.EqualFold(policy, "Restricted") && (!strings.EqualFold(policy, "AllSigned") || !unsigned) {
		return
	}
	severity, loss := common.LostHook(trace)
	finding := checks.Finding{
		At: call.Site.Location(), Key: call.Site.Text(), Severity: severity,
		Message: fmt.Sprintf("Under the %s execution policy PowerShell loads no such script, so %s.", policy, loss),
	}
	if s.File.Path.Root != "" {
		finding.Related = []harness.Path{s.File.Path}
	}
	finding.Edits = bypassPolicy(subject, trace, call)
	report(finding)
}

// policyOf is the execution policy in force for a call, or empty when it is one that hsync cannot tell.
func policyOf(subject *checks.Subject, call *script.Call) string {
	launch := call.PowerShell
	if launch.Script.Start == script.Inline && strings.Contains(strings.ToLower(launch.Script.Source), "set-executionpolicy") {
		return ""
	}
	if launch.Policy != "" {
		return launch.Policy
	}
	if policy, ok := call.Env("PSExecutionPolicyPreference"); ok {
		return policy.Text
	}
	for s := call.Site.Script; s != nil; s = s.From.Script {
		if s.Language == code.PowerShell {
			return "" // a PowerShell hands its own policy down
		}
	}
	if slices.ContainsFunc(launch.Script.Options, func(v script.Value) bool { return !v.Known() }) {
		return ""
	}
	return subject.Facts.PowerShell.Policy
}

var twinExitCode = &checks.Check{
	ID: "twin.exit-code", Severity: checks.High, PerSystem: true,
	Title: "PowerShell launcher loses exit 2",
	Cause: "Only exit 2 blocks. Under -Command, PowerShell 5.1 and 7 report any failure of a script as 1, and a script " +
		"that calls another does not take over its exit code. Appending exit $LASTEXITCODE helps only when the calling " +
		"shell leaves the $ alone, and even then a missing or broken script reads as success. -File keeps the code.",
	Hint: "Start the script with -File.",
	Run:  common.EachTrace(common.EachScript(findLostExits)),
}

func findLostExits(subject *checks.Subject, trace *script.Trace, s *script.Script, report checks.Report) {
	hook := trace.Command.Hook
	if hook == nil || hook.Async || !s.ExitsTwo {
		return
	}
	// Each script on the way up has to pass the code on.
	for child := s; child.From.Script != nil; child = child.From.Script {
		finding, lost := lostBetween(subject, trace, child)
		if !lost {
			continue
		}
		if finding.Severity == "" && trace.Guards() {
			finding.Severity = checks.Critical
		} else if event := subject.Harness.Schema.Event(hook.Event); finding.Severity == "" && (event == nil || !event.Blocks) {
			finding.Severity = checks.Medium
		}
		if s.IsFile() {
			finding.Related = []harness.Path{s.File.Path}
		}
		report(finding)
		break
	}
}

// lostBetween says how an exit 2 of the script fails to become the exit of the one that started it.
func lostBetween(subject *checks.Subject, trace *script.Trace, child *script.Script) (checks.Finding, bool) {
	parent := child.From.Script
	finding := checks.Finding{At: child.From.Location(), Key: child.From.Text()}
	if parent.Language != code.PowerShell {
		call := child.Caller
		dropped := call != nil && call.PowerShell != nil && call.Node != nil && !call.Decides && !call.Captured && trace.Guards() && !blocksItself(trace)
		finding.Message = "The launcher ends with a status of its own, so the script's exit 2 blocks nothing."
		finding.Hint = "Start PowerShell with exec, or end the launcher with its status."
		return finding, dropped && call.Tool.State != facts.Absent
	}
	launcher := parent.Caller
	if launcher != nil && (launcher.Tool.State == facts.Absent || launcher.Tolerated && blocksItself(trace)) || parent.ExitsTwo {
		return finding, false
	}
	forwards, oneBlocks := forwardsExit(parent), trace.Command.Hook.FailureBlocks
	switch parent.Start {
	case script.CommandLine:
		finding.Message = "This client runs the hook with -Command, which turns the script's exit 2 into 1, so nothing is blocked."
		finding.Hint = "Update Claude Code, or end the command with ; exit $LASTEXITCODE."
		return finding, !forwards && !oneBlocks && !subject.Harness.Schema.Does(client.PowerShellKeepsExit2)
	case script.Inline:
		becomesOne := !forwards && !strings.Contains(launcher.Site.Text(), "LASTEXITCODE")
		return commandLoss(subject, trace, launcher, forwards), !becomesOne || !oneBlocks
	}
	finding.Message = "The script that calls it ends with a status of its own, so its exit 2 blocks nothing."
	finding.Hint = "Follow the call with exit $LASTEXITCODE."
	return finding, !forwards && child.Start != script.Sourced
}

func commandLoss(subject *checks.Subject, trace *script.Trace, call *script.Call, forwards bool) checks.Finding {
	finding := checks.Finding{At: call.Site.Location(), Key: call.Site.Text(), Edits: toFileForm(subject, trace, call)}
	switch {
	case forwards:
		finding.Severity, finding.Status = checks.Low, checks.Warn
		finding.Message = "Exit 2 gets through, but under -Command a missing or broken script would read as success."
	case strings.Contains(call.Site.Text(), "LASTEXITCODE"):
		finding.Message = "The calling shell expands $LASTEXITCODE to nothing, so the script's exit 2 arrives as 0 and nothing is blocked."
	default:
		finding.Message = "Run as a command, PowerShell turns the script's exit 2 into 1, so nothing is blocked."
	}
	return finding
}

// blocksItself reports whether a launcher has an exit 2 of its own, with which it may well translate the script's.
func blocksItself(trace *script.Trace) bool {
	return slices.ContainsFunc(trace.Scripts, func(s *script.Script) bool {
		return s.ExitsTwo && s.Language == code.Shell && s.File.Path.Base() != launcherName
	})
}

// forwardsExit reports whether PowerShell code reads the last exit code and exits with something that it computed.
func forwardsExit(s *script.Script) bool {
	tokens := s.Code.Tokens
	reads := len(tokens.Find("$lastexitcode"))+len(tokens.Find("$global:lastexitcode")) > 0
	return reads && (len(tokens.Find("setshouldexit")) > 0 || slices.ContainsFunc(s.CodeCalls, func(c *script.CodeCall) bool {
		return c.Method() == "exit" && len(c.Values) > 0 && !c.Values[0].Known()
	}))
}
