//go:build unix

package harness

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestLinksAndPipes(t *testing.T) {
	dir, elsewhere := t.TempDir(), t.TempDir()
	write(t, dir, files{"commands/sub/c.md": described, "skills/half/notes.txt": "", "agents/a.md": agent("a")})
	write(t, elsewhere, files{"SKILL.md": described})
	err := errors.Join(syscall.Mkfifo(filepath.Join(dir, "settings.json"), 0o644), syscall.Mkfifo(filepath.Join(dir, "agents/pipe.md"), 0o644))
	for name, target := range map[string]string{
		"skills/linked": elsewhere, "skills/gone": "nowhere", "skills/half/SKILL.md": "nowhere",
		"commands/sub/up": "..", "commands/root": "..", "CLAUDE.md": "CLAUDE.md",
	} {
		err = errors.Join(err, os.Symlink(target, filepath.Join(dir, name)))
	}
	if err != nil {
		t.Fatal(err)
	}
	inv, problems := problemsOf(dir)
	expect(t, inv, "skill/linked", "-skill/half", "command/sub:c", "agent/a", "-settings/user")
	want := map[string]error{
		"settings.json": ErrNotFile, "agents/pipe.md": ErrNotFile, "skills/gone": ErrDangling, "skills/half/SKILL.md": ErrDangling,
		"commands/sub/up": ErrLoop, "commands/root": ErrLoop, "CLAUDE.md": ErrLoop,
	}
	for name, err := range want {
		if !errors.Is(problems[name], err) || len(problems) != len(want) {
			t.Errorf("%s should have %q, in %v", name, err, problems)
		}
	}
	equal(t, inv.Stat(Path{UserRoot, "skills/gone"}), Info{Presence: Missing, Link: true})
}
