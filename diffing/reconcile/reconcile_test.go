package reconcile_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"hsync/diffing/reconcile"
	"hsync/internal/jsondoc"
	"hsync/snapshots"
)

const (
	notes = "CLAUDE.md"
	guard = "hooks/guard.sh"
	hooks = `{"hooks":{"Stop":[{"hooks":[{"command":"hooks/guard.sh"},{"command":"hooks/log.sh"}]}]}}`
)

// holds checks a file on the given hosts. "" is no file.
func (f *fleet) holds(path, want string, hosts ...*host) {
	f.Helper()
	for _, h := range hosts {
		got := h.read(path)
		if path == settings && got != "" {
			got = jsondoc.Compact(f.parse(got))
		}
		if got != want {
			f.Errorf("%s has %q at %s, want %q", h.Name, got, path, want)
		}
	}
}

func (f *fleet) expect(got, want any) {
	f.Helper()
	if !cmp.Equal(got, want) {
		f.Fatalf("got %v, want %v", got, want)
	}
}

// conflict syncs, and expects one conflict that holds back the given paths.
func (f *fleet) conflict(path string, holds ...string) reconcile.Conflict {
	f.Helper()
	found := f.sync().Conflicts
	f.expect(len(found), 1)
	f.expect(append([]string{found[0].Path}, found[0].Holds...), append([]string{path}, holds...))
	return found[0]
}

func (f *fleet) clean(hosts ...*host) {
	f.Helper()
	out := f.sync(hosts...)
	f.expect(out.Conflicts, []reconcile.Conflict(nil))
	f.expect(out.Damage, []reconcile.Damage(nil))
}

func (f *fleet) damaged(h *host, reason string) {
	f.Helper()
	out := f.sync()
	f.expect(out.Damage, []reconcile.Damage{{Host: h.Name, Reason: reason}})
	f.expect(out.Round.Number, uint64(1))
}

var cases = map[string]func(f *fleet, a, b, c *host){
	"edits and the execute bit merge": func(f *fleet, a, b, c *host) {
		a.write(notes, "a\n2\n3\n")
		b.write(notes, "1\n2\nb\n")
		c.chmod(notes)
		f.clean()
		f.holds(notes, "a\n2\nb\n", a, b, c)
		f.expect(a.Tree.Get(notes).Exec, true)
	},
	"a conflict holds its component and what depends on it": func(f *fleet, a, b, c *host) {
		a.write(guard, "log a\n")
		b.Tree = b.Tree.With(guard, snapshots.Entry{})
		b.write("hooks/guard.ps1", "twin\n")
		b.write("rules/new.md", "run hooks/guard.sh first\n")
		b.write("rules/free.md", "be a guard\n")
		b.Tree = b.Tree.With("hooks/log.sh", snapshots.Entry{})
		conflict := f.conflict(guard, "hooks/guard.ps1", "hooks/log.sh")
		f.holds("rules/free.md", "be a guard\n", a, c)
		f.holds("rules/new.md", "run hooks/guard.sh first\n", a, c)
		f.holds(guard, "guard\n", c)
		f.take(conflict, "a")
		f.clean()
		f.holds(guard, "log a\n", a, b, c)
		f.holds("hooks/log.sh", "", a, b, c)
	},
	"take wins only the keys in conflict": func(f *fleet, a, b, c *host) {
		f.input.AllowDeletes = true
		a.write(settings, `{"a":1,"model":"a"}`)
		b.write(settings, `{"b":1,"model":"b"}`)
		f.expect(f.conflict(settings).Keys, []string{"model"})
		f.holds(settings, `{"a":1,"b":1,"model":"a"}`, a)
		f.holds(settings, `{"a":1,"b":1}`, c)
		f.take(f.conflict(settings), "b")
		f.clean()
		f.holds(settings, `{"a":1,"b":1,"model":"b"}`, a, b, c)
	},
	"a resolution reaches a sleeper, and lapses with a new edit": func(f *fleet, a, b, c *host) {
		a.write(guard, "a\n")
		b.write(guard, "b\n")
		f.take(f.conflict(guard), "a")
		f.clean(a, c)
		b.write(guard, "newer\n")
		f.conflict(guard)
		b.write(guard, "b\n")
		f.clean()
		f.holds(guard, "a\n", a, b, c)
	},
	"a file against a folder": func(f *fleet, a, b, c *host) {
		a.write("lib", "file\n")
		b.write("lib/one", "inner\n")
		f.take(f.conflict("lib", "lib/one"), "b")
		f.clean()
		f.holds("lib", "", a, b, c)
		f.holds("lib/one", "inner\n", a, b, c)
	},
	"lost state gives the union": func(f *fleet, a, b, _ *host) {
		b.Position = reconcile.Position{}
		b.Tree = b.Tree.With(guard, snapshots.Entry{})
		b.write(notes, "other\n")
		f.conflict(notes)
		f.holds(guard, "guard\n", a, b)
		f.holds(notes, "1\n2\n3\n", a)
	},
	"the shorter branch keeps its edits": func(f *fleet, a, b, c *host) {
		for _, text := range []string{"x\n2\n3\n", "a\n2\n3\n"} {
			a.write(notes, text)
			f.clean(a)
		}
		b.write(notes, "1\n2\nb\n")
		f.clean(b, c)
		f.clean(a, c)
		f.holds(notes, "a\n2\nb\n", a, c)
		f.clean()
	},
	"unknown and foreign paths are left alone, then catch up": func(f *fleet, a, b, c *host) {
		b.hidden, c.Foreign = "hooks", func(path string) bool { return path == guard }
		a.write(guard, "a\n")
		c.Tree = c.Tree.With(guard, snapshots.Entry{})
		f.clean()
		f.holds(guard, "guard\n", b)
		f.holds(guard, "", c)
		b.hidden, c.Foreign = "", nil
		f.clean()
		f.holds(guard, "a\n", a, b, c)
	},
	"what a host lacks is no edit": func(f *fleet, a, b, c *host) {
		b.lacking, f.input.AllowDeletes = true, true
		a.write(settings, `{"secret":1}`)
		a.chmod(guard)
		f.clean()
		f.expect(f.idle(), true)
		b.write(settings, `{"b":1}`)
		b.write(guard, "b\n")
		f.clean()
		f.holds(settings, `{"b":1,"secret":1}`, a, c)
		f.expect(a.Tree.Get(guard), snapshots.Entry{ID: b.Tree.Get(guard).ID, Exec: true})
	},
	"send-only takes nothing, and sends an edit once": func(f *fleet, a, b, _ *host) {
		a.Role = reconcile.SendOnly
		a.write(notes, "a\n2\n3\n")
		b.write(notes, "1\n2\nb\n")
		f.clean()
		b.write(notes, "1\n2\nb\n")
		f.clean()
		f.holds(notes, "a\n2\n3\n", a)
		f.holds(notes, "1\n2\nb\n", b)
	},
	"send-only on a losing branch deletes nothing that it never took": func(f *fleet, a, b, c *host) {
		a.Role = reconcile.SendOnly
		b.write(notes, "1\n2\n3\nb\n")
		f.clean()
		a.write(notes, "a\n2\n3\n")
		f.clean(a)
		for _, text := range []string{"x\n", "y\n"} {
			b.write(guard, text)
			f.clean(b, c)
		}
		f.conflict(notes)
		f.holds(notes, "1\n2\n3\nb\n", b, c)
	},
	"receive-only is merged around, or conflicts alone": func(f *fleet, a, b, c *host) {
		c.Role = reconcile.ReceiveOnly
		c.write(notes, "c\n2\n3\n")
		a.write(notes, "1\n2\na\n")
		f.clean()
		f.holds(notes, "c\n2\na\n", c)
		a.write(notes, "a\n2\na\n")
		f.take(f.conflict(notes), "c")
		f.clean()
		f.holds(notes, "a\n2\na\n", a, b)
		f.holds(notes, "c\n2\na\n", c)
	},
	"an emptied harness waits for consent": func(f *fleet, a, b, _ *host) {
		b.Tree = snapshots.TreeOf(nil)
		f.damaged(b, "its harness is empty")
		b.write(settings, "{}")
		f.damaged(b, "its harness was emptied or recreated: 3 components are gone")
		f.input.AllowDeletes = true
		f.clean()
		f.holds(guard, "", a)
	},
	"settings that are gone or lost their hooks, unless archived": func(f *fleet, a, b, _ *host) {
		b.Tree = b.Tree.With(settings, snapshots.Entry{})
		f.damaged(b, "settings.json is gone")
		b.write(settings, "{}")
		f.damaged(b, "settings.json lost 2 of its 2 hooks")
		f.input.ArchivedHooks = [][]byte{[]byte(hooks)}
		f.clean()
		f.holds(settings, "{}", a)
	},
	"a mass deletion counts components, and not renames or archives": func(f *fleet, a, b, _ *host) {
		f.input.Archived = map[string]bool{}
		for i := range 30 {
			a.write(fmt.Sprint("skills/big/", i), fmt.Sprint("part", i))
			a.write(fmt.Sprint("rules/", i), fmt.Sprint("rule", i))
		}
		f.clean()
		for i := range 30 {
			b.Tree = b.Tree.With(fmt.Sprint("skills/big/", i), snapshots.Entry{})
			b.rename(fmt.Sprint("rules/", i), fmt.Sprint("agents/", i))
		}
		f.clean()
		for i := range 10 {
			b.Tree = b.Tree.With(fmt.Sprint("agents/", i), snapshots.Entry{})
		}
		f.expect(f.sync().Damage, []reconcile.Damage{{Host: "b", Reason: "10 of its 33 components are gone"}})
		f.input.Archived["agents/0"] = true
		f.clean()
	},
}

func TestCases(t *testing.T) { runCases(t, cases) }

func runCases(t *testing.T, cases map[string]func(f *fleet, a, b, c *host)) {
	for name, run := range cases {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, 3)
			a := f.hosts[0]
			a.write(notes, "1\n2\n3\n")
			a.write(guard, "guard\n")
			a.write("hooks/log.sh", "log\n")
			a.write(settings, hooks)
			f.clean()
			run(f, a, f.hosts[1], f.hosts[2])
			f.expect(f.idle(), true)
		})
	}
}

func TestRoundFormat(t *testing.T) {
	round := reconcile.Round{Number: 2, Parent: snapshots.ID{1}, Tree: snapshots.ID{2}}
	zeros := strings.Repeat("\x00", 31)
	golden := []byte("\x82\x01\xa3\x66number\x02\x66parent\x58\x20\x01" + zeros + "\x64tree\x58\x20\x02" + zeros)
	if got, err := reconcile.DecodeRound(golden); err != nil || got != round || !slices.Equal(round.Encode(), golden) {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := reconcile.DecodeRound([]byte("\x82\x02\x00")); !errors.Is(err, snapshots.ErrNewerFormat) {
		t.Errorf("a newer format gave %v", err)
	}
}

func BenchmarkOneEditIn10000Files(b *testing.B) {
	f := newFleet(b, 2)
	for i := range 10_000 {
		f.hosts[0].write(fmt.Sprintf("skills/%d/%d.md", i/10, i), fmt.Sprint(i))
	}
	f.hosts[1].Tree = f.hosts[0].offer().Tree
	root := f.sync().Round.Tree
	f.hosts[0].write("skills/0/0.md", "edited")
	f.plan()
	for name, run := range map[string]func() error{
		"reconcile": func() error { _, err := reconcile.Reconcile(f.input); return err },
		"read tree": func() error { _, err := snapshots.ReadTree(root, f.input.Get); return err },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				f.must(run())
			}
		})
	}
}
