package retention

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"hsync/agent/internal/history"
	"hsync/agent/internal/state"
	"hsync/diffing/reconcile"
	"hsync/snapshots"
	"hsync/snapshots/store"
)

// What `hsync prune` keeps by default, and what the agent always does.
const (
	KeepDays = 30
	KeepLast = 50
)

const day = 24 * time.Hour

// PruneOptions say which entries of the log stay. One stays if any rule keeps it, and the latest snapshot always does.
type PruneOptions struct {
	// Days and Last keep the recent ones, by age and by number.
	Days, Last uint
	// DropNamed takes away the rule that keeps each snapshot to which the owner gave a message.
	DropNamed bool
	DryRun    bool

	// pastRounds is how many syncs keep their trees, before those on which the hosts stand.
	pastRounds int
}

func (o PruneOptions) keeps(later uint, entry history.Entry, lastHeld time.Time) bool {
	days := time.Since(lastHeld).Hours() / 24
	return later < o.Last || days < float64(o.Days) || entry.Kind == history.Named && !o.DropNamed
}

// PruneReport says what went, or with DryRun what would.
type PruneReport struct {
	Dropped []snapshots.ID `json:"dropped"`
	Kept    int            `json:"kept"`
	// Freed is in bytes.
	Freed  int64 `json:"freed"`
	DryRun bool  `json:"dryRun"`
}

// Prune drops old history. It never drops an archived component, a peer's last tree, or what sync needs.
func (r *Retention) Prune(ctx context.Context, options PruneOptions) (PruneReport, error) {
	unlock, err := r.lockForPruning(ctx)
	if err != nil {
		return PruneReport{}, err
	}
	defer unlock()
	return r.prune(ctx, options)
}

// PruneIfDue is the agent's Prune, with the default rules. It is due a day after the last one that ran to its end,
// whichever process that was. As soon as anything else needs the history it stops, returns state.ErrGaveWay, and stays due.
func (r *Retention) PruneIfDue(ctx context.Context) (PruneReport, error) {
	last, _ := state.Load[int64](r.State.Path(state.Pruned)) // In doubt it is due.
	if since := time.Since(time.Unix(last, 0)); since >= 0 && since < day {
		return PruneReport{}, nil
	}
	unlock, err := r.lockForPruning(ctx)
	if err != nil {
		return PruneReport{}, err
	}
	unneeded, stop := r.State.UntilAwaited(ctx, state.PlanLock, state.HistoryLock)
	defer stop()
	// The trees of past syncs are how a newcomer's leftovers are told from new files.
	report, err := r.prune(unneeded, PruneOptions{Days: KeepDays, Last: KeepLast, pastRounds: reconcile.RoundsRemembered})
	unlock()
	if errors.Is(err, context.Canceled) {
		return report, context.Cause(unneeded)
	}
	// After a failure too, which the next minutes would not mend.
	return report, errors.Join(err, state.Save(r.State.Path(state.Pruned), time.Now().Unix()))
}

// lockForPruning also keeps out plans, as an archive that is being made has stored its files and has no record yet.
func (r *Retention) lockForPruning(ctx context.Context) (unlock func(), err error) {
	unlockPlans, err := history.NewRunner(r.State).Lock(ctx)
	if err != nil {
		return nil, err
	}
	unlockHistory, err := r.State.Lock(ctx, state.HistoryLock)
	if err != nil {
		unlockPlans()
		return nil, err
	}
	return func() { unlockHistory(); unlockPlans() }, nil
}

func (r *Retention) prune(ctx context.Context, options PruneOptions) (PruneReport, error) {
	log, logErr := history.Read(r.State.Objects, r.State.Member.Name())
	refs, refsErr := r.references()
	if err := errors.Join(logErr, refsErr, refs.lostRecords); err != nil {
		return PruneReport{}, fmt.Errorf("nothing was pruned, since what must stay cannot all be read: %w", err)
	}
	report := PruneReport{Dropped: []snapshots.ID{}, DryRun: options.DryRun}
	pruning := store.PruneOptions{PlansBefore: time.Now(), DryRun: options.DryRun}
	head := slices.IndexFunc(log, func(entry history.Entry) bool { return entry.Folder == "" })
	var replaced time.Time
	for i, entry := range log {
		// A snapshot ages from when the next replaced it, or an old file that was deleted today would be lost.
		lastHeld := entry.Time
		if entry.Folder == "" {
			lastHeld, replaced = replaced, entry.Time
		}
		if i > head && !options.keeps(uint(i), entry, lastHeld) {
			report.Dropped = append(report.Dropped, entry.ID)
			continue
		}
		report.Kept++
		if entry.Plan != nil && entry.Plan.Time.Before(pruning.PlansBefore) {
			pruning.PlansBefore = entry.Plan.Time
		}
	}
	pruning.Snapshots = report.Dropped
	pruning.Trees, pruning.Objects = r.pins(refs, options.pastRounds)
	freed, err := r.State.Objects.Prune(ctx, pruning)
	report.Freed = freed
	if err == nil && !options.DryRun {
		r.forgetRemovedHosts()
	}
	return report, err
}

func (r *Retention) pins(refs references, pastRounds int) (trees, objects []snapshots.ID) {
	scope := r.State.Policy.Scope(r.State.Policy.Lenient())
	trees, objects = refs.harness.pins(pastRounds, scope.Excludes)
	// The agreed trees go on naming a file that was withdrawn, and must not keep the copy that was there to undo that.
	if len(scope.Rules.OnlyPaths()) > 0 {
		trees, objects = r.unfold(trees, objects, scope.Excludes)
	}
	memoryTrees, memoryObjects := refs.memory.pins(pastRounds, func(string) bool { return false })
	return slices.Concat(refs.components, trees, memoryTrees), slices.Concat(refs.exact, objects, memoryObjects)
}

// pins keeps every round, as it is a few bytes, but the trees of only the latest.
func (s synced) pins(pastRounds int, skips func(path string) bool) (trees, objects []snapshots.ID) {
	trees = slices.Clone(s.trees)
	for file := range s.files {
		if !skips(file.path) {
			objects = append(objects, file.id)
		}
	}
	for id, round := range s.rounds {
		objects = append(objects, id)
		if round.age <= pastRounds {
			trees = append(trees, round.tree)
		}
	}
	return trees, objects
}

// unfold adds to some objects all that trees name, but for the files that are skipped. It gives back the nodes that it
// cannot read, for the store to judge.
func (r *Retention) unfold(trees, objects []snapshots.ID, skips func(path string) bool) (unread, all []snapshots.ID) {
	seen := map[file]bool{}
	var visit func(node file, depth int)
	visit = func(node file, depth int) {
		if seen[node] {
			return
		}
		seen[node] = true
		data, readErr := r.State.Objects.Read(node.id)
		children, err := snapshots.Children(data)
		if readErr != nil || err != nil || depth > 2*snapshots.MaxDepth {
			unread = append(unread, node.id)
			return
		}
		objects = append(objects, node.id)
		for _, child := range children {
			if below := (file{node.path + child.Name, child.ID}); child.IsNode {
				visit(below, depth+1)
			} else if !skips(below.path) {
				objects = append(objects, child.ID)
			}
		}
	}
	for _, root := range trees {
		visit(file{id: root}, 0)
	}
	return unread, objects
}

// forgetRemovedHosts deletes the last that was heard from each host that has left the roster, which nothing reads.
// It waits KeepDays, as a removal may yet be disputed.
func (r *Retention) forgetRemovedHosts() {
	if paired, _ := r.State.Member.Paired(); !paired {
		return
	}
	roster := r.State.Member.Roster()
	for _, folder := range []state.Name{state.Digests, state.Offers, state.PeersUsage} {
		files, _ := os.ReadDir(r.State.Path(folder)) // The next prune tries again.
		for _, file := range files {
			_, member := roster.Find(file.Name())
			if info, err := file.Info(); !member && err == nil && time.Since(info.ModTime()) > KeepDays*day {
				_ = os.Remove(r.State.Path(folder, file.Name()))
			}
		}
	}
}
