// Package edit works out changes to the harness as plans, applies them, and takes them back.
package edit

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"hsync/agent/filediff"
	"hsync/agent/internal/change"
	"hsync/agent/internal/copier"
	"hsync/agent/internal/exchange"
	"hsync/agent/internal/history"
	"hsync/agent/internal/state"
	"hsync/agent/internal/workspace"
	"hsync/checks/policy"
	"hsync/diffing"
	"hsync/internal/secret"
	"hsync/snapshots"
	"hsync/snapshots/store"
)

// Planner makes plans, and applies them through the journal. Each command of this package is built on one.
type Planner struct {
	State     *state.State
	Workspace *workspace.Workspace
	Describer *filediff.Describer
	Exchange  *exchange.Exchange
}

// Plan is a change to the harness that has been worked out and not yet made.
type Plan struct {
	Changes []filediff.File `json:"changes"`
	Applied bool            `json:"applied"`
	// Undo is the id with which `hsync undo` takes back the whole command, whatever has happened since.
	Undo string `json:"undo,omitempty"`
	// Unfinished is set when a part of what was asked for does not happen. A warning says which.
	Unfinished bool `json:"unfinished,omitempty"`
	// Warnings are what the owner should know first. Applying the plan may add to them.
	Warnings []string `json:"warnings,omitempty"`

	planner *Planner
	why     string
	set     *change.Set
	// Purpose is what the log keeps of the plan besides its files.
	Purpose history.Purpose `json:"-"`
	// applied is how the journal knows the plan.
	applied store.Cause
	// Before runs ahead of the first write, and may add effects. After runs once the plan has taken effect.
	Before, After func(context.Context) error `json:"-"`
}

// linksNamed keeps the plan readable for a harness that has a link for each file.
const linksNamed = 2

// NewPlan describes a set of changes. why is its message in the log.
func (pl *Planner) NewPlan(set *change.Set, why string) *Plan {
	return pl.newPlan(set, why, pl.Describer.Step)
}

// NewOutline is NewPlan without the text of the files that are added.
func (pl *Planner) NewOutline(set *change.Set, why string) *Plan {
	return pl.newPlan(set, why, func(step snapshots.Step, before, after *change.File) filediff.File {
		if step.Old.IsZero() {
			return filediff.File{Change: diffing.Change{Path: step.Path, Kind: diffing.Added}}
		}
		return pl.Describer.Step(step, before, after)
	})
}

func (pl *Planner) newPlan(set *change.Set, why string, describe func(step snapshots.Step, before, after *change.File) filediff.File) *Plan {
	plan := &Plan{planner: pl, why: secret.RedactProse(why), set: set, Changes: []filediff.File{}}
	steps := set.Steps()
	for _, step := range steps {
		before, after := set.Sides(step.Path)
		plan.Changes = append(plan.Changes, describe(step, before, after))
	}
	noteRenames(steps, plan.Changes)
	if len(set.Withdrawn) > 0 {
		plan.Warn("Not brought back, as it came from another host and may no longer travel here: %s.", strings.Join(set.Withdrawn, ", "))
	}
	links := set.Through()
	for _, link := range links[:min(len(links), linksNamed)] {
		plan.Warn("%s is a link, so this changes what it leads to, %s.", link, set.Target(link))
	}
	if len(links) > linksNamed {
		plan.Warn("It writes through %d links in all.", len(links))
	}
	if other, managed := copier.Of(set.Root, pl.State.Home); managed && other.ReceiveOnly && len(plan.Changes) > 0 {
		plan.Warn("%s only sends one way to this host, so this change will not travel back, and may be overwritten. Make it on the host that sends.", other.Name)
	}
	return plan
}

// noteRenames shows a file that only moves by its names, and not as all its lines removed and added.
func noteRenames(steps []snapshots.Step, changes []filediff.File) {
	removed := map[snapshots.ID]int{}
	for i, step := range steps {
		if step.New.IsZero() && !step.Old.IsLink() {
			removed[step.Old.ID] = i
		}
	}
	for to, step := range steps {
		if from, moved := removed[step.New.ID]; moved && step.Old.IsZero() {
			changes[from].Hunks, changes[from].Note = nil, "renamed to "+step.Path
			changes[to].Hunks, changes[to].Note = nil, "the same content as "+steps[from].Path
			delete(removed, step.New.ID)
		}
	}
}

// AwaitsCarrying reports whether there are other hosts that get the change only when their harness is next updated.
// A waiver reaches them by itself.
func (p *Plan) AwaitsCarrying() bool {
	return len(p.planner.State.Member.Others()) > 0 && p.set.Root == p.planner.State.HarnessDir &&
		slices.ContainsFunc(p.Changes, func(c filediff.File) bool { return c.Path != policy.FileName })
}

// Warn adds to the Warnings.
func (p *Plan) Warn(format string, args ...any) {
	p.Warnings = append(p.Warnings, secret.Redact(fmt.Sprintf(format, args...)))
}

func (p *Plan) fallShort(format string, args ...any) {
	p.Unfinished = true
	p.Warn(format, args...)
}

// Empty reports whether applying the plan would do nothing.
func (p *Plan) Empty() bool {
	return len(p.Changes) == 0 && p.Purpose.Effects.None() && p.Before == nil && p.After == nil && len(p.Purpose.Undoes) == 0
}

// Apply makes the change through the journal, with a snapshot on each side of it.
func (p *Plan) Apply(ctx context.Context) error {
	ctx = AsOneCommand(ctx)
	if err := p.takeEffect(ctx); err != nil {
		return err
	}
	p.Applied, p.Undo = true, UndoID(CommandIn(ctx))
	if p.After != nil {
		if err := p.After(ctx); err != nil {
			return err
		}
	}
	if !p.Purpose.Effects.None() {
		p.planner.Exchange.Share(ctx)
	}
	return nil
}

func (p *Plan) takeEffect(ctx context.Context) error {
	runner := history.NewRunner(p.planner.State)
	unlock, err := runner.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if p.Before != nil {
		if err := p.Before(ctx); err != nil {
			return err
		}
	}
	if len(p.Changes) == 0 && p.Purpose.Effects.None() && len(p.Purpose.Undoes) == 0 {
		return nil
	}
	p.Purpose.Command = CommandIn(ctx)
	p.applied = p.Purpose.Cause(p.why)
	if err = runner.Begin(ctx, p.applied.ID, p.Purpose.Effects); err == nil {
		err = p.planner.Write(ctx, p.set, p.applied)
	}
	if errors.Is(err, errUnrecorded) {
		p.Warn("Beware: %v", err)
		err = nil
	}
	err = errors.Join(err, runner.Finish(context.WithoutCancel(ctx)))
	for _, warning := range runner.Warnings {
		p.Warn("%s", warning)
	}
	p.Unfinished = p.Unfinished || runner.Unfinished
	return err
}

var errUnrecorded = errors.New("the change was made and can be undone, but no snapshot was taken after it")

// Write is the one way in which hsync changes a harness. It fails unless the files then read back as written.
func (pl *Planner) Write(ctx context.Context, set *change.Set, cause store.Cause) error {
	marks, err := pl.State.Marks(set.Root)
	if err = cmp.Or(err, set.KeepPrivate(marks)); err != nil {
		return err
	}
	steps := set.Steps()
	if err := os.MkdirAll(set.Root, 0o700); err != nil {
		return err
	}
	if len(steps) == 0 {
		return pl.State.Objects.Apply(ctx, set.Root, nil, cause)
	}
	made := false
	err = pl.Workspace.Change(ctx, pl.State.Policy.Lenient(), pl.State.Member.Name(), cause, steps, func() error {
		batch := pl.State.Objects.Batch()
		for _, step := range steps {
			// A file of other hosts' is in no snapshot, so its removal is undone from this copy.
			before, after := set.Sides(step.Path)
			if file := cmp.Or(after, before); file != nil {
				batch.PutPrivate(file.Data)
			}
		}
		if err := batch.Commit(); err != nil {
			return err
		}
		if err := pl.State.Objects.Apply(ctx, set.Root, steps, cause); err != nil {
			return err
		}
		err := set.ReadBack()
		made = err == nil
		return err
	})
	if made && err != nil {
		return fmt.Errorf("%w: %w", errUnrecorded, err)
	}
	return err
}

// putStored plans a file's return from the store, or its removal if it is absent.
func (pl *Planner) putStored(set *change.Set, path string, file snapshots.File) error {
	content, err := change.Stored(pl.State.Objects, file)
	if _, withdrawn := errors.AsType[*snapshots.WithdrawnError](err); withdrawn {
		set.Withdrawn = append(set.Withdrawn, path)
		return nil
	}
	if err != nil {
		return fmt.Errorf("cannot bring back %s: %w", path, err)
	}
	return set.Put(path, content)
}

type commandKey struct{}

// AsOneCommand makes one change of all the plans that are applied under the context, so that one undo takes them back.
func AsOneCommand(ctx context.Context) context.Context { return AsCommand(ctx, CommandIn(ctx)) }

// AsCommand is AsOneCommand for plans that are applied under several contexts. The name must be unique to the command.
func AsCommand(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, commandKey{}, name)
}

// UndoID is the Undo of the plans that are applied as the command with this name.
func UndoID(name string) string { return history.CommandID(name) }

// CommandIn names the command that a context belongs to, or else a new one.
func CommandIn(ctx context.Context) string {
	if command, set := ctx.Value(commandKey{}).(string); set {
		return command
	}
	return rand.Text()
}
