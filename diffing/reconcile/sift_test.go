package reconcile_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"hsync/diffing/reconcile"
)

// heldParts syncs, and checks what is held for itself.
func (f *fleet) heldParts(want ...string) {
	f.Helper()
	f.sync()
	var got []string
	for _, hold := range f.sifted.Holds {
		got = append(got, strings.TrimSpace(hold.Changes[0].Path+" "+hold.Changes[0].String()))
	}
	slices.Sort(got)
	f.expect(got, want)
}

func TestSift(t *testing.T) {
	many := func(h *host) {
		for i := range 20 {
			h.write(fmt.Sprintf("rules/%d.md", i), fmt.Sprintln("rule", i))
		}
	}
	for name, run := range map[string]func(f *fleet, a, b, c *host){
		"a failure that names nothing is found by halves": func(f *fleet, a, b, c *host) {
			many(a)
			a.write("rules/3.md", "!b1-1")
			a.write("rules/11.md", "!c1-2")
			f.heldParts("rules/11.md", "rules/3.md")
			f.expect(b.Tree.Under("rules").Len(), 18)
			f.expect(c.Tree, b.Tree)
		},
		"a change that passes only with another is not held": func(f *fleet, a, b, _ *host) {
			many(a)
			a.write("rules/9.md", "!b1-1")
			f.judge = func(in reconcile.Input, out reconcile.Outcome) ([]reconcile.Objection, error) {
				objections, err := f.objections(in, out)
				if tree := out.Targets["b"].Tree; tree.Has("rules/0.md") != tree.Has("rules/8.md") {
					objections = append(objections, reconcile.Objection{Host: "b", ID: "half"})
				}
				return objections, err
			}
			f.heldParts("rules/9.md")
			f.expect(b.Tree.Under("rules").Len(), 19)
		},
		"a file that a failure names is let go if the failure stays": func(f *fleet, a, b, _ *host) {
			a.write(notes, "innocent\n")
			a.write("rules/red.md", "!b1-1")
			f.judge = func(in reconcile.Input, out reconcile.Outcome) ([]reconcile.Objection, error) {
				objections, err := f.objections(in, out)
				for i := range objections {
					objections[i].Path = notes
				}
				return objections, err
			}
			f.heldParts("rules/red.md")
			f.holds(notes, "innocent\n", b)
		},
		"a script that another new hook runs too goes with that": func(f *fleet, a, b, _ *host) {
			a.write(settings, `{"hooks":{"Stop":[{"hooks":[{"command":"hooks/guard.sh"},{"command":"hooks/log.sh"},`+
				`{"command":"bin/both.sh"},{"command":"bin/both.sh bin/own.sh !b0-1"}]}]}}`)
			a.write("bin/both.sh", "both\n")
			a.write("bin/own.sh", "own\n")
			f.heldParts("settings.json hooks.Stop[]")
			f.holds("bin/both.sh", "both\n", b)
			f.holds("bin/own.sh", "", b)
		},
		"the old name stays while the new one is held, and another deletion does not": func(f *fleet, a, b, _ *host) {
			a.write("rules/old.md", "a line that is long enough\n")
			a.write("rules/other.md", "something else entirely\n")
			f.clean()
			a.rename("rules/old.md", "rules/new.md")
			a.write("rules/new.md", a.read("rules/new.md")+"!b0-1")
			a.rename("rules/other.md", "gone")
			a.Tree = a.Tree.With("gone", a.Tree.Get("none"))
			f.heldParts("rules/new.md")
			f.expect(slices.Collect(b.Tree.Under("rules").Paths()), []string{"rules/old.md"})
		},
		"a host goes without what it cannot write and what runs that": func(f *fleet, a, b, c *host) {
			a.write(settings, `{"model":"a","statusLine":{"command":"bin/line.sh"},`+hooks[1:])
			a.write("bin/line.sh", "line\n")
			f.judge = func(_ reconcile.Input, out reconcile.Outcome) ([]reconcile.Objection, error) {
				if out.Targets["b"].Tree.Has("bin/line.sh") {
					return []reconcile.Objection{{Host: "b", Kind: reconcile.Unwritable, Path: "bin/line.sh"}}, nil
				}
				return nil, nil
			}
			for range 2 {
				f.expect(f.sync().Refused, []reconcile.Blocked{{Host: "b", Path: "bin/line.sh", Holds: []string{settings}}})
				f.holds(settings, hooks[:len(hooks)-1]+`,"model":"a"}`, b)
				f.expect(c.Tree, a.Tree)
			}
			f.judge = nil
			f.clean()
			f.expect(b.Tree, a.Tree)
		},
		"a host that objects whatever is held is left out": func(f *fleet, a, b, c *host) {
			a.write(notes, "new\n")
			f.judge = func(in reconcile.Input, _ reconcile.Outcome) ([]reconcile.Objection, error) {
				if in.Sides[1].Paused {
					return nil, nil
				}
				return []reconcile.Objection{{Host: "b", ID: "always"}}, nil
			}
			f.heldParts()
			f.holds(notes, "new\n", c)
			f.holds(notes, "1\n2\n3\n", b)
			f.judge = nil
			f.clean()
		},
	} {
		runCases(t, map[string]func(f *fleet, a, b, c *host){name: func(f *fleet, a, b, c *host) {
			f.judge = f.objections
			run(f, a, b, c)
		}})
	}
}
