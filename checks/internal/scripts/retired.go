package scripts

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/client"
	"hsync/checks/harness"
	"hsync/checks/script"
)

func retiredPath(use *script.Use) (checks.Finding, bool) {
	p := pathOf(use)
	top, _, _ := strings.Cut(p.Name, "/")
	finding := checks.Finding{
		At: use.Site.Location(), Key: p.Name, Related: []harness.Path{p},
		Message: fmt.Sprintf("The script reads %s, but the client has retired %s/ and clears old files from it.", p.Name, top),
		Hint:    "Keep what the script needs in a folder of your own.",
	}
	if top == "todos" {
		finding.Hint = "The client now keeps its task lists in tasks/. Read those, or drop this step."
	}
	return finding, p.Root == harness.UserRoot && client.Top(top).Is(client.Retired) && !isLogName(p.Name)
}

// pathOf is the file of a use, or as much of its folder as is known.
func pathOf(use *script.Use) harness.Path {
	if use.File.Path.Root == "" {
		return use.File.Folder
	}
	return use.File.Path
}

// findAbandonedState reports reads of what only the client ever wrote. A test for the folder does not help, since it
// will never be there again.
func findAbandonedState(trace *script.Trace, report checks.Report) {
	knowsTasks := slices.ContainsFunc(trace.Uses, func(use *script.Use) bool { return strings.HasPrefix(pathOf(use).Name, "tasks") })
	made := madePaths([]*script.Trace{trace})
	for _, use := range trace.Uses {
		top, _, _ := strings.Cut(pathOf(use).Name, "/")
		if use.Access != script.Read || knowsTasks || !client.Top(top).Is(client.HostState) {
			continue
		}
		if finding, retired := retiredPath(use); retired && !made.covers(finding.Related[0]) {
			finding.Status = checks.Warn
			report(finding)
		}
	}
}

var namesAbandonedState = &harness.Derived[bool]{From: func(data []byte) bool {
	return bytes.Contains(data, []byte("todos")) || bytes.Contains(data, []byte("statsig"))
}}

// findInLooseScripts looks at the scripts that may be run by hand, since this fault needs no caller to show.
func findInLooseScripts(subject *checks.Subject, report checks.Report) {
	inv := subject.Harness
	for _, c := range inv.Rest().Components {
		if c.Kind != harness.ScriptKind || !strings.HasPrefix(c.Name, "scripts/") || !namesAbandonedState.Of(inv, c.Location.Path) {
			continue
		}
		if command := inv.ScriptCommand(c); command != nil {
			findAbandonedState(script.FollowOne(inv, subject.Facts, command), report)
		}
	}
}
