package judge

import (
	"context"
	"slices"
	"time"

	"hsync/agent/internal/digests"
	"hsync/agent/internal/state"
	"hsync/agent/internal/wire"
	"hsync/checks"
	"hsync/checks/facts"
	"hsync/checks/policy"
	"hsync/snapshots"
	"hsync/transport"
)

// Prediction is what would break a host that gives no verdict, by what it last said of itself. It can refuse, and can
// never pass.
type Prediction struct {
	OS       facts.OS
	Failures []checks.Result
}

// Predict lists the failures that a change adds to those that a host had, and to those of the tree before, if one is given.
// It is empty if the host was never heard from, or if this one cannot make the harness up.
func (j Judge) Predict(ctx context.Context, host transport.Host, rules *policy.Policy, change *wire.Change, before snapshots.ID) Prediction {
	last := digests.Book{State: j.State}.Last(host.ID).Digest
	if last.Facts.OS == "" {
		offer, _ := state.Load[wire.Offer](j.State.Path(state.Offers, string(host.ID))) // With none, nothing is known.
		last.Facts = *facts.Stock(offer.OS)
	}
	prediction := Prediction{OS: last.Facts.OS}
	own, err := j.Workspace.CaptureWatched(rules, j.State.Objects)
	if err != nil || prediction.OS == "" {
		return prediction
	}
	failures := func(change *wire.Change) []checks.Result {
		view, err := landing{Workspace: j.Workspace, fleet: j.State.Member.Roster().Fleet(), own: own}.view(ctx, change)
		if err != nil {
			return nil
		}
		doctor, err := j.Workspace.Doctor(view)
		if err != nil {
			return nil
		}
		results := rules.Apply(doctor.PartOn(rules, host.Name, prediction.OS).As(ctx, last.Facts).Results, host.Name, prediction.OS, time.Now())
		// This host's own workspaces are no concern of the other's.
		return slices.DeleteFunc(results, func(r checks.Result) bool { return !r.Blocks(rules.FailOn) || r.Project != "" && !change.Project })
	}
	prediction.Failures = without(failures(change), last.Results)
	if len(prediction.Failures) > 0 && !before.IsZero() {
		prediction.Failures = without(prediction.Failures, failures(j.Whole(rules, before)))
	}
	return prediction
}

// Whole is the change to an agreed tree, whose files for other hosts are taken to be there.
func (j Judge) Whole(rules *policy.Policy, id snapshots.ID) *wire.Change {
	change := &wire.Change{Tree: id, Whole: true}
	if len(rules.OnlyPaths()) > 0 {
		tree, _ := j.State.Objects.ReadTree(id) // Judging fails without it.
		scope := j.State.Policy.Scope(rules)
		change.Installed = slices.DeleteFunc(slices.Collect(tree.Paths()), func(path string) bool { return !scope.Excludes(path) })
	}
	return change
}

func without(results, known []checks.Result) []checks.Result {
	return slices.DeleteFunc(results, func(result checks.Result) bool {
		return slices.ContainsFunc(known, func(other checks.Result) bool {
			return other.Finding == result.Finding && other.Status == result.Status
		})
	})
}
