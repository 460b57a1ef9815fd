// Package judge asks every host of the roster about a proposed change, and answers such questions for this host.
//
// Silence is never green: a host counts as green only through a signed verdict that names this very question.
// The proposer pushes whatever content a host lacks, so proposing needs no agent and no open port.
package judge

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"sync"
	"time"

	"hsync/agent/internal/peer"
	"hsync/agent/internal/state"
	"hsync/agent/internal/syncing"
	"hsync/agent/internal/wire"
	"hsync/agent/internal/workspace"
	"hsync/checks"
	"hsync/checks/ask"
	"hsync/checks/policy"
	"hsync/internal/secret"
	"hsync/snapshots"
	"hsync/snapshots/store"
	"hsync/transport"
)

// Judge is this host's part in a gate.
type Judge struct {
	State     *state.State
	Workspace *workspace.Workspace
	Peers     *peer.Peers

	// asker is the peer whose proposal is being judged, or zero for this host's own.
	asker peer.Asker
}

// Answer takes one round of a proposal by a peer, or by a command on this host.
func (j Judge) Answer(ctx context.Context, from transport.HostID, request wire.JudgeRequest) (wire.Answer, error) {
	if err := wire.Readable("the proposal", request.Format); err != nil {
		return wire.Answer{}, err
	}
	if err := errors.Join(j.State.Objects.Import(request.Objects), j.Peers.Gather(ctx, request.Proposal.Change)); err != nil {
		return wire.Answer{}, err
	}
	caller, _ := j.State.Member.Roster().Find(string(from))
	j.asker = peer.Asker{Host: cmp.Or(caller.Name, string(from)), OS: request.OS}
	var candidate *Candidate
	if from == j.State.Member.Self().ID {
		candidate = &Candidate{Own: request.Own}
	}
	return j.answer(ctx, request.Proposal, candidate, nil)
}

// answer judges a proposal. The proposer also passes the candidates behind its change and base.
func (j Judge) answer(ctx context.Context, proposal wire.Proposal, candidate, base *Candidate) (wire.Answer, error) {
	accepted, rules, err := j.State.Policy.InForce()
	if accepted.ID() != proposal.Policy || j.State.Member.Roster().ID() != proposal.Roster {
		return wire.Answer{Disagrees: true}, nil
	}
	if err != nil {
		return wire.Answer{}, err
	}
	own, need, err := j.own(proposal, rules)
	if err != nil || len(need) > 0 {
		return wire.Answer{Need: need, OS: j.State.System()}, err
	}
	if proposal.FailOn != "" && proposal.FailOn.Rank() < rules.FailOn.Rank() {
		rules.FailOn = proposal.FailOn
	}
	config, err := j.State.Config()
	if err != nil {
		return wire.Answer{}, err
	}
	trial := trial{Judge: j, config: config, proposing: candidate != nil, rules: rules, landing: landing{
		Workspace: j.Workspace, fleet: j.State.Member.Roster().Fleet(), own: own,
	}}
	trial.move = sync.OnceValues(func() (*syncing.Landing, error) { return syncing.Land(j.Workspace, j.moveIn(proposal.Change), rules) })
	var verdict wire.Verdict
	doctor, exam, err := trial.read(ctx, proposal.Change, candidate)
	if err == nil {
		verdict, err = trial.verdict(ctx, proposal, doctor, exam, base)
	}
	if errors.Is(err, syncing.ErrOutdated) {
		return wire.Answer{Outdated: true}, nil
	}
	if refusals, refused := errors.AsType[wire.Refusals](err); refused && ctx.Err() == nil {
		redactor := j.Workspace.Redactor()
		for i := range refusals {
			refusals[i].Why = secret.Scrub(redactor, refusals[i].Why)
		}
		return wire.Answer{Refusals: refusals}, nil
	}
	if err = errors.Join(err, ctx.Err()); err != nil {
		return wire.Answer{}, err
	}
	return trial.sign(verdict, exam)
}

// Lacking lists the objects that this host needs to judge some changes.
func (j Judge) Lacking(rules *policy.Policy, changes ...*wire.Change) []snapshots.ID {
	var need []snapshots.ID
	for _, change := range changes {
		switch {
		case change == nil:
		case change.Project:
			need = append(need, j.State.Objects.Lacks(change.Tree, store.Wanted{})...)
		default:
			need = append(need, j.State.Objects.Lacks(j.arrives(change), j.State.Policy.Scope(rules).Wanted())...)
			need = append(need, j.lackingEarlier(change)...)
		}
	}
	return need
}

// trial is one proposal being judged on this host.
type trial struct {
	Judge
	config state.Config
	// proposing is set on the host that asks.
	proposing bool
	rules     *policy.Policy
	landing   landing
	// move is what a sync would write here.
	move func() (*syncing.Landing, error)
}

func (t trial) verdict(ctx context.Context, proposal wire.Proposal, doctor *workspace.Doctor, exam workspace.Exam, base *Candidate) (wire.Verdict, error) {
	before, err := t.before(ctx, exam, proposal, base)
	if err != nil {
		return wire.Verdict{}, err
	}
	t.run(ctx, doctor, &exam, workspace.Live{Remembered: before.Stops, DrawTime: drawTime(proposal)})
	if isProject(proposal) {
		if exam.Results, err = t.withoutOwnFaults(ctx, exam.Results); err != nil {
			return wire.Verdict{}, err
		}
	}
	own := t.landing.own
	verdict := wire.Verdict{
		Format: wire.Format, Question: proposal.Question(), Tree: own.ID,
		Facts: wire.Hash(exam.Facts), Local: wire.Hash([]any{t.config.Salt, own.Exact.Get("settings.json").ID}),
		Hsync: state.Version(), Time: time.Now(),
		OS: exam.Facts.OS, Simulated: exam.Facts.Stock,
		Live: t.liveness(), Confinement: "no hooks run", Unjudged: unjudged(exam), Status: wire.Red, FailOn: t.rules.FailOn,
		Results: slices.DeleteFunc(exam.Results, func(r checks.Result) bool { return r.Status == checks.Pass }),
	}
	if proposal.Change != nil {
		verdict.Tree = proposal.Change.Tree
	}
	verdict.Judge = cmp.Or(exam.Judge, ask.Judge{By: ask.Tables, Why: "this host runs no live checks"})
	if exam.Live != nil {
		verdict.Confinement, verdict.Behaviour = exam.Live.Confinement.String(), exam.Live.Behaviour
	}
	inPlace := proposal.Change == nil || t.inPlace(proposal.Change, own.ID)
	shared, err := t.shared(ctx, proposal, exam, before)
	if err != nil {
		return wire.Verdict{}, err
	}
	if err := t.compareGuards(ctx, &verdict, shared, before, proposal, inPlace); err != nil {
		return wire.Verdict{}, err
	}
	failures := Failures(verdict.Results, t.rules.FailOn)
	hooksBefore := func() []map[string]string { return []map[string]string{t.hooksBefore(ctx, inPlace)} }
	switch {
	case !t.moveIn(proposal.Change).Before.IsZero():
		earlier := t.earlier(ctx, proposal, exam, before)
		earlier.excuse(&verdict)
		hooksBefore = earlier.hookKeys
	case proposal.Compare:
		t.compare(ctx, &verdict, proposal.Base, base, inPlace)
	}
	if len(failures) == 0 {
		verdict.Status = wire.Green
	}
	// Whatever could pass, green or no worse, needs the hooks to have run and the disk to take it.
	if !slices.ContainsFunc(failures, func(finding string) bool { return !slices.Contains(verdict.Existing, finding) }) {
		err = cmp.Or(t.conclusive(&verdict, exam, hooksBefore, inPlace), t.obstacles(proposal.Change, verdict.Results))
	}
	if err == nil && inPlace {
		err = t.forgetMended(failures)
	}
	return verdict, err
}

// compare notes what was wrong before the change. What cannot be judged excuses nothing.
func (t trial) compare(ctx context.Context, verdict *wire.Verdict, base *wire.Change, candidate *Candidate, inPlace bool) {
	if inPlace && base == nil {
		verdict.Existing = t.Baseline()
		return
	}
	if before, err := t.examine(ctx, base, candidate); err == nil {
		verdict.Existing = Failures(before.Results, t.rules.FailOn)
		if before.Live != nil {
			verdict.BehaviourBefore = before.Live.Behaviour
		}
	}
}

// withoutOwnFaults leaves out what this host's user harness has wrong with or without the project.
func (t trial) withoutOwnFaults(ctx context.Context, results []checks.Result) ([]checks.Result, error) {
	alone, err := t.examine(ctx, nil, nil)
	return slices.DeleteFunc(results, func(result checks.Result) bool {
		return result.Project == "" && result.ID != checks.Crashed.ID &&
			slices.ContainsFunc(alone.Results, func(own checks.Result) bool { return own.Finding == result.Finding })
	}), err
}

// examine runs the doctor on what a change would leave here, or with no change on what is here now.
func (t trial) examine(ctx context.Context, change *wire.Change, candidate *Candidate) (workspace.Exam, error) {
	doctor, exam, err := t.read(ctx, change, candidate)
	if err == nil {
		t.run(ctx, doctor, &exam, workspace.Live{})
	}
	return exam, err
}

// read is the static half of examine.
func (t trial) read(ctx context.Context, change *wire.Change, candidate *Candidate) (*workspace.Doctor, workspace.Exam, error) {
	view, err := t.view(ctx, change, candidate)
	if err != nil {
		return nil, workspace.Exam{}, err
	}
	doctor, err := t.Workspace.Doctor(view)
	if err != nil {
		return nil, workspace.Exam{}, err
	}
	return doctor, doctor.Host(ctx), nil
}

// run is the live half, and applies the policy.
func (t trial) run(ctx context.Context, doctor *workspace.Doctor, exam *workspace.Exam, options workspace.Live) {
	options.Policy = t.rules
	if t.liveness() == wire.Ran {
		doctor.Live(ctx, exam, options)
	}
	exam.Results = t.rules.Apply(exam.Results, t.State.Member.Self().Name, exam.Facts.OS, time.Now())
}

func (t trial) view(ctx context.Context, change *wire.Change, candidate *Candidate) (workspace.View, error) {
	var source fs.FS
	switch {
	case change == nil:
		return workspace.View{Files: t.landing.own.FilesAfter()}, nil
	case change.Moves != nil:
		landing, err := t.move()
		if err != nil {
			return workspace.View{}, err
		}
		return t.viewAfter(landing), nil
	case candidate != nil && candidate.Own:
		if t.landing.own.ID != change.Tree {
			return workspace.View{}, errors.New("the harness changed while it was being judged")
		}
		return t.view(ctx, nil, nil)
	case candidate != nil:
		source = candidate.Files
	}
	t.landing.source = source
	return t.landing.view(ctx, change)
}

// Failures names the findings that turn a host red.
func Failures(results []checks.Result, failOn checks.Severity) []string {
	var findings []string
	for _, result := range results {
		if result.Blocks(failOn) {
			findings = append(findings, result.Finding)
		}
	}
	return findings
}

// Baseline is empty if it cannot be read, so that nothing is excused.
func (j Judge) Baseline() []string {
	failures, _ := state.Load[[]string](j.State.Path(state.Baseline))
	return failures
}

// SetBaseline records the failures at set-up, or those that the owner has let through.
func (j Judge) SetBaseline(failures []string) error {
	return state.Save(j.State.Path(state.Baseline), failures)
}

// forgetMended makes a failure count as new if it ever comes back.
func (j Judge) forgetMended(current []string) error {
	return j.SetBaseline(slices.DeleteFunc(j.Baseline(), func(finding string) bool { return !slices.Contains(current, finding) }))
}
