package reconcile_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"hsync/diffing/reconcile"
	"hsync/snapshots"
)

// alone syncs one host that has heard where some others stand.
func (f *fleet) alone(h *host, heard ...reconcile.Position) reconcile.Outcome {
	f.input.Away, f.input.Absent = true, heard
	return f.sync(h)
}

// Each file has one author, so nothing may ever conflict or go back, however late each host hears of the others.
func TestHostsThatHearOfEachOtherLate(t *testing.T) {
	for seed := range uint64(100) {
		hearLate(t, seed)
	}
}

func hearLate(t *testing.T, seed uint64) {
	random := rand.New(rand.NewPCG(seed, 0))
	f := newFleet(t, 2+int(seed%3))
	f.input.AllowDeletes = true
	f.hosts[0].write("CLAUDE.md", "Be brief.\n")
	f.sync(f.hosts...)
	versions, letters := map[*host][]string{}, map[*host][]reconcile.Position{}
	read, reached := map[[2]*host]int{}, map[[2]*host]int{}
	for _, h := range f.hosts {
		versions[h], letters[h] = []string{""}, []reconcile.Position{h.Position}
	}
	sync := func(h *host, late bool) {
		var heard []reconcile.Position
		for _, other := range slices.DeleteFunc(slices.Clone(f.hosts), func(other *host) bool { return other == h }) {
			pair := [2]*host{h, other}
			unread := len(letters[other]) - 1 - read[pair]
			if late {
				unread = random.IntN(unread + 1)
			}
			read[pair] += unread
			heard = append(heard, letters[other][read[pair]])
		}
		if outcome := f.alone(h, heard...); len(outcome.Conflicts) > 0 {
			t.Fatalf("seed %d: %s has a conflict at %s", seed, h.Name, outcome.Conflicts[0].Path)
		}
		letters[h] = append(letters[h], h.Position)
		for _, author := range f.hosts {
			pair := [2]*host{h, author}
			later := slices.Index(versions[author][reached[pair]:], h.read(author.Name))
			if later < 0 {
				t.Fatalf("seed %d: the file of %s has gone back on %s", seed, author.Name, h.Name)
			}
			reached[pair] += later
		}
	}
	for range 40 {
		h := f.hosts[random.IntN(len(f.hosts))]
		if random.IntN(2) == 0 {
			text := fmt.Sprintln("Version", len(versions[h]))
			if random.IntN(3) == 0 {
				text = versions[h][random.IntN(len(versions[h]))]
			}
			if h.write(h.Name, text); text == "" {
				h.Tree = h.Tree.With(h.Name, snapshots.Entry{})
			}
			versions[h] = append(versions[h], text)
			reached[[2]*host{h, h}] = len(versions[h]) - 1
		}
		sync(h, true)
	}
	for _, h := range slices.Concat(f.hosts, f.hosts, f.hosts) {
		sync(h, false)
	}
	for _, h := range f.hosts {
		f.holds(h.Name, versions[h][len(versions[h])-1], f.hosts...)
		f.expect(h.Position.Head, f.hosts[0].Position.Head)
	}
}

func TestWhatARebaseHoldsBackIsNotTakenForCarriedOver(t *testing.T) {
	f := newFleet(t, 3)
	a, b, c := f.hosts[0], f.hosts[1], f.hosts[2]
	a.write("CLAUDE.md", "Be brief.\n")
	f.sync(f.hosts...)
	c.write("CLAUDE.md", "Be kind.\n")
	f.alone(c)
	f.alone(a, c.Position)
	for _, text := range []string{"Be terse.\n", "Be very terse.\n"} {
		b.write("CLAUDE.md", text)
		f.alone(b)
	}
	f.expect(len(f.alone(a, b.Position).Conflicts), 1)
	f.expect(len(f.alone(c, a.Position).Conflicts), 1)
	f.holds("CLAUDE.md", "Be kind.\n", a, c)
}

// Any host edits any file, some meet, and the rest hear late. A version may go only once an owner has written over it.
func TestNoEditIsLostAmongHostsThatHearLate(t *testing.T) {
	paths := []string{"one.md", "two.md", "three.md"}
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 1))
		f := newFleet(t, 3+int(seed%2))
		f.input.AllowDeletes = true
		f.hosts[0].write("CLAUDE.md", "Be brief.\n")
		f.sync(f.hosts...)
		letters, standing := map[*host][]reconcile.Position{}, map[string]string{}
		for step := range 50 {
			h := f.hosts[random.IntN(len(f.hosts))]
			if random.IntN(3) == 0 {
				path, text := paths[random.IntN(len(paths))], fmt.Sprintln("Version", step)
				delete(standing, h.read(path))
				h.write(path, text)
				standing[text] = path
			}
			present := []*host{h}
			f.input.Away, f.input.Absent, f.input.Held = true, nil, nil
			for _, other := range f.hosts {
				switch written := letters[other]; {
				case other == h:
				case random.IntN(8) == 0:
					present = append(present, other)
				case len(written) > 0:
					f.input.Absent = append(f.input.Absent, written[max(len(written)-1-random.IntN(3), 0)])
				}
			}
			if random.IntN(6) == 0 {
				f.input.Held = []reconcile.Part{{Path: paths[random.IntN(len(paths))]}}
			}
			f.sync(present...)
			for _, synced := range present {
				letters[synced] = append(letters[synced], synced.Position)
			}
			for text, path := range standing {
				if !slices.ContainsFunc(f.hosts, func(holder *host) bool { return holder.read(path) == text }) {
					t.Fatalf("seed %d, step %d: no host has %q at %s any more", seed, step, text, path)
				}
			}
		}
	}
}
