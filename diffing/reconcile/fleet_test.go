package reconcile_test

import (
	"io/fs"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"hsync/diffing/reconcile"
	"hsync/internal/jsondoc"
	"hsync/snapshots"
)

const settings = "settings.json"

// fleet is hosts in memory that follow the protocol in the package comment.
type fleet struct {
	testing.TB
	hosts   []*host
	objects map[snapshots.ID][]byte
	input   reconcile.Input
	round   uint64 // of the last plan
	// judge, if set, answers for the hosts. sifted is then the last plan.
	judge  func(reconcile.Input, reconcile.Outcome) ([]reconcile.Objection, error)
	sifted reconcile.Sifted
}

type host struct {
	reconcile.Side
	fleet  *fleet
	hidden string // a file or folder that it cannot read
	// lacking is set if it has neither the setting "secret" nor execute bits.
	lacking bool
	// override is a key for which it keeps its own value. Its Tree, like a real offer, has the one that it last synced.
	override, own string
}

func newFleet(t testing.TB, size int) *fleet {
	f := &fleet{TB: t, objects: map[snapshots.ID][]byte{}}
	f.input = reconcile.Input{
		Get: func(id snapshots.ID) ([]byte, error) {
			if data, ok := f.objects[id]; ok {
				return data, nil
			}
			return nil, fs.ErrNotExist
		},
		IsSettings:  func(path string) bool { return path == settings },
		Resolutions: map[string]reconcile.Resolution{},
	}
	for i := range size {
		f.hosts = append(f.hosts, &host{fleet: f, Side: reconcile.Side{Name: string(rune('a' + i)), Tree: snapshots.Tree{}}})
	}
	return f
}

func (f *fleet) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fleet) put(data []byte) snapshots.ID {
	id := snapshots.Sum(data)
	f.objects[id] = data
	return id
}

func (f *fleet) parse(text string) map[string]any {
	doc, err := jsondoc.Parse([]byte(text))
	f.must(err)
	if doc.Root() == nil {
		return map[string]any{}
	}
	return doc.Root().Value().(map[string]any)
}

func (h *host) read(path string) string { return string(h.fleet.objects[h.Tree.Get(path).ID]) }

func (h *host) write(path, text string) {
	if path == settings {
		text = string(jsondoc.Canonical(h.fleet.parse(text)))
	}
	h.Tree = h.Tree.With(path, snapshots.Entry{ID: h.fleet.put([]byte(text)), Exec: h.Tree.Get(path).Exec})
}

func (h *host) chmod(path string) {
	h.Tree = h.Tree.With(path, snapshots.Entry{ID: h.Tree.Get(path).ID, Exec: !h.Tree.Get(path).Exec})
}

func (h *host) rename(from, to string) {
	h.Tree = h.Tree.With(to, h.Tree.Get(from))
	h.Tree = h.Tree.With(from, snapshots.Entry{})
}

func under(path, name string) bool { return path == name || strings.HasPrefix(path, name+"/") }

// fits reports whether a disk could take a file at path.
func (h *host) fits(path string) bool {
	for other := range h.Tree.Paths() {
		if other != path && (under(other, path) || under(path, other)) {
			return false
		}
	}
	return true
}

func (h *host) offer() reconcile.Side {
	side := h.Side
	if h.hidden != "" && (h.fits(h.hidden) || h.fits(h.hidden+"/.")) {
		for path := range h.Tree.Under(h.hidden).Paths() {
			side.Tree = side.Tree.With(path, snapshots.Entry{})
		}
		side.Tree = side.Tree.With(h.hidden, snapshots.Entry{Unknown: "unreadable"})
	}
	return side
}

// delivery is a target on its way to a host.
type delivery struct {
	host    *host
	offered reconcile.Side
	target  reconcile.Target
}

func (d delivery) apply() {
	h := d.host
	if !reflect.DeepEqual(h.Position, d.offered.Position) {
		return
	}
	after := *h
	after.Position = d.target.Position
	after.Position.Marks = maps.Clone(after.Position.Marks)
	paths := slices.AppendSeq(slices.Collect(d.offered.Tree.Paths()), d.target.Tree.Paths())
	paths = slices.DeleteFunc(paths, func(path string) bool { return d.offered.Tree.Get(path) == d.target.Tree.Get(path) })
	for _, path := range paths {
		if d.offered.Tree.Hides(path) || h.Role == reconcile.SendOnly && d.offered.Role == h.Role {
			h.fleet.Fatalf("%s was told to write %s", h.Name, path)
		}
		if h.Tree.Get(path) != d.offered.Tree.Get(path) {
			return
		}
		after.land(path, d.target.Tree.Get(path))
	}
	for _, failure := range h.failures(after.Tree, false) {
		if h.fleet.judge != nil && !slices.ContainsFunc(h.failures(d.offered.Tree, false), sameAs(failure)) && d.offered.Tree.Equal(h.Tree) && h.hidden == "" {
			h.fleet.Fatalf("%s was given %s, which it does not pass", h.Name, failure.ID)
		}
	}
	if !slices.ContainsFunc(paths, func(path string) bool { return !after.Tree.Get(path).ID.IsZero() && !after.fits(path) }) {
		*h = after
	}
}

func (h *host) land(path string, wanted snapshots.Entry) {
	h.Tree = h.Tree.With(path, wanted)
	if wanted.ID.IsZero() {
		return
	}
	if _, stored := h.fleet.objects[wanted.ID]; !stored {
		h.fleet.Fatalf("the content of %s was not stored", path)
	}
	if !h.lacking {
		return
	}
	h.Tree = h.Tree.With(path, snapshots.Entry{ID: wanted.ID})
	if path == settings {
		values := h.fleet.parse(h.read(path))
		delete(values, "secret")
		h.write(path, jsondoc.Compact(values))
	}
	h.Position.Landed(path, wanted, h.Tree.Get(path))
}

// plan asks the given hosts, or all.
func (f *fleet) plan(hosts ...*host) (reconcile.Outcome, []delivery) {
	if len(hosts) == 0 {
		hosts = f.hosts
	}
	f.input.Sides = nil
	for _, h := range hosts {
		f.input.Sides = append(f.input.Sides, h.offer())
	}
	f.input.Away = len(hosts) < len(f.hosts)
	var err error
	f.sifted, err = reconcile.Sift(f.input, reconcile.Sifted{}, func(in reconcile.Input, out reconcile.Outcome) ([]reconcile.Objection, error) {
		for _, data := range out.Contents {
			f.put(data)
		}
		if f.judge == nil {
			return nil, nil
		}
		return f.judge(in, out)
	})
	f.must(err)
	out := f.sifted.Outcome
	f.round = out.Round.Number
	maps.Copy(f.objects, out.Tree.Encode())
	f.put(out.Round.Encode())
	var deliveries []delivery
	for i, h := range hosts {
		deliveries = append(deliveries, delivery{h, f.input.Sides[i], out.Targets[h.Name]})
	}
	return out, deliveries
}

func (f *fleet) sync(hosts ...*host) reconcile.Outcome {
	out, deliveries := f.plan(hosts...)
	for _, d := range deliveries {
		d.apply()
	}
	return out
}

// take settles a conflict of the last plan.
func (f *fleet) take(c reconcile.Conflict, name string) (content string) {
	data, winner, err := reconcile.Take(f.input, c, name)
	f.must(err)
	f.put(data)
	f.input.Resolutions[c.Path] = reconcile.Resolution{Among: c.Among, Winner: winner, Round: f.round}
	return string(data)
}

// idle reports whether a sync would change no file and make no round.
func (f *fleet) idle() bool {
	out, deliveries := f.plan()
	return !slices.ContainsFunc(deliveries, func(d delivery) bool {
		return !d.offered.Tree.Equal(d.target.Tree) || d.offered.Position.Head != out.Round.ID()
	})
}
