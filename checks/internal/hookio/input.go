package hookio

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"hsync/checks"
	"hsync/checks/script"
	"hsync/checks/script/code"
	"hsync/internal/textual"
)

// hasPayload reports whether a call's stdin is still the client's.
func hasPayload(call *script.Call) bool {
	for ; call != nil; call = call.Site.Script.Caller {
		if call.Fed || call.Site.Script.Code != nil {
			return false
		}
	}
	return true
}

// operands drops a call's options, with the values of jq's.
func operands(call *script.Call) []script.Value {
	var found []script.Value
	for i := 0; i < len(call.Args); i++ {
		switch arg := call.Args[i].Text; {
		case textual.Among(arg, "--arg --argjson --slurpfile --rawfile"):
			i += 2
		case (!strings.HasPrefix(arg, "-") || strings.Contains(arg, " ")) && arg != "/dev/stdin":
			found = append(found, call.Args[i])
		}
	}
	return found
}

var noInput = textual.Lazy(`^(-[a-zA-Z]*[nfV][a-zA-Z]*|--null-input|--version|--help)$`)

// drains reports whether a program reads its stdin to the end.
func drains(call *script.Call) bool {
	if call.Probe || call.Node == nil {
		return false
	}
	switch call.Name {
	case "cat":
		return len(operands(call)) == 0
	case "jq":
		return len(operands(call)) <= 1 && !slices.ContainsFunc(call.Args, func(v script.Value) bool { return noInput().MatchString(v.Text) })
	case "grep", "sed":
		return len(operands(call)) == 1 && !slices.ContainsFunc(call.Args, func(v script.Value) bool { return textual.Among(v.Text, "-r -R -rn -rl -rq --version") })
	}
	return false
}

var toNull = textual.Lazy(`^\s*1?>\s*/dev/null`)

func discards(call *script.Call) bool {
	return call.Name == "cat" && toNull().MatchString(call.Site.Script.Source[call.Site.End:])
}

// wholeReads lists the calls with which Python, JavaScript or PowerShell reads stdin to the end.
func wholeReads(s *script.Script) []*script.CodeCall {
	return slices.DeleteFunc(slices.Clone(s.CodeCalls), func(call *script.CodeCall) bool {
		switch call.Method() {
		case "load":
			return call.Name != "json.load" || !call.Whole.Has("stdin")
		case "read":
			return !strings.HasPrefix(call.Name, "sys.stdin.") || len(call.Args) > 0
		case "readFileSync":
			return len(call.Values) == 0 || !textual.Among(call.Values[0].Text, "0 /dev/stdin") && !call.Whole.Has("stdin")
		}
		return call.Method() != "readtoend" || !call.Whole.Has("in")
	})
}

var namesStdin = textual.Lazy(`stdin|Sync\(\s*0\b|open\(0|\binput\(|fileinput|(?i:::In\b|OpenStandardInput)`)

// readsPayload reports whether anything in the hook may take in its stdin and keep it.
func (h hook) readsPayload() bool {
	return slices.ContainsFunc(h.Calls, func(call *script.Call) bool {
		return hasPayload(call) && (drains(call) && !discards(call) || textual.Among(call.Name, "read mapfile head tee awk tr dd"))
	}) || slices.ContainsFunc(h.Scripts, func(s *script.Script) bool {
		if s.Code == nil {
			return strings.Contains(s.Source, "/dev/stdin")
		}
		return (s.Caller == nil || !s.Caller.Fed) && (namesStdin().MatchString(s.Source) || s.Code.Tokens.Has("$input"))
	})
}

var stdinSpent = hookCheck(checks.Check{
	ID: "protocol.stdin-spent", Severity: checks.High,
	Title: "Hook reads stdin when nothing is left",
	Cause: "The payload can be read once. A second reader finds nothing, and so does a script that was itself given to " +
		"its interpreter on stdin, in a here-document.",
	Hint: "Read stdin once into a variable, and hand that to each step.",
}, findSpentStdin)

func findSpentStdin(h hook) {
	again := func(site, first script.Site, edits ...checks.Edit) {
		h.report(site, checks.Finding{Severity: h.ifGuard(), Edits: edits, Message: fmt.Sprintf(
			"Stdin was already read to its end at %s:%d, so this finds nothing.", first.Location().Path.Base(), first.Location().Line)})
	}
	readers := slices.DeleteFunc(slices.Clone(h.Calls), func(call *script.Call) bool {
		reads := drains(call) || slices.ContainsFunc(h.Scripts, func(s *script.Script) bool { return s.Caller == call && len(wholeReads(s)) > 0 })
		return !reads || !hasPayload(call) || refillsStdin().MatchString(call.Site.Script.Source[:call.Site.Start])
	})
	edits := sync.OnceValue(func() []checks.Edit { return h.patch(h.readOnce(readers)) })
	var first *script.Call
	for _, call := range readers {
		switch {
		case first != nil && !discards(call) && !isRetry(first, call) && !h.mayNotRead(call):
			again(call.Site, first.Site, edits()...)
		case first == nil && call.Certain && !h.mayNotRead(call):
			first = call
		}
	}
	for _, s := range h.Scripts {
		reads := wholeReads(s)
		switch {
		case len(reads) == 0:
		case isHereDocument(s):
			h.report(reads[0].Site, checks.Finding{Severity: h.ifGuard(),
				Message: "The script itself arrives on stdin, so reading stdin finds nothing.", Hint: "Pass the script with -c or -e, or keep it in a file."})
		case len(reads) > 1 && reads[0].Site != reads[1].Site && s.Surely(reads[0].At) && s.Surely(reads[1].At) && !reads[0].Tolerated:
			again(reads[1].Site, reads[0].Site)
		}
	}
}

// mayNotRead reports whether a call gives arguments to a script that reads stdin only in some branch, which they may rule out.
func (h hook) mayNotRead(call *script.Call) bool {
	return slices.ContainsFunc(h.Scripts, func(s *script.Script) bool {
		isSure := func(read *script.CodeCall) bool { return s.Surely(read.At) }
		return s.Caller == call && s.IsFile() && s.Code != nil && len(s.Args) > 0 && !slices.ContainsFunc(wholeReads(s), isSure)
	})
}

var refillsStdin = textual.Lazy(`(?m)^\s*exec +0?<`)

// isRetry reports whether a reader only stands in for one that may not have started, as in "timeout 1 cat || cat".
func isRetry(first, second *script.Call) bool {
	return first.Tolerated && !second.Certain || first.Site == second.Site && first.Name != second.Name
}

func isHereDocument(s *script.Script) bool {
	return s.Start == script.Inline && s.Caller != nil && s.Caller.Fed && s.Language != code.PowerShell &&
		!slices.ContainsFunc(s.Options, func(v script.Value) bool {
			return strings.HasPrefix(v.Text, "-") && strings.ContainsAny(v.Text, "cep")
		})
}

// imagined matches the variables in which hooks expect their input, and which the client has never set.
var (
	imagined = textual.Lazy(`^(CLAUDE_(CODE_)?(HOOK_)?(TOOL(_\w+)?|FILE(_PATHS?|S)?|(EDITED|CHANGED|MODIFIED)_FILES?|(BASH_)?COMMAND|(USER_)?PROMPT|` +
		`NOTIFICATION(_\w+)?|MESSAGE|INPUT|PAYLOAD|EVENT(_TYPE|_NAME|_DATA)?|TRANSCRIPT_PATH)|CLAUDE_SESSION_ID|` +
		`TOOL_(NAME|INPUT\w*|OUTPUT|RESULT|RESPONSE|ARGS|PARAMS)|HOOK_(INPUT|PAYLOAD)|FILE_PATHS?|USER_PROMPT)$`)
	inputName = textual.Lazy(`(?i)file|path|cmd|command|input|tool|prompt|payload|json`)
)

var inputNotStdin = hookCheck(checks.Check{
	ID: "protocol.input-not-stdin", Severity: checks.High,
	Title: "Hook looks for its input where the client puts none",
	Cause: "The client sends the event as JSON on stdin. It passes no arguments, and sets no variable such as " +
		"CLAUDE_TOOL_INPUT, CLAUDE_FILE_PATHS or TOOL_NAME, so a hook that reads one works on an empty string.",
	Hint: "Read the JSON on stdin: the tool is in tool_name, and its arguments are in tool_input.",
}, findImaginedInput)

// mention is one read of a variable. It is hedged when the script tests it or gives it a default.
type mention struct {
	name   string
	site   script.Site
	hedged bool
}

func findImaginedInput(h hook) {
	h.reportTemplates()
	var mentions []mention
	var arguments []script.Site
	for _, s := range h.Scripts {
		mentions = append(append(mentions, shellVariables(s)...), codeVariables(s)...)
		if site, ok := firstArgument(s); ok && (h.event.Matcher == "tool" || h.event.Name == "UserPromptSubmit") {
			arguments = append(arguments, site)
		}
	}
	reads := len(mentions)+len(arguments) > 0 && h.readsPayload()
	// The session's id matters least, so it is blamed last.
	slices.SortStableFunc(mentions, func(a, b mention) int { return strings.Count(a.name, "SESSION") - strings.Count(b.name, "SESSION") })
	for _, m := range mentions {
		optional := slices.ContainsFunc(mentions, func(o mention) bool { return o.name == m.name && o.hedged })
		minor := strings.Contains(m.name, "SESSION")
		if h.sets(m.name) || minor && optional || reads && (optional || !strings.HasPrefix(m.name, "CLAUDE_")) {
			continue
		}
		finding := checks.Finding{
			Severity: h.ifGuard(), Hint: h.inputHint(),
			Message: fmt.Sprintf("The client never sets %s, so the hook finds it empty every time.", m.name),
		}
		if minor {
			finding.Severity, finding.Status, finding.Hint = checks.Medium, checks.Warn, "Use CLAUDE_CODE_SESSION_ID, or session_id from the JSON on stdin."
		}
		if !reads {
			finding.Edits = h.patch(h.fillVariables(mentions))
		}
		h.report(m.site, finding)
		return
	}
	if len(arguments) > 0 && !reads {
		h.report(arguments[0], checks.Finding{
			Severity: h.ifGuard(), Hint: h.inputHint(),
			Message: "The hook is started with no arguments and never reads stdin, so it has no input.",
		})
	}
}

// inputHint is empty around a tool call, where the check's own hint fits.
func (h hook) inputHint() string {
	switch {
	case h.event.Matcher == "tool":
		return ""
	case h.event.Name == "UserPromptSubmit":
		return "Read the JSON on stdin: the text is in prompt."
	case h.event.Name == "Notification":
		return "Read the JSON on stdin: the text is in message."
	}
	return fmt.Sprintf("Read the JSON on stdin. On %s it has session_id, transcript_path and cwd, and names no tool.", h.event.Name)
}

func shellVariables(s *script.Script) []mention {
	var found []mention
	s.Walk(func(n syntax.Node) {
		if p, ok := n.(*syntax.ParamExp); ok && p.Param != nil && imagined().MatchString(p.Param.Value) {
			site := s.NodeSite(p)
			before := strings.TrimRight(s.Source[:site.Start], `" `)
			found = append(found, mention{p.Param.Value, site, p.Exp != nil || strings.HasSuffix(before, "-n") ||
				strings.HasSuffix(before, "-z") || strings.HasSuffix(before, ":-")})
		}
	})
	return found
}

func codeVariables(s *script.Script) []mention {
	if s.Code == nil {
		return nil
	}
	var found []mention
	for i := range s.Code.Tokens {
		if name := s.Code.EnvironmentName(s.Code.Tokens, i); name != "" && s.Reaches(i) && imagined().MatchString(name) {
			found = append(found, mention{name, s.ExprSite(s.Code.Tokens[i : i+1]), true})
		}
	}
	return found
}

// sets reports whether the harness gives a variable a value, or runs code out of sight that may.
func (h hook) sets(name string) bool {
	_, set := h.Command.Env[name]
	return set || slices.ContainsFunc(h.Scripts, func(s *script.Script) bool {
		return s.Start == script.Sourced && s.Source == "" || s.Start == script.Inline && s.Caller != nil && s.Caller.Name == "eval" ||
			assigns(s.Source, name)
	}) || slices.ContainsFunc(h.Calls, func(call *script.Call) bool {
		return textual.Among(call.Name, "read mapfile printf") && slices.ContainsFunc(call.Args, func(v script.Value) bool { return v.Text == name })
	})
}

var assignment = textual.Lazy(`(?m)\b([A-Z_]+)(?:['"]\])?(?:\s?=\s?([^=\n].*)?$|['"]?: | in )`)

// assigns does not count NAME="${NAME:-}", which only passes on what was there.
func assigns(source, name string) bool {
	for rest := source; ; {
		at := strings.Index(rest, name)
		if at < 0 {
			return false
		}
		line, _, _ := strings.Cut(rest[at:], "\n")
		before := rest[:at]
		rest = rest[at+len(name):]
		m := assignment().FindStringSubmatch(line)
		if m == nil || m[1] != name || !strings.HasPrefix(line, m[0]) || strings.HasSuffix(before, "$") || strings.HasSuffix(before, "_") {
			continue
		}
		if !strings.HasPrefix(strings.TrimLeft(m[2], `"${`), name) || strings.Contains(m[2], "$(") {
			return true
		}
	}
}

// firstArgument finds where a script that gets no arguments takes its first for the hook's input.
func firstArgument(s *script.Script) (site script.Site, found bool) {
	if s.Start != script.Interpreted && s.Start != script.Direct || len(s.Args) > 0 {
		return site, false
	}
	if s.Shell != nil {
		for _, stmt := range s.Shell.Stmts {
			if text := s.NodeSite(stmt).Text(); takesFirst().MatchString(text) && inputName().MatchString(text) {
				return s.NodeSite(stmt), true
			}
		}
	}
	if s.Code == nil || !s.Code.Tokens.Has("argv", "$args") {
		return site, false
	}
	e := s.Code.Tokens
	for _, i := range slices.Concat(e.Find("sys", ".", "argv", "[", "1"), e.Find("process", ".", "argv", "[", "2"), e.Find("$args", "[", "0")) {
		from, to := s.Code.Statement(i)
		if sign := e[from:to].Index("="); sign > 0 && s.Reaches(from) && inputName().MatchString(s.ExprSite(e[from:to]).Text()) {
			return s.ExprSite(e[from:to]), true
		}
	}
	return site, false
}

var takesFirst = textual.Lazy(`^(\w+ )?\w+="?\$(1|\{1(:?-(""|'')?)?\})"?;?$`)
