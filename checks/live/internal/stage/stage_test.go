package stage

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestOnlyAbandonedStagesAreRemoved(t *testing.T) {
	base, old := t.TempDir(), time.Now().Add(-48*time.Hour)
	for name, changed := range map[string]time.Time{Prefix + "killed": old, Prefix + "running": time.Now(), "other": old} {
		dir := filepath.Join(base, name)
		if err := os.Mkdir(dir, 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.Chtimes(dir, changed, changed); err != nil {
			t.Fatal(err)
		}
	}
	removeAbandoned(base)
	if left, _ := os.ReadDir(base); len(left) != 2 || left[0].Name() != Prefix+"running" {
		t.Errorf("left %v", left)
	}
}
