package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"hsync/checks/internal/repair"
	"hsync/checks/script"
	"hsync/internal/textual"
)

// withoutBashisms mends all the uses in a script. A command line keeps its shell if POSIX has a form for each.
func withoutBashisms(trace *script.Trace, s *script.Script, uses []featureUse) []repair.Change {
	var changes []repair.Change
	for _, use := range uses {
		posix := inPOSIX(s, use)
		if posix == nil || s.IsFile() {
			return switchToBash(trace, shellOf(s))
		}
		changes = append(changes, posix...)
	}
	return changes
}

func inPOSIX(s *script.Script, use featureUse) []repair.Change {
	switch n := use.node.(type) {
	case *syntax.Redirect:
		return bothStreams(s, n)
	case *syntax.CallExpr:
		if use.name == "source" && len(n.Args) == 2 {
			return []repair.Change{{Site: s.NodeSite(n.Args[0]), Text: "."}}
		}
		if at := slices.IndexFunc(n.Args, func(word *syntax.Word) bool { return word.Lit() == "==" }); at > 0 && strings.HasSuffix(use.name, " ==") {
			return []repair.Change{{Site: s.NodeSite(n.Args[at]), Text: "="}}
		}
	}
	return nil
}

var shLine = textual.Lazy(`^#! ?(?:/usr)?/bin/(?:env +)?sh( +-\w+)? *$`)

// switchToBash has bash read what sh read.
func switchToBash(trace *script.Trace, s *script.Script) []repair.Change {
	if slices.ContainsFunc(trace.Calls, func(call *script.Call) bool { return shellOf(call.Site.Script) == s && needsEchoOfSh(call) }) {
		return nil
	}
	first, _, _ := strings.Cut(s.Source, "\n")
	switch line := shLine().FindStringSubmatch(first); {
	case s.Start == script.CommandLine:
		return []repair.Change{{Site: s.Site(0, len(s.Source)), Text: "bash -c '" + repair.InSingleQuotes(s.Source) + "'"}}
	case s.Start == script.Direct && line != nil && line[1] != "":
		// Linux hands env the rest of the line as one word.
		return []repair.Change{{Site: s.Site(0, len(first)), Text: "#!/usr/bin/env bash\nset" + line[1]}}
	case s.Start == script.Direct && line != nil:
		return []repair.Change{{Site: s.Site(0, len(first)), Text: "#!/usr/bin/env bash"}}
	case s.Start != script.Direct && s.Caller != nil && isWrittenIn(s.Caller.Program, s.Caller):
		return []repair.Change{{Site: s.Caller.Program.Site, Text: "bash"}}
	}
	return nil
}

var echoEscape = textual.Lazy(`\\[0abcefnrtv]`)

// needsEchoOfSh holds for an escape that the echo of sh expands, on macOS too, and that of bash does not.
func needsEchoOfSh(call *script.Call) bool {
	return call.Name == "echo" && call.Builtin && len(call.Args) > 0 && call.Args[0].Text != "-e" &&
		slices.ContainsFunc(call.Args, func(v script.Value) bool { return echoEscape().MatchString(v.Text) })
}
