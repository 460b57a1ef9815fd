package live

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"hsync/checks"
	"hsync/checks/live/internal/stage"
	"hsync/checks/sandbox"
)

// doctor is one call of Run.
type doctor struct {
	Options
	subject *checks.Subject
	planner *stage.Planner
	cache   cache
	windows *windowsView

	hooks, servers []*candidate
	confinement    sandbox.Confinement
	conditions     string
	aftermath      aftermath
}

func (d *doctor) run(ctx context.Context) error {
	if !d.CachedOnly {
		if err := d.measure(ctx); err != nil {
			return err
		}
	}
	var keys []string
	for _, c := range slices.Concat(d.hooks, d.servers) {
		d.recall(c)
		keys = append(keys, c.key)
	}
	runKey := hash(keys)
	if held := d.cache.get(runKey); held != nil {
		d.aftermath = held.Aftermath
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
	d.confinement = theatre.box.Confinement()
	err = checks.Contain(func() error { return d.perform(ctx, theatre, trials, servers) })
	if d.aftermath = theatre.close(); err == nil {
		d.keep(runKey, ran)
	}
	return err
}

// keep caches a run. One that leaked is kept for digests alone, since only running again shows that the leak is gone.
func (d *doctor) keep(runKey string, ran []*candidate) {
	d.cache.put(runKey, &outcome{Aftermath: d.aftermath})
	for _, c := range ran {
		c.outcome.Retry = c.outcome.Retry || len(d.aftermath.Leaks) > 0
		d.cache.put(c.key, c.outcome)
	}
}

// settle gives a candidate the outcome of this run.
func (d *doctor) settle(c *candidate, found *outcome) {
	found.Confinement, found.Conditions, found.Made = d.confinement, d.conditions, d.subject.Now
	c.outcome = found
}

// measure learns what confinement this machine offers, on which results and the starting of servers depend.
func (d *doctor) measure(ctx context.Context) error {
	if string(d.subject.Facts.OS) != runtime.GOOS || d.subject.Facts.Stock {
		return errors.New("a stock profile cannot run hooks")
	}
	dir, err := os.MkdirTemp("", stage.Prefix)
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	box, err := sandbox.Open(ctx, sandbox.Options{Dir: dir, RealHome: d.Home, Hide: hidden(d.subject, d.Options), Env: d.Env})
	if err != nil {
		return err
	}
	d.confinement = box.Confinement()
	env := strings.Join(slices.Sorted(slices.Values(box.Env())), "\n")
	d.conditions = hash(d.confinement.Files, d.confinement.Network, strings.ReplaceAll(env, filepath.Base(dir), ""))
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
			d.settle(t.candidate, r.judge(t, d.Env))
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
