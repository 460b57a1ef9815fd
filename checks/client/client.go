// Package client says what each version of Claude Code accepts. The knowledge is data, in the YAML files beside this
// one, so that following a new release means editing a table and no check.
package client

import (
	"embed"
	"fmt"
	"slices"
	"sync"

	"github.com/hashicorp/go-version"
	"go.yaml.in/yaml/v3"
)

// Schema is what one version of the client accepts. It is shared, so callers must not change it.
type Schema struct {
	// Version is the client described, and Newest the latest release that the data was checked against.
	Version string `yaml:"-"`
	Newest  string `yaml:"newest"`
	// Ahead is set when the client asked about is newer than that.
	Ahead bool `yaml:"-"`

	// Events and Handlers include those that only later versions have: see Has.
	Events   []*Event   `yaml:"events"`
	Handlers []*Handler `yaml:"handlers"`
	// HandlerFields are the fields that every type of handler takes.
	HandlerFields map[string]*Shape `yaml:"handlerFields"`
	Settings      map[string]*Shape `yaml:"settings"`
	// Variables gives the range of each environment variable that the client reads as a number.
	Variables map[string]*Shape `yaml:"variables"`
	// PluginSettings are the only keys that the client takes from a plugin's settings.json.
	PluginSettings []string `yaml:"pluginSettings"`
	// Frontmatter lists the keys of each kind of Markdown file: skill, command, agent, rule and output-style.
	Frontmatter map[string][]string `yaml:"frontmatter"`
	// BorrowedKeys maps, for each kind, a key that people bring from elsewhere to the one that does its job.
	BorrowedKeys map[string]map[string]string `yaml:"borrowedKeys"`
	// FrontmatterValues lists, for each kind, the keys that take one of a few words, and Switches those that are true or false.
	FrontmatterValues map[string]map[string][]string `yaml:"frontmatterValues"`
	Switches          []string                       `yaml:"switches"`
	// BorrowedSettings maps a key that people expect at the top of a settings file to the place that does its job.
	BorrowedSettings map[string]string `yaml:"borrowedSettings"`
	// Builtins names, for each kind, what the client brings along.
	Builtins map[string][]string `yaml:"builtins"`
	// PluginAgentIgnores are the keys that the client drops from the frontmatter of a plugin's agent.
	PluginAgentIgnores []string `yaml:"pluginAgentIgnores"`
	// PathRules maps each tool that takes a path to the tool whose permission rules decide for it.
	PathRules map[string]string `yaml:"pathRules"`
	Tools     []string          `yaml:"tools"`
	// RenamedTools maps an old name that matchers still honour to the current one.
	RenamedTools map[string]string `yaml:"renamedTools"`
	// RetiredTools no longer exist, so a matcher naming one never fires.
	RetiredTools []string `yaml:"retiredTools"`
	// OtherTools exist only in some sessions, or are aliases.
	OtherTools []string `yaml:"otherTools"`
	Models     Models   `yaml:"models"`
	Listing    Listing  `yaml:"listing"`
	Beliefs    []Belief `yaml:"beliefs"`
	// Behaviours gives the first version known to have each.
	Behaviours map[Behaviour]string `yaml:"behaviours"`

	parsed *version.Version
	// answers remembers what Has said, since versions are slow to parse.
	answers *sync.Map
}

// Behaviour is something that changed between versions.
type Behaviour string

// The behaviours that changed.
const (
	SkipsUnknownEvents    Behaviour = "skipsUnknownEvents"
	SkipsMalformedHooks   Behaviour = "skipsMalformedHooks"
	StrictGuardEvents     Behaviour = "strictGuardEvents"
	FrontmatterAfterBOM   Behaviour = "frontmatterAfterBOM"
	LooseBooleans         Behaviour = "looseBooleans"
	AgentsFallback        Behaviour = "agentsFallback"
	PowerShellKeepsExit2  Behaviour = "powerShellKeepsExit2"
	PowerShellPathVars    Behaviour = "powerShellPathVars"
	ModelInPayload        Behaviour = "modelInPayload"
	MatcherCommas         Behaviour = "matcherCommas"
	MatcherHyphens        Behaviour = "matcherHyphens"
	SkillFolderPlugins    Behaviour = "skillFolderPlugins"
	Mods                  Behaviour = "mods"
	LooseYAMLWithCRLF     Behaviour = "looseYAMLWithCRLF"
	TrimsImports          Behaviour = "trimsImports"
	LenientManifests      Behaviour = "lenientManifests"
	RebasesPluginPaths    Behaviour = "rebasesPluginPaths"
	ShortAmounts          Behaviour = "shortAmounts"
	ReadDenyStopsWrites   Behaviour = "readDenyStopsWrites"
	StrictManagedSettings Behaviour = "strictManagedSettings"
	IgnoresBadGitBash     Behaviour = "ignoresBadGitBash"
	KeepsDecimals         Behaviour = "keepsDecimals"
)

// Event is a moment at which hooks run.
type Event struct {
	Name string `yaml:"name"`
	// Matcher names what a matcher is tested against, such as "tool" or "source". It is "none" when matchers are
	// ignored, and empty when that is not established.
	Matcher string `yaml:"matcher"`
	// Values lists everything the matcher can be tested against, when that is a closed set.
	Values []string `yaml:"values"`
	// Examples lists some of them, when the set is open.
	Examples []string `yaml:"examples"`
	// Skips lists the types of handler that load under this event and never run.
	Skips []string `yaml:"skips"`
	// Blocks is set when exit 2 stops what was about to happen.
	Blocks bool `yaml:"blocks"`
	// IgnoresOnFailure is set where a hook that fails never blocks, whatever its onFailure says.
	IgnoresOnFailure bool `yaml:"ignoresOnFailure"`
	// Guard marks the events that decide whether a tool call runs.
	Guard bool `yaml:"guard"`
	// PlainReply is set where a reply that has hookSpecificOutput fails validation.
	PlainReply bool `yaml:"plainReply"`
	// Stdout is "shown" when plain output reaches the model, "lost" when it does not, and empty when not established.
	Stdout string `yaml:"stdout"`
	Since  string `yaml:"since"`
}

// Handler is one type of hook.
type Handler struct {
	Type     string            `yaml:"type"`
	Since    string            `yaml:"since"`
	Required []string          `yaml:"required"`
	Fields   map[string]*Shape `yaml:"fields"`
}

//go:embed *.yaml
var data embed.FS

var load = sync.OnceValue(func() Schema {
	var schema Schema
	for _, name := range []string{"client.yaml", "hooks.yaml", "settings.yaml"} {
		text, err := data.ReadFile(name)
		if err == nil {
			err = yaml.Unmarshal(text, &schema)
		}
		if err != nil {
			panic(fmt.Sprintf("embedded %s: %v", name, err))
		}
	}
	return schema
})

// For describes a client version. One that is empty, unreadable or newer than the data counts as the newest known.
func For(clientVersion string) *Schema {
	schema := load()
	schema.answers = new(sync.Map)
	schema.Version, schema.parsed = schema.Newest, version.Must(version.NewVersion(schema.Newest))
	if asked, err := version.NewVersion(clientVersion); err == nil {
		if schema.Ahead = asked.Core().GreaterThan(schema.parsed); !schema.Ahead {
			schema.Version, schema.parsed = clientVersion, asked.Core()
		}
	}
	return &schema
}

// Has reports whether this client has something that arrived in the given version. Empty means it was always there.
func (s *Schema) Has(since string) bool {
	if since == "" {
		return true
	}
	has, known := s.answers.Load(since)
	if !known {
		has = !s.parsed.LessThan(version.Must(version.NewVersion(since)))
		s.answers.Store(since, has)
	}
	return has.(bool)
}

// Does reports whether this client has a behaviour.
func (s *Schema) Does(behaviour Behaviour) bool { return s.Has(s.Behaviours[behaviour]) }

// Event finds an event by its exact name. It is nil when this client has none.
func (s *Schema) Event(name string) *Event {
	if at := slices.IndexFunc(s.Events, func(e *Event) bool { return e.Name == name }); at >= 0 && s.Has(s.Events[at].Since) {
		return s.Events[at]
	}
	return nil
}

// Handler finds a type of hook. It is nil when this client has none.
func (s *Schema) Handler(kind string) *Handler {
	if at := slices.IndexFunc(s.Handlers, func(h *Handler) bool { return h.Type == kind }); at >= 0 && s.Has(s.Handlers[at].Since) {
		return s.Handlers[at]
	}
	return nil
}

// Shape is what the client accepts for one JSON value.
type Shape struct {
	// Type is string, boolean, number, integer, url, array or object. Empty accepts anything.
	Type string `yaml:"type"`
	// Or is another type that will do.
	Or   string   `yaml:"or"`
	Enum []string `yaml:"enum"`
	// Min and Max are inclusive, and Positive also refuses zero.
	Min      *float64 `yaml:"min"`
	Max      *float64 `yaml:"max"`
	Positive bool     `yaml:"positive"`
	// Each describes the items of an array, or the values of an object whose keys are free.
	Each     *Shape            `yaml:"each"`
	Fields   map[string]*Shape `yaml:"fields"`
	Required []string          `yaml:"required"`
	// Lenient means a bad value costs only itself. Any other costs the whole file.
	Lenient bool `yaml:"lenient"`
	// Strict means that a word outside Enum costs the whole file, even inside a lenient value.
	Strict bool   `yaml:"strict"`
	Since  string `yaml:"since"`

	// Scopes lists where a top-level key is read: user, project, local, managed, or state for .claude.json.
	// Empty means every settings file.
	Scopes []string `yaml:"scopes"`
	// Runs marks a key whose value, or whose "command" field, is a command line.
	Runs bool `yaml:"runs"`
}

// ReadIn reports whether the client takes this top-level key from a settings file of the given scope.
func (s *Shape) ReadIn(scope string) bool {
	return len(s.Scopes) == 0 || slices.Contains(s.Scopes, scope)
}
