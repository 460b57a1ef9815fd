package inspect

import (
	"context"
	"os"
	"slices"
	"time"

	"hsync/agent/filediff"
	"hsync/agent/fleet"
	"hsync/agent/internal/digests"
	"hsync/agent/internal/state"
	"hsync/agent/internal/workspace"
	"hsync/agent/reports"
	"hsync/checks"
	"hsync/checks/facts"
	"hsync/internal/durable"
	"hsync/parity"
	"hsync/snapshots"
	"hsync/transport"
)

// Comparer sets this host beside others.
type Comparer struct {
	State     *state.State
	Workspace *workspace.Workspace
	Progress  reports.Progress
	Digests   digests.Book
	Describer *filediff.Describer
	Survey    *fleet.Survey
	Inspector *Inspector
}

// ParityOptions add columns.
type ParityOptions struct {
	// Targets are stock profiles. By default they stand in for the hosts that have no files yet, or with no other
	// host to compare with, all three are used.
	Targets []facts.OS
	// FailOn takes the place of the policy's.
	FailOn checks.Severity
	// With names digest files.
	With []string
	// Live has every host run its hooks first. Without it, hosts report what their last run showed.
	Live bool
}

// ParityReport has a column for each host and a row for each gap.
type ParityReport struct {
	// Green is false when any gap is a failure. It says nothing of hosts that were silent.
	Green  bool               `json:"green"`
	FailOn checks.Severity    `json:"failOn"`
	Hosts  []fleet.HostStatus `json:"hosts"`
	Gaps   []parity.Gap       `json:"gaps"`
	// Unjudged lists the guards that were neither read to the end nor run, of which Green says nothing.
	Unjudged []parity.UnjudgedGuard `json:"unjudgedGuards"`

	// Fixable lists the findings that fix would mend, with those that its repairs uncover. It is empty if none is in the report.
	Fixable []string `json:"fixable"`
	// Harness is this host's folder.
	Harness string `json:"harness"`

	// Columns has the hosts that have reported, and Heard is the fleet.HashHeard of what their agents said.
	Columns []parity.Host `json:"-"`
	Heard   snapshots.ID  `json:"-"`
}

// Parity compares this host with its peers, with carried digests and with stock profiles.
func (cm *Comparer) Parity(ctx context.Context, options ParityOptions) (ParityReport, error) {
	_, err := cm.State.Member.Paired()
	if err != nil {
		return ParityReport{}, err
	}
	// Peers have not seen a workspace that was named here.
	alone := len(cm.State.Member.Others()) == 0 && len(options.With) == 0
	if (alone || cm.State.Project != "") && len(options.Targets) == 0 {
		options.Targets = facts.Systems()
	}
	var ran workspace.Exam
	if options.Live {
		if ran, err = cm.Inspector.RunLive(ctx, true); err != nil {
			return ParityReport{}, err
		}
	}
	table, err := cm.hostColumns(ctx, options)
	if err != nil {
		return ParityReport{}, err
	}
	for _, file := range options.With {
		if err := table.addFile(file); err != nil {
			return ParityReport{}, err
		}
	}
	doctor, err := cm.Workspace.Doctor(workspace.View{})
	if err != nil {
		return ParityReport{}, err
	}
	if len(options.Targets) == 0 {
		options.Targets = table.newSystems()
	}
	for _, exam := range doctor.Predict(ctx, options.Targets...) {
		table.add(parity.Host{Name: string(exam.Facts.OS), Facts: *exam.Facts, Results: exam.Results}, fleet.HostStatus{Predicted: true})
	}
	table.predictBehaviour(ran)
	gaps := parity.Compare(table.hosts, table.rules, time.Now())
	order := checks.WorstFirst(table.rules.FailOn)
	slices.SortStableFunc(gaps, func(a, b parity.Gap) int { return order(a.Result, b.Result) })
	fixable := []string{}
	if cm.mayRepair(table, gaps) {
		if fixable, err = cm.Inspector.fixable(ctx); err != nil {
			return ParityReport{}, err
		}
	}
	return ParityReport{
		Fixable: fixable, Harness: cm.State.HarnessDir, Heard: table.heard,
		Green:  !slices.ContainsFunc(gaps, func(gap parity.Gap) bool { return gap.Blocks(table.rules.FailOn) }),
		FailOn: table.rules.FailOn, Hosts: table.statuses, Gaps: reports.OrEmpty(gaps), Columns: table.hosts,
		Unjudged: parity.UnjudgedGuards(table.hosts, table.rules),
	}, ctx.Err()
}

// ExportDigest writes this host's digest to a file, for `parity --with` on a machine it cannot reach.
func (cm *Comparer) ExportDigest(ctx context.Context, path string) (reports.Fingerprint, error) {
	rules, err := cm.State.Policy.Effective()
	if err != nil {
		return reports.Fingerprint{}, err
	}
	captured, err := cm.Workspace.CaptureStored(rules)
	if err != nil {
		return reports.Fingerprint{}, err
	}
	signer, done, err := cm.signer()
	if err != nil {
		return reports.Fingerprint{}, err
	}
	defer done()
	data, err := digests.Export(ctx, signer, cm.Workspace, captured)
	if err != nil {
		return reports.Fingerprint{}, err
	}
	return captured.Fingerprint(), durable.WriteFile(path, data, 0o600)
}

// signer is this host's key, or before init one made for the occasion.
func (cm *Comparer) signer() (fleet *transport.Fleet, done func(), err error) {
	if paired, err := cm.State.Member.Paired(); paired || err != nil {
		return cm.State.Member.Fleet, func() {}, err
	}
	dir, err := os.MkdirTemp(cm.State.Dir, "key")
	if err != nil {
		return nil, nil, err
	}
	done = func() { os.RemoveAll(dir) }
	if fleet, err = transport.Create(dir, transport.Options{Name: state.DefaultName()}); err != nil {
		done()
	}
	return fleet, done, err
}
