package local

import (
	"context"
	"maps"
	"os"
	"time"

	"hsync/checks/policy"
	"hsync/internal/durable"
	"hsync/snapshots"
	"hsync/snapshots/store"
)

// Edited is the message of a snapshot of what some other program did.
const Edited = "edited"

// Recorded is the harness as history now ends.
type Recorded struct {
	Capture
	Snapshot snapshots.Snapshot
	// New is false when no snapshot was added.
	New bool
}

// Snapshot captures this host's harness and records it.
func (m *Machine) Snapshot(ctx context.Context, rules *policy.Policy, host, message string) (Recorded, error) {
	return m.Change(ctx, rules, host, message, nil, nil)
}

// SnapshotEdits is Snapshot for a watcher, which may know all that has changed.
func (m *Machine) SnapshotEdits(ctx context.Context, rules *policy.Policy, host string, edits *store.Edits) (Recorded, error) {
	release, err := m.holdRecovered(ctx)
	if err != nil {
		return Recorded{}, err
	}
	defer release()
	return m.record(rules, host, Edited, edits)
}

func (m *Machine) holdRecovered(ctx context.Context) (release func(), err error) {
	if release, err = m.Hold(ctx); err != nil {
		return nil, err
	}
	if err := m.Recover(); err != nil {
		release()
		return nil, err
	}
	return release, nil
}

// Hold keeps every other hsync from recording or pruning. Whoever stores objects and then names them holds it
// throughout. Snapshot and Change take it themselves.
func (m *Machine) Hold(ctx context.Context) (release func(), err error) {
	return durable.Lock(ctx, m.Path("history.lock"))
}

// Name records the harness under the owner's message, even if history already ends with the same files.
func (m *Machine) Name(ctx context.Context, rules *policy.Policy, host, message string) (Recorded, error) {
	release, err := m.holdRecovered(ctx)
	if err != nil {
		return Recorded{}, err
	}
	defer release()
	objects, err := m.Store()
	if err != nil {
		return Recorded{}, err
	}
	recorded, err := m.record(rules, host, message, nil)
	if err == nil && recorded.Snapshot.Message != message {
		recorded.Snapshot, err = objects.Name(snapshots.Snapshot{Host: host, Message: message})
		recorded.New = true
	}
	return recorded, err
}

// Change records the harness before and after write. No other hsync records meanwhile, so history never holds half
// of a change, and names it rightly.
func (m *Machine) Change(ctx context.Context, rules *policy.Policy, host, why string, steps snapshots.Plan, write func() error) (Recorded, error) {
	release, err := m.holdRecovered(ctx)
	if err != nil {
		return Recorded{}, err
	}
	defer release()
	if write != nil {
		if !m.warm.justRecorded(steps) {
			if _, err := m.record(rules, host, Edited, nil); err != nil {
				return Recorded{}, err
			}
		}
		if err := write(); err != nil {
			return Recorded{}, err
		}
	}
	return m.record(rules, host, why, nil)
}

func (m *Machine) record(rules *policy.Policy, host, message string, edits *store.Edits) (recorded Recorded, err error) {
	defer func() {
		if err != nil {
			m.warm.forgetRecorded()
		}
	}()
	objects, err := m.Store()
	if err != nil {
		return recorded, err
	}
	if recorded.Capture, err = m.capture(rules, objects, edits); err != nil {
		return recorded, err
	}
	last, _ := m.LastRecorded()
	recorded.Snapshot, _, err = objects.Head()
	if err != nil || recorded.Snapshot.ID() != last.Snapshot.ID() || recorded.ID != last.ID || !maps.Equal(recorded.Exact, last.Exact) {
		recorded.Snapshot, recorded.New, err = objects.Record(recorded.Scanned, snapshots.Snapshot{Host: host, Time: time.Now(), Message: message})
	}
	if err == nil {
		m.warm.noteRecorded(recorded)
	}
	return recorded, err
}

// Recover finishes or rolls back a change that was cut short.
func (m *Machine) Recover() error {
	if _, err := os.Stat(m.Path("store")); os.IsNotExist(err) {
		return nil
	}
	objects, err := m.Store()
	if err != nil {
		return err
	}
	return objects.Recover()
}
