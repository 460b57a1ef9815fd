package reconcile_test

import "testing"

func TestAResolutionLapses(t *testing.T) {
	disagree := func(f *fleet, a, b *host) {
		a.write(guard, "a\n")
		b.write(guard, "b\n")
		f.conflict(guard)
	}
	settle := func(f *fleet, name string) {
		out, _ := f.plan()
		f.take(out.Conflicts[0], name)
	}
	runCases(t, map[string]func(f *fleet, a, b, c *host){
		"once it has landed, even in the round that was only planned": func(f *fleet, a, b, c *host) {
			disagree(f, a, b)
			c.write(notes, "pending\n")
			settle(f, "a")
			f.clean()
			a.write(guard, "b\n")
			b.write(guard, "guard\n")
			f.take(f.conflict(guard), "a")
			f.clean()
			f.holds(guard, "b\n", a, b, c)
		},
		"though it changed nothing in the agreed tree": func(f *fleet, a, b, _ *host) {
			disagree(f, a, b)
			settle(f, "c")
			f.clean()
			f.holds(guard, "guard\n", a, b)
			disagree(f, a, b)
		},
		"when a sleeper would undo what was agreed since": func(f *fleet, a, b, c *host) {
			c.write(guard, "c\n")
			disagree(f, a, b)
			settle(f, "a")
			f.clean(a, c)
			c.write(guard, "c\n")
			f.clean(a, c)
			f.conflict(guard)
			f.holds(guard, "c\n", a, c)
		},
		"not while other rounds pass before it is known": func(f *fleet, a, b, c *host) {
			disagree(f, a, b)
			settle(f, "a")
			resolution := f.input.Resolutions[guard]
			clear(f.input.Resolutions)
			for _, text := range []string{"x\n", "y\n"} {
				c.write(notes, text)
				f.conflict(guard)
			}
			f.input.Resolutions[guard] = resolution
			f.clean(a, b)
			f.clean()
			f.holds(guard, "a\n", a, b, c)
		},
	})
}
