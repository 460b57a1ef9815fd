package script

import (
	"errors"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"hsync/checks/facts"
	"hsync/checks/harness"
	"hsync/checks/script/code"
	"hsync/internal/textual"
)

// Reason says why code that may well run was not read, in words that can follow "because".
type Reason string

// The reasons.
const (
	PastLimit     Reason = "it passes hsync's limit on depth or work"
	OddSyntax     Reason = "it has syntax that hsync cannot read"
	UnknownPath   Reason = "its path is known only when the command runs"
	NotAtHand     Reason = "it lies on a machine that is not at hand, or cannot be reached"
	TooLarge      Reason = "it is larger than 512 KiB"
	NotText       Reason = "it cannot be read as text"
	OtherLanguage Reason = "it is in a language that hsync does not read"
	Installed     Reason = "it is installed code and no part of the harness"
	Computed      Reason = "it is put together only when the command runs"
	OtherProgram  Reason = "it is a program that hsync cannot look into"
	LostModule    Reason = "it is neither in the harness nor part of the language, so it may not be installed"
)

// Unfollowed says why a script that may well run was not read. It is empty for one that was, and for one whose fault
// is known.
func (s *Script) Unfollowed() Reason {
	file := s.File
	switch {
	case s.SyntaxError != nil && !s.Malformed(), s.Code != nil && s.Code.Garbled, s.leavesDocumentOpen():
		return OddSyntax
	case !s.IsFile():
		return s.unfollowedSource()
	case s.forOtherSystems || s.repeats || file.Misspelt || file.Foreign || file.Presence == harness.Missing || s.setsEnvironment():
		return ""
	case file.Unexpanded && s.Language != code.PowerShell && !strings.HasPrefix(file.Name.Text, "%"):
		return ""
	case !file.Name.Known() || file.Path.Root == "":
		return UnknownPath
	case file.Presence == harness.Unknown:
		return NotAtHand
	case s.Start == Imported && (s.installed || s.Language == ""):
		return "" // a library that is there, or data
	case s.installed:
		return Installed
	case file.Size > maxSource:
		return TooLarge
	case file.Dir && s.Start != Direct && s.Language != code.Shell:
		return OtherProgram // Python and Node can run a folder.
	case file.Size > 0 && s.Source == "" && !file.Dir:
		return NotText
	case s.Source != "" && s.Language == "":
		return OtherLanguage
	}
	return ""
}

// leavesDocumentOpen reports whether a here-document never ends, which makes text of the rest of the script.
func (s *Script) leavesDocumentOpen() bool {
	return strings.Contains(s.Source, "<<") && slices.ContainsFunc(s.nodes, func(n node) bool {
		r, ok := n.Node.(*syntax.Redirect)
		return ok && r.Hdoc != nil && !r.ClosePos.IsValid()
	})
}

// unfollowedSource passes over a line of Perl whose output is captured, which is a filter like any sed.
func (s *Script) unfollowedSource() Reason {
	switch {
	case s.Start == CommandLine:
	case s.Language == "" && !s.Caller.Captured:
		return OtherLanguage
	case s.Code != nil && strings.TrimSpace(s.Source) == s.standIn && s.standIn != "":
		return Computed
	}
	return ""
}

// setsEnvironment reports whether the script is a sourced file of variables that was not read, such as ~/.profile.
func (s *Script) setsEnvironment() bool {
	name := s.File.Name.base().Text
	isEnvironment := strings.HasPrefix(name, ".") || textual.Among(name, "activate env profile") || textual.Among(s.File.Name.Ext(), ".env .conf")
	return s.Start == Sourced && s.Source == "" && isEnvironment
}

// Malformed reports whether the shell too would refuse what SyntaxError names. The parser is stricter than bash about
// what bash reads only when it gets there: arithmetic and ${…}.
func (s *Script) Malformed() bool {
	var refused syntax.ParseError
	if !errors.As(s.SyntaxError, &refused) || !textual.Among(s.Interpreter, "sh bash dash") || s.standIn != "" {
		return false
	}
	lenient := []string{"here-document", "arithm", "expression", "parameter", "`((`", "`$((`", "UTF-8", "`[`"}
	return !slices.ContainsFunc(lenient, func(topic string) bool { return strings.Contains(refused.Text, topic) })
}

// Gap is code that a command may run and that its trace does not show.
type Gap struct {
	Reason Reason
	// At is the place that starts the code.
	At harness.Location
	// Name is the file, program or module, and empty for code that has no name.
	Name string
	// Script is set when the code is a script.
	Script *Script
}

// Gaps lists what was not read. A trace without any was read to its end.
func (t *Trace) Gaps() []Gap {
	var gaps []Gap
	if t.Truncated {
		gaps = append(gaps, Gap{Reason: PastLimit, At: t.Command.Location})
	}
	for _, s := range t.Scripts {
		switch reason := s.Unfollowed(); {
		case reason == "":
		case s.IsFile():
			gaps = append(gaps, Gap{reason, s.From.Location(), s.File.Name.base().String(), s})
		default:
			gaps = append(gaps, Gap{Reason: reason, At: s.At, Script: s})
		}
	}
	for _, call := range t.Calls {
		if reason := t.hidden(call); reason != "" {
			gaps = append(gaps, Gap{Reason: reason, At: call.Site.Location(), Name: call.Name})
		}
	}
	return append(gaps, t.noted...)
}

// hidden says why a call leaves the command's work unread. A program that a script only consults does not.
func (t *Trace) hidden(call *Call) Reason {
	// A bundle's hook is hsync itself, which holds no code of the owner's.
	if call.Builtin || call.Probe || !call.MayRun() || plainName(call.Name) == "hsync" {
		return ""
	}
	// Under set -e any call can end a script, which makes none of them its decider.
	decides := call.Decides && !call.Captured && (!call.Fatal || !t.CanBlock) && call.Site.Script.Code == nil
	isUtility := len(facts.ShippedBy(call.Name))+len(facts.LackedBy(call.Name)) > 0 && interpreterOf(call.Name) == nil
	isRunner := interpreterOf(call.Name) != nil || textual.Among(call.Name, packageRunners)
	switch {
	case call.Name != "" && (isUtility || !decides && !t.isGivenScript(call) && !isRunner):
		return ""
	case t.follows(call) || setsUpShell(call.Site.Script):
		return ""
	case call.Name == "":
		return Computed
	case isRunner && !decides && (call.Captured || isTrialRun(call.Args)):
		return ""
	}
	return OtherProgram
}

const packageRunners = "npx bunx uvx pipx pnpx"

// follows reports whether the trace goes on into what the call starts.
func (t *Trace) follows(call *Call) bool {
	isFirstLine := call.Site.Script.Start == Direct && call.Node == nil && call.Site.Start == 0
	return isFirstLine || len(call.passes) > 0 || slices.ContainsFunc(t.Scripts, func(s *Script) bool { return s.Caller == call })
}

func (t *Trace) isGivenScript(call *Call) bool {
	return slices.ContainsFunc(t.Uses, func(u *Use) bool {
		return u.Site == call.Site && u.Access == Pass && u.File.Presence == harness.Present && isScript(u.File.Name)
	})
}

var printsVariables = textual.Lazy(`^eval\s+"?\$\((?:[^|;]*\b(?:shellenv|init|env|activate|export|hook)\b|(?s:.*)@sh\b)`)

// setsUpShell reports whether the script is an eval of variables, as brew shellenv and jq's @sh print them.
func setsUpShell(s *Script) bool {
	return s.Start == Inline && s.Caller != nil && s.Caller.Builtin && printsVariables().MatchString(s.From.Text())
}

func (t *tracer) noteGap(reason Reason, site Site, name string) {
	gap := Gap{Reason: reason, At: site.Location(), Name: name}
	if !slices.Contains(t.noted, gap) {
		t.noted = append(t.noted, gap)
	}
}

// noteModuleRun is for python -m, whose module may be missing like one that is imported.
func (t *tracer) noteModuleRun(call *Call, args []Value) {
	module := element(args, 1)
	if args[0].Text == "-m" && plainName(call.Name) != "uv" && call.MayRun() && !isPythonModule(module.Text) {
		t.noteGap(LostModule, call.Site, module.String())
	}
}

// evaluates reports whether a call runs text, or loads code by a name, as part of its own process.
func evaluates(language code.Language, call *CodeCall) bool {
	switch language {
	case code.Python:
		return textual.Among(call.Name, "exec eval runpy.run_path runpy.run_module") || call.Method() == "exec_module" ||
			textual.Among(call.Name, "__import__ importlib.import_module") && !isPythonModule(element(call.Values, 0).Text)
	case code.JavaScript:
		return textual.Among(call.Name, "eval Function") || strings.HasPrefix(call.Method(), "runIn")
	}
	return textual.Among(call.Name, "iex invoke-expression") || call.Method() == "create" && strings.Contains(strings.ToLower(call.Site.Text()), "scriptblock")
}
