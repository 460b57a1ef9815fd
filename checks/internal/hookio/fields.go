package hookio

import (
	"fmt"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/harness"
	"hsync/checks/script"
	"hsync/checks/script/code"
	"hsync/internal/textual"
)

// mistake is a set of names that hooks look for in vain, and the field that has what they want.
type mistake struct {
	// on lists events, or for a tool's arguments the tools. "tool" is every event about a tool, and empty is any.
	on, wrong, right string
}

var payloadMistakes = []mistake{
	{"tool", "tool toolName tool_type", "tool_name"},
	{"tool", "input toolInput params parameters arguments args tool_args tool_params tool_parameters command file_path filePath", "tool_input"},
	{"PostToolUse", "tool_result tool_output toolResult toolResponse result output response", "tool_response"},
	{"UserPromptSubmit", "user_prompt userPrompt user_message user_input message input text content", "prompt"},
	{"SessionStart", "session_type trigger type", "source"},
	{"Stop SubagentStop", "stopHookActive", "stop_hook_active"},
	{"", "sessionId", "session_id"},
	{"", "transcriptPath", "transcript_path"},
	{"", "hookEventName hook_event event_name hook_type", "hook_event_name"},
}

var argumentMistakes = []mistake{
	{"Read Write Edit MultiEdit NotebookEdit", "path filePath filepath file filename file_name target_file command", "file_path"},
	{"Bash PowerShell", "cmd script file_path", "command"},
	{"Edit MultiEdit", "content new_str new_content newString new_text", "new_string"},
	{"Write", "contents text file_text new_string", "content"},
}

// field is one read of the payload, or of its tool_input.
type field struct {
	name      string
	arguments bool
	site      script.Site
}

var unknownField = hookCheck(checks.Check{
	ID: "protocol.unknown-field", Severity: checks.High,
	Title: "Hook reads a field that the payload does not have",
	Cause: "A field that is not there reads as empty or null, so the hook runs without an error and never sees what it " +
		"is meant to look at.",
	Hint: "Use the client's names: tool_name, tool_input.file_path, tool_input.command, tool_response and prompt.",
}, findUnknownFields)

func findUnknownFields(h hook) {
	fields := append(h.jqFields(), h.handedFields(codeFields)...)
	for _, f := range fields {
		right, wrong := h.meant(f)
		if !wrong || h.asksFor(right) {
			continue
		}
		finding := checks.Finding{Key: right, Severity: h.ifGuard(), Hint: fmt.Sprintf("Read %s in place of %s.", right, f.name),
			Message: fmt.Sprintf("The %s payload has no %s, so the hook reads nothing: it is called %s.", h.event.Name, f.name, right)}
		switch {
		case f.arguments:
			finding.Message = fmt.Sprintf("The input of %s has no %s, so the hook reads nothing: the field it has is %s.", h.config.Matcher, f.name, right)
		case textual.Among(right, "session_id source hook_event_name"):
			finding.Severity = checks.Medium
		case right == "tool_input" && textual.Among(f.name, "command file_path filePath"):
			finding.Hint = fmt.Sprintf("Read tool_input.%s.", strings.Replace(f.name, "filePath", "file_path", 1))
		}
		finding.Edits = h.patch(h.renamed(f, right, fields))
		h.report(f.site, finding)
	}
}

// meant is the field that has what a read is after, if the read itself finds nothing for this hook.
func (h hook) meant(f field) (string, bool) {
	table, applies := payloadMistakes, func(on string) bool { return on == "" || on == h.event.Matcher || textual.Among(h.event.Name, on) }
	if f.arguments {
		tools := h.config.MatcherNames()
		table, applies = argumentMistakes, func(on string) bool {
			return h.event.Matcher == "tool" && len(tools) > 0 && !slices.ContainsFunc(tools, func(tool string) bool { return !textual.Among(tool, on) })
		}
	}
	for _, m := range table {
		// A script that serves other hooks too may read the field for their sake.
		shared := func(other *harness.Hook) bool {
			if f.arguments {
				return other.Matcher != h.config.Matcher
			}
			return other.Event != h.event.Name && m.on != ""
		}
		if textual.Among(f.name, m.wrong) && applies(m.on) && !h.alsoServes(f.site.Script, shared) {
			return m.right, true
		}
	}
	return "", false
}

// asksFor reports whether the hook names a field anywhere, which makes a wrong name beside it a mere alternative.
func (h hook) asksFor(name string) bool {
	return slices.ContainsFunc(h.Scripts, func(s *script.Script) bool {
		if s.Code == nil {
			return s.Says("."+name, `"`+name+`"`, `"`+name+`\"`, "'"+name+"'")
		}
		e := s.Code.Tokens
		for i := range e {
			// A key that is being written is not one that is read.
			member := e.Is(i-1, ".", "?.") || s.Language == code.JavaScript && e.Is(i-1, "{", ",") && e.Is(i+1, ",", "}", "=", ":")
			if e[i].Text == name && (member || e[i].Kind == code.String && !e.Is(i+1, ":")) || e[i].Parts != nil && strings.Contains(s.ExprSite(e[i:i+1]).Text(), "."+name) {
				return true
			}
		}
		return false
	})
}

var (
	jqArgument = textual.Lazy(`\.tool_input\??\.(\w+)`)
	jqTop      = textual.Lazy(`(?:^|//|\()\s*\.(\w+)`)
	keepsStdin = textual.Lazy(`(\w+)="?\$\((?:cat(?: -| /dev/stdin)?|< ?/dev/stdin)\s*(?:\)|2>|\|\|)`)
)

func (h hook) jqFields() []field {
	var found []field
	for _, call := range h.Calls {
		if call.Name != "jq" || len(operands(call)) != 1 {
			continue
		}
		filter := operands(call)[0].Text
		for _, m := range jqArgument().FindAllStringSubmatch(filter, -1) {
			found = append(found, field{m[1], true, call.Site})
		}
		if first, _, _ := strings.Cut(filter, "|"); getsPayload(call) {
			for _, m := range jqTop().FindAllStringSubmatch(first, -1) {
				found = append(found, field{m[1], false, call.Site})
			}
		}
	}
	return found
}

// getsPayload reports whether a call reads the payload, from stdin or from the variable that keeps it.
func getsPayload(call *script.Call) bool {
	if hasPayload(call) {
		return drains(call)
	}
	s := call.Site.Script
	kept := keepsStdin().FindStringSubmatch(s.Source)
	if kept == nil || !hasPayload(s.Caller) {
		return false
	}
	bare := strings.NewReplacer(`"`, "", "{", "", "}", "", " ", "")
	before := bare.Replace(s.Source[max(0, call.Site.Start-80):call.Site.Start])
	after := bare.Replace(s.Source[call.Site.End:min(len(s.Source), call.Site.End+80)])
	return strings.HasSuffix(before, "$"+kept[1]+"|") || strings.HasPrefix(after, "<<<$"+kept[1])
}

// role is what a variable or a function's result holds.
type role int

const (
	rawInput role = iota + 1
	payload
	arguments
)

// codeFields follows stdin through the assignments of a script, and lists the fields read from it.
func codeFields(s *script.Script, calls *handed) []field {
	e, roles := s.Code.Tokens, map[string]role{}
	var found []field
	for i := range e {
		calls.visit(s, i, roles)
		if e[i].Kind != code.Name || !s.Reaches(i) || e.Is(i-1, ".", "?.") {
			continue
		}
		switch {
		case e.Is(i+1, "+=") && s.Language == code.JavaScript && e[max(0, i-16):i].Has("stdin"):
			roles[e[i].Text] = rawInput
		case e.Is(i+1, "=") && i+2 < len(e) && !e.Is(i-1, "(", ","):
			if r := roleOf(s, e[i+2:s.Code.End(i+2)], roles); r != 0 || !s.Code.Inside(i, code.Handler) {
				roles[e[i].Text] = r
			}
		case e.Is(i, "return") && i+1 < len(e):
			noteResult(s, i, roles)
		case e.Is(i-1, "for", "as") || e.Is(i+1, "of", "in", "=>"):
			delete(roles, e[i].Text)
		default:
			found = append(found, fieldsAt(s, i, roles[e[i].Text])...)
		}
	}
	return found
}

func noteResult(s *script.Script, i int, roles map[string]role) {
	if r := roleOf(s, s.Code.Tokens[i+1:s.Code.End(i+1)], roles); r != 0 {
		around := s.Code.Around(i)
		if at := slices.IndexFunc(around, func(r *code.Region) bool { return r.Kind == code.Function }); at >= 0 {
			roles[around[at].Name] = r
		}
	}
}

// maxValue is more tokens than any expression that reads or parses the input.
const maxValue = 60

func roleOf(s *script.Script, value code.Expr, roles map[string]role) role {
	if value.Is(0, "await") {
		value = value[1:]
	}
	if len(value) == 0 || len(value) > maxValue {
		return 0
	}
	if key, end := keyAt(value, 1); roles[value[0].Text] == payload && key == "tool_input" && (end == len(value) || value.Is(end, "or", "||", "??")) {
		return arguments
	}
	if len(value) == 1 && value[0].Kind == code.Name || len(value) == 3 && value.Is(1, "(") {
		return roles[value[0].Text]
	}
	raw := readsStdin(value) && (s.Caller == nil || !s.Caller.Fed || s.Caller.Node != nil && getsPayload(s.Caller)) ||
		slices.ContainsFunc(value, func(t code.Token) bool {
			return t.Kind == code.Name && (roles[t.Text] == rawInput || t.Text == "$input")
		})
	if !raw || value.Has("subprocess", "spawn", "spawnSync", "execSync") {
		return 0
	}
	parse := slices.IndexFunc(value, func(t code.Token) bool { return t.Is("load", "loads", "parse", "convertfrom-json") })
	switch {
	case parse < 0:
		return rawInput
	case value.Is(parse+1, "(") && value.Is(value.Next(parse+1), ".", "[", "?."), value.Is(0, "(") && value.Is(value.Next(0), "."):
		return 0
	}
	return payload
}

func readsStdin(e code.Expr) bool {
	return e.Has("stdin") || len(e.Find("readFileSync", "(", "0")) > 0 || len(e.Find("::", "in")) > 0 || e.Has("openstandardinput") ||
		e.Has("readFileSync") && strings.HasPrefix(e.Literals(), "/dev/stdin")
}

// keyAt reads .key, ["key"] or .get("key") at i, and says where it ends.
func keyAt(e code.Expr, i int) (key string, end int) {
	switch {
	case e.Is(i, ".") && e.Is(i+1, "get") && e.Is(i+2, "(") && i+3 < len(e) && e[i+3].Kind == code.String:
		return e[i+3].Text, e.Next(i + 2)
	case e.Is(i, "[") && e.Is(i+2, "]") && e[i+1].Kind == code.String:
		return e[i+1].Text, i + 3
	case e.Is(i, ".", "?.") && i+1 < len(e) && !e.Is(i+2, "("):
		return e[i+1].Text, i + 2
	}
	return "", i
}

func fieldsAt(s *script.Script, i int, r role) []field {
	e := s.Code.Tokens
	key, end := keyAt(e, i+1)
	if r == payload && key == "tool_input" {
		r = arguments
		key, end = keyAt(e, end)
	}
	if r < payload || key == "" || e.Is(end, "=") {
		return nil
	}
	return []field{{key, r == arguments, s.ExprSite(e[i:end])}}
}
