package shell

import (
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"hsync/checks"
	"hsync/checks/facts"
	"hsync/checks/internal/common"
	"hsync/checks/internal/repair"
	"hsync/checks/script"
	"hsync/checks/script/code"
	"hsync/internal/lists"
	"hsync/internal/textual"
)

const movePowerShell = `Put the PowerShell in a .ps1 file and run it with -File, or give the hook "shell": "powershell".`

var shellWindowsSyntax = &checks.Check{
	ID: "shell.windows-syntax", Severity: checks.High, PerSystem: true,
	Title: "Syntax of cmd or PowerShell in a POSIX shell",
	Cause: "A command line is read by a POSIX shell on every system, Git Bash on Windows. It leaves %NAME% as it is, reads " +
		"$env:NAME as an empty variable and :NAME, knows no cmdlets, and makes a file called nul for > nul.",
	Hint: `Write "$HOME" for the home, "$NAME" for other variables and /dev/null for nul.`,
	Run:  eachCommand(findWindowsSyntax),
}

var (
	cmdVariable = textual.Lazy(`(?i)%(USERPROFILE|(LOCAL)?APPDATA|HOME(DRIVE|PATH)?|TE?MP|CD|USERNAME|PROGRAM[\w()]+|SYSTEM\w+|WINDIR|CLAUDE_\w+)%`)
	envDrive    = textual.Lazy(`(?i)\$\{?env:\w+`)
	cmdlet      = textual.Lazy(`^(Get|Set|New|Test|Write|Add|Out|Invoke|Start|Stop|Remove|Select|Where|ForEach|Convert\w+|Join|Import|Copy)-[A-Z]\w+$`)
)

func findWindowsSyntax(subject *checks.Subject, trace *script.Trace, report checks.Report) {
	for _, call := range trace.Calls {
		if call.Site.Script.Code != nil || call.Probe || isShebang(call) {
			continue
		}
		if name := unexpandedVariable(call); name != "" && !isHandedToCmd(trace, call) {
			finding := callFault(trace, call, keyIn(trace, call.Site.Script, name), "Nothing here expands "+name)
			finding.Edits = fromOwnHome(subject, trace, call)
			report(finding)
		} else if cmdlet().MatchString(call.Name) && !inPowerShellArgument(trace, call) {
			finding := callFault(trace, call, keyIn(trace, call.Site.Script, "cmdlet"), "A POSIX shell has no "+call.Name)
			finding.Hint = movePowerShell
			report(finding)
		}
	}
	for _, s := range trace.Scripts {
		s.Walk(func(n syntax.Node) {
			if r, ok := n.(*syntax.Redirect); ok && r.Hdoc == nil {
				judgeNullDevice(subject, trace, s.NodeSite(r.Word), report)
			}
		})
	}
}

// isHandedToCmd reports whether cmd is given the call's words, and so expands them.
func isHandedToCmd(trace *script.Trace, call *script.Call) bool {
	return slices.ContainsFunc(trace.Calls, func(other *script.Call) bool { return other.Site == call.Site && common.BareName(other) == "cmd" })
}

func inPowerShellArgument(trace *script.Trace, call *script.Call) bool {
	return slices.ContainsFunc(trace.Calls, func(outer *script.Call) bool {
		return outer.PowerShell != nil && outer.Site.Script == call.Site.Script && outer.Site.Start < call.Site.Start && call.Site.End <= outer.Site.End
	})
}

// unexpandedVariable is a variable in the style of Windows that a call takes for part of a path.
func unexpandedVariable(call *script.Call) string {
	if textual.Among(common.BareName(call), "echo printf grep egrep sed awk jq [ test reg setx schtasks") {
		return ""
	}
	for _, word := range append([]script.Value{call.Program}, call.Args...) {
		if at := cmdVariable().FindStringIndex(word.Text); at != nil && (at[0] == 0 || call.PowerShell != nil && !strings.Contains(word.Text, "Expand")) {
			return word.Text[at[0]:at[1]]
		}
	}
	if _, set := call.Sees("env"); set || call.Node == nil || call.PowerShell != nil {
		return ""
	}
	s := call.Site.Script
	for _, p := range expansions(call.Node) {
		if !strings.EqualFold(p.Param.Value, "env") {
			continue
		}
		rest := s.Source[s.NodeSite(p).Start:]
		if at := envDrive().FindStringIndex(rest); at != nil && at[0] == 0 {
			return strings.Replace(rest[:at[1]], "{", "", 1)
		}
	}
	return ""
}

// expansions lists the variables that the shell expands in a call's words.
func expansions(call *syntax.CallExpr) []*syntax.ParamExp {
	var found []*syntax.ParamExp
	for _, word := range call.Args {
		syntax.Walk(word, func(n syntax.Node) bool {
			if p, ok := n.(*syntax.ParamExp); ok && p.Param != nil {
				found = append(found, p)
			}
			_, nested := n.(*syntax.CmdSubst)
			return !nested
		})
	}
	return found
}

func judgeNullDevice(subject *checks.Subject, trace *script.Trace, word script.Site, report checks.Report) {
	finding := checks.Finding{At: word.Location(), Key: keyIn(trace, word.Script, "nul"), Severity: checks.Medium}
	switch strings.ToLower(word.Text()) {
	case "nul":
		finding.Message = "A POSIX shell makes a file called nul in the working folder, which Windows cannot delete and git cannot add."
	case "$null":
		finding.Severity, finding.Message = checks.High, "In a POSIX shell $null is empty, so the redirection fails and the command does not run."
	default:
		return
	}
	finding.Edits = repair.Site(subject, trace, word, "/dev/null")
	report(finding)
}

var shellEatsPowerShell = &checks.Check{
	ID: "shell.inline-powershell", Severity: checks.High, PerSystem: true,
	Title: "The shell rewrites inline PowerShell",
	Cause: "A POSIX shell reads the command line first. Outside single quotes it replaces $_, $input, $env:NAME and every " +
		"other PowerShell variable, mostly with nothing, and runs what stands between backticks.",
	Hint: movePowerShell,
	Run:  eachCommand(findEatenPowerShell),
}

func findEatenPowerShell(_ *checks.Subject, trace *script.Trace, report checks.Report) {
	for _, call := range trace.Calls {
		if call.PowerShell == nil || call.Node == nil || call.Tool.State == facts.Absent {
			continue
		}
		if eaten := eatenPowerShell(call); eaten != "" {
			finding := callFault(trace, call, keyIn(trace, call.Site.Script, ""), "The shell replaces "+eaten+" before PowerShell sees it")
			finding.Severity, finding.Status = checks.Critical.If(trace.Guards()), checks.Fail
			report(finding)
		}
	}
}

func eatenPowerShell(call *script.Call) (eaten string) {
	for _, p := range expansions(call.Node) {
		name := p.Param.Value
		// The environment's names are in capitals, and twin.exit-code reports $LASTEXITCODE.
		theirs := name == "_" || name != strings.ToUpper(name) && !strings.EqualFold(name, "LASTEXITCODE") && p.Exp == nil
		if _, set := call.Sees(name); theirs && !set {
			return "$" + name
		}
	}
	syntax.Walk(call.Node, func(n syntax.Node) bool {
		inner, ok := n.(*syntax.CmdSubst)
		if !ok {
			return true
		}
		text := call.Site.Script.NodeSite(inner).Text()
		program, _, _ := strings.Cut(strings.Trim(text, "`"), " ")
		if inner.Backquotes && len(facts.ShippedBy(program)) == 0 {
			eaten = "the text between backticks"
		} else if readsAsPowerShell().MatchString(strings.Trim(text, "$()")) && !strings.Contains(strings.ToLower(text), "powershell") {
			eaten = "$(…)"
		}
		return false
	})
	return eaten
}

var shellSlashSwitch = &checks.Check{
	ID: "shell.slash-switch", Severity: checks.High, PerSystem: true,
	Title: "Git Bash turns a /switch into a path",
	Cause: "When Git Bash starts a Windows program it converts each argument that looks like a Unix path, so cmd /c arrives " +
		"as cmd C:/. cmd then runs nothing, takes the hook's input for commands and exits 0.",
	Hint: "Double the slash, as in cmd //c, or start the program without cmd.",
	Run:  eachCommand(findSlashSwitches),
}

const takesSlashSwitches = "cmd taskkill tasklist findstr reg schtasks where robocopy xcopy icacls msg"

var slashSwitch = textual.Lazy(`^/[A-Za-z]{1,3}$`)

func findSlashSwitches(subject *checks.Subject, trace *script.Trace, report checks.Report) {
	for _, call := range trace.Calls {
		_, off := call.Env("MSYS_NO_PATHCONV")
		_, excluded := call.Env("MSYS2_ARG_CONV_EXCL")
		if subject.Facts.OS != facts.Windows || call.Node == nil || off || excluded || !textual.Among(common.BareName(call), takesSlashSwitches) {
			continue
		}
		switches := slices.DeleteFunc(slices.Clone(call.Args), func(v script.Value) bool { return !slashSwitch().MatchString(v.Text) })
		if len(switches) == 0 {
			continue
		}
		key := common.BareName(call) + " " + switches[0].Text
		finding := callFault(trace, call, keyIn(trace, call.Site.Script, key), "Git Bash turns the switch of "+key+" into a path")
		if len(switches) == 1 && isWrittenIn(switches[0], call) {
			finding.Edits = repair.Site(subject, trace, switches[0].Site, "/"+switches[0].Text)
		}
		report(finding)
	}
}

var shellPastedPath = &checks.Check{
	ID: "shell.msys-path", Severity: checks.High, PerSystem: true,
	Title: "Git Bash path is pasted into inline code",
	Cause: "In Git Bash $HOME, pwd and mktemp give paths such as /c/Users/me. It converts one that is a whole argument for a " +
		"Windows program, but not one inside source text, where Node, Python and PowerShell look for C:\\c\\Users\\me.",
	Hint: "Pass the path as an argument or in the environment, or convert it first with cygpath -m.",
	Run:  repair.Together(eachCommand(common.EachScript(findPastedPaths))),
}

func findPastedPaths(subject *checks.Subject, trace *script.Trace, s *script.Script, report checks.Report) {
	if !s.Pasted || s.Language == code.Shell || s.Language == "" {
		return
	}
	// PowerShell joins its arguments after Git Bash has converted each.
	if s.Language == code.PowerShell && !slices.ContainsFunc(s.Caller.Args, func(v script.Value) bool { return v.Pasted }) {
		return
	}
	cause := fmt.Sprintf("A path in Git Bash's form is written into source for %s, which cannot open it", s.Interpreter)
	finding := callFault(trace, s.Caller, keyIn(trace, s, s.Interpreter), cause)
	// The launcher only hands the source on, and the fault is the same under each name that it tries.
	if source := lists.Find(s.Caller.Args, func(v script.Value) bool { return v.Pasted }); inLauncher(s.Caller) && source.Site.Script != nil {
		finding.At, finding.Key = source.Site.Location(), keyIn(trace, s, "python3")
	}
	finding.Edits = repair.Patch(subject, trace, convertedPaths(s)...)
	report(finding)
}

var plainVariable = textual.Lazy(`^\$(?:\w+|\{\w+\})$`)

// convertedPaths has cygpath convert each path that starts a string of inline code. Where there is no cygpath the code
// is as before. A path inside a string may be meant for a shell or a reader.
func convertedPaths(inline *script.Script) (changes []repair.Change) {
	from := inline.From
	if from.Script == nil {
		return nil
	}
	for _, site := range from.Script.GitBashPaths {
		if site.Start < from.Start || site.End > from.End {
			continue
		}
		if !plainVariable().MatchString(site.Text()) || !strings.ContainsAny(from.Script.Source[site.Start-1:site.Start], `'"`) {
			return nil
		}
		changes = append(changes, repair.Change{Site: site, Text: fmt.Sprintf(`$(cygpath -m "%[1]s" 2>/dev/null || printf %%s "%[1]s")`, site.Text())})
	}
	return changes
}
