package reconcile_test

import (
	"testing"

	"hsync/diffing/reconcile"
	"hsync/snapshots"
)

func TestHolds(t *testing.T) {
	statusLine := func(script string) string { return `{"statusLine":{"command":"` + script + `"},` + hooks[1:] }
	runCases(t, map[string]func(f *fleet, a, b, c *host){
		"a new script waits with the setting that runs it": func(f *fleet, a, b, c *host) {
			a.write(settings, statusLine("bin/g.py"))
			a.write("bin/g.py", "import util\n")
			a.write("bin/util.py", "pass\n")
			a.write("rules/statusLine.md", "free\n")
			b.write(settings, statusLine("date"))
			conflict := f.conflict(settings, "bin/g.py", "bin/util.py")
			f.holds("bin/g.py", "", b, c)
			f.take(conflict, "b")
			f.clean()
			f.holds("bin/util.py", "pass\n", b, c)
		},
		"also on a receive-only host alone": func(f *fleet, a, b, c *host) {
			c.Role = reconcile.ReceiveOnly
			c.write(settings, statusLine("date"))
			a.write(settings, `{"model":"a",`+statusLine("bin/g.sh")[1:])
			a.write("bin/g.sh", "g\n")
			f.conflict(settings, "bin/g.sh")
			f.holds("bin/g.sh", "g\n", b)
			f.holds("bin/g.sh", "", c)
			f.expect(f.parse(c.read(settings))["model"], "a")
		},
		"a skill renamed without its SKILL.md keeps its old name": func(f *fleet, a, b, _ *host) {
			a.write("skills/old/SKILL.md", "skill\n")
			a.write("skills/old/r.md", "more\n")
			f.clean()
			a.rename("skills/old/SKILL.md", "skills/new/SKILL.md")
			a.rename("skills/old/r.md", "skills/new/r.md")
			a.Tree = a.Tree.With(notes, snapshots.Entry{})
			a.hidden = "skills/new/SKILL.md"
			holds := []string{"skills/new/r.md", "skills/old/SKILL.md", "skills/old/r.md"}
			for range 2 {
				f.expect(f.sync().Incomplete, []reconcile.Incomplete{{Host: "a", Path: a.hidden, Holds: holds}})
			}
			f.holds("skills/old/SKILL.md", "skill\n", b)
			f.holds("skills/new/r.md", "", b)
			f.holds(notes, "", b)
			a.hidden = ""
			f.clean()
			f.expect(b.Tree, a.Tree)
		},
		"a secret that a host keeps does not flow back": func(f *fleet, a, b, _ *host) {
			a.write(settings, `{"env":{"TOKEN":"masked"},`+hooks[1:])
			f.clean()
			kept := b.Tree.Get(settings)
			a.write(settings, hooks)
			f.clean()
			b.Tree = b.Tree.With(settings, kept)
			b.Position.Landed(settings, a.Tree.Get(settings), kept)
			f.expect(f.idle(), true)
			b.write(settings, `{"env":{"B":"1","TOKEN":"masked"},`+hooks[1:])
			f.clean()
			f.holds(settings, `{"env":{"B":"1"},`+hooks[1:], a)
		},
	})
}
