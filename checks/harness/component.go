package harness

import (
	"slices"
	"strings"

	"hsync/checks/facts"
	"hsync/internal/textual"
)

// Kind is what a component is to the client.
type Kind string

// The kinds of component.
const (
	SkillKind        Kind = "skill"
	CommandKind      Kind = "command"
	AgentKind        Kind = "agent"
	WorkflowKind     Kind = "workflow"
	RuleKind         Kind = "rule"
	InstructionsKind Kind = "instructions"
	OutputStyleKind  Kind = "output-style"
	HookKind         Kind = "hook"
	StatusLineKind   Kind = "statusline"
	HelperKind       Kind = "helper"
	ScriptKind       Kind = "script"
	MCPKind          Kind = "mcp"
	PluginKind       Kind = "plugin"
	ModKind          Kind = "mod"
	MemoryKind       Kind = "memory"
	JobKind          Kind = "job"
	SettingsKind     Kind = "settings"
)

// Scope is the layer that a component comes from.
type Scope string

// The scopes.
const (
	UserScope    Scope = "user"
	ProjectScope Scope = "project"
	LocalScope   Scope = "local"
	PluginScope  Scope = "plugin"
)

// Component is one configured thing. Configured does not mean used.
type Component struct {
	Kind Kind
	// Name is what the client calls it. It is the same on every host, and never holds a secret or a home path.
	Name        string
	Scope       Scope
	Location    Location
	Description string
	Loads       bool
	// Reason says why it does not load.
	Reason string
	// Platforms is set when the owner marked the component as meant for some systems only.
	Platforms []facts.OS
}

// Ref is the KIND/NAME spelling that commands and reports use.
func (k Kind) Ref(name string) string { return string(k) + "/" + name }

// Ref is the component's KIND/NAME.
func (c *Component) Ref() string { return c.Kind.Ref(c.Name) }

// IsMeantFor is false for a system that the owner has marked the component as not for. What has no component is for all.
func (c *Component) IsMeantFor(system facts.OS) bool {
	return c == nil || len(c.Platforms) == 0 || slices.Contains(c.Platforms, system)
}

// Command is a command line that the client or a scheduler starts: a hook, the status line, a settings helper,
// a stdio MCP server or a scheduled job. CommandsOf gives those in the text of a document.
type Command struct {
	Owner *Component
	// Location is the line of Text, and Pointer its JSON pointer when the file is JSON.
	Location Location
	Pointer  string
	Text     string
	// Exec means no shell reads Text: it names a program, and Args are its arguments.
	Exec bool
	Args []string
	// PowerShell is set by "shell": "powershell", and Bash by "shell": "bash".
	PowerShell, Bash bool
	// Env holds what the client adds to the environment: settings env, an MCP entry's env, CLAUDE_PLUGIN_ROOT and,
	// when there is a workspace, CLAUDE_PROJECT_DIR. Values may be secret.
	Env map[string]string
	// Hook is nil unless the command is a hook's.
	Hook *Hook
	Way  Way
}

// firstWord ends at white space outside quotes. As in the client, ; and | do not end it.
var firstWord = textual.Lazy(`^\s*(?:"[^"]*"|'[^']*'|\\.|[^\s"'\\])*`)

// GitBashLine is the command line as the Windows client gives it to Git Bash. It puts bash in front of a first word
// that ends in .sh, so that script's #! line counts for nothing.
func GitBashLine(line string) string {
	if strings.HasSuffix(strings.TrimRight(firstWord().FindString(line), `"'`), ".sh") {
		return "bash " + line
	}
	return line
}
