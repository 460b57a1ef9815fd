package change

import (
	"fmt"
	"maps"
	"slices"

	"hsync/checks"
	"hsync/checks/harness"
)

const (
	// maxRounds bounds how often repairs may wait for others, or uncover more to repair.
	maxRounds = 64
	// followUps bounds how often a repair may cause a fault that is repaired with it. A document that names one
	// path on many lines takes a step for each.
	followUps = 32
)

// Fixer repairs findings in memory, and keeps only the repairs that the doctor confirms.
type Fixer struct {
	// Root is the one whose files the set holds.
	Root harness.Root
	// Judge examines the harness as a set would leave it.
	Judge func(*Set) (Judgement, error)
	// Wanted chooses the findings to repair.
	Wanted func(checks.Result) bool
	// FollowsUp also has those repaired that a wanted repair uncovers.
	FollowsUp bool
	// Veto, if set, gives a reason against repairs that the doctor has confirmed, or "".
	Veto func(before, after Stage, cleared []checks.Result) (string, error)
}

// Judgement is what the doctor says of a harness.
type Judgement struct {
	Open []checks.Result
	Use  Use
}

// Stage is a harness on its way to being repaired.
type Stage struct {
	Set *Set
	Judgement
}

// Repairs is what a Fixer came to.
type Repairs struct {
	// Stage has the findings that are left.
	Stage
	// Fixed are cleared, and include those that other repairs uncovered.
	Fixed []checks.Result
	// Refused says, for each finding whose repair was left out, why.
	Refused map[string]string
}

// run is one Run of a Fixer.
type run struct {
	Fixer
	Stage
	uncovered map[string]bool
	fixed     []checks.Result
	refused   map[string]refusal
}

// refusal is why a repair was left out. It stands while the files that led to it are the same.
type refusal struct {
	why   string
	files map[string]*File
}

// Run repairs until nothing more can be mended.
func (f Fixer) Run(set *Set) (Repairs, error) {
	judgement, err := f.Judge(set)
	if err != nil {
		return Repairs{}, err
	}
	r := &run{Fixer: f, Stage: Stage{set, judgement}, uncovered: map[string]bool{}, refused: map[string]refusal{}}
	for range maxRounds {
		next := r.batchOf(r.Open, r.isUntried)
		if len(next.findings) == 0 {
			next = r.batchOf(r.Open, r.deservesRetry)
		}
		if len(next.findings) == 0 {
			break
		}
		if err := r.settle(next); err != nil {
			return Repairs{}, err
		}
	}
	return r.repairs(), nil
}

func (r *run) repairs() Repairs {
	repairs := Repairs{Stage: r.Stage, Refused: map[string]string{}}
	for _, result := range r.Open {
		if refused, is := r.refused[result.Finding]; is {
			repairs.Refused[result.Finding] = refused.why
		}
	}
	// A finding may be cleared, and come back in code that a later repair uncovers.
	listed := byFinding(r.Open)
	for _, result := range r.fixed {
		if listed[result.Finding] == nil {
			listed[result.Finding] = &result
			repairs.Fixed = append(repairs.Fixed, result)
		}
	}
	return repairs
}

func (r *run) isUntried(result checks.Result) bool {
	_, refused := r.refused[result.Finding]
	return !refused && (r.Wanted(result) || r.FollowsUp && r.uncovered[result.Finding])
}

func (r *run) deservesRetry(result checks.Result) bool {
	for name, file := range r.refused[result.Finding].files {
		if r.Set.after[name] != file {
			return true
		}
	}
	return false
}

// Offers reports whether a finding has a repair that lies within the root.
func (f Fixer) Offers(result checks.Result) bool {
	return len(result.Edits) > 0 && !slices.ContainsFunc(result.Edits, func(edit checks.Edit) bool { return edit.Path.Root != f.Root })
}

// batchOf leaves a finding whose edits overlap those of an earlier one to the next round.
func (f Fixer) batchOf(open []checks.Result, wanted func(checks.Result) bool) batch {
	var b batch
	for _, result := range open {
		if f.Offers(result) && wanted(result) {
			b.add(result)
		}
	}
	return b
}

// objection is what speaks against a batch.
type objection struct {
	why    string
	caused []checks.Result
}

// settle keeps a batch if the doctor confirms it, and otherwise splits it to find the repairs at fault.
func (r *run) settle(b batch) error {
	if len(b.findings) == 0 {
		return nil
	}
	against, err := r.attempt(b)
	if err != nil || against == nil {
		return err
	}
	if len(b.findings) == 1 {
		r.refuse(b.findings[0], against)
		return nil
	}
	for _, part := range split(b.findings, against.caused) {
		// The part before has moved the offsets.
		inPart := byFinding(part)
		if err := r.settle(r.batchOf(r.Open, func(result checks.Result) bool { return inPart[result.Finding] != nil })); err != nil {
			return err
		}
	}
	return nil
}

// split sets apart the repairs that an objection points to, and failing that halves them.
func split(findings, caused []checks.Result) [][]checks.Result {
	stayed := byFinding(caused)
	for _, isSuspect := range []func(checks.Result) bool{
		func(f checks.Result) bool { return stayed[f.Finding] != nil },
		func(f checks.Result) bool {
			return slices.ContainsFunc(caused, func(c checks.Result) bool { return concerns(c, f) })
		},
	} {
		others := slices.DeleteFunc(slices.Clone(findings), isSuspect)
		if len(others) > 0 && len(others) < len(findings) {
			return [][]checks.Result{others, slices.DeleteFunc(slices.Clone(findings), func(f checks.Result) bool { return !isSuspect(f) })}
		}
	}
	return [][]checks.Result{findings[:len(findings)/2], findings[len(findings)/2:]}
}

func (r *run) refuse(finding checks.Result, against *objection) {
	files := map[string]*File{}
	for _, result := range append(against.caused, finding) {
		files[result.Path] = r.Set.after[result.Path]
	}
	r.refused[finding.Finding] = refusal{against.why, files}
}

// attempt makes the repairs of a batch, and those of the faults that they cause. It keeps them unless it objects.
func (r *run) attempt(b batch) (*objection, error) {
	t := trial{before: r.Stage, after: Stage{Set: r.Set.fork()}}
	var caused []checks.Result
	for range followUps {
		if err := b.apply(t.after.Set); err != nil {
			return &objection{why: fmt.Sprintf("The repair cannot be made: %v.", err)}, nil
		}
		t.mended = append(t.mended, b.findings...)
		var err error
		if t.after.Judgement, err = r.Judge(t.after.Set); err != nil {
			return nil, err
		}
		o := t.outcome()
		if len(o.caused) == 0 {
			return r.keep(t, o)
		}
		// To make the same edits again would not help.
		caused = o.caused
		hopeless := slices.DeleteFunc(slices.Clone(caused), func(c checks.Result) bool { return r.Offers(c) && !repeatsEdits(c, t.mended) })
		if len(hopeless) > 0 {
			caused = hopeless
			break
		}
		b = r.batchOf(caused, func(checks.Result) bool { return true })
	}
	return &objection{why: explain(caused[0], t.mended), caused: caused}, nil
}

func repeatsEdits(result checks.Result, mended []checks.Result) bool {
	return slices.ContainsFunc(mended, func(m checks.Result) bool { return m.Finding == result.Finding && slices.Equal(m.Edits, result.Edits) })
}

func explain(caused checks.Result, mended []checks.Result) string {
	if caused.Finding == mended[0].Finding {
		return "The repair does not clear it."
	}
	return fmt.Sprintf("With the repair, the doctor finds %s in %s.", caused.ID, caused.Path)
}

func (r *run) keep(t trial, o outcome) (*objection, error) {
	if r.Veto != nil {
		why, err := r.Veto(t.before, t.after, o.cleared)
		if err != nil || why != "" {
			return &objection{why: why}, err
		}
	}
	r.Stage, r.fixed = t.after, append(r.fixed, o.cleared...)
	for _, result := range o.uncovered {
		r.uncovered[result.Finding] = true
	}
	gone := byFinding(o.cleared)
	maps.DeleteFunc(r.refused, func(finding string, _ refusal) bool { return gone[finding] != nil })
	return nil, nil
}
