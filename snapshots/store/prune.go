package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"hsync/internal/durable"
	"hsync/snapshots"
)

// grace is how long an object that nothing names is taken to be on its way to being named.
const grace = time.Hour

// PruneOptions say what [Store.Prune] lets go of.
type PruneOptions struct {
	// Snapshots leave the history, apart from the head. So do the plans applied before PlansBefore.
	Snapshots   []snapshots.ID
	PlansBefore time.Time
	// Trees and Objects stay, as far as the store holds them, although no snapshot names them.
	Trees, Objects []snapshots.ID
	// DryRun only counts.
	DryRun bool
}

// Prune drops snapshots and plans, then the objects that nothing else needs, and returns the bytes freed.
// The logs go first and new packs come before old ones go, so a crash costs only space. So does the end of ctx, at
// which it stops before the next tree node or pack.
//
// Readers may run beside it. A writer may too, but an object that it finds already stored and then
// names could be gone: the caller keeps such writers out.
func (s *Store) Prune(ctx context.Context, o PruneOptions) (freed int64, err error) {
	unlock, err := s.lockAll(ctx)
	if err != nil {
		return 0, err
	}
	defer unlock()
	history, _, historyErr := s.history.read()
	applied, _, appliedErr := s.applied.read()
	if err := errors.Join(historyErr, appliedErr, s.refresh()); err != nil {
		return 0, err
	}
	kept, dropped := sortOut(ctx, s, history, applied, o)
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	if kept.err != nil {
		return 0, fmt.Errorf("nothing was pruned, since what must stay cannot all be read: %w", kept.err)
	}
	if !o.DryRun {
		if err := errors.Join(s.history.rewrite(kept.history), s.applied.rewrite(kept.applied)); err != nil {
			return 0, err
		}
	}
	for _, sp := range s.spaces() {
		size, err := sp.collect(ctx, func(id snapshots.ID, young bool) bool { return kept.ids[id] || young && !dropped.ids[id] }, o.DryRun)
		if freed += size; err != nil {
			return freed, err
		}
	}
	return freed, nil
}

// lockAll keeps out whatever applies a plan, records a snapshot or merges packs.
func (s *Store) lockAll(ctx context.Context) (unlock func(), err error) {
	if unlock, err = (applier{s}).lockAndRecover(ctx); err != nil {
		return nil, err
	}
	for _, name := range []string{"history.lock", "shared.lock", "limited.lock", "private.lock"} {
		earlier := unlock
		this, err := durable.Lock(ctx, filepath.Join(s.dir, name))
		if err != nil {
			earlier()
			return nil, err
		}
		unlock = func() { this(); earlier() }
	}
	return unlock, nil
}

// closure is some records of the logs, and every object that they lead to.
type closure struct {
	store      *Store
	history    []historyRecord
	applied    []appliedRecord
	ids, nodes map[snapshots.ID]bool
	err        error
}

func newClosure(s *Store) *closure {
	return &closure{store: s, ids: map[snapshots.ID]bool{}, nodes: map[snapshots.ID]bool{}}
}

func sortOut(ctx context.Context, s *Store, history []historyRecord, applied []appliedRecord, o PruneOptions) (kept, dropped *closure) {
	kept, dropped = newClosure(s), newClosure(s)
	dropping := map[snapshots.ID]bool{}
	for _, id := range o.Snapshots {
		dropping[id] = true
	}
	side := map[bool]*closure{false: kept, true: dropped}
	for i, record := range history {
		side[i < len(history)-1 && dropping[snapshots.Sum(record.Snapshot)]].addSnapshot(ctx, record)
	}
	for _, record := range applied {
		side[time.Unix(0, record.Nanos).Before(o.PlansBefore)].addPlan(ctx, record)
	}
	for _, root := range o.Trees {
		kept.addTree(ctx, root)
	}
	for _, id := range o.Objects {
		kept.ids[id] = true
	}
	for id := range s.withdrawn.current() {
		if kept.ids[id] {
			for _, replacement := range s.Replacements(id) {
				kept.ids[replacement] = true
			}
		}
	}
	return kept, dropped
}

// note passes over an object that is not there, such as the rest of a tree that a peer is still sending.
func (c *closure) note(err error) {
	if c.err == nil && !errors.Is(err, ErrNotFound) {
		c.err = err
	}
}

func (c *closure) addSnapshot(ctx context.Context, record historyRecord) {
	c.history = append(c.history, record)
	c.addTree(ctx, record.decoded.Tree)
	for _, root := range record.Exact {
		c.addTree(ctx, root)
	}
}

func (c *closure) addPlan(ctx context.Context, record appliedRecord) {
	if ctx.Err() != nil {
		return
	}
	c.applied, c.ids[record.Plan] = append(c.applied, record), true
	steps, err := c.store.readPlan(record.Plan)
	c.note(err)
	for _, step := range steps {
		c.ids[step.Old.ID], c.ids[step.New.ID] = true, true
	}
}

func (c *closure) addTree(ctx context.Context, root snapshots.ID) {
	for queue := []snapshots.ID{root}; len(queue) > 0 && ctx.Err() == nil; queue = queue[1:] {
		id := queue[0]
		if c.nodes[id] {
			continue
		}
		c.nodes[id], c.ids[id] = true, true
		var children []snapshots.Child
		data, err := c.store.Read(id)
		if err == nil {
			children, err = snapshots.Children(data)
		}
		c.note(err)
		for _, child := range children {
			c.ids[child.ID] = true
			if child.IsNode {
				queue = append(queue, child.ID)
			}
		}
	}
}

// collect rewrites each pack that holds an object which need not stay. The caller holds the space's lock.
func (s *space) collect(ctx context.Context, stays func(id snapshots.ID, young bool) bool, dryRun bool) (freed int64, err error) {
	for _, p := range s.current() {
		info, err := os.Stat(p.path)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return freed, errors.Join(err, s.refresh())
		}
		young := time.Since(info.ModTime()) < grace
		keep := func(id snapshots.ID) bool { return stays(id, young) }
		waste := p.waste(keep)
		if waste > 0 && !dryRun {
			if err := s.repack(keep, p); err != nil {
				return freed, err
			}
			if err := durable.Retry(func() error { return os.Remove(p.path) }); err != nil {
				return freed, err
			}
		}
		freed += waste
	}
	if !dryRun {
		s.removeAbandoned()
	}
	return freed, s.refresh()
}

// waste is what repacking would free. A pack whose index is damaged has no rows, and so is left for repair.
func (p *pack) waste(keep func(snapshots.ID) bool) (size int64) {
	left := p.rows()
	for row := range p.rows() {
		if _, length := p.span(row); !keep(p.id(row)) {
			size, left = size+length+int64(rowSize), left-1
		}
	}
	if size > 0 && left == 0 {
		return p.size
	}
	return size
}
