package reconcile

import (
	"fmt"
	"maps"
	"path"
	"slices"

	"hsync/snapshots"
)

// mostTrials bounds the search for what was held without need. Whatever it has not cleared by then stays held.
const mostTrials = 48

// Objection is one host's reason against a planned sync.
type Objection struct {
	Host string
	Kind ObjectionKind
	// ID tells it from the host's others, and is the same in every trial.
	ID string
	// Path is the file that it is about, and Related has others.
	Path    string
	Related []string
	// Component is KIND/NAME, and Evidence the source text at fault. They only say where to look first.
	Component, Evidence string
	// Check, Why and Next are for the owner.
	Check, Why, Next string
	// Predicted is set if it was made for a host that is away.
	Predicted bool
}

// ObjectionKind says what an objection holds back.
type ObjectionKind int

const (
	// Failure is what a change would break. The change is held on every host.
	Failure ObjectionKind = iota
	// Unwritable is a path that the host cannot write. It alone goes without.
	Unwritable
	// Unneeded is a file that nothing on the host would name. It goes without, and nothing waits.
	Unneeded
	// Silence is a host that gave no verdict. The others go on without it.
	Silence
)

// Hold is one change that is held on every host: a component's files, or one setting.
type Hold struct {
	// ID is the same for as long as its changes are.
	ID         snapshots.ID
	Changes    []Change
	Objections []Objection
	// sure is set once an objection has gone away with this change, which alone was suspected of it.
	sure bool
}

// Sifted is a sync to which no host objects.
type Sifted struct {
	// Input is what it was planned from in the end.
	Input Input
	Outcome
	Holds []Hold
	// Alone has the objections for which one host goes without a file, or takes no part.
	Alone []Objection
}

// Sift plans a sync and has it tried, again and again, until it holds just the changes that the hosts object to. The
// outcome that it returns is the last that was tried. Earlier holds whose changes are still the same stand untried.
func Sift(in Input, earlier Sifted, try func(Input, Outcome) ([]Objection, error)) (Sifted, error) {
	s := &sifting{in: in, try: try}
	s.Alone = slices.DeleteFunc(slices.Clone(earlier.Alone), func(o Objection) bool { return o.Kind != Unwritable })
	if len(earlier.Holds) > 0 {
		whole, err := Reconcile(in)
		if err != nil {
			return Sifted{}, err
		}
		units := unitsOf(whole.Changes)
		for _, unit := range slices.SortedFunc(maps.Keys(units), Part.compare) {
			id := idOf(units[unit])
			if at := slices.IndexFunc(earlier.Holds, func(h Hold) bool { return h.ID == id }); at >= 0 {
				s.Holds = append(s.Holds, Hold{ID: id, Changes: units[unit], Objections: earlier.Holds[at].Objections, sure: true})
			}
		}
	}
	if err := s.holdSuspects(); err != nil {
		return Sifted{}, err
	}
	if err := s.clearDoubts(); err != nil {
		return Sifted{}, err
	}
	s.listUnneeded()
	return s.Sifted, nil
}

func idOf(changes []Change) snapshots.ID { return snapshots.Sum(fmt.Appendf(nil, "%#v", changes)) }

// listUnneeded adds to what waits with a change the files that a host goes without, since only that change names them.
func (s *sifting) listUnneeded() {
	texts := newObjects(s.Input)
	for _, o := range s.unneeded {
		for _, hold := range s.Holds {
			names := func(c Change) bool {
				return mentions(append(withSlashes([]byte(c.Value+" ")), texts.textOf(c.Version)...), path.Base(o.Path))
			}
			if first := hold.Changes[0].Part; slices.ContainsFunc(hold.Changes, names) {
				s.HeldWith[first] = append(s.HeldWith[first], Part{Path: o.Path})
			}
		}
	}
}

// sifting is one Sift at work. Its Input and Outcome are those of the latest trial.
type sifting struct {
	Sifted
	in     Input
	try    func(Input, Outcome) ([]Objection, error)
	trials int
	// unneeded is of the latest trial, since what a host needs depends on what is held.
	unneeded []Objection
}

// trial gives the failures of a sync with some changes held, once each host can do its part.
func (s *sifting) trial(held []Hold) ([]Objection, error) {
	s.unneeded = nil
	for {
		s.trials++
		s.Input = s.inputWith(held, slices.Concat(s.Alone, s.unneeded))
		var err error
		if s.Outcome, err = Reconcile(s.Input); err != nil {
			return nil, err
		}
		objections, err := s.try(s.Input, s.Outcome)
		if err != nil || !slices.ContainsFunc(objections, func(o Objection) bool { return o.Kind != Failure }) {
			return objections, err
		}
		met := slices.Concat(s.Alone, s.unneeded)
		for _, o := range objections {
			switch {
			case o.Kind == Failure:
			case slices.ContainsFunc(met, o.same):
				err = s.leaveOut(o)
			case o.Kind == Unneeded:
				s.unneeded = append(s.unneeded, o)
			default:
				s.Alone = append(s.Alone, o)
			}
			if err != nil {
				return nil, err
			}
		}
	}
}

// leaveOut goes on without a host whose objection nothing has met.
func (s *sifting) leaveOut(o Objection) error {
	at := slices.IndexFunc(s.Input.Sides, func(side Side) bool { return side.Name == o.Host })
	if at < 0 || s.Input.Sides[at].Paused {
		return fmt.Errorf("%s refuses the sync whatever is held back: %s", o.Host, o.Why)
	}
	o.Kind = Silence
	s.Alone = append(s.Alone, o)
	return nil
}

func (o Objection) same(other Objection) bool {
	return o.Host == other.Host && o.Kind == other.Kind && o.ID == other.ID
}

func (s *sifting) inputWith(held []Hold, alone []Objection) Input {
	in := s.in
	in.Held, in.Sides = slices.Clone(in.Held), slices.Clone(in.Sides)
	for _, hold := range held {
		for _, change := range hold.Changes {
			in.Held = append(in.Held, change.Part)
		}
	}
	for i := range in.Sides {
		side, unneeded := &in.Sides[i], map[string]bool{}
		for _, o := range alone {
			switch {
			case o.Host != side.Name:
			case o.Kind == Unwritable:
				side.Refuses = append(slices.Clip(side.Refuses), o.Path)
			case o.Kind == Unneeded:
				unneeded[o.Path] = true
			case o.Kind == Silence:
				side.Paused = true
			}
		}
		if foreign := side.Foreign; len(unneeded) > 0 {
			side.Foreign = func(path string) bool { return unneeded[path] || foreign != nil && foreign(path) }
		}
	}
	return in
}

// holdSuspects holds more and more until no host objects.
func (s *sifting) holdSuspects() error {
	alone := map[Part][]Objection{}
	for {
		failures, err := s.trial(s.Holds)
		if err != nil {
			return err
		}
		for i, hold := range s.Holds {
			gone := func(o Objection) bool { return !slices.ContainsFunc(failures, o.same) }
			s.Holds[i].sure = hold.sure || slices.ContainsFunc(alone[unitOf(hold.Changes[0].Part)], gone)
		}
		if len(failures) == 0 {
			return nil
		}
		units, against := unitsOf(s.Changes), map[Part][]Objection{}
		clear(alone)
		var unplaced []Objection
		for _, failure := range failures {
			suspected := suspects(s.Input, failure, s.Changes)
			for _, unit := range suspected {
				against[unit] = append(against[unit], failure)
			}
			switch len(suspected) {
			case 0:
				unplaced = append(unplaced, failure)
			case 1:
				alone[suspected[0]] = append(alone[suspected[0]], failure)
			}
		}
		// A failure that points at no change may yet go away with one that others point at.
		if len(against) == 0 {
			for unit := range units {
				against[unit] = unplaced
			}
		}
		if len(against) == 0 {
			if err := s.leaveOut(failures[0]); err != nil {
				return err
			}
			s.Holds = nil
		}
		for _, unit := range slices.SortedFunc(maps.Keys(against), Part.compare) {
			s.Holds = append(s.Holds, Hold{ID: idOf(units[unit]), Changes: units[unit], Objections: against[unit]})
		}
	}
}

// clearDoubts lets go of the changes that were held on suspicion, as far as the hosts pass them.
func (s *sifting) clearDoubts() error {
	doubtful := func() []Hold { return slices.DeleteFunc(slices.Clone(s.Holds), func(h Hold) bool { return h.sure }) }
	if len(doubtful()) == 0 {
		return nil
	}
	// One change may pass only once another has been let go.
	for held := 0; held != len(s.Holds); {
		held = len(s.Holds)
		if err := s.releaseByHalves(doubtful()); err != nil {
			return err
		}
	}
	// Or only together with it.
	for i := 0; len(doubtful()) > 2 && i < len(doubtful()); i++ {
		if _, err := s.release(slices.Delete(doubtful(), i, i+1)); err != nil {
			return err
		}
	}
	for i := range s.Holds {
		s.Holds[i].sure = true
	}
	// The last trial must be that of the result.
	return s.holdSuspects()
}

func (s *sifting) releaseByHalves(group []Hold) error {
	released, err := s.release(group)
	if err != nil || released || len(group) < 2 || s.trials >= mostTrials {
		return err
	}
	if err := s.releaseByHalves(group[:len(group)/2]); err != nil {
		return err
	}
	return s.releaseByHalves(group[len(group)/2:])
}

// release lets some changes go if no host then objects. One that fails on its own is given those failures.
func (s *sifting) release(group []Hold) (bool, error) {
	if len(group) == 0 || s.trials >= mostTrials {
		return false, nil
	}
	going := map[Part]bool{}
	for _, hold := range group {
		going[hold.Changes[0].Part] = true
	}
	goes := func(h Hold) bool { return going[h.Changes[0].Part] }
	rest := slices.DeleteFunc(slices.Clone(s.Holds), goes)
	failures, err := s.trial(rest)
	switch {
	case err != nil:
		return false, err
	case len(failures) == 0:
		s.Holds = rest
	case len(group) == 1:
		s.Holds[slices.IndexFunc(s.Holds, goes)].Objections = failures
	}
	return len(failures) == 0, nil
}
