package live

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"hsync/checks/facts"
	"hsync/checks/harness"
	"hsync/checks/live/internal/effects"
	"hsync/checks/live/internal/stage"
	"hsync/checks/policy"
	"hsync/checks/script"
	"hsync/checks/script/code"
	"hsync/internal/lists"
	"hsync/internal/secret"
	"hsync/internal/textual"
)

// candidate is a hook or server that may be run.
type candidate struct {
	// One of hook and server is set. A remote server has no trace.
	hook   *harness.Hook
	server *harness.Server
	trace  *script.Trace
	// needs and footprints are the trace's, and then its Windows twin's if that is predicted.
	needs      []*stage.Needs
	footprints []effects.Footprint
	// wanted has the calls that a guard must be asked about, and surveyed what it last answered under the same key.
	wanted   []Call
	surveyed responses

	expected []policy.Expectation
	// key covers all that the outcome depends on, and windowsKey all that its prediction does.
	key, windowsKey string
	// outcome is nil until it has been run or loaded from the cache.
	outcome *outcome
	// fault is the cached outcome, if it would stand but for the chance that it has been mended since.
	fault *outcome
}

func hash(parts ...any) string {
	text, _ := json.Marshal(parts) // They are plain values.
	return fmt.Sprintf("%x", sha256.Sum256(text))[:32]
}

// contentKey leaves secret values out, since no probe sees them.
func contentKey(planner *stage.Planner, trace *script.Trace, needs *stage.Needs) string {
	c, env, digest := trace.Command, map[string]string{}, ""
	for name, value := range c.Env {
		env[name] = value
		if secret.IsSecretValue(name, value) {
			env[name] = ""
		}
	}
	if c.Hook != nil {
		digest = c.Hook.Digest
	}
	return hash(digest, c.Text, c.Args, env, planner.Hash(needs))
}

func (d *doctor) plan() {
	for _, trace := range d.subject.Traces {
		if hook := trace.Command.Hook; hook != nil && !d.Policy.Live.Exempts(hook.Ref()) {
			d.hooks = append(d.hooks, d.candidate(&candidate{hook: hook, trace: trace}))
		}
	}
	for _, server := range d.subject.Harness.Servers {
		if server.Loads && !d.GuardsOnly {
			d.servers = append(d.servers, d.candidate(&candidate{server: server, trace: traceOf(d.subject.Traces, server.Ref())}))
		}
	}
	var writers []string
	for _, c := range d.hooks {
		if c.writesState() {
			writers = append(writers, c.key)
		}
	}
	slices.Sort(writers)
	for _, c := range d.hooks {
		if c.readsState() {
			c.key = hash(c.key, writers)
		}
	}
	if d.GuardsOnly {
		d.hooks = slices.DeleteFunc(d.hooks, func(c *candidate) bool { return !c.hook.CanRefuse() && !c.writesState() })
	}
	d.askRemembered()
}

func traceOf(traces []*script.Trace, ref string) *script.Trace {
	return lists.Find(traces, func(trace *script.Trace) bool { return trace.Command.Owner != nil && trace.Command.Owner.Ref() == ref })
}

func (d *doctor) candidate(c *candidate) *candidate {
	if c.trace == nil {
		c.key = hash(d.Version, c.server.Transport, c.server.URL, c.server.HeaderNames)
		return c
	}
	needs := d.planner.Needs(c.trace)
	c.needs, c.footprints = []*stage.Needs{needs}, []effects.Footprint{effects.Of(c.trace, d.subject.Harness, d.planner.Copies)}
	// Of the programs, only those that this command starts matter to it.
	host := *d.subject.Facts
	host.Tools = map[string]facts.Tool{}
	for _, name := range script.Programs([]*script.Trace{c.trace}) {
		host.Tools[name] = d.subject.Facts.Tool(name)
	}
	if c.hook != nil {
		c.expected = slices.DeleteFunc(slices.Clone(d.Policy.Live.Expect), func(e policy.Expectation) bool { return !concerns(e, c.hook) })
	}
	c.key = hash(d.Version, contentKey(d.planner, c.trace, needs), d.planner.Installed(needs), programStamps(c.trace), host, c.expected, d.Policy.Live.Stores,
		c.trace.Command.Owner.Ref())
	if twin := d.windows.traceFor(c.hook); twin != nil {
		c.needs = append(c.needs, d.planner.Needs(twin))
		c.footprints = append(c.footprints, effects.Of(twin, d.windows.Harness, stage.NewPlanner(d.windows.Subject).Copies))
		c.windowsKey = hash(d.planner.Hash(c.needs[1]), d.windows.pwsh)
	}
	return c
}

// programStamps changes when a program that the trace starts is replaced.
func programStamps(trace *script.Trace) []string {
	var stamps []string
	for _, call := range trace.Calls {
		if info, err := os.Stat(call.Tool.Path); err == nil && call.Program.Origin == script.Written {
			stamps = append(stamps, fmt.Sprint(call.Tool.Path, info.Size(), info.ModTime().UnixNano()))
		}
	}
	return stamps
}

// edition tells apart the hooks that share a name and are not the same hook, because no gate brings them.
func (d *doctor) edition(c *candidate) string {
	switch root := c.trace.Command.Env["CLAUDE_PLUGIN_ROOT"]; {
	case root != "":
		return path.Base(strings.ReplaceAll(root, `\`, "/")) // The client installs each version in a folder of that name.
	case c.hook.Location.Path.Root == harness.ProjectRoot && !d.SharedProject:
		return hash(c.hook.Digest, d.planner.Hash(c.needs[0]))[:8]
	}
	return ""
}

func concerns(e policy.Expectation, hook *harness.Hook) bool {
	return e.Names(hook.Ref()) && (e.Event == "" || e.Event == hook.Event)
}

// loadCached takes an outcome from the cache. A real run takes none that it might improve on.
func (d *doctor) loadCached(c *candidate) {
	c.outcome, c.fault = nil, nil
	cached := d.cache.get(c.key)
	if cached == nil {
		return
	}
	if cached.Windows != nil && cached.Windows.Key != c.windowsKey {
		cached.Windows = nil
	}
	c.surveyed = cached.Survey
	switch {
	case d.CachedOnly:
		c.outcome, d.confinement = cached, cached.Confinement
	case cached.Conditions != d.conditions || d.subject.Now.Sub(cached.Made).Abs() > maxAge:
	case cached.Leaked || cached.Windows == nil && c.windowsKey != "":
	case c.hook != nil && !d.isSafe(c), !d.isComplete(c, cached):
	case cached.Retry, d.usesMore(c):
		c.fault = cached
	default:
		c.outcome = cached
	}
}

// usesMore reports whether a guard may answer otherwise although its key is the same.
func (d *doctor) usesMore(c *candidate) bool {
	return c.hook != nil && c.hook.CanRefuse() && (c.footprints[0].ReadsMore || !d.planner.StampsAll(c.needs[0]))
}

// isOpaque reports whether the hook may do more with files than its trace shows.
func (c *candidate) isOpaque() bool {
	return c.trace.Truncated || slices.ContainsFunc(c.trace.Scripts, func(s *script.Script) bool {
		return s.Start != script.CommandLine && (s.Language != code.Shell || s.Unfollowed() != "")
	})
}

func (c *candidate) writesState() bool {
	return c.isOpaque() || slices.ContainsFunc(c.trace.Uses, func(u *script.Use) bool { return u.Access == script.Write && !isDevice(u) })
}

func (c *candidate) readsState() bool {
	return c.isOpaque() || slices.ContainsFunc(c.trace.Uses, func(u *script.Use) bool { return u.Access != script.Write && !isDevice(u) })
}

func isDevice(u *script.Use) bool {
	return u.File.Path.Within(harness.Path{Root: harness.MachineRoot, Name: "/dev"})
}

// mayBlock is false only for a guard that was read to its end and has no way to refuse, such as a logger.
func (c *candidate) mayBlock() bool { return c.trace.Guards() && c.mayRefuse() }

// numberTwo may become the status that blocks, as in exit(2 if found else 0). It is no redirection.
var numberTwo = textual.Lazy(`(?m)[\s(=?:]2([\s);:]|$)`)

func (c *candidate) mayRefuse() bool {
	unread := slices.ContainsFunc(c.trace.Scripts, func(s *script.Script) bool { return s.Unfollowed() != "" })
	computed := c.trace.ComputesStatus && slices.ContainsFunc(c.trace.Scripts, func(s *script.Script) bool { return numberTwo().MatchString(s.Source) })
	return c.trace.CanBlock || computed || c.trace.Truncated || unread || len(c.trace.Scripts) == 1
}

// decider is the script that a hook's decision comes from, or the settings line when it has none.
func decider(trace *script.Trace) harness.Location {
	at, rank := trace.Command.Location, 0
	for _, s := range trace.Scripts {
		if !s.IsFile() || s.File.Presence != harness.Present {
			continue
		}
		// A dispatcher comes before what it runs, and a helper is sourced or imported.
		switch own := s.Start != script.Sourced && s.Start != script.Imported; {
		case own && s.ExitsTwo:
			at, rank = harness.Location{Path: s.File.Path}, 2
		case rank == 0 || rank == 1 && own && s.Caller != nil && s.Caller.Decides:
			at, rank = harness.Location{Path: s.File.Path}, 1
		}
	}
	return at
}
