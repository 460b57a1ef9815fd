// Package mcp holds the checks for MCP servers that the client skips, never sees or starts with the wrong values.
package mcp

import (
	"fmt"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/facts"
	"hsync/checks/harness"
	"hsync/checks/internal/common"
	"hsync/checks/internal/files"
	"hsync/checks/internal/repair"
	"hsync/checks/internal/spelling"
	"hsync/internal/jsondoc"
	"hsync/internal/textual"
)

// All lists the checks.
var All = []*checks.Check{mcpMalformed, mcpVariable, mcpMisplaced, mcpLauncher, mcpFolder}

// aboutServer starts a finding. An entry's line may hold a secret, so it is never the evidence.
func aboutServer(server *harness.Server, key, message string) checks.Finding {
	return checks.Finding{At: server.Location, Component: server.Component, Key: server.Name + " " + key, Evidence: server.Name, Message: message}
}

var mcpMalformed = &checks.Check{
	ID:       "mcp.malformed",
	Severity: checks.High,
	Title:    "An MCP server's entry is malformed",
	Cause: `A local server needs "command", with "args" a list and "env" an object of strings. A remote one needs "type" and a ` +
		`whole "url". The client skips any other entry, and ignores fields it does not know, "disabled" among them.`,
	Hint: `Write {"command": "prog", "args": ["..."]} or {"type": "http", "url": "https://..."}.`,
	Run: common.OnInventory(func(inv *harness.Inventory, report checks.Report) {
		for _, server := range inv.Servers {
			url := server.Entry.Get("url").Text()
			switch {
			case common.IsParked(server.Name):
			case server.Malformed:
				finding := aboutServer(server, "", fmt.Sprintf("The client skips %s, because %s.", server.Name, server.Reason))
				finding.Status = common.UnlessAhead(inv)
				report(finding)
			case !server.Loads:
			case server.Command == nil && !strings.Contains(url, "://") && !strings.Contains(url, "$"):
				finding := aboutServer(server, "", fmt.Sprintf("%s cannot connect, because its url does not start with http:// or the like.", server.Name))
				finding.Hint = "Put https:// or http:// before the address."
				report(finding)
			default:
				reportIgnoredFields(server, report)
			}
		}
	}),
}

var borrowedServerFields = map[string]string{"arguments": "args", "arg": "args", "environment": "env", "envs": "env", "header": "headers"}

func reportIgnoredFields(server *harness.Server, report checks.Report) {
	for _, field := range server.Entry.Members() {
		key := field.Key()
		finding := aboutServer(server, key, "")
		switch meant := borrowedServerFields[key]; {
		case key == "disabled" && field.Bool(), key == "enabled" && common.IsFalse(field):
			finding.Message = fmt.Sprintf("%s still starts, because the client ignores %q.", server.Name, key)
			finding.Hint = "Switch it off with /mcp, or remove the entry."
		case meant != "" && !common.IsEmpty(field):
			finding.Message = fmt.Sprintf("%s starts without its %q, because the field is spelt %q.", server.Name, key, meant)
			finding.Hint = fmt.Sprintf("Rename it to %q.", meant)
		default:
			continue
		}
		finding.Severity = checks.Medium
		report(finding)
	}
}

var mcpVariable = &checks.Check{
	ID:        "mcp.variable",
	Severity:  checks.High,
	PerSystem: true,
	Title:     "A variable in an MCP entry is not filled in",
	Cause: "The client fills in ${NAME} and ${NAME:-default} from its own environment. $NAME, ~, an editor's placeholders and " +
		"a name that is not set all stay as written. A name counts as set if the settings, the environment of hsync or a shell profile sets it.",
	Hint: "Write ${NAME}, and set NAME in the settings' env or give a default.",
	Run: func(subject *checks.Subject, report checks.Report) {
		for _, server := range subject.Harness.Servers {
			if !server.Loads {
				continue
			}
			for value := range server.Entry.All() {
				if finding, found := judgeVariables(subject, server, value); found {
					report(common.ForOwner(finding))
				}
			}
		}
	},
}

var (
	placeholder  = textual.Lazy(`\$\{((?:env:|input:)?\w+)\}`)
	inlineOption = textual.Lazy(`^-[eilu]*c$`)
	editorsOwn   = textual.Lazy(`^(?:env:|input:|workspace(?:Folder|Root)|userHome$|pathSeparator$)`)
)

func judgeVariables(subject *checks.Subject, server *harness.Server, value *jsondoc.Node) (checks.Finding, bool) {
	field := strings.TrimPrefix(value.Name(), server.Entry.Name()+".")
	top, _, _ := strings.Cut(field, ".")
	if !slices.Contains([]string{"command", "args", "env", "url", "headers"}, top) {
		return checks.Finding{}, false
	}
	finding := aboutServer(server, field, "")
	// The command line has a check of its own.
	if top != "command" && top != "args" && !common.ReadByShell().MatchString(value.Key()) {
		switch {
		case common.BareVariable().MatchString(value.Text()):
			finding.Message = fmt.Sprintf("%s gets its %s as written, because only ${NAME} is expanded.", server.Name, field)
			finding.Hint = "Write the variable as ${NAME}. Nothing runs a $(command) here."
			return finding, true
		case common.LeadingTilde().MatchString(value.Text()):
			finding.Severity, finding.Status = checks.Medium, checks.Warn
			finding.Message = fmt.Sprintf("%s gets its %s with a literal ~.", server.Name, field)
			finding.Hint = "Write ${HOME} for the ~, or ${USERPROFILE} on Windows."
			return finding, true
		}
	}
	for _, match := range placeholder().FindAllStringSubmatch(value.Text(), -1) {
		name := match[1]
		// Messages give the bare name, since the placeholder may be the whole value, which reports hide.
		switch set, known := isSet(subject, server, name); {
		case known && !set:
			finding.Severity, finding.Status = checks.High, checks.Warn
			finding.Message = fmt.Sprintf("%s gets its %s as written, because nothing sets %s for the client.", server.Name, field, name)
			finding.Hint = unsetHint(name)
			return finding, true
		case !known:
			finding.Severity, finding.Status = checks.Info, checks.Skip
			finding.Message = fmt.Sprintf("%s needs %s from the environment that the client starts in, which hsync cannot see.", server.Name, name)
		}
	}
	return finding, finding.Message != ""
}

func unsetHint(name string) string {
	switch {
	case name == "CLAUDE_PROJECT_DIR", strings.HasPrefix(name, "workspace"):
		return "Write ${CLAUDE_PROJECT_DIR:-.}, since a server starts in the project's folder."
	case editorsOwn().MatchString(name):
		return "That placeholder is an editor's. Write ${NAME} for a variable that is set, such as ${HOME}."
	}
	return fmt.Sprintf("Set %s in the settings' env or your shell's profile, or give it a default after :- inside the braces.", name)
}

func isSet(subject *checks.Subject, server *harness.Server, name string) (set, known bool) {
	windows := subject.Facts.OS == facts.Windows
	value, _ := subject.Harness.Setting("env", name)
	switch {
	case value != nil, name == "PATH":
		return true, true
	case editorsOwn().MatchString(name):
		return false, true
	case name == "CLAUDE_PROJECT_DIR":
		// The server gets it and the client does not have it, so outside a plugin only a shell fills it in.
		inShell := server.Command != nil && slices.ContainsFunc(server.Command.Args, inlineOption().MatchString)
		return server.Scope == harness.PluginScope || inShell, true
	case strings.HasPrefix(name, "CLAUDE_PLUGIN_"):
		return server.Scope == harness.PluginScope, true
	case slices.Contains([]string{"USERPROFILE", "APPDATA", "LOCALAPPDATA"}, name):
		return windows, true
	case (name == "HOME" || name == "USER" || name == "PWD") && !windows:
		return true, true
	}
	set, known = subject.Facts.Variables[name]
	return set, known
}

var mcpMisplaced = &checks.Check{
	ID:       "mcp.misplaced",
	Severity: checks.High,
	Title:    "MCP servers are listed where the client does not look",
	Cause: `The client reads "mcpServers" from ~/.claude.json and from .mcp.json at the top of a project. It ignores the key ` +
		"in settings files, and reads no MCP file inside a .claude folder.",
	Hint: "Add each with `claude mcp add --scope user`, or list them under \"mcpServers\" in the project's .mcp.json.",
	Run: common.OnInventory(func(inv *harness.Inventory, report checks.Report) {
		for _, file := range inv.Settings {
			for _, value := range file.Get().Members() {
				if key := spelling.Letters(value.Key()); (key == "mcpservers" || key == "mcp") && !common.IsParked(value.Key()) {
					reportStrayServers(inv, common.LineOf(file.Component, value), value, checks.Fail, func(finding checks.Finding) {
						finding.Edits = moveToProjectFile(inv, file, value)
						report(finding)
					})
				}
			}
		}
		for _, p := range unreadMCPFiles(inv) {
			// It may be handed to --mcp-config, or be there for sessions started in that folder.
			reportStrayServers(inv, harness.Location{Path: p}, inv.JSON(p), checks.Warn, report)
		}
		project := harness.Path{Root: harness.ProjectRoot, Name: ".mcp.json"}
		if root := inv.JSON(project); root.Get("mcpServers") == nil {
			reportStrayServers(inv, harness.Location{Path: project}, root, checks.Fail, report)
		}
	}),
}

// moveToProjectFile takes servers from a project's shared settings to its .mcp.json, where the client asks before it
// starts one. Those of other settings stay: they are private, and ~/.claude.json is the client's to write.
func moveToProjectFile(inv *harness.Inventory, file *harness.Settings, servers *jsondoc.Node) []checks.Edit {
	shared := harness.Path{Root: harness.ProjectRoot, Name: ".claude/settings.json"}
	isOdd := func(entry *jsondoc.Node) bool {
		isStarted := entry.Get("command") != nil || entry.Get("url") != nil && entry.Get("type") != nil
		isListed := slices.ContainsFunc(inv.Servers, func(s *harness.Server) bool { return s.Name == entry.Key() })
		return !isStarted || isListed || entry.Get("disabled") != nil || entry.Get("enabled") != nil
	}
	if file.Location.Path != shared || servers.Key() != "mcpServers" || slices.ContainsFunc(servers.Members(), isOdd) {
		return nil
	}
	from, to := repair.NewDraft(inv, shared), repair.NewDraft(inv, harness.Path{Root: harness.ProjectRoot, Name: ".mcp.json"})
	from.Delete(servers.Path())
	to.Merge(servers.Path(), file.Doc, servers)
	removed, added := from.Edits(), to.Edits()
	if removed == nil || added == nil {
		return nil
	}
	return append(removed, added...)
}

func unreadMCPFiles(inv *harness.Inventory) []harness.Path {
	var paths []harness.Path
	for _, base := range common.ClaudeFolders {
		for _, p := range inv.List(base) {
			name := spelling.Letters(strings.TrimPrefix(p.Base(), "."))
			if slices.Contains([]string{"mcp.json", "mcpservers.json", "mcpsettings.json", "claudedesktopconfig.json"}, name) &&
				!common.IsPluginToo(inv, base) && !files.IsNamedInScript(inv, p.Base()) {
				paths = append(paths, p)
			}
		}
	}
	return paths
}

// reportStrayServers reports the entries below a value that are not also configured where the client reads them.
func reportStrayServers(inv *harness.Inventory, at harness.Location, value *jsondoc.Node, status checks.Status, report checks.Report) {
	var lost []string
	for entry := range value.All() {
		isServer := entry != value && (entry.Get("command") != nil || entry.Get("url") != nil)
		if isServer && !slices.ContainsFunc(inv.Servers, func(s *harness.Server) bool { return s.Name == entry.Key() }) {
			lost = append(lost, entry.Key())
		}
	}
	if lost != nil {
		names := strings.Join(lost, ", ")
		report(checks.Finding{At: at, Status: status, Evidence: names, Message: fmt.Sprintf("The client does not read MCP servers from here, so it never starts %s.", names)})
	}
}
