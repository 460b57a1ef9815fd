package hooks

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/client"
	"hsync/checks/harness"
	"hsync/checks/internal/common"
	"hsync/checks/internal/permissions"
	"hsync/checks/internal/repair"
	"hsync/checks/internal/spelling"
	"hsync/internal/lists"
	"hsync/internal/textual"
)

var hookDeadMatcher = &checks.Check{
	ID:       "hook.dead-matcher",
	Severity: checks.High,
	Title:    "A hook's matcher can never match",
	Cause: "A matcher is a list of exact names separated by |, or else a JavaScript regular expression. It is tested against one " +
		"word, such as the tool's name, and never against arguments. The client says nothing when it matches nothing.",
	Hint: `Name tools exactly, as in "Edit|Write" or "mcp__server__.*". A rule such as Bash(git *) belongs in the handler's "if".`,
	Run: onHooks(func(inv *harness.Inventory, hook *harness.Hook, event *client.Event, report checks.Report) {
		dead := deadParts(inv, hook, event)
		if len(dead) == 0 {
			return
		}
		matcher, mended := hook.Group.Get("matcher"), hook.Matcher
		var texts []string
		for _, part := range dead {
			texts, mended = append(texts, part.text), replacePart(mended, part.text, cmp.Or(part.meant, part.text))
		}
		finding := checks.Finding{
			At: common.LineOf(hook.Component, matcher), Key: hook.Event + " " + hook.Matcher, Component: hook.Component,
			Severity: costOfLosing(hook), Status: common.UnlessAhead(inv), Hint: matcherHint(inv, event, dead[0]),
			Message: fmt.Sprintf("The %s hook never fires for `%s`, because %s.", hook.Event, strings.Join(texts, "|"), dead[0].why),
		}
		if mended != hook.Matcher {
			finding.Hint, finding.Edits = fmt.Sprintf("Write `%s`.", mended), repair.Text(inv, finding.At, hook.Doc, matcher, mended)
		}
		if dead[0].why == spelling.IsARule {
			finding.Edits = ruleToIf(inv, hook)
		} else if isExpression(hook.Matcher) {
			finding.Edits = fromExpression(inv, hook, event)
		}
		if !slices.ContainsFunc(dead, func(part deadPart) bool { return !part.doubtful }) {
			finding.Status, finding.Edits = checks.Warn, nil
		}
		report(finding)
	}),
}

// ruleToIf leaves the tool in the matcher, and gives the rule to each handler of the group.
func ruleToIf(inv *harness.Inventory, hook *harness.Hook) []checks.Edit {
	rule, ok := permissions.Parse(hook.Matcher)
	_, takesPath := inv.Schema.PathRules[rule.Tool]
	isPattern := strings.ContainsAny(rule.Content, `\|()^$`) || rule.Tool == "Bash" && strings.Contains(rule.Content, ".*")
	if !ok || isPattern || hook.Doc == nil || rule.Tool != "Bash" && !takesPath || !inv.Schema.Has(inv.Schema.HandlerFields["if"].Since) {
		return nil
	}
	draft := repair.NewDraft(inv, hook.Location.Path)
	draft.Set(hook.Group.Get("matcher").Path(), rule.Tool)
	for _, handler := range hook.Group.Get("hooks").Items() {
		if handler.Get("if") != nil {
			return nil
		}
		draft.Set(append(handler.Path(), "if"), hook.Matcher)
	}
	return draft.Edits()
}

// matcherHint is empty for an event about tools, where the check's own hint fits.
func matcherHint(inv *harness.Inventory, event *client.Event, dead deadPart) string {
	values := slices.Concat(event.Values, event.Examples)
	switch other := eventWith(inv.Schema, dead.text); {
	case event.Matcher == "tool":
		return ""
	case other != nil:
		return fmt.Sprintf("Register the hook under %s, or take `%s` out of the matcher.", other.Name, dead.text)
	case values != nil:
		return fmt.Sprintf("Choose from %s, or leave the matcher out.", strings.Join(values, ", "))
	}
	return fmt.Sprintf("Name the %s exactly, or leave the matcher out.", event.Matcher)
}

// deadPart is an alternative of a matcher that matches nothing. meant is what it can only have stood for, if anything.
type deadPart struct {
	text, why, meant string
	// harmless is set when nothing is lost as long as another alternative fires.
	harmless bool
	// doubtful is set when the name may stand for something that hsync does not see.
	doubtful bool
}

func deadParts(inv *harness.Inventory, hook *harness.Hook, event *client.Event) []deadPart {
	words, whole := spelling.OfEvent(inv, event), hook.Matcher
	switch {
	case hook.Matches(noSuchName) || slices.Contains([]string{"", "none", "file"}, event.Matcher):
		return nil
	case hook.MatcherError() != nil:
		return []deadPart{invalidMatcher(whole)}
	case isExpression(whole):
		return []deadPart{{text: whole, why: "a matcher is not an expression"}}
	case !inv.Schema.Does(client.MatcherCommas) && commaList().MatchString(whole) && !slices.ContainsFunc(words.Names, hook.Matches):
		why := fmt.Sprintf("client %s does not yet take commas between names", inv.Schema.Version)
		return []deadPart{{text: whole, why: why, meant: strings.NewReplacer(",", "|", " ", "").Replace(whole)}}
	}
	parts, judge := hook.MatcherNames(), words.JudgeName
	if parts == nil {
		parts, judge = alternativesOf(whole), words.JudgePattern
	}
	var dead []deadPart
	for _, part := range parts {
		why, meant := judge(part)
		found := deadPart{text: part, why: why, meant: meant, harmless: words.IsSpare(part, meant)}
		// In a pattern, a bare word may be a piece of a name.
		if why == "" && part != "" && (hook.MatcherNames() != nil || !spelling.PlainName().MatchString(part) || strings.HasPrefix(part, "mcp__")) {
			found = lookUp(inv, event, words, part)
		}
		if found.why != "" {
			found.harmless = found.harmless || found.meant != "" && (hook.Matches(found.meant) || slices.Contains(parts, found.meant))
			dead = append(dead, found)
		}
	}
	if len(dead) < len(parts) {
		return slices.DeleteFunc(dead, func(part deadPart) bool { return part.harmless })
	}
	return dead
}

// noSuchName is accepted only by a matcher that accepts everything.
const noSuchName = "Qqq"

// replacePart replaces a whole alternative, and not the same letters inside another.
func replacePart(matcher, part, meant string) string {
	at := regexp.MustCompile(`(?:^|[|,(^:])\s*(` + regexp.QuoteMeta(part) + `)\s*(?:$|[|,)$])`).FindStringSubmatchIndex(matcher)
	if at == nil {
		return matcher
	}
	return matcher[:at[2]] + meant + matcher[at[3]:]
}

func invalidMatcher(text string) deadPart {
	dead := deadPart{text: text, why: "it is not a valid JavaScript regular expression"}
	switch {
	case strings.Contains(text, "(?i)"):
		dead.why = "JavaScript has no (?i)"
	case strings.Trim(text, "*") == "":
		dead.meant = "*"
	case strings.HasPrefix(text, "*"):
		dead.why = "a matcher is a regular expression, not a file pattern"
	case spelling.RuleShape().MatchString(text):
		dead.why = spelling.IsARule
	}
	return dead
}

var (
	expression = textual.Lazy(`[=!]=|&&|=~|\s(?:matches|contains)\s`)
	commaList  = textual.Lazy(`^[\w| -]+(?:,[\w| -]+)+$`)
	wrapped    = textual.Lazy(`^\^?\((?:\?:)?([^()]*)\)\$?$`)
)

func isExpression(matcher string) bool {
	return expression().MatchString(matcher) && !strings.Contains(matcher, "(?")
}

// alternativesOf splits a pattern at each | that no bracket encloses, looking inside a group that is the whole of it.
func alternativesOf(pattern string) []string {
	if inner := wrapped().FindStringSubmatch(pattern); inner != nil && !strings.HasPrefix(inner[1], "?") {
		pattern = inner[1]
	}
	var parts []string
	depth, start := 0, 0
	for i := 0; i < len(pattern); i++ {
		switch pattern[i] {
		case '\\':
			i++
		case '(', '[':
			depth++
		case ')', ']':
			depth--
		case '|':
			if depth == 0 {
				parts, start = append(parts, pattern[start:i]), i+1
			}
		}
	}
	return append(parts, pattern[start:])
}

var hookLooseMatcher = &checks.Check{
	ID:       "hook.loose-matcher",
	Severity: checks.Medium,
	Title:    "A hook fires where its matcher seems to rule it out",
	Cause: "Events such as UserPromptSubmit and Stop ignore the matcher. A || in a matcher makes a regular expression that " +
		"matches everything, and older clients match a name with a hyphen anywhere inside a longer one.",
	Hint: "Mend or remove the matcher, and have the script decide from its input.",
	Run: onHooks(func(inv *harness.Inventory, hook *harness.Hook, event *client.Event, report checks.Report) {
		finding := checks.Finding{At: common.LineOf(hook.Component, hook.Group.Get("matcher")), Key: hook.Event + " " + hook.Matcher, Component: hook.Component}
		switch other := alsoMatched(inv, hook, event); {
		case event.Matcher == "none" && meansToNarrow(hook):
			finding.Status, finding.Message = checks.Warn, fmt.Sprintf("%s ignores matchers, so the hook fires every time.", hook.Event)
			finding.Hint = "Remove the matcher, and have the script decide from its input."
		case event.Matcher != "none" && strings.Contains(hook.Matcher, "||") && hook.Matches(noSuchName):
			finding.Message = "The matcher is read as a regular expression, where || matches everything."
			finding.Hint = `Write only the names, with one | between them, as in "Edit|Write".`
		case other != "":
			finding.Message = fmt.Sprintf("Client %s reads a name with a hyphen as a pattern, so the hook also fires for %s.", inv.Schema.Version, other)
			finding.Hint = fmt.Sprintf("Write \"^%s$\".", hook.Matcher)
		default:
			return
		}
		report(finding)
	}),
}

func meansToNarrow(hook *harness.Hook) bool {
	word := spelling.Letters(strings.Trim(hook.Matcher, ".*+^$"))
	return !slices.Contains([]string{"", "all", "any", "always", spelling.Letters(hook.Event)}, word)
}

// alsoMatched names an agent that a plain name matches only because the client is old.
func alsoMatched(inv *harness.Inventory, hook *harness.Hook, event *client.Event) string {
	if event.Matcher != "agent" || !spelling.PlainName().MatchString(hook.Matcher) {
		return ""
	}
	return lists.Find(spelling.OfEvent(inv, event).Names, func(name string) bool { return name != hook.Matcher && hook.Matches(name) })
}
