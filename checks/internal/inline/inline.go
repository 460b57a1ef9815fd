// Package inline holds the checks for the commands that the client runs as it loads a skill or a command. If one is
// refused or fails, the model gets none of the text.
package inline

import (
	"fmt"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/harness"
	"hsync/checks/internal/common"
	"hsync/checks/script"
	"hsync/internal/textual"
)

// All lists the checks.
var All = []*checks.Check{inlineExample, inlineFails, inlineNotAllowed}

var inlineExample = &checks.Check{
	ID: "skill.inline-example", Severity: checks.High,
	Title: "An example of an inline command is run",
	Cause: "The client runs every !`command` in a skill or command, even inside a code fence or span. When one fails, the " +
		"model gets none of the text.",
	Hint: "Describe the syntax in words, or move the example to a file that the skill links to.",
	Document: common.EachTrace(func(_ *checks.Subject, trace *script.Trace, report checks.Report) {
		if command := trace.Command; command.Way == harness.Quoted && (isMadeUp(command.Text) || needsAbsentScript(trace)) {
			report(checks.Finding{
				At: command.Location, Component: command.Owner,
				Message: fmt.Sprintf("The client runs this inline command although it is quoted as code. Where it fails, /%s does not load.", command.Owner.Name),
			})
		}
	}),
}

var standsForCommand = textual.Lazy(`^(?:(?:shell[ -]|bash[ -]|some[ -])?(?:command|cmd)|\.\.\.|<.*>|[^\x00-\x7f].*)$`)

// isMadeUp reports whether a command only stands for one.
func isMadeUp(text string) bool {
	program, _, _ := strings.Cut(text, " ")
	return standsForCommand().MatchString(text) || common.IsPlaceholder(program) || strings.HasSuffix(program, ".sh") && !strings.Contains(program, "/")
}

// needsAbsentScript reports whether the command line is none, or runs a script that is missing or is some project's.
func needsAbsentScript(trace *script.Trace) bool {
	return slices.ContainsFunc(trace.Scripts, func(s *script.Script) bool {
		if s.Start == script.CommandLine {
			return s.Malformed()
		}
		absent := s.File.Presence == harness.Missing || s.File.Relative && s.File.Presence != harness.Present
		return s.IsFile() && s.From.Script.Start == script.CommandLine && absent && !s.Tolerated && !s.Guarded
	})
}

var inlineFails = &checks.Check{
	ID: "skill.inline-fails", Severity: checks.High,
	Title: "An inline command cannot find the skill's files",
	Cause: "An inline command starts in the session's folder, not the skill's. The client writes the skill's folder in place " +
		"of ${CLAUDE_SKILL_DIR}, braces included, and sets no such variable. When the command fails, the model gets none of the text.",
	Hint:     `Start the path from "${CLAUDE_SKILL_DIR}", with the braces.`,
	Document: common.EachTrace(findLostFolders),
}

func findLostFolders(subject *checks.Subject, trace *script.Trace, report checks.Report) {
	command := trace.Command
	if command.Way != harness.Inline {
		return
	}
	lost := func(key, cause string, inDoubt bool) {
		report(checks.Finding{
			At: command.Location, Component: command.Owner, Key: key, Status: checks.WarnIf(inDoubt),
			Message: fmt.Sprintf("%s, so the inline command of /%s fails.", cause, command.Owner.Name),
		})
	}
	if strings.Contains(command.Text, "$CLAUDE_SKILL_DIR/") || strings.Contains(command.Text, `$CLAUDE_SKILL_DIR"/`) {
		lost("CLAUDE_SKILL_DIR", "Without its braces $CLAUDE_SKILL_DIR is empty", strings.Contains(command.Text, "||"))
	}
	var files []script.Target
	for _, s := range trace.Scripts {
		if s.IsFile() && s.From.Script.Start == script.CommandLine && !s.Guarded {
			files = append(files, s.File)
		}
	}
	for _, use := range trace.Uses {
		if use.Access == script.Read && use.Site.Script.Start == script.CommandLine && !use.Guarded && !use.Tolerated {
			files = append(files, use.File)
		}
	}
	for _, file := range files {
		own := command.Location.Path.Dir().Join(file.Name.Text)
		isAstray := file.Relative && file.Name.Known() && (file.Astray || file.Presence != harness.Present)
		if info := subject.Harness.Stat(own); isAstray && command.Owner.Kind == harness.SkillKind && info.Presence == harness.Present && !info.Dir {
			// A project may have a file of that name too.
			lost(own.Base(), file.Name.Text+" is looked for in the session's folder and not in the skill's", true)
		}
	}
}
