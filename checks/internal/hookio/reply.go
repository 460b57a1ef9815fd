package hookio

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/harness"
	"hsync/checks/script"
	"hsync/checks/script/code"
	"hsync/internal/textual"
)

const replyKeys = "decision permissionDecision hookSpecificOutput hookEventName additionalContext"

// entry is one key of a reply, with its value when that is written as a string.
type entry struct {
	key, value string
	site       script.Site
}

var ignoredReply = hookCheck(checks.Check{
	ID: "protocol.ignored-reply", Severity: checks.High,
	Title: "Hook replies with JSON that the client ignores",
	Cause: "The client takes permissionDecision and additionalContext only inside hookSpecificOutput, beside a hookEventName " +
		`that names the event. permissionDecision is "allow", "deny" or "ask", and the older decision is "block". Anything else, or any text beside the JSON, passes for success.`,
	Hint: `Reply {"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": "…"}}.`,
}, findIgnoredReplies)

func findIgnoredReplies(h hook) {
	h.reportInventedDenial()
	var entries []entry
	for _, s := range h.Scripts {
		entries = append(entries, h.entries(s)...)
	}
	denies := slices.ContainsFunc(entries, func(e entry) bool { return textual.Among(e.value, "deny block ask denied reject") })
	// Exit 2 blocks whatever is printed with it.
	if denies && slices.ContainsFunc(h.Scripts, func(s *script.Script) bool { return s.ExitsTwo }) {
		return
	}
	for _, e := range entries {
		invalid := h.faultOf(e, entries)
		fault := cmp.Or(invalid, h.textBefore(e))
		// With onFailure, a reply that fails validation blocks, which is what a denial meant to do.
		blocks := h.config.FailureBlocks && invalid != "" && (e.key == "decision" || h.says("hookSpecificOutput"))
		if fault == "" || blocks && denies {
			continue
		}
		finding := checks.Finding{Severity: checks.Critical.If(denies && h.Guards()), Message: fault + ", so the client ignores the reply."}
		if blocks {
			finding.Message = fault + ", so the reply counts as a failure, and onFailure blocks the action."
		}
		switch {
		case invalid == "":
			finding.Hint = "Send other text to stderr, with >&2."
		case denies && h.event.Name == "PreToolUse": // The check's own hint fits.
		case e.key == "decision":
			finding.Hint = `Reply {"decision": "block", "reason": "…"}.`
		default:
			finding.Hint = fmt.Sprintf(`Reply {"hookSpecificOutput": {"hookEventName": %q, …}} with the other fields inside.`, h.event.Name)
		}
		if invalid != "" {
			finding.Edits = h.patch(h.mendReplies(entries))
		}
		h.report(e.site, finding)
	}
}

// inventedDenial matches a key that says no in words of its own.
var inventedDenial = textual.Lazy(`[{,]\s*\\?["']?(?:(\w+)\\?["']?\s*:\s*\\?["'](?:block|blocked|deny|denied|reject)\\?["']|` +
	`(block|blocked|deny)\\?["']?\s*:\s*(?i:true)|(allow|allowed|approved)\\?["']?\s*:\s*(?i:false))`)

// reportInventedDenial is for a guard that has no other way to refuse.
func (h hook) reportInventedDenial() {
	if !h.Guards() || h.CanBlock || h.ComputesStatus || h.config.FailureBlocks || h.says("decision", "Decision", "hookSpecificOutput", `continue"`, "continue:") {
		return
	}
	for _, s := range h.Scripts {
		for _, a := range h.acts(s) {
			if !a.stdout || !reachesClient(s) {
				continue
			}
			if key := inventedDenial().FindStringSubmatch(a.site.Text()); key != nil {
				h.report(a.site, checks.Finding{
					Severity: checks.Critical,
					Message:  fmt.Sprintf("A reply has no field %s, so the client ignores it and the guard allows everything.", cmp.Or(key[1:]...)),
				})
				return
			}
		}
	}
}

func (h hook) faultOf(e entry, all []entry) string {
	nests := h.says("hookSpecificOutput")
	switch {
	case e.key == "decision" && textual.Among(e.value, "deny denied reject") && !h.CanBlock && !nests:
		return fmt.Sprintf(`decision is %q where only "block" blocks`, e.value)
	case textual.Among(e.key, "permissionDecision additionalContext") && !nests && !h.says("hook_specific_output"):
		return e.key + " is not inside hookSpecificOutput"
	case e.key == "permissionDecision" && textual.Among(e.value, "block blocked denied reject approve"):
		return fmt.Sprintf(`permissionDecision is %q and not "allow", "deny" or "ask"`, e.value)
	case e.key == "hookSpecificOutput" && !h.says("hookEventName"):
		return "hookSpecificOutput has no hookEventName"
	case e.key == "hookEventName" && e.value != "" && e.value != h.event.Name:
		right := slices.ContainsFunc(all, func(o entry) bool { return o.key == e.key && (o.value == h.event.Name || o.value == "") })
		chooses := h.says("hook_event_name") && h.alsoServes(e.site.Script, func(other *harness.Hook) bool { return other.Event == e.value })
		if !right && !chooses {
			return fmt.Sprintf("hookEventName is %q in a %s hook", e.value, h.event.Name)
		}
	}
	return ""
}

// textBefore names the fault of a decision that always follows plain text on stdout.
func (h hook) textBefore(e entry) string {
	s := e.site.Script
	if !textual.Among(e.key, "decision permissionDecision") || !textual.Among(e.value, "deny block ask") || s.Caller != nil && s.Caller.Captured {
		return ""
	}
	for _, a := range h.acts(s) {
		text := strings.TrimSpace(a.text)
		plain := a.stdout && plainText().MatchString(text) && !strings.ContainsAny(text, "{}")
		if plain && a.site.End <= e.site.Start && h.alwaysPrints(a.site) {
			return fmt.Sprintf("Line %d prints text to stdout before the JSON", a.site.Location().Line)
		}
	}
	return ""
}

var plainText = textual.Lazy(`^[^-\s].*\pL\pL`)

// alwaysPrints holds for an echo that the shell is sure to reach, in a script that does not redirect itself with exec.
func (h hook) alwaysPrints(early script.Site) bool {
	sure := slices.ContainsFunc(h.Calls, func(c *script.Call) bool { return c.Site == early && c.Certain && c.Name != "jq" })
	return sure && early.Script.Code == nil && blockStart(early) == 0 && !strings.Contains(early.Script.Source, "exec ")
}

// rightValue is what a wrong value can only have meant.
func (h hook) rightValue(e entry) string {
	switch {
	case e.key == "decision":
		return "block"
	case e.key == "permissionDecision" && textual.Among(e.value, "block blocked denied reject") && h.says("hookSpecificOutput"):
		return "deny"
	}
	return ""
}

// entries lists the keys of the replies that a script writes, as objects or as text.
func (h hook) entries(s *script.Script) []entry {
	var found []entry
	for _, a := range h.acts(s) {
		if a.stdout && strings.Contains(a.text, "{") {
			for _, m := range textEntry().FindAllStringSubmatch(a.text, -1) {
				found = append(found, entry{m[1], m[2], a.site})
			}
		}
	}
	if s.Code == nil || s.Caller != nil && s.Caller.Captured {
		return found
	}
	e := s.Code.Tokens
	for i := range e {
		if !e.Is(i+1, ":", "=") || i+2 >= len(e) || !s.Reaches(i) || !e.Is(i-1, "{", ",", ";") && (s.Language != code.PowerShell || !e[i].First) {
			continue
		}
		key := strings.Trim(s.ExprSite(e[i:i+1]).Text(), `"'`)
		if !textual.Among(key, replyKeys) || e.Is(i+1, "=") && s.Language != code.PowerShell {
			continue
		}
		value := ""
		if e[i+2].Kind == code.String && e[i+2].Parts == nil && !e.Is(i+3, "if", "+") {
			value = e[i+2].Text
		}
		found = append(found, entry{key, value, s.ExprSite(e[i : i+3])})
	}
	return found
}

var textEntry = textual.Lazy(`[{,]\s*\\?"?(` + strings.ReplaceAll(replyKeys, " ", "|") + `)\\?"?\s*:\s*(?:\\?"(\w+)\\?")?`)
