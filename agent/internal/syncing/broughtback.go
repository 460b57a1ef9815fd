package syncing

import (
	"slices"

	"hsync/agent/internal/history"
	"hsync/agent/internal/wire"
	"hsync/checks/policy"
	"hsync/checks/portable"
	"hsync/snapshots"
)

// spareBroughtBack takes out of a surplus, and names, what an undo has brought back since it was last placed. The next
// sync would otherwise take it again.
func (l Ledger) spareBroughtBack(surplus *wire.Withdrawal, rules portable.Rules, shared []byte) (names []string, err error) {
	if surplus.IsZero() {
		return nil, nil
	}
	accepted, _, err := l.State.Policy.InForce()
	if err != nil {
		return nil, err
	}
	log, _ := history.Read(l.State.Objects, "") // A withdrawal loses nothing, and can be undone again.
	for _, entry := range log.Standing() {
		if entry.Kind != history.Undo {
			continue
		}
		var placedSince []policy.Item
		for _, act := range accepted.History {
			if act.Time.After(entry.Time) {
				placedSince = append(placedSince, act.Moved...)
			}
		}
		for _, step := range entry.Plan.Steps {
			if step.Path == portable.SettingsFile && len(placedSince) == 0 {
				names = append(names, l.sparePieces(surplus, rules, shared, step)...)
			}
			isPlaced := func(item policy.Item) bool {
				return item.List == policy.Paths && item.List.Covers(item.Name, step.Path)
			}
			if id, goes := surplus.Files[step.Path]; goes && step.Old.IsZero() && step.New.ID == id && !slices.ContainsFunc(placedSince, isPlaced) {
				DropUnit(surplus.Files, step.Path)
				names = append(names, UnitOf(step.Path))
			}
		}
	}
	return names, nil
}

// sparePieces is for the hooks and plugins that a step has added to the settings.
func (l Ledger) sparePieces(surplus *wire.Withdrawal, rules portable.Rules, shared []byte, step snapshots.Step) (names []string) {
	piecesIn := func(file snapshots.File) map[string]bool {
		data, _ := l.State.Objects.Read(file.ID) // Settings that are absent or lost have none.
		pieces := map[string]bool{}
		for _, leftover := range rules.Leftovers(data, shared) {
			pieces[string(leftover.Settings)] = true
		}
		return pieces
	}
	before, after := piecesIn(step.Old), piecesIn(step.New)
	surplus.Pieces = slices.DeleteFunc(surplus.Pieces, func(alone []byte) bool {
		added := after[string(alone)] && !before[string(alone)]
		if added {
			names = append(names, NameOfPiece(rules.PieceIn(alone)))
		}
		return added
	})
	return names
}
