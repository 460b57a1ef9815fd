package agent

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"hsync/agent/internal/change"
	"hsync/agent/internal/copier"
	"hsync/checks/policy"
	"hsync/internal/secret"
	"hsync/snapshots"
	"hsync/snapshots/store"
)

// Plan is a change to the harness that has been worked out and not yet made.
type Plan struct {
	Changes []FileChange `json:"changes"`
	Applied bool         `json:"applied"`
	// Warnings are what the owner should know first. Applying the plan may add to them.
	Warnings []string `json:"warnings,omitempty"`

	host *Host
	why  string
	set  *change.Set
	// before runs ahead of the first write, and after once the files are in place. If they never are, abandon takes
	// back what before did.
	before, after, abandon func(context.Context) error
}

func (h *Host) newPlan(set *change.Set, why string) *Plan {
	plan := &Plan{host: h, why: secret.Redact(why), set: set, Changes: []FileChange{}}
	steps := set.Steps()
	for _, step := range steps {
		before, after := set.Sides(step.Path)
		plan.Changes = append(plan.Changes, h.describeStep(step, before, after))
	}
	noteRenames(steps, plan.Changes)
	for _, link := range set.Through() {
		plan.warn("%s is a link, so this changes what it leads to, %s.", link, set.Target(link))
	}
	if other, managed := copier.Of(set.Root, h.machine.Home); managed && other.ReceiveOnly && len(plan.Changes) > 0 {
		plan.warn("%s only sends one way to this host, so this change will not travel back, and may be overwritten. Make it on the host that sends.", other.Name)
	}
	return plan
}

// noteRenames shows a file that only moves by its names, and not as all its lines removed and added.
func noteRenames(steps []snapshots.Step, changes []FileChange) {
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
	paired, _ := p.host.paired()
	return paired && len(p.host.fleet.Roster().Hosts()) > 1 && p.set.Root == p.host.machine.HarnessDir &&
		slices.ContainsFunc(p.Changes, func(c FileChange) bool { return c.Path != policy.FileName })
}

func (p *Plan) warn(format string, args ...any) {
	p.Warnings = append(p.Warnings, secret.Redact(fmt.Sprintf(format, args...)))
}

// Empty reports whether applying the plan would do nothing.
func (p *Plan) Empty() bool { return len(p.Changes) == 0 && p.after == nil }

// Apply makes the change through the journal, with a snapshot on each side of it.
func (p *Plan) Apply(ctx context.Context) error {
	if p.before != nil {
		if err := p.before(ctx); err != nil {
			return err
		}
	}
	switch err := p.host.write(ctx, p.set, p.why); {
	case errors.Is(err, errUnrecorded):
		p.warn("Beware: %v", err)
	case err != nil && p.abandon != nil && !p.set.Begun():
		return errors.Join(err, p.abandon(context.WithoutCancel(ctx)))
	case err != nil:
		return err
	}
	if p.Applied = true; p.after == nil {
		return nil
	}
	return p.after(ctx)
}

var errUnrecorded = errors.New("the change was made and can be undone, but no snapshot was taken after it")

// write is the one way in which hsync changes a harness.
func (h *Host) write(ctx context.Context, set *change.Set, why string) error {
	steps := set.Steps()
	if len(steps) == 0 {
		return nil
	}
	objects, err := h.machine.Store()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(set.Root, 0o700); err != nil {
		return err
	}
	made := false
	_, err = h.machine.Change(ctx, h.lenientPolicy(), h.name(), why, steps, func() error {
		batch := objects.Batch()
		for _, step := range steps {
			if _, after := set.Sides(step.Path); after != nil {
				batch.PutPrivate(after.Data)
			}
		}
		if err := batch.Commit(); err != nil {
			return err
		}
		err := objects.Apply(ctx, set.Root, steps, why)
		made = err == nil
		return err
	})
	if made && err != nil {
		return fmt.Errorf("%w: %w", errUnrecorded, err)
	}
	return err
}

// refusal is a change that hsync will not make, since something would be lost.
type refusal string

func (r refusal) Error() string { return string(r) }

// Refused reports whether an error is hsync declining to make a change, as opposed to being unable to.
func Refused(err error) bool {
	_, declined := errors.AsType[refusal](err)
	_, edited := errors.AsType[*store.ChangedError](err)
	_, clashes := errors.AsType[*store.ClashError](err)
	return declined || edited || clashes
}
