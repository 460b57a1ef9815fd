package inline_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hsync/checks/internal/inline"
	"hsync/internal/checktest"
	"hsync/internal/clienttest"
)

// The model gets a skill's text exactly when these checks have nothing to say about it.
func TestTheClientAgrees(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts the client once for each skill")
	}
	client := clienttest.Clients(t)[0]
	for _, q := range []struct{ allowed, body string }{
		{"Grep", "!`date; pwd`"},
		{"Grep", "!`bash ${CLAUDE_SKILL_DIR}/a.sh`"},
		{"Grep", "!`cat ${CLAUDE_SKILL_DIR}/a.sh`"},
		{"Read", "!`cat ${CLAUDE_SKILL_DIR}/a.sh`"},
		{"Bash", "!`cat ${CLAUDE_SKILL_DIR}/a.sh`"},
		{"Bash(bash ${CLAUDE_SKILL_DIR}/a.sh *)", "!`bash ${CLAUDE_SKILL_DIR}/a.sh`"},
		{"Bash(bash ${CLAUDE_SKILL_DIR}/a.sh*)", "!`bash ${CLAUDE_SKILL_DIR}/a.sh $ARGUMENTS 2>/dev/null`"},
		{"Bash(bash:*)", "!`bash ${CLAUDE_SKILL_DIR}/a.sh && touch x`"},
		{"Bash", "!`bash $CLAUDE_SKILL_DIR/a.sh`"},
		{"Bash", "!`bash a.sh`"},
		{"Bash", "```\nNow: !`bash tools/b.sh`\n```"},
	} {
		t.Run("", func(t *testing.T) {
			files := checktest.Files{
				"skills/s/SKILL.md": "---\ndescription: Helps.\nallowed-tools: " + q.allowed + "\n---\nMARKER\n" + q.body + "\n",
				"skills/s/a.sh":     "echo hi\n",
			}
			home := t.TempDir()
			for _, folder := range []string{".claude/skills/s", "shop"} {
				if err := os.MkdirAll(filepath.Join(home, folder), 0o755); err != nil {
					t.Fatal(err)
				}
			}
			for name, text := range files {
				if err := os.WriteFile(filepath.Join(home, ".claude", name), []byte(text), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			said := client.Shell(t, home, "cd shop && claude -p /s --permission-mode default </dev/null 2>&1; true")
			refused := slices.ContainsFunc([]string{"Shell command failed", "permission check failed"}, func(s string) bool { return strings.Contains(said, s) })
			if results := (checktest.Case{Files: files}).Results(t, inline.All); refused != (len(results) > 0) {
				t.Errorf("%q: the client said %q, and hsync %v", q, said, results)
			}
		})
	}
}
