package hookio

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"hsync/checks/internal/repair"
	"hsync/checks/internal/spelling"
	"hsync/checks/script"
	"hsync/checks/script/code"
	"hsync/internal/textual"
)

// renamed gives a field its right name, where the wrong one can only have meant the same value.
func (h hook) renamed(f field, right string, fields []field) []repair.Change {
	path := []string{right}
	switch {
	case f.arguments && (textual.Among(f.name, "command file_path") || strings.Contains(h.config.Matcher, "NotebookEdit")),
		f.arguments && right == "new_string" && strings.Contains(h.config.Matcher, "MultiEdit") && !slices.Contains(h.config.MatcherNames(), "Edit"):
		return nil
	case right == "tool_input" && textual.Among(f.name, "command file_path filePath"):
		path = append(path, strings.Replace(f.name, "filePath", "file_path", 1))
	}
	isObject := len(path) == 1 && textual.Among(right, "tool_input tool_response")
	if f.site.Script.Code == nil {
		return renamedInFilter(f, path, isObject)
	}
	s := f.site.Script
	e, from, to := s.Code.Tokens, s.Code.At(f.site.Start), s.Code.At(f.site.End)
	at := from + slices.IndexFunc(e[from:to], func(t code.Token) bool { return t.Text == f.name && t.Start > f.site.Start })
	first, last := s.Code.Statement(from)
	takesText := slices.ContainsFunc(e[first:last], func(t code.Token) bool { return t.Kind == code.String && t.Text == "" })
	_, next := keyAt(e, to)
	// Code that takes an object for text, or text for an object, would go from doing nothing to failing.
	if at < from || isObject && takesText || !isObject && (next > to || e[from:to].Has("{")) || namesElsewhere(f, fields) {
		return nil
	}
	if right == "tool_response" && next == to && !e[from:to].Has("{") && !isReadByKey(e, from) && !takesAnyType(s, from) {
		return nil
	}
	name := s.ExprSite(e[at : at+1])
	changes := replace(name, strings.Replace(name.Text(), f.name, path[len(path)-1], 1))
	if len(path) > 1 {
		step := ".tool_input"
		if s.Language == code.Python {
			step = ".get(" + strings.Replace(name.Text(), f.name, "tool_input", 1) + ", {})"
		}
		return append(changes, repair.Append(s.ExprSite(e[from:from+1]), step))
	}
	return changes
}

// takesAnyType reports whether the value at a token goes to a PowerShell variable of which no member is used. Its
// operators and strings make text of an object.
func takesAnyType(s *script.Script, value int) bool {
	e := s.Code.Tokens
	if s.Language != code.PowerShell || value < 2 || !e.Is(value-1, "=") || !s.Code.StartsStatement(value-2) {
		return false
	}
	return !strings.Contains(strings.ToLower(s.Source), strings.ToLower(e[value-2].Text)+".")
}

// isReadByKey reports whether the value at a token goes to a variable whose members are read, and no method of text called.
func isReadByKey(e code.Expr, value int) (byKey bool) {
	if value < 2 || !e.Is(value-1, "=") {
		return false
	}
	for _, at := range e.Find(e[value-2].Text) {
		key, _ := keyAt(e, at+1)
		if key == "" && e.Is(at+1, ".", "?.") || key == "length" {
			return false
		}
		byKey = byKey || key != ""
	}
	return byKey
}

// namesElsewhere reports whether code has the wrong name in a string that is no read, as in a test for the key.
func namesElsewhere(f field, fields []field) bool {
	e := f.site.Script.Code.Tokens
	for i, t := range e {
		isRead := func(o field) bool {
			return o.site.Script == f.site.Script && o.site.Start <= t.Start && t.End <= o.site.End
		}
		if t.Kind == code.String && t.Text == f.name && !e.Is(i+1, ":") && !slices.ContainsFunc(fields, isRead) {
			return true
		}
	}
	return false
}

var jqPath = textual.Lazy(`(?:['"(\s]|//)(\.tool_input\??)?\.(\w+)(\??[.\[])?`)

func renamedInFilter(f field, path []string, isObject bool) (changes []repair.Change) {
	text := f.site.Text()
	for _, at := range jqPath().FindAllStringSubmatchIndex(text, -1) {
		if text[at[4]:at[5]] != f.name || (at[2] >= 0) != f.arguments {
			continue
		}
		// After a | the dot is no longer the payload.
		if at[6] >= 0 && !isObject || !f.arguments && strings.Contains(text[:at[0]], "|") {
			return nil
		}
		start, name := at[4], strings.Join(path, ".")
		if first := firstChoice().FindStringSubmatch(text[:start]); first != nil && first[1] != f.name && at[6] < 0 &&
			spelling.Letters(first[1]) == spelling.Letters(f.name) {
			start, name = start-len(first[2]), "" // Both spellings would become the same read.
		}
		changes = append(changes, replace(f.site.Script.Site(f.site.Start+start, f.site.Start+at[5]), name)...)
	}
	return changes
}

var firstChoice = textual.Lazy(`['"(\s]\.(\w+)( *// *\.)$`)

const payloadVariable = "hook_payload"

// readOnce keeps the payload in a variable and hands it to each reader. They must lie in one file that bash reads.
func (h hook) readOnce(readers []*script.Call) []repair.Change {
	s := readers[0].Site.Script
	if !s.IsFile() || s.Start == script.Sourced || s.Interpreter != "bash" || s.Says(payloadVariable) {
		return nil
	}
	changes := all(readers, func(call *script.Call) []repair.Change {
		if call.Site.Script != s || call.Node == nil || call.Node.Args[0].Lit() != call.Name {
			return nil
		}
		return []repair.Change{repair.Append(call.Site, ` <<<"$`+payloadVariable+`"`)}
	})
	if changes == nil || slices.ContainsFunc(h.Calls, func(call *script.Call) bool { return call.Name == "read" && hasPayload(call) }) {
		return nil
	}
	return append(changes, repair.Define(s, "Stdin can be read only once.", payloadVariable+"=$(cat)"))
}

// payloadFields says where the payload has what an imagined variable stands for.
var payloadFields = map[string]string{
	"TOOL_NAME": "tool_name", "TOOL_INPUT": "tool_input", "COMMAND": "tool_input.command", "BASH_COMMAND": "tool_input.command",
	"TOOL_INPUT_COMMAND": "tool_input.command", "FILE_PATH": "tool_input.file_path", "FILE_PATHS": "tool_input.file_path",
	"TOOL_INPUT_FILE_PATH": "tool_input.file_path", "TOOL_FILE_PATH": "tool_input.file_path", "EDITED_FILE": "tool_input.file_path",
	"USER_PROMPT": "prompt", "PROMPT": "prompt",
}

// fillVariables sets the imagined variables of a shell script from stdin. It takes jq, if the harness uses that already.
func (h hook) fillVariables(mentions []mention) []repair.Change {
	s := mentions[0].site.Script
	if s.Shell == nil || s.Start == script.Sourced || s.Says(payloadVariable) || !h.servesOneEvent(s) || !h.harnessUses("jq") ||
		slices.ContainsFunc(h.Scripts, func(o *script.Script) bool { return o.From.Script == s }) {
		return nil
	}
	var names, reads []string
	var quotes []repair.Change
	for _, m := range mentions {
		field := payloadFields[strings.ToUpper(strings.TrimPrefix(m.name, "CLAUDE_"))]
		fitsEvent := strings.HasPrefix(field, "tool") && h.event.Matcher == "tool" || field == "prompt" && h.event.Name == "UserPromptSubmit"
		plain, bare := isPlainArgument(m.site)
		// Only a file is sure to be meant as one word.
		if m.site.Script != s || h.sets(m.name) || !fitsEvent || !plain && (!bare || m.hedged || field != "tool_input.file_path") {
			return nil
		}
		if bare {
			quotes = append(quotes, repair.Change{Site: m.site, Text: `"` + m.site.Text() + `"`})
		}
		if !slices.Contains(names, m.name) {
			names, reads = append(names, m.name), append(reads, "jq -rc '."+field+" // empty'")
		}
	}
	lines := []string{names[0] + "=$(" + reads[0] + ")"}
	if len(names) > 1 {
		lines = []string{payloadVariable + "=$(cat)"}
		for i, name := range names {
			lines = append(lines, name+`=$(printf %s "$`+payloadVariable+`" | `+reads[i]+")")
		}
	}
	return append(quotes, repair.Define(s, "The client sends the event on stdin.", strings.Join(lines, ";\n")))
}

func (h hook) harnessUses(program string) bool {
	return slices.ContainsFunc(h.subject.Traces, func(trace *script.Trace) bool {
		return slices.ContainsFunc(trace.Calls, func(call *script.Call) bool { return call.Name == program && !call.Probe && !call.Checked })
	})
}

// isPlainArgument is false where the model's text would be split into words, or be run. A bare one lacks only its quotes.
func isPlainArgument(site script.Site) (plain, bare bool) {
	s := site.Script
	var around []syntax.Node
	s.Walk(func(n syntax.Node) {
		if repair.Is[*syntax.ParamExp](n) && s.NodeSite(n) == site {
			around = repair.Around(s, n)
		}
	})
	if len(around) < 3 {
		return false, false
	}
	word := around[slices.IndexFunc(around, repair.Is[*syntax.Word]):]
	call, isArgument := word[1].(*syntax.CallExpr)
	if isArgument && (call.Args[0] == word[0] || textual.Among(call.Args[0].Lit(), "eval sed awk perl ruby osascript sqlite3 ssh xargs")) {
		return false, false
	}
	return repair.Is[*syntax.DblQuoted](around[0]) || repair.Is[*syntax.Assign](around[1]) || repair.Is[*syntax.CaseClause](around[1]) ||
		repair.Is[*syntax.BinaryTest](around[1]) || repair.Is[*syntax.UnaryTest](around[1]), isArgument && word[0] == around[0]
}
