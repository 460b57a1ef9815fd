package hookio

import (
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"hsync/checks/harness"
	"hsync/checks/internal/repair"
	"hsync/checks/script"
	"hsync/checks/script/code"
	"hsync/internal/lists"
	"hsync/internal/textual"
)

// takesContext lists the events on which additionalContext only informs. At a stop it would send the model back to work.
const takesContext = "PreToolUse PostToolUse PostToolUseFailure UserPromptSubmit SessionStart SubagentStart"

const nestedKeys = "hookEventName additionalContext permissionDecision permissionDecisionReason"

// servesOneEvent reports whether a reply in the script may name this hook's event.
func (h hook) servesOneEvent(s *script.Script) bool {
	for s.Start == script.Inline {
		s = s.From.Script
	}
	return !h.alsoServes(s, func(other *harness.Hook) bool { return other.Event != h.event.Name })
}

// mendReplies mends every faulty reply of the hook or none, since one sound reply would hide the others from the check.
func (h hook) mendReplies(entries []entry) []repair.Change {
	faulty := slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return h.faultOf(e, entries) == "" })
	return all(faulty, func(e entry) []repair.Change {
		right := h.rightValue(e)
		switch {
		case right != "":
			return h.withValue(e, right)
		case !h.servesOneEvent(e.site.Script):
			return nil
		case e.key == "hookEventName":
			return h.withValue(e, h.event.Name)
		case !h.mayTakeEffect(entries):
			return nil
		case e.site.Script.Code != nil:
			return h.nestInCode(e)
		}
		return h.nestInText(e)
	})
}

// mayTakeEffect is false if a reply that came to life could grant something, or is not one that the event takes.
func (h hook) mayTakeEffect(entries []entry) bool {
	return !h.says("updatedInput", "behavior") && !slices.ContainsFunc(entries, func(e entry) bool {
		return e.key == "permissionDecision" && (h.event.Name != "PreToolUse" || !textual.Among(e.value, "deny ask block blocked denied reject")) ||
			e.key == "additionalContext" && !textual.Among(h.event.Name, takesContext)
	})
}

func (h hook) withValue(e entry, value string) []repair.Change {
	site := e.site
	if site.Script.Code == nil {
		site, _ = replyText(e)
	}
	if e.value == "" || site.Script == nil {
		return nil
	}
	var changes []repair.Change
	for _, at := range writtenValue().FindAllStringSubmatchIndex(site.Text(), -1) {
		if site.Text()[at[2]:at[3]] == e.key && site.Text()[at[4]:at[5]] == e.value {
			changes = append(changes, replace(site.Script.Site(site.Start+at[4], site.Start+at[5]), value)...)
		}
	}
	return changes
}

var writtenValue = textual.Lazy(`(\w+)\\?["']?\s*[:=]\s*\\?["'](\w+)`)

// replyText is the word or here-document in which a shell script spells a reply, and how it writes a double quote.
func replyText(e entry) (site script.Site, quote string) {
	s := e.site.Script
	for _, stmt := range s.Statements {
		call, ok := stmt.Cmd.(*syntax.CallExpr)
		if !ok || s.NodeSite(call) != e.site {
			continue
		}
		for _, word := range call.Args {
			if text := s.NodeSite(word).Text(); strings.Contains(text, e.key) && isQuoted(s.NodeSite(word)) {
				return s.NodeSite(word), map[byte]string{'\'': `"`, '"': `\"`}[text[0]]
			}
		}
		if r := lists.Find(stmt.Redirs, func(r *syntax.Redirect) bool { return r.Hdoc != nil }); r != nil {
			body := s.NodeSite(r.Hdoc)
			return s.Site(body.Start, body.Start+strings.LastIndexByte(body.Text(), '}')+1), `"`
		}
	}
	return script.Site{}, ""
}

var (
	wholeObject = textual.Lazy(`(?s)^['"]?\s*(\{).*\}()\s*(?:\\n)?['"]?$`)
	anyKey      = textual.Lazy(`[{,]\s*\\?"?(\w+)\\?"?\s*:[^-]`)
	replyOpens  = textual.Lazy(`hookSpecificOutput\\?"?\s*:\s*\{()\s*[^}\s]`)
)

func (h hook) nestInText(e entry) []repair.Change {
	site, q := replyText(e)
	if site.Script == nil {
		return nil
	}
	text := site.Text()
	insert := func(at int, text string) repair.Change {
		return repair.Change{Site: site.Script.Site(site.Start+at, site.Start+at), Text: text}
	}
	event := q + "hookEventName" + q + ": " + q + h.event.Name + q + ", "
	if opens := replyOpens().FindStringSubmatchIndex(text); opens != nil {
		return []repair.Change{insert(opens[2], event)}
	}
	object := wholeObject().FindStringSubmatchIndex(text)
	staysOutside := func(key []string) bool { return !textual.Among(key[1], nestedKeys) }
	if object == nil || slices.ContainsFunc(anyKey().FindAllStringSubmatch(text, -1), staysOutside) {
		return nil
	}
	if strings.Contains(text, "hookEventName") {
		event = ""
	}
	return []repair.Change{insert(object[3], q+"hookSpecificOutput"+q+": {"+event), insert(object[4], "}")}
}

// nestInCode moves the run of members around a key into hookSpecificOutput, or gives that its event.
func (h hook) nestInCode(en entry) []repair.Change {
	s := en.site.Script
	e, at := s.Code.Tokens, s.Code.At(en.site.Start)
	if s.Language == code.PowerShell || !h.onlyWrites(en.key) {
		return nil
	}
	// The new members are quoted like the script's own.
	q := `"`
	if strings.HasPrefix(en.site.Text(), "'") || e[at].Kind == code.Name && strings.Count(s.Source, "'") > strings.Count(s.Source, `"`) {
		q = "'"
	}
	key := func(name string) string {
		if e[at].Kind == code.Name {
			return name + ": "
		}
		return q + name + q + ": "
	}
	event := key("hookEventName") + q + h.event.Name + q + ", "
	if en.key == "hookSpecificOutput" {
		if !e.Is(at+2, "{") {
			return nil
		}
		return []repair.Change{repair.Append(s.ExprSite(e[at+2:at+3]), event)}
	}
	open := at
	for open >= 0 && (!e.Is(open, "{") || e.Next(open) <= at) {
		open--
	}
	if open < 0 || e.Is(open-1, ":", "[") || !s.Says("json.dump", "JSON.stringify") {
		return nil
	}
	members := e.Inside(open).Split(",")
	isNested := func(member code.Expr) bool { return len(member) > 0 && textual.Among(member[0].Text, nestedKeys) }
	from := slices.IndexFunc(members, isNested)
	if from < 0 {
		return nil
	}
	to := from
	for to < len(members) && isNested(members[to]) {
		if members[to][0].Text == "hookEventName" {
			event = ""
		}
		to++
	}
	if slices.ContainsFunc(members[to:], isNested) {
		return nil
	}
	return []repair.Change{repair.Prepend(s.ExprSite(members[from]), key("hookSpecificOutput")+"{"+event), repair.Append(s.ExprSite(members[to-1]), "}")}
}

// onlyWrites reports whether the hook's code names a key only where it reaches it in an object, and so never reads it back.
func (h hook) onlyWrites(key string) bool {
	for _, s := range h.Scripts {
		for i := 0; s.Code != nil && i < len(s.Code.Tokens); i++ {
			e := s.Code.Tokens
			isVariable := e[i].Kind == code.Name && !e.Is(i-1, ".", "?.", "{", ",") && !e.Is(i+1, ":")
			if e[i].Text == key && !isVariable && (!e.Is(i+1, ":") || !e.Is(i-1, "{", ",") || !s.Reaches(i)) {
				return false
			}
		}
	}
	return true
}

// contextReply is the reply that hands the model a text, which is given as an expression.
func (h hook) contextReply(text string) string {
	return fmt.Sprintf(`{"hookSpecificOutput": {"hookEventName": %q, "additionalContext": %s}}`, h.event.Name, text)
}
