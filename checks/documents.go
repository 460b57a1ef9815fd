package checks

import (
	"slices"
	"strings"

	"hsync/checks/facts"
	"hsync/checks/harness"
	"hsync/checks/script"
)

// judgeDocuments applies the checks to each command in the text of a part's skills, commands and agents.
func judgeDocuments(inv *harness.Inventory, host *facts.Facts, part *harness.Part, collectors []*collector) (found []partFinding) {
	// Many documents may name one script. Where it is sound for one, it is for all.
	sound := map[string]bool{}
	for _, doc := range part.Documents {
		for _, command := range commandsToJudge(inv, host, doc) {
			isShared := command.Way == harness.Suggested && !strings.Contains(command.Text, "${CLAUDE_")
			if isShared && sound[command.Text] {
				continue
			}
			trace, before := script.FollowMentioned(inv, host, command), len(found)
			subject := &Subject{Harness: inv, Facts: host, Traces: []*script.Trace{trace}}
			for i, c := range collectors {
				if c.check.Document != nil {
					c.check.Document(subject, func(f Finding) { found = append(found, partFinding{i, doc.Location.Path, softened(command, f)}) })
				}
			}
			isMissing := func(s *script.Script) bool { return s.File.Presence == harness.Missing }
			if isShared && len(found) == before && !slices.ContainsFunc(trace.Scripts, isMissing) {
				sound[command.Text] = true
			}
		}
	}
	return found
}

// commandsToJudge leaves out the scripts that an installed plugin suggests, which are many and not the owner's to mend.
func commandsToJudge(inv *harness.Inventory, host *facts.Facts, doc *harness.Document) []*harness.Command {
	switch file := doc.Location.Path; {
	case !doc.IsMeantFor(host.OS) || file.Root == harness.MachineRoot:
		return nil
	case file.InInstalledPlugin():
		return inv.InlineCommandsOf(doc)
	}
	return inv.CommandsOf(doc)
}

// softened keeps a finding from holding anything back when the command may never run, or is someone else's to mend.
func softened(command *harness.Command, finding Finding) Finding {
	if command.Way != harness.Inline || command.Location.Path.InInstalledPlugin() {
		finding.Status = Warn
	}
	if command.Way == harness.Suggested && finding.Severity != Low && finding.Severity != Info {
		finding.Severity = Medium
	}
	if finding.At.Path.InInstalledPlugin() {
		finding.Edits = nil
	}
	finding.Related = append(slices.Clip(finding.Related), command.Location.Path)
	return finding
}

// hostForDocuments is the host as remembered work may know it. The programs that documents name are not probed, so a
// real host has no word on any, and a profile has those of its system.
func hostForDocuments(host *facts.Facts) *facts.Facts {
	fixed := harness.FixedFacts(host)
	if host.Stock {
		fixed.Tools = facts.Stock(host.OS).Tools
	}
	return fixed
}

// AlsoInDocuments has checks whose Run reads nothing but traces and files judge the commands of documents too.
func AlsoInDocuments(all ...*Check) []*Check {
	for _, check := range all {
		check.Document = check.Run
	}
	return all
}
