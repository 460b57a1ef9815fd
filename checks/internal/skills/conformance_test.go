package skills_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"hsync/checks/client"
	"hsync/internal/clienttest"
)

func TestTheClientCountsArgumentsFromZeroAndHonoursABackslash(t *testing.T) {
	for _, c := range clienttest.Clients(t) {
		home := t.TempDir()
		skill := filepath.Join(home, ".claude", "skills", "s")
		if err := os.MkdirAll(skill, 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(skill, "SKILL.md"), []byte(withDescription+`($0 $1 \$1 ${1} $1x $1,000 $1-3 $1/month $1.50)`), 0o600); err != nil {
			t.Fatal(err)
		}
		call := clienttest.Call{Tool: "Skill", Input: map[string]any{"skill": "s", "args": "one two"}}
		result := c.Run(t, clienttest.Session{Home: home, Dir: t.TempDir(), Calls: []clienttest.Call{call}})
		want := "(one two $1 ${1} $1x two,000 two-3 two/month two.50)"
		if client.For(c.Version).Does(client.KeepsDecimals) {
			want = strings.NewReplacer("two.50", "$1.50", "two,000", "$1,000").Replace(want)
		}
		if _, sent, _ := strings.Cut(strings.Join(result.Requests, ""), "(one two "); !strings.HasPrefix("(one two "+sent, want) {
			t.Errorf("client %s sent %.60s, want %s", c.Version, sent, want)
		}
	}
}
