package hookio

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"hsync/checks"
	"hsync/checks/harness"
	"hsync/checks/internal/prose"
	"hsync/checks/script"
	"hsync/checks/script/code"
	"hsync/internal/textual"
)

var lostOutput = hookCheck(checks.Check{
	ID: "protocol.lost-output", Severity: checks.Medium,
	Title: "Hook's message goes where the model never sees it",
	Cause: "Plain stdout reaches the model on a few events, such as SessionStart and UserPromptSubmit, and never from an async hook. " +
		"Around tool calls, subagents and Stop it is dropped. additionalContext arrives in all these cases.",
	Hint: "Put the text in hookSpecificOutput.additionalContext. If it is only a log, send it to stderr.",
}, findLostOutput)

func findLostOutput(h hook) {
	finding := checks.Finding{Status: checks.Warn}
	switch {
	case h.event.Stdout == "lost":
		finding.Message = fmt.Sprintf("The hook prints plain text, and on %s the model never sees plain stdout.", h.event.Name)
		finding.Hint = fmt.Sprintf(`Print {"hookSpecificOutput": {"hookEventName": %q, "additionalContext": "…"}}. If it is only a log, send it to stderr.`, h.event.Name)
	case h.event.Stdout == "shown" && h.config.Async:
		finding.Message = "The hook prints plain text, but it is async, and the model never sees plain stdout from the background."
		finding.Hint = `Remove "async" from the handler. If the text is only a log, send it to stderr.`
	default:
		return
	}
	// Context at a stop would send the model back to work.
	if textual.Among(h.event.Name, "Stop SubagentStop") {
		finding.Hint = `To show it to yourself, print {"systemMessage": "…"}. To send the model back, print it on stderr and exit 2 unless stop_hook_active is true.`
	}
	if h.says("hookSpecificOutput", "systemMessage") {
		return
	}
	if site, found := h.message(); found && !h.repliesWithDenial() {
		finding.Edits = h.patch(h.asContext(site.Script))
		h.report(site, finding)
	}
}

// message finds plain text on stdout that is meant to be read: advice, or whatever a hook prints that does nothing else.
func (h hook) message() (script.Site, bool) {
	idle := sync.OnceValue(func() bool { return h.onlyReads() && !h.writesFiles() })
	for _, s := range h.Scripts {
		if s.Start == script.Imported || !reachesClient(s) {
			continue
		}
		acts := h.acts(s)
		for _, a := range acts {
			if !a.stdout || printsJSON().MatchString(a.site.Text()) || strings.ContainsAny(a.text, "{}") {
				continue
			}
			text := strings.TrimSpace(strings.ReplaceAll(a.text, script.Hole, ""))
			meant := prose.Advises(text) || prose.States(text) && idle()
			// A script that also serves an event which shows its output may print for that one.
			if meant && !notForModel().MatchString(text) && !endsInFailure(acts, a) && !handlesError(a.site) && !h.alsoServes(s, h.showsOutput) {
				return a.site, true
			}
		}
	}
	for i, call := range h.Calls {
		shortened := i+1 < len(h.Calls) && shortensPipe(h.Calls[i+1])
		if !h.CanBlock && (!call.Captured || shortened) && printsFile(call) && idle() && reachesClient(call.Site.Script) && !h.alsoServes(call.Site.Script, h.showsOutput) {
			return call.Site, true
		}
	}
	return script.Site{}, false
}

var printsJSON = textual.Lazy(`^jq|JSON\.stringify|json\.dumps`)

var notForModel = textual.Lazy(`(?i)^usage\b|^todo:|\\(?:a|007|033\]|e\]|x1b\])|\x07`)

// printsFile holds for a call that puts a file or the state of the repository on stdout.
func printsFile(call *script.Call) bool {
	if call.Probe || call.Node == nil || call.Fed || !textual.Among(call.Name, "cat head tail git") {
		return false
	}
	return slices.ContainsFunc(operands(call), func(arg script.Value) bool {
		if call.Name == "git" {
			return textual.Among(arg.Text, "status log")
		}
		return strings.ContainsAny(arg.Text, "./")
	})
}

func shortensPipe(call *script.Call) bool {
	return textual.Among(call.Name, "head tail") && call.Fed && !call.Captured
}

// endsInFailure leaves the words before a failing exit to the checks on exits.
func endsInFailure(acts []act, said act) bool {
	return slices.ContainsFunc(acts, func(exit act) bool {
		fails := exit.status != "" && exit.status != "0" && exit.status != script.Hole
		return fails && exit.site.Start > said.site.Start && blockStart(exit.site) <= said.site.Start
	})
}

func handlesError(site script.Site) bool {
	file := site.Script.Code
	return file != nil && file.Inside(file.At(site.Start), code.Handler)
}

func (h hook) showsOutput(other *harness.Hook) bool {
	event := h.subject.Harness.Schema.Event(other.Event)
	return event != nil && event.Stdout == "shown" && !other.Async
}
