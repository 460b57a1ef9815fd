package local

import (
	"fmt"
	"math/rand"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"hsync/checks/policy"
)

var (
	editedNames = strings.Fields(`settings.json CLAUDE.md agents/a.md agents/b.md commands/one.md commands/deep/c.md rules/r.md
		hooks/run.sh hooks/lib.sh skills/loose.md skills/one/SKILL.md skills/one/SKILL.md skills/one/notes.md skills/one/Notes.md
		skills/one/run.sh skills/two/SKILL.md skills/two/skill.md skills/two/references/api.md skills/two/inner/SKILL.md skills/one-old/SKILL.md
		skills/one/logs/notes.md skills/two/.env`)
	editedTexts = []string{
		"", "../one/notes.md", "---\nname: a\ndescription: Helps.\n---\nSee [it](notes.md) and references/API.md.\n",
		"---\nDescription: [\n---\n@rules/r.md and @gone.md\n", "Read agents/b.md.\nkey: ghp" + "_Zq7Lx2Vb9Rt4Kw8Hn3YcZq7Lx2Vb9Rt4Kw8H\n",
		"---\ndescription: Guards.\nhooks:\n  Stop:\n    - hooks:\n        - {type: command, command: ~/.claude/skills/one/run.sh}\n---\n",
		"#!/bin/sh\n. ~/.claude/hooks/lib.sh\n", "#!/bin/sh\n# platform: windows\nexit 2\n",
		`{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "~/.claude/hooks/run.sh"}]}]}}`,
	}
)

func editAtRandom(random *rand.Rand, dir string) error {
	file := filepath.Join(dir, editedNames[random.Intn(len(editedNames))])
	switch random.Intn(12) {
	case 0, 1:
		return os.RemoveAll(file)
	case 2:
		if parent := filepath.Dir(file); parent != dir {
			return os.RemoveAll(parent)
		}
	case 3:
		if _, err := os.Stat(file); err == nil {
			return os.Chmod(file, 0o755)
		}
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	return os.WriteFile(file, []byte(editedTexts[random.Intn(len(editedTexts))]), 0o644)
}

func TestAWarmLookEqualsAColdOne(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	home := t.TempDir()
	for name, value := range map[string]string{"HOME": home, "USERPROFILE": home, "HSYNC_HOME": t.TempDir(), "CLAUDE_CONFIG_DIR": "", "PATH": ""} {
		t.Setenv(name, value)
	}
	m, err := Open(Options{})
	must(err)
	must(os.Mkdir(m.HarnessDir, 0o755))
	// Enough skills for a cold look to read them side by side.
	for i := range 64 {
		dir := filepath.Join(m.HarnessDir, "skills", fmt.Sprint("skill-", i))
		must(os.MkdirAll(dir, 0o755))
		must(os.WriteFile(filepath.Join(dir, "SKILL.md"), []byte(editedTexts[i%3]), 0o644))
	}
	look := func(view View) []any {
		doctor, err := m.Doctor(view)
		must(err)
		exam := doctor.Host(t.Context())
		reached, err := m.reach(nil, false, doctor.sources[0].Cache)
		must(err)
		return []any{exam.Results, exam.Inventory.Components, fmt.Sprint(exam.Inventory.Files()), reached}
	}
	random := rand.New(rand.NewSource(1))
	for step := range 80 {
		must(editAtRandom(random, m.HarnessDir))
		captured, err := m.Capture(&policy.Policy{}, nil)
		must(err)
		_, err = m.reachHeld(captured.Holds())
		must(err)
		if diff := cmp.Diff(look(View{}), look(View{Holds: captured.Holds()})); diff != "" {
			t.Fatalf("after edit %d (-cold +warm):\n%s", step, diff)
		}
	}
}
