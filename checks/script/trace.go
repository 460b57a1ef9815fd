// Package script follows each command that a harness starts the way one host would run it, without running anything.
//
// It is an abstract interpreter. Strings are partly known, and a branch is decided where the host's facts and the
// harness's files settle it and is otherwise taken both ways. Checks then judge only the code that the host reaches.
package script

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"hsync/checks/facts"
	"hsync/checks/harness"
	"hsync/checks/script/code"
)

// Trace is everything that one command reaches on one host, in the order reached.
// A function that is called twice lists its calls twice.
type Trace struct {
	Command *harness.Command
	// Scripts starts with the command line itself.
	Scripts []*Script
	Calls   []*Call
	Uses    []*Use
	// CanBlock is set when it reaches an exit 2 or a JSON denial.
	CanBlock bool
	// Refusals counts how often it does.
	Refusals int
	// ComputesStatus is set when it reaches an exit whose status is not known.
	ComputesStatus bool
	// Truncated is set when a limit on depth or work left part of it unfollowed.
	Truncated bool

	// noted holds the gaps that only the tracer can see.
	noted []Gap
	// informs is set for a hook that could refuse a tool call, and only adds context.
	informs bool
}

// Site is a stretch of a script's Source, in bytes.
type Site struct {
	Script     *Script
	Start, End int
}

// Text is the source at the site.
func (s Site) Text() string { return s.Script.Source[s.Start:s.End] }

// Location is the line of the harness file that holds the site.
func (s Site) Location() harness.Location {
	at := s.Script.At
	if !s.Script.oneLine {
		at.Line += strings.Count(s.Script.Source[:s.Start], "\n")
	}
	return at
}

// Target is a value taken as a file name.
type Target struct {
	Name Value
	// Path is zero, and Presence unknown, when the name is not wholly known.
	Path harness.Path
	harness.Info
	// Folder is the deepest folder that is known of a name that is not.
	Folder harness.Path
	// Misspelt is set when the way the name is written keeps it from its file on this host: a shell eats its
	// backslashes, backslashes are no separators here, or it starts with another machine's home.
	Misspelt bool
	// Unexpanded is set when the name reaches its program with ~, $VAR or %VAR% still at its start.
	Unexpanded bool
	// OtherHome is the home folder that the name spells out, when it is not this host's. Foreign is set when the name
	// lies in a folder that only another system has.
	OtherHome string
	Foreign   bool
	// Relative is set when the name depends on the folder that the session is in. Astray is set for a script that is
	// not there, and Path is then the harness's file of that name.
	Relative, Astray bool
}

// Start says how a script came to run.
type Start uint8

// The ways a script starts.
const (
	// CommandLine is the command's own text. It has no Language in exec form.
	CommandLine Start = iota
	// Inline source is given to an interpreter by -c, -e, -Command, eval or a here-document.
	Inline
	// Interpreted files are named to an interpreter.
	Interpreted
	// Direct files are executed, so their mode and first line matter.
	Direct
	Sourced
	Imported
)

// Script is one run of a piece of code. A file that cannot be read has no Source.
type Script struct {
	Start Start
	// File is zero for a command line and for inline source.
	File Target
	// At is where Source begins.
	At harness.Location
	// Source is the file's bytes, except that UTF-16 is decoded. Inline, an unknown stretch reads as a word that
	// the source does not otherwise have.
	Source   string
	Language code.Language
	// Interpreter is the plain name of what runs it, such as sh, bash, python3, node or pwsh.
	Interpreter string
	// Options are the interpreter's own arguments, and Args the script's.
	Options, Args []Value

	// From is the place that starts it. Caller is the call that started its process, or that sourced it.
	// Both are zero for the command line.
	From   Site
	Caller *Call
	// Certain and Tolerated are as for a Call. Guarded means that the file was tested for first.
	Certain, Tolerated, Guarded bool
	// Twin marks a PowerShell file that Windows runs in place of a script in another language.
	Twin bool
	// ExitsTwo is set when its own code reaches an exit with status 2.
	ExitsTwo bool
	// Pasted is as for the Value of inline source.
	Pasted bool
	// GitBashPaths are the variables that a shell script expands, between double quotes or in a here-document, to a
	// path in Git Bash's form.
	GitBashPaths []Site

	// Shell is the tree of a shell script, or nil with SyntaxError set. Statements lists those reached, nested ones
	// included. Trees are shared, so nothing may change them.
	Shell       *syntax.File
	SyntaxError error
	Statements  []*syntax.Stmt

	// Code is a script in another language, and CodeCalls the calls reached in it.
	Code      *code.File
	CodeCalls []*CodeCall

	// A file is not read when its owner marked it for other systems, or when it is installed code.
	forOtherSystems, installed bool
	// repeats marks a start that differs from an earlier one only in the name of its Python. It has no Source.
	repeats bool
	// standIn is the word for an unknown stretch of Source, and empty when it has none.
	standIn string
	oneLine bool
	order   int
	nodes   []node
	reached map[*syntax.Stmt]bool
	marks   []mark
}

// Site is a stretch of this script.
func (s *Script) Site(start, end int) Site {
	end = min(end, len(s.Source))
	return Site{s, min(start, end), end}
}

// NodeSite is where a node of Shell lies.
func (s *Script) NodeSite(n syntax.Node) Site {
	return s.Site(int(n.Pos().Offset()), int(n.End().Offset()))
}

// ExprSite is where a non-empty run of Code's tokens lies.
func (s *Script) ExprSite(e code.Expr) Site { return s.Site(e[0].Start, e[len(e)-1].End) }

// Says reports whether Source has one of these texts, reached or not.
func (s *Script) Says(texts ...string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(s.Source, text) })
}

// IsFile reports whether the script is a file of its own.
func (s *Script) IsFile() bool { return s.Start > Inline }

// Dispatcher is the nearest script file among those that led to this one, or nil.
func (s *Script) Dispatcher() *Script {
	from := s.From.Script
	for from != nil && !from.IsFile() {
		from = from.From.Script
	}
	return from
}

// Walk visits the nodes of Shell, leaving out statements that this host does not reach.
func (s *Script) Walk(visit func(syntax.Node)) {
	for i := 0; i < len(s.nodes); {
		if stmt, ok := s.nodes[i].Node.(*syntax.Stmt); ok && !s.reached[stmt] {
			i = s.nodes[i].next
			continue
		}
		visit(s.nodes[i].Node)
		i++
	}
}

// Reaches reports whether this host reaches the token of Code at index i.
func (s *Script) Reaches(i int) bool { return s.marks[i]&markReached != 0 }

// Handles reports whether a failure at that token is caught on every way to it.
func (s *Script) Handles(i int) bool { return s.Reaches(i) && s.marks[i]&markUnhandled == 0 }

// Surely reports whether the token is reached outside every undecided branch of this script.
func (s *Script) Surely(i int) bool { return s.marks[i]&markSure != 0 }

// Call is one start of a program or shell builtin. A wrapper such as env, and what it starts, are a call each.
type Call struct {
	Site Site
	// Node is nil unless a shell makes the call.
	Node *syntax.CallExpr
	// Name is the program without its folder. It is empty when unknown.
	Name    string
	Program Value
	Args    []Value
	// Tool is what the host has under that name, or at that path.
	Tool    facts.Tool
	Builtin bool
	// Probe marks a test of whether the program is there, such as command -v, and Checked a call that follows one.
	Probe, Checked bool
	// Certain means that no undecided branch encloses it. An earlier exit may still have been taken.
	Certain bool
	// Tolerated means that its failure is tested, caught, ignored or has a fallback.
	Tolerated bool
	// Captured means that its output goes to a variable, a pipe or a file, and not to the client.
	Captured bool
	// Fed means that its own script gives it a pipe, a file or a here-document as input.
	Fed bool
	// Decides means that its exit status can become the command's.
	Decides bool
	// PowerShell is set when the call starts PowerShell.
	PowerShell *PowerShellLaunch
	// Background means that nothing waits for it, and Fatal that set -e ends its script if it fails.
	Background, Fatal bool
	// Either is the innermost || that it stands in, on either side.
	Either *Either

	state *state
	// passes lists the calls whose exit status can become this one's.
	passes []*Call
}

// MayRun is false when the host lacks the program, or has one that does not work.
func (c *Call) MayRun() bool { return c.Tool.State != facts.Absent && c.Tool.State != facts.Broken }

// Env is a variable that the harness puts in the call's environment, through settings or a script.
func (c *Call) Env(name string) (Value, bool) {
	if c.state.find(exportMark+name) == nil {
		return Value{}, false
	}
	return single(c.state.find(name)), true
}

// Sees is the value of a shell variable at the call, exported or not, when the harness has set it.
func (c *Call) Sees(name string) (Value, bool) {
	return single(c.state.find(name)), c.state.find(name) != nil
}

// Either is one run of "a || b".
type Either struct {
	// First and Second are the calls that each side makes.
	First, Second []*Call
	// Joined means that the output of both sides is captured as one.
	Joined bool
	Outer  *Either
}

// CodeCall is a call in Python, JavaScript or PowerShell, with what is known of its operands.
type CodeCall struct {
	*code.Call
	Site Site
	// At is the index of its first token.
	At int
	// On is the value of Receiver, and Values those of Args.
	On     Value
	Values []Value
	// Tolerated means inside a try.
	Tolerated bool
}

// Access is what is done with a file.
type Access uint8

// The kinds of access.
const (
	Read Access = iota
	// Write includes creating and removing.
	Write
	Test
	// Pass hands the path to a program that hsync knows nothing about.
	Pass
)

// Use is one access to a file or folder, other than running it.
type Use struct {
	Site   Site
	File   Target
	Access Access
	// Guarded means that it, or a folder above it, was tested for first. Tolerated includes errors sent to
	// /dev/null.
	Guarded, Certain, Tolerated bool
	// Decided marks a test for a program or a script, which is taken to stay as it lies.
	Decided bool

	order int
}

// Replaced reports whether another script takes over from one that could not start.
func (t *Trace) Replaced(s *Script) bool { return s.Tolerated && t.startsAfter(s.order) }

// RunsAfter reports whether a script file starts after the use.
func (t *Trace) RunsAfter(u *Use) bool { return t.startsAfter(u.order) }

func (t *Trace) startsAfter(order int) bool {
	return slices.ContainsFunc(t.Scripts, func(s *Script) bool {
		return s.order > order && s.IsFile() && s.File.Presence != harness.Missing
	})
}

// Guards reports whether the command is a hook that a tool call waits for, and that may refuse it.
func (t *Trace) Guards() bool {
	hook := t.Command.Hook
	return hook != nil && hook.IsGuard() && !hook.Async && !t.informs
}
