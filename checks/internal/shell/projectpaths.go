package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"hsync/checks"
	"hsync/checks/harness"
	"hsync/checks/internal/repair"
	"hsync/checks/script"
	"hsync/internal/textual"
)

var plainProjectScript = textual.Lazy(`^(?:\./)?(\.claude/[\w./-]+)$`)

// fromProjectRoot names from the project's root a script that one of the project's own command lines starts. A line
// that changes folder, or has a second such path, is left.
func fromProjectRoot(subject *checks.Subject, trace *script.Trace, s *script.Script) []checks.Edit {
	line, command := s.From.Script, trace.Command
	name := plainProjectScript().FindStringSubmatch(s.File.Name.Text)
	movesAway := func(call *script.Call) bool { return call.Site.Script == line && textual.Among(call.Name, "cd pushd") }
	isOwn := command.Hook != nil && command.Location.Path.Root == harness.ProjectRoot && s.File.Presence == harness.Present
	if !isOwn || name == nil || line.Start != script.CommandLine || strings.Count(line.Source, ".claude/") > 1 || slices.ContainsFunc(trace.Calls, movesAway) {
		return nil
	}
	var changes []repair.Change
	line.Walk(func(n syntax.Node) {
		if repair.Is[*syntax.Word](n) && strings.Trim(line.NodeSite(n).Text(), `"'`) == name[0] {
			changes = append(changes, repair.Change{Site: line.NodeSite(n), Text: `"$CLAUDE_PROJECT_DIR/` + name[1] + `"`})
		}
	})
	return repair.Patch(subject, trace, changes...)
}
