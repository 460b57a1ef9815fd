package retention

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"hsync/agent/internal/archives"
	"hsync/agent/internal/history"
	"hsync/agent/internal/memory"
	"hsync/agent/internal/state"
	"hsync/agent/internal/wire"
	"hsync/checks/portable"
	"hsync/snapshots"
	"hsync/snapshots/store"
)

// purgePatience is how long a purge waits for a command that is applying a plan, which may be its own caller.
const purgePatience = 2 * time.Second

// purged says which releases have purged the state folder for a policy. Two may be at work in it until the agent
// is restarted.
type purged struct {
	Policy snapshots.ID `cbor:"policy"`
	// Releases is true for one whose agent has done it too. An earlier agent may have gone on fetching until then.
	Releases map[string]bool `cbor:"releases"`
}

// purging is one purge of the state folder.
type purging struct {
	*Retention
	scope   state.Scope
	harness *store.Rules
	// policy and release name the rules to follow.
	policy  snapshots.ID
	release string
	// agentFollows is set when an agent of this release has purged under the policy before.
	agentFollows bool
}

// PurgeIfDue takes out of the state folder what has travelled and no longer may. That is due once after each upgrade,
// and after each change to what the policy lets travel.
func (r *Retention) PurgeIfDue(ctx context.Context) error {
	if paired, err := r.State.Member.Paired(); !paired {
		return err
	}
	_, inForce, err := r.State.Policy.InForce()
	if err != nil {
		return err
	}
	rules := r.State.Rules(inForce, false)
	rules.Home = "" // What is stored has its token already, and may name this host's home for another.
	p := purging{Retention: r, scope: r.State.Policy.Scope(inForce)}
	p.policy, p.release = wire.Hash([]any{rules.Key(), p.scope.Key()}), state.Version()+" "+portable.Rules{}.Key()
	if _, due := p.soFar(); !due {
		return nil
	}
	links := r.Workspace.Links(r.State.HarnessDir, r.State.Rules(inForce, false))
	p.harness = &store.Rules{Sharing: p.scope.Sharing, Convert: func(path string, data []byte) ([]byte, string) {
		if links.Private(path) {
			return nil, "it is a link to something private"
		}
		return rules.Convert(path, data)
	}}
	if err := p.lockAndRun(ctx); err != nil {
		return fmt.Errorf("what may no longer travel is still stored: %w", err)
	}
	return nil
}

func (p *purging) soFar() (done purged, due bool) {
	done, _ = state.Load[purged](p.State.Path(state.Purged)) // In doubt it is due.
	if done.Policy != p.policy || done.Releases == nil {
		// An agent of this release follows a new policy by itself. Purging again, it would take what a command has just stored.
		p.agentFollows = done.Releases[p.release]
		done = purged{Policy: p.policy, Releases: map[string]bool{}}
	}
	byAgent, found := done.Releases[p.release]
	return done, !found || p.State.Serving && !byAgent
}

func (p *purging) lockAndRun(ctx context.Context) error {
	for _, lock := range []state.Lock{state.PurgeLock, state.PlanLock, state.HistoryLock} {
		waiting, cancel := ctx, func() {}
		if lock == state.PlanLock {
			waiting, cancel = context.WithTimeout(ctx, purgePatience)
		}
		unlock, err := p.State.Lock(waiting, lock)
		cancel()
		if err != nil {
			return err
		}
		defer unlock()
	}
	return p.run(ctx)
}

func (p *purging) run(ctx context.Context) (err error) {
	done, due := p.soFar()
	if !due {
		return nil
	}
	if _, again := done.Releases[p.release]; !again {
		err = p.dropVerdicts()
	}
	if err = errors.Join(err, archives.Confine(p.Records, p.scope), p.Digests.Screen(ctx)); err != nil {
		return err
	}
	if err := p.purgeStore(ctx); err != nil {
		return err
	}
	done.Releases[p.release] = p.State.Serving || p.agentFollows
	return state.Save(p.State.Path(state.Purged), done)
}

// dropVerdicts removes those that were given under other rules, whose evidence may quote anything. So may what the
// first release noted of running other hosts' hooks.
func (p *purging) dropVerdicts() (err error) {
	paths := []string{p.State.Path(state.LastCommit), p.State.Path(state.Receipts), p.State.Path(state.LastGate)}
	if _, never := os.Stat(p.State.Path(state.Purged)); os.IsNotExist(never) {
		paths = append(paths, p.State.Path(state.LiveCache))
	}
	for _, path := range paths {
		err = errors.Join(err, os.RemoveAll(path))
	}
	return err
}

func (p *purging) purgeStore(ctx context.Context) error {
	refs, err := p.references() // A record that is lost comes again with its files.
	if err != nil {
		return err
	}
	purge := p.State.Objects.Purge()
	refs.harness.keep(purge, p.harness)
	refs.memory.keep(purge, &store.Rules{Convert: memory.Rules("").Convert})
	for _, tree := range refs.components {
		purge.KeepTree(tree, nil)
	}
	for _, id := range refs.exact {
		purge.KeepExact(id)
	}
	withdrawn, err := p.withdrawn()
	if err != nil {
		return err
	}
	for _, id := range withdrawn {
		purge.KeepExact(id)
	}
	return purge.Run(ctx, p.harness, history.IsSync)
}

// withdrawn lists the files that a sync took from this host alone. They stay until a prune, so that it can be undone.
func (p *purging) withdrawn() (ids []snapshots.ID, err error) {
	position, positionErr := p.Ledger.Position()
	plans, err := p.State.Objects.Applied()
	agreed := p.Ledger.Agreed(position, p.State.Objects)
	for _, plan := range plans {
		for _, step := range plan.Steps {
			if step.New.IsZero() && agreed.Has(step.Path) && p.scope.Excludes(step.Path) && history.IsSync(plan) {
				ids = append(ids, step.Old.ID)
			}
		}
	}
	return ids, errors.Join(positionErr, err)
}

// keep keeps the tree of every round, since any may be the base of a host that is away.
func (s synced) keep(purge *store.Purge, rules *store.Rules) {
	for _, tree := range s.trees {
		purge.KeepTree(tree, rules)
	}
	for file := range s.files {
		purge.KeepFile(file.path, file.id, rules)
	}
	for id, round := range s.rounds {
		purge.KeepShared(id)
		purge.KeepTree(round.tree, rules)
	}
}
