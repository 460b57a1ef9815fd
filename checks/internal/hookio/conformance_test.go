package hookio

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hsync/internal/checktest"
	"hsync/internal/clienttest"
)

// TestConformanceOfHowHooksRun asks the real client for the facts that the checks on running rest on.
func TestConformanceOfHowHooksRun(t *testing.T) {
	const folders = "---\ndescription: x\nhooks:\n  PostToolUse:\n  - matcher: Bash\n    hooks:\n    - type: command\n" +
		"      command: echo \"root=${CLAUDE_PLUGIN_ROOT##*/} dir=$CLAUDE_SKILL_DIR\" >>~/log\n---\nText.\n"
	files := checktest.Files{
		"settings.json": `{"hooks": {
			"SessionStart": [{"hooks": [
				{"type": "command", "command": "echo twice >>~/log"},
				{"type": "command", "command": "echo once >>~/log"}, {"type": "command", "command": "echo once >>~/log"},
				{"type": "command", "command": "(: >/dev/tty) || echo no terminal >>~/log"},
				{"type": "command", "command": "echo from-the-background", "async": true}]}],
			"Stop": [{"hooks": [{"type": "command", "command": "echo stop >>~/log; echo More. >&2; grep -c stop ~/log | grep -q 3 || exit 2"}]}]}}`,
		"skills/p/.claude-plugin/plugin.json": `{"name": "p"}`,
		"skills/p/hooks/hooks.json":           checktest.Hook("SessionStart", "", "echo twice >>~/log"),
		"skills/p/skills/inner/SKILL.md":      folders,
		"skills/s/SKILL.md":                   folders,
	}
	want := []string{"no terminal", "once", "root=p dir=", "root=s dir=", "stop", "stop", "stop", "twice", "twice"}
	for _, client := range clienttest.Clients(t) {
		t.Run(client.Version, func(t *testing.T) {
			home := t.TempDir()
			for name, text := range files {
				file := filepath.Join(home, ".claude", name)
				if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
					t.Fatal(err)
				}
				if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			result := client.Run(t, clienttest.Session{Home: home, Dir: t.TempDir(), Calls: []clienttest.Call{
				{Tool: "Skill", Input: map[string]any{"skill": "s"}},
				{Tool: "Skill", Input: map[string]any{"skill": "p:inner"}},
				{Tool: "Bash", Input: map[string]any{"command": "true"}},
			}})
			log, err := os.ReadFile(filepath.Join(home, "log"))
			if got := slices.Sorted(strings.SplitSeq(strings.TrimSpace(string(log)), "\n")); !slices.Equal(got, want) {
				t.Errorf("got %q, want %q (%v)", got, want, err)
			}
			if strings.Contains(strings.Join(result.Requests, ""), "from-the-background") {
				t.Error("the plain output of an async hook reached the model")
			}
		})
	}
}
