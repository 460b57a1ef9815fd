package scripts

import (
	"fmt"
	"strings"

	"hsync/checks"
	"hsync/checks/harness"
	"hsync/checks/internal/common"
	"hsync/checks/internal/packages"
	"hsync/checks/script"
	"hsync/internal/textual"
)

var namesOwnFolder = textual.Lazy(`CLAUDE_SKILL_DIR\}|/\.claude/skills/`)

// findMissingForDocument leaves a quoted command to skill.inline-example, and a skill's own files to skill.dead-link.
func findMissingForDocument(subject *checks.Subject, trace *script.Trace, report checks.Report) {
	command := trace.Command
	made := madePaths(subject.Traces)
	for _, s := range trace.Scripts {
		file := s.File.Path
		if command.Way == harness.Quoted || !IsLostScript(trace, s) || made.mayWrite(trace, file) || file.Root == harness.MachineRoot || s.File.Relative {
			continue
		}
		finding := missingScript(subject, trace, s)
		isDeadLink := command.Owner.Kind == harness.SkillKind && file.Within(command.Location.Path.Dir()) &&
			namesOwnFolder().MatchString(subject.Harness.Line(command.Location))
		switch {
		case s.From.Script.Start != script.CommandLine:
		case command.Way == harness.Inline && s.Tolerated:
			finding.Status = checks.Warn
		case command.Way == harness.Inline:
			finding.Message = fmt.Sprintf("%s does not exist, so the inline command fails and /%s does not load.", finding.Key, command.Owner.Name)
		case isDeadLink || common.IsPlaceholder(file.Name) || strings.HasPrefix(file.Name, "plugins/"):
			continue
		default:
			finding.Message = fmt.Sprintf("The model is told to run %s, which does not exist.", finding.Key)
			finding.Hint = "Restore the script, or correct or remove the line that names it."
		}
		packages.Excusing(subject, trace, report)(finding)
	}
}

// findDeadPathsForDocument cannot know what hooks or the model write, so it minds a missing file only where the client
// itself is to read it.
func findDeadPathsForDocument(_ *checks.Subject, trace *script.Trace, report checks.Report) {
	findAbandonedState(trace, report)
	for _, use := range trace.Uses {
		if trace.Command.Way != harness.Inline || use.Site.Script.Start != script.CommandLine || use.Access != script.Read || use.Guarded {
			continue
		}
		if finding, dead := deadPath(use); dead {
			finding.Status = checks.Warn
			report(finding)
		}
	}
}
