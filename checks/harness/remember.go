package harness

import (
	"fmt"
	"io/fs"
	"reflect"
	"unique"

	"hsync/checks/facts"
	"hsync/internal/memo"
	"hsync/snapshots"
)

// record notes what a piece of work has consulted.
type record struct {
	// whole answers for the view that the work is given.
	whole *Inventory
	// folder is a self-contained skill's. What lies there is not noted, since the skill is replaced when that changes.
	folder string
	// answers each report whether an inventory would still say what the work was told.
	answers []func(*Inventory) bool
	// incomplete is set when the work has looked at a file in a way that is not noted.
	incomplete bool
}

func (r *record) covers(p Path) bool {
	return r.folder != "" && p.Root == UserRoot && skillFolder(p.Name) == r.folder && fs.ValidPath(p.Name)
}

// note asks the whole inventory, and keeps the question with its answer.
func note[T any](r *record, ask func(*Inventory) T) T {
	answer := ask(r.whole)
	r.answers = append(r.answers, func(now *Inventory) bool { return reflect.DeepEqual(ask(now), answer) })
	return answer
}

var bytesID = &Derived[snapshots.ID]{From: snapshots.Sum}

// readFile notes the id of the bytes, so that a file which is kept need not be read to compare it.
func (r *record) readFile(p Path) ([]byte, error) {
	data, err := r.whole.ReadFile(p)
	var id snapshots.ID
	if err == nil {
		id = snapshots.Sum(data)
	}
	same := func(now *Inventory) bool { return bytesID.Of(now, p) == id }
	// Asking now, while the bytes are at hand, also leaves the id with the file.
	r.incomplete = r.incomplete || !same(r.whole)
	r.answers = append(r.answers, same)
	return data, err
}

// giveUp keeps the work, if there is any, from being remembered.
func (r *record) giveUp() {
	if r != nil {
		r.incomplete = true
	}
}

// isNoted reports whether a question about p has to be noted.
func (d *Disk) isNoted(p Path) bool { return d.record != nil && !d.record.covers(p) }

// remembered is the outcome of some work, with all that it rests on.
type remembered[V any] struct {
	value      V
	answers    []func(*Inventory) bool
	incomplete bool
}

func (r *remembered[V]) holdsIn(inv *Inventory) bool {
	for _, same := range r.answers {
		if !same(inv) {
			return false
		}
	}
	return !r.incomplete
}

// recording runs work on a view of the inventory that has none of its lists, and notes each file that is consulted.
func recording[V any](inv *Inventory, folder string, work func(view *Inventory) V) remembered[V] {
	view := &Inventory{Schema: inv.Schema, Disk: inv.Disk}
	view.State, view.record = nil, &record{whole: inv, folder: folder}
	value := work(view)
	return remembered[V]{value: value, answers: view.record.answers, incomplete: view.record.incomplete}
}

// rememberedKey tells apart the work that is done for each host and workspace.
type rememberedKey[K comparable] struct {
	circumstances unique.Handle[string]
	key           K
}

// Lasts reports whether Remember keeps anything.
func (d *Disk) Lasts() bool { return d.Cache.lasting != nil }

// Remember gives the outcome of work, from an earlier judgement if every file, absence, listing and owner that it
// consulted then is the same now, and valid accepts it. Work may also depend on the key, on where the harness lies,
// and on the FixedFacts. The view that it is given has no lists, and its outcome must not hold on to that.
func Remember[K comparable, V any](inv *Inventory, key K, valid func(V) bool, work func(view *Inventory) V) V {
	if !inv.Lasts() || inv.record != nil {
		return work(inv)
	}
	return memo.Get(inv.Cache.lasting, rememberedKey[K]{inv.circumstances(), key},
		func(r remembered[V]) bool { return valid(r.value) && r.holdsIn(inv) },
		func() remembered[V] { return recording(inv, "", work) },
	).value
}

// Gathered is a list to which each part of a harness adds. From is bound by the rules for Remember.
type Gathered[V any] struct{ From func(*Inventory, *Part) []V }

// In gives the list for a harness, in no set order.
func (g *Gathered[V]) In(inv *Inventory) []V {
	return append(RememberSkills(inv, g, g.From), g.From(inv, inv.Rest())...)
}

// RememberSkills is Remember for each self-contained skill in turn, and joins the outcomes. With Rest it covers the harness.
func RememberSkills[K comparable, V any](inv *Inventory, key K, work func(view *Inventory, skill *Part) []V) (joined []V) {
	if inv.index == nil {
		return nil
	}
	type outcomes map[*containedSkill]remembered[[]V]
	memo.Update(inv.Cache.lasting, rememberedKey[K]{inv.circumstances(), key}, func(last outcomes) outcomes {
		next := make(outcomes, len(inv.index.skills))
		for _, skill := range inv.index.skills {
			if skill == nil {
				continue
			}
			held, known := last[skill]
			if !known || !held.holdsIn(inv) {
				held = recordingSkill(inv, skill, work)
			}
			next[skill] = held
			joined = append(joined, held.value...)
		}
		return next
	})
	return joined
}

func recordingSkill[V any](inv *Inventory, skill *containedSkill, work func(*Inventory, *Part) V) remembered[V] {
	doc := skill.document
	return recording(inv, doc.Location.Path.Dir().Name, func(view *Inventory) V {
		doc.inv = view
		return work(view, &Part{Components: []*Component{doc.Component}, Documents: []*Document{&doc}, inv: view, files: skill.files})
	})
}

// FixedFacts is the host without the facts that depend on the harness or that change often.
func FixedFacts(host *facts.Facts) *facts.Facts {
	fixed := *host
	fixed.Tools, fixed.Managed, fixed.Git, fixed.Variables = nil, nil, nil, nil
	return &fixed
}

// describeCircumstances spells out all that a view knows besides its files.
func (inv *Inventory) describeCircumstances() unique.Handle[string] {
	place := inv.Source
	has := [...]bool{place.User != nil, place.Project != nil, place.Machine != nil}
	place.User, place.Project, place.Machine, place.State, place.Cache = nil, nil, nil, nil, nil
	return unique.Make(fmt.Sprintf("%#v %v %#v", place, has, FixedFacts(inv.host)))
}
