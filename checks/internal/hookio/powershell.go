package hookio

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"hsync/checks"
	"hsync/checks/facts"
	"hsync/checks/harness"
	"hsync/checks/internal/repair"
	"hsync/checks/script"
	"hsync/checks/script/code"
	"hsync/internal/jsondoc"
	"hsync/internal/lists"
	"hsync/internal/textual"
)

// powerShellToolSince is the client that brought the PowerShell tool.
const powerShellToolSince = "2.1.84"

var missesPowerShell = hookCheck(checks.Check{
	ID: "protocol.powershell-tool", Severity: checks.Critical,
	Title: "Shell guard does not cover the PowerShell tool",
	Cause: "On Windows the client has a PowerShell tool beside Bash. For most accounts it is on and is the main shell, and a " +
		"guard that knows only the name Bash never sees what it runs.",
	Hint: "Match Bash|PowerShell, or set CLAUDE_CODE_USE_POWERSHELL_TOOL to 0 in the settings env.",
}, findUnguardedPowerShell)

func findUnguardedPowerShell(h hook) {
	if h.subject.Facts.OS != facts.Windows || !isShellGuard(h.Trace) || !h.subject.Harness.Schema.Has(powerShellToolSince) {
		return
	}
	choice := strings.ToLower(h.Command.Env["CLAUDE_CODE_USE_POWERSHELL_TOOL"])
	if textual.Among(choice, "0 false no off") || deniesPowerShell(h.subject.Harness) || h.hasPowerShellGuard() {
		return
	}
	// Whether the tool is on by default depends on the account, which hsync cannot see.
	finding := checks.Finding{Status: checks.WarnIf(choice == ""), Component: h.Command.Owner}
	test, testsName := h.bashTest()
	if h.config.Matches("PowerShell") {
		if testsName {
			finding.Message = "The script acts only when the tool is Bash, so commands sent through the PowerShell tool are not checked."
			finding.Hint = "Accept the tool name PowerShell as well."
			h.report(test, finding)
		}
		return
	}
	finding.At = harness.Location{Path: h.Command.Location.Path, Line: h.config.Group.Get("matcher").Line()}
	finding.Key = h.config.Matcher + " " + h.firstOfGroup().Name
	finding.Message = "The matcher names Bash but not PowerShell, so commands sent through the PowerShell tool are not checked."
	for _, s := range h.Scripts {
		if s.IsFile() && s.File.Presence == harness.Present && s.Start != script.Imported {
			finding.Related = append(finding.Related, s.File.Path)
		}
	}
	if testsName {
		finding.Hint = "Match Bash|PowerShell, and have the script accept that tool name as well."
	}
	if h.config.If != "" {
		finding.Hint = `Repeat the handler under the matcher PowerShell, with a PowerShell(…) rule in its "if".`
	}
	if strings.Count(h.config.Matcher, "Bash") == 1 && h.config.MatcherNames() != nil {
		finding.Edits = h.coverPowerShell()
	}
	h.sink(finding)
}

// coverPowerShell widens the matcher, and repeats each handler of the group whose "if" is a rule for Bash.
func (h hook) coverPowerShell() []checks.Edit {
	matcher, handlers := strings.Replace(h.config.Matcher, "Bash", "Bash|PowerShell", 1), h.config.Group.Get("hooks")
	if !slices.ContainsFunc(handlers.Items(), func(handler *jsondoc.Node) bool { return handler.Get("if") != nil }) {
		return h.setField("matcher", matcher)
	}
	if h.config.Doc == nil {
		return nil
	}
	draft := repair.NewDraft(h.subject.Harness, h.Command.Location.Path)
	draft.Set(h.config.Group.Get("matcher").Path(), matcher)
	for i, handler := range slices.Backward(handlers.Items()) {
		if rule, isForBash := strings.CutPrefix(handler.Get("if").Text(), "Bash"); isForBash {
			draft.Insert(handlers.Path(), i+1, json.RawMessage(h.config.Doc.Source(handler)))
			draft.Set(append(handlers.Path(), strconv.Itoa(i+1), "if"), "PowerShell"+rule)
		}
	}
	return draft.Edits()
}

func isShellGuard(trace *script.Trace) bool {
	return trace.Guards() && trace.CanBlock && trace.Command.Hook.Matches("Bash")
}

// firstOfGroup stands for all the hooks under one matcher, which one edit mends.
func (h hook) firstOfGroup() *harness.Hook {
	return lists.Find(h.subject.Harness.Hooks, func(other *harness.Hook) bool { return other.Group == h.config.Group })
}

func deniesPowerShell(inv *harness.Inventory) bool {
	return slices.ContainsFunc(inv.Settings, func(settings *harness.Settings) bool {
		return settings.Loads && slices.ContainsFunc(settings.Get("permissions", "deny").Items(), func(rule *jsondoc.Node) bool {
			return textual.Among(rule.Text(), "PowerShell PowerShell(*)")
		})
	})
}

// hasPowerShellGuard reports whether the owner has given that tool a guard of its own.
func (h hook) hasPowerShellGuard() bool {
	return slices.ContainsFunc(h.subject.Traces, func(other *script.Trace) bool {
		config := other.Command.Hook
		if !other.Guards() || !config.Matches("PowerShell") || other == h.Trace {
			return false
		}
		if !config.Matches("Bash") && strings.Contains(config.Matcher, "PowerShell") {
			return true
		}
		coversRule := config.If == "" || config.If == "PowerShell"+strings.TrimPrefix(h.config.If, "Bash")
		return other.Command.Text == h.Command.Text && !h.config.Matches("PowerShell") && coversRule
	})
}

// bashTest finds where a script that never names the PowerShell tool compares something with "Bash".
func (h hook) bashTest() (site script.Site, found bool) {
	if h.matches(namesPowerShell()) {
		return site, false
	}
	for _, s := range h.Scripts {
		s.Walk(func(n syntax.Node) {
			if word, ok := n.(*syntax.Word); ok && !found && strings.Trim(s.NodeSite(word).Text(), `"'`) == "Bash" {
				site = s.NodeSite(word)
				found = compares().MatchString(s.Source[max(0, site.Start-8):site.Start]) || strings.HasPrefix(s.Source[site.End:], ")")
			}
		})
		for i := 0; s.Code != nil && i < len(s.Code.Tokens) && !found; i++ {
			e := s.Code.Tokens
			if e[i].Kind == code.String && e[i].Text == "Bash" && s.Reaches(i) && e.Is(i-1, "==", "!=", "===", "!==", "-eq", "-ne", "case") {
				site, found = s.ExprSite(e[i:i+1]), true
			}
		}
	}
	return site, found
}

var (
	namesPowerShell = textual.Lazy(`["'|(]PowerShell|PowerShell["'|)]`)
	compares        = textual.Lazy(`=\s+$`)
)
