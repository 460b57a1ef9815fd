// Package catalog lists every check, and is the way to the checks from outside this folder.
package catalog

import (
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/ask"
	"hsync/checks/harness"
	"hsync/checks/internal/exposure"
	"hsync/checks/internal/filenames"
	"hsync/checks/internal/files"
	"hsync/checks/internal/hookio"
	"hsync/checks/internal/hooks"
	"hsync/checks/internal/inline"
	"hsync/checks/internal/instructions"
	"hsync/checks/internal/languages"
	"hsync/checks/internal/mcp"
	"hsync/checks/internal/memories"
	"hsync/checks/internal/packages"
	"hsync/checks/internal/permissions"
	"hsync/checks/internal/plugins"
	"hsync/checks/internal/scripts"
	"hsync/checks/internal/settings"
	"hsync/checks/internal/shell"
	"hsync/checks/internal/skills"
	"hsync/checks/live"
	"hsync/checks/needs"
)

// All lists every check, by id. Those with no Run describe results that are made elsewhere, and checks.Run passes them
// over.
func All() []*checks.Check {
	all := slices.Concat(
		settings.All, permissions.All, hooks.All, hookio.All, scripts.All, mcp.All, plugins.All, skills.All,
		instructions.All, memories.All, files.All, filenames.All, exposure.All, shell.All, languages.All, packages.All,
		inline.All, live.All(), ask.All(), betweenHosts, []*checks.Check{checks.Crashed, checks.BadPolicy, checks.ProjectGone, BadMarketplace, NotInRepository, LinkInRepository},
	)
	slices.SortFunc(all, func(a, b *checks.Check) int { return strings.Compare(a.ID, b.ID) })
	return all
}

// GuardUnread gives one skip for each guard that was not read to its end. Its Component is the hook.
var GuardUnread = scripts.GuardUnread

// MissingPackages is a note where the packages may be installed for the whole machine.
var MissingPackages = packages.Missing

// GitFiles names the files that the checks need git to be asked about.
func GitFiles(subject *checks.Subject) []string { return exposure.GitFiles(subject) }

// ContextCost estimates the tokens that each component adds to every call.
func ContextCost(inv *harness.Inventory) map[*harness.Component]int { return memories.Cost(inv) }

// These describe what differs between hosts. They have no Run, since package parity makes their results.
var (
	MissingFiles = &checks.Check{
		ID:       "parity.missing",
		Severity: checks.Medium,
		Title:    "Missing on some hosts",
		Cause:    "A component or a file that travels is on some hosts and not on others.",
		Hint:     "Copy it over, or list it under [[only]] in hsync.toml if it belongs to one host or system.",
	}
	DifferingFiles = &checks.Check{
		ID:       "parity.differs",
		Severity: checks.Medium,
		Title:    "Differs between hosts",
		Cause: "The hosts hold different content or execute bits. Settings are compared by value, without home paths, " +
			"secret values and per-host keys. In the table, hosts with the same letter hold the same version.",
		Hint: "See the difference with `hsync diff HOST PATH`.",
	}
	UnknownFiles = &checks.Check{
		ID:       "parity.unknown",
		Severity: checks.Low,
		Title:    "Cannot be compared",
		Cause:    "On some hosts the file is unreadable or is withheld, so it may or may not be the same.",
		Hint:     "Run `hsync fingerprint` on that host to see why it does not travel.",
	}
	LineEndings = &checks.Check{
		ID:       "parity.line-endings",
		Severity: checks.Low,
		Title:    "Differs only in line endings",
		Cause:    "The text is the same apart from CRLF or a byte order mark, usually through git's core.autocrlf.",
		Hint:     "If git carries the harness, add `* -text` to its .gitattributes and check the files out again.",
	}
	DifferingComponents = &checks.Check{
		ID:       "parity.component",
		Severity: checks.Medium,
		Title:    "A component loads on some hosts only",
		Cause: "The hosts' files do not explain it, so the difference is in what does not travel: MCP servers in " +
			".claude.json, installed plugins, scheduled jobs, or what each client version accepts.",
		Hint: "Set it up on the other hosts, or waive this if it is meant for some only.",
	}
	ClientVersions = &checks.Check{
		ID:       "parity.client-version",
		Severity: checks.Low,
		Title:    "Claude Code versions differ",
		Cause:    "Even patch releases of the client differ in the events, keys and files they accept.",
		Hint:     "Run `claude update` on the hosts that are behind.",
	}
	ToolVersions = &checks.Check{
		ID:       "parity.tool-version",
		Severity: checks.Low,
		Title:    "Tool versions differ",
		Cause: "A program that the harness starts has another major version on some hosts, or another minor version " +
			"where that is how it counts its releases, as Python does.",
		Hint: "Nothing is known to break. Bring the versions together if a hook behaves differently.",
	}
	DifferingBehaviour = &checks.Check{
		ID:       "parity.behaviour",
		Severity: checks.Critical,
		Title:    "A guard blocks on one host and not on another",
		Cause:    "Each host ran the hook on the same input, spelt as its own client would send it, and they decided differently.",
		Hint:     "Run `hsync doctor --live --verbose` on the host that lets it through.",
	}
	DifferingTools = &checks.Check{
		ID:       "parity.mcp-tools",
		Severity: checks.Medium,
		Title:    "An MCP server offers different tools",
		Cause:    "Each host started the server and listed its tools. Permission rules and matchers that name one work only where it exists.",
		Hint:     "Pin the server to one version on every host.",
	}
)

var betweenHosts = []*checks.Check{
	MissingFiles, DifferingFiles, LineEndings, UnknownFiles, DifferingComponents, DifferingDefinitions, ClientVersions, ToolVersions,
	DifferingBehaviour, DifferingTools, needs.LeftBehind,
}
