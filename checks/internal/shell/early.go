package shell

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/facts"
	"hsync/checks/script"
	"hsync/internal/textual"
)

var shellExpandsEarly = &checks.Check{
	ID: "shell.expands-early", Severity: checks.High, PerSystem: true,
	Title: "The outer shell empties an inner shell's variables",
	Cause: "The client gives each command line to a shell. Inside double quotes that shell replaces every $NAME before " +
		"bash -c starts, so a variable that the inner code sets is empty where it is read.",
	Hint: "Put the inner code in single quotes, or in a script file.",
	Run:  eachCommand(findEarlyExpansions),
}

func findEarlyExpansions(_ *checks.Subject, trace *script.Trace, report checks.Report) {
	for _, call := range trace.Calls {
		takesCode := slices.ContainsFunc(call.Args, func(v script.Value) bool { return textual.Among(v.Text, "-c -lc -ec") })
		if call.Node == nil || !takesCode || !textual.Among(call.Name, "bash sh zsh dash") {
			continue
		}
		for _, p := range expansions(call.Node) {
			name := p.Param.Value
			if _, set := call.Sees(name); set || name == "PATH" || p.Exp != nil {
				continue
			}
			before := call.Site.Script.Source[call.Site.Start:call.Site.Script.NodeSite(p).Start]
			// The inner code has set it in an earlier statement.
			if regexp.MustCompile(`(?s)["; ]` + regexp.QuoteMeta(name) + `=.*(?:;|&&|\n)|\b(?:for|read(?: -r)?) ` + regexp.QuoteMeta(name) + `\b`).MatchString(before) {
				report(checks.Finding{
					At: call.Site.Location(), Key: keyIn(trace, call.Site.Script, ""), Severity: checks.Critical.If(enforces(trace)),
					Message: fmt.Sprintf("The outer shell expands $%s inside the double quotes before the inner one sets it, so it is empty.", name),
				})
				break
			}
		}
	}
}

// lacksSystemFolders reports whether a script calls a standard tool after it has left /bin and /usr/bin out of PATH.
func lacksSystemFolders(trace *script.Trace, call *script.Call) bool {
	if call.Probe || call.Builtin || !inShell(call.Site) || call.Program.Text != call.Name {
		return false
	}
	folders, set := call.Sees("PATH")
	_, inherited := trace.Command.Env["PATH"]
	if !set || inherited || !folders.Known() || len(facts.ShippedBy(call.Name)) < len(facts.Systems()) {
		return false
	}
	// Nix, MSYS2 and the like keep those tools in a bin of their own.
	return !slices.ContainsFunc(strings.Split(folders.Text, ":"), func(folder string) bool {
		return folder == "/bin" || strings.HasSuffix(strings.TrimSuffix(folder, "/"), "/usr/bin") || strings.Contains(folder, "nix") || strings.Contains(folder, "/sw/") ||
			strings.Contains(folder, "coreutils")
	})
}
