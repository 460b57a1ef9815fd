package hooks

import (
	"os"
	"path/filepath"
	"testing"

	"hsync/internal/checktest"
	"hsync/internal/clienttest"
)

// TestConformanceOfASplitIf shows that the client keeps handlers that differ only in "if".
func TestConformanceOfASplitIf(t *testing.T) {
	before := checktest.InSettings("split", `{"hooks":{"PostToolUse":[{"matcher":"Write","hooks":[`+
		`{"type":"command","command":"echo ran >>~/log","if":"Write(*.ts) || Write(*.js)"}]}]}}`)
	after := before.MustRepair(t, All)
	for _, client := range clienttest.Clients(t) {
		t.Run(client.Version, func(t *testing.T) {
			session := clienttest.Session{Home: t.TempDir(), Dir: t.TempDir()}
			after.Files.Lay(t, filepath.Join(session.Home, ".claude"))
			for _, name := range []string{"a.ts", "src/deep/b.js", "c.md"} {
				input := map[string]any{"file_path": filepath.Join(session.Dir, name), "content": "x"}
				session.Calls = append(session.Calls, clienttest.Call{Tool: "Write", Input: input})
			}
			client.Run(t, session)
			if log, err := os.ReadFile(filepath.Join(session.Home, "log")); string(log) != "ran\nran\n" {
				t.Errorf("the log has %q: %v", log, err)
			}
		})
	}
}
