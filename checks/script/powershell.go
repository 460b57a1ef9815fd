package script

import (
	"slices"
	"strings"

	"hsync/checks/script/code"
	"hsync/internal/lists"
	"hsync/internal/textual"
)

// PowerShellLaunch is what a command line asks of powershell or pwsh.
type PowerShellLaunch struct {
	// Policy is the value of -ExecutionPolicy, and empty when there is none.
	Policy string
	// Script is the file or inline command. It is nil when there is neither, or the command is encoded.
	Script *Script
	// Rest is the index in the call's Args of -File or -Command, or of the first operand when neither is written.
	Rest int
}

func isPowerShellOption(v Value) bool {
	return textual.Among(strings.ToLower(v.Text), "-noprofile -executionpolicy -noninteractive")
}

// powerShellOption is an argument's name as an option, in lower case and without its dash, or else empty.
func powerShellOption(arg string) string {
	if name := strings.TrimLeft(arg, "-/"); name != arg && !strings.ContainsAny(name, `/\.`) {
		return strings.ToLower(name)
	}
	return ""
}

func (t *tracer) powerShell(sc scope, s *state, call *Call) *Script {
	launch, args := &PowerShellLaunch{}, call.Args
	call.PowerShell = launch
	for i := 0; i < len(args) && launch.Script == nil; i++ {
		option, rest := powerShellOption(args[i].Text), args[i+1:]
		is := func(full string, shortest int) bool {
			return len(option) >= shortest && strings.HasPrefix(full, option)
		}
		launch.Rest = i
		switch {
		case option == "" && plainName(call.Name) == "powershell":
			// Windows PowerShell takes a bare operand for a command, where pwsh takes it for a file.
			launch.Script = inline(sc, call.Site, joinValues(args[i:], " "))
		case option == "":
			launch.Script = t.file(sc, s, call.Site, args[i], Interpreted)
			launch.Script.Args = rest
		case len(rest) == 0, is("encodedcommand", 1), option == "ec":
			return nil
		case is("command", 1):
			launch.Script = inline(sc, call.Site, joinValues(rest, " "))
		case is("file", 1):
			launch.Script = t.file(sc, s, call.Site, rest[0], Interpreted)
			launch.Script.Args = rest[1:]
		case is("executionpolicy", 2), option == "ep":
			launch.Policy = rest[0].Text
			i++
		case is("windowstyle", 1), is("workingdirectory", 2), is("inputformat", 3), is("outputformat", 1), is("version", 1),
			is("configurationname", 6), is("settingsfile", 8), is("psconsolefile", 3), textual.Among(option, "wd if of"):
			i++
		}
	}
	if script := launch.Script; script != nil {
		script.Language, script.Interpreter, script.Options = code.PowerShell, plainName(call.Name), args[:launch.Rest]
	}
	return launch.Script
}

// command follows one PowerShell command, and gives its value.
func (w *walker) command(sc scope, call *code.Call) Value {
	site := sc.script.ExprSite(call.Whole)
	args := lists.Map(call.Args, func(arg code.Expr) Value { return w.value(sc, arg) })
	names := operands(args)
	first := w.expandTilde(element(names, 0))
	switch call.Name {
	case "join-path":
		return joinValues(names, "/")
	case "split-path":
		if strings.Contains(joinValues(args, " ").Text, "-leaf") {
			return first.base()
		}
		return first.dir()
	case "resolve-path", "convert-path":
		return first
	case "test-path":
		return boolean(w.exists(sc, w.state, site, first, false))
	case "get-command":
		return boolean(w.probe(sc, w.state, site, first))
	}
	return unknown
}

// runCommand does what a PowerShell command does to files and processes.
func (w *walker) runCommand(sc scope, call *CodeCall) {
	argv := lists.Map(call.Values, w.expandTilde)
	first := element(operands(argv), 0)
	switch name := call.Name; {
	case name == "exit":
		w.noteExit(sc.script, element(argv, 0))
	case textual.Among(name, "get-content gc cat get-childitem gci import-csv"):
		sc.tolerated = sc.tolerated || strings.Contains(joinValues(argv, " ").Text, "silentlycontinue")
		w.use(sc, w.state, call.Site, first, Read)
	case textual.Among(name, "set-content add-content out-file new-item remove-item mkdir"):
		for _, v := range argv {
			if isAbs(v.Text) {
				w.use(sc, w.state, call.Site, v, Write)
			}
		}
	case textual.Among(name, "& . import-module") && len(argv) > 0:
		if textual.Among(argv[0].Ext(), ".ps1 .psm1") {
			w.callPowerShellFile(sc, call, argv)
		} else if name != "import-module" {
			w.start(sc, call.Site, argv)
		}
	case name == "start-process":
		if i := slices.IndexFunc(argv, func(v Value) bool { return v.Text == "-filepath" }); i >= 0 {
			first = element(argv, i+1)
		}
		// It opens documents and addresses too, and takes the arguments as one text.
		if first.Known() && textual.Among(first.Ext()+".", ". .exe.") && !strings.Contains(first.Text, ":/") {
			w.start(sc, call.Site, []Value{first, unknown})
		}
	case w.functions[name] == nil && isProgramName(call):
		w.start(sc, call.Site, append([]Value{sc.script.restoreWord(name)}, argv...))
	}
}

// isProgramName reports whether a command's name is none of PowerShell's own, nor a label or a member of a block.
func isProgramName(call *CodeCall) bool {
	if verb, _, hyphenated := strings.Cut(call.Name, "-"); hyphenated && textual.Among(verb, powerShellVerbs) || textual.Among(call.Name, powerShellAliases) {
		return false
	}
	words := call.Whole
	return !words.Is(1, "{", "(") || words.Is(1, "(") && words[1].Start > words[0].End
}

const powerShellAliases = "& . throw echo write cd ls dir rm del cp copy mv move sleep select where sort measure % ? iex iwr irm " +
	"start pwd type tee trap class enum filter using sls gi gp gcm gm gl gv sv ni ri si sl sc ac cls clear pushd popd md rd rmdir " +
	"ft fl fw group compare diff gu ps gps kill spps saps icm ipmo rvpa set chdir ren erase until dynamicparam clean hidden static"

const powerShellVerbs = "add clear close compare complete compress confirm connect convert convertfrom convertto copy debug disable " +
	"disconnect enable enter exit expand export find foreach format get group import initialize install invoke join measure merge " +
	"move new open out pop push read receive register remove rename reset resolve restart restore resume save search select send " +
	"set show sort split start stop suspend tee test trace unblock uninstall unregister update use wait where write"

func (w *walker) callPowerShellFile(sc scope, call *CodeCall, argv []Value) {
	start := Interpreted
	if call.Name != "&" {
		start = Sourced
	}
	script := w.file(sc, w.state, call.Site, argv[0], start)
	script.Language, script.Interpreter, script.Caller, script.Args = code.PowerShell, sc.script.Interpreter, sc.script.Caller, argv[1:]
	w.load(sc, script)
}

// expandTilde is for PowerShell and for the functions of other languages that know ~.
func (w *walker) expandTilde(v Value) Value {
	if rest, ok := strings.CutPrefix(v.Text, "~"); ok && (rest == "" || rest[0] == '/' || rest[0] == '\\') {
		return w.home().plus(text(rest)).at(v.Site)
	}
	return v
}

func (w *walker) powerShellVariable(sc scope, name string) Value {
	if variable, ok := strings.CutPrefix(name, "$env:"); ok {
		return w.environment(strings.ToUpper(variable))
	}
	switch upper := strings.ToUpper(name[1:]); {
	case name == "$home":
		return w.home()
	case name == "$psscriptroot":
		return w.self(sc).dir()
	case textual.Among(name, "$pscommandpath $myinvocation.mycommand.path $myinvocation.mycommand.definition"):
		return w.self(sc)
	case name == "$args":
		return list(sc.script.Args)
	case textual.Among(name, "$iswindows $ismacos $islinux"):
		// Windows PowerShell has none of the three.
		return boolean(truthOf(name == w.pick("$iswindows", "$ismacos", "$islinux").Text && sc.script.Interpreter != "powershell"))
	case w.fillsPowerShellVar(sc.script, upper):
		return w.environment(upper)
	}
	return unknown
}
