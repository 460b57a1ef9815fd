package store

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"hsync/snapshots"
)

// Verify reads every object, and checks that the store has all that its snapshots and applied plans
// name. The error joins one error for each fault. Damage of which a sound copy exists is no fault.
func (s *Store) Verify() error {
	// The logs are read first: whatever they name was stored before them, even beside a writer.
	history, historyDamage, historyErr := s.history.read()
	applied, appliedDamage, appliedErr := s.applied.read()
	if err := errors.Join(historyErr, appliedErr); err != nil {
		return err
	}
	v := verifier{store: s, seen: map[visit]bool{}}
	for _, line := range slices.Concat(historyDamage, appliedDamage) {
		v.fault(line.err)
	}
	for _, sp := range s.spaces() {
		v.objects(sp)
	}
	v.fault(s.withdrawn.refresh())
	for _, record := range history {
		v.snapshot(record)
	}
	for _, record := range applied {
		v.plan(record)
	}
	return errors.Join(v.faults...)
}

type verifier struct {
	store  *Store
	faults []error
	seen   map[visit]bool
}

// visit is one object in one role. Snapshots share nearly all of theirs.
type visit struct {
	id           snapshots.ID
	node, shared bool
}

// fault takes nil too, which errors.Join leaves out.
func (v *verifier) fault(err error) { v.faults = append(v.faults, err) }

func (v *verifier) objects(sp *space) {
	var broken []error
	suspects := map[snapshots.ID]bool{}
	err := duringMerges(func() error {
		if err := sp.refresh(); err != nil {
			return err
		}
		broken = nil
		for _, p := range sp.current() {
			if p.err != nil {
				broken = append(broken, p.err)
				continue
			}
			err := p.each(func(id snapshots.ID, stored []byte) {
				if !isSound(id, stored) {
					suspects[id] = true
				}
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
	v.fault(err)
	v.faults = append(v.faults, broken...)
	for _, id := range slices.SortedFunc(maps.Keys(suspects), compareIDs) {
		_, err := sp.get(id)
		v.fault(err)
	}
}

func (v *verifier) snapshot(record historyRecord) {
	owner := "snapshot " + snapshots.Sum(record.Snapshot).Short()
	v.need(owner, visit{id: record.decoded.Tree, node: true, shared: true})
	for _, mode := range slices.Sorted(maps.Keys(record.Exact)) {
		v.need(owner, visit{id: record.Exact[mode], node: true})
	}
}

func (v *verifier) plan(record appliedRecord) {
	owner := fmt.Sprintf("the change %q", record.Why)
	steps, err := v.store.readPlan(record.Plan)
	if err != nil {
		v.fault(fmt.Errorf("%s: %w", owner, err))
	}
	for _, step := range steps {
		for _, file := range []snapshots.File{step.Old, step.New} {
			if !file.IsZero() {
				v.need(owner, visit{id: file.ID})
			}
		}
	}
}

// need checks that the store holds an object and, for a node, all that lies below it.
func (v *verifier) need(owner string, at visit) {
	if v.seen[at] {
		return
	}
	v.seen[at] = true
	read, has := v.store.Read, v.store.hasAny
	if at.shared {
		read, has = v.store.Get, v.store.hasPortable
	}
	if !at.node && (has(at.id) || v.store.withdrawn.has(at.id)) {
		return
	}
	var children []snapshots.Child
	data, err := read(at.id)
	if err == nil && at.node {
		children, err = snapshots.Children(data)
	}
	if err != nil {
		v.fault(fmt.Errorf("%s: %w", owner, err))
	}
	for _, child := range children {
		v.need(owner, visit{id: child.ID, node: child.IsNode, shared: at.shared})
	}
}
