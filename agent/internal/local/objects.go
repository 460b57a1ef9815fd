package local

import (
	"context"
	"errors"
	"slices"

	"hsync/agent/internal/wire"
	"hsync/snapshots"
	"hsync/snapshots/store"
	"hsync/transport"
)

// Objects gives a peer the first of the objects it asks for, as many as make one message.
func (m *Machine) Objects(ids []snapshots.ID) ([][]byte, error) {
	objects, err := m.Store()
	if err != nil {
		return nil, err
	}
	var batch [][]byte
	for size := 0; size < wire.BatchBytes && len(batch) < len(ids); {
		data, err := objects.Get(ids[len(batch)])
		if err != nil {
			return nil, err
		}
		batch, size = append(batch, data), size+len(data)
	}
	return batch, nil
}

// Keep stores objects. Each is filed under its own hash, so a wrong one from a peer can pass for no other.
func Keep(objects *store.Store, received [][]byte) error {
	batch := objects.Batch()
	for _, data := range received {
		batch.Put(data)
	}
	return batch.Commit()
}

// Pull asks a peer for objects until lacking lists none.
func (m *Machine) Pull(ctx context.Context, fleet *transport.Fleet, peer transport.HostID, lacking func() ([]snapshots.ID, error)) error {
	objects, err := m.Store()
	if err != nil {
		return err
	}
	for asked := []snapshots.ID(nil); ; {
		need, err := lacking()
		if err != nil || len(need) == 0 {
			return err
		}
		if slices.Equal(need, asked) {
			return errors.New("it sent content that does not match its hash")
		}
		var received [][]byte
		if err := fleet.Call(ctx, peer, wire.ObjectsMethod, need, &received); err != nil {
			return err
		}
		if err := Keep(objects, received); err != nil {
			return err
		}
		asked = need
	}
}
