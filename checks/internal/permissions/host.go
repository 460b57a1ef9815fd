package permissions

import (
	"strings"

	"hsync/checks"
	"hsync/checks/client"
	"hsync/checks/facts"
	"hsync/checks/harness"
	"hsync/checks/internal/spelling"
)

// deadOnHost adds to deadRule what takes the host, its files or its servers to tell.
func deadOnHost(subject *checks.Subject, file *harness.Settings, list, text string) ruleFault {
	inv := subject.Harness
	fault := deadRule(inv.Schema, list, text)
	r, ok := Parse(text)
	if !ok || isRemark(text) || malformedRule(inv.Schema, list, text).why != "" {
		return fault
	}
	takesPath := inv.Schema.PathRules[r.Tool] != ""
	switch {
	case fault.why == oneSlash && hasTopFolder(inv, file, r.Content):
		return ruleFault{}
	case fault.why != "":
		return fault
	case takesPath && subject.Facts.OS != facts.Windows && strings.HasPrefix(r.Content, `~\`):
		return ruleFault{why: "only Windows takes backslashes for separators", meant: strings.ReplaceAll(text, `\`, "/")}
	case takesPath:
		return deadRoot(inv, file, r)
	}
	why, meant := spelling.JudgeServer(inv, r.Tool)
	if r.Tool = meant; why == "" {
		return ruleFault{}
	}
	// A project that hsync has not seen may have a server of the name written.
	return ruleFault{why: why, meant: r.String(), unsure: true}
}

func topFolder(pattern string) string {
	top, _, _ := strings.Cut(strings.TrimPrefix(pattern, "/"), "/")
	return top
}

// hasTopFolder reports whether the first name in a pattern is in the folder that one leading / stands for.
func hasTopFolder(inv *harness.Inventory, file *harness.Settings, pattern string) bool {
	root := harness.Path{Root: file.Location.Path.Root, Name: "."}
	return inv.Stat(root.Join(topFolder(pattern))).Presence == harness.Present
}

// deadRoot judges a path with one leading / by what is there.
func deadRoot(inv *harness.Inventory, file *harness.Settings, r Rule) ruleFault {
	top := topFolder(r.Content)
	if !strings.HasPrefix(r.Content, "/") || top == "" || hasTopFolder(inv, file, r.Content) {
		return ruleFault{}
	}
	switch inUserFolder := file.Location.Path.Root == harness.UserRoot; {
	case inv.Stat(inv.Locate("/"+top)).Dir && (inUserFolder || inv.Stat(inv.Locate(literalStart(r.Content))).Presence == harness.Present):
		r.Content = "/" + r.Content
		return ruleFault{why: oneSlash, meant: r.String(), unsure: true}
	case inUserFolder && client.Top(top).Traits == 0 && top != ".credentials.json" && top != "settings.local.json":
		absolute := Rule{r.Tool, "/" + r.Content, true}
		r.Content = r.Content[1:]
		return ruleFault{
			why: "in the user's settings a path with one leading / is relative to ~/.claude", unsure: true,
			hint: "Write " + r.String() + " for a path in each project, or " + absolute.String() + " for an absolute one.",
		}
	}
	return ruleFault{}
}

// literalStart is the part of a pattern before the first name that has a wildcard.
func literalStart(pattern string) string {
	if at := strings.IndexAny(pattern, "*?["); at >= 0 {
		return pattern[:strings.LastIndex(pattern[:at], "/")]
	}
	return pattern
}
