package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"hsync/internal/durable"
	"hsync/internal/realpath"
	"hsync/snapshots"
)

// ChangedError reports a path that does not hold what a plan was made against.
type ChangedError struct{ Path string }

func (e *ChangedError) Error() string {
	return fmt.Sprintf("%q changed after the plan was made, so nothing was changed; run the command again", e.Path)
}

// StepError is why one path of a plan cannot be written.
type StepError struct {
	Path string
	Err  error
}

func (e *StepError) Error() string { return e.Err.Error() }
func (e *StepError) Unwrap() error { return e.Err }

// Obstacles lists the steps of a plan that the disk is seen to refuse. It changes nothing.
func Obstacles(root string, plan snapshots.Plan) ([]*StepError, error) {
	dir, err := resolveRoot(root)
	if err != nil {
		return nil, err
	}
	c, err := compile(dir, "", plan, func(snapshots.ID, []byte) {})
	if err != nil {
		return nil, err
	}
	closed := map[string]error{}
	for _, o := range c.ops {
		folder := filepath.Dir(o.Work)
		if _, asked := closed[folder]; !asked {
			closed[folder] = mayWriteIn(folder)
		}
		if err := closed[folder]; err != nil && o.Kind != opMkdir && o.Kind != opChmod {
			c.refused = append(c.refused, &StepError{o.Path, fmt.Errorf("its folder refuses new files (%w)", err)})
		}
	}
	return c.refused, nil
}

// Apply carries out the whole plan in the folder root, or none of it. Contents come from the store.
// If a file does not hold its step's Old, the error is a [*ChangedError].
//
// Writes go through the owner's links; removing a file that is itself a link removes only the link.
// A New with no mode keeps the file's mode, or gives a new file 0644. Windows heeds only whether it is private.
// What is private, or is to lie in a private folder, is never readable by others on its way there.
// A plan that changes no file is recorded only if its cause has a Detail.
// A removal that makes way for a creation runs first, and a change of a name's case runs last.
func (s *Store) Apply(ctx context.Context, root string, plan snapshots.Plan, cause Cause) error {
	dir, err := resolveRoot(root)
	if err != nil {
		return fmt.Errorf("change %s: %w", root, err)
	}
	a := applier{s}
	unlock, err := a.lockAndRecover(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	j, record, err := a.prepare(dir, plan, cause)
	if err != nil || record.Plan.IsZero() {
		return err
	}
	if err := a.run(ctx, j, record); err != nil {
		return errors.Join(err, a.recover())
	}
	// The plan has taken effect. Tidying that fails is left to the next run.
	if rescued, _ := a.finish(j); rescued != nil {
		return fmt.Errorf("the change was made, but %w", rescued)
	}
	return nil
}

// Recover finishes or rolls back an Apply that was cut short. With none to recover it only reads.
func (s *Store) Recover() error {
	a := applier{s}
	if !realpath.Taken(a.stagingJournal()) && !realpath.Taken(a.liveJournal()) {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockPatience)
	defer cancel()
	unlock, err := a.lockAndRecover(ctx)
	if err == nil {
		unlock()
	}
	return err
}

// applier takes a plan through the journal, forwards or back.
type applier struct{ store *Store }

func (a applier) lockAndRecover(ctx context.Context) (unlock func(), err error) {
	if err := a.store.open(); err != nil {
		return nil, err
	}
	if unlock, err = durable.Lock(ctx, filepath.Join(a.store.dir, "apply.lock")); err != nil {
		return nil, err
	}
	if err := a.recover(); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

// prepare checks the plan against the disk, and stores it along with the bytes it will displace.
func (a applier) prepare(root string, plan snapshots.Plan, cause Cause) (journal, appliedRecord, error) {
	j := journal{Token: cmp.Or(cause.ID, NewPlanID()), Root: root}
	batch := a.store.Batch()
	keep := func(id snapshots.ID, data []byte) {
		if a.store.hasAny(id) {
			_, _ = a.store.Read(id) // notices a damaged copy, which the put then replaces
		}
		batch.putPrivate(id, data)
	}
	c, err := compile(root, j.Token, plan, keep)
	if err == nil && len(c.refused) > 0 {
		err = c.refused[0]
	}
	if err != nil || len(c.ops) == 0 && len(cause.Detail) == 0 {
		return j, appliedRecord{}, err
	}
	j.Ops = c.ops
	record := appliedRecord{
		Token: j.Token, Root: root, Why: cause.Why, Detail: cause.Detail,
		Nanos: time.Now().UnixNano(), Plan: batch.PutPrivate(encodePlan(c.steps)),
	}
	return j, record, a.write(batch.Commit)
}

// run takes a plan up to its commit point, the line in the log of applied plans.
func (a applier) run(ctx context.Context, j journal, record appliedRecord) error {
	// The journal's name need last only once a target is touched, and the change of phase sees to that.
	err := a.write(func() error { return durable.Replace(a.stagingJournal(), seal(j), 0o600) })
	if err != nil {
		return err
	}
	if err := a.stageAll(ctx, j); err != nil {
		return err
	}
	if err := a.setPhase(a.stagingJournal(), a.liveJournal()); err != nil {
		return err
	}
	for _, o := range j.Ops {
		if err := a.do(o); err != nil {
			return err
		}
	}
	for _, o := range j.Ops {
		if err := a.checkDisplaced(o); err != nil {
			return err
		}
	}
	if err := a.syncFolders(j); err != nil {
		return err
	}
	return a.write(func() error { return a.store.applied.append(record) })
}

func (a applier) stageAll(ctx context.Context, j journal) error {
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(8) // the time goes in waiting for syncs
	for _, o := range j.Ops {
		g.Go(func() error {
			if err := ctx.Err(); err != nil || !o.hasContent() {
				return err
			}
			if err := a.stage(o); err != nil {
				return &StepError{o.Path, fmt.Errorf("write %q: %w", o.Path, err)}
			}
			return nil
		})
	}
	if err := g.Wait(); err != nil {
		return err
	}
	return a.syncFolders(j)
}

func (a applier) stage(o op) error {
	data, err := a.store.Read(o.New.ID)
	if err != nil {
		return err
	}
	if len(data) > MaxFileSize {
		return errTooLarge
	}
	if o.New.file().IsLink() {
		return a.write(func() error { return os.Symlink(string(data), o.staged()) })
	}
	return a.write(func() error { return createFile(o.staged(), data, o.New.Mode) })
}

func createFile(name string, data []byte, mode os.FileMode) error {
	f, err := durable.Create(name, mode)
	if err != nil {
		return err
	}
	return durable.Stage(f, data, mode)
}

// write makes one change on disk. Every change of Apply and Recover passes through here.
func (a applier) write(change func() error) error {
	if a.store.beforeWrite != nil {
		if err := a.store.beforeWrite(); err != nil {
			return err
		}
	}
	return change()
}
