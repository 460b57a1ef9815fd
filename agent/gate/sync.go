package gate

import (
	"context"
	"errors"
	"slices"
	"time"

	"hsync/agent/internal/judge"
	"hsync/agent/internal/wire"
	"hsync/checks"
	"hsync/checks/catalog"
	"hsync/snapshots"
	"hsync/transport"
)

// SyncOptions say how a sync is put to the hosts.
type SyncOptions struct {
	Timeout time.Duration
	// Away has the hosts that are not asked, and why.
	Away map[transport.HostID]error
	// Watched lets each host trust its watch.
	Watched bool
	// Agreed is the tree before the sync. If it is set, what the sync would add to it is predicted for the hosts that are away.
	Agreed snapshots.ID
}

// SyncTrial is what the hosts say of a sync. Nothing is settled until it is accepted.
type SyncTrial struct {
	Report Report
	// Errors says why each host that gave no verdict did not.
	Errors map[transport.HostID]error

	attempt *run
}

// JudgeSync asks each host to judge what a commit would leave it with.
func (g *Gate) JudgeSync(ctx context.Context, commit wire.Commit, options SyncOptions) (*SyncTrial, error) {
	_, rules, err := g.State.Policy.InForce()
	if err != nil {
		return nil, err
	}
	attempt := &run{Gate: g, options: Options{Timeout: options.Timeout, NoWorse: commit.NoWorse || !rules.Strict}, rules: rules}
	proposal := wire.Proposal{Change: &commit.Change, Compare: commit.NoWorse, NoWorse: commit.NoWorse, AllowWeaker: commit.AllowWeaker, Watched: options.Watched}
	motion := func() (judge.Motion, error) {
		return judge.Motion{Proposal: proposal, Candidate: &judge.Candidate{}, Away: options.Away}, nil
	}
	report, err := attempt.put(ctx, motion)
	// Only now is it worth each host's while to say how its hooks decided before.
	if err == nil && !rules.Strict && !proposal.Compare && slices.ContainsFunc(report.Verdicts, decidesApart) {
		proposal.Compare = true
		report, err = attempt.put(ctx, motion)
	}
	if err != nil {
		return nil, err
	}
	report.Source, report.Tree = "the merged harness", commit.Change.Tree
	if !options.Agreed.IsZero() && options.Agreed != report.Tree {
		attempt.predict(ctx, &report, g.Judge.Whole(rules, report.Tree), options.Agreed, func(v Verdict) bool {
			host, _ := g.State.Member.Roster().Find(v.Host)
			return options.Away[host.ID] != nil
		})
	}
	trial := &SyncTrial{Report: report, Errors: map[transport.HostID]error{}, attempt: attempt}
	for _, reply := range attempt.poll.Replies {
		if reply.Err != nil {
			trial.Errors[reply.Host.ID] = reply.Err
		}
	}
	return trial, nil
}

func decidesApart(v Verdict) bool {
	return slices.ContainsFunc(v.Added(), func(r checks.Result) bool { return r.ID == catalog.DifferingBehaviour.ID })
}

// Accept tells the hosts that the sync has passed, and gives the receipt with which they make their moves.
func (t *SyncTrial) Accept(ctx context.Context) ([]byte, error) {
	if err := t.attempt.passed(ctx); err != nil {
		return nil, err
	}
	return t.attempt.Judge.Receipt(t.attempt.poll, t.Report.Tree, t.Report.Source)
}

// RecordSync logs the gates of one sync, and keeps what they found for the owner to waive.
func (g *Gate) RecordSync(gates ...Report) error {
	var all Report
	var err error
	for _, report := range gates {
		all.Verdicts = append(all.Verdicts, report.Verdicts...)
		err = errors.Join(err, g.logGate(report))
	}
	if slices.ContainsFunc(gates, Report.AddsFailure) {
		all.Outcome = Red
	}
	return errors.Join(err, g.keepGate(all, true))
}
