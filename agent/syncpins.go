package agent

import "hsync/snapshots"

// syncPins lists what pruning must keep for sync. It runs under Machine.Hold.
func (h *Host) syncPins() (trees, objects []snapshots.ID, err error) { return nil, nil, nil }
