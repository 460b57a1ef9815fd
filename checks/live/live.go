// Package live runs a harness's hooks and MCP servers for real, in a sandbox, and judges them by what the client
// would do with their answers.
package live

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"hsync/checks"
	"hsync/checks/live/internal/protocol"
	"hsync/checks/live/internal/stage"
	"hsync/checks/policy"
	"hsync/checks/sandbox"
)

// Options describes the real machine around a run.
type Options struct {
	// Home, HarnessDir and StateDir are the real ones. The cache lives under StateDir.
	Home, HarnessDir, StateDir string
	// Env is the real environment.
	Env    []string
	Policy *policy.Policy
	// Windows, if set, is the stock Windows view of the same harness, for which results are also predicted.
	Windows *checks.Subject
	// CachedOnly runs nothing, and reports only what the cache holds.
	CachedOnly bool
	// Version is hsync's own, which cached results depend on.
	Version  string
	Progress func(done, total int)
}

// Report is what a run found.
type Report struct {
	Results []checks.Result
	// Behaviour is this host's, and Predicted that of stock Windows.
	Behaviour, Predicted []Behaviour
	// Tools has the tool names of each MCP server that answered, by the server's ref.
	Tools       map[string][]string
	Confinement sandbox.Confinement
	// Unrun has the refs of guards that should have run and could not. Exempt ones are not among them.
	Unrun []string
}

// Behaviour is one hook's decision on one probe.
type Behaviour struct {
	// Hook is the component's ref, and Path its deciding script.
	Hook string `json:"hook"`
	Path string `json:"path,omitempty"`
	// Probe is short and the same on every host, such as "Write .env".
	Probe    string   `json:"probe"`
	Decision Decision `json:"decision"`
}

// Decision is what the client does with a hook's answer. Only Block and Ask stop a call.
type Decision = protocol.Decision

// The decisions.
const (
	Allow   = protocol.Allow
	Block   = protocol.Block
	Ask     = protocol.Ask
	Error   = protocol.Error
	Timeout = protocol.Timeout
)

// Run judges the harness as the subject shows it.
func Run(ctx context.Context, subject *checks.Subject, o Options) Report {
	if o.Policy == nil {
		o.Policy = new(policy.Policy)
	}
	d := &doctor{subject: subject, Options: o, planner: stage.NewPlanner(subject), cache: cache(filepath.Join(o.StateDir, "cache", "live"))}
	d.windows = newWindowsView(subject, o)
	err := checks.Contain(func() error {
		d.plan()
		return d.run(ctx)
	})
	// Even a run that was cut short says what it leaked.
	report := d.report(context.WithoutCancel(ctx))
	if err != nil {
		report.Results = checks.Merge(report.Results, []checks.Result{checks.Crash("The live doctor", err)})
	}
	return report
}

// Keys gives, for each hook's ref, a hash of the harness content and configuration that it depends on. It runs nothing.
func Keys(subject *checks.Subject) map[string]string {
	keys, planner := map[string]string{}, stage.NewPlanner(subject)
	for _, hook := range subject.Harness.Hooks {
		if hook.Loads {
			keys[hook.Ref()] = hash(hook.Digest)
		}
	}
	for _, trace := range subject.Traces {
		if hook := trace.Command.Hook; hook != nil {
			keys[hook.Ref()] = contentKey(planner, trace, planner.Needs(trace))
		}
	}
	return keys
}

// doctor is one call of Run.
type doctor struct {
	Options
	subject *checks.Subject
	planner *stage.Planner
	cache   cache
	windows *windowsView

	hooks, servers []*candidate
	confinement    sandbox.Confinement
	// leaks are the real files that hold sessionID.
	leaks     []string
	sessionID string
}

func (d *doctor) run(ctx context.Context) error {
	if !d.CachedOnly {
		if err := d.measure(ctx); err != nil {
			return err
		}
	}
	for _, c := range slices.Concat(d.hooks, d.servers) {
		d.recall(c)
	}
	if d.CachedOnly {
		return nil
	}
	defer d.cache.prune()
	trials, servers := d.trials(), d.startable()
	if len(trials)+len(servers) == 0 {
		return nil
	}
	var needs []*stage.Needs
	ran := slices.Clone(servers)
	for _, t := range trials {
		ran = append(ran, t.candidate)
	}
	for _, c := range ran {
		needs = append(needs, c.needs...)
	}
	theatre, err := openTheatre(ctx, d.subject, d.Options, d.planner, needs)
	if err != nil {
		return err
	}
	d.confinement, d.sessionID = theatre.box.Confinement(), theatre.session.ID
	err = checks.Contain(func() error { return d.perform(ctx, theatre, trials, servers) })
	// A leak is found again by running again, where a cached result would hide it.
	if d.leaks = theatre.close(); err == nil && len(d.leaks) == 0 {
		for _, c := range ran {
			d.cache.put(c.key, c.outcome)
		}
	}
	return err
}

// measure learns what confinement this machine offers, on which results and the starting of servers depend.
func (d *doctor) measure(ctx context.Context) error {
	if string(d.subject.Facts.OS) != runtime.GOOS || d.subject.Facts.Stock {
		return errors.New("a stock profile cannot run hooks")
	}
	dir, err := os.MkdirTemp("", "hsync-live-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	box, err := sandbox.Open(ctx, sandbox.Options{Dir: dir, RealHome: d.Home, Hide: hidden(d.subject, d.Options), Env: d.Env})
	if err != nil {
		return err
	}
	d.confinement = box.Confinement()
	return box.Close()
}

// trials lists the hooks that have no result yet, and those that may write what they read.
func (d *doctor) trials() []*trial {
	company := slices.ContainsFunc(d.hooks, func(c *candidate) bool { return c.outcome == nil && c.readsState() })
	var trials []*trial
	for _, c := range d.hooks {
		if c.outcome == nil || company && c.writesState() {
			trials = append(trials, &trial{candidate: c, extra: c.outcome != nil})
		}
	}
	return trials
}

func (d *doctor) perform(ctx context.Context, theatre *theatre, trials []*trial, servers []*candidate) error {
	steps := conversation(theatre.session.Transcript)
	tick := progress(d.Progress, len(steps)+len(trials)+len(servers))
	for _, t := range trials {
		t.command = theatre.command(t.trace.Command)
	}
	r := &rehearsal{theatre: theatre, windows: d.windows, tick: tick}
	if err := r.play(ctx, trials, steps); err != nil {
		return err
	}
	for _, t := range trials {
		if !t.extra {
			t.outcome = r.judge(t, d.Env)
			t.outcome.Confinement = d.confinement
		}
	}
	return d.probeServers(ctx, theatre, servers, tick)
}

// progress gives a function that counts one piece of work as done.
func progress(show func(done, total int), total int) func() {
	var counting sync.Mutex
	done := 0
	return func() {
		counting.Lock()
		defer counting.Unlock()
		if done++; show != nil {
			show(done, total)
		}
	}
}
