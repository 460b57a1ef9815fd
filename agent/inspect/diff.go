package inspect

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"hsync/agent/filediff"
	"hsync/agent/fleet"
	"hsync/agent/internal/digests"
	"hsync/agent/internal/peer"
	"hsync/agent/internal/workspace"
	"hsync/agent/reports"
	"hsync/checks/client"
	"hsync/checks/policy"
	"hsync/diffing"
	"hsync/internal/realpath"
	"hsync/parity"
	"hsync/snapshots"
	"hsync/snapshots/store"
)

// DiffOptions name the other side: a host or a snapshot in With, or a folder in Dir.
type DiffOptions struct {
	With, Dir string
	// Path keeps only one file or folder.
	Path string
}

// DiffReport lists what it would take to get from one side to the other.
type DiffReport struct {
	From    string          `json:"from"`
	To      string          `json:"to"`
	Changes []filediff.File `json:"changes"`
	// Asleep is set when the other host did not answer, so that its last digest was used.
	Asleep *fleet.HostStatus `json:"asleep,omitempty"`

	// snapshot is set when the other side is one.
	snapshot snapshots.ID
}

// Diff compares this host's harness, in portable form, with another.
func (cm *Comparer) Diff(ctx context.Context, options DiffOptions) (DiffReport, error) {
	rules, err := cm.State.Policy.Effective()
	if err != nil {
		return DiffReport{}, err
	}
	captured, err := cm.Workspace.CaptureStored(rules)
	if err != nil {
		return DiffReport{}, err
	}
	report := DiffReport{Changes: []filediff.File{}}
	own := parity.Host{Name: cm.State.Member.Name(), Tree: captured.Tree, Components: cm.componentsOf(ctx, workspace.View{})}
	from, to, err := cm.sides(ctx, own, options, rules, &report)
	if err != nil {
		return DiffReport{}, err
	}
	report.From, report.To = from.Name, to.Name
	within := realpath.Typed(options.Path)
	unshared, err := cm.localChanges(captured, report.snapshot, within)
	if err != nil {
		return DiffReport{}, err
	}
	if within != "." && !realpath.AnyInFolder(from.Tree.Paths(), within) && !realpath.AnyInFolder(to.Tree.Paths(), within) && !realpath.AnyInFolder(captured.Exact.Paths(), within) && len(unshared) == 0 {
		return DiffReport{}, fmt.Errorf("neither side has %s: paths start at the harness root, as in hooks/guard.sh", options.Path)
	}
	owners := parity.OwnersOf(from.Components, to.Components)
	for _, change := range diffing.Compare(from.Tree, to.Tree) {
		bothHaveIt := captured.Scope.Sharing(change.Path) < store.Local && (to.Facts.OS == "" || rules.Belongs(change.Path, to.Name, to.Facts.OS))
		restated := change.Kind == diffing.Modified && slices.Contains(cm.State.Objects.Replacements(from.Tree.Get(change.Path).ID), to.Tree.Get(change.Path).ID)
		if realpath.InFolder(change.Path, within) && bothHaveIt && !restated && !cm.differAsMeant(change, from, to, rules) {
			described := filediff.Between(change, from.Tree.Get(change.Path), to.Tree.Get(change.Path), cm.State.Objects)
			described.Component, _ = owners.Of(change.Path)
			report.Changes = append(report.Changes, described)
		}
	}
	report.Changes = append(report.Changes, unshared...)
	slices.SortStableFunc(report.Changes, func(a, b filediff.File) int { return strings.Compare(a.Path, b.Path) })
	return report, nil
}

// localChanges compares the files that stay on this host, which no tree has, with a snapshot if one is given.
func (cm *Comparer) localChanges(now workspace.Capture, snapshot snapshots.ID, within string) (changes []filediff.File, err error) {
	if snapshot.IsZero() || len(now.Local)+len(now.Scope.Rules.OnlyPaths()) == 0 {
		return nil, nil
	}
	then, err := cm.State.Objects.Exact(snapshot)
	for _, step := range then.StepsTo(now.Exact) {
		if realpath.InFolder(step.Path, within) && now.Scope.Sharing(step.Path) >= store.Local {
			described := cm.Describer.Stored(step, filediff.AsIs)
			described.Component = client.ComponentAt(step.Path)
			changes = append(changes, described)
		}
	}
	return changes, err
}

// sides orders the two sides as people read them: from a snapshot to now, and from here to anything else.
func (cm *Comparer) sides(ctx context.Context, own parity.Host, options DiffOptions, rules *policy.Policy, report *DiffReport) (from, to parity.Host, err error) {
	if options.Dir != "" {
		captured, err := cm.Workspace.CaptureSource(options.Dir, "user", rules)
		if err != nil {
			return from, to, err
		}
		return own, parity.Host{Name: options.Dir, Tree: captured.Tree, Components: cm.componentsOf(ctx, workspace.View{User: captured.Files})}, nil
	}
	host, notHost := cm.State.Member.Find(options.With)
	if notHost != nil {
		from, err = cm.snapshotSide(options.With, report)
		if errors.Is(err, store.ErrNotFound) {
			err = fmt.Errorf("%q is no host and no snapshot: `hsync status` lists the hosts", options.With)
		}
		return from, own, err
	}
	asking, cancel := context.WithTimeout(ctx, peer.SurveyTimeout)
	defer cancel()
	cm.Progress("Asking " + host.Name)
	heard := cm.Survey.Ask(asking, host, false)
	cm.Progress("")
	if heard.Digest.Format == 0 {
		return from, to, &reports.SilentError{Host: host.Name, Cause: heard.Err}
	}
	if heard.Err != nil {
		report.Asleep = new(heard.Status(rules))
	}
	if to, err = cm.column(ctx, heard); err != nil {
		err = &reports.SilentError{Host: host.Name, Cause: err}
	}
	return own, to, err
}

func (cm *Comparer) snapshotSide(prefix string, report *DiffReport) (parity.Host, error) {
	snapshot, err := cm.State.Objects.Find(prefix)
	if err != nil {
		return parity.Host{}, err
	}
	report.snapshot = snapshot.ID()
	tree, err := cm.State.Objects.ReadTree(snapshot.Tree)
	return parity.Host{Name: "snapshot " + snapshot.ID().Short(), Tree: tree}, err
}

// componentsOf serves only to group files, so a harness that cannot be read has none.
func (cm *Comparer) componentsOf(ctx context.Context, view workspace.View) []parity.Component {
	doctor, err := cm.Workspace.Doctor(view)
	if err != nil {
		return nil
	}
	return digests.Components(doctor.Inventory(ctx), "")
}
