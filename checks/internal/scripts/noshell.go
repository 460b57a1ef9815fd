package scripts

import (
	"path"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/harness"
	"hsync/checks/internal/common"
	"hsync/checks/script"
	"hsync/internal/textual"
)

var commandNoShell = &checks.Check{
	ID:       "command.no-shell",
	Severity: checks.High,
	Title:    "A command counts on a shell that it does not get",
	Cause: `An MCP server, and a hook that has "args", are started with no shell. "command" is then one program's name, and ` +
		"~ and $NAME stay as written. A hook gets only ${CLAUDE_…} paths filled in, and a server any ${NAME}.",
	Hint: `Put only the program in "command" and each argument in "args". For a hook, leave "args" out to get a shell; for a server, write ${NAME}, and ${HOME} for ~.`,
	Run: common.EachTrace(func(_ *checks.Subject, trace *script.Trace, report checks.Report) {
		if !trace.Command.Exec || trace.Command.Owner.Kind == harness.JobKind {
			return
		}
		if finding := needsShell(trace); finding.Message != "" {
			finding.At, finding.Component, finding.Key = trace.Command.Location, trace.Command.Owner, trace.Command.Owner.Name
			if trace.Guards() && finding.Status == "" {
				finding.Severity = checks.Critical
			}
			report(common.ForOwner(finding))
		}
	}),
}

var (
	// startsAsProgram is a first word that is no start of a path with a space in it.
	startsAsProgram = textual.Lazy(`^[\w.-]+\s+\S|\s-{1,2}[a-z]|^\S+\.(?:sh|py|js|exe)\s|^/\S*/bin/\S+\s|^"`)
	clientsOwn      = textual.Lazy(`\$\{(?:CLAUDE_(?:PROJECT_DIR|PLUGIN_ROOT|PLUGIN_DATA|SKILL_DIR)|user_config\.\w+)\}`)
)

func needsShell(trace *script.Trace) checks.Finding {
	c := trace.Command
	name := c.Owner.Ref()
	switch {
	case startsAsProgram().MatchString(c.Text):
		return checks.Finding{Message: name + ` does not start, because all of "command" is taken as the name of a program.`}
	case slices.ContainsFunc(trace.Scripts, func(s *script.Script) bool { return s.File.Unexpanded }):
		// That is reported as a script that does not exist.
	case staysLiteral(c, c.Text) || common.LeadingTilde().MatchString(c.Text):
		return checks.Finding{Message: name + ` does not start, because nothing expands the ~ or variable in "command".`, Hint: HowToNameHome(c)}
	case slices.ContainsFunc(append([]string{path.Base(c.Text)}, c.Args...), expandsItself):
	case slices.ContainsFunc(c.Args, func(arg string) bool { return staysLiteral(c, arg) || common.LeadingTilde().MatchString(arg) }):
		return checks.Finding{Severity: checks.Medium, Status: checks.Warn, Message: name + " gets an argument with its ~ or variable unexpanded.", Hint: HowToNameHome(c)}
	}
	return checks.Finding{}
}

func staysLiteral(c *harness.Command, word string) bool {
	if c.Hook == nil {
		return common.BareVariable().MatchString(word)
	}
	return common.AnyVariable().MatchString(clientsOwn().ReplaceAllString(word, "x"))
}

// expandsItself reports whether a word hands the rest to a shell, to code, or to a program known to expand paths.
func expandsItself(word string) bool {
	return slices.Contains([]string{"-c", "-lc", "-ic", "-ec", "-e", "/c", "-command", "wsl", "wsl.exe", "ssh"}, strings.ToLower(word)) ||
		strings.Contains(word, "server-filesystem")
}
