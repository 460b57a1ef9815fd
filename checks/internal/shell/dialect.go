package shell

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"
	"mvdan.cc/sh/v3/syntax"

	"hsync/checks"
	"hsync/checks/facts"
	"hsync/checks/harness"
	"hsync/checks/internal/common"
	"hsync/checks/internal/repair"
	"hsync/checks/script"
	"hsync/internal/textual"
)

var shellBashism = &checks.Check{
	ID: "shell.bashism", Severity: checks.High, PerSystem: true,
	Title: "Bash syntax is run by sh",
	Cause: "The client gives each command line to /bin/sh. That is bash on macOS and in Git Bash, but dash on Debian and " +
		"Ubuntu, which has no [[, arrays, <<<, source or pipefail. The same goes for #!/bin/sh and for sh FILE.",
	Hint: "Put the code in a script that starts with #!/usr/bin/env bash, and run it by name or with bash.",
	Run:  repair.Together(eachCommand(common.EachScript(findBashisms))),
}

// asksBashVersion reports whether a script, or one that shares its shell, looks at which shell it has.
func asksBashVersion(trace *script.Trace, s *script.Script) bool {
	return slices.ContainsFunc(trace.Scripts, func(other *script.Script) bool {
		return shellOf(other) == shellOf(s) && other.Says("BASH_VERS", `"$BASH"`)
	})
}

// shellOf is the script that started the shell which reads s.
func shellOf(s *script.Script) *script.Script {
	for s.Caller != nil && s.Caller.Builtin {
		s = s.From.Script
	}
	return s
}

func findBashisms(subject *checks.Subject, trace *script.Trace, s *script.Script, report checks.Report) {
	dash := s.Interpreter == "dash" || s.Interpreter == "sh" && subject.Facts.Shell.Kind == facts.PosixShell
	if !dash || s.Shell == nil || asksBashVersion(trace, s) {
		return
	}
	uses := slices.DeleteFunc(bashFeatures(trace, s), func(use featureUse) bool { return use.dash == same || use.handled })
	edits := repair.Patch(subject, trace, withoutBashisms(trace, s, uses)...)
	for _, use := range uses {
		finding := bashism(trace, s, use)
		finding.Edits = edits
		report(finding)
	}
}

func bashism(trace *script.Trace, s *script.Script, use featureUse) checks.Finding {
	shell := shellOf(s)
	finding := checks.Finding{At: use.site.Location(), Key: keyIn(trace, s, "")}
	if shell.From.Script != nil {
		finding.Related = []harness.Path{shell.At.Path, shell.From.Location().Path}
	}
	var loss string
	switch {
	case use.dash == stops:
		finding.Severity, loss = stoppedShell(trace)
	case use.dash == misreads:
		finding.Severity, loss = checks.Medium, "the line does something else"
	case enforces(trace):
		finding.Severity, loss = checks.Critical, "that command always fails and the guard decides without it"
	default:
		loss = "that command always fails"
	}
	finding.Message = fmt.Sprintf("Here sh is dash, which has no %s, so %s.", use.name, loss)
	return finding
}

var shellNewBash = &checks.Check{
	ID: "shell.bash-version", Severity: checks.High, PerSystem: true,
	Title: "Script needs a newer bash",
	Cause: "macOS comes with bash 3.2, which has no mapfile, declare -A, ${name,,} or other additions of bash 4 and 5. " +
		"A newer one from Homebrew does not replace /bin/bash.",
	Hint: "Use what bash 3.2 has: a while read loop for mapfile, tr for ${name,,}, case for an associative array.",
	Run:  repair.Together(eachCommand(common.EachScript(findNewBashFeatures))),
}

// bashVersion is that of the bash which reads a script. It is empty for another shell, and when it is not known.
func bashVersion(host *facts.Facts, trace *script.Trace, s *script.Script) string {
	s = shellOf(s)
	program := s.Interpreter
	if i := slices.IndexFunc(trace.Calls, func(c *script.Call) bool { return c.Site.Script == s && isShebang(c) }); i >= 0 {
		program = trace.Calls[i].Program.Text
	} else if s.Caller != nil && s.Start != script.Direct {
		program = s.Caller.Program.Text
	}
	switch {
	case s.Interpreter == "sh", program == "/bin/bash" && host.OS == facts.Darwin:
		return host.Shell.Version
	case program == "bash":
		return host.Bash.Version
	}
	return ""
}

func findNewBashFeatures(subject *checks.Subject, trace *script.Trace, s *script.Script, report checks.Report) {
	if s.Shell == nil {
		return
	}
	has, err := version.NewVersion(bashVersion(subject.Facts, trace, s))
	if err != nil || has.Segments()[0] > 4 || asksBashVersion(trace, s) {
		return
	}
	for _, use := range append(bashFeatures(trace, s), emptyArrays(s)...) {
		if use.since == "" || use.handled || !has.LessThan(version.Must(version.NewVersion(use.since))) {
			continue
		}
		finding := checks.Finding{
			At: use.site.Location(), Key: keyIn(trace, s, use.name),
			Message: fmt.Sprintf("The script uses %s, which needs bash %s, and here it is read by bash %s.", use.name, use.since, has),
			Edits:   repair.Patch(subject, trace, forOlderBash(s, use)...),
		}
		if use.name == emptyArray {
			finding.Hint = `Write ${name[@]+"${name[@]}"}, which gives nothing for an empty array.`
		}
		switch {
		case use.mayPass:
			finding.Severity, finding.Status = checks.Medium, checks.Warn
		case enforces(trace):
			finding.Severity = checks.Critical
		}
		report(finding)
	}
}

const emptyArray = "an array that may be empty under set -u"

var noUnset = textual.Lazy(`(?m)^\s*set +(-[a-z]*u|-o nounset)`)

// emptyArrays finds a whole array expanded under set -u, where it starts empty and nothing looks at its length.
// Before 4.4 bash takes an empty array for unset.
func emptyArrays(s *script.Script) []featureUse {
	if !noUnset().MatchString(s.Source) || strings.Contains(s.Source, "set +u") {
		return nil
	}
	var uses []featureUse
	startsEmpty := map[string]bool{}
	for _, stmt := range s.Shell.Stmts {
		if call, ok := stmt.Cmd.(*syntax.CallExpr); ok && len(call.Assigns) == 1 && call.Assigns[0].Array != nil {
			startsEmpty[call.Assigns[0].Name.Value] = len(call.Assigns[0].Array.Elems) == 0
		}
	}
	var optional []script.Site
	s.Walk(func(n syntax.Node) {
		switch n := n.(type) {
		case *syntax.Stmt:
			if branch, is := n.Cmd.(*syntax.IfClause); is && branch.Else == nil {
				optional = append(optional, s.NodeSite(n))
			}
		case *syntax.ForClause, *syntax.WhileClause:
			// A loop that fills the array may be sure to turn.
			maps.DeleteFunc(startsEmpty, func(name string, _ bool) bool { return strings.Contains(s.NodeSite(n).Text(), name+"+=") })
		}
		p, ok := n.(*syntax.ParamExp)
		if !ok || p.Param == nil || !startsEmpty[p.Param.Value] {
			return
		}
		name, site := p.Param.Value, s.NodeSite(p)
		fills := strings.Count(s.Source, name+"=(") - 1
		for _, branch := range optional {
			if branch.End <= site.Start {
				fills -= strings.Count(branch.Text(), name+"=(")
			}
		}
		careful := s.Says("${#"+name, name+"[@]+", name+"[@]:") || fills > 0
		if site.Text() == "${"+name+"[@]}" && !careful {
			uses = append(uses, featureUse{feature: feature{emptyArray, same, "4.4"}, site: site, node: p, mayPass: true})
		}
	})
	return uses
}
