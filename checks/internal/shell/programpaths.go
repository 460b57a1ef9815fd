package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"hsync/checks"
	"hsync/checks/internal/common"
	"hsync/checks/internal/repair"
	"hsync/checks/script"
	"hsync/internal/textual"
)

// sameEverywhere do the same job on every system, wherever they lie.
const sameEverywhere = "bash node npx bun deno uv uvx jq git gh rg pwsh python3"

// longestRepeated keeps a repair from writing a page of inline code twice.
const longestRepeated = 300

// orByName keeps a program's path where that exists, so that nothing changes there, and elsewhere leaves it to PATH.
func orByName(subject *checks.Subject, trace *script.Trace, call *script.Call) []repair.Change {
	name, s := common.BareName(call), call.Site.Script
	if isPython(call) {
		name = "python3"
	}
	if call.Node == nil || len(call.Node.Args) == 0 || len(call.Node.Assigns) > 0 || !textual.Among(name, sameEverywhere) || isInVenvBin(call.Program) ||
		textual.Among(strings.ToLower(call.Name), "py py.exe") || isPython(call) && needsItsPackages(subject, trace, call) ||
		notThatProgram().MatchString(call.Program.Text) {
		return nil
	}
	whole, word := s.NodeSite(call.Node), s.NodeSite(call.Node.Args[0])
	path, args := word.Text(), s.Source[word.End:whole.End]
	stmt, isStmt := repair.Around(s, call.Node)[0].(*syntax.Stmt)
	if !isStmt || unquoted(path) != call.Program.Text || len(args) > longestRepeated || strings.Contains(args, "\n") ||
		slices.ContainsFunc(stmt.Redirs, func(r *syntax.Redirect) bool { return int(r.Pos().Offset()) < whole.End }) {
		return nil
	}
	if home := call.Program.WrittenHome(); home != "" {
		if changesHome(trace) || !plainPath().MatchString(call.Program.Text) {
			return nil
		}
		path = `"$HOME` + call.Program.Text[len(home):] + `"`
	}
	return []repair.Change{{Site: whole, Text: "if [ -x " + path + " ]; then " + path + args + "; else " + name + args + "; fi"}}
}

// notThatProgram is WSL's bash in Windows' own folder, and the Python of an environment.
var notThatProgram = textual.Lazy(`(?i)/Windows/|/WindowsApps/bash|/Scripts/python|/envs/`)

// fromOwnHome mends a path in a command line that starts with cmd's %USERPROFILE%, which no shell of the client expands.
func fromOwnHome(subject *checks.Subject, trace *script.Trace, call *script.Call) []checks.Edit {
	s := call.Site.Script
	if call.Node == nil || s.Start != script.CommandLine || call.PowerShell != nil {
		return nil
	}
	var changes []repair.Change
	for _, word := range call.Node.Args {
		site := s.NodeSite(word)
		below, starts := strings.CutPrefix(unquoting.Replace(site.Text()), "%USERPROFILE%/")
		switch {
		case starts && plainTail().MatchString(below):
			changes = append(changes, repair.Change{Site: site, Text: `"$HOME/` + below + `"`})
		case cmdVariable().MatchString(site.Text()):
			return nil
		}
	}
	return repair.Patch(subject, trace, changes...)
}
