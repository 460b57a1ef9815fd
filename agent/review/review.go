// Package review is the model behind the review page, and the decisions made there.
package review

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"hsync/agent/edit"
	"hsync/agent/filediff"
	"hsync/agent/fleet"
	"hsync/agent/gate"
	"hsync/agent/inspect"
	"hsync/agent/internal/change"
	"hsync/agent/internal/digests"
	"hsync/agent/internal/exchange"
	"hsync/agent/internal/records"
	"hsync/agent/internal/state"
	"hsync/agent/internal/syncing"
	"hsync/agent/internal/workspace"
	"hsync/agent/reports"
	"hsync/agent/syncer"
	"hsync/checks"
	"hsync/checks/harness"
	"hsync/parity"
	"hsync/snapshots"
)

// Reviewer gathers the reports of the other commands.
type Reviewer struct {
	State     *state.State
	Workspace *workspace.Workspace
	Records   records.Log
	Digests   digests.Book
	Ledger    syncing.Ledger
	Describer *filediff.Describer
	Exchange  *exchange.Exchange
	Gate      *gate.Gate
	Comparer  *inspect.Comparer
	Usage     *inspect.Usage
	History   *edit.History
	Archive   *edit.Archive
	Fixer     *edit.Fixer
	Amender   *edit.Amender
	Syncer    *syncer.Syncer
}

const gatesReviewed = 8

// Report is all that the review page shows.
type Report struct {
	Time   time.Time       `json:"time"`
	Host   string          `json:"host"`
	Green  bool            `json:"green"`
	FailOn checks.Severity `json:"failOn"`

	Hosts []fleet.HostStatus `json:"hosts"`
	// Waiting is nil where no hosts were compared.
	Waiting    []fleet.Waiting          `json:"waiting"`
	Findings   []Finding                `json:"findings"`
	Guards     []parity.GuardRow        `json:"guards"`
	Unjudged   []parity.UnjudgedGuard   `json:"unjudgedGuards"`
	Gates      []gate.Record            `json:"gates"`
	Components []Component              `json:"components"`
	Evidence   []inspect.UsageHost      `json:"evidence"`
	Snapshots  []Snapshot               `json:"snapshots"`
	Archived   []edit.ArchivedComponent `json:"archived"`
	Conflicts  []syncer.Conflict        `json:"conflicts"`
	// Problems names the parts that could not be shown.
	Problems []string `json:"problems"`

	heard snapshots.ID
}

// Component is a component with its uses, where they can be counted.
type Component struct {
	inspect.Component
	Purpose    string                  `json:"purpose"`
	Archivable bool                    `json:"archivable"`
	Usage      *inspect.ComponentUsage `json:"usage,omitempty"`

	// hook tells a hook from every other by its entry, and not by its name.
	hook string
}

// Review asks the hosts that are awake, side by side, so that one asleep is waited for once.
func (rv *Reviewer) Review(ctx context.Context, options inspect.ParityOptions) (Report, error) {
	paired, err := rv.State.Member.Paired()
	if err != nil {
		return Report{}, err
	}
	inventory, err := rv.Workspace.Inventory(ctx)
	if err != nil {
		return Report{}, err
	}
	var conflicts syncer.ConflictsReport
	var conflictsErr, usageErr error
	var usage inspect.UsageReport
	var asking sync.WaitGroup
	asking.Go(func() { rv.Exchange.WithAll(ctx) })
	asking.Go(func() { usage, usageErr = rv.Usage.Of(ctx, inventory, true) })
	// Hosts that have never synced differ, and that is no conflict.
	if position, _ := rv.Ledger.Position(); paired && !position.Head.IsZero() {
		asking.Go(func() { conflicts, conflictsErr = rv.Syncer.Conflicts(ctx) })
	}
	compared, err := rv.Comparer.Parity(ctx, options)
	if asking.Wait(); err != nil {
		return Report{}, err
	}
	report := rv.assemble(compared, inventory, usage, filediff.AsIs)
	report.Conflicts = reports.OrEmpty(conflicts.Conflicts)
	report.note("Usage", usageErr)
	report.note("Conflicts", conflictsErr)
	rv.addWaiting(ctx, &report)
	return report, ctx.Err()
}

// ReviewOfParity dresses a report as the page would, for a file to pass around. It asks no host and reads no transcript.
func (rv *Reviewer) ReviewOfParity(ctx context.Context, compared inspect.ParityReport) (Report, error) {
	report, err := rv.asFile(ctx, compared)
	if err == nil {
		rv.addWaiting(ctx, &report)
	}
	return report, err
}

func (rv *Reviewer) addWaiting(ctx context.Context, report *Report) {
	waiting, err := rv.Comparer.Survey.WaitingAmong(ctx, report.Hosts)
	report.Waiting = waiting
	report.note("What is waiting", err)
}

func (rv *Reviewer) asFile(ctx context.Context, compared inspect.ParityReport) (Report, error) {
	inventory, err := rv.Workspace.Inventory(ctx)
	if err != nil {
		return Report{}, err
	}
	usage, err := rv.Usage.Of(ctx, inventory, false)
	report := rv.assemble(compared, inventory, usage, withoutVariables)
	report.note("Usage", err)
	return report, ctx.Err()
}

// ReviewOfDoctor is ReviewOfParity with a column for this host and one for each stock profile.
func (rv *Reviewer) ReviewOfDoctor(ctx context.Context, doctor inspect.DoctorReport) (Report, error) {
	hosts := []fleet.HostStatus{{Name: doctor.Host, OS: doctor.Facts.OS, Simulated: doctor.Facts.Stock, Client: doctor.Facts.Client, Self: true, Seen: time.Now()}}
	for _, column := range doctor.Columns[1:] {
		hosts = append(hosts, fleet.HostStatus{Name: column.Name, OS: column.Facts.OS, Predicted: true})
	}
	compared := inspect.ParityReport{
		Green: doctor.Green, FailOn: doctor.FailOn, Hosts: hosts, Fixable: doctor.Fixable, Unjudged: doctor.Unjudged, Columns: doctor.Columns,
	}
	for _, result := range slices.DeleteFunc(slices.Clone(doctor.Results), func(r checks.Result) bool { return !r.IsFinding() }) {
		gap := parity.Gap{Result: result, Cells: map[string]string{}}
		for i, host := range hosts {
			found := slices.ContainsFunc(doctor.Columns[i].Results, func(r checks.Result) bool { return r.Finding == result.Finding && r.IsFinding() })
			// A live run also predicts for Windows, among this host's results.
			if host.Self && found && (!result.Predicted || host.Simulated) || host.Predicted && (found || result.Predicted && slices.Contains(result.OS, host.OS)) {
				gap.Hosts, gap.Cells[host.Name] = append(gap.Hosts, host.Name), string(result.Status)
				hosts[i].Tally(result, doctor.FailOn)
			}
		}
		compared.Gaps = append(compared.Gaps, gap)
	}
	parity.MarkUnjudged(compared.Gaps, doctor.Columns)
	for i := range hosts {
		hosts[i].Reported, hosts[i].Green = true, hosts[i].Failures == 0
	}
	return rv.asFile(ctx, compared)
}

func (rv *Reviewer) assemble(compared inspect.ParityReport, inventory *harness.Inventory, usage inspect.UsageReport, show filediff.TextFilter) Report {
	report := Report{
		Time: time.Now().Truncate(time.Second), Host: rv.State.Member.Name(), Green: compared.Green, FailOn: compared.FailOn, Hosts: compared.Hosts,
		Guards: reports.OrEmpty(parity.GuardRows(compared.Columns)), Gates: rv.Gate.LastGates(gatesReviewed), Conflicts: []syncer.Conflict{}, Problems: []string{},
		Unjudged: compared.Unjudged, heard: compared.Heard,
	}
	if len(usage.Unread) > 0 {
		report.Problems = append(report.Problems, fmt.Sprintf("Some uses may be missing: %s. `hsync usage` says more.", usage.Unread[0]))
	}
	report.Components, report.Evidence = componentsOf(inventory, usage), reports.OrEmpty(usage.Hosts)
	report.Findings = rv.findings(compared, report.Components, show)
	archive, err := rv.Archive.ListKnown()
	report.Archived = archive.Archived
	report.note("The archive", err)
	report.Snapshots, err = rv.snapshots(show)
	report.note("History", err)
	return report
}

func (r *Report) note(part string, err error) {
	if err != nil {
		r.Problems = append(r.Problems, fmt.Sprintf("%s cannot be shown: %v", part, err))
	}
}

func componentsOf(inventory *harness.Inventory, usage inspect.UsageReport) []Component {
	uses := map[string]*inspect.ComponentUsage{}
	for i, c := range usage.Components {
		uses[c.Ref()] = &usage.Components[i]
	}
	listed := inspect.Describe(inventory).Components
	all, copies := []Component{}, map[string]int{}
	for _, c := range listed {
		reviewed := Component{Component: c, Purpose: purposeOf(c, listed), Archivable: c.Scope == harness.UserScope && change.Archivable(c.Kind)}
		if c.Loads {
			reviewed.Usage = uses[c.Ref()]
		}
		if entry := string(c.Scope) + "/" + c.Digest; c.Kind == harness.HookKind {
			copies[entry]++
			reviewed.hook = fmt.Sprintf("%s/%d", entry, copies[entry])
		}
		all = append(all, reviewed)
	}
	return all
}

// The page shows this much of history. `hsync log` and `hsync diff` have the rest.
const snapshotsReviewed, filesReviewed = 20, 20

// Snapshot is an entry of the log with its diff.
type Snapshot struct {
	ID      snapshots.ID    `json:"id"`
	Time    time.Time       `json:"time"`
	Host    string          `json:"host"`
	Message string          `json:"message"`
	Changes []filediff.File `json:"changes"`
	// More counts the changed files that were left off.
	More int `json:"more,omitempty"`
}

func (rv *Reviewer) snapshots(show filediff.TextFilter) ([]Snapshot, error) {
	entries, err := rv.History.Entries()
	all := []Snapshot{}
	for _, entry := range entries[:min(len(entries), snapshotsReviewed)] {
		steps, _ := rv.History.StepsOf(entry) // `hsync verify` names what is damaged.
		shown := steps[:min(len(steps), filesReviewed)]
		reviewed := Snapshot{ID: entry.ID, Time: entry.Time, Host: entry.Host, Message: entry.Message, Changes: []filediff.File{}, More: len(steps) - len(shown)}
		for _, step := range shown {
			reviewed.Changes = append(reviewed.Changes, rv.Describer.Stored(step, show))
		}
		all = append(all, reviewed)
	}
	return all, err
}
