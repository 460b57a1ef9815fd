package edit

import (
	"context"
	"io/fs"
	"slices"

	"hsync/agent/internal/digests"
	"hsync/agent/internal/overlay"
	"hsync/agent/internal/syncing"
	"hsync/agent/internal/workspace"
	"hsync/checks"
	"hsync/checks/facts"
	"hsync/checks/harness"
	"hsync/checks/policy"
	"hsync/checks/portable"
	"hsync/parity"
	"hsync/snapshots"
)

// fleetView is what this host knows of the harness on all hosts, since it may not have the thing that is being placed.
type fleetView struct {
	own   workspace.Capture
	hosts []parity.Host
	// trees has the one that was last synced, and each that another host has published.
	trees []snapshots.Tree
	// harnesses has this host's and then one for each tree, each as every system reads it.
	harnesses [][]*checks.Subject
}

func (a *Amender) viewFleet(ctx context.Context, inForce *policy.Policy) (view fleetView, err error) {
	if view.own, err = a.Workspace.Capture(inForce, nil); err != nil {
		return view, err
	}
	inventory, err := a.Workspace.Inventory(ctx)
	if err != nil {
		return view, err
	}
	system := a.State.System()
	view.hosts = []parity.Host{{Name: a.State.Member.Name(), Facts: facts.Facts{OS: system}, Components: digests.Components(inventory, system)}}
	ledger := syncing.NewLedger(a.Workspace)
	position, _ := ledger.Position() // Without it there is just less to go by.
	view.trees = []snapshots.Tree{ledger.Agreed(position, a.State.Objects)}
	for _, column := range a.otherHosts() {
		view.hosts, view.trees = append(view.hosts, column), append(view.trees, column.Tree)
	}
	view.harnesses = [][]*checks.Subject{a.Workspace.Systems(nil, false)}
	read := []snapshots.ID{view.own.ID}
	for _, tree := range view.trees {
		if !tree.IsZero() && !slices.Contains(read, tree.ID()) {
			read = append(read, tree.ID())
			view.harnesses = append(view.harnesses, a.Workspace.Systems(a.overlaid(view.own, tree), false))
		}
	}
	return view, nil
}

// otherHosts gives each as it was last heard. Where that cannot be read there is just less to go by.
func (a *Amender) otherHosts() (columns []parity.Host) {
	for _, host := range a.State.Member.Others() {
		column, _ := digests.Column(host.Name, a.Comparer.Digests.Last(host.ID).Digest, a.Workspace)
		columns = append(columns, column)
	}
	return columns
}

// overlaid is this host's harness with as much of a tree laid over it as is at hand.
func (a *Amender) overlaid(own workspace.Capture, tree snapshots.Tree) fs.FS {
	files := map[string]*overlay.File{}
	for d := range own.Tree.Diff(tree) {
		if d.New.ID.IsZero() {
			continue
		}
		data, err := a.State.Objects.GetCurrent(d.New.ID)
		switch {
		case d.Path == portable.SettingsFile && err == nil:
			data, _, _ = a.State.Rules(&policy.Policy{}, false).Localise(data, nil) // What does not parse has no hooks.
		case err != nil && !own.Exact.Get(d.Path).IsZero():
			continue
		}
		files[d.Path] = &overlay.File{Data: data, Exec: d.New.Exec}
	}
	return overlay.New(own.Files, files)
}

// components lists those of the user's, on any host.
func (v fleetView) components() (all []parity.Component) {
	for _, systems := range v.harnesses {
		all = append(all, digests.Components(systems[0].Harness, "")...)
	}
	for _, host := range v.hosts {
		all = append(all, host.Components...)
	}
	return slices.DeleteFunc(all, func(c parity.Component) bool { return c.Scope != harness.UserScope })
}

// paths lists the files that any host has.
func (v fleetView) paths() []string {
	paths := slices.Collect(v.own.Exact.Paths())
	for _, tree := range v.trees {
		paths = slices.AppendSeq(paths, tree.Paths())
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
