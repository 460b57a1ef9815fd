package hookio

import (
	"fmt"
	"regexp"
	"slices"

	"hsync/checks"
	"hsync/checks/script"
	"hsync/checks/script/code"
	"hsync/internal/textual"
)

var stopLoop = hookCheck(checks.Check{
	ID: "protocol.stop-loop", Severity: checks.High,
	Title: "Stop hook never lets the turn end",
	Cause: "When a Stop or SubagentStop hook blocks or adds context, the model goes on, and the hook runs again when it next stops. " +
		"The payload then has stop_hook_active set. A hook that takes no notice repeats the turn until the client cuts it off.",
	Hint: "Exit 0 with no output when stop_hook_active is true in the JSON on stdin.",
}, findStopLoops)

func findStopLoops(h hook) {
	if !textual.Among(h.event.Name, "Stop SubagentStop") || h.config.Async || h.config.Handler.Get("once").Bool() {
		return
	}
	holds := h.holds()
	// What follows from a program that does not start is reported as that.
	if len(holds) == 0 || slices.ContainsFunc(h.Calls, func(call *script.Call) bool { return call.Tolerated && !call.MayRun() }) {
		return
	}
	if at := slices.IndexFunc(holds, h.surelyHolds); at >= 0 {
		h.advise(holds[at], checks.Finding{
			// A hook that names the flag may heed it in a way that a trace does not show.
			Status:  checks.WarnIf(h.says("stop_hook_active")),
			Message: fmt.Sprintf("The hook sends the model back at every %s, whatever stop_hook_active says, so each turn loops until the client cuts it off.", h.event.Name),
		})
		return
	}
	if site, found := h.comparesWithText(); found {
		h.advise(site, checks.Finding{
			Status:  checks.Warn,
			Message: "stop_hook_active is true or false, and never equals this text, so the hook goes on blocking in a loop.",
			Hint:    "Test the value itself. jq prints it as true, and Python as True.",
		})
		return
	}
	holds = slices.DeleteFunc(holds, h.isInLauncher)
	if len(holds) > 0 && !h.says("stop_hook_active", "stopHookActive") && !h.seesProgress() {
		h.advise(holds[0], checks.Finding{
			Status:  checks.Warn,
			Message: "The hook never looks at stop_hook_active, so while its condition holds the turn loops until the client cuts it off.",
		})
	}
}

// holds lists the places at which the hook keeps the turn from ending.
func (h hook) holds() []script.Site {
	var sites []script.Site
	for _, s := range h.Scripts {
		for _, a := range h.acts(s) {
			if a.status == "2" && decides(s) {
				sites = append(sites, a.site)
			}
		}
		for _, e := range h.entries(s) {
			blocks := e.key == "decision" && e.value == "block"
			addsContext := e.key == "additionalContext" && h.says("hookSpecificOutput") && h.says(`"`+h.event.Name, `'`+h.event.Name)
			if (blocks || addsContext) && reachesClient(s) {
				sites = append(sites, e.site)
			}
		}
	}
	return sites
}

func (h hook) surelyHolds(site script.Site) bool {
	s := site.Script
	if !h.always(site) {
		return false
	}
	// Code may build its reply in one place, and change it or keep it back in another.
	acts := h.acts(s)
	if s.Code == nil || slices.ContainsFunc(acts, func(a act) bool { return a.site.Start <= site.Start && site.End <= a.site.End }) {
		return true
	}
	if s.Code.Tokens.Has("if", "?", "switch") && !onlyMainTest(s) || len(replyKey().FindAllString(s.Source, 2)) > 1 {
		return false
	}
	return s.Language == code.PowerShell || slices.ContainsFunc(acts, func(a act) bool { return a.stdout && a.site.Start > site.End && h.always(a.site) })
}

func onlyMainTest(s *script.Script) bool {
	return len(s.Code.Tokens.Find("if")) == len(s.Code.Tokens.Find("if", "__name__")) && s.Language == code.Python
}

var (
	replyKey = textual.Lazy(`\b(?:decision|additionalContext)\b`)
	// flagAsText is the flag, still a boolean, beside a string.
	flagAsText  = textual.Lazy(`(?m)^[^#\n]*?\b(?:if|elif)\b[ (]+[\w.?]+[(\[]?["']?\.?stop_hook_active["']?(?:, ?\w+)?[)\]]? *[!=]==? *["'][Tt]rue["']`)
	flagInShell = textual.Lazy(`(\w+)="?\$\(.*\b(jq|python3?) .*stop_hook_active.*`)
	changesCase = textual.Lazy(`lower|dumps|\btr |["'][Tt]rue\\?["']`)
)

// comparesWithText finds a test of stop_hook_active that can never hold.
func (h hook) comparesWithText() (script.Site, bool) {
	for _, s := range h.Scripts {
		if !s.Says("stop_hook_active") {
			continue
		}
		if s.Code != nil && !s.Says(`=== true`, `== True`, `is True`, "str(", "String(") {
			if at := flagAsText().FindStringIndex(s.Source); at != nil {
				return s.Site(at[0], at[1]), true
			}
		}
		read := flagInShell().FindStringSubmatch(s.Source)
		if s.Shell == nil || read == nil || changesCase().MatchString(read[0]) {
			continue
		}
		printed, other := "True", "true"
		if read[2] == "jq" {
			printed, other = other, printed
		}
		comparison := `\$\{?` + read[1] + `\}?"? [!=]=? ["']?`
		at := regexp.MustCompile(comparison + other).FindStringIndex(s.Source)
		if at != nil && !regexp.MustCompile(comparison+printed).MatchString(s.Source) {
			return s.Site(at[0], at[1]), true
		}
	}
	return script.Site{}, false
}

// isInLauncher reports whether an exit may only say that a program was not found.
func (h hook) isInLauncher(site script.Site) bool {
	return slices.ContainsFunc(h.Calls, func(call *script.Call) bool {
		return call.Site.Script == site.Script && (call.Probe || replacesShell(call))
	})
}

// seesProgress reports whether the hook can tell one stop from the next in another way: by a file that it keeps, by
// what the model said, or by a program that judges the work.
func (h hook) seesProgress() bool {
	return h.says("transcript", "last_assistant_message") || h.writesFiles() || !h.onlyReads() ||
		slices.ContainsFunc(h.Scripts, func(s *script.Script) bool { return s.Unfollowed() != "" })
}
