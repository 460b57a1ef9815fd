package script

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"hsync/checks/facts"
	"hsync/checks/harness"
	"hsync/checks/script/code"
	"hsync/internal/charset"
	"hsync/internal/lists"
	"hsync/internal/textual"
)

func (t *tracer) record(sc scope, s *state, site Site, node *syntax.CallExpr, argv []Value) *Call {
	call := &Call{
		Site: site, Node: node, Program: argv[0], Args: argv[1:], state: s,
		Certain: !sc.unsure, Tolerated: sc.tolerated, Captured: sc.captured, Fed: sc.stdin != nil,
		Background: sc.background, Either: sc.either, Fatal: !sc.tested && single(s.find(errexitVar)).Text == "on",
	}
	if name := argv[0].base(); name.Known() {
		call.Name, call.Checked = name.Text, t.probed[name.Text]
	}
	if call.Name != "" && call.Name == call.Program.Text {
		call.Tool = t.tool(s, call.Name)
	}
	if t.pythonInstalled && call.Program.Text == "python" {
		call.Tool = facts.Tool{State: facts.Unknown}
	}
	t.Calls = append(t.Calls, call)
	return call
}

// launch starts a program and follows it into any script that it runs. It also says whether the program succeeds.
func (t *tracer) launch(sc scope, s *state, site Site, node *syntax.CallExpr, argv []Value) (*Call, truth) {
	call := t.record(sc, s, site, node, argv)
	if !t.step(sc) {
		return call, maybe
	}
	if sc.tested && sc.captured && node != nil && interpreterOf(call.Name) != nil {
		// A quiet trial run is how a careful script tells a working interpreter from a stub.
		t.probed[call.Name] = true
	}
	if sc.tested && t.host.Stock && call.Program.Text == "python" && call.Tool.Fault == facts.StoreStubFault && isTrialRun(call.Args) {
		// A profile cannot know whether Python has replaced the stub, and what lies behind the trial must be judged too.
		t.pythonInstalled = true
		return call, maybe
	}
	name := plainName(call.Name)
	var script *Script
	switch in, direct := interpreterOf(name), t.isDirect(s, call); {
	case direct:
		script = t.direct(sc, s, call)
	case name == "pwsh" || name == "powershell" || name == "" && slices.ContainsFunc(call.Args, isPowerShellOption):
		script = t.powerShell(sc, s, call)
	case in != nil && perlsCommand(name, call.Args) == nil:
		script = t.interpret(sc, s, call, in)
	default:
		if inner, env := unwrap(name, call.Args, s); len(inner) > 0 {
			return call, t.wrapped(sc, env, call, inner)
		}
		if inner := t.gitWords(name, call.Args); len(inner) > 0 {
			return call, t.wrapped(sc, s, call, inner)
		}
		t.noteFiles(sc, s, call)
	}
	if script != nil {
		script.Caller = call
		call.passes = append(call.passes, t.process(sc, s, script)...)
	}
	if !call.MayRun() || script != nil && script.File.Presence == harness.Missing {
		return call, no
	}
	return call, maybe
}

var idleSource = textual.Lazy(`^(?:|pass|[01]|(?:import \w+;? *)?(?:(?:sys\.)?exit\(0?\))?)$|version_info`)

// isTrialRun reports whether an interpreter's arguments only ask whether it works.
func isTrialRun(args []Value) bool {
	return len(args) == 1 && textual.Among(args[0].Text, "--version -V") || len(args) == 2 && args[0].Text == "-c" && idleSource().MatchString(args[1].Text)
}

func (t *tracer) wrapped(sc scope, s *state, wrapper *Call, argv []Value) truth {
	inner, succeeds := t.launch(sc, s, wrapper.Site, wrapper.Node, argv)
	wrapper.passes = []*Call{inner}
	if !wrapper.MayRun() {
		return no
	}
	return succeeds
}

func plainName(name string) string { return strings.TrimSuffix(strings.ToLower(name), ".exe") }

// isDirect reports whether a program that is named by path is a script, and looks it up on the way.
func (t *tracer) isDirect(s *state, call *Call) bool {
	if call.Name == call.Program.Text || call.Program.Text == Hole {
		return call.Program.Eaten && isScript(call.Program)
	}
	if first, _, spaced := strings.Cut(call.Program.Text, " "); spaced && t.Command.Exec && call.Site.Script.Start == CommandLine && !strings.ContainsAny(first, `/\`) {
		return false // a whole command line, where the client takes only a program's name
	}
	file := t.target(s, call.Program)
	switch {
	case file.Presence == harness.Present, t.askHost(call.Program.Text).listed.State == facts.Works:
		call.Tool = facts.Tool{State: facts.Works, Path: call.Program.Text}
	case t.lacksProgram(call.Program.Text), file.Presence == harness.Missing && !t.windows():
		call.Tool.State = facts.Absent
	}
	if interpreterOf(call.Name) != nil {
		return false
	}
	return isScript(call.Program) || file.Path.Root == harness.UserRoot || file.Path.Root == harness.ProjectRoot
}

func (t *tracer) direct(sc scope, s *state, call *Call) *Script {
	script := t.file(sc, s, call.Site, call.Program, Direct)
	if script.File.Presence == harness.Missing && t.windows() && call.Program.Ext() == "" {
		if exe := t.file(sc, s, call.Site, call.Program.plus(text(".exe")), Direct); exe.File.Presence == harness.Present {
			script = exe
		}
	}
	script.Args = call.Args
	if t.bashIsPutInFront(call) {
		script.Language, script.Interpreter = code.Shell, "bash"
		return script
	}
	first, _, _ := strings.Cut(charset.TrimBOM(script.Source), "\n")
	var words []Value
	if line, ok := strings.CutPrefix(first, "#!"); ok {
		words = lists.Map(strings.Fields(line), text)
	}
	if len(words) > 0 && words[0].base().Text == "env" && !t.lacksProgram(words[0].Text) {
		words, _ = unwrap("env", words[1:], s)
	}
	if len(words) == 0 {
		script.Language = languages[call.Program.Ext()]
		if t.readsAsShell(script.Source) {
			script.Language = code.Shell // a .cmd file that is a shell script too
		}
		// The shell that starts a file with no #! reads it itself.
		if script.Language == code.Shell && sc.script.Interpreter == "bash" {
			script.Interpreter = "bash"
		} else if script.Language == code.Shell {
			script.Interpreter = "sh"
		}
		return script
	}
	shebang := t.record(sc, s, script.Site(0, len(first)), nil, words)
	if program := shebang.Program; isAbs(program.Text) && (t.lacksProgram(program.Text) || t.target(s, program).Presence == harness.Missing) {
		shebang.Tool.State = facts.Absent
	}
	call.passes = append(call.passes, shebang)
	script.Interpreter, script.Options = plainName(shebang.Name), words[1:]
	if in := interpreterOf(script.Interpreter); in != nil {
		script.Language = in.language
	}
	return script
}

// bashIsPutInFront reports whether the Windows client has bash read a script, whatever its #! line says.
func (t *tracer) bashIsPutInFront(call *Call) bool {
	line := call.Site.Script
	return t.windows() && line.Start == CommandLine && line.Language == code.Shell &&
		strings.TrimSpace(line.Source[:call.Site.Start]) == "" && harness.GitBashLine(line.Source) != line.Source
}

// languages goes by a file's extension.
var languages = map[string]code.Language{
	"": code.Shell, ".sh": code.Shell, ".bash": code.Shell, ".py": code.Python, ".ps1": code.PowerShell,
	".js": code.JavaScript, ".mjs": code.JavaScript, ".cjs": code.JavaScript, ".ts": code.JavaScript, ".mts": code.JavaScript,
}

// interpreter describes a command line. Each list is words separated by spaces.
type interpreter struct {
	language code.Language
	// inline options are followed by source, valued ones by a value, and opaque ones mean that no file is run.
	inline, valued, opaque string
	// verb must come before the file.
	verb string
	// needsExt is for runners whose operand may also be a task or a package.
	needsExt bool
}

func interpreterOf(program string) *interpreter {
	switch strings.TrimRight(plainName(program), "0123456789.") {
	case "sh", "bash", "dash", "ksh", "zsh":
		return &interpreter{language: code.Shell, inline: "-c", valued: "-o -O +o --rcfile -euo -eo -uo", opaque: "-n"}
	case "python", "py", "pythonw", "pypy":
		return &interpreter{language: code.Python, inline: "-c", valued: "-X -W", opaque: "-m"}
	case "uv":
		return &interpreter{language: code.Python, verb: "run", needsExt: true, opaque: "-m --module --directory",
			valued: "--with --python -p --project --env-file --with-requirements --extra --group"}
	case "node", "nodejs":
		return &interpreter{language: code.JavaScript, inline: "-e -p --eval --print -pe", valued: "-r --require --import --loader --env-file", opaque: "--run --check -c"}
	case "bun", "deno", "tsx", "ts-node":
		return &interpreter{language: code.JavaScript, inline: "-e --eval eval", needsExt: true, valued: "--config", opaque: "x --cwd test build"}
	case "pwsh", "powershell":
		return &interpreter{language: code.PowerShell}
	case "ruby", "perl", "php":
		return &interpreter{inline: "-e -E -ne -pe -r", valued: "-I", needsExt: true}
	}
	return nil
}

func (t *tracer) interpret(sc scope, s *state, call *Call, in *interpreter) *Script {
	script, options, rest := t.scriptOperand(sc, s, call, in)
	if script != nil {
		script.Language, script.Interpreter, script.Options, script.Args = in.language, plainName(call.Name), options, rest
		if script.Start == Inline && in.language == code.Shell && len(rest) > 0 {
			script.Args = rest[1:] // the first is $0
		}
	}
	return script
}

// scriptOperand finds what an interpreter runs, with the arguments before and after it.
func (t *tracer) scriptOperand(sc scope, s *state, call *Call, in *interpreter) (_ *Script, options, rest []Value) {
	args := call.Args
	if in.verb != "" && !slices.ContainsFunc(args, func(v Value) bool { return v.Text == in.verb }) {
		return nil, nil, nil
	}
	i := 0
	for ; i < len(args) && args[i].Text != "-"; i++ {
		switch arg := args[i].Text; {
		case arg == "" || textual.Among(arg, in.opaque):
			if arg == "-m" && i+1 < len(args) {
				if script := t.moduleScript(sc, s, call, args[i+1]); script != nil {
					return script, args[:i+1], args[i+2:]
				}
			}
			t.noteModuleRun(call, args[i:])
			return nil, nil, nil
		case (textual.Among(arg, in.inline) || in.inline == "-c" && isShortOption(arg, "c")) && i+1 < len(args):
			return inline(sc, sourceSite(call, args[i+1]), args[i+1]), args[:i+1], args[i+2:]
		case textual.Among(arg, in.valued):
			i++
		case arg[0] == '-' || in.needsExt && textual.Among(arg, "run python python3"):
		case in.needsExt && !isScript(args[i]):
			return nil, nil, nil
		default:
			return t.file(sc, s, call.Site, t.withImpliedExt(s, args[i], in.language), Interpreted), args[:i], args[i+1:]
		}
	}
	if sc.stdin == nil || sc.stdin.Text == Hole {
		return nil, nil, nil
	}
	return inline(sc, sourceSite(call, *sc.stdin), *sc.stdin), args[:min(i, len(args))], args[min(i+1, len(args)):]
}

// sourceSite is where inline source was written, so that its lines can be counted from there.
func sourceSite(call *Call, source Value) Site {
	if source.Site.Script == nil || source.Origin != Written {
		return call.Site
	}
	return source.Site
}

// withImpliedExt completes a name the way Node does.
func (t *tracer) withImpliedExt(s *state, name Value, language code.Language) Value {
	if file := t.target(s, name); language != code.JavaScript || file.Presence == harness.Present && !file.Dir {
		return name
	}
	for _, candidate := range []Value{
		name.plus(text(".js")), name.plus(text(".cjs")), name.plus(text(".mjs")), name.plus(text(".json")), name.plus(text(".ts")),
		name.withoutExt().plus(text(".ts")), name.plus(text("/index.js")), name.plus(text("/index.ts")),
	} {
		if t.target(s, candidate).Presence == harness.Present {
			return candidate
		}
	}
	return name
}

// tool is what a bare name starts. On a real host that includes the folders that a script has added to PATH.
func (t *tracer) tool(s *state, name string) facts.Tool {
	tool := t.askHost(name).started
	if tool.State != facts.Absent || t.host.Stock || s.find("PATH") == nil {
		return tool
	}
	path := single(s.find("PATH")).Text
	switch {
	case path == t.Command.Env["PATH"]:
		return tool // The facts were measured with it.
	case path == Hole || strings.Count(path, Hole) > 1:
		return facts.Tool{}
	}
	for folder := range strings.SplitSeq(path, ":") {
		if folder == Hole {
			continue // the PATH that the hook was given
		}
		for _, ending := range strings.Split(t.pick(" .exe .cmd", "", "").Text, " ") {
			switch program := folder + "/" + name + ending; t.target(s, text(program)).Presence {
			case harness.Present:
				return facts.Tool{State: facts.Works, Path: program}
			case harness.Unknown:
				tool = facts.Tool{}
			}
		}
	}
	return tool
}
