package hookio

import (
	"fmt"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/script"
	"hsync/internal/textual"
)

// unknownDecision matches the words that people give to decision when they do not mean to block.
var unknownDecision = textual.Lazy(`[{,]\s*\\?["']?decision\\?["']?\s*:\s*\\?["'](allow|ask|continue|pass|proceed|warn|ok)\\?["']`)

// reportUnknownDecisions finds a reply that fails validation, so that the client shows an error and drops the rest of it.
func (h hook) reportUnknownDecisions() {
	for _, s := range h.Scripts {
		// A script for several tools may print that for another.
		if !s.Says("decision") || !reachesClient(s) || s.Says("gemini", "GEMINI", "Gemini", "cursor", "CURSOR", "codex", "CODEX") {
			continue
		}
		for _, a := range h.acts(s) {
			match := unknownDecision().FindStringSubmatch(a.site.Text() + a.text)
			if !a.stdout || match == nil {
				continue
			}
			finding := checks.Finding{
				Key: "decision", Severity: checks.Medium, Status: checks.Warn, Hint: "To let it pass, print nothing and exit 0.",
				Message: fmt.Sprintf(`decision is %q and not "block" or "approve", so the client drops the reply and shows a hook error.`, match[1]),
			}
			switch {
			case h.config.FailureBlocks:
				finding.Severity, finding.Status = checks.High, checks.Fail
			case match[1] == "ask":
				finding.Severity, finding.Status = checks.High, checks.Fail
				finding.Hint = `On PreToolUse, reply {"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "ask"}}.`
			}
			h.report(a.site, finding)
		}
	}
}

// setsStdout matches the writing of that key, or code that keeps whatever shape it is given.
var setsStdout = textual.Lazy(`\bstdout\\?["']?\s*:|["']stdout["']\]\s*=|\.stdout\s*\|?=[^=]|[{,]\s*stdout\s*[,}]|dict\(.*stdout=|\bwalk\b|isinstance|typeof`)

// reportTextForToolOutput finds a hook that replaces Bash's output and never builds the object that Bash gives.
func (h hook) reportTextForToolOutput() {
	const key = "updatedToolOutput"
	if h.event.Name != "PostToolUse" || !slices.Contains(h.config.MatcherNames(), "Bash") || !h.says(key) || h.matches(setsStdout()) {
		return
	}
	if slices.ContainsFunc(h.Scripts, func(s *script.Script) bool { return s.Unfollowed() != "" }) {
		return
	}
	for _, s := range h.Scripts {
		if at := strings.Index(s.Source, key); at >= 0 {
			h.report(s.Site(at, at+len(key)), checks.Finding{
				Key: key, Status: checks.Warn,
				Message: "updatedToolOutput is not in the shape of Bash's own output, so the model gets the output unchanged.",
				Hint:    "Give a copy of tool_response, with the new text as its stdout.",
			})
			return
		}
	}
}
