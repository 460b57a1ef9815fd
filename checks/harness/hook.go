package harness

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dlclark/regexp2"

	"hsync/checks/client"
	"hsync/internal/jsondoc"
	"hsync/internal/opaque"
	"hsync/internal/textual"
)

// Hook is one handler under one event.
type Hook struct {
	*Component
	// Parent is the settings file, plugin, skill or agent that declares it.
	Parent  *Component
	Event   string
	Matcher string
	If      string
	// Type is the handler's type, such as "command".
	Type  string
	Async bool
	// FailureBlocks is set when "onFailure": "block" is in force. A hook that does not start, times out, exits with
	// neither 0 nor 2 or gives an invalid reply then stops the action.
	FailureBlocks bool
	// Timeout is zero when none is given.
	Timeout time.Duration
	// Display is what it runs, with no secret or home path.
	Display string
	// Digest changes when the hook's configuration does, apart from secret values and the home path.
	Digest string
	// Command is set for a command hook, even one that does not load.
	Command *Command

	// Handler and Group are the values as written, which may hold secrets. Group is nil when the handler has none.
	Handler, Group *jsondoc.Node
	// Doc is set when they can be edited through it, which frontmatter cannot.
	Doc *jsondoc.Doc

	event   *client.Event
	matcher func() matcher
	plugin  *Plugin
}

// IsGuard reports whether the hook's event decides if a tool call runs.
func (h *Hook) IsGuard() bool { return h.event != nil && h.event.Guard }

// FailureBlocks reports whether the command is a hook's, and its failure stops the action.
func (c *Command) FailureBlocks() bool { return c.Hook != nil && c.Hook.FailureBlocks }

// CanRefuse reports whether the client waits for the hook's word before a tool call or a prompt goes ahead.
func (h *Hook) CanRefuse() bool { return (h.IsGuard() || h.Event == "UserPromptSubmit") && !h.Async }

// HooksOff is the Reason of a hook or status line that would otherwise run.
const HooksOff = "disableAllHooks is set"

func (r hookReader) hooksDisabled() bool {
	off, _ := r.Setting("disableAllHooks")
	return off.Bool()
}

func (r eventReader) addHook(group, handler *jsondoc.Node, reason string) {
	if handler.Kind() != jsondoc.Object {
		return
	}
	command := handler.Get("command")
	hook := &Hook{
		Parent: r.from.owner, Event: r.name, Matcher: group.Get("matcher").Text(), If: handler.Get("if").Text(),
		Type: handler.Get("type").Text(), Async: handler.Get("async").Bool() || handler.Get("asyncRewake").Bool(),
		Timeout: time.Duration(min(max(handler.Get("timeout").Number(), 0), longestTimeout.Seconds()) * float64(time.Second)),
		Display: r.hooks.display(handler), Handler: handler, Group: group, Doc: r.from.doc, event: r.event, plugin: r.from.plugin,
	}
	hook.FailureBlocks = r.failureBlocks(hook)
	schema := r.Schema
	hook.matcher = sync.OnceValue(func() matcher { return compileMatcher(hook.Matcher, schema) })
	hook.Digest = r.hooks.digest(hook)
	hook.Component = r.add(Component{
		Kind: HookKind, Scope: r.from.scope, Location: r.from.at(cmp.Or(command, handler)), Reason: reason,
		Description: summary(strings.TrimSpace(r.name+" "+hook.Matcher) + ": " + hook.Display),
	})
	if command.Text() != "" && (hook.Type == "command" || reason != "") {
		hook.Command = &Command{
			Owner: hook.Component, Hook: hook, Location: hook.Location, Text: command.Text(),
			PowerShell: handler.Get("shell").Text() == "powershell", Bash: handler.Get("shell").Text() == "bash",
		}
		if args := handler.Get("args"); args != nil && schema.Has(schema.Handler("command").Fields["args"].Since) {
			hook.Command.Exec, hook.Command.Args = true, texts(args)
		}
		if hook.Doc != nil {
			hook.Command.Pointer = command.Pointer()
		}
	}
	r.Hooks = append(r.Hooks, hook)
}

func (r eventReader) failureBlocks(hook *Hook) bool {
	kind := r.Schema.Handler(hook.Type)
	if kind == nil || r.event == nil || hook.Async || hook.Handler.Get("onFailure").Text() != "block" {
		return false
	}
	field := kind.Fields["onFailure"]
	return field != nil && r.Schema.Has(field.Since) && (r.event.Blocks || r.event.Guard) && !r.event.IgnoresOnFailure
}

// longestTimeout keeps an absurd number from overflowing a Duration.
const longestTimeout = 100 * 365 * 24 * time.Hour

func (r hookReader) display(handler *jsondoc.Node) string {
	switch handler.Get("type").Text() {
	case "http":
		return safeURL(opaque.Shown(handler.Get("url")))
	case "mcp_tool":
		return summary(handler.Get("server").Text() + " " + handler.Get("tool").Text())
	case "prompt", "agent":
		return summary(r.hideHome(opaque.Shown(handler.Get("prompt"))))
	}
	return summary(r.hideHome(commandLine(handler)))
}

// commandLine is fit to show.
func commandLine(handler *jsondoc.Node) string {
	return strings.Join(append(shownTexts(handler.Get("command")), shownTexts(handler.Get("args"))...), " ")
}

// digest leaves secrets out, as the hash of a short one could be reversed.
func (r hookReader) digest(hook *Hook) string {
	var parts []string
	for n := range hook.Handler.All() {
		value := ""
		switch {
		case n.Overridden() || n == hook.Handler:
			continue
		case n.Parent().Key() == "headers":
		case n.Kind() == jsondoc.String:
			value = r.hideHome(opaque.Shown(n))
		case n.Kind() == jsondoc.Number || n.Kind() == jsondoc.Bool:
			value = jsondoc.Compact(n.Value())
		}
		parts = append(parts, strings.TrimPrefix(n.Pointer(), hook.Handler.Pointer())+"="+value)
	}
	slices.Sort(parts)
	sum := sha256.Sum256([]byte(strings.Join(append(parts, hook.Event, hook.Matcher), "\x00")))
	return hex.EncodeToString(sum[:8])
}

func (r hookReader) readFrontmatterHooks() {
	for _, doc := range r.rest.Documents {
		// The client takes no hooks from a plugin's agents.
		if slices.Contains(r.Schema.Frontmatter[string(doc.Kind)], "hooks") && (doc.Kind != AgentKind || doc.Plugin == nil) {
			from := origin{layer: layer{scope: doc.Scope, plugin: doc.Plugin}, path: doc.Location.Path, owner: doc.Component}
			r.readHooks(from, doc.Front.Get("hooks"))
		}
	}
}

// startHooks settles which hooks load, now that everything that declares one has been judged.
func (r hookReader) startHooks() {
	lost := map[Path]bool{}
	for _, f := range r.Faults {
		if f.Loss == LosesFile {
			lost[f.Location.Path] = true
		}
	}
	disabled := r.hooksDisabled()
	for _, hook := range r.Hooks {
		switch {
		case !hook.Parent.Loads:
			hook.drop(hook.Parent.Ref() + " does not load")
		case lost[hook.Location.Path]:
			hook.drop("a malformed entry costs every hook in its file")
		case disabled:
			hook.drop(HooksOff)
		}
		if hook.Command != nil {
			hook.Command.Env = r.envFor(hook.plugin)
			// The client gives a skill's hooks the skill's folder under this name.
			if hook.plugin == nil && hook.Parent.Kind == SkillKind {
				hook.Command.Env["CLAUDE_PLUGIN_ROOT"] = r.slashedAbs(hook.Parent.Location.Path.Dir())
			}
			r.start(hook.Command)
		}
	}
}

// matchTimeout stops a pattern that backtracks without end.
const matchTimeout = 250 * time.Millisecond

// matcher is a hook's matcher as the client reads it: everything, a list of exact names, or a JavaScript regex.
type matcher struct {
	all     bool
	names   []string
	pattern *regexp2.Regexp
	err     error
	renamed map[string]string
}

// foreignGroup finds (?i), (?P<name>, (?#, (?> and the like, which regexp2 takes and JavaScript refuses.
var foreignGroup = textual.Lazy(`(?:^|[^\\])\(\?(?:[a-z-]+\)|[P#>'(])`)

// plainEscapes covers the escapes that mean something to regexp2 and are plain letters to JavaScript.
var plainEscapes = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer(`\\`, `\\`, `\A`, "A", `\z`, "z", `\Z`, "Z", `\G`, "G", `\p`, "p", `\P`, "P", `\a`, "a", `\e`, "e")
})

func compileMatcher(text string, schema *client.Schema) matcher {
	m := matcher{renamed: schema.RenamedTools}
	switch {
	case text == "" || text == "*":
		m.all = true
	case isNameList(text, schema):
		for _, name := range strings.FieldsFunc(text, func(r rune) bool { return r == '|' || r == ',' }) {
			m.names = append(m.names, strings.TrimSpace(name))
		}
	case foreignGroup().MatchString(text):
		m.err = errors.New("JavaScript has no such (? group")
	default:
		if m.pattern, m.err = regexp2.Compile(plainEscapes().Replace(text), regexp2.ECMAScript); m.err == nil {
			m.pattern.MatchTimeout = matchTimeout
		}
	}
	return m
}

func isNameList(text string, schema *client.Schema) bool {
	allowed := "_|0123456789"
	if schema.Does(client.MatcherCommas) {
		allowed += ", "
	}
	if schema.Does(client.MatcherHyphens) {
		allowed += "-"
	}
	return !strings.ContainsFunc(text, func(r rune) bool { return (r > 'z' || !isLetter(byte(r))) && !strings.ContainsRune(allowed, r) })
}

func (m matcher) accepts(name string) bool {
	if m.pattern != nil {
		matched, err := m.pattern.MatchString(name)
		return matched && err == nil
	}
	return m.all || slices.Contains(m.names, name)
}

// Matches reports whether the hook's matcher accepts a tool, or whatever else its event tests. It does not consider If.
func (h *Hook) Matches(tool string) bool {
	m := h.matcher()
	if h.event != nil && h.event.Matcher == "none" || m.accepts(tool) {
		return true
	}
	for old, current := range m.renamed {
		if current == tool && m.accepts(old) {
			return true
		}
	}
	return false
}

// MatcherNames lists the exact names that the matcher consists of. It is empty for a regex and for "everything".
func (h *Hook) MatcherNames() []string { return h.matcher().names }

// MatcherError says why the matcher is not a JavaScript regex, in which case it matches nothing.
func (h *Hook) MatcherError() error { return h.matcher().err }
