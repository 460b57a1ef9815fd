package hookio

import (
	"fmt"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/script"
	"hsync/checks/script/code"
	"hsync/internal/textual"
)

var noTerminal = hookCheck(checks.Check{
	ID: "protocol.no-terminal", Severity: checks.Medium,
	Title: "Hook needs a terminal and has none",
	Cause: "A hook runs in a session of its own, so /dev/tty cannot be opened. Its stdin is the payload, and its stdout goes to " +
		"the client. It cannot ask a question, ring the bell or set the title by itself.",
	Hint: `For a bell, a title or a notification, print {"terminalSequence": "\u0007"} with that sequence. For text, print {"systemMessage": "…"}.`,
}, findTerminalUses)

func findTerminalUses(h hook) {
	if site, what := h.question(); what != "" {
		// Code is taken to reach even the functions that nothing calls.
		sure := h.Guards() && site.Script.Shell != nil || h.always(site)
		finding := checks.Finding{
			Severity: checks.High, Status: checks.WarnIf(!sure),
			Message: fmt.Sprintf("A hook has no terminal, so %s gets no answer from you.", what),
			Hint:    "Let the hook decide from its input, with no question.",
		}
		if h.event.Name == "PreToolUse" {
			finding.Hint = `Reply with "permissionDecision": "ask" in hookSpecificOutput, and the client puts the question.`
		}
		h.advise(site, finding)
		return
	}
	for _, call := range h.Calls {
		if textual.Among(call.Name, "docker podman") && slices.ContainsFunc(call.Args, func(arg script.Value) bool { return textual.Among(arg.Text, "-it -ti") }) {
			h.advise(call.Site, checks.Finding{
				Severity: checks.High, Status: checks.WarnIf(!call.Certain), Hint: "Write -i in place of -it.",
				Message: fmt.Sprintf("A hook has no terminal, so %s refuses to start with -it.", call.Name),
			})
			return
		}
	}
	// A lost bell is not worth holding a change for.
	if site, message := h.signal(); message != "" && !h.matches(findsTerminal()) {
		h.advise(site, checks.Finding{Status: checks.Warn, Message: message})
	}
}

var (
	// findsTerminal shows that a hook has another way to the terminal, such as the device of its parent.
	findsTerminal = textual.Lazy(`terminalSequence|\btty=|/dev/pts|/proc/\S+/fd|pane_tty|client_tty|(?:SSH|GPG)_TTY`)
	// testsTerminal shows that a script has a part for when it is run by hand.
	testsTerminal = textual.Lazy(`-t [012]\b|isatty|isTTY|tty -s|UserInteractive|IsInputRedirected`)
	escape        = textual.Lazy(`^(?:-\w+ )?\$?(?:\\a|\\0?07|\\x07|\x07|(?:\\033|\\e|\\x1[bB]|\\u001[bB]|\x1b)\])`)
	// escapeInCode is the same as an argument, where the lexer may have resolved it in its own way.
	escapeInCode = textual.Lazy("^[\\w.]+\\(\\s*f?[\"'`](?:\\\\a|\\\\007|\\\\x07|\\\\u0007|(?:\\\\033|\\\\x1[bB]|\\\\u001[bB])\\])")
)

func isTerminal(name script.Value) bool {
	return textual.Among(name.Text, "/dev/tty CON CONIN$ CONOUT$")
}

// question finds where the hook waits for its owner, and names what does.
func (h hook) question() (script.Site, string) {
	site, what := h.firstQuestion()
	if what == "" || h.matches(testsTerminal()) && !h.always(site) {
		return site, ""
	}
	return site, what
}

func (h hook) firstQuestion() (script.Site, string) {
	for _, call := range h.Calls {
		switch {
		case call.Probe:
		case call.Name == "read" && strings.Contains(lineOf(call.Site), "/dev/tty"):
			return call.Site, "reading /dev/tty"
		case call.Name == "read" && hasPayload(call) && slices.ContainsFunc(call.Args, isPromptOption):
			return call.Site, "read -p"
		case textual.Among(call.Name, "vi nano whiptail dialog"), call.Name == "fzf" && !hasArgument(call, "-f", "--filter"),
			call.Name == "gum" && hasArgument(call, "confirm", "choose", "input"):
			return call.Site, call.Name
		}
	}
	for _, s := range h.Scripts {
		for _, call := range s.CodeCalls {
			prompts := call.Name == "input" && len(call.Args) > 0 && s.Language == code.Python
			// A script with a command line of its own may keep its questions for that.
			if (prompts || textual.Among(call.Name, "getpass.getpass read-host")) && !s.Says("argparse", "argv", "click") {
				return call.Site, call.Method()
			}
		}
	}
	for _, use := range h.Uses {
		if use.Access == script.Read && use.Site.Script.Code != nil && isTerminal(use.File.Name) {
			return use.Site, "reading " + use.File.Name.Text
		}
	}
	return script.Site{}, ""
}

func isPromptOption(arg script.Value) bool {
	return strings.HasPrefix(arg.Text, "-") && strings.HasSuffix(arg.Text, "p")
}

// signal finds output that only a terminal could act on, and says what becomes of it.
func (h hook) signal() (script.Site, string) {
	for _, use := range h.Uses {
		if use.Access != script.Test && isTerminal(use.File.Name) && !fallsBack(use.Site) {
			return use.Site, fmt.Sprintf("A hook has no terminal, so %s cannot be opened and nothing gets there.", use.File.Name.Text)
		}
	}
	const swallowed = "A hook has no terminal: its output goes to the client, so this bell or escape sequence does nothing."
	for _, call := range h.Calls {
		rings := call.Name == "tput" && hasArgument(call, "bel") ||
			textual.Among(call.Name, "echo printf") && slices.ContainsFunc(call.Args, func(arg script.Value) bool { return escape().MatchString(arg.Text) })
		if rings && !call.Captured && call.Either == nil && reachesClient(call.Site.Script) && h.hasNoOtherSignal(call) {
			return call.Site, swallowed
		}
	}
	for _, s := range h.Scripts {
		for _, call := range s.CodeCalls {
			prints := textual.Among(call.Name, "print console.log process.stdout.write sys.stdout.write") && call.Keywords["file"] == nil
			if prints && escapeInCode().MatchString(call.Site.Text()) && h.always(call.Site) {
				return call.Site, swallowed
			}
		}
	}
	return script.Site{}, ""
}

// hasNoOtherSignal tells a bell that is the hook's only call from the last resort among several notifiers.
func (h hook) hasNoOtherSignal(call *script.Call) bool {
	return !slices.ContainsFunc(h.Calls, func(other *script.Call) bool { return other.Probe }) && (call.Certain || h.onlyReads())
}

// fallsBack reports whether an || after a site does more than ignore its failure.
func fallsBack(site script.Site) bool {
	rest, _, _ := strings.Cut(site.Script.Source[site.End:], "\n")
	_, second, found := strings.Cut(rest, "||")
	return found && !textual.StartsWith(strings.TrimSpace(second), "true", ":", "exit", "return", "printf", "echo")
}

func lineOf(site script.Site) string {
	source := site.Script.Source
	line, _, _ := strings.Cut(source[strings.LastIndexByte(source[:site.Start], '\n')+1:], "\n")
	return line
}
