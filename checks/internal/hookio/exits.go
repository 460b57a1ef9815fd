package hookio

import (
	"fmt"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/harness"
	"hsync/checks/internal/repair"
	"hsync/checks/script"
	"hsync/checks/script/code"
	"hsync/internal/textual"
)

var (
	exitsTwo = textual.Lazy(`exit\W{1,2}2\b`)
	refusal  = textual.Lazy(`(?i)\b(block(ed|ing)?\b|den(ied|y)|refus|reject|forbid|prohibit|disallow|prevent|protected|dangerous|` +
		`not (allowed|permitted)|(do not|don't|never|cannot|can't|must not) (edit|write|modify|commit|push|delete|run|use|touch))`)
	notRefusal = textual.Lazy(`(?i)non-?blocking|not block|warning|permission denied|usage:|not (found|installed)|` +
		`(continuing|proceeding|allowing( it)?) anyway|(?m:[,;.—–-] +(skipping|continuing|proceeding|allowing)( \w+)?\W*$)`)
	verdict    = textual.Lazy(`(?im)^\W*(blocked|denied|refus(ed|ing))\b`)
	feedback   = textual.Lazy(`(?i)lint|test|type|error|fix|format|compil|valid|check`)
	jsonDenial = textual.Lazy(`permissionDecision|\bdecision\W{1,12}block|\bcontinue\W{1,6}(?i:false)|\bbehavior\W{1,12}deny`)
)

func refuses(text string) bool { return refusal().MatchString(text) && !notRefusal().MatchString(text) }

// repliesWithDenial reports whether the hook may block by its reply, whatever its exit code.
func (h hook) repliesWithDenial() bool {
	return h.says("ecision", "continue", "behavior") && h.matches(jsonDenial())
}

var wrongExit = hookCheck(checks.Check{
	ID: "protocol.wrong-exit", Severity: checks.High,
	Title: "Hook says it blocks, but does not exit 2",
	Cause: "Only exit 2 blocks. Any other failure lets the call go ahead, and that includes sys.exit with a message, " +
		`an uncaught error and Write-Error, unless the hook has "onFailure": "block".`,
	Hint: "Print the reason on stderr and exit 2.",
}, findWrongExits)

func findWrongExits(h hook) {
	if !h.event.Blocks || h.config.Async || h.event.Name == "WorktreeCreate" {
		return
	}
	for _, s := range h.Scripts {
		// A launcher with an exit 2 of its own may well turn any failure into one.
		if slices.ContainsFunc(h.Scripts, func(o *script.Script) bool { return o != s && o.ExitsTwo }) {
			continue
		}
		acts := h.acts(s)
		h.reportCaughtExits(s, acts)
		var wrong []act
		for _, a := range acts {
			if status := failsWith(s, a); status == "" || status != "0" && h.config.FailureBlocks {
				continue
			}
			if said := words(acts, a); !s.ExitsTwo && refuses(said) || verdict().MatchString(said) {
				wrong = append(wrong, a)
			}
		}
		if len(wrong) == 0 || h.repliesWithDenial() {
			continue
		}
		finding := checks.Finding{
			Severity: checks.Critical.If(h.Guards()),
			Message:  fmt.Sprintf("The hook says that it refuses but ends with status %s, which blocks nothing.", failsWith(s, wrong[0])),
		}
		switch {
		case s.Language == code.PowerShell:
			finding.Hint = "Print the reason with [Console]::Error.WriteLine, and exit 2."
		case wrong[0].statusSite.Script == nil || wrong[0].statusSite.Text() != wrong[0].status:
			finding.Hint = "Print the reason on stderr and exit 2, in place of raising an error or exiting with a message."
		}
		// On another event exit 2 means something else, such as that the model must go on working.
		if !h.alsoServes(s, func(other *harness.Hook) bool { return other.Event != h.event.Name && !other.CanRefuse() }) && !h.matches(actsOnStatus()) {
			finding.Edits = h.patch(all(wrong, func(a act) []repair.Change { return exitTwo(acts, a) }))
		}
		h.report(wrong[0].site, finding)
	}
}

var stopsOnError = textual.Lazy(`(?im)^\s*\$ErrorActionPreference\s*=\s*.Stop`)

// failsWith is the status other than 0 and 2 with which an act ends the script, if it does.
func failsWith(s *script.Script, a act) string {
	if s.Code != nil && s.Code.Inside(s.Code.At(a.site.Start), code.Handler) {
		return ""
	}
	if s.Language == code.PowerShell && strings.HasPrefix(strings.ToLower(a.site.Text()), "write-error") {
		stops := stopsOnError().MatchString(s.Source) && !strings.Contains(strings.ToLower(a.site.Text()), "continue")
		switch {
		case stops && !s.Handles(s.Code.At(a.site.Start)):
			return "1"
		case !s.ExitsTwo && !strings.Contains(strings.ToLower(s.Source), "exit 1"):
			return "0"
		}
	}
	if a.status == "0" || a.status == "2" || strings.Trim(a.status, "0123456789") != "" {
		return ""
	}
	return a.status
}

var reasonOnStdout = hookCheck(checks.Check{
	ID: "protocol.reason-on-stdout", Severity: checks.Medium,
	Title: "Hook exits 2 with its reason on stdout",
	Cause: "On exit 2 the model is given stderr and never stdout, so it is stopped without learning why and tries again.",
	Hint:  "Print the reason on stderr.",
}, findLostReasons)

var toStderr = textual.Lazy(`>&2|stderr|console\.(error|warn)|(?i:write-error|::Error|WriteErrorLine)|logging|logger`)

func findLostReasons(h hook) {
	if !h.event.Blocks && !strings.HasPrefix(h.event.Name, "PostToolUse") || h.config.Async || toStderr().MatchString(h.Command.Text) && len(h.Scripts) > 1 {
		return
	}
	for _, s := range h.Scripts {
		acts := h.acts(s)
		for _, exit := range acts {
			if exit.status != "2" {
				continue
			}
			said := leadUp(acts, exit)
			if len(said) == 0 || jsonDenial().MatchString(words(acts, exit)) || slices.ContainsFunc(said, func(a act) bool { return !a.stdout }) ||
				toStderr().MatchString(s.Source[blockStart(exit.site):exit.site.Start]) || redirectsAll().MatchString(s.Source) ||
				s.Code != nil && h.repliesWithDenial() {
				continue
			}
			finding := checks.Finding{Message: "The reason goes to stdout, which the client drops on exit 2, so the model is not told why."}
			finding.Edits = h.patch(all(said, func(a act) []repair.Change { return onStderr(a, exit) }))
			h.report(said[0].site, finding)
		}
	}
}

var redirectsAll = textual.Lazy(`exec 1?>&2|sys\.stdout\s*=\s*sys\.stderr|redirect_stdout`)

var cannotBlock = hookCheck(checks.Check{
	ID: "protocol.cannot-block", Severity: checks.High,
	Title: "Hook tries to block an event that cannot be blocked",
	Cause: "Exit 2 stops only what has not yet happened. After PostToolUse the tool has run, and events such as " +
		"SessionStart, Notification and PermissionRequest go on whatever the exit code.",
	Hint: "Register the guard under PreToolUse or UserPromptSubmit.",
}, findLateBlocks)

func findLateBlocks(h hook) {
	if h.event.Blocks || h.event.Matcher == "" {
		return
	}
	blocks := func(other *harness.Hook) bool {
		event := h.subject.Harness.Schema.Event(other.Event)
		return event != nil && event.Blocks
	}
	for _, s := range h.Scripts {
		if !s.ExitsTwo || h.alsoServes(s, blocks) || h.repliesWithDenial() {
			continue
		}
		acts := h.acts(s)
		for _, exit := range acts {
			if exit.status != "2" {
				continue
			}
			finding := checks.Finding{Message: fmt.Sprintf("The hook says that it refuses, but exit 2 on %s stops nothing.", h.event.Name)}
			said := words(acts, exit)
			meant := refuses(said)
			// After a tool call, exit 2 is the proper way to tell the model what to mend.
			if strings.HasPrefix(h.event.Name, "PostToolUse") {
				meant, finding.Status = verdict().MatchString(said) && !feedback().MatchString(said), checks.Warn
			}
			if h.event.Name == "PermissionRequest" {
				finding.Hint = `Exit 0 with {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": {"behavior": "deny"}}}.`
			}
			if meant {
				h.report(exit.site, finding)
			}
		}
	}
}

var exitSwallowed = hookCheck(checks.Check{
	ID: "protocol.exit-swallowed", Severity: checks.Critical,
	Title: "Hook's command line hides the guard's exit 2",
	Cause: "The client sees the status of the whole command line. After || true, a pipe, & or another command, that is no " +
		"longer the guard's.",
	Hint: "Let the guard be the last thing that the command line runs.",
}, findSwallowedExits)

var alwaysSucceeds = textual.Lazy(`(\s+2>\s*/dev/null)?\s*(\|\||;)\s*(true|:|exit 0)\s*$`)

func findSwallowedExits(h hook) {
	line := h.Scripts[0]
	if !h.Guards() || line.ExitsTwo || strings.Contains(line.Source, "pipefail") {
		return
	}
	for _, s := range h.Scripts {
		if !s.ExitsTwo {
			continue
		}
		call := s.Caller
		for call != nil && call.Site.Script != line {
			call = call.Site.Script.Caller
		}
		// The loss of a PowerShell script's status has a check of its own.
		if call == nil || call.Node == nil || call.Decides || call.PowerShell != nil || h.repliesWithDenial() || endsItsShell(s, call) {
			continue
		}
		finding := checks.Finding{
			Related: []harness.Path{s.At.Path},
			Message: "The command line ends with a status of its own, so the guard's exit 2 blocks nothing.",
		}
		if tail := alwaysSucceeds().FindStringIndex(line.Source); tail != nil && tail[0] == call.Site.End && call.Site.Start == 0 {
			finding.Edits = h.setField("command", line.Source[:tail[0]])
		}
		h.report(call.Site, finding)
	}
}

// endsItsShell reports whether a script is sourced by the command line's own shell, which its exit then ends.
func endsItsShell(s *script.Script, call *script.Call) bool {
	rest := strings.ReplaceAll(call.Site.Script.Source[call.Site.End:], "||", "")
	return s.Start == script.Sourced && s.Caller == call && !call.Background && !call.Captured && !strings.ContainsAny(rest, "|)")
}
