package script

import (
	"fmt"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"hsync/checks/client"
	"hsync/checks/facts"
	"hsync/checks/harness"
	"hsync/checks/script/code"
	"hsync/internal/textual"
)

// The limits on one trace.
const (
	maxSteps = 20_000
	// maxEvaluated counts the tokens of expressions outside the shell.
	maxEvaluated = 4_000_000
	// maxDepth counts scripts and functions inside one another.
	maxDepth = 16
	// maxSource is the largest script that is read. A bigger one is a bundle, not something its owner edits.
	maxSource = 512 << 10
)

// Follow traces every command of the harness that is meant for the host.
func Follow(inv *harness.Inventory, host *facts.Facts) []*Trace {
	var traces []*Trace
	commands, kept := traceAll(inv, host, detached)
	for i, trace := range kept {
		trace.Command = commands[i]
		traces = append(traces, &trace)
	}
	return traces
}

// FollowOne traces one command, which lets a check ask what it would do on a slightly different host.
func FollowOne(inv *harness.Inventory, host *facts.Facts, command *harness.Command) *Trace {
	var variant string
	if inv.Lasts() {
		variant = fmt.Sprint(host.Tools, harness.FixedFacts(host))
	}
	trace := remember(inv, host, variant, command, detached).value
	trace.Command = command
	return &trace
}

type tracer struct {
	*Trace
	inv  *harness.Inventory
	host *facts.Facts
	// tools has what the host said of each program that it was asked about.
	tools map[string]toolAnswer

	steps, evaluated int
	probed           map[string]bool
	tested           []harness.Path
	// pythonInstalled is set once a script has tried Python on a profile that may have it.
	pythonInstalled bool
	// importPaths has the folders that Python code has added to sys.path, under the call that started its process.
	importPaths map[*Call][]Value
}

// scope is where a piece of code stands. It is passed by value, so a change holds for what is nested inside.
type scope struct {
	script *Script
	depth  int
	// unsure, tolerated and captured become a Call's fields. tested means that set -e does not apply.
	unsure, tolerated, captured, tested bool
	// quiet means that errors are thrown away.
	quiet bool
	// background and either become a Call's fields.
	background bool
	either     *Either
	// stdin is what a pipe or here-document supplies, and nil for the client's payload.
	stdin *Value

	functions map[string]function
	locals    *[]string
	// These collect the states that jump out of the process, function and loop.
	exits, returns    *outcome
	breaks, continues *outcome
}

func (sc scope) unsureIf(undecided bool) scope {
	sc.unsure = sc.unsure || undecided
	return sc
}

func (t *tracer) windows() bool { return t.host.OS == facts.Windows }

// step counts a unit of work, and reports whether it may be done.
func (t *tracer) step(sc scope) bool {
	t.steps++
	if t.steps > maxSteps || sc.depth > maxDepth {
		t.Truncated = true
		return false
	}
	return true
}

func (t *tracer) follow() {
	c := t.Command
	line := &Script{At: c.Location, Source: c.Text, Certain: true, oneLine: c.Pointer != ""}
	s, sc := t.initialState(), scope{script: line}
	var deciders []*Call
	switch {
	case c.Exec:
		t.Scripts = append(t.Scripts, line)
		call, _ := t.launch(sc, s, line.Site(0, len(c.Text)), nil, t.execWords(line))
		deciders = []*Call{call}
	case c.Way != harness.Configured && !c.PowerShell:
		line.Language, line.Interpreter = code.Shell, "bash" // It goes through the Bash tool, and never to /bin/sh.
		deciders = t.process(sc, s, line)
	case c.PowerShell || t.host.ShellIsPowerShell():
		line.Language, line.Interpreter = code.PowerShell, "powershell"
		if !t.windows() || t.host.PowerShell.Edition == "Core" {
			line.Interpreter = "pwsh"
		}
		deciders = t.process(sc, s, line)
	default:
		line.Language, line.Interpreter = code.Shell, "sh"
		deciders = t.process(sc, s, line)
	}
	markDeciding(deciders)
	t.informs = t.onlyInforms()
}

func markDeciding(calls []*Call) {
	for _, c := range calls {
		if !c.Decides {
			c.Decides = true
			markDeciding(c.passes)
		}
	}
}

var placeholder = textual.Lazy(`\$\{(\w+)(?::-([^}]*))?\}`)

// execWords is a command in exec form, where the client fills in its own placeholders and no shell does the rest.
func (t *tracer) execWords(line *Script) []Value {
	s := t.initialState()
	var words []Value
	for _, word := range append([]string{t.Command.Text}, t.Command.Args...) {
		var v Value
		from := 0
		for _, m := range placeholder().FindAllStringSubmatchIndex(word, -1) {
			// An MCP entry may name any variable.
			if name := word[m[2]:m[3]]; t.Command.Hook == nil || strings.HasPrefix(name, "CLAUDE_") {
				v, from = v.plus(text(word[from:m[0]])).plus(t.variable(s, name)), m[1]
			}
		}
		words = append(words, v.plus(text(word[from:])).at(line.Site(0, len(line.Source))))
	}
	return words
}

// fillsPowerShellVar reports whether the client rewrites ${NAME} in a PowerShell command line to read the environment.
func (t *tracer) fillsPowerShellVar(script *Script, name string) bool {
	return script.Start == CommandLine && strings.HasPrefix(name, "CLAUDE_") && strings.Contains(script.Source, "${"+name+"}") &&
		t.inv.Schema.Does(client.PowerShellPathVars)
}

// process follows a script as a new process, and returns the calls whose status can become its own.
func (t *tracer) process(parent scope, s *state, script *Script) []*Call {
	sc := scope{
		script: script, depth: parent.depth + 1, unsure: parent.unsure, captured: parent.captured,
		functions: map[string]function{}, exits: &outcome{},
	}
	if first := t.sameRun(script); first != nil {
		t.step(sc)
		script.order, script.ExitsTwo = t.steps, first.ExitsTwo
		script.Source, script.repeats = "", true
		t.Scripts = append(t.Scripts, script)
		return first.Caller.passes
	}
	if !t.enter(sc, script) {
		return nil
	}
	s = s.child()
	if script.Code != nil {
		return t.walkCode(sc, s, map[harness.Path]bool{script.File.Path: true})
	}
	self := text(script.Interpreter)
	if script.IsFile() {
		self = t.ownPath(script)
	}
	s = s.set("0", self).set(argsVar, list(script.Args))
	if t.takesAnyArguments(script) {
		s = s.set(argsVar, unknown)
	}
	if hasShortOption(script.Options, "e") {
		s = s.set(errexitVar, text("on"))
	}
	if end := t.statements(sc, s, script.Shell.Stmts).or(*sc.exits); end.failed != nil {
		return end.failed.status
	}
	return nil
}

// enter records a script and parses it. It reports whether there is anything to follow.
func (t *tracer) enter(sc scope, script *Script) bool {
	ok := t.step(sc)
	script.order = t.steps
	t.Scripts = append(t.Scripts, script)
	if !ok || script.Source == "" || script.Language == "" {
		return false
	}
	p := parse(t.inv.Memo(), script)
	script.Shell, script.SyntaxError, script.Code, script.nodes = p.shell, p.err, p.code, p.nodes
	script.reached = map[*syntax.Stmt]bool{}
	if p.code != nil {
		script.marks = make([]mark, len(p.code.Tokens))
	}
	return p.err == nil
}

var denial = textual.Lazy(`(?i)permissionDecision\W{1,12}(deny|ask)\b|\bdecision\W{1,12}block\b`)

func (t *tracer) noteDenial(output string) {
	if strings.Contains(output, "ecision") && denial().MatchString(output) {
		t.noteRefusal()
	}
}

func (t *tracer) noteRefusal() {
	t.CanBlock = true
	t.Refusals++
}

func (t *tracer) noteExit(script *Script, status Value) {
	script.ExitsTwo = script.ExitsTwo || status.Text == "2"
	t.ComputesStatus = t.ComputesStatus || !status.Known()
	if status.Text == "2" || status.Known() && status.Text != "" && status.Text != "0" && t.Command.FailureBlocks() {
		t.noteRefusal()
	}
}
