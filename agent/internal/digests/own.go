// Package digests makes this host's digest, and keeps the last one heard from each host.
package digests

import (
	"context"
	"slices"
	"strings"
	"time"

	"hsync/agent/internal/local"
	"hsync/agent/internal/records"
	"hsync/agent/internal/syncing"
	"hsync/agent/internal/wire"
	"hsync/checks"
	"hsync/checks/facts"
	"hsync/checks/harness"
	"hsync/checks/policy"
	"hsync/internal/secret"
	"hsync/parity"
)

// Make judges this host's harness, already captured into the store, and describes it. The digest has no number yet.
// It runs no hook, but includes what an earlier run showed of those that have not changed.
func Make(ctx context.Context, machine *local.Machine, captured local.Capture, rules *policy.Policy) (wire.Digest, error) {
	doctor, err := machine.Doctor(local.View{Holds: captured.Holds()})
	if err != nil {
		return wire.Digest{}, err
	}
	exam := doctor.Host(ctx)
	doctor.Live(ctx, &exam, local.Live{Policy: rules, CachedOnly: true})
	if _, err := machine.Working(); err != nil {
		exam.Results = append(exam.Results, checks.BadPolicy.Outside("hsync.toml", checks.Finding{
			Message: "hsync.toml is malformed, so commands that read it stop.", Evidence: err.Error(),
		}))
	}
	objects, err := machine.Store()
	if err != nil {
		return wire.Digest{}, err
	}
	held, err := records.Log{Machine: machine}.IDs()
	if err != nil {
		return wire.Digest{}, err
	}
	position, err := syncing.Ledger{Machine: machine}.Position()
	if err != nil {
		return wire.Digest{}, err
	}
	batch := objects.Batch()
	digest := wire.Digest{
		Format: wire.Format, Time: time.Now(), Hsync: local.Version(), Facts: *exam.Facts,
		Tree: captured.ID, Components: batch.Put(wire.Encode(Components(exam.Inventory, exam.Facts.OS))),
		Records: wire.Hash(held), Round: position.Head, Results: checks.Sorted(exam.Results),
	}
	if exam.Live != nil {
		digest.Behaviour, digest.Tools = exam.Live.Behaviour, exam.Live.Tools
	}
	if err := ctx.Err(); err != nil {
		return wire.Digest{}, err
	}
	return digest, batch.Commit()
}

// Components lists the part of an inventory that other hosts are told. Projects and memory are this host's own affair.
func Components(inventory *harness.Inventory, system facts.OS) []parity.Component {
	if inventory == nil {
		return nil
	}
	var listed []parity.Component
	for _, component := range inventory.Components {
		if component.Kind == harness.MemoryKind || component.Location.Path.Root == harness.ProjectRoot {
			continue
		}
		listed = append(listed, parity.Component{
			Kind: component.Kind, Name: secret.Redact(component.Name), Scope: component.Scope,
			Path: inventory.Show(component.Location.Path), Loads: component.Loads,
			Elsewhere: len(component.Platforms) > 0 && !slices.Contains(component.Platforms, system),
		})
	}
	slices.SortStableFunc(listed, func(a, b parity.Component) int { return strings.Compare(a.Ref(), b.Ref()) })
	return listed
}
