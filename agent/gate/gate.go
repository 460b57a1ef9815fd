// Package gate asks every host about a change, counts the verdicts, and keeps the receipts.
package gate

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"hsync/agent/internal/exchange"
	"hsync/agent/internal/judge"
	"hsync/agent/internal/state"
	"hsync/agent/internal/syncing"
	"hsync/agent/internal/wire"
	"hsync/agent/internal/workspace"
	"hsync/agent/mailbox"
	"hsync/agent/reports"
	"hsync/checks/live/sandbox"
	"hsync/checks/policy"
	"hsync/checks/portable"
	"hsync/internal/durable"
	"hsync/snapshots"
	"hsync/transport"
)

// Gate proposes changes.
type Gate struct {
	State     *state.State
	Workspace *workspace.Workspace
	Progress  reports.Progress
	Ledger    syncing.Ledger
	Judge     judge.Judge
	Exchange  *exchange.Exchange
	Mailbox   *mailbox.Mailbox
	// Proved hears of each host that has run this host's harness live, and is green.
	Proved func(Verdict) error
}

// DefaultTimeout is how long hosts have to answer a gate.
const DefaultTimeout = 30 * time.Second

// overrideTimeout keeps an owner who has decided from waiting on a host that is asleep.
const overrideTimeout = 5 * time.Second

// Options say what is proposed, and on what terms it may pass.
type Options struct {
	Source
	// AsIs asks each host about its own harness instead.
	AsIs    bool
	Timeout time.Duration
	// Receipt names a file to write the verdicts to.
	Receipt string
	// NoWorse lets through a change that adds no failure, and Override, a reason, any change.
	NoWorse  bool
	Override string
	// AllowWeaker accepts guards that stop less than they did.
	AllowWeaker bool
	// AcceptPolicy puts the source's hsync.toml in force first.
	AcceptPolicy bool
	// UseReceipt lets an earlier green receipt stand in when a host is silent.
	UseReceipt bool

	// Wait goes on until the required hosts that are away have answered.
	Wait bool
	// advisory marks a question about work in progress, whose answer settles nothing.
	advisory bool
	// away has the hosts that are not waited for.
	away map[transport.HostID]error
}

// proposesOwn reports whether the change is the harness that this host holds.
func (o Options) proposesOwn() bool { return o.isOwn() && !o.AsIs }

// Run asks every host of the roster to judge a change.
func (g *Gate) Run(ctx context.Context, options Options) (Report, error) {
	if sandbox.Inside() {
		return Report{}, &reports.SilentError{Host: "the fleet", Cause: errors.New("hsync was started by a hook that is being probed, and never gates from there")}
	}
	if options.Receipt != "" {
		os.Remove(options.Receipt) // An earlier green must not outlive a gate that writes none.
	}
	if options.Override != "" {
		options.Timeout = min(cmp.Or(options.Timeout, overrideTimeout), overrideTimeout)
	}
	options.Source = g.settled(options.Source)
	attempt := &run{Gate: g, options: options}
	defer attempt.close()
	report, err := attempt.decide(ctx)
	for err == nil && options.Wait && len(report.awaited()) > 0 {
		attempt.options.AcceptPolicy = false
		if err = attempt.await(ctx, report.awaited()); err == nil {
			report, err = attempt.decide(ctx)
		}
	}
	if options.Override != "" && !report.Green && ctx.Err() == nil {
		// The owner is never locked out, not even by a gate that cannot run.
		if err != nil {
			report.Problem, err = err.Error(), nil
		}
		report.Outcome, report.Override = Overridden, options.Override
	}
	if err != nil {
		return Report{}, err
	}
	report.Verdicts = reports.OrEmpty(report.Verdicts)
	return report, errors.Join(attempt.remember(report), g.logGate(report))
}

// run is one use of the gate.
type run struct {
	*Gate
	options Options
	// accepted says what AcceptPolicy changed.
	accepted []string

	// The rest is of the latest attempt.
	read    proposed
	rules   *policy.Policy
	loosens []string
	poll    judge.Poll
}

func (g *run) close() { g.read.close() }

func (g *run) decide(ctx context.Context) (Report, error) {
	if err := g.State.Member.Require(); err != nil {
		return Report{}, err
	}
	if err := g.State.RequireHarness(); err != nil {
		return Report{}, err
	}
	if g.options.AcceptPolicy {
		if err := g.acceptPolicy(ctx); err != nil {
			return Report{}, err
		}
	}
	if g.usesMailbox() {
		g.Mailbox.Collect(ctx)
	}
	var motion judge.Motion
	report, err := g.put(ctx, func() (_ judge.Motion, err error) {
		motion, err = g.motion(ctx)
		return motion, err
	})
	if err == nil && report.Outcome.Passes() {
		err = g.passed(ctx)
	}
	if err != nil {
		return Report{}, err
	}
	if change := motion.Proposal.Change; change != nil && !g.options.advisory {
		g.predict(ctx, &report, change, snapshots.ID{}, func(v Verdict) bool { return v.Cause.Away() })
	}
	report.Source, report.Tree = g.read.name, g.read.candidate.ID
	report.PolicyLoosens, report.PolicyAccepted = g.loosens, g.accepted
	report.Unknown = g.read.candidate.Fingerprint().Unknown
	if g.options.AsIs {
		report.Source = "each host's own harness"
	}
	if g.options.UseReceipt && report.Outcome == NoVerdict {
		if earlier, green := g.savedGreen(g.poll.Question.Subject); green {
			return earlier, nil
		}
	}
	if err := g.keepAsked(ctx, &report); err != nil {
		return Report{}, err
	}
	return report, g.writeReceipts(report)
}

// put asks every host about a motion, and counts the verdicts.
func (g *run) put(ctx context.Context, motion func() (judge.Motion, error)) (report Report, err error) {
	asking, cancel := context.WithTimeout(ctx, cmp.Or(g.options.Timeout, DefaultTimeout))
	defer cancel()
	defer g.Progress("")
	g.poll, err = g.Judge.Ask(asking, motion, func(hosts []string) {
		if len(hosts) > 0 {
			g.Progress("Waiting for " + strings.Join(hosts, ", "))
		}
	})
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return Report{}, err
	}
	g.poll.CompareBehaviour(g.rules)
	report = g.reportOf(g.poll)
	if g.options.NoWorse && report.Outcome == Red {
		g.excuse(&report)
	}
	return report, nil
}

// passed tells the hosts that the latest attempt has been let through.
func (g *run) passed(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, overrideTimeout)
	defer cancel()
	return g.Judge.Passed(ctx, g.poll)
}

// predict names what a change would break on some hosts that give no verdict on it. The outcome stays as it is.
func (g *run) predict(ctx context.Context, report *Report, change *wire.Change, before snapshots.ID, wanted func(Verdict) bool) {
	for i, verdict := range report.Verdicts {
		if host, member := g.State.Member.Roster().Find(verdict.Host); member && wanted(verdict) {
			predicted := g.Judge.Predict(ctx, host, g.rules, change, before)
			if len(predicted.Failures) > 0 {
				report.Verdicts[i].OS, report.Verdicts[i].FailOn, report.Verdicts[i].Results = predicted.OS, g.rules.FailOn, predicted.Failures
			}
		}
	}
}

// readSource reads the source under the policy in force, and returns the text of the source's own policy.
func (g *run) readSource(ctx context.Context) (text []byte, err error) {
	g.close()
	_, g.rules, err = g.State.Policy.InForce()
	if errors.Is(err, state.ErrPolicyLost) && g.options.AcceptPolicy {
		g.rules, err = policy.Parse(nil)
	}
	if err != nil {
		return nil, err
	}
	if g.read, err = g.Gate.read(ctx, g.options.Source, g.rules); err != nil {
		return nil, err
	}
	return g.read.policyText(g.Workspace)
}

func (g *run) acceptPolicy(ctx context.Context) error {
	text, err := g.readSource(ctx)
	if err != nil {
		return err
	}
	if text == nil && !g.read.candidate.Own {
		return fmt.Errorf("%s has no hsync.toml to accept", g.read.name)
	}
	g.Exchange.WithAll(ctx) // This acceptance must come after any that a peer has heard of.
	if err := g.State.Policy.Accept(ctx, g.State.Member.Name(), text); err != nil {
		return err
	}
	_, accepted, err := g.State.Policy.InForce()
	if err == nil {
		g.accepted = policyChanges(g.rules, accepted)
	}
	return err
}

func policyChanges(old, accepted *policy.Policy) []string {
	changes := policy.Loosens(old, accepted)
	for _, waiver := range old.Waivers {
		if !slices.Contains(accepted.Waivers, waiver) {
			changes = append(changes, fmt.Sprintf("the waiver of %s %s is gone", waiver.ID, waiver.Path))
		}
	}
	return changes
}

func (g *run) motion(ctx context.Context) (judge.Motion, error) {
	text, err := g.readSource(ctx)
	if err != nil {
		return judge.Motion{}, err
	}
	motion := judge.Motion{Candidate: g.read.candidate, Base: g.read.base, Away: g.options.away}
	motion.Proposal = wire.Proposal{Compare: g.options.NoWorse, AllowWeaker: g.options.AllowWeaker, Advisory: g.options.advisory}
	if g.usesMailbox() {
		motion.Earlier = g.earlier
	}
	wanted := g.rules
	g.loosens = nil
	if text != nil {
		if wanted, err = policy.Parse(text); err != nil {
			return judge.Motion{}, err
		}
		g.loosens = policy.Loosens(g.rules, wanted)
		if wanted.FailOn.Rank() < g.rules.FailOn.Rank() {
			motion.Proposal.FailOn = wanted.FailOn
		}
	}
	if g.options.AsIs {
		return motion, nil
	}
	if g.awaitsOnly(wanted) {
		return judge.Motion{}, reports.Refusal("hsync.toml keeps something new to some hosts, which cannot be judged without sending it to all: run this again with --accept-policy")
	}
	fleet := g.State.Member.Roster().Fleet()
	needsBase := motion.Base != nil && (g.options.NoWorse || motion.Candidate.Rules.Project)
	if motion.Proposal.Change, err = motion.Candidate.Change(fleet, motion.Base); err != nil {
		return judge.Motion{}, err
	}
	if own := motion.Candidate.LocalFiles(); len(own) > 0 {
		config, _ := g.State.Config() // Judging fails without it.
		motion.Proposal.Change.Local = wire.Hash([]any{config.Salt, own})
	}
	if needsBase {
		motion.Proposal.Base, err = motion.Base.Change(fleet, motion.Base)
	}
	return motion, err
}

// awaitsOnly reports whether the source has a file or a setting that its own policy keeps from hosts that the one in
// force would send it to.
func (g *run) awaitsOnly(wanted *policy.Policy) bool {
	candidate := g.read.candidate
	for path := range candidate.Exact.Paths() {
		if wanted.AudienceOf(path).Narrows(g.rules.AudienceOf(path)) {
			return true
		}
	}
	inForce := g.State.Rules(g.rules, false)
	stricter := inForce
	stricter.HostKeys = slices.Concat(inForce.HostKeys, wanted.HostKeys())
	if scope := candidate.Scope; !candidate.Rules.Project {
		inForce.Part, stricter.Part = g.rules.PartOf(scope.Host, scope.OS, g.rules), g.rules.PartOf(scope.Host, scope.OS, wanted)
	}
	settings, _ := state.ReadRegular(candidate.Files, portable.SettingsFile) // With none, no key is sent.
	sent, _ := inForce.Convert(portable.SettingsFile, settings)
	allowed, _ := stricter.Convert(portable.SettingsFile, settings)
	return !bytes.Equal(sent, allowed)
}

func (g *run) writeReceipts(report Report) error {
	tree := report.Tree
	if g.options.AsIs {
		tree = snapshots.ID{}
	}
	receipt, err := g.Judge.Receipt(g.poll, tree, report.Source)
	if err == nil && g.options.Receipt != "" {
		err = durable.WriteFile(g.options.Receipt, receipt, 0o600)
	}
	if err == nil && g.options.isGit() {
		err = g.saveReceipt(g.poll.Question.Subject, g.poll.Status(), receipt)
	}
	return err
}

// reportOf turns replies into a report, this host first.
func (g *Gate) reportOf(poll judge.Poll) Report {
	outcomes := map[wire.Status]Outcome{wire.Green: Green, wire.Red: Red, wire.Missing: NoVerdict}
	report := Report{Outcome: outcomes[poll.Status()], Green: poll.Status() == wire.Green}
	for _, reply := range poll.Replies {
		verdict := Verdict{
			Host: reply.Host.Name, Status: string(reply.Status()), Optional: reply.Host.Optional,
			OS: reply.Verdict.OS, Simulated: reply.Verdict.Simulated, FailOn: reply.Verdict.FailOn,
			Tree: reply.Verdict.Tree, Results: reports.OrEmpty(reply.Verdict.Results), Existing: reply.Verdict.Existing,
			Live: string(reply.Verdict.Live), Confinement: reply.Verdict.Confinement, Judge: reply.Verdict.Judge, Unjudged: reply.Verdict.Unjudged,
		}
		if reply.Err != nil {
			verdict.Reason, verdict.Cause = reply.Err.Error(), reports.CauseOf(reply.Err)
			verdict.away = transport.NotReached(reply.Err)
		}
		if reply.Earlier {
			verdict.Given = reply.Given.Time.Truncate(time.Second)
		}
		if reply.Host.ID == g.State.Member.Self().ID {
			report.Verdicts = append([]Verdict{verdict}, report.Verdicts...)
		} else {
			report.Verdicts = append(report.Verdicts, verdict)
		}
	}
	return report
}

// Advise gates this host's harness as work in progress: it settles nothing, and leaves no trace in the log. It does not
// wait for the hosts that are away.
func (g *Gate) Advise(ctx context.Context, timeout time.Duration, away map[transport.HostID]error) ([]Verdict, error) {
	attempt := &run{Gate: g, options: Options{NoWorse: true, advisory: true, Timeout: timeout, away: away}}
	defer attempt.close()
	report, err := attempt.decide(ctx)
	return report.Verdicts, err
}
